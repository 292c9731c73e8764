//! Clover's XML, which PHPUnit and Istanbul also write. The line that declares a method counts as
//! a function, and not as a line.

use super::{CountedBranches, Draft, DraftFile, ran, unreadable_line_of};
use crate::automated::results::coverage::Function;
use crate::services::formats::xml::Element;

pub fn read(root: &Element) -> Result<Draft, String> {
    let mut draft = Draft::new("Clover");
    // The tests' own code is in a `testproject`, which is left out.
    for project in root.all("project") {
        add_files(project, None, &mut draft)?;
    }
    Ok(draft)
}

fn add_files(parent: &Element, package: Option<&str>, draft: &mut Draft) -> Result<(), String> {
    for child in &parent.children {
        match child.name.as_str() {
            "file" => add_file(child, package, draft)?,
            "package" => add_files(child, child.get("name"), draft)?,
            // Older versions of Istanbul put the packages inside the totals.
            _ => add_files(child, package, draft)?,
        }
    }
    Ok(())
}

fn add_file(source: &Element, package: Option<&str>, draft: &mut Draft) -> Result<(), String> {
    let given = source.get("path").or(source.get("name")).unwrap_or_default();
    let name = match package.filter(|_| !source.has("path") && !given.contains(['/', '\\'])) {
        Some(package) => format!("{}/{given}", package.replace('.', "/")),
        None => given.to_owned(),
    };
    let statements = source.child("metrics").and_then(|totals| totals.get("statements"));
    if statements.and_then(ran) == Some(true) {
        draft.claimed.push(name.clone());
    }

    let file = draft.file(&name);
    for line in source.all("line") {
        add_line(line, file).ok_or_else(|| unreadable_line_of(&name))?;
    }
    Ok(())
}

fn add_line(line: &Element, file: &mut DraftFile) -> Option<()> {
    let number = line.number("num")?;
    let if_true: u64 = line.number("truecount").unwrap_or(0);
    let if_false: u64 = line.number("falsecount").unwrap_or(0);
    match (line.get("type"), line.get("count")) {
        (Some("method"), count) => {
            let name = line.get("signature").or(line.get("name")).unwrap_or("method");
            let function = Function { line: Some(number), ran: ran(count?)? };
            file.listed.function(format!("{name}:{number}"), function);
        }
        // Clover counts how often a condition was true and how often false.
        (Some("cond"), None) => {
            file.listed.line(number, if_true > 0 || if_false > 0);
            let known = file.listed.branches.get(&number).map_or(0, |branches| branches.len());
            file.listed.branch(number, known.to_string(), if_true > 0);
            file.listed.branch(number, (known + 1).to_string(), if_false > 0);
        }
        // Istanbul uses the same attributes for the branches that ran and those that did not.
        (_, count) => {
            file.listed.line(number, ran(count?)?);
            file.branches.push(CountedBranches { line: number, taken: if_true, missed: if_false });
        }
    }
    Some(())
}
