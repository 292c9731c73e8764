//! `testdeck import --dry-run` on sheets of two sizes, from the process's start to its end.
#![allow(clippy::unwrap_used, clippy::expect_used, clippy::panic)]

#[expect(dead_code, reason = "the tests use more of it")]
#[path = "../tests/product/support/project.rs"]
mod project;

use std::time::{Duration, Instant};

use project::Project;

const REPEATS: usize = 5;

fn case_a_row(n: usize) -> String {
    format!(
        "C{n},Module {},Check the cart {n},High,A signed-in customer,\"1. Open the cart\n2. Add item {n}\n\
         3. <b>Pay</b> by card\",The order is placed,ana\n",
        n % 50
    )
}

fn step_a_row(n: usize) -> String {
    if n.is_multiple_of(5) { case_a_row(n) } else { format!(",,,,,Do thing {n},It is done,\n") }
}

fn median(project: &Project, file: &str, rows: usize) -> Duration {
    let once = |_| {
        let start = Instant::now();
        assert!(
            project
                .ok(&format!("import {file} --dry-run"))
                .contains(&format!(" {} rows", rows + 1))
        );
        start.elapsed()
    };
    let mut times: Vec<_> = (0..REPEATS).map(once).collect();
    times.sort();
    times[REPEATS / 2]
}

fn main() {
    for (name, row) in
        [("a case a row", case_a_row as fn(usize) -> String), ("a step a row", step_a_row)]
    {
        let times = [5000, 50_000].map(|rows| {
            let sheet = "ID,Module,Title,Priority,Preconditions,Steps,Expected,Owner\n".to_owned()
                + &String::from_iter((0..rows).map(row));
            let project = Project::empty();
            project.write("sheet.csv", &sheet);
            let mut book = rust_xlsxwriter::Workbook::new();
            let tab = book.add_worksheet();
            let mut reader =
                csv::ReaderBuilder::new().has_headers(false).from_reader(sheet.as_bytes());
            for (record, row) in reader.records().zip(0..) {
                tab.write_row(row, 0, &record.unwrap()).unwrap();
            }
            project.write("sheet.xlsx", book.save_to_buffer().unwrap());
            ["sheet.csv", "sheet.xlsx"].map(|file| median(&project, file, rows).as_secs_f64())
        });
        for (index, format) in ["CSV", "xlsx"].into_iter().enumerate() {
            let small = times[0][index];
            let large = times[1][index];
            println!(
                "{format:<4} {name}: 5,000 rows {small:.3} s, 50,000 rows {large:.3} s, {:.1} times",
                large / small
            );
        }
    }
}
