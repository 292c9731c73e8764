//! Markdown: plans with a heading for each case, checklists, and tables of cases.

mod case;
mod outline;
mod parts;

use self::parts::{Part, Table, case_heading, checkbox, is_item, text_of};
use super::draft::Draft;
use super::vocabulary::{self, Field, Meaning, TitleKind};
use super::{Options, Reading, sheet};
use crate::base::error::Result;
use crate::manual::cases::steps;
use crate::services::formats::markdown::{self, Line};

struct Reader<'a> {
    options: &'a Options,
    reading: &'a mut Reading,
    /// For a plan with no numbers, boxes or labels, where each last heading is a case.
    takes_any: bool,
}

pub fn read(text: &str, options: &Options, reading: &mut Reading) -> Result<()> {
    let text = text.replace('\u{a0}', " ");
    let mut all = markdown::lines(&text);
    reading.rows = all.iter().filter(|line| !line.is_blank()).count();
    reading.unit = "line";
    let mut originals = match markdown::split_front_matter(&mut all) {
        Some((front, body)) => {
            reading.leave_out("line 1".into(), "it is front matter without an id", &text_of(front));
            body.to_vec()
        }
        None => all,
    };
    markdown::mark_code(&mut originals);
    let texts = outline::plain(&originals);
    let parts = Part::split(&outline::renumbered(&texts, &originals));
    let left_out = reading.left_out.len();
    Reader { options, reading, takes_any: false }.walk(&parts)?;
    if reading.drafts.is_empty() {
        reading.left_out.truncate(left_out);
        Reader { options, reading, takes_any: true }.walk(&parts)?;
    }
    Ok(())
}

fn is_about_steps(field: Field) -> bool {
    matches!(field, Field::Steps | Field::Expected | Field::StepExpected)
}

fn is_box(line: &Line<'_>) -> bool {
    !line.is_code && checkbox(line.text).is_some_and(|title| !title.is_empty())
}

