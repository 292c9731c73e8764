//! Sources in words that testdeck does not know, and whole folders.

use super::*;

const UNKNOWN_HEADERS: &str = "Tunnus;Aihe;Toimet;Lopputulos\n\
    K-1;Kirjautuminen;\"1. Avaa sivu\n2. Anna salasana\";Etusivu avautuu ja nimi näkyy ylhäällä\n\
    K-2;Uloskirjautuminen;\"1. Avaa valikko\n2. Valitse poistu\";Kirjautumissivu avautuu ilman virheitä\n";

#[test]
fn columns_are_known_by_their_cells_with_a_header_or_without() {
    let first =
        "a: Kirjautuminen [Avaa sivu; Anna salasana] = Etusivu avautuu ja nimi näkyy ylhäällä";
    for sheet in [UNKNOWN_HEADERS, UNKNOWN_HEADERS.split_once('\n').unwrap().1] {
        let cases = imported("a.csv", sheet);
        assert_eq!((cases.len(), &*cases[0].key.id, &*outline(&cases)[0]), (2, "K-1", first));
    }
}

#[test]
fn a_list_in_json_or_yaml_is_read_as_a_sheet() {
    let json = r#"{"cases": [{"name": "Pay", "steps": [{"action": "Tap", "expected": "Paid"}]}]}"#;
    let yaml = "- name: Pay\n  steps:\n    - action: Tap\n      expected: Paid\n";
    for (file, text) in [("a.json", json), ("a.yaml", yaml)] {
        assert_eq!(outline(&imported(file, text)), ["a: Pay [Tap > Paid]"]);
    }
}

#[test]
fn a_line_that_comes_again_inside_steps_is_part_of_them() {
    let step = |number| {
        format!(
            "**Step {number}**\n\n1\\. Open the settings\\\n\\- **Plugin**: on\\\n2\\. Look\n\n"
        )
    };
    let cases =
        imported("a.md", format!("---\nkey: A-1\nname: Calls\n---\n{}{}", step(1), step(2)));
    assert_eq!(cases[0].steps.len(), 2);
    assert!(cases[0].steps.iter().all(|step| step.action.contains("**Plugin**: on\n2. Look")));
}

#[test]
fn headings_and_tables_inside_a_steps_block_stay_in_that_step() {
    let document = "---\nkey: A-1\nname: Edit\n---\n**Step 1**\n\n### Add a file\n1. Attach\n2. Save\n\n\
        **Expected**\n\nAfter 1:\n- It uploads\n\nAfter 2:\n- It shows\n\n\
        **Step 2**\n\n### Remove a file\n1. Delete\n\n| Kind |\n|---|\n| 1. png |\n| 2. pdf |\n";
    let steps = imported("a.md", document).remove(0).steps;
    assert_eq!(steps.len(), 2, "{steps:?}");
    assert!(steps[0].expected.as_ref().is_some_and(|text| text.contains("It uploads")));
    assert!(steps[1].action.contains("Remove a file") && steps[1].action.contains("| 2. pdf |"));
}

