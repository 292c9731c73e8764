use std::fs;

use serde_json::{Value, json};

use super::*;
use crate::base::names::Named;
use crate::base::workspace::testing::workspace;
use crate::services::syntax;

fn http() -> Transport {
    Transport::Http { url: "http://127.0.0.1:24680/mcp".into() }
}

#[test]
fn a_second_install_changes_nothing() {
    for client in Client::VALUES {
        for transport in [Transport::Stdio, http()] {
            let (_dir, ws) = workspace(&[]);
            for expected in [FileChange::Created, FileChange::Unchanged] {
                let setup = install(ws.project(), *client, &transport).unwrap();
                assert!(setup.files.iter().all(|file| file.change == expected), "{setup:?}");
                assert_eq!(setup.manual_step.is_some(), *client == Client::Windsurf);
            }
        }
    }
}

#[test]
fn json_keeps_comments_other_servers_and_the_users_own_keys() {
    let before = r#"{
  // mine
  "mcpServers": {
    "other": {"command": "x"},
    "testdeck": {"command": "old", "args": [], "timeout": 9}
  }
}"#;
    let (dir, ws) = workspace(&[(".mcp.json", before)]);
    install(ws.project(), Client::Claude, &http()).unwrap();
    let after = fs::read_to_string(dir.path().join(".mcp.json")).unwrap();
    assert!(after.contains("// mine"));
    assert_eq!(
        serde_json::from_str::<Value>(&after.replace("// mine", "")).unwrap()["mcpServers"],
        json!({
            "other": {"command": "x"},
            "testdeck": {
                "timeout": 9,
                "type": "http",
                "url": "http://127.0.0.1:24680/mcp",
                "headers": {"Authorization": "Bearer ${TESTDECK_MCP_TOKEN}"},
            },
        })
    );
}

#[test]
fn codex_keeps_its_settings_and_the_projects_own_instructions() {
    let before = "# mine\n[mcp_servers.other]\ncommand = \"x\" # why\n";
    let (dir, ws) = workspace(&[(".codex/config.toml", before), ("AGENTS.md", "Be brief.\n")]);
    install(ws.project(), Client::Codex, &http()).unwrap();
    install(ws.project(), Client::Codex, &Transport::Stdio).unwrap();
    let settings = fs::read_to_string(dir.path().join(".codex/config.toml")).unwrap();
    let start = format!(
        "{before}\n[mcp_servers.testdeck]\ncommand = \"testdeck\"\n\
         args = [\"mcp\", \"--tools\", \"run,pair,browser,heal,runner\"]\nenv_vars = [\n"
    );
    assert!(settings.starts_with(&start), "{settings}");
    let instructions = fs::read_to_string(dir.path().join("AGENTS.md")).unwrap();
    assert!(instructions.starts_with("Be brief.\n\n<!--"));
    assert_eq!(instructions.matches(&guide(&Groups::default()).unwrap()).count(), 1);
}

#[test]
fn a_malformed_config_is_refused_untouched() {
    for (client, broken) in [
        (Client::Cursor, r#"{"mcpServers": {"#),
        (Client::Cursor, r#"{"a": 1 "b": 2}"#),
        (Client::Vscode, r#"{"servers": []}"#),
        (Client::Roo, "[]"),
        (Client::Codex, "mcp_servers = 1"),
        (Client::Codex, "[mcp_servers"),
        (Client::Codex, "[mcp_servers.testdeck]\nenv_vars = \"A\""),
        (Client::Roo, r#"{"mcpServers": {"testdeck": {"env": []}}}"#),
    ] {
        let (dir, ws) = workspace(&[(client.config_file(), broken)]);
        let error = install(ws.project(), client, &Transport::Stdio).unwrap_err();
        assert_eq!(error.code, Code::InvalidConfig);
        assert_eq!(fs::read_to_string(dir.path().join(client.config_file())).unwrap(), broken);
        assert!(!dir.path().join(client.guide_file().0).exists());
    }
}

#[test]
fn the_variables_that_a_project_reads_are_named() {
    let script = "const { A_1, A_2 } = process.env;\nprocess.env.A_3 + process.env['A_4'] + LIMIT;\n\
                  import.meta.env?.A_5; process.env.HOME";
    let (_dir, ws) = workspace(&[
        ("e2e/shop.spec.ts", script),
        ("test_shop.py", "os.environ['A_6']; os.environ.get(\"A_7\"); os.getenv(\n'A_8')"),
        ("shop_test.go", "os.Getenv(`A_9`); os.LookupEnv(\"A_10\")"),
        ("tests/shop.rs", "std::env::var(\"A_11\")"),
        ("ShopTest.java", "System.getenv(\"A_12\"); System.getenv().get(name)"),
        ("package.json", r#"{"scripts": {"test": "jest --port $A_13 ${A_14}"}}"#),
        ("Makefile", "test:\n\tsh tests.sh $(A_15)\n"),
        (".env.example", "\u{feff}A_16=\r\nexport A_17 = 'x'\r\n"),
        ("node_modules/x/index.js", "process.env.FOREIGN"),
    ]);
    let own = variables::needed(workspace(&[]).1.project()).unwrap();
    let expected = (1..=17).map(|number| format!("A_{number}")).collect();
    assert_eq!(&variables::needed(ws.project()).unwrap() - &own, expected);
}

#[test]
fn every_variable_of_a_tracker_or_model_is_named() {
    let named = variables::needed(workspace(&[]).1.project()).unwrap();
    let literal = regex::Regex::new(r#""((?:ADO|AZURE|JIRA|GITHUB|AI)_[A-Z_]+)""#).unwrap();
    let sources = std::path::Path::new(env!("CARGO_MANIFEST_DIR")).join("src");
    for file in ["trackers", "model"].iter().flat_map(|area| syntax::files_in(&sources.join(area)))
    {
        for found in literal.captures_iter(&fs::read_to_string(&file).unwrap()) {
            assert!(named.contains(&found[1]), "{} of {}", &found[1], file.display());
        }
    }
}

#[test]
fn the_users_own_variables_stay_and_http_gets_none_of_testdecks() {
    let (dir, ws) = workspace(&[
        (".roo/mcp.json", r#"{"mcpServers": {"testdeck": {"env": {"DISPLAY": ":9"}}}}"#),
        (".codex/config.toml", "[mcp_servers.testdeck]\nenv_vars = [\"MINE\"] # why\n"),
    ]);
    let installed = |client: Client, transport| {
        install(ws.project(), client, &transport).unwrap();
        fs::read_to_string(dir.path().join(client.config_file())).unwrap()
    };
    let variables = |client, transport| {
        let settings: Value = serde_json::from_str(&installed(client, transport)).unwrap();
        settings["mcpServers"]["testdeck"]["env"].clone()
    };
    let on_stdio = variables(Client::Roo, Transport::Stdio);
    assert_eq!([&on_stdio["DISPLAY"], &on_stdio["ADO_PAT"]], [":9", "${env:ADO_PAT}"]);
    assert_eq!(variables(Client::Roo, http()), json!({"DISPLAY": ":9"}));
    assert!(variables(Client::Cursor, Transport::Stdio).is_object());
    assert!(variables(Client::Cursor, http()).is_null());

    let codex = installed(Client::Codex, Transport::Stdio);
    assert!(codex.contains("[\"MINE\",\n    \"ADO_") && codex.contains("] # why\n"), "{codex}");
    assert!(!installed(Client::Codex, http()).contains("env_vars"));
}
