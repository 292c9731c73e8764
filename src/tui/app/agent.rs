//! Writing to the agent, and answering its questions.

use super::{App, Message, Prompt};
use crate::manual::console_state::Subject;
use crate::manual::pairing::{self, Question};
use crate::manual::runs::EventId;
use crate::tui::context::{Field, FieldKind, Offer, ScreenId};

pub fn options(question: &Question) -> Vec<Offer> {
    let offer = |(option, number): (&String, usize)| Offer {
        label: format!("{number}  {option}"),
        ..Offer::text(option)
    };
    question.options.iter().zip(1..).map(offer).collect()
}

impl App {
    pub(super) fn write_to_agent(&mut self, question: Option<Question>) {
        self.screens.run.stop_following();
        let Some(question) = question else {
            let field = Field::new(Prompt::Message, "To the agent", "send");
            return self.open_editor(field.draft(Subject::Message));
        };
        let example = if question.options.is_empty() { "" } else { "choose, or write your own" };
        let case = self.screens.run.case_of(&self.cx, &question.actor);
        let place = case.map(|case| format!(", on {case},")).unwrap_or_default();
        let title = format!("{}{place} asks", question.actor);
        let field = Field::new(Prompt::Answer(question.clone()), title, "send")
            .kind(FieldKind::Reply)
            .draft(Subject::Answer(question.id))
            .preface(&question.text)
            .example(example);
        self.open_editor(field);
    }

    pub(super) fn send_to_agent(&mut self, question: Option<EventId>, text: String) {
        let me = self.cx.me.clone();
        self.cx.hold_for(move |ws| {
            match question {
                Some(question) => pairing::answer(ws, &me, question, &text)?,
                None => pairing::post_message(ws, &me, &text)?,
            };
            Ok(Message::Sent(question))
        });
    }

    pub(super) fn tell_of_sending(&mut self, question: Option<EventId>) {
        self.sync.is_wanted = true;
        let cx = &mut self.cx;
        cx.drafts.clear(question.map_or(Subject::Message, Subject::Answer));
        cx.board.questions.retain(|open| Some(open.id) != question);
        if !cx.board.has_company() {
            cx.inform("Kept for the agent: none is connected now.");
        } else if cx.screen != ScreenId::Run {
            cx.inform("Sent.");
        }
    }
}
