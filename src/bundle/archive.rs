//! The files of a bundle, read into memory. Nothing is unpacked to disk.

use std::collections::BTreeMap;
use std::io::{self, Read};

use flate2::read::MultiGzDecoder;
use tar::EntryType;

use crate::model::limits::{BUNDLE_BYTES, BUNDLE_FILES, MIB};

const GZIP_MAGIC: [u8; 2] = [0x1f, 0x8b];

/// The limits hold for all that is added, so a bundle gains nothing by having many layers.
#[derive(Debug, Default)]
pub struct Packed {
    /// By the parts of their paths.
    pub files: BTreeMap<Vec<String>, Vec<u8>>,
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
    format!(
        "larger than the limit of {} MiB for a bundle",
        BUNDLE_BYTES / MIB
    )
}

/// All of `reader`, unless that is more than `limit`.
pub fn read_at_most(reader: impl Read, limit: usize) -> io::Result<Option<Vec<u8>>> {
    let mut bytes = Vec::new();
    reader.take(limit as u64 + 1).read_to_end(&mut bytes)?;
    Ok(Some(bytes).filter(|bytes| bytes.len() <= limit))
}

/// `opa build` starts each path with a slash, which stands for the root of the bundle.
pub fn parts(path: &str) -> Result<Vec<String>, String> {
    let parts = path
        .split(['/', '\\'])
        .filter(|part| !matches!(*part, "" | "."));
    let inside = |part: &str| (part != "..").then(|| part.to_owned());
    parts
        .map(inside)
        .collect::<Option<_>>()
        .ok_or_else(|| format!("the path {path} leads out of the bundle"))
}

impl Packed {
    /// A tar archive, compressed or not. Paths that start with `root` lose it.
    pub fn add_archive(&mut self, bytes: &[u8], root: &[String]) -> Result<(), String> {
        let broken = |error: io::Error| format!("not a whole tar archive: {error}");
        let plain: Box<dyn Read> = if is_gzip(bytes) {
            Box::new(MultiGzDecoder::new(bytes))
        } else {
            Box::new(bytes)
        };
        let plain = read_at_most(plain, BUNDLE_BYTES - self.bytes)
            .map_err(broken)?
            .ok_or_else(too_large)?;
        self.bytes += plain.len();
        // Cut between two files, an archive would read as a smaller one.
        if !plain.ends_with(&[0; 1024]) {
            return Err(broken(io::Error::other("its end is missing")));
        }
        for entry in tar::Archive::new(&plain[..]).entries().map_err(broken)? {
            let mut entry = entry.map_err(broken)?;
            self.count_entry()?;
            let name = String::from_utf8_lossy(&entry.path_bytes()).into_owned();
            let path = parts(&name)?;
            match entry.header().entry_type() {
                EntryType::Directory | EntryType::XGlobalHeader => {}
                EntryType::Regular => {
                    let mut content = Vec::new();
                    entry.read_to_end(&mut content).map_err(broken)?;
                    self.keep(path.strip_prefix(root).unwrap_or(&path).to_vec(), content)?;
                }
                _ => {
                    return Err(format!(
                        "{name} is a link or a special file; a bundle holds only files and folders"
                    ));
                }
            }
        }
        Ok(())
    }

    pub fn add_file(&mut self, path: Vec<String>, content: Vec<u8>) -> Result<(), String> {
        self.count_entry()?;
        self.bytes = Some(self.bytes + content.len())
            .filter(|bytes| *bytes <= BUNDLE_BYTES)
            .ok_or_else(too_large)?;
        self.keep(path, content)
    }

    fn count_entry(&mut self) -> Result<(), String> {
        self.entries += 1;
        if self.entries > BUNDLE_FILES {
            return Err(format!(
                "more than the limit of {BUNDLE_FILES} files for a bundle"
            ));
        }
        Ok(())
    }

    fn keep(&mut self, path: Vec<String>, content: Vec<u8>) -> Result<(), String> {
        if self.files.get(&path).is_some_and(|known| *known != content) {
            return Err(format!(
                "it holds two different files called {}",
                path.join("/")
            ));
        }
        self.files.insert(path, content);
        Ok(())
    }
}
