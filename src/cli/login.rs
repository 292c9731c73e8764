//! `testdeck login` signs in to Jira, or checks a tracker's credentials.

use serde::Serialize;

use super::{Context, output};
use crate::base::error::Result;
use crate::trackers::{self, Login, Service};

#[derive(clap::Args)]
pub struct Args {
    /// Jira signs in through a browser, unless it has an API token; the others are only checked
    #[arg(default_value = "jira", ignore_case = true)]
    tracker: Service,
    /// Only check the credentials that there are
    #[arg(long)]
    check: bool,
    /// Delete the stored sign-in to Jira
    #[arg(long, conflicts_with_all = ["check", "tracker"])]
    forget: bool,
    /// Print the address without opening a browser
    #[arg(long)]
    no_open: bool,
}

#[derive(Serialize)]
struct Forgotten {
    deleted: bool,
}

#[derive(Serialize)]
struct SignedIn<'a> {
    tracker: Service,
    account: &'a str,
}

pub fn run(cx: &Context, args: Args) -> Result<()> {
    let ws = &cx.workspace()?;
    if args.forget {
        let was_there = trackers::log_out(ws.project())?;
        let words = if was_there { "The sign-in is deleted." } else { "There was no sign-in." };
        return cx.out.show(&Forgotten { deleted: was_there }, || words.into());
    }

    if args.tracker == Service::Jira && !args.check && trackers::uses_login(ws.project()) {
        let login = Login::begin(ws.project())?;
        output::to_stderr(&format!("Sign in at {}", login.url));
        if !args.no_open {
            let url = login.url.clone();
            std::thread::spawn(move || crate::base::platform::open_outside(url.as_ref()));
        }
        login.finish(ws.project())?;
    }

    let account = trackers::whoami(ws, args.tracker)?;
    let words = || format!("{} knows you as {account}", args.tracker.title());
    cx.out.show(&SignedIn { tracker: args.tracker, account: &account }, words)
}
