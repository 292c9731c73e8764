//! Checks what the locator itself says: the words that it names, and the states and targets that it
//! selects by.

use lazy_regex::regex;

use super::{Candidate, Request};
use crate::healing::element::{Element, Kind};
use crate::healing::fingerprints::Fingerprint;
use crate::healing::locator::{AttributeTest, Demand, Text};
use crate::healing::objection::{Difference, Objection};
use crate::healing::page::Markup;
use crate::healing::repair::meets;
use crate::healing::wording::{self, code_words};

/// These attributes hold what the element is called on the page.
const NAMING_ATTRIBUTES: [&str; 4] = ["aria-label", "placeholder", "alt", "title"];

/// Says whether a name from the code is one of the usual ones for a state.
fn names_state(name: &str) -> bool {
    let states = regex!(
        r"(?x)^( checked|disabled|enabled|selected|pressed|expanded|collapsed|invalid|valid|open|show|
                 active|current|busy|state|status|completed|done|loading|error|success|true|false )$"
    );
    code_words(name).last().is_some_and(|word| states.is_match(word))
}

/// Says whether a class only sizes or places an element, as `btn-block` does.
fn names_layout(class: &str) -> bool {
    regex!(r"(^|-)(block|inline|fluid|flat|xs|sm|md|lg|xl|left|right|start|end|center)$")
        .is_match(class)
}

/// These attributes only identify an element to the code, and a redesign is free to change them.
fn is_identifier(attribute: &str, test_id: &str) -> bool {
    attribute == test_id
        || regex!(r"^(id|class|name|for|type|role|data-(test|cy|qa|automation).*)$")
            .is_match(attribute)
}

pub(super) fn unmet(request: &Request<'_>, new: &Candidate<'_>) -> Option<Difference> {
    let compounds = request.locator.compounds(&request.page.snapshot.test_id_attribute);
    for (index, compound) in compounds.iter().enumerate().rev() {
        let check = Check { request, new, is_own: index + 1 == compounds.len() };
        if let Some(difference) = compound.demands().find_map(|demand| check.unmet(demand)) {
            return Some(difference);
        }
    }
    None
}

struct Check<'a> {
    request: &'a Request<'a>,
    new: &'a Candidate<'a>,
    /// The demand is about the element itself, and not about one that it is searched in.
    is_own: bool,
}

