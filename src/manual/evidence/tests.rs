use std::fs;
use std::io::Cursor;
use std::time::{Duration, SystemTime};

use base64::Engine;
use base64::engine::general_purpose::STANDARD;
use image::{ImageFormat, RgbImage};

use super::*;
use crate::base::blobs::{Evidence, MAX_BYTES, from_bytes, read};
use crate::base::error::Code;
use crate::base::project::Project;
use crate::base::project::settings::UserSettings;
use crate::base::workspace::testing::workspace;

fn png(width: u32, height: u32) -> Vec<u8> {
    let mut bytes = Cursor::new(Vec::new());
    RgbImage::new(width, height).write_to(&mut bytes, ImageFormat::Png).unwrap();
    bytes.into_inner()
}

#[test]
fn a_name_never_chooses_a_dangerous_extension_or_the_folder() {
    let (_dir, ws) = workspace(&[]);
    let image = png(1, 1);
    let files: [(&str, &[u8], &str); 6] = [
        ("../../run.sh", b"#!/bin/sh", "txt"),
        ("page.html", b"<script></script>", "txt"),
        ("fake.png", b"MZ\0\0", "bin"),
        ("shot.exe", &image, "png"),
        ("Invoice.PDF", b"%PDF-1.7", "pdf"),
        ("utf16.log", b"\xff\xfea\0", "txt"),
    ];
    for (name, bytes, extension) in files {
        let evidence = from_bytes(&ws, name, bytes).unwrap();
        let kept = ws.project().relative(&path(ws.project(), &evidence));
        assert_eq!(kept, format!(".testdeck/evidence/{}.{extension}", evidence.hash));
        assert_eq!(read(ws.project(), &evidence).unwrap(), bytes);
        assert!(!evidence.name.contains('/'));
        let forged = Evidence { media_type: "x/../../y".into(), ..evidence };
        assert_eq!(path(ws.project(), &forged).extension().unwrap(), "bin");
    }
}

#[test]
fn a_changed_file_is_noticed_and_attaching_it_again_repairs_it() {
    let (_dir, ws) = workspace(&[]);
    let evidence = from_bytes(&ws, "a.txt", b"one").unwrap();
    fs::write(path(ws.project(), &evidence), "two").unwrap();
    assert!(read(ws.project(), &evidence).unwrap_err().message.contains("was changed"));
    from_bytes(&ws, "a.txt", b"one").unwrap();
    assert_eq!(read(ws.project(), &evidence).unwrap(), b"one");
}

#[test]
fn what_cannot_be_evidence_leaves_nothing_behind() {
    let (dir, ws) = workspace(&[("empty.txt", ""), ("folder/a", "a")]);
    fs::File::create(dir.path().join("huge.mp4")).unwrap().set_len(MAX_BYTES + 1).unwrap();
    for (typed, code) in [
        ("huge.mp4", Code::LimitExceeded),
        ("empty.txt", Code::InvalidParams),
        ("folder", Code::InvalidParams),
        (" ", Code::InvalidParams),
        ("missing.png", Code::FileNotFound),
        (".testdeck/testdeck.db", Code::NotAllowed),
    ] {
        assert_eq!(from_typed_path(&ws, typed).unwrap_err().code, code, "{typed}");
    }
    for data in ["", "not base64!", "aGVsbG8=", "data:image/png;base64,"] {
        assert_eq!(from_image_data(&ws, data, None).unwrap_err().code, Code::InvalidImageData);
    }
    assert!(!dir.path().join(".testdeck/evidence").exists());
}

