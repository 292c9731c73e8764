//! The elements that a recording names: how each is described, found again, and rewritten.
//!
//! A recording is a TOML file with a table `[elements.NAME]` for each. The rest is replay's.

use serde::{Deserialize, Serialize};

use super::advice::{self, Advice, Case};
use super::broken::Break;
use super::choice::Problem;
use super::fingerprints::Fingerprint;
use super::locator::{Locator, Step, Style, Text};
use super::meaning::has_same_name;
use super::objection::Objection;
use super::page::{self, NodeId, Page, Setting};
use super::purpose::Purpose;
use super::rank::Verdict;
use super::source::{Origin, Sources, typed_locator};
use super::store::StoredPage;
use super::wording::{has_same_form, is_worded};
use crate::base::error::{Code, Error, Result, refuse};
use crate::base::project::Project;
use crate::base::project::files::{self, MIB};
use crate::base::store::Durability;
use crate::base::workspace::Workspace;

pub const MAX_FILE_BYTES: u64 = 16 * MIB;
/// The file is meant for git, so only the nearest look-alikes are kept.
const MAX_RIVALS: usize = 6;
/// Below this, a locator rests on a position.
const LEAST_STABILITY: u8 = 30;

#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Recorded {
    /// It is written as Playwright's calls.
    pub locator: String,
    /// The path of the frame that it is in.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub frame: Option<String>,
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub in_popup: bool,
    /// It is JSON, on one line. Without it, the element is never healed.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub fingerprint: Option<String>,
}

/// Where and why a replay looks for a recorded element.
pub struct Search<'a> {
    pub file: &'a str,
    pub name: &'a str,
    pub address: &'a str,
    pub build: Option<&'a str>,
    pub purpose: Purpose,
}

pub enum Found {
    Same(NodeId),
    /// Only the markup has changed.
    Healed(NodeId, Box<Advice>),
    /// It is gone, or says something else.
    Lost(String, Box<Advice>),
    /// Only a person can tell.
    Unsure(String, Option<Box<Advice>>),
}

impl Recorded {
    /// `asserted` is a text that the element is checked for, and so should not be found by.
    pub fn of(page: &Page, node: NodeId, asserted: Option<&str>) -> Result<Self> {
        let asserted = Vec::from_iter(asserted.map(String::from));
        let mut offers = page.offers_avoiding(node, &[], false, &asserted);
        let is_fragile = |offers: &[Locator]| {
            offers.first().is_none_or(|best| page::stability(best) < LEAST_STABILITY)
        };
        // In a list, a text could be found in the wrong row.
        if is_fragile(&offers) && page.setting(node).row.is_none() {
            offers = page.offers(node, &[], false);
        }
        if is_fragile(&offers) {
            offers.splice(..0, page.by_count(node, asserted.is_empty()));
        }
        // "Pay" must not go on finding "Pay later".
        let is_loose =
            |step: &Step| !step.is_refinement() && matches!(step.text(), Some(Text::Loose(_)));
        let exact = offers.iter().find(|offer| !offer.0.iter().any(is_loose));
        let exact = exact.filter(|offer| page::stability(offer) >= LEAST_STABILITY);
        let Some(locator) = exact.or(offers.first()) else {
            refuse!(InvalidSelector, "no locator finds just this element");
        };
        Self::with_locator(page, node, locator)
    }

    pub fn with_locator(page: &Page, node: NodeId, locator: &Locator) -> Result<Self> {
        let mut fingerprint = Fingerprint::of(page, node);
        fingerprint.rivals.truncate(MAX_RIVALS);
        let fingerprint = serde_json::to_string(&fingerprint).map_err(Error::internal)?;
        Ok(Self { fingerprint: Some(fingerprint), ..Self::of_locator(locator) })
    }

    pub fn of_locator(locator: &Locator) -> Self {
        Self { locator: locator.calls(Style::default()), ..Self::default() }
    }

    pub fn parsed(&self) -> Result<(Locator, Option<Fingerprint>)> {
        let fingerprint = self.fingerprint.as_deref().map(serde_json::from_str).transpose();
        let fingerprint = fingerprint.map_err(|_| {
            Code::InvalidParams.error(format!("the fingerprint of {} is damaged", self.locator))
        })?;
        Ok((typed_locator(&self.locator)?, fingerprint))
    }