impl Reader<'_> {
    fn walk(&mut self, parts: &[Part<'_>]) -> Result<()> {
        let title_level = usize::from(parts.iter().filter(|part| part.level == 1).count() == 1);
        let has_named_cases = parts.iter().any(|part| case_heading(part.heading).is_some());
        let mut above: Vec<&Part<'_>> = Vec::new();
        let mut rest = parts;
        while let Some(part) = rest.first() {
            above.retain(|outer| outer.level < part.level);
            let inner =
                rest[1..].iter().take_while(|inner| part.level > 0 && inner.level > part.level);
            let length = self.case_length(&rest[..=inner.count()]);
            let named = above.iter().chain(length.is_none().then_some(&part));
            let sections =
                named.filter(|part| part.level > title_level).map(|part| part.heading.to_owned());
            let sections: Vec<_> = sections.collect();
            match length {
                Some(length) => {
                    self.reading.drafts.push(Draft { sections, ..case::read(&rest[..length]) })
                }
                None if has_named_cases && part.is_about_the_plan() => {
                    self.leave_out(&part.lines_with(&part.tables))
                }
                None => self.read_lists(part, &sections)?,
            }
            above.push(part);
            rest = &rest[length.unwrap_or(1)..];
        }
        Ok(())
    }

    /// As against a table of one case's steps, or of something else.
    fn holds_cases(&self, Table { tab, .. }: &Table<'_>, is_in_a_case: bool) -> bool {
        let header = &tab.rows[0].cells;
        let meanings: Vec<_> = header.iter().filter_map(|name| vocabulary::meaning(name)).collect();
        let has = |test: fn(&Meaning) -> bool| meanings.iter().any(test);
        let is_mapped = |(field, name): &(Field, String)| {
            *field == Field::Title && header.iter().any(|known| known.eq_ignore_ascii_case(name))
        };
        let is_identified =
            has(Meaning::is_more_than_a_description) || has(|meaning| meaning.field == Field::Id);
        let has_results = has(|meaning| {
            matches!(meaning.field, Field::Status | Field::Result | Field::Priority | Field::Ignore)
        });
        self.options.map.iter().any(is_mapped)
            || match has(|meaning| is_about_steps(meaning.field)) {
                true if is_identified => true,
                true => {
                    !is_in_a_case
                        && has(|meaning| meaning.field == Field::Title)
                        && !has(|meaning| meaning.field == Field::Steps)
                }
                false => {
                    !is_in_a_case
                        && has_results
                        && has(|meaning| {
                            meaning.field == Field::Title && !meaning.is_title(TitleKind::Name)
                        })
                }
            }
    }

    /// If the first heading is a case: how many of it and those under it belong to the case.
    fn case_length(&self, family: &[Part<'_>]) -> Option<usize> {
        let (part, inner) = family.split_first()?;
        let is_named = case_heading(part.heading).is_some();
        if part.level == 0
            || inner.iter().any(|part| case_heading(part.heading).is_some())
            || part
                .tables
                .iter()
                .any(|table| self.holds_cases(table, is_named) && table.tab.rows[0].cells.len() > 2)
        {
            return None;
        }
        let mut children = inner.iter().filter(|child| child.level == inner[0].level);
        if is_named || children.any(|child| child.field().is_some_and(is_about_steps)) {
            return Some(family.len());
        }
        let is_label = |line: &Line<'_>| {
            let label = vocabulary::labelled(line.text).filter(|_| line.indent() < 2);
            label.is_some_and(|(_, meaning, _)| is_about_steps(meaning.field))
        };
        let is_list = part.lines.iter().any(is_item)
            && !part.lines.iter().any(|line| line.indent() < 2 && is_box(line))
            && part.field().is_none_or(|field| matches!(field, Field::Title | Field::Suite));
        let has_steps = is_list
            || part.lines.iter().any(is_label)
            || part.tables.iter().any(|table| sheet::read_steps(&table.tab).is_some())
            || (self.takes_any
                && inner.is_empty()
                && !text_of(&part.lines_with(&part.tables)).is_empty());
        (has_steps && !part.is_about_the_plan()).then_some(1)
    }

    fn leave_out(&mut self, lines: &[Line<'_>]) {
        if let Some(first) = lines.iter().find(|line| !line.is_blank() && line.text != "---") {
            let origin = format!("line {}", first.number);
            self.reading.leave_out(origin, "it is text outside any case", &text_of(lines));
        }
    }

    /// Checkboxes and tables under a heading that is no case itself.
    fn read_lists(&mut self, part: &Part<'_>, sections: &[String]) -> Result<()> {
        let (of_cases, others): (Vec<_>, Vec<_>) =
            part.tables.iter().partition(|table| self.holds_cases(table, false));
        for table in of_cases {
            sheet::read_table(&table.tab, sections.to_vec(), self.options, self.reading)?;
        }
        let lines = part.lines_with(others);
        // The list items that the next one is under.
        let mut parents: Vec<&Line<'_>> = Vec::new();
        for chunk in lines.chunk_by(|_, next| !is_box(next)) {
            let first = &chunk[0];
            let is_under = |line: &&Line<'_>| line.is_blank() || line.indent() > first.indent() + 1;
            let length =
                if is_box(first) { 1 + chunk[1..].iter().take_while(is_under).count() } else { 0 };
            let (item, after) = chunk.split_at(length);
            if !item.is_empty() {
                parents.retain(|parent| parent.indent() + 1 < first.indent());
                let draft = checklist_case(item, parents.last().copied());
                self.reading.drafts.push(Draft { sections: sections.to_vec(), ..draft });
                parents.push(first);
            }
            self.leave_out(after);
            parents.extend(after.iter().filter(|line| steps::bulleted(line.text).is_some()));
        }
        Ok(())
    }
}

fn checklist_case(item: &[Line<'_>], parent: Option<&Line<'_>>) -> Draft {
    let mut draft = Draft::at(format!("line {}", item[0].number));
    let runs_on = |line: &&Line<'_>| {
        let markers = [steps::bulleted, steps::numbered, steps::expectation];
        !line.is_blank() && markers.iter().all(|marker| marker(line.text).is_none())
    };
    let (more, under) = item[1..].split_at(item[1..].iter().take_while(runs_on).count());
    let title = checkbox(item[0].text).into_iter().chain(more.iter().map(|line| line.text.trim()));
    draft.case.title = Vec::from_iter(title).join(" ");
    let parent = parent.and_then(|line| checkbox(line.text).or(steps::bulleted(line.text)));
    draft.set(
        Field::Description,
        "",
        &parent.map(|text| format!("Part of: {text}")).unwrap_or_default(),
    );
    let text = text_of(under);
    match (steps::expectation(&text), case::list(under)) {
        (Some(expected), _) => draft.set(Field::Expected, "", expected),
        (None, Some(steps)) => draft.add_steps(steps),
        (None, None) => draft.set(Field::Description, "", &text),
    }
    draft
}
