//! Finds the smallest changes that make a broken locator find something again, such as
//! `.todo-list li label` for `#todo-list li label`. What the author wrote around them stays.

use super::locator::{
    AttributeTest, Compound, Demand, Dialect, Joint, Locator, Part, Rewrite, quoted,
};
use super::page::{Markup, NodeId, Page, Setting, is_hand_written, is_telling_class};
use super::wording;

const MAX_REWRITES: usize = 3;
/// This many ancestors are tried in the place of one that is not found.
const ANCESTORS_TRIED: usize = 3;

/// How much a new name has to do with the one that it replaces.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Likeness {
    Unrelated,
    /// It has the old one's words and more, or the element had it before.
    Similar,
    /// It has the same words, as an id that has become a class does.
    Respelt,
}

#[derive(Debug, Clone)]
pub struct Repair {
    pub locator: Locator,
    pub rewrites: Vec<Rewrite>,
    pub found: Vec<NodeId>,
    /// This is the likeness of its weakest rewrite.
    pub likeness: Likeness,
    /// This is the likeness of the element's own names, leaving out those of its ancestors.
    pub own_likeness: Likeness,
    /// An id stays an id, and a test id a test id.
    pub keeps_sort: bool,
}

#[derive(Clone)]
struct Edit {
    rewrite: Rewrite,
    likeness: Likeness,
    keeps_sort: bool,
    is_own: bool,
}

/// A way in which code can refer to an element.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Name<'a> {
    Id(&'a str),
    Class(&'a str),
    Attribute(&'a str, &'a str),
}

impl<'a> Name<'a> {
    fn all_of(markup: &'a Markup) -> Vec<Self> {
        let mut names = Vec::new();
        for (attribute, value) in &markup.attributes {
            match attribute.as_str() {
                "id" => names.push(Self::Id(value)),
                "class" => names.extend(value.split_whitespace().map(Self::Class)),
                _ => names.push(Self::Attribute(attribute, value)),
            }
        }
        names
    }

    fn asked_by(demand: &'a Demand) -> Option<Self> {
        match demand {
            Demand::Id(id) => Some(Self::Id(id)),
            Demand::Class(class) => Some(Self::Class(class)),
            Demand::Attribute(test) => Some(Self::Attribute(&test.name, &test.value)),
            _ => None,
        }
    }

    /// An attribute without a value is known by its name.
    fn words(self) -> &'a str {
        match self {
            Self::Attribute(name, "") => name,
            Self::Id(words) | Self::Class(words) | Self::Attribute(_, words) => words,
        }
    }

    fn has_sort_of(self, other: Self) -> bool {
        match (self, other) {
            (Self::Attribute(name, _), Self::Attribute(other, _)) => name == other,
            _ => std::mem::discriminant(&self) == std::mem::discriminant(&other),
        }
    }

    fn spelling(self, dialect: Dialect, test_id: &str) -> Option<String> {
        let is_plain = |letter: char| letter.is_alphanumeric() || "-_".contains(letter);
        let is_identifier =
            self.words().starts_with(char::is_alphabetic) && self.words().chars().all(is_plain);
        let is_quotable = !self.words().contains(['"', '\'', '\\', wording::MASK]);
        Some(match (dialect, self) {
            _ if !is_quotable => return None,
            (Dialect::Css, Self::Id(id)) if is_identifier => format!("#{id}"),
            (Dialect::Css, Self::Class(class)) if is_identifier => format!(".{class}"),
            (Dialect::Css, Self::Attribute(name, "")) => format!("[{name}]"),
            (Dialect::Css, Self::Attribute(name, value)) => format!("[{name}={}]", quoted(value)),
            (Dialect::XPath, Self::Id(id)) => format!("@id={}", quoted(id)),
            (Dialect::XPath, Self::Class(class)) => format!("contains(@class, {})", quoted(class)),
            (Dialect::XPath, Self::Attribute(name, value)) => format!("@{name}={}", quoted(value)),
            (Dialect::TestId, Self::Attribute(name, id)) if name == test_id => id.into(),
            _ => return None,
        })
    }
}

/// Says whether the markup has what the demand names. Words, positions and states are no markup.
pub fn meets(markup: &Markup, demand: &Demand) -> bool {
    match demand {
        Demand::Tag(tag) => markup.tag == *tag,
        Demand::Id(id) => markup.attribute("id") == Some(id),
        Demand::Class(class) => markup.has_class(class),
        Demand::Attribute(test) => {
            markup.attribute(&test.name).is_some_and(|value| test.accepts(value))
        }
        _ => true,
    }
}

fn fits(markup: &Markup, compound: &Compound) -> bool {
    compound.demands().all(|demand| meets(markup, demand))
}

