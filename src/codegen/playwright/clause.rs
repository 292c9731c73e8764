//! From one clause, matched against a phrase, to actions on the maps' elements.

use super::account;
use super::action::{Action, PageId, Value, Verb};
use super::context_map::is_web_address;
use super::lookup::{Fit, Known, Lookup, kinds_of};
use super::pattern::{Match, matches};
use super::phrases::{NOTICES, Sense};
use super::sentence::{Form, Token};
use crate::healing::Kind;

const KEYS: [&str; 10] = [
    "Enter",
    "Escape",
    "Tab",
    "Space",
    "Backspace",
    "Delete",
    "ArrowUp",
    "ArrowDown",
    "ArrowLeft",
    "ArrowRight",
];

/// Why a match gives no actions. It is `None` if the clause is simply not this phrase.
pub type Doubt = Option<String>;

/// What is known when a step is read, beside its own words.
#[derive(Clone, Copy)]
pub struct Scene<'a> {
    pub lookup: &'a Lookup<'a>,
    /// Where the steps before have left the browser, as far as they tell.
    pub page: Option<PageId>,
    pub is_outcome: bool,
}

pub fn joined(tokens: &[Token]) -> String {
    Vec::from_iter(tokens.iter().map(|token| token.text.as_str())).join(" ")
}

/// An element's name with its noun at the end, where `the button labeled "Save"` has it first.
fn name_of(tokens: &[Token]) -> String {
    let Some(at) = tokens.iter().position(|token| token.form == Form::Quoted) else {
        return joined(tokens);
    };
    let is_filler = |token: &&Token| token.is_any("the|a|an|labeled|labelled|named|called|titled");
    let nouns = Vec::from_iter(tokens[..at].iter().filter(|token| !is_filler(token)).cloned());
    let is_noun = |token: &Token| kinds_of(&token.text.to_lowercase()).is_some();
    // `the message "Saved"` states a text.
    if nouns.iter().all(is_noun) && nouns.last().is_some_and(|noun| !noun.is_any(NOTICES)) {
        joined(&[&tokens[at..=at], &nouns, &tokens[at + 1..]].concat())
    } else {
        joined(tokens)
    }
}

fn address_of(tokens: &[Token]) -> Option<&str> {
    let [Token { text, .. }] = tokens else { return None };
    (text.starts_with('/') || is_web_address(text)).then_some(text)
}

fn is_list(known: &Known<'_>) -> bool {
    ["table", "grid", "list"].contains(&known.element.role.as_str())
}

/// "a valid code" describes a value and is none. Without quotes, only data and names count.
fn value_of(tokens: &[Token], takes_names: bool) -> Option<Value> {
    let is_name = |token: &Token| takes_names && token.text.starts_with(char::is_uppercase);
    let is_bare = |token: &Token| token.form == Form::Word && (token.is_data() || is_name(token));
    match tokens {
        [one] if one.form == Form::DocString => Some(Value::DocString),
        [one] if one.form != Form::Word => Some(Value::Text(one.text.clone())),
        _ if tokens.iter().all(is_bare) => Some(Value::Text(joined(tokens))),
        _ => account::values(tokens).pop().filter(|_| account::values(tokens).len() == 1),
    }
}

fn key_of(tokens: &[Token]) -> Option<Value> {
    let name = joined(tokens).replace(' ', "").to_lowercase();
    let name = match name.as_str() {
        "esc" => "escape",
        "return" => "enter",
        name => name,
    };
    KEYS.iter().find(|key| key.eq_ignore_ascii_case(name)).map(|key| Value::Text((*key).into()))
}

fn suits(verb: Verb, known: &Known<'_>) -> bool {
    let Some(kind) = known.kind else { return true };
    let is_file = known.element.input_type == "file";
    let is_typed = matches!(kind, Kind::Field | Kind::Password) && !is_file;
    match verb {
        Verb::Fill => is_typed || kind == Kind::Choice,
        Verb::Clear => is_typed,
        Verb::HasValue => is_typed || kind == Kind::Other,
        Verb::Select | Verb::HasChoice => kind == Kind::Choice || known.element.role == "combobox",
        Verb::Check | Verb::Uncheck | Verb::IsChecked => kind == Kind::Toggle,
        Verb::Upload => is_file || known.element.tag.is_empty(),
        Verb::HasRows => kind == Kind::Other,
        // Playwright finds anything enabled that cannot be disabled.
        Verb::IsEnabled => {
            kind.is_control() || ["tab", "menuitem"].contains(&known.element.role.as_str())
        }
        Verb::HasText | Verb::ContainsText => kind != Kind::Toggle,
        _ => true,
    }
}