    /// Names the element for a person: `button “Pay”`.
    pub fn summary(&self) -> String {
        match self.parsed() {
            Ok((_, Some(fingerprint))) => fingerprint.element.summary(),
            _ => self.locator.clone(),
        }
    }

    /// Names an element whose text is under test, and so cannot name it: `the heading`.
    pub fn summary_without_text(&self) -> String {
        let Ok((_, Some(fingerprint))) = self.parsed() else { return self.locator.clone() };
        let element = &fingerprint.element;
        let is_named_by_label = element.kind().is_control() && element.caption() != element.text;
        match element.role.as_str() {
            _ if is_named_by_label => element.summary(),
            "" | "generic" | "paragraph" | "strong" => "the text".into(),
            role => format!("the {role}"),
        }
    }

    /// Returns `None` while the locator finds nothing and `may_heal` is false.
    pub fn find(
        &self,
        ws: &Workspace,
        page: &Page,
        search: &Search<'_>,
        may_heal: bool,
    ) -> Result<Option<Found>> {
        let (locator, fingerprint) = self.parsed()?;
        let mut found = page.find(&locator, &[])?;
        if found.len() > 1 {
            found.retain(|&node| !page.node(node).is_hidden);
        }
        match (&found[..], &fingerprint) {
            (&[only], None) => return Ok(Some(Found::Same(only))),
            ([_], Some(_)) => {}
            (_, Some(_)) if may_heal => {}
            _ => return Ok(None),
        }
        let case = Case {
            locator,
            intent: None,
            origin: Origin::Recorded {
                file: search.file.into(),
                element: search.name.into(),
                locator: self.locator.clone(),
            },
            call: None,
            address: search.address.into(),
            build: search.build.map(String::from),
            purpose: search.purpose.clone(),
            fingerprint,
            found,
        };
        let mut sources = Sources::without_code(ws.project());
        let advice = ws.store().read(|db| advice::advise(db, &mut sources, page, &case))?;
        Ok(match (advice, &case.found[..]) {
            (Some(advice), _) => Some(judge(page, &case, advice)),
            (None, &[only]) => Some(compare(page, &case, only)),
            (None, _) => None,
        })
    }
}

fn judge(page: &Page, case: &Case, advice: Advice) -> Found {
    let broken = &advice.broken;
    let is_displaced =
        broken.verdict == Verdict::Drifted || broken.objection == Some(Objection::FindsSeveral);
    // A value that has changed must not lead to another element which still has the old one.
    if let &[only] = &case.found[..]
        && case.purpose.tests_text()
        && !case.locator.names_position()
    {
        return Found::Same(only);
    }
    let goes_on = advice.heals() || (is_displaced && !advice.is_rejected && broken.fix.is_some());
    let why = broken.finding().unwrap_or_else(|| "A person rejected its repair.".into());
    match (&advice.nodes[..], broken.verdict) {
        (&[node], _) if goes_on => match lost_neighbour(page, case, node) {
            Some(text) => Found::Unsure(
                format!("The likely element does not stand by “{text}” as the recorded one did."),
                Some(Box::new(advice)),
            ),
            None => Found::Healed(node, Box::new(advice)),
        },
        (_, Verdict::Changed | Verdict::Gone) => Found::Lost(why, Box::new(advice)),
        _ => Found::Unsure(why, Some(Box::new(advice))),
    }
}

/// A checked value that is found again among other words may be another's, as when two columns have
/// changed places. Returns the first of the recorded words that is not in its place.
fn lost_neighbour<'a>(page: &Page, case: &'a Case, found: NodeId) -> Option<&'a str> {
    let old = case.fingerprint.as_ref().filter(|_| case.purpose.tests_text())?;
    let was = old.setting.as_ref()?.between.as_ref()?;
    let is = page.setting(found).between.unwrap_or_default();
    was.iter().zip(&is).find_map(|(was, is)| {
        let is_lost = |&(place, text): &(usize, &String)| {
            is.get(place).is_none_or(|now| !has_same_form(text, now))
        };
        was.iter().enumerate().find(is_lost).map(|(_, text)| text.as_str())
    })
}

