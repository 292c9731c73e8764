//! The demo, reports and bundles, through the command line.

use std::fs;

use serde_json::Value;

use crate::support::project::Project;

fn demo() -> Project {
    let project = Project::empty();
    project.ok("demo . --no-open");
    project
}

fn run_ids(project: &Project) -> Vec<String> {
    let runs = project.json("run list")["runs"].take();
    runs.as_array().unwrap().iter().map(|run| run["id"].as_str().unwrap().into()).collect()
}

#[test]
fn the_demo_keeps_what_is_in_its_folder() {
    let project = demo();
    project.ok("validate --strict");
    project.ok("run record TC-104 passed");
    project.ok("demo . --no-open");
    assert_eq!(project.json("run status")["totals"]["passed"], 4);

    let other = Project::empty();
    other.write("notes.txt", "mine");
    for folder in [".", "notes.txt"] {
        assert_eq!(other.run(&format!("demo {folder} --no-open")).code, 2);
    }
    assert_eq!(fs::read_dir(other.root()).unwrap().count(), 1);
}

#[test]
fn finalizing_writes_every_report() {
    let project = demo();
    assert_eq!(project.run("run finalize").code, 2);
    let reports = project.json("run finalize --force")["reports"].take();
    for format in ["json", "markdown", "junit", "html"] {
        let report = project.read(reports[format].as_str().unwrap());
        assert!(report.contains("The discount stays at €4.00"), "{format}");
    }
    assert_eq!(project.json("report")["status"], "Completed");
}

#[test]
fn a_report_takes_its_format_from_the_file_and_replaces_only_files() {
    let project = demo();
    project.ok("report --output out/junit.xml");
    assert!(project.read("out/junit.xml").starts_with("<?xml"));
    for path in ["out", ".testdeck/testdeck.db"] {
        assert_eq!(project.run(&format!("report --output {path}")).code, 2, "{path}");
    }
    let session = &run_ids(&project)[1];
    for format in ["json", "markdown", "junit", "html"] {
        let report = project.ok(&format!("report {session} --format {format}"));
        assert!(report.contains("totals that go stale") && report.contains("Is that meant?"));
    }
    assert_eq!(project.json(&format!("report {session}"))["summary"]["pass_rate"], Value::Null);
}

#[test]
fn two_runs_are_compared_and_one_is_audited() {
    let project = demo();
    let ids = run_ids(&project);
    let comparison = project.json(&format!("run compare {} {}", ids[4], ids[2]));
    for (group, address) in [
        ("newly_failing", "checkout/TC-104"),
        ("fixed", "checkout/TC-103"),
        ("still_failing", "search/TC-301"),
    ] {
        assert_eq!(comparison[group][0]["address"], address);
    }
    assert_eq!(project.run(&format!("run compare {}", ids[0])).code, 2);
    assert!(project.ok("run audit").contains("sample-agent (agent)  passed TC-101"));
    assert!(project.ok("run audit --csv").contains(",sample-agent,agent,passed TC-101,"));
}

#[test]
fn a_run_travels_with_its_evidence_and_conflicts_are_shown() {
    let here = demo();
    let there = Project::shop();
    let bundle = there.root().join("run.zip");
    let export = format!("run export --output '{}'", bundle.display());
    here.ok(&export);
    there.write("bad.zip", "not a bundle");
    assert_eq!(there.run("run merge run.zip bad.zip").code, 2);
    assert!(run_ids(&there).is_empty());

    there.ok("run merge run.zip");
    assert!(there.ok("report --format html").contains("data:image&#x2f;png;base64,"));
    here.ok("run record TC-104 passed");
    there.ok("run record TC-104 failed --note No");
    here.ok(&export);
    let merged = there.ok("run merge run.zip");
    assert!(
        merged.contains("conflict: checkout/TC-104 failed by tester (cli), but passed"),
        "{merged}"
    );
    assert_eq!(there.json("run merge run.zip")["runs"][0]["new_events"], 0);
}
