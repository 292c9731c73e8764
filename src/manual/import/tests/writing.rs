use std::fs;

use super::*;

pub fn fates(import: &Import) -> Vec<Fate> {
    import.cases.iter().map(|placed| placed.fate).collect()
}

#[test]
fn importing_again_updates_and_spares_what_was_edited_here() {
    let bench = Bench::new();
    let first = bench.import("s.csv", "Title,Steps\nPay,Tap\nVoid,Undo\nLock,Turn\n", &[]);
    let file = |index: usize| bench.dir.path().join(&first.cases[index].case.path);
    fs::write(file(1), fs::read_to_string(file(1)).unwrap().replace("Undo", "Undo twice")).unwrap();
    fs::write(file(0), fs::read_to_string(file(0)).unwrap().replace('\n', "\r\n")).unwrap();

    let changed = "Title,Steps\nNew,Go\nPay,Swipe\nVoid,Erase\nLock,Turn\n";
    let second = bench.import("s (1).csv", changed, &[]);
    assert_eq!(fates(&second), [Fate::New, Fate::Updated, Fate::Kept, Fate::Unchanged]);
    assert!(second.warnings.iter().any(|warning| warning.contains("was edited")));
    assert!(
        fs::read_to_string(file(0)).unwrap().contains("Swipe")
            && fs::read_to_string(file(1)).unwrap().contains("twice")
    );
    assert_eq!(fates(&bench.import("s.csv", changed, &["--overwrite"]))[2], Fate::Updated);
    assert_eq!(cases::summaries(&bench.ws).unwrap().len(), 4);
}

#[test]
fn another_files_cases_replace_nothing() {
    let bench = Bench::new();
    bench.import("a.csv", "No,Module,Title\n1,till,Pay\n", &[]);
    assert_eq!(fates(&bench.import("b.csv", "No,Module,Title\n1,till,Void\n", &[])), [Fate::New]);
    for file in ["login.csv", "signup.csv"] {
        assert_eq!(fates(&bench.import(file, "Title\nEmpty fields\n", &[])), [Fate::New]);
    }
}

#[test]
fn no_name_leads_out_of_the_case_folder_and_no_text_breaks_a_case() {
    let sheet = "ID,Module,Title,Steps\n../../x,../..,a,@shared x\n/etc/y,_shared,b,# no\nREADME,.git,c,```\n\
                 A,C:\\z,d,Expected: e\na,C:\\z,e,---\n,NUL\x07,f,1.5\n";
    let cases = imported("s.csv", sheet);
    let paths = Vec::from_iter(
        cases.iter().take(5).map(|case| case.path.strip_prefix("test-cases/").unwrap()),
    );
    assert_eq!(paths, ["s/x.md", "shared/etc-y.md", "git/case.md", "c/z/A.md", "c/z/a-2.md"]);
    assert_eq!(cases[0].custom["source_id"], "../../x");
}

#[test]
#[cfg_attr(windows, ignore = "needs symbolic links, which Wine cannot make")]
fn a_failed_import_writes_nothing() {
    let bench = Bench::new();
    bench.import("s.csv", "ID,Module,Title\n1,old,Changed here\n", &[]);
    let folder = bench.dir.path().join("test-cases");
    let before = fs::read(folder.join("old/1.md")).unwrap();
    fs::write(folder.join("taken"), "a file where a folder is needed").unwrap();
    crate::base::platform::testing::symlink(
        bench.dir.path().join(".testdeck"),
        folder.join("link"),
    )
    .unwrap();
    for last in ["taken,c".to_owned(), "link,c".into(), format!("new,{}", "x".repeat(2 << 20))] {
        let import = bench.prepare(
            "s.csv",
            format!("ID,Module,Title\n1,old,Changed\n2,new,b\n3,{last}\n"),
            &[],
        );
        assert!(import.unwrap().apply(&bench.ws, &|_| {}).is_err());
        assert_eq!(fs::read(folder.join("old/1.md")).unwrap(), before);
        assert!(!folder.join("new").exists());
    }
}
