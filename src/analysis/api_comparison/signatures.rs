//! Decides whether the calls that one signature took still work with another.

use std::collections::BTreeSet;

use super::change::{ChangeKind, Finding, Severity};
use super::surface::{Parameter, Passing, Signature, Type};

pub fn differences(old: &Signature, new: &Signature) -> Vec<(ChangeKind, Finding)> {
    let mut taken = parameters(&old.parameters, &new.parameters);
    // A function's type arguments are inferred, so its callers need not supply new ones.
    let shared = old.generics.len().min(new.generics.len());
    taken.extend(parameters(&old.generics, &new.generics[..shared]));
    if old.is_abstract && new.is_abstract {
        for finding in &mut taken {
            finding.severity = Severity::Major;
        }
    }

    let mut differences = Vec::new();
    for (kind, findings) in [
        (ChangeKind::ParameterChange, taken),
        (ChangeKind::ReturnTypeChange, results(old, new)),
        (ChangeKind::TypeChange, marks(&old.marks, &new.marks)),
    ] {
        differences.extend(findings.into_iter().map(|finding| (kind, finding)));
    }
    differences
}

/// Compares what a caller gets back: the return type, and effects such as `async`.
fn results(old: &Signature, new: &Signature) -> Vec<Finding> {
    let mut findings =
        Vec::from_iter(retyped("the return type", &old.returns, &new.returns, Type::includes));

    // A declared result says already whether it is a promise.
    let declares_promise = |signature: &Signature| {
        signature.returns.as_ref().is_some_and(|result| result.shown.starts_with("Promise"))
    };
    let are_promises = declares_promise(old) && declares_promise(new);
    for (these, those, change) in [(new, old, "added"), (old, new, "removed")] {
        for effect in these.effects.difference(&those.effects) {
            if effect != "async" || !are_promises {
                findings.push(Finding::breaking(format!("`{effect}` was {change}")));
            }
        }
    }
    findings
}

pub fn marks(old: &BTreeSet<&str>, new: &BTreeSet<&str>) -> Vec<Finding> {
    let gained = new.difference(old).map(|mark| Finding::breaking(format!("it is now {mark}")));
    let lost = old.difference(new).map(|mark| {
        Finding::breaking_if(
            matches!(*mark, "static" | "optional"),
            format!("it is no longer {mark}"),
        )
    });
    gained.chain(lost).collect()
}

/// An annotation that comes or goes changes nothing that runs.
pub fn retyped(
    what: &str,
    old: &Option<Type>,
    new: &Option<Type>,
    is_compatible: impl Fn(&Type, &Type) -> bool,
) -> Option<Finding> {
    Some(match (old, new) {
        _ if old == new => return None,
        (Some(old), Some(new)) => Finding::breaking_if(
            !is_compatible(old, new),
            format!("{what} changed from `{}` to `{}`", old.shown, new.shown),
        ),
        (_, Some(new)) => Finding::harmless(format!("{what} is now declared as `{}`", new.shown)),
        _ => Finding::harmless(format!("{what} is no longer declared")),
    })
}

pub fn parameters(old: &[Parameter], new: &[Parameter]) -> Vec<Finding> {
    let mut findings = Vec::new();
    let mut is_matched = vec![false; new.len()];
    for (old_place, before) in old.iter().enumerate() {
        let Some(new_place) = counterpart(old, old_place, new) else {
            findings.push(Finding::breaking(format!("parameter `{}` was removed", before.name)));
            continue;
        };
        is_matched[new_place] = true;

        let after = &new[new_place];
        if has_place(before) && has_place(after) && new_place != old_place {
            let words = format!("parameter `{}` moved to place {}", before.name, new_place + 1);
            findings.push(Finding::breaking(words));
        }
        findings.extend(parameter_changes(before, after));
    }

    for (added, _) in new.iter().zip(is_matched).filter(|(_, is_matched)| !is_matched) {
        let kind = if added.is_optional { "optional" } else { "required" };
        let words = format!("{kind} parameter `{}` was added", added.name);
        findings.push(Finding::breaking_if(!added.is_optional, words));
    }
    findings
}

fn has_place(parameter: &Parameter) -> bool {
    matches!(parameter.passing, Passing::Position | Passing::PositionOrName)
}

fn has_name(parameter: &Parameter) -> bool {
    matches!(parameter.passing, Passing::Name | Passing::PositionOrName)
}

/// Returns the place of the new parameter that takes the argument of the old one at `place`.
fn counterpart(old: &[Parameter], place: usize, new: &[Parameter]) -> Option<usize> {
    let before = &old[place];
    let passed_as = |passing: Passing| new.iter().position(|after| after.passing == passing);
    let by_name = new.iter().position(|after| {
        let is_rest = matches!(after.passing, Passing::Rest | Passing::NamedRest);
        after.name == before.name && before.name != "_" && !is_rest
    });
    let is_renamed_in_place = new.get(place).is_some_and(|after| {
        let is_new_name = after.name == "_" || old.iter().all(|other| other.name != after.name);
        has_place(after) && is_new_name
    });
    let by_place = is_renamed_in_place.then_some(place);

    match before.passing {
        Passing::Rest | Passing::NamedRest => passed_as(before.passing),
        Passing::Name => by_name,
        Passing::Position => by_name.or(by_place).or(passed_as(Passing::Rest)),
        Passing::PositionOrName => by_name.or(by_place),
    }
}

/// Compares everything about one parameter but its place.
fn parameter_changes(before: &Parameter, after: &Parameter) -> Vec<Finding> {
    let name = &before.name;
    let about = |words: &str| format!("parameter `{name}` {words}");
    let mut findings = Vec::new();

    if has_place(before) && after.passing == Passing::Name {
        findings.push(Finding::breaking(about("must now be passed by name")));
    }
    if has_name(before) && after.passing == Passing::Position {
        findings.push(Finding::breaking(about("can no longer be passed by name")));
    }
    if has_name(before) && after.name != *name {
        findings.push(Finding::breaking(about(&format!("was renamed to `{}`", after.name))));
    }

    match (before.is_optional, after.is_optional) {
        (true, false) => findings.push(Finding::breaking(about("is now required"))),
        (false, true) => findings.push(Finding::harmless(about("is now optional"))),
        (true, true) if before.default != after.default => {
            findings.push(Finding::harmless(about("has another default")));
        }
        _ => {}
    }

    // An argument for `a: T` still fits as one of `...rest: T[]`.
    let is_compatible = |old: &Type, new: &Type| {
        new.includes(old)
            || (after.passing == Passing::Rest && new.shown.strip_suffix("[]") == Some(&old.shown))
    };
    let what = format!("the type of `{name}`");
    findings.extend(retyped(&what, &before.of_type, &after.of_type, is_compatible));
    findings
}
