use std::os::unix::fs::PermissionsExt;

use super::services::{Azure, Fault, Server};
use super::*;

const READ: &str = "GET wit/workitems/{id}";
const CREATE: &str = "POST wit/workitems/{type}";

fn shop() -> (Server<Azure>, Project) {
    let azure = Server::start(Azure::shop());
    let project = project_with(&azure.variables());
    (azure, project)
}

fn case_count(azure: &Server<Azure>) -> usize {
    azure.with(|state| state.of_kind("Test Case").len())
}

#[test]
fn a_story_gets_linked_cases_and_files_once() {
    let (azure, project) = shop();
    let mut agent = McpClient::start(&project, "bot");
    let item = agent.ok("fetch_work_item", json!({"item": 3}));
    let criteria = json!(["Visa & Amex are taken", "An expired card is refused"]);
    assert_eq!(column(&item["acceptance_criteria"], "/text"), criteria);
    assert_eq!(item["test_case_range"]["complexity"], "medium");

    project.write("e2e/pay.steps.ts", "export {};\n");
    for outcome in ["created", "existing"] {
        let case = &create(&mut agent, "AB#3", &[proposal("Pay by Visa", "AC-1")])["cases"][0];
        assert_eq!(json!([case["outcome"], case["tracker_case"]["id"]]), json!([outcome, "AB#4"]));
        let gherkin = json!({"item": 3, "content": FEATURE});
        assert_eq!(agent.ok("attach_gherkin_to_work_item", gherkin)["attachment"], outcome);
        let code = json!({"item": 3, "files": [{"path": "e2e/pay.steps.ts"}]});
        assert_eq!(agent.ok("attach_code_to_work_item", code)["files"][0]["attachment"], outcome);
    }
    let fields = azure.with(|state| state.items[&4]["fields"].clone());
    assert!(fields["Microsoft.VSTS.TCM.Steps"].as_str().unwrap().contains("1 &amp;lt; 2"));
    assert_eq!(fields["System.AreaPath"], "My Shop\\Web");
    let files = [("3_pay-by-card_regression.feature", FEATURE), ("pay.steps.ts", "export {};\n")];
    assert_eq!(
        azure.with(|state| state.attached(3)),
        files.map(|(name, text)| (json!(name), text.into()))
    );

    let elsewhere = project_with(&azure.variables());
    let mut other = McpClient::start(&elsewhere, "other");
    let seen = other.ok("fetch_work_item_for_gherkin", json!({"item": 3}));
    assert_eq!(seen["parent"]["title"], "Checkout");
    assert_eq!(seen["test_cases"][0]["steps"][0]["action"], "Type <b> & pay");
    create(&mut other, "3", &[proposal("Pay by Visa", "AC-1")]);
    assert_eq!(case_count(&azure), 1);
    assert_nowhere(project.root(), SECRET);
}

#[test]
fn a_retry_while_the_first_try_waits_files_nothing_twice() {
    let (azure, project) = shop();
    azure.play(CREATE, Fault::Throttle(429, 1));
    let mut agents = ["first", "retry"].map(|name| McpClient::start(&project, name));
    for agent in &mut agents {
        let cases = json!({"item": 3, "test_cases": [proposal("Pay by Visa", "AC-1")]});
        agent.begin("create_and_link_test_cases", cases);
    }
    let outcomes = agents.map(|mut agent| agent.finish()["cases"][0]["outcome"].clone());
    assert!(outcomes.contains(&json!("created")) && outcomes.contains(&json!("existing")));
    assert_eq!(case_count(&azure), 1);
}

#[test]
fn a_title_that_is_in_one_place_is_copied_to_the_other_with_its_own_text() {
    let (azure, project) = shop();
    let mut agent = McpClient::start(&project, "bot");
    project.ok("author 3 --local");
    let sent = create(&mut agent, "3", &[proposal("Visa & Amex are taken", "AC-1")]);
    let path = sent["cases"][0]["path"].as_str().unwrap();
    let file = std::fs::read_to_string(project.root().join(path)).unwrap();
    assert!(file.contains("AB#4"), "{file}");

    project.write(path, file.replace("# Visa & Amex are taken", "# Both cards"));
    let again = create(&mut agent, "3", &[proposal("Visa & Amex are taken", "AC-1")]);
    assert_eq!((&again["cases"][0]["path"], case_count(&azure)), (&json!(path), 1));

    let elsewhere = project_with(&azure.variables());
    let mut other = McpClient::start(&elsewhere, "other");
    create(&mut other, "3", &[proposal("Visa & Amex are taken", "AC-1")]);
    let copied = &other.ok("get_linked_test_cases", json!({"item": 3}))["test_cases"][0];
    assert!(copied["path"].is_string());
    assert_eq!(copied["steps"][0]["action"], "Check this criterion: Visa & Amex are taken");
}

