//! Writes Markdown in which users' text stays text.

use crate::base::text;

/// Puts a blank line between the blocks, and leaves out the empty ones.
pub fn document(mut blocks: Vec<String>) -> String {
    blocks.retain(|block| !block.is_empty());
    blocks.join("\n\n") + "\n"
}

/// The items are Markdown already.
pub fn list(items: impl IntoIterator<Item = String>) -> String {
    items.into_iter().map(|item| format!("- {item}")).collect::<Vec<_>>().join("\n")
}

/// The cells of the rows are users' text.
pub fn table(header: &[&str], rows: impl IntoIterator<Item = Vec<String>>) -> String {
    let mut lines = vec![format!("| {} |", header.join(" | ")), "|---".repeat(header.len()) + "|"];
    for row in rows {
        let cells: Vec<_> = row.iter().map(|cell| inline(cell)).collect();
        lines.push(format!("| {} |", cells.join(" | ")));
    }
    lines.join("\n")
}

/// Writes users' text as one paragraph that keeps its line breaks, in a block indented that far.
pub fn paragraph(text: &str, indent: usize) -> String {
    let lines: Vec<_> = text.lines().map(inline).filter(|line| !line.is_empty()).collect();
    lines.join(&format!("  \n{:indent$}", ""))
}

/// Writes users' text on one line. Only what could mean something is escaped, since people also
/// read and edit the source.
pub fn inline(text: &str) -> String {
    let characters: Vec<char> = text::one_line(text).chars().collect();
    let leading_digits = characters.iter().take_while(|digit| digit.is_ascii_digit()).count();

    let mut safe = String::with_capacity(characters.len());
    for (index, &character) in characters.iter().enumerate() {
        let is_in_word = index > 0 && characters[index - 1].is_alphanumeric();
        let next = characters.get(index + 1).copied();
        let means_something = match character {
            '\\' | '`' | '*' | '[' | ']' | '<' | '|' | '~' | '$' => true,
            '_' => !(is_in_word && next.is_some_and(char::is_alphanumeric)),
            '&' => next.is_some_and(|next| next.is_alphanumeric() || next == '#'),
            '#' => !is_in_word,
            '>' | '-' | '+' | '=' | ':' => index == 0,
            '.' | ')' => index > 0 && index == leading_digits && matches!(next, None | Some(' ')),
            _ => false,
        };
        if means_something {
            safe.push('\\');
        }
        safe.push(character);
    }
    safe
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_what_could_mean_something_is_escaped() {
        for plain in ["TC-107#1 costs 4.90 (net) & more", "snake_case > 3", "4.2.0"] {
            assert_eq!(inline(plain), plain);
        }
        let escaped = paragraph("1. _a_ &lt;\n\n   - `b` | #\n===", 2);
        assert_eq!(escaped, "1\\. \\_a\\_ \\&lt;  \n  \\- \\`b\\` \\| \\#  \n  \\===");
    }
}
