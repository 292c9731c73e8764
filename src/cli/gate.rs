//! `testdeck gate`, `testdeck flaky` and `testdeck security` judge what was recorded.

use serde::Serialize;

use super::results::ImportArgs;
use super::{Context, Exit, actor, output};
use crate::analysis::quality::flaky::{self, Criteria};
use crate::analysis::quality::gate::{self, Decision, Gate, Request, Status};
use crate::analysis::quality::{security, waivers};
use crate::automated::results::Origin;
use crate::base::error::Result;
use crate::base::metric::Metric;
use crate::base::text;

const AT_FAULT_SHOWN: usize = 10;

#[derive(clap::Args)]
pub struct Args {
    /// The build to judge [default: the current commit]
    #[arg(long, global = true)]
    build: Option<String>,
    /// Count this commit's results too
    #[arg(long, global = true)]
    commit: Option<String>,
    #[command(subcommand)]
    command: Option<Command>,
}

#[derive(clap::Subcommand)]
enum Command {
    /// Let the build pass in spite of one violation, for as long as it gets no worse
    Waive {
        /// As `testdeck gate` names it
        #[arg(hide_possible_values = true)]
        rule: Metric,
        /// Why; it is kept with your name
        #[arg(long)]
        reason: String,
    },
    /// Withdraw a waiver
    Unwaive {
        #[arg(hide_possible_values = true)]
        rule: Metric,
    },
}

pub fn run(cx: &Context, args: Args) -> Result<Exit> {
    let ws = &cx.workspace()?;
    let build = gate::build(ws, args.build.as_deref(), args.commit.as_deref())?;
    let judged = || gate::evaluate(ws, build.clone(), &Request::default());
    let gate = match &args.command {
        None => judged(),
        Some(Command::Waive { rule, reason }) => {
            waivers::waive(ws, &actor(ws), &judged()?, *rule, reason)
        }
        Some(Command::Unwaive { rule }) => waivers::withdraw(ws, &actor(ws), build.clone(), *rule),
    }?;
    show(cx, &gate)?;

    // Changing a waiver has succeeded, whatever the gate then says.
    let has_succeeded = gate.decision == Decision::Pass || args.command.is_some();
    Ok(if has_succeeded { Exit::Done } else { Exit::Failed })
}

#[derive(Serialize)]
struct Violation {
    rule: Metric,
    message: String,
    remedy: String,
    /// Every case, test or finding that counts against the rule.
    at_fault: Vec<String>,
}

#[derive(Serialize)]
struct Shown<'a> {
    passed: bool,
    violations: Vec<Violation>,
    #[serde(flatten)]
    gate: &'a Gate,
}

fn show(cx: &Context, gate: &Gate) -> Result<()> {
    let violations = gate.violations().map(|check| Violation {
        rule: check.metric,
        message: check.message(),
        remedy: check.remedy(),
        at_fault: check.figure.culprits.clone(),
    });
    let shown =
        Shown { passed: gate.decision == Decision::Pass, violations: violations.collect(), gate };
    cx.out.show(&shown, || for_people(gate))
}

fn for_people(gate: &Gate) -> String {
    let row = |mark: &str, rule: &str, text: &str| format!("{mark:<7} {rule:<18} {text}");
    let mut lines = Vec::new();
    for judged in &gate.checks {
        let check = &judged.check;
        let mark = match judged.status {
            Status::Passed => "ok",
            Status::Violated => "FAILED",
            Status::Waived => "waived",
        };
        let text = format!("{} · {}", check.standing(), check.figure.detail);
        lines.push(row(mark, &check.metric.name(), &text));

        let culprits = &check.figure.culprits;
        match judged.status {
            Status::Passed => {}
            Status::Waived => lines.extend(judged.note().map(|note| row("", "", &note))),
            Status::Violated => {
                let shown = culprits.iter().take(AT_FAULT_SHOWN);
                lines.extend(shown.map(|name| row("", "", &text::one_line(name))));
                let more = culprits.len().saturating_sub(AT_FAULT_SHOWN);
                lines.extend(
                    (more > 0).then(|| row("", "", &format!("and {more} more; --json has all"))),
                );
            }
        }
    }
    for (rule, why) in &gate.unchecked {
        lines.push(row("-", &rule.name(), &format!("not checked: {why}")));
    }
    lines.push(gate.summary());
    lines.join("\n")
}

#[derive(clap::Args)]
pub struct FlakyArgs {
    /// How far to look back from the newest result
    #[arg(long, default_value_t = Criteria::default().days)]
    days: u32,
}

pub fn run_flaky(cx: &Context, FlakyArgs { days }: FlakyArgs) -> Result<()> {
    let survey = flaky::survey(&cx.workspace()?, Criteria { days, ..Criteria::default() })?;
    let rows = survey.tests.iter().map(|test| {
        let failed = format!("{} of {}", test.failures, test.attempts);
        [test.status.name().into(), test.test.clone(), failed, test.evidence.clone()]
    });
    cx.out.show(&survey, || match survey.tests.is_empty() {
        true => survey.summary(),
        false => format!(
            "{}\n{}",
            output::table(["", "TEST", "FAILED", "WHY"], rows).trim_end(),
            survey.summary()
        ),
    })
}

#[derive(clap::Subcommand)]
pub enum SecurityCommand {
    /// Read a scanner's SARIF, for the gate
    Import(ImportArgs),
}

#[derive(Serialize)]
struct Imported {
    findings: usize,
    #[serde(flatten)]
    origin: Origin,
}

pub fn run_security(cx: &Context, SecurityCommand::Import(args): SecurityCommand) -> Result<()> {
    let ws = &cx.workspace()?;
    let (files, origin) = args.resolve(cx, ws);
    let findings = security::import(ws, &files, &origin)?;
    cx.out.show(&Imported { findings: findings.len(), origin }, || {
        text::counted(findings.len(), "finding")
    })
}
