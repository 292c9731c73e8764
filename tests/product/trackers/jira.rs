use std::io::{BufRead, BufReader};
use std::net::TcpListener;
use std::os::unix::fs::PermissionsExt;
use std::process::Stdio;

use super::services::{Fault, Jira, Server, form};
use super::*;

fn shop() -> (Server<Jira>, Project) {
    let jira = Server::start(Jira::shop());
    let project = project_with(&jira.variables());
    (jira, project)
}

fn counts(jira: &Server<Jira>) -> (usize, usize) {
    jira.with(|state| (state.of_kind("Test").len(), state.links.len()))
}

#[test]
fn a_story_gets_linked_cases_and_files_once_though_the_search_lags() {
    let (jira, project) = shop();
    jira.with(|state| state.indexed = Some(2));
    let mut agent = McpClient::start(&project, "bot");
    assert_eq!(agent.refused("fetch_work_item", json!({"item": "SHOP-1"})), "EPIC_NOT_SUPPORTED");
    assert_eq!(agent.refused("fetch_work_item", json!({"item": "SHOP-9"})), "WORK_ITEM_NOT_FOUND");
    let item = agent.ok("fetch_work_item", json!({"item": format!("{}/browse/SHOP-2", jira.url)}));
    assert_eq!(item["acceptance_criteria"][2]["text"], "An expired card is refused");
    assert_eq!(item["test_case_range"]["complexity"], "complex");

    let elsewhere = project_with(&jira.variables());
    for (project, outcome) in [(&project, "created"), (&elsewhere, "existing")] {
        let mut agent = McpClient::start(project, "bot");
        let made =
            create(&mut agent, "shop-2", &["1", "2", "3"].map(|title| proposal(title, title)));
        assert_eq!(column(&made["cases"], "/outcome"), json!([outcome, outcome, outcome]));
        let gherkin = json!({"item": "SHOP-2", "content": FEATURE});
        assert_eq!(agent.ok("attach_gherkin_to_work_item", gherkin)["attachment"], outcome);
    }
    assert_eq!(counts(&jira), (3, 3));
    assert_eq!(jira.with(|state| state.links[0].clone()), [json!("SHOP-3"), json!("SHOP-2")]);
    assert_eq!(jira.with(|state| state.files.clone()), [FEATURE.as_bytes()]);
    assert_nowhere(project.root(), SECRET);
}

#[test]
fn a_features_stories_and_their_cases_come_over_many_pages() {
    let (jira, project) = shop();
    jira.with(|state| {
        state.issues[0]["fields"]["issuetype"]["name"] = json!("Feature");
        for _ in 0..3 {
            state.add("Bug", json!({"summary": "It fails", "parent": {"key": "SHOP-1"}}));
        }
        for _ in 0..60 {
            let key = state.add("Test", json!({"summary": "Try it"}))["key"].clone();
            state.links.push([key, json!("SHOP-5")]);
        }
    });
    let mut agent = McpClient::start(&project, "bot");
    let tree = agent.ok("fetch_feature_hierarchy", json!({"item": "SHOP-1"}));
    assert_eq!(column(&tree["children"], "/total"), json!([0, 0, 0, 60]));
}

#[test]
fn throttling_and_lost_replies_make_no_second_case() {
    let (jira, project) = shop();
    for fault in [Fault::Throttle(429, 1), Fault::LoseReply, Fault::FailAtGateway] {
        jira.play("POST issue", fault);
    }
    jira.play("POST issueLink", Fault::LoseReply);
    project.ok("author SHOP-2");
    assert_eq!(counts(&jira), (3, 3));

    let elsewhere = project_with(&jira.variables());
    let seen =
        McpClient::start(&elsewhere, "bot").ok("get_linked_test_cases", json!({"item": "SHOP-2"}));
    let case = &seen["test_cases"][0];
    assert_eq!(json!([case["is_draft"], case["expected_result"]]), json!([true, "Visa is taken"]));
    assert_eq!(column(&case["steps"], "/action"), json!(["Check this criterion: Visa is taken"]));
}

#[test]
fn a_lost_case_that_the_search_shows_late_is_found_and_linked() {
    let (jira, project) = shop();
    jira.with(|state| state.indexed = Some(2));
    jira.play("POST issue", Fault::LoseReply);
    fails(project.command("author SHOP-2"), 4, "trying again is safe");
    assert_eq!(counts(&jira), (1, 0));
    jira.with(|state| state.indexed = None);
    project.ok("author SHOP-2");
    assert_eq!(counts(&jira), (3, 3));
}

