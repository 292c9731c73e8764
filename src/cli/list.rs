//! `testdeck list` lists cases, suites or saved selections.

use serde::Serialize;

use super::Context;
use super::output::table;
use crate::base::error::Result;
use crate::base::text;
use crate::base::workspace::Workspace;
use crate::manual::cases::listing::SuiteScope;
use crate::manual::cases::{self, CaseSummary, Filter, Finding, Library, Selection, Suite};

#[derive(clap::Args)]
pub struct Args {
    /// Only these suites
    #[arg(value_name = "SUITE")]
    names: Vec<String>,
    #[command(flatten)]
    filter: FilterArgs,
    /// Only the cases of this saved selection
    #[arg(long, value_name = "NAME")]
    selection: Option<String>,
    /// Search as the console does, best match first
    #[arg(long, short, value_name = "WORDS")]
    search: Option<String>,
    /// List the suites instead
    #[arg(long, conflicts_with_all = ["names", "FilterArgs", "selection", "search", "selections"])]
    suites: bool,
    /// List the saved selections instead
    #[arg(long, conflicts_with_all = ["names", "FilterArgs", "selection", "search"])]
    selections: bool,
}

#[derive(clap::Args)]
pub struct FilterArgs {
    /// Only cases of one of these priorities: high, medium, low
    #[arg(long, value_delimiter = ',')]
    priority: Vec<String>,
    /// Only cases with one of these tags
    #[arg(long, value_delimiter = ',')]
    tag: Vec<String>,
    /// Only cases of one of these components
    #[arg(long, value_delimiter = ',')]
    component: Vec<String>,
    /// Only cases that are, or are not, automated
    #[arg(long, value_name = "BOOL")]
    automated: Option<bool>,
}

impl FilterArgs {
    pub fn parse(self) -> Result<Filter> {
        Ok(Filter {
            priorities: cases::parse_priorities(&self.priority)?,
            tags: self.tag,
            components: self.component,
            has_automation: self.automated,
        })
    }
}

pub fn run(cx: &Context, args: Args) -> Result<()> {
    let ws = cx.existing_workspace()?;
    cases::refresh(&ws)?;
    match (args.suites, args.selections) {
        (true, _) => list_suites(cx, &ws),
        (_, true) => list_selections(cx, &ws),
        _ => list_cases(cx, &ws, args),
    }
}

fn list_cases(cx: &Context, ws: &Workspace, args: Args) -> Result<()> {
    #[derive(Serialize)]
    struct Listing<'a> {
        cases: Vec<&'a CaseSummary>,
        is_approximate: bool,
        broken_files: Vec<Finding>,
    }

    let scope = SuiteScope::of(ws, &args.names)?;
    let filter = args.filter.parse()?;
    let library = Library::load(ws)?;
    let members = args.selection.map(|name| library.members(ws, &cases::selection(ws, &name)?));
    let members = members.transpose()?;
    let mut hits = library.search(ws, args.search.as_deref().unwrap_or_default())?;
    if let Some(members) = &members {
        hits.positions.retain(|position| members.positions.binary_search(position).is_ok());
        cx.out.remarks(members.missing.iter().map(|missing| format!("left out: {missing}")));
    }

    let is_wanted = |case: &&CaseSummary| scope.has(&case.key.suite) && filter.matches(case);
    let listing = Listing {
        cases: library.at(&hits.positions).filter(is_wanted).collect(),
        is_approximate: !hits.guessed.is_empty(),
        broken_files: cases::broken_files(ws)?
            .into_iter()
            .filter(|file| scope.has(&file.suite))
            .collect(),
    };

    let row = |case: &&CaseSummary| {
        let priority = case.priority.name().into();
        [case.key.to_string(), priority, case.step_count.to_string(), case.title.clone()]
    };
    let header = ["CASE", "PRIORITY", "STEPS", "TITLE"];
    cx.out.show(&listing, || table(header, listing.cases.iter().map(row)))?;
    cx.out.remarks(listing.broken_files.iter().map(|finding| format!("left out: {finding}")));
    let guessed = hits.guessed.iter().filter(|_| !listing.cases.is_empty());
    cx.out.remarks(
        guessed.map(|word| format!("approximate: no case has `{word}`; these have a word like it")),
    );
    cx.out.remark(text::counted(listing.cases.len(), "case"));
    Ok(())
}

fn list_suites(cx: &Context, ws: &Workspace) -> Result<()> {
    #[derive(Serialize)]
    struct Listing {
        suites: Vec<Suite>,
    }
    let listing = Listing { suites: cases::suites::all(ws)? };

    let row = |suite: &Suite| {
        let broken = Some(suite.broken_count).filter(|count| *count > 0);
        let broken = broken.map(|count| count.to_string()).unwrap_or_default();
        [suite.name.clone(), suite.case_count.to_string(), broken]
    };
    cx.out.show(&listing, || table(["SUITE", "CASES", "BROKEN"], listing.suites.iter().map(row)))
}

fn list_selections(cx: &Context, ws: &Workspace) -> Result<()> {
    #[derive(Serialize)]
    struct Listing {
        selections: Vec<Counted>,
    }
    #[derive(Serialize)]
    struct Counted {
        #[serde(flatten)]
        selection: Selection,
        case_count: usize,
    }

    let library = Library::load(ws)?;
    let count = |selection: Selection| {
        Ok(Counted { case_count: library.members(ws, &selection)?.positions.len(), selection })
    };
    let selections = cases::selections(ws)?.into_iter().map(count).collect::<Result<_>>()?;
    let listing = Listing { selections };

    let row = |Counted { selection, case_count }: &Counted| {
        let description = selection.description.clone().unwrap_or_default();
        [selection.name.clone(), case_count.to_string(), description]
    };
    let header = ["SELECTION", "CASES", "DESCRIPTION"];
    cx.out.show(&listing, || table(header, listing.selections.iter().map(row)))
}
