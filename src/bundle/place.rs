//! Lists the files that a `-p` or `-d` argument stands for, wherever they are.

use std::fs;
use std::path::{Path, PathBuf};

use super::archive::{Packed, is_archive, read_at_most, too_large};
use super::folder::{Listed, policy_files};
use super::oci;
use crate::manifest::{read_text, text_of};
use crate::model::limits::BUNDLE_BYTES;
use crate::model::{Fields, Problem};
use crate::yaml::Settings;

const MANIFEST: &str = ".manifest";

pub struct File {
    /// As messages name it.
    pub name: String,
    /// Between the root and the file.
    pub folders: Vec<String>,
    /// It is data wherever it is met, as `data.json` is in a bundle.
    pub is_bundle_data: bool,
    content: Content,
}

enum Content {
    OnDisk(PathBuf),
    InMemory(Vec<u8>),
}

#[derive(Default)]
pub struct Place {
    pub files: Vec<Result<File, Problem>>,
    pub revision: Option<String>,
    /// Absent for a registry.
    pub path: Option<PathBuf>,
}

pub fn is_document(name: &str) -> bool {
    [".json", ".yaml", ".yml"]
        .iter()
        .any(|ending| name.to_ascii_lowercase().ends_with(ending))
}

fn has_data_name(file_name: &str) -> bool {
    matches!(file_name, "data.json" | "data.yaml" | "data.yml")
}

impl File {
    pub fn text(&self) -> Result<String, Problem> {
        match &self.content {
            Content::OnDisk(path) => read_text(path),
            Content::InMemory(bytes) => text_of(&self.name, bytes),
        }
    }

    /// The same for two paths to one file.
    pub fn identity(&self) -> PathBuf {
        match &self.content {
            Content::OnDisk(path) => path.canonicalize().unwrap_or_else(|_| path.clone()),
            Content::InMemory(_) => PathBuf::from(&self.name),
        }
    }
}

impl Place {
    pub fn open(argument: &str) -> Self {
        let path = Path::new(argument);
        let opened = if argument.contains("://") {
            Self::registry(argument)
        } else if is_archive(argument) && !path.is_dir() {
            Self::archive(argument)
        } else {
            Self::folder(path)
        };
        opened.unwrap_or_else(|problem| Self {
            files: vec![Err(problem)],
            ..Self::default()
        })
    }

    fn folder(root: &Path) -> Result<Self, Problem> {
        let file = |Listed { path, folders }| File {
            name: path.display().to_string(),
            folders,
            is_bundle_data: path
                .file_name()
                .is_some_and(|name| has_data_name(&name.to_string_lossy())),
            content: Content::OnDisk(path),
        };
        let manifest = Some(root.join(MANIFEST)).filter(|manifest| manifest.exists());
        let revision = manifest
            .map(|manifest| revision(&manifest.display().to_string(), &read_text(&manifest)?));
        Ok(Self {
            files: policy_files(root)
                .into_iter()
                .map(|listed| listed.map(file))
                .collect(),
            revision: revision.transpose()?.flatten(),
            path: Some(root.to_owned()),
        })
    }

    fn archive(name: &str) -> Result<Self, Problem> {
        let mut packed = Packed::default();
        let read = fs::File::open(name).and_then(|file| read_at_most(file, BUNDLE_BYTES));
        read.map_err(|error| format!("cannot be read: {error}"))
            .and_then(|bytes| packed.add_archive(&bytes.ok_or_else(too_large)?, &[]))
            .map_err(|cause| Problem::in_file(name, cause))?;
        Ok(Self {
            path: Some(name.into()),
            ..Self::packed(name, &packed, &[])?
        })
    }

    fn registry(address: &str) -> Result<Self, Problem> {
        let pulled = oci::pull(address)
            .map_err(|cause| Problem::in_file(without_password(address), cause))?;
        let place = Self::packed(address, &pulled.packed, &pulled.data)?;
        Ok(Self {
            revision: place
                .revision
                .or_else(|| Some(pulled.digest.as_str().to_owned())),
            ..place
        })
    }

    fn packed(bundle: &str, packed: &Packed, data: &[Vec<String>]) -> Result<Self, Problem> {
        let mut place = Self::default();
        // `conftest push` starts each path with the folder that it was given, unless that was `.`.
        let pushed_folders =
            usize::from(!data.is_empty() && packed.files.keys().all(|path| path.len() > 1));
        for (path, bytes) in &packed.files {
            let Some((file_name, folders)) = path.split_last() else {
                continue;
            };
            let name = format!("{bundle}/{}", path.join("/"));
            if *path == [MANIFEST] {
                place.revision = revision(&name, &text_of(&name, bytes)?)?;
            } else if !path.iter().any(|part| part.starts_with('.')) {
                let is_bundle_data = has_data_name(file_name) || data.contains(path);
                let content = Content::InMemory(bytes.clone());
                place.files.push(Ok(File {
                    name,
                    folders: folders[pushed_folders..].to_vec(),
                    is_bundle_data,
                    content,
                }));
            }
        }
        Ok(place)
    }
}

fn revision(file: &str, manifest: &str) -> Result<Option<String>, Problem> {
    let stated = Settings::single(file, 0, manifest)?
        .value
        .field("revision")
        .spelling();
    Ok(Some(stated).filter(|revision| !revision.is_empty()))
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