#[test]
fn a_type_may_be_named_as_its_user_sees_it() {
    let (jira, project) = shop();
    jira.with(|state| {
        let key = state.add("Task", json!({"summary": "Visa is taken"}))["key"].clone();
        state.links.push([key, json!("SHOP-2")]);
    });
    printed(as_user(&project, "author SHOP-2", "JIRA_TEST_ISSUE_TYPE=aufgabe"), 0);
    assert_eq!(jira.with(|state| state.of_kind("Task").len()), 3);
}

#[test]
fn wrong_settings_are_named_and_the_users_token_stays_home() {
    let (jira, project) = shop();
    let token = format!("JIRA_API_TOKEN={SECRET}");
    fails(as_user(&project, "author SHOP-2", &token), 2, "not sent to an address from the project");
    assert_eq!(jira.heard(""), 0);
    assert!(project.ok("login jira").contains("tester"));
    fails(
        as_user(&project, "author SHOP-2", "JIRA_TEST_ISSUE_TYPE=Check"),
        2,
        "Epic, Fehler, Test",
    );
    project.write(".env", jira.variables().replace(SECRET, "expired"));
    fails(project.command("author SHOP-2"), 2, "JIRA_API_TOKEN has not expired");
}

/// The user's variables for an OAuth app.
fn app(jira: &Server<Jira>) -> String {
    let free = TcpListener::bind("127.0.0.1:0").unwrap().local_addr().unwrap();
    format!(
        "JIRA_CLIENT_ID=app\nJIRA_CLIENT_SECRET={SECRET}\nJIRA_AUTH_URL={0}\nJIRA_API_URL={0}\n\
         JIRA_REDIRECT_URI=http://{free}/callback\n",
        jira.url
    )
}

/// Plays the browser, which comes back with `answer`. Returns whether the sign-in succeeded.
fn sign_in(project: &Project, app: &str, answer: &str) -> bool {
    let mut login = as_user(project, "login --no-open", app);
    let mut login = login.stdout(Stdio::null()).stderr(Stdio::piped()).spawn().unwrap();
    let mut lines = BufReader::new(login.stderr.take().unwrap()).lines();
    let first = lines.next().unwrap().unwrap();
    let asked = form(first.split_once("/authorize?").expect(&first).1.as_bytes());
    assert_eq!(asked["audience"], "api.atlassian.com");
    assert!(asked["scope"].as_str().unwrap().contains("offline_access"));
    let back = asked["redirect_uri"].as_str().unwrap().strip_prefix("http://").unwrap();
    let (host, path) = back.split_once('/').unwrap();
    let visit = |state: &str| send(host, &format!("GET /{path}?state={state}&{answer}"), "", "");
    assert_eq!((visit("another"), visit(asked["state"].as_str().unwrap())), (400, 200));
    login.wait().unwrap().success()
}

#[test]
fn a_sign_in_is_kept_privately_and_its_refresh_token_rotates() {
    let jira = Server::start(Jira::shop());
    let project = project_with("");
    let app = app(&jira);
    let author = || as_user(&project, "author SHOP-2 --local", &app);
    fails(author(), 2, "testdeck login jira");
    assert!(!sign_in(&project, &app, "error=access_denied"));
    assert!(sign_in(&project, &app, "code=granted"));
    printed(author(), 0);

    for grants in [2, 3] {
        jira.with(|state| state.is_token_expired = true);
        std::thread::scope(|together| {
            for _ in 0..3 {
                together.spawn(|| printed(as_user(&project, "login --check", &app), 0));
            }
        });
        assert_eq!(jira.with(|state| state.grants), grants);
    }
    let folder = project.root().with_file_name("config").join("testdeck/logins");
    let mut files = folder.read_dir().unwrap().map(|entry| entry.unwrap().path());
    let file = files.find(|path| path.extension().unwrap() == "json").unwrap();
    assert_eq!(file.metadata().unwrap().permissions().mode() & 0o777, 0o600);
    assert!(std::fs::read_to_string(&file).unwrap().contains("refresh-token-3"));
    assert_nowhere(project.root(), "-token-");

    jira.with(|state| state.grants += 1);
    fails(author(), 2, "(invalid_grant); run `testdeck login jira`");
    printed(as_user(&project, "login --forget", &app), 0);
    assert!(!file.exists());
}

#[test]
fn a_project_cannot_say_where_a_sign_in_goes() {
    let jira = Server::start(Jira::shop());
    let project = project_with(&app(&jira));
    fails(project.command("login --check"), 2, "a project cannot set JIRA_AUTH_URL");
    assert_eq!(jira.heard(""), 0);
}
