//! The English that is understood, after its subject. The first phrase that fits the maps wins.
//!
//! The gaps are an ELEMENT or a PAGE of the maps, a VALUE, an account's NAME, an ADDRESS, a KEY of
//! the keyboard, a NOTICE such as "the error message", a PLACE such as "the page", and ANY words.

use super::action::Verb::{self, *};

#[derive(Debug, Clone, Copy, PartialEq)]
pub enum Sense {
    Does(Verb),
    /// The opposite of a check.
    Denies(Verb),
    /// Opens the page in a Given, and checks for it in a Then.
    IsAt,
    /// Checks for exactly this value if it is a number, and else for a text that contains it.
    Shows,
    /// Fills in the account's email, its password or both, where the step names no field.
    EntersAccount,
    SignsIn,
    IsSignedIn,
    Searches,
    Submits,
    /// Applies to a checkbox, which may be called by some words from the middle of its label.
    Ticks(Verb),
    IsEmpty,
    FillsFields,
    ChecksFields,
}

use Sense::{
    ChecksFields, Denies, Does, EntersAccount, FillsFields, IsAt, IsEmpty, IsSignedIn, Searches,
    Shows, SignsIn, Submits, Ticks,
};

pub const SUBJECTS: &str = "I|we|you|he|she|they|user|customer|shopper|visitor|admin|administrator|\
    member|guest|tester|buyer|client|manager|editor|employee";
/// Words for any message, which then is looked for by its text.
pub const NOTICES: &str = "error|success|warning|confirmation|validation|welcome|info|message|text|\
    notification|notice|toast|alert|banner|hint";

pub const ACTIONS: &[(&str, Sense)] = &[
    ("open|visit|load|view|go_to|goes_to|navigate_to|browse_to|return_to PAGE", Does(Open)),
    (
        "open|visit|load|go_to|goes_to|navigate_to|browse_to ?the ?url|page|address ADDRESS",
        Does(Visit),
    ),
    ("reload|refresh ?the_page|the_browser", Does(Reload)),
    ("go_back|goes_back|navigate_back", Does(GoBack)),
    (
        "sign_in|log_in|login ?successfully|with_valid_credentials|using_valid_credentials|using_my_credentials|with_my_credentials|with_my_account",
        SignsIn,
    ),
    (
        "sign_in|log_in|login as|with|using ?the ?email|username NAME and|with ?the ?password VALUE",
        SignsIn,
    ),
    ("BE signed_in|logged_in", IsSignedIn),
    ("search for VALUE", Searches),
    ("submit PLACE", Submits),
    ("enter|type|fill_in|provide|input VALUE", EntersAccount),
    ("press|hit ?the KEY key", Does(Press)),
    ("press|hit ?the KEY ?key in|on ELEMENT", Does(Press)),
    ("enter|type|input|write|put|paste|fill_in VALUE in|into|as|for|on|to ELEMENT", Does(Fill)),
    ("fill|fill_in|fill_out|complete ELEMENT with VALUE", Does(Fill)),
    ("set|change|update ELEMENT to VALUE", Does(Fill)),
    ("enter|type|input|fill_in ELEMENT ?as|of VALUE", Does(Fill)),
    ("clear|empty|empties ELEMENT", Does(Clear)),
    ("leave ELEMENT empty|blank", Does(Clear)),
    ("select|choose|pick ?the_option|option|the_value VALUE from|in|as|for ELEMENT", Does(Select)),
    ("select|choose|pick ELEMENT VALUE", Does(Select)),
    ("upload|attach ?the_file VALUE to|in|into|as|with|using ELEMENT", Does(Upload)),
    ("check|tick|enable|accept|turn_on|switch_on|select|choose|pick ELEMENT", Does(Check)),
    ("select|choose|pick ELEMENT as|for ANY", Does(Check)),
    ("uncheck|untick|disable|deselect|turn_off|switch_off ELEMENT", Does(Uncheck)),
    ("double-click|double_click ?on ELEMENT", Does(DoubleClick)),
    ("click|tap|press|hit|push|choose|select|follow|open|expand ?on ELEMENT", Does(Click)),
    ("press|hit KEY", Does(Press)),
    ("hover ?over|on ELEMENT", Does(Hover)),
    ("check|tick|accept|agree_to|agrees_to ELEMENT", Ticks(Check)),
    ("uncheck|untick ELEMENT", Ticks(Uncheck)),
];

