//! Tests of the code that steps become.

use serde_json::json;

use super::{Capture, Generated, Request, generate};
use crate::base::error::{Code, Result};
use crate::base::project::Project;
use crate::services::syntax::{Language, Parsed};

const PAGE: &str = r#"<h1>Settings</h1><h2>Save</h2><a href="/help">Help</a>
    <label>First name <input></label><label>Email <input></label>
    <label>Password <input type="password"></label><a href="/reset">Forgot password</a>
    <label>Country <select></select></label><div role="combobox" aria-label="Theme"></div>
    <label><input type="checkbox"> Newsletter</label><label>Photo <input type="file"></label>
    <button>Save</button><button>Save and close</button><button>Sign in</button><button>Not now</button>
    <button>Delete photo</button><button>Delete account</button>
    <input type="search" placeholder="Search"><b id="balance">5</b><ul data-testid="user-menu"></ul><p id="saved" hidden>Saved</p>"#;

const SHOP: &str = r#"<a href="/settings">Settings</a><h1>Basket</h1><button>PayPal</button>
    <button>Send me the weekly report</button><button>C#</button><button>C++</button>
    <button>🅿️ Park</button><button>⚙️Tools</button><p role="alert" id="error-message"></p>
    <table id="lines"><tr><td>Tea<td><button>+</button><button>-</button>
    <tr><td>Cup<td><button>+</button><button>-</button></table><button>×</button>
    <form><label><input type="checkbox"> I agree to the terms and conditions</label>
    <label><input type="checkbox"> Do not send offers</label>
    <label>Address <input></label><input type="submit"></form>"#;

fn generated(scenarios: &str, meanings: serde_json::Value) -> Result<Generated> {
    let folder = tempfile::tempdir().unwrap();
    let project = Project::at(folder.path(), Default::default()).unwrap();
    let maps = [(PAGE, "/settings"), (SHOP, "/shop")].map(|(html, url)| {
        let capture =
            Capture { html: Some(html.into()), url: Some(url.into()), ..Capture::default() };
        capture.run(&project).unwrap().map
    });
    let request = Request {
        gherkin: format!("Feature: F\n{scenarios}"),
        context_map: json!(maps),
        name: None,
        meanings: serde_json::from_value(meanings).unwrap(),
        helix: None,
    };
    generate(&project, request)
}

fn steps_of(generated: &Generated) -> &str {
    let mut files = generated.generation.drafts.iter().map(|draft| &draft.file);
    &files.find(|file| file.path.ends_with(".steps.ts")).unwrap().content
}

/// The calls that a step becomes.
fn calls(step: &str) -> String {
    let generated = generated(&format!("Scenario: S\n{step}\nWhen x\nThen y"), json!({})).unwrap();
    let calls = steps_of(&generated).lines().filter_map(|line| line.trim().strip_prefix("await "));
    Vec::from_iter(calls)
        .join(" ")
        .replace("settingsPage.", "")
        .replace("shopPage.", "")
        .replace("this.", "")
}

#[track_caller]
fn assert_calls(cases: &[(&str, &str)]) {
    let all = cases.iter().map(|(step, wanted)| (step, wanted, calls(step)));
    let wrong = Vec::from_iter(all.filter(|(_, wanted, got)| *wanted != got));
    assert!(wrong.is_empty(), "{wrong:#?}");
}

