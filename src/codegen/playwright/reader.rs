//! What a whole step means: each of its clauses, or its table. Half a step is no step.

use std::collections::BTreeMap;

use super::action::{Action, Body, Value, Verb};
use super::clause::{Doubt, Scene, adapted, joined};
use super::lookup::{Fit, Known};
use super::pattern::{Match, matches};
use super::phrases::{ACTIONS, CHECKS, SUBJECTS, Sense, TABLES};
use super::sentence::{Form, Sentence, Token};
use crate::healing::Kind;
use crate::manual::cases::gherkin::syntax::Table;

const MAX_TOKENS: usize = 48;
const MAX_CONJUNCTIONS: usize = 6;
const CONJUNCTIONS: &str = "and|then|,";
const NOT_UNDERSTOOD: &str = "it is no plain action or check with a stated value";

type Reading<T> = Result<T, Doubt>;

/// The first attempt that succeeds, or else the first reason that one gives.
fn first<T>(attempts: impl IntoIterator<Item = Reading<T>>) -> Reading<T> {
    let mut doubt = None;
    for attempt in attempts {
        match attempt {
            Ok(read) => return Ok(read),
            Err(reason) => doubt = doubt.or(reason),
        }
    }
    Err(doubt)
}

fn skipping<'a>(words: &str, tokens: &'a [Token]) -> &'a [Token] {
    &tokens[tokens.iter().take_while(|token| token.is_any(words)).count()..]
}

/// What follows "I", "the user has" and the like.
fn predicate(tokens: &[Token]) -> Option<&[Token]> {
    let (subject, rest) = skipping("the|a|an", tokens).split_first()?;
    subject.is_any(SUBJECTS).then(|| skipping("have|has", rest))
}

/// What follows "I verify that" and the like.
fn claim(tokens: &[Token]) -> Option<&[Token]> {
    let openings = [
        "verify|verifies|assert|ensure|make_sure|makes_sure ?that ANY",
        "check|confirm|expect|see that ANY",
    ];
    let tokens = predicate(tokens).unwrap_or(tokens);
    openings.iter().find_map(|opening| matches(opening, tokens).first()?.gap("ANY"))
}

/// The tokens without the "that" of "Given that", and with "I'm" as two words.
fn spelled_out(tokens: &[Token]) -> Vec<Token> {
    let endings = [("'m", "am"), ("'re", "are"), ("'ve", "have")];
    let mut words = Vec::new();
    for token in skipping("that", tokens) {
        let text = token.text.replace('’', "'");
        let word = |text: &str| Token { text: text.into(), ..token.clone() };
        match endings.into_iter().find_map(|(end, verb)| Some((text.strip_suffix(end)?, verb))) {
            Some((subject, verb)) if word(subject).is_any(SUBJECTS) => {
                words.extend([word(subject), word(verb)]);
            }
            _ => words.push(token.clone()),
        }
    }
    words
}

/// A doc string stands where the step says "the following", or else at the end.
fn insert_doc_string(tokens: &mut Vec<Token>) {
    let doc_string = Token { text: String::new(), form: Form::DocString, span: 0..0 };
    match tokens.windows(2).position(|pair| pair[0].is("the") && pair[1].is("following")) {
        Some(start) => {
            let has_noun = tokens.get(start + 2).is_some_and(|next| next.is_any("text|message"));
            let length = if has_noun { 3 } else { 2 };
            tokens.splice(start..start + length, [doc_string]);
        }
        None => tokens.push(doc_string),
    }
}

/// The ways in which a table can name fields: down its first column, or across its first row.
fn field_names(table: &Table) -> Vec<Vec<&String>> {
    let mut ways = Vec::new();
    if table.iter().all(|row| row.len() == 2) {
        let has_header = table.first().is_some_and(|row| row[1].eq_ignore_ascii_case("value"));
        ways.push(Vec::from_iter(table.iter().skip(usize::from(has_header)).map(|row| &row[0])));
    }
    if table.len() == 2 {
        ways.push(Vec::from_iter(&table[0]));
    }
    ways.retain(|names| !names.is_empty());
    ways
}

