//! Whether a check holds on the page as it is now.

use lazy_regex::{regex_is_match, regex_replace_all};
use unicode_segmentation::UnicodeSegmentation;

use super::acting::Stage;
use super::application::{path_of, without_query};
use super::browser::{Handle, Letters, Reading};
use super::recording::{Check, Claim};
use crate::base::error::Result;
use crate::base::project::secrets::MASK;
use crate::base::text;

const MAX_FOUND_CHARS: usize = 160;

pub struct Finding {
    pub holds: bool,
    /// What the page has.
    pub found: String,
    /// The wanted text is all that the element says.
    pub is_whole: bool,
}

/// Says whether `wanted` stands in the text by itself. "5" is not in "50", "-5" or "5.99", and,
/// unless `within_words`, "available" is not in "unavailable".
pub fn contains(text: &str, wanted: &str, within_words: bool) -> bool {
    // Thousands may be set apart by a narrow space or an apostrophe, and typed with a plain space.
    let grouped = |text: &str| {
        regex_replace_all!(r"(\d)[\u{a0}\u{202f}\u{2009}'](\d{3})", text, "$1’$2").into_owned()
    };
    let text = text::one_line(&grouped(&grouped(text)));
    let wanted = text::one_line(&grouped(&grouped(wanted)));
    let as_number = regex_replace_all!(r"\b (\d{3})\b", &wanted, "’$1");
    [wanted.as_str(), &*as_number]
        .into_iter()
        .any(|wanted| stands_alone(&text, wanted, within_words))
}

fn stands_alone(text: &str, wanted: &str, within_words: bool) -> bool {
    let continues_number = |edge: Option<char>, beyond: [Option<char>; 2]| {
        let is_digit = |letter: Option<char>| letter.is_some_and(|letter| letter.is_ascii_digit());
        let is_separator = matches!(beyond[0], Some('.' | ',' | '’'));
        is_digit(edge) && (is_digit(beyond[0]) || (is_separator && is_digit(beyond[1])))
    };
    // Scripts without spaces have a word boundary at each letter.
    let continues_word = |edge: Option<char>, beyond: Option<char>| {
        let pair: String =
            [edge, beyond].into_iter().flatten().filter(|letter| letter.is_alphabetic()).collect();
        !within_words && pair.chars().count() == 2 && pair.split_word_bounds().count() == 1
    };
    text.match_indices(wanted).any(|(start, _)| {
        let mut before = text[..start].chars().rev();
        let before = [before.next(), before.next()];
        let mut after = text[start + wanted.len()..].chars();
        let after = [after.next(), after.next()];
        let (first, last) = (wanted.chars().next(), wanted.chars().next_back());
        let is_amount = wanted.chars().take(2).any(|letter| letter.is_ascii_digit());
        let is_negated = is_amount
            && regex_is_match!(
                r"(^|\W)[-−]\p{Sc}?$",
                &text[text.floor_char_boundary(start.saturating_sub(12))..start]
            );
        !(is_negated
            || continues_number(first, before)
            || continues_number(last, after)
            || continues_word(first, before[0])
            || continues_word(last, after[0]))
    })
}

/// Every address has `/` in it, so that stands for the home page alone. A path is not looked
/// for in the query, where a sign-in page keeps the address that it was sent from.
fn has_address(path: &str, url: &str, wanted: &str, within_words: bool) -> bool {
    let is_path = wanted.starts_with('/') && !wanted.contains('?');
    let searched = |address| if is_path { without_query(address) } else { address };
    match wanted {
        "/" => path.split(['?', '#']).next() == Some("/"),
        _ if wanted.contains("://") => contains(url, wanted, within_words),
        _ => [path, path_of(url)]
            .into_iter()
            .any(|address| contains(searched(address), wanted, within_words)),
    }
}

fn finding(holds: bool, found: &str) -> Finding {
    Finding { holds, found: text::shortened(found, MAX_FOUND_CHARS), is_whole: false }
}

