//! Automated tests: real runners, the fleet, and the ways in which such tools fail their users.

mod build_tools;
mod console;
mod differential;
mod false_greens;
mod hidden_failures;
mod pitfalls;
mod runners;
mod tools;
mod workflows;

use std::time::{Duration, Instant};

use serde_json::Value;

use crate::support::project::Project;

/// The exit code, and what `testdeck test --json` printed.
#[track_caller]
fn test(project: &Project, arguments: &str) -> (i32, Value) {
    let done = project.run(&format!("--json test {arguments}"));
    (done.code, serde_json::from_str(&done.stdout).unwrap_or_else(|_| panic!("{done:?}")))
}

/// A project whose tests are shell scripts that print TAP. It needs no other tool.
fn scripted(scripts: &[(&str, &str)]) -> Project {
    let project = Project::empty();
    project.write("testdeck.toml", "[tests]\ncommand = ['sh', 'all.sh', '{paths}']\n");
    project.write("all.sh", "[ $# = 0 ] && set -- t/*\nfor file; do . \"./$file\"; done\n");
    scripts.iter().for_each(|(name, script)| project.write(&format!("t/{name}"), script));
    project
}

fn add_settings(project: &Project, settings: &str) {
    project.write("testdeck.toml", project.read("testdeck.toml") + settings);
}

#[track_caller]
fn until<T>(what: &str, mut look: impl FnMut() -> Option<T>) -> T {
    let began = Instant::now();
    loop {
        if let Some(found) = look() {
            return found;
        }
        assert!(began.elapsed() < Duration::from_secs(90), "never: {what}");
        std::thread::sleep(Duration::from_millis(20));
    }
}

#[track_caller]
fn until_exists(project: &Project, file: &str) {
    until(file, || project.root().join(file).exists().then_some(()));
}

/// The processes that work in the project's folder.
fn processes(project: &Project) -> Vec<String> {
    let all = std::fs::read_dir("/proc").unwrap().flatten().map(|entry| entry.path());
    let inside = all.filter(|path| {
        path.join("cwd").read_link().is_ok_and(|cwd| cwd.starts_with(project.root()))
    });
    inside.filter_map(|path| std::fs::read_to_string(path.join("cmdline")).ok()).collect()
}
