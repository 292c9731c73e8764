//! Has the linker put the functions that the server runs at its start next to each other. They are
//! a fourteenth of the code, but would otherwise lie on most of its pages.

use std::env;
use std::process::Command;

/// The functions' names hold for this compiler alone, whose own linker takes the option.
const COMPILER: &str = "rustc 1.95.0 (59807616e 2026-04-14)";
const TARGET: &str = "x86_64-unknown-linux-gnu";
/// `packaging/startup.py` writes it. A name that is no longer in the program does no harm.
const FUNCTIONS: &str = "packaging/startup-functions.txt";

fn main() {
    println!("cargo::rerun-if-changed=build.rs");
    let setting = |name| env::var(name).unwrap_or_default();
    let version = Command::new(setting("RUSTC")).arg("--version").output();
    let is_known_build = setting("PROFILE") == "release"
        && setting("TARGET") == TARGET
        && setting("RUSTC_LINKER").is_empty()
        && setting("CARGO_ENCODED_RUSTFLAGS").is_empty()
        && version.is_ok_and(|version| version.stdout.trim_ascii() == COMPILER.as_bytes());

    if is_known_build {
        let list = format!("{}/{FUNCTIONS}", setting("CARGO_MANIFEST_DIR"));
        let option = format!("--symbol-ordering-file={list}");
        for word in ["-Xlinker", &option, "-Xlinker", "--no-warn-symbol-ordering"] {
            println!("cargo::rustc-link-arg-bins={word}");
        }
    }
}
