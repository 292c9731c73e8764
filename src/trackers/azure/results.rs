//! A run as a test run in Azure Test Plans. Each stage first asks what is there, so that
//! publishing again carries on where it broke off.

use std::collections::{BTreeMap, BTreeSet};

use base64::Engine;
use base64::engine::general_purpose::STANDARD;
use jiff::{SignedDuration, Timestamp};
use serde::Deserialize;
use serde_json::{Value, json};

use super::points::{Point, Reference};
use super::{Azure, BATCH, List, number, versioned};
use crate::base::error::{Code, Result, refuse};
use crate::base::text;
use crate::manual::runs::Status;
use crate::reports::CaseReport;
use crate::services::formats::markdown;
use crate::services::http::Method;
use crate::trackers::once::{Outcome, Sent};
use crate::trackers::publication::Publication;
use crate::trackers::rest_client::{UPLOAD_TIMEOUT, all_pages, encoded};
use crate::trackers::{File, Link, MAX_TITLE_CHARS, bug_tracker};

const RESULTS_PAGE: usize = 1000;
const MAX_COMMENT_CHARS: usize = 1000;

#[derive(Deserialize)]
struct TestRun {
    id: u32,
    #[serde(default)]
    name: String,
    state: Option<String>,
}

impl TestRun {
    /// The second is what older servers call a completed run with failures.
    fn is_finished(&self) -> bool {
        matches!(self.state.as_deref(), Some("Completed" | "NeedsInvestigation"))
    }
}

#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
struct TestResult {
    id: u32,
    state: String,
    automated_test_name: String,
    test_point: Option<Reference>,
    test_case: Reference,
    configuration: Reference,
}

/// What becomes one result in Azure.
struct Row<'a> {
    case: &'a CaseReport,
    /// `None` outside a plan.
    point: Option<Point>,
}

impl Row<'_> {
    /// Microsoft's sample of a planned result names its case and configuration, but no point.
    fn is_shown_by(&self, result: &TestResult) -> bool {
        match (&self.point, &result.test_point) {
            (None, _) => result.automated_test_name == self.case.about.address,
            (Some(point), Some(named)) => named.id == point.id.to_string(),
            (Some(point), None) => {
                result.test_case.id == point.test_case.id
                    && result.configuration.id == point.configuration.id
            }
        }
    }
}

/// Azure's word for the case's result.
fn outcome(case: &CaseReport) -> &'static str {
    match case.latest.status {
        Status::Failed => "Failed",
        Status::Blocked => "Blocked",
        Status::Skipped | Status::Pending | Status::InProgress => "NotExecuted",
        Status::Passed => "Passed",
    }
}

/// A worse result has a higher number.
fn severity(case: &CaseReport) -> u8 {
    match case.latest.status {
        Status::Failed => 3,
        Status::Blocked => 2,
        Status::Skipped | Status::Pending | Status::InProgress => 1,
        Status::Passed => 0,
    }
}

impl Azure {
    pub fn publish(&self, publication: &Publication, plan: Option<u32>) -> Result<Sent> {
        let (rows, mut warnings) = match plan {
            Some(plan) => self.rows_in(plan, publication)?,
            None => {
                let rows = publication.report.cases.iter().map(|case| Row { case, point: None });
                (rows.collect(), Vec::new())
            }
        };
        let link = self.open_run(publication, plan, &rows, warnings.len())?;
        let run = versioned(&format!("test/runs/{}", link.id));
        let results = format!("test/Runs/{}", link.id);
        let was_finished = self.api.get::<TestRun>(&run)?.is_finished();

        // Azure may finish a planned run as soon as its results are in, so its files go first.
        let mut sent = 0;
        if plan.is_some() {
            sent += self.add_evidence(&results, &rows, &mut warnings)?;
            sent += self.fill_with_retries(&results, &rows)?;
        } else {
            sent += self.fill_with_retries(&results, &rows)?;
            sent += self.add_evidence(&results, &rows, &mut warnings)?;
        }

        if !was_finished && !self.api.get::<TestRun>(&run)?.is_finished() {
            let done = json!({"state": "Completed"});
            self.api.write::<Value>(Method::PATCH, &run, |request| request.json(&done))?;
        }
        let outcome = if was_finished && sent == 0 { Outcome::Existing } else { Outcome::Created };
        Ok(Sent { link, outcome, warnings })
    }

