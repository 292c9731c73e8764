//! Telling a flaky test, which flips on unchanged code, from one that a change has broken.

use std::collections::{BTreeMap, BTreeSet};

use jiff::{SignedDuration, Timestamp};
use serde::Serialize;

use super::automated::Names;
use super::rounded;
use crate::automated::results::{self, About, Attempt, Origin, Status, full_name};
use crate::base::error::Result;
use crate::base::store::Json;
use crate::base::text;
use crate::base::workspace::Workspace;

const MAX_EXECUTIONS: u32 = 500;
/// A test that has been flaky is broken once it has failed this often in a row, and its usual
/// failure rate gives that less than this chance.
const BROKEN_STREAK: usize = 3;
const MAX_CHANCE: f64 = 0.05;
const CAUSES: [(&str, &str, &str); 5] = [
    ("timing", "timeout|timed out|deadline", "Wait for a condition, not for a time"),
    ("network", "econn|connection|socket|enotfound|503", "Replace or retry the outside service"),
    ("concurrency", "race|deadlock|locked", "Give each test its own data, or order the access"),
    ("shared state", "already exists|already in use|duplicate", "Reset what earlier tests leave"),
    ("page", "not visible|detached|stale element|intercept", "Wait until the element is ready"),
];

/// One attempt at a test that was not skipped.
#[derive(Debug, Clone, Default)]
pub struct Observation {
    pub has_failed: bool,
    pub at: Option<Timestamp>,
    /// This is equal for attempts on the same code in the same place.
    pub code: Option<String>,
    /// The attempts of one run are on the same code, known or not.
    pub run: i64,
    pub build: Option<String>,
    pub message: Option<String>,
}

#[derive(Debug, Clone, Copy)]
pub struct Criteria {
    pub days: u32,
    /// Both apply only where nothing proves that the code was the same.
    pub min_runs: usize,
    pub min_flip_rate: f64,
}

impl Default for Criteria {
    fn default() -> Self {
        Self { days: 30, min_runs: 5, min_flip_rate: 0.1 }
    }
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Serialize)]
#[serde(rename_all = "lowercase")]
pub enum Kind {
    Flaky,
    Broken,
    Suspicious,
}

impl Kind {
    pub fn name(self) -> &'static str {
        match self {
            Self::Flaky => "flaky",
            Self::Broken => "broken",
            Self::Suspicious => "suspicious",
        }
    }
}

#[derive(Debug, Clone, PartialEq, Serialize)]
pub struct Unsteady {
    pub test: String,
    pub status: Kind,
    pub evidence: String,
    /// How often an attempt ended otherwise than the one before.
    pub flip_rate: f64,
    pub attempts: usize,
    pub failures: usize,
    pub last_message: Option<String>,
    /// What its failures' messages mention, and what usually helps.
    pub hints: BTreeMap<&'static str, &'static str>,
}

#[derive(Debug, Clone, Default, PartialEq, Serialize)]
pub struct Survey {
    pub total_tests: usize,
    /// Flaky ones first, and of each kind the worst.
    pub tests: Vec<Unsteady>,
}

impl Survey {
    pub fn of_kind(&self, kind: Kind) -> impl Iterator<Item = &Unsteady> {
        self.tests.iter().filter(move |test| test.status == kind)
    }

    /// `2 flaky, 1 broken of 40 tests`
    pub fn summary(&self) -> String {
        let mut counts = Vec::new();
        for kind in [Kind::Flaky, Kind::Broken, Kind::Suspicious] {
            let count = self.of_kind(kind).count();
            if count > 0 {
                counts.push(format!("{count} {}", kind.name()));
            }
        }
        let all = text::counted(self.total_tests, "test");
        match text::non_blank(counts.join(", ")) {
            _ if self.total_tests == 0 => "there are no automated results yet".into(),
            Some(counts) => format!("{counts} of {all}"),
            None => format!("none of {all} is flaky or broken"),
        }
    }

    /// Each test's attempts are oldest first. The days count back from the newest of all.
    pub fn of(mut tests: BTreeMap<String, Vec<Observation>>, criteria: Criteria) -> Self {
        let newest = tests.values().flatten().filter_map(|attempt| attempt.at).max();
        let from = newest.and_then(|newest| criteria.start_before(newest));
        for attempts in tests.values_mut() {
            attempts.retain(|attempt| attempt.at.is_none() || attempt.at >= from);
        }
        tests.retain(|_, attempts| !attempts.is_empty());
        let mut unsteady: Vec<_> =
            tests.iter().filter_map(|(name, attempts)| judge(name, attempts, criteria)).collect();
        unsteady.sort_by(|a, b| a.status.cmp(&b.status).then(b.flip_rate.total_cmp(&a.flip_rate)));
        Self { total_tests: tests.len(), tests: unsteady }
    }
}

impl Criteria {
    fn start_before(self, newest: Timestamp) -> Option<Timestamp> {
        newest.checked_sub(SignedDuration::from_hours(24 * i64::from(self.days))).ok()
    }
}

