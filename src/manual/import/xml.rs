//! The XML of TestRail, TestLink and Zephyr Scale: suites around cases, and cases of fields.

use lazy_regex::regex_replace_all;

use super::draft::{Draft, texts_of};
use super::field::Field;
use super::reading::Reading;
use super::steps::{self as step_texts, Extent, StepText};
use super::vocabulary;
use crate::base::error::{Result, refuse};
use crate::manual::cases::DataTable;
use crate::services::formats::html;
use crate::services::formats::xml::{self, Element};

/// These tools write a field as an attribute or as a child, and its value as text or as HTML.
trait Fields {
    /// An attribute or a child of that name.
    fn field(&self, name: &str) -> Option<String>;
    /// Its text or, as in `<tags><tag name="a"/></tags>`, that of its children.
    fn value(&self, is_html: bool) -> String;
}

impl Fields for Element {
    fn field(&self, name: &str) -> Option<String> {
        let of_child = || crate::base::text::non_blank(self.child(name)?.value(false));
        self.get(name).map(String::from).or_else(of_child)
    }

    fn value(&self, is_html: bool) -> String {
        let text = textwrap::dedent(&self.text.replace("\r\n", "\n"));
        if !text.trim().is_empty() {
            return if is_html || html::has_markup(&text) {
                // Zephyr marks the name of a value from its data rows so.
                html::to_text(&regex_replace_all!(
                    r"<var\b[^>]*>([^<]*)</var>",
                    &text,
                    "&lt;$1&gt;"
                ))
            } else {
                text.trim().into()
            };
        }
        if let Some((name, value)) =
            self.field("name").zip(self.field("value").or(self.field("defaultvalue")))
        {
            return format!("{name}: {value}");
        }
        let named =
            ["value", "name", "doc_id", "key"].into_iter().find_map(|name| self.field(name));
        named.unwrap_or_else(|| {
            crate::services::formats::markdown::join(
                self.children.iter().map(|child| child.value(is_html)),
            )
        })
    }
}

pub fn read(text: &str, reading: &mut Reading) -> Result<()> {
    super::size::check_xml(text)?;
    reading.unit = "element";
    let mut document = xml::parse_strictly(text)?;
    document.lowercase_names();
    walk(&document, &mut Vec::new(), reading);
    if reading.rows == 0 {
        refuse!(
            NoTestsMatch,
            "it has no cases of TestRail, TestLink or Zephyr Scale; for results, use `testdeck results import`"
        );
    }
    Ok(())
}

fn walk(parent: &Element, sections: &mut Vec<String>, reading: &mut Reading) {
    for element in &parent.children {
        let is_result = element.has("classname") || element.has("time");
        if matches!(&*element.name, "case" | "testcase") && !is_result {
            reading.rows += 1;
            let mut draft =
                Draft { sections: sections.clone(), ..Draft::at(format!("case {}", reading.rows)) };
            // TestLink, whose text is all HTML, names a case in an attribute.
            let is_testlink = element.has("name");
            draft.case.title = element.field("title").or(element.field("name")).unwrap_or_default();
            let id = ["key", "fullexternalid", "externalid", "id"]
                .into_iter()
                .find_map(|name| element.field(name));
            draft.case.key.id = id.unwrap_or_default();
            let mut steps = Vec::new();
            fill(&mut draft, &mut steps, element, is_testlink);
            step_texts::add_to(&mut draft.case, steps);
            add_data_rows(&mut draft, element);
            reading.add_if_titled(draft);
            continue;
        }
        let depth = sections.len();
        sections.extend(
            element.field("name").filter(|_| matches!(&*element.name, "section" | "testsuite")),
        );
        if sections.len() > depth
            && let Some(about) = element.field("description").or(element.field("details"))
        {
            reading.leave_out(sections.join(" > "), "it describes a section", &about);
        }
        walk(element, sections, reading);
        sections.truncate(depth);
    }
}

