//! Which program runs a project's tests.

use serde::Serialize;

use super::roles::{Role, Roles};
use super::survey::Survey;

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize)]
#[serde(rename_all = "snake_case")]
pub enum Runner {
    Playwright,
    PlaywrightBdd,
    Cucumber,
}

impl Runner {
    /// Returns `None` if the project has no tests that can be migrated.
    pub(super) fn of(survey: &Survey, roles: &Roles) -> Option<Self> {
        let has = |wanted: Role| roles.values().any(|role| *role == wanted);
        let uses_bdd =
            || survey.scripts.values().any(|script| script.imports_any(&["playwright-bdd"]));
        if has(Role::Feature) && uses_bdd() {
            Some(Self::PlaywrightBdd)
        } else if has(Role::Steps) || has(Role::Support) {
            Some(Self::Cucumber)
        } else if has(Role::Spec) || has(Role::Page) {
            Some(Self::Playwright)
        } else {
            None
        }
    }

    pub(super) fn command(self) -> &'static str {
        match self {
            Self::Playwright => "playwright test",
            Self::PlaywrightBdd => "bddgen && playwright test",
            Self::Cucumber => "cucumber-js",
        }
    }
}
