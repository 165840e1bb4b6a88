//! Verifies a bundle against its `.signatures.json`, as OPA does.
//!
//! That file holds one JWT, which lists every other file with its hash. A bundle passes only if the
//! key made the JWT, and the files are exactly the listed ones.

mod hash;
mod key;

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use serde::Deserialize;

use super::archive::{Archive, BundlePath, split_path};
use super::file::{is_document, is_module};
use super::folder;
use crate::model::Problem;
use crate::model::text::wildcard_matches;
pub use key::VerificationKey;

pub const SIGNATURES: &str = ".signatures.json";
pub const UNSIGNED: &str = "it is not signed, and --verification-key was given; \
    sign a folder with `opa sign`, or an archive with `opa build --signing-key`";

/// What a bundle's signature has to satisfy.
pub struct Verification {
    pub key: VerificationKey,
    /// Empty if the signature must state none.
    pub scope: String,
    /// Patterns for the paths that need no signature. A `*` stays within one part of a path.
    pub excluded: Vec<String>,
}

#[derive(Deserialize)]
struct Signatures {
    signatures: Vec<String>,
}

#[derive(Deserialize)]
struct Claims {
    files: Vec<SignedFile>,
    #[serde(default)]
    scope: String,
}

#[derive(Deserialize)]
struct SignedFile {
    name: String,
    hash: String,
    algorithm: String,
}

type SignedFiles = BTreeMap<BundlePath, SignedFile>;

impl Verification {
    /// The files of a folder that must have been signed.
    pub fn files_of(&self, root: &Path) -> Result<Vec<PathBuf>, Problem> {
        let mut files = Vec::new();
        for entry in folder::all_files(root) {
            let entry = entry?;
            if !self.excludes(&entry.path_in_bundle()) {
                files.push(entry.path);
            }
        }
        Ok(files)
    }

    fn excludes(&self, path: &[String]) -> bool {
        self.excluded.iter().any(|pattern| {
            let parts: Vec<&str> = pattern.split('/').collect();
            let mut pairs = parts.iter().zip(path);
            parts.len() == path.len() && pairs.all(|(part, name)| wildcard_matches(part, name))
        })
    }

    /// `folder_name` is the bundle's own name, if it is a folder on disk.
    pub(super) fn verify(
        &self,
        archive: &Archive,
        folder_name: Option<&str>,
    ) -> Result<(), String> {
        let mut signed = self.signed_files(archive)?;
        if let Some(name) = folder_name {
            signed = relative_to_folder(signed, name, archive);
        }
        signed.retain(|path, _| !self.excludes(path));
        for (path, content) in &archive.files {
            let is_signature = path.last().is_some_and(|name| name == SIGNATURES);
            if !is_signature && !self.excludes(path) {
                take_entry(&mut signed, path)?.verify(path, content)?;
            }
        }
        match signed.keys().next() {
            Some(path) => Err(format!("{} was signed, and is missing", path.join("/"))),
            None => Ok(()),
        }
    }

    fn signed_files(&self, archive: &Archive) -> Result<SignedFiles, String> {
        let file = archive.files.get(&[SIGNATURES.to_owned()][..]);
        let Signatures { signatures } = serde_json::from_slice(file.ok_or(UNSIGNED)?)
            .map_err(|error| format!("{SIGNATURES} cannot be read: {error}"))?;
        let [token] = &signatures[..] else {
            return Err(format!("{SIGNATURES} must hold exactly one signature"));
        };
        let claims: Claims = serde_json::from_slice(&self.key.verified_payload(token)?)
            .map_err(|error| format!("its signature lists no files: {error}"))?;
        if claims.scope != self.scope {
            return Err(format!(
                "it was signed for the scope `{}`, and --scope is `{}`",
                claims.scope, self.scope
            ));
        }
        let files = claims.files.into_iter();
        files
            .map(|file| Ok((split_path(&file.name)?, file)))
            .collect()
    }
}

impl SignedFile {
    fn verify(&self, path: &[String], content: &[u8]) -> Result<(), String> {
        let name = path.join("/");
        let file_name = path.last().map_or("", String::as_str);
        let hash = hash::of_file(file_name, content, &self.algorithm)
            .map_err(|cause| format!("{name} cannot be verified: {cause}"))?;
        if hash.eq_ignore_ascii_case(&self.hash) {
            Ok(())
        } else {
            Err(format!("{name} has changed since it was signed"))
        }
    }
}

/// `opa sign -b ci/policy` starts each name with that path. It is dropped only if it ends in the
/// folder's own name, because moving data to another depth would change what rules see.
fn relative_to_folder(signed: SignedFiles, folder_name: &str, archive: &Archive) -> SignedFiles {
    let Some(first) = signed.keys().next().cloned() else {
        return signed;
    };
    let root = (0..first.len())
        .rev()
        .map(|depth| &first[..depth])
        .filter(|root| root.last().is_none_or(|name| name == folder_name))
        .filter(|root| signed.keys().all(|path| path.starts_with(root)))
        .max_by_key(|root| count_present(&signed, root.len(), archive));
    let depth = root.map_or(0, <[String]>::len);
    let files = signed.into_iter();
    files
        .map(|(path, file)| (path[depth..].to_vec(), file))
        .collect()
}

/// How many signed files the archive has, once their names have lost `depth` parts.
fn count_present(signed: &SignedFiles, depth: usize, archive: &Archive) -> usize {
    let paths = signed.keys().map(|path| &path[depth..]);
    paths
        .filter(|path| archive.files.contains_key(*path))
        .count()
}

/// `opa sign -b .` lists `.gitignore` as `gitignore`. Hidden files are not loaded, so to accept
/// that for a policy or data would let anyone turn it off by renaming it.
fn take_entry(signed: &mut SignedFiles, path: &[String]) -> Result<SignedFile, String> {
    if let Some(file) = signed.remove(path) {
        return Ok(file);
    }
    let name = path.join("/");
    let without_dot = name
        .strip_prefix('.')
        .and_then(|rest| split_path(rest).ok());
    match without_dot.and_then(|path| signed.remove(&path)) {
        Some(file) if !is_module(&name) && !is_document(&name) => Ok(file),
        Some(_) => Err(format!(
            "{name} was signed without its leading dot; \
             run `opa sign -b FOLDER -o FOLDER` from outside the folder"
        )),
        None if signed.keys().any(|listed| listed.ends_with(path)) => Err(format!(
            "{name} was signed under another path; \
             a folder must keep its name, and one that is packed must be signed as `-b .`"
        )),
        None => Err(format!("{name} is not among the signed files")),
    }
}
