//! The many ways to write a heading or a step, rewritten as the plain one.

use std::collections::HashSet;

use lazy_regex::regex_captures;

use super::label::{Habits, bold_text};
use super::parts::{case_heading, is_item, is_rule};
use crate::manual::cases::steps;
use crate::manual::import::field::Field;
use crate::manual::import::numbering;
use crate::manual::import::roles::profile;
use crate::manual::import::vocabulary;
use crate::services::formats::markdown::{self, Line};

/// This level is below that of every real heading.
const IMPLIED: &str = "######";
const LONGEST_CAPTION_WORDS: f64 = 16.0;

/// A line as it is rewritten, with its number in the file.
pub struct Rewritten {
    pub number: usize,
    pub text: String,
}

pub fn lines_of(rewritten: &[Rewritten]) -> Vec<Line<'_>> {
    let mut lines = Vec::from_iter(rewritten.iter().map(|line| Line {
        number: line.number,
        text: &line.text,
        is_code: false,
    }));
    markdown::mark_code(&mut lines);
    lines
}

fn field_of(line: &str) -> Option<Field> {
    vocabulary::labelled(line).map(|found| found.meaning.field)
}

/// Reads `### Step 2: Pay`, `**Step 2:** Pay` or `**When** I pay`.
fn as_step(line: &Line<'_>) -> Option<String> {
    let plain = line.heading().map_or(line.text, |(_, heading)| heading).replacen("**", "", 2);
    if line.text.starts_with("**") && numbering::is_gherkin(&plain) && field_of(line.text).is_none()
    {
        return Some(format!("1. {plain}"));
    }
    let (number, text) =
        numbering::marker(&plain).filter(|_| plain.starts_with(char::is_alphabetic))?;
    Some(format!("{number}. {text}"))
}

/// Reads `##Login`, or a line over `===` or `---`.
fn as_heading(
    line: &Line<'_>,
    before: Option<&Line<'_>>,
    next: Option<&Line<'_>>,
) -> Option<String> {
    let bare = line.text.trim_start_matches('#');
    let marks = &line.text[..line.text.len() - bare.len()];
    if !marks.is_empty() {
        let is_tight =
            bare.starts_with(char::is_alphabetic) || (marks.len() > 1 && !bare.starts_with(' '));
        return is_tight.then(|| format!("{marks} {bare}"));
    }
    let stands_alone =
        before.is_none_or(Line::is_blank) && line.text.starts_with(char::is_alphabetic);
    let rule =
        next.filter(|next| stands_alone && next.text.len() >= 3 && field_of(line.text).is_none())?;
    let mut levels = [('=', "#"), ('-', "##")].into_iter();
    let (_, marks) = levels.find(|(mark, _)| rule.text.chars().all(|letter| letter == *mark))?;
    Some(format!("{marks} {}", line.text))
}

/// Whether it is a bold or bare line such as `Test Case 2: Pay`.
fn names_a_case(line: &Line<'_>, before: Option<&Line<'_>>) -> bool {
    let starts_a_block =
        before.is_none_or(Line::is_blank) && line.text.starts_with(char::is_alphabetic);
    let label = line.text.split([':', '：']).next().unwrap_or_default();
    let is_short = line.text.contains(": ") || line.text.split(' ').count() <= 3;
    (bold_text(line.text).is_some() || (starts_a_block && is_short))
        && label.contains(|letter: char| letter.is_ascii_digit())
        && case_heading(line.text).is_some()
}

