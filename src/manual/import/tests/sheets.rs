use super::*;

#[test]
fn a_sheet_reads_the_same_however_it_was_saved() {
    let clean = "ID,Title,Steps,Expected\nA1,Pay,\"1. Open\n2. Pay\",Paid\n";
    let utf16: Vec<u8> = format!("\u{feff}{}", clean.replace(',', "\t"))
        .encode_utf16()
        .flat_map(u16::to_le_bytes)
        .collect();
    let variants = [
        format!("\u{feff}{}", clean.replace('\n', "\r\n")).into_bytes(),
        clean.replace('\n', "\r").into_bytes(),
        clean.replace(',', ";").into_bytes(),
        format!("sep=|\n{}", clean.replace(',', "|")).into_bytes(),
        format!("Our plan, v2\n\n,,,\n{clean},,,\n").into_bytes(),
        b" expected , STEPS ,title,id\nPaid,1) Open 2) Pay,Pay ,A1".to_vec(),
        "Nº;Título;Pasos;Resultado esperado\nA1;Pay;<ol><li>Open</li><li>Pay</li></ol>;Paid".into(),
        utf16,
    ];
    let expected = imported("a.csv", clean);
    assert_eq!(outline(&expected), ["a: Pay [Open; Pay] = Paid"]);
    for variant in variants {
        assert_eq!(imported("a.csv", &variant), expected, "{}", String::from_utf8_lossy(&variant));
    }
}

#[test]
fn headings_repeated_headers_and_step_rows_are_told_apart_and_accounted_for() {
    let sheet = "Till tests\nNo,Title,Step,Action,Expected,Status,Owner\nCash,,,,,,\n\
                 1,Pay,1,Scan,Beep,Pass,ana\n,,2,Pay,,Fail,\n\
                 Precondition: a card,,,,,,\nNo,Title,Step,Action,Expected,Status,Owner\n\
                 2,Tap,1,Tap it,Green,Pass,\n2,Tap,2,Wait,Slip,Pass,\nEND,,,,,,\n";
    let import = Bench::new().import("till.csv", sheet, &[]);
    let cases: Vec<_> = import.cases.iter().map(|placed| placed.case.clone()).collect();
    assert_eq!(
        outline(&cases),
        ["cash: Pay [Scan > Beep; Pay]", "cash: Tap [Tap it > Green; Wait > Slip]"]
    );
    assert_eq!(serde_json::json!(cases[0].custom), serde_json::json!({"Owner": "ana"}));
    assert_eq!(
        (&cases[0].preconditions, cases[1].preconditions.as_deref()),
        (&None, Some("a card"))
    );
    let origins = Vec::from_iter(import.files[0].left_out.iter().map(|row| &row.origin));
    assert_eq!(origins, ["row 1", "row 3", "row 7", "row 10"]);
    assert_eq!(import.summary(true)[0].1, "till.csv: 10 rows became 2 cases");
}

#[test]
fn numbered_results_go_to_their_steps_only_where_they_match() {
    let sheet = "Name,Steps,Result\nA,1. a 2. b,1. x 2. y\nB,1. a 2. b 3. c,\"2. y\n3. z\"\nC,1. a 2. b 3. c,1. x 2. y\n";
    assert_eq!(
        outline(&imported("s.csv", sheet)),
        ["s: A [a > x; b > y]", "s: B [a; b > y; c > z]", "s: C [a; b; c] = 1. x 2. y"]
    );
}

#[test]
fn an_unclear_title_is_asked_for_and_map_settles_it() {
    let sheet = "Ref,What,How\n1,Pay,Tap\n";
    let message = refusal("s.csv", sheet);
    assert!(
        message.contains("`Ref`, `What`, `How`") && message.contains("--map title="),
        "{message}"
    );
    assert!(
        refusal("s.csv", "Title,Test Name,Steps\na,b,c").contains("both `Title` and `Test Name`")
    );
    let import = Bench::new().import("s.csv", sheet, &["--map", "title=what", "--map", "steps=C"]);
    assert_eq!(outline(&[import.cases[0].case.clone()]), ["s: Pay [Tap]"]);
    let wrong = Bench::new().prepare("s.csv", sheet, &["--map", "title=Why"]);
    assert!(wrong.err().unwrap().message.contains("`Why`"));
}

