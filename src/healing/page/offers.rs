//! Finds the locators that would find an element and nothing else, the most stable first.

use lazy_regex::regex;

use super::{NodeId, Page, folded};
use crate::healing::locator::{Attribute, Locator, Step, Text, quoted};
use crate::healing::wording::{self, MASK};

const MAX_TEXT_BYTES: usize = 80;
/// Searching inside another element costs this much stability.
const NESTING_COST: u8 = 10;
const BY_POSITION: u8 = 10;

/// Returns how likely a locator is to outlive the page's next change, from 0 to 100.
pub fn stability(locator: &Locator) -> u8 {
    let searches = locator.0.iter().filter(|step| !step.is_refinement());
    let least = locator.0.iter().filter_map(|step| stability_of(step, locator)).min();
    let is_nested = searches.count() > 1;
    least.unwrap_or(0).saturating_sub(if is_nested { NESTING_COST } else { 0 })
}

fn stability_of(step: &Step, whole: &Locator) -> Option<u8> {
    Some(match step {
        Step::TestId(_) => 100,
        Step::Role { name: Some(_), .. } => 90,
        Step::Css(css) if css.contains(":nth-") || css.contains(" > ") => BY_POSITION,
        Step::Css(css) if css.starts_with("[data-test") => 100,
        Step::Css(css) if css.strip_prefix('#').is_some_and(is_hand_written) => 80,
        Step::Label(_) => 70,
        Step::Css(css) if css.starts_with("[aria-label=") => 70,
        Step::Attribute(Attribute::Placeholder, _) => 60,
        Step::Css(css) if css.starts_with("[placeholder=") => 60,
        Step::Role { .. } if whole.0.iter().any(|step| matches!(step, Step::HasText(_))) => 50,
        Step::Css(css) if css.contains("[name=") || css.starts_with("[data-") => 45,
        Step::Css(css) if css.starts_with("label[for=") || css.starts_with("a[href=") => 45,
        Step::Text(_) | Step::Attribute(..) => 40,
        Step::Css(_) => 30,
        // Inside a container that is well known, a role is enough.
        Step::Role { .. } if whole.0.first() != Some(step) => 50,
        Step::Role { .. } => 20,
        Step::XPath(_) | Step::Nth(_) | Step::Other(_) => BY_POSITION,
        Step::HasText(_) | Step::Describe(_) => return None,
    })
}

/// Frameworks make names such as `:r1:`, `ember482`, `mui-7` and `css-1x9ab3`.
pub fn is_hand_written(name: &str) -> bool {
    let generators =
        ["ember", "mui-", "mat-", "radix-", "headlessui-", "react-", "css-", "sc-", "_r_"];
    let is_plain_word = |word: &str| {
        let letters = word.trim_end_matches(|c: char| c.is_ascii_digit());
        word.len() - letters.len() <= 2 && letters.chars().all(|c| c.is_alphabetic())
    };
    name.starts_with(|c: char| c.is_alphabetic())
        && !generators.iter().any(|prefix| name.starts_with(prefix))
        && name.split(['-', '_']).all(is_plain_word)
}

/// Says whether a class names the element, unlike `mb-3` or `flex`, which only style it.
pub fn is_telling_class(class: &str) -> bool {
    let styling = regex!(
        r"(?x) \d | ^[a-z]{1,2}(-|$) | ^(flex|grid|block|inline|hidden|relative|absolute|row|col|
          text|font|border|rounded|shadow|float|align|justify|items|overflow|position|clearfix)(-|$)"
    );
    let is_script_hook = class.starts_with("js-") || class.starts_with("qa-");
    is_hand_written(class) && (is_script_hook || !styling.is_match(class))
}

fn is_quotable(text: &str) -> bool {
    let is_odd = |c: char| c == MASK || c.is_control();
    !text.is_empty() && text.len() <= MAX_TEXT_BYTES && !text.contains(is_odd)
}

impl Page {
    /// Each finds exactly the element, when searching inside the roots. With `in_string`, they are
    /// ones that can be written as a public selector.
    pub fn offers(&self, id: NodeId, roots: &[NodeId], in_string: bool) -> Vec<Locator> {
        self.offers_avoiding(id, roots, in_string, &[])
    }

