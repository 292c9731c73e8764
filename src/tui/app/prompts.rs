//! Short questions to the tester: what each offers, and what its answer does.

use std::collections::BTreeSet;

use super::editor::{Offer, Pick};
use super::writing::name_of_spot;
use super::{App, Purpose};
use crate::base::text;
use crate::manual::console_state::Subject;
use crate::manual::docs;
use crate::manual::pairing::Screen;
use crate::manual::runs::{Change, Charter, Source};
use crate::tui::action::{Action, Context};
use crate::tui::worker::Lane;

const DOC_HITS: usize = 20;

/// The names that contain what is typed, after the typed text itself if it is none of them.
fn completions<'a>(typed: &str, names: impl IntoIterator<Item = &'a str>) -> Vec<Offer> {
    let lower = typed.to_lowercase();
    let mut names: Vec<_> =
        names.into_iter().filter(|n| n.to_lowercase().contains(&lower)).collect();
    names.sort_by_key(|name| name.to_lowercase() != lower);
    let is_new = !typed.is_empty() && names.first().is_none_or(|name| name.to_lowercase() != lower);
    let new = is_new.then(|| Offer { detail: "new".into(), ..Offer::text(typed) });
    names.into_iter().map(Offer::text).chain(new).collect()
}

impl App {
    pub(super) fn ask(&mut self, purpose: Purpose, title: &str, example: &str, present: &str) {
        self.open_editor(purpose, title, example);
        self.insert(present);
    }

    pub(super) fn ask_filter(&mut self) {
        self.quality.is_shown = false;
        let (example, query) = match (self.screen, &mut self.session) {
            (Screen::Run, None) => return,
            (Screen::Run, Some(session)) => {
                session.following = None;
                ("words, is:failed, is:open, is:review, to:NAME", session.query.clone())
            }
            (Screen::Suites, _) => {
                self.suites.is_on_cases = true;
                ("words, tag:smoke, priority:high, component:NAME", self.suites.query.clone())
            }
            (Screen::Healing, _) => {
                ("selector, file, test, gone, approved", self.healing.query.clone())
            }
            (Screen::Fleet, _) => ("text to find in the output", self.fleet.query.clone()),
            (Screen::History, _) => {
                ("suite, build, environment, status", self.history.query.clone())
            }
        };
        self.ask(Purpose::Filter, "Filter", example, &query);
    }

    pub(super) fn set_filter(&mut self, query: &str) {
        match (self.screen, &mut self.session) {
            (Screen::Run, Some(session)) => session.set_query(query),
            (Screen::Run, None) => {}
            (Screen::Suites, _) => self.suites.set_query(query),
            (Screen::Healing, _) => self.healing.set_query(query),
            (Screen::Fleet, _) => self.fleet.set_query(query),
            (Screen::History, _) => self.history.set_query(query),
        }
    }

    pub(super) fn ask_command(&mut self) {
        self.open_editor(Purpose::Command, "Commands", "");
    }

    pub(super) fn ask_docs(&mut self) {
        self.open_editor(Purpose::Docs, "Search the docs", "");
    }

    pub(super) fn ask_charter(&mut self) {
        self.open_editor(Purpose::Charter, "Charter", "what to explore, and what to look for");
    }

    pub(super) fn ask_bundle(&mut self) {
        self.open_editor(Purpose::Bundle, "Merge a run bundle", "type or drop its path");
    }

    pub(super) fn ask_run_options(&mut self) {
        let present = self.run_options.environment.clone().unwrap_or_default();
        self.ask(Purpose::Environment, "Environment (1 of 3)", "such as staging", &present);
    }

    /// On a case without a result, the tester means the failure that they have just left.
    pub(super) fn ask_bug_reference(&mut self) {
        let Some((here, _)) = self.spot() else { return };
        let is_decided =
            self.session.as_ref().is_some_and(|s| s.state().latest.verdict().is_some());
        let failure = self.failure_at_hand().filter(|_| !is_decided);
        let spot = failure.unwrap_or(super::editor::Spot { step: None, ..here });
        let Some(session) = &self.session else { return };
        let title = format!("Link a bug to {}", name_of_spot(&session.run, spot));
        self.open_editor(Purpose::BugReference(spot), title, "its id or address");
    }

    pub(super) fn ask_assignee(&mut self) {
        let Some(session) = self.at_work() else { return };
        let (run, chosen) = (session.run.id, session.chosen());
        let what = match chosen[..] {
            [one] => session.run.name_of(one),
            _ => text::counted(chosen.len(), "case"),
        };
        self.open_editor(Purpose::Assignee(run, chosen), format!("Assign {what} to"), "a name");
    }

