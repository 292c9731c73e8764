use super::services::{Azure, Fault, Github, Jira, Server};
use super::*;
use crate::support::console::Console;

const TITLE: &str = "Pay by card: It shows <NaN>";

fn linked_bugs(project: &Project) -> Value {
    let report: Value = serde_json::from_str(&project.ok("report --format json")).unwrap();
    let results = report["results"].as_array().unwrap();
    results.iter().find(|result| result["test_id"] == "TC-100").unwrap()["bugs"].clone()
}

/// Files the failure twice, and checks that the case has one link. Returns the first reply.
fn file_twice(project: &Project, tracker: &str) -> Value {
    let [first, second] = [(); 2].map(|()| project.json(&format!("run bug TC-100 --to {tracker}")));
    assert_eq!(json!([first["outcome"], second["outcome"]]), json!(["created", "existing"]));
    assert_eq!(linked_bugs(project), json!([first["url"]]));
    assert_nowhere(project.root(), SECRET);
    first
}

#[test]
fn azure_gets_one_bug_with_its_evidence_though_the_reply_is_lost() {
    let azure = Server::start(Azure::shop());
    azure.play("POST wit/workitems/{type}", Fault::LoseReply);
    assert_eq!(file_twice(&shop_with_failure(&azure.variables()), "azure")["id"], "AB#4");
    let bugs = azure.with(|state| json!(state.of_kind("Bug")));
    assert_eq!(column(&bugs, "/fields/System.Title"), json!([TITLE]));
    let steps = bugs[0]["fields"]["Microsoft.VSTS.TCM.ReproSteps"].as_str().unwrap();
    assert!(steps.contains("<ol>") && steps.contains("It shows &lt;NaN&gt;"), "{steps}");
    assert!(matches!(&azure.with(|state| state.attached(4))[..], [(_, bytes)] if bytes == PICTURE));
}

#[test]
fn the_basic_process_gets_one_issue_with_the_report_in_its_description() {
    let azure = Server::start(Azure { missing_types: vec!["Bug"], ..Azure::shop() });
    azure.play("POST wit/workitems/{type}", Fault::AskForPause);
    azure.play("POST wit/workitems/{type}", Fault::LoseReply);
    file_twice(&shop_with_failure(&azure.variables()), "azure");
    let issues = azure.with(|state| json!(state.of_kind("Issue")));
    assert_eq!(column(&issues, "/fields/System.Title"), json!([TITLE]));
    assert!(issues[0]["fields"]["System.Description"].to_string().contains("Steps to reproduce"));
    assert_eq!(azure.with(|state| state.attached(4).len()), 1);
}

#[test]
fn another_type_for_bugs_is_asked_for_and_taken() {
    let azure = Server::start(Azure { missing_types: vec!["Bug", "Issue"], ..Azure::shop() });
    let project = shop_with_failure(&azure.variables());
    fails(project.command("run bug TC-100 --to azure"), 2, "set ADO_BUG_WORK_ITEM_TYPE");
    project.write(".env", azure.variables() + "ADO_BUG_WORK_ITEM_TYPE=Product Defect");
    file_twice(&project, "azure");
    let defects = azure.with(|state| state.of_kind("Product Defect"));
    assert!(defects[0]["fields"]["Microsoft.VSTS.TCM.ReproSteps"].is_string());
}

#[test]
fn evidence_that_an_outage_kept_out_is_an_error_until_it_is_there() {
    let azure = Server::start(Azure::shop());
    azure.play("POST wit/attachments", Fault::LoseRequest);
    let project = shop_with_failure(&azure.variables());
    fails(project.command("run bug TC-100 --to azure"), 4, "_workitems/edit/4, but");
    assert_eq!(project.json("run bug TC-100 --to azure")["outcome"], "existing");
    assert_eq!(azure.with(|state| state.attached(4).len()), 1);
}

#[test]
fn a_long_report_reaches_jira_whole() {
    let jira = Server::start(Jira::shop());
    let project = shop_with_failure(&jira.variables());
    let file = |title: &str, line: &str| {
        project.write("bug.md", format!("{title}\n\n{}The end", line.repeat(900)));
        project.ok("run bug TC-100 --to jira --draft bug.md");
    };
    file("Many lines", "One more line of the log\n");
    assert!(jira.with(|state| state.issues[2].to_string().contains("The end") && state.files.len() == 1));
    file("Many quotes", "\"a\" \"b\" \"c\" \"d\" \"e\" \"f\" \"g\"\n");
    assert!(jira.with(|state| state.issues[3].to_string().contains("attached as bug-report.md")));
    assert!(jira.with(|state| state.files[2].ends_with(b"The end")));
}

