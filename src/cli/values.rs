//! The features' enums as values on the command line, with the help for each value.

use clap::ValueEnum;
use clap::builder::PossibleValue;

use crate::automated::fleet::Policy;
use crate::automated::runners::Framework;
use crate::base::metric::Metric;
use crate::base::names::Named;
use crate::base::project::tool_groups::Group;
use crate::base::text;
use crate::codegen::migration::{Conflict, Feature, Integration};
use crate::manual::export;
use crate::reports;
use crate::setup::agents::Client;
use crate::trackers::Service;

macro_rules! values_of {
    ($type:ty $(, $variant:ident => $help:literal)* $(,)?) => {
        impl ValueEnum for $type {
            fn value_variants<'a>() -> &'a [Self] {
                Self::VALUES
            }

            fn to_possible_value(&self) -> Option<PossibleValue> {
                Some(possible_value(*self, &[$((Self::$variant, $help)),*]))
            }
        }
    };
}

values_of!(Client);
values_of!(Conflict);
values_of!(Feature);
values_of!(Group);
values_of!(Integration);
values_of!(Metric);
values_of!(Service);
values_of!(export::Format);
values_of!(reports::automated::Format);
values_of!(
    export::Layout,
    Testdeck => "Everything, so that importing it gives the same cases",
    Testrail => "For TestRail's CSV import, with \"Test cases use multiple rows\"",
    Azure => "For the import of Azure Test Plans",
);
values_of!(
    Framework,
    Command => "The `command` in testdeck.toml",
    Npm => "Whichever framework package.json names",
);
values_of!(
    Policy,
    LongestFirst => "One queue, longest first; a free worker takes its head",
    WorkStealing => "Dealt out in turn; a free worker takes the last of the longest queue",
    RoundRobin => "Dealt out in turn, and never moved",
    Random => "Shuffled, dealt out in turn, and never moved",
);

fn possible_value<T: Named>(value: T, helps: &[(T, &'static str)]) -> PossibleValue {
    // clap wants a name that lives for ever, and the arguments are parsed only once.
    let name: &'static str = text::name_of(&value).leak();
    let possible = PossibleValue::new(name).aliases(value.aliases());
    match helps.iter().find(|(described, _)| *described == value) {
        Some((_, help)) => possible.help(*help),
        None => possible,
    }
}
