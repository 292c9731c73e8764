//! The schemas of the features' enums that tools take as arguments.

use std::borrow::Cow;

use schemars::{JsonSchema, Schema, SchemaGenerator, json_schema};

use crate::analysis::generation::TestType;
use crate::analysis::mutation::Operator;
use crate::analysis::quality::risk::Level;
use crate::automated::coordination::consensus::Choice;
use crate::automated::fleet::workflow::Frequency;
use crate::automated::fleet::{Priority, Strategy};
use crate::base::names::{Named, named};
use crate::base::text;
use crate::codegen::migration::{Conflict, Feature, Integration};
use crate::healing::{Layer, State};
use crate::services::knowledge::memory::Permission;

// Only tools offer the values of these.
named!(Choice: Approve, Reject, Abstain);
named!(Frequency: Manual, AfterEachStep, OnFailure, Timed);
named!(Layer: Locator, Timing, Visual);
named!(Level: Low, Medium, High, Critical);
named!(Operator: Arithmetic, Logical, Relational, Unary, Literal);
named!(Permission: Read, Write, Delete);
named!(Priority: Low, Medium, High, Critical);
named!(State: Pending, Approved, Rejected, Obsolete);
named!(TestType: Unit, Integration, E2e, PropertyBased, Mutation);

macro_rules! schemas_of {
    ($($type:ident),+) => {$(
        impl JsonSchema for $type {
            fn schema_name() -> Cow<'static, str> {
                stringify!($type).into()
            }

            fn json_schema(_: &mut SchemaGenerator) -> Schema {
                one_of_its_names::<Self>()
            }
        }
    )+};
}

schemas_of!(
    Choice,
    Conflict,
    Feature,
    Frequency,
    Integration,
    Layer,
    Level,
    Operator,
    Permission,
    Priority,
    State,
    Strategy,
    TestType
);

fn one_of_its_names<T: Named>() -> Schema {
    let names: Vec<_> = T::VALUES.iter().map(text::name_of).collect();
    json_schema!({"type": "string", "enum": names})
}