    /// With a warning for each case that is left out. Where several rows of data share a point,
    /// the worst result stands.
    fn rows_in<'a>(
        &self,
        plan: u32,
        publication: &'a Publication,
    ) -> Result<(Vec<Row<'a>>, Vec<String>)> {
        let tracker_ids = publication.tracker_ids.iter().flatten().filter_map(|id| number(id));
        let points = self.points(plan, &Vec::from_iter(BTreeSet::from_iter(tracker_ids)))?;
        let mut rows = BTreeMap::new();
        let mut warnings = Vec::new();
        for (case, tracker_id) in publication.report.cases.iter().zip(&publication.tracker_ids) {
            let tracker_id =
                tracker_id.as_deref().and_then(number).map(|number| number.to_string());
            let mut own = Vec::from_iter(
                points.iter().filter(|point| Some(&point.test_case.id) == tracker_id.as_ref()),
            );
            if own.iter().any(|point| point.configuration.id != own[0].configuration.id) {
                let wanted = case.about.configuration.as_deref().unwrap_or_default();
                own.retain(|point| point.configuration.name.eq_ignore_ascii_case(wanted));
            }
            if own.is_empty() {
                warnings.push(format!("{} has no test point in plan {plan}", case.about.name));
            }
            for point in own {
                let row = rows.entry(point.id).or_insert(Row { case, point: Some(point.clone()) });
                if severity(case) > severity(row.case) {
                    row.case = case;
                }
            }
        }

        if rows.is_empty() {
            refuse!(
                NoTestsMatch,
                "no case of the run has a test point in plan {plan}; add their test cases to a \
                 suite there, or publish without a plan"
            );
        }
        Ok((rows.into_values().collect(), warnings))
    }

    fn open_run(
        &self,
        publication: &Publication,
        plan: Option<u32>,
        rows: &[Row<'_>],
        left_out: usize,
    ) -> Result<Link> {
        let mark = publication.mark(&format!("{} {plan:?}", self.home));
        let overview = &publication.report.overview;
        let name = format!("{} ({})", self.api.shown(&overview.title, 200), mark.text);
        let link = |run: &TestRun| Link {
            id: run.id.to_string(),
            url: format!("{}/_testManagement/runs?_a=runCharts&runId={}", self.home, run.id),
        };

        let find = || {
            // Azure searches at most seven days at a time.
            let [from, to] = [-160, 1].map(|hours| {
                let at = Timestamp::now() + SignedDuration::from_hours(hours);
                encoded(&format!("{at:.0}"))
            });
            let query = format!("minLastUpdatedDate={from}&maxLastUpdatedDate={to}");
            let path = format!("test/runs?{query}&runTitle={}", encoded(&name));
            let runs: List<TestRun> = self.api.get(&versioned(&path))?;
            Ok(runs.value.iter().find(|run| run.name == name).map(link))
        };

        let facts = overview.facts().into_iter().map(|(label, value)| format!("{label}: {value}"));
        let gap = (left_out > 0).then(|| {
            format!("Not shown, for lack of a test point: {}", text::counted(left_out, "case"))
        });
        let remarks = gap.into_iter().chain(overview.caveats()).chain(facts);
        let comment = Vec::from_iter(remarks).join("; ");
        let mut run = json!({
            "name": name,
            // Outside a plan, only an automated run takes results.
            "automated": plan.is_none(),
            "state": "InProgress",
            "comment": self.api.shown(&comment, MAX_COMMENT_CHARS),
        });
        if let Some(plan) = plan {
            run["plan"] = json!({"id": plan.to_string()});
            run["pointIds"] =
                rows.iter().flat_map(|row| &row.point).map(|point| point.id).collect();
        }

        let create = || Ok(link(&self.api.post(&versioned("test/runs"), &run)?));
        let (link, _) = mark.create_once(&self.ws, find, create)?;
        Ok(link)
    }

    /// Each row's result, if Azure has one.
    fn results(&self, run: &str, rows: &[Row<'_>]) -> Result<Vec<Option<TestResult>>> {
        let mut results = all_pages(|skip| {
            let path = format!("{run}/results?$skip={skip}&$top={RESULTS_PAGE}");
            let List::<TestResult> { value } = self.api.get(&versioned(&path))?;
            let is_full = value.len() == RESULTS_PAGE;
            Ok((value, is_full))
        })?;
        // They mostly come in the rows' order, and are cheapest to take from the end.
        results.reverse();
        let take = |row: &Row<'_>| {
            let index = results.iter().rposition(|result| row.is_shown_by(result))?;
            Some(results.remove(index))
        };
        Ok(rows.iter().map(take).collect())
    }

    /// After a lost reply it looks again at what is missing.
    fn fill_with_retries(&self, run: &str, rows: &[Row<'_>]) -> Result<usize> {
        let mut tries = 1..3;
        loop {
            match self.fill(run, rows) {
                Err(lost) if lost.code == Code::OutcomeUnknown && tries.next().is_some() => {}
                filled => return filled,
            }
        }
    }

    /// A planned run is created with empty results, which are updated. Any other gets those that
    /// it lacks. Returns how many were sent.
    fn fill(&self, run: &str, rows: &[Row<'_>]) -> Result<usize> {
        let mut updated = Vec::new();
        let mut added = Vec::new();
        for (row, present) in rows.iter().zip(self.results(run, rows)?) {
            let mut result = self.result(row.case);
            match (&row.point, present) {
                (Some(_), Some(empty)) if empty.state != "Completed" => {
                    result["id"] = json!(empty.id);
                    updated.push(result);
                }
                (_, Some(_)) => {}
                (Some(point), None) => {
                    refuse!(TrackerRefused, "Azure made no result for test point {}", point.id)
                }
                (None, None) => {
                    let about = &row.case.about;
                    result["automatedTestName"] = json!(about.address);
                    result["testCaseTitle"] = json!(self.api.shown(&about.title, MAX_TITLE_CHARS));
                    added.push(result);
                }
            }
        }

        let path = versioned(&format!("{run}/results"));
        for (method, results) in [(Method::PATCH, &updated), (Method::POST, &added)] {
            for batch in results.chunks(BATCH).map(Value::from) {
                self.api.renew_patience();
                self.api.write::<Value>(method.clone(), &path, |request| request.json(&batch))?;
            }
        }
        Ok(updated.len() + added.len())
    }

    fn result(&self, case: &CaseReport) -> Value {
        let attempt = &case.latest;
        let comment = markdown::join([attempt.result()].iter().chain(&attempt.caveats));
        let mut result = json!({
            "outcome": outcome(case),
            "state": "Completed",
            "comment": self.api.shown(&comment, MAX_COMMENT_CHARS),
        });
        if let Some(ms) = attempt.duration_ms {
            result["durationInMs"] = json!(ms);
        }
        if let Some(notes) = text::non_blank(markdown::join(attempt.notes()))
            && attempt.status != Status::Passed
        {
            result["errorMessage"] = json!(self.api.shown(&notes, MAX_COMMENT_CHARS));
        }

        let here = format!("{}/_workitems/edit/", self.home);
        let bugs = attempt
            .bugs
            .iter()
            .filter_map(|bug| bug.strip_prefix(&here).or(bug.strip_prefix("AB#")));
        let bugs = Vec::from_iter(bugs.filter_map(number).map(|id| json!({"id": id.to_string()})));
        if !bugs.is_empty() {
            result["associatedBugs"] = json!(bugs);
        }
        result
    }

    /// Returns how many files were sent.
    fn add_evidence(
        &self,
        run: &str,
        rows: &[Row<'_>],
        warnings: &mut Vec<String>,
    ) -> Result<usize> {
        let mut sent = 0;
        for (row, result) in rows.iter().zip(self.results(run, rows)?) {
            let Some(result) = result else {
                refuse!(TrackerRefused, "Azure has no result for {}", row.case.about.name);
            };
            let path = format!("{run}/Results/{}/attachments", result.id);
            sent += self.add_files(&path, row.case, warnings)?;
        }
        Ok(sent)
    }

    fn add_files(
        &self,
        path: &str,
        case: &CaseReport,
        all_warnings: &mut Vec<String>,
    ) -> Result<usize> {
        let evidence = case.latest.evidence().map(|evidence| &evidence.file);
        let (files, warnings) = bug_tracker::files(self.ws.project(), evidence);
        all_warnings.extend(warnings);
        if files.is_empty() {
            return Ok(0);
        }
        self.api.renew_patience();
        let present: List<Value> = self.api.get(&versioned(path))?;
        let is_missing =
            |file: &&File| !present.value.iter().any(|known| known["fileName"] == file.name);
        let missing = Vec::from_iter(files.iter().filter(is_missing));
        for file in &missing {
            let body = json!({"fileName": file.name, "stream": STANDARD.encode(&file.bytes)});
            self.api.write::<Value>(Method::POST, &versioned(path), |request| {
                request.json(&body).timeout(UPLOAD_TIMEOUT)
            })?;
        }
        Ok(missing.len())
    }
}
