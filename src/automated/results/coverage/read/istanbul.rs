//! Istanbul's coverage-final.json, which Jest, Vitest, nyc and c8 write. As in Istanbul's own
//! reports, a statement counts on its first line.

use serde_json::Value;

use super::{Draft, unreadable_line_of};
use crate::automated::results::coverage::{FileCoverage, Function};
use crate::automated::results::json::Fields;

pub fn read(document: &Value) -> Option<Result<Draft, String>> {
    let files = document.as_object()?;
    let is_measured = |file: &Value| unwrapped(file)["statementMap"].is_object();
    if !files.is_empty() && !files.values().any(is_measured) {
        return None;
    }
    let mut draft = Draft::new("Istanbul");
    for (key, source) in files {
        let source = unwrapped(source);
        let name = source["path"].as_str().unwrap_or(key);
        if add_file(source, &mut draft.file(name).listed).is_none() {
            return Some(Err(unreadable_line_of(name)));
        }
    }
    Some(Ok(draft))
}

/// Some versions put a file's coverage under `data`.
fn unwrapped(file: &Value) -> &Value {
    file.get("data").unwrap_or(file)
}

fn entries<'a>(source: &'a Value, key: &str) -> impl Iterator<Item = (&'a String, &'a Value)> {
    source[key].as_object().into_iter().flatten()
}

fn has_run(count: &Value) -> bool {
    count.as_f64().is_some_and(|count| count > 0.0)
}

fn first_line(part: &Value) -> Option<u32> {
    part["loc"]["start"].line("line").or(part.line("line"))
}

fn add_file(source: &Value, file: &mut FileCoverage) -> Option<()> {
    for (id, statement) in source["statementMap"].as_object()? {
        // Before version 1, what a comment excludes was marked, and counted as covered.
        let ran = has_run(&source["s"][id]) || statement["skip"] == true;
        file.line(statement["start"].line("line")?, ran);
    }
    for (id, function) in entries(source, "fnMap") {
        let line = function["decl"]["start"].line("line").or(first_line(function));
        // Two functions of one file may share a name.
        let name = format!("{}:{id}", function.text("name"));
        file.function(name, Function { line, ran: has_run(&source["f"][id]) });
    }
    for (id, branch) in entries(source, "branchMap") {
        let Some(line) = first_line(branch) else { continue };
        for (index, count) in source["b"].list(id).iter().enumerate() {
            file.branch(line, format!("{id},{index}"), has_run(count));
        }
    }
    Some(())
}
