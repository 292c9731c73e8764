//! Starting a run: choosing its cases and fixing their text.

use std::cmp::Ordering;
use std::collections::{BTreeSet, HashSet};
use std::sync::Arc;

use super::attempt::Status;
use super::change::{Change, RunEvent};
use super::plan::{self, Charter, Entry, Plan, Planned};
use super::rules::{Request, tidy_optional};
use super::state::Run;
use super::{history, ledger, renames, snapshots};
use crate::base::actor::{Actor, ActorKind};
use crate::base::error::{Code, Result, refuse};
use crate::base::project::secrets::Secrets;
use crate::base::project::settings::Assignees;
use crate::base::store::Durability;
use crate::base::store::journal::{self, RunId};
use crate::base::text;
use crate::base::workspace::Workspace;
use crate::manual::cases::{
    self, Case, CaseKey, CaseSummary, Dependencies, Filter, Library, suites,
};

const MAX_ENTRIES: usize = 100_000;
const MAX_CONFIGURATIONS: usize = 200;
const LISTED_SUITES: usize = 5;
const CASES_AT_ONCE: usize = 250;
const MAX_FIELD_CHARS: usize = 200;
const MAX_CHARTER_CHARS: usize = 2000;

#[derive(Debug, Clone)]
pub enum Source {
    /// `test_ids` narrows the suites further, and brings along what those cases depend on.
    Suites {
        suites: Vec<String>,
        filter: Filter,
        test_ids: Vec<String>,
    },
    /// Each is `id` or `suite/id`.
    Ids(Vec<String>),
    Cases(Vec<CaseKey>),
    Selection(String),
    /// What has one of these statuses in that run, in the cases' present text.
    Rerun(RunId, Vec<Status>),
    Exploration(Charter),
}

#[derive(Debug, Clone, Default)]
pub struct StartOptions {
    pub name: Option<String>,
    pub environment: Option<String>,
    pub build: Option<String>,
    pub configurations: Vec<String>,
}

#[derive(Debug, Clone)]
pub struct Started {
    pub run: Run,
    /// What was left out or changed, such as a broken case file.
    pub warnings: Vec<String>,
}

pub fn start(
    ws: &Workspace,
    actor: &Actor,
    source: Source,
    options: StartOptions,
) -> Result<Started> {
    let mut draft = Draft::new(ws, options)?;
    draft.choose(source)?;
    let assignees = std::mem::take(&mut draft.assignees);
    let (plan, mut warnings) = draft.into_plan()?;
    let plan = Arc::new(plan);
    let Request { id, at, actor, change: body } = Request::new(actor, Change::Start(plan.clone()));
    let run = RunId::random();
    let event = RunEvent { id, run: Some(run), clock: 0, at, actor, supersedes: vec![], body };

    let (mut run, seq) = ws.store().write(Durability::Record, |db| {
        // A replay's run, in which cases may wait for long, stands in nobody's way.
        let is_replay = |starter: &Actor| starter.kind == ActorKind::Runner;
        let mut active = history::active(db)?.into_iter().filter(|run| !is_replay(&run.started_by));
        let same =
            active.find(|run| run.is_same_work(&plan.owner, &plan.label, plan.build.as_deref()));
        if let Some(other) = same.filter(|_| !is_replay(&event.actor)) {
            refuse!(
                ActiveRunExists,
                "{} already has an active run, {}; continue, finalize or cancel it first",
                other.label,
                other.id
            );
        }
        let (run, _) = ledger::adopt(db, run, vec![event])?;
        Ok((run, journal::last_seq(db)?))
    })?;
    ledger::remember(ws, seq, &run);
    let starter = run.started_by.clone();
    for change in run.assignments(&assignees, &mut warnings) {
        run = ledger::record(ws, run.id, &starter, change)?;
    }
    Ok(Started { run, warnings })
}

struct Draft<'a> {
    ws: &'a Workspace,
    library: Library,
    plan: Plan,
    assignees: Assignees,
    cases: Vec<Planned>,
    /// This is built for the first case that has a dependency.
    dependencies: Option<Dependencies>,
    /// In a rerun, the rows and configurations to repeat.
    only: Option<HashSet<String>>,
    warnings: Vec<String>,
}

impl<'a> Draft<'a> {
    fn new(ws: &'a Workspace, options: StartOptions) -> Result<Self> {
        let StartOptions { name, environment, build, configurations } = options;
        let name = name.map(|name| Secrets::of(ws.project()).hide(&name).into_owned());
        let owner = ws.project().user_name().to_owned();
        let mut plan = Plan { name, environment, build, owner, ..Plan::default() };
        for field in [&mut plan.name, &mut plan.environment, &mut plan.build] {
            tidy_optional(field, MAX_FIELD_CHARS)?;
        }

        plan.configurations = distinct_configurations(&configurations)?;

        cases::refresh(ws)?;
        Ok(Self {
            ws,
            library: Library::load(ws)?,
            assignees: Assignees::default(),
            plan,
            cases: vec![],
            dependencies: None,
            only: None,
            warnings: vec![],
        })
    }

