//! Lists the files that a `-p` or `-d` argument stands for, wherever they are.

use std::fs;
use std::path::{Path, PathBuf};

use super::archive::{Archive, BundlePath, is_archive, read_at_most, too_large};
use super::file::{Content, File, is_data_name};
use super::folder::{self, FolderEntry};
use super::{conftest, oci};
use crate::manifest::{read_text, text_of};
use crate::model::limits::BUNDLE_BYTES;
use crate::model::{Fields, Problem};
use crate::yaml::Settings;

const MANIFEST: &str = ".manifest";

/// A file, a folder, an archive or an artifact in a registry, without its hidden files.
#[derive(Default)]
pub struct Bundle {
    pub files: Vec<Result<File, Problem>>,
    pub manifest: Manifest,
    /// Absent for a registry.
    pub path: Option<PathBuf>,
}

/// What Moorline uses of OPA's `.manifest`.
#[derive(Default)]
pub struct Manifest {
    pub revision: Option<String>,
    /// The rules that were compiled to WebAssembly, such as `main/deny`.
    pub wasm_entrypoints: Vec<String>,
}

pub fn is_remote(argument: &str) -> bool {
    argument.contains("://")
}

impl Bundle {
    pub fn open(argument: &str) -> Result<Self, Problem> {
        let path = Path::new(argument);
        if is_remote(argument) {
            Self::from_registry(argument)
        } else if is_archive(argument) && !path.is_dir() {
            Self::from_archive_file(argument)
        } else {
            Self::from_folder(path)
        }
    }

    fn from_folder(root: &Path) -> Result<Self, Problem> {
        let mut bundle = Self {
            path: Some(root.to_owned()),
            ..Self::default()
        };
        let manifest = root.join(MANIFEST);
        if manifest.exists() {
            let name = manifest.display().to_string();
            bundle.manifest = Manifest::parse(&name, &read_text(&manifest)?)?;
        }
        for entry in folder::visible_files(root) {
            bundle.files.push(entry.map(file_on_disk));
        }
        Ok(bundle)
    }

    fn from_archive_file(name: &str) -> Result<Self, Problem> {
        let archive = read_archive(name).map_err(|cause| Problem::in_file(name, cause))?;
        let mut bundle = Self::from_archive(name, &archive, &[])?;
        bundle.path = Some(name.into());
        Ok(bundle)
    }

    fn from_registry(address: &str) -> Result<Self, Problem> {
        let artifact = oci::pull(address)
            .map_err(|cause| Problem::in_file(without_password(address), cause))?;
        let mut bundle = Self::from_archive(address, &artifact.archive, &artifact.data_paths)?;
        let revision = &mut bundle.manifest.revision;
        revision.get_or_insert_with(|| artifact.digest.to_string());
        Ok(bundle)
    }

    fn from_archive(
        bundle_name: &str,
        archive: &Archive,
        data_paths: &[BundlePath],
    ) -> Result<Self, Problem> {
        let mut bundle = Self::default();
        let root_depth = conftest::root_depth(archive, data_paths);
        for (path, bytes) in &archive.files {
            let Some((file_name, folders)) = path.split_last() else {
                continue;
            };
            let name = format!("{bundle_name}/{}", path.join("/"));
            if *path == [MANIFEST] {
                bundle.manifest = Manifest::parse(&name, &text_of(&name, bytes)?)?;
            } else if !path.iter().any(|part| part.starts_with('.')) {
                bundle.files.push(Ok(File {
                    name,
                    folders: folders.iter().skip(root_depth).cloned().collect(),
                    is_bundle_data: is_data_name(file_name) || data_paths.contains(path),
                    content: Content::InMemory(bytes.clone()),
                }));
            }
        }
        Ok(bundle)
    }
}

impl Manifest {
    fn parse(file: &str, text: &str) -> Result<Self, Problem> {
        let manifest = Settings::single(file, 0, text)?.value;
        let revision = manifest.field("revision").spelling();
        let wasm = manifest.field("wasm").items().iter();
        Ok(Self {
            revision: (!revision.is_empty()).then_some(revision),
            wasm_entrypoints: wasm.map(|it| it.field("entrypoint").spelling()).collect(),
        })
    }
}

fn file_on_disk(entry: FolderEntry) -> File {
    File {
        name: entry.path.display().to_string(),
        is_bundle_data: is_data_name(&entry.file_name()),
        folders: entry.folders,
        content: Content::OnDisk(entry.path),
    }
}

fn read_archive(name: &str) -> Result<Archive, String> {
    let bytes = fs::File::open(name)
        .and_then(|file| read_at_most(file, BUNDLE_BYTES))
        .map_err(|error| format!("cannot be read: {error}"))?
        .ok_or_else(too_large)?;
    let mut archive = Archive::default();
    archive.add_tar(&bytes, &[])?;
    Ok(archive)
}

/// `user:password@` is no part of a reference, and must not reach a log when it is refused.
fn without_password(address: &str) -> String {
    let before_digest = address
        .rsplit_once("@sha256:")
        .map_or(address, |(name, _)| name);
    match (before_digest.split_once("://"), before_digest.rfind('@')) {
        (Some((scheme, _)), Some(at)) => format!("{scheme}://{}", &address[at + 1..]),
        _ => address.to_owned(),
    }
}
