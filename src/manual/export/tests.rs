use fastrand::Rng;

use super::*;
use crate::base::workspace::{Workspace, testing};
use crate::manual::cases::{self, Case, CaseKey, DataTable, Priority, Section, Step};
use crate::manual::import::{self, Fate, Options};

const AWKWARD: [&str; 22] = [
    "plain",
    "=1+1",
    "'=x",
    "- bullet",
    "@at",
    "+1",
    "1. one 2. two",
    "<p>html</p>",
    "a,b;c",
    "\"quoted\"",
    "Title",
    "Expected: no",
    "# hash",
    "```",
    "\\",
    "naïve 支払い",
    "007",
    "true",
    "key: value",
    "|",
    "---",
    "_x000D_",
];

fn line(random: &mut Rng) -> String {
    Vec::from_iter((0..random.usize(1..3)).map(|_| AWKWARD[random.usize(..AWKWARD.len())]))
        .join(" ")
}

fn prose(random: &mut Rng) -> Option<String> {
    text::non_blank(Vec::from_iter((0..random.usize(0..3)).map(|_| line(random))).join("\n"))
}

fn random_case(random: &mut Rng, number: usize) -> Case {
    let suite = ["till", "Back Office"][random.usize(..2)];
    let list = |random: &mut Rng| Vec::from_iter((0..random.usize(0..3)).map(|_| line(random)));
    let step = |random: &mut Rng| Step {
        action: prose(random).unwrap_or("go".into()),
        expected: prose(random),
        shared: None,
    };
    Case {
        key: CaseKey::new(suite, format!("TC-{number}")),
        path: format!("test-cases/{suite}/TC-{number}.md"),
        title: line(random),
        priority: Priority::ALL[random.usize(..3)],
        component: random.bool().then(|| line(random)),
        description: prose(random),
        preconditions: prose(random),
        steps: (0..random.usize(0..4)).map(|_| step(random)).collect(),
        expected_result: prose(random),
        test_data: prose(random),
        data: random
            .bool()
            .then(|| DataTable { columns: vec!["a".into()], rows: vec![vec![line(random)]] }),
        other_sections: Vec::from_iter(
            prose(random).map(|text| Section { heading: "Hints".into(), text }),
        ),
        depends_on: (number > 0 && random.bool()).then(|| "TC-0".into()),
        estimated_seconds: random.bool().then(|| random.u32(1..9000)),
        tags: list(random),
        source_refs: list(random),
        bugs: list(random),
        covers: list(random),
        custom: prose(random)
            .map(|text| (line(random), serde_json::json!([text, 7])))
            .into_iter()
            .collect(),
        ..Case::default()
    }
}

fn import_into(ws: &Workspace, table: &Table, format: Format) -> import::Import {
    let path = ws.project().root().join(format!("all.{format:?}"));
    std::fs::write(&path, table.encode(format).unwrap()).unwrap();
    let import =
        import::prepare(ws.project(), Some(ws), &[path], &Options::default(), &|_| {}).unwrap();
    import.apply(ws, &|_| {}).unwrap();
    cases::refresh(ws).unwrap();
    import
}

#[test]
fn export_then_import_gives_the_same_cases() {
    for seed in 0..20 {
        let mut random = Rng::with_seed(seed);
        let originals: Vec<_> = (0..12).map(|number| random_case(&mut random, number)).collect();
        let keys: Vec<_> = originals.iter().map(|case| case.key.clone()).collect();
        for format in [Format::Csv, Format::Xlsx] {
            let (_dir, ws) = testing::workspace(&[]);
            import_into(&ws, &super::cases(&originals, Layout::Testdeck).unwrap(), format);
            for (read, original) in cases::load_many(&ws, &keys).unwrap().iter().zip(&originals) {
                assert_eq!(read, original, "seed {seed}, {format:?}");
            }
        }
    }
}