    /// Returns the offers that quote none of the texts, since a test asserts those.
    pub fn offers_avoiding(
        &self,
        id: NodeId,
        roots: &[NodeId],
        in_string: bool,
        texts: &[String],
    ) -> Vec<Locator> {
        let descriptions = |id| self.descriptions_avoiding(id, in_string, texts);
        let finds =
            |locator: &Locator, id| self.find(locator, roots).is_ok_and(|found| found == [id]);
        let own = descriptions(id);
        let mut offers: Vec<_> = own.iter().filter(|offer| finds(offer, id)).cloned().collect();
        let best = offers.iter().map(stability).max().unwrap_or(0);

        // A control that is repeated in each row is found through its row.
        for above in self.ancestors(id).take_while(|above| !roots.contains(above)).take(6) {
            if best >= 50 {
                break;
            }
            let containers = descriptions(above);
            let Some(container) = containers.iter().find(|offer| finds(offer, above)) else {
                continue;
            };
            offers.extend(own.iter().map(|own| container.then(own)).find(|offer| finds(offer, id)));
        }

        offers.extend(Some(self.by_position(id, roots)).filter(|offer| finds(offer, id)));
        offers.sort_by_key(|offer| std::cmp::Reverse(stability(offer)));
        offers
    }

    /// Returns the locator that counts to the element among those of its role, and of its name if
    /// that may be used. Unlike a path, it outlives new wrappers.
    pub fn by_count(&self, id: NodeId, may_use_name: bool) -> Option<Locator> {
        let role = Some(self.role(id))
            .filter(|role| !["", "none", "presentation", "generic"].contains(role))?;
        let name = Some(self.accessible_name(id)).filter(|name| may_use_name && is_quotable(name));
        let step = Step::Role { role: role.into(), name: name.map(Text::Exact), level: None };
        let alike = self.find(&Locator(vec![step.clone()]), &[]).ok()?;
        let position = alike.iter().position(|&other| other == id)?;
        Some(Locator(vec![step, Step::Nth(position.try_into().ok()?)]))
    }

    /// Returns the offers that narrow by the words with which the test itself has narrowed.
    pub fn offers_with_words(
        &self,
        id: NodeId,
        roots: &[NodeId],
        in_string: bool,
        words: &Text,
        avoided: &[String],
    ) -> Vec<Locator> {
        let filter = Locator(vec![Step::HasText(words.clone())]);
        let own = self.descriptions_avoiding(id, in_string, avoided);
        let holders = self.lineage(id).into_iter().take_while(|above| !roots.contains(above));
        let mut offers = Vec::new();
        for holder in holders.filter(|&above| self.has_words(above, words)).take(4) {
            let mut containers = self.descriptions(holder, in_string);
            containers.retain(|offer| offer.0.iter().all(|step| step.text().is_none()));
            for container in containers.iter().map(|container| container.then(&filter)) {
                if holder == id {
                    offers.push(container);
                } else {
                    offers.extend(own.iter().map(|own| container.then(own)));
                }
            }
        }
        offers.sort_by_key(|offer| std::cmp::Reverse(stability(offer)));
        let finds_it = |offer: &Locator| self.find(offer, roots).is_ok_and(|found| found == [id]);
        offers.into_iter().filter(finds_it).take(2).collect()
    }

    /// Returns locators that find the element, whether or not they find others too.
    fn descriptions_avoiding(&self, id: NodeId, in_string: bool, texts: &[String]) -> Vec<Locator> {
        let is_avoided = |quote: &Text| {
            let overlaps = |text: &String| {
                wording::mentions(text, quote.as_str()) || wording::mentions(quote.as_str(), text)
            };
            texts.iter().filter(|text| !text.trim().is_empty()).any(overlaps)
        };
        let mut descriptions = self.descriptions(id, in_string);
        descriptions.retain(|offer| !offer.0.iter().filter_map(Step::text).any(is_avoided));
        descriptions
    }

    /// Says whether `text="…"` finds it, which reads each of an element's texts by itself.
    fn has_one_text(&self, id: NodeId) -> bool {
        self.inside(id).filter(|&at| !self.node(at).text.trim().is_empty()).count() <= 1
    }

