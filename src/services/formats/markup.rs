//! The Markdown in a case's text, read so that nothing can run and no test data is lost.
//!
//! Testers write values like `<script>`, `&amp;`, `a*b*c`, `__init__` and `C:\temp\_x` without
//! quoting them, and must see them as they are written.

use std::ops::Range;

use lazy_regex::regex_is_match;
use pulldown_cmark::{Event, Options, Parser, Tag, TagEnd};

/// What a text is made of. It has no raw HTML, and keeps its line breaks.
#[derive(Debug, Clone, PartialEq)]
pub enum Piece<'a> {
    Markdown(Event<'a>),
    /// An item of a numbered list begins. It has the number that was written.
    NumberedItem(u64),
}

fn text<'a>(text: impl Into<pulldown_cmark::CowStr<'a>>) -> Piece<'a> {
    Piece::Markdown(Event::Text(text.into()))
}

fn as_written(source: &str) -> impl Iterator<Item = Piece<'_>> {
    let lines = source.split('\n').flat_map(|line| [Piece::Markdown(Event::HardBreak), text(line)]);
    lines.skip(1)
}

pub fn read(source: &str) -> Vec<Piece<'_>> {
    let parser = Parser::new_ext(source, Options::ENABLE_TABLES | Options::ENABLE_STRIKETHROUGH);
    // A line like `[user]: admin` would vanish as the definition of a link.
    let has_definition =
        parser.reference_definitions().iter().any(|(_, link)| !is_web_address(&link.dest));
    // `> 5 rows` and `- 5 degrees` have a sign, and are no quotation and no list.
    let has_sign = regex_is_match!(r"(?m)^ *(>=?|\+) +[0-9]|^ *>[=0-9]|\A[-#] +[0-9].*\z", source);
    if has_definition || has_sign {
        let [start, end] =
            [Event::Start(Tag::Paragraph), Event::End(TagEnd::Paragraph)].map(Piece::Markdown);
        return [start].into_iter().chain(as_written(source)).chain([end]).collect();
    }

    let mut pieces = Vec::new();
    let mut is_in_code = false;
    let mut literal_until = 0;
    for (event, range) in parser.into_offset_iter() {
        let written = &source[range.clone()];
        match event {
            _ if range.end <= literal_until && range.start < literal_until && is_inline(&event) => {
            }
            Event::Start(Tag::Emphasis | Tag::Strong | Tag::Strikethrough | Tag::Link { .. })
                if is_part_of_a_value(source, &range, &event) =>
            {
                pieces.extend(as_written(written));
                literal_until = range.end;
            }
            Event::Start(Tag::HtmlBlock) => {
                pieces.push(Piece::Markdown(Event::Start(Tag::Paragraph)));
                pieces.extend(as_written(written.trim_end()));
            }
            Event::End(TagEnd::HtmlBlock) => {
                pieces.push(Piece::Markdown(Event::End(TagEnd::Paragraph)))
            }
            Event::Html(_) => {}
            Event::InlineHtml(_) => pieces.extend(as_written(written)),
            Event::SoftBreak => pieces.push(Piece::Markdown(Event::HardBreak)),
            Event::Rule => pieces.extend([
                Piece::Markdown(Event::Start(Tag::Paragraph)),
                text(written.trim()),
                Piece::Markdown(Event::End(TagEnd::Paragraph)),
            ]),
            Event::Start(Tag::Item) if let Some(number) = number_of(written) => {
                pieces.push(Piece::NumberedItem(number))
            }
            Event::Text(shown) if !is_in_code => {
                let is_entity = written.starts_with('&') && !shown.trim().is_empty();
                pieces.extend(has_lost_its_backslash(source, range.start).then(|| text("\\")));
                pieces.push(if is_entity { text(written) } else { text(shown) });
            }
            event => {
                is_in_code = matches!(event, Event::Start(Tag::CodeBlock(_)) | Event::Text(_));
                pieces.push(Piece::Markdown(event));
            }
        }
    }
    pieces
}