fn shop() -> (tempfile::TempDir, Workspace, Vec<Case>) {
    let (dir, ws) = testing::workspace(&[]);
    let demo = std::path::Path::new(env!("CARGO_MANIFEST_DIR")).join("assets/demo");
    for entry in ignore::Walk::new(demo.join("test-cases")) {
        let source = entry.unwrap().into_path();
        let copy = dir.path().join(source.strip_prefix(&demo).unwrap());
        if source.is_dir() {
            std::fs::create_dir_all(copy).unwrap();
        } else {
            std::fs::copy(source, copy).unwrap();
        }
    }

    cases::refresh(&ws).unwrap();
    let keys: Vec<_> = cases::summaries(&ws).unwrap().into_iter().map(|case| case.key).collect();
    let all = cases::load_many(&ws, &keys).unwrap();
    (dir, ws, all)
}

#[test]
fn a_projects_own_export_changes_nothing_in_it() {
    let (_dir, ws, all) = shop();
    let import = import_into(&ws, &super::cases(&all, Layout::Testdeck).unwrap(), Format::Csv);
    assert!(
        import.cases.len() == all.len()
            && import.cases.iter().all(|placed| placed.fate == Fate::Unchanged)
    );
}

#[test]
fn other_tools_layouts_keep_every_step_and_result() {
    let (_dir, _ws, all) = shop();
    for layout in [Layout::Testrail, Layout::Azure] {
        let (_dir, ws) = testing::workspace(&[]);
        let import = import_into(&ws, &super::cases(&all, layout).unwrap(), Format::Csv);
        assert_eq!(
            import.cases.len(),
            all.iter().map(|case| case.row_count().max(1)).sum::<usize>()
        );
        let read = &import.cases[0].case;
        let original = &all[0];
        let actions =
            |case: &Case| Vec::from_iter(case.steps.iter().map(|step| step.action.clone()));
        assert!(read.title == original.title && actions(read).ends_with(&actions(original)));
        let last = read.steps.last().unwrap().expected.as_ref().unwrap();
        assert!(last.ends_with(original.expected_result.as_ref().unwrap()));
    }
}

#[test]
fn a_cell_that_starts_like_a_formula_stays_text() {
    let mut table = Table::new(&["a", "b"]);
    table.push([("a", "=HYPERLINK(1)".into()), ("b", "\t-2".into())]);
    assert_eq!(
        table.encode(Format::Csv).unwrap(),
        "\u{feff}a,b\n'=HYPERLINK(1),'\t-2\n".as_bytes()
    );
    let mut book =
        zip::ZipArchive::new(std::io::Cursor::new(table.encode(Format::Xlsx).unwrap())).unwrap();
    let sheet = std::io::read_to_string(book.by_name("xl/worksheets/sheet1.xml").unwrap()).unwrap();
    assert!(sheet.matches(r#"t="s""#).count() == 4 && !sheet.contains("<f>"), "{sheet}");
}

#[test]
fn other_tools_get_no_apostrophe_and_no_formula_and_the_text_comes_back() {
    let texts =
        ["- Signed in\n- A full cart", "=HYPERLINK(1)", "+49 30", "@ann", "-2+cmd|x", "'=a"];
    let case = |text: &str| Case {
        key: CaseKey::new("till", "TC-1"),
        title: text::one_line(text),
        steps: vec![Step { action: "Pay".into(), expected: Some(text.into()), shared: None }],
        ..Case::default()
    };
    let originals = texts.map(case);
    for layout in [Layout::Testrail, Layout::Azure] {
        let table = super::cases(&originals, layout).unwrap();
        let bytes = table.encode(Format::Csv).unwrap();
        let rows = csv::Reader::from_reader(&bytes[..]).into_records().map(Result::unwrap);
        let cells =
            Vec::from_iter(rows.flat_map(|row| Vec::from_iter(row.iter().map(String::from))));
        assert!(
            !cells.iter().any(|cell| cell.starts_with(['\'', '=', '+', '-', '@'])),
            "{cells:?}"
        );
        for written in [" - Signed in\n- A full cart", "\u{a0}=HYPERLINK(1)", "\u{a0}-2+cmd|x"] {
            assert!(cells.iter().any(|cell| cell == written), "{written}");
        }

        let (_dir, ws) = testing::workspace(&[]);
        let import = import_into(&ws, &table, Format::Csv);
        let texts = |case: &Case| (case.title.clone(), case.steps.clone());
        let read = Vec::from_iter(import.cases.iter().map(|placed| texts(&placed.case)));
        assert_eq!(read, Vec::from_iter(originals.iter().map(texts)), "{layout:?}");
    }
}
