use super::application::{Application, origin_of};
use super::checking::contains;
use super::recording::{Elements, Part, Recording};
use super::script::{Script, key};
use crate::base::workspace::testing;
use crate::manual::cases::{Case, DataTable, Step};

fn application(dot_env: &str) -> Application {
    let (_dir, ws) = testing::workspace(&[(".env", dot_env)]);
    Application::of(ws.project(), None, None).unwrap()
}

fn case(steps: &[&str]) -> Case {
    let step = |action: &&str| Step { action: action.to_string(), ..Step::default() };
    Case { steps: steps.iter().map(step).collect(), ..Case::default() }
}

#[test]
fn a_text_is_not_found_inside_another_number_or_word() {
    for (text, wanted) in [
        ("Total 50", "5"),
        ("15", "5"),
        ("5.99", "5"),
        ("1,500", "500"),
        ("is -5", "5"),
        ("-€5", "€5"),
        ("-€72.00", "72.00"),
        ("1\u{202f}250,00 €", "250,00 €"),
        ("неоплачен", "оплачен"),
        ("unavailable", "available"),
    ] {
        assert!(!contains(text, wanted, false), "{text}");
    }
    for (text, wanted) in [
        ("It is 5.", "5"),
        ("3items", "items"),
        ("Total 1\u{202f}250,00 €", "1 250,00 €"),
        ("Row 1 250", "250"),
        ("A-5", "5"),
        ("a\u{a0} b", "a b"),
        ("保存しました", "保存"),
    ] {
        assert!(contains(text, wanted, false), "{text}");
    }
    assert!(contains("items", "item", true) && !contains("50", "5", true));
}

#[test]
fn only_the_applications_origins_can_be_opened() {
    let application = application(
        "APP_BASE_URL=https://Shop.test:443/app/\nAPP_ALLOWED_ORIGINS=https://pay.test",
    );
    assert_eq!(application.url("/cart").unwrap(), "https://shop.test/app/cart");
    assert_eq!(application.url("/app/cart").unwrap(), "https://shop.test/app/cart");
    assert_eq!(application.relative("https://shop.test/app/cart?a"), "/cart?a");
    assert!(application.url("https://pay.test/x").is_ok());
    for url in [
        "file:///a",
        "//other.test",
        "https://shop.test@other.test",
        "https://other.test\\@shop.test",
        "https://shop.test.other.test",
        "data:text/html,a",
        "http://shop.test",
    ] {
        assert!(application.url(url).is_err(), "{url}");
    }
    assert_eq!(origin_of("about:blank"), None);
    assert_eq!(origin_of("http://localhost:3000x"), None);
    assert_eq!(origin_of("http://[::1]:3000/a").as_deref(), Some("http://[::1]:3000"));
    assert_eq!(origin_of("http://[::1]/a").as_deref(), Some("http://[::1]"));
}

#[test]
fn a_stored_value_gives_back_what_was_typed_and_holds_no_secret() {
    let application = application("APP_BASE_URL=http://shop.test\nAPP_PASSWORD=s3cret-word");
    let data = Some(DataTable { columns: vec!["name".into()], rows: vec![vec!["Ann".into()]] });
    let script =
        Script::new(application, Case { data, ..case(&["Type <name> and wrong-1"]) }, Some(1));
    for (typed, is_secret, stored) in [
        ("Ann", false, "<name>"),
        ("Dear Ann", false, "Dear <name>"),
        ("Anna", false, "Anna"),
        ("s3cret-word", false, "${APP_PASSWORD}"),
        ("wrong-1", true, "${STEP:16-23}"),
        ("${HOME}", false, "$${HOME}"),
    ] {
        assert_eq!(script.stored(typed, 1, is_secret).unwrap(), stored);
        assert_eq!(script.resolve(stored, 1).unwrap(), typed);
    }
    assert_eq!(script.stored("unknown", 1, true), None);
    assert!(
        script.resolve("${PATH}", 1).is_err(),
        "the project's address gets no variable of the user's"
    );
}

#[test]
fn an_edit_makes_only_its_own_step_stale() {
    let before = case(&["Open", "Click Next", "Click Next"]);
    let after = case(&["Open it", "Click  Next", "Click Next"]);
    assert_ne!(key(&before, 1), key(&after, 1));
    assert_eq!((key(&before, 2), key(&before, 3)), (key(&after, 2), key(&after, 3)));
    assert_ne!(key(&before, 2), key(&before, 3));
}

#[test]
fn a_part_that_nobody_accepted_does_not_displace_an_accepted_one() {
    let script = Script::new(application("APP_BASE_URL=http://shop.test"), case(&["Open"]), None);
    let part = |says: &str, by: Option<&str>| Part {
        says: says.into(),
        key: script.keys(1)[0].clone(),
        accepted_by: by.map(String::from),
        ..Part::default()
    };
    let mut recording = Recording::default();
    for new in [part("first", Some("Ann")), part("second", None), part("third", None)] {
        recording.put(new, &Elements::default());
    }
    assert_eq!(
        (recording.parts.len(), script.part(&recording, 1).unwrap().says.as_str()),
        (2, "first")
    );
    assert_eq!(script.doubt(&recording, 1), Some("the case has no accepted check"));
}

#[test]
fn a_damaged_recording_says_what_is_wrong() {
    let step = "format = 1\ncase = 'A'\n[[step]]\n[[step.check]]\n";
    for (text, message) in [
        ("format = 2\nnew = 1".to_owned(), "needs a newer testdeck"),
        ("<<<<<<< HEAD".into(), "line 1"),
        (format!("{step}that = 'text'\nvalue = ' '"), "needs a target or a value"),
        (format!("{step}that = 'visible'\ntarget = 'a'"), "no [elements.a]"),
    ] {
        let error = Recording::parse(&text).unwrap_err();
        assert!(error.message.contains(message), "{}", error.message);
    }
}
