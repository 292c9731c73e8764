//! How soon a verdict's key shows, while the tester's window records each one.

use std::path::Path;
use std::time::Duration;

use crate::site::Site;
use crate::support::console::Console;
use crate::support::project::Project;
use crate::timing::{report, timed};

const KEYS: usize = 200;
/// The browser is still at work on one step when the next key comes.
const KEY_GAP: Duration = Duration::from_millis(150);

pub fn measure(application: &Path, display: &str) {
    let site = Site::serve(application.to_owned());
    for has_window in [false, true] {
        let project = Project::with_cases(KEYS + 1);
        project.write(".env", format!("APP_BASE_URL={}\n", site.url));
        project.ok("run start bulk");
        let mut console = Console::open_with(&project, &[], &[("DISPLAY", display)]);
        console.wait_for("Case 1");
        if has_window {
            console.press("W");
            console.wait_for("The browser records");
        }
        let sample = |number| {
            std::thread::sleep(KEY_GAP);
            timed(|| {
                console.press("p");
                console.wait_for(&format!("✓ {number} "));
            })
        };
        let name = if has_window {
            "key to frame, while recording"
        } else {
            "key to frame, without a window"
        };
        report(name, (1..=KEYS).map(sample).collect());
    }
}