#[test]
fn a_path_is_understood_as_terminals_give_it() {
    let (_dir, ws) = workspace(&[("it's é 5%.png", "x")]);
    let root = ws.project().root();
    let shown = root.display();
    let in_url = format!("/{}", crate::base::platform::with_slashes(root).trim_start_matches('/'));
    let of_this_system = if cfg!(windows) {
        [format!("{shown}\\it's é 5%.png"), format!("& \"{shown}\\it's é 5%.png\"")]
    } else {
        [format!("{shown}/it\\'s\\ é\\ 5%.png "), format!("'{shown}/it'\\''s é 5%.png' ")]
    };
    let of_all = [
        "it's é 5%.png".to_owned(),
        format!("\"{shown}/it's é 5%.png\""),
        format!("file://{in_url}/it%27s%20%C3%A9%205%25.png\r\n"),
        format!("file://localhost{in_url}/it's%20é%205%.png"),
    ];
    for typed in of_all.into_iter().chain(of_this_system) {
        assert_eq!(typed_path(ws.project(), &typed), root.join("it's é 5%.png"), "{typed}");
    }
    assert_eq!(typed_path(ws.project(), "~/a.png"), std::env::home_dir().unwrap().join("a.png"));
}

#[test]
#[cfg_attr(windows, ignore = "needs symbolic links, which Wine cannot make")]
fn an_agent_attaches_nothing_secret_or_outside() {
    let secrets = [".env", "app/.env.local", "prod.env", ".testdeck/mcp-token", ".git/config"];
    let (dir, ws) = workspace(&secrets.map(|name| (name, "secret")));
    let outside = tempfile::NamedTempFile::new().unwrap();
    fs::write(&outside, "private").unwrap();
    crate::base::platform::testing::symlink(".env", dir.path().join("shot.png")).unwrap();
    let others = ["shot.png", ".testdeck/testdeck.db", outside.path().to_str().unwrap()];
    for path in secrets.into_iter().chain(others) {
        assert_eq!(from_agent_path(&ws, path).unwrap_err().code, Code::NotAllowed, "{path}");
    }
    fs::write(dir.path().join("app/server.log"), "500").unwrap();
    assert_eq!(from_agent_path(&ws, "app/server.log").unwrap().name, "server.log");
    assert_eq!(from_typed_path(&ws, outside.path().to_str().unwrap()).unwrap().size, 7);
}

#[test]
fn image_data_comes_bare_wrapped_or_as_a_url() {
    let (_dir, ws) = workspace(&[]);
    let encoded = STANDARD.encode(png(800, 200));
    let wrapped = format!("{}\r\n{}", &encoded[..76], encoded[76..].trim_end_matches('='));
    for data in [format!("data:image/png;base64,{encoded}"), wrapped, encoded] {
        let evidence = from_image_data(&ws, &data, None).unwrap();
        assert_eq!((&*evidence.name, &*evidence.media_type), ("screenshot.png", "image/png"));
        assert_eq!(
            preview(ws.project(), &evidence).unwrap(),
            Preview::Image(RgbImage::new(400, 100))
        );
    }
}

#[test]
fn previews_are_bounded_and_safe() {
    let (_dir, ws) = workspace(&[]);
    let shown = |name, bytes: &[u8]| preview(ws.project(), &from_bytes(&ws, name, bytes).unwrap());
    assert_eq!(shown("a.log", b"\x1b[2J\x1b[1;31mhi").unwrap(), Preview::Text("hi".into()));
    assert_eq!(shown("b.log", &[b'x'; 70_000]).unwrap(), Preview::Text("x".repeat(65_536)));
    assert_eq!(shown("c.zip", b"PK\0").unwrap(), Preview::Other);
    assert_eq!(shown("d.png", &png(1, 3000)).unwrap(), Preview::Image(RgbImage::new(1, 400)));
    assert_eq!(shown("e.png", &png(50, 50)[..45]).unwrap_err().code, Code::InvalidImageData);
}

#[test]
fn the_newest_screenshot_is_a_visible_image() {
    let dir = tempfile::tempdir().unwrap();
    let user = UserSettings { screenshots_folder: Some(dir.path().into()), ..Default::default() };
    let project = Project::at(dir.path(), user).unwrap();
    assert!(newest_screenshot(&project).unwrap_err().message.contains("screenshots_folder"));
    for (name, day) in ["z.png", "a.JPEG", ".hidden.png", "notes.txt"].into_iter().zip(1..) {
        let time = SystemTime::UNIX_EPOCH + Duration::from_secs(day * 86_400);
        fs::File::create(dir.path().join(name)).unwrap().set_modified(time).unwrap();
    }
    assert_eq!(newest_screenshot(&project).unwrap(), dir.path().join("a.JPEG"));
}

