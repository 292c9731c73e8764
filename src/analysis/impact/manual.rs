//! From changed files to the manual cases that they touch.

use std::collections::{BTreeSet, HashMap};

use super::automated::Touched;
use super::change::Change;
use super::failures;
use super::reason::{Basis, Reason};
use super::survey::Survey;
use crate::automated::fleet::linked;
use crate::base::error::Result;
use crate::base::workspace::Workspace;
use crate::manual::cases::{self, Case, SHARED_DIR, covers, suites};
use crate::manual::docs;
use crate::services::syntax::paths;

/// Returns the cases with their reasons. The tests that automate them join `touched`.
pub fn touched(
    ws: &Workspace,
    survey: &Survey<'_>,
    change: &Change,
    touched: &mut Touched,
    warnings: &mut Vec<String>,
) -> Result<Vec<(Case, Vec<Reason>)>> {
    cases::refresh(ws)?;
    let mut search =
        Search { survey, change, warnings, covered: HashMap::new(), documented: HashMap::new() };
    let mut of_suites = HashMap::new();
    for suite in suites::all(ws)? {
        let owner = format!("the suite {}", suite.name);
        let reasons = search.covering(&suite.settings(ws)?.covers, &owner, "its suite covers");
        of_suites.insert(suite.name, reasons);
    }
    let mut of_failures = failures::of_cases(ws, change)?;

    let tests_before = touched.tests.clone();
    let mut found = Vec::new();
    cases::for_each(ws, |case| {
        let mut direct = search.reasons_of(&case);
        let above = suites::lineage(&case.key.suite).filter_map(|suite| of_suites.get(suite));
        direct.extend(above.flatten().cloned());
        direct.extend(of_failures.remove(&case.key).unwrap_or_default());

        let mut reasons = Vec::new();
        for test in search.tests_of(&case) {
            let of_test = tests_before.get(test).and_then(|reasons| reasons.first());
            if let Some(reason) = of_test.filter(|reason| reason.basis != Basis::Unknown) {
                let text = format!("is automated by {test}");
                Reason::new(Basis::AutomatedBy, &reason.file, text).add_to(&mut reasons);
            }
            if let Some(reason) = direct.iter().min() {
                let text = format!("automates {}", case.key);
                touched.add(test, Reason::new(Basis::AutomatedBy, &reason.file, text));
            }
        }
        for reason in direct {
            touched.gaps.remove(&reason.file);
            reason.add_to(&mut reasons);
        }
        if !reasons.is_empty() {
            found.push((case, reasons));
        }
    })?;
    Ok(found)
}

struct Search<'a> {
    survey: &'a Survey<'a>,
    change: &'a Change,
    warnings: &'a mut Vec<String>,
    /// The changed files under each entry of a `covers`.
    covered: HashMap<String, Vec<&'a str>>,
    /// Whether the passage behind each entry of a `source_refs` has changed.
    documented: HashMap<String, bool>,
}

impl<'a> Search<'a> {
    fn reasons_of(&mut self, case: &Case) -> Vec<Reason> {
        let mut reasons = self.covering(&case.covers, &case.key.to_string(), "covers");
        if self.change.files.contains(&case.path) {
            reasons.push(Reason::new(Basis::Edited, &case.path, "is new or edited"));
        }
        let shared_folder = paths::join(&self.survey.sources.cases_folder, SHARED_DIR);
        for name in BTreeSet::from_iter(case.steps.iter().flat_map(|step| &step.shared)) {
            let file = format!("{shared_folder}/{name}.md");
            if let Some(file) = self.change.files.iter().find(|own| own.eq_ignore_ascii_case(&file))
            {
                reasons.push(Reason::new(
                    Basis::Edited,
                    file,
                    format!("has the shared steps {name}"),
                ));
            }
        }
        for reference in &case.source_refs {
            let (file, anchor) = docs::split_reference(reference);
            if self.change.files.contains(&file)
                && self.has_passage_changed(reference, &file, anchor)
            {
                reasons.push(Reason::new(
                    Basis::SourceRefs,
                    &file,
                    format!("is based on {reference}"),
                ));
            }
        }
        reasons
    }

    /// A passage that cannot be found in both versions counts as changed.
    fn has_passage_changed(&mut self, reference: &str, file: &str, anchor: Option<String>) -> bool {
        let sources = &self.survey.sources;
        *self.documented.entry(reference.into()).or_insert_with(|| {
            let passage = |text: Option<String>| {
                Some(docs::passage_in(&text?, file, Some(anchor.as_ref()?)).ok()?.text)
            };
            let now = passage(sources.on_disk(file));
            now.is_none() || now != passage(self.change.earlier_text(sources.project, file))
        })
    }

    fn covering(&mut self, patterns: &[String], owner: &str, verb: &str) -> Vec<Reason> {
        let mut reasons = Vec::new();
        for pattern in patterns {
            let files = self.covered.entry(pattern.clone()).or_insert_with(|| {
                let is_covered = covers::matcher(pattern);
                if !self.survey.sources.paths.iter().any(|path| is_covered(path)) {
                    self.warnings
                        .push(format!("`{pattern}` in the `covers` of {owner} matches no file."));
                }
                self.change
                    .files
                    .iter()
                    .map(String::as_str)
                    .filter(|file| is_covered(file))
                    .collect()
            });
            let reason = |file: &&str| Reason::new(Basis::Covers, file, format!("{verb} {file}"));
            reasons.extend(files.iter().map(reason));
        }
        reasons
    }

    /// The test files that its `automated_by` names, by their paths or by a test in them.
    fn tests_of(&self, case: &Case) -> BTreeSet<&'a str> {
        let tests = &self.survey.suite.tests;
        let mut files = BTreeSet::new();
        for reference in &case.automated_by {
            let place = paths::join("", reference.split("::").next().unwrap_or_default().trim());
            let by_path = tests.keys().filter(|test| paths::within(test, &place).is_some());
            let by_name = self.survey.known.iter().filter_map(|test| {
                let file = test.file.as_deref()?;
                let is_meant = linked::is_meant(reference, &test.suite, &test.name, Some(file));
                Some(tests.get_key_value(is_meant.then_some(file)?)?.0)
            });
            files.extend(by_path.chain(by_name).map(String::as_str));
        }
        files
    }
}