#[test]
fn ordinary_phrasing_becomes_calls() {
    assert_calls(&[
        ("Given the user has opened the Settings page", "open();"),
        ("Then I am on the settings page", "expectOpen();"),
        ("When I go to \"/a?b=1\"", "page.goto(environment.url('/a?b=1'));"),
        ("When I enter Ann Lee as my first name.", "firstNameField.fill('Ann Lee');"),
        ("When she fills in \"First name\" with \"Ann\"", "firstNameField.fill(firstName);"),
        ("When I set the country to “Peru”", "countryDropdown.selectOption(country);"),
        ("When I enter my password", "passwordField.fill(environment.password);"),
        ("When I leave the email field blank", "emailField.clear();"),
        (
            "When I untick the newsletter box, then click Save",
            "newsletterCheckbox.uncheck(); saveButton.click();",
        ),
        ("When I click Save and close", "saveAndCloseButton.click();"),
        ("When I click on Not now on the settings page", "notNowButton.click();"),
        ("When I upload \"me.png\" as the photo", "photoField.setInputFiles(photo);"),
        (
            "When I log in with \"a\" and \"b\"",
            "emailField.fill(email); passwordField.fill(password); signInButton.click();",
        ),
        ("When I search for \"tea\"", "searchField.fill(search); searchField.press('Enter');"),
        ("When I press Escape", "page.keyboard.press('Escape');"),
        (
            "When I select 'Dark' as the theme",
            "themeDropdown.click(); page.getByRole('option', { name: theme, exact: true }).click();",
        ),
    ]);
}

#[test]
fn ordinary_expectations_become_assertions() {
    assert_calls(&[
        (
            "Then the user menu should not be visible",
            "expectSteadily((expect) => expect(userMenu).toBeHidden());",
        ),
        (
            "Then the Save button is no longer disabled",
            "expectSteadily((expect) => expect(saveButton).toBeEnabled());",
        ),
        (
            "Then the balance shows 5",
            "expectShown(balance, balance); expect(balance).toHaveText(balance);",
        ),
        (
            "Then the balance shows \"5\"",
            "expectShown(balance, balance); expect(balance).toContainText(...containing(balance));",
        ),
        (
            "Then the balance is still 5",
            "expectShown(balance, balance); expectSteadily((expect) => expect(balance).toHaveText(balance));",
        ),
        (
            "Then the balance isn't 5",
            "expectSteadily((expect) => expect(balance).not.toHaveText('5'));",
        ),
        ("Then the email should be \"a@b.c\"", "expect(emailField).toHaveValue(email);"),
        (
            "Then the saved message says \"Saved\"",
            "expectShown(saved, saved); expect(saved).toHaveText(saved);",
        ),
        (
            "Then I don't see the error message \"No\"",
            "expectSteadily((expect) => expect(shownText(page, text)).not.toBeVisible());",
        ),
    ]);
}

#[test]
fn longer_ways_to_say_a_step_become_the_same_calls() {
    assert_calls(&[
        ("Given that I'm on the settings page", "open();"),
        ("When I click on the button labeled \"Save\"", "saveButton.click();"),
        ("When I click the link \"Help\"", "helpLink.click();"),
        ("When I enter \"a\" in the field \"Email\"", "emailField.fill(email);"),
        (
            "When I select the option \"Peru\" from the country",
            "countryDropdown.selectOption(country);",
        ),
        (
            "When I enter valid username and password",
            "emailField.fill(environment.email); passwordField.fill(environment.password);",
        ),
        (
            "When I log in using \"a\" and \"b\"",
            "emailField.fill(email); passwordField.fill(password); signInButton.click();",
        ),
        ("When I submit the form", "submitButton.click();"),
        ("When I click the Submit button", "submitButton.click();"),
        ("When I tick the terms", "iAgreeToTheCheckbox.check();"),
        ("When I accept the terms and conditions", "iAgreeToTheCheckbox.check();"),
        ("Then I should see the button \"Save\"", "expect(saveButton).toBeVisible();"),
        ("Then I see the heading \"Save\"", "expect(saveHeading).toBeVisible();"),
        ("Then I see the message \"Saved\"", "expect(shownText(page, text)).toBeVisible();"),
        ("Then I should be able to see \"a\"", "expect(shownText(page, text)).toBeVisible();"),
        ("When I verify that I am on the shop page", "expectOpen();"),
        ("Then the user should be navigated to the shop page", "expectOpen();"),
        ("Then the current URL should contain \"/a\"", "expect(page).toHaveURL(part(text));"),
        ("Then the address contains \"Main\"", "expect(addressField).toHaveValue(part(address));"),
        ("Then the page title should contain \"a\"", "expect(page).toHaveTitle(part(text));"),
        (
            "Then \"Peru\" should be selected in the country dropdown",
            "expect(countryDropdown.locator('option:checked')).toHaveText(country);",
        ),
        (
            "Then there should be no error message",
            "expectSteadily((expect) => expect(errorMessage).toBeHidden());",
        ),
        (
            "Then the error message is empty",
            "expectSteadily((expect) => expect(errorMessage).toHaveText(''));",
        ),
        (
            "Then the error message is not empty",
            "expect(errorMessage).toBeVisible(); expectSteadily((expect) => expect(errorMessage).not.toHaveText(''));",
        ),
        (
            "Then the lines table is empty",
            "expect(linesTable).toBeAttached(); expectSteadily((expect) => expect(dataRows(linesTable)).toHaveCount(0));",
        ),
    ]);
}

