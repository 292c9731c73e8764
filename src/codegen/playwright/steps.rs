//! A feature's steps as Cucumber runs them, and what each means.

use std::collections::{BTreeMap, HashMap};

use super::action::{Body, Verb};
use super::clause::Scene;
use super::lookup::Lookup;
use super::sentence::Sentence;
use crate::base::error::{Result, refuse};
use crate::manual::cases::gherkin::syntax::{self, Block, Kind, Phase, Table};

const MAX_STEPS: usize = 3000;

/// For a step's text as it is written, the plain steps that it stands for.
pub type Meanings = BTreeMap<String, Vec<String>>;

/// A step in one run of a scenario.
pub struct Occurrence<'a> {
    pub step: &'a syntax::Step,
    columns: &'a [String],
    row: &'a [String],
}

impl Occurrence<'_> {
    fn fill(&self, template: &str) -> Sentence {
        Sentence::new(template, self.columns, self.row)
    }

    pub fn sentence(&self) -> Sentence {
        self.fill(&self.step.text)
    }

    fn read(&self, scene: &mut Scene<'_>, meanings: &Meanings) -> Body {
        let has_doc_string = self.step.doc_string.is_some();
        let filled = |row: &Vec<String>| row.iter().map(|cell| self.fill(cell).text).collect();
        let table: Table = self.step.table.iter().map(filled).collect();
        let meant = meanings.get(&self.step.text).or_else(|| meanings.get(&self.sentence().text));
        let plain = meant.map_or(std::slice::from_ref(&self.step.text), Vec::as_slice);
        if plain.len() > 1 && (has_doc_string || !table.is_empty()) {
            return Body::Pending(
                "a step with a table or a text block can mean only one step".into(),
            );
        }

        let mut all = Vec::new();
        for text in plain {
            let body = scene.read(&self.fill(text), &table, has_doc_string);
            scene.follow(&body.actions());
            match body {
                Body::Actions(actions) => all.extend(actions),
                Body::Pending(why) if meant.is_some() => {
                    return Body::Pending(format!("in `{text}`, {why}"));
                }
                other => return other,
            }
        }

        // "Then I check the terms" must not pass by only doing something.
        let is_outcome = self.step.phase == Some(Phase::Then);
        if all.is_empty() || (is_outcome && !all.iter().any(|action| action.verb.is_check())) {
            return Body::Pending("it checks nothing; a step that only acts is a When".into());
        }
        Body::Actions(all)
    }
}

/// Each scenario with its backgrounds, once for each row of its examples.
pub fn runs(blocks: &[Block]) -> impl Iterator<Item = Vec<Occurrence<'_>>> {
    let mut of_feature = None::<&Block>;
    let mut of_rule = None::<&Block>;
    let mut is_in_rule = false;
    let mut scenarios = Vec::new();
    for group in blocks.chunk_by(|_, next| next.kind == Kind::Examples) {
        let block = &group[0];
        match block.kind {
            Kind::Rule => {
                is_in_rule = true;
                of_rule = None;
            }
            Kind::Background if is_in_rule => of_rule = Some(block),
            Kind::Background => of_feature = Some(block),
            Kind::Scenario => scenarios.push(runs_of(block, &group[1..], [of_feature, of_rule])),
            _ => {}
        }
    }
    scenarios.into_iter().flatten()
}

/// Each run is made only when it is asked for, since a small outline can stand for very many steps.
fn runs_of<'a>(
    scenario: &'a Block,
    examples: &'a [Block],
    backgrounds: [Option<&'a Block>; 2],
) -> impl Iterator<Item = Vec<Occurrence<'a>>> {
    let mut rows = Vec::<(&'a [String], &'a [String])>::new();
    for block in examples {
        rows.extend(block.table.iter().skip(1).map(|row| (&block.table[0][..], &row[..])));
    }
    if examples.is_empty() {
        rows.push((&[][..], &[][..]));
    }

    rows.into_iter().map(move |(columns, row)| {
        let before = backgrounds.into_iter().flatten().flat_map(|background| &background.steps);
        let before = before.map(|step| Occurrence { step, columns: &[], row: &[] });
        before.chain(scenario.steps.iter().map(|step| Occurrence { step, columns, row })).collect()
    })
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Attachment {
    None,
    Table,
    DocString,
}

/// Cucumber tells steps apart by their text alone, so there is one for each text.
pub struct Step {
    pub sentence: Sentence,
    pub line: usize,
    pub phase: Phase,
    /// The first line on which it is a Then.
    pub outcome_line: Option<usize>,
    pub attachment: Attachment,
    pub body: Body,
}

impl Step {
    fn merge(&mut self, other: Self) {
        self.outcome_line = self.outcome_line.or(other.outcome_line);
        match (&mut self.body, other.body) {
            (Body::Pending(_), _) => {}
            (_, pending @ Body::Pending(_)) => self.body = pending,
            (Body::Fields(own), Body::Fields(more))
                if more
                    .iter()
                    .all(|(name, action)| own.get(name).is_none_or(|known| known == action)) =>
            {
                own.extend(more);
            }
            (own, body) if *own == body => {}
            (own, body) => {
                let is_place = |body: &Body| {
                    body.actions()
                        .iter()
                        .any(|action| matches!(action.verb, Verb::IsOpen | Verb::HasAddress))
                };
                let advice = if is_place(own) == is_place(&body) {
                    "reword one"
                } else {
                    "write the check as `I should be on …`"
                };
                let why = format!("it means something else on line {}; {advice}", other.line);
                self.body = Body::Pending(why);
            }
        }
    }
}

pub fn read(blocks: &[Block], lookup: &Lookup<'_>, meanings: &Meanings) -> Result<Vec<Step>> {
    if runs(blocks).flatten().nth(MAX_STEPS).is_some() {
        refuse!(LimitExceeded, "the feature runs more than {MAX_STEPS} steps, the limit; split it");
    }

    let mut steps = Vec::<Step>::new();
    let mut places = HashMap::new();
    for run in runs(blocks) {
        let mut scene = Scene { lookup, page: None, is_outcome: false };
        for occurrence in run {
            let written = occurrence.step;
            let phase = written.phase.unwrap_or(Phase::Given);
            scene.is_outcome = phase == Phase::Then;
            let attachment = match (&written.doc_string, written.table.is_empty()) {
                (Some(_), _) => Attachment::DocString,
                (_, false) => Attachment::Table,
                _ => Attachment::None,
            };
            let sentence = occurrence.sentence();
            let body = occurrence.read(&mut scene, meanings);

            let place = *places.entry(sentence.text.clone()).or_insert(steps.len());
            let outcome_line = scene.is_outcome.then_some(written.line);
            let step = Step { sentence, line: written.line, phase, outcome_line, attachment, body };
            match steps.get_mut(place) {
                Some(known) => known.merge(step),
                None => steps.push(step),
            }
        }
    }
    Ok(steps)
}