    fn choose(&mut self, source: Source) -> Result<()> {
        match source {
            Source::Suites { suites, filter, test_ids } => {
                self.choose_suites(&suites, filter, test_ids)
            }
            Source::Ids(ids) => {
                self.load(resolve_all(&self.library.cases, &ids)?)?;
                self.plan.test_ids = ids;
                Ok(())
            }
            Source::Cases(keys) => self.load(keys),
            Source::Selection(name) => self.choose_selection(&name),
            Source::Rerun(id, statuses) => {
                self.choose_rerun(&ledger::load(self.ws, id)?, &statuses)
            }
            Source::Exploration(charter) => self.choose_exploration(charter),
        }
    }

    fn choose_selection(&mut self, name: &str) -> Result<()> {
        let selection = cases::selection(self.ws, name)?;
        let members = self.library.members(self.ws, &selection)?;
        self.load(self.library.at(&members.positions).map(|case| case.key.clone()).collect())?;
        if self.cases.is_empty() {
            let cause = members
                .missing
                .first()
                .map_or("widen its filters".into(), |first| format!("it asks for {first}"));
            refuse!(NoTestsMatched, "no case matches the selection `{name}`; {cause}");
        }
        self.warnings.extend(members.missing.iter().map(|missing| format!("left out: {missing}")));
        self.plan.label = format!("selection:{}", selection.name);
        self.plan.filter = selection.filter;
        if self.plan.configurations.is_empty() {
            self.plan.configurations = distinct_configurations(&selection.configurations)?;
        }
        self.assignees = selection.assignees;
        self.warn_of_broken_files(|_| true)
    }

    fn choose_exploration(&mut self, charter: Charter) -> Result<()> {
        let secrets = Secrets::of(self.ws.project());
        let mut mission = Some(secrets.hide(&charter.mission).into_owned());
        tidy_optional(&mut mission, MAX_CHARTER_CHARS)?;
        let Some(mission) = mission else {
            refuse!(InvalidParams, "a session needs a charter: say what to explore");
        };
        let key = CaseKey::new("exploratory", "SESSION");
        let title = text::one_line(&mission);
        self.plan.label = "exploratory".into();
        self.plan.name.get_or_insert_with(|| title.chars().take(MAX_FIELD_CHARS).collect());
        self.plan.configurations.clear();
        self.plan.charter = Some(Charter { mission, ..charter });
        self.add(&[Case { key, title, ..Case::default() }])
    }

    fn choose_suites(
        &mut self,
        asked: &[String],
        filter: Filter,
        test_ids: Vec<String>,
    ) -> Result<()> {
        let known = suites::all(self.ws)?;
        let mut suites = BTreeSet::new();
        for name in asked {
            let found =
                suites::find(&known, name).map_err(|cause| Code::InvalidSuite.error(cause.message));
            suites.insert(found?.name.as_str());
        }

        let is_chosen = |suite: &str| suites::lineage(suite).any(|outer| suites.contains(outer));
        let pool = || self.library.cases.iter().filter(|case| is_chosen(&case.key.suite));
        let candidates = if test_ids.is_empty() { Vec::new() } else { pool().cloned().collect() };
        let named: HashSet<_> = resolve_all(&candidates, &test_ids)?.into_iter().collect();
        let chosen = pool().filter(|case| {
            filter.matches(case) && (test_ids.is_empty() || named.contains(&case.key))
        });
        self.load(chosen.map(|case| case.key.clone()).collect())?;
        if !test_ids.is_empty() {
            self.add_dependencies()?;
        }
        self.warn_of_broken_files(is_chosen)?;
        self.plan.label = Vec::from_iter(suites).join("+");
        self.plan.filter = filter;
        self.plan.test_ids = test_ids;
        Ok(())
    }

    fn choose_rerun(&mut self, earlier: &Run, statuses: &[Status]) -> Result<()> {
        let is_wanted = |id: &_| match earlier.state(*id).status() {
            Status::InProgress => statuses.contains(&Status::Pending),
            status => statuses.contains(&status),
        };
        let mut entries = Vec::new();
        for id in earlier.ids().filter(is_wanted) {
            let entry = earlier.entry(id);
            let successor = self.ws.store().read(|db| renames::successor(db, entry))?;
            let key = successor.map_or_else(|| entry.key.clone(), |successor| successor.key);
            entries.push(Entry { key, ..entry.clone() });
        }
        if entries.is_empty() {
            let statuses = Vec::from_iter(statuses.iter().map(|status| status.name())).join(" or ");
            refuse!(NoTestsMatch, "no case of run {} is {statuses}", earlier.id.short());
        }

        self.load(entries.iter().map(|entry| entry.key.clone()).collect())?;
        self.only = Some(entries.iter().map(|entry| entry.address()).collect());
        let plan = &mut self.plan;
        let before = &earlier.plan;
        plan.label = format!("rerun:{}", before.label.trim_start_matches("rerun:"));
        plan.rerun_of = Some(earlier.id);
        plan.configurations.clone_from(&before.configurations);
        plan.environment = plan.environment.take().or(before.environment.clone());
        plan.build = plan.build.take().or(before.build.clone());
        Ok(())
    }

