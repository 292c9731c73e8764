//! The source keeps to its layers: an area imports only those before it, and doors only translate.

use std::fs;
use std::path::{Path, PathBuf};

use tree_sitter::{Node, Parser};

const AREAS: [&str; 16] = [
    "base",
    "services",
    "manual",
    "healing",
    "replay",
    "automated",
    "analysis",
    "team",
    "reports",
    "setup",
    "codegen",
    "trackers",
    "authoring",
    "mcp",
    "tui",
    "cli",
];
const DOORS: [&str; 3] = ["mcp", "tui", "cli"];
const ENTRY_POINTS: [&str; 2] = ["lib.rs", "main.rs"];
/// A door may wait for the store to change or to come to rest, which reads nothing from it.
const STORE_METHODS_FOR_DOORS: [&str; 2] = ["changes", "at_rest"];

/// A word or a punctuation mark of the code. Comments and the insides of literals have none.
struct Token<'a> {
    text: &'a str,
    line: usize,
    /// How many modules lie between it and the crate's root.
    depth: usize,
}

fn collect_tokens<'a>(node: Node<'_>, code: &'a str, depth: usize, tokens: &mut Vec<Token<'a>>) {
    if node.kind().ends_with("comment") || node.kind().ends_with("literal") {
        return;
    }
    if node.child_count() == 0 {
        let line = node.start_position().row + 1;
        tokens.push(Token { text: &code[node.byte_range()], line, depth });
    }
    let inner_depth = depth + usize::from(node.kind() == "mod_item");
    for child in node.children(&mut node.walk()) {
        collect_tokens(child, code, inner_depth, tokens);
    }
}

/// Lists the areas that the path at the start of `tokens` leads to, from a module this deep.
fn areas_reached<'a>(tokens: &[Token<'a>], depth: usize) -> Vec<&'a str> {
    let [first, rest @ ..] = tokens else { return Vec::new() };
    let after_colons = match rest {
        [colons, after @ ..] if colons.text == "::" => after,
        _ => &[],
    };
    match first.text {
        "crate" | "$crate" => areas_reached(after_colons, 0),
        "super" => areas_reached(after_colons, depth.saturating_sub(1)),
        "{" => group_members(rest).iter().flat_map(|path| areas_reached(path, depth)).collect(),
        // A glob at the root brings in every area.
        "*" if depth == 0 => AREAS.into(),
        name if depth == 0 => vec![name],
        _ => Vec::new(),
    }
}

/// Splits what follows the `{` of a grouped import into its paths.
fn group_members<'a, 'b>(tokens: &'b [Token<'a>]) -> Vec<&'b [Token<'a>]> {
    let mut members = vec![tokens];
    let mut nesting = 0;
    for (index, token) in tokens.iter().enumerate() {
        match token.text {
            "}" if nesting == 0 => break,
            "}" => nesting -= 1,
            "{" => nesting += 1,
            "," if nesting == 0 => members.push(&tokens[index + 1..]),
            _ => {}
        }
    }
    members
}

