//! From a feature and its pages' maps to the files of a test.

use std::collections::BTreeSet;

use serde::Serialize;

use super::action::{Body, Value};
use super::context_map::{ContextMap, Element};
use super::definitions::{Definition, define};
use super::generation::Generation;
use super::lookup::Lookup;
use super::page_files::PageFiles;
use super::sentence::Form;
use super::steps::{self, Meanings, Step};
use super::steps_file::steps_file;
use super::validation::check_structure;
use crate::base::encoding;
use crate::base::error::{Code, Result, refuse};
use crate::base::project::Project;
use crate::base::text;
use crate::codegen::helix::{Defined, Draft, File, Helix, Profile, Remainder, Role, names};
use crate::manual::cases::gherkin::syntax::{self, Block, Phase};

const MAX_MISREADINGS: usize = 10;

pub struct Request {
    pub gherkin: String,
    pub context_map: serde_json::Value,
    /// The name of the files and the profile. Without it, the feature's name is used.
    pub name: Option<String>,
    pub meanings: Meanings,
    /// The project that the files are for.
    pub helix: Option<Helix>,
}

#[derive(Debug, Serialize)]
pub struct Unmapped {
    pub line: usize,
    pub step: String,
    pub reason: String,
}

#[derive(Debug, Serialize)]
pub struct Reused {
    pub step: String,
    pub defined_in: String,
}

#[derive(Debug)]
pub struct Generated {
    pub generation: Generation,
    pub mapped: usize,
    pub unmapped: Vec<Unmapped>,
    pub reused: Vec<Reused>,
    pub warnings: Vec<String>,
}

/// The feature as it is saved, which is the text that Cucumber will match, and its blocks.
fn parse(gherkin: &str, warnings: &mut Vec<String>) -> Result<(String, Vec<Block>)> {
    let mut verdict = check_structure(gherkin);
    // A scenario that only looks at a page runs well enough.
    let idle = verdict.errors.extract_if(.., |remark| remark.missing_phase == Some(Phase::When));
    let lines = Vec::from_iter(idle.filter_map(|remark| Some(remark.line?.to_string()))).join(", ");
    if !lines.is_empty() {
        let lines = text::shortened(&lines, 100);
        warnings
            .push(format!("A scenario has no When step, and so tests no action: line {lines}."));
    }
    if !verdict.errors.is_empty() {
        refuse!(InvalidGherkin, "the feature is not valid:\n{}", verdict.errors_in_words());
    }

    let gherkin = encoding::pasted(gherkin).replace('\u{a0}', " ");
    let feature = gherkin.replace("\r\n", "\n").replace('\r', "\n").trim_end().to_owned() + "\n";
    let blocks =
        syntax::parse(&feature).map_err(|error| Code::InvalidGherkin.error(error.message))?;
    Ok((feature, blocks))
}

fn texts_of(blocks: &[Block]) -> impl Iterator<Item = String> {
    steps::runs(blocks).flatten().take(100_000).map(|step| step.sentence().text)
}

/// The steps of the project's other features.
fn other_steps(helix: &Helix, own: &str) -> Result<BTreeSet<String>> {
    let mut paths = helix.files()?;
    paths.retain(|path| {
        path != own
            && path.starts_with(Role::Feature.folder())
            && Role::of(path) == Some(Role::Feature)
    });
    let features = paths.iter().filter_map(|path| syntax::parse(&helix.read(path).ok()?).ok());
    Ok(features.flat_map(|blocks| Vec::from_iter(texts_of(&blocks))).collect())
}

fn unused_meanings(meanings: &Meanings, blocks: &[Block]) -> Vec<String> {
    let written = blocks.iter().flat_map(|block| &block.steps).map(|step| step.text.clone());
    let texts = BTreeSet::from_iter(written.chain(texts_of(blocks)));
    let unused = meanings.keys().filter(|text| !texts.contains(*text));
    unused
        .map(|text| format!("No step is `{text}`; write a meaning's step without its keyword."))
        .collect()
}

impl Unmapped {
    fn of(step: &Step, reason: String) -> Self {
        Self { line: step.line, step: step.sentence.text.clone(), reason }
    }
}

/// "Then I am on the home page" would always pass by the definition that goes there.
fn reuse(step: &Step, known: &Defined) -> Result<Reused> {
    if let Some(line) = step.outcome_line.filter(|_| !known.is_check && !known.is_pending) {
        refuse!(
            InvalidGherkin,
            "the Then on line {line} would run a step of {} that acts, and so could not fail; \
             reword it, as in `I should be on …`",
            known.file
        );
    }
    Ok(Reused { step: step.sentence.text.clone(), defined_in: known.file.clone() })
}

