//! The keys that matter now, most useful first, as many as fit.

use ratatui::layout::Rect;
use ratatui::text::Line;

use crate::tui::action::Action::{self, *};
use crate::tui::app::editor::Editor;
use crate::tui::app::{App, Overlay};
use crate::tui::context::{FieldKind, Hit};
use crate::tui::theme::Role;
use crate::tui::widgets::canvas::Canvas;
use crate::tui::widgets::hints::Hints;
use crate::tui::widgets::lines;

struct Hint {
    key: String,
    label: &'static str,
    action: Option<Action>,
}

fn for_overlay(overlay: &Overlay) -> Hints {
    match overlay {
        Overlay::Gallery(_) => Hints::plain(&[Down, Up, Open, RemoveEvidence, PageDown, Back])
            .call(Down, "next")
            .call(Up, "previous"),
        Overlay::Team { .. } => Hints::plain(&[Down, Up, Back]),
        Overlay::Pager(pager) => {
            let mut actions = vec![Down, Up];
            actions.extend(pager.file.is_some().then_some(Open));
            actions.extend(pager.action);
            actions.extend([PageDown, Back]);
            Hints::plain(&actions)
        }
    }
}

fn for_screen(app: &App) -> Vec<Hint> {
    let keys = &app.cx.keys;
    let Hints(offered) = app.overlay.as_ref().map_or_else(|| app.screen().hints(), for_overlay);
    let hint = |(action, label): (Action, &'static str)| {
        let key = keys.keys(action).first().or(keys.keys(Palette).first())?;
        Some(Hint { key: key.to_string(), label, action: Some(action) })
    };
    offered.into_iter().filter_map(hint).collect()
}

fn for_editor(editor: &Editor) -> Vec<Hint> {
    let field = &editor.field;
    let hint = |key: &str, label| Hint { key: key.into(), label, action: None };
    let is_document = field.kind == FieldKind::Document;
    let mut hints = vec![hint(if is_document { "Ctrl-S" } else { "Enter" }, field.verb)];
    for shortcut in &field.shortcuts {
        hints.push(hint(&shortcut.key.to_string(), shortcut.label));
    }
    if editor.has_list() {
        hints.push(hint("↑↓", "move"));
    }
    if field.is_prose() && !is_document {
        hints.push(hint("Ctrl-J", "new line"));
    }
    let leaving = match field.kind {
        FieldKind::Filter => "clear",
        _ if field.is_prose() => "keep draft",
        _ => "back",
    };
    hints.push(hint("Esc", leaving));
    hints
}

pub fn draw(canvas: &mut Canvas<'_>, area: Rect, app: &App) {
    let mut hints = app.editor.as_ref().map_or_else(|| for_screen(app), for_editor);
    let width = |hints: &[Hint], gap: usize| -> usize {
        hints.iter().map(|hint| hint.key.chars().count() + 1 + hint.label.len() + gap).sum()
    };
    // The last one, help or the way out, always stays.
    while hints.len() > 1 && width(&hints, 2) > usize::from(area.width) + 1 {
        hints.remove(hints.len() - 2);
    }

    let gap = if width(&hints, 3) <= area.width.into() { "   " } else { "  " };
    let mut spans = vec![canvas.span(" ", Role::Text)];
    for Hint { key, label, action } in hints {
        let hint = [canvas.span(key, Role::Accent), canvas.span(format!(" {label}"), Role::Text)];
        if let Some(action) = action {
            let x = lines::width(&spans) as u16;
            let width = lines::width(&hint) as u16;
            canvas.geometry.add(Rect { x, width, ..area }, Hit::Action(action));
        }
        spans.extend(hint.into_iter().chain([canvas.span(gap, Role::Text)]));
    }
    canvas.print(area, &[Line::from(spans)]);
}
