//! Compares two surfaces, element by element.

use super::change::{Change, ChangeKind, Finding, Severity};
use super::signatures;
use super::surface::{Element, Kind, Signature, Surface, Type};

pub fn surfaces(old: &Surface, new: &Surface) -> Vec<Change> {
    // Members come and go with their owner, and are not listed beside it.
    let is_listed = |element: &Element| {
        let stays = |owner: &String| match (old.get(owner), new.get(owner)) {
            (Some(old), Some(new)) => old.kind == new.kind,
            (old, new) => old.is_none() && new.is_none(),
        };
        element.owner.as_ref().is_none_or(stays)
    };

    let mut changes = Vec::new();
    for (name, before) in old.iter().filter(|(_, before)| is_listed(before)) {
        match new.get(name).filter(|after| before.is_incidental || !after.is_incidental) {
            Some(after) => changes.extend(elements(name, before, after)),
            None if before.is_incidental => {}
            None => changes.push(removal(name, &before.shown, "it was removed")),
        }
    }
    for (name, after) in new {
        let is_new = old.get(name).is_none_or(|before| before.is_incidental);
        if is_new && !after.is_incidental && is_listed(after) {
            changes.push(addition(name, &after.shown, after.is_demanded, "it"));
        }
    }

    changes.sort_by_key(|change| std::cmp::Reverse(change.severity));
    changes
}

fn removal(name: &str, shown: &str, words: &str) -> Change {
    Change::new(
        ChangeKind::Removal,
        name,
        [Some(shown), None],
        vec![Finding::breaking(words.into())],
    )
}

fn addition(name: &str, shown: &str, is_demanded: bool, what: &str) -> Change {
    let demand = if is_demanded {
        ", and whoever implements or builds its owner must supply it"
    } else {
        ""
    };
    let finding = Finding::breaking_if(is_demanded, format!("{what} was added{demand}"));
    Change::new(ChangeKind::Addition, name, [None, Some(shown)], vec![finding])
}

fn elements(name: &str, old: &Element, new: &Element) -> Vec<Change> {
    let changed = |findings| {
        Change::new(ChangeKind::TypeChange, name, [Some(&old.shown), Some(&new.shown)], findings)
    };
    if [old.kind, new.kind].contains(&Kind::Unknown) {
        return Vec::new();
    }
    if old.kind != new.kind {
        let words = format!("it changed from {:?} to {:?}", old.kind, new.kind).to_lowercase();
        return vec![changed(vec![Finding::breaking(words)])];
    }

    let mut changes = Vec::new();
    let findings = properties(old, new);
    if !findings.is_empty() {
        changes.push(changed(findings));
    }
    changes.extend(overloads(name, old, new));
    changes
}

/// Compares everything about an element but its signatures.
fn properties(old: &Element, new: &Element) -> Vec<Finding> {
    let mut found = signatures::parameters(&old.generics, &new.generics);
    // What can be written to must keep its type. What is only read may get a narrower one.
    let is_only_read = old.marks.contains("readonly");
    let is_compatible = |old: &Type, after: &Type| {
        if new.kind == Kind::Alias {
            after.includes(old)
        } else {
            is_only_read && old.includes(after)
        }
    };
    found.extend(signatures::retyped("its type", &old.of_type, &new.of_type, is_compatible));

    if let Some(before) = &old.value
        && let Some(after) = &new.value
        && before != after
    {
        found.push(Finding::breaking_if(
            new.kind == Kind::Case,
            format!("its value changed from {before} to {after}"),
        ));
    }
    if let Some(before) = old.place
        && let Some(after) = new.place
        && before != after
    {
        found.push(Finding::breaking(format!(
            "it moved from place {} to {}",
            before + 1,
            after + 1
        )));
    }
    found.extend(signatures::marks(&old.marks, &new.marks));
    if new.is_demanded && !old.is_demanded && old.marks == new.marks {
        found.push(Finding::breaking("it must now be supplied".into()));
    }

    for base in old.bases.difference(&new.bases) {
        found.push(Finding::breaking(format!("it no longer derives from `{base}`")));
    }
    for base in new.bases.difference(&old.bases) {
        let words = format!("it now derives from `{base}`");
        found.push(Finding::breaking_if(new.kind == Kind::Interface, words));
    }
    found
}

/// Each old signature is compared with the new one that is nearest to it.
fn overloads(name: &str, old: &Element, new: &Element) -> Vec<Change> {
    let is_same =
        |before: &Signature, after: &Signature| signatures::differences(before, after).is_empty();
    let is_new = |after: &&Signature| !old.overloads.iter().any(|before| is_same(before, after));
    let is_gone = |before: &&Signature| !new.overloads.iter().any(|after| is_same(before, after));

    let mut unmatched = Vec::from_iter(new.overloads.iter().filter(is_new));
    let mut changes = Vec::new();
    for before in old.overloads.iter().filter(is_gone) {
        let compatible = new.overloads.iter().find(|after| distance(before, after).breaking == 0);
        let nearest = unmatched.iter().copied().min_by_key(|after| distance(before, after));
        let Some(after) = compatible.or(nearest) else {
            changes.push(removal(name, &before.shown, "this overload was removed"));
            continue;
        };
        unmatched.retain(|other| !std::ptr::eq(*other, after));
        changes.extend(signature_changes(name, before, after));
    }

    let has_abstract = new.overloads.iter().any(|overload| overload.is_abstract);
    for added in unmatched {
        let is_demanded = added.is_abstract || (new.is_demanded && !has_abstract);
        changes.push(addition(name, &added.shown, is_demanded, "an overload"));
    }
    changes
}

/// How many differences lie between two signatures. The breaking ones are compared first.
#[derive(PartialEq, Eq, PartialOrd, Ord)]
struct Distance {
    breaking: usize,
    all: usize,
}

fn distance(before: &Signature, after: &Signature) -> Distance {
    let differences = signatures::differences(before, after);
    let breaking = differences.iter().filter(|(_, finding)| finding.severity == Severity::Major);
    Distance { breaking: breaking.count(), all: differences.len() }
}

/// Returns one change for each kind of difference.
fn signature_changes(name: &str, before: &Signature, after: &Signature) -> Vec<Change> {
    let differences = signatures::differences(before, after);
    let mut changes = Vec::new();
    for kind in [ChangeKind::ParameterChange, ChangeKind::ReturnTypeChange, ChangeKind::TypeChange]
    {
        let of_kind = differences.iter().filter(|(other, _)| *other == kind);
        let findings: Vec<_> = of_kind.map(|(_, finding)| finding.clone()).collect();
        if !findings.is_empty() {
            changes.push(Change::new(
                kind,
                name,
                [Some(&before.shown), Some(&after.shown)],
                findings,
            ));
        }
    }
    changes
}
