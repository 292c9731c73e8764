//! Writes Markdown in which users' text stays text.

use pulldown_cmark::{Event, Tag, TagEnd};

use super::markup::{self, Piece};
use crate::base::text;

/// Puts a blank line between the blocks, and leaves out the empty ones.
pub fn document(mut blocks: Vec<String>) -> String {
    blocks.retain(|block| !block.is_empty());
    blocks.join("\n\n") + "\n"
}

/// The items are Markdown already.
pub fn list(items: impl IntoIterator<Item = String>) -> String {
    items.into_iter().map(|item| format!("- {item}")).collect::<Vec<_>>().join("\n")
}

/// The cells of the rows are users' text.
pub fn table(header: &[&str], rows: impl IntoIterator<Item = Vec<String>>) -> String {
    let mut lines = vec![format!("| {} |", header.join(" | ")), "|---".repeat(header.len()) + "|"];
    for row in rows {
        let cells: Vec<_> = row.iter().map(|cell| inline(cell)).collect();
        lines.push(format!("| {} |", cells.join(" | ")));
    }
    lines.join("\n")
}

/// Writes users' text as one paragraph that keeps its line breaks, in a block indented that far.
pub fn paragraph(text: &str, indent: usize) -> String {
    let lines: Vec<_> = text.lines().map(inline).filter(|line| !line.is_empty()).collect();
    lines.join(&format!("  \n{:indent$}", ""))
}

/// Writes a case's text with its formatting, in a block indented that far. What [`markup`] shows
/// as text is escaped, and an image becomes a link, so that no viewer fetches it.
pub fn formatted(source: &str, indent: usize) -> String {
    let mut writer = Writer { margins: vec![indent], ..Writer::default() };
    let source = text::printable(source);
    for piece in markup::read(&source) {
        match piece {
            Piece::Markdown(Event::Text(text)) => writer.waiting.push_str(&text),
            Piece::NumberedItem(number) => writer.begin_item(&format!("{number}. ")),
            Piece::Markdown(event) => writer.write(event),
        }
    }
    writer.flush();
    writer.done.trim().into()
}

#[derive(Default)]
struct Writer {
    done: String,
    /// Text is escaped in whole runs, since what a character means depends on its neighbours.
    waiting: String,
    margins: Vec<usize>,
    link_endings: Vec<String>,
    columns: usize,
    is_at_item_start: bool,
}

impl Writer {
    fn flush(&mut self) {
        let text = std::mem::take(&mut self.waiting);
        let space = |has_space: bool| if has_space { " " } else { "" };
        let body = inline(&text);
        let before = space(text.starts_with(char::is_whitespace));
        let after = space(!body.is_empty() && text.ends_with(char::is_whitespace));
        self.done.extend([before, &body, after]);
    }

    fn new_line(&mut self) {
        self.done.push('\n');
        self.done.push_str(&" ".repeat(self.margins.iter().sum()));
    }

    fn begin_block(&mut self) {
        if !std::mem::take(&mut self.is_at_item_start) {
            self.done.push('\n');
            self.new_line();
        }
    }

    fn begin_item(&mut self, marker: &str) {
        self.flush();
        self.new_line();
        self.done.push_str(marker);
        self.margins.push(marker.len());
        self.is_at_item_start = true;
    }

    fn write_code(&mut self) {
        let code = std::mem::take(&mut self.waiting);
        let fence = backticks_around(&code, 3);
        self.done.push_str(&fence);
        for line in code.lines().chain([fence.as_str()]) {
            self.new_line();
            self.done.push_str(line);
        }
    }

