//! Holds the files of a bundle in memory, within the limits. Nothing is unpacked to disk.

use std::collections::BTreeMap;
use std::io::{self, Read};

use flate2::read::MultiGzDecoder;
use tar::EntryType;

use crate::model::limits::{BUNDLE_BYTES, BUNDLE_FILES, MIB};

const GZIP_MAGIC: [u8; 2] = [0x1f, 0x8b];
const END_OF_TAR: [u8; 1024] = [0; 1024];

/// The folders and the name of a file, from the root of its bundle.
pub type BundlePath = Vec<String>;

/// The limits hold for all that is added, so a bundle gains nothing by having many layers.
#[derive(Debug, Default)]
pub struct Archive {
    pub files: BTreeMap<BundlePath, Vec<u8>>,
    entries: usize,
    bytes: usize,
}

pub fn is_archive(name: &str) -> bool {
    [".tar.gz", ".tgz", ".tar"]
        .iter()
        .any(|ending| name.ends_with(ending))
}

pub fn is_gzip(bytes: &[u8]) -> bool {
    bytes.starts_with(&GZIP_MAGIC)
}

pub fn too_large() -> String {
    let limit = BUNDLE_BYTES / MIB;
    format!("larger than the limit of {limit} MiB for a bundle")
}

pub fn too_many_files() -> String {
    format!("more than the limit of {BUNDLE_FILES} files for a bundle")
}

fn broken(cause: impl std::fmt::Display) -> String {
    format!("not a whole tar archive: {cause}")
}

/// All of `reader`, unless that is more than `limit`.
pub fn read_at_most(reader: impl Read, limit: usize) -> io::Result<Option<Vec<u8>>> {
    let mut bytes = Vec::new();
    reader.take(limit as u64 + 1).read_to_end(&mut bytes)?;
    Ok((bytes.len() <= limit).then_some(bytes))
}

/// `opa build` starts each path with a slash, which stands for the root of the bundle.
pub fn split_path(path: &str) -> Result<BundlePath, String> {
    let mut parts = Vec::new();
    for part in path.split(['/', '\\']) {
        match part {
            "" | "." => {}
            ".." => return Err(format!("the path {path} leads out of the bundle")),
            _ => parts.push(part.to_owned()),
        }
    }
    Ok(parts)
}

impl Archive {
    /// Adds a tar archive, compressed or not. Paths that start with `root` lose it.
    pub fn add_tar(&mut self, bytes: &[u8], root: &[String]) -> Result<(), String> {
        let plain = self.decompress(bytes)?;
        // Cut between two files, an archive would read as a smaller one.
        if !plain.ends_with(&END_OF_TAR) {
            return Err(broken("its end is missing"));
        }
        for entry in tar::Archive::new(&plain[..]).entries().map_err(broken)? {
            self.add_tar_entry(entry.map_err(broken)?, root)?;
        }
        Ok(())
    }

    pub fn add_file(&mut self, path: BundlePath, content: Vec<u8>) -> Result<(), String> {
        self.count_entry()?;
        self.bytes += content.len();
        if self.bytes > BUNDLE_BYTES {
            return Err(too_large());
        }
        self.insert(path, content)
    }

    fn decompress(&mut self, bytes: &[u8]) -> Result<Vec<u8>, String> {
        let room = BUNDLE_BYTES - self.bytes;
        let plain = if is_gzip(bytes) {
            read_at_most(MultiGzDecoder::new(bytes), room)
        } else {
            read_at_most(bytes, room)
        };
        let plain = plain.map_err(broken)?.ok_or_else(too_large)?;
        self.bytes += plain.len();
        Ok(plain)
    }

    fn add_tar_entry(
        &mut self,
        mut entry: tar::Entry<&[u8]>,
        root: &[String],
    ) -> Result<(), String> {
        self.count_entry()?;
        let name = String::from_utf8_lossy(&entry.path_bytes()).into_owned();
        let path = split_path(&name)?;
        match entry.header().entry_type() {
            EntryType::Directory | EntryType::XGlobalHeader => Ok(()),
            EntryType::Regular => {
                let mut content = Vec::new();
                entry.read_to_end(&mut content).map_err(broken)?;
                self.insert(path.strip_prefix(root).unwrap_or(&path).to_vec(), content)
            }
            _ => Err(format!(
                "{name} is a link or a special file; a bundle holds only files and folders"
            )),
        }
    }

    fn count_entry(&mut self) -> Result<(), String> {
        self.entries += 1;
        if self.entries > BUNDLE_FILES {
            return Err(too_many_files());
        }
        Ok(())
    }

    fn insert(&mut self, path: BundlePath, content: Vec<u8>) -> Result<(), String> {
        if self.files.get(&path).is_some_and(|known| *known != content) {
            let name = path.join("/");
            return Err(format!("it holds two different files called {name}"));
        }
        self.files.insert(path, content);
        Ok(())
    }
}
