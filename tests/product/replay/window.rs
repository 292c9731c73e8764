//! A tester in a visible browser, with a real mouse and keyboard.

use std::io::{BufRead, BufReader};
use std::process::{Child, Command, Stdio};
use std::time::Duration;

use super::shop::{APP, PASSWORD, Shop};
use crate::support::console::Console;

/// The page tells where each element is on the screen through its title, which X can read.
const LOCATOR: &str = "<script>setInterval(() => {
  const top = screenY + outerHeight - innerHeight;
  const places = ['#name', '#password', 'td button', '#wrap', '#size', '#sizes :last-child', '#sync', 'canvas'].map((selector) => {
    const box = document.querySelector(selector).getBoundingClientRect();
    return `${Math.round(screenX + box.x + box.width / 2)},${Math.round(top + box.y + box.height / 2)}`;
  });
  document.title = `at ${places.join(' ')} end`;
}, 50)</script></html>";

#[derive(Clone, Copy)]
enum Spot {
    Name,
    Password,
    Remove,
    Wrap,
    Size,
    Large,
    Sync,
    Canvas,
}

struct Desktop {
    server: Child,
    display: String,
}

impl Desktop {
    fn start() -> Self {
        let mut command = Command::new("Xvfb");
        command.args(["-displayfd", "1", "-screen", "0", "1400x1000x24", "-nolisten", "tcp"]);
        let mut server = command.stdout(Stdio::piped()).stderr(Stdio::null()).spawn().unwrap();
        let number = BufReader::new(server.stdout.take().unwrap()).lines().next().unwrap().unwrap();
        Self { server, display: format!(":{number}") }
    }

    fn xdotool(&self, arguments: &[&str]) -> String {
        let output = Command::new("xdotool").args(arguments).env("DISPLAY", &self.display).output();
        // A person is no faster than this.
        std::thread::sleep(Duration::from_millis(700));
        String::from_utf8(output.unwrap().stdout).unwrap()
    }

    fn click(&self, spot: Spot) {
        let title = self.xdotool(&["search", "--sync", "--name", "^at .* end", "getwindowname"]);
        let (x, y) = title.split(' ').nth(spot as usize + 1).unwrap().split_once(',').unwrap();
        self.xdotool(&["mousemove", x, y, "click", "1"]);
    }
}

impl Drop for Desktop {
    fn drop(&mut self) {
        let _ = self.server.kill();
        let _ = self.server.wait();
    }
}

fn open(shop: &Shop, desktop: &Desktop) -> Console {
    shop.project.write("site/app.html", APP.replace("</html>", LOCATOR));
    shop.project.ok("run start shop");
    let mut console = Console::open_with(&shop.project, &[], &[("DISPLAY", &desktop.display)]);
    console.resize(160, 50);
    console.wait_for("Case A");
    console.press("W");
    console.wait_for("The browser records");
    console
}

#[test]
#[ignore = "needs Chromium, Xvfb and xdotool"]
fn a_tester_records_accepts_the_offered_checks_and_replays_up_to_a_step() {
    let steps = "1. Sign in\n   Expected: It says Welcome, Ann\n2. Choose gift wrap, in large\n\
                 3. Remove the teapot\n## Expected Result\nThe total is €5";
    let shop = Shop::with(&[("A", steps)]);
    let desktop = Desktop::start();
    let mut console = open(&shop, &desktop);

    desktop.click(Spot::Name);
    desktop.xdotool(&["type", "Ann"]);
    desktop.click(Spot::Password);
    desktop.xdotool(&["type", &format!("{PASSWORD}\r")]);
    console.press(" ");
    console.wait_for("shows “Welcome, Ann”");
    console.press("+");
    console.wait_for("Saved 1 check");
    for spot in [Spot::Wrap, Spot::Size, Spot::Large] {
        desktop.click(spot);
    }
    console.press(" ");
    console.wait_for("Click option “Large”");
    desktop.click(Spot::Remove);
    desktop.xdotool(&["key", "Return"]);
    console.press(" ");
    console.wait_for("shows “Total €5”");
    console.press("+");
    let screen = console.wait_for("Saved 1 check");
    assert!(
        screen.contains("Accept the dialog") && screen.contains("Type “${APP_PASSWORD}”"),
        "{screen}"
    );
    assert!(!shop.recording("A").contains(PASSWORD));
    shop.assert_replay(0, &["passed"]);

    console.press("rjj>");
    console.wait_for("The browser is yours, at step 3");
    console.press(".");
    console.wait_for("✓ the text shows “Total €5”");
    console.quit();
    shop.deploy(&[("\"€5\"", "\"€5.50\"")]);
    shop.assert_replay(1, &["failed 3"]);
}

#[test]
#[ignore = "needs Chromium, Xvfb and xdotool"]
fn a_bug_has_the_exact_steps_and_new_errors_and_a_canvas_makes_its_step_manual() {
    let shop = Shop::with(&[("A", "1. Draw\n2. Sync\n   Expected: It syncs")]);
    let desktop = Desktop::start();
    let mut console = open(&shop, &desktop);
    desktop.click(Spot::Canvas);
    console.press(" ");
    console.wait_for("stays manual: it draws on a canvas");
    desktop.click(Spot::Sync);
    console.press("fNothing happens\r");
    console.wait_for("GET /missing answered 404");
    console.press("i");
    let screen = console.wait_for("New errors in the browser");
    assert!(screen.contains("- Click button “Sync”") && !screen.contains("token"), "{screen}");
    drop(console);
    shop.assert_replay(5, &["needs_person 1"]);
}

#[test]
#[ignore = "needs Chromium, Xvfb and xdotool"]
fn a_key_names_its_control_a_removal_is_checked_and_a_new_error_needs_its_own_yes() {
    let shop = Shop::with(&[("A", "1. Remove the teapot\n   Expected: Teapot is gone")]);
    let desktop = Desktop::start();
    let mut console = open(&shop, &desktop);
    desktop.click(Spot::Password);
    for key in ["Tab", "Tab", "Return", "Return"] {
        desktop.xdotool(&["key", key]);
    }
    console.press(" ");
    console.wait_for("the page does not show");
    console.press("+");
    assert!(console.wait_for("Saved").contains("Press Enter on button “Remove”"));
    shop.assert_replay(0, &["passed"]);

    shop.deploy(&[("class=\"remove\">Remove", "class=\"remove\">Buy now")]);
    assert_ne!(shop.replay("").0, 0);

    shop.deploy(&[("= \"€5\"))", "= \"€5\"), null.save())")]);
    console.press("r.");
    console.wait_for("is yours to judge");
    console.press(" ");
    console.wait_for("allow the error");
    shop.assert_replay(5, &["needs_person 1"]);
    console.press("+");
    console.wait_for("1 known error");
    console.quit();
    assert!(shop.project.ok("replay").contains("With a known error"));
}
