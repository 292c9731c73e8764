//! `testdeck release` and `testdeck trace` add up the manual results of several builds.

use super::Context;
use super::output::table;
use crate::analysis::quality::release::{Builds, CaseResult, Release, State, Workload};
use crate::analysis::quality::traceability::{Requirement, Traceability};
use crate::base::error::Result;

#[derive(clap::Args)]
pub struct Args {
    /// The builds to add up, oldest first [default: those of the newest run's version]
    #[arg(value_name = "BUILD")]
    builds: Vec<String>,
    /// Only the cases of this saved selection [default: the gate's scope]
    #[arg(long, value_name = "NAME")]
    selection: Option<String>,
    /// List every case, and not only the first of each state
    #[arg(long)]
    all: bool,
}

#[derive(clap::Args)]
pub struct TraceArgs {
    /// The builds to add up, oldest first [default: those of the newest run's version]
    #[arg(value_name = "BUILD")]
    builds: Vec<String>,
}

const LISTED_OF_EACH_STATE: usize = 20;

fn case_row(case: &CaseResult) -> [String; 5] {
    let build = case.build.clone().unwrap_or_default();
    [
        case.address.clone(),
        case.state.name().into(),
        build,
        case.bugs.join(", "),
        case.title.clone(),
    ]
}

fn person_row(work: &Workload) -> [String; 3] {
    let name = work.person.clone().unwrap_or("(not assigned)".into());
    [name, work.done.to_string(), work.left.to_string()]
}

pub fn run(cx: &Context, args: Args) -> Result<()> {
    let ws = cx.existing_workspace()?;
    let release = Release::of(&ws, &Builds::named(&ws, &args.builds)?, args.selection.as_deref())?;
    let most = if args.all { usize::MAX } else { LISTED_OF_EACH_STATE };
    let in_state = |state| release.cases.iter().filter(move |case| case.state == state).take(most);
    let listed = Vec::from_iter(State::ALL.into_iter().flat_map(in_state));

    cx.out.show(&release, || {
        let people = table(["PERSON", "DONE", "LEFT"], release.people.iter().map(person_row));
        let cases = table(
            ["CASE", "STATE", "BUILD", "BUGS", "TITLE"],
            listed.iter().copied().map(case_row),
        );
        let parts = [release.headline(), people, cases];
        Vec::from_iter(parts.iter().map(|part| part.trim_end()).filter(|part| !part.is_empty()))
            .join("\n\n")
    })?;
    cx.out.remarks(release.missing.iter().map(|missing| format!("missing: {missing}")));
    if listed.len() < release.cases.len() && !cx.out.json {
        cx.out
            .remark(format!("and {} more, which --all lists", release.cases.len() - listed.len()));
    }
    Ok(())
}

fn requirement_rows(requirement: &Requirement) -> impl Iterator<Item = [String; 5]> {
    let Requirement { id, state, bugs, cases, .. } = requirement;
    let own =
        [id.clone(), state.name().into(), String::new(), bugs.join(", "), requirement.standing()];
    let indented = cases.iter().map(case_row).map(|mut row| {
        row[0].insert_str(0, "- ");
        row
    });
    [own].into_iter().chain(indented)
}

pub fn trace(cx: &Context, args: TraceArgs) -> Result<()> {
    let ws = cx.existing_workspace()?;
    let trace = Traceability::of(&ws, &Builds::named(&ws, &args.builds)?)?;
    cx.out.show(&trace, || {
        let rows = trace.requirements.iter().flat_map(requirement_rows);
        let rows = table(["REQUIREMENT", "STATE", "BUILD", "BUGS", "CASES"], rows);
        format!("{}\n\n{rows}", trace.headline()).trim_end().into()
    })
}
