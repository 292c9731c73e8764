//! The Suites screen: browsing the catalogue, and choosing what to run.

mod actions;
mod catalogue;
mod editing;
mod impact;
mod import_preview;
mod importing;
mod loading;
mod messages;
mod saving;
mod state;
mod view;

use ratatui::layout::Rect;

pub use self::editing::edit_text;
pub use self::messages::{Message, Prompt};
pub use self::state::Suites;
use crate::analysis::impact::Changes;
use crate::base::error::{Code, Result};
use crate::base::text;
use crate::manual::cases::edit::Edit;
use crate::manual::cases::{self, Case, suites};
use crate::manual::import;
use crate::tui::action::{Action, KeyContext};
use crate::tui::context::{Context, Offer, completions};
use crate::tui::screens::{Happening, Move, Screen};
use crate::tui::widgets::canvas::Canvas;
use crate::tui::widgets::hints::Hints;
use crate::tui::widgets::lines::Spans;

const FILTER_EXAMPLE: &str = "words, tag:smoke, priority:high, or any FIELD:VALUE";

impl Screen for Suites {
    type Message = Message;
    type Prompt = Prompt;

    fn perform(&mut self, cx: &mut Context, action: Action) -> bool {
        if let Some(preview) = &mut self.import {
            return preview.perform(cx, action)
                || self
                    .import
                    .take_if(|_| matches!(action, Action::Back | Action::Quit))
                    .is_some();
        }
        match action {
            Action::Start => self.start_listed(cx, None),
            Action::StartNamed => self.ask_run_name(cx),
            Action::ReadCase => self.toggle_reading(),
            Action::Unfold => self.unfold(),
            Action::Fold => self.fold(),
            Action::SaveSelection => self.ask_selection_name(cx),
            Action::GateScope => self.make_gate_scope(cx),
            Action::SetPriority | Action::SetTags | Action::MoveCases => self.ask_edit(cx, action),
            Action::EditCase if let Some(case) = self.current() => edit_text(cx, case.key.clone()),
            Action::Undo => return self.undo_edit(cx),
            Action::OtherPane => self.is_on_cases = !self.is_on_cases,
            Action::NewCase => self.write_case(cx),
            Action::Import => importing::ask(cx, ""),
            Action::Problems => self.read_problems(cx),
            Action::Impact => impact::analyse(cx, Changes::Latest, None),
            Action::ImpactSince => impact::ask(cx),
            Action::Select => self.select(),
            Action::SelectAll => self.select_listed(),
            Action::Filter => {
                self.is_on_cases = true;
                self.is_reading = false;
                cx.ask_filter(FILTER_EXAMPLE, &self.query);
            }
            Action::Open => self.edit_case_file(cx),
            Action::Docs => self.read_docs(cx),
            Action::Back => self.back(),
            _ => return false,
        }
        true
    }

    fn go(&mut self, cx: &mut Context, movement: Move) {
        if let Some(preview) = &mut self.import {
            return preview.go(cx, movement);
        }
        if let Move::Wheel(list, _) | Move::Click(list, _) = movement {
            self.is_on_cases = list == view::CASES;
        }
        match movement {
            Move::Page(by) if self.shows_only_the_case() => {
                self.top = cx.geometry.scrolled(self.top, by)
            }
            Move::Cursor(by) | Move::List(by) | Move::Page(by) | Move::Wheel(_, by) => {
                self.move_by(by)
            }
            Move::Click(_, row) => self.move_to(row),
            Move::Text(by) => self.top = cx.geometry.scrolled(self.top, by),
            Move::ClickText(_) => {}
        }
    }

    fn set_filter(&mut self, query: &str) {
        self.set_query(query);
    }

    fn receive(&mut self, cx: &mut Context, message: Message) {
        match message {
            Message::Indexed(indexed) => self.take_indexed(cx, indexed),
            Message::Checked(checked) => self.take_checked(cx, checked),
            Message::Reveal(key, catalogue) => self.go_to_case(cx, &key, catalogue),
            Message::Preview(sheet) => self.preview = sheet,
            Message::SearchReady(built) => self.take_index(cx, built),
            Message::Results(outcomes) => self.take_results(cx, outcomes),
            Message::Saved(name, catalogue) => self.show_saved(cx, &name, catalogue),
            Message::TextRead(open) => editing::show_text(cx, open),
            Message::TextRefused { open, text, error } => {
                editing::reopen_text(cx, open, text, &error)
            }
            Message::Edited { edited, catalogue, draft } => {
                draft.into_iter().for_each(|subject| cx.drafts.clear(subject));
                self.take_edited(cx, edited, catalogue);
            }
            Message::EditUndone(count, catalogue) => {
                self.take_catalogue(cx, catalogue);
                cx.inform(format!("Undid the change to {}.", text::counted(count, "case")));
            }
            Message::Continue(run) => actions::continue_run(cx, run),
            Message::CaseWritten(case) => actions::show_written(cx, case),
            Message::Impact(news) => impact::receive(cx, news),
            Message::ImportRefused { typed, error } => {
                importing::ask(cx, &typed);
                cx.refuse(&error);
            }
            Message::ImportPrepared(preview) => {
                self.import = Some(preview.continuing(self.import.take()))
            }
            Message::Imported { tally, first } => {
                self.import = None;
                cx.inform(format!("Imported: {tally}"));
                if let Some(key) = first {
                    loading::reveal(cx, key);
                }
            }
        }
    }