/// Shows the place in a long text that is most like what was wanted.
fn excerpt<'a>(text: &'a str, wanted: &str) -> &'a str {
    let start =
        wanted.split_whitespace().filter(|word| word.len() > 2).find_map(|word| text.find(word));
    let start = start.filter(|_| text.len() > MAX_FOUND_CHARS).unwrap_or(0);
    &text[text.floor_char_boundary(start.saturating_sub(40))..]
}

impl Stage<'_> {
    /// `elements` are what the check's target finds.
    pub fn evaluate(&self, check: &Check, elements: &[Handle]) -> Result<Finding> {
        let finding = self.evaluate_as(check, elements, Letters::AsWritten)?;
        // A style may show the words in capitals, and a check may quote either.
        let reads_words = matches!(check.that, Claim::Text | Claim::Visible | Claim::Absent)
            && check.value.is_some();
        if reads_words && finding.holds == (check.that == Claim::Absent) {
            let styled = self.evaluate_as(check, elements, Letters::AsStyled)?;
            return Ok(Finding { found: finding.found, ..styled });
        }
        Ok(finding)
    }

    fn evaluate_as(&self, check: &Check, elements: &[Handle], letters: Letters) -> Result<Finding> {
        let wanted = self.value(check.value.as_ref())?;
        let shows = |text: &str| contains(text, &wanted, check.within_words);
        if check.that == Claim::Url {
            let url = self.browser.url()?;
            let path = self.script.application.relative(&url);
            return Ok(finding(has_address(&path, &url, &wanted, check.within_words), &path));
        }
        if check.target.is_none() {
            let text = self.browser.text(letters)?;
            let holds = if check.that == Claim::Absent {
                !text::one_line(&text).contains(&text::one_line(&wanted))
            } else {
                shows(&text)
            };
            return Ok(finding(holds, excerpt(&text, &wanted)));
        }

        let all = elements
            .iter()
            .map(|element| self.browser.read_as(element, letters))
            .collect::<Result<Vec<_>>>()?;
        let seen: Vec<_> = all.iter().filter(|reading| reading.is_seen).collect();
        let count = format!("{} visible", seen.len());
        let with_text = seen.iter().any(|reading| wanted.is_empty() || shows(&reading.text));
        // A styled checkbox is itself invisible.
        let candidates = if check.that == Claim::Checked && seen.is_empty() {
            all.iter().collect()
        } else {
            seen.clone()
        };
        Ok(match (check.that, &candidates[..]) {
            (Claim::Visible, _) => finding(with_text, &count),
            (Claim::Absent, _) => finding(!with_text, &count),
            (Claim::Count, _) => finding(wanted.trim().parse() == Ok(seen.len()), &count),
            (_, [only]) => of_one(check, only, &wanted),
            (_, []) => finding(false, "nothing visible"),
            _ => finding(false, &format!("{count}, where it must be one")),
        })
    }
}

fn of_one(check: &Check, element: &Reading, wanted: &str) -> Finding {
    let value = element.value.as_deref().unwrap_or(&element.text);
    let shown = |text| if element.is_secret { MASK } else { text };
    let state = |is_so: Option<bool>, name: &str| match is_so {
        Some(is_so) => finding(
            is_so == (wanted != "false"),
            &format!("{}{name}", if is_so { "" } else { "not " }),
        ),
        None => finding(false, "not a checkbox"),
    };
    match check.that {
        Claim::Checked => state(element.is_checked, "ticked"),
        Claim::Enabled => state(Some(element.is_enabled), "enabled"),
        Claim::Value => {
            finding(value == wanted || element.option.as_deref() == Some(wanted), shown(value))
        }
        _ => {
            let holds = contains(&element.text, wanted, check.within_words);
            let is_whole = holds && contains(wanted, &element.text, true);
            Finding { is_whole, ..finding(holds, shown(excerpt(&element.text, wanted))) }
        }
    }
}