pub const CHECKS: &[(&str, Sense)] = &[
    ("BE on|at PAGE", IsAt),
    ("BE on|at ADDRESS", IsAt),
    ("PAGE BE open", IsAt),
    ("BE redirected|navigated|directed|taken|sent|returned|brought ?back to PAGE", Does(IsOpen)),
    ("~ land|arrive|end_up on|at PAGE", Does(IsOpen)),
    (
        "BE redirected|navigated|directed|taken|sent|returned|brought ?back to ADDRESS",
        Does(HasAddress),
    ),
    ("~ land|arrive|end_up on|at ADDRESS", Does(HasAddress)),
    ("?the ?current url|page_url|page_address BE ?equal_to ADDRESS", Does(HasAddress)),
    ("?the ?current url|page_url|page_address ~ contain|include VALUE", Does(UrlContains)),
    ("?the page_title BE VALUE", Does(HasTitle)),
    ("?the page_title ~ contain|include VALUE", Does(TitleContains)),
    ("ELEMENT BE visible|shown|displayed|present", Does(IsVisible)),
    ("ELEMENT BE hidden|invisible|gone|absent", Denies(IsVisible)),
    ("ELEMENT ~ appear", Does(IsVisible)),
    ("ELEMENT ~ disappear", Denies(IsVisible)),
    ("ELEMENT BE enabled|clickable", Does(IsEnabled)),
    ("ELEMENT BE disabled", Denies(IsEnabled)),
    ("ELEMENT BE checked|ticked|selected", Ticks(IsChecked)),
    ("?the_option|option VALUE BE selected|chosen in|from|as|for ELEMENT", Does(HasChoice)),
    ("ELEMENT BE unchecked|unticked", Denies(IsChecked)),
    ("ELEMENT BE focused", Does(IsFocused)),
    ("ELEMENT ~ have|has ?the focus", Does(IsFocused)),
    ("ELEMENT BE empty|blank|cleared", IsEmpty),
    ("~ see VALUE", Does(ShowsText)),
    ("PLACE ~ show|display|contain|say VALUE", Does(ShowsText)),
    ("?the_text VALUE BE visible|shown|displayed", Does(ShowsText)),
    ("VALUE ~ appear", Does(ShowsText)),
    ("~ see VALUE in|on|as ELEMENT", Shows),
    ("VALUE BE visible|shown|displayed|listed in|on|as ELEMENT", Shows),
    ("~ see ELEMENT", Does(IsVisible)),
    ("~ see no ELEMENT", Denies(IsVisible)),
    ("no ELEMENT BE visible|shown|displayed", Denies(IsVisible)),
    ("there BE no ELEMENT ?visible|shown|displayed", Denies(IsVisible)),
    ("there BE ELEMENT ?visible|shown|displayed", Does(IsVisible)),
    ("there BE NOTICE ?saying VALUE", Does(ShowsText)),
    ("~ see|get|receive NOTICE ?saying|that_says|reading VALUE", Does(ShowsText)),
    ("~ see|get|receive ?the|a|an VALUE NOTICE", Does(ShowsText)),
    ("NOTICE ?saying VALUE BE visible|shown|displayed", Does(ShowsText)),
    ("NOTICE ?saying VALUE ~ appear", Does(ShowsText)),
    ("PLACE ~ show|display NOTICE VALUE", Does(ShowsText)),
    ("~ see ELEMENT ?of|with|saying|showing VALUE", Shows),
    ("PLACE ~ show|display|have|has ELEMENT ?of|as VALUE", Shows),
    ("PLACE ~ show|display|have|has ELEMENT", Does(IsVisible)),
    ("ELEMENT BE ?equal_to|exactly|set_to VALUE", Does(HasText)),
    ("ELEMENT ~ equal|read|say|change_to VALUE", Does(HasText)),
    ("ELEMENT ~ have|has ?the text|value VALUE", Does(HasText)),
    ("ELEMENT ~ show|display ?the_text|the_value VALUE", Shows),
    ("ELEMENT ~ contain|include|list|mention ?the_text VALUE", Does(ContainsText)),
    ("NOTICE ~ say|read|show|contain VALUE", Does(ShowsText)),
    // This comes late, since a field may be called "address".
    ("?the ?current address ~ contain|include VALUE", Does(UrlContains)),
    ("~ see PAGE", Does(IsOpen)),
    ("PAGE BE visible|shown|displayed", Does(IsOpen)),
];

/// The phrases of steps that have a table.
pub const TABLES: &[(&str, Sense)] = &[
    (
        "fill|fill_in|fill_out|complete|enter|provide ?in ?the|these|my ?following ?form|fields|details|values|data|information ?with|as_follows ?the_following|these ?details|values|data",
        FillsFields,
    ),
    (
        "fill|fill_in|fill_out|complete|enter ANY form|details ?with|as_follows ?the_following|these ?details|values|data",
        FillsFields,
    ),
    (
        "ELEMENT ~ contain|show|display|list|include|have|has ?the_following|these ?rows|items|entries|lines",
        Does(HasRows),
    ),
    ("~ see ?the_following|these ?rows|items|entries|lines in ELEMENT", Does(HasRows)),
    ("~ see ?the_following|these ?texts|messages|errors", Does(ShowsTexts)),
    ("~ see ?the_following|these ?values|details", ChecksFields),
    ("PLACE ~ show|display ?the_following|these ?values|details", ChecksFields),
];
