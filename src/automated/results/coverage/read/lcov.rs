//! lcov's tracefiles.

use std::collections::BTreeMap;

use super::{Draft, numbered_lines, ran, unreadable};
use crate::automated::results::coverage::{FileCoverage, Function};

pub fn read(source: &str) -> Result<Draft, String> {
    let mut draft = Draft::new("lcov");
    let mut current = None;
    let mut leaders = BTreeMap::new();
    let mut claimed = Vec::new();
    for (number, line) in numbered_lines(source) {
        match line.split_once(':') {
            Some(("SF", name)) => current = Some((name.trim(), &mut draft.file(name).listed)),
            Some(("LF", count)) if ran(count) == Some(true) => {
                claimed.extend(current.as_ref().map(|(name, _)| name.to_string()));
            }
            Some((kind @ ("DA" | "BRDA" | "FN" | "FNDA" | "FNL" | "FNA"), fields)) => {
                let read =
                    current.as_mut().and_then(|(_, file)| record(file, &mut leaders, kind, fields));
                // Producers bend the other records; only the lines decide the percentage.
                if read.is_none() && kind == "DA" {
                    return Err(unreadable(number, line));
                }
            }
            _ => {}
        }
    }
    Ok(Draft { claimed, ..draft })
}

/// `leaders` has the line of each function by its index, as lcov 2.2 writes them.
fn record<'a>(
    file: &mut FileCoverage,
    leaders: &mut BTreeMap<&'a str, u32>,
    kind: &str,
    fields: &'a str,
) -> Option<()> {
    let (first, rest) = fields.split_once(',')?;
    let line = first.trim().parse().ok();
    let second = rest.split(',').next()?;
    match kind {
        "DA" => file.line(line?, ran(second)?),
        "BRDA" => {
            let (name, taken) = rest.rsplit_once(',')?;
            file.branch(line?, name.into(), ran(taken).unwrap_or(false));
        }
        "FN" => {
            let after_end = rest.split_once(',').filter(|(end, _)| end.parse::<u32>().is_ok());
            file.function(
                after_end.map_or(rest, |(_, name)| name).into(),
                Function { line, ran: false },
            );
        }
        "FNDA" => file.function(rest.into(), Function { line: None, ran: ran(first)? }),
        "FNL" => drop(leaders.insert(first, second.parse().ok()?)),
        _ => {
            let function = Function { line: leaders.get(first).copied(), ran: ran(second)? };
            file.function(rest.split_once(',')?.1.into(), function);
        }
    }
    Some(())
}
