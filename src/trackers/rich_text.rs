//! Markdown, which every tracker's text is turned into and made from.

use lazy_regex::regex;
use pulldown_cmark::{Event, Parser, Tag, TagEnd};
use regex::Captures;

use crate::base::text;
use crate::manual::cases::steps;
use crate::services::formats::html;
use crate::services::formats::markdown::{self, Line};

/// Markup in the text stays text, and a line break stays one.
pub fn events(source: &str) -> impl Iterator<Item = Event<'_>> {
    Parser::new(source).map(|event| match event {
        Event::Html(text) | Event::InlineHtml(text) => Event::Text(text),
        Event::Start(Tag::HtmlBlock) => Event::Start(Tag::Paragraph),
        Event::End(TagEnd::HtmlBlock) => Event::End(TagEnd::Paragraph),
        Event::Start(Tag::Link { link_type, dest_url, title, id }) if !is_web(&dest_url) => {
            Event::Start(Tag::Link { link_type, dest_url: "".into(), title, id })
        }
        Event::SoftBreak => Event::HardBreak,
        event => event,
    })
}

fn is_web(url: &str) -> bool {
    url.starts_with("https://") || url.starts_with("http://")
}

pub fn to_html(source: &str) -> String {
    let mut html = String::new();
    pulldown_cmark::html::push_html(&mut html, events(source));
    html
}

/// The shapes that plain text would lose are first rewritten as Markdown.
pub fn from_html(source: &str) -> String {
    let needless = regex!(r"(?is)<!--.*?-->|</?(o:p|colgroup|col|tfoot|caption)\b[^>]*>");
    let struck_out = regex!(r"(?is)</?(s|strike|del)\b[^>]*>");
    let table_row = regex!(r"(?is)<tr\b[^>]*>(.*?)</tr>");
    let heading = regex!(r"(?is)<h([1-6])\b[^>]*>");
    let bold_line = regex!(
        r"(?is)<(?:div|p)\b[^>]*>\s*<(?:b|strong)\b[^>]*>([^<]+)</\w+>\s*(?:<br ?/?>)?</(?:div|p)>"
    );

    let source = needless.replace_all(source, "");
    let source = struck_out.replace_all(&source, "~~");
    let source = table_row.replace_all(&source, |row: &Captures<'_>| {
        let cells = text::one_line(&html::to_text(&row[1]));
        format!("<p>| {}</p>", html_escape::encode_text(&cells))
    });
    let source = heading.replace_all(&source, |tag: &Captures<'_>| {
        format!("<p>{} ", "#".repeat(tag[1].parse().unwrap_or(2)))
    });
    let source = bold_line
        .replace_all(&source, |line: &Captures<'_>| format!("<p>**{}**</p>", line[1].trim()));
    html::to_text(&source)
}

/// The level of a heading, which may be an underlined one.
fn level(line: &Line<'_>, next: Option<&Line<'_>>) -> Option<usize> {
    let is_ruled =
        |mark| next.is_some_and(|next| next.text.len() > 2 && next.text.chars().all(|c| c == mark));
    let is_text = !line.is_blank() && !line.is_code && !is_item(line) && line.indent() == 0;
    // A rule may also follow the last of several lines, and a sentence is no title.
    let is_short = line.text.split(' ').count() <= 4 && !line.text.ends_with('.');
    let underlined = ['=', '-'].into_iter().position(is_ruled).filter(|_| is_text && is_short);
    line.heading().map(|(level, _)| level).or(underlined.map(|index| index + 1))
}

fn is_item(line: &Line<'_>) -> bool {
    steps::bulleted(line.text).or(steps::numbered(line.text)).is_some()
}

/// What follows `name` on a line that it opens: `## 3. Name (draft)`, or `**Name:** more`.
fn after_title<'a>(line: &Line<'a>, name: &str) -> Option<&'a str> {
    let bare = line.text.trim_start_matches(|c: char| !c.is_alphabetic());
    let (label, rest) = bare.split_once(':').unwrap_or((bare, ""));
    let label = label.split('(').next()?.trim_end_matches(|c: char| !c.is_alphanumeric());
    let is_title = !line.is_code && label.eq_ignore_ascii_case(name);
    is_title.then(|| rest.trim_start_matches(['*', '_', ' ']))
}

/// The text under the title of that name, or after `Name:` on its line. It ends at a heading of
/// its rank, or at a title among `others`.
pub fn section(source: &str, name: &str, others: &[&str]) -> Option<String> {
    let mut lines = markdown::lines(source);
    markdown::mark_code(&mut lines);
    let level_at = |index: usize| level(&lines[index], lines.get(index + 1));
    let titled = |(index, line)| Some((index, after_title(line, name)?));
    let (start, rest) = lines.iter().enumerate().find_map(titled)?;
    let rank = level_at(start).unwrap_or(6);
    let is_end = |&index: &usize| {
        let line = &lines[index];
        let is_other =
            !is_item(line) && others.iter().any(|other| after_title(line, other) == Some(""));
        let is_peer = level_at(index).is_some_and(|level| level <= rank);
        is_other || (is_peer && !names_a_criterion(line.text))
    };
    let end = (start + 1..lines.len()).find(is_end).unwrap_or(lines.len());
    Some(markdown::join(
        [rest].into_iter().chain(lines[start + 1..end].iter().map(|line| line.text)),
    ))
}

/// `AC2:` and `Scenario 2:` are parts of a section, however they are set.
fn names_a_criterion(title: &str) -> bool {
    let title = title.trim_start_matches(['#', ' ', '*', '_']).to_lowercase();
    let word = title.split(|c: char| !c.is_alphabetic()).next();
    matches!(word, Some("ac" | "scenario" | "given" | "when" | "then" | "and" | "examples"))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn markup_and_odd_links_do_nothing() {
        let html = to_html("<script>x</script>\n\n**a** <b> [l](javascript:x)");
        assert!(html.contains("&lt;script&gt;") && html.contains("<strong>a</strong> &lt;b&gt;"));
        assert!(!html.contains("javascript"));
    }

    #[test]
    fn a_section_ends_at_the_next_title_of_its_rank() {
        for (source, expected) in [
            ("## Goals\n- a\n### More\n- b\n## Notes\nc", "- a\n### More\n- b"),
            ("**Goals:**\n- a\n**AC2:**\n- b\nNotes:\nc", "- a\n**AC2:**\n- b"),
            ("Intro\ngoals: a\nb", "a\nb"),
            (&from_html("<h2>Goals</h2><ul><li>a</li></ul><h2>Notes</h2>b"), "- a"),
            ("Goals:\n- a\nOn failure:\n- b\n## More\nc", "- a\nOn failure:\n- b"),
            ("## 3. ✅ Goals (draft)\n- a\n- Notes\n\n**Notes**\nc", "- a\n- Notes"),
            ("Goals\n=====\n- a\n\nLater\n=====\nc", "=====\n- a"),
        ] {
            assert_eq!(section(source, "Goals", &["notes"]).as_deref(), Some(expected));
        }
        assert_eq!(section("Goals matter", "Goals", &[]), None);
    }

    #[test]
    fn html_keeps_its_titles_its_rows_and_what_is_struck_out() {
        let html = "<h3 style='x'>A</h3><div><b>B </b></div><p><strike>C</strike><o:p></o:p></p>\
            <table><colgroup><col></colgroup><tr>\n<td><div>1 &lt;b&gt;</div></td>\n<td>2</td></tr>";
        assert_eq!(from_html(html), "### A\n**B**\n~~C~~\n| 1 <b> | 2 |");
    }
}
