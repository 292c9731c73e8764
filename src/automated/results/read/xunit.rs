//! The XML of xUnit.net. Version 1 differs from later ones only in how it groups the tests.

use super::{Parsed, UNNAMED, claimed, millis, without_class};
use crate::automated::results::{Attempt, Counts, Status, TestResult};
use crate::services::formats::xml::Element;

pub fn read(root: &Element) -> Option<Parsed> {
    let assemblies = match root.name.as_str() {
        "assemblies" => root.all("assembly").collect(),
        // Maven's descriptors and .NET's manifests have the same root, without a total.
        "assembly" if root.has("total") => vec![root],
        _ => return None,
    };
    let mut report = Parsed::new("xUnit.net");
    for assembly in assemblies {
        add_assembly(assembly, &mut report);
    }
    Some(report)
}

fn add_assembly(assembly: &Element, report: &mut Parsed) {
    let first_test = report.tests.len();
    for test in assembly.outermost("test") {
        add_test(test, report);
    }

    let path = assembly.get("name").unwrap_or("an assembly");
    let name = path.rsplit(['/', '\\']).next().unwrap_or(path);
    let errors: Vec<_> = assembly.within("errors", "error").collect();
    for error in &errors {
        let message = error.child("failure").map_or("", |failure| failure.text_of("message"));
        report.failed_outside_tests(error.get("name").unwrap_or(name), message);
    }

    let listed = Counts::of(&report.tests[first_test..]);
    report.check_claim(name, "error", claimed(assembly, &["errors"]), errors.len());
    report.check_claim(name, "failure", claimed(assembly, &["failed"]), listed.failed);
    report.check_claim(name, "test", claimed(assembly, &["total"]), listed.total);
}

fn add_test(test: &Element, report: &mut Parsed) {
    let class = test.get("type").unwrap_or_default();
    let name = without_class(test.get("name").or(test.get("method")).unwrap_or(UNNAMED), class);
    let status = match test.get("result").unwrap_or_default() {
        "Pass" => Status::Passed,
        "Fail" => Status::Failed,
        "Skip" | "NotRun" => Status::Skipped,
        other => report.unknown_state(name, other),
    };

    let attempt = Attempt::new(status, millis(test, "time"));
    let attempt = match test.child("failure") {
        Some(cause) => attempt.explained(cause.text_of("message"), cause.text_of("stack-trace")),
        None => attempt.explained(test.text_of("reason"), ""),
    };
    let file = test.get("source-file").map(String::from);
    report.tests.push(TestResult { file, ..TestResult::new(class, name, attempt) });
}