pub fn plain(lines: &[Line<'_>], habits: &Habits<'_>) -> Vec<Rewritten> {
    let plain = with_plain_marks(lines, habits);
    let joined = with_ids_in_titles(&lines_of(&plain), habits);
    let lines = lines_of(&joined);
    let parts = lines.chunk_by(|_, next| next.heading().is_none());
    parts.flat_map(|part| with_heading_for_each_round(part, habits)).collect()
}

fn with_plain_marks(lines: &[Line<'_>], habits: &Habits<'_>) -> Vec<Rewritten> {
    let mut headings = lines.iter().filter_map(Line::heading);
    let has_case_headings = headings.any(|(_, heading)| case_heading(heading).is_some());
    let mut plain = Vec::with_capacity(lines.len());
    // This is set inside a list item that is a case, whose lines lose their indentation.
    let mut margin = None;
    let mut is_underlined = false;
    for (index, line) in lines.iter().enumerate() {
        let before = lines[..index].last();
        let rest = &lines[index + 1..];
        margin = margin.filter(|_| line.is_blank() || line.indent() > 0);
        let under = || rest.iter().take_while(|next| next.is_blank() || next.indent() > 0);
        let item = steps::numbered(line.text).or(steps::bulleted(line.text));
        let text = if std::mem::take(&mut is_underlined) {
            String::new()
        } else if let Some(margin) = margin {
            " ".repeat(line.indent().saturating_sub(margin)) + line.text.trim_start()
        } else if line.is_code || line.indent() > 0 || habits.has_step_blocks {
            line.text.into()
        } else if let Some(step) = as_step(line) {
            step
        } else if let Some(heading) = as_heading(line, before, rest.first()) {
            is_underlined = !line.text.starts_with('#');
            heading
        } else if let Some(item) = item
            && let Some(steps) = under().find(|next| field_of(next.text) == Some(Field::Steps))
        {
            margin = Some(steps.indent());
            format!("{IMPLIED} {}", item.trim_start_matches("[ ]").replace("**", "").trim())
        } else {
            line.text.into()
        };
        let is_case =
            !has_case_headings && text == line.text && !line.is_code && names_a_case(line, before);
        let text = if is_case { format!("{IMPLIED} {}", text.replace("**", "")) } else { text };
        plain.push(Rewritten { number: line.number, text });
    }
    plain
}

/// A heading that is only an id, and the heading right beside it, are one.
fn with_ids_in_titles(lines: &[Line<'_>], habits: &Habits<'_>) -> Vec<Rewritten> {
    let is_id = |text: &str| case_heading(text).is_some_and(|(id, title)| id == title);
    let is_title = |text: &str| {
        case_heading(text).is_none()
            && habits.field_of(text).is_none()
            && habits.step(text).is_none()
    };
    let mut joined: Vec<Rewritten> = Vec::new();
    let mut last_id: Option<(usize, usize, &str)> = None;
    for line in lines {
        let mut text = line.text.to_owned();
        match (line.heading(), last_id) {
            (Some((level, title)), Some((index, id_level, id)))
                if is_title(title) && level <= id_level =>
            {
                joined[index].text.clear();
                text = format!("{} {id}: {title}", "#".repeat(level));
                last_id = None;
            }
            (Some((level, id)), _) if is_id(id) => last_id = Some((joined.len(), level, id)),
            _ if line.is_blank() => {}
            _ => last_id = None,
        }
        joined.push(Rewritten { number: line.number, text });
    }
    joined
}

/// The title in a line such as `Ca 2: Log out`, whose word for a case is not known.
fn numbered_title<'a>(line: &Line<'a>, habits: &Habits<'_>) -> Option<&'a str> {
    let label = habits.label(line).filter(|label| habits.field_of(label.name).is_none())?;
    (label.name.ends_with(|letter: char| letter.is_ascii_digit()) && !label.rest.is_empty())
        .then_some(label.rest)
}

/// Finds lines such as `Ca 1: …` and `Ca 2: …` that each have labelled steps below them. They
/// begin cases even where those do not all have the same labels.
fn counted_captions<'a>(lines: &[Line<'a>], habits: &Habits<'_>) -> Vec<(usize, &'a str)> {
    let caption = |(at, line): (usize, &Line<'a>)| Some((at, numbered_title(line, habits)?));
    let captions = Vec::from_iter(lines.iter().enumerate().filter_map(caption));
    let is_label_of_steps = |line: &Line<'_>| {
        habits.label(line).is_some_and(|label| habits.field_of(label.name) == Some(Field::Steps))
    };
    let ends = captions.iter().skip(1).map(|(at, _)| *at).chain([lines.len()]);
    let mut bodies = captions.iter().zip(ends).map(|((at, _), end)| &lines[*at..end]);
    let are_cases = captions.len() > 1 && bodies.all(|body| body.iter().any(is_label_of_steps));
    if are_cases { captions } else { Vec::new() }
}

/// Gives headings to a text that has nothing but numbered titles, each with a list below it.
pub fn with_heading_for_each_item(
    lines: &[Line<'_>],
    habits: &Habits<'_>,
) -> Option<Vec<Rewritten>> {
    let has_structure = |line: &Line<'_>| {
        line.heading().is_some()
            || (line.indent() == 0 && habits.label(line).is_some() && !is_item(line))
    };
    let lettered = |line: &Line<'_>| {
        let (_, letter, text) = regex_captures!(r"^\s+([a-z])[.)] +(.*)", line.text)?;
        Some(numbering::written(usize::from(letter.as_bytes()[0] - b'a') + 1, text))
    };
    let is_step = |line: &Line<'_>| {
        let text = line.text.trim_start();
        lettered(line).is_some() || steps::numbered(text).or(steps::bulleted(text)).is_some()
    };
    let blocks = lines.chunk_by(|_, next| next.is_blank() || next.indent() > 0);
    let items = Vec::from_iter(blocks.filter(|block| is_item(&block[0])));
    let has_steps = |item: &&[Line<'_>]| item[1..].iter().any(is_step);
    if items.len() < 2 || lines.iter().any(has_structure) || !items.iter().all(has_steps) {
        return None;
    }

    let rewritten = |line: &Line<'_>| {
        let text = match numbering::marker(line.text).filter(|_| is_item(line)) {
            Some((_, title)) => format!("{IMPLIED} {title}"),
            None => lettered(line).unwrap_or_else(|| line.text.trim_start().into()),
        };
        Rewritten { number: line.number, text }
    };
    Some(lines.iter().map(rewritten).collect())
}