fn is_inline(event: &Event<'_>) -> bool {
    let is_inline = |end| {
        matches!(
            end,
            TagEnd::Emphasis
                | TagEnd::Strong
                | TagEnd::Strikethrough
                | TagEnd::Link
                | TagEnd::Image
        )
    };
    match event {
        Event::Start(tag) => is_inline(tag.to_end()),
        Event::End(end) => is_inline(*end),
        _ => true,
    }
}

fn number_of(item: &str) -> Option<u64> {
    item.trim_start().split(['.', ')']).next()?.parse().ok()
}

/// Whether the marks are more likely characters of a password, a sum or a name.
fn is_part_of_a_value(source: &str, range: &Range<usize>, event: &Event<'_>) -> bool {
    let written = &source[range.clone()];
    if let Event::Start(Tag::Link { dest_url, link_type, .. }) = event {
        let is_address = is_web_address(dest_url) || *link_type == pulldown_cmark::LinkType::Email;
        return !is_address && written.ends_with([')', '>']);
    }
    let is_word_character = |c: char| c.is_ascii_alphanumeric();
    let before = &source[..range.start];
    let is_single_mark = matches!(event, Event::Start(Tag::Emphasis));
    let is_in_word = before.ends_with(is_word_character)
        || (is_single_mark && source[range.end..].starts_with(is_word_character));
    let is_in_path =
        before.ends_with(['/', '\\']) && (is_single_mark || written.contains(['/', '\\']));
    is_in_word || is_in_path || regex_is_match!(r"^(__\w+__|~[^~]+~|\*[./]\S*\*)$", written)
}

/// Whether a backslash before this place was taken for an escape, and is part of a path.
fn has_lost_its_backslash(source: &str, at: usize) -> bool {
    let before = &source[..at];
    let backslashes = before.len() - before.trim_end_matches('\\').len();
    if backslashes.is_multiple_of(2)
        || !source[at..].starts_with(|c: char| c.is_ascii_punctuation())
    {
        return false;
    }
    let word_start = before.trim_end_matches(|c: char| !c.is_whitespace()).len();
    let word = source[word_start..].split_whitespace().next().unwrap_or_default();
    regex_is_match!(r"\\[\p{L}\d]|^\W*[A-Za-z]:\\", word)
}

/// Only such an address is ever opened or linked to.
pub fn is_web_address(address: &str) -> bool {
    regex_is_match!(r"(?i)^(https?://|mailto:)\S", address)
}

#[derive(Debug, Clone, PartialEq)]
pub struct Link {
    pub label: String,
    pub address: String,
    pub is_image: bool,
}

/// Lists the links and images, also addresses that stand bare in the text.
pub fn links(source: &str) -> Vec<Link> {
    let mut found = Vec::new();
    let mut open: Vec<Link> = Vec::new();
    let link =
        |address: &str, is_image| Link { label: String::new(), address: address.into(), is_image };
    for piece in read(source) {
        let Piece::Markdown(event) = piece else { continue };
        match event {
            Event::Start(Tag::Link { dest_url, .. }) => open.push(link(&dest_url, false)),
            Event::Start(Tag::Image { dest_url, .. }) => open.push(link(&dest_url, true)),
            Event::End(TagEnd::Link | TagEnd::Image) => found.extend(open.pop()),
            Event::Text(text) | Event::Code(text) => match open.last_mut() {
                Some(link) => link.label.push_str(&text),
                None => {
                    let words = text
                        .split_whitespace()
                        .map(|word| word.trim_matches(['(', ')', '"', ',', '.']));
                    found.extend(
                        words.filter(|word| is_web_address(word)).map(|word| link(word, false)),
                    );
                }
            },
            _ => {}
        }
    }
    found.retain(|link| link.is_image || is_web_address(&link.address));
    found
}

