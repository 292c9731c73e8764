//! The Run screen: working through the cases of one run.

mod assigning;
mod attaching;
mod browser;
mod bugs;
mod commit;
mod filing;
mod following;
mod hints;
mod keys;
mod lifecycle;
mod messages;
mod moving;
mod notes;
mod opening;
mod outputs;
mod reading;
mod recording;
mod session;
mod sheets;
mod state;
mod undo;
mod view;

use ratatui::layout::Rect;

pub use self::messages::{Message, Opened, Prompt};
pub use self::opening::start;
use self::session::Arrival;
pub use self::session::Session;
pub use self::state::RunScreen;
use crate::manual::cases::Case;
use crate::manual::runs::{Change, EntryId};
use crate::tui::action::Action;
use crate::tui::context::{Context, Offer, Request};
use crate::tui::screens::{Happening, Move, Screen};
use crate::tui::widgets::canvas::Canvas;
use crate::tui::widgets::hints::Hints;
use crate::tui::widgets::lines::Spans;

impl Screen for RunScreen {
    type Message = Message;
    type Prompt = Prompt;

    fn perform(&mut self, cx: &mut Context, action: Action) -> bool {
        self.take_action(cx, action)
    }

    fn go(&mut self, cx: &mut Context, movement: Move) {
        match movement {
            Move::Cursor(by) => self.change_step(cx, by),
            Move::Page(by) if cx.geometry.has_more_text() => self.scroll(cx, by),
            Move::List(by) | Move::Page(by) | Move::Wheel(_, by) => self.change_case(by),
            Move::Text(by) => self.scroll(cx, by),
            Move::Click(_, entry) => self.jump(EntryId(entry), Arrival::ByHand),
            Move::ClickText(step) => {
                if let Some(session) = self.at_work() {
                    session.set_step(step);
                }
            }
        }
    }

    fn set_filter(&mut self, query: &str) {
        if let Some(session) = &mut self.session {
            session.set_query(query);
        }
    }

    fn receive(&mut self, cx: &mut Context, message: Message) {
        match message {
            Message::Started(started) => self.enter_started(cx, started),
            Message::Opened(opened) => self.enter(cx, opened),
            Message::Announced(opened) => {
                if self.session.is_none() {
                    self.begin_session(cx, opened);
                }
            }
            Message::Followed(opened) => self.follow_into(cx, opened),
            Message::Estimated(run, estimates) => {
                if let Some(session) = self.session_of(run) {
                    session.set_estimates(estimates);
                }
            }
            Message::Sheets(run, sheets) => self.take_sheets(cx, run, sheets),
            Message::Committed(commit) => self.end_commit(cx, commit),
            Message::Revised(run, target, revision) => {
                self.retest_edited(cx, run, target, revision)
            }
            Message::NextCase(next) => self.move_on_to(cx, next),

            Message::AskEvidence(spot) => self.ask_evidence_at(cx, spot),
            Message::Attach(spot, source) => attaching::attach(cx, spot, source),
            Message::Fetched { spot, was_command, evidence } => {
                cx.commands_running -= usize::from(was_command);
                self.record_evidence(cx, spot, evidence);
            }
            Message::Pasted(text) => {
                self.write_note(cx);
                cx.send(Request::Insert(text));
            }

            Message::BugSaved(spot, path) => bugs::tell_of_saving(cx, spot, &path),
            Message::BugFiled { subject, draft, sent } => {
                filing::end_filing(cx, subject, &draft, &sent)
            }
            Message::Trackers(spot, offers) => filing::ask_tracker(cx, spot, offers),
            Message::Published(sent) => filing::tell_of(cx, &sent, "Published"),

            Message::Produce(run, output) => outputs::produce(cx, run, output),
            Message::EvidenceFetched(run, promise) => commit::write_reports(cx, run, promise),
            Message::ReportsWritten(html) => commit::tell_of_reports(cx, &html),
            Message::OpenReport(html) => cx.open_outside(html),
            Message::Merged(merged) => lifecycle::tell_of_merge(cx, &merged),
            Message::CaseFiles(cases) => keys::edit_case_files(cx, cases),
            Message::Browser(news) => self.hear_from_browser(cx, news),
            Message::AutomationStarted(jobs) => assigning::tell_of_automation(cx, jobs),
        }
    }

