//! Tests finding passages in documents, and searching them.

use super::*;
use crate::base::error::Code;
use crate::base::workspace::testing::workspace;

const GUIDE: &str = "---\ntitle: x\n---\n# Pay\nIntro\n## Step 4: Refunds & credit\nA refund \
    takes five days.\n```\n# code\n```\n### Limits\nOnce.\n## Cards\nExpired cards are declined.\n\
    ### Limits\nThree tries.\n";

#[test]
fn an_anchor_finds_its_section_however_it_is_spelled() {
    let (_dir, ws) = workspace(&[("docs/pay.md", GUIDE)]);
    for reference in ["docs/pay.md#Step-4-Refunds-credit", "docs\\pay.md#refunds", "pay.md#step 4"]
    {
        let found = passage(&ws, reference).unwrap();
        assert_eq!((found.path.as_str(), found.line), ("docs/pay.md", 6));
        assert_eq!(found.text, "A refund takes five days.\n```\n# code\n```\n### Limits\nOnce.");
    }
    assert_eq!(passage(&ws, "docs/pay.md#limits-1").unwrap().text, "Three tries.");
    assert_eq!(passage(&ws, "docs/pay.md").unwrap().heading.as_deref(), Some("Pay"));
    assert!(passage(&ws, "docs/pay.md#carts").unwrap_err().message.ends_with("mean `Cards`?"));
}

#[test]
#[cfg_attr(windows, ignore = "needs symbolic links, which Wine cannot make")]
fn only_the_projects_documents_can_be_read() {
    let (dir, ws) = workspace(&[(".env", "KEY=1"), (".private/a.md", "KEY"), ("docs/a.rs", "KEY")]);
    crate::base::platform::testing::symlink("../.env", dir.path().join("docs/link.md")).unwrap();
    assert_eq!(passage(&ws, "docs/link.md").unwrap_err().code, Code::NotAllowed);
    for reference in [".env", ".private/a.md", "docs/a.rs", "../a.md"] {
        assert_eq!(passage(&ws, reference).unwrap_err().code, Code::NotAllowed, "{reference}");
    }
    assert_eq!(search(&ws, "key", 5).unwrap(), []);
}

#[test]
fn search_answers_questions_and_follows_the_files() {
    let (dir, ws) = workspace(&[("docs/pay.md", GUIDE)]);
    let best = |query| search(&ws, query, 1).unwrap().pop().map(|hit| hit.snippet);
    for query in ["What happens when a card expires?", "\"expired* AND (NEAR text:"] {
        assert_eq!(best(query).as_deref(), Some("Expired cards are declined."));
    }
    std::fs::rename(dir.path().join("docs/pay.md"), dir.path().join("old.md")).unwrap();
    assert_eq!(best("expired"), None);
    std::fs::remove_dir(dir.path().join("docs")).unwrap();
    assert_eq!(search(&ws, "x", 1).unwrap_err().code, Code::DocsDirNotFound);
}

#[test]
fn a_search_that_finds_nothing_names_a_document_that_it_could_not_read() {
    let (dir, ws) = workspace(&[("docs/pay.md", GUIDE), ("docs/empty.md", "")]);
    assert_eq!(search(&ws, "coupon", 5).unwrap(), []);
    std::fs::write(dir.path().join("docs/old.md"), b"coupon caf\xe9").unwrap();
    assert!(search(&ws, "coupon", 5).unwrap_err().message.contains("old.md is not UTF-8"));
    assert!(!search(&ws, "refund", 5).unwrap().is_empty());
}
