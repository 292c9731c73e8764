//! `testdeck heal exec` runs tests with healing, and `heal answer` replies to their runtime.

use std::ffi::OsString;
use std::io::{self, Read};

use serde::Serialize;

use super::list;
use crate::base::error::{Code, Error, Result, refuse};
use crate::base::platform::programs;
use crate::base::project::files::MIB;
use crate::base::text;
use crate::cli::{Context, Exit, output};
use crate::healing::Summary;
use crate::healing::live::{self, Conclusion, Execution, Findings, Mode, SWITCH};

const MAX_QUESTION_BYTES: u64 = 64 * MIB;

#[derive(clap::Args)]
pub struct Args {
    /// Exit 0, not 5, when tests passed only through healing
    #[arg(long)]
    allow_healed: bool,
    /// Make suggestions, but let a broken locator fail its test
    #[arg(long, conflicts_with = "allow_healed")]
    suggest_only: bool,
    /// The test command, such as: npx playwright test
    #[arg(required = true, trailing_var_arg = true, value_name = "COMMAND")]
    command: Vec<OsString>,
}

#[derive(Serialize)]
struct Shown<'a> {
    /// It is `None` if a signal ended the command.
    command_exit_code: Option<i32>,
    healing_enabled: bool,
    #[serde(flatten)]
    findings: Option<&'a Findings>,
    suggestions: Vec<Summary>,
}

pub fn run(cx: &Context, args: Args) -> Result<Exit> {
    let Some((program, words)) = args.command.split_first() else {
        refuse!(
            InvalidParams,
            "name the test command, as in `testdeck heal exec -- npx playwright test`"
        );
    };
    let ws = cx.open(cx.project()?)?;
    let mut command = programs::command(program.as_ref(), words, &cx.dir, &[]);
    if cx.out.json {
        command.stdout(io::stderr());
    }

    let mode = if args.suggest_only { Mode::Suggest } else { Mode::Heal };
    let execution = live::exec(&ws, command, mode)?;
    let Execution { status, findings } = &execution;
    let suggestions: Vec<_> =
        findings.iter().flat_map(|found| &found.suggestions).map(Summary::of).collect();
    let shown = Shown {
        command_exit_code: status.code(),
        healing_enabled: findings.is_some(),
        findings: findings.as_ref(),
        suggestions,
    };

    // Standard output belongs to the command, whose reporter may be piped.
    cx.out.show(&shown, String::new)?;
    cx.out.remark(shown.text());
    Ok(match execution.conclusion() {
        Conclusion::Passed => Exit::Done,
        Conclusion::Healed if args.allow_healed => Exit::Done,
        Conclusion::Healed => Exit::NeedsPerson,
        Conclusion::Failed => Exit::Failed,
        Conclusion::NoTests => Exit::NoTests,
    })
}

impl Shown<'_> {
    fn text(&self) -> String {
        let Some(Findings { passed, healed, failed, skipped, fingerprints, notices, .. }) =
            self.findings
        else {
            return format!("testdeck: healing is off ({SWITCH})");
        };

        let mut lines: Vec<_> =
            notices.iter().map(|notice| format!("testdeck: {notice}")).collect();
        lines.push(match passed + healed + failed + skipped {
            0 => "testdeck: saw no test of Playwright Test or cucumber-js".into(),
            _ => format!(
                "testdeck: {passed} passed, {healed} healed, {failed} failed; {} recorded",
                text::counted(*fingerprints, "fingerprint")
            ),
        });

        if !self.suggestions.is_empty() {
            lines.extend([list::text(&self.suggestions), list::WHERE_TO_REVIEW.into()]);
        }
        lines.join("\n")
    }
}

pub fn answer(cx: &Context) -> Result<()> {
    let question =
        serde_json::from_reader(io::BufReader::new(io::stdin().take(MAX_QUESTION_BYTES)));
    let question = question
        .map_err(|cause| Code::InvalidParams.error(format!("unreadable question: {cause}")))?;
    let answer = live::answer(&cx.existing_workspace()?, question)?;
    output::write(&serde_json::to_vec(&answer).map_err(Error::internal)?)
}
