//! The HTML that editors put in cells, as text. What only looks like a tag, such as `<name>` or
//! a `<script>` that a test types in, stays.

const BLOCKS: [&str; 17] = [
    "p",
    "div",
    "br",
    "hr",
    "ul",
    "ol",
    "li",
    "table",
    "tr",
    "pre",
    "blockquote",
    "h1",
    "h2",
    "h3",
    "h4",
    "h5",
    "h6",
];
const INLINE: [&str; 19] = [
    "var", "b", "strong", "i", "em", "u", "s", "span", "font", "code", "sub", "sup", "a", "img",
    "td", "th", "tbody", "thead", "html",
];

struct Tag<'a> {
    name: String,
    is_closing: bool,
    attributes: &'a str,
}

/// `piece` follows a `<`. Returns the tag and the text after it.
fn tag(piece: &str) -> Option<(Tag<'_>, &str)> {
    let (inside, after) = piece.split_once('>')?;
    let opened = inside.trim_start_matches('/');
    let (name, attributes) = opened.split_once([' ', '\n', '/']).unwrap_or((opened, ""));
    let name = name.to_ascii_lowercase();
    let is_known = BLOCKS.contains(&&*name) || INLINE.contains(&&*name);
    is_known.then_some((Tag { name, is_closing: opened.len() < inside.len(), attributes }, after))
}

fn attribute<'a>(attributes: &'a str, name: &str) -> Option<&'a str> {
    let value = attributes.split_once(&format!("{name}="))?.1;
    let quote = value.chars().next().filter(|c| matches!(c, '"' | '\''))?;
    value[1..].split(quote).next()
}

pub fn has_markup(text: &str) -> bool {
    text.split('<').skip(1).filter_map(tag).any(|(tag, _)| tag.is_closing || tag.name == "br")
        || ["&amp;", "&quot;", "&nbsp;", "&#39;"].iter().any(|entity| text.contains(entity))
}

/// Whether it has the tags that an editor leaves between lines, which no test would type.
pub fn has_line_breaks(text: &str) -> bool {
    let breaks = |(tag, _): (Tag<'_>, &str)| matches!(&*tag.name, "br" | "p" | "div" | "li");
    text.split('<').skip(1).filter_map(tag).any(breaks)
}

/// A test of escaping has markup as its input.
pub fn is_about_markup(text: &str) -> bool {
    let text = text.to_lowercase();
    let mut words = text.split(|c: char| !c.is_alphanumeric());
    words.any(|word| {
        ["html", "xss", "injection", "markup", "onerror"].contains(&word)
            || word.starts_with("escap")
            || word.starts_with("sanitiz")
    })
}

pub fn to_text(html: &str) -> String {
    let mut pieces = html.split('<');
    let mut writer = TextWriter::default();
    writer.text.push_str(pieces.next().unwrap_or_default());
    for piece in pieces {
        match tag(piece) {
            Some((tag, after)) => writer.write(&tag, after),
            None => writer.text.extend(["<", piece]),
        }
    }
    html_escape::decode_html_entities(&writer.text).replace('\u{a0}', " ").trim().into()
}

#[derive(Default)]
struct TextWriter<'a> {
    text: String,
    /// Each open list has its last number here, if it is numbered.
    lists: Vec<Option<usize>>,
    /// The address of the open link.
    link: Option<&'a str>,
    /// An item's text stays on the line of its number, even if it begins with a block.
    is_item_empty: bool,
}

impl<'a> TextWriter<'a> {
    fn write(&mut self, tag: &Tag<'a>, mut after: &str) {
        if BLOCKS.contains(&&*tag.name) {
            after = after.trim_start();
            if !self.is_item_empty {
                self.text.truncate(self.text.trim_end().len());
                self.text.push('\n');
            }
        }

        if tag.is_closing {
            self.close(&tag.name);
        } else {
            self.open(tag);
        }
        self.is_item_empty &= after.is_empty();
        self.text += after;
    }

    fn open(&mut self, tag: &Tag<'a>) {
        match &*tag.name {
            "ol" => self.lists.push(Some(0)),
            "ul" => self.lists.push(None),
            "li" => self.begin_item(),
            "a" => self.link = attribute(tag.attributes, "href"),
            "img" => {
                let source = attribute(tag.attributes, "src");
                let source = source.filter(|source| !source.starts_with("data:"));
                self.text += &format!("[image: {}]", source.unwrap_or("embedded"));
            }
            _ => {}
        }
    }

    fn close(&mut self, name: &str) {
        match name {
            "ol" | "ul" => {
                self.lists.pop();
            }
            "li" => self.is_item_empty = false,
            "td" | "th" => self.text += " | ",
            "a" => {
                let address = self.link.take().filter(|address| !self.text.ends_with(address));
                self.text.extend(address.map(|address| format!(" ({address})")));
            }
            _ => {}
        }
    }

    fn begin_item(&mut self) {
        self.text += &"   ".repeat(self.lists.len().clamp(1, 8) - 1);
        match self.lists.last_mut() {
            Some(Some(number)) => {
                *number += 1;
                self.text += &format!("{number}. ");
            }
            _ => self.text += "- ",
        }
        self.is_item_empty = true;
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn markup_becomes_text_and_lookalikes_stay() {
        let html = "<OL>\n<li><p>Type <name> &amp; <b>save</b></p><ul><li>twice</li></ul></li>\
                    <li>See <a href=\"/x\">this</a></li></OL>";
        assert_eq!(to_text(html), "1. Type <name> & save\n   - twice\n2. See this (/x)");
        assert!(has_markup("a<br/>b") && !has_markup("Type <script>x</script> or <b>, if a < b"));
    }
}
