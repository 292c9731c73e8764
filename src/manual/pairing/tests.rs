use super::bulk::Bulk;
use super::*;
use crate::base::actor::{Actor, SeatId};
use crate::base::error::{Code, Result};
use crate::base::store::Durability;
use crate::base::workspace::Workspace;
use crate::base::workspace::testing::{reopen, workspace};
use crate::manual::runs::{
    self, Change, Choice, EntryId, Outcome, Recording, Run, RunId, Source, StartOptions, Status,
};

/// A run of five cases, of which the last depends on the first.
struct Room {
    dir: tempfile::TempDir,
    ws: Workspace,
    id: RunId,
}

fn ana() -> Actor {
    Actor::human("ana")
}

fn pass() -> Decision {
    Decision { outcome: Outcome::Passed, note: None, evidence: vec![] }
}

impl Room {
    fn new() -> Self {
        let file = |number| {
            let needs = if number == 4 { "depends_on: TC-000" } else { "" };
            let text = format!("---\nid: TC-00{number}\n{needs}\n---\n# Pay\n## Steps\n1. Go\n");
            (format!("test-cases/shop/{number}.md"), text)
        };
        let files = [0, 1, 2, 3, 4].map(file);
        let (dir, ws) = workspace(&files.each_ref().map(|(path, text)| (&**path, &**text)));
        let source = Source::Ids((0..5).map(|number| format!("TC-00{number}")).collect());
        let id = runs::start(&ws, &ana(), source, StartOptions::default()).unwrap().run.id;
        Self { dir, ws, id }
    }

    /// In a process of its own, as far as the store can tell.
    fn agent(&self) -> Agent {
        let agent = Agent::new(&reopen(self.dir.path()), "bot", Some(SeatId::random())).unwrap();
        agent.arrive().unwrap();
        agent
    }

    fn focus(&self, case: usize) -> Focus {
        let run = Some(self.id);
        let entry = Some(EntryId(case));
        Focus { run, entry, step: Some(1), is_working: true, ..Focus::default() }
    }

    fn console_on(&self, case: usize) -> Console {
        let console = Console::join(&self.ws, &ana()).unwrap();
        console.focus(&self.focus(case)).unwrap();
        console
    }

    fn serve(&self, agent: &Agent, manner: Manner) -> Result<usize> {
        Ok(agent.serve_next(self.id, manner)?.target.entry.0)
    }

    fn claim(&self, agent: &Agent) -> Result<usize> {
        self.serve(agent, Manner::Apart)
    }

    fn run(&self) -> Run {
        runs::load(&self.ws, self.id).unwrap()
    }

    fn tester_does(&self, change: Change) -> Run {
        runs::record(&self.ws, self.id, &ana(), change).unwrap()
    }

    fn tester_records(&self, case: usize, outcome: Outcome) -> Run {
        let targets = vec![self.run().latest(EntryId(case))];
        self.tester_does(Change::Verdict(Recording::new(outcome, targets)))
    }
}

#[test]
fn the_board_shows_who_is_here_and_what_they_last_did() {
    let room = Room::new();
    let console = room.console_on(0);
    let agent = room.agent();
    assert_eq!(room.claim(&agent), Ok(2));
    let board = console.board(Some(room.id)).unwrap();
    assert_eq!(board.agents[0].last_action.as_deref(), Some("began TC-002"));
    assert_eq!(board.agents[0].at, Some((room.id, EntryId(2))));
    assert_eq!(board.claims, [(EntryId(2), agent.actor().clone())].into());
    assert_eq!(board.reserved, Some(EntryId(1)));

    drop(agent);
    let board = console.board(Some(room.id)).unwrap();
    assert_eq!((board.agents.len(), board.claims.len()), (0, 0));
    assert_eq!(tester(&room.ws).unwrap(), Some((ana(), room.focus(0))));
    drop(console);
    assert_eq!(tester(&room.ws).unwrap(), None);
}

