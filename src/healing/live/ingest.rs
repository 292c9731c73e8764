//! Turns a run's reports into suggestions, fingerprints and baselines.

use std::collections::btree_map::Entry;
use std::collections::{BTreeMap, HashSet};

use base64::Engine;
use base64::engine::general_purpose::STANDARD;
use serde::Serialize;

use super::protocol::{Miss, Outcome, Picture, Place, Report, Shot, Sighting};
use super::runtime::Runtime;
use crate::base::blobs::Evidence;
use crate::base::error::{Error, Result};
use crate::base::hash::ContentHash;
use crate::base::store::{Durability, journal};
use crate::base::workspace::Workspace;
use crate::healing::broken::Break;
use crate::healing::element::Element;
use crate::healing::fingerprints::{self, Fingerprint, Record, Sighted};
use crate::healing::locator::Locator;
use crate::healing::page::Page;
use crate::healing::rank::Verdict;
use crate::healing::source::{Frame, Sources};
use crate::healing::store::StoredPage;
use crate::healing::suggestion::{Runner, State, Suggestion, Test};
use crate::healing::{store, timing, visual};

/// One transaction writes this many rows, so that a console never waits long.
const BATCH: usize = 200;
const STILL_WORKS: &str = "the old one still works elsewhere, where the new one may not";
const STILL_FAILED: &str = "its test failed all the same";

#[derive(Debug, Default, Serialize)]
pub struct Findings {
    /// These passed without any healing.
    pub passed: usize,
    pub healed: usize,
    pub failed: usize,
    pub skipped: usize,
    pub fingerprints: usize,
    pub notices: Vec<String>,
    #[serde(skip)]
    pub suggestions: Vec<Suggestion>,
}

/// A locator that found its element in a test that passed.
struct Working {
    call: Frame,
    locator: Locator,
    test: Test,
    element: Option<Element>,
}

/// How a test's last attempt ended.
struct LastAttempt {
    at_ms: i64,
    outcome: Outcome,
    was_healed: bool,
}

/// A locator that found nothing, with its test and how that attempt ended.
struct MissInTest {
    miss: Miss,
    test: Test,
    outcome: Outcome,
}

/// What the reports of one run say, sorted by subject.
#[derive(Default)]
struct Observations {
    endings: BTreeMap<Test, LastAttempt>,
    /// These are kept by their locator and page.
    fingerprints: BTreeMap<(ContentHash, String), Fingerprint>,
    working: Vec<Working>,
    misses: Vec<MissInTest>,
    responses: BTreeMap<String, Vec<(u32, Test)>>,
    /// Screenshots are grouped by their selector, page and setup.
    shots: BTreeMap<[String; 3], Vec<(Vec<u8>, Test)>>,
}

impl Observations {
    fn add(&mut self, ws: &Workspace, report: Report) {
        let Report { test, outcome, at_ms, sightings, misses, responses, looks } = report;
        if self.endings.get(&test).is_none_or(|known| known.at_ms <= at_ms) {
            let was_healed = misses.iter().any(|miss| miss.was_used);
            self.endings.insert(test.clone(), LastAttempt { at_ms, outcome, was_healed });
        }

        for sighting in sightings {
            self.record(ws, sighting, test.clone());
        }
        for miss in misses {
            self.misses.push(MissInTest { miss, test: test.clone(), outcome });
        }
        for response in responses {
            self.responses.entry(response.request).or_default().push((response.ms, test.clone()));
        }
        for Shot { selector, page, setup, image } in looks {
            let (locator, _intent) = Locator::parse(&selector).split_intent();
            let shots = self.shots.entry([String::from(locator), page, setup]).or_default();
            if let Ok(png) = STANDARD.decode(image) {
                shots.push((png, test.clone()));
            }
        }
    }

    fn record(&mut self, ws: &Workspace, sighting: Sighting, test: Test) {
        let Sighting { place, snapshot, key, name, is_list, was_prompt, picture } = sighting;
        let locator_key = place.key(ws.project());
        let Place { selector, call, page } = place;
        let excerpt = Page::new(snapshot).ok();
        let fingerprint = excerpt.and_then(|excerpt| {
            Some(Fingerprint {
                is_list,
                was_prompt,
                picture: picture.and_then(|picture| keep_picture(ws, &picture).ok()),
                sighting: Some(Sighted { key, name, test: name_of(&test) }),
                ..Fingerprint::of(&excerpt, *excerpt.snapshot.marks.first()?)
            })
        });

        let (locator, _intent) = Locator::parse(&selector).split_intent();
        let element = fingerprint.as_ref().map(|fingerprint| fingerprint.element.clone());
        self.working.push(Working { call, locator, test, element });
        let Some(fingerprint) = fingerprint else { return };
        match self.fingerprints.entry((locator_key, page)) {
            Entry::Occupied(mut known) => known.get_mut().add_variant(fingerprint),
            Entry::Vacant(free) => drop(free.insert(fingerprint)),
        }
    }

