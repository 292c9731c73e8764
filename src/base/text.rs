//! Small pieces of wording that every door shares.

use std::borrow::Cow;
use std::cmp::Ordering;
use std::time::Duration;

use crate::base::names::Named;

/// A name is near another if this share of its letters needs no change.
const NEAR: f64 = 0.5;

/// Characters that move a terminal's cursor, change its modes or reorder its text.
pub fn is_unprintable(c: char) -> bool {
    (c.is_control() && c != '\n') || matches!(c, '\u{202a}'..='\u{202e}' | '\u{2066}'..='\u{2069}')
}

/// Makes users' text safe to write to a terminal. Line breaks stay.
pub fn printable(text: &str) -> Cow<'_, str> {
    if !text.contains(is_unprintable) {
        return Cow::Borrowed(text);
    }
    let mut safe = String::with_capacity(text.len());
    for c in text.replace("\r\n", "\n").chars() {
        match c {
            '\t' => safe.push_str("    "),
            c if is_unprintable(c) => safe.push(char::REPLACEMENT_CHARACTER),
            c => safe.push(c),
        }
    }
    Cow::Owned(safe)
}

/// JSON allows some control characters unescaped. Escaping them changes no value.
pub fn defuse_json(json: &str) -> String {
    let mut safe = String::with_capacity(json.len());
    for c in json.chars() {
        if is_unprintable(c) {
            safe.push_str(&format!("\\u{:04x}", u32::from(c)));
        } else {
            safe.push(c);
        }
    }
    safe
}

/// Like [`printable`], with every run of white space folded to one space.
pub fn one_line(text: &str) -> String {
    printable(&text.split_whitespace().collect::<Vec<_>>().join(" ")).into_owned()
}

/// One line of at most `limit` characters, ending in `…` if it was cut.
pub fn shortened(text: &str, limit: usize) -> String {
    let line = one_line(text);
    match line.chars().nth(limit) {
        Some(_) => line.chars().take(limit.saturating_sub(1)).chain(['…']).collect(),
        None => line,
    }
}

pub fn is_like_a_formula(cell: &str) -> bool {
    cell.trim_start_matches('\'').trim_start().starts_with(['=', '+', '-', '@'])
}

/// Spreadsheets run a CSV cell that starts like a formula, unless an apostrophe comes first.
pub fn guard_formula(cell: &str) -> String {
    format!("{}{cell}", if is_like_a_formula(cell) { "'" } else { "" })
}

pub fn unguard_formula(cell: &str) -> &str {
    cell.strip_prefix('\'').filter(|rest| is_like_a_formula(rest)).unwrap_or(cell)
}

/// The trimmed text, unless nothing is left.
pub fn non_blank(text: impl AsRef<str>) -> Option<String> {
    Some(text.as_ref().trim()).filter(|text| !text.is_empty()).map(str::to_owned)
}

/// `1 case`, `2 cases`.
pub fn counted(count: usize, noun: &str) -> String {
    format!("{count} {noun}{}", if count == 1 { "" } else { "s" })
}

/// `45s`, `5m`, `1h 23m 45s`.
pub fn duration(duration: Duration) -> String {
    let seconds = duration.as_secs();
    let parts = [(seconds / 3600, 'h'), (seconds / 60 % 60, 'm'), (seconds % 60, 's')];
    let shown: Vec<String> =
        parts.iter().filter(|(n, _)| *n > 0).map(|(n, unit)| format!("{n}{unit}")).collect();
    if shown.is_empty() { "0s".into() } else { shown.join(" ") }
}

/// Like [`duration`], and finer below a minute: `80ms`, `4.2s`.
pub fn elapsed(time: Duration) -> String {
    match time.as_millis() {
        millis @ ..1000 => format!("{millis}ms"),
        ..60_000 => format!("{:.1}s", time.as_secs_f64()).replace(".0s", "s"),
        _ => duration(time),
    }
}

pub fn millis(time: Duration) -> u64 {
    time.as_millis().try_into().unwrap_or(u64::MAX)
}

/// The name by which users choose this value.
pub fn name_of(value: &impl Named) -> String {
    match serde_json::to_value(value) {
        Ok(serde_json::Value::String(name)) => name,
        _ => String::new(),
    }
}

/// Reads a name or an alias, in any letter case.
pub fn parse_name<T: Named>(typed: &str) -> Option<T> {
    let is_typed = |name: &str| name.eq_ignore_ascii_case(typed.trim());
    T::VALUES
        .iter()
        .copied()
        .find(|value| is_typed(&name_of(value)) || value.aliases().any(is_typed))
}

