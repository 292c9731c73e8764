//! JaCoCo's XML, which Kover and Pester also write. A line ran if any of its instructions did.

use super::{CountedBranches, Draft, DraftFile, ran, unreadable_line_of};
use crate::automated::results::coverage::Function;
use crate::automated::results::coverage::places::SOURCE_FOLDERS;
use crate::services::formats::xml::Element;

pub fn is_root(root: &Element) -> bool {
    ["sessioninfo", "group", "package", "counter"].iter().any(|name| root.child(name).is_some())
}

pub fn read(root: &Element) -> Result<Draft, String> {
    let mut draft = Draft::new("JaCoCo");
    add_group(root, "", &mut draft)?;
    Ok(draft)
}

/// A report over several modules has a group for each, which is usually named as its folder.
fn add_group(group: &Element, folder: &str, draft: &mut Draft) -> Result<(), String> {
    for package in group.all("package") {
        add_package(package, folder, draft)?;
    }
    for inner in group.all("group") {
        let module = joined(folder, inner.get("name").unwrap_or_default());
        draft.sources.extend(SOURCE_FOLDERS.map(|source| joined(&module, source)));
        add_group(inner, &module, draft)?;
    }
    Ok(())
}

fn joined(folder: &str, name: &str) -> String {
    if folder.is_empty() { name.into() } else { format!("{folder}/{name}") }
}

fn counter<'a>(element: &'a Element, kind: &str) -> Option<&'a Element> {
    element.all("counter").find(|counter| counter.get("type") == Some(kind))
}

fn add_package(package: &Element, module: &str, draft: &mut Draft) -> Result<(), String> {
    let folder = package.get("name").unwrap_or_default();
    if package.child("sourcefile").is_none() && counter(package, "INSTRUCTION").is_some() {
        draft.claimed.push(folder.into());
    }
    for source in package.all("sourcefile") {
        let file_name = source.get("name").unwrap_or_default();
        let mut name = joined(folder, file_name);
        // Two modules may each have a file of this name in this package.
        if draft.files.contains_key(&name) {
            name = joined(module, &name);
        }
        if counter(source, "INSTRUCTION").is_some() {
            draft.claimed.push(name.clone());
        }

        let file = draft.file(&name);
        for line in source.all("line") {
            add_line(line, file).ok_or_else(|| unreadable_line_of(&name))?;
        }
        let is_in_file = |class: &&Element| class.get("sourcefilename") == Some(file_name);
        package.all("class").filter(is_in_file).for_each(|class| add_methods(class, file));
    }
    Ok(())
}

fn add_line(line: &Element, file: &mut DraftFile) -> Option<()> {
    let number = line.number("nr")?;
    file.listed.line(number, ran(line.get("ci").unwrap_or("0"))?);
    let taken = line.number("cb").unwrap_or(0);
    let missed = line.number("mb").unwrap_or(0);
    file.branches.push(CountedBranches { line: number, taken, missed });
    Some(())
}

fn add_methods(class: &Element, file: &mut DraftFile) {
    let class_name = class.get("name").and_then(|name| name.rsplit('/').next());
    for method in class.all("method") {
        let name = [class_name, Some("."), method.get("name"), method.get("desc")];
        let covered = counter(method, "INSTRUCTION").and_then(|counter| counter.get("covered"));
        let function =
            Function { line: method.number("line"), ran: covered.and_then(ran) == Some(true) };
        file.listed.function(name.into_iter().flatten().collect(), function);
    }
}