/// The line before this one, if it stands out like a title.
fn caption_before(lines: &[Line<'_>], index: usize, habits: &Habits<'_>) -> Option<usize> {
    let at = lines[..index].iter().rposition(|line| !line.is_blank())?;
    let line = &lines[at];
    let is_apart = lines[..at].last().is_none_or(|before| before.is_blank() || is_rule(before));
    let follows_bare_label =
        lines[..at].iter().rfind(|before| !before.is_blank()).is_some_and(|before| {
            habits
                .label(before)
                .is_some_and(|label| label.rest.is_empty() && habits.is_repeated(&label))
        });
    let is_plain_title = line.text.starts_with(char::is_alphabetic)
        && !line.text.ends_with('.')
        && (habits.label(line).is_none() || numbered_title(line, habits).is_some())
        && !follows_bare_label;
    let is_title = (bold_text(line.text).is_some() || (is_apart && is_plain_title))
        && !is_item(line)
        && profile::words(line.text) <= LONGEST_CAPTION_WORDS;
    is_title.then_some(at)
}

/// Under one heading, labels that come round again are those of several cases. A step and its
/// expectation come round too, so two labels make a case only with a caption or a title.
fn with_heading_for_each_round(lines: &[Line<'_>], habits: &Habits<'_>) -> Vec<Rewritten> {
    let mut rewritten = Vec::from_iter(
        lines.iter().map(|line| Rewritten { number: line.number, text: line.text.into() }),
    );
    let is_named = lines[0].heading().is_some_and(|(_, heading)| case_heading(heading).is_some());
    if is_named {
        return rewritten;
    }

    let captions = counted_captions(lines, habits);
    if !captions.is_empty() {
        for (at, title) in captions {
            rewritten[at].text = format!("{IMPLIED} {}", title.replace("**", ""));
        }
        return rewritten;
    }

    let labels = lines.iter().enumerate().filter_map(|(index, line)| {
        let label = habits.label(line).filter(|label| habits.is_repeated(label))?;
        let is_caption = label.name.ends_with(|letter: char| letter.is_ascii_digit());
        (!is_caption).then_some((index, label))
    });
    let labels = Vec::from_iter(labels);
    let Some((_, first)) = labels.first().filter(|_| !habits.has_step_blocks) else {
        return rewritten;
    };
    let starts = labels.iter().filter(|(_, label)| label.stem() == first.stem());
    let starts =
        Vec::from_iter(starts.map(|(index, _)| (*index, caption_before(lines, *index, habits))));

    let kinds = HashSet::<String>::from_iter(labels.iter().map(|(_, label)| label.stem())).len();
    let first_field = habits.field_of(first.name);
    let opens_a_case = match first_field {
        Some(field) => matches!(field, Field::Title | Field::Id),
        None => kinds >= 3 && labels.len() >= 3 * starts.len(),
    };
    let has_captions = starts.iter().all(|(_, caption)| caption.is_some())
        && (kinds >= 2 || first_field == Some(Field::Steps));
    if starts.len() < 2 || !(has_captions || (opens_a_case && kinds >= 2)) {
        return rewritten;
    }

    for (start, caption) in starts.into_iter().rev() {
        match caption.filter(|_| has_captions) {
            Some(at) => {
                rewritten[at].text = format!(
                    "{IMPLIED} {}",
                    numbered_title(&lines[at], habits).unwrap_or(lines[at].text).replace("**", "")
                )
            }
            None => {
                let heading =
                    Rewritten { number: lines[start].number, text: format!("{IMPLIED} ") };
                rewritten.insert(start, heading);
            }
        }
    }
    rewritten
}