#[test]
fn a_failing_command_is_kept_with_its_output_and_status() {
    let (_dir, ws) = workspace(&[("here.txt", "in the project\n")]);
    let line = if cfg!(windows) {
        r#"type "here.txt"& echo oops>&2& exit 3"#
    } else {
        "cat here.txt -; echo oops >&2; exit 3"
    };
    let evidence = from_command(&ws, line).unwrap();
    let transcript = String::from_utf8(read(ws.project(), &evidence).unwrap()).unwrap();
    assert!(transcript.starts_with(&format!("$ {line}\n")), "{transcript}");
    assert!(transcript.ends_with("in the project\noops\n[exit status: 3]\n"), "{transcript}");
}

#[test]
fn a_command_that_floods_is_cut() {
    let (dir, ws) = workspace(&[]);
    fs::write(dir.path().join("flood"), "y\n".repeat(2 << 20)).unwrap();
    let line = if cfg!(windows) { "type flood" } else { "yes" };
    let evidence = from_command(&ws, line).unwrap();
    assert_eq!(evidence.caption, Some(format!("$ {line} [cut at 1 MiB]")));
    assert!(read(ws.project(), &evidence).unwrap().len() < (1 << 20) + 100);
}

#[test]
fn an_agent_attaches_no_credentials_under_any_name() {
    let by_name = ".npmrc .netrc id_rsa keys/id_ed25519.bak playwright/.auth/user.json tls.KEY \
        .aws/config storageState.json gcp-credentials.json secrets.yml .env.production";
    let by_content = [
        "-----BEGIN OPENSSH PRIVATE KEY-----\nabc",
        r#"{"cookies": [{"name": "sid", "value": "1"}], "origins": []}"#,
        "[default]\naws_access_key_id = a\naws_secret_access_key = b",
        r#"{"type": "service_account", "project_id": "shop"}"#,
        "//registry.example/:_authToken=abc",
        "machine example.com\n  login ann\n  password abc",
        "# another project\nHOST=db\nDB_PASS=not-known-here",
        "content of .npmrc",
    ];
    let (dir, ws) = workspace(&[]);
    let refuses = |name: &str, content: &str| {
        let path = dir.path().join(name);
        fs::create_dir_all(path.parent().unwrap()).unwrap();
        fs::write(path, content).unwrap();
        from_agent_path(&ws, name).is_err_and(|error| error.code == Code::NotAllowed)
    };
    for name in by_name.split(' ') {
        assert!(refuses(name, &format!("content of {name}")), "{name}");
    }
    for content in by_content {
        assert!(refuses("notes.txt", content), "{content}");
    }
    for name in ["id_rsa.pub", "auth.log", "credentials-page.txt", "keyboard.txt", "cart.json"] {
        assert!(!refuses(name, "STATUS=500\n"), "{name}");
    }
}

#[test]
fn text_is_masked_as_it_is_kept_and_a_command_leaves_no_log() {
    let (dir, ws) = workspace(&[(".env", "SHOP_PASS=open-sesame")]);
    for content in ["with open-sesame", "\0with open-sesame"] {
        let evidence = from_bytes(&ws, "open-sesame.log", content.as_bytes()).unwrap();
        assert!(read(ws.project(), &evidence).unwrap().ends_with(b"with [secret]"));
        assert_eq!(evidence.name, "[secret].log");
    }

    let evidence = from_command(&ws, "echo open-sesame private").unwrap();
    assert_eq!(evidence.caption.unwrap(), "$ echo [secret] private [exit status: 0]");
    let job = crate::services::jobs::recent(&ws, 1).unwrap().remove(0);
    assert!(!job.title.contains("private"));
    assert_eq!(fs::read(dir.path().join(format!(".testdeck/logs/{}.log", job.id))).unwrap(), b"");
}
