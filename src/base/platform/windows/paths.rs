//! How paths are written.

use std::io;
use std::path::{Component, Path, PathBuf, Prefix};

/// Stands between the folders of `PATH` and its like.
pub const LIST_SEPARATOR: &str = ";";
pub const IGNORES_CASE: bool = true;

/// The absolute path, with every link followed, in the letter case that it has on disk.
///
/// Few programs take the `\\?\` that Windows puts before it. That also goes from a long path, which
/// must still begin with its project's root, and to which Rust adds it again where it is needed.
#[expect(clippy::disallowed_methods, reason = "this is what others call instead")]
pub fn canonical(path: &Path) -> io::Result<PathBuf> {
    let verbatim = path.canonicalize()?;
    let plain = verbatim.to_str().and_then(|text| match prefix(&verbatim)? {
        Prefix::VerbatimDisk(_) => text.strip_prefix(r"\\?\").map(PathBuf::from),
        Prefix::VerbatimUNC(..) => Some(format!(r"\\{}", text.strip_prefix(r"\\?\UNC\")?).into()),
        _ => None,
    });
    Ok(plain.unwrap_or(verbatim))
}

fn prefix(path: &Path) -> Option<Prefix<'_>> {
    match path.components().next()? {
        Component::Prefix(prefix) => Some(prefix.kind()),
        _ => None,
    }
}

/// Whether merely looking at this path could sign in to another machine.
pub fn names_a_server(path: &Path) -> bool {
    let is_native = path.to_string_lossy().starts_with(r"\??\");
    is_native || !matches!(prefix(path), None | Some(Prefix::Disk(_) | Prefix::VerbatimDisk(_)))
}

/// The path in a `file:` URL, from its host and its decoded path.
pub fn of_url(host: &str, path: &str) -> String {
    let has_drive = |text: &&str| prefix(Path::new(text)).is_some();
    match host {
        "" | "localhost" => path.strip_prefix('/').filter(has_drive).unwrap_or(path).into(),
        drive if has_drive(&drive) => format!("{drive}{path}"),
        server => format!("//{server}{path}"),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_path_in_other_case_resolves_below_its_root() {
        let dir = tempfile::tempdir().unwrap();
        let root = canonical(dir.path()).unwrap();
        assert!(matches!(prefix(&root), Some(Prefix::Disk(_))), "{root:?}");
        let shouted = root.to_string_lossy().to_uppercase();
        assert_eq!(canonical(shouted.as_ref()).unwrap(), root);
    }

    #[test]
    #[ignore = "needs real Windows, since Wine resolves no path past 260 letters"]
    fn a_long_path_resolves_below_its_root() {
        let dir = tempfile::tempdir().unwrap();
        let root = canonical(dir.path()).unwrap();
        let deep = root.join("Suites").join("a".repeat(150)).join("b".repeat(150));
        std::fs::create_dir_all(&deep).unwrap();
        assert_eq!(canonical(&deep).unwrap(), deep);
    }

    #[test]
    fn an_address_names_a_drive_or_a_share() {
        assert_eq!(of_url("", "/C:/My Shots/a.png"), "C:/My Shots/a.png");
        assert_eq!(of_url("C:", "/a.png"), "C:/a.png");
        for share in [&of_url("nas", "/qa/a.png"), r"\\?\UNC\nas\qa", r"\??\UNC\nas\qa"] {
            assert!(names_a_server(Path::new(share)), "{share}");
        }
        assert!(![r"C:\qa", r"\qa", "qa"].iter().any(|path| names_a_server(Path::new(path))));
    }
}
