//! Writes a recording as the code of a Playwright test.

use crate::base::error::{Result, refuse};
use crate::base::hash::ContentHash;
use crate::base::text;
use crate::healing::Style;
use crate::manual::cases::Case;
use crate::replay::recording::{Action, Check, Claim, Part, Recording, Verb};
use crate::replay::{Piece, Script};

const HELPERS: &str = include_str!("../../../../assets/replay/spec-helpers.ts");
const HEADER: &str =
    "// Written by `testdeck automate`, which leaves the file alone once it is edited. ";

fn header(body: &str) -> String {
    format!("{HEADER}{}", hex::encode(&ContentHash::of(body.replace('\r', "")).0[..4]))
}

pub fn is_unedited(file: &str) -> bool {
    file.split_once('\n').is_some_and(|(first, body)| first.trim_end() == header(body))
}

fn watching(recording: &Recording) -> String {
    let known = recording.parts.iter().flat_map(|part| &part.known_errors);
    match &Vec::from_iter(known.map(|error| string(error))).join(", ")[..] {
        "" => "const settled = watch(page);".into(),
        known => format!("const settled = watch(page, [{known}]);"),
    }
}

fn string(text: &str) -> String {
    Style::default().string(text)
}

/// There is a script for each data row.
pub fn write(case: &Case, scripts: &[Script], recording: &Recording) -> Result<String> {
    if recording.parts.is_empty() {
        refuse!(
            InvalidParams,
            "{} has no recording; perform it once in testdeck's browser",
            case.key
        );
    }
    let mut tests = String::new();
    for (script, row) in scripts.iter().zip(1..) {
        let row = if case.row_count() > 0 { format!("#{row}") } else { String::new() };
        let title = format!("{}{row} {}", case.key.id, script.case.title);
        let mut body = vec![watching(recording)];
        for step in 1..=script.step_count() {
            let part = match script.part(recording, step) {
                Some(Part { manual: Some(why), .. }) => {
                    refuse!(InvalidParams, "step {step} of {} is manual: {why}", case.key)
                }
                Some(part) => part,
                None => refuse!(
                    InvalidParams,
                    "step {step} of {}{row} has no recording; perform it again",
                    case.key
                ),
            };
            body.extend(Writer { script, recording, step }.step(part)?);
        }
        if body.iter().any(|line| line.contains("${unique}")) {
            body.insert(0, "const unique = Math.random().toString(36).slice(2, 10);".into());
        }
        let body: String = body.iter().map(|line| format!("  {line}\n")).collect();
        tests += &format!("\ntest({}, async ({{ page }}) => {{\n{body}}});\n", string(&title));
    }
    let body = with_helpers(&tests);
    Ok(format!("{}\n{body}", header(&body)))
}

/// Adds the imports and the helpers that the tests use, and no others, which a linter would refuse.
fn with_helpers(tests: &str) -> String {
    let mut blocks: Vec<_> = HELPERS.trim_end().split("\n\n").skip(1).collect();
    let mut used = String::new();
    // A helper uses only those above it.
    blocks.reverse();
    for block in blocks {
        let name =
            lazy_regex::regex_captures!(r"function (\w+\()", block).map_or("", |(_, name)| name);
        let is_called = |code: &str| {
            code.match_indices(name)
                .any(|(at, _)| !code[..at].ends_with(|c: char| c == '.' || c.is_alphabetic()))
        };
        if is_called(tests) || is_called(&used) {
            used = format!("\n{}\n{used}", block.replace("export ", ""));
        }
    }
    let code = format!("{tests}{used}");
    let types = ["FrameLocator", "Locator", "Page", "Request"]
        .into_iter()
        .filter(|name| used.contains(&format!(": {name}")) || used.contains(&format!("<{name}>")));
    let types = text::non_blank(Vec::from_iter(types).join(", "));
    let types = types.map(|types| format!("import type {{ {types} }} from '@playwright/test';\n"));
    let expect = if code.contains("expect") { "expect, " } else { "" };
    format!(
        "import {{ {expect}test }} from '@playwright/test';\n{}{code}",
        types.unwrap_or_default()
    )
}