/// `embed` gives the `data:` address of an image that may be shown. Any other is only named, as a
/// link if it is on the web, so that reading the page fetches nothing.
pub fn html(source: &str, embed: &mut dyn FnMut(&str) -> Option<String>) -> String {
    let escaped = |text: &str| html_escape::encode_double_quoted_attribute(text).into_owned();
    let raw = |html: String| Event::InlineHtml(html.into());
    let mut endings = Vec::new();
    let mut events = Vec::new();
    for piece in read(source) {
        match piece {
            Piece::NumberedItem(number) => events.push(raw(format!("<li value=\"{number}\">"))),
            Piece::Markdown(Event::Start(Tag::Link { dest_url, .. }))
                if is_web_address(&dest_url) =>
            {
                events.push(raw(format!("<a href=\"{}\" rel=\"noreferrer\">", escaped(&dest_url))));
                endings.push(raw("</a>".into()));
            }
            Piece::Markdown(Event::Start(Tag::Link { .. })) => endings.push(Event::Text("".into())),
            Piece::Markdown(Event::Start(Tag::Image { dest_url, link_type, id, .. })) => {
                if let Some(data) = embed(&dest_url) {
                    events.push(Event::Start(Tag::Image {
                        dest_url: data.into(),
                        title: "".into(),
                        link_type,
                        id,
                    }));
                    endings.push(Event::End(TagEnd::Image));
                } else if is_web_address(&dest_url) {
                    events.push(raw(format!(
                        "<a href=\"{}\" rel=\"noreferrer\">[image] ",
                        escaped(&dest_url)
                    )));
                    endings.push(raw("</a>".into()));
                } else {
                    events.push(Event::Text("[image] ".into()));
                    endings.push(Event::Text(format!(" ({dest_url})").into()));
                }
            }
            Piece::Markdown(Event::End(TagEnd::Link | TagEnd::Image)) => {
                events.extend(endings.pop())
            }
            Piece::Markdown(event) => events.push(event),
        }
    }
    let mut page = String::new();
    pulldown_cmark::html::push_html(&mut page, events.into_iter());
    page
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::services::formats::markdown_writer::formatted;

    fn shown(source: &str) -> String {
        html(source, &mut |path| (path == "here.png").then(|| "data:image/png;base64,AA".into()))
    }

    #[test]
    fn test_data_is_shown_as_it_is_written() {
        for value in [
            "<script>alert(1)</script>",
            "Type <b onclick=x> and &amp; &#60;",
            "p*ss*word or 2*3*4, __init__, ~a~ and *.tar.*",
            r"C:\temp\_x and \\server\share\.hidden",
            "Dial *123*1# and open /tmp/_a_/b or src/**/test/**/*.js and 2*3*4",
            "> 5 rows",
            "+ 49 30 1234",
            "- 5 degrees",
            "[user]: admin",
            "[x](javascript:alert(1)) and <javascript:alert(1)> and list[0](1)",
            "---",
        ] {
            let expected = format!("<p>{}</p>\n", html_escape::encode_text(value));
            assert_eq!(shown(value), expected);
            let mut in_a_viewer = String::new();
            pulldown_cmark::html::push_html(&mut in_a_viewer, Parser::new(&formatted(value, 0)));
            assert_eq!(in_a_viewer, expected);
        }
    }

    #[test]
    fn formatting_is_rendered() {
        let source = "Press **Save**, _then_ `a<b` \\[ok\\]\nnext\n\n3. three\n5. five\n\n|a|b|\n|-|-|\n|1|2|";
        for page in [shown(source), shown(&formatted(source, 0))] {
            for part in [
                "<strong>Save</strong>, <em>then</em> <code>a&lt;b</code> [ok]<br />",
                "<li value=\"5\">five",
                "<td>2</td>",
            ] {
                assert!(page.contains(part), "{part} in {page}");
            }
        }
    }

    #[test]
    fn only_an_image_that_is_given_is_shown() {
        let page = shown("![a](here.png) ![b](https://example.com/b.png?\"x) ![c](../secret)");
        assert_eq!(page.matches("<img").count(), 1);
        assert!(page.contains(
            "<a href=\"https://example.com/b.png?&quot;x\" rel=\"noreferrer\">[image] b</a>"
        ));
        assert!(page.contains("[image] c (../secret)"));
        let addresses = links("![a](here.png), [b](https://b.example) or (http://c.example/d).");
        let addresses = Vec::from_iter(addresses.iter().map(|link| link.address.as_str()));
        assert_eq!(addresses, ["here.png", "https://b.example", "http://c.example/d"]);
    }
}