#[test]
fn the_testers_next_case_goes_last_and_their_own_never() {
    let room = Room::new();
    let _console = room.console_on(0);
    let agents = [(); 4].map(|()| room.agent());
    let claimed = agents.each_ref().map(|agent| room.claim(agent).map_err(|error| error.code));
    assert_eq!(claimed, [Ok(2), Ok(3), Ok(1), Err(Code::NoPendingTests)]);
}

#[test]
fn an_agent_alongside_takes_the_testers_case_until_they_record_a_step() {
    let room = Room::new();
    let _console = room.console_on(0);
    assert_eq!(room.serve(&room.agent(), Manner::Alongside), Ok(0));
    let target = room.run().latest(EntryId(0));
    room.tester_does(Change::Step { target, step: 1, outcome: Outcome::Passed, note: None });
    assert_eq!(room.serve(&room.agent(), Manner::Alongside), Ok(2));
}

#[test]
fn a_console_that_only_follows_holds_no_case() {
    let room = Room::new();
    let console = room.console_on(0);
    console.focus(&Focus { is_working: false, ..room.focus(0) }).unwrap();
    let agents = [room.agent(), room.agent()];
    assert_eq!(agents.each_ref().map(|agent| room.claim(agent)), [Ok(0), Ok(1)]);
}

#[test]
fn a_silent_agents_claim_lapses() {
    let room = Room::new();
    let silent = room.agent();
    let other = room.agent();
    assert_eq!(room.claim(&silent), Ok(0));
    assert_eq!(other.next(&room.run(), Manner::Apart), Ok(Some(EntryId(1))));
    let age = "UPDATE seats SET last_seen_ms = last_seen_ms - 16 * 60000 WHERE id = ?";
    room.ws.store().write(Durability::Cache, |db| Ok(db.execute(age, [silent.id])?)).unwrap();
    assert_eq!(room.claim(&other), Ok(0));
    assert_eq!(room.claim(&silent), Ok(1));
}

#[test]
fn reading_another_agents_case_does_not_take_it() {
    let room = Room::new();
    let holder = room.agent();
    let reader = room.agent();
    let Served { run, target, .. } = holder.serve_next(room.id, Manner::Apart).unwrap();
    let read = reader.serve_handle(&run.handle(target)).unwrap();
    assert_eq!(read.claimed_by.as_ref(), Some(holder.actor()));
    assert_eq!((room.claim(&reader), room.claim(&holder)), (Ok(1), Ok(0)));
}

#[test]
fn cases_that_are_assigned_to_others_or_wait_for_a_dependency_are_not_handed_out() {
    let room = Room::new();
    let entries = [0, 1, 2].map(EntryId).into();
    room.tester_does(Change::Assign { entries, to: Some("ben".into()) });
    let agent = room.agent();
    assert_eq!(room.claim(&agent), Ok(3));
    agent.decide(None, pass()).unwrap();
    assert_eq!(room.claim(&agent).unwrap_err().code, Code::NoPendingTests);
    room.tester_records(0, Outcome::Passed);
    assert_eq!(room.claim(&agent), Ok(4));
}

#[test]
fn a_late_retry_cannot_bring_back_a_rejected_verdict() {
    let room = Room::new();
    let agent = room.agent();
    room.claim(&agent).unwrap();
    let Decided { run, target, .. } = agent.decide(None, pass()).unwrap();
    let verdict = run.state(target.entry).latest.verdicts[0].event;
    room.tester_does(Change::Reject { choices: vec![Choice { target, verdict }] });
    for handle in [None, Some(run.handle(target))] {
        let refused = agent.decide(handle.as_deref(), pass()).err().unwrap();
        assert_eq!(refused.code, Code::InvalidHandle);
    }
    assert_eq!(room.run().state(target.entry).status(), Status::Pending);
}

