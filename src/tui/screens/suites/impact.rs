//! Listing the tests and cases that a change touches, and starting them.

use std::time::Duration;

use super::messages::{Message, Prompt};
use crate::analysis::impact::{self, Changes, Choice, Impact};
use crate::automated::fleet;
use crate::base::error::{Result, refuse};
use crate::manual::runs::Source;
use crate::services::jobs::JobId;
use crate::tui::action::Action;
use crate::tui::context::{Context, Field, Pager, Paragraph, Request, ScreenId};
use crate::tui::theme::Role;
use crate::tui::worker::Lane;

pub enum News {
    Analysed(Box<Impact>),
    Confirmed(Box<Impact>),
    TestsStarted { jobs: Vec<JobId>, manual_run: Option<(Source, String)> },
}

pub fn ask(cx: &mut Context) {
    let field = Field::new(Prompt::Impact, "Changed since, and time to spend", "list");
    cx.ask(field.example("a git ref, a time or both, such as v4.1 10m"));
}

pub fn answer(cx: &mut Context, typed: &str) -> Result<()> {
    let since = |reference: &str| Changes::Since(reference.into());
    let (changes, budget) = match Vec::from_iter(typed.split_whitespace())[..] {
        [] => (Changes::Latest, None),
        [word] => match impact::parse_budget(word) {
            Ok(budget) => (Changes::Latest, Some(budget)),
            Err(_) => (since(word), None),
        },
        [reference, time] => (since(reference), Some(impact::parse_budget(time)?)),
        _ => refuse!(InvalidParams, "write a git ref, a time or both, such as v4.1 10m"),
    };
    analyse(cx, changes, budget);
    Ok(())
}

pub fn analyse(cx: &mut Context, changes: Changes, budget: Option<Duration>) {
    cx.inform("Reading what has changed…");
    cx.spawn(Lane::Browsing, move |ws| {
        let impact = impact::analyse(ws, &changes, budget)?;
        Ok(Message::Impact(News::Analysed(Box::new(impact))))
    });
}

pub fn receive(cx: &mut Context, news: News) {
    match news {
        News::Analysed(impact) if cx.screen == ScreenId::Suites => show(cx, impact),
        // The tester has moved on, and must not be interrupted.
        News::Analysed(_) => {}
        News::Confirmed(impact) => start_tests(cx, &impact),
        News::TestsStarted { jobs, manual_run } => {
            if !jobs.is_empty() {
                cx.inform(format!("Running the tests · {} shows them", cx.key(Action::ShowFleet)));
                cx.send(Request::AwaitJobs(jobs));
            }
            cx.send(match manual_run {
                Some((source, name)) => Request::StartRun { source, name: Some(name) },
                None => Request::Show(ScreenId::Fleet),
            });
        }
    }
}

fn section(heading: &str, rows: impl Iterator<Item = [Paragraph; 2]>) -> Vec<Paragraph> {
    let rows = Vec::from_iter(rows.flatten());
    let heading = (!rows.is_empty()).then(|| Paragraph::heading(heading));
    heading.into_iter().flatten().chain(rows).collect()
}

fn row(name: String, detail: &str) -> [Paragraph; 2] {
    [
        Paragraph::plain(name),
        Paragraph { role: Role::Muted, ..Paragraph::new("  ", Role::Muted, detail) },
    ]
}

fn show(cx: &mut Context, impact: Box<Impact>) {
    let of_choice =
        |choice: &Choice| row(choice.name(), &format!("{} · {}", choice.time(), choice.reason()));
    let untested = impact.untested.iter().map(|file| row(file.file.clone(), file.why.words()));
    let mut paragraphs = vec![Paragraph::styled(impact.summary(), Role::Strong)];
    paragraphs.extend(impact.notes.iter().map(|note| Paragraph::styled(note, Role::Muted)));
    paragraphs.extend(section("Cases", impact.kept_cases().map(of_choice)));
    paragraphs.extend(section("Automated tests", impact.kept_tests().map(of_choice)));
    paragraphs.extend(section("Over the budget", impact.left_out().map(of_choice)));
    paragraphs.extend(section("Leads to no test", untested));

    let mut pager = Pager::new(impact.headline(), paragraphs);
    if impact.kept_tests().chain(impact.kept_cases()).next().is_some() {
        pager = pager.confirming(Action::Start, Message::Impact(News::Confirmed(impact)));
    }
    cx.notices.information = None;
    cx.send(Request::Read(pager));
}

fn start_tests(cx: &mut Context, impact: &Impact) {
    let me = cx.me.clone();
    let build = cx.run_options.build.clone();
    let requests = impact.requests();
    let manual_run = impact.manual_run();
    cx.hold_for(move |ws| {
        let start = |mut request: fleet::Request| {
            request.origin.build.clone_from(&build);
            fleet::start(ws, &me, request)
        };
        let jobs = requests.into_iter().map(start).collect::<Result<_>>()?;
        Ok(Message::Impact(News::TestsStarted { jobs, manual_run }))
    });
}
