//! The two top lines: screens and agents, then a summary of the screen.

use ratatui::layout::Rect;
use ratatui::style::Modifier;
use unicode_width::UnicodeWidthStr;

use super::canvas::{Canvas, Hit};
use super::lines::{self, Spans};
use super::{SIDE_BY_SIDE, format, marks};
use crate::base::text;
use crate::manual::pairing::{AgentPresence, Screen};
use crate::manual::runs::RunStatus;
use crate::tui::action::Action;
use crate::tui::app::{App, Session};
use crate::tui::theme::Role;

/// The width from which the name fits beside the tabs and their counts.
const NAME_AND_TABS: u16 = 68;
/// Less of what an agent did says nothing.
const SHORTEST_DEED: usize = 8;
const TABS: [(Screen, Action); 5] = [
    (Screen::Run, Action::ShowRun),
    (Screen::Suites, Action::ShowSuites),
    (Screen::Fleet, Action::ShowFleet),
    (Screen::Healing, Action::ShowHealing),
    (Screen::History, Action::ShowHistory),
];

pub fn draw_tabs(canvas: &mut Canvas<'_>, area: Rect) {
    let app = canvas.app;
    let has_name =
        area.width >= SIDE_BY_SIDE || (app.board.agents.is_empty() && area.width >= NAME_AND_TABS);
    let mut left = vec![canvas.span(if has_name { " testdeck  " } else { "" }, Role::Strong)];
    for (screen, action) in TABS {
        let key = app.keys.keys(action).first().map(|key| format!("{key} ")).unwrap_or_default();
        let label = format!(" {key}{}{} ", format::screen_name(screen), badge(app, screen));
        let tab = match app.is_ready && screen == app.screen {
            true => canvas.span(label, Role::Accent).patch_style(Modifier::REVERSED),
            false => canvas.span(label, Role::Muted),
        };
        let place = Rect { x: lines::width(&left) as u16, width: tab.width() as u16, ..area };
        canvas.geometry.add(place, Hit::Action(action));
        left.push(tab);
    }
    let room = usize::from(area.width) - 1;
    let for_agents = room.saturating_sub(lines::width(&left) + 1);
    canvas.print(area, &[lines::spread(left, agents(app, for_agents), room)]);
}

/// How much on a screen waits for the tester.
fn badge(app: &App, screen: Screen) -> String {
    let count = match screen {
        Screen::Fleet => app.fleet.under_way(),
        Screen::Healing => app.healing.pending,
        _ => 0,
    };
    if count > 0 { format!(" {count}") } else { String::new() }
}

/// As much as fits: what each agent last did, else only what the latest did.
fn agents(app: &App, room: usize) -> Spans {
    let (theme, all) = (&app.theme, &app.board.agents);
    if app.is_delayed {
        return lines::clip(vec![theme.span("saving…", Role::Strong)], room);
    }
    if let Some(question) = app.board.questions.first()
        && (app.screen != Screen::Run || app.editor.is_some() || app.overlay.is_some())
    {
        let key = app.editor.is_none().then(|| format!(" · {}", app.keys.hint(Action::Answer)));
        let key = key.unwrap_or_default();
        let in_full = format!("? {} asks{key}", question.actor.name);
        let asks = if in_full.width() <= room { in_full } else { format!("? asks{key}") };
        return lines::clip(vec![theme.span(asks, Role::Agent).patch_style(Modifier::BOLD)], room);
    }
    let Some(latest) = all.first() else { return Vec::new() };
    let name = |agent: &AgentPresence| {
        theme.span(format!(" {} {}", marks::PRESENT.0, agent.name), Role::Agent)
    };
    let deed = |agent: &AgentPresence| {
        theme.span(
            agent.last_action.as_ref().map(|did| format!(" {did}")).unwrap_or_default(),
            Role::Muted,
        )
    };
    let mut by_name = Vec::from_iter(all);
    by_name.sort_by_key(|agent| (&agent.name, agent.id.0));
    let in_full: Spans = by_name.iter().flat_map(|agent| [name(agent), deed(agent)]).collect();
    if lines::width(&in_full) <= room {
        return in_full;
    }
    let mut others: Spans = by_name.iter().filter(|a| a.id != latest.id).map(|a| name(a)).collect();
    if lines::width(&others) > room / 2 {
        others = vec![theme.span(format!("+{}", all.len() - 1), Role::Agent)];
    }
    others.push(name(latest));
    if lines::width(&others) + SHORTEST_DEED <= room {
        others.push(deed(latest));
    }
    lines::clip(others, room)
}

