//! The line under the tabs: the run, its progress and the time left.

use crate::manual::runs::RunStatus;
use crate::tui::context::Context;
use crate::tui::screens::run::session::Session;
use crate::tui::theme::Role;
use crate::tui::widgets::format;
use crate::tui::widgets::lines::{self, Spans};

const LEAST_NAME: usize = 6;

pub fn of(cx: &Context, session: &Session, room: usize) -> (Spans, Spans) {
    let theme = &cx.theme;
    let run = &session.run;
    let title_in = |room| theme.span(format::run_title(&run.summary(), room), Role::Strong);
    let (state, role) = match run.status {
        RunStatus::Paused => ("paused".into(), Role::Alert),
        RunStatus::Running if session.following.is_some() => ("following".into(), Role::Agent),
        RunStatus::Running if session.is_exploratory() => ("exploring".into(), Role::Muted),
        RunStatus::Running if run.totals.pending == 0 && run.totals.conflicts > 0 => {
            ("in conflict".into(), Role::Alert)
        }
        RunStatus::Running if run.totals.pending == 0 => ("all done".into(), Role::Passed),
        RunStatus::Running => {
            let left = session.time_left.map(|left| format!("{} left", format::roughly(left)));
            (left.unwrap_or_default(), Role::Muted)
        }
        ended => (ended.name().into(), Role::Accent),
    };
    let state = [
        theme.span(if state.is_empty() { "" } else { "   " }, Role::Text),
        theme.span(state, role),
    ];
    if session.is_exploratory() {
        return (vec![title_in(room.saturating_sub(lines::width(&state) + 1))], state.into());
    }

    let mut figures =
        vec![theme.span(format!("  {}/{}", run.totals.done(), run.totals.total), Role::Text)];
    figures.extend(format::counts(theme, &run.totals).into_iter().chain(state));
    // The environment and the build matter more than the time left and the counts.
    let least = title_in(0).width() + LEAST_NAME;
    while figures.len() > 1 && lines::width(&figures) + least + 2 > room {
        figures.pop();
    }
    let free = room.saturating_sub(lines::width(&figures) + 2);
    let title = title_in(free);
    let bar = free.saturating_sub(title.width() + 1).min(40);
    let bar = if bar >= 6 { format::progress_bar(theme, &run.totals, bar) } else { Vec::new() };
    (vec![title], [bar, figures].concat())
}