/// A store that is kept in a variable counts as used, since what becomes of it cannot be seen.
fn uses_store(tokens: &[Token<'_>]) -> bool {
    let words: Vec<_> = tokens.iter().take(6).map(|token| token.text).collect();
    match words[..] {
        [".", "store", "(", ")", ".", method] => !STORE_METHODS_FOR_DOORS.contains(&method),
        [".", "store", "(", ")", ..] | ["Workspace", "::", "store", ..] | ["rusqlite", ..] => true,
        _ => false,
    }
}

/// Lists what is wrong with one file. Its path starts inside src/.
fn faults_of(path: &str, code: &str) -> Vec<String> {
    let area = path.split('/').next().unwrap();
    let Some(place) = AREAS.iter().position(|known| *known == area) else {
        return vec![format!("{path} is in no area")];
    };
    let is_door = DOORS.contains(&area);
    // A door's tests may put the store into a state that no feature would.
    let is_test = path.split('/').any(|part| matches!(part, "tests" | "tests.rs"));

    let mut parser = Parser::new();
    parser.set_language(&tree_sitter_rust::LANGUAGE.into()).unwrap();
    let depth = path.trim_end_matches("/mod.rs").split('/').count();
    let mut tokens = Vec::new();
    collect_tokens(parser.parse(code, None).unwrap().root_node(), code, depth, &mut tokens);

    let mut faults = Vec::new();
    for (index, token) in tokens.iter().enumerate() {
        let mut report = |fault: &str| faults.push(format!("{path}:{} {fault}", token.line));
        let rest = &tokens[index..];
        if matches!(token.text, "crate" | "$crate" | "super") {
            let reached = areas_reached(rest, token.depth);
            for later in AREAS[place + 1..].iter().filter(|later| reached.contains(later)) {
                report(&format!("imports {later}"));
            }
        }
        if is_door && !is_test && uses_store(rest) {
            report("uses the store");
        }
        if !is_door && matches!(token.text, "clap" | "rmcp") {
            report(&format!("uses {}, which belongs in a door", token.text));
        }
    }
    faults
}

fn files_below(folder: &Path) -> Vec<PathBuf> {
    let entries = fs::read_dir(folder).unwrap().map(|entry| entry.unwrap().path());
    entries.flat_map(|path| if path.is_dir() { files_below(&path) } else { vec![path] }).collect()
}

#[test]
fn the_source_keeps_to_its_layers() {
    let source = Path::new(env!("CARGO_MANIFEST_DIR")).join("src");
    let files = files_below(&source);
    assert!(files.contains(&source.join("cli").join("mod.rs")));

    let mut faults = Vec::new();
    for file in files.iter().filter(|file| file.extension().is_some_and(|end| end == "rs")) {
        let path = file.strip_prefix(&source).unwrap().to_str().unwrap().replace('\\', "/");
        if !ENTRY_POINTS.contains(&path.as_str()) {
            faults.extend(faults_of(&path, &fs::read_to_string(file).unwrap()));
        }
    }
    assert!(faults.is_empty(), "see docs/architecture.md:\n{}", faults.join("\n"));
}

#[test]
fn a_later_area_is_found_however_it_is_named() {
    for (path, code) in [
        ("manual/runs/a.rs", "use crate::reports;"),
        ("manual/runs/a.rs", "pub use crate::reports::Format as Kind;"),
        ("manual/runs/a.rs", "use crate::{base::{error, text}, reports::html};"),
        ("manual/runs/a.rs", "use {std::fs, crate::{{reports}}};"),
        ("manual/runs/a.rs", "use crate::*;"),
        ("manual/runs/a.rs", "use super::super::super::reports;"),
        ("manual/runs/a.rs", "use super::{Run, super::{cases, super::reports}};"),
        ("manual/runs/mod.rs", "use super::super::reports;"),
        ("manual/mod.rs", "use super::reports;"),
        ("manual/a.rs", "mod tests { use super::super::super::reports; }"),
        ("manual/a.rs", "fn f() -> crate::reports::Format { todo!() }"),
        ("manual/a.rs", "fn f() { println!(\"{}\", crate::reports::name()); }"),
        ("manual/a.rs", "macro_rules! m { () => { $crate::reports::name() }; }"),
    ] {
        let faults = faults_of(path, code);
        assert!(faults.contains(&format!("{path}:1 imports reports")), "{code}: {faults:?}");
    }
}

#[test]
fn what_only_looks_like_a_fault_is_none() {
    for (path, code) in [
        ("reports/a.rs", "use crate::{manual::runs, reports::html};"),
        ("manual/a.rs", "use crate::base::{cli, reports};"),
        ("manual/runs/a.rs", "use super::super::reports;"),
        ("manual/a.rs", "mod tests { use super::super::reports; use super::*; }"),
        ("manual/a.rs", "// crate::reports\nconst A: &str = \"crate::reports\";"),
        ("manual/a.rs", "pub(crate) fn f() { ws.store().read(all) }"),
        ("mcp/a.rs", "fn f() { ws.store().changes(); memory::store(ws) }"),
    ] {
        assert_eq!(faults_of(path, code), [""; 0], "{code}");
    }
}

#[test]
fn a_door_that_uses_the_store_is_found() {
    for code in [
        "fn f() { ws.store().read(all) }",
        "fn f() { call.ws.store()\n.write(all) }",
        "fn f() { let store = ws.store(); store.read(all) }",
        "fn f() { Workspace::store(ws).read(all) }",
    ] {
        assert_eq!(faults_of("cli/a.rs", code), ["cli/a.rs:1 uses the store"], "{code}");
    }
}

#[test]
fn a_stray_folder_and_a_doors_library_are_found() {
    assert_eq!(faults_of("helpers/mod.rs", ""), ["helpers/mod.rs is in no area"]);
    assert_eq!(
        faults_of("base/a.rs", "#[derive(clap::ValueEnum)] enum A {}"),
        ["base/a.rs:1 uses clap, which belongs in a door"]
    );
}
