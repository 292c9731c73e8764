//! Searching and reading the project's docs.

use super::{App, Message, Prompt};
use crate::base::error::{Result, refuse};
use crate::manual::docs::{self, Passage};
use crate::services::formats::markdown;
use crate::tui::action::Action;
use crate::tui::context::{Field, FieldKind, Offer, Pager, Paragraph, Request};
use crate::tui::routing;
use crate::tui::theme::Role;
use crate::tui::worker::Lane;

const LISTED_HITS: usize = 20;

fn offer(hit: docs::Hit) -> Offer {
    let place = hit.passage.heading.as_ref().unwrap_or(&hit.passage.path);
    let label = format!("{place}: {}", hit.snippet);
    let detail = hit.passage.path.rsplit('/').next().unwrap_or_default().to_owned();
    Offer { detail, ..Offer::sending(label, Request::ReadDocs(vec![Ok(hit.passage)])) }
}

fn paragraphs(Passage { path, heading, line, text }: Passage) -> Vec<Paragraph> {
    let mut rows = vec![Paragraph::styled(format!("{path}:{line}"), Role::Muted)];
    rows.extend(heading.map(|heading| Paragraph::styled(heading, Role::Accent)));
    for line in &markdown::unwrapped(&text) {
        let role = if line.starts_with('#') { Role::Strong } else { Role::Text };
        rows.push(Paragraph::styled(line, role));
    }
    rows
}

impl App {
    pub(super) fn ask_docs(&mut self) {
        self.open_editor(
            Field::new(Prompt::Docs, "Search the docs", "choose").kind(FieldKind::Search),
        );
    }

    pub(super) fn search_docs(&mut self, query: String) {
        self.set_offers(Vec::new());
        self.cx.spawn(Lane::Reading, move |ws| {
            let hits = docs::search(ws, &query, LISTED_HITS)?;
            Ok(Message::DocsFound { query, hits })
        });
    }

    /// Hits for anything but the text that is in the field now are dropped.
    pub(super) fn offer_passages(&mut self, query: &str, hits: Vec<docs::Hit>) {
        let Some(editor) = &self.editor else { return };
        let is_search = matches!(editor.field.prompt, routing::Prompt::Shell(Prompt::Docs));
        if is_search && editor.text().trim() == query {
            self.set_offers(hits.into_iter().map(offer).collect());
        }
    }

    pub(super) fn read_best_passage(&mut self, query: String) {
        self.cx.hold_for(move |ws| match docs::search(ws, &query, 1)?.pop() {
            Some(hit) => Ok(Request::ReadDocs(vec![Ok(hit.passage)])),
            None => refuse!(FileNotFound, "the docs have nothing on `{query}`"),
        });
    }

    pub(super) fn read_passages(&mut self, passages: Vec<Result<Passage>>) {
        if passages.is_empty() {
            return self.ask_docs();
        }
        let file = passages.iter().flatten().next().map(|passage| passage.path.clone());
        let mut rows = Vec::new();
        for passage in passages {
            rows.push(Paragraph::plain(""));
            match passage {
                Ok(passage) => rows.extend(paragraphs(passage)),
                Err(error) => rows.push(Paragraph::new("✗ ", Role::Failed, error.message)),
            }
        }
        self.read(Pager { file, action: Some(Action::SearchDocs), ..Pager::new("Docs", rows) });
    }
}
