//! Users' text in a GitHub issue, where `@name` would notify someone and `#12` would link an issue.
//!
//! GitHub looks for these after it has read the Markdown, so a backslash does not help. It leaves
//! code alone, so that is what they become.

use std::ops::Range;

use lazy_regex::regex;
use pulldown_cmark::{Event, LinkType, Options, Parser, Tag, TagEnd, TextMergeWithOffset};

use crate::base::text;
use crate::services::formats::markdown_writer::inline;
use crate::trackers::MAX_TITLE_CHARS;

fn active_words(plain: &str) -> Vec<Range<usize>> {
    // An address matches too, so that nothing inside it is taken for a mention.
    let pattern = regex!(
        r"(?xi)
        \bhttps?://[a-z0-9][^\s<>`]*
        | (?<active>
            (?: (?-u:\B)@[a-z0-9]             # a person or a team
              | [\w./-]*\#[0-9] | \bGH-[0-9]  # an issue, also of another repository or of Azure
              | ^/[a-z]                       # a command for a bot
            ) (?:[\w@\#/.:-]*\w)?
            | (?-u:\B):[\w+-]+:(?-u:\B)       # an emoji
        )"
    );
    let found = pattern.captures_iter(plain);
    found.filter_map(|found| Some(found.name("active")?.range())).collect()
}

/// Two code spans that touch would read as one with other limits.
fn append(markdown: &mut String, more: &str) {
    if markdown.ends_with('`') && more.starts_with('`') {
        markdown.push(' ');
    }
    markdown.push_str(more);
}

/// `write_rest` gives the form of what lies between the active words.
fn with_code_spans(plain: &str, write_rest: impl Fn(&str) -> String) -> String {
    let mut written = String::new();
    let mut done = 0;
    for word in active_words(plain) {
        append(&mut written, &write_rest(&plain[done..word.start]));
        append(&mut written, &format!("`{}`", &plain[word.clone()]));
        done = word.end;
    }
    append(&mut written, &write_rest(&plain[done..]));
    written
}

/// Like [`inline`], but the white space at either end stays.
fn escaped(plain: &str) -> String {
    let Some((before, after)) = plain.split_once(plain.trim()) else { return plain.into() };
    format!("{before}{}{after}", inline(plain))
}

/// A title has no Markdown but code spans, and no way to escape a backtick.
pub fn title(plain: &str) -> String {
    if active_words(plain).is_empty() {
        return plain.into();
    }
    let write = |plain: &str| with_code_spans(plain, |rest| rest.replace('`', "'"));
    let added = write(plain).chars().count() - plain.chars().count();
    write(&text::shortened(plain, MAX_TITLE_CHARS.saturating_sub(added)))
}

/// HTML becomes text, as in the other trackers, since no code span works inside it.
pub fn body(markdown: &str) -> String {
    let mut body = markdown.to_owned();
    // What stood inside HTML is read as Markdown once that is gone, and may be HTML again.
    loop {
        let starts = Vec::from_iter(events(&body).filter_map(|(event, place)| match event {
            Event::Html(_) | Event::InlineHtml(_) => {
                let rest = body[place.clone()].trim_start();
                rest.starts_with('<').then(|| place.end - rest.len())
            }
            _ => None,
        }));
        if starts.is_empty() {
            return without_active_words(&body);
        }
        for start in starts.into_iter().rev() {
            body.insert(start, '\\');
        }
    }
}

fn events(markdown: &str) -> impl Iterator<Item = (Event<'_>, Range<usize>)> {
    let options =
        Options::ENABLE_TABLES | Options::ENABLE_STRIKETHROUGH | Options::ENABLE_TASKLISTS;
    TextMergeWithOffset::new(Parser::new_ext(markdown, options).into_offset_iter())
}

fn without_active_words(markdown: &str) -> String {
    let mut written = String::new();
    let mut done = 0;
    let mut is_literal = false;
    for (event, place) in events(markdown) {
        match event {
            Event::Start(
                Tag::CodeBlock(_)
                | Tag::Link { link_type: LinkType::Autolink | LinkType::Email, .. },
            ) => is_literal = true,
            Event::End(TagEnd::CodeBlock | TagEnd::Link) => is_literal = false,
            // A lone backtick is escaped too, or it would pair with a new one.
            Event::Text(plain)
                if !is_literal && (plain.contains('`') || !active_words(&plain).is_empty()) =>
            {
                // The backslash before a text's first character lies outside its place.
                let before = &markdown[done..place.start];
                append(&mut written, before.strip_suffix('\\').unwrap_or(before));
                append(&mut written, &with_code_spans(&plain, escaped));
                done = place.end;
            }
            _ => {}
        }
    }
    append(&mut written, &markdown[done..]);
    written
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn what_github_would_act_on_becomes_code() {
        for (typed, sent) in [
            ("Sign in as @admin, then @acme/qa.", "Sign in as `@admin`, then `@acme/qa`."),
            ("\\#12 and acme/shop#3, GH-4, AB#5", "`#12` and `acme/shop#3`, `GH-4`, `AB#5`"),
            ("- **@ann** wrote &#64;bob :smile:", "- **`@ann`** wrote `@bob` `:smile:`"),
            ("It fails\n/close", "It fails\n`/close`"),
            ("a ` b *c* @ann", "a \\` b *c* `@ann`"),
            ("`a`@ann", "`a` `@ann`"),
            ("<div>\n@ann\n</div>", "\\<div>\n`@ann`\n\\</div>"),
        ] {
            assert_eq!(body(typed), sent);
        }
        assert_eq!(title("Pay: `x @ann sees #1"), "Pay: 'x `@ann` sees `#1`");
        assert!(title(&"@a ".repeat(85)).chars().count() <= MAX_TITLE_CHARS);
    }

    #[test]
    fn code_addresses_and_times_stay_as_they_are() {
        for text in [
            "Mail ann@shop.test at 10:30:45 about C# and `@ann`",
            "See https://shop.test/@ann/#12 or <https://shop.test/@ann>",
            "```\n@ann #12 <b>\n```",
        ] {
            assert_eq!(body(text), text);
        }
    }

    #[test]
    fn no_mention_is_left_outside_code_and_links() {
        let pieces = [
            "@ann", "@", "#1", "`", "``", "\\", " ", "\n", "\n\n", "*", "_", "<b>", "<div>",
            "<!--", "-->", "- ", "> ", "a", "é", "[", "](x)", "&#64;", "```\n", ":",
        ];
        let mention = regex!(r"(^|[^A-Za-z0-9_])@[a-z]|#[0-9]");
        let mut random = fastrand::Rng::with_seed(1);
        for _ in 0..5000 {
            let typed = String::from_iter((0..8).map(|_| pieces[random.usize(..pieces.len())]));
            let sent = body(&typed);
            let mut is_inert = false;
            for (event, _) in events(&sent) {
                match event {
                    Event::Start(Tag::CodeBlock(_) | Tag::Link { .. }) => is_inert = true,
                    Event::End(TagEnd::CodeBlock | TagEnd::Link) => is_inert = false,
                    Event::Text(text) | Event::Html(text) if !is_inert => {
                        assert!(!mention.is_match(&text), "{typed:?} became {sent:?}");
                    }
                    _ => {}
                }
            }
        }
    }
}
