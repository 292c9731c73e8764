//! Reports of automated tests, read back by testdeck's own readers.

use super::{Format, Report};
use crate::automated::results::{self, Counts, Execution, Origin, Outcome, read};
use crate::base::actor::Actor;
use crate::base::error::Result;
use crate::base::workspace::Workspace;
use crate::base::workspace::testing::workspace;

const JUNIT: &str = r#"<testsuite name="cart" file="cart.py">
  <testcase name="packs &amp; wraps" time="1.5"/>
  <testcase name="pays" time="0.5"><error message="a &lt; b">&#27;[31mboom</error><rerunError message="again"/></testcase>
  <testcase name="ships"><flakyFailure message="slow"><stackTrace>a.java:3</stackTrace></flakyFailure></testcase>
  <testcase classname="tax" name="rounds # up"><skipped message="later"/></testcase>
</testsuite>"#;

fn import_text(ws: &Workspace, content: impl AsRef<[u8]>) -> Result<Execution> {
    let path = ws.project().root().join("result");
    std::fs::write(&path, content).unwrap();
    results::import(ws, &Actor::cli("ann"), &[path], Origin::default())
}

#[test]
fn reports_read_back_and_keep_hostile_text_as_text() {
    let (_dir, ws) = workspace(&[]);
    import_text(&ws, JUNIT).unwrap();
    let mut execution = import_text(&ws, JUNIT.replace("ships", "&lt;script&gt;|&#1;")).unwrap();
    let render = |execution: &Execution, format| {
        let report = Report::from(execution.clone()).with_recorded_trend(&ws).unwrap();
        String::from_utf8(report.render(&ws, &Actor::cli("ann"), format).unwrap()).unwrap()
    };
    let counts = execution.about.counts.unwrap();
    assert_eq!(Counts::of(&read::any(&render(&execution, Format::Junit)).unwrap().tests), counts);
    let tap = read::any(&render(&execution, Format::Tap)).unwrap();
    assert_eq!((Counts::of(&tap.tests), tap.problems), (Counts { flaky: 0, ..counts }, vec![]));
    for format in [Format::Html, Format::Markdown, Format::Junit] {
        let page = render(&execution, format);
        assert!(!page.replace("\\<", "").contains("<script>") && !page.contains('\u{1}'), "{page}");
    }
    assert_eq!(render(&execution, Format::Html).matches("<circle").count(), 2);

    execution.tests.truncate(1);
    execution.about.outcome = Outcome::TimedOut;
    for format in [Format::Junit, Format::Tap] {
        let again = import_text(&ws, render(&execution, format)).unwrap();
        assert_ne!(again.about.outcome, Outcome::Passed);
    }
}
