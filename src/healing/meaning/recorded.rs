//! Compares an element with the recorded one: its name, and the identity of its row.

use std::collections::BTreeSet;

use super::{Candidate, Request};
use crate::healing::element::{Element, Kind};
use crate::healing::fingerprints::Fingerprint;
use crate::healing::locator::{Demand, Step};
use crate::healing::objection::{Difference, Objection};
use crate::healing::page::{Row, is_hand_written};
use crate::healing::repair::Likeness;
use crate::healing::wording::{self, code_words, has_number, is_worded, says_the_same};

/// Shorter numbers count things, or tell versions apart.
const RECORD_DIGITS: usize = 3;

/// Returns what it is called. A control's own text comes before what only a screen reader hears.
fn names(element: &Element) -> Vec<&str> {
    let Element { text, label, aria_label, placeholder, alt, .. } = element;
    let is_content = matches!(element.kind(), Kind::Choice | Kind::Field);
    let mut names = Vec::from_iter([label, aria_label, placeholder, alt].map(String::as_str));
    if !is_content {
        names.insert(0, text);
    }
    names.retain(|name| is_worded(name) || has_number(name));
    names
}

fn is_called_alike(old: &Element, new: &Element, is_same: fn(&str, &str) -> bool) -> bool {
    let shown = |element: &Element| {
        let is_field =
            matches!(element.kind(), Kind::Choice | Kind::Field | Kind::Password | Kind::Toggle);
        let text = if is_field { &element.label } else { &element.text };
        Some(text.clone()).filter(|text| is_worded(text))
    };
    match shown(old).zip(shown(new)) {
        Some((was, is)) => is_same(&was, &is),
        None => names(old).iter().any(|was| names(new).iter().any(|is| is_same(was, is))),
    }
}

/// Says whether two elements are called the same, numbers aside, or neither is called anything.
pub fn has_same_name(old: &Element, new: &Element) -> bool {
    names(old).is_empty() || is_called_alike(old, new, wording::has_same_form)
}

/// Returns the signs that it is another element altogether.
pub(super) fn other_identity(
    request: &Request<'_>,
    old: &Fingerprint,
    new: &Candidate<'_>,
) -> Option<Difference> {
    if old.is_list || request.purpose.wants_list() {
        return None;
    }
    let Element { id, test_id, .. } = &new.element;
    let was_anothers = |name: &&String| {
        is_hand_written(name)
            && ![&old.element.id, &old.element.test_id].contains(name)
            && (request.old.other_names.contains(name)
                || old.rivals.iter().any(|rival| {
                    !rival.is_related_to(&old.element) && [&rival.id, &rival.test_id].contains(name)
                }))
    };
    if let Some(name) = [id, test_id].into_iter().find(was_anothers)
        && !new.has_likeness(Likeness::Respelt)
    {
        return Some(Objection::OtherElement.because(format!("`{name}` stood beside it.")));
    }

    let is_it = |rival: &&Element| {
        rival.tag == new.element.tag && is_called_alike(rival, &new.element, says_the_same)
    };
    if !request.purpose.tests_text()
        && !is_called_alike(&old.element, &new.element, says_the_same)
        && let Some(rival) =
            old.rivals.iter().filter(|rival| !rival.is_related_to(&old.element)).find(is_it)
    {
        return Some(Objection::OtherElement.because(format!("It is {}.", rival.summary())));
    }
    other_row(request, old, new).or_else(|| other_number(request, &old.element, &new.element))
}

