//! Choosing among a site's types of issue and of link, whatever language its users have.

use serde::Deserialize;
use serde::de::DeserializeOwned;

use super::{Jira, counted_page};
use crate::base::error::{Result, refuse};
use crate::base::project::variables;
use crate::trackers::rest_client::all_pages;

#[derive(Clone, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct Type {
    pub id: String,
    /// The name is in English, unless the site's own name is in another language.
    pub name: String,
    untranslated_name: Option<String>,
}

impl Type {
    fn is_called(&self, name: &str) -> bool {
        let mut names = self.untranslated_name.iter().chain([&self.name]);
        names.any(|own| own.to_lowercase() == name.to_lowercase())
    }
}

#[derive(Clone, Copy)]
enum Language {
    English,
    OfAccount,
}

impl Jira {
    pub(super) fn issue_type(&self, project: &str, variable: &str, usual: &[&str]) -> Result<Type> {
        #[derive(Deserialize)]
        #[serde(rename_all = "camelCase")]
        struct Page {
            #[serde(default)]
            issue_types: Vec<Type>,
            total: Option<usize>,
        }
        self.choose(variable, usual, |language| {
            all_pages(|start| {
                let path = format!("issue/createmeta/{project}/issuetypes?startAt={start}");
                let Page { issue_types, total } = self.get_in(language, &path)?;
                Ok(counted_page(start, issue_types, total))
            })
        })
    }

    pub(super) fn link_type(&self) -> Result<Type> {
        #[derive(Deserialize)]
        #[serde(rename_all = "camelCase")]
        struct Types {
            issue_link_types: Vec<Type>,
        }
        self.choose("JIRA_TEST_LINK_TYPE", &["Test", "Tests", "Relates"], |language| {
            Ok(self.get_in::<Types>(language, "issueLinkType")?.issue_link_types)
        })
    }

    fn get_in<T: DeserializeOwned>(&self, language: Language, path: &str) -> Result<T> {
        match language {
            Language::English => self.api.get(path),
            Language::OfAccount => self.api.get_translated(path),
        }
    }

    /// The type that `variable` names, in English or as its user sees it. Without the variable,
    /// the first of `usual` that exists.
    fn choose(
        &self,
        variable: &str,
        usual: &[&str],
        list: impl Fn(Language) -> Result<Vec<Type>>,
    ) -> Result<Type> {
        let own = variables::get(self.ws.project(), variable);
        let wanted = own.as_ref().map_or(usual.to_vec(), |own| vec![own.value.trim()]);
        let find = |types: &[Type]| {
            wanted.iter().find_map(|name| types.iter().find(|kind| kind.is_called(name)).cloned())
        };

        let english = list(Language::English)?;
        if let Some(found) = find(&english) {
            return Ok(found);
        }
        let translated = list(Language::OfAccount)?;
        if let Some(found) = find(&translated) {
            return Ok(english.into_iter().find(|kind| kind.id == found.id).unwrap_or(found));
        }
        let known = Vec::from_iter(translated.into_iter().map(|kind| kind.name)).join(", ");
        refuse!(
            InvalidConfig,
            "Jira has no `{}` there; set {variable} to one of: {known}",
            wanted[0]
        )
    }
}