/// A warning, if a parameter of the definition takes words that are no value in this step.
fn misreading(step: &Step, known: &Defined) -> Option<String> {
    let Body::Actions(actions) = &step.body else { return None };
    if known.is_pending {
        return None;
    }

    let tokens = step.sentence.tokens();
    let is_value = |argument: &String| {
        actions.iter().any(|action| action.value == Some(Value::Text(argument.clone())))
            || tokens.iter().any(|token| token.form == Form::Quoted && token.text == *argument)
    };
    let stray = known
        .matcher
        .arguments(&step.sentence.text)?
        .into_iter()
        .find(|argument| !is_value(argument))?;
    Some(format!(
        "Line {} runs `{}` of {}, which takes `{stray}` as a value; reword it unless that is meant.",
        step.line,
        text::one_line(&known.pattern),
        known.file
    ))
}

/// Whether a definition in the feature's own file is a person's code for a step that is not mapped.
fn is_finished(old: &Defined, steps: &[Step], generated: &[String]) -> bool {
    let serves = |step: &Step| {
        matches!(step.body, Body::Pending(_)) && old.matcher.is_match(&step.sentence.text)
    };
    !old.is_pending && !generated.contains(&old.pattern) && steps.iter().any(serves)
}

/// Gives the maps and the steps the keys that the project's files have for their elements.
fn adopt_keys(maps: &mut [ContextMap], steps: &mut [Step], pages: &[PageFiles]) {
    for (page, (map, files)) in maps.iter_mut().zip(pages).enumerate() {
        let keys = files.keys_in_project(map);
        let adopted = |key: String| keys.get(&key).cloned().unwrap_or(key);
        for (key, element) in std::mem::take(&mut map.elements) {
            // An intent that is left out comes from the key as it was given.
            let intent = element.entry(&key).intent;
            map.elements.insert(adopted(key), Element { intent, ..element });
        }

        let actions = steps.iter_mut().flat_map(|step| step.body.actions_mut());
        for action in actions.filter(|action| action.page == Some(page)) {
            action.element = action.element.take().map(adopted);
        }
    }
}

/// The name of the files and the profile. Cucumber has a profile `default` of its own.
fn file_name(given: Option<&String>, blocks: &[Block]) -> String {
    let candidates = given.into_iter().chain(blocks.first().map(|feature| &feature.name));
    let mut stems = candidates.map(|candidate| names::kebab(candidate));
    stems.find(|stem| !["", "default"].contains(&stem.as_str())).unwrap_or_else(|| "feature".into())
}

/// The steps that the project has already. Without a project there are none.
#[derive(Default)]
struct ProjectSteps {
    /// The definitions in the feature's own steps file that are generated anew.
    replaced: Vec<Defined>,
    staying: Vec<Defined>,
    /// The texts of the steps of the other features.
    used_elsewhere: BTreeSet<String>,
}

impl ProjectSteps {
    fn read(helix: &Helix, name: &str, steps: &[Step]) -> Result<Self> {
        let mapped =
            Vec::from_iter(steps.iter().filter(|step| !matches!(step.body, Body::Pending(_))));
        let generated = Vec::from_iter(
            define(&mapped, &[]).into_iter().map(|definition| definition.expression),
        );
        let steps_path = Role::Steps.path(name);
        let (replaced, staying): (Vec<Defined>, Vec<Defined>) = helix
            .defined_steps()?
            .into_iter()
            .partition(|old| old.file == steps_path && !is_finished(old, steps, &generated));
        let used_elsewhere = other_steps(helix, &Role::Feature.path(name))?;
        Ok(Self { replaced, staying, used_elsewhere })
    }

    fn definition_of(&self, text: &str) -> Option<&Defined> {
        self.staying.iter().find(|known| known.matcher.is_match(text))
    }

    /// Takes the steps that have a definition already out of `steps`, and reports them.
    fn reuse_for(&self, steps: &mut Vec<Step>, result: &mut Generated) -> Result<()> {
        let mut misreadings = Vec::new();
        for step in steps.iter() {
            let Some(known) = self.definition_of(&step.sentence.text) else { continue };
            result.reused.push(reuse(step, known)?);
            if known.is_pending {
                let reason = format!("its definition in {} is pending", known.file);
                result.unmapped.push(Unmapped::of(step, reason));
            }
            misreadings.extend(misreading(step, known));
        }
        result.warnings.extend(misreadings.into_iter().take(MAX_MISREADINGS));
        steps.retain(|step| self.definition_of(&step.sentence.text).is_none());
        Ok(())
    }

