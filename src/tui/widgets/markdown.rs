//! A case's Markdown as styled lines: emphasis, lists, tables, code, links and images.

use std::ops::Range;

use pulldown_cmark::{Event, Tag, TagEnd};
use ratatui::style::{Modifier, Style};
use ratatui::text::{Line, Span};
use unicode_width::UnicodeWidthStr;

use super::lines::{self, Lines, Spans};
use crate::base::text;
use crate::services::formats::markup::{self, Piece};
use crate::tui::theme::{Role, Theme};

/// A longer address is left to the list of links.
const SHOWN_ADDRESS_CHARS: usize = 60;
const CELL_GAP: &str = " │ ";
const NARROWEST_COLUMN: usize = 4;

impl Lines<'_> {
    /// As [`Lines::hanging`], for Markdown.
    pub fn markdown(&mut self, (lead, lead_role): (&str, Role), (source, role): (&str, Role)) {
        let lead = self.theme.span(lead, lead_role);
        let margin = Span::raw(" ".repeat(lead.width()));
        let mut writer =
            Writer::new(self.theme, role, self.width.saturating_sub(lead.width()).max(4));
        markup::read(&text::printable(source)).into_iter().for_each(|piece| writer.take(piece));
        if writer.done.is_empty() {
            writer.done.push(Vec::new());
        }

        let leads = std::iter::once(lead).chain(std::iter::repeat(margin));
        for (line, lead) in writer.done.into_iter().zip(leads) {
            self.done.push(Line::from([vec![lead], line].concat()));
        }
    }
}

struct Writer<'a> {
    theme: &'a Theme,
    room: usize,
    done: Vec<Spans>,
    line: Spans,
    base: Style,
    styles: Vec<Style>,
    /// What stands before the next line at each level: an item's marker at first, then spaces.
    leads: Vec<String>,
    addresses: Vec<String>,
    table: Vec<Vec<Spans>>,
}

impl<'a> Writer<'a> {
    fn new(theme: &'a Theme, role: Role, room: usize) -> Self {
        Self {
            theme,
            room,
            done: vec![],
            line: vec![],
            base: theme[role],
            styles: vec![],
            leads: vec![],
            addresses: vec![],
            table: vec![],
        }
    }

    fn write(&mut self, text: &str) {
        let style = self.styles.iter().fold(self.base, |style, more| style.patch(*more));
        for (index, part) in text.split('\n').enumerate() {
            if index > 0 {
                self.break_line();
            }
            // An entity can stand for a control character.
            self.line.extend(
                (!part.is_empty()).then(|| Span::styled(text::printable(part).into_owned(), style)),
            );
        }
    }

    fn room_left(&self) -> usize {
        self.room.saturating_sub(self.leads.iter().map(|lead| lead.width()).sum()).max(4)
    }

    fn push(&mut self, line: Spans) {
        let lead = self.theme.span(self.leads.concat(), Role::Muted);
        self.leads.iter_mut().for_each(|lead| *lead = " ".repeat(lead.width()));
        self.done.push([vec![lead], line].concat());
    }

    fn break_line(&mut self) {
        let line = std::mem::take(&mut self.line);
        wrap(&line, self.room_left()).into_iter().for_each(|line| self.push(line));
    }

    fn end_line(&mut self) {
        if !self.line.is_empty() {
            self.break_line();
        }
    }

    fn take(&mut self, piece: Piece<'_>) {
        match piece {
            Piece::NumberedItem(number) => self.begin_item(format!("{number}. ")),
            Piece::Markdown(Event::Start(tag)) => self.begin(tag),
            Piece::Markdown(Event::End(tag)) => self.end(tag),
            Piece::Markdown(Event::Text(text)) => self.write(&text),
            Piece::Markdown(Event::HardBreak) => self.break_line(),
            Piece::Markdown(Event::Code(code)) => {
                // Without colour, only its marks tell code from prose.
                let mark = if self.theme.has_colour { "" } else { "`" };
                self.styles.push(self.theme[Role::Accent]);
                self.write(&format!("{mark}{code}{mark}"));
                self.styles.pop();
            }
            Piece::Markdown(_) => {}
        }
    }

    fn begin_item(&mut self, marker: String) {
        self.end_line();
        self.leads.push(marker);
    }

    fn begin(&mut self, tag: Tag<'_>) {
        let with = |modifier| Style::new().add_modifier(modifier);
        match tag {
            Tag::Paragraph | Tag::Table(_) => self.end_line(),
            Tag::Item => self.begin_item("• ".into()),
            Tag::BlockQuote(_) => self.begin_item("> ".into()),
            Tag::Heading { .. } | Tag::Strong | Tag::TableHead => {
                self.styles.push(with(Modifier::BOLD))
            }
            Tag::Emphasis => self.styles.push(with(Modifier::ITALIC)),
            Tag::Strikethrough => self.styles.push(with(Modifier::CROSSED_OUT)),
            Tag::CodeBlock(_) => {
                self.end_line();
                self.styles.push(self.theme[Role::Accent]);
            }
            Tag::Link { dest_url, .. } => {
                self.styles.push(with(Modifier::UNDERLINED));
                self.addresses.push(dest_url.into_string());
            }
            Tag::Image { .. } => {
                self.styles.push(self.theme[Role::Muted]);
                self.write("[image: ");
            }
            _ => {}
        }
    }

