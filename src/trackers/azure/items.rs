//! Azure's work items: stories, test cases and attachments.

use serde::Deserialize;
use serde_json::{Value, json};

use super::{Azure, Record, field, name, number, relation, steps, versioned};
use crate::base::error::Result;
use crate::base::hash::ContentHash;
use crate::base::text;
use crate::manual::cases::{Case, Priority};
use crate::services::formats::markdown;
use crate::services::http::Method;
use crate::trackers::once::Mark;
use crate::trackers::rest_client::{UPLOAD_TIMEOUT, encoded};
use crate::trackers::{File, ItemKind, Link, RemoteCase, Service, Tracker, WorkItem};

pub const TITLE: &str = "System.Title";
pub const DESCRIPTION: &str = "System.Description";
pub const REPRO_STEPS: &str = "Microsoft.VSTS.TCM.ReproSteps";
const STEPS: &str = "Microsoft.VSTS.TCM.Steps";
const PRIORITY: &str = "Microsoft.VSTS.Common.Priority";
const TAGS: &str = "System.Tags";
const ATTACHED_FILE: &str = "AttachedFile";

fn fingerprint(file: &File) -> String {
    format!("sha256:{}", ContentHash::of(&file.bytes))
}

impl Azure {
    fn work_item(&self, record: &Record) -> WorkItem {
        let Link { id, url } = self.link(record.id);
        // Each of Azure's processes has its own name for the estimate.
        let points = ["StoryPoints", "Effort", "Size"].into_iter().find_map(|name| {
            record.fields.get(&format!("Microsoft.VSTS.Scheduling.{name}"))?.as_f64()
        });
        let prose = [DESCRIPTION, REPRO_STEPS].into_iter().filter_map(|field| record.prose(field));
        WorkItem {
            tracker: Service::Azure,
            id,
            url,
            kind: ItemKind::of(record.text("System.WorkItemType")),
            title: record.text(TITLE).into(),
            state: text::non_blank(record.text("System.State")),
            description: markdown::join(prose),
            criteria_field: record.prose("Microsoft.VSTS.Common.AcceptanceCriteria"),
            story_points: points,
            parent: record.related("System.LinkTypes.Hierarchy-Reverse").pop().map(name),
        }
    }
}

impl Tracker for Azure {
    fn item(&self, id: &str) -> Result<WorkItem> {
        Ok(self.work_item(&self.record(id)?))
    }

    fn children(&self, item: &WorkItem) -> Result<Vec<WorkItem>> {
        let ids = self.record(&item.id)?.related("System.LinkTypes.Hierarchy-Forward");
        Ok(self.records(&ids)?.iter().map(|record| self.work_item(record)).collect())
    }

    fn linked_cases(&self, item: &WorkItem) -> Result<Vec<RemoteCase>> {
        let ids = self.record(&item.id)?.related("Microsoft.VSTS.Common.TestedBy-Forward");
        let case = |record: &Record| RemoteCase {
            link: self.link(record.id),
            case: Case {
                title: record.text(TITLE).into(),
                priority: match record.fields.get(PRIORITY).and_then(Value::as_u64) {
                    Some(1) => Priority::High,
                    Some(3..) => Priority::Low,
                    _ => Priority::Medium,
                },
                description: record.prose(DESCRIPTION),
                steps: steps::read(record.text(STEPS)),
                tags: record.text(TAGS).split(';').filter_map(text::non_blank).collect(),
                ..Case::default()
            },
        };
        Ok(self.records(&ids)?.iter().map(case).collect())
    }

    fn add_case(&self, item: &WorkItem, case: &Case) -> Result<Option<Link>> {
        self.api.renew_patience();
        let story = self.record(&item.id)?;
        let url = format!("{}/_apis/wit/workItems/{}", self.home, story.id);
        let mut changes = vec![
            field(TITLE, case.title.as_str()),
            field(STEPS, steps::write(case)),
            field(PRIORITY, case.priority as u8 + 1),
            relation(json!({"rel": "Microsoft.VSTS.Common.TestedBy-Reverse", "url": url})),
        ];
        let needs = case.preconditions.iter().map(|needs| format!("Preconditions: {needs}"));
        let data = case.test_data.iter().map(|data| format!("Test data: {data}"));
        let about = case.description.clone().into_iter().chain(needs).chain(data);
        let about = text::non_blank(markdown::join(about));
        changes.extend(about.map(|about| field(DESCRIPTION, steps::as_html(&about))));
        changes.extend(text::non_blank(case.tags.join("; ")).map(|tags| field(TAGS, tags)));
        for place in ["System.AreaPath", "System.IterationPath"] {
            changes.extend(text::non_blank(story.text(place)).map(|path| field(place, path)));
        }

        let find = || {
            let mut linked = self.linked_cases(item)?.into_iter();
            Ok(linked.find(|remote| remote.case.title == case.title).map(|remote| remote.link))
        };
        let create = || self.patch(Method::POST, "$Test%20Case", &changes);
        let mark = Mark::missing(&[&item.url, &case.title]);
        let (link, _) = mark.create_once(&self.ws, find, create)?;
        Ok(Some(link))
    }

    fn holds(&self, id: &str, file: &File) -> Result<bool> {
        let fingerprint = fingerprint(file);
        Ok(self.record(id)?.relations.iter().any(|relation| {
            relation.rel == ATTACHED_FILE
                && relation.attributes["name"] == file.name
                && relation.attributes["comment"] == fingerprint
        }))
    }

    fn upload(&self, id: &str, file: &File) -> Result<()> {
        #[derive(Deserialize)]
        struct Stored {
            url: String,
        }
        let path = versioned(&format!("wit/attachments?fileName={}", encoded(&file.name)));
        let Stored { url } = self.api.write(Method::POST, &path, |request| {
            request.body("application/octet-stream", &file.bytes[..]).timeout(UPLOAD_TIMEOUT)
        })?;
        let attributes = json!({"comment": fingerprint(file)});
        let link = relation(json!({"rel": ATTACHED_FILE, "url": url, "attributes": attributes}));
        self.patch(Method::PATCH, &number(id).unwrap_or_default().to_string(), &[link])?;
        Ok(())
    }
}
