//! The active run and the cases, as MCP resources.

use percent_encoding::{AsciiSet, NON_ALPHANUMERIC, percent_decode_str, utf8_percent_encode};
use rmcp::model::{
    ListResourceTemplatesResult, ListResourcesResult, ReadResourceResult, Resource,
    ResourceContents, ResourceTemplate,
};
use serde::Serialize;

use super::reply::{self, Page};
use super::tool::to_value;
use super::tools::shapes::{CaseRef, RunInfo};
use crate::base::error::{Result, refuse};
use crate::base::project::secrets::Secrets;
use crate::base::workspace::Workspace;
use crate::manual::cases::{self, CaseKey, CaseSummary};
use crate::manual::pairing;
use crate::manual::runs::{Status, lookup};

const ACTIVE_RUN: &str = "testdeck://run/active";
const CASES: &str = "testdeck://cases/";
const JSON: &str = "application/json";
const MAX_TITLE_CHARS: usize = 200;

/// These are the bytes that a segment of a URI may not hold as they are.
const RESERVED: &AsciiSet = &NON_ALPHANUMERIC.remove(b'-').remove(b'.').remove(b'_').remove(b'~');

fn encode(segment: &str) -> String {
    utf8_percent_encode(segment, RESERVED).to_string()
}

fn decode(segment: &str) -> Option<String> {
    percent_decode_str(segment).decode_utf8().ok().map(String::from)
}

pub fn list(ws: &Workspace, cursor: Option<&str>) -> Result<ListResourcesResult> {
    let Ok(offset) = cursor.map_or(Ok(0), str::parse) else {
        refuse!(InvalidParams, "pass the nextCursor of the page before");
    };
    cases::refresh(ws)?;

    let run = Resource::new(ACTIVE_RUN, "active run").with_title("The active run and its cases");
    let case = |CaseSummary { key, title, .. }| {
        let uri = format!("{CASES}{}/{}", encode(&key.suite), encode(&key.id));
        let title: String = title.chars().take(MAX_TITLE_CHARS).collect();
        Resource::new(uri, key.to_string()).with_title(title)
    };
    let all = [run].into_iter().chain(cases::summaries(ws)?.into_iter().map(case));
    let page = Page::of(all.map(|resource| resource.with_mime_type(JSON)), offset, None);
    let next_cursor = page.next_offset.map(|offset| offset.to_string());
    Ok(ListResourcesResult { next_cursor, ..ListResourcesResult::with_all_items(page.items) })
}

pub fn templates() -> ListResourceTemplatesResult {
    let case = ResourceTemplate::new(format!("{CASES}{{suite}}/{{id}}"), "case")
        .with_description("A test case as its file now stands")
        .with_mime_type(JSON);
    ListResourceTemplatesResult::with_all_items(vec![case])
}

pub fn read(ws: &Workspace, uri: &str) -> Result<ReadResourceResult> {
    let mut content = if let Some(offset) = offset_in_active_run(uri) {
        to_value(active_run(ws, offset)?)?
    } else {
        cases::refresh(ws)?;
        let parts = uri.strip_prefix(CASES).and_then(|rest| rest.rsplit_once('/'));
        let key = parts.and_then(|(suite, id)| Some(CaseKey::new(decode(suite)?, decode(id)?)));
        match key.map(|key| cases::load(ws, &key)).transpose()?.flatten() {
            Some(case) => to_value(case)?,
            None => refuse!(TestNotFound, "there is no such resource; resources/list has them all"),
        }
    };
    Secrets::of(ws.project()).hide_in_reply(&mut content);
    let text = ResourceContents::text(reply::fit(content).to_string(), uri);
    Ok(ReadResourceResult::new(vec![text.with_mime_type(JSON)]))
}

fn offset_in_active_run(uri: &str) -> Option<usize> {
    match uri.strip_prefix(ACTIVE_RUN)? {
        "" => Some(0),
        query => query.strip_prefix("?offset=")?.parse().ok(),
    }
}

#[derive(Default, Serialize)]
struct ActiveRun {
    run: Option<RunInfo>,
    tests: Vec<Standing>,
    #[serde(skip_serializing_if = "Option::is_none")]
    next_page: Option<String>,
}

#[derive(Serialize)]
struct Standing {
    #[serde(flatten)]
    case: CaseRef,
    status: Status,
}

/// Of several active runs, it shows the one that the tester is in, else the newest.
fn active_run(ws: &Workspace, offset: usize) -> Result<ActiveRun> {
    let testers_run = pairing::tester(ws)?.and_then(|(_, focus)| focus.run);
    let Some(run) = lookup::load_active(ws, testers_run)? else { return Ok(ActiveRun::default()) };

    let standing =
        |id| Standing { case: CaseRef::latest(&run, id), status: run.state(id).status() };
    let page = Page::of(run.ids().map(standing), offset, None);
    let next_page = page.next_offset.map(|offset| format!("{ACTIVE_RUN}?offset={offset}"));
    Ok(ActiveRun { run: Some(run.summary().into()), tests: page.items, next_page })
}