#[test]
fn a_folder_keeps_its_tree_its_front_matter_and_its_images() {
    let bench = Bench::new();
    let mut png = Vec::new();
    image::RgbImage::new(1, 1)
        .write_to(&mut std::io::Cursor::new(&mut png), image::ImageFormat::Png)
        .unwrap();
    let case = "---\nkey: Q-1\nname: Add\nlabels: [cart]\npriority: Critical\n---\n## Steps\n1. Press ![it](../b.png)\n";
    for (path, content) in [
        ("old/shop/cart/a.md", case.as_bytes()),
        ("old/shop/cart/a.json", br#"{"notes": "Somebody changed the second step last year."}"#),
        ("old/shop/b.png", &png),
        ("old/README.md", b"# About"),
    ] {
        let path = bench.dir.path().join(path);
        std::fs::create_dir_all(path.parent().unwrap()).unwrap();
        std::fs::write(path, content).unwrap();
    }
    let read = || {
        prepare(
            bench.ws.project(),
            Some(&bench.ws),
            &[bench.dir.path().join("old")],
            &Options::default(),
            &|_| {},
        )
        .unwrap()
    };

    let import = read();
    import.apply(&bench.ws, &|_| {}).unwrap();
    let [Placed { case, .. }] = &import.cases[..] else { panic!("{:?}", import.cases) };
    assert_eq!(
        (case.key.to_string(), case.priority, &*case.tags[0]),
        ("shop/cart/Q-1".into(), Priority::High, "cart")
    );
    let link = crate::services::formats::markup::links(&case.steps[0].action).remove(0);
    assert_eq!(
        cases::images::read(bench.ws.project(), &case.path, &link.address).unwrap().bytes,
        png
    );
    assert_eq!(import.files[0].left_out.len(), 2);
    assert_eq!(read().cases[0].fate, Fate::Unchanged);
}

#[test]
fn yaml_values_stay_as_they_are_written() {
    let yaml =
        "---\n- id: 010\n  title: Unlock\n  steps: [0042, 1.10, 0x1F, 7]\n  expected: Open\n";
    let cases = imported("a.yaml", yaml);
    assert_eq!(
        (&*cases[0].key.id, &*outline(&cases)[0]),
        ("010", "a: Unlock [0042; 1.10; 0x1F; 7] = Open")
    );
}

#[test]
fn a_column_that_could_be_the_expectation_is_asked_about_or_named() {
    let sheet = |first: [&str; 2]| {
        format!(
            "Nr,Mambo,Hatua,Kwanza,Pili\n1,Tuma pesa,1. Fungua 2. Tuma,{},Pesa zinatumwa kwa mteja\n\
             2,Angalia salio,1. Fungua 2. Chagua,{},Salio linaonekana kwenye skrini\n",
            first[0], first[1]
        )
    };
    for first in
        [["Programu ilikwama bila ujumbe", ""], ["kadi 4111 na kiasi 20", "agizo 55 na kiasi 10"]]
    {
        assert!(refusal("a.csv", sheet(first)).contains("--map expected=Pili"));
    }
    let import = Bench::new().import(
        "a.csv",
        sheet(["Programu ilikwama bila ujumbe", "Ilifanya kazi vizuri kabisa"]),
        &[],
    );
    assert!(import.warnings[0].contains("`Pili` could also be the expected result"));
}

#[test]
fn a_corrected_title_updates_the_cases() {
    let sheet = "Nro,Aihe,Alku,Toimet,Tulos\n1,Sisään,Käyttäjä on luotu,1. Avaa 2. Paina,Etusivu avautuu heti\n\
                 2,Ulos,Käyttäjä on sisällä,1. Valitse 2. Poistu,Lomake tulee näkyviin\n";
    let bench = Bench::new();
    assert!(bench.import("a.csv", sheet, &[]).warnings[0].contains("--map title=Aihe"));
    assert_eq!(bench.import("a.csv", sheet, &["--map", "title=Aihe"]).tally(), "2 updated");
}

#[test]
fn numbered_captions_in_an_unknown_word_begin_cases() {
    let case = |number, title| {
        format!(
            "Ca {number}: {title}\nChuẩn bị: đã có tài khoản\nLàm:\n1. Mở trang\n2. Bấm nút\nPhải thấy: Trang {title} hiện ra\n\n"
        )
    };
    let cases = imported("a.txt", case(1, "Một") + &case(2, "Hai"));
    assert_eq!(outline(&cases)[1], "a: Hai [Mở trang; Bấm nút] = Trang Hai hiện ra");
}

#[test]
fn totals_below_a_table_are_no_cases() {
    let sheet =
        "ID,Title,Steps,Expected\n1,Add,1. Press Add,Added\n2,Print,1. Print,Printed\n,Total,2,\n";
    assert_eq!(imported("a.csv", sheet).len(), 2);
}

#[test]
fn cases_of_several_rows_under_a_banner_are_not_one_form() {
    let sheet =
        "Bank,,,\nZz,Qq,Ww,Rr\n1,Login,Open,Form\n,,Type,Home\n2,Logout,Menu,Shown\n,,Leave,Form\n";
    assert!(refusal("a.csv", sheet).contains("--map"));

    let bench = Bench::new();
    let roles = ["--map", "title=Qq", "--map", "steps=Ww", "--map", "expected=Rr"];
    assert_eq!(bench.import("a.csv", sheet, &roles).tally(), "2 new");
}

#[test]
fn brief_steps_are_still_the_steps() {
    let yaml = "- name: Protocol\n  steps:\n    - do: Choose WireGuard\n      see: The client reconnects\n";
    assert_eq!(
        outline(&imported("a.yaml", yaml)),
        ["a: Protocol [Choose WireGuard > The client reconnects]"]
    );

    let yaml = "- name: Start\n  steps:\n    - do: Turn on the switch\n    - do: Reboot\n      see: The icon appears\n";
    assert_eq!(
        outline(&imported("a.yaml", yaml)),
        ["a: Start [Turn on the switch; Reboot > The icon appears]"]
    );

    let table = "## CT01 Resa\n| # | Operazione | Esito atteso |\n|---|---|---|\n| 1 | Aprire Rese | Si apre |\n";
    assert_eq!(outline(&imported("a.md", table)), ["a: Resa [Aprire Rese > Si apre]"]);
}

#[test]
fn a_counted_caption_begins_a_case_that_lacks_the_first_label() {
    let text = "Prueba 1: Venta\nPrevio: caja abierta\nPasos:\n1. Pulsar\nResultado esperado: se abre\n\n------\n\n\
                Prueba 2: Cierre\nPasos:\n1. Cerrar\nResultado esperado: se imprime\n";
    assert_eq!(
        outline(&imported("a.txt", text)),
        ["a: Venta [Pulsar] = se abre", "a: Cierre [Cerrar] = se imprime"]
    );
}

#[test]
fn numbered_titles_with_lists_below_them_are_cases() {
    let text = "Notes (May, June)\n\n1. Print\n   a) Open\n   b) Click\n   Expect: one label, scanned\n\n\
                2. Offline\n   - Unplug\n   Expect: an error\n";
    assert_eq!(
        outline(&imported("a.txt", text)),
        ["a: Print [Open; Click] = one label, scanned", "a: Offline [Unplug] = an error"]
    );
}
