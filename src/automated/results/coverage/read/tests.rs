use super::{any, find_reports};
use crate::automated::results::coverage::Coverage;

const JACOCO: &str = r#"<!DOCTYPE report PUBLIC "-//JACOCO//DTD Report 1.1//EN" "report.dtd">
<report><group name="web"><package name="shop">
  <class name="shop/Cart" sourcefilename="Cart.java">
    <method name="add" desc="()V" line="3"><counter type="INSTRUCTION" missed="1" covered="2"/></method>
  </class>
  <sourcefile name="Cart.java"><line nr="3" mi="1" ci="2" mb="1" cb="1"/><line nr="4" mi="2" ci="0"/></sourcefile>
</package></group><group name="app"><package name="shop">
  <sourcefile name="Cart.java"><line nr="3" mi="1" ci="0"/></sourcefile>
</package></group></report>"#;

const CLOVER: &str = r#"<coverage><project><package name="my.shop"><file name="Cart.java">
  <line num="2" type="method" count="1"/><line num="3" type="stmt" count="1"/>
  <line num="3" type="cond" truecount="5" falsecount="0"/><line num="4" type="stmt" count="0"/>
</file></package><metrics><package name="src"><file name="a.js" path="/src/a.js">
  <line num="1" type="cond" count="9" truecount="3" falsecount="0"/>
</file></package></metrics></project>
<testproject><file name="CartTest.java"><line num="1" type="stmt" count="1"/></file></testproject></coverage>"#;

const OPENCOVER: &str = r#"<CoverageSession><Modules><Module skippedDueTo="Filter"/><Module>
<Files><File uid="1" fullPath="Cart.cs"/><File uid="2" fullPath="Cart.Part.cs"/></Files>
<Classes><Class><Methods><Method><Name>Cart::Add()</Name><FileRef uid="1"/><SequencePoints>
  <SequencePoint vc="0" sl="3" el="5"/><SequencePoint vc="2" sl="3"/><SequencePoint vc="0" sl="16707566"/>
  <SequencePoint vc="0" sl="3" fileid="2"/>
</SequencePoints><BranchPoints>
  <BranchPoint vc="1" sl="3" offset="7" path="0"/><BranchPoint vc="0" sl="3" offset="7" path="1"/>
</BranchPoints></Method></Methods></Class></Classes></Module></Modules></CoverageSession>"#;

const ISTANBUL: &str = r#"{"/shop/a.js": {"path": "/shop/a.js",
  "statementMap": {"0": {"start": {"line": 1}, "end": {"line": 9}}, "1": {"start": {"line": 1}}, "2": {"start": {"line": 2}}},
  "fnMap": {"0": {"name": "f", "line": 1}, "1": {"name": "f", "line": 2}},
  "branchMap": {"0": {"loc": {"start": {"line": 1}}}},
  "s": {"0": 1, "1": 0, "2": 0}, "f": {"0": 1, "1": 0}, "b": {"0": [1, 0]}}}"#;

#[test]
fn each_format_gives_its_files_lines_branches_and_functions() {
    for (source, files, expected) in [
        (JACOCO, "app/shop/Cart.java shop/Cart.java", [(1, 3), (1, 2), (1, 1)]),
        (CLOVER, "/src/a.js my/shop/Cart.java", [(2, 3), (4, 5), (1, 1)]),
        (OPENCOVER, "Cart.Part.cs Cart.cs", [(1, 2), (1, 2), (1, 1)]),
        (ISTANBUL, "/shop/a.js", [(1, 2), (1, 2), (1, 2)]),
    ] {
        let coverage = Coverage { files: any(source).unwrap().files };
        assert_eq!(Vec::from_iter(coverage.files.keys().cloned()).join(" "), files);
        let totals = coverage.totals();
        let branches = totals.branches_covered.zip(totals.branches).unwrap();
        let functions = totals.functions_covered.zip(totals.functions).unwrap();
        assert_eq!([(totals.covered, totals.lines), branches, functions], expected, "{files}");
        assert!(any(&source[..source.len() - 2]).is_err());
    }
}

#[test]
fn a_few_bytes_cannot_ask_for_millions_of_lines_or_branches() {
    let blocks = (0..60).map(|file| format!("{file}.go:1.1,999999.1 1 1\n"));
    let line = "<line number='1' hits='1' condition-coverage='0% (0/9999)'/>".repeat(300);
    for source in [
        format!("mode: set\n{}", String::from_iter(blocks)),
        "mode: set\na.go:0.1,4294967295.1 1 1".into(),
        format!("<coverage><class filename='a'><lines>{line}</lines></class></coverage>"),
        JACOCO.replace(r#"mb="1""#, r#"mb="18446744073709551615""#),
        CLOVER.replace(r#"truecount="3""#, r#"truecount="90000000""#),
    ] {
        assert!(any(&source).err().unwrap().ends_with("the limit"));
    }
}

#[test]
fn another_format_is_refused_with_those_that_are_read() {
    for source in [r#"{"total": {"lines": {}}}"#, "<coverage><file/></coverage>", "<report/>", ""] {
        assert!(any(source).err().unwrap().contains("JaCoCo"), "{source}");
    }
}

#[test]
fn a_folder_gives_each_run_once() {
    let (dir, _ws) = crate::base::workspace::testing::workspace(&[
        ("coverage/coverage-final.json", ISTANBUL),
        ("coverage/coverage-summary.json", r#"{"total": {}}"#),
        ("coverage/jacoco.xml", JACOCO),
        ("coverage/lcov.info", "SF:a.js\nDA:1,1\nDA:2,0\nend_of_record\n"),
    ]);
    let folder = dir.path().join("coverage");
    let expected = ["coverage-final.json", "jacoco.xml"].map(|name| folder.join(name));
    assert_eq!(find_reports(&[folder]).unwrap(), expected);
}

#[test]
fn no_mangled_report_makes_a_reader_panic() {
    crate::base::fuzz::never_panics(&[JACOCO, CLOVER, OPENCOVER, ISTANBUL], |text| drop(any(text)));
}