    pub(super) fn ask_note_for_case(&mut self) {
        if self
            .at_work()
            .is_some_and(|session| session.state().attempts().all(|a| a.notes.is_empty()))
        {
            return self.inform(format!(
                "There is no note here yet · {} takes one",
                self.keys.hint(Action::Note)
            ));
        }
        self.open_editor(Purpose::NoteForCase, "Which note becomes a case?", "");
    }

    pub(super) fn renew_offers(&mut self) {
        let Some(editor) = &self.editor else { return };
        let typed = editor.text().trim().to_owned();
        let offers = match &editor.purpose {
            Purpose::Command => self.commands_like(&typed),
            Purpose::Answer(question) if typed.is_empty() => {
                let numbered = question.options.iter().zip(1..);
                numbered
                    .map(|(option, n)| Offer {
                        label: format!("{n}  {option}"),
                        ..Offer::text(option)
                    })
                    .collect()
            }
            Purpose::Evidence(spot) if typed.is_empty() => return self.offer_evidence(*spot),
            Purpose::Selector(id) if typed.is_empty() => self.runners_up(*id),
            Purpose::Assignee(..) => self.assignees_like(&typed),
            Purpose::RuleToWaive(gate) => Self::rules_like(gate, &typed),
            Purpose::SuiteForCase => completions(&typed, self.suites.suite_names()),
            Purpose::NoteForCase => {
                let attempts = self.session.iter().flat_map(|session| session.state().attempts());
                let notes =
                    attempts.flat_map(|attempt| &attempt.notes).map(|note| &note.text).rev();
                let typed = typed.to_lowercase();
                notes
                    .filter(|note| note.to_lowercase().contains(&typed))
                    .map(|note| Offer::text(note))
                    .collect()
            }
            Purpose::Docs if typed.contains(char::is_alphanumeric) => {
                return self.search_docs(typed);
            }
            Purpose::Memory => return self.search_memory(typed),
            _ => Vec::new(),
        };
        self.set_offers(offers);
    }

    pub(super) fn set_offers(&mut self, offers: Vec<Offer>) {
        if let Some(editor) = &mut self.editor {
            (editor.offers, editor.chosen) = (offers, 0);
        }
    }

    fn commands_like(&self, typed: &str) -> Vec<Offer> {
        let typed = typed.to_lowercase();
        let is_offered = |action: &Action| {
            let text = format!("{} {}", action.label(), action.meaning()).to_lowercase();
            action.scope().covers(Context::Screen(self.screen))
                && *action != Action::Palette
                && typed.split_whitespace().all(|word| text.contains(word))
        };
        let mut actions: Vec<_> = Action::ALL.iter().copied().filter(is_offered).collect();
        // With nothing typed, Enter must not give a verdict.
        actions.sort_by_key(|action| match typed.as_str() {
            "" => (*action != Action::Help, action.is_verdict()),
            typed => (action.label() != typed, !action.label().starts_with(typed)),
        });
        let offer = |action: Action| Offer {
            label: action.meaning().into(),
            detail: self.keys.keys(action).first().map(ToString::to_string).unwrap_or_default(),
            pick: Pick::Action(action),
        };
        actions.into_iter().map(offer).collect()
    }

    fn assignees_like(&self, typed: &str) -> Vec<Offer> {
        let runs = self.session.iter().map(|session| &session.run);
        let assigned =
            runs.flat_map(|run| run.ids().filter_map(|id| run.state(id).assignee.as_deref()));
        let agents = self.board.agents.iter().map(|agent| agent.name.as_str());
        let others: BTreeSet<_> =
            assigned.chain(agents).filter(|name| *name != self.me.name).collect();
        let mut offers = completions(typed, [self.me.name.as_str()].into_iter().chain(others));
        if "nobody".starts_with(typed) {
            offers.push(Offer { label: "nobody".into(), ..Offer::text("") });
        }
        offers
    }

    fn search_docs(&mut self, query: String) {
        self.set_offers(Vec::new());
        let words = query.clone();
        self.spawn(
            Lane::Reading,
            move |ws| docs::search(ws, &words, DOC_HITS),
            move |app, hits| {
                let is_asked = |editor: &super::Editor| {
                    editor.purpose == Purpose::Docs && editor.text().trim() == query
                };
                if !app.editor.as_ref().is_some_and(is_asked) {
                    return;
                }
                let offer = |hit: docs::Hit| {
                    let place = hit.passage.heading.as_ref().unwrap_or(&hit.passage.path);
                    let file = hit.passage.path.rsplit('/').next().unwrap_or_default().to_owned();
                    Offer {
                        label: format!("{place}: {}", hit.snippet),
                        detail: file,
                        pick: Pick::Passage(hit.passage),
                    }
                };
                app.set_offers(hits.into_iter().map(offer).collect());
            },
        );
    }

