//! Evaluates the part of XPath that tests commonly use: paths of children, descendants and parents,
//! with positions, `=`, `contains`, `starts-with`, `normalize-space` and `and`.

use super::{NodeId, Page, folded};

/// `None` is the document.
type Context = Option<NodeId>;

/// Returns the text up to the first `end` that stands outside quotes and brackets, and what follows
/// that.
fn until<'a>(text: &'a str, end: &str) -> Option<(&'a str, &'a str)> {
    let mut quote = None;
    let mut depth = 0_usize;
    for (at, letter) in text.char_indices() {
        match (letter, quote) {
            (_, Some(open)) => quote = (letter != open).then_some(open),
            _ if depth == 0 && text[at..].starts_with(end) => {
                return Some((&text[..at], &text[at + end.len()..]));
            }
            ('"' | '\'', None) => quote = Some(letter),
            ('[' | '(', None) => depth += 1,
            (']' | ')', None) => depth = depth.checked_sub(1)?,
            _ => {}
        }
    }
    None
}

fn literal(text: &str) -> Option<&str> {
    let text = text.trim();
    let quote = text.chars().next().filter(|quote| matches!(quote, '"' | '\''))?;
    text[1..].strip_suffix(quote).filter(|inside| !inside.contains(quote))
}

fn argument<'a>(text: &'a str, function: &str) -> Option<&'a str> {
    let (inside, rest) = until(text.strip_prefix(function)?.strip_prefix('(')?, ")")?;
    rest.is_empty().then_some(inside)
}

fn is_name(text: &str) -> bool {
    !text.is_empty() && text.chars().all(|c| c.is_alphanumeric() || "-_".contains(c))
}

impl Page {
    /// Returns `None` if the path is not understood.
    pub(super) fn follow(&self, path: &str, roots: &[NodeId]) -> Option<Vec<NodeId>> {
        if let Some(grouped) = path.strip_prefix('(') {
            let (inner, predicates) = until(grouped, ")")?;
            return self.narrow(self.follow(inner, roots)?, predicates);
        }

        let mut contexts: Vec<Context> = roots.iter().copied().map(Some).collect();
        if contexts.is_empty() {
            contexts.push(None);
        }

        let mut rest = Some(path.strip_prefix('/').unwrap_or(path));
        while let Some(path) = rest {
            let (step, after) =
                until(path, "/").map_or((path, None), |(step, after)| (step, Some(after)));
            let reached = contexts.iter().map(|&context| self.step(step.trim(), context));
            contexts = reached.collect::<Option<Vec<_>>>()?.concat();
            contexts.sort_unstable();
            contexts.dedup();
            rest = after;
        }
        Some(contexts.into_iter().flatten().collect())
    }

    fn step(&self, step: &str, from: Context) -> Option<Vec<Context>> {
        let (name, predicates) = step.split_at(step.find('[').unwrap_or(step.len()));
        let reached = match (name, predicates) {
            ("", "") => {
                let inside = from.map_or(0..self.links.len(), |from| self.inside(from));
                return Some(
                    inside.filter(|&id| self.is_element(id)).map(Some).chain([from]).collect(),
                );
            }
            (".", "") => return Some(vec![from]),
            ("..", "") => Vec::from_iter(from.and_then(|from| self.links[from].parent)),
            _ if name == "*" || is_name(name) => {
                let is_named = |&id: &NodeId| {
                    self.is_element(id)
                        && (name == "*" || self.node(id).tag.eq_ignore_ascii_case(name))
                };
                self.narrow(self.children(from).filter(is_named).collect(), predicates)?
            }
            _ => return None,
        };
        Some(reached.into_iter().map(Some).collect())
    }

    fn narrow(&self, mut nodes: Vec<NodeId>, mut predicates: &str) -> Option<Vec<NodeId>> {
        while !predicates.is_empty() {
            let (predicate, rest) = until(predicates.strip_prefix('[')?, "]")?;
            let wanted = if predicate == "last()" { Ok(nodes.len()) } else { predicate.parse() };
            let mut kept = Vec::new();
            for (position, id) in (1..).zip(nodes) {
                let holds = match wanted {
                    Ok(wanted) => position == wanted,
                    Err(_) => self.holds(predicate, id)?,
                };
                if holds {
                    kept.push(id);
                }
            }
            nodes = kept;
            predicates = rest;
        }
        Some(nodes)
    }

    fn holds(&self, predicate: &str, id: NodeId) -> Option<bool> {
        let predicate = predicate.trim();
        if let Some((first, second)) = until(predicate, " and ") {
            return Some(self.holds(first, id)? & self.holds(second, id)?);
        }

        let any = |(left, right): (&str, &str), test: fn(&str, &str) -> bool| {
            let wanted = literal(right)?;
            Some(self.values(left, id)?.iter().any(|value| test(value, wanted)))
        };

        if let Some(arguments) = argument(predicate, "contains") {
            any(until(arguments, ",")?, |value, wanted| value.contains(wanted))
        } else if let Some(arguments) = argument(predicate, "starts-with") {
            any(until(arguments, ",")?, |value, wanted| value.starts_with(wanted))
        } else if let Some(operands) = until(predicate, "=") {
            any(operands, |value, wanted| value == wanted)
        } else {
            Some(!self.values(predicate, id)?.is_empty())
        }
    }

    fn values(&self, operand: &str, id: NodeId) -> Option<Vec<String>> {
        let operand = operand.trim();
        if let Some(inner) = argument(operand, "normalize-space") {
            return Some(self.values(inner, id)?.iter().map(|value| folded(value)).collect());
        }

        let children = self.children(Some(id));
        Some(match (operand, operand.strip_prefix('@')) {
            ("." | "", _) => vec![self.searched_text(id)],
            ("text()", _) => children.map(|child| self.node(child).text.clone()).collect(),
            (_, Some(name)) if is_name(name) => {
                Vec::from_iter(self.node(id).attribute(name).map(String::from))
            }
            _ if is_name(operand) => {
                let named = children.filter(|&child| self.node(child).tag == operand);
                named.map(|child| self.searched_text(child)).collect()
            }
            _ => return None,
        })
    }
}
