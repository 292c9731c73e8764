//! Suites are folders. They nest, and a suite holds the cases of all those below it.

use std::collections::{BTreeSet, HashMap};

use rusqlite::Row;
use serde::{Deserialize, Serialize};

use super::catalogue::{number, rows};
use super::layout::{self, cases_dir};
use crate::base::error::{Result, refuse};
use crate::base::project::settings;
use crate::base::text;
use crate::base::workspace::Workspace;

pub(super) const SETTINGS_FILE: &str = "_suite.toml";

#[derive(Debug, Clone, PartialEq, Serialize)]
pub struct Suite {
    /// This is its path from the case folder, such as `checkout/cards`.
    pub name: String,
    pub path: String,
    /// Both counts include the suites below it.
    pub case_count: usize,
    pub broken_count: usize,
}

/// What `_suite.toml` in a suite's folder says of all the cases in and below it.
#[derive(Debug, Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct SuiteSettings {
    pub covers: Vec<String>,
}

impl Suite {
    pub fn is_outermost(&self) -> bool {
        depth(&self.name) == 0
    }

    pub fn settings(&self, ws: &Workspace) -> Result<SuiteSettings> {
        let folder = ws.project().confine(self.path.as_ref())?;
        // A suite may also be a single feature file.
        if !folder.is_dir() {
            return Ok(SuiteSettings::default());
        }
        settings::read_toml(&ws.project().confine(&folder.join(SETTINGS_FILE))?)
    }
}

/// Lists the suites that the suite lies in, outermost first, and then itself.
pub fn lineage(suite: &str) -> impl DoubleEndedIterator<Item = &str> {
    suite.match_indices('/').map(|(end, _)| &suite[..end]).chain([suite])
}

pub fn depth(suite: &str) -> usize {
    suite.matches('/').count()
}

pub fn own_name(suite: &str) -> &str {
    suite.rsplit('/').next().unwrap_or(suite)
}

/// Whether the suite is `outer`, or lies below it.
pub fn is_within(suite: &str, outer: &str) -> bool {
    suite.strip_prefix(outer).is_some_and(|rest| rest.is_empty() || rest.starts_with('/'))
}

/// As [`is_within`], for a name as a person typed it.
pub fn is_within_typed(suite: &str, typed: &str) -> bool {
    is_within(&suite.to_lowercase(), &tidy(typed).to_lowercase())
}

/// Cuts the suites' names to the deepest level at which no more than `most` differ, or else to
/// the outermost.
pub fn in_brief<'a>(suites: impl IntoIterator<Item = &'a str>, most: usize) -> BTreeSet<&'a str> {
    let mut names = BTreeSet::from_iter(suites);
    while names.len() > most
        && let Some(level @ 1..) = names.iter().map(|name| depth(name)).max()
    {
        names = names.into_iter().filter_map(|name| lineage(name).take(level).last()).collect();
    }
    names
}

fn tidy(typed: &str) -> &str {
    typed.trim().trim_end_matches('/')
}

/// Refuses a name that cannot be a path of folders on every system.
pub fn check_name(typed: &str) -> Result<()> {
    let is_folder = |name: &str| layout::is_plain_name(name) && name == name.trim();
    if !typed.trim().split('/').all(is_folder) {
        refuse!(
            InvalidSuite,
            "`{typed}` cannot name a suite; use folder names like `checkout` or `checkout/cards`"
        );
    }
    Ok(())
}

/// Lists the folders that have a case file in or below them, each before its contents.
pub fn all(ws: &Workspace) -> Result<Vec<Suite>> {
    let dir = ws.project().relative(&cases_dir(ws.project())?);
    let query = "SELECT suite, count(DISTINCT id), count(*) - count(DISTINCT id)
        FROM case_files GROUP BY suite";
    let counts = |row: &Row<'_>| Ok((row.get::<_, String>(0)?, number(row, 1)?, number(row, 2)?));
    let mut found = HashMap::new();
    for (own, case_count, broken_count) in ws.store().read(|db| rows(db, query, counts))? {
        for name in lineage(&own) {
            let suite = found.entry(name.to_owned()).or_insert_with(|| Suite {
                name: name.into(),
                path: format!("{dir}/{name}").trim_start_matches('/').into(),
                case_count: 0,
                broken_count: 0,
            });
            suite.case_count += case_count.unwrap_or_default();
            suite.broken_count += broken_count.unwrap_or_default();
        }
    }
    let mut suites = Vec::from_iter(found.into_values());
    suites.sort_by(|one, other| text::natural_order(&one.name, &other.name));
    Ok(suites)
}

/// Together, these suites hold every case.
pub fn outermost_names(ws: &Workspace) -> Result<Vec<String>> {
    Ok(all(ws)?.into_iter().filter(Suite::is_outermost).map(|suite| suite.name).collect())
}

/// An exact name comes before one that differs in letter case.
pub fn find<'a>(known: &'a [Suite], typed: &str) -> Result<&'a Suite> {
    let name = tidy(typed);
    let exact = known.iter().find(|suite| suite.name == name);
    let alike = || known.iter().find(|suite| suite.name.to_lowercase() == name.to_lowercase());
    if let Some(suite) = exact.or_else(alike) {
        return Ok(suite);
    }

    let names = || known.iter().map(|suite| suite.name.as_str());
    let nested = names().find(|known| own_name(known).to_lowercase() == name.to_lowercase());
    let hint = match nested.or_else(|| text::nearest(name, names())) {
        Some(near) => format!("did you mean `{near}`?"),
        None if known.is_empty() => "the project has no cases yet".into(),
        None => "`testdeck list --suites` shows them".into(),
    };
    refuse!(SuiteNotFound, "there is no suite `{name}`; {hint}")
}

/// Gives a suite that is to be written to the spelling of the folders that are there already.
pub(super) fn spelled(ws: &Workspace, typed: &str) -> Result<String> {
    let typed = tidy(typed);
    check_name(typed)?;
    let known = all(ws)?;
    let portable =
        |path: &str| Vec::from_iter(path.split('/').map(layout::portable_name)).join("/");
    let respelled = |outer: &str| {
        find(&known, outer)
            .ok()
            .map(|suite| format!("{}{}", suite.name, portable(&typed[outer.len()..])))
    };
    Ok(lineage(typed).rev().find_map(respelled).unwrap_or_else(|| portable(typed)))
}

/// Lists one suite and those below it or, without a name, all of them.
pub fn in_scope(ws: &Workspace, name: Option<&str>) -> Result<Vec<Suite>> {
    let dir = cases_dir(ws.project())?;
    if !dir.is_dir() {
        refuse!(
            TestsDirNotFound,
            "there is no folder {}; run `testdeck init`, or set dir under [cases] in testdeck.toml",
            ws.project().relative(&dir)
        );
    }
    let mut suites = all(ws)?;
    if let Some(name) = name {
        let outer = find(&suites, name)?.name.clone();
        suites.retain(|suite| is_within(&suite.name, &outer));
    }
    Ok(suites)
}