struct Search<'a> {
    page: &'a Page,
    locator: &'a Locator,
    compounds: Vec<Compound>,
    old: &'a Setting,
    /// This holds, for each compound, the level in the old lineage that it found.
    old_levels: Vec<Option<usize>>,
}

/// Returns the repairs that lead towards any of the likely elements, the most evident first. Each
/// is then evaluated by itself, so it may find another element than the one that suggested it.
pub fn all(page: &Page, locator: &Locator, old: &Setting, likely: &[NodeId]) -> Vec<Repair> {
    let compounds = locator.compounds(&page.snapshot.test_id_attribute);
    let search =
        Search { page, locator, old, old_levels: levels(&compounds, &old.lineage), compounds };
    let Some(last) = search.compounds.len().checked_sub(1) else { return Vec::new() };

    let mut repairs: Vec<Repair> = Vec::new();
    let mut tried = Vec::new();
    for &node in likely {
        let lineage = page.lineage(node).into_iter();
        let within =
            lineage.take_while(|above| !page.snapshot.marks.contains(above) || *above == 0);
        let lineage = Vec::from_iter(within.map(|above| Markup::of(page.node(above))));
        for edits in search.edits_from(last, &lineage, 0) {
            let rewrites = Vec::from_iter(edits.iter().map(|edit| edit.rewrite.clone()));
            if !edits.is_empty() && !tried.contains(&rewrites) {
                repairs.extend(search.evaluated(&edits, &rewrites));
                tried.push(rewrites);
            }
        }
    }
    repairs.sort_by_key(|repair| (std::cmp::Reverse(repair.likeness), repair.rewrites.len()));
    repairs
}

fn levels(compounds: &[Compound], lineage: &[Markup]) -> Vec<Option<usize>> {
    let mut levels = vec![None; compounds.len()];
    let mut from = 0;
    for (level, compound) in levels.iter_mut().zip(compounds).rev() {
        *level = (from..lineage.len()).find(|&at| fits(&lineage[at], compound));
        from = level.map_or(from, |at| at + 1);
    }
    levels
}

