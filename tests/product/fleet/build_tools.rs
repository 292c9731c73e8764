//! Maven, Gradle and .NET. A script stands in for each tool, and writes the report that it would.

use std::os::unix::fs::PermissionsExt;

use serde_json::{Value, json};

use super::false_greens::ends;
use super::test;
use crate::support::project::Project;

const PASSED: &str = "<testsuite><testcase classname='shop.CartTest' name='adds'/></testsuite>";
const FAILED: &str = "<testsuite><testcase name='gone'><failure/></testcase></testsuite>";

fn writes(folder: &str, report: &str) -> String {
    format!(
        "#!/bin/sh\necho \"$@\" > arguments; mkdir -p {folder}; echo \"{PASSED}\" > {folder}/{report}\n"
    )
}

#[test]
fn a_wrapper_is_used_and_only_the_reports_of_this_run_count() {
    for (name, manifest, wrapper, folder, filter) in [
        ("maven", "pom.xml", "mvnw", "core/target/surefire-reports", "-Dtest=@,@$*"),
        (
            "gradle",
            "build.gradle.kts",
            "gradlew",
            "core/build/test-results/test",
            "--tests=@ --tests=@$*",
        ),
    ] {
        let project = &Project::empty();
        project.write("testdeck.toml", "");
        project.write(manifest, "");
        project.write(".gitignore", "target\nbuild\n");
        project.write(&format!("{folder}/TEST-Old.xml"), FAILED);
        project.write(wrapper, writes(folder, "TEST-shop.CartTest.xml"));
        let (code, result) = test(project, "-j 2");
        assert_eq!((code, &result["source"], &result["total"]), (0, &json!(name), &json!(1)));

        project.write("core/src/test/java/shop/CartTest.java", "");
        assert_eq!(test(project, "core/src/test/java/shop/CartTest.java").0, 0);
        assert!(project.read("arguments").contains(&filter.replace('@', "shop.CartTest")));
        assert_eq!(project.run("test --shard 1/2").code, 2);

        project.write(wrapper, "true");
        ends(project, "", "no_tests", "must write their reports");
    }
}

#[test]
fn a_solution_is_run_by_dotnet() {
    let project = &Project::empty();
    project.write("testdeck.toml", "");
    project.write("Shop.sln", "");
    project.write("Shop.Tests/TestResults/old.trx", FAILED);
    project.write("bin/dotnet", writes("Shop.Tests/TestResults", "new.trx"));
    let programs = project.root().join("bin");
    std::fs::set_permissions(programs.join("dotnet"), PermissionsExt::from_mode(0o755)).unwrap();

    let path = format!("{}:{}", programs.display(), std::env::var("PATH").unwrap());
    let output = project.command("test --json").env("PATH", path).output().unwrap();
    let result: Value = serde_json::from_slice(&output.stdout).unwrap();
    assert_eq!((&result["outcome"], &result["total"]), (&json!("passed"), &json!(1)));
    assert_eq!(project.read("arguments").trim(), "test --logger trx");
}
