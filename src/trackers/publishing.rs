//! Publishing a finished run.

use std::collections::BTreeSet;
use std::fmt;

use super::azure::Azure;
use super::jira::{self, Jira};
use super::once::{Sent, take_turn};
use super::publication::Publication;
use super::{RemoteCase, Service};
use crate::base::error::{Result, refuse};
use crate::base::text;
use crate::base::workspace::Workspace;
use crate::manual::cases::Case;
use crate::manual::runs::{Run, RunStatus, Status, Totals, snapshots};
use crate::reports::{CaseReport, Report};
use crate::services::formats::markdown_writer::{document, inline, list};

/// Keeps a comment's text far under what Jira takes.
const MAX_LISTED_CASES: usize = 40;
const MAX_LINE_CHARS: usize = 300;

#[derive(Debug, Clone, PartialEq)]
pub enum Destination {
    Azure { plan: Option<u32> },
    Jira { issue: String },
}

impl Destination {
    pub fn parse(typed: &str) -> Result<Self> {
        let typed = typed.trim().to_lowercase();
        let plan = typed.strip_prefix("azure:").and_then(|plan| plan.trim().parse().ok());
        if typed == "azure" || plan.is_some() {
            return Ok(Self::Azure { plan });
        }
        match jira::key(typed.strip_prefix("jira:").unwrap_or(&typed)) {
            Some(issue) => Ok(Self::Jira { issue }),
            None => refuse!(
                InvalidParams,
                "publish to `azure`, to a test plan there like `azure:12`, or to a Jira issue like \
                 `SHOP-12`"
            ),
        }
    }
}

impl fmt::Display for Destination {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Azure { plan: None } => f.write_str("azure"),
            Self::Azure { plan: Some(plan) } => write!(f, "azure:{plan}"),
            Self::Jira { issue } => f.write_str(issue),
        }
    }
}

fn cases(ws: &Workspace, run: &Run) -> Result<Vec<Case>> {
    ws.store().read(|db| run.ids().map(|id| snapshots::case(db, run.entry(id))).collect())
}

fn check_finished(run: &Run) -> Result<()> {
    if run.status != RunStatus::Completed {
        refuse!(InvalidTransition, "only a finalized run is published; finalize it first");
    }
    Ok(())
}

/// Azure if it is set up, and the Jira issues that the run's cases belong to. It asks no service.
pub fn destinations(ws: &Workspace, run: &Run) -> Result<Vec<Destination>> {
    check_finished(run)?;
    let azure = Service::Azure.bug_project(ws.project()).map(|_| Destination::Azure { plan: None });
    let has_jira = jira::is_configured(ws.project());
    if azure.is_none() && !has_jira {
        refuse!(InvalidConfig, "no tracker is set up; set ADO_ORGANIZATION_URL or JIRA_BASE_URL");
    }
    let items = cases(ws, run)?.into_iter().flat_map(|case| case.related_work_items);
    let issues = BTreeSet::from_iter(items.filter(|_| has_jira).filter_map(|id| jira::key(&id)));
    Ok(azure
        .into_iter()
        .chain(issues.into_iter().map(|issue| Destination::Jira { issue }))
        .collect())
}

pub fn publish(ws: &Workspace, run: &Run, destination: &Destination) -> Result<Sent> {
    check_finished(run)?;
    let report = Report::of(ws, run)?;
    let tracker_ids =
        cases(ws, run)?.iter().map(|case| RemoteCase::id_of(case).map(Into::into)).collect();
    let summary = summary(&report);
    let publication = Publication { report, tracker_ids, summary };

    let _turn = take_turn(ws)?;
    match destination {
        Destination::Azure { plan } => Azure::connect(ws)?.publish(&publication, *plan),
        Destination::Jira { issue } => Jira::connect(ws)?.comment(issue, &publication),
    }
}

fn summary(report: &Report) -> String {
    let overview = &report.overview;
    let safe = |text: &str| inline(&text::shortened(text, MAX_LINE_CHARS));
    let Totals { passed, failed, blocked, skipped, pending, .. } = overview.summary.totals;
    let line = |case: &&CaseReport| {
        let about = &case.about;
        let attempt = &case.latest;
        let parts = [format!("{}: {}", about.title, attempt.result())].into_iter();
        let parts = parts.chain(attempt.bugs.clone()).chain(attempt.notes().map(Into::into));
        format!("**{}** {}", inline(&about.name), safe(&Vec::from_iter(parts).join(" · ")))
    };
    let mut open = report.failures_first();
    open.retain(|case| case.latest.status != Status::Passed && overview.summary.totals.done() > 0);
    let more = open.len().checked_sub(MAX_LISTED_CASES).filter(|more| *more > 0);

    document(vec![
        format!("### Test run: {}", safe(&overview.title)),
        format!(
            "**{passed} passed, {failed} failed, {blocked} blocked, {skipped} skipped, \
             {pending} not run**"
        ),
        Vec::from_iter(overview.caveats().iter().map(|caveat| safe(caveat))).join("\n"),
        list(open.iter().take(MAX_LISTED_CASES).map(line)),
        more.map(|more| format!("And {more} more that did not pass.")).unwrap_or_default(),
        Vec::from_iter(
            overview.facts().iter().map(|(name, value)| format!("{name}: {}", safe(value))),
        )
        .join("\n"),
    ])
}
