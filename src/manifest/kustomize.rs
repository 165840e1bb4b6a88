//! Builds an overlay with the real `kustomize`, and learns which file each object came from.
//!
//! No flag asks Kustomize for origin annotations, and the user's overlay must not be edited. So
//! the build goes through a wrapper: a temporary kustomization that lists the overlay.

use std::io;
use std::path::{Path, PathBuf};
use std::process::Command;
use std::sync::Arc;

use tempfile::TempDir;

use super::bases::Bases;
use super::paths::{real, relative};
use super::program;
use crate::model::value::with_field;
use crate::model::{Fields, Value};
use crate::yaml;

const ANNOTATIONS: [&str; 2] = ["metadata", "annotations"];
const ORIGIN: [&str; 3] = ["metadata", "annotations", "config.kubernetes.io/origin"];

#[derive(Debug)]
pub(super) struct Build {
    pub text: String,
    /// The folder that the origin annotations are relative to. It no longer exists.
    wrapper: PathBuf,
    pub bases: Bases,
}

pub(super) fn build(overlay: &Path) -> Result<Build, String> {
    let overlay = real(overlay);
    let folder = write_wrapper(&overlay)
        .map_err(|error| format!("cannot make a temporary folder: {error}"))?;
    let wrapper = real(folder.path());
    for command in [["kustomize", "build"], ["kubectl", "kustomize"]] {
        // A failed build is run again without the wrapper, so that its error names only the
        // user's files.
        if let Some(text) = run(command, &wrapper).or_else(|_| run(command, &overlay))? {
            return Ok(Build {
                text,
                wrapper,
                bases: Bases::default(),
            });
        }
    }
    Err("neither `kustomize` nor `kubectl` is on the PATH; install one, or pass --no-render".into())
}

fn write_wrapper(overlay: &Path) -> io::Result<TempDir> {
    let folder = tempfile::tempdir()?;
    let resource = relative(&real(folder.path()), overlay);
    let resource = yaml::write::quoted(&resource.to_string_lossy());
    let kustomization = format!("resources: [{resource}]\nbuildMetadata: [originAnnotations]\n");
    std::fs::write(folder.path().join("kustomization.yaml"), kustomization)?;
    Ok(folder)
}

fn run([name, verb]: [&str; 2], folder: &Path) -> Result<Option<String>, String> {
    program::output(Command::new(name).arg(verb).arg(folder))
}

impl Build {
    /// Removes the origin annotation from `object`, and returns the local file that it names. The
    /// path is absolute only if the user's path to the `kustomization` is.
    pub fn take_origin(&self, object: &mut Value, kustomization: &Path) -> Option<Arc<Path>> {
        let origin = yaml::read_all(object.at(&ORIGIN).text()?).ok()?.pop()?;
        let is_only_annotation = object.at(&ANNOTATIONS).entries().count() == 1;
        let removed: &[&str] = if is_only_annotation {
            &ANNOTATIONS
        } else {
            &ORIGIN
        };
        *object = with_field(object, removed, Value::Undefined);
        if !origin.field("repo").is_absent() {
            return None;
        }
        let file = self.resolve(Path::new(origin.field("path").text()?))?;
        if kustomization.is_absolute() {
            Some(file.into())
        } else {
            Some(relative(&real(Path::new(".")), &file).into())
        }
    }

    /// The wrapper is gone, so the file system cannot resolve the `..` steps that lead out of it.
    fn resolve(&self, path: &Path) -> Option<PathBuf> {
        let steps_up = path.iter().take_while(|step| *step == "..").count();
        let rest: PathBuf = path.iter().skip(steps_up).collect();
        Some(self.wrapper.ancestors().nth(steps_up)?.join(rest))
    }
}