#[test]
fn a_check_of_the_page_is_of_the_whole_route() {
    assert_calls(&[
        ("Then I am redirected to \"/\"", "expectAddress(page, text);"),
        ("Then I am redirected to \"/shop\"", "expectAddress(page, text);"),
        ("Then the URL should be \"/a\"", "expectAddress(page, text);"),
        ("Then I should remain on \"/a\"", "expectAddress(page, text, { steadily: true });"),
        ("Then I should remain on the shop page", "expectOpen({ steadily: true });"),
        ("Then I am not on the shop page", "expectOpen({ not: true, steadily: true });"),
        ("Given I am on the shop page\nThen I should see the settings", "open(); expectOpen();"),
        ("Given I am on the shop page\nThen the settings are displayed", "open(); expectOpen();"),
        ("Then I see the Settings link", "expect(settingsLink).toBeVisible();"),
    ]);
}

#[test]
fn signs_and_emoji_are_part_of_a_name() {
    assert_calls(&[
        ("When I click \"C++\"", "cButton2.click();"),
        ("When I click the C# button", "cButton.click();"),
        ("When I click \"×\"", "settingsBasketButton.click();"),
        ("When I click the \"+\" button for Cup", "cupButton.click();"),
        ("When I click \"-\" for Tea", "teaButton2.click();"),
        ("When I click Park", "parkButton.click();"),
        ("When I click \"⚙ Tools\"", "toolsButton.click();"),
        ("When I click PayPal", "payPalButton.click();"),
        ("When I click sendMeTheWeeklyButton", "sendMeTheWeeklyButton.click();"),
    ]);
}

#[test]
fn a_scenario_without_a_when_is_only_warned_of() {
    let looking =
        generated("Scenario: A\nGiven I am on the shop page\nThen I see \"a\"", json!({}));
    let Generated { mapped, warnings, .. } = looking.unwrap();
    assert_eq!(mapped, 2);
    assert_eq!(warnings, ["A scenario has no When step, and so tests no action: line 2."]);
    let idle = generated("Scenario: A\nGiven I am on the shop page", json!({}));
    assert_eq!(idle.unwrap_err().code, Code::InvalidGherkin);
}

