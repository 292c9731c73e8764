//! Steps that several cases have in common: `@shared NAME` stands for `_shared/NAME.md`.

use std::collections::HashMap;
use std::path::{Path, PathBuf};

use super::{body, steps};
use crate::base::project::Project;
use crate::manual::cases::Step;
use crate::manual::cases::layout::{self, SHARED_DIR};
use crate::services::formats::markdown;

const MAX_DEPTH: usize = 16;
const MAX_STEPS: usize = 500;

/// Reads each file once. An error is the reason why a name gives no steps.
pub struct SharedSteps<'a> {
    project: &'a Project,
    dir: PathBuf,
    expanded: HashMap<String, Vec<Step>>,
}

/// The name in a step's first line, and the lines after it.
pub fn reference(step: &Step) -> Option<(&str, &str)> {
    let (first, rest) = step.action.split_once('\n').unwrap_or((&step.action, ""));
    let name = first.strip_prefix("@shared")?.strip_prefix(char::is_whitespace)?;
    Some((name.trim(), rest))
}

impl<'a> SharedSteps<'a> {
    pub fn new(project: &'a Project, cases_dir: &Path) -> Self {
        Self { project, dir: cases_dir.join(SHARED_DIR), expanded: HashMap::new() }
    }

    /// The steps that `step` stands for: itself, unless it is a reference.
    pub fn expand(&mut self, step: &Step) -> Result<Vec<Step>, String> {
        self.expand_within(step, &mut Vec::new())
    }

    fn expand_within(&mut self, step: &Step, chain: &mut Vec<String>) -> Result<Vec<Step>, String> {
        let Some((name, rest)) = reference(step) else { return Ok(vec![step.clone()]) };
        let mut steps = self.named(name, chain)?;
        // What the case writes under the reference holds once the shared steps are done.
        if let Some(last) = steps.last_mut() {
            last.action = markdown::join([&last.action, rest]);
            let expectations = last.expected.iter().chain(&step.expected);
            last.expected = crate::base::text::non_blank(markdown::join(expectations));
        }
        Ok(steps)
    }

    fn named(&mut self, name: &str, chain: &mut Vec<String>) -> Result<Vec<Step>, String> {
        if let Some(steps) = self.expanded.get(name) {
            return Ok(steps.clone());
        }
        if chain.iter().any(|outer| outer == name) {
            return Err(format!("shared steps include themselves: {} → {name}", chain.join(" → ")));
        }
        if chain.len() == MAX_DEPTH {
            return Err(format!("shared steps are nested more than {MAX_DEPTH} deep"));
        }
        let written = self.read(name)?;
        chain.push(name.into());
        let mut steps = Vec::new();
        for step in &written {
            steps.extend(self.expand_within(step, chain)?);
            if steps.len() > MAX_STEPS {
                return Err(format!("`{name}` has more than {MAX_STEPS} steps"));
            }
        }
        chain.pop();
        steps.iter_mut().for_each(|step| step.shared = Some(name.into()));
        self.expanded.insert(name.into(), steps.clone());
        Ok(steps)
    }

    fn read(&self, name: &str) -> Result<Vec<Step>, String> {
        let location = self.dir.join(format!("{name}.md"));
        if name.contains(['/', '\\']) || !location.exists() {
            return Err(format!("there are no shared steps called `{name}`"));
        }
        let source = layout::read(self.project, &location).map_err(|error| error.message)?;
        if let Some(line) = crate::manual::cases::conflict_marker(&source) {
            let file = self.project.relative(&location);
            return Err(format!("{file}:{line} has one of Git's conflict markers"));
        }
        let mut lines = markdown::lines(&source);
        let count = lines.len();
        let front = markdown::split_front_matter(&mut lines).map_or(0, |(_, b)| count - b.len());
        let lines = &mut lines[front..];
        markdown::mark_code(lines);
        let list = steps::read(body::steps_section(lines).unwrap_or(lines));
        if list.steps.is_empty() {
            return Err(format!("{} has no numbered steps", self.project.relative(&location)));
        }
        Ok(list.steps.into_iter().map(|(_, step)| step).collect())
    }
}
