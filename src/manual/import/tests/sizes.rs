//! Files that are huge and nearly empty.

use std::io::{Cursor, Write};

use super::*;

fn zipped(name: &str, content: &str) -> Vec<u8> {
    let mut zip = zip::ZipWriter::new(Cursor::new(Vec::new()));
    let stored =
        zip::write::SimpleFileOptions::default().compression_method(zip::CompressionMethod::Stored);
    zip.start_file(name, stored).unwrap();
    zip.write_all(content.as_bytes()).unwrap();
    zip.finish().unwrap().into_inner()
}

#[test]
fn text_of_empty_cells_rows_or_columns_is_refused_by_a_limit() {
    for (file, text, limit) in [
        ("a.csv", ",".repeat(3 << 20), "1000 columns"),
        ("a.csv", "\n".repeat(3 << 20), "2 MiB"),
        ("a.csv", ",\n".repeat(500_001), "500000 rows"),
        ("a.csv", (",".repeat(999) + "x\n").repeat(1200), "empty cells"),
        ("a.md", "\r".repeat(500_001), "500000 lines"),
        ("a.feature", "| ".repeat(1_000_001), "empty cells"),
        ("a.xml", "<tag/>".repeat(1_000_001), "empty cells"),
    ] {
        let refusal = refusal(file, text);
        assert!(refusal.contains(limit), "{file}: {refusal}");
    }
}

#[test]
fn a_workbook_is_refused_before_its_empty_area_is_laid_out() {
    let cell = r#"<table:table-cell office:value-type="float" office:value="1"/>"#;
    let far_corner = format!(
        r#"<table:table><table:table-row>{cell}</table:table-row>
        <table:table-row table:number-rows-repeated="19000"/><table:table-row>
        <table:table-cell table:number-columns-repeated="900"/>{cell}</table:table-row></table:table>"#
    );
    assert!(refusal("a.ods", zipped("content.xml", &far_corner)).contains("empty cells"));
    let rows = "<row/>".repeat(1_000_001);
    assert!(refusal("a.xlsx", zipped("xl/worksheets/sheet1.xml", &rows)).contains("empty cells"));
}

#[test]
fn blank_rows_below_a_sheets_cases_do_no_harm() {
    let sheet = format!("Title,Steps\nPay,Tap\n{}", ",,,,,,,,,,,,,,,,,,,\n".repeat(60_000));
    assert_eq!(imported("a.csv", sheet).len(), 1);
}