#[test]
fn on_a_case_that_the_tester_finished_an_agent_can_only_propose_and_only_by_handle() {
    let room = Room::new();
    let agent = room.agent();
    let Served { run, target, .. } = agent.serve_next(room.id, Manner::Alongside).unwrap();
    room.tester_records(0, Outcome::Failed);
    let refused = agent.decide(None, pass()).err().unwrap();
    assert!(refused.message.contains("failed by ana"), "{refused}");
    let decided = agent.decide(Some(&run.handle(target)), pass()).unwrap();
    assert!(decided.is_proposal);
    assert_eq!(decided.run.state(target.entry).status(), Status::Failed);
}

#[test]
fn a_sweep_leaves_the_case_that_the_tester_began_as_a_proposal() {
    let room = Room::new();
    let target = room.run().latest(EntryId(1));
    room.tester_does(Change::Step { target, step: 1, outcome: Outcome::Passed, note: None });
    let swept = room.agent().decide_many(None, &BulkScope::Remaining, Outcome::Passed, None);
    let Bulk { run, processed, .. } = swept.unwrap();
    assert_eq!(processed[..2], [(EntryId(0), false), (EntryId(1), true)]);
    assert_eq!((run.totals.passed, run.totals.proposed), (4, 1));
}

#[test]
fn a_question_is_open_until_its_one_answer() {
    let room = Room::new();
    let ws = &room.ws;
    let console = room.console_on(0);
    let agent = room.agent();
    let options = || vec!["yes".to_owned(), "no".to_owned()];
    let question = ask(ws, agent.actor(), "Is it up?", options()).unwrap();
    assert_eq!(console.board(None).unwrap().questions[0].options, options());
    assert_eq!(answer_to(ws, question), Ok(None));

    answer(ws, &ana(), question, "2").unwrap();
    assert_eq!(answer_to(ws, question).unwrap().unwrap().text, "no");
    assert_eq!(answer(ws, &ana(), question, "yes").unwrap_err().code, Code::InvalidParams);
    let board = console.board(None).unwrap();
    let kinds: Vec<_> = board.messages.iter().map(|message| message.kind).collect();
    assert_eq!(
        (board.questions, kinds),
        (vec![], vec![MessageKind::Question, MessageKind::Answer])
    );
    assert_ne!(ask(ws, agent.actor(), "Is it up?", options()).unwrap(), question);
}

#[test]
fn a_number_that_is_itself_an_option_means_itself() {
    let room = Room::new();
    let question = ask(&room.ws, &ana(), "How many?", vec!["2".into(), "1".into()]).unwrap();
    answer(&room.ws, &ana(), question, "1").unwrap();
    assert_eq!(answer_to(&room.ws, question).unwrap().unwrap().text, "1");
}

#[test]
fn blank_and_oversized_messages_are_refused() {
    let Room { ws, dir: _dir, .. } = Room::new();
    let code = |said: Result<_>| said.unwrap_err().code;
    assert_eq!(code(post_message(&ws, &ana(), " ")), Code::InvalidParams);
    assert_eq!(code(post_message(&ws, &ana(), &"x".repeat(8001))), Code::LimitExceeded);
    assert_eq!(code(ask(&ws, &ana(), "Which?", vec!["a".into(); 10])), Code::LimitExceeded);
}

#[test]
fn the_feed_has_what_others_did_in_order_behind_any_number_of_ones_own_events() {
    let room = Room::new();
    let agent = room.agent();
    for number in 0..120 {
        post_message(&room.ws, agent.actor(), &number.to_string()).unwrap();
    }
    post_message(&room.ws, &ana(), "Stop").unwrap();
    room.tester_records(1, Outcome::Failed);
    let feed = agent.activity(agent.cursor().unwrap(), false).unwrap();
    let heard: Vec<_> = feed.events.iter().map(|event| (event.kind, &*event.text)).collect();
    assert_eq!(heard, [("message", "Stop"), ("verdict", "failed TC-001")]);
    assert!(agent.activity(feed.cursor, true).unwrap().events.is_empty());
    assert_eq!(agent.activity(feed.cursor + 1, true).unwrap_err().code, Code::InvalidParams);
}
