//! Secrets in results. A test's name is its identity, so it is stored as it is, and masked only
//! in what leaves and by a purge.

use super::{About, Execution, TestResult};
use crate::base::project::secrets::Secrets;

impl TestResult {
    pub fn hide_secrets(&mut self, secrets: &Secrets) {
        for attempt in self.earlier.iter_mut().chain([&mut self.last]) {
            for words in attempt.message.iter_mut().chain(&mut attempt.detail) {
                secrets.hide_in_place(words);
            }
        }
    }

    pub fn hide_secrets_in_names(&mut self, secrets: &Secrets) {
        for name in [&mut self.suite, &mut self.name].into_iter().chain(&mut self.unit) {
            *name = secrets.hide_in_name(name);
        }
    }
}

impl About {
    pub fn hide_secrets(&mut self, secrets: &Secrets) {
        for words in self.problems.iter_mut().chain(&mut self.advice) {
            secrets.hide_in_place(words);
        }
    }
}

impl Execution {
    pub fn masked(mut self, secrets: &Secrets) -> Self {
        self.about.hide_secrets(secrets);
        self.tests.iter_mut().for_each(|test| test.hide_secrets(secrets));
        self
    }
}
