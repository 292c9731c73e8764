//! Which cases a build needs, and which of those it lacks.

use std::collections::{BTreeMap, BTreeSet, HashMap};

use jiff::Timestamp;
use rusqlite::Connection;

use super::standings::{Slot, Standings};
use crate::analysis::quality::Figure;
use crate::base::error::{Code, Result};
use crate::base::text;
use crate::base::workspace::Workspace;
use crate::manual::cases::{self, CaseKey, CaseSummary, Library, Selection};
use crate::manual::runs::history::{self, PastResult, RunSummary};
use crate::manual::runs::{Outcome, RunId, RunStatus, renames};

/// The runs of the builds that testing began on before this one, newest first.
pub fn of_earlier_builds(mut others: Vec<RunSummary>, own: &[RunSummary]) -> Vec<RunSummary> {
    let began = own.iter().map(|run| run.started_at).min().unwrap_or(Timestamp::MAX);
    let earlier = others.iter().filter(|run| run.started_at <= began);
    let earlier: BTreeSet<_> = earlier.map(|run| run.build.clone()).collect();
    others.retain(|run| earlier.contains(&run.build));
    others
}

/// Each case that is needed and has no verdict, by name.
pub fn untested(ws: &Workspace, standings: &Standings, earlier: &[RunSummary]) -> Result<Figure> {
    let scope = ws.project().settings().gate.scope.clone();
    let needed = Scope::of_gate(ws)?;

    let mut untested = standings.names(|case| case.outcome().is_none());
    for case in &needed.cases {
        let planned = Vec::from_iter(standings.of_case(&case.key).map(|(slot, _)| slot));
        untested.extend(needed.never_planned(&case.key, &planned));
    }
    untested.extend_from_slice(&needed.missing);
    untested.extend(ws.store().read(|db| failed_before(db, standings, earlier))?);
    let skipped = standings.names(|case| case.outcome() == Some(Outcome::Skipped));
    if 2 * skipped.len() > standings.len() {
        untested.extend(skipped.iter().map(|name| format!("{name} (skipped, as most were)")));
    }
    let unread = cases::unread_files(ws)?;
    untested.extend(unread.iter().map(|path| format!("{path} (cannot be read)")));

    let detail = match &scope {
        Some(name) if needed.cases.is_empty() => {
            return Ok(Figure::missing(format!("the scope `{name}` matches no case; widen it")));
        }
        Some(name) => format!("cases without a verdict; the scope is the selection `{name}`"),
        None => "cases without a verdict; every case is in scope, unless `scope` under [gate] in \
                 testdeck.toml names a saved selection"
            .into(),
    };
    Ok(Figure::counting(once_each(untested), detail))
}

/// What a release has to test.
pub struct Scope {
    /// Without a selection, every case is in scope.
    pub selection: Option<String>,
    pub cases: Vec<CaseSummary>,
    /// The selection asks for these, and they are not there.
    pub missing: Vec<String>,
    configurations: Vec<String>,
    row_counts: HashMap<CaseKey, usize>,
}

impl Scope {
    pub fn of_gate(ws: &Workspace) -> Result<Self> {
        let name = ws.project().settings().gate.scope.clone();
        let selection = name.map(|name| cases::selection(ws, &name)).transpose();
        let selection = selection
            .map_err(|cause| Code::InvalidConfig.error(format!("`scope` under [gate]: {cause}")))?;
        Self::of(ws, selection.unwrap_or_default())
    }

    pub fn of(ws: &Workspace, selection: Selection) -> Result<Self> {
        let library = Library::load(ws)?;
        let members = library.members(ws, &selection)?;
        Ok(Self {
            selection: text::non_blank(selection.name),
            cases: library.at(&members.positions).cloned().collect(),
            missing: members.missing,
            configurations: selection.configurations.iter().filter_map(text::non_blank).collect(),
            row_counts: cases::row_counts(ws)?,
        })
    }

    pub fn has(&self, key: &CaseKey) -> bool {
        self.cases.binary_search_by_key(&key, |case| &case.key).is_ok()
    }