fn other_row(request: &Request<'_>, old: &Fingerprint, new: &Candidate<'_>) -> Option<Difference> {
    let row = request.old.row.as_ref()?;
    let demands = request.locator.demands();
    let counts_to_it = demands.contains(&Demand::Position);
    let is_chosen_by_words = demands.iter().any(|demand| matches!(demand, Demand::Words(_)));
    // Where a test asserts on the first row, it does not claim to know which that is.
    let is_left_to_test = counts_to_it && request.purpose.asserts();
    let is_data = row.is_in_table || request.purpose.tests_text() || request.purpose.is_scope;
    let has_own_name = !old.element.is_repeated && !names(&old.element).is_empty();
    let names_itself = has_own_name && !is_data;
    if is_chosen_by_words || is_left_to_test || names_itself || is_in_chosen_row(request, new) {
        return None;
    }

    let has_namesakes = old.element.is_repeated && row.before + row.after > 0;
    if has_namesakes
        && row.unique_texts.is_empty()
        && !counts_to_it
        && !new.has_likeness(Likeness::Similar)
    {
        return Some(Objection::OtherNames.because("Nothing in its row tells it from the others."));
    }

    let mut texts = new.setting.row.iter().flat_map(|row| row.texts.clone()).collect::<Vec<_>>();
    texts.extend(
        request.page.texts_around(new.node).into_iter().filter(|_| new.setting.row.is_none()),
    );
    texts.extend(new.setting.contents.iter().cloned());
    let is_there = |known: &&str| texts.iter().any(|text| says_the_same(known, text));
    let lost = identity(row).into_iter().find(|known| !is_there(known))?;
    let now =
        texts.first().map_or(String::new(), |first| format!(", and this is that of “{first}”"));
    Some(Objection::OtherRecord.because(format!("It was in the row of “{lost}”{now}.")))
}

/// Says whether the test has found the row already, and this locator only searches in it.
fn is_in_chosen_row(request: &Request<'_>, new: &Candidate<'_>) -> bool {
    let page = request.page;
    let lineage = page.lineage(new.node);
    let root = lineage.iter().position(|above| page.snapshot.marks.contains(above));
    root.is_some_and(|root| page.row_of(new.node).is_some_and(|row| row <= lineage[root]))
}

/// Returns the texts by which a row is known: its first name, and a number that stands before that.
/// Dates, sums and states further on change without making it another row.
fn identity(row: &Row) -> Vec<&str> {
    let is_record_number =
        |text: &str| text.chars().filter(|letter| letter.is_numeric()).count() >= RECORD_DIGITS;
    let mut identity = Vec::new();
    for text in &row.own_texts {
        if is_worded(text) || (identity.is_empty() && is_record_number(text)) {
            identity.push(text.as_str());
        }
        if is_worded(text) && row.unique_texts.contains(text) {
            return identity;
        }
    }
    identity
}

/// The locator names a number that the old element showed or was tagged with, and the new one has
/// another. A generated id, such as `ember482`, is neither shown nor a test id.
fn other_number(request: &Request<'_>, old: &Element, new: &Element) -> Option<Difference> {
    let numbers = |texts: &[&str]| -> BTreeSet<String> {
        texts.iter().flat_map(|text| code_words(text)).filter(|word| has_number(word)).collect()
    };
    let sought = numbers(&[&request.locator.hint(None).selector]);
    let mut known = numbers(&[&old.test_id, &old.neighbour_text, &old.href]);
    known.retain(|number| number.len() >= RECORD_DIGITS);
    let now =
        numbers(&[new.caption(), &new.neighbour_text, &new.href, &new.test_id, &new.id, &new.name]);
    let lost =
        sought.intersection(&known).find(|number| !now.is_empty() && !now.contains(*number))?;
    Some(Objection::OtherRecord.because(format!("The locator names {lost}.")))
}

/// Returns the signs that the element, though it may be the same, says or does something else.
pub(super) fn other_meaning(
    request: &Request<'_>,
    old: &Fingerprint,
    new: &Candidate<'_>,
) -> Option<Difference> {
    if request.old.is_struck_out != new.setting.is_struck_out && old.setting.is_some() {
        let now = if new.setting.is_struck_out { "now" } else { "no longer" };
        return Some(Objection::OtherMeaning.because(format!("It is {now} struck out.")));
    }
    if old.is_list || request.purpose.wants_list() {
        // Unless its name says so, only what it holds can show that a list is the same one.
        // One item that says something else may be the message that there are none.
        let is_lone = new.repair.is_some_and(|repair| repair.found.len() == 1)
            && request.purpose.asserted.is_empty();
        let is_same = (new.has_likeness(Likeness::Similar)
            && !(is_lone && request.purpose.wants_list()))
            || wording::has_same_form(&old.element.text, &new.element.text)
            || holds_the_same(request, new);
        return (!is_same).then(|| reworded(&old.element, &new.element));
    }
    other_position(request, new).or_else(|| other_words(request, &old.element, new))
}

fn reworded(old: &Element, new: &Element) -> Difference {
    Objection::OtherMeaning.because(format!("It was {}, and is {}.", old.summary(), new.summary()))
}

