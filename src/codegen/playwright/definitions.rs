//! The fewest step definitions by which each step is matched exactly once, and rightly.

use std::collections::HashSet;

use super::action::{Action, Body, Value, Verb};
use super::sentence::{Form, Token};
use super::steps::Step;
use crate::codegen::helix::expression::{self, Matcher};

pub struct Definition<'a> {
    /// The first step that it matches.
    pub step: &'a Step,
    pub expression: String,
    pub parameters: usize,
    pub body: Body,
}

/// What matches the token in an expression.
fn parameter_for(token: &Token, written: &str) -> String {
    let is_word = !written.is_empty() && !written.contains(char::is_whitespace);
    match (token.form, written.chars().next(), written.chars().last()) {
        (Form::Quoted, ..) if expression::unquoted(written).is_some() => "{string}".into(),
        (Form::Quoted, Some(open), Some(close)) => format!("{open}{{}}{close}"),
        _ if expression::is_data(written) => "{data}".into(),
        _ if is_word => "{word}".into(),
        _ => "{}".into(),
    }
}

fn may_vary(action: &Action, token: &Token) -> bool {
    // `is not {word}` would also match "is not visible", and then always pass.
    let is_safe = token.form == Form::Quoted || !action.is_negated;
    // Whether an address is whole decides the code.
    is_safe && token.is_data() && !matches!(action.verb, Verb::Press | Verb::Visit)
}

/// Turns each value that is a token of the step into a parameter, and returns the positions of
/// those tokens in order.
fn make_parameters(actions: &mut [Action], tokens: &[Token]) -> Vec<usize> {
    let mut chosen = Vec::<usize>::new();
    let mut sources = Vec::new();
    for action in actions.iter() {
        let is_source = |&at: &usize| {
            matches!(&action.value, Some(Value::Text(text)) if *text == tokens[at].text)
                && may_vary(action, &tokens[at])
        };
        let equal = Vec::from_iter((0..tokens.len()).filter(is_source));
        let unused = equal.iter().copied().find(|at| !chosen.contains(at));
        chosen.extend(unused);
        sources.push(unused.or(equal.last().copied()));
    }
    chosen.sort_unstable();

    for (action, source) in actions.iter_mut().zip(sources) {
        if let Some(position) = chosen.iter().position(|at| Some(*at) == source) {
            action.value = Some(Value::Parameter(position));
        }
    }
    chosen
}

impl<'a> Definition<'a> {
    fn literal(step: &'a Step) -> Self {
        let expression = expression::escaped(&step.sentence.text);
        Self { step, expression, parameters: 0, body: step.body.clone() }
    }

    /// A definition with a parameter for each value in the step's text.
    fn general(step: &'a Step) -> Self {
        let tokens = step.sentence.tokens();
        let mut body = step.body.clone();
        let chosen: Vec<usize> = match &mut body {
            Body::Pending(_) => {
                (0..tokens.len()).filter(|&at| tokens[at].form != Form::Word).collect()
            }
            Body::Fields(_) => Vec::new(),
            Body::Actions(actions) => make_parameters(actions, &tokens),
        };
        // `{word} is applied` would claim the steps of features to come.
        if chosen.first() == Some(&0) && tokens[0].form == Form::Word
            || chosen.len() == tokens.len()
        {
            return Self::literal(step);
        }

        let text = &step.sentence.text;
        let mut expression = String::new();
        let mut from = 0;
        for token in chosen.iter().map(|&at| &tokens[at]) {
            expression += &expression::escaped(&text[from..token.span.start]);
            expression += &parameter_for(token, &text[token.span.clone()]);
            from = token.span.end;
        }
        expression += &expression::escaped(&text[from..]);
        Self { step, expression, parameters: chosen.len(), body }
    }

    /// Whether it does what the step means, when it is called with these arguments.
    fn serves(&self, step: &Step, arguments: &[String]) -> bool {
        let bound = |action: &Action| match action.value {
            Some(Value::Parameter(at)) => {
                Action { value: arguments.get(at).cloned().map(Value::Text), ..action.clone() }
            }
            _ => action.clone(),
        };
        step.attachment == self.step.attachment
            && match (&self.body, &step.body) {
                (Body::Actions(own), Body::Actions(meant)) => {
                    own.iter().map(bound).eq(meant.iter().cloned())
                }
                (Body::Pending(_), Body::Pending(_)) => true,
                (own, meant) => own == meant,
            }
    }
}

/// Defines the steps, so that no definition matches a text in `taken`, which other files define.
pub fn define<'a>(steps: &[&'a Step], taken: &[String]) -> Vec<Definition<'a>> {
    let mut candidates = Vec::from_iter(steps.iter().copied().map(Definition::general));
    // The widest come first, since they can stand for narrower ones.
    candidates.sort_by_key(|candidate| {
        ["{}", "{word}", "{data}"].map(|wide| !candidate.expression.contains(wide))
    });

    let mut definitions = Vec::new();
    let mut covered = HashSet::new();
    let mut tried = HashSet::new();
    for candidate in candidates {
        if candidate.parameters == 0 || !tried.insert(candidate.expression.clone()) {
            continue;
        }
        let Some(matcher) = Matcher::of_expression(&candidate.expression) else { continue };
        let matched =
            steps.iter().filter_map(|step| Some((step, matcher.arguments(&step.sentence.text)?)));
        let matched = Vec::from_iter(matched);
        let is_right = matched.iter().all(|(step, arguments)| {
            !covered.contains(&step.sentence.text) && candidate.serves(step, arguments)
        });
        if is_right && !matched.is_empty() && !taken.iter().any(|text| matcher.is_match(text)) {
            covered.extend(matched.iter().map(|(step, _)| &step.sentence.text));
            definitions.push(candidate);
        }
    }

    let rest = steps.iter().copied().filter(|step| !covered.contains(&step.sentence.text));
    definitions.extend(rest.map(Definition::literal));
    definitions.sort_by_key(|definition| (definition.step.phase as u8, definition.step.line));
    definitions
}