/// A program's output without its colours and other control sequences.
pub fn without_escapes(output: &str) -> String {
    anstream::adapter::strip_str(output).collect()
}

/// The known name that `typed` is most like, if any is near enough to be a slip for it.
pub fn nearest<'a>(typed: &str, known: impl IntoIterator<Item = &'a str>) -> Option<&'a str> {
    let typed = typed.to_lowercase();
    let likeness = |name: &str| {
        let name = name.to_lowercase();
        let is_part =
            typed.chars().count() >= 3 && (name.contains(&typed) || typed.contains(&name));
        let is_near = is_part || strsim::normalized_damerau_levenshtein(&typed, &name) >= NEAR;
        is_near.then(|| strsim::jaro_winkler(&typed, &name))
    };
    let near = known.into_iter().filter_map(|name| Some((name, likeness(name)?)));
    near.max_by(|(_, one), (_, other)| one.total_cmp(other)).map(|(name, _)| name)
}

/// Sorts numbers by their value, so that `TC-9` comes before `TC-10`, and a folder's contents
/// right after it. Letter case only decides between texts that are otherwise alike.
pub fn natural_order(one: &str, other: &str) -> Ordering {
    if one == other {
        return Ordering::Equal;
    }
    let mut left = one.as_bytes();
    let mut right = other.as_bytes();
    while let (Some(a), Some(b)) = (left.first(), right.first()) {
        let order = if a.is_ascii_digit() && b.is_ascii_digit() {
            take_number(&mut left).cmp(&take_number(&mut right))
        } else {
            let rank = |byte: &u8| if *byte == b'/' { 0 } else { byte.to_ascii_lowercase() };
            left = &left[1..];
            right = &right[1..];
            rank(a).cmp(&rank(b))
        };
        if order.is_ne() {
            return order;
        }
    }
    left.len().cmp(&right.len()).then_with(|| one.cmp(other))
}

/// Takes the leading digits off the text, in a form that sorts by value however long they are.
fn take_number<'a>(text: &mut &'a [u8]) -> (usize, &'a [u8]) {
    let (digits, rest) =
        text.split_at(text.iter().take_while(|byte| byte.is_ascii_digit()).count());
    *text = rest;
    let digits = &digits[digits.iter().take_while(|digit| **digit == b'0').count()..];
    (digits.len(), digits)
}

/// Rewrites serde's "unknown field `x`, expected one of …" to name the nearest known one.
pub fn with_nearest_name(serde_message: &str) -> String {
    let Some((unknown, expected)) = serde_message.split_once("`, expected ") else {
        return serde_message.to_owned();
    };
    let suggestion = unknown
        .split_once('`')
        .filter(|(kind, _)| kind.contains("unknown"))
        .and_then(|(_, typed)| nearest(typed, expected.split('`').skip(1).step_by(2)));
    match suggestion {
        Some(name) => format!("{unknown}`; did you mean `{name}`?"),
        None => serde_message.to_owned(),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn control_sequences_are_defused() {
        assert_eq!(printable("a\x1b[2J\u{9b}b\r\nc\u{202e}"), "a\u{fffd}[2J\u{fffd}b\nc\u{fffd}");
        assert_eq!(one_line(" a\n\tb\x07 "), "a b\u{fffd}");
    }

    #[test]
    fn durations_leave_out_empty_units() {
        let shown = [0, 45, 300, 5025].map(|seconds| duration(Duration::from_secs(seconds)));
        assert_eq!(shown, ["0s", "45s", "5m", "1h 23m 45s"]);
    }

    #[test]
    fn numbers_sort_by_value_and_a_folder_keeps_its_contents() {
        let sorted = ["a", "a/z", "a-b", "TC-09", "TC-9", "tc-10", "TC-100000000000000000000"];
        let mut names = sorted;
        names.reverse();
        names.sort_by(|one, other| natural_order(one, other));
        assert_eq!(names, sorted);
    }

    #[test]
    fn only_a_near_name_is_offered() {
        let known = ["checkout", "account", "shop/cart"];
        assert_eq!(nearest("chekcout", known), Some("checkout"));
        assert_eq!(nearest("cart", known), Some("shop/cart"));
        assert_eq!(nearest("billing", known), None);
    }

    #[test]
    fn an_unknown_name_gets_its_nearest() {
        assert_eq!(
            with_nearest_name("unknown field `prot`, expected one of `http`, `port`"),
            "unknown field `prot`; did you mean `port`?"
        );
        let other = "invalid type: integer `1`, expected a string";
        assert_eq!(with_nearest_name(other), other);
    }
}