    fn write(&mut self, event: Event<'_>) {
        if event == Event::End(TagEnd::CodeBlock) {
            return self.write_code();
        }
        self.is_at_item_start &= self.waiting.is_empty();
        self.flush();
        match event {
            Event::Start(Tag::Paragraph | Tag::Heading { .. } | Tag::CodeBlock(_)) => {
                self.begin_block()
            }
            Event::Start(Tag::List(_)) if self.margins.len() == 1 => self.done.push('\n'),
            Event::Start(Tag::Item) => self.begin_item("- "),
            Event::End(TagEnd::Item) => drop(self.margins.pop()),
            Event::HardBreak => {
                self.done.push_str("  ");
                self.new_line();
            }

            Event::Start(Tag::Strong) | Event::End(TagEnd::Strong) => self.done.push_str("**"),
            Event::Start(Tag::Emphasis) | Event::End(TagEnd::Emphasis) => self.done.push('*'),
            Event::Start(Tag::Strikethrough) | Event::End(TagEnd::Strikethrough) => {
                self.done.push_str("~~")
            }
            Event::Code(code) => {
                let ticks = backticks_around(&code, 1);
                let pad = if code.contains('`') { " " } else { "" };
                let code =
                    if self.columns > 0 { code.replace('|', "\\|") } else { code.to_string() };
                self.done.extend([&ticks, pad, &code, pad, &ticks]);
            }
            Event::Start(Tag::Link { dest_url, .. }) => self.begin_link("", &dest_url),
            Event::Start(Tag::Image { dest_url, .. }) => self.begin_link("image: ", &dest_url),
            Event::End(TagEnd::Link | TagEnd::Image) => self.done.extend(self.link_endings.pop()),

            Event::Start(Tag::Table(columns)) => {
                self.begin_block();
                self.columns = columns.len();
            }
            Event::Start(Tag::TableCell) => self.done.push_str("| "),
            Event::End(TagEnd::TableCell) => self.done.push(' '),
            Event::End(TagEnd::TableHead) => {
                self.done.push('|');
                self.new_line();
                self.done.push_str(&("|---".repeat(self.columns) + "|"));
            }
            Event::Start(Tag::TableRow) => self.new_line(),
            Event::End(TagEnd::TableRow) => self.done.push('|'),
            Event::End(TagEnd::Table) => self.columns = 0,
            _ => {}
        }
    }

    fn begin_link(&mut self, lead: &str, address: &str) {
        if markup::is_web_address(address) && !address.contains(['<', '>', '\\']) {
            // An exclamation mark before it would make it an image.
            if self.done.ends_with('!') {
                self.done.insert(self.done.len() - 1, '\\');
            }
            self.done.extend(["[", lead]);
            self.link_endings.push(format!("](<{address}>)"));
        } else {
            self.done.push_str(lead);
            self.link_endings.push(format!(" ({})", inline(address)));
        }
    }
}

/// More backticks than any run of them in the code.
fn backticks_around(code: &str, least: usize) -> String {
    let longest = code.split(|c| c != '`').map(str::len).max().unwrap_or(0);
    "`".repeat(least.max(longest + 1))
}

/// Writes users' text on one line. Only what could mean something is escaped, since people also
/// read and edit the source.
pub fn inline(text: &str) -> String {
    let characters: Vec<char> = text::one_line(text).chars().collect();
    let leading_digits = characters.iter().take_while(|digit| digit.is_ascii_digit()).count();

    let mut safe = String::with_capacity(characters.len());
    for (index, &character) in characters.iter().enumerate() {
        let is_in_word = index > 0 && characters[index - 1].is_alphanumeric();
        let next = characters.get(index + 1).copied();
        let means_something = match character {
            '\\' | '`' | '*' | '[' | ']' | '<' | '|' | '~' | '$' => true,
            '_' => !(is_in_word && next.is_some_and(char::is_alphanumeric)),
            '&' => next.is_some_and(|next| next.is_alphanumeric() || next == '#'),
            '#' => !is_in_word,
            '>' | '-' | '+' | '=' | ':' => index == 0,
            '.' | ')' => index > 0 && index == leading_digits && matches!(next, None | Some(' ')),
            _ => false,
        };
        if means_something {
            safe.push('\\');
        }
        safe.push(character);
    }
    safe
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_what_could_mean_something_is_escaped() {
        for plain in ["TC-107#1 costs 4.90 (net) & more", "snake_case > 3", "4.2.0"] {
            assert_eq!(inline(plain), plain);
        }
        let escaped = paragraph("1. _a_ &lt;\n\n   - `b` | #\n===", 2);
        assert_eq!(escaped, "1\\. \\_a\\_ \\&lt;  \n  \\- \\`b\\` \\| \\#  \n  \\===");
    }
}
