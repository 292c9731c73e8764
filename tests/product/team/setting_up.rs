//! The first contact, rights, TLS and the address.

use super::*;
use crate::support::postgres::PASSWORD;

#[test]
fn a_shared_project_without_an_address_works_but_never_passes_the_gate() {
    let ana = machine("ana", "", CASES);
    ana.write(".env", "TESTDECK_TEAM_URL=postgres://localhost/from-the-project\n");
    ana.ok("run start bulk --build 1");
    pass_all(&ana);
    let settings = "[team]\nproject = \"shop\"\n[gate]\nteam_server = false\n";
    ana.write("testdeck.toml", settings);

    assert_eq!(violations(&ana, "1"), ["team_server"]);
    let waived = ana.run("gate --build 1 waive team_server --reason hurry");
    assert!(waived.code == 2 && waived.stderr.contains("cannot be waived"), "{waived:?}");
    assert!(ana.run("doctor").stdout.contains("no server is named"));
    assert!(ana.run("team status").stdout.contains("5 unsent"));

    ana.write("testdeck.toml", "[team]\nurl = \"postgres://localhost/qa\"\n");
    assert!(ana.run("team sync").stderr.contains("a project cannot set this"));
    ana.write("testdeck.toml", "");
    assert_eq!(gate(&ana, "1").0, 0);
    assert_eq!(ana.run("team sync").code, 2);
}

#[test]
#[ignore = "needs PostgreSQL"]
fn the_first_contact_names_a_missing_right_and_then_uploads_the_history() {
    let postgres = Postgres::start();
    let ana = Project::with_cases(CASES).with("TESTDECK_USER", "ana");
    ana.ok("run start bulk --build 1");
    pass_all(&ana);
    import_results(&ana, "1", false);

    for role in ["ana", "ben"] {
        postgres.add_role(role);
    }
    ana.write("testdeck.toml", "[team]\nproject = \"Shop\"\n");
    let ana = ana.with("TESTDECK_TEAM_URL", &postgres.url("ana"));
    let ben = machine("ben", &postgres.url("ben"), CASES);
    for (project, right) in [(&ana, "CREATE ON DATABASE qa"), (&ben, "USAGE ON SCHEMA testdeck")] {
        let refused = project.run("team sync");
        let grant = refused.stderr.split_once("to run: ").unwrap().1;
        assert!(refused.code == 4 && grant.contains(right), "{refused:?}");
        assert_eq!(project.run("doctor").code, 1);
        postgres.sql(grant);
        project.ok("team sync");
    }

    assert!(ben.ok("doctor").contains("shop on 127.0.0.1"));
    assert_eq!(gate(&ben, "1").0, 0);
    ben.ok("run record TC-0001 failed --retest -n late");
    let roles = "SELECT DISTINCT role, body::json #>> '{actor,name}' FROM testdeck.records
                 WHERE stream != 'results' ORDER BY 1";
    assert_eq!(postgres.sql(roles), "ana|ana\nben|ben");
    let rights = "SELECT has_table_privilege('ben', 'testdeck.records', 'INSERT, UPDATE, DELETE')";
    assert_eq!(postgres.sql(rights), "f");

    let other = machine("cy", &postgres.url("ben"), CASES);
    other.write("testdeck.toml", "[team]\nproject = \"till\"\n");
    assert_eq!(other.json("run list")["runs"], json!([]));
}

#[test]
#[ignore = "needs PostgreSQL"]
fn the_password_reaches_no_output_and_no_file() {
    let postgres = Postgres::start();
    let ana = machine("ana", "", CASES);
    let settings = format!("[team]\nurl = \"{}\"\n", postgres.url("lead"));
    ana.write("../config/testdeck/config.toml", settings);
    let wrong = ana.with("TESTDECK_TEAM_URL", &postgres.url("nobody"));

    let note = format!("run record TC-0001 failed -n 'it took {PASSWORD}'");
    for (project, line) in [
        (&ana, "run start bulk"),
        (&ana, &note),
        (&ana, "doctor"),
        (&ana, "team status --json"),
        (&wrong, "doctor"),
        (&wrong, "gate"),
        (&ana, "run finalize --force"),
    ] {
        let said =
            project.with("TESTDECK_LOG_LEVEL", "debug").run(&format!("{line} --log-file ../log"));
        assert!(!format!("{said:?}").contains(PASSWORD), "{said:?}");
    }
    assert!(wrong.run("team sync").stderr.contains("password authentication failed"));
    assert_eq!(ana.stored_files_with(PASSWORD).len(), 1, "only the user's settings have it");
    assert!(postgres.dump().contains("it took [secret]"));
}

#[test]
#[ignore = "needs PostgreSQL"]
fn a_certificate_must_be_from_the_named_issuer_and_for_the_host() {
    use rcgen::{BasicConstraints, CertificateParams, CertifiedIssuer, IsCa, KeyPair};
    let issuer = || {
        let mut params = CertificateParams::default();
        params.is_ca = IsCa::Ca(BasicConstraints::Unconstrained);
        params.distinguished_name.push(rcgen::DnType::CommonName, "issuer");
        CertifiedIssuer::self_signed(params, KeyPair::generate().unwrap()).unwrap()
    };
    let mut postgres = Postgres::start();
    let ana = machine("ana", "", CASES);
    let by_number = postgres.url("lead");
    let by_name = by_number.replace("127.0.0.1", "localhost");
    let sync = |url: &str, query: &str| {
        ana.with("TESTDECK_TEAM_URL", &format!("{url}?{query}")).run("team sync")
    };
    assert!(sync(&by_name, "sslmode=verify-full").stderr.contains("does not support TLS"));

    let ours = issuer();
    let key = KeyPair::generate().unwrap();
    let signed = CertificateParams::new(["localhost".into()]).unwrap().signed_by(&key, &ours);
    postgres.serve_tls(&signed.unwrap().pem(), &key.serialize_pem());
    ana.write("ours.pem", ours.pem());
    ana.write("other.pem", issuer().pem());
    for (url, query, code) in [
        (&by_name, "sslrootcert=ours.pem", 0),
        (&by_name, "sslmode=verify-full", 4),
        (&by_name, "sslmode=require&sslrootcert=other.pem", 4),
        (&by_number, "sslrootcert=ours.pem", 4),
        (&by_number, "sslmode=verify-ca&sslrootcert=ours.pem", 0),
        (&by_number, "sslmode=verify-ca", 2),
        (&by_number, "sslmode=no-verify&channel_binding=require", 0),
    ] {
        let finished = sync(url, query);
        assert_eq!(finished.code, code, "{query}: {finished:?}");
    }
}