impl Scene<'_> {
    pub fn follow(&mut self, actions: &[&Action]) {
        self.page = actions.iter().rev().find_map(|action| action.page).or(self.page);
    }

    fn first_fitting(
        &self,
        phrases: &[(&'static str, Sense)],
        tokens: &[Token],
    ) -> Reading<Vec<Action>> {
        first(phrases.iter().map(|&(phrase, sense)| {
            first(matches(phrase, tokens).iter().map(|found| self.actions(sense, found)))
        }))
    }

    fn phrase(&self, tokens: &[Token]) -> Reading<Vec<Action>> {
        let claim = claim(tokens);
        let scene = Self { is_outcome: self.is_outcome || claim.is_some(), ..*self };
        let tokens = claim.unwrap_or(tokens);
        let bare = predicate(tokens);

        let mut ways = Vec::new();
        if claim.is_none() {
            let acting = match skipping("then|also|now", bare.unwrap_or(tokens)) {
                [rest @ .., last] if last.is("again") => rest,
                all => all,
            };
            ways.push((ACTIONS, acting));
        }
        if let Some(bare) = bare {
            ways.push((CHECKS, bare));
        }
        // "The user menu is shown" only seems to have a subject.
        ways.push((CHECKS, tokens));
        first(ways.into_iter().map(|(phrases, tokens)| scene.first_fitting(phrases, tokens)))
    }

    /// Reads a clause, which may end in "on the checkout page".
    fn clause(&self, tokens: &[Token]) -> Reading<Vec<Action>> {
        let placed = matches("ANY on PLACE", tokens).into_iter().filter_map(|found| {
            let rest = found.gap("ANY")?;
            let place = found.gap("PLACE")?;
            let is_here = !matches("the page|screen", place).is_empty();
            let page = if is_here { self.page } else { Some(self.lookup.page(&joined(place))?) };
            Some(Self { page, ..*self }.phrase(rest))
        });
        first(std::iter::once_with(|| self.phrase(tokens)).chain(placed))
    }

    /// `verb` is that of the clause before, as in `I enter "a" as the name and "b" as the city`.
    fn clauses(&self, tokens: &[Token], verb: Option<&Token>) -> Reading<Vec<Action>> {
        let ends = (1..tokens.len())
            .filter(|&at| tokens[at].is_any(CONJUNCTIONS) && !tokens[at - 1].is_any(CONJUNCTIONS));
        first(ends.chain([tokens.len()]).map(|end| {
            self.head_and_tail(&tokens[..end], skipping(CONJUNCTIONS, &tokens[end..]), verb)
        }))
    }

    /// Reads `head` as one clause, with its own verb or with the one before, and then the rest.
    fn head_and_tail(
        &self,
        head: &[Token],
        tail: &[Token],
        verb_before: Option<&Token>,
    ) -> Reading<Vec<Action>> {
        let (mut actions, verb) = match (self.clause(head), verb_before) {
            (Ok(actions), _) => (actions, predicate(head).unwrap_or(head).first()),
            (Err(doubt), None) => return Err(doubt),
            (Err(doubt), Some(verb)) => {
                let completed = [std::slice::from_ref(verb), head].concat();
                (self.clause(&completed).map_err(|later| doubt.or(later))?, Some(verb))
            }
        };

        if !tail.is_empty() {
            let mut scene = *self;
            scene.follow(&Vec::from_iter(&actions));
            actions.extend(scene.clauses(tail, verb)?);
        }
        Ok(actions)
    }

    fn fields(&self, table: &Table, verb: Verb) -> Reading<Body> {
        let suits = |known: &Known<'_>| match verb {
            Verb::Fill => matches!(
                known.kind,
                Some(Kind::Field | Kind::Password | Kind::Choice | Kind::Toggle) | None
            ),
            _ => known.kind != Some(Kind::Toggle),
        };
        let field = |name: &String| {
            let known = self.lookup.element(name, self.page, Fit::Part, suits)?;
            Ok((name.clone(), known.action(adapted(verb, known), Some(Value::Cell))))
        };
        let ways = field_names(table).into_iter();
        first(ways.map(|names| names.into_iter().map(field).collect::<Reading<BTreeMap<_, _>>>()))
            .map(Body::Fields)
    }

    fn table(&self, tokens: &[Token], table: &Table) -> Reading<Body> {
        let tokens = claim(tokens).unwrap_or(tokens);
        let tokens = predicate(tokens).unwrap_or(tokens);
        let has_blank_row = table.iter().any(|row| row.iter().all(String::is_empty));
        if has_blank_row || tokens.iter().any(|token| token.is_any(CONJUNCTIONS)) {
            return Err(None);
        }
        first(TABLES.iter().map(|&(phrase, sense)| {
            first(matches(phrase, tokens).iter().map(|found| self.table_body(sense, found, table)))
        }))
    }

    fn table_body(&self, sense: Sense, found: &Match<'_>, table: &Table) -> Reading<Body> {
        if found.is_negated {
            return Err(None);
        }
        let has_many_columns = table.first().is_some_and(|row| row.len() > 1);
        match sense {
            Sense::FillsFields => self.fields(table, Verb::Fill),
            Sense::ChecksFields => self.fields(table, Verb::HasText),
            Sense::Does(Verb::ShowsTexts) if has_many_columns => Err(None),
            _ => {
                let with_rows = |action| Action { value: Some(Value::Rows), ..action };
                Ok(Body::Actions(self.actions(sense, found)?.into_iter().map(with_rows).collect()))
            }
        }
    }

    fn body(&self, sentence: &Sentence, table: &Table, has_doc_string: bool) -> Reading<Body> {
        let mut tokens = spelled_out(&sentence.tokens());
        let conjunctions = tokens.iter().filter(|token| token.is_any(CONJUNCTIONS)).count();
        if tokens.len() > MAX_TOKENS || conjunctions > MAX_CONJUNCTIONS {
            return Err(Some("it says too much for one step; split it".into()));
        }
        if !table.is_empty() {
            return self.table(&tokens, table);
        }
        if has_doc_string {
            insert_doc_string(&mut tokens);
        }

        let mut actions = self.clauses(&tokens, None)?;
        // "The terms and conditions" are one checkbox.
        actions.dedup_by(|a, b| a == b && matches!(a.verb, Verb::Check | Verb::Uncheck));
        let uses_doc_string = actions.iter().any(|action| action.value == Some(Value::DocString));
        if has_doc_string && !uses_doc_string { Err(None) } else { Ok(Body::Actions(actions)) }
    }

    pub fn read(&self, sentence: &Sentence, table: &Table, has_doc_string: bool) -> Body {
        let wordings = sentence.as_prose().into_iter().chain([sentence.clone()]);
        let body = match first(wordings.map(|wording| self.body(&wording, table, has_doc_string))) {
            Ok(body) => body,
            Err(doubt) => return Body::Pending(doubt.unwrap_or_else(|| NOT_UNDERSTOOD.into())),
        };
        let visits = body
            .actions()
            .into_iter()
            .filter(|action| matches!(action.verb, Verb::Open | Verb::IsOpen));
        match visits
            .filter_map(|action| self.lookup.maps.get(action.page?))
            .find(|map| map.path.is_none())
        {
            Some(map) => Body::Pending(format!("the map of `{}` has no `path`; add it", map.page)),
            None => body,
        }
    }
}