/// A test may go on with whatever its locator finds. A replay acts only on the recorded element.
fn compare(page: &Page, case: &Case, found: NodeId) -> Found {
    let Some(old) = &case.fingerprint else { return Found::Same(found) };
    if case.purpose.asserts() {
        let lost = if case.locator.names_position() { lost_row(page, old, found) } else { None };
        return match lost {
            Some(name) => Found::Unsure(
                format!("It was in the row of “{name}”, and another row is in that place now."),
                None,
            ),
            None => Found::Same(found),
        };
    }
    let new = page.element(found);
    let is_as_recorded = old.element.xpath == new.xpath
        && old.element.caption() == new.caption()
        && old.setting.as_ref().is_some_and(|was| {
            *was == Setting { between: was.between.clone(), ..page.setting(found) }
        });
    if is_as_recorded {
        return Found::Same(found);
    }

    let problem = Problem { page, locator: &case.locator, intent: None, purpose: &case.purpose };
    let is_renamed = old.element.kind().is_control() && !has_same_name(&old.element, &new);
    match problem.difference(Some(old), found) {
        Some(difference) if is_renamed || difference.objection == Objection::OtherRecord => {
            let detail = difference.detail.unwrap_or_default();
            Found::Unsure(format!("It may be another element now. {detail}"), None)
        }
        _ => Found::Same(found),
    }
}

/// Returns the recorded row's name, if the element's row has none of the words that were its own.
fn lost_row<'a>(page: &Page, old: &'a Fingerprint, found: NodeId) -> Option<&'a str> {
    let was = old.setting.as_ref()?.row.as_ref()?;
    let is = page.setting(found).row?;
    let mut names = was.unique_texts.iter().filter(|text| is_worded(text));
    let is_same_row = names.clone().any(|name| is.texts.contains(name));
    names.next().filter(|_| !is_same_row).map(String::as_str)
}

/// Puts the advice on the board.
pub fn suggest(ws: &Workspace, page: &Page, advice: Advice) -> Result<()> {
    let stored = StoredPage::of(&page.snapshot)?;
    let mut sources = Sources::without_code(ws.project());
    ws.store().write(Durability::Record, |db| {
        advice.file(db, &mut sources, &stored, Vec::new(), &mut Vec::new())
    })
}

/// One element of a recording, as it must stand in the file and as it is to stand there.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Edit {
    pub file: String,
    element: String,
    old_locator: String,
    new: Recorded,
}

impl Edit {
    /// Returns `None` for a locator in a test's code.
    pub(super) fn of(page: impl FnOnce() -> Result<Page>, broken: &Break) -> Result<Option<Self>> {
        let (Origin::Recorded { file, element, locator }, Some(fix)) =
            (&broken.origin, &broken.fix)
        else {
            return Ok(None);
        };
        let page = page()?;
        let new = Recorded::with_locator(&page, page.only(&fix.locator)?, &fix.locator)?;
        Ok(Some(Self {
            file: file.clone(),
            element: element.clone(),
            old_locator: locator.clone(),
            new,
        }))
    }

    pub(super) fn read(project: &Project, file: &str) -> Result<toml_edit::DocumentMut> {
        let text = files::read_text(&project.confine(file.as_ref())?, MAX_FILE_BYTES)?;
        text.parse().map_err(|_| Code::SourceChanged.error(format!("{file} is damaged")))
    }

