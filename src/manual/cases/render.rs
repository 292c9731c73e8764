//! A case as the Markdown file that reads back as the same case.

use serde_json::{Map, Value};

use super::model::{Case, DataTable, Step};
use super::parse::escape::escape;
use crate::base::error::{Error, Result};
use crate::base::text;
use crate::services::formats::markdown;

fn front_matter(case: &Case) -> Result<String> {
    let mut front = Map::new();
    let duration = case
        .estimated_seconds
        .map(|seconds| text::duration(std::time::Duration::from_secs(seconds.into())));
    for (key, value) in [
        ("id", Some(case.key.id.as_str())),
        ("priority", Some(case.priority.name())),
        ("component", case.component.as_deref()),
        ("depends_on", case.depends_on.as_deref()),
        ("estimated_duration", duration.as_deref()),
        ("scenario_from_doc", case.scenario_from_doc.as_deref()),
    ] {
        front.extend(value.map(|value| (key.into(), value.into())));
    }
    for (key, values) in case.lists().into_iter().chain([("covers", &case.covers[..])]) {
        front.extend((!values.is_empty()).then(|| (key.into(), values.into())));
    }
    front.extend(
        (!case.custom.is_empty()).then(|| ("custom".into(), Value::Object(case.custom.clone()))),
    );
    serde_saphyr::to_string(&front).map_err(Error::internal)
}

fn prose(text: Option<&String>) -> String {
    let lines = markdown::lines(text.map_or("", |text| text.trim()));
    markdown::join(lines.iter().map(|line| escape(line.text)))
}

fn step((step, number): (&Step, usize)) -> String {
    let marker = format!("{number}. ");
    let margin = " ".repeat(marker.len());
    let block = |start: &str, text: &str| {
        let lines = markdown::lines(text.trim());
        markdown::join(lines.iter().map(|line| match line.number {
            1 => format!("{start}{}", line.text),
            _ if line.is_blank() => String::new(),
            _ => format!("{margin}{}", escape(line.text)),
        }))
    };
    let expected = step.expected.iter().map(|text| block(&format!("{margin}Expected: "), text));
    let action = text::non_blank(block(&marker, &step.action)).unwrap_or(marker.clone());
    markdown::join([action].into_iter().chain(expected))
}

fn table(table: &DataTable) -> String {
    let row = |cells: &Vec<String>| {
        let cells = cells.iter().map(|cell| cell.replace('|', "\\|").replace(['\n', '\r'], " "));
        format!("| {} |", Vec::from_iter(cells).join(" | "))
    };
    let rule = format!("|{}", "---|".repeat(table.columns.len()));
    markdown::join([row(&table.columns), rule].into_iter().chain(table.rows.iter().map(row)))
}

pub fn render(case: &Case) -> Result<String> {
    let title = case.title.replace(['\n', '\r'], " ");
    let mut file = format!("---\n{}---\n\n# {}\n", front_matter(case)?, title.trim());
    file.extend(
        text::non_blank(prose(case.description.as_ref())).map(|text| format!("\n{text}\n")),
    );
    let known = [
        ("Preconditions", prose(case.preconditions.as_ref())),
        ("Test Data", prose(case.test_data.as_ref())),
        ("Steps", markdown::join(case.steps.iter().zip(1..).map(step))),
        ("Expected Result", prose(case.expected_result.as_ref())),
        ("Data Rows", case.data.as_ref().map(table).unwrap_or_default()),
    ];
    let others = case
        .other_sections
        .iter()
        .map(|section| (section.heading.as_str(), prose(Some(&section.text))));
    for (heading, text) in known.into_iter().chain(others).filter(|(_, text)| !text.is_empty()) {
        file.push_str(&format!("\n## {}\n\n{text}\n", text::one_line(heading)));
    }
    Ok(file)
}
