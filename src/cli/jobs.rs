//! `testdeck jobs` lists jobs, cancels one, or prints its output.

use std::path::PathBuf;

use serde::Serialize;

use super::{Context, output};
use crate::base::error::Result;
use crate::base::text;
use crate::services::jobs::{self, Record};

const LISTED: u32 = 30;

#[derive(clap::Args)]
pub struct Args {
    #[command(subcommand)]
    command: Option<Command>,
}

#[derive(clap::Subcommand)]
enum Command {
    /// End a job, whichever process started it
    Cancel {
        /// A job's id or its first digits
        job: String,
    },
    /// Print a job's output
    Log {
        /// A job's id or its first digits
        job: String,
    },
}

#[derive(Serialize)]
struct Log {
    path: PathBuf,
    output: String,
}

pub fn run(cx: &Context, args: Args) -> Result<()> {
    let ws = &cx.existing_workspace()?;
    match args.command {
        None => {
            let jobs = jobs::recent(ws, LISTED)?;
            let header = ["JOB", "STARTED", "STATE", "TIME", "BY", "WHAT", "RESULT"];
            cx.out.show(&jobs, || output::table(header, jobs.iter().map(row)))
        }
        Some(Command::Cancel { job }) => {
            let job = jobs::find(ws, &job)?;
            jobs::cancel_unless_ended(ws, &job)?;
            cx.out.show(&job, || format!("Cancelling {}", job.title))
        }
        Some(Command::Log { job }) => {
            let id = jobs::find(ws, &job)?.id;
            let output = text::without_escapes(&jobs::read_tail(ws.project(), id, u64::MAX)?);
            let log = Log { path: jobs::log_path(ws.project(), id), output };
            cx.out.show(&log, || log.output.clone())
        }
    }
}

fn row(job: &Record) -> [String; 7] {
    [
        job.id.short(),
        output::local_time(job.created_at),
        job.state.name().into(),
        job.duration().map(text::elapsed).unwrap_or_default(),
        job.actor.to_string(),
        job.title.clone(),
        job.summary.clone().unwrap_or_default(),
    ]
}
