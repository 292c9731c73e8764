//! Saving what is selected or listed under a name, with its configurations and assignees.

use super::catalogue::Catalogue;
use super::messages::{Message, Prompt};
use super::state::Suites;
use crate::base::project::settings::Assignees;
use crate::base::text;
use crate::manual::cases::{self, CaseKey, Selection};
use crate::tui::action::Action;
use crate::tui::context::{Context, Field, Request};

fn names_in(typed: &str) -> Vec<String> {
    typed.split(',').filter_map(text::non_blank).collect()
}

pub fn ask_assignees(cx: &mut Context, mut new: Box<Selection>, configurations: &str) {
    new.configurations = names_in(configurations);
    let present = new.assignees.people().join(", ");
    let field = Field::new(Prompt::Assignees(new), "Assignees (3 of 3)", "save");
    cx.ask(
        field.example("none, or the people who share its cases, such as ana, ben").typed(&present),
    );
}

pub fn save(cx: &mut Context, mut new: Box<Selection>, assignees: &str) {
    // What the file gives each person stays, for as long as the people do.
    if names_in(assignees) != new.assignees.people() {
        new.assignees = Assignees::Sharing(names_in(assignees));
    }
    cx.hold_for(move |ws| {
        cases::save_selection(ws, &new)?;
        Ok(Message::Saved(new.name, Catalogue::load(ws)?))
    });
}

impl Suites {
    /// A folder and a search are saved as such, so that they take in later cases.
    fn listed_as_selection(&self) -> Option<Selection> {
        let picked = |keys: &mut dyn Iterator<Item = &CaseKey>| {
            Some(Selection {
                cases: keys.map(CaseKey::to_string).collect(),
                ..Selection::default()
            })
        };
        if !self.selection.is_empty() {
            return picked(&mut self.selection.iter());
        }
        let group = self.current_group().filter(|_| !self.listed.is_empty())?;
        match (group.selection(), text::non_blank(&self.query)) {
            (Some(saved), None) => Some(saved.clone()),
            (saved, Some(_)) if saved.is_some() || self.is_approximate => {
                picked(&mut self.listed_keys())
            }
            (_, search) => {
                let suites = Vec::from_iter(group.suite().map(String::from));
                Some(Selection { suites, search, ..Selection::default() })
            }
        }
    }

    pub(super) fn ask_selection_name(&self, cx: &mut Context) {
        let (Some(new), Some(offer)) = (self.listed_as_selection(), self.offer()) else {
            return cx.inform("There is nothing to save.");
        };
        let present = new.name.clone();
        let field = Field::new(
            Prompt::SelectionName(Box::new(new)),
            "Save under the name (1 of 3)",
            "next",
        );
        cx.ask(
            field.preface(&format!("It holds {offer}.")).example("such as smoke").typed(&present),
        );
    }

    pub(super) fn ask_configurations(
        &self,
        cx: &mut Context,
        mut new: Box<Selection>,
        name: String,
    ) {
        let mut saved = self.catalogue.groups.iter().filter_map(|group| group.selection());
        let replaced = saved.find(|saved| saved.name.to_lowercase() == name.to_lowercase());
        let mut preface = String::new();
        if let Some(old) = replaced.filter(|old| old.name != new.name) {
            preface = format!("This replaces the cases of {}.", old.name);
            new.configurations.clone_from(&old.configurations);
            new.assignees = old.assignees.clone();
            new.description.clone_from(&old.description);
        } else if new.name.is_empty() {
            new.configurations.clone_from(&cx.run_options.configurations);
        }
        new.name = replaced.map_or(name, |old| old.name.clone());

        let present = new.configurations.join(", ");
        let field = Field::new(Prompt::Configurations(new), "Configurations (2 of 3)", "next");
        cx.ask(field.preface(&preface).example("none, or such as firefox, safari").typed(&present));
    }

    pub(super) fn show_saved(&mut self, cx: &mut Context, name: &str, catalogue: Catalogue) {
        self.query.clear();
        self.selection.clear();
        self.take_catalogue(cx, catalogue);
        let is_it = |saved: &Selection| saved.name == text::one_line(name);
        self.group = self
            .catalogue
            .groups
            .iter()
            .position(|group| group.selection().is_some_and(is_it))
            .unwrap_or(0);
        self.is_on_cases = false;
        self.relist();
        let gate = cx.key(Action::GateScope);
        cx.inform(format!("Saved {name} in testdeck.toml · {gate} makes it the gate's scope"));
    }

    pub(super) fn make_gate_scope(&self, cx: &mut Context) {
        let Some(saved) = self.current_group().and_then(|group| group.selection()) else {
            let save = cx.key(Action::SaveSelection);
            return cx.inform(format!("The gate's scope is a saved selection · {save} saves one"));
        };
        let name = saved.name.clone();
        cx.hold_for(move |ws| {
            cases::make_gate_scope(ws, &name)?;
            Ok(Request::Inform(format!("The gate now asks for the cases of {name}.")))
        });
    }
}
