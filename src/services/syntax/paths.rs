//! Paths as text: from a project's root, with `/`, and empty for the root itself.

pub fn folder_of(path: &str) -> &str {
    path.rsplit_once('/').map_or("", |(folder, _)| folder)
}

/// The nearest comes first, and the root last.
pub fn folders_above(path: &str) -> impl Iterator<Item = &str> {
    path.rmatch_indices('/').map(|(end, _)| &path[..end]).chain([""])
}

pub fn name_of(path: &str) -> &str {
    path.rsplit('/').next().unwrap_or(path)
}

/// The path before its name's last dot, and what follows that.
pub fn split_extension(path: &str) -> (&str, &str) {
    path.rsplit_once('.').filter(|(_, end)| !end.contains('/')).unwrap_or((path, ""))
}

pub fn without_extension(path: &str) -> &str {
    let (stem, _) = split_extension(path);
    stem
}

pub fn extension_of(path: &str) -> &str {
    let (_, extension) = split_extension(path);
    extension
}

/// Resolves `.` and `..`. What leaves the root starts with `..`.
pub fn join(folder: &str, path: &str) -> String {
    let mut parts = Vec::new();
    for part in folder.split('/').chain(path.split('/')) {
        match part {
            "" | "." => {}
            ".." if parts.last().is_some_and(|last| *last != "..") => {
                parts.pop();
            }
            _ => parts.push(part),
        }
    }
    parts.join("/")
}

/// The rest of a path that is the folder, or is below it.
pub fn within<'a>(path: &'a str, folder: &str) -> Option<&'a str> {
    match path.strip_prefix(folder)? {
        rest if folder.is_empty() || rest.is_empty() => Some(rest),
        rest => rest.strip_prefix('/'),
    }
}

pub fn common_folder<'a>(folders: impl IntoIterator<Item = &'a str>) -> &'a str {
    let shared = |mut a: &'a str, b: &'a str| {
        while within(b, a).is_none() {
            a = folder_of(a);
        }
        a
    };
    folders.into_iter().reduce(shared).unwrap_or_default()
}

/// The way from a folder to a path, starting with `.` or `..`.
pub fn relative(folder: &str, path: &str) -> String {
    let shared = common_folder([folder, path]);
    let parts = |whole| within(whole, shared).unwrap_or_default().split_terminator('/');
    let ups = Vec::from_iter(parts(folder).map(|_| ".."));
    let start = if ups.is_empty() { vec!["."] } else { ups };
    Vec::from_iter(start.into_iter().chain(parts(path))).join("/")
}

pub fn is_relative(specifier: &str) -> bool {
    matches!(specifier.split('/').next(), Some("." | ".."))
}
