//! `testdeck author` writes the cases for a work item, and `testdeck webhook` does so on a change.

use std::net::SocketAddr;
use std::path::PathBuf;

use serde::Serialize;

use super::Context;
use super::output::{self, table};
use crate::authoring::{self, Authored, Automation, Options, Target};
use crate::base::error::{Error, Result};
use crate::base::text;
use crate::codegen::playwright::Capture;
use crate::trackers::webhook::Webhook;
use crate::trackers::{ItemRef, Outcome};

#[derive(clap::Args)]
pub struct Args {
    /// AB#12 in Azure DevOps, SHOP-12 in Jira, or a Markdown story's name or path
    item: String,
    /// Write the cases for a feature itself, not for one of its stories
    #[arg(long)]
    confirm: bool,
    #[command(flatten)]
    writing: WritingArgs,
}

#[derive(clap::Args)]
struct WritingArgs {
    /// Where the cases go [default: with the item's other cases, else named after it]
    #[arg(long)]
    suite: Option<String>,
    /// Write only to the project, and nothing to the tracker
    #[arg(long)]
    local: bool,
    /// Draft from the criteria, though a model is configured
    #[arg(long)]
    no_model: bool,
    /// Go on to Playwright code, in this folder
    #[arg(long, value_name = "DIR", requires = "page")]
    helix: Option<PathBuf>,
    /// A page for that code: an address, a path below APP_BASE_URL, or saved HTML
    #[arg(long, requires = "helix")]
    page: Vec<String>,
    /// Replace generated files that have other content
    #[arg(long, requires = "helix")]
    overwrite: bool,
}

fn absolute(cx: &Context, typed: impl AsRef<std::path::Path>) -> PathBuf {
    let path = cx.dir.join(typed);
    std::path::absolute(&path).unwrap_or(path)
}

impl WritingArgs {
    fn options(self, cx: &Context, is_confirmed: bool) -> Options {
        let target = Target { suite: self.suite, is_confirmed, is_local: self.local };
        let capture = |page: String| Capture::of_file_or_url(absolute(cx, &page), page);
        let automation = self.helix.map(|root| Automation {
            helix_root: absolute(cx, root),
            pages: self.page.into_iter().map(capture).collect(),
            may_overwrite: self.overwrite,
        });
        Options { target, is_without_model: self.no_model, automation }
    }
}

pub fn run(cx: &Context, args: Args) -> Result<()> {
    let ws = &cx.workspace()?;
    let file = Some(absolute(cx, &args.item)).filter(|path| path.is_file());
    let name = file.map_or(args.item, |path| path.to_string_lossy().into());
    let item = ItemRef::resolve(ws.project(), &name)?;
    let done = authoring::author(ws, &item, &args.writing.options(cx, args.confirm))?;
    cx.out.show(&done, || listing(&done))?;
    print_remarks(cx, &done);
    Ok(())
}

fn print_remarks(cx: &Context, done: &Authored) {
    for criterion in &done.created.uncovered_criteria {
        let wording = text::one_line(&criterion.text);
        cx.out.remark(format!("no case covers {}: {wording}", criterion.id));
    }
    for warning in &done.created.warnings {
        cx.out.remark(warning);
    }
    for warning in done.feature.iter().flat_map(|feature| &feature.warnings) {
        cx.out.remark(&warning.message);
    }

    if let Some(code) = &done.code {
        for warning in &code.warnings {
            cx.out.remark(warning);
        }
        for pending in &code.unmapped_steps {
            cx.out.remark(format!(
                "pending, line {}: {}: {}",
                pending.line, pending.step, pending.reason
            ));
        }
    }
    if done.model.is_none() && !done.created.cases.is_empty() {
        cx.out.remark(
            "No model was asked, so these are drafts: finish them, and remove the tag `draft`.",
        );
    }
}

fn listing(done: &Authored) -> String {
    let rows = done.created.cases.iter().map(|case| {
        let known = if case.outcome == Outcome::Existing { "already there" } else { "" };
        let tracker_id = case.tracker_case.as_ref().map(|link| link.id.clone());
        let path = case.path.clone().unwrap_or_default();
        [path, tracker_id.unwrap_or_default(), text::shortened(&case.title, 70), known.into()]
    });
    let feature =
        done.feature.as_ref().and_then(|feature| feature.path.as_deref()).unwrap_or_default();
    let code = done.code.as_ref().map(|code| {
        let mapped = text::counted(code.mapped_steps, "step");
        let pending = code.unmapped_steps.len();
        let root = &code.helix_root;
        let profile = &code.profile;
        format!(
            "\n{root}: {mapped} in code, {pending} pending; `npm test -- -p {profile}` runs them"
        )
    });
    let code = code.unwrap_or_default();
    format!(
        "{}\n{}{feature}{code}",
        done.headline(),
        table(["FILE", "TRACKER", "TITLE", "NOTE"], rows)
    )
}

#[derive(clap::Args)]
pub struct WebhookArgs {
    /// The address and port to serve on
    #[arg(long, value_name = "ADDRESS", default_value = "127.0.0.1:8787")]
    listen: SocketAddr,
    /// Act when an item enters one of these [default: any state that does not end it]
    #[arg(long, value_name = "STATE,…", value_delimiter = ',')]
    state: Vec<String>,
    #[command(flatten)]
    writing: WritingArgs,
}

#[derive(Serialize)]
struct Listening<'a> {
    url: &'a str,
}

#[derive(Serialize)]
struct Failure<'a> {
    item: ItemId<'a>,
    error: &'a Error,
}

#[derive(Serialize)]
struct ItemId<'a> {
    id: &'a str,
}

/// Prints one line, as JSON or in words.
fn print_line(cx: &Context, data: &impl Serialize, words: &str) -> Result<()> {
    let line = if cx.out.json {
        text::defuse_json(&serde_json::to_string(data).map_err(Error::internal)?)
    } else {
        text::one_line(words)
    };
    output::write(format!("{line}\n").as_bytes())
}

pub fn serve(cx: &Context, args: WebhookArgs) -> Result<()> {
    let ws = &cx.existing_workspace()?;
    let options = args.writing.options(cx, false);
    let webhook = Webhook::listen(ws, args.listen, args.state)?;
    let url = format!("http://{}/webhook", webhook.address);
    print_line(cx, &Listening { url: &url }, &format!("Listening at {url}/ado and {url}/jira"))?;

    webhook.work(|item| {
        let done = authoring::author(ws, item, &options);
        // A closed output must not make the delivery fail.
        let _ = match &done {
            Ok(done) => print_line(cx, done, &done.headline()),
            Err(error) => {
                let failure = Failure { item: ItemId { id: &item.id }, error };
                print_line(cx, &failure, &format!("{}: {error}", item.id))
            }
        };
        done.map(|done| done.headline())
    })
}
