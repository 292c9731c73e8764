//! The pages that explain the console: keys and marks, and how to connect an agent.

use super::App;
use crate::tui::action::{Action, Scope};
use crate::tui::context::{Pager, Paragraph};
use crate::tui::routing::TABS;
use crate::tui::theme::Role;
use crate::tui::widgets::marks;

const EDITING_KEYS: [(&str, &str); 3] = [
    ("Enter", "Save"),
    ("Alt-Enter", "Break the line; so does Ctrl-J"),
    ("Esc", "Leave, and keep the draft with its case"),
];

fn row(lead: &str, role: Role, meaning: &str) -> Paragraph {
    Paragraph::new(format!("{lead:<12} "), role, meaning)
}

impl App {
    pub(super) fn read_help(&mut self) {
        let screen = self.cx.screen;
        let offered = Action::ALL.iter().filter(|action| action.scope().covers(self.key_context()));
        let (general, here): (Vec<Action>, Vec<_>) =
            offered.partition(|action| action.scope() == Scope::Everywhere);
        let explain = |action: Action| match self.cx.keys.keys(action) {
            [first, second, ..] => {
                row(&format!("{first} {second}"), Role::Accent, action.meaning())
            }
            _ => row(&self.cx.key(action), Role::Accent, action.meaning()),
        };

        let name = TABS.iter().find(|tab| tab.id == screen).map_or("", |tab| tab.name);
        let mut rows = Vec::from(Paragraph::heading(name));
        rows.extend(here.into_iter().map(explain));
        rows.extend(Paragraph::heading("Everywhere"));
        rows.extend(general.into_iter().map(explain));
        rows.extend(Paragraph::heading("While writing"));
        rows.extend(EDITING_KEYS.map(|(keys, meaning)| row(keys, Role::Accent, meaning)));
        rows.extend(Paragraph::heading("Marks"));
        rows.extend(marks::MARKS.map(|((sign, role), meaning)| row(sign, role, meaning)));
        self.read(Pager::new("Help", rows));
    }

    pub(super) fn read_connecting(&mut self) {
        let command =
            |line: &str| Paragraph { role: Role::Accent, ..Paragraph::new("  ", Role::Text, line) };
        let mut rows = vec![
            Paragraph::plain("In the project's folder, name your agent's client, then restart it:"),
            command("testdeck init --agent claude"),
            Paragraph::styled("  or cursor, vscode, windsurf, roo, codex", Role::Muted),
        ];
        rows.extend(Paragraph::heading("Any other MCP client"));
        rows.extend([
            Paragraph::plain("On stdio, whether or not the console is open:"),
            command("testdeck mcp"),
        ]);
        if let Some(url) = &self.http_url {
            rows.push(Paragraph::plain("Over HTTP, with the bearer token in .testdeck/mcp-token:"));
            rows.push(command(url));
        }
        self.read(Pager::new("Connect an agent", rows));
    }
}
