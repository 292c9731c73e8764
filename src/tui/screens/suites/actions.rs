//! Starting a run, writing a case, and reading about cases.

use super::catalogue::{Group, GroupKind};
use super::loading;
use super::messages::{Message, Prompt};
use super::state::Suites;
use crate::base::error::Result;
use crate::base::text;
use crate::manual::cases::{self, Case, NewCase};
use crate::manual::console_state::Subject;
use crate::manual::runs::{RunId, access};
use crate::tui::action::Action;
use crate::tui::context::{Context, Field, FieldKind, Pager, Paragraph, Request, ScreenId};
use crate::tui::routing::Routed;
use crate::tui::theme::Role;
use crate::tui::widgets::format;

pub fn continue_run(cx: &mut Context, run: RunId) {
    let finalize = cx.key(Action::Finalize);
    cx.inform(format!("Continuing the run under way · {finalize} ends it, to start anew"));
    cx.send(Request::OpenRun(run));
}

pub fn write_case_in(cx: &mut Context, suite: String) {
    let title = format!("New case in {suite}");
    let field = Field::new(Prompt::Case { suite }, title, "save")
        .kind(FieldKind::Tall)
        .draft(Subject::NewCase)
        .preface("The title, then a step a line, then `Expected:` and the result.");
    cx.ask(field);
}

pub fn save_case(cx: &mut Context, suite: &str, text: &str) {
    let new = NewCase::from_text(suite, text);
    cx.hold_for(|ws| cases::create(ws, new).map(Message::CaseWritten));
}

pub fn show_written(cx: &mut Context, case: Case) {
    cx.drafts.clear(Subject::NewCase);
    cx.inform(format!("Wrote {}", case.path));
    loading::reveal(cx, case.key);
}

impl Suites {
    pub(super) fn ask_run_name(&self, cx: &mut Context) {
        let offer = self.offer().unwrap_or_default() + &format::run_options(&cx.run_options);
        let options = cx.key(Action::RunOptions);
        let field = Field::new(Prompt::RunName, "Name of the run", "start")
            .example("such as 4.2 regression");
        cx.ask(field.preface(&format!(
            "It covers {offer}. {options} sets environment and build beforehand."
        )));
    }

    /// A whole suite that is already being run on this build is continued, unless a name asks
    /// for a new run.
    pub(super) fn start_listed(&self, cx: &mut Context, name: Option<String>) {
        let Some(source) = self.source() else {
            let write = cx.key(Action::NewCase);
            return cx.inform(format!("There is nothing to run · {write} writes a case"));
        };
        let build = cx.run_options.build.clone();
        cx.hold_for(move |ws| -> Result<Routed> {
            Ok(match access::under_way(ws, &source, build.as_deref())?.filter(|_| name.is_none()) {
                Some(run) => Message::Continue(run).into(),
                None => Request::StartRun { source, name }.into(),
            })
        });
    }

    pub fn write_case(&self, cx: &mut Context) {
        match self.current_suite().filter(|_| cx.screen == ScreenId::Suites) {
            Some(suite) => write_case_in(cx, suite.to_owned()),
            None => {
                let field = Field::new(Prompt::SuiteForCase, "Suite for the new case", "next");
                cx.ask(field.example("a suite, new or not"));
            }
        }
    }

    pub(super) fn edit_case_file(&self, cx: &mut Context) {
        if let Some(case) = self.current() {
            cx.send(Request::edit(cx.ws.project().root().join(&case.path)));
        }
    }

    pub(super) fn read_docs(&self, cx: &mut Context) {
        let key = self.current().map(|case| case.key.clone());
        cx.hold_for(move |ws| {
            let case = key.map(|key| cases::load(ws, &key)).transpose()?.flatten();
            Ok(Request::read_docs(ws, &case.map(|case| case.source_refs).unwrap_or_default()))
        });
    }

    pub(super) fn read_problems(&self, cx: &mut Context) {
        if let Some(Group { name, kind: GroupKind::Selection(_, members), broken: 1.., .. }) =
            self.current_group()
        {
            let rows =
                members.missing.iter().map(|missing| Paragraph::new("✗ ", Role::Failed, missing));
            return cx.send(Request::Read(Pager::new(format!("Missing from {name}"), rows)));
        }
        let broken = &self.catalogue.broken;
        let Some(first) = broken.first() else {
            return cx.inform("Every case file can be read.");
        };
        let rows = broken.iter().flat_map(|finding| {
            let line = finding.line.map(|line| format!(":{line}")).unwrap_or_default();
            Paragraph::heading(format!("{}{line}", finding.path)).into_iter().chain([
                Paragraph::new("✗ ", Role::Failed, &finding.message),
                Paragraph::new("→ ", Role::Accent, &finding.remedy),
            ])
        });
        let pager = Pager::new(text::counted(broken.len(), "broken file"), rows);
        cx.send(Request::Read(Pager { file: Some(first.path.clone()), ..pager }));
    }
}