impl Check<'_> {
    fn unmet(&self, demand: &Demand) -> Option<Difference> {
        let lacks =
            |what: &str| Objection::AsksForState.because(format!("It no longer has {what}."));
        // A repair keeps the locator's words and conditions, and has been evaluated with them.
        let is_repaired = self.new.repair.is_some();
        match demand {
            Demand::Name(text) | Demand::Words(text) if !is_repaired => self.unmet_words(text),
            Demand::State(name) if !is_repaired => Some(lacks(&format!("the state `{name}`"))),
            Demand::Filter if !is_repaired && !self.is_only_described_by_filter() => {
                Some(Objection::AsksForState.because("A new locator could not keep the condition."))
            }
            Demand::Role(role) => {
                self.has_lost_role(role).then(|| lacks(&format!("the role `{role}`")))
            }
            Demand::Class(class) if !self.is_met(demand) => {
                self.has_lost_state(class).then(|| lacks(&format!("the class `{class}`")))
            }
            Demand::Attribute(test) if !self.is_met(demand) => self.unmet_attribute(test),
            _ => None,
        }
    }

    /// `a:has(.icon-mail)` is only a way to find a control that also has a name of its own.
    fn is_only_described_by_filter(&self) -> bool {
        let selector = String::from(self.request.locator.clone());
        let is_plain = regex!(r":has[(=]").is_match(&selector)
            && !regex!(r":not\(|has-not|internal:or").is_match(&selector)
            && !code_words(&selector).iter().any(|word| names_state(word));
        let is_named = self.request.fingerprint.is_some_and(|Fingerprint { element, .. }| {
            element.kind().is_control()
                && !element.is_repeated
                && wording::is_worded(element.caption())
        });
        self.is_own && is_plain && is_named && !self.request.purpose.asserts()
    }

    /// Returns the element's markup, or for a demand on an ancestor that of all of them.
    fn markups(&self) -> &[Markup] {
        let lineage = &self.new.setting.lineage;
        if self.is_own { &lineage[..1] } else { &lineage[1..] }
    }

    fn is_met(&self, demand: &Demand) -> bool {
        self.markups().iter().any(|markup| meets(markup, demand))
    }

    fn unmet_words(&self, text: &Text) -> Option<Difference> {
        let page = self.request.page;
        let words = text.as_str();
        if self.is_own {
            let detail =
                format!("The test asks for “{words}”, and it is {}.", self.new.element.summary());
            let is_row = self.new.setting.lineage[0].is_row();
            let objection = if is_row { Objection::OtherRecord } else { Objection::OtherMeaning };
            return (!page.is_called(self.new.node, text)).then(|| objection.because(detail));
        }

        // The whole page has the words of every row, so the element must be alone with them.
        let holder =
            page.lineage(self.new.node).into_iter().find(|&above| page.has_words(above, text));
        let is_its_own = holder.is_some_and(|holder| {
            let others = page.candidates(&[holder]).elements;
            let is_twin = |other: &&Element| {
                other.tag == self.new.element.tag && other.caption() == self.new.element.caption()
            };
            let mut rows =
                page.lineage(self.new.node).into_iter().take_while(|&above| above != holder);
            others.iter().filter(is_twin).count() <= 1
                && !rows.any(|above| Markup::of(page.node(above)).is_row())
        });
        (!is_its_own)
            .then(|| Objection::OtherRecord.because(format!("It is not beside “{words}”.")))
    }

    /// A button may become a link, but an alert that becomes a status tells something else.
    fn has_lost_role(&self, role: &str) -> bool {
        let element = &self.new.element;
        let is_message = element.kind() == Kind::Other;
        self.is_own && self.request.purpose.asserts() && is_message && element.role != role
    }

    fn unmet_attribute(&self, test: &AttributeTest) -> Option<Difference> {
        let AttributeTest { name, value, .. } = test;
        if is_identifier(name, &self.request.page.snapshot.test_id_attribute) {
            return None;
        }
        let is_caption = name == "value" && self.new.element.kind() == Kind::Button;
        if is_caption || NAMING_ATTRIBUTES.contains(&name.as_str()) {
            return self.unmet_words(&Text::new(value.clone(), test.operator == "="));
        }

        let attributes = || self.markups().iter().flat_map(|markup| &markup.attributes);
        let is_data = name.starts_with("data-");
        let is_flag = value.is_empty() || names_state(value);
        let has_it = |(key, held): &(String, String)| {
            let is_renamed = is_data
                && key.starts_with("data-")
                && (!is_flag || wording::is_extended(name, key));
            (key == name || is_renamed) && (held == value || wording::is_respelt(value, held))
        };
        if attributes().any(has_it) {
            return None;
        }

        let now = attributes().find(|(key, _)| key == name);
        let is_only_a_hook =
            is_data && !is_flag && !names_state(name) && !self.request.purpose.asserts();
        match now {
            Some((_, now)) => Some(
                Objection::AsksForState
                    .because(format!("Its {name} was “{value}”, and is “{now}”.")),
            ),
            None if is_only_a_hook => None,
            None => Some(Objection::AsksForState.because(format!("It no longer has `{name}`."))),
        }
    }

    /// Says whether a class that the element no longer has stood for a state, such as `done`, and
    /// not for what the element is.
    fn has_lost_state(&self, class: &str) -> bool {
        let old = self.request.old.lineage.iter().find(|markup| markup.has_class(class));
        let others = Vec::from_iter(
            old.iter().flat_map(|old| old.classes()).filter(|other| *other != class),
        );
        if names_layout(class) || self.keeps_words_of(class, &others) {
            return false;
        }

        let asserts = self.request.purpose.asserts();
        let is_odd = old.is_some_and(|old| old.odd_classes.iter().any(|odd| odd == class));
        if names_state(class) || (is_odd && (asserts || !self.is_own)) {
            return true;
        }
        let is_only_a_look = !self.new.element.kind().is_control()
            && !wording::is_worded(self.new.element.caption())
            && !self.request.purpose.tests_text();
        let is_claim = asserts || !self.is_own;
        (asserts && self.is_own && is_only_a_look)
            || (is_claim && self.has_other_variant(class, &others))
    }

    /// `alert-success` lives on in `toast--success`, since `alert` was a class by itself.
    fn keeps_words_of(&self, class: &str, others: &[&str]) -> bool {
        let stems =
            Vec::from_iter(others.iter().copied().chain(["is", "has"]).flat_map(code_words));
        let mut own = code_words(class);
        if !own.iter().all(|word| stems.contains(word)) {
            own.retain(|word| !stems.contains(word));
        }
        let keeps = |name: &str| {
            let words = code_words(name);
            let has_words =
                wording::is_respelt(class, name) || own.iter().all(|word| words.contains(word));
            has_words && !others.contains(&name) && !wording::is_negated(class, name)
        };
        let attributes = self.markups().iter().flat_map(|markup| &markup.attributes);
        let is_naming = |key: &str| matches!(key, "class" | "id") || key.starts_with("data-");
        attributes
            .filter(|(key, _)| is_naming(key))
            .flat_map(|(_, value)| value.split_whitespace())
            .any(keeps)
    }

    /// `order paid` has become `order refunded`, or just `order`.
    fn has_other_variant(&self, class: &str, others: &[&str]) -> bool {
        let is_variant_of = |stem: &str, name: &str| name != stem && name.starts_with(stem);
        let has_kept_the_rest = |markup: &&Markup| {
            !others.is_empty() && others.iter().all(|other| markup.has_class(other))
        };
        self.markups().iter().filter(has_kept_the_rest).any(|markup| {
            let gained = Vec::from_iter(markup.classes().filter(|name| !others.contains(name)));
            let is_exchanged = |stem: &&str| {
                is_variant_of(stem, class) && gained.iter().any(|name| is_variant_of(stem, name))
            };
            gained.len() <= 1 || others.iter().any(is_exchanged)
        })
    }
}