    /// Returns whether the editor may close.
    pub(super) fn answer(&mut self, purpose: Purpose, pick: Pick) -> bool {
        match (purpose, pick) {
            (_, Pick::Elsewhere(spot)) => self.ask_evidence_at(spot),
            (Purpose::Evidence(spot), pick) => self.attach(spot, pick),
            (_, Pick::Action(action)) => self.perform(action),
            (_, Pick::Passage(passage)) => self.read_passages(vec![Ok(passage)]),
            (_, Pick::Stored(item)) => self.read_stored(item),
            (purpose, Pick::Text(text)) => return self.answer_in_words(purpose, text),
            (_, Pick::Clipboard | Pick::Screenshot) => {}
        }
        true
    }

    fn answer_in_words(&mut self, purpose: Purpose, text: String) -> bool {
        match purpose {
            Purpose::Note(note) => return self.save_note(note, text),
            Purpose::Failures(run, targets) => return self.save_failures(run, targets, text),
            Purpose::Assignee(run, entries) => {
                let (to, count) = (text::non_blank(text), text::counted(entries.len(), "case"));
                let done = format!("Assigned {count} to {}", to.as_deref().unwrap_or("nobody"));
                if self.submit(run, Change::Assign { entries, to }) {
                    self.finish_selection(&done);
                }
            }
            Purpose::Draft(subject) => self.tell_of_draft(subject),
            Purpose::Selector(id) => self.change_selector(id, text),
            Purpose::CancelReason(run) => {
                return self.submit(run, Change::Cancel { reason: Some(text) });
            }
            Purpose::Environment => {
                self.run_options.environment = text::non_blank(text);
                let present = self.run_options.build.clone().unwrap_or_default();
                self.ask(Purpose::Build, "Build (2 of 3)", "such as 4.2.0", &present);
            }
            Purpose::Build => {
                self.run_options.build = text::non_blank(text);
                let (title, present) =
                    ("Configurations (3 of 3)", self.run_options.configurations.join(", "));
                self.ask(
                    Purpose::Configurations,
                    title,
                    "none, or such as firefox, safari",
                    &present,
                );
            }
            Purpose::Configurations => {
                self.run_options.configurations =
                    text.split(',').filter_map(text::non_blank).collect();
            }
            Purpose::Minutes { mission } => {
                let minutes =
                    text.trim_end_matches(['m', 'i', 'n', ' ']).parse().ok().filter(|&n| n > 0);
                if minutes.is_none() && !text.is_empty() {
                    self.warn("Give the time as a number of minutes, such as 45.");
                    return false;
                }
                self.start(Source::Exploration(Charter { mission, minutes }));
            }
            _ if text.is_empty() => {}
            Purpose::Bug(spot) => self.save_bug(spot, text),
            Purpose::BugReference(spot) => {
                return self
                    .submit(spot.run, Change::LinkBug { target: spot.target, reference: text });
            }
            Purpose::BugTracker(spot) => return self.file_bug(spot, &text),
            Purpose::Destination(run) => return self.publish(run, &text),
            Purpose::Message => self.send(None, text),
            Purpose::Answer(question) => self.send(Some(question), text),
            Purpose::NoteForCase => {
                let begun = self.drafts.get(&Subject::NewCase).map(|draft| format!("{draft}\n"));
                self.set_draft(Subject::NewCase, begun.unwrap_or_default() + &text);
                self.write_case();
            }
            Purpose::SuiteForCase if !crate::manual::cases::is_plain_name(&text) => {
                self.warn("A suite is a folder; give it a name like `checkout`.");
                return false;
            }
            Purpose::SuiteForCase => self.write_case_in(text),
            Purpose::Case { suite } => self.save_case(&suite, &text),
            Purpose::Charter => {
                self.open_editor(
                    Purpose::Minutes { mission: text },
                    "Time box",
                    "minutes, or none",
                );
            }
            Purpose::TestPattern => self.run_tests_like(text),
            Purpose::RuleToWaive(gate) => self.choose_rule(gate, &text),
            Purpose::Waiver(gate, rule) => self.waive(gate, rule, text),
            Purpose::Bundle => self.merge(text),
            Purpose::Import => self.preview_import(text),
            Purpose::Docs => self.read_best_passage(text),
            Purpose::Command => self.warn(format!("No command here is like `{text}`.")),
            Purpose::Filter | Purpose::Evidence(_) | Purpose::Memory => {}
        }
        true
    }
}