#[test]
fn github_notifies_nobody_and_gets_a_rewritten_report_once() {
    let github = Server::start(Github::default());
    let project = Project::shop();
    project.write(".env", github.variables());
    project.ok("run start checkout");
    project.ok("run record TC-100 failed --note '@admin sees order #12'");
    project.ok("run bug TC-100 --to github");
    let issue = github.with(|state| state.issues[0].clone());
    assert_eq!(issue["title"], "Pay by card: `@admin` sees order `#12`");
    assert!(issue["body"].to_string().contains("`@admin` sees order `#12`"), "{issue}");

    project.write("bug.md", project.ok("run bug TC-100") + "\nOnly on Mondays");
    for _ in 0..2 {
        assert_eq!(
            project.json("run bug TC-100 --to github --draft bug.md")["outcome"],
            "existing"
        );
    }
    assert_eq!(
        github.with(|state| json!(state.issues).to_string().matches("Only on Mondays").count()),
        1
    );
}

#[test]
fn jira_gets_one_bug_with_its_evidence_though_replies_are_lost() {
    let jira = Server::start(Jira::shop());
    jira.play("POST issue", Fault::LoseReply);
    jira.play("POST issue/{key}/attachments", Fault::LoseReply);
    let filed = file_twice(&shop_with_failure(&jira.variables()), "jira");
    assert_eq!(json!([filed["id"], filed["warnings"]]), json!(["SHOP-3", []]));
    assert_eq!(
        column(&jira.with(|state| json!(state.of_kind("Bug"))), "/fields/summary"),
        json!([TITLE])
    );
    assert!(jira.with(|state| state.files == [PICTURE]));
}

#[test]
fn github_gets_one_bug_and_the_tester_hears_of_the_picture_left_out() {
    let github = Server::start(Github::default());
    github.with(|state| (0..120).for_each(|_| drop(state.add(json!({"title": "Old"})))));
    for fault in [Fault::Throttle(403, 1), Fault::LoseReply] {
        github.play("POST repos/{owner}/{name}/issues", fault);
    }
    let project = shop_with_failure(&github.variables());
    let token = format!("GITHUB_TOKEN={SECRET}");
    fails(as_user(&project, "run bug TC-100 --to github", &token), 2, "not sent to an address");
    assert_eq!(github.heard(""), 0);
    assert!(project.ok("login github").contains("acme/shop"));
    let filed = file_twice(&project, "github");
    assert!(filed["warnings"][0].as_str().unwrap().contains("takes no files"), "{filed}");
    assert_eq!(github.with(|state| column(&json!(state.issues[120..]), "/title")), json!([TITLE]));
}

#[test]
fn a_command_saves_the_draft_while_the_tracker_is_down_and_files_it_without_secrets() {
    let github = Server::start(Github::default());
    let project = shop_with_failure(&github.variables());
    github.state().is_down = true;
    let said = printed(project.command("run bug TC-100 --to github"), 4);
    let path = said.split_once("The draft is kept in ").expect(&said).1.trim();
    project.write(path, format!("{}\nMy token is {SECRET}", project.read(path)));
    github.state().is_down = false;
    project.ok(&format!("run bug TC-100 --to github --draft {path}"));
    let body = github.with(|state| state.issues[0]["body"].to_string());
    assert!(body.contains("Steps to reproduce") && body.contains("My token is [secret]"), "{body}");
}

#[test]
fn the_console_keeps_an_edited_draft_until_a_tracker_has_it() {
    let jira = Server::start(Jira::shop());
    let project = Project::shop();
    project.write(".env", jira.variables());
    project.ok("run start checkout");
    project.ok("run record TC-100 failed --note Broken");
    jira.state().is_down = true;
    let mut console = Console::open(&project);
    console.wait_for("TC-101");
    console.press("gi");
    console.wait_for("Bug from TC-100");
    console.press(" twice\x14");
    console.wait_for("File the bug in");
    console.press("jira\r");
    console.wait_for("The draft is kept");
    console.quit();

    jira.state().is_down = false;
    let mut console = Console::open(&project);
    console.wait_for("TC-101");
    console.press("gi");
    console.wait_for("Broken twice");
    console.press("\x14");
    console.wait_for("File the bug in");
    console.press("jira\r");
    console.wait_for("Filed SHOP-3");
    console.press("ZZ");
    console.wait_for(".html");
    console.press("U");
    console.wait_for("Publish the run to");
    console.press("SHOP-2\r");
    console.wait_for("Published");
    console.quit();
    let title = jira.with(|state| state.issues[2]["fields"]["summary"].clone());
    assert_eq!(title, "Pay by card: Broken twice");
    assert_eq!(linked_bugs(&project), json!([format!("{}/browse/SHOP-3", jira.url)]));
    assert!(jira.with(|state| state.comments[0].to_string()).contains("browse/SHOP-3"));
}