    /// Returns the edit that undoes it.
    pub(super) fn apply(&self, recording: &mut toml_edit::DocumentMut) -> Result<Self> {
        let entry = recording.get_mut("elements").and_then(|all| all.get_mut(&self.element));
        let text = |entry: &toml_edit::Item, key: &str| Some(entry.get(key)?.as_str()?.to_owned());
        let is_unchanged = |entry: &&mut toml_edit::Item| {
            text(entry, "locator").as_ref() == Some(&self.old_locator)
        };
        let Some(entry) = entry.filter(is_unchanged) else {
            refuse!(
                SourceChanged,
                "{} has changed since this was suggested; nothing was written. Replay it again",
                self.file
            );
        };
        let old = Recorded {
            locator: self.old_locator.clone(),
            fingerprint: text(entry, "fingerprint"),
            ..Recorded::default()
        };
        entry["locator"] = toml_edit::value(&self.new.locator);
        entry["fingerprint"] =
            self.new.fingerprint.as_ref().map_or(toml_edit::Item::None, toml_edit::value);
        Ok(Self { old_locator: self.new.locator.clone(), new: old, ..self.clone() })
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::base::workspace::testing;
    use crate::healing::Snapshot;
    use crate::healing::purpose::Usage;

    fn booking(guest: &str) -> Page {
        let html = format!(
            r#"<ul><li>Zoe</li><li><b>{guest}</b><aside>$80 a night
            <button data-day="first">Select</button><button data-day="last">Select</button>
            </aside></li></ul>"#
        );
        Page::new(Snapshot::of_html(&html)).unwrap()
    }

    #[test]
    fn an_element_with_a_twin_is_in_doubt_only_once_its_setting_has_changed() {
        let (_dir, ws) = testing::workspace(&[]);
        let calls =
            r#"getByRole('complementary').filter({ hasText: '$' }).locator('[data-day="last"]')"#;
        let locator = typed_locator(calls).unwrap();
        let page = booking("Ann");
        let node = page.only(&locator).unwrap();
        let recorded = Recorded::with_locator(&page, node, &locator).unwrap();
        let purpose = Purpose::default();
        let search = Search { file: "A.toml", name: "day", address: "/", build: None, purpose };
        let find = |page: &Page| recorded.find(&ws, page, &search, true).unwrap();

        assert!(matches!(find(&page), Some(Found::Same(found)) if found == node));
        assert!(matches!(find(&booking("Bob")), Some(Found::Unsure(..) | Found::Lost(..))));
    }

    /// A new build may change the classes and the wrapper.
    fn cards(class: &str, wrapper: &str, cards: &[[&str; 3]]) -> Page {
        let card = |[title, kind, rating]: &[&str; 3]| {
            format!(
                r#"<div class="{class}1"><h3>{title}</h3><span class="{class}2">{kind}</span>
                <span class="{class}3">{rating}</span></div>"#
            )
        };
        let html = format!("<{wrapper}>{}</{wrapper}>", String::from_iter(cards.iter().map(card)));
        Page::new(Snapshot::of_html(&html)).unwrap()
    }

    #[test]
    fn a_checked_value_in_a_card_is_found_by_the_words_around_it_and_never_by_its_own() {
        let (_dir, ws) = testing::workspace(&[]);
        let others = [["Chess", "Game", "4.8"], ["Tango", "Dance", "4.8"]];
        let page_with = |class, wrapper, card| cards(class, wrapper, &[others[0], card, others[1]]);
        let page = page_with("card-part", "div", ["Yoga", "Sport", "4.8"]);
        let ratings = page.find(&typed_locator("locator('.card-part3')").unwrap(), &[]).unwrap();
        let recorded = Recorded::of(&page, ratings[1], Some("4.8")).unwrap();
        let purpose = Purpose { usage: Usage::Compare, ..Purpose::default() };
        let search = Search { file: "A.toml", name: "rating", address: "/", build: None, purpose };
        let found_text = |wrapper, card| {
            let page = page_with("x9q", wrapper, card);
            match recorded.find(&ws, &page, &search, true).unwrap() {
                Some(Found::Same(node) | Found::Healed(node, _)) => Some(page.element(node).text),
                _ => None,
            }
        };

        for wrapper in ["div", "section"] {
            assert_eq!(found_text(wrapper, ["Yoga", "Sport", "4.8"]).as_deref(), Some("4.8"));
            assert_eq!(found_text(wrapper, ["Yoga", "Sport", "1.2"]).as_deref(), Some("1.2"));
            assert_ne!(found_text(wrapper, ["Yoga", "4.8", "Sport"]).as_deref(), Some("4.8"));
            assert_eq!(found_text(wrapper, ["Judo", "Fight", "4.8"]), None);
        }
    }

    #[test]
    fn a_checked_value_is_not_followed_to_a_place_where_it_means_something_else() {
        let (_dir, ws) = testing::workspace(&[]);
        let header = "<div><span>Item</span><span>Ordered</span><span>Shipped</span></div>";
        let pictured = "<div><img alt=Visa><span ID>Accepted</span></div>\
                        <div><img alt=Amex><span>Declined</span></div>";
        for (value, old, new) in [
            (
                "5",
                format!("{header}<div><span>Tea</span><span ID>5</span><span>2</span></div>"),
                format!("{header}<div><span>Tea</span><span>2</span><span>5</span></div>"),
            ),
            (
                "€25",
                "<h2>Cart</h2><div><h3>Teapot</h3><b ID>€25</b></div><h2>Saved</h2>".into(),
                "<h2>Cart</h2><h2>Saved</h2><div><h3>Teapot</h3><b>€25</b></div>".into(),
            ),
            ("Accepted", pictured.into(), pictured.replace("Visa", "JCB").replace("Amex", "Visa")),
            (
                "12",
                "<div>3</div><div>Users</div><div ID>12</div><div>Open</div>".into(),
                "<div>3</div><div>Users</div><div>12</div><div>Closed</div>".into(),
            ),
        ] {
            let page_of = |html: String| Page::new(Snapshot::of_html(&html)).unwrap();
            let page = page_of(format!("<main>{}</main>", old.replace("ID", "id=value")));
            let node = page.find(&typed_locator("locator('#value')").unwrap(), &[]).unwrap()[0];
            let recorded = Recorded::of(&page, node, Some(value)).unwrap();
            let purpose = Purpose { usage: Usage::Compare, ..Purpose::default() };
            let search =
                Search { file: "A.toml", name: "value", address: "/", build: None, purpose };
            let holds_in = |html: &str| {
                let page = page_of(format!("<main><div>{}</div></main>", html.replace("ID", "")));
                match recorded.find(&ws, &page, &search, true).unwrap() {
                    Some(Found::Same(node) | Found::Healed(node, _)) => {
                        page.element(node).text == value
                    }
                    _ => false,
                }
            };
            assert_eq!([holds_in(&old), holds_in(&new)], [true, false], "{new}");
        }
    }

    #[test]
    fn a_checked_text_in_new_wrappers_is_found_between_the_texts_beside_it() {
        let (_dir, ws) = testing::workspace(&[]);
        let page_of = |class: &str, wrappers: usize, texts: &[&str]| {
            let (open, close) = ("<div>".repeat(wrappers), "</div>".repeat(wrappers));
            let line = |text: &&str| format!("{open}<p class={class}>{text}</p>{close}");
            let html = format!("<main>{}</main>", String::from_iter(texts.iter().map(line)));
            Page::new(Snapshot::of_html(&html)).unwrap()
        };
        let page = page_of("line", 0, &["Ready", "Paid", "Packed", "Sent", "Closed"]);
        let lines = page.find(&typed_locator("locator('p')").unwrap(), &[]).unwrap();
        let recorded = Recorded::of(&page, lines[2], Some("Packed")).unwrap();
        let purpose = Purpose { usage: Usage::Compare, ..Purpose::default() };
        let search = Search { file: "A.toml", name: "state", address: "/", build: None, purpose };
        let found_text = |texts: &[&str]| {
            let page = page_of("x9q", 4, texts);
            match recorded.find(&ws, &page, &search, true).unwrap() {
                Some(Found::Same(node) | Found::Healed(node, _)) => Some(page.element(node).text),
                _ => None,
            }
        };

        assert_eq!(found_text(&["Ready", "Paid", "Packed", "Sent", "Closed"]).unwrap(), "Packed");
        assert_eq!(found_text(&["Ready", "Paid", "Lost", "Sent", "Closed"]).unwrap(), "Lost");
        let moved = found_text(&["Ready", "Paid", "Sent", "Packed", "Closed"]);
        assert_ne!(moved.as_deref(), Some("Packed"));
    }
}