#[test]
fn a_doubtful_step_is_pending_as_a_whole() {
    let mapped = Vec::from_iter(
        [
            "When I enter a long name as the first name",
            "When I click Delete",
            "When I click Publish",
            "When I click Pay",
            "When I click the \"Pay\" button",
            "When I click \"Forgot\"",
            "When I click \"Send me the weekly\"",
            "When I click \"+\"",
            "When I click the \"*\" button",
            "When I click \"C+#\"",
            "When I tick the offers",
            "When I tick \"terms\"",
            "When I verify that I click Save",
            "Then I should see the button \"Logout\"",
            "When I do not click Save",
            "When I click Save and wait for the mail",
            "When I click Save twice",
            "When I enter \"x\" into the Save button",
            "When I click Save\n| a |",
            "When I click Save\n\"\"\"\na\n\"\"\"",
            "Given I am not on the settings page",
            "Given I am on the billing page",
            "Then I see \"\"",
            "Then I do not see the Forgot link",
            "Then I do not see Errors",
            "Then the balance is correct",
            "Then the balance is not Negative",
            "Then the balance is greater than 3",
            "Then the balance is enabled",
            "Then I am signed in",
            "Then I check the newsletter",
            "Then I open the settings page",
        ]
        .into_iter()
        .map(|step| (step, calls(step)))
        .filter(|(_, calls)| !calls.is_empty()),
    );
    assert!(mapped.is_empty(), "{mapped:#?}");
}

#[test]
fn no_two_definitions_match_one_step() {
    let scenarios = "Scenario: A\nWhen I enter A1 as the email\nAnd I enter B2 as the email\n\
                     Then the balance is 5\nAnd the balance is visible\nAnd the balance is \"6\"";
    let generated = generated(scenarios, json!({})).unwrap();
    let heads = steps_of(&generated)
        .lines()
        .filter_map(|line| line.split_once("n('")?.1.split('\'').next());
    assert_eq!(
        Vec::from_iter(heads),
        [
            "I enter {data} as the email",
            "the balance is {data}",
            "the balance is visible",
            "the balance is {string}"
        ]
    );
}

#[test]
fn one_text_with_two_meanings_is_pending() {
    let scenarios = "Scenario: A\nGiven I am on the settings page\nWhen I click Save\nThen I am on the settings page";
    let generated = generated(scenarios, json!({})).unwrap();
    assert_eq!(
        generated.unmapped[0].reason,
        "it means something else on line 5; write the check as `I should be on …`"
    );
}

#[test]
fn meanings_and_outlines_give_parameters() {
    let scenarios = "Scenario Outline: A\nWhen I become <name>\nThen the Save button is <state>\n\
                     Examples:\n|name|state|\n|de la Cruz|enabled|\n||disabled|";
    let meanings = json!({"I become <name>": ["I enter <name> as the first name", "I click Save"], "Given z": []});
    let generated = generated(scenarios, meanings).unwrap();
    let code = steps_of(&generated);
    for part in
        ["'I become {}'", ".fill(firstName)", "'the Save button is disabled'", "toBeEnabled"]
    {
        assert!(code.contains(part), "{code}");
    }
    assert_eq!((generated.unmapped.len(), generated.warnings.len()), (0, 1));
}

#[test]
fn a_feature_past_the_limit_is_refused() {
    let rows = "|1|\n".repeat(2000);
    let error = generated(
        &format!("Scenario Outline: A\nWhen <a>\nThen b\nExamples:\n|a|\n{rows}"),
        json!({}),
    );
    assert_eq!(error.unwrap_err().code, Code::LimitExceeded);
}

#[test]
fn any_text_stays_text_in_the_code() {
    let mut random = fastrand::Rng::with_seed(8);
    let pieces = [
        "\"", "'", "\\", "`", "${", "*/", "(", "}", "<a>", " ", "é", "“", "”", "\u{2028}", ".",
        ",", "1", "\\n",
    ];
    for _ in 0..40 {
        let [a, b, c, d] =
            [(); 4].map(|()| String::from_iter((0..5).map(|_| *random.choice(&pieces).unwrap())));
        let scenario = format!(
            "Scenario Outline: A\nWhen I enter \"{a}\" as the email\nAnd I enter <a> as the email\n\
             And I click {b}\nThen I see '{c}<a>'\nExamples:\n|a|\n|{d} |"
        );
        for draft in generated(&scenario, json!({})).unwrap().generation.drafts.iter().take(5) {
            let code = &draft.file.content;
            assert!(Parsed::well_formed(Language::TypeScript, code, "it").is_ok(), "{code}");
        }
    }
}
