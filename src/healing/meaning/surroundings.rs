//! Compares what stands around an element with what was recorded. "Yes" under "Save the draft?" is
//! not "Yes" under "Delete the account?".

use super::{Candidate, Request};
use crate::healing::element::{Element, Kind};
use crate::healing::objection::{Difference, Objection};
use crate::healing::page::Setting;
use crate::healing::repair::Likeness;
use crate::healing::wording::{self, code_words, has_number, is_worded, says_the_same};

pub(super) fn other_surroundings(
    request: &Request<'_>,
    old: &Element,
    new: &Candidate<'_>,
) -> Option<Difference> {
    other_section(request, new)
        .or_else(|| other_column(request, new))
        .or_else(|| other_term(request, old, new))
        .or_else(|| other_target(request, old, new))
}

fn moved(preposition: &str, was: &str, is: &str) -> Difference {
    Objection::OtherMeaning
        .because(format!("It stood {preposition} “{was}”, and stands {preposition} “{is}”."))
}

fn other_section(request: &Request<'_>, new: &Candidate<'_>) -> Option<Difference> {
    let was = request.old.titles.first()?;
    let is = new.setting.titles.first()?;
    // Where the locator has only been respelt, a number in the heading is as much data as before.
    let is_same =
        if new.has_likeness(Likeness::Respelt) { wording::has_same_form } else { says_the_same };
    // In a list, the test itself chooses the item, and with it the item's heading.
    let is_in_list = request
        .old
        .row
        .as_ref()
        .is_some_and(|row| row.texts.contains(was) && row.before + row.after > 0);
    let is_kept = new.setting.titles.iter().any(|title| is_same(was, title));
    (!is_kept && !is_in_list).then(|| moved("under", was, is))
}

fn other_column(request: &Request<'_>, new: &Candidate<'_>) -> Option<Difference> {
    let (was, is) = request.old.column.as_ref().zip(new.setting.column.as_ref())?;
    let is_value = !new.element.kind().is_control() || new.element.kind() == Kind::Field;
    (is_value && !says_the_same(was, is)).then(|| moved("under", was, is))
}

/// A figure is known by the words before it, as a sum is by "Total".
fn other_term(request: &Request<'_>, old: &Element, new: &Candidate<'_>) -> Option<Difference> {
    let was = request.old.terms.first()?;
    let is_figure = has_number(&old.text) && !is_worded(&old.text);
    let is_labelled = is_figure || old.tag == "dd" || was.ends_with([':', '：']);
    let is_known_otherwise = new.has_likeness(Likeness::Respelt) || new.setting.column.is_some();
    if old.kind().is_control() || !is_labelled || is_known_otherwise {
        return None;
    }
    let is = new.setting.terms.first()?;
    (!says_the_same(was, is)).then(|| moved("after", was, is))
}

/// Returns where a link leads, or where a button sends its form.
fn target<'a>(element: &'a Element, setting: &'a Setting) -> Option<&'a str> {
    if element.kind() != Kind::Button {
        return Some(element.href.as_str()).filter(|_| element.kind() == Kind::Link);
    }
    setting
        .lineage
        .iter()
        .find_map(|markup| markup.attribute("formaction").or(markup.attribute("action")))
}

/// A redesign moves pages between folders and changes their endings, but keeps their names.
fn other_target(request: &Request<'_>, old: &Element, new: &Candidate<'_>) -> Option<Difference> {
    let page_name = |address: &str| {
        let last = address.split(['/', '#']).rfind(|part| !part.is_empty()).unwrap_or_default();
        let mut words = code_words(last.rsplit_once('.').map_or(last, |(stem, _)| stem));
        words.retain(|word| !(has_number(word) && new.has_likeness(Likeness::Respelt)));
        words.concat()
    };
    let (was, is) = target(old, request.old).zip(target(&new.element, &new.setting))?;
    let has_changed =
        !page_name(was).is_empty() && !page_name(is).is_empty() && page_name(was) != page_name(is);
    let is_chosen_by_test = old.is_repeated || request.locator.names_position();
    let detail = format!("It led to {was}, and leads to {is}.");
    (has_changed && !is_chosen_by_test).then(|| Objection::OtherTarget.because(detail))
}