#[test]
fn local_cases_are_sent_by_a_later_run_as_a_person_has_finished_them() {
    let (azure, project) = shop();
    let drafts = project.json("author 3 --local");
    let path = drafts["cases"][0]["path"].as_str().unwrap();
    let finished = project.read(path).replace("Check this criterion", "Pay") + "\n\n<!-- mine -->";
    project.write(path, &finished);

    let sent = project.json("author 3");
    assert_eq!(column(&sent["cases"], "/tracker_case/id"), json!(["AB#4", "AB#5"]));
    assert!(azure.with(|state| state.items[&4].to_string()).contains("Pay: Visa"));
    assert_eq!(project.read(path).replace("  tracker_case: 'AB#4'\n", ""), finished);
    assert_ne!(project.read(path), finished);

    azure.with(|state| state.items.remove(&5));
    assert_eq!(project.json("author 3")["cases"], json!([]), "a deleted twin stays deleted");
}

#[test]
fn a_field_in_markdown_keeps_its_tags_and_no_secret_comes_with_a_parent() {
    let (azure, project) = shop();
    azure.with(|state| {
        let field = "Microsoft.VSTS.Common.AcceptanceCriteria";
        let story = state.items.get_mut(&3).unwrap();
        story["fields"][field] = json!("- Shows `<b>` as typed");
        story["multilineFieldsFormat"] = json!({field: "markdown"});
        state.items.get_mut(&2).unwrap()["fields"]["System.Description"] = json!(SECRET);
    });
    let mut agent = McpClient::start(&project, "bot");
    let item = agent.ok("fetch_work_item_for_gherkin", json!({"item": 3}));
    assert_eq!(item["acceptance_criteria"][0]["text"], "Shows `<b>` as typed");
    assert_eq!(item["parent"]["description"], "[secret]");
}

#[test]
fn an_epic_is_refused_and_a_feature_needs_a_confirmation() {
    let (azure, project) = shop();
    let mut agent = McpClient::start(&project, "bot");
    for tool in ["fetch_work_item", "fetch_feature_hierarchy", "fetch_work_item_for_gherkin"] {
        assert_eq!(agent.refused(tool, json!({"item": 1})), "EPIC_NOT_SUPPORTED");
        assert_eq!(agent.refused(tool, json!({"item": 99})), "WORK_ITEM_NOT_FOUND");
    }
    assert_eq!(agent.ok("fetch_work_item", json!({"item": 2}))["confirmation_required"], true);
    let mut cases = json!({"item": 2, "test_cases": [{"title": "A", "steps": [{"action": "B"}]}]});
    assert_eq!(agent.refused("create_and_link_test_cases", cases.clone()), "CONFIRMATION_REQUIRED");
    assert_eq!(case_count(&azure), 0);
    cases["confirmed"] = json!(true);
    agent.ok("create_and_link_test_cases", cases);
    agent.ok("attach_gherkin_to_feature", json!({"item": 2, "content": FEATURE}));
    assert_eq!(azure.with(|state| state.attached(2))[0].0, "2_checkout_regression.feature");
    let tree = agent.ok("fetch_feature_hierarchy", json!({"item": 2}));
    assert_eq!(column(&tree["children"], "/id"), json!(["AB#3"]));
    assert_eq!(tree["feature"]["test_cases"][0]["title"], "A");
}

#[test]
fn many_cases_are_fetched_in_batches_and_given_in_pages() {
    let (azure, project) = shop();
    azure.with(|state| {
        for number in 0..450 {
            let case = state.add("Test Case", &format!("Case {number}"));
            state.relate(3, "Microsoft.VSTS.Common.TestedBy", case);
        }
        state.items.remove(&4);
    });
    let mut agent = McpClient::start(&project, "bot");
    let mut offset = json!(0);
    let mut count = 0;
    while !offset.is_null() {
        let mut page = agent.ok("get_linked_test_cases", json!({"item": 3, "offset": offset}));
        count += page["test_cases"].as_array().unwrap().len();
        offset = page["next_offset"].take();
    }
    assert_eq!(count, 449);
}

#[test]
fn a_pause_is_kept_and_too_long_a_one_is_reported() {
    let (azure, project) = shop();
    azure.play(READ, Fault::Throttle(429, 1));
    azure.play(CREATE, Fault::AskForPause);
    azure.play(CREATE, Fault::Throttle(503, 1));
    project.ok("author 3");
    assert_eq!((case_count(&azure), azure.heard(CREATE)), (2, 3));
    assert_eq!(azure.with(|state| state.items[&4]["fields"]["System.Tags"].clone()), "draft");
    azure.play(READ, Fault::Throttle(429, 3600));
    fails(project.command("author 3"), 4, "rate limited, try again in 1h, at ");
}

