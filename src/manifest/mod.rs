//! Where `check` gets its objects: files, folders, pipes, Helm charts and Kustomize overlays.
//!
//! [`Discovery`] turns paths into [`Source`]s, and into [`Package`]s that are rendered to give
//! more. [`Reader`] hands each [`Document`] of those sources to its caller. Whatever is not handed
//! over is reported, as a [`SkippedFile`] or as an error.

pub mod chart;
mod complaint;
mod destination;
mod discover;
mod document;
mod failure;
pub mod helm;
mod inventory;
mod kept;
pub mod kustomization;
pub mod kustomize;
mod locate;
mod parameters;
pub mod paths;
pub mod program;
mod read;
mod render;
mod repeated;
mod role;
mod route;
mod save;
mod secrets;
mod shape;
pub mod snapshot;
mod source;
mod spot;
mod text;
mod unpack;
mod unused;
mod walk;
mod written;

use std::path::{Path, PathBuf};
use std::sync::Arc;

pub use destination::Destination;
pub use discover::{Discovery, Found, Rendering};
pub use document::{Document, Manifest};
pub use failure::Failure;
pub use read::{Read, Reader};
pub use render::{Package, Rendered};
pub use role::role_of;
pub use route::{Maker, Route};
pub use save::{resolve, save};
pub use secrets::secret_ranges;
pub use source::{SkippedFile, Source};
pub use spot::{Locate, Spot};
pub use text::{read_settings, read_text, text_of};
pub use unused::unused_templates;
pub use walk::{IGNORE_FILE, may_hold_manifests};
pub use written::WrittenFiles;

use crate::model::{Problem, Value};

/// Every object in these files and folders, in order, with its file. Nothing is rendered.
pub fn read_objects(paths: &[PathBuf]) -> (Vec<(Arc<Path>, Value)>, Vec<Problem>) {
    let (manifests, problems) = read_manifests(paths);
    let objects = manifests.into_iter().map(|own| (own.file, own.value));
    (objects.collect(), problems)
}

/// The same, with all that their files show of them.
pub fn read_manifests(paths: &[PathBuf]) -> (Vec<Manifest>, Vec<Problem>) {
    let mut found = Discovery::default().find(paths);
    let read = Reader::default().read(&found.sources, |document| document.objects.clone());
    found.errors.extend(read.errors);
    (read.items, found.errors)
}

#[cfg(test)]
mod tests;