fn judge(test: &str, attempts: &[Observation], criteria: Criteria) -> Option<Unsteady> {
    let failures: Vec<_> = attempts.iter().filter(|attempt| attempt.has_failed).collect();
    let last_message = failures.last()?.message.clone();
    let stretches: Vec<_> = attempts.chunk_by(|a, b| a.has_failed == b.has_failed).collect();
    let flip_rate = (stretches.len() - 1) as f64 / (attempts.len() - 1).max(1) as f64;
    let (status, evidence) = classify(attempts, &stretches, flip_rate, criteria)?;
    let messages = failures.iter().filter_map(|failure| failure.message.as_deref());
    let messages = Vec::from_iter(messages).join("\n").to_lowercase().replace("trace", "");
    let hints =
        CAUSES.iter().filter(|(_, words, _)| words.split('|').any(|word| messages.contains(word)));
    Some(Unsteady {
        test: test.into(),
        status,
        evidence,
        flip_rate: rounded(flip_rate, 3),
        attempts: attempts.len(),
        failures: failures.len(),
        last_message,
        hints: hints.map(|&(cause, _, advice)| (cause, advice)).collect(),
    })
}

/// `stretches` are the attempts, split wherever the result flips.
fn classify(
    attempts: &[Observation],
    stretches: &[&[Observation]],
    flip_rate: f64,
    criteria: Criteria,
) -> Option<(Kind, String)> {
    let code = |attempt: &Observation| {
        (attempt.code.clone(), if attempt.code.is_some() { 0 } else { attempt.run })
    };
    let codes = |has_failed| -> BTreeSet<_> {
        attempts.iter().filter(|attempt| attempt.has_failed == has_failed).map(code).collect()
    };
    let passed_on = codes(false);
    let failed_on = codes(true);
    let flipped_on = passed_on.intersection(&failed_on).count();
    let failing_stretches = stretches.iter().filter(|stretch| stretch[0].has_failed).count();
    let is_code_known = attempts.iter().all(|attempt| attempt.code.is_some());
    let alternates = failing_stretches > 1;

    let streak =
        stretches.last().filter(|stretch| stretch[0].has_failed).copied().unwrap_or_default();
    let streak =
        Vec::from_iter(streak.iter().skip_while(|attempt| passed_on.contains(&code(attempt))));
    let is_in_doubt = flipped_on > 0 || (alternates && !is_code_known);
    let before = &attempts[..attempts.len() - streak.len()];
    let usual = before.iter().filter(|attempt| attempt.has_failed).count() as f64
        / before.len().max(1) as f64;
    let is_beyond_chance =
        streak.len() >= BROKEN_STREAK && usual.powf(streak.len() as f64) < MAX_CHANCE;
    if let Some(first) = streak.first().filter(|_| !is_in_doubt || is_beyond_chance) {
        let since = first.build.as_ref().map(|build| format!(" since {build}")).unwrap_or_default();
        let ever = if passed_on.is_empty() { ", and has not passed" } else { "" };
        let times = text::counted(streak.len(), "time");
        return Some((Kind::Broken, format!("failed {times} in a row{since}{ever}")));
    }

    if flipped_on > 0 {
        let versions = text::counted(flipped_on, "version");
        return Some((Kind::Flaky, format!("both failed and passed on {versions} of the code")));
    }

    let is_telling = attempts.len() >= criteria.min_runs && flip_rate >= criteria.min_flip_rate;
    let recovered = format!("failed and recovered {}", text::counted(failing_stretches, "time"));
    match (alternates, is_code_known) {
        (true, false) if is_telling => {
            Some((Kind::Flaky, format!("{recovered}; no commit is known")))
        }
        (true, true) => Some((Kind::Suspicious, format!("{recovered}, each with other code"))),
        (_, false) => Some((Kind::Suspicious, format!("{recovered}; no commit is known"))),
        // One change broke it, and another fixed it.
        (false, true) => None,
    }
}

/// What names the code that was tested, and where.
fn code_of(origin: &Origin) -> Option<String> {
    let Origin { build, commit, changes, environment } = origin;
    Some(format!("{} {changes:?} {environment:?}", commit.as_ref().or(build.as_ref())?))
}