/// Playwright has other calls for a field, for a dropdown and for text.
pub fn adapted(verb: Verb, known: &Known<'_>) -> Verb {
    let is_native = ["select", ""].contains(&known.element.tag.as_str());
    match (verb, known.kind) {
        (Verb::Fill | Verb::Select, Some(Kind::Choice)) if is_native => Verb::Select,
        (Verb::Fill, Some(Kind::Choice)) | (Verb::Select, Some(_)) => Verb::Pick,
        (Verb::Fill, Some(Kind::Toggle)) => Verb::SetChecked,
        (Verb::HasValue, Some(Kind::Other)) if is_list(known) => Verb::HasNoRows,
        (Verb::HasValue, Some(Kind::Other)) => Verb::HasText,
        (Verb::HasChoice, Some(Kind::Choice)) if !is_native => Verb::HasText,
        (Verb::HasText | Verb::HasChoice, Some(Kind::Field | Kind::Password)) => Verb::HasValue,
        (Verb::ContainsText, Some(Kind::Field | Kind::Password)) => Verb::ContainsValue,
        (Verb::HasText | Verb::ContainsText, Some(Kind::Choice)) if is_native => Verb::HasChoice,
        _ => verb,
    }
}

impl Scene<'_> {
    fn is_place(&self, tokens: &[Token]) -> bool {
        !matches("?the page|screen|app|application|site|form", tokens).is_empty()
            || self.lookup.page(&joined(tokens)).is_some()
    }

    fn value(&self, found: &Match<'_>, verb: Verb) -> Result<Option<Value>, Doubt> {
        if let Some(tokens) = found.gap("KEY") {
            return key_of(tokens).map(Some).ok_or(None);
        }
        if let Some(tokens) = found.gap("ADDRESS") {
            return address_of(tokens).map(|address| Some(Value::Text(address.into()))).ok_or(None);
        }
        let Some(tokens) = found.gap("VALUE") else { return Ok(None) };
        let value = value_of(tokens, verb != Verb::ShowsText && !found.is_negated).ok_or(None)?;
        let is_search = matches!(
            verb,
            Verb::ShowsText | Verb::ContainsText | Verb::UrlContains | Verb::TitleContains
        );
        if is_search && matches!(&value, Value::Text(text) if text.trim().is_empty()) {
            return Err(Some("every page contains an empty text, so this could not fail".into()));
        }
        Ok(Some(value))
    }

    fn element(
        &self,
        tokens: &[Token],
        sense: Sense,
        action: &Action,
    ) -> Result<&Known<'_>, Doubt> {
        let name = name_of(tokens);
        let verb = action.verb;
        // In `I see the button "Logout"`, the name is no text of some nameless button.
        if sense == Sense::Shows && tokens.iter().all(|token| token.is_any("the|a|an|button|link"))
        {
            return Err(None);
        }
        let loosest = match sense {
            // Quotes give a whole name, and a check for absence would pass on the wrong element.
            _ if action.is_negated || tokens.iter().any(|token| token.form == Form::Quoted) => {
                Fit::InRow
            }
            Sense::Ticks(_) => Fit::Inside,
            _ => Fit::Part,
        };
        let is_control =
            |known: &Known<'_>| suits(verb, known) && known.kind.is_none_or(Kind::is_control);
        // "Log in" may be a heading and a form too, but it is the button that is clicked.
        match self.lookup.element(&name, self.page, Fit::Whole, is_control) {
            Ok(control) if verb == Verb::Click => Ok(control),
            _ => Ok(self.lookup.element(&name, self.page, loosest, |known| suits(verb, known))?),
        }
    }

    /// "I see the dashboard" is about that page, and not about what leads there.
    fn page_meant(&self, tokens: &[Token], known: &Known<'_>) -> Option<PageId> {
        let name = joined(tokens);
        self.lookup.page(&name).filter(|page| match known.kind {
            Some(Kind::Link) => true,
            Some(Kind::Heading) => known.page != *page,
            // "Checkout is hidden" quotes a button.
            Some(Kind::Button) => !name.contains(char::is_uppercase),
            _ => false,
        })
    }

    fn submit(&self, place: &[Token]) -> Result<Action, Doubt> {
        if !self.is_place(place) {
            return Err(None);
        }
        let named = self.lookup.page(&joined(place));
        let submits = |known: &Known<'_>| {
            known.element.submits && named.is_none_or(|page| page == known.page)
        };
        let button =
            account::only(self.lookup, self.page, "button that submits the form", submits)?;
        Ok(button.action(Verb::Click, None))
    }

    pub fn actions(&self, sense: Sense, found: &Match<'_>) -> Result<Vec<Action>, Doubt> {
        let verb = match sense {
            Sense::Does(verb) | Sense::Denies(verb) | Sense::Ticks(verb) => verb,
            Sense::IsAt => match (self.is_outcome || found.is_lasting, found.gap("ADDRESS")) {
                (true, None) => Verb::IsOpen,
                (true, Some(_)) => Verb::HasAddress,
                (false, None) => Verb::Open,
                (false, Some(_)) => Verb::Visit,
            },
            Sense::Shows => Verb::ContainsText,
            Sense::IsEmpty => Verb::HasValue,
            Sense::Submits => {
                return Ok(vec![self.submit(found.gap("PLACE").unwrap_or_default())?]);
            }
            // Being signed in, as an outcome, looks different in each application.
            Sense::IsSignedIn if self.is_outcome || found.is_negated => return Err(None),
            Sense::IsSignedIn => {
                return Ok(account::sign_in_from_anywhere(self.lookup, self.page)?);
            }
            Sense::SignsIn => return self.sign_in(found),
            Sense::Searches => return self.search(found),
            Sense::EntersAccount => return self.enter_account(found),
            Sense::FillsFields | Sense::ChecksFields => return Err(None),
        };
        Ok(vec![self.single_action(sense, verb, found)?])
    }

    /// Signs in with the account, or with the name and the password that the step states.
    fn sign_in(&self, found: &Match<'_>) -> Result<Vec<Action>, Doubt> {
        let mut actions = account::sign_in(self.lookup, self.page)?;
        for (action, gap) in actions.iter_mut().zip(["NAME", "VALUE"]) {
            if let Some(tokens) = found.gap(gap) {
                action.value = Some(value_of(tokens, true).ok_or(None)?);
            }
        }
        Ok(actions)
    }

    fn search(&self, found: &Match<'_>) -> Result<Vec<Action>, Doubt> {
        let value = self.value(found, Verb::Fill)?;
        let field = self
            .lookup
            .element("search", self.page, Fit::Part, |known| suits(Verb::Clear, known))?;
        let enter = Some(Value::Text("Enter".into()));
        Ok(vec![field.action(Verb::Fill, value), field.action(Verb::Press, enter)])
    }

    fn enter_account(&self, found: &Match<'_>) -> Result<Vec<Action>, Doubt> {
        let mut actions = Vec::new();
        for value in account::values(found.gap("VALUE").unwrap_or_default()) {
            actions.push(account::entry(self.lookup, self.page, value)?);
        }
        if actions.is_empty() { Err(None) } else { Ok(actions) }
    }

    /// Whether the gaps that give the action nothing hold only words that may be passed over.
    fn are_other_gaps_harmless(&self, found: &Match<'_>) -> bool {
        let is_notice = |tokens: &[Token]| {
            tokens.iter().all(|token| token.is_any(NOTICES) || token.is_any("the|a|an"))
        };
        let hides_clause =
            |tokens: &[Token]| tokens.iter().any(|token| token.is_any("and|then|but|,"));
        found.gap("NOTICE").is_none_or(is_notice)
            && found.gap("PLACE").is_none_or(|place| self.is_place(place))
            && !found.gap("ANY").is_some_and(hides_clause)
    }

    fn named_page(&self, tokens: &[Token]) -> Result<PageId, Doubt> {
        // "/cart" is an address, whatever the path of the cart page is.
        if address_of(tokens).is_some() {
            return Err(None);
        }
        let name = joined(tokens);
        let is_page = name.to_lowercase().ends_with("page");
        let unknown =
            is_page.then(|| format!("no map is of `{name}`; capture it, with that as `page`"));
        self.lookup.page(&name).ok_or(unknown)
    }

    fn single_action(&self, sense: Sense, verb: Verb, found: &Match<'_>) -> Result<Action, Doubt> {
        let is_negated = found.is_negated != matches!(sense, Sense::Denies(_));
        if (is_negated && !verb.is_check()) || !self.are_other_gaps_harmless(found) {
            return Err(None);
        }

        let is_absence = matches!(sense, Sense::Denies(Verb::IsVisible)) || found.is_negated;
        let must_last = verb.is_check() && (is_absence || found.is_lasting);
        let mut action =
            Action { value: self.value(found, verb)?, is_negated, must_last, ..Action::new(verb) };
        if sense == Sense::IsEmpty {
            action.value = Some(Value::Text(String::new()));
        }
        if let Some(tokens) = found.gap("PAGE") {
            action.page = Some(self.named_page(tokens)?);
        }

        let Some(tokens) = found.gap("ELEMENT") else { return Ok(action) };
        let known = self.element(tokens, sense, &action)?;
        if let Some(page) = self.page_meant(tokens, known).filter(|_| verb == Verb::IsVisible) {
            return Ok(Action { verb: Verb::IsOpen, page: Some(page), ..action });
        }

        let is_amount = found.gap("VALUE").is_some_and(|value| {
            value[0].form != Form::Quoted && joined(value).contains(char::is_numeric)
        });
        let is_exact = sense == Sense::Shows && is_amount && !is_list(known) && !is_negated;
        action.verb = adapted(if is_exact { Verb::HasText } else { verb }, known);
        // An empty message is an absent one.
        action.must_last |= sense == Sense::IsEmpty && action.verb != Verb::HasValue;
        action.page = Some(known.page);
        action.element = Some(known.key.into());
        Ok(action)
    }
}
