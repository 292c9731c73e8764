//! The shell's own questions to the tester: what each offers, and what its answer does.

use super::{App, Message, Prompt, agent};
use crate::manual::console_state::Subject;

use crate::base::text;
use crate::tui::action::Action;
use crate::tui::context::{Field, FieldKind, Offer, ScreenId};

impl App {
    pub(super) fn renew_own_offers(&mut self, prompt: &Prompt, typed: String) {
        let offers = match prompt {
            Prompt::Command => self.commands_like(&typed),
            Prompt::Answer(question) if typed.is_empty() => agent::options(question),
            Prompt::Docs if typed.contains(char::is_alphanumeric) => {
                return self.search_docs(typed);
            }
            Prompt::Memory => return self.search_memory(typed),
            Prompt::Link => self.links_like(&typed),
            _ => Vec::new(),
        };
        self.set_offers(offers);
    }

    pub(super) fn answer(&mut self, prompt: Prompt, text: String) {
        let options = &mut self.cx.run_options;
        match prompt {
            Prompt::Draft(subject) => self.tell_of_draft(subject),
            Prompt::Environment => {
                options.environment = text::non_blank(text);
                let present = options.build.clone().unwrap_or_default();
                let field = Field::new(Prompt::Build, "Build (2 of 3)", "next");
                self.open_editor(field.example("such as 4.2.0").typed(&present));
            }
            Prompt::Build => {
                options.build = text::non_blank(text);
                let present = options.configurations.join(", ");
                let field = Field::new(Prompt::Configurations, "Configurations (3 of 3)", "save");
                self.open_editor(field.example("none, or such as firefox, safari").typed(&present));
            }
            Prompt::Configurations => {
                options.configurations = text.split(',').filter_map(text::non_blank).collect();
            }

            _ if text.is_empty() => {}
            Prompt::Message => self.send_to_agent(None, text),
            Prompt::Answer(question) => self.send_to_agent(Some(question.id), text),
            Prompt::Docs => self.read_best_passage(text),
            Prompt::Command => self.cx.warn(format!("No command here is like `{text}`.")),
            Prompt::Memory | Prompt::Link => {}
        }
    }

    pub(super) fn ask_run_options(&mut self) {
        let present = self.cx.run_options.environment.clone().unwrap_or_default();
        let field = Field::new(Prompt::Environment, "Environment (1 of 3)", "next");
        self.open_editor(field.example("such as staging").typed(&present));
    }

    pub(super) fn ask_command(&mut self) {
        self.open_editor(Field::new(Prompt::Command, "Commands", "choose").kind(FieldKind::Search));
    }

    fn commands_like(&self, typed: &str) -> Vec<Offer> {
        let typed = typed.to_lowercase();
        let is_offered = |action: &Action| {
            let text = format!("{} {}", action.label(), action.meaning()).to_lowercase();
            action.scope().covers(self.key_context())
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
            detail: self.cx.keys.keys(action).first().map(ToString::to_string).unwrap_or_default(),
            ..Offer::sending(action.meaning(), Message::Perform(action))
        };
        actions.into_iter().map(offer).collect()
    }

    /// Opens a field after a key that should have opened one, so that what follows is not
    /// taken for keys.
    pub(super) fn catch_typing(&mut self) {
        if !std::mem::take(&mut self.cx.last_key.expects_typing) || self.editor.is_some() {
            return;
        }
        let subject = match self.screens.run.session().filter(|_| self.cx.screen == ScreenId::Run) {
            Some(session) => Subject::Note(session.run.id, session.target()),
            None => Subject::Unplaced,
        };
        self.open_draft(subject, "What you type now is kept as a draft");
        self.cx.needs_draw = true;
    }

    pub(super) fn open_unplaced_draft(&mut self) {
        self.open_draft(Subject::Unplaced, "Typed after a refused key");
    }

    fn open_draft(&mut self, subject: Subject, title: &str) {
        self.open_editor(Field::new(Prompt::Draft(subject), title, "keep").draft(subject));
    }

    pub(super) fn tell_of_draft(&mut self, subject: Subject) {
        if self.cx.drafts.get(subject).is_none() {
            return;
        }
        if subject == Subject::Unplaced {
            let key = self.cx.key(Action::Draft);
            self.cx.inform(format!("The draft is kept · {key} shows it"));
        } else {
            self.cx.inform("The draft is kept.");
        }
    }
}
