//! Lists the files that a `-p` or `-d` argument stands for, wherever they are.

use std::ffi::OsStr;
use std::fs;
use std::path::{Path, PathBuf};

use super::archive::{Archive, BundlePath, is_archive, read_at_most, too_large};
use super::file::{Content, File, is_data_name};
use super::folder::{self, FolderEntry};
use super::signature::{SIGNATURES, UNSIGNED, Verification};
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

/// Whether the argument is an archive or in a registry.
pub fn is_packed(argument: &str) -> bool {
    is_remote(argument) || (is_archive(argument) && !Path::new(argument).is_dir())
}

impl Bundle {
    /// With a `verification`, the files are the very bytes that were verified.
    pub fn open(argument: &str, verification: Option<&Verification>) -> Result<Self, Problem> {
        if is_remote(argument) {
            Self::from_registry(argument, verification)
        } else if is_packed(argument) {
            Self::from_archive_file(argument, verification)
        } else if let Some(verification) = verification {
            Self::from_signed_folder(Path::new(argument), verification)
        } else {
            Self::from_folder(Path::new(argument))
        }
    }

    fn from_signed_folder(root: &Path, verification: &Verification) -> Result<Self, Problem> {
        if root.exists() && !root.join(SIGNATURES).exists() {
            return Err(Problem::in_file(root.display(), UNSIGNED));
        }
        let archive = read_folder(root)?;
        let absolute = std::path::absolute(root).unwrap_or_default();
        let folder_name = absolute.file_name().and_then(OsStr::to_str);
        verification
            .verify(&archive, folder_name)
            .map_err(|cause| Problem::in_file(root.display(), cause))?;
        let shown: PathBuf = root
            .strip_prefix(".")
            .unwrap_or(root)
            .components()
            .collect();
        let mut bundle = Self::from_archive(&shown.to_string_lossy(), &archive, &[])?;
        bundle.path = Some(root.to_owned());
        Ok(bundle)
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

    fn from_archive_file(name: &str, verification: Option<&Verification>) -> Result<Self, Problem> {
        let archive = read_archive(name).map_err(|cause| Problem::in_file(name, cause))?;
        verify(name, &archive, verification)?;
        let mut bundle = Self::from_archive(name, &archive, &[])?;
        bundle.path = Some(name.into());
        Ok(bundle)
    }

    fn from_registry(address: &str, verification: Option<&Verification>) -> Result<Self, Problem> {
        let artifact = oci::pull(address)
            .map_err(|cause| Problem::in_file(without_password(address), cause))?;
        verify(address, &artifact.archive, verification)?;
        // The layers' media types are not signed, and could turn a Constraint into data.
        let data_paths = match verification {
            Some(_) => &[][..],
            None => &artifact.data_paths,
        };
        let mut bundle = Self::from_archive(address, &artifact.archive, data_paths)?;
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
            let name = Path::new(bundle_name).join(path.join("/"));
            let name = name.display().to_string();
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

fn verify(name: &str, archive: &Archive, with: Option<&Verification>) -> Result<(), Problem> {
    let verified = with.map_or(Ok(()), |verification| verification.verify(archive, None));
    verified.map_err(|cause| Problem::in_file(name, cause))
}

fn read_folder(root: &Path) -> Result<Archive, Problem> {
    let mut archive = Archive::default();
    for entry in folder::all_files(root) {
        let entry = entry?;
        let content = read_file(&entry.path)
            .map_err(|cause| Problem::in_file(entry.path.display(), cause))?;
        archive
            .add_file(entry.path_in_bundle(), content)
            .map_err(|cause| Problem::in_file(root.display(), cause))?;
    }
    Ok(archive)
}

fn read_archive(name: &str) -> Result<Archive, String> {
    let mut archive = Archive::default();
    archive.add_tar(&read_file(Path::new(name))?, &[])?;
    Ok(archive)
}

fn read_file(path: &Path) -> Result<Vec<u8>, String> {
    fs::File::open(path)
        .and_then(|file| read_at_most(file, BUNDLE_BYTES))
        .map_err(|error| format!("cannot be read: {error}"))?
        .ok_or_else(too_large)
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
