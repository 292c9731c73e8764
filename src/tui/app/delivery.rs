//! Delivering messages: to a screen, or to the part of the shell that asked for them.

use super::{App, Message, Overlay};
use crate::tui::context::{Pager, Request};
use crate::tui::routing::Routed;
use crate::tui::screens::{Happening, run, suites};

impl App {
    /// Delivers what has been sent, and whatever that sends in turn.
    pub(super) fn deliver(&mut self) {
        while let Some(routed) = self.cx.take_sent() {
            match routed {
                Routed::Screen(message) => self.screens.receive(&mut self.cx, message),
                Routed::Shell(message) => self.receive(message),
                Routed::Request(request) => self.grant(request),
                Routed::Nothing => {}
            }
        }
    }

    fn receive(&mut self, message: Message) {
        match message {
            Message::Perform(action) => self.perform(action),
            Message::Joined(joined) => self.take_seat(joined),
            Message::Resumed(opened) => self.resume(opened),
            Message::Synced(news) => self.end_sync(news),
            Message::LinkedTests(references, loaded) => self.take_linked_tests(references, loaded),
            Message::DraftsSaved(edits, saved) => self.end_saving_drafts(edits, saved),
            Message::ReadyToPurge => self.begin_purge(),
            Message::Purged(purged, drafts) => self.tell_of_purge(&purged, drafts),
            Message::Sent(question) => self.tell_of_sending(question),
            Message::DocsFound { query, hits } => self.offer_passages(&query, hits),
            Message::MemoryFound(items) => self.offer_stored(items),
            Message::ReadStored(item) => self.read_stored(item),
            Message::DeleteStored(id) => self.delete_stored(id),
            Message::OpenLink { case_path, address } => self.open_link(case_path, address),
            Message::EvidencePreview(hash, preview) => {
                if let Some(Overlay::Gallery(gallery)) = &mut self.overlay {
                    gallery.preview = Some((hash, preview));
                }
            }
        }
    }

    fn grant(&mut self, request: Request) {
        let cx = &mut self.cx;
        let screens = &mut self.screens;
        match request {
            Request::Effect(effect) => self.request(effect),
            Request::Show(screen) => self.show(screen),
            Request::Inform(text) => cx.inform(text),
            Request::Warn(text) => cx.warn(text),
            Request::Refresh => self.refresh(),
            Request::TellOfChangedCases => self.tell_screens(Happening::CasesChanged),

            Request::Ask(field) => self.open_editor(field),
            Request::Insert(text) => self.insert(&text),
            Request::DescribeOffer { label, detail } => self.describe_offer(label, detail),
            Request::Read(pager) => self.read(pager),
            Request::ReadDocs(passages) => self.read_passages(passages),
            Request::ShowEvidence(entry) => self.open_gallery(entry),

            Request::StartRun { source, name } => run::start(cx, source, name),
            Request::OpenRun(id) => screens.run.open(cx, id),
            Request::ActOnRun { action, run, compare_with } => {
                screens.run.act_on(cx, action, run, compare_with);
            }
            Request::WriteCase => screens.suites.write_case(cx),
            Request::EditCase(key) => suites::edit_text(cx, key),
            Request::DeselectCases => screens.suites.deselect(),
            Request::AwaitJobs(jobs) => screens.fleet.await_jobs(jobs),
        }
    }

    pub(super) fn read(&mut self, pager: Pager) {
        // Its end is known once it is drawn; keys typed before that must still scroll it.
        self.cx.geometry.text_end = usize::MAX - 1;
        self.overlay = Some(Overlay::Pager(pager));
    }
}
