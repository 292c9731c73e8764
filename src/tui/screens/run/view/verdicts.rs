//! Where the case on screen stands in its run: its verdicts, and what holds it up.

use crate::base::text;
use crate::manual::console_state::Subject;
use crate::manual::runs::{Attempt, Status, Verdict};
use crate::tui::action::Action;
use crate::tui::context::Context;
use crate::tui::screens::run::session::Session;
use crate::tui::theme::Role;
use crate::tui::widgets::canvas::Canvas;
use crate::tui::widgets::lines::Lines;
use crate::tui::widgets::{format, marks};

fn said(cx: &Context, verdict: &Verdict) -> String {
    let by = if verdict.actor == cx.me { "you".into() } else { verdict.actor.to_string() };
    let step = verdict.step.filter(|_| Status::from(verdict.outcome) != Status::Passed);
    let step = step.map(|step| format!(" at step {step}")).unwrap_or_default();
    let confirmed = verdict.confirmed_by.as_ref().map(|by| format!(", confirmed by {by}"));
    let when = format::time(&cx.zone, verdict.at, "%H:%M");
    format!("{}{step} by {by}, {when}{}", verdict.outcome.name(), confirmed.unwrap_or_default())
}

/// Writes what must stay in sight however far the case is scrolled.
pub fn write_banner(canvas: &Canvas<'_>, lines: &mut Lines<'_>, session: &Session) {
    let cx = canvas.cx;
    let run = &session.run;
    let state = session.state();
    let attempt = &state.latest;
    let yes = cx.key(Action::Accept);
    let no = cx.key(Action::Reject);
    let note = cx.key(Action::Note);
    let mut say = |(mark, role): marks::Mark, text: &str| {
        // Yellow carries a mark, but not a sentence, on a light background.
        let text_role = if role == Role::Blocked { Role::Text } else { role };
        lines.hanging((&format!("{mark} "), role), (text, text_role));
    };

    if let Some(refusal) = session.refusals.get(&session.entry) {
        say(marks::REFUSED, refusal);
    }
    if let Some(verdict) = attempt.verdict() {
        say(marks::of(verdict.outcome.into()), &said(cx, verdict));
    }
    if let Some(proposal) = attempt.proposal() {
        say(
            marks::PROPOSED,
            &format!("proposed as {} · {yes} accepts · {no} rejects", said(cx, proposal)),
        );
    } else if let Some(rival) = attempt.rival() {
        let standing = attempt.verdict().map_or("", |verdict| verdict.outcome.name());
        let keys = format!("{yes} keeps {standing} · {no} takes {}", rival.outcome.name());
        say(marks::CONFLICT, &format!("but {} · {keys}", said(cx, rival)));
    } else if attempt.under_review().is_some() {
        say(
            marks::UNCONFIRMED,
            &format!("no person has confirmed it · {yes} confirms · {no} rejects"),
        );
    }

    if let Some(doubt) = doubt_of_agent(attempt) {
        say(marks::UNPROVEN, &doubt);
    }
    for (mark, text) in of_replays(cx, session) {
        say(mark, &text);
    }
    if run.status.is_active() && session.sheet().is_some_and(|sheet| sheet.is_edited) {
        let retest = cx.key(Action::RetestEdited);
        say(marks::DRAFT, &format!("the case has been edited · {retest} tests the new text"));
    } else if attempt.revision().is_some() {
        say(marks::DRAFT, "this attempt has the edited text");
    }
    if let Some(root) = state.blocked_by() {
        say(marks::of(Status::Blocked), &format!("blocked until {} passes", run.name_of(root)));
    }
    if let Some(company) = who_else_is_here(cx, session) {
        say(marks::PRESENT, &company);
    }
    if let Some(draft) =
        cx.drafts.get(Subject::Note(run.id, session.target())).filter(|_| canvas.field.is_none())
    {
        let start = text::shortened(draft, 60);
        say(marks::DRAFT, &format!("draft: {start} · {note} goes on"));
    }
}

fn doubt_of_agent(attempt: &Attempt) -> Option<String> {
    attempt.under_review()?;
    if let Some((step, check)) = attempt.dropped_checks().first() {
        Some(format!("at step {step} it dropped the check {}", check.told()))
    } else if let Some(step) = attempt.step_with_idle_checks() {
        Some(format!("the checks of step {step} held before it, and would pass without it"))
    } else {
        attempt.is_unproven_pass().then(|| "the agent gave no evidence".into())
    }
}

fn who_else_is_here(cx: &Context, session: &Session) -> Option<String> {
    let other = cx.board.claims.get(&session.entry)?;
    Some(match cx.board.is_a_teammates(session.run.id, session.entry) {
        true => {
            format!("{other} is on this case · {} goes to a free one", cx.key(Action::NextOpen))
        }
        false => format!("{other} is on this case"),
    })
}

/// Says where a replay has stopped, and which checks are offered.
fn of_replays(cx: &Context, session: &Session) -> impl Iterator<Item = (marks::Mark, String)> {
    let stop = session.state().latest.step_for_a_person().map(|(step, why)| {
        let pictures = cx.key(Action::ContactSheet);
        let replay = cx.key(Action::ReplayToHere);
        let keys = format!("{pictures} shows the old and new picture · {replay} replays to here");
        (marks::FOR_A_PERSON, format!("the replay stopped at step {step}: {why} · {keys}"))
    });
    let offer = session.offer.as_ref().map(|offer| {
        let place = format!("{} step {}", offer.case, offer.step);
        let accept = cx.key(Action::AcceptChecks);
        (marks::PROPOSED, format!("{place}: {} {accept} accepts", offer.question()))
    });
    stop.into_iter().chain(offer)
}

/// Earlier attempts and overruled verdicts stay visible.
pub fn write_record(cx: &Context, lines: &mut Lines<'_>, session: &Session) {
    let state = session.state();
    if let Some(name) = &state.assignee {
        lines.field("For", name, Role::Text);
    }
    let bugs: Vec<_> =
        state.attempts().flat_map(|attempt| &attempt.bugs).map(String::as_str).collect();
    if !bugs.is_empty() {
        lines.field("Linked", &bugs.join(", "), Role::Text);
    }

    for (attempt, number) in state.earlier.iter().zip(1..) {
        let result = attempt.verdict().map(|verdict| {
            format!("{} {}", marks::sign(marks::of(verdict.outcome.into())), said(cx, verdict))
        });
        lines.field(
            &format!("Try {number}"),
            result.as_deref().unwrap_or("no verdict"),
            Role::Muted,
        );
        attempt.notes.iter().for_each(|note| lines.field("", &note.text, Role::Muted));
    }
    for verdict in &state.latest.verdicts {
        if let Some(by) = &verdict.overruled_by {
            lines.field("Was", &format!("{}; overruled by {by}", said(cx, verdict)), Role::Muted);
        }
    }
}