    fn offers(&self, cx: &mut Context, prompt: &Prompt, typed: &str) -> Vec<Offer> {
        match prompt {
            Prompt::Evidence(spot) if typed.is_empty() => self.offer_evidence(cx, *spot),
            Prompt::Assignee(..) => self.assignees_like(cx, typed),
            Prompt::NoteForCase => self.notes_like(typed),
            Prompt::RerunStatuses(_) => lifecycle::statuses_like(typed),
            _ => Vec::new(),
        }
    }

    fn answer(&mut self, cx: &mut Context, prompt: Prompt, text: String) -> bool {
        match prompt {
            Prompt::Note(note) => return self.save_note(cx, note, text),
            Prompt::NoteThenEvidence(note) => {
                cx.notices.refusal = None;
                if !self.save_note(cx, note, text.trim().to_owned()) {
                    return false;
                }
                self.ask_evidence_at(cx, note.spot);
            }
            Prompt::Failures(run, verdict) => return self.save_failures(cx, run, verdict, text),
            Prompt::Evidence(spot) => attaching::attach(cx, spot, attaching::typed_source(text)),
            Prompt::Assignee(run, entries) => self.assign(cx, run, entries, text),
            Prompt::Minutes { mission } => return opening::explore(cx, mission, &text),
            Prompt::CancelReason(run) => {
                return self.submit(cx, run, Change::Cancel { reason: Some(text) });
            }

            // The editor stays open after these.
            Prompt::PasteIntoNote(spot) => {
                attaching::paste_into_note(cx, spot, text);
                return false;
            }
            Prompt::CopyBug => {
                bugs::copy(cx, &text);
                return false;
            }
            Prompt::BugToTracker(spot) => {
                filing::find_trackers(cx, spot, text);
                return false;
            }

            _ if text.is_empty() => {}
            Prompt::NoteForCase => notes::begin_case(cx, &text),
            Prompt::Bug(spot) => bugs::save(cx, spot, text),
            Prompt::BugTracker(spot) => return filing::file_bug(cx, spot, &text),
            Prompt::BugReference(spot) => {
                let change = Change::LinkBug { target: spot.target, reference: text };
                return self.submit(cx, spot.run, change);
            }
            Prompt::Destination(run) => return filing::publish(cx, run, &text),
            Prompt::Charter => opening::ask_minutes(cx, text),
            Prompt::RerunStatuses(run) => return lifecycle::rerun(cx, run, &text),
            Prompt::Bundle => lifecycle::merge(cx, text),
        }
        true
    }

    fn notice(&mut self, cx: &mut Context, happening: Happening) {
        if matches!(happening, Happening::Entered) {
            self.make_way(cx);
        }
        if let (Happening::CasesChanged, Some(session)) = (happening, &mut self.session) {
            session.asked_texts.clear();
        }
    }

    fn settle(&mut self, cx: &mut Context) {
        let is_working = self.is_working(cx);
        if let Some(session) = &mut self.session {
            session.settle(is_working);
            sheets::load(cx, session);
        }
    }

    fn draw(&self, canvas: &mut Canvas<'_>, area: Rect) {
        view::draw(canvas, area, self.session());
    }

    fn summary(&self, cx: &Context, room: usize) -> (Spans, Spans) {
        self.session().map(|session| view::summary::of(cx, session, room)).unwrap_or_default()
    }

    fn hints(&self) -> Hints {
        hints::of(self.session())
    }

    fn shown_case(&self) -> Option<&Case> {
        Some(&self.session()?.sheet()?.case)
    }

    fn dismiss_refusal(&mut self) -> bool {
        self.session
            .as_mut()
            .is_some_and(|session| session.refusals.remove(&session.entry).is_some())
    }
}
