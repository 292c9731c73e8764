//! Files and folders that only their owner may read.

use std::fs::{self, File};
use std::io;
use std::os::windows::fs::OpenOptionsExt;
use std::path::Path;

use windows_permissions::constants::{AceFlags, SeObjectType, SecurityInformation};
use windows_permissions::utilities::current_process_sid;
use windows_permissions::wrappers::{GetNamedSecurityInfo, SetNamedSecurityInfo};
use windows_permissions::{LocalBox, SecurityDescriptor};

use super::disks::patiently;

/// The account of Windows itself.
const SYSTEM: &str = "S-1-5-18";
/// In a descriptor, these flags hand a folder's rights down to its files and folders.
const HANDED_DOWN: &str = "OICI";

/// Gives the user all rights, and takes away what the folder above would give to others.
fn restrict(path: &Path, flags: &str) -> io::Result<()> {
    let user = current_process_sid()?;
    let rights: LocalBox<SecurityDescriptor> = format!("D:P(A;{flags};FA;;;{user})").parse()?;
    let parts = SecurityInformation::Dacl | SecurityInformation::ProtectedDacl;
    // Only this form of a path may be longer than 260 letters here.
    #[expect(clippy::disallowed_methods, reason = "the path goes to Windows alone")]
    let path = path.canonicalize()?;
    let kind = SeObjectType::SE_FILE_OBJECT;
    SetNamedSecurityInfo(&path, kind, parts, None, None, rights.dacl(), None)
}

/// Fails if the file exists.
pub fn create_file(path: &Path) -> io::Result<File> {
    // Nobody else can open it until it is private. A handle would keep the rights that it began with.
    let unshared = File::options().write(true).create_new(true).share_mode(0).open(path)?;
    restrict(path, "")?;
    drop(unshared);
    patiently(|| File::options().write(true).open(path))
}

/// Creates the file if it is missing. One that exists becomes private too.
pub fn append_to_file(path: &Path) -> io::Result<File> {
    let file = patiently(|| File::options().append(true).create(true).open(path))?;
    restrict(path, "")?;
    Ok(file)
}

pub fn create_folder(path: &Path) -> io::Result<()> {
    if path.is_dir() {
        return Ok(());
    }
    fs::create_dir_all(path)?;
    restrict(path, HANDED_DOWN)
}

/// A link is not private. Neither is a file that came with a clone, whose rights are inherited.
pub fn is_private_file(path: &Path) -> bool {
    let has_own_rights = || {
        let user = current_process_sid().ok()?.to_string();
        let kind = SeObjectType::SE_FILE_OBJECT;
        let rights = GetNamedSecurityInfo(path, kind, SecurityInformation::Dacl).ok()?;
        let list = rights.dacl()?;
        let is_own = |index| {
            let entry = list.get_ace(index)?;
            let holder = entry.sid()?.to_string();
            Some(
                !entry.flags().contains(AceFlags::Inherited) && [&user, SYSTEM].contains(&&*holder),
            )
        };
        Some((0..list.len()).all(|index| is_own(index) == Some(true)))
    };
    fs::symlink_metadata(path).is_ok_and(|file| file.is_file()) && has_own_rights() == Some(true)
}
