//! Turns a run's reports into suggestions, fingerprints and baselines.

use std::collections::{BTreeMap, HashSet};

use base64::Engine;
use base64::engine::general_purpose::STANDARD;
use serde::Serialize;

use super::protocol::{Miss, Outcome, Report, Shot, Sighting};
use super::runtime::Runtime;
use crate::base::error::Result;
use crate::base::store::{Durability, journal};
use crate::base::workspace::Workspace;
use crate::healing::fingerprints::{self, Fingerprint, Record};
use crate::healing::locator::Locator;
use crate::healing::page::Page;
use crate::healing::source::{Frame, Sources};
use crate::healing::suggestion::{Break, Runner, State, Suggestion, Test};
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
    seen_ms: i64,
    endings: BTreeMap<Test, LastAttempt>,
    records: Vec<Record>,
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
        let key = sighting.key(ws.project());
        let Sighting { selector, call, page, snapshot } = sighting;
        let (locator, _intent) = Locator::parse(&selector).split_intent();
        self.working.push(Working { call, locator, test });

        if let Ok(excerpt) = Page::new(snapshot)
            && let Some(&node) = excerpt.snapshot.marks.first()
        {
            let fingerprint = Fingerprint::of(&excerpt, node);
            self.records.push(Record { locator: key, page, seen_ms: self.seen_ms, fingerprint });
        }
    }
}

pub fn ingest(ws: &Workspace, runtime: &Runtime) -> Result<Findings> {
    let seen_ms = journal::now().as_millisecond();
    let mut run = Observations { seen_ms, ..Observations::default() };
    let notices = runtime.read(ws.project(), |report| run.add(ws, report))?;
    let mut findings = Findings { notices, ..Findings::default() };
    findings.count(&run.endings);

    // Breaks come first, to be judged by the same fingerprints as they were in the run.
    let mut sources = Sources::new(ws.project());
    run.misses.sort_by_cached_key(|MissInTest { miss, test, outcome }| {
        (miss.chosen.is_none(), *outcome != Outcome::Passed, test.clone())
    });
    for miss in run.misses {
        if let Err(error) = file(ws, &mut sources, miss, &run.working, &mut findings.suggestions) {
            findings.notices.push(error.message);
        }
    }
    retire(ws, &mut sources, &run.working, &run.endings, &findings.suggestions)?;

    for records in run.records.chunks(BATCH) {
        ws.store().write(Durability::Cache, |db| {
            for record in records {
                findings.fingerprints += usize::from(fingerprints::put(db, record)?);
            }
            Ok(())
        })?;
    }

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
    let mut advice = ws.store().read(|db| miss.question.advice(db, ws.project(), sources))?;
    advice.confirm(miss.chosen.as_deref());
    // An expression that still works on another page is rewritten for that page too.
    let Break { locator, origin, .. } = &advice.broken;
    let mut tests = vec![test];
    for seen in working.iter().filter(|seen| seen.locator.0.ends_with(&locator.0)) {
        let (seen_at, _) = sources.origin(&seen.call, locator);
        if seen_at == *origin {
            tests.push(seen.test.clone());
        }
    }

    if let Some(fix) = &mut advice.broken.fix {
        fix.doubts.retain(|doubt| doubt != STILL_FAILED && doubt != STILL_WORKS);
        if tests.len() > 1 {
            fix.doubts.push(STILL_WORKS.into());
        }
        if miss.was_used && outcome == Outcome::Failed {
            fix.doubts.push(STILL_FAILED.into());
        }
    }

    let is_filed = |known: &Suggestion| {
        known.broken().is_some_and(|other| {
            other.origin == advice.broken.origin && other.locator == advice.broken.locator
        })
    };

    if let Some(png) = miss.screenshot.and_then(|image| STANDARD.decode(image).ok())
        && !advice.is_rejected
        && !filed.iter().any(is_filed)
    {
        advice.broken.screenshot = Some(visual::keep_screenshot(ws, &png, miss.outline)?);
    }
    ws.store().write(Durability::Cache, |db| advice.file(db, sources, tests, filed))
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
        let (file, _) = broken.origin.place();
        let works = |seen: &Working| {
            seen.locator.0.ends_with(&broken.locator.0)
                && ws.project().relative(&seen.call.file) == file
        };
        let is_rewritten = broken.origin.anchor().is_some_and(|anchor| {
            sources.get(anchor.file.as_ref()).is_ok_and(|source| anchor.find(&source).is_err())
        });
        match &suggestion.tests[..] {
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