    fn load(&mut self, keys: Vec<CaseKey>) -> Result<()> {
        let known: HashSet<_> = self.library.cases.iter().map(|case| &case.key).collect();
        let (present, gone): (Vec<_>, Vec<_>) =
            BTreeSet::from_iter(keys).into_iter().partition(|key| known.contains(key));
        self.warnings.extend(gone.iter().map(|key| format!("left out: {key} is gone or broken")));
        for keys in present.chunks(CASES_AT_ONCE) {
            self.add(&cases::load_many(self.ws, keys)?)?;
        }
        Ok(())
    }

    /// Stores their text, and keeps only what the plan needs.
    fn add(&mut self, cases: &[Case]) -> Result<()> {
        let bodies: Vec<_> = cases.iter().map(snapshots::encode).collect::<Result<_>>()?;
        for (case, snapshot) in cases.iter().zip(snapshots::save(self.ws, &bodies)?) {
            let all = || Dependencies::new(self.library.cases.iter().map(|case| &case.key));
            let depends_on = case
                .depends_on
                .as_ref()
                .and_then(|_| self.dependencies.get_or_insert_with(all).of(case));
            let row_titles = (1..=case.row_count()).map(|row| case.for_row(row).title).collect();
            self.cases.push(Planned { entry: Entry::of(case, snapshot), row_titles, depends_on });
        }
        Ok(())
    }

    fn add_dependencies(&mut self) -> Result<()> {
        let mut included: HashSet<_> =
            self.cases.iter().map(|case| case.entry.key.clone()).collect();
        let mut next = 0;
        while let Some(case) = self.cases.get(next) {
            if let Some(key) = case.depends_on.clone().filter(|key| included.insert(key.clone())) {
                self.add(cases::load(self.ws, &key)?.as_slice())?;
            }
            next += 1;
        }
        Ok(())
    }

    fn warn_of_broken_files(&mut self, concerns: impl Fn(&str) -> bool) -> Result<()> {
        let broken = cases::broken_files(self.ws)?.into_iter().filter(|file| concerns(&file.suite));
        self.warnings.extend(broken.map(|finding| format!("left out: {finding}")));
        Ok(())
    }

    fn into_plan(self) -> Result<(Plan, Vec<String>)> {
        let Self { library, mut plan, mut cases, only, mut warnings, .. } = self;
        drop(library);
        let rows: usize = cases.iter().map(|case| case.row_titles.len().max(1)).sum();
        if rows.saturating_mul(plan.configurations.len().max(1)) > MAX_ENTRIES {
            refuse!(
                LimitExceeded,
                "a run holds at most {MAX_ENTRIES} cases, rows and configurations; split it"
            );
        }

        if plan.label.is_empty() {
            let suites = cases.iter().map(|case| &*case.entry.key.suite);
            plan.label = Vec::from_iter(suites::in_brief(suites, LISTED_SUITES)).join("+");
        }
        // SPECTRA orders its own kinds of run by id alone. A tester would rather stay in a suite.
        let is_by_id = plan.label.starts_with("selection:") || !plan.test_ids.is_empty();
        cases.sort_by(|Planned { entry: one, .. }, Planned { entry: other, .. }| {
            let by_id = is_by_id.then(|| text::natural_order(&one.key.id, &other.key.id));
            let by_place = by_id.unwrap_or(Ordering::Equal).then_with(|| one.key.cmp(&other.key));
            one.priority.cmp(&other.priority).then(by_place)
        });

        let wanted =
            |entry: &Entry| only.as_ref().is_none_or(|only| only.contains(&entry.address()));
        plan.entries = plan::arrange(cases, &plan.configurations, wanted, &mut warnings);
        if plan.entries.is_empty() {
            let cause = warnings.first().map_or("widen the filters", String::as_str);
            refuse!(NoTestsMatch, "no case matches; {cause}");
        }
        Ok((plan, warnings))
    }
}

fn distinct_configurations(given: &[String]) -> Result<Vec<String>> {
    if given.len() > MAX_CONFIGURATIONS {
        refuse!(LimitExceeded, "a run has at most {MAX_CONFIGURATIONS} configurations");
    }
    let mut distinct = Vec::new();
    for name in given.iter().map(|name| text::one_line(name)) {
        if name.contains('@') || name.chars().count() > MAX_FIELD_CHARS {
            refuse!(
                InvalidParams,
                "a configuration's name has no `@` and at most {MAX_FIELD_CHARS} characters"
            );
        }
        let is_known = |known: &String| known.to_lowercase() == name.to_lowercase();
        if !name.is_empty() && !distinct.iter().any(is_known) {
            distinct.push(name);
        }
    }
    Ok(distinct)
}

fn resolve_all(among: &[CaseSummary], references: &[String]) -> Result<Vec<CaseKey>> {
    let resolve = |reference: &String| match cases::resolve(among, reference) {
        Ok(case) => Ok(case.key.clone()),
        Err(error) => Err(Code::InvalidTestIds.error(error.message)),
    };
    references.iter().map(resolve).collect()
}
