//! Which tracker and item a typed name means.

use super::{Service, azure, jira, local};
use crate::base::error::{Result, refuse};
use crate::base::project::{Project, variables};
use crate::base::text;

#[derive(Debug, Clone, PartialEq)]
pub struct ItemRef {
    pub service: Service,
    pub id: String,
}

impl ItemRef {
    /// A story of that name comes first, unless `azure:` or `jira:` says otherwise.
    pub fn resolve(project: &Project, typed: &str) -> Result<Self> {
        let typed = typed.trim();
        let (named, rest) = match typed.split_once(':') {
            Some(("azure" | "ado", rest)) => (Some(Service::Azure), rest),
            Some(("jira", rest)) => (Some(Service::Jira), rest),
            Some(("http" | "https", _)) => return Self::at_address(project, typed),
            _ => (None, typed),
        };
        if named.is_none() && local::find(project, rest)?.is_some() {
            return Ok(Self { service: Service::Local, id: rest.into() });
        }
        let is_wanted = |found: &Self| match (named, found.service) {
            (Some(named), service) => named == service,
            (None, Service::Azure) => variables::get(project, azure::ORGANIZATION).is_some(),
            (None, _) => jira::is_configured(project),
        };
        match Self::remote(rest).filter(is_wanted) {
            Some(found) => Ok(found),
            None => refuse!(
                WorkItemNotFound,
                "there is no story `{}` in {}/; write one, or set up Azure DevOps for an id like \
                 AB#12 (ADO_ORGANIZATION_URL) or Jira for one like SHOP-12 (JIRA_BASE_URL)",
                text::shortened(typed, 80),
                project.settings().authoring.stories.display()
            ),
        }
    }

    /// Tells the tracker by the id's form alone.
    pub fn remote(id: &str) -> Option<Self> {
        let in_azure = azure::number(id).map(|number| (Service::Azure, azure::name(number)));
        let (service, id) = in_azure.or_else(|| Some((Service::Jira, jira::key(id)?)))?;
        Some(Self { service, id })
    }

    /// The address only names the item. Requests go to the configured site, so it must be that.
    fn at_address(project: &Project, url: &str) -> Result<Self> {
        let url = url.split('#').next().unwrap_or(url);
        let (path, query) = url.split_once('?').unwrap_or((url, ""));
        let path = path.trim_end_matches('/');
        // A board's address ends in a sprint or a number of its own, and has the item in its query.
        let opened = form_urlencoded::parse(query.as_bytes())
            .find(|(name, _)| matches!(&**name, "workitem" | "selectedIssue"));
        let shown = path.rsplit_once('/').filter(|(page, _)| {
            ["/_workitems/edit", "/browse", "/issues"].iter().any(|end| page.ends_with(end))
        });
        let id = opened.as_ref().map(|(_, id)| &**id).or(shown.map(|(_, id)| id));
        let found = id.and_then(Self::remote).filter(|found| {
            let name =
                if found.service == Service::Azure { azure::ORGANIZATION } else { jira::SITE };
            variables::get(project, name).is_some_and(|site| {
                let site = format!("{}/", site.value.trim().trim_end_matches('/'));
                path.to_lowercase().starts_with(&site.to_lowercase())
            })
        });
        let Some(found) = found else {
            refuse!(
                WorkItemNotFound,
                "that address names no item under ADO_ORGANIZATION_URL or JIRA_BASE_URL; give its id"
            );
        };
        Ok(found)
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::base::workspace::testing::workspace;

    #[test]
    fn a_name_means_a_story_first_and_an_address_only_the_configured_site() {
        let env = "ADO_ORGANIZATION_URL=https://azure.test/shop\nJIRA_BASE_URL=https://jira.test/";
        let (_dir, ws) = workspace(&[(".env", env), ("stories/SHOP-1.md", "# One")]);
        let meaning = |typed| {
            ItemRef::resolve(ws.project(), typed)
                .ok()
                .map(|item| format!("{:?} {}", item.service, item.id))
        };
        for (typed, expected) in [
            ("SHOP-1", Some("Local SHOP-1")),
            ("jira:SHOP-1", Some("Jira SHOP-1")),
            (" shop-2 ", Some("Jira SHOP-2")),
            ("#12", Some("Azure AB#12")),
            ("ab#12", Some("Azure AB#12")),
            ("https://azure.test/shop/Web/_workitems/edit/7/?x=1", Some("Azure AB#7")),
            ("https://jira.test/browse/SHOP-3", Some("Jira SHOP-3")),
            ("https://azure.test/shop2/Web/_workitems/edit/7", None),
            ("https://azure.test/shop/Web/_sprints/taskboard/10?workitem=12", Some("Azure AB#12")),
            ("https://azure.test/shop/Web/_sprints/taskboard/10", None),
            ("https://jira.test/jira/boards/4?selectedIssue=SHOP-6", Some("Jira SHOP-6")),
            ("azure:SHOP-2", None),
            ("SHOP-2/../x", None),
            ("", None),
        ] {
            assert_eq!(meaning(typed).as_deref(), expected, "{typed}");
        }
    }
}
