//! The HTML report: one page that needs no other file and no network.

use std::collections::BTreeMap;
use std::sync::atomic::{AtomicU64, Ordering};
use std::time::Duration;

use base64::Engine;
use base64::engine::general_purpose::STANDARD;
use minijinja::value::{Serde, Value};
use minijinja::{Environment, context};
use serde::Serialize;

use super::local_time;
use super::model::{CaseReport, Report};
use super::quality::{self, Chart};
use crate::analysis::quality::overview::Overview;
use crate::analysis::quality::release::{Builds, Release};
use crate::analysis::quality::traceability::Traceability;
use crate::automated::results::Build;
use crate::base::actor::Actor;
use crate::base::blobs::{self, Evidence};
use crate::base::error::{Error, Result};
use crate::base::hash::ContentHash;
use crate::base::project::Project;
use crate::base::project::files::MIB;
use crate::base::project::secrets::Secrets;
use crate::base::text;
use crate::base::workspace::Workspace;
use crate::manual::cases::images;
use crate::manual::evidence::{self, Kind, Preview};
use crate::services::formats::markup;

const TEMPLATES: [(&str, &str); 5] = [
    ("release.html", include_str!("../../assets/reports/release.html")),
    quality::TEMPLATE,
    ("page.html", include_str!("../../assets/reports/page.html")),
    ("summary.html", include_str!("../../assets/reports/summary.html")),
    ("case.html", include_str!("../../assets/reports/case.html")),
];
pub const STYLE: &str = include_str!("../../assets/reports/report.css");
const SCRIPT: &str = include_str!("../../assets/reports/report.js");

/// Keeps the page small enough to open and to send. Failures are served first.
const EMBED_BUDGET: u64 = 32 * MIB;
const CASE_IMAGE_BUDGET: u64 = 16 * MIB;

#[derive(Serialize)]
#[serde(rename_all = "lowercase")]
enum Embedded {
    /// Base64.
    Image(String),
    Text(String),
    /// Why it is not in the page.
    Absent(&'static str),
}

pub fn render(ws: &Workspace, report: &Report) -> Result<String> {
    let project = ws.project();
    let cases = report.failures_first();
    let overview = Overview::of(ws, Build::named(report.overview.build.as_deref(), None))?;
    let context = context! {
        release => release(ws, report)?,
        quality => quality::context(&overview),
        trends => Serde(Vec::from_iter(overview.trends.iter().filter_map(Chart::of))),
        run => Serde(&report.overview),
        facts => Serde(report.overview.facts()),
        caveats => report.overview.caveats(),
        files => Serde(embed(project, &cases)),
        cases => Serde(&cases),
        style => Value::from_safe_string(STYLE.into()),
        script => Value::from_safe_string(SCRIPT.into()),
        // The page allows this script alone, as a second line of defence.
        script_hash => Value::from_safe_string(STANDARD.encode(ContentHash::of(SCRIPT).0)),
        version => env!("CARGO_PKG_VERSION"),
    };
    let page = environment(project).and_then(|env| env.get_template("page.html")?.render(context));
    // The gate's part of the page quotes tests and waivers.
    let page = page.map_err(Error::internal)?;
    Ok(text::printable(&Secrets::of(project).hide_known(&page)).into_owned())
}

/// The release that the run's build belongs to. A broken scope is named in the gate's part.
fn release(ws: &Workspace, report: &Report) -> Result<Option<Value>> {
    if report.overview.charter.is_some() {
        return Ok(None);
    }
    let builds = Builds::of_version(ws, report.overview.build.as_deref())?;
    let release = Release::of(ws, &builds, None).ok().filter(|_| report.overview.build.is_some());
    let trace = Traceability::of(ws, &builds)?;
    Ok(Some(context! {
        headline => release.as_ref().map(Release::headline),
        results => Serde(&release),
        trace_headline => trace.headline(),
        requirements => Serde(&trace.requirements),
    }))
}

/// Renders a case's text. Its own pictures go into the page for as long as there is room.
fn markdown_filter(project: &Project) -> impl Fn(&str, &str) -> Value + Send + Sync + use<> {
    let project = project.clone();
    let used = AtomicU64::new(0);
    move |source, case_path| {
        let mut embed = |address: &str| {
            let image = images::read(&project, case_path, &images::local_path(address)?).ok()?;
            let size = image.bytes.len() as u64;
            let has_room = used.fetch_add(size, Ordering::Relaxed) + size <= CASE_IMAGE_BUDGET;
            has_room.then(|| {
                format!("data:{};base64,{}", image.media_type, STANDARD.encode(image.bytes))
            })
        };
        Value::from_safe_string(markup::html(source, &mut embed))
    }
}

fn environment(project: &Project) -> Result<Environment<'static>, minijinja::Error> {
    let mut env = Environment::new();
    env.add_filter("markdown", markdown_filter(project));
    env.add_filter("time", |Serde(at)| local_time(at));
    env.add_filter("duration", |ms| text::duration(Duration::from_millis(ms)));
    env.add_filter("actor", |Serde::<Actor>(actor)| actor.to_string());
    env.add_filter("counted", |count, noun: &str| text::counted(count, noun));
    for (name, source) in TEMPLATES {
        env.add_template(name, source)?;
    }
    Ok(env)
}

/// By the path of each file.
fn embed<'a>(project: &Project, cases: &[&'a CaseReport]) -> BTreeMap<&'a str, Embedded> {
    let attached =
        cases.iter().flat_map(|case| case.attempts()).flat_map(|attempt| attempt.evidence());
    // A file is in the page once for each time that it was attached.
    let mut uses = BTreeMap::<&str, u64>::new();
    attached.clone().for_each(|file| *uses.entry(&file.path).or_default() += 1);
    let mut left = EMBED_BUDGET;
    let mut files = BTreeMap::new();
    for file in attached {
        let Some(uses) = uses.remove(file.path.as_str()) else { continue };
        let content = load(project, &file.file, left / uses);
        if let Embedded::Image(content) | Embedded::Text(content) = &content {
            left = left.saturating_sub(content.len() as u64 * uses);
        }
        files.insert(file.path.as_str(), content);
    }
    files
}

fn load(project: &Project, file: &Evidence, room: u64) -> Embedded {
    let kind = evidence::kind(file);
    let too_large = Embedded::Absent("left out to keep this page small");
    if kind == Kind::Other {
        return Embedded::Absent("not shown in this page");
    }
    if kind == Kind::Image && file.size > room {
        return too_large;
    }
    let content = blobs::read(project, file).and_then(|bytes| match kind {
        Kind::Image => Ok(Embedded::Image(STANDARD.encode(bytes))),
        _ => evidence::preview(project, file).map(|preview| match preview {
            Preview::Text(text) if text.len() as u64 <= room => Embedded::Text(text),
            _ => too_large,
        }),
    });
    content.unwrap_or(Embedded::Absent("missing, or changed since it was attached"))
}
