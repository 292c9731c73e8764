//! The two top lines: screens and agents, then a summary of the screen.

use ratatui::layout::Rect;
use ratatui::style::Modifier;
use unicode_width::UnicodeWidthStr;

use super::team;
use crate::manual::pairing::{AgentPresence, Question};
use crate::tui::action::Action;
use crate::tui::app::App;
use crate::tui::context::{Context, Hit, ScreenId};
use crate::tui::routing::TABS;
use crate::tui::theme::Role;
use crate::tui::widgets::canvas::Canvas;
use crate::tui::widgets::lines::{self, Spans};
use crate::tui::widgets::{SIDE_BY_SIDE, WIDE, marks};

/// The width from which the name fits beside the tabs and their counts.
const NAME_AND_TABS: u16 = 68;
/// Less of what an agent did says nothing.
const SHORTEST_LAST_ACTION: usize = 8;

pub fn draw_tabs(canvas: &mut Canvas<'_>, area: Rect, app: &App) {
    let cx = canvas.cx;
    let has_name = match cx.team {
        Some(_) => area.width >= WIDE,
        None if cx.board.agents.is_empty() => area.width >= NAME_AND_TABS,
        None => area.width >= SIDE_BY_SIDE,
    };
    let mut left = vec![canvas.span(if has_name { " testdeck  " } else { "" }, Role::Strong)];
    for tab in TABS {
        let key = cx.keys.keys(tab.action).first().map(|key| format!("{key} ")).unwrap_or_default();
        let badge = match app.screens.get(tab.id).badge() {
            0 => String::new(),
            count => format!(" {count}"),
        };
        let label = format!(" {key}{}{badge} ", tab.name);
        let span = if app.is_ready && tab.id == cx.screen {
            canvas.span(label, Role::Accent).patch_style(Modifier::REVERSED)
        } else {
            canvas.span(label, Role::Muted)
        };
        let place = Rect { x: lines::width(&left) as u16, width: span.width() as u16, ..area };
        canvas.geometry.add(place, Hit::Action(tab.action));
        left.push(span);
    }

    let room = usize::from(area.width) - 1;
    let right = status(app, room.saturating_sub(lines::width(&left) + 1));
    canvas.print(area, &[lines::spread(left, right, room)]);
}

/// Trouble with the team's server always shows, after whatever else there is room for.
fn status(app: &App, room: usize) -> Spans {
    let Some(trouble) = team::trouble(&app.cx, room) else { return company(app, room) };
    let mut spans = company(app, room.saturating_sub(lines::width(&trouble) + 2));
    spans.extend((lines::width(&spans) > 0).then(|| app.cx.theme.span("  ", Role::Muted)));
    spans.extend(trouble);
    spans
}

/// Shows a long wait, else a question that is out of sight, else who is here.
fn company(app: &App, room: usize) -> Spans {
    let cx = &app.cx;
    if app.is_delayed {
        return lines::clip(vec![cx.theme.span("saving…", Role::Strong)], room);
    }
    let is_out_of_sight =
        cx.screen != ScreenId::Run || app.editor.is_some() || app.overlay.is_some();
    match cx.board.questions.first() {
        Some(question) if is_out_of_sight => open_question(app, question, room),
        _ => {
            let share = if cx.board.agents.is_empty() { room } else { room / 2 };
            let mut spans = team::teammates(cx, share);
            spans.extend(agents(cx, room - lines::width(&spans)));
            spans
        }
    }
}

fn open_question(app: &App, question: &Question, room: usize) -> Spans {
    let key = app.editor.is_none().then(|| format!(" · {}", app.cx.key(Action::Answer)));
    let key = key.unwrap_or_default();
    let forms = [format!("? {} asks{key}", question.actor.name), format!("? asks{key}")];
    let asks = forms.into_iter().find(|form| form.width() <= room).unwrap_or("? asks".into());
    lines::clip(vec![app.cx.theme.span(asks, Role::Agent).patch_style(Modifier::BOLD)], room)
}

/// Shows what each agent last did if that fits, and else only what the latest did.
fn agents(cx: &Context, room: usize) -> Spans {
    let theme = &cx.theme;
    let all = &cx.board.agents;
    let Some(latest) = all.first() else { return Vec::new() };
    let name = |agent: &AgentPresence| {
        theme.span(format!(" {} {}", marks::PRESENT.0, agent.name), Role::Agent)
    };
    let last_action = |agent: &AgentPresence| {
        theme.span(
            agent.last_action.as_ref().map(|did| format!(" {did}")).unwrap_or_default(),
            Role::Muted,
        )
    };

    let mut by_name = Vec::from_iter(all);
    by_name.sort_by_key(|agent| (&agent.name, agent.id.0));
    let in_full: Spans =
        by_name.iter().flat_map(|agent| [name(agent), last_action(agent)]).collect();
    if lines::width(&in_full) <= room {
        return in_full;
    }

    let mut others: Spans =
        by_name.iter().filter(|agent| agent.id != latest.id).map(|agent| name(agent)).collect();
    if lines::width(&others) > room / 2 {
        others = vec![theme.span(format!("+{}", all.len() - 1), Role::Agent)];
    }
    others.push(name(latest));
    if lines::width(&others) + SHORTEST_LAST_ACTION <= room {
        others.push(last_action(latest));
    }
    lines::clip(others, room)
}

pub fn draw_summary(canvas: &mut Canvas<'_>, area: Rect, app: &App) {
    // The summary says what this key starts on the screen, which is not what it starts in the pager.
    if app.pager_awaits(Action::Start) {
        return;
    }
    let room = usize::from(area.width) - 2;
    let (left, right) = app.screen().summary(canvas.cx, room);
    canvas.print(Rect { x: 1, width: room as u16, ..area }, &[lines::spread(left, right, room)]);
}