    /// Returns how many were stored.
    fn store_fingerprints(&mut self, ws: &Workspace) -> Result<usize> {
        let seen_ms = journal::now().as_millisecond();
        let passed = self
            .endings
            .iter()
            .filter(|(_, last)| last.outcome == Outcome::Passed && !last.was_healed);
        let passed = HashSet::<String>::from_iter(passed.map(|(test, _)| name_of(test)));
        let mut all = Vec::from_iter(std::mem::take(&mut self.fingerprints));
        let mut stored = 0;
        for batch in all.chunks_mut(BATCH) {
            ws.store().write(Durability::Cache, |db| {
                for ((locator, page), fingerprint) in batch {
                    if let Some(old) = fingerprints::get(db, *locator, page)? {
                        fingerprint.inherit(&old, |test| passed.contains(test));
                    }
                    let fingerprint = fingerprint.clone();
                    let record =
                        Record { locator: *locator, page: page.clone(), seen_ms, fingerprint };
                    stored += usize::from(fingerprints::put(db, &record)?);
                }
                Ok(())
            })?;
        }
        Ok(stored)
    }
}

fn name_of(test: &Test) -> String {
    format!("{} › {}", test.file, test.title)
}

fn keep_picture(ws: &Workspace, picture: &Picture) -> Result<Evidence> {
    let png = STANDARD.decode(&picture.image).map_err(Error::internal)?;
    visual::keep_screenshot(ws, &png, picture.outline)
}

pub fn ingest(ws: &Workspace, runtime: &Runtime) -> Result<Findings> {
    let mut run = Observations::default();
    let notices = runtime.read(ws.project(), |report| run.add(ws, report))?;
    let mut findings = Findings { notices, ..Findings::default() };
    findings.count(&run.endings);

    // Of the uses of one locator, the first is filed. That of an assertion avoids its text.
    let mut sources = Sources::new(ws.project());
    run.misses.sort_by_cached_key(|MissInTest { miss, test, outcome }| {
        let is_unconfirmed = miss.chosen.is_none();
        let has_failed = *outcome != Outcome::Passed;
        (
            is_unconfirmed,
            has_failed,
            !miss.purpose.tests_text(),
            miss.picture.is_none(),
            test.clone(),
        )
    });
    for miss in std::mem::take(&mut run.misses) {
        if let Err(error) = file(ws, &mut sources, miss, &run.working, &mut findings.suggestions) {
            findings.notices.push(error.message);
        }
    }
    retire(ws, &mut sources, &run.working, &run.endings, &findings.suggestions)?;

    findings.fingerprints = run.store_fingerprints(ws)?;

    let settings = &ws.project().settings().healing;
    ws.store().write(Durability::Cache, |db| {
        for (request, samples) in &run.responses {
            let samples = samples.iter().map(|(ms, test)| (*ms, test)).collect();
            findings.suggestions.extend(timing::compare(db, settings, request, samples)?);
        }
        store::forget_unused_pages(db)
    })?;

    for ([selector, page, setup], mut shots) in run.shots {
        shots.sort_by(|(_, a), (_, b)| a.cmp(b));
        let changed = visual::compare(ws, Locator::parse(&selector), &page, &setup, &shots)?;
        findings.suggestions.extend(changed);
    }
    Ok(findings)
}

impl Findings {
    fn count(&mut self, endings: &BTreeMap<Test, LastAttempt>) {
        let has_tests = endings.keys().any(|test| test.runner != Runner::Script);
        for (test, &LastAttempt { outcome, was_healed, .. }) in endings {
            // A setup script is no test, but its heal must not go unnoticed.
            if has_tests && test.runner == Runner::Script && !was_healed {
                continue;
            }
            match outcome {
                Outcome::Passed if was_healed => self.healed += 1,
                Outcome::Passed => self.passed += 1,
                Outcome::Failed => self.failed += 1,
                Outcome::Skipped => self.skipped += 1,
            }
        }
    }
}

