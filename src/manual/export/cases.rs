//! Cases as a table with a row for each step.

use std::time::Duration;

use super::Table;
use crate::base::error::{Error, Result};
use crate::base::names::named;
use crate::base::text;
use crate::manual::cases::{Case, Step};
use crate::manual::import::{More, NATIVE_ID};
use crate::services::formats::markdown;

const AZURE_TITLE_CHARS: usize = 128;

#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, serde::Serialize)]
#[serde(rename_all = "lowercase")]
pub enum Layout {
    /// Everything, so that importing it gives the same cases
    #[default]
    Testdeck,
    /// For TestRail's CSV import, with "Test cases use multiple rows"
    Testrail,
    /// For the import of Azure Test Plans
    Azure,
}

named!(Layout: Testdeck, Testrail, Azure);

pub fn cases(cases: &[Case], layout: Layout) -> Result<Table> {
    match layout {
        Layout::Testdeck => native(cases),
        Layout::Testrail => Ok(testrail(cases)),
        Layout::Azure => Ok(azure(cases)),
    }
}

fn or_empty(text: &Option<String>) -> String {
    text.clone().unwrap_or_default()
}

fn estimate(case: &Case) -> String {
    case.estimated_seconds
        .map(|seconds| text::duration(Duration::from_secs(seconds.into())))
        .unwrap_or_default()
}

/// The first step shares the case's row. `names` are the columns of number, action and expectation.
fn push_case<'a>(
    table: &mut Table,
    mut cells: Vec<(&'a str, String)>,
    steps: &[Step],
    names: [&'a str; 3],
) {
    for (step, number) in steps.iter().zip(1..) {
        cells.extend(names.into_iter().zip([
            number.to_string(),
            step.action.clone(),
            or_empty(&step.expected),
        ]));
        table.push(std::mem::take(&mut cells));
    }
    if !cells.is_empty() {
        table.push(cells);
    }
}

fn native(cases: &[Case]) -> Result<Table> {
    let step_columns = ["Step Number", "Step", "Step Expected"];
    let lists = [
        "Tags",
        "Environment",
        "Source Refs",
        "Related Work Items",
        "Automated By",
        "Requirements",
        "Criteria",
        "Bugs",
    ];
    let before = [NATIVE_ID, "Suite", "Title", "Priority", "Preconditions"];
    let after =
        ["Expected Result", "Test Data", "Description", "Component", "Estimate", "Depends On"];
    let mut table = Table::new(&[&before[..], &step_columns, &after, &lists, &["More"]].concat());

    for case in cases {
        let more = More {
            scenario_from_doc: case.scenario_from_doc.clone(),
            data: case.data.clone(),
            sections: case.other_sections.clone(),
            covers: case.covers.clone(),
            custom: case.custom.clone(),
        };
        let more = if more == More::default() {
            String::new()
        } else {
            serde_json::to_string(&more).map_err(Error::internal)?
        };

        let mut cells = Vec::from_iter(before.into_iter().zip([
            case.key.id.clone(),
            case.key.suite.clone(),
            case.title.clone(),
            case.priority.name().into(),
            or_empty(&case.preconditions),
        ]));
        let prose = [&case.expected_result, &case.test_data, &case.description, &case.component]
            .map(or_empty);
        cells.extend(
            after
                .into_iter()
                .zip(prose.into_iter().chain([estimate(case), or_empty(&case.depends_on)])),
        );
        cells.extend(lists.into_iter().zip(case.lists().map(|(_, values)| values.join("\n"))));
        cells.push(("More", more));
        push_case(&mut table, cells, &case.steps, step_columns);
    }
    Ok(table)
}

/// Neither tool's import has data rows, so each row becomes a case.
fn flattened(cases: &[Case]) -> impl Iterator<Item = Case> {
    cases.iter().flat_map(|case| {
        let rows = (1..=case.row_count()).map(|row| case.for_row(row));
        rows.chain((case.row_count() == 0).then(|| case.clone()))
    })
}

/// What must be known before the first step, under labels.
fn context(case: &Case) -> String {
    let labelled =
        |(label, text): (&str, &Option<String>)| text.as_ref().map(|text| format!("{label}{text}"));
    let known = [
        ("", &case.preconditions),
        ("Test data: ", &case.test_data),
        ("About: ", &case.description),
    ];
    let others =
        case.other_sections.iter().map(|section| format!("{}: {}", section.heading, section.text));
    markdown::join(known.into_iter().filter_map(labelled).chain(others))
}

/// Their step templates have no result for the whole case, so it joins the last step's.
fn steps_with_result(case: &Case) -> Vec<Step> {
    let mut steps = case.steps.clone();
    if steps.is_empty() && case.expected_result.is_some() {
        steps.push(Step { action: case.title.clone(), ..Step::default() });
    }
    if let Some(last) = steps.last_mut() {
        last.expected =
            text::non_blank(markdown::join(last.expected.iter().chain(&case.expected_result)));
    }
    steps
}

fn testrail(cases: &[Case]) -> Table {
    let step_columns = ["Step No", "Steps (Step)", "Steps (Expected Result)"];
    let columns =
        ["Title", "Section", "Template", "Priority", "Estimate", "References", "Preconditions"];
    let mut table = Table::for_other_tool(&[&columns[..], &step_columns].concat());
    for case in flattened(cases) {
        let references = [&case.requirements[..], &case.related_work_items].concat().join(", ");
        let template = "Test Case (Steps)".into();
        let priority = format!("{:?}", case.priority);
        let values = [
            case.title.clone(),
            case.key.suite.replace('/', " > "),
            template,
            priority,
            estimate(&case),
            references,
            context(&case),
        ];
        push_case(
            &mut table,
            columns.into_iter().zip(values).collect(),
            &steps_with_result(&case),
            step_columns,
        );
    }
    table
}

/// An empty ID makes Azure create the case, which must be in the state Design.
fn azure(cases: &[Case]) -> Table {
    let step_columns = ["Test Step", "Step Action", "Step Expected"];
    let mut table = Table::for_other_tool(
        &[
            &["ID", "Work Item Type", "Title"][..],
            &step_columns,
            &["Area Path", "Assigned To", "State"],
        ]
        .concat(),
    );
    for case in flattened(cases) {
        // The space before a title that starts like a formula counts too.
        let room = AZURE_TITLE_CHARS - usize::from(text::is_like_a_formula(&case.title));
        if case.title.chars().count() > room {
            table.warnings.push(format!(
                "the title of {} is cut to Azure's {AZURE_TITLE_CHARS} characters",
                case.key
            ));
        }
        let title = text::shortened(&case.title, room);
        table.push([
            ("Work Item Type", "Test Case".into()),
            ("Title", title),
            ("State", "Design".into()),
        ]);

        let before = text::non_blank(context(&case))
            .map(|text| Step { action: format!("Preconditions: {text}"), ..Step::default() });
        let steps: Vec<_> = before.into_iter().chain(steps_with_result(&case)).collect();
        push_case(&mut table, Vec::new(), &steps, step_columns);
    }
    table
}
