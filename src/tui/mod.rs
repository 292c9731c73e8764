//! The tester's door: the console.
//!
//! `screens` has a folder for each screen, and `routing` lists them. `app` is the shell around
//! them, `context` is what they share, and `widgets` is what they draw with.

#![allow(clippy::large_enum_variant, reason = "a message is moved once and never stored in bulk")]

mod action;
mod app;
mod context;
mod event_loop;
mod graphics;
pub mod import_flags;
mod keymap;
mod outside;
mod routing;
mod screens;
mod terminal;
#[cfg(test)]
mod tests;
mod theme;
mod widgets;
mod worker;

use std::io::{self, IsTerminal, Write};
use std::time::Duration;

use tokio::sync::mpsc;

use self::app::App;
use self::keymap::Keymap;
use self::theme::Theme;
use self::worker::Message;
use crate::base::error::{Code, Result, refuse};
use crate::base::project::Project;
use crate::manual::cases;
use crate::mcp;
use crate::setup::recovery;
use crate::setup::second_copy::Pace;
use crate::team;

/// How long quitting waits for the team's server.
const LAST_EXCHANGE: Duration = Duration::from_secs(3);

/// Opens the console, and returns when the tester leaves it.
pub fn run(project: Project) -> Result<()> {
    if !io::stdout().is_terminal() || !io::stdin().is_terminal() {
        refuse!(InvalidParams, "the console needs a terminal; see `testdeck --help` for commands");
    }
    let keys = Keymap::load()?;
    let theme = Theme::load(project.user_settings())?;
    let opened = recovery::open(project, Pace::Console)?;
    let ws = opened.ws.clone();
    let (sender, messages) = mpsc::unbounded_channel();
    let changes = ws.changes();
    let mut app = App::new(ws.clone(), keys, theme, sender.clone());
    app.cx.graphics = graphics::Graphics::of_terminal();
    app.warn_later(opened.check());

    let files = sender.clone();
    let watch = cases::watch(&ws, move || {
        // Nobody listens once the console has closed.
        let _ = files.send(Message::FilesChanged);
    });
    let _watch = watch.inspect_err(|error| app.cx.warn(&error.message));
    let server = ws.project().settings().mcp.http.then(|| mcp::serve_http(ws.clone()));
    match &server {
        Some(Ok(server)) => app.http_url = Some(server.url()),
        Some(Err(error)) => app.cx.warn(&error.message),
        None => {}
    }

    let outcome = event_loop::run(&mut app, sender, messages, changes);
    crate::services::jobs::end_own(&ws);
    crate::replay::close_browsers(&ws);
    if let Some(team) = &opened.team {
        team.finish_within(LAST_EXCHANGE);
        if let Some(unsent) = team::standing(&ws)?.and_then(|standing| standing.unsent_words()) {
            let advice =
                "they go to the team when testdeck is next used, or with `testdeck team sync`";
            let _ = writeln!(io::stderr(), "{unsent}; {advice}");
        }
    }
    // The second copy catches up before the process ends.
    opened.check()();
    outcome.map_err(|cause| Code::IoError.error(format!("the terminal failed: {cause}")))?;
    app.unseen_refusal().map_or(Ok(()), Err)
}
