//! The ranking's speed, and what recording and healing add to a suite. The last two need
//! Chromium, and `TESTDECK_TEST_NODE_MODULES` as `.ci/run` sets it.
#![allow(clippy::unwrap_used, clippy::expect_used, clippy::panic)]

#[path = "../tests/product/healing/suite.rs"]
mod suite;
#[expect(dead_code, reason = "the tests use more of it")]
#[path = "../tests/product/support/mod.rs"]
mod support;

use std::io::{BufRead, BufReader, Write};
use std::process::Stdio;
use std::time::{Duration, Instant};

use serde_json::{Value, json};
use support::project::Project;

const CANDIDATES: usize = 1000;
const RANKINGS: usize = 300;
const ROWS: usize = 200;
const PAIRS: usize = 7;
const WORDS: [&str; 9] =
    ["tea", "pot", "order", "gift", "help", "account", "store", "sale", "green"];

/// Each of 20 tests uses four locators that all share, and four of its own.
const SUITE: &str = "import { expect, test } from '@playwright/test';
for (let n = 0; n < 20; n++) test(`orders ${n}`, async ({ page }) => {
  await page.goto('/stock');
  await expect(page.getByRole('heading')).toHaveText('Stock');
  await page.locator('#search').fill(`item ${n}`);
  await page.locator('#go').click();
  await page.locator(`#count-${n}`).fill('2');
  await page.locator(`#gift-${n}`).check();
  await page.locator(`#add-${n}`).click();
  await expect(page.locator(`#name-${n}`)).toBeVisible();
  await expect(page.locator('#total')).toHaveText('0');
});";

fn timed(action: impl FnOnce()) -> Duration {
    let start = Instant::now();
    action();
    start.elapsed()
}

fn median(mut samples: Vec<f64>) -> f64 {
    samples.sort_by(f64::total_cmp);
    samples[samples.len() / 2]
}

fn element(n: usize) -> Value {
    let words = |count: usize| {
        Vec::from_iter((0..count).map(|at| WORDS[(n / (at + 1) + at) % 9])).join(" ")
    };
    let path =
        format!("/html[1]/body[1]/div[1]/main[1]/div[{}]/div[2]/ul[1]/li[{}]", n / 20, n % 20);
    json!({
        "tag": (["a", "li", "span", "div"][n % 4]), "id": "", "name": "", "alt": "",
        "class": format!("nav-item item-{} {}", n % 37, words(1)),
        "href": format!("https://shop.example/{}/{n}?ref=home", words(1)),
        "text": words(3 + n % 5), "neighbour_text": words(20), "is_button": false,
        "xpath": path, "id_xpath": format!("//*[@id='main']/ul[1]/li[{}]", n % 20),
        "x": n % 20 * 90, "y": n / 20 * 40, "width": 80, "height": 24,
    })
}

fn ranking() {
    let project = Project::empty();
    let mut child =
        project.command("heal rank").stdin(Stdio::piped()).stdout(Stdio::piped()).spawn().unwrap();
    let mut input = child.stdin.take().unwrap();
    let mut output = BufReader::new(child.stdout.take().unwrap());
    let candidates: Vec<_> = (0..CANDIDATES).map(element).collect();
    let sample = |n: usize| {
        let line = format!("{}\n", json!({"targets": [element(n)], "candidates": candidates}));
        let mut answer = String::new();
        let took = timed(|| {
            input.write_all(line.as_bytes()).unwrap();
            output.read_line(&mut answer).unwrap();
        });
        assert!(answer.starts_with(&format!(r#"{{"results":[{{"ranking":[{{"index":{n},"#)));
        took.as_secs_f64() * 1e3
    };
    let ms = median((0..RANKINGS).map(sample).collect());
    println!(
        "one target against {CANDIDATES} candidates, with its JSON: median {ms:.2} ms, n={RANKINGS}"
    );
    drop(input);
    child.wait().unwrap();
}

fn recording() {
    let project = suite::checkout();
    let row = |n: usize| {
        format!(
            "<tr><td><a id=name-{n} href=/item/{n}>{} {n}</a><td><input id=count-{n}>\
             <td><input id=gift-{n} type=checkbox><td><button id=add-{n}>Add</button>",
            WORDS[n % 9]
        )
    };
    let rows: String = (0..ROWS).map(row).collect();
    let head = "<h1>Stock</h1><input id=search><button id=go>Go</button><b id=total>0</b>";
    project.write("site/v1/stock.html", format!("<!doctype html>{head}<table>{rows}</table>"));
    project.write("specs/stock.spec.ts", SUITE);
    let arguments = "playwright test stock --workers=1";
    let plain = || timed(|| suite::passes_without_testdeck(&project, arguments)).as_secs_f64();
    let recorded =
        || timed(|| drop(suite::exec(&project, &format!("-- npx {arguments}"), 0))).as_secs_f64();
    plain();
    let pairs: Vec<_> = (0..PAIRS).map(|_| (plain(), recorded())).collect();
    let added =
        median(pairs.iter().map(|(plain, recorded)| 100.0 * (recorded / plain - 1.0)).collect());
    println!(
        "recording adds a median {added:.1}% to a suite; seconds without and with: {pairs:.1?}"
    );
}

/// Ten locators break, and each is used by ten tests.
fn healing() {
    let project = suite::checkout();
    for (version, attribute) in [("v1", "id"), ("v2", "class")] {
        let button =
            |n| format!("<button {attribute}=pick-{n} onclick=out.value={n}>Pick {n}</button>");
        let buttons: String = (0..10).map(button).collect();
        project.write(
            &format!("site/{version}/picks.html"),
            format!("<!doctype html>{buttons}<output id=out>"),
        );
    }
    let test = |n| {
        format!(
            "for (let use = 0; use < 10; use++) test(`picks {n}, ${{use}}`, async ({{ page }}) => {{
               await page.goto('/picks');
               await page.locator('#pick-{n}').click();
               await expect(page.locator('#out')).toHaveText('{n}');
             }});\n"
        )
    };
    let tests: String = (0..10).map(test).collect();
    project.write(
        "specs/picks.spec.ts",
        format!("import {{ expect, test }} from '@playwright/test';\n{tests}"),
    );

    let arguments = "playwright test picks --workers=1";
    let run = |code| {
        timed(|| drop(suite::exec(&project, &format!("-- npx {arguments}"), code))).as_secs_f64()
    };
    run(0);
    let healthy = timed(|| suite::passes_without_testdeck(&project, arguments)).as_secs_f64();
    project.write("version.txt", "v2");
    let first = run(5);
    let again = run(5);
    println!(
        "100 tests take {healthy:.1} s bare; with ten broken locators {:.2} times that, and {:.2} in the next run",
        first / healthy,
        again / healthy
    );
}

fn main() {
    ranking();
    recording();
    healing();
}
