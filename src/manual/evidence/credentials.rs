//! Which files hold credentials: by their name, by their content, or as a copy of one that does.

use std::io::{Cursor, Read};
use std::path::Path;
use std::sync::LazyLock;

use globset::{Glob, GlobSet};
use lazy_regex::{Lazy, Regex, lazy_regex};

use crate::base::blobs::{MAX_BYTES, media};
use crate::base::encoding;
use crate::base::project::secrets::{self, Secrets};
use crate::base::project::{Project, files, variables};

const FOLDERS: [&str; 9] =
    [".git", ".ssh", ".aws", ".azure", ".gnupg", ".kube", ".docker", ".auth", "gcloud"];
const NAMES: &str = ".env* *.env *.env.* .npmrc .yarnrc* .pypirc .netrc _netrc .pgpass .my.cnf \
    .htpasswd .git-credentials .dockercfg .s3cfg .boto .vault-token .dev.vars kubeconfig \
    id_{rsa,dsa,ecdsa,ed25519}* *.{pem,key,p8,p12,pfx,jks,keystore,ppk,kdbx,tfstate,tfvars} \
    {,.,*_,*-}{credentials,secrets}{,.json,.yml,.yaml,.toml,.xml,.ini,.csv,.properties} \
    credentials {auth,cookies,cypress.env}.json cookies.txt \
    *{storagestate,storage-state,storage_state}*.json \
    {client_secret,service-account,service_account}*.json";
/// What a name may gain when its file is copied or packed.
const COPY_ENDINGS: [&str; 7] = [".bak", ".backup", ".old", ".orig", ".copy", ".gz", "~"];

/// The search for the original of a copy leaves these out, and ends after so many files.
const UNSEARCHED: [&str; 6] = ["node_modules", "target", ".venv", "objects", "evidence", "scratch"];
const MAX_SEARCHED: usize = 100_000;

static NAME_PATTERNS: LazyLock<Option<GlobSet>> = LazyLock::new(|| {
    let glob = |name| globset::GlobBuilder::new(name).empty_alternates(true).build();
    let globs: Vec<Glob> = NAMES.split(' ').map(glob).collect::<Result<_, _>>().ok()?;
    GlobSet::new(globs).ok()
});

static CONTENT: [Lazy<Regex>; 9] = [
    // Private keys.
    lazy_regex!(r"-----BEGIN [A-Z0-9 ]*PRIVATE KEY|PuTTY-User-Key-File-|AGE-SECRET-KEY-1"),
    // A browser's storage state, and cookie jars.
    lazy_regex!(
        r#""cookies"\s*:\s*\[(?s:.*)"origins"\s*:\s*\[|"origins"\s*:\s*\[(?s:.*)"localStorage""#
    ),
    lazy_regex!(r"# (?:Netscape )?HTTP Cookie File"),
    // AWS, Google Cloud, Azure, Kubernetes and Docker.
    lazy_regex!(r#"(?m:^)\s*aws_secret_access_key\s*=|"SecretAccessKey"\s*:|ID,Secret access key"#),
    lazy_regex!(r#""type"\s*:\s*"(?:service_account|authorized_user)""#),
    lazy_regex!(r#""clientSecret"\s*:(?s:.*)"(?:tenantId|subscriptionId)"|AccountKey=[\w+/]{20}"#),
    lazy_regex!(r#"client-key-data:|kind: Config(?s:.*)\stoken:|"auths"\s*:\s*\{"#),
    // .npmrc and .netrc.
    lazy_regex!(r"(?m:^)(?://\S+:)?_(?:authToken|auth|password)\s*="),
    lazy_regex!(r"(?m:^)\s*machine\s+\S+\s+login\s+\S+\s+password\s"),
];

/// `path` starts from the project's root if the file is in the project.
pub(super) fn is_named_so(path: &str) -> bool {
    // Some file systems ignore letter case.
    let path = path.to_lowercase();
    let mut parts = path.rsplit('/');
    let name = parts.next().unwrap_or_default();
    let name = COPY_ENDINGS.iter().find_map(|ending| name.strip_suffix(ending)).unwrap_or(name);

    // The token and the database lie in the state folder, and its reports and bundles may hold
    // evidence that has since been removed.
    let is_state = path.rsplit_once(".testdeck/").is_some_and(|(_, inside)| {
        !["evidence/", "logs/", "scratch/"].iter().any(|folder| inside.starts_with(folder))
    });
    let is_listed = NAME_PATTERNS.as_ref().is_none_or(|patterns| patterns.is_match(name));
    is_state
        || parts.any(|folder| FOLDERS.contains(&folder))
        || (is_listed && !name.ends_with(".pub"))
}

pub(super) fn are_in(project: &Project, bytes: &[u8]) -> bool {
    if media::of_image(bytes).is_some() {
        return false;
    }
    if let Ok(archive) = zip::ZipArchive::new(Cursor::new(bytes)) {
        return archive.file_names().flatten().any(|name| is_named_so(&name));
    }
    let mut unpacked = Vec::new();
    let is_packed = flate2::read::GzDecoder::new(bytes).take(MAX_BYTES).read_to_end(&mut unpacked);
    let bytes = if is_packed.is_ok() { &unpacked } else { bytes };

    let text = encoding::decode(bytes).lossy();
    CONTENT.iter().any(|pattern| pattern.is_match(&text))
        || is_env_file(project, &text)
        || is_a_copy(project, bytes)
}

/// Nothing but variables, among them a secret that masking would leave.
fn is_env_file(project: &Project, text: &str) -> bool {
    let is_variable = |line: &str| {
        let name = line.strip_prefix("export ").unwrap_or(line).split_once('=');
        name.is_some_and(|(name, _)| {
            name.trim_end().bytes().all(|byte| matches!(byte, b'A'..=b'Z' | b'0'..=b'9' | b'_'))
        })
    };
    let mut lines = text.lines().map(str::trim);
    if !lines.all(|line| line.is_empty() || line.starts_with('#') || is_variable(line)) {
        return false;
    }
    let left = variables::parse(&Secrets::of(project).hide(text));
    left.iter()
        .any(|(name, value)| !value.contains(secrets::MASK) && secrets::is_secret(name, value))
}

/// Whether a credential file in the project has the same content, as a hard link's does too.
fn is_a_copy(project: &Project, bytes: &[u8]) -> bool {
    let mut walk = ignore::WalkBuilder::new(project.root());
    walk.standard_filters(false);
    walk.filter_entry(|entry| !UNSEARCHED.iter().any(|folder| entry.file_name() == *folder));
    walk.build().flatten().take(MAX_SEARCHED).any(|entry| {
        let path: &Path = entry.path();
        is_named_so(&project.relative(path))
            && path.metadata().is_ok_and(|file| file.len() == bytes.len() as u64)
            && files::read(path, MAX_BYTES).is_ok_and(|original| original == bytes)
    })
}