/// Surveys the project's own results.
pub fn survey(ws: &Workspace, criteria: Criteria) -> Result<Survey> {
    let recent = results::recent(ws, MAX_EXECUTIONS)?;
    let from = recent.first().and_then(|newest| criteria.start_before(newest.at));
    let Some(oldest) = recent.iter().rfind(|about| Some(about.at) >= from) else {
        return Ok(Survey::default());
    };

    let mut listings = BTreeMap::<String, Vec<Listing>>::new();
    let total = ws.store().read(|db| {
        let first = "(SELECT seq FROM executions WHERE id = ?)";
        let mut query = db.prepare_cached(&format!(
            "SELECT suite, name, execution, attempts, about FROM tests
             CROSS JOIN test_results ON test = tests.id AND execution >= {first}
             JOIN executions ON seq = execution WHERE failures > 0 ORDER BY execution, place"
        ))?;
        let mut rows = query.query([oldest.id])?;
        while let Some(row) = rows.next()? {
            let suite: String = row.get(0)?;
            let name: String = row.get(1)?;
            let run: i64 = row.get(2)?;
            let Json::<Vec<Attempt>>(attempts) = row.get(3)?;
            let Json::<About>(about) = row.get(4)?;

            let ran = attempts.into_iter().filter(|attempt| attempt.status != Status::Skipped);
            let attempts = Vec::from_iter(ran.map(|attempt| Observation {
                has_failed: attempt.status == Status::Failed,
                at: Some(about.at),
                code: code_of(&about.origin),
                run,
                build: about.origin.build.clone(),
                message: attempt.message,
            }));
            listings.entry(full_name(&suite, &name)).or_default().push(Listing { run, attempts });
        }
        let count = format!("SELECT count(*) FROM tests WHERE runs > 0 AND last_seen >= {first}");
        Ok(db.query_row(&count, [oldest.id], |row| row.get::<_, u32>(0))?)
    })?;
    let tests = listings.into_iter().flat_map(|(name, listings)| tests_named(&name, listings));
    Ok(Survey { total_tests: total as usize, ..Survey::of(tests.collect(), criteria) })
}

/// One entry for a test in a run's results.
struct Listing {
    run: i64,
    attempts: Vec<Observation>,
}

/// Some runners list each retry as another test of the same name. A retry follows only a failure,
/// so a name that any run repeats after something else belongs to several tests.
fn tests_named(name: &str, listings: Vec<Listing>) -> BTreeMap<String, Vec<Observation>> {
    let has_failed =
        |listing: &Listing| listing.attempts.last().is_some_and(|last| last.has_failed);
    let is_shared = listings.windows(2).any(|two| two[0].run == two[1].run && !has_failed(&two[0]));

    let mut tests = BTreeMap::<String, Vec<Observation>>::new();
    let mut names = BTreeMap::<i64, Names>::new();
    for Listing { run, attempts } in listings {
        let name = name.to_owned();
        let name = if is_shared { names.entry(run).or_default().unique(name) } else { name };
        tests.entry(name).or_default().extend(attempts);
    }
    tests
}

#[cfg(test)]
mod tests {
    use super::Kind::*;
    use super::*;

    /// Each word is one version of the code, with its attempts; `?` marks unknown code.
    fn kind(history: &str) -> Option<Kind> {
        let attempts = history.split(' ').zip(0..).flat_map(|(word, run)| {
            word.chars().filter(|c| *c != '?').map(move |result| Observation {
                has_failed: result == 'F',
                code: (!word.contains('?')).then(|| run.to_string()),
                run,
                ..Observation::default()
            })
        });
        let tests = BTreeMap::from([("t".to_owned(), attempts.collect())]);
        Survey::of(tests, Criteria::default()).tests.pop().map(|test| test.status)
    }

    #[test]
    fn a_retry_listed_as_a_second_test_is_told_from_a_namesake() {
        let failed = "<testcase name='pays'><failure/></testcase>";
        let passed = "<testcase name='pays'/>";
        let survey_of = |runs: &[[&str; 2]]| {
            let (dir, ws) = crate::base::workspace::testing::workspace(&[]);
            let files = [dir.path().join("report.xml")];
            for cases in runs {
                let report = format!("<testsuite>{}</testsuite>", cases.concat());
                std::fs::write(&files[0], report).unwrap();
                let actor = crate::base::actor::Actor::cli("ann");
                let execution = results::import(&ws, &actor, &files, Origin::default()).unwrap();
                assert_eq!(execution.tests.len(), 2, "no failure is hidden by its namesake");
            }
            let tests = survey(&ws, Criteria::default()).unwrap().tests;
            Vec::from_iter(tests.into_iter().map(|test| (test.test, test.status)))
        };
        assert_eq!(survey_of(&[[failed, passed]]), [("pays".to_owned(), Flaky)]);
        assert_eq!(survey_of(&[[passed, failed]]), [("pays (2)".to_owned(), Broken)]);
        assert_eq!(survey_of(&[[passed, passed], [failed, passed]]), [("pays".to_owned(), Broken)]);
    }

    #[test]
    fn a_flip_on_one_code_is_flaky_and_a_lasting_failure_is_broken() {
        for (history, expected) in [
            ("P P P", None),
            ("P FP P", Some(Flaky)),
            ("PPFFFF", Some(Flaky)),
            ("P? FP?", Some(Flaky)),
            ("P P F F", Some(Broken)),
            ("FFF", Some(Broken)),
            ("P? P? P? F? F? F?", Some(Broken)),
            ("FP P F", Some(Flaky)),
            ("FP P FFF", Some(Broken)),
            ("P? F? P? F? P? F? F? F?", Some(Flaky)),
            ("P F F P", None),
            ("P F P F P", Some(Suspicious)),
            ("P F P F", Some(Broken)),
            ("P? F? P? F? P? F?", Some(Flaky)),
            ("P? P? F? P? P?", Some(Suspicious)),
            ("F? P? F? P?", Some(Suspicious)),
        ] {
            assert_eq!(kind(history), expected, "{history}");
        }
    }
}
