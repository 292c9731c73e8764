//! Cobertura's XML, which coverage.py, coverlet and many others write.

use super::{CountedBranches, Draft, DraftFile, ran, unreadable_line_of};
use crate::automated::results::coverage::Function;
use crate::services::formats::xml::Element;

/// Sonar's generic format and NCover's have the same root, with other children.
pub fn is_root(root: &Element) -> bool {
    root.child("file").or(root.child("module")).is_none()
}

pub fn read(root: &Element) -> Result<Draft, String> {
    let mut draft = Draft::new("Cobertura");
    draft.sources.extend(root.within("sources", "source").map(|source| source.text.trim().into()));
    let mut unvisited = root.outermost("class");
    while let Some(class) = unvisited.pop() {
        let name = class.get("filename").or(class.get("name")).unwrap_or_default();
        add_class(class, draft.file(name)).ok_or_else(|| unreadable_line_of(name))?;
        unvisited.extend(class.outermost("class"));
    }
    Ok(draft)
}

fn number_and_ran(line: &Element) -> Option<(u32, bool)> {
    Some((line.number("number")?, ran(line.get("hits")?)?))
}

/// From `50% (1/2)`.
fn branches(line: &Element) -> Option<CountedBranches> {
    let fraction = line.get("condition-coverage")?.split_once('(')?.1.trim_end_matches(')');
    let (taken, all) = fraction.split_once('/')?;
    let all: u64 = all.parse().ok()?;
    let taken = all.min(taken.parse().ok()?);
    Some(CountedBranches { line: line.number("number")?, taken, missed: all - taken })
}

fn add_class(class: &Element, file: &mut DraftFile) -> Option<()> {
    for line in class.within("lines", "line") {
        let (number, ran) = number_and_ran(line)?;
        file.listed.line(number, ran);
        file.branches.extend(branches(line));
    }
    for method in class.within("methods", "method") {
        let lines: Vec<_> = method.within("lines", "line").filter_map(number_and_ran).collect();
        let name = [class.get("name"), Some("."), method.get("name"), method.get("signature")];
        let line = lines.iter().map(|(line, _)| *line).min();
        let function = Function { line, ran: lines.iter().any(|(_, ran)| *ran) };
        file.listed.function(name.into_iter().flatten().collect(), function);
    }
    Some(())
}