/// Zephyr's steps name a column as `{Days}`, where testdeck has `<Days>`.
fn add_data_rows(draft: &mut Draft, case: &Element) {
    let mut table = DataTable::default();
    for row in case.outermost("testdatarow") {
        let mut cells = vec![String::new(); table.columns.len()];
        for cell in row.outermost("testdata") {
            let Some(name) = cell.field("name") else { continue };
            let known = table.columns.iter().position(|column| *column == name);
            let at = known.unwrap_or(table.columns.len());
            table.columns.extend(known.is_none().then_some(name));
            cells.resize(table.columns.len(), String::new());
            cells[at] = crate::base::text::one_line(&cell.field("value").unwrap_or_default());
        }
        table.rows.push(cells);
    }
    if table.columns.is_empty() {
        return;
    }
    table.rows.iter_mut().for_each(|row| row.resize(table.columns.len(), String::new()));
    for text in texts_of(&mut draft.case) {
        for name in &table.columns {
            *text = text.replace(&format!("{{{name}}}"), &format!("<{name}>"));
        }
    }
    draft.case.data = Some(table);
}

fn step(element: &Element, is_html: bool) -> StepText {
    let text = |names: &[&str]| {
        let found = names.iter().filter_map(|name| element.child(name));
        crate::services::formats::markdown::join(found.map(|child| child.value(is_html)))
    };
    let mut action = text(&["content", "actions", "action", "description"]);
    if element.children.is_empty() {
        action = element.value(is_html);
    }
    action.extend(element.field("testcasekey").map(|key| format!("Run the case {key}")));
    StepText {
        action,
        expected: text(&["expected", "expectedresults", "expectedresult"]),
        data: text(&["testdata", "data", "additional_info"]),
        extent: Extent::OneStep,
    }
}

fn fill(draft: &mut Draft, steps: &mut Vec<StepText>, case: &Element, is_testlink: bool) {
    for element in &case.children {
        let name = element.name.as_str();
        if element.child("step").is_some() {
            steps.extend(element.children.iter().map(|child| step(child, is_testlink)));
            continue;
        }
        let value = element.value(is_testlink);
        match name {
            "title" | "name" | "key" | "id" | "externalid" | "fullexternalid" | "node_order"
            | "testdatawrapper" => {}
            "custom" | "testscript" => fill(draft, steps, element, is_testlink),
            "custom_fields" | "customfields" => {
                for field in &element.children {
                    let value = field.child("value").map(|value| value.value(false));
                    draft.keep(
                        &field.field("name").unwrap_or(field.name.clone()),
                        &value.unwrap_or_default(),
                    );
                }
            }
            _ if value.is_empty() => {}
            "steps" | "details" => {
                let expected =
                    ["expected", "expectedresults"].into_iter().find_map(|name| case.child(name));
                let expected = expected.map(|text| text.value(is_testlink)).unwrap_or_default();
                steps.push(StepText { action: value, expected, ..StepText::default() });
            }
            "expected" | "expectedresults"
                if case.field("steps").is_some()
                    && case.child("steps").is_some_and(|steps| steps.children.is_empty()) => {}
            // TestLink counts upwards, and in minutes; TestRail's estimate is in seconds.
            "importance" => {
                let names = [("1", "low"), ("2", "medium"), ("3", "high")];
                draft.set(
                    Field::Priority,
                    name,
                    names.iter().find(|name| name.0 == value).map_or(&value, |n| n.1),
                );
            }
            "estimated_exec_duration" => draft.set(Field::Estimate, name, &format!("{value}m")),
            "estimate" if value.parse::<u32>().is_ok() => {
                draft.set(Field::Estimate, name, &format!("{value}s"))
            }
            "issues" => draft.set(Field::Requirements, name, &value),
            _ => draft.set(
                vocabulary::exact(name).map_or(Field::Custom, |known| known.field),
                name,
                &value,
            ),
        }
    }
}
