//! The sample history. Every run's name says that it is a sample.

use jiff::SignedDuration;

use super::files::{CART_LOG, CART_SCREENSHOT};
use super::sample_run::SampleRun;
use crate::base::actor::Actor;
use crate::base::error::Result;
use crate::base::workspace::Workspace;
use crate::manual::pairing;
use crate::manual::runs::{Charter, Outcome, Source, StartOptions};

const ALL_SUITES: [&str; 3] = ["account", "checkout", "search"];

pub fn record(ws: &Workspace) -> Result<()> {
    first_regression(ws)?;
    browsers(ws)?;
    second_regression(ws)?;
    exploration(ws)?;
    under_way(ws)
}

fn agent() -> Actor {
    Actor::agent("sample-agent", None)
}

fn days(count: i64) -> SignedDuration {
    SignedDuration::from_hours(24 * count)
}

fn suites(names: &[&str]) -> Source {
    let suites = names.iter().map(|&name| name.into()).collect();
    Source::Suites { suites, filter: Default::default(), test_ids: Vec::new() }
}

fn sample(name: &str, build: &str) -> StartOptions {
    StartOptions {
        name: Some(format!("Sample: {name}")),
        environment: Some("staging".into()),
        build: Some(build.into()),
        ..StartOptions::default()
    }
}

fn first_regression(ws: &Workspace) -> Result<()> {
    let mut run =
        SampleRun::start(ws, days(14), suites(&ALL_SUITES), sample("regression", "4.0.0"))?;
    run.fail("TC-103", 3, "Shipping stays at €4.90 for Norway")?;
    run.link("TC-103", "SHOP-198")?;
    run.fail("TC-301", 1, "The misspelt word finds nothing")?;
    run.link("TC-301", "SHOP-204")?;
    run.pass_the_rest()?;
    run.finalize()
}

fn browsers(ws: &Workspace) -> Result<()> {
    let configurations = vec!["firefox".into(), "safari".into()];
    let options = StartOptions { configurations, ..sample("two browsers", "4.0.0") };
    let mut run = SampleRun::start(ws, days(12), suites(&["account"]), options)?;
    run.fail("TC-204@safari", 3, "The country list does not open")?;
    run.pass_the_rest()?;
    run.finalize()
}

fn second_regression(ws: &Workspace) -> Result<()> {
    let mut run =
        SampleRun::start(ws, days(7), suites(&ALL_SUITES), sample("regression", "4.1.0"))?;
    let tester = std::mem::replace(&mut run.actor, agent());
    run.pass("TC-300")?;
    run.fail("TC-301", 1, "The misspelt word still finds nothing")?;
    run.pass("TC-302")?;
    run.pass("TC-303")?;
    run.actor = tester;
    run.confirm_all()?;
    run.link("TC-301", "SHOP-204")?;
    run.fail("TC-104", 2, "The expiry field accepts 01/20")?;
    run.link("TC-104", "SHOP-212")?;
    run.leave("TC-202", Outcome::Blocked, "Staging sends no mail")?;
    run.leave("TC-109", Outcome::Skipped, "No screen reader on this machine")?;
    run.pass_the_rest()?;
    run.retest("TC-202")?;
    run.pass("TC-202")?;
    run.finalize()
}

fn exploration(ws: &Workspace) -> Result<()> {
    const SESSION: &str = "SESSION";
    let mission = "Explore coupons while the cart changes, to find totals that go stale".into();
    let source = Source::Exploration(Charter { mission, minutes: Some(30) });
    let mut run = SampleRun::start(ws, days(1), source, sample("exploring coupons", "4.2.0"))?;
    for (minutes, note) in [
        (3, "Removing the last item also removes the coupon. Good."),
        (7, "A second coupon replaces the first without a word. Is that meant?"),
        (6, "With a coupon applied, a new quantity leaves the discount as it was."),
    ] {
        run.wait(minutes * 60);
        run.note(SESSION, note)?;
    }
    run.wait(40);
    run.attach(SESSION, "cart.png", CART_SCREENSHOT, "10% of €80.00 shown as €4.00")?;
    run.wait(8 * 60);
    run.note(SESSION, "Idea for a case: a coupon that takes the goods below free shipping.")?;
    run.wait(3 * 60);
    run.finalize()
}

fn under_way(ws: &Workspace) -> Result<()> {
    let ago = SignedDuration::from_mins(12);
    let mut run = SampleRun::start(ws, ago, suites(&["checkout"]), sample("checkout", "4.2.0"))?;
    run.take("TC-108")?;
    run.pass("TC-100")?;
    let tester = std::mem::replace(&mut run.actor, agent());
    run.observe_result("TC-101", "Order 1042 shows PayPal as the method")?;
    run.pass("TC-101")?;
    run.actor = tester;
    run.fail("TC-102", 3, "The discount stays at €4.00, so the total is €76.00")?;
    run.attach("TC-102", "cart.png", CART_SCREENSHOT, "The cart with two items")?;
    run.attach("TC-102", "cart-service.txt", CART_LOG, "The discount comes from a cache")?;
    run.pass("TC-103")?;
    run.leave("TC-105", Outcome::Blocked, "The refund service is down on staging")?;
    run.save()?;
    let options = vec!["Yes, it is back".into(), "No, still down".into()];
    pairing::ask(ws, &agent(), "Sample question: is the refund service up again?", options)?;
    Ok(())
}