struct Writer<'a> {
    script: &'a Script,
    recording: &'a Recording,
    step: usize,
}

impl Writer<'_> {
    fn step(&self, part: &Part) -> Result<Vec<String>> {
        let mut lines = Vec::new();
        if self.step == 1 {
            lines.extend(part.window.map(|[width, height]| {
                format!("await page.setViewportSize({{ width: {width}, height: {height} }});")
            }));
            if part.actions.first().is_none_or(|action| action.verb != Verb::Goto) {
                lines.push(format!(
                    "await page.goto(address({}));",
                    self.value(part.start.as_ref())?
                ));
            }
        }
        for check in part.checks.iter().filter(|check| check.claims_absence() && !check.held_before)
        {
            lines.push(format!("await {}.not.toEqual([]);", self.seen(check)?));
        }
        for (position, action) in
            part.actions.iter().enumerate().filter(|(_, action)| !action.verb.answers_dialog())
        {
            let answers =
                part.actions[position + 1..].iter().take_while(|next| next.verb.answers_dialog());
            let answers = answers.map(|answer| self.answer(answer)).collect::<Result<Vec<_>>>()?;
            let name = format!("unanswered{}", position + 1);
            lines.extend(
                (!answers.is_empty())
                    .then(|| format!("const {name} = answer(page, [{}]);", answers.join(", "))),
            );
            lines.push(format!("await {};", self.action(action)?));
            lines.extend(
                (!answers.is_empty())
                    .then(|| format!("await expect.poll(() => {name}).toEqual([]);")),
            );
        }
        if !part.actions.is_empty() && part.checks.iter().any(|check| check.held_before) {
            lines.push(
                "// A check was true before this step too, so the page is given time to react."
                    .into(),
            );
            lines.push("await front(page).waitForTimeout(500);".into());
        }
        lines.extend(self.checks(part)?);
        let unchecked = self.script.expectation(self.step).filter(|_| part.checks.is_empty());
        lines.extend(unchecked.map(|expected| {
            format!(
                "test.info().annotations.push({{ type: 'not checked', description: {} }});",
                string(&expected)
            )
        }));

        let title = string(&format!("{}. {}", self.step, self.script.case.with_cells(&part.says)));
        let opening = format!("await test.step({title}, async () => {{");
        Ok([opening]
            .into_iter()
            .chain(lines.iter().map(|line| format!("  {line}")))
            .chain(["});".into()])
            .collect())
    }

    /// A page may show success before the application has answered, or on top of an error.
    fn checks(&self, part: &Part) -> Result<Vec<String>> {
        let waiting = "expect(await settled()).toEqual([]);";
        let checks = part.checks.iter().map(|check| Ok(format!("await {};", self.check(check)?)));
        [Ok(waiting.to_owned())].into_iter().chain(checks).collect()
    }

    fn value(&self, stored: Option<&String>) -> Result<String> {
        let pieces = self.script.pieces(stored.map_or("", String::as_str), self.step)?;
        let code = pieces.iter().filter_map(|piece| match piece {
            Piece::Text(text) if text.is_empty() => None,
            Piece::Text(text) => Some(string(text)),
            Piece::Variable(name) => Some(format!("variable({})", string(name))),
            Piece::Unique => Some("`${unique}`".into()),
        });
        Ok(text::non_blank(Vec::from_iter(code).join(" + ")).unwrap_or_else(|| "''".into()))
    }

    /// The locator is read and written anew, so that a recording cannot bring code of its own.
    fn locator(&self, target: Option<&String>) -> Result<String> {
        let Some(element) = target.and_then(|name| self.recording.elements.0.get(name)) else {
            return Ok("front(page).locator('body')".into());
        };
        let element = self.script.with_cells(element);
        let locator = element.parsed()?.0;
        if locator.has_pattern() {
            refuse!(
                InvalidSelector,
                "{} has a regular expression; record the step with plain text",
                element.locator
            );
        }
        let mut scope = if element.in_popup { "(await popup(page))" } else { "page" }.to_owned();
        if let Some(path) = &element.frame {
            scope = format!("(await frame({scope}, {}))", string(path));
        }
        Ok(format!(
            "{scope}.{}",
            locator.calls(Style::default()).replace("${UNIQUE}", "' + `${unique}` + '")
        ))
    }

    fn answer(&self, action: &Action) -> Result<String> {
        match (action.verb, &action.value) {
            (Verb::DismissDialog, _) => Ok("false".into()),
            (_, None) => Ok("true".into()),
            (_, typed) => self.value(typed.as_ref()),
        }
    }

    fn action(&self, action: &Action) -> Result<String> {
        let value = self.value(action.value.as_ref())?;
        let target = self.locator(action.target.as_ref())?;
        Ok(match action.verb {
            Verb::Goto => format!("front(page).goto(address({value}))"),
            Verb::Back => "front(page).goBack()".into(),
            Verb::Reload => "front(page).reload()".into(),
            Verb::ClosePopup => "(await popup(page)).close()".into(),
            Verb::ClickOutside => "front(page).mouse.click(1, 1)".into(),
            Verb::Press if action.target.is_none() => {
                format!("front(page).keyboard.press({value})")
            }
            Verb::Press => format!("{target}.press({value})"),
            Verb::DoubleClick => format!("{target}.dblclick()"),
            Verb::RightClick => format!("{target}.click({{ button: 'right' }})"),
            Verb::Fill => format!("{target}.fill({value})"),
            Verb::Select => format!("choose({target}, {value})"),
            Verb::Check => format!("{target}.check()"),
            Verb::Uncheck => format!("{target}.uncheck()"),
            Verb::Hover => format!("{target}.hover()"),
            Verb::Upload => {
                let files = action
                    .value
                    .iter()
                    .flat_map(|paths| paths.lines())
                    .map(|path| string(&self.script.case.with_cells(path)));
                format!("{target}.setInputFiles([{}])", Vec::from_iter(files).join(", "))
            }
            Verb::Click | Verb::AcceptDialog | Verb::DismissDialog => format!("{target}.click()"),
        })
    }

    fn pattern(&self, check: &Check) -> Result<String> {
        let within_words = if check.within_words { ", true" } else { "" };
        Ok(format!("alone({}{within_words})", self.value(check.value.as_ref())?))
    }

    /// The visible elements that a check speaks of.
    fn seen(&self, check: &Check) -> Result<String> {
        let target = self.locator(check.target.as_ref())?;
        let reads_text = check.that != Claim::Count && !check.value().is_empty();
        let pattern =
            if reads_text { format!(", {}", self.pattern(check)?) } else { String::new() };
        Ok(format!("expect.poll(async () => seen({target}{pattern}))"))
    }

    fn check(&self, check: &Check) -> Result<String> {
        let target = self.locator(check.target.as_ref())?;
        let value = self.value(check.value.as_ref())?;
        let not = if check.value() == "false" { "not." } else { "" };
        Ok(match check.that {
            Claim::Visible => format!("{}.not.toEqual([])", self.seen(check)?),
            Claim::Absent => format!("{}.toEqual([])", self.seen(check)?),
            Claim::Count => format!("{}.toHaveLength(Number({value}))", self.seen(check)?),
            Claim::Text => format!("{}.toHaveLength(1)", self.seen(check)?),
            Claim::Value => format!("expect.poll(async () => values({target})).toContain({value})"),
            Claim::Checked => format!("expect({target}).{not}toBeChecked()"),
            Claim::Enabled => format!("expect({target}).{not}toBeEnabled()"),
            Claim::Url if check.value() == "/" => {
                "expect.poll(() => front(page).url().split(/[?#]/)[0]).toBe(address('/'))".into()
            }
            Claim::Url if check.value().starts_with('/') && !check.value().contains('?') => {
                format!(
                    "expect.poll(() => front(page).url().split('?')[0]).toMatch({})",
                    self.pattern(check)?
                )
            }
            Claim::Url => {
                format!("expect.poll(() => front(page).url()).toMatch({})", self.pattern(check)?)
            }
        })
    }
}
