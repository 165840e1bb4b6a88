//! Keeps manifests and layers on disk, by digest. Whatever is read is verified, so a damaged file
//! is only a miss.

use std::io::{self, Write};
use std::path::PathBuf;
use std::{env, fs};

use super::archive::read_at_most;
use super::digest::Digest;
use crate::model::limits::BUNDLE_BYTES;

pub fn get(digest: &Digest) -> Option<Vec<u8>> {
    let file = fs::File::open(folder()?.join(file_name(digest))).ok()?;
    let content = read_at_most(file, BUNDLE_BYTES).ok()??;
    (Digest::of(&content) == *digest).then_some(content)
}

/// A pod's file system is often read-only, and a bundle that cannot be cached is still good.
pub fn put(digest: &Digest, content: &[u8]) {
    if let Err(error) = write(digest, content) {
        tracing::debug!(%error, %digest, "a bundle's layer was not cached");
    }
}

fn write(digest: &Digest, content: &[u8]) -> io::Result<()> {
    let folder = folder().ok_or(io::ErrorKind::NotFound)?;
    fs::create_dir_all(&folder)?;
    let mut draft = tempfile::NamedTempFile::new_in(&folder)?;
    draft.write_all(content)?;
    draft.persist(folder.join(file_name(digest)))?;
    Ok(())
}

fn folder() -> Option<PathBuf> {
    let caches = match env::var_os("XDG_CACHE_HOME").map(PathBuf::from) {
        Some(stated) if stated.is_absolute() => stated,
        _ => env::home_dir()?.join(".cache"),
    };
    Some(caches.join("moorline/blobs/v1"))
}

fn file_name(digest: &Digest) -> String {
    digest.as_str().replace(':', "-")
}