    /// The texts that no new definition may match, because they have one.
    fn taken(&self, reused: &[Reused]) -> Vec<String> {
        let texts = self.used_elsewhere.iter().chain(reused.iter().map(|reused| &reused.step));
        texts.filter(|text| self.definition_of(text).is_some()).cloned().collect()
    }

    /// Warns of each definition that another feature needs, and that the new steps file lacks.
    fn loss_warnings(&self, definitions: &[Definition<'_>], steps_path: &str) -> Vec<String> {
        let mut warnings = Vec::new();
        for old in &self.replaced {
            let is_dropped = definitions.iter().all(|new| new.expression != old.pattern);
            if is_dropped && self.used_elsewhere.iter().any(|text| old.matcher.is_match(text)) {
                let pattern = text::one_line(&old.pattern);
                warnings.push(format!(
                    "Another feature uses `{pattern}`, which the new {steps_path} lacks; move it first."
                ));
            }
        }
        warnings
    }
}

fn page_drafts(maps: &[ContextMap], pages: &[PageFiles], steps: &[Step]) -> Result<Vec<Draft>> {
    let actions = Vec::from_iter(steps.iter().flat_map(|step| step.body.actions()));
    let mut drafts = Vec::new();
    for (page, (map, files)) in maps.iter().zip(pages).enumerate() {
        let on_page = actions.iter().filter(|action| action.page == Some(page));
        let used = BTreeSet::from_iter(on_page.filter_map(|action| action.element.as_deref()));
        drafts.extend(files.drafts(map, &used)?);
    }
    Ok(drafts)
}

/// The steps file, with whatever a person has added to the present one.
fn steps_draft(
    path: &str,
    definitions: &[Definition<'_>],
    maps: &[ContextMap],
    replaced: &[Defined],
    helix: Option<&Helix>,
) -> Result<Draft> {
    let revises = match helix {
        Some(helix) => helix.read_if_present(path)?,
        None => None,
    };
    let spans = replaced.iter().map(|old| old.span.clone()).collect();
    let kept = Remainder::of(revises.as_deref().unwrap_or_default(), spans)?;
    Ok(Draft { file: steps_file(path, definitions, maps, kept), extends: None, revises })
}

pub fn generate(project: &Project, request: Request) -> Result<Generated> {
    let Request { gherkin, context_map, name, meanings, helix } = request;
    let helix = helix.as_ref();
    let mut warnings = Vec::new();
    let (content, blocks) = parse(&gherkin, &mut warnings)?;
    let name = file_name(name.as_ref(), &blocks);
    let feature_path = Role::Feature.path(&name);
    let steps_path = Role::Steps.path(&name);

    let mut maps = ContextMap::read_all(project, context_map, &name)?;
    let mut steps = steps::read(&blocks, &Lookup::new(&maps), &meanings)?;
    warnings.extend(unused_meanings(&meanings, &blocks));

    let pages = maps.iter().map(|map| PageFiles::read(map, helix)).collect::<Result<Vec<_>>>()?;
    let mut existing = ProjectSteps::default();
    if let Some(helix) = helix {
        adopt_keys(&mut maps, &mut steps, &pages);
        warnings.extend(maps.iter().zip(&pages).filter_map(|(map, files)| files.path_warning(map)));
        existing = ProjectSteps::read(helix, &name, &steps)?;
    }

    let profile = Profile { name, paths: vec![feature_path.clone()] };
    let generation = Generation { drafts: Vec::new(), profile };
    let mut result =
        Generated { generation, mapped: 0, unmapped: Vec::new(), reused: Vec::new(), warnings };
    existing.reuse_for(&mut steps, &mut result)?;
    for step in &steps {
        match &step.body {
            Body::Pending(reason) => result.unmapped.push(Unmapped::of(step, reason.clone())),
            _ => result.mapped += 1,
        }
    }

    let definitions = define(&Vec::from_iter(&steps), &existing.taken(&result.reused));
    result.warnings.extend(existing.loss_warnings(&definitions, &steps_path));

    let mut drafts = page_drafts(&maps, &pages, &steps)?;
    if !definitions.is_empty() {
        drafts.push(steps_draft(&steps_path, &definitions, &maps, &existing.replaced, helix)?);
    }
    drafts.push(File { path: feature_path, content }.into());
    result.generation.drafts = drafts;
    Ok(result)
}
