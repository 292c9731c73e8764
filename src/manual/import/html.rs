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

/// As an editor leaves them, and no test types them.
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
    let mut text = pieces.next().unwrap_or_default().to_owned();
    // For each open list, its last number, if it has numbers.
    let mut lists: Vec<Option<usize>> = Vec::new();
    let (mut link, mut is_item_empty) = (None, false);
    for piece in pieces {
        let Some((Tag { name, is_closing, attributes }, mut after)) = tag(piece) else {
            text.extend(["<", piece]);
            continue;
        };
        if BLOCKS.contains(&&*name) {
            after = after.trim_start();
            if !is_item_empty {
                text.truncate(text.trim_end().len());
                text.push('\n');
            }
        }
        match (&*name, is_closing) {
            ("ol" | "ul", false) => lists.push((name == "ol").then_some(0)),
            ("ol" | "ul", true) => drop(lists.pop()),
            ("li", false) => {
                text += &"   ".repeat(lists.len().clamp(1, 8) - 1);
                match lists.last_mut() {
                    Some(Some(number)) => {
                        *number += 1;
                        text += &format!("{number}. ");
                    }
                    _ => text += "- ",
                }
                is_item_empty = true;
            }
            ("li", true) => is_item_empty = false,
            ("td" | "th", true) => text += " | ",
            ("a", false) => link = attribute(attributes, "href"),
            ("a", true) => {
                let address = link.take().filter(|address| !text.ends_with(address));
                text.extend(address.map(|address| format!(" ({address})")));
            }
            ("img", false) => {
                let source = attribute(attributes, "src").filter(|src| !src.starts_with("data:"));
                text += &format!("[image: {}]", source.unwrap_or("embedded"));
            }
            _ => {}
        }
        is_item_empty &= after.is_empty();
        text += after;
    }
    html_escape::decode_html_entities(&text).replace('\u{a0}', " ").trim().into()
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