    fn end(&mut self, tag: TagEnd) {
        match tag {
            TagEnd::Paragraph => self.end_line(),
            TagEnd::Item | TagEnd::BlockQuote(_) => {
                self.end_line();
                self.leads.pop();
            }
            TagEnd::Heading(_) | TagEnd::CodeBlock => {
                self.end_line();
                self.styles.pop();
            }
            TagEnd::Strong | TagEnd::Emphasis | TagEnd::Strikethrough => drop(self.styles.pop()),
            TagEnd::Link => self.end_link(),
            TagEnd::Image => {
                if self.line.pop_if(|last| last.content == "[image: ").is_some() {
                    self.write("[image");
                }
                self.write("]");
                self.styles.pop();
            }
            TagEnd::TableCell => {
                if self.table.is_empty() {
                    self.table.push(Vec::new());
                }
                let cell = std::mem::take(&mut self.line);
                self.table.last_mut().into_iter().for_each(|row| row.push(cell.clone()));
            }
            TagEnd::TableHead | TagEnd::TableRow => {
                self.styles.pop_if(|_| tag == TagEnd::TableHead);
                self.table.push(Vec::new());
            }
            TagEnd::Table => self.end_table(),
            _ => {}
        }
    }

    fn end_link(&mut self) {
        self.styles.pop();
        let address = self.addresses.pop().unwrap_or_default();
        let shown: String = self.line.iter().map(|span| span.content.as_ref()).collect();
        if !shown.ends_with(&address) {
            let is_short = address.len() <= SHOWN_ADDRESS_CHARS;
            let remark = if is_short { format!(" ({address})") } else { " ↗".into() };
            self.line.push(self.theme.span(remark, Role::Muted));
        }
    }

    /// Cells wrap in their columns. A table with too many for that gives each cell a line.
    fn end_table(&mut self) {
        let mut rows = std::mem::take(&mut self.table);
        rows.retain(|row| row.iter().any(|cell| !cell.is_empty()));
        let Some(widths) = column_widths(&rows, self.room_left()) else {
            for (cell, name) in rows.iter().skip(1).flat_map(|row| row.iter().zip(&rows[0])) {
                self.line = [&name[..], &[Span::raw(": ")], cell].concat();
                self.break_line();
            }
            return;
        };
        for row in &rows {
            let cells =
                Vec::from_iter(row.iter().zip(&widths).map(|(cell, width)| wrap(cell, *width)));
            for index in 0..cells.iter().map(Vec::len).max().unwrap_or(0) {
                let padded = |(cell, width): (&Vec<Spans>, &usize)| {
                    let part = cell.get(index).cloned().unwrap_or_default();
                    let padding = Span::raw(" ".repeat(width.saturating_sub(lines::width(&part))));
                    [part, vec![padding]].concat()
                };
                let parts = Vec::from_iter(cells.iter().zip(&widths).map(padded));
                self.push(parts.join(&self.theme.span(CELL_GAP, Role::Border)));
            }
        }
    }
}

/// The widest columns give way until the table fits.
fn column_widths(rows: &[Vec<Spans>], room: usize) -> Option<Vec<usize>> {
    let count = rows.iter().map(Vec::len).max()?;
    let room = room.checked_sub(count.saturating_sub(1) * CELL_GAP.width())?;
    let widest = |column| {
        rows.iter().filter_map(|row| row.get(column)).map(|cell: &Spans| lines::width(cell)).max()
    };
    let wanted = Vec::from_iter((0..count).map(|column| widest(column).unwrap_or(0).max(1)));
    let capped = |cap: usize| Vec::from_iter(wanted.iter().map(|width| cap.min(*width)));
    (NARROWEST_COLUMN..=room).rev().map(capped).find(|widths| widths.iter().sum::<usize>() <= room)
}

fn wrap(spans: &[Span<'static>], room: usize) -> Vec<Spans> {
    let whole: String = spans.iter().map(|span| span.content.as_ref()).collect();
    let mut end = 0;
    let restyled = |piece: std::borrow::Cow<'_, str>| {
        let start = end + whole[end..].find(piece.as_ref()).unwrap_or(0);
        end = start + piece.len();
        part_of(spans, start..end)
    };
    textwrap::wrap(&whole, lines::wrapping(room)).into_iter().map(restyled).collect()
}

/// The range counts the bytes of all the spans together.
fn part_of(spans: &[Span<'static>], range: Range<usize>) -> Spans {
    let mut offset = 0;
    let within = |span: &Span<'static>| {
        let start = range.start.saturating_sub(offset);
        let end = range.end.saturating_sub(offset).min(span.content.len());
        offset += span.content.len();
        let text = span.content.get(start..end).filter(|text| !text.is_empty())?;
        Some(Span::styled(text.to_owned(), span.style))
    };
    spans.iter().filter_map(within).collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    fn shown(source: &str, width: u16) -> Vec<String> {
        let theme = Theme::named("dark").unwrap();
        let mut lines = Lines::new(&theme, width);
        lines.markdown(("1 ", Role::Text), (source, Role::Text));
        lines.done.iter().map(|line| line.to_string().trim_end().to_owned()).collect()
    }

    #[test]
    fn marks_become_styles_and_lists_hang() {
        let source = "Press **Save** in `a*b`\n- one two three four five\n\n  7. [docs](https://a.b) ![](x.png)";
        let expected = [
            "1 Press Save in a*b",
            "  • one two three four",
            "    five",
            "    7. docs",
            "       (https://a.b)",
            "       [image]",
        ];
        assert_eq!(shown(source, 24), expected);
        assert_eq!(shown("a\x1b[2J&#9;b", 24), ["1 a\u{fffd}[2J    b"]);
    }

    #[test]
    fn a_table_fits_its_room() {
        let table = "| Card | Result |\n|---|---|\n| Visa | is declined twice |";
        assert_eq!(shown(table, 22), ["1 Card │ Result", "  Visa │ is declined", "       │ twice"]);
        assert_eq!(shown(table, 12)[0], "1 Card: Visa");
    }
}
