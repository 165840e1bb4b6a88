//! Writes a file so that a failure, such as a full disk, leaves the old one whole.
//!
//! The new content goes to a draft, which then takes the file's place in one step. The file keeps
//! its mode, its owner and the links to it. A device or a pipe is simply written to.

use std::fs::{self, File, Metadata};
use std::io::{self, ErrorKind, Read, Seek, SeekFrom, Write};
use std::path::{Path, PathBuf};

use tempfile::NamedTempFile;

use super::paths::real;

/// Linux gives up after as many.
const MAX_LINKS: usize = 40;

/// Creates or replaces the file at `path` with what `write` writes.
pub fn save(path: &Path, write: impl FnOnce(&mut dyn Write) -> io::Result<()>) -> io::Result<()> {
    let target = resolve(path);
    let is_special = fs::metadata(&target).is_ok_and(|metadata| !metadata.is_file());
    if is_special || is_descriptor(&target) {
        return write(&mut File::options().append(true).open(path)?);
    }
    // A rename would also replace a file that we have no right to write, so the file is opened.
    match File::options().write(true).open(&target) {
        Ok(old) => replace(&target, old, write),
        Err(error) if error.kind() == ErrorKind::NotFound => create(&target, write),
        Err(error) => Err(error),
    }
}

/// The absolute path that a write to `path` reaches, whether or not a file is there yet.
pub fn resolve(path: &Path) -> PathBuf {
    let mut path = in_real_folder(path);
    for _ in 0..MAX_LINKS {
        match fs::read_link(&path) {
            Ok(next) if !is_descriptor(&path) => {
                path = in_real_folder(&folder_of(&path).join(next));
            }
            _ => break,
        }
    }
    path
}

fn in_real_folder(path: &Path) -> PathBuf {
    match path.file_name() {
        Some(name) => real(folder_of(path)).join(name),
        None => real(path),
    }
}

fn folder_of(path: &Path) -> &Path {
    path.parent().unwrap_or(path)
}

/// `/dev/stdout` leads to such a path. If a file is behind it, the shell holds that file open, and
/// would go on writing to the old one after a rename.
fn is_descriptor(path: &Path) -> bool {
    path.starts_with("/proc") || path.starts_with("/dev/fd")
}

fn create(target: &Path, write: impl FnOnce(&mut dyn Write) -> io::Result<()>) -> io::Result<()> {
    // A temporary file would be private, whereas this one gets the mode of any new file.
    let builder = tempfile::Builder::new();
    let mut draft = builder.make_in(folder_of(target), |path| File::create_new(path))?;
    write(draft.as_file_mut())?;
    draft.as_file().sync_all()?;
    draft.persist(target)?;
    Ok(())
}

fn replace(
    target: &Path,
    mut old: File,
    write: impl FnOnce(&mut dyn Write) -> io::Result<()>,
) -> io::Result<()> {
    // A file may be writable in a folder that is not.
    let mut draft = NamedTempFile::new_in(folder_of(target)).or_else(|_| NamedTempFile::new())?;
    write(draft.as_file_mut())?;
    draft.as_file().sync_all()?;
    if take_on_attributes(draft.as_file(), &old.metadata()?) {
        match draft.persist(target) {
            Ok(_) => return Ok(()),
            // A file that is mounted into a container by itself cannot be renamed over.
            Err(failure) => draft = failure.file,
        }
    }
    copy_in_place(draft.as_file_mut(), &mut old)
}

/// Gives the draft the old file's owner and mode. Returns false if it cannot stand in for that
/// file, because the owner cannot be kept or the file has other hard links.
fn take_on_attributes(draft: &File, old: &Metadata) -> bool {
    #[cfg(unix)]
    {
        use std::os::unix::fs::{MetadataExt, fchown};
        if old.nlink() > 1 || fchown(draft, Some(old.uid()), Some(old.gid())).is_err() {
            return false;
        }
    }
    draft.set_permissions(old.permissions()).is_ok()
}

/// The part that needs new room on the disk goes first. If that fails, no old byte has changed.
fn copy_in_place(draft: &mut File, file: &mut File) -> io::Result<()> {
    let old_length = file.seek(SeekFrom::End(0))?;
    draft.seek(SeekFrom::Start(old_length))?;
    if let Err(error) = io::copy(draft, file).and_then(|_| file.sync_all()) {
        file.set_len(old_length)?;
        return Err(error);
    }
    draft.rewind()?;
    file.rewind()?;
    io::copy(&mut Read::take(&*draft, old_length), file)?;
    file.set_len(draft.metadata()?.len())?;
    file.sync_all()
}
