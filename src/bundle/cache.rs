//! Manifests and layers on disk, by digest. Whatever is read is verified, so a damaged file is only a miss.

use std::io::{self, Write};
use std::path::PathBuf;

use sha2::{Digest as _, Sha256};

use super::archive::read_at_most;
use crate::model::limits::BUNDLE_BYTES;

/// `sha256:` and 64 hex digits, and so safe as a file name.
#[derive(Clone, Debug, PartialEq)]
pub struct Digest(String);

impl Digest {
    pub fn parse(text: &str) -> Result<Self, String> {
        let is_hex =
            |hex: &str| hex.len() == 64 && data_encoding::HEXLOWER.decode(hex.as_bytes()).is_ok();
        if text.strip_prefix("sha256:").is_some_and(is_hex) {
            Ok(Self(text.to_owned()))
        } else {
            Err(format!("`{text}` is not a sha256 digest"))
        }
    }

    pub fn of(content: &[u8]) -> Self {
        Self(format!(
            "sha256:{}",
            data_encoding::HEXLOWER.encode(&Sha256::digest(content))
        ))
    }

    pub fn as_str(&self) -> &str {
        &self.0
    }

    fn file(&self) -> Option<PathBuf> {
        let stated = |name| {
            std::env::var_os(name)
                .map(PathBuf::from)
                .filter(|folder| folder.is_absolute())
        };
        let folder =
            stated("XDG_CACHE_HOME").or_else(|| Some(std::env::home_dir()?.join(".cache")))?;
        Some(
            folder
                .join("moorline/blobs/v1")
                .join(self.0.replace(':', "-")),
        )
    }
}

pub fn get(digest: &Digest) -> Option<Vec<u8>> {
    let content = read_at_most(std::fs::File::open(digest.file()?).ok()?, BUNDLE_BYTES).ok()??;
    (Digest::of(&content) == *digest).then_some(content)
}

/// A pod's file system is often read-only, and a bundle that cannot be cached is still good.
pub fn put(digest: &Digest, content: &[u8]) {
    let write = || {
        let file = digest.file().ok_or(io::ErrorKind::NotFound)?;
        let folder = file.parent().ok_or(io::ErrorKind::NotFound)?;
        std::fs::create_dir_all(folder)?;
        let mut draft = tempfile::NamedTempFile::new_in(folder)?;
        draft.write_all(content)?;
        draft.persist(&file).map_err(io::Error::from)
    };
    if let Err(error) = write() {
        tracing::debug!(%error, digest = digest.as_str(), "a bundle's layer was not cached");
    }
}
