use std::fs;

use super::*;
use crate::base::workspace::testing::{reopen, workspace};

/// The test binary is its own supervisor, through this test.
pub const SUPERVISING_TEST: &str = "services::jobs::tests::a_job_keeps_its_output_and_how_it_ended";

/// Runs the first line on Unix, and the second on Windows.
fn shell(ws: &Workspace, [unix, windows]: [&str; 2]) -> Command {
    let mut command = Command::new("sh", ws.project().root());
    command.args(["-c", unix]);
    if cfg!(windows) {
        (command.program, command.args) = crate::base::platform::programs::in_shell(windows);
    }
    command
}

fn finish(ws: &Workspace, command: &Command) -> (Finished, Record) {
    let finished = run(ws, &Actor::cli("ann"), "a job", command, |_: &str| Flow::Continue).unwrap();
    (finished, recent(ws, 1).unwrap().remove(0))
}

#[test]
fn a_job_keeps_its_output_and_how_it_ended() {
    if supervisor::is_this_process() {
        assert_eq!(supervisor::main(), std::process::ExitCode::SUCCESS);
        return;
    }
    let (_dir, ws) = workspace(&[(".env", "export SHOP_TOKEN='hunter2hunter2'\r\n")]);
    let lines =
        ["echo hunter2hunter2; printf two >&2; exit 3", "echo hunter2hunter2& echo two>&2& exit 3"];
    let (finished, job) = finish(&ws, &shell(&ws, lines));
    assert_eq!((finished.ending, job.state), (Ending::Exited(3), State::Failed));
    let printed = if cfg!(windows) { "[secret]\r\ntwo\r\n" } else { "[secret]\ntwo" };
    assert_eq!(read_tail(ws.project(), job.id, 100).unwrap(), printed);
    assert_eq!(find(&ws, &job.id.short()).unwrap(), job);

    let missing = finish(&ws, &Command::new("no-such-program", ws.project().root())).0;
    assert!(matches!(missing.ending, Ending::NotStarted(_)), "{missing:?}");
}

#[cfg(unix)]
#[test]
fn nothing_outlives_a_job_that_ends_or_times_out() {
    let (_dir, ws) = workspace(&[]);
    finish(&ws, &shell(&ws, ["mkfifo held", ""]));
    let stray = if cfg!(target_os = "linux") { "setsid sleep 600" } else { "sleep 600" };
    for (rest, timeout) in
        [("exit 0", None), ("sleep 600", Some(std::time::Duration::from_secs(1)))]
    {
        // The pipe reaches its end only once every process that holds it is gone.
        let held = ws.project().root().join("held");
        let reader = std::thread::spawn(|| fs::read(held).unwrap());
        let line = format!("trap '' TERM; exec 3>held; echo open >&3; ({stray} &); {rest}");
        let ending = finish(&ws, &Command { timeout, ..shell(&ws, [&line, ""]) }).0.ending;
        assert_eq!(ending, timeout.map_or(Ending::Exited(0), Ending::TimedOut));
        assert_eq!(reader.join().unwrap(), b"open\n");
    }
}

#[test]
fn another_process_can_cancel_a_job_and_sees_one_that_was_dropped() {
    let (dir, ws) = workspace(&[]);
    let other = reopen(dir.path());
    let cancel_it = |_: &str| {
        let job = recent(&other, 1).unwrap().remove(0);
        assert_eq!(job.state, State::Running);
        cancel(&other, job.id).unwrap();
        Flow::Continue
    };
    let ann = Actor::cli("ann");
    let command = shell(&ws, ["echo up; sleep 600", "echo up& ping -n 600 127.0.0.1 >nul"]);
    assert_eq!(run(&ws, &ann, "long", &command, cancel_it).unwrap().ending, Ending::Stopped);
    drop(Job::create(&ws, &ann, Kind::Command, "dropped").unwrap());
    let states: Vec<_> = recent(&other, 9).unwrap().iter().map(|job| job.state).collect();
    assert_eq!(states, [State::Interrupted, State::Cancelled]);
}

#[test]
fn a_flood_keeps_its_beginning_and_its_end() {
    let (_dir, ws) = workspace(&[]);
    let flood = format!("first\n{}last\n", "y\n".repeat(20_000_000));
    fs::write(ws.project().root().join("flood"), flood).unwrap();
    let job = finish(&ws, &shell(&ws, ["cat flood", "type flood"])).1;
    let log = fs::read_to_string(log_path(ws.project(), job.id)).unwrap();
    assert!(log.len() <= 16 << 20 && log.starts_with("first\n") && log.ends_with("last\n"));
    let (head, rest) = log.split_once("\n[testdeck left out ").unwrap();
    let (left_out, tail) = rest.split_once(" bytes here]\n").unwrap();
    assert_eq!(head.len() + left_out.parse::<usize>().unwrap() + tail.len(), 40_000_011);
}

#[cfg(target_os = "linux")]
#[test]
fn limits_hold_for_all_that_a_command_starts() {
    let (_dir, ws) = workspace(&[]);
    let mut hog = shell(&ws, ["(head -c 200000000 /dev/zero; sleep 600) | tail -c 200000000", ""]);
    hog.limits.memory_mb = Some(50);
    let finished = finish(&ws, &hog).0;
    assert_eq!(finished.ending, Ending::OverMemory(50));
    assert!(finished.usage.peak_memory > Some(50 << 20), "{finished:?}");

    let mut counter = shell(&ws, ["nproc", ""]);
    counter.limits.cores = Some(1);
    assert_eq!(read_tail(ws.project(), finish(&ws, &counter).1.id, 9).unwrap(), "1\n");
}

#[test]
fn a_secret_that_comes_in_two_pieces_is_not_logged() {
    let (_dir, ws) = workspace(&[(".env", "SHOP_PASS=open-sesame")]);
    let job = Job::create(&ws, &Actor::cli("ann"), Kind::Command, "a job").unwrap();
    for piece in ["one\nwith op", "en-se", "same and", " more\n"] {
        job.log(piece);
    }
    let log = std::fs::read_to_string(log_path(ws.project(), job.id)).unwrap();
    assert_eq!(log, "one\nwith [secret] and more\n");
}
