//! The README's picture, from the demo's real screen. With `TESTDECK_PICTURE=docs/console.svg`
//! this test renews it.

use std::fmt::Write;

use serde_json::json;
use vt100::{Cell, Color, Screen};

use crate::support::console::Console;
use crate::support::mcp::McpClient;
use crate::support::project::Project;

const CELL: (u16, u16) = (9, 19);
const MARGIN: u16 = 12;
const PAPER: &str = "#161a22";
const INK: &str = "#d5dae3";

fn colours(cell: &Cell) -> (String, String) {
    let name = |colour, default: &str| match colour {
        Color::Rgb(red, green, blue) => format!("#{red:02x}{green:02x}{blue:02x}"),
        _ => default.to_owned(),
    };
    let ink = name(cell.fgcolor(), INK);
    let paper = name(cell.bgcolor(), PAPER);
    if cell.inverse() { (paper, ink) } else { (ink, paper) }
}

/// Lines are drawn, since few fonts join them.
fn stroke(symbol: &str) -> Option<(&'static str, u8)> {
    Some(match symbol {
        "─" => ("m0 9.5h9", 1),
        "━" => ("m0 9.5h9", 4),
        "│" => ("m4.5 0v19", 1),
        "╭" => ("m9 9.5q-4.5 0-4.5 4.5v5", 1),
        "╮" => ("m0 9.5q4.5 0 4.5 4.5v5", 1),
        "╰" => ("m4.5 0v5q0 4.5 4.5 4.5", 1),
        "╯" => ("m4.5 0v5q0 4.5-4.5 4.5", 1),
        _ => return None,
    })
}

fn svg(screen: &Screen, columns: u16, rows: u16) -> String {
    let width = columns * CELL.0 + 2 * MARGIN;
    let height = rows * CELL.1 + 2 * MARGIN;
    let mut svg = format!(
        "<svg xmlns='http://www.w3.org/2000/svg' viewBox='0 0 {width} {height}' font-size='15' \
         font-family='DejaVu Sans Mono,Menlo,Consolas,monospace'>\n\
         <rect width='100%' height='100%' rx='8' fill='{PAPER}'/>\n"
    );
    for row in 0..rows {
        let cells: Vec<_> = (0..columns)
            .map(|column| (MARGIN + column * CELL.0, screen.cell(row, column).unwrap()))
            .collect();
        let y = MARGIN + row * CELL.1;
        let style = |cell: &Cell| (colours(cell), cell.bold(), stroke(cell.contents()));
        for run in cells.chunk_by(|a, b| style(a.1) == style(b.1)) {
            let ((ink, paper), is_bold, stroke) = style(run[0].1);
            if paper != PAPER {
                let x = run[0].0;
                let width = run.len() as u16 * CELL.0;
                write!(
                    svg,
                    "<rect x='{x}' y='{y}' width='{width}' height='{}' fill='{paper}'/>",
                    CELL.1
                )
                .unwrap();
            }
            let marks = run.iter().filter(|(_, cell)| !cell.contents().trim().is_empty());
            let text: String = marks.clone().map(|(_, cell)| cell.contents()).collect();
            if let Some((path, width)) = stroke {
                let path: String = marks.map(|(x, _)| format!("M{x} {y}{path}")).collect();
                write!(svg, "<path d='{path}' fill='none' stroke='{ink}' stroke-width='{width}'/>")
                    .unwrap();
            } else if !text.is_empty() {
                let xs = Vec::from_iter(marks.map(|(x, _)| x.to_string())).join(" ");
                let weight = if is_bold { 700 } else { 400 };
                let text = text.replace('&', "&amp;").replace('<', "&lt;");
                write!(
                    svg,
                    "<text x='{xs}' y='{}' fill='{ink}' font-weight='{weight}'>{text}</text>",
                    y + 14
                )
                .unwrap();
            }
        }
        svg.push('\n');
    }
    svg + "</svg>\n"
}

#[test]
fn the_demo_opens_on_a_run_under_way() {
    let project = Project::empty();
    project.write("../config/testdeck/config.toml", "theme = 'dark'");
    let mut console = Console::open_with(&project, &["demo", "."], &[]);
    console.resize(100, 24);
    let mut agent = McpClient::start(&project, "sample-agent");
    agent.ok("claim_test_case", json!({}));
    console.wait_for("● sample-agent");
    console.press(" ");
    let picture = console.wait("the second step", |display| {
        let shown = ["▸  2", "y to confirm", "a to answer", "SHOP-212", "passed step 1"];
        let text = display.text();
        shown.iter().all(|part| text.contains(part)).then(|| svg(display.screen(), 100, 24))
    });
    assert!(picture.contains(">TC-104</text>"));
    if let Some(path) = std::env::var_os("TESTDECK_PICTURE") {
        std::fs::write(path, picture).unwrap();
    }
}
