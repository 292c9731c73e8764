//! The one text field, and what its text is for.

use crossterm::event::{KeyCode, KeyEvent, KeyModifiers};
use ratatui::style::Style;
use tui_textarea::{TextArea, WrapMode};

use super::{App, Effect, stepped};
use crate::analysis::quality::gate::Gate;
use crate::base::metric::Metric;
use crate::base::project::secrets::Secrets;
use crate::base::text;
use crate::manual::console_state::Subject;
use crate::manual::docs::Passage;
use crate::manual::pairing::Question;
use crate::manual::runs::{AttemptRef, EntryId, EventId, RunId};
use crate::services::knowledge::inventory::Item;
use crate::tui::action::Action;
use crate::tui::theme::Role;

/// The step of an attempt that a note or evidence is bound to.
#[derive(Debug, Clone, Copy, PartialEq)]
pub struct Spot {
    pub run: RunId,
    pub target: AttemptRef,
    pub step: Option<usize>,
}

#[derive(Debug, Clone, Copy, PartialEq)]
pub struct NoteFor {
    pub spot: Spot,
    pub explains: Option<EventId>,
    pub moves_on: bool,
}

#[derive(Debug, Clone, PartialEq)]
pub enum Purpose {
    Note(NoteFor),
    Failures(RunId, Vec<AttemptRef>),
    Bug(Spot),
    BugReference(Spot),
    BugTracker(Spot),
    Destination(RunId),
    Evidence(Spot),
    Assignee(RunId, Vec<EntryId>),
    /// Text that is only kept, since the key before it was refused.
    Draft(Subject),
    Message,
    Answer(Question),
    Filter,
    Command,
    Docs,
    Memory,
    NoteForCase,
    SuiteForCase,
    Case {
        suite: String,
    },
    Environment,
    Build,
    Configurations,
    Charter,
    Minutes {
        mission: String,
    },
    TestPattern,
    Bundle,
    Selector(crate::healing::SuggestionId),
    Import,
    CancelReason(RunId),
    RuleToWaive(Box<Gate>),
    Waiver(Box<Gate>, Metric),
}

impl Purpose {
    /// Prose has a draft and may have several lines; a prompt has neither.
    pub fn subject(&self) -> Option<Subject> {
        Some(match self {
            Self::Note(NoteFor { spot, .. }) => Subject::Note(spot.run, spot.target),
            Self::Failures(run, _) => Subject::Failures(*run),
            Self::Bug(spot) => Subject::Bug(spot.run, spot.target),
            Self::Draft(subject) => *subject,
            Self::Message => Subject::Message,
            Self::Answer(question) => Subject::Answer(question.id),
            Self::Case { .. } => Subject::NewCase,
            Self::Charter => Subject::Charter,
            _ => return None,
        })
    }

    /// What Enter does.
    pub fn verb(&self) -> &'static str {
        match self {
            Self::Note(NoteFor { moves_on: true, .. }) => "save, next case",
            Self::Failures(..) => "fail them",
            Self::Message | Self::Answer(_) => "send",
            Self::Evidence(_) => "attach",
            Self::Filter | Self::Draft(_) => "keep",
            Self::Command | Self::Docs | Self::Memory | Self::NoteForCase => "choose",
            Self::SuiteForCase | Self::Environment | Self::Build | Self::Charter => "next",
            Self::Selector(_) => "check it",
            Self::Minutes { .. } | Self::TestPattern => "start",
            Self::RuleToWaive(_) => "choose",
            Self::Waiver(..) => "waive",
            Self::BugTracker(_) => "file it",
            Self::Destination(_) => "publish",
            Self::Bundle => "merge",
            Self::Import => "preview",
            Self::CancelReason(_) => "cancel the run",
            _ => "save",
        }
    }
}

#[derive(Debug, Clone)]
pub enum Pick {
    Text(String),
    Action(Action),
    Passage(Passage),
    Stored(Item),
    Clipboard,
    Screenshot,
    /// Asks for evidence for another step.
    Elsewhere(Spot),
}

/// A ready answer, listed under the field.
#[derive(Debug, Clone)]
pub struct Offer {
    pub label: String,
    pub detail: String,
    pub pick: Pick,
}

impl Offer {
    pub fn text(text: &str) -> Self {
        Self { label: text.into(), detail: String::new(), pick: Pick::Text(text.into()) }
    }
}

pub struct Editor {
    pub purpose: Purpose,
    pub title: String,
    /// Shown above the field.
    pub preface: String,
    pub area: TextArea<'static>,
    pub offers: Vec<Offer>,
    pub chosen: usize,
}

impl Editor {
    pub fn text(&self) -> String {
        self.area.lines().join("\n")
    }
}

