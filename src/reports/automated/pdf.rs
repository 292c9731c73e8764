//! A page as a PDF, printed by the browser that is installed.

use std::time::Duration;

use crate::base::actor::Actor;
use crate::base::error::{IoContext, Result, refuse};
use crate::base::project::files::{self, MIB};
use crate::base::workspace::Workspace;
use crate::services::chromium;
use crate::services::jobs::{self, Flow};

const TIMEOUT: Duration = Duration::from_secs(45);

pub fn print(ws: &Workspace, actor: &Actor, html: &str) -> Result<Vec<u8>> {
    let state = ws.project().state_dir();
    let scratch = tempfile::tempdir_in(&state).while_trying("write in", &state)?;
    let [page, pdf] = ["report.html", "report.pdf"].map(|name| scratch.path().join(name));
    files::write_atomically(&page, html)?;
    let mut command = chromium::headless(scratch.path())?;
    command.args([
        "--no-pdf-header-footer".into(),
        format!("--print-to-pdf={}", pdf.display()),
        page.display().to_string(),
    ]);
    command.timeout = Some(TIMEOUT);
    let ending =
        jobs::run(ws, actor, "print a PDF report", &command, |_: &str| Flow::Continue)?.ending;
    if !pdf.is_file() {
        refuse!(IoError, "the browser printed no PDF ({ending}); `testdeck jobs` has its output");
    }
    files::read(&pdf, 512 * MIB)
}