pub fn draw_summary(canvas: &mut Canvas<'_>, area: Rect) {
    let app = canvas.app;
    let room = usize::from(area.width) - 2;
    let (left, right) = match (app.screen, &app.session) {
        (Screen::Run, Some(session)) => run_summary(app, session, room),
        (Screen::Run, None) => return,
        (Screen::Suites, _) => suites_summary(app),
        (Screen::Healing, _) => super::healing::summary(app),
        (Screen::Fleet, _) => super::fleet::summary(app, room),
        (Screen::History, _) => history_summary(app, room),
    };
    canvas.print(Rect { x: 1, width: room as u16, ..area }, &[lines::spread(left, right, room)]);
}

fn run_summary(app: &App, session: &Session, room: usize) -> (Spans, Spans) {
    let (theme, run) = (&app.theme, &session.run);
    let title = theme.span(format::run_title(&run.summary()), Role::Strong);
    let (state, role) = match run.status {
        RunStatus::Paused => ("paused".into(), Role::Alert),
        RunStatus::Running if session.following.is_some() => ("following".into(), Role::Agent),
        RunStatus::Running if session.is_exploratory() => ("exploring".into(), Role::Muted),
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
        return (vec![title], state.into());
    }
    let mut figures =
        vec![theme.span(format!("  {}/{}", run.totals.done(), run.totals.total), Role::Text)];
    figures.extend(format::counts(theme, &run.totals).into_iter().chain(state));
    let free = room.saturating_sub(lines::width(&figures) + 2);
    let bar = free.saturating_sub(title.width() + 1).max(free / 4).min(40);
    let bar = if bar >= 6 { format::progress_bar(theme, &run.totals, bar) } else { Vec::new() };
    (vec![title], [bar, figures].concat())
}

fn next_run_options(app: &App) -> String {
    let options = &app.run_options;
    let configurations = text::non_blank(options.configurations.join(", "));
    let set = [&options.environment, &options.build, &configurations].into_iter().flatten();
    set.map(|value| format!(" · {value}")).collect()
}

fn suites_summary(app: &App) -> (Spans, Spans) {
    let theme = &app.theme;
    let left = app.suites.offer().map(|offer| {
        vec![
            theme.span(format!("{} runs ", app.keys.hint(Action::Start)), Role::Muted),
            theme.span(offer + &next_run_options(app), Role::Strong),
        ]
    });
    let broken = app.suites.catalogue.broken.len();
    let right = (broken > 0).then(|| {
        let (files, key) = (text::counted(broken, "broken file"), app.keys.hint(Action::Problems));
        theme.span(format!("✗ {files} · {key}"), Role::Failed)
    });
    (left.unwrap_or_default(), Vec::from_iter(right))
}

fn history_summary(app: &App, room: usize) -> (Spans, Spans) {
    let (theme, runs) = (&app.theme, &app.history.runs);
    let options = text::non_blank(next_run_options(app)).map(|set| format!("  next run {set}"));
    let options = options.filter(|_| room >= usize::from(SIDE_BY_SIDE));
    let count = theme.span(format!("{}  ", text::counted(runs.len(), "run")), Role::Strong);
    (
        [vec![count], super::quality::verdict(app)].concat(),
        Vec::from_iter(options.map(|options| theme.span(options, Role::Muted))),
    )
}
