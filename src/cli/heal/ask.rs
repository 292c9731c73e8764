//! `testdeck heal ask` has the configured model propose selectors.

use serde::Serialize;

use super::list;
use crate::base::error::Result;
use crate::base::text::one_line;
use crate::cli::Context;
use crate::healing::vision::{self, Answer};
use crate::healing::{SuggestionId, Summary};
use crate::services::llm::Model;

#[derive(clap::Args)]
pub struct Args {
    /// Suggestions, by their ids. Default: each broken locator that has no proposal
    #[arg(value_name = "ID")]
    ids: Vec<String>,
}

#[derive(Default, Serialize)]
struct Asked {
    proposed: Vec<Summary>,
    declined: Vec<Declined>,
}

#[derive(Serialize)]
struct Declined {
    id: SuggestionId,
    subject: String,
    why: String,
}

impl Asked {
    fn text(&self) -> String {
        let mut lines = vec![list::text(&self.proposed)];
        for Declined { subject, why, .. } in &self.declined {
            lines.push(format!("{:>7}  {subject}\n{:7}  → {}", "none", "", one_line(why)));
        }
        lines.join("\n").trim_matches('\n').into()
    }
}

pub fn run(cx: &Context, Args { ids }: Args) -> Result<()> {
    let ws = cx.existing_workspace()?;
    let model = Model::required(ws.project())?;
    let mut asked = Asked::default();
    let open = vision::to_ask_about(&ws, &ids)?;
    for suggestion in &open {
        let id = suggestion.id;
        let subject = one_line(&suggestion.title());
        cx.out.remark(format!("Asking {} about {subject}", model.name()));
        match vision::ask(&ws, &model, suggestion)? {
            Answer::Proposed(proposed) => asked.proposed.push(Summary::of(&proposed)),
            Answer::Nothing(why) => asked.declined.push(Declined { id, subject, why }),
        }
    }

    cx.out.show(&asked, || asked.text())?;
    if open.is_empty() {
        cx.out.remark("No broken locator lacks a proposal, so nothing was sent.");
    } else if !asked.proposed.is_empty() {
        cx.out.remark(list::WHERE_TO_REVIEW);
    }
    Ok(())
}
