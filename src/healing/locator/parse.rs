//! Reads Playwright's selector syntax. What is not understood is kept as it was written.

use super::{Attribute, Locator, Step, Text};
use crate::healing::element::Element;

impl Locator {
    pub fn parse(selector: &str) -> Self {
        Self(split(selector, ">>").into_iter().flat_map(|part| steps(part.trim())).collect())
    }
}

/// Splits at each separator that stands outside quotes and brackets.
pub(super) fn split<'a>(text: &'a str, separator: &str) -> Vec<&'a str> {
    let mut parts = Vec::new();
    let mut start = 0;
    let mut quote = None;
    let mut depth = 0_usize;
    let mut letters = text.char_indices();
    while let Some((at, letter)) = letters.next() {
        // In `text=it's`, the quote is only a letter.
        let is_bare_text = || {
            text[start..at].trim_start().strip_prefix("text=").is_some_and(|rest| !rest.is_empty())
        };
        match (letter, quote) {
            ('\\', _) => {
                letters.next();
            }
            (_, Some(open)) => quote = (letter != open).then_some(open),
            ('"' | '\'' | '`', None) if !is_bare_text() => quote = Some(letter),
            ('[' | '(', None) => depth += 1,
            (']' | ')', None) => depth = depth.saturating_sub(1),
            _ if depth == 0 && at >= start && text[at..].starts_with(separator) => {
                parts.push(&text[start..at]);
                start = at + separator.len();
            }
            _ => {}
        }
    }
    parts.push(&text[start..]);
    parts
}

fn steps(part: &str) -> Vec<Step> {
    let is_engine = |name: &str| {
        !name.is_empty() && name.chars().all(|c| c.is_ascii_alphanumeric() || "-_:".contains(c))
    };
    let step = match part.split_once('=').filter(|(engine, _)| is_engine(engine)) {
        Some(("css", body)) => return css(body),
        Some((engine, body)) => by_engine(engine, body.trim()),
        None if part.trim_start_matches('(').starts_with("//") || part.starts_with("..") => {
            Some(Step::XPath(part.into()))
        }
        None if part.starts_with(['"', '\'']) => by_engine("text", part),
        None => return css(part),
    };
    vec![step.unwrap_or_else(|| Step::Other(part.into()))]
}

/// Playwright's `:has-text()` at the end of a selector becomes a step of its own.
fn css(selector: &str) -> Vec<Step> {
    let filtered = selector.rsplit_once(":has-text(").and_then(|(base, rest)| {
        let (text, rest) = string(rest)?;
        let is_plain =
            !base.is_empty() && !base.ends_with([' ', '>']) && split(base, ",").len() == 1;
        (rest == ")" && is_plain).then_some((base, Step::HasText(Text::Loose(text))))
    });
    match filtered {
        Some((":scope", filter)) => vec![filter],
        Some((base, filter)) => vec![Step::Css(base.into()), filter],
        None => vec![Step::Css(selector.into())],
    }
}

fn by_engine(engine: &str, body: &str) -> Option<Step> {
    let bracketed = || body.strip_prefix('[')?.strip_suffix(']')?.split_once('=');
    Some(match engine {
        "xpath" => Step::XPath(body.into()),
        "nth" => Step::Nth(body.parse().ok()?),
        "id" | "data-testid" | "data-test-id" | "data-test" => {
            Step::Css(format!("[{engine}={}]", super::quoted(body)))
        }
        "text" => Step::Text(text(body).unwrap_or_else(|| Text::Loose(body.into()))),
        "internal:text" => Step::Text(text(body)?),
        "internal:label" => Step::Label(text(body)?),
        "internal:has-text" => Step::HasText(text(body)?),
        "internal:describe" => {
            let (intent, _) = string(body)?;
            Step::Describe(intent)
        }
        "internal:testid" => {
            let (_attribute, value) = bracketed()?;
            let (id, _) = string(value)?;
            Step::TestId(id)
        }
        "internal:attr" => {
            let (name, value) = bracketed()?;
            Step::Attribute(
                Attribute::ALL.into_iter().find(|known| known.name() == name)?,
                text(value)?,
            )
        }
        "role" | "internal:role" => role(body)?,
        _ => return None,
    })
}

fn role(body: &str) -> Option<Step> {
    let (role, mut rest) = body.split_at(body.find('[').unwrap_or(body.len()));
    let mut level = None;
    if let Some((number, after)) =
        rest.strip_prefix("[level=").and_then(|inside| inside.split_once(']'))
    {
        level = Some(number.parse().ok()?);
        rest = after;
    }
    let name = match rest {
        "" => None,
        _ => Some(text(rest.strip_prefix("[name=")?.strip_suffix(']')?)?),
    };
    Some(Step::Role { role: role.into(), name, level })
}

pub(super) fn text(body: &str) -> Option<Text> {
    let flags = body.strip_prefix('/').and_then(|pattern| pattern.rsplit_once('/'));
    if flags.is_some_and(|(_, flags)| flags.chars().all(|flag| "dgimsuvy".contains(flag))) {
        return Some(Text::Pattern(body.into()));
    }
    let (text, suffix) = string(body)?;
    matches!(suffix, "" | "s" | "i").then(|| Text::new(text, suffix != "i"))
}

/// Returns the quoted string at the start, and what follows it.
pub(super) fn string(source: &str) -> Option<(String, &str)> {
    let mut letters = source.chars();
    let quote = letters.next().filter(|quote| matches!(quote, '"' | '\''))?;
    let mut text = String::new();
    loop {
        match letters.next()? {
            '\\' => text.push(letters.next().map(|c| if c == 'n' { ' ' } else { c })?),
            letter if letter == quote => return Some((text, letters.as_str())),
            letter => text.push(letter),
        }
    }
}

/// Returns the ids, classes and values in the last part of a CSS selector or XPath. Its tag and
/// type go into `sort`.
pub fn names_in(selector: &str, sort: &mut Element) -> Vec<String> {
    let last = [" ", ">", "/"]
        .into_iter()
        .fold(selector, |rest, separator| split(rest, separator).pop().unwrap_or(rest));
    let is_name = |c: char| c.is_alphanumeric() || "-_".contains(c);
    let mut rest = last.trim_start_matches(is_name);
    sort.tag = last[..last.len() - rest.len()].to_lowercase();
    let mut names = Vec::new();

    while let Some(at) = rest.find(['#', '.', '=', '"', '\'']) {
        let value = rest[at..].trim_start_matches(['#', '.', '=']);
        let (name, after) = string(value).unwrap_or_else(|| {
            let value = value.trim_start_matches(['"', '\'']);
            let after = value.trim_start_matches(is_name);
            (value[..value.len() - after.len()].to_owned(), after)
        });
        if rest[..at].ends_with("type") {
            sort.input_type.clone_from(&name);
        }
        names.push(name);
        rest = after;
    }
    names
}
