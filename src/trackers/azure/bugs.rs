//! Bugs in Azure, under the work item type that the project's process has for them.

use serde::Deserialize;
use serde_json::json;

use super::items::{DESCRIPTION, REPRO_STEPS, TITLE};
use super::{Azure, BATCH, Record, field, versioned};
use crate::base::error::{Code, Error, Result, refuse};
use crate::base::project::variables;
use crate::services::http::Method;
use crate::trackers::bug_tracker::{Bug, BugTracker};
use crate::trackers::once::{Mark, Outcome};
use crate::trackers::rest_client::encoded;
use crate::trackers::{Link, Tracker, rich_text};

const OWN_TYPE: &str = "ADO_BUG_WORK_ITEM_TYPE";
/// Each type comes with the field for the report. The Basic process has no Bug.
const USUAL_TYPES: [(&str, &str); 2] = [("Bug", REPRO_STEPS), ("Issue", DESCRIPTION)];

/// The type does not exist, or the process has it switched off.
fn is_unknown_type(error: &Error) -> bool {
    error.code == Code::WorkItemNotFound || error.message.contains("VS403074")
}

impl Azure {
    fn own_bug_type(&self) -> Option<String> {
        variables::get(self.ws.project(), OWN_TYPE).map(|own| own.value.trim().to_owned())
    }

    /// A type that has Repro Steps shows them in place of the description.
    fn report_field(&self, kind: &str) -> Result<&'static str> {
        #[derive(Deserialize)]
        struct Kind {
            #[serde(default)]
            fields: Vec<Field>,
        }
        #[derive(Deserialize)]
        #[serde(rename_all = "camelCase")]
        struct Field {
            reference_name: String,
        }
        let Kind { fields } =
            self.api.get(&versioned(&format!("wit/workitemtypes/{}", encoded(kind))))?;
        let has_steps = fields.iter().any(|field| field.reference_name == REPRO_STEPS);
        Ok(if has_steps { REPRO_STEPS } else { DESCRIPTION })
    }

    /// Lists this account's bugs of the last 30 days, newest first.
    pub(super) fn own_bugs(&self, limit: usize) -> Result<Vec<u32>> {
        #[derive(Deserialize)]
        #[serde(rename_all = "camelCase")]
        struct Found {
            work_items: Vec<Record>,
        }
        let own_type = self.own_bug_type();
        let kinds = USUAL_TYPES.iter().map(|(kind, _)| *kind).chain(own_type.as_deref());
        let kinds = Vec::from_iter(kinds.map(|kind| format!("'{}'", kind.replace('\'', "''"))));
        let query = format!(
            "SELECT [System.Id] FROM WorkItems WHERE [System.TeamProject] = @project \
             AND [System.WorkItemType] IN ({}) AND [System.CreatedBy] = @me \
             AND [System.CreatedDate] >= @today - 30 ORDER BY [System.Id] DESC",
            kinds.join(", ")
        );
        let path = versioned(&format!("wit/wiql?$top={limit}"));
        let found: Found = self.api.query(&path, &json!({"query": query}))?;
        Ok(found.work_items.iter().map(|item| item.id).collect())
    }
}

impl BugTracker for Azure {
    fn home(&self) -> String {
        self.home.clone()
    }

    fn find_bug(&self, mark: &Mark) -> Result<Option<Link>> {
        let is_marked = |bug: &&Record| {
            [REPRO_STEPS, DESCRIPTION].into_iter().any(|field| bug.text(field).contains(&mark.text))
        };
        let bugs = self.records(&self.own_bugs(BATCH)?)?;
        Ok(bugs.iter().find(is_marked).map(|bug| self.link(bug.id)))
    }

    fn create_bug(&self, bug: &Bug, mark: &Mark) -> Result<Link> {
        let report =
            format!("{}<p><small>{}</small></p>", rich_text::to_html(&bug.body), mark.text);
        let create = |kind: &str, place: &str| {
            let changes = [field(TITLE, bug.title.as_str()), field(place, report.as_str())];
            self.patch(Method::POST, &format!("${}", encoded(kind)), &changes)
        };

        let created = match self.own_bug_type() {
            Some(kind) => self.report_field(&kind).and_then(|place| create(&kind, place)),
            None => {
                let [(first, first_place), (second, second_place)] = USUAL_TYPES;
                match create(first, first_place) {
                    Err(error) if is_unknown_type(&error) => create(second, second_place),
                    created => created,
                }
            }
        };
        match created {
            Err(error) if is_unknown_type(&error) => refuse!(
                InvalidConfig,
                "set {OWN_TYPE} to the work item type that this project has for bugs ({error})"
            ),
            created => created,
        }
    }

    fn add_evidence(&self, filed: &Link, bug: &Bug, _: Outcome) -> Vec<Result<()>> {
        self.attach_all(&filed.id, &bug.evidence)
    }
}