impl Search<'_> {
    fn evaluated(&self, edits: &[Edit], rewrites: &[Rewrite]) -> Option<Repair> {
        let locator = self.locator.rewritten(rewrites)?;
        let found = self.page.find(&locator, &self.page.snapshot.marks).ok()?;
        let own = edits.iter().filter(|edit| edit.is_own);
        (!found.is_empty()).then(|| Repair {
            locator,
            rewrites: rewrites.into(),
            found,
            likeness: edits.iter().map(|edit| edit.likeness).min().unwrap_or(Likeness::Respelt),
            own_likeness: own.map(|edit| edit.likeness).min().unwrap_or(Likeness::Respelt),
            keeps_sort: edits.iter().all(|edit| edit.keeps_sort),
        })
    }

    /// Returns the ways to make a compound fit the element at a level, and the compounds before it
    /// fit that element's ancestors.
    fn edits_from(&self, index: usize, lineage: &[Markup], level: usize) -> Vec<Vec<Edit>> {
        let Some(own) = lineage.get(level).and_then(|markup| self.edits_of(index, markup)) else {
            return Vec::new();
        };
        let compound = &self.compounds[index];
        if index == 0 || !matches!(compound.joint, Joint::Inside | Joint::Child) {
            return vec![own];
        }

        let mut ways = Vec::new();
        for above in self.levels_for(index - 1, lineage, level) {
            let mut edits = own.clone();
            if compound.joint == Joint::Child && above > level + 1 {
                let Some(edit) = self.through_wrapper(compound) else { continue };
                edits.push(edit);
            }
            for outer in self.edits_from(index - 1, lineage, above) {
                ways.push([outer, edits.clone()].concat());
            }
        }
        ways.retain(|edits| edits.len() <= MAX_REWRITES);
        ways
    }

    /// Returns the nearest ancestor that fits the compound, or else those most like the old one.
    fn levels_for(&self, index: usize, lineage: &[Markup], below: usize) -> Vec<usize> {
        let mut levels = Vec::from_iter(below + 1..lineage.len());
        if let Some(&level) = levels.iter().find(|&&at| fits(&lineage[at], &self.compounds[index]))
        {
            return vec![level];
        }

        let old_level = self.old_levels[index];
        let old_tag = old_level.map(|at| &self.old.lineage[at].tag);
        let merit = |at: usize| {
            let likeness =
                self.edits_of(index, &lineage[at])?.iter().map(|edit| edit.likeness).min();
            let distance = old_level.map_or(at, |old| old.abs_diff(at));
            Some((likeness, old_tag == Some(&lineage[at].tag), std::cmp::Reverse(distance)))
        };
        levels.retain(|&at| merit(at).is_some());
        levels.sort_by_key(|&at| std::cmp::Reverse(merit(at)));
        levels.truncate(ANCESTORS_TRIED);
        levels
    }

    /// A new wrapper has come between a parent and its child.
    fn through_wrapper(&self, compound: &Compound) -> Option<Edit> {
        let (joint, start) = compound.joint_spelling.as_ref()?;
        let rewrite = self.locator.rewrite(compound.step, *start, joint, " ".into())?;
        Some(Edit { rewrite, likeness: Likeness::Similar, keeps_sort: true, is_own: false })
    }

    /// Returns `None` if the compound cannot be made to fit.
    fn edits_of(&self, index: usize, markup: &Markup) -> Option<Vec<Edit>> {
        let compound = &self.compounds[index];
        let is_own = index + 1 == self.compounds.len();
        let mut edits: Vec<Edit> = Vec::new();
        for part in compound.parts.iter().filter(|part| !meets(markup, &part.demand)) {
            let (new, likeness, keeps_sort) = self.replacement(index, part, markup)?;
            let rewrite = self.locator.rewrite(compound.step, part.start, &part.spelling, new)?;
            edits.push(Edit { rewrite, likeness, keeps_sort, is_own });
        }
        Some(edits)
    }

    fn replacement(
        &self,
        index: usize,
        part: &Part,
        markup: &Markup,
    ) -> Option<(String, Likeness, bool)> {
        let compound = &self.compounds[index];
        let is_named = |demand: &Demand| Name::asked_by(demand).is_some() && meets(markup, demand);
        let stays_named = compound.demands().any(is_named);
        let Some(old) = Name::asked_by(&part.demand) else {
            let is_heading = |tag: &str| tag.len() == 2 && tag.starts_with('h') && tag != "hr";
            let is_same = stays_named || (is_heading(&part.spelling) && is_heading(&markup.tag));
            let likeness = if is_same { Likeness::Similar } else { Likeness::Unrelated };
            return Some((markup.tag.clone(), likeness, false));
        };

        let test_id = &self.page.snapshot.test_id_attribute;
        let is_asked =
            |name: Name<'_>| compound.demands().any(|asked| Name::asked_by(asked) == Some(name));
        let mut choices = Vec::new();
        for new in Name::all_of(markup).into_iter().filter(|&name| !is_asked(name)) {
            let likeness = self.likeness(index, &part.demand, old, new);
            if let Some((likeness, spelling)) =
                likeness.zip(new.spelling(compound.dialect, test_id))
            {
                let is_steady = !matches!(new, Name::Class(_));
                let keeps_sort = new.has_sort_of(old);
                choices.push((likeness, keeps_sort, is_steady, spelling));
            }
        }
        // Of equals, the first in the markup wins.
        let best = choices.into_iter().rev().max_by_key(|(likeness, keeps_sort, is_steady, _)| {
            (*likeness, *keeps_sort, *is_steady)
        });
        match best {
            Some((likeness, keeps_sort, is_steady, new)) => {
                Some((new, likeness, keeps_sort && is_steady))
            }
            None if stays_named && compound.dialect == Dialect::Css => {
                Some((String::new(), Likeness::Unrelated, false))
            }
            None => None,
        }
    }

    /// Returns `None` for a name that must not take the old one's place.
    fn likeness(
        &self,
        index: usize,
        demand: &Demand,
        old: Name<'_>,
        new: Name<'_>,
    ) -> Option<Likeness> {
        let had = |markup: &Markup| Name::all_of(markup).contains(&new);
        let was_own = self.old_levels[index].is_some_and(|level| had(&self.old.lineage[level]));
        let was_anothers = self.old.other_names.iter().any(|name| name == new.words());
        let is_partial = matches!(demand, Demand::Attribute(AttributeTest { operator, .. }) if operator.len() > 1);
        let is_for_code = match new {
            Name::Id(_) | Name::Class(_) => true,
            Name::Attribute(name, _) => {
                name.starts_with("data-") || matches!(name, "name" | "for") || new.has_sort_of(old)
            }
        };
        if !is_for_code || wording::is_negated(old.words(), new.words()) {
            return None;
        }
        if !was_own && (was_anothers || self.old.lineage.iter().any(had)) {
            return None;
        }
        if wording::is_respelt(old.words(), new.words()) {
            return Some(Likeness::Respelt);
        }

        let is_steady = match new {
            Name::Class(class) => {
                is_telling_class(class)
                    || (is_hand_written(class) && wording::is_extended(old.words(), class))
            }
            Name::Id(value) | Name::Attribute(_, value) => {
                is_hand_written(value) && !matches!(value, "true" | "false")
            }
        };
        let is_similar =
            (was_own && !was_anothers) || wording::is_extended(old.words(), new.words());
        // A name that others have too, such as `btn`, would only weaken the locator.
        let is_shared = was_own && was_anothers;
        (is_steady && !is_shared && !is_partial).then_some(if is_similar {
            Likeness::Similar
        } else {
            Likeness::Unrelated
        })
    }
}