impl App {
    /// Opens the field on the purpose's draft, if there is one.
    pub(super) fn open_editor(
        &mut self,
        purpose: Purpose,
        title: impl Into<String>,
        example: &str,
    ) {
        let mut area = TextArea::default();
        area.set_cursor_line_style(Style::new());
        area.set_wrap_mode(WrapMode::WordOrGlyph);
        area.set_placeholder_text(example);
        area.set_placeholder_style(self.theme[Role::Muted]);
        if let Some(draft) = purpose.subject().and_then(|subject| self.drafts.get(&subject)) {
            area.insert_str(text::printable(draft));
        }
        self.expects_typing = false;
        let (title, preface) = (title.into(), String::new());
        self.editor = Some(Editor { purpose, title, preface, area, offers: Vec::new(), chosen: 0 });
        self.renew_offers();
    }

    /// Pasted text is text, never keys.
    pub(super) fn insert(&mut self, text: &str) {
        let Some(editor) = &mut self.editor else { return };
        // Terminals paste a line break as a carriage return.
        let text = text.replace("\r\n", "\n").replace('\r', "\n");
        match editor.purpose.subject() {
            Some(_) => editor.area.insert_str(text::printable(&text)),
            None => {
                editor.area.insert_str(text::printable(text.trim_matches('\n')).replace('\n', " "))
            }
        };
        self.text_changed();
    }

    pub(super) fn edit(&mut self, key: KeyEvent) {
        self.drop_read_notice();
        let Some(editor) = &mut self.editor else { return };
        let is_prose = editor.purpose.subject().is_some();
        match (key.code, key.modifiers) {
            (KeyCode::Esc, _) => self.leave_editor(),
            (KeyCode::Enter, KeyModifiers::ALT | KeyModifiers::SHIFT)
            | (KeyCode::Char('j'), KeyModifiers::CONTROL)
                if is_prose =>
            {
                self.insert("\n");
            }
            (KeyCode::Enter, _) | (KeyCode::Char('j' | 'm'), KeyModifiers::CONTROL) => {
                self.save_editor()
            }
            (KeyCode::Char('y'), KeyModifiers::CONTROL)
                if matches!(editor.purpose, Purpose::Bug(_)) =>
            {
                let text = Secrets::of(self.ws.project()).hide(&editor.text()).into_owned();
                self.request(Effect::Copy(text));
                self.inform("Sent to the terminal's clipboard.");
            }
            (KeyCode::Char('t'), KeyModifiers::CONTROL)
                if let Purpose::Bug(spot) = editor.purpose =>
            {
                let draft = editor.text();
                self.ask_bug_tracker(spot, draft);
            }
            (KeyCode::Down | KeyCode::Tab | KeyCode::Up | KeyCode::BackTab, _)
                if !editor.offers.is_empty() || editor.purpose == Purpose::Filter =>
            {
                let by = if matches!(key.code, KeyCode::Down | KeyCode::Tab) { 1 } else { -1 };
                editor.chosen = stepped(editor.chosen, by, editor.offers.len());
                if editor.purpose == Purpose::Filter {
                    self.leap(by);
                }
            }
            (KeyCode::Tab, _) if let Purpose::Note(note) = editor.purpose => {
                self.save_editor();
                if self.editor.is_none() {
                    self.ask_evidence_at(note.spot);
                }
            }
            // As in a shell; the field's own meaning is undo.
            (KeyCode::Char('u'), KeyModifiers::CONTROL) => {
                editor.area.delete_line_by_head();
                self.text_changed();
            }
            (KeyCode::Char(c), _) if text::is_unprintable(c) => {}
            _ => {
                if editor.area.input(key) {
                    self.text_changed();
                }
            }
        }
    }

    fn text_changed(&mut self) {
        let Some(editor) = &self.editor else { return };
        let text = editor.text();
        match editor.purpose.subject() {
            Some(subject) => self.set_draft(subject, text),
            None if editor.purpose == Purpose::Filter => self.set_filter(&text),
            None => {}
        }
        self.renew_offers();
    }

    fn leave_editor(&mut self) {
        let Some(editor) = self.editor.take() else { return };
        if editor.purpose == Purpose::Filter {
            self.set_filter("");
        } else if let Some(subject) = editor.purpose.subject() {
            self.tell_of_draft(subject);
        }
    }

    pub(super) fn choose(&mut self, index: usize) {
        if let Some(editor) = &mut self.editor {
            editor.chosen = index;
            self.save_editor();
        }
    }

    fn save_editor(&mut self) {
        let Some(editor) = self.editor.take() else { return };
        let pick = editor.offers.get(editor.chosen).map(|offer| offer.pick.clone());
        let pick = pick.unwrap_or_else(|| Pick::Text(editor.text().trim().to_owned()));
        // What was wrong with the last answer is no longer news.
        self.refusal = None;
        if !self.answer(editor.purpose.clone(), pick) {
            self.editor = Some(editor);
        }
    }
}