    /// The case, or those of its data rows and configurations, that no run has.
    pub fn never_planned(&self, key: &CaseKey, planned: &[&Slot]) -> Vec<String> {
        if planned.is_empty() {
            return vec![key.to_string()];
        }
        let rows = match self.row_counts.get(key) {
            Some(count @ 1..) => Vec::from_iter((1..=*count).map(Some)),
            _ => vec![None],
        };
        let configurations = if self.has(key) { &self.configurations[..] } else { &[] };
        let any = configurations.is_empty().then_some(None);
        let mut lacking = Vec::new();
        for configuration in configurations.iter().map(Some).chain(any) {
            let wanted = configuration.map(|name| text::one_line(name).to_lowercase());
            let is_in = |slot: &Slot| {
                wanted.is_none()
                    || slot.configuration.as_ref().map(|name| name.to_lowercase()) == wanted
            };
            for row in &rows {
                if !planned.iter().any(|slot| is_in(slot) && (row.is_none() || slot.row == *row)) {
                    let row = row.map(|row| format!("#{row}")).unwrap_or_default();
                    let place = configuration.map(|name| format!("@{name}")).unwrap_or_default();
                    lacking.push(format!("{key}{row}{place}"));
                }
            }
        }
        lacking
    }
}

/// A name that comes again with a reason after it is kept once, with the reason.
fn once_each(names: Vec<String>) -> Vec<String> {
    let address = |name: &String| name.split(" (").next().unwrap_or_default().to_owned();
    let named: BTreeMap<_, _> = names.into_iter().map(|name| (address(&name), name)).collect();
    let mut names: Vec<_> = named.into_values().collect();
    // Those with a reason are the ones that a reader would not expect.
    names.sort_by_key(|name| !name.ends_with(')'));
    names
}

/// What failed or was blocked when it was last tested, and has not been tested on this build.
/// These are needed whatever the scope, and skipping them does not do.
fn failed_before(
    db: &Connection,
    standings: &Standings,
    earlier: &[RunSummary],
) -> Result<Vec<String>> {
    let previous_build = earlier.first().map(|run| &run.build);
    let earlier: HashMap<_, _> = earlier.iter().map(|run| (run.id, run)).collect();
    let mut untested = Vec::new();
    for then in history::ever_failed(db)? {
        let now = if cases::exists(db, &then)? {
            Some(then.clone())
        } else {
            renames::successor_of_key(db, &then)?.map(|successor| successor.key)
        };
        let key = now.as_ref().unwrap_or(&then);
        let mut results = history::results_under(db, key, u32::MAX)?;
        if *key != then {
            results.extend(history::results_under(db, &then, u32::MAX)?);
        }

        for failure in last_failures(results, &earlier) {
            // Deleting a failed case is explained once, on the next build.
            let is_settled = now.is_none() && Some(&failure.build) != previous_build;
            let environment = earlier.get(&failure.run).and_then(|run| run.environment.as_ref());
            if is_settled || is_retested(key, &failure, environment, standings) {
                continue;
            }
            let build =
                failure.build.map_or("an unnamed build".into(), |name| format!("build {name}"));
            let gone = if now.is_none() { ", and its file is gone" } else { "" };
            let outcome = failure.outcome.name();
            untested.push(format!("{key}{} ({outcome} on {build}{gone})", failure.variant));
        }
    }
    Ok(untested)
}

/// On the last of the earlier builds that tested the case: each row and configuration that ended
/// in a failure. `results` are newest first.
fn last_failures(
    mut results: Vec<PastResult>,
    earlier: &HashMap<RunId, &RunSummary>,
) -> Vec<PastResult> {
    results.retain(|result| {
        let Some(run) = earlier.get(&result.run) else { return false };
        let is_sound_pass = result.outcome == Outcome::Passed
            && !result.is_unconfirmed
            && run.status != RunStatus::Cancelled;
        is_sound_pass || result.outcome.is_failure()
    });
    let last_build = results.first().map(|result| result.build.clone());
    let mut variants = BTreeSet::new();
    results.retain(|result| {
        Some(&result.build) == last_build.as_ref()
            && variants.insert((
                result.variant.clone(),
                earlier.get(&result.run).map(|run| &run.environment),
            ))
            && result.outcome.is_failure()
    });
    results
}

/// A run without data rows stands for any, since the case may have lost them. Another
/// environment stands for the failure's only if the build was not tested there at all.
fn is_retested(
    key: &CaseKey,
    failure: &PastResult,
    environment: Option<&String>,
    standings: &Standings,
) -> bool {
    let needs_environment = environment.is_some() && standings.has_environment(environment);
    let (row, configuration) = failure.variant.split_once('@').unwrap_or((&failure.variant, ""));
    let row = row.trim_start_matches('#').parse::<usize>().ok();
    standings.of_case(key).any(|(slot, standing)| {
        let is_in = |own: &String| own.to_lowercase() == configuration.to_lowercase();
        standing.outcome().is_some_and(|outcome| outcome != Outcome::Skipped)
            && (slot.row == row || slot.row.is_none() || row.is_none())
            && (configuration.is_empty() || slot.configuration.as_ref().is_some_and(is_in))
            && (!needs_environment || slot.environment.as_ref() == environment)
    })
}