    /// Returns the selectors of the attributes that say what the element is for.
    fn telling_attributes(&self, id: NodeId) -> impl Iterator<Item = Step> {
        let node = self.node(id);
        node.attributes.iter().filter_map(|(name, value)| {
            let is_name = is_hand_written(value) && !matches!(value.as_str(), "true" | "false");
            let tag = match (node.tag.as_str(), name.as_str()) {
                (tag, "name") if is_quotable(value) => tag,
                ("label", "for") if is_name => "label",
                ("a", "href")
                    if is_quotable(value) && value.len() > 1 && !wording::has_number(value) =>
                {
                    "a"
                }
                _ if name.starts_with("data-") && is_hand_written(name) && is_name => "",
                _ => return None,
            };
            Some(Step::Css(format!("{tag}[{name}={}]", quoted(value))))
        })
    }

    fn descriptions(&self, id: NodeId, in_string: bool) -> Vec<Locator> {
        let node = self.node(id);
        let role = self.role(id);
        let role = Some(role).filter(|role| {
            !["", "none", "presentation", "generic"].contains(role)
                && role.chars().all(|c| c.is_ascii_lowercase())
        });
        let with_role = |role: &str, name| Step::Role { role: role.into(), name, level: None };
        let texts = |text: String| {
            let loose = (!in_string).then(|| Text::Loose(text.clone()));
            let is_usable = is_quotable(&text);
            loose.into_iter().chain([Text::Exact(text)]).filter(move |_| is_usable)
        };
        let value = |name: &str| Some(node.get(name)).filter(|value| is_quotable(value));
        let css = |name: &str| value(name).map(|value| format!("[{name}={}]", quoted(value)));
        // A total or a count changes with the data, and is often the very thing under test.
        let steady =
            |text: String| if text.contains(char::is_numeric) { String::new() } else { text };
        let is_data = !self.kind(id).is_control() && self.label(id).is_empty();

        let mut steps = Vec::new();
        steps.extend(value(&self.snapshot.test_id_attribute).map(|id| Step::TestId(id.into())));
        if let Some(role) = role {
            let name = self.accessible_name(id);
            let name = if is_data || !wording::is_worded(&name) { steady(name) } else { name };
            steps.extend(texts(name).map(|name| with_role(role, Some(name))));
        }
        steps.extend(
            value("id").filter(|id| is_hand_written(id)).map(|id| Step::Css(format!("#{id}"))),
        );
        if in_string {
            steps.extend(css("aria-label").map(Step::Css));
        } else {
            let labels = [folded(node.get("aria-label")), self.label(id)];
            steps.extend(labels.into_iter().flat_map(texts).map(Step::Label));
        }
        for which in Attribute::ALL {
            steps.extend(
                texts(folded(node.get(which.name()))).map(|text| Step::Attribute(which, text)),
            );
        }
        steps.extend(self.telling_attributes(id));
        if self.has_one_text(id) || !(in_string || self.is_container(id)) {
            steps.extend(texts(steady(self.searched_text(id))).map(Step::Text));
        }
        let classes = node.get("class").split_whitespace().filter(|class| is_telling_class(class));
        steps.extend(classes.take(4).map(|class| Step::Css(format!(".{class}"))));
        steps.extend(role.map(|role| with_role(role, None)));

        let mut descriptions: Vec<_> = steps.into_iter().map(|step| Locator(vec![step])).collect();
        let mut words = self.inside(id).map(|at| steady(folded(&self.node(at).text)));
        if let Some((role, text)) = role.zip(words.find(|text| is_quotable(text))) {
            descriptions
                .push(Locator(vec![with_role(role, None), Step::HasText(Text::Loose(text))]));
        }
        descriptions.sort_by_key(|offer| std::cmp::Reverse(stability(offer)));
        descriptions
    }

    /// Returns a path from the nearest hand-written id, which is the last resort.
    fn by_position(&self, id: NodeId, roots: &[NodeId]) -> Locator {
        let mut path = Vec::new();
        for at in std::iter::once(id).chain(self.ancestors(id)).take_while(|at| !roots.contains(at))
        {
            let node = self.node(at);
            if at != id && is_hand_written(node.get("id")) {
                path.push(format!("#{}", node.get("id")));
                break;
            }
            if node.tag == "body" {
                path.push(node.tag.clone());
                break;
            }
            path.push(format!("{}:nth-of-type({})", node.tag, self.links[at].position));
        }
        path.reverse();
        Locator(vec![Step::Css(path.join(" > "))])
    }
}