#[test]
fn bad_text_names_its_cause() {
    assert!(refusal("s.csv", b"Title\ncaf\xe9").contains("--encoding"));
    let import = Bench::new().import("s.csv", b"Title\ncaf\xe9", &["--encoding", "windows-1252"]);
    assert_eq!(import.cases[0].case.title, "café");
    assert!(refusal("s.csv", "Title,Steps\nA,\"open\nB,b\n").contains("row 2 opens a quote"));
    assert!(refusal("s.csv", "Title,Steps\n").contains("no cases"));
    assert!(refusal("s.xlsx", "Title,Steps\n").contains("workbook"));
    assert!(refusal("s.csv", ",".repeat(2000)).contains("1000 columns"));
}

#[test]
fn a_workbook_has_merged_cells_and_tabs_that_hold_no_cases() {
    let mut book = rust_xlsxwriter::Workbook::new();
    let mut tab = |name: &str, rows: &[&[&str]], merged: &[(u32, u16, u32)]| {
        let sheet = book.add_worksheet().set_name(name).unwrap();
        for &(top, column, bottom) in merged {
            sheet.merge_range(top, column, bottom, column, "", &Default::default()).unwrap();
        }
        for (cells, row) in rows.iter().zip(0..) {
            for (cell, column) in cells.iter().zip(0..).filter(|(cell, _)| !cell.is_empty()) {
                sheet.write(row, column, *cell).unwrap();
            }
        }
    };
    tab("Cover", &[&["Name", "Date"], &["Plan", "May"]], &[]);
    let cart: &[&[&str]] = &[
        &["Title", "Preconditions", "Procedure"],
        &["", "", "Action", "Expected"],
        &["Add", "Signed in", "Open", "Shown"],
        &["", "", "Add", "Added"],
        &["Drop", "", "Drop", "Gone"],
    ];
    tab("Cart", cart, &[(2, 0, 3), (2, 1, 4)]);
    tab(
        "Form",
        &[
            &["Test Case ID", "F-1"],
            &["Title:", "Find"],
            &["No", "Description", "Expected"],
            &["1", "Type", "Listed"],
        ],
        &[],
    );
    tab("Bugs", &[&["Bug ID", "Title", "Steps"], &["1", "Crash", "Go"]], &[]);
    let import = Bench::new().import("b.xlsx", book.save_to_buffer().unwrap(), &[]);
    let cases: Vec<_> = import.cases.iter().map(|placed| placed.case.clone()).collect();
    assert_eq!(
        outline(&cases),
        [
            "cart: Add [Open > Shown; Add > Added]",
            "cart: Drop [Drop] = Gone",
            "form: Find [Type > Listed]"
        ]
    );
    assert_eq!((cases[1].preconditions.as_deref(), &*cases[2].key.id), (Some("Signed in"), "F-1"));
    assert_eq!(
        Vec::from_iter(import.files[0].left_out.iter().map(|tab| &tab.origin)),
        ["Cover", "Bugs"]
    );
}

#[test]
fn older_and_open_workbooks_read_like_csv() {
    let expected = ["till: Pay [Scan > Beep; Pay > Slip]", "till: Void [Void] = Slip"];
    assert_eq!(outline(&imported("till.xls", include_bytes!("till.xls"))), expected);
    assert_eq!(outline(&imported("till.ods", include_bytes!("till.ods"))), expected);
}

