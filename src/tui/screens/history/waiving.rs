//! Waiving a violation of the gate, and withdrawing a waiver.

use super::messages::{Message, Prompt};
use crate::analysis::quality::gate::{Gate, Status};
use crate::analysis::quality::waivers;
use crate::base::metric::Metric;
use crate::tui::context::{Context, Field, Offer, Pick};
use crate::tui::worker::Lane;

pub fn ask_rule(cx: &mut Context, gate: Option<&Gate>) {
    let is_open = |gate: &&Gate| gate.checks.iter().any(|judged| judged.status != Status::Passed);
    let Some(gate) = gate.filter(is_open) else {
        return cx.inform("The gate has no violation to waive.");
    };
    let title = format!("Waive for {}", gate.build);
    cx.ask(Field::new(Prompt::RuleToWaive(Box::new(gate.clone())), title, "choose"));
}

pub fn rules_like(gate: &Gate, typed: &str) -> Vec<Offer> {
    let open = gate.checks.iter().filter(|judged| judged.status != Status::Passed);
    let offers = open.map(|judged| Offer {
        label: format!("{}: {}", judged.check.metric.label(), judged.check.standing()),
        detail: if judged.status == Status::Waived {
            "withdraw its waiver".into()
        } else {
            String::new()
        },
        pick: Pick::Text(judged.check.metric.name()),
    });
    offers.filter(|offer| offer.label.contains(&typed.to_lowercase())).collect()
}

pub fn choose_rule(cx: &mut Context, gate: Box<Gate>, name: &str) {
    let Some(rule) = Metric::parse(name) else {
        // The reason for the waiver may already be on its way.
        cx.last_key.expects_typing = true;
        return cx.warn(format!("No violated rule is like `{name}`."));
    };
    if gate.violations().any(|check| check.metric == rule) {
        let title = format!("Why may {} go out despite {}?", gate.build, rule.label());
        let field = Field::new(Prompt::Waiver(gate, rule), title, "waive");
        return cx.ask(field.example("kept with your name"));
    }
    let me = cx.me.clone();
    cx.spawn(cx.unless_shared(Lane::Holding), move |ws| {
        waivers::withdraw(ws, &me, gate.build, rule).map(Message::GateChanged)
    });
}

pub fn waive(cx: &mut Context, gate: Box<Gate>, rule: Metric, reason: String) {
    let me = cx.me.clone();
    cx.spawn(cx.unless_shared(Lane::Holding), move |ws| {
        waivers::waive(ws, &me, &gate, rule, &reason).map(Message::GateChanged)
    });
}
