//! Steps that use the account in `APP_EMAIL` and `APP_PASSWORD`.

use super::action::{Action, PageId, Value, Verb};
use super::lookup::{Known, Lookup};
use super::pattern::matches;
use super::sentence::Token;
use crate::healing::Kind;

/// What "my password" and the like stand for.
pub fn values(tokens: &[Token]) -> Vec<Value> {
    let phrases = [
        (
            "my|his|her|their|valid|a_valid|the_valid|the_correct ?registered email|e-mail|username ?address",
            &[Value::Email][..],
        ),
        ("my|his|her|their|valid|a_valid|the_valid|the_correct password", &[Value::Password]),
        (
            "my|his|her|their|valid|a_valid|the_correct email|e-mail|username ?address and password",
            &[Value::Email, Value::Password],
        ),
        ("my|his|her|their|valid|correct ?login credentials", &[Value::Email, Value::Password]),
    ];
    let found = phrases.into_iter().find(|(phrase, _)| !matches(phrase, tokens).is_empty());
    found.map(|(_, values)| values.to_vec()).unwrap_or_default()
}

/// The one element for which `is_wanted` holds. If `page` has any, other pages do not count.
pub fn only<'a>(
    lookup: &'a Lookup<'a>,
    page: Option<PageId>,
    what: &str,
    is_wanted: impl Fn(&Known<'_>) -> bool,
) -> Result<&'a Known<'a>, String> {
    let mut found = Vec::from_iter(lookup.known.iter().filter(|known| is_wanted(known)));
    if found.iter().any(|known| Some(known.page) == page) {
        found.retain(|known| Some(known.page) == page);
    }
    match found[..] {
        [only] => Ok(only),
        [] => Err(format!("no map has a {what}; capture its page too")),
        _ => Err(format!("more than one element could be the {what}; name it")),
    }
}

/// Types an account's value into the one field that is for it.
pub fn entry(lookup: &Lookup<'_>, page: Option<PageId>, value: Value) -> Result<Action, String> {
    let is_field = |known: &Known<'_>| matches!(known.kind, Some(Kind::Field) | None);
    let field = match value {
        Value::Password => only(lookup, page, "password field", |known| {
            known.kind == Some(Kind::Password)
                || (is_field(known) && known.element.tag.is_empty() && known.has_word("password"))
        }),
        _ => only(lookup, page, "field for the email", |known| {
            is_field(known) && known.has_word("email|username")
        }),
    };
    Ok(field?.action(Verb::Fill, Some(value)))
}

fn password_entry(lookup: &Lookup<'_>, page: Option<PageId>) -> Result<Action, String> {
    entry(lookup, lookup.page("sign in").or(page), Value::Password)
}

/// Fills in the form for signing in, and sends it.
pub fn sign_in(lookup: &Lookup<'_>, page: Option<PageId>) -> Result<Vec<Action>, String> {
    let password = password_entry(lookup, page)?;
    let form = password.page;
    let email = entry(lookup, form, Value::Email)?;
    let button = only(lookup, form, "button that signs in", |known| {
        Some(known.page) == form
            && matches!(known.kind, Some(Kind::Button) | None)
            && known.has_word("signin|login|logon|submit")
            && !known.has_word("with")
    })?;
    Ok(vec![email, password, button.action(Verb::Click, None)])
}

/// Opens the page of the form, signs in, and waits for the form to go.
pub fn sign_in_from_anywhere(
    lookup: &Lookup<'_>,
    page: Option<PageId>,
) -> Result<Vec<Action>, String> {
    let password = password_entry(lookup, page)?;
    let mut actions = vec![Action { page: password.page, ..Action::new(Verb::Open) }];
    actions.extend(sign_in(lookup, page)?);
    actions.push(Action { verb: Verb::IsVisible, value: None, is_negated: true, ..password });
    Ok(actions)
}