    fn offers(&self, _cx: &mut Context, prompt: &Prompt, typed: &str) -> Vec<Offer> {
        match prompt {
            Prompt::SuiteForCase | Prompt::Suite(_) => completions(typed, self.suite_names()),
            Prompt::Priority(_) => editing::priorities_like(typed),
            Prompt::ColumnRole => import_preview::roles_like(typed),
            _ => Vec::new(),
        }
    }

    fn answer(&mut self, cx: &mut Context, prompt: Prompt, text: String) -> bool {
        self.take_answer(cx, prompt, text).inspect_err(|error| cx.refuse(error)).is_ok()
    }

    fn notice(&mut self, cx: &mut Context, happening: Happening) {
        match happening {
            Happening::Started => {
                self.results_reload.want();
                self.load_catalogue(cx);
            }
            Happening::Entered => {
                self.previewed = None;
                self.results_reload.want();
            }
            Happening::FilesChanged => self.refresh_catalogue(cx),
            Happening::StoreChanged => self.results_reload.want(),
            Happening::CasesChanged | Happening::Tick => {}
        }
    }

    fn settle(&mut self, cx: &mut Context) {
        self.load_preview(cx);
        self.load_results(cx);
        self.load_index(cx);
    }

    fn draw(&self, canvas: &mut Canvas<'_>, area: Rect) {
        match &self.import {
            Some(preview) => preview.draw(canvas, area),
            None => view::draw(canvas, area, self),
        }
    }

    fn summary(&self, cx: &Context, room: usize) -> (Spans, Spans) {
        match &self.import {
            Some(preview) => (preview.summary(cx), Vec::new()),
            None => view::summary(cx, self, room),
        }
    }

    fn hints(&self) -> Hints {
        use Action::*;
        if let Some(preview) = &self.import {
            return preview.hints();
        }
        if self.offer().is_none() && self.query.is_empty() {
            return Hints::of(&[NewCase, Import, Explore, Quit]);
        }
        let hints = if self.shows_only_the_case() {
            Hints::of(&[ReadCase, PageDown, Down, EditCase, Links, Select])
                .call(ReadCase, "lists")
                .call(Down, "next case")
        } else if !self.selection.is_empty() {
            Hints::of(&[Start, SaveSelection, SetPriority, SetTags, MoveCases, StartNamed, Back])
        } else if self.is_on_cases {
            Hints::of(&[
                Start,
                ReadCase,
                Filter,
                Select,
                EditCase,
                SaveSelection,
                RunOptions,
                OtherPane,
                SetPriority,
                SetTags,
                MoveCases,
                Open,
                NewCase,
                Docs,
                Quit,
            ])
        } else {
            Hints::of(&[
                Start,
                Filter,
                Unfold,
                RunOptions,
                SaveSelection,
                StartNamed,
                Select,
                Impact,
                NewCase,
                Import,
                Explore,
                Quit,
            ])
        };
        hints.call(Open, "file").call(Unfold, "open")
    }

    fn own_keys(&self) -> Option<KeyContext> {
        self.import.as_ref().map(|_| KeyContext::ImportPreview)
    }

    fn is_loading(&self) -> bool {
        !self.is_loaded || self.awaits_index()
    }

    fn shown_case(&self) -> Option<&Case> {
        self.preview.as_ref().map(|sheet| &sheet.case)
    }
}

impl Suites {
    fn take_answer(&mut self, cx: &mut Context, prompt: Prompt, text: String) -> Result<()> {
        match prompt {
            Prompt::RunName => self.start_listed(cx, text::non_blank(text)),
            Prompt::Configurations(new) => saving::ask_assignees(cx, new, &text),
            Prompt::Assignees(new) => saving::save(cx, new, &text),
            Prompt::Text(open) => self.save_text(cx, open, text),
            Prompt::DiscardText(open) => editing::discard_text(cx, &open),
            Prompt::Impact => impact::answer(cx, &text)?,

            _ if text.is_empty() => {}
            Prompt::SuiteForCase => {
                suites::check_name(&text)?;
                actions::write_case_in(cx, text);
            }
            Prompt::Case { suite } => actions::save_case(cx, &suite, &text),
            Prompt::Import => importing::show_preview(cx, text),
            Prompt::ColumnRole => {
                let role = import::Field::named(&text)
                    .map_err(|cause| Code::InvalidParams.error(cause))?;
                self.import.iter().for_each(|preview| preview.choose(cx, role));
            }
            Prompt::SelectionName(new) => self.ask_configurations(cx, new, text),
            Prompt::Priority(keys) => {
                let priority = cases::parse_priorities(&[text])?.remove(0);
                self.apply_edit(cx, keys, Edit::Priority(priority));
            }
            Prompt::Tags(keys) => self.apply_edit(cx, keys, Edit::of_tags(&text)),
            Prompt::Suite(keys) => {
                suites::check_name(&text)?;
                self.apply_edit(cx, keys, Edit::Suite(text));
            }
        }
        Ok(())
    }
}