fn other_position(request: &Request<'_>, new: &Candidate<'_>) -> Option<Difference> {
    let was = request.old.row.as_ref().filter(|_| request.locator.names_position())?;
    let is = new
        .setting
        .row
        .as_ref()
        .filter(|_| new.repair.is_none() && !is_in_chosen_row(request, new))?;
    let counts_from_end = was.after == 0 && String::from(request.locator.clone()).contains("last");
    let counts_from_end = counts_from_end || request.locator.0.contains(&Step::Nth(-1));
    let has_moved = if counts_from_end { was.after != is.after } else { was.before != is.before };
    let detail = format!("It was item {}, and is item {}.", was.before + 1, is.before + 1);
    has_moved.then(|| Objection::OtherPosition.because(detail))
}

fn other_words(request: &Request<'_>, old: &Element, new: &Candidate<'_>) -> Option<Difference> {
    let purpose = request.purpose;
    let is_field = matches!(old.kind(), Kind::Field | Kind::Password | Kind::Choice | Kind::Toggle);
    let is_only_respelt = new.has_likeness(Likeness::Respelt);
    if purpose.tests_text() && !purpose.is_scope && !is_field {
        return None;
    }
    if !request.old.contents.is_empty() || (purpose.is_scope && !old.kind().is_control()) {
        let is_same = is_only_respelt
            || holds_the_same(request, new)
            || has_same_name(old, &new.element)
            || (purpose.is_scope && new.has_likeness(Likeness::Similar));
        return (!is_same).then(|| reworded(old, &new.element));
    }
    // A browser words the button of a file input itself, and its label is seldom more than a hint.
    if request.old.is_only_file_input && new.setting.is_only_file_input {
        return None;
    }
    if names(old).is_empty() {
        return (!is_recognisable(request, old, new)).then(|| Objection::OtherNames.into());
    }

    // A control's number may be its price. Where its own name in the code stands, it is only data.
    let keeps_own_name = new.repair.is_some_and(|repair| repair.own_likeness == Likeness::Respelt);
    let is_same = if old.kind().is_control() && !keeps_own_name {
        is_called_alike(old, &new.element, says_the_same)
    } else {
        has_same_name(old, &new.element)
    };
    (!is_same).then(|| reworded(old, &new.element))
}

/// Says whether a container still has its first text, and half of the others.
fn holds_the_same(request: &Request<'_>, new: &Candidate<'_>) -> bool {
    let is_kept = |was: &&String| {
        new.setting.contents.iter().any(|is| wording::has_same_form(was, is))
            || wording::mentions(&new.element.text, was)
    };
    let contents = &request.old.contents;
    contents.first().is_some_and(|first| is_kept(&first))
        && 2 * contents.iter().filter(is_kept).count() >= contents.len()
}

/// Says whether anything but its place shows that an element without words is the recorded one.
fn is_recognisable(request: &Request<'_>, old: &Element, new: &Candidate<'_>) -> bool {
    let has_similar_name =
        new.repair.is_some_and(|repair| repair.own_likeness >= Likeness::Similar);
    let is_same = |was: &String, is: &String| !was.is_empty() && was == is;
    let has_same_hook = is_same(&old.id, &new.element.id)
        || is_same(&old.test_id, &new.element.test_id)
        || is_same(&old.name, &new.element.name)
        || (is_same(&old.href, &new.element.href) && old.href.len() > 1);
    // The action that a field needs says what it is for.
    let is_field = !matches!(old.kind(), Kind::Button | Kind::Link | Kind::Other | Kind::Heading);
    if has_similar_name || has_same_hook || (is_field && old.kind() == new.element.kind()) {
        return true;
    }
    if request.purpose.asserts() && !old.kind().is_control() {
        return false;
    }

    let was = &request.old.icon;
    let is = &new.setting.icon;
    if !was.is_empty() && !is.is_empty() {
        let subject = |icon: &[String]| {
            icon.last().and_then(|name| code_words(name).into_iter().skip(1).last())
        };
        return was == is || (subject(was).is_some() && subject(was) == subject(is));
    }
    let is_alone = |row: &Option<Row>| {
        row.as_ref().is_some_and(|row| row.has_no_other && !row.texts.is_empty())
    };
    let has_same_sign = old.text == new.element.text;
    has_same_sign
        && (!old.text.is_empty() || (is_alone(&request.old.row) && is_alone(&new.setting.row)))
}