#[test]
fn rows_are_told_apart_in_many_layouts() {
    for (sheet, expected) in [
        (
            "No,Scenario,Steps\n1,Pay,1. a 2. b\n2,,1. c 2. d",
            vec!["s: Pay [a; b]", "s: Pay [c; d]"],
        ),
        ("Scenario,Steps\nPay,a\nPay,b", vec!["s: Pay [a]", "s: Pay [b]"]),
        ("Title,Steps\nTill,\nPay,a\nDesk,\nAsk,b", vec!["till: Pay [a]", "desk: Ask [b]"]),
        ("Title,Steps\nPay,a\nLook,\nAsk,b", vec!["s: Pay [a]", "s: Look []", "s: Ask [b]"]),
        ("ID,Title,Steps\n1,Till,\n1.1,Pay,a", vec!["till: Pay [a]"]),
        (
            "ID,Title,Steps,Expected\nT1,Pay,a,b\n,,,\n,,,Total: 1\n,By Ana,,",
            vec!["s: Pay [a] = b"],
        ),
        ("Title,Our suite\nNo,Scenario,Steps\n1,Pay,a\n2,Ask,b", vec!["s: Pay [a]", "s: Ask [b]"]),
        ("Name,Step 1,Expected 1,Step 2,Expected 2\nPay,a,,b,y", vec!["s: Pay [a; b > y]"]),
        ("Scenario,TC Description,Steps\nPay,That it works,a", vec!["s: Pay [a]"]),
        (
            "Scenario,TC Description,Steps\nPay,Cash,a\nPay,Card,b",
            vec!["s: Cash [a]", "s: Card [b]"],
        ),
        ("Scenario,Name,Result\nSign up,Luis,✅", vec!["s: Sign up []"]),
        ("Title,Steps\nPay,\"1. a\nExpected Result:\n1. x\n2. b\"", vec!["s: Pay [a > 1. x; b]"]),
        ("Title,Section,Suite,Steps\nPay,Card,Till,T&amp;C", vec!["till/card: Pay [T&C]"]),
        ("Title,Steps\nHTML is escaped,Type <b>x</b>", vec!["s: HTML is escaped [Type <b>x</b>]"]),
        ("Title, Steps\n\"Pay, go\", \"a, b\"", vec!["s: Pay, go [a, b]"]),
        ("Title\tSteps\nPay\t\"Save\" is pressed", vec!["s: Pay [\"Save\" is pressed]"]),
        ("Title,Pay\nSteps,1. a 2. b\nTitle,Ask\nSteps,c", vec!["s: Pay [a; b]", "s: Ask [c]"]),
        (
            "Title,Test Steps,,\n,No,Description,Expected\nPay,1,a,x\n,2,b,",
            vec!["s: Pay [a > x; b]"],
        ),
        (
            "Title,Steps\nPay,<steps id=0><step id=2><parameterizedString>&lt;P&gt;a&lt;/P&gt;</parameterizedString>\
             <parameterizedString>x</parameterizedString></step></steps>",
            vec!["s: Pay [a > x]"],
        ),
    ] {
        assert_eq!(outline(&imported("s.csv", sheet)), expected, "{sheet}");
    }
    let shifted = Bench::new().import("s.csv", "Title,Steps\nPay,a, then b\nAsk,c\n", &[]);
    assert!(shifted.warnings[0].contains("row 2 has more cells"));
}

#[test]
fn ids_that_read_like_priorities_stay_ids_when_one_repeats_and_an_old_result_is_ignored() {
    let sheet = "Ref,Title,Priority,Steps,Last result\nK-1,Pay,High,Tap the card,Pass\n\
                 K-2,Refund,Low,Scan the slip,Fail\nK-2,Void,Low,Press void,\n\
                 K-3,,Low,Open the drawer,Pass\n";
    let cases = imported("a.csv", sheet);
    assert_eq!(cases.len(), 4);
    assert_eq!(cases[0].key.id, "K-1");
    assert_eq!(serde_json::json!(cases[0].custom), serde_json::json!({}));
}