#[test]
fn an_agent_hears_of_a_rate_limit_before_its_client_gives_up() {
    let (azure, project) = shop();
    azure.play(READ, Fault::Throttle(429, 1));
    azure.play(READ, Fault::Throttle(429, 30));
    let mut agent = McpClient::start(&project, "bot");
    assert_eq!(agent.refused("fetch_work_item", json!({"item": 3})), "SERVICE_UNAVAILABLE");
    assert_eq!(azure.heard(READ), 2);
}

#[test]
fn a_lost_reply_makes_no_second_case_or_file() {
    let (azure, project) = shop();
    azure.play(CREATE, Fault::LoseReply);
    azure.play(CREATE, Fault::FailAtGateway);
    let twins = column(&project.json("author 3")["cases"], "/tracker_case/id");
    assert_eq!((twins, case_count(&azure)), (json!(["AB#4", "AB#5"]), 2));
    azure.play("PATCH wit/workitems/{id}", Fault::LoseReply);
    let gherkin = json!({"item": 3, "content": FEATURE});
    McpClient::start(&project, "bot").ok("attach_gherkin_to_work_item", gherkin);
    assert_eq!(azure.with(|state| state.attached(3).len()), 1);
}

#[test]
fn a_write_in_doubt_is_not_sent_again_at_once() {
    let (azure, project) = shop();
    azure.play(CREATE, Fault::LoseRequest);
    fails(project.command("author 3"), 4, "trying again is safe");
    fails(project.command("author 3"), 4, "may still show up");
    assert_eq!(azure.heard(CREATE), 1);
    assert_eq!(
        column(&project.json("author 3 --local")["cases"], "/tracker_case"),
        json!([null, null])
    );
}

#[test]
fn a_sign_in_page_is_a_refusal() {
    let azure = Server::start(Azure::shop());
    let project = project_with(&format!("{}ADO_PAT=expired", azure.address()));
    let mut agent = McpClient::start(&project, "bot");
    assert_eq!(agent.refused("fetch_work_item", json!({"item": 3})), "AUTH_FAILED");
    fails(project.command("login azure"), 2, "check that ADO_PAT");
}

fn principal(azure: &Server<Azure>) -> String {
    format!("AZURE_CLIENT_ID=app\nAZURE_TENANT_ID=acme\nAZURE_AUTHORITY_HOST={}\n", azure.url)
}

#[test]
fn a_service_principals_token_is_renewed_when_it_expires() {
    let azure = Server::start(Azure { token_life: 3, ..Azure::shop() });
    let known = azure.address() + &principal(&azure);
    let project = project_with(&format!("{known}AZURE_CLIENT_SECRET={SECRET}"));
    project.ok("author 3");
    assert_eq!(case_count(&azure), 2);
    assert!(azure.heard("POST /{tenant}") > 1);
    assert_nowhere(project.root(), "bearer-");
    project.write(".env", format!("{known}AZURE_CLIENT_SECRET=wrong"));
    fails(project.command("author 3"), 2, "invalid_client");
}

/// The line that puts an `az` on the path, which gives this token for Azure DevOps.
fn azure_cli(project: &Project, token: &str) -> String {
    let script = format!(
        "#!/bin/sh\ncase \"$*\" in 'account get-access-token --resource 499b84ac-'*)\n\
         echo '{{\"accessToken\": \"{token}\"}}';; esac\n"
    );
    project.write("../bin/az", script);
    let folder = project.root().with_file_name("bin");
    std::fs::set_permissions(folder.join("az"), PermissionsExt::from_mode(0o755)).unwrap();
    format!("PATH={}\n", folder.display())
}

#[test]
fn the_azure_clis_sign_in_serves_when_nothing_else_is_set() {
    let project = project_with("");
    let own = azure_cli(&project, "from-the-cli");
    let azure = Server::start(Azure { token: ("from-the-cli".into(), 99), ..Azure::shop() });
    let own = own + &azure.address();
    printed(as_user(&project, "author 3", &own), 0);
    assert_eq!(case_count(&azure), 2);
    azure.with(|state| state.token.1 = 0);
    fails(as_user(&project, "author 3", &own), 2, "az login");
}

#[test]
fn the_users_credentials_go_to_no_address_of_the_projects() {
    let azure = Server::start(Azure::shop());
    let address = azure.address();
    let secret = format!("AZURE_CLIENT_SECRET={SECRET}\n");
    let project = project_with("");
    for (own, theirs) in [
        (format!("ADO_PAT={SECRET}"), address.clone()),
        (principal(&azure) + &secret, address.clone()),
        (address.clone() + &secret, principal(&azure)),
        (azure_cli(&project, "from-the-cli"), address.clone()),
    ] {
        project.write(".env", theirs);
        fails(as_user(&project, "author 3", &own), 2, "not sent to an address from the project");
    }
    assert_eq!(azure.heard(""), 0);
}