fn file(
    ws: &Workspace,
    sources: &mut Sources<'_>,
    MissInTest { miss, test, outcome }: MissInTest,
    working: &[Working],
    filed: &mut Vec<Suggestion>,
) -> Result<()> {
    let Miss { mut advice, call, snapshot, chosen, was_used, picture, .. } = miss;
    advice.confirm(chosen);
    if advice.is_rejected {
        return Ok(());
    }

    let mut tests = vec![test];
    let broken = &mut advice.broken;
    if broken.verdict != Verdict::Drifted {
        let elsewhere =
            working.iter().filter(|seen| seen.shares_expression(sources, broken, &call));
        tests.extend(elsewhere.map(|seen| seen.test.clone()));
    }
    if let Some(fix) = &mut broken.fix {
        fix.doubts.retain(|doubt| doubt != STILL_FAILED && doubt != STILL_WORKS);
        if tests.len() > 1 {
            fix.doubt(STILL_WORKS);
        }
        if was_used && outcome == Outcome::Failed {
            fix.doubt(STILL_FAILED);
        }
    }

    let is_filed = |known: &Suggestion| {
        known
            .broken()
            .is_some_and(|other| other.origin == broken.origin && other.locator == broken.locator)
    };
    if let Some(picture) = picture.filter(|_| !filed.iter().any(is_filed)) {
        let screenshot = keep_picture(ws, &picture)?;
        // The old picture is missing where only the fingerprints were copied here.
        let both =
            broken.old_picture.as_ref().map(|old| visual::side_by_side(ws, old, &screenshot));
        broken.both_pictures = both.and_then(Result::ok);
        broken.screenshot = Some(screenshot);
    }
    let page = StoredPage::of(&snapshot)?;
    ws.store().write(Durability::Cache, |db| advice.file(db, sources, &page, tests, filed))
}

impl Working {
    /// Says whether approval would rewrite this locator too, as where a page object is used on
    /// another page. `call` made the broken one.
    fn shares_expression(&self, sources: &mut Sources<'_>, broken: &Break, call: &Frame) -> bool {
        if broken.origin.anchor().is_some_and(|anchor| anchor.is_partial) {
            return self.call == *call && self.locator.rewritten(broken.rewrites()).is_some();
        }
        self.locator.0.ends_with(&broken.locator.0)
            && sources.origin(&self.call, &broken.locator).0 == broken.origin
    }
}

/// Tests that pass on a checkout without that commit say nothing of what broke in it.
fn is_of_a_teammates_code(ws: &Workspace, commit: Option<&str>) -> bool {
    let project = ws.project();
    let is_here = |commit| {
        let arguments = ["merge-base", "--is-ancestor", "--end-of-options", commit, "HEAD"];
        project.git_output(&arguments).is_some()
    };
    project.settings().team.project.is_some() && commit.is_some_and(|commit| !is_here(commit))
}

/// A suggestion is obsolete once its locator works again, or has been changed by hand.
fn retire(
    ws: &Workspace,
    sources: &mut Sources<'_>,
    working: &[Working],
    endings: &BTreeMap<Test, LastAttempt>,
    filed: &[Suggestion],
) -> Result<()> {
    let filed: HashSet<_> = filed.iter().map(|suggestion| suggestion.id).collect();
    let passes =
        |test: &Test| endings.get(test).is_some_and(|last| last.outcome == Outcome::Passed);
    let mut pending = ws.store().read(|db| store::in_state(db, State::Pending))?;
    pending.retain(|suggestion| {
        let Some(broken) = suggestion.broken().filter(|_| !filed.contains(&suggestion.id)) else {
            return false;
        };
        if is_of_a_teammates_code(ws, broken.build.as_deref()) {
            return false;
        }
        let (file, _) = broken.origin.place();
        let works = |seen: &Working| {
            seen.locator.0.ends_with(&broken.locator.0)
                && ws.project().relative(&seen.call.file) == file
        };
        let is_rewritten = broken.origin.anchor().is_some_and(|anchor| {
            sources.get(anchor.file.as_ref()).is_ok_and(|source| anchor.find(&source).is_err())
        });
        let finds_old_again = |seen: &Working| {
            let elements = broken.old.as_ref().zip(seen.element.as_ref());
            works(seen) && elements.is_some_and(|(old, new)| old.caption() == new.caption())
        };
        match &suggestion.tests[..] {
            // Its tests pass either way.
            _ if broken.verdict == Verdict::Drifted => {
                is_rewritten || working.iter().any(finds_old_again)
            }
            [] => is_rewritten || working.iter().any(works),
            tests => is_rewritten || tests.iter().all(passes),
        }
    });

    ws.store().write(Durability::Cache, |db| {
        for stale in pending {
            if store::get(db, stale.id)?.state == State::Pending {
                store::put(db, &Suggestion { state: State::Obsolete, ..stale })?;
            }
        }
        Ok(())
    })
}
