//! The profiles of `go test -coverprofile`. Every line that a block spans counts.

use std::ops::RangeInclusive;

use super::{Draft, numbered_lines, ran, unreadable};
use crate::automated::results::coverage::Block;

pub fn read(source: &str) -> Result<Draft, String> {
    let mut draft = Draft::new("Go");
    for (number, line) in numbered_lines(source) {
        // Profiles that were joined with `cat` repeat the first line.
        if line.is_empty() || line.starts_with("mode:") {
            continue;
        }
        let (name, place, lines, block) = block(line).ok_or_else(|| unreadable(number, line))?;
        let file = draft.file(name);
        // With -coverpkg, each package's tests repeat every block.
        let adds_nothing =
            file.listed.blocks.get(place).is_some_and(|known| known.ran || !block.ran);
        if !adds_nothing {
            file.spans.push((lines, block.ran));
            file.listed.block(place.into(), block);
        }
    }
    Ok(draft)
}

/// Reads `name.go:5.12,8.22 3 1` as the file, the place, its lines and the block.
fn block(line: &str) -> Option<(&str, &str, RangeInclusive<u32>, Block)> {
    let (name, rest) = line.rsplit_once(':')?;
    let [place, statements, count] = Vec::from_iter(rest.split_whitespace())[..] else {
        return None;
    };
    let line_of = |position: &str| position.split_once('.')?.0.parse::<u32>().ok();
    let (first, last) = place.split_once(',')?;
    let lines = line_of(first)?..=line_of(last)?;
    let block = Block { statements: statements.parse().ok()?, ran: ran(count)? };
    (!lines.is_empty()).then_some((name, place, lines, block))
}
