//! Runs the real `helm` and `kustomize`.

use std::io::{self, Seek};
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};
use std::sync::Arc;

use super::bases::Bases;
use super::source::{Content, Source};
use super::walk::{real, relative, tidy};
use super::{discover, kustomization, text};
use crate::model::text::shorten;
use crate::model::value::with_field;
use crate::model::{Fields, Problem, Value};
use crate::yaml;

const ORIGIN: [&str; 3] = ["metadata", "annotations", "config.kubernetes.io/origin"];
const LONGEST_COMPLAINT: usize = 2000;

/// Something that a program turns into manifests.
#[derive(Clone, Debug, PartialEq)]
pub enum Package {
    Chart(PathBuf),
    Overlay(PathBuf),
}

#[derive(Clone, Debug, Default)]
pub struct HelmOptions {
    pub values: Vec<PathBuf>,
    pub set: Vec<String>,
    pub namespace: Option<String>,
}

impl Package {
    pub(super) fn of_folder(folder: &Path) -> Option<Self> {
        if discover::is_chart(folder) {
            return Some(Self::Chart(folder.to_owned()));
        }
        kustomization::file_in(folder).map(|_| Self::Overlay(folder.to_owned()))
    }

    pub(super) fn of_file(file: &Path) -> Option<Self> {
        let folder = tidy(file.parent()?);
        match () {
            () if discover::is_chart_file(file) => Some(Self::Chart(folder)),
            () if kustomization::is_file(file) => Some(Self::Overlay(folder)),
            () => (file.extension()? == "tgz").then(|| Self::Chart(file.to_owned())),
        }
    }

    pub fn path(&self) -> &Path {
        match self {
            Self::Chart(path) | Self::Overlay(path) => path,
        }
    }

    pub fn is_chart(&self) -> bool {
        matches!(self, Self::Chart(_))
    }

    pub fn render(&self, helm: &HelmOptions) -> Result<Source, Problem> {
        let (path, content) = match self {
            Self::Chart(chart) => (chart.clone(), template(chart, helm)),
            Self::Overlay(folder) => (
                tidy(&kustomization::file_in(folder).unwrap_or(folder.clone())),
                build(folder),
            ),
        };
        let content = content.map_err(|cause| Problem::in_file(path.display(), cause))?;
        Ok(Source {
            path: path.into(),
            named: true,
            content,
        })
    }
}

fn template(chart: &Path, options: &HelmOptions) -> Result<Content, String> {
    let mut helm = Command::new("helm");
    // A whole path, which helm cannot take for a flag or for a chart in a repository.
    helm.arg("template").arg(real(chart));
    // Otherwise helm would take the namespace from the kubeconfig of whoever runs the check.
    helm.args([
        "--namespace",
        options.namespace.as_deref().unwrap_or("default"),
    ]);
    for file in &options.values {
        helm.arg("--values").arg(file);
    }
    for assignment in &options.set {
        helm.args(["--set", assignment]);
    }
    let missing =
        "this is a Helm chart, and `helm` is not on the PATH; install it, or pass --no-render";
    output(&mut helm)?
        .map(Content::Helm)
        .ok_or_else(|| missing.into())
}

/// Builds through a wrapper that asks for origin annotations, since no flag does and the overlay is not ours to edit.
fn build(overlay: &Path) -> Result<Content, String> {
    let no_scratch = |error: io::Error| format!("cannot make a temporary folder: {error}");
    let scratch = tempfile::tempdir().map_err(no_scratch)?;
    let wrapper = real(scratch.path());
    let resource = yaml::write::quoted(&relative(&wrapper, &real(overlay)).to_string_lossy());
    let kustomization = format!("resources: [{resource}]\nbuildMetadata: [originAnnotations]\n");
    std::fs::write(wrapper.join("kustomization.yaml"), kustomization).map_err(no_scratch)?;
    for [program, verb] in [["kustomize", "build"], ["kubectl", "kustomize"]] {
        let run = |folder: &Path| output(Command::new(program).arg(verb).arg(folder));
        // Without the wrapper, a complaint speaks of the user's files alone.
        if let Some(text) = run(&wrapper).or_else(|_| run(&real(overlay)))? {
            return Ok(Content::Kustomize(text, wrapper, Bases::default()));
        }
    }
    Err("neither `kustomize` nor `kubectl` is on the PATH; install one, or pass --no-render".into())
}

/// What the program printed, or `None` if it is not installed.
fn output(command: &mut Command) -> Result<Option<String>, String> {
    let program = command.get_program().to_string_lossy().into_owned();
    let cannot_run = |error: io::Error| format!("cannot run `{program}`: {error}");
    // A file, because a second pipe could fill up while we read the first.
    let mut complaints = tempfile::tempfile().map_err(cannot_run)?;
    command
        .stdin(Stdio::null())
        .stdout(Stdio::piped())
        .stderr(complaints.try_clone().map_err(cannot_run)?);
    let mut child = match command.spawn() {
        Err(error) if error.kind() == io::ErrorKind::NotFound => return Ok(None),
        child => child.map_err(cannot_run)?,
    };
    let printed = child
        .stdout
        .take()
        .map(|stdout| text::from_reader(stdout, 0))
        .transpose();
    let status = child.wait().map_err(cannot_run)?;
    let printed = printed.map_err(|cause| format!("the output of `{program}`: {cause}"))?;
    if status.success() {
        return Ok(printed.map(|decoded| decoded.text));
    }
    complaints.rewind().map_err(cannot_run)?;
    let complaint = text::from_reader(complaints, 0)
        .map(|decoded| decoded.text)
        .unwrap_or_default();
    let from_error = complaint
        .find("Error: ")
        .map_or(&*complaint, |start| &complaint[start + "Error: ".len()..]);
    let words = from_error
        .split("Use --debug")
        .next()
        .unwrap_or_default()
        .split_whitespace()
        .collect::<Vec<_>>();
    let cause = if words.is_empty() {
        status.to_string()
    } else {
        words.join(" ")
    };
    Err(format!(
        "`{program}` failed: {}",
        shorten(&cause, LONGEST_COMPLAINT)
    ))
}

/// Removes the annotation that [`build`] asked for, and returns the local file that it names.
pub(super) fn take_origin(
    object: &mut Value,
    wrapper: &Path,
    kustomization: &Path,
) -> Option<Arc<Path>> {
    let origin = yaml::read_all(object.at(&ORIGIN).text()?).ok()?.pop()?;
    let alone = object.at(&ORIGIN[..2]).entries().count() == 1;
    *object = with_field(
        object,
        if alone { &ORIGIN[..2] } else { &ORIGIN },
        Value::Undefined,
    );
    let path = origin
        .field("path")
        .text()
        .filter(|_| origin.field("repo").is_absent())?;
    // The wrapper is gone by now, so its `..` steps are taken by hand.
    let steps_up = Path::new(path)
        .iter()
        .take_while(|step| *step == "..")
        .count();
    let file = wrapper
        .ancestors()
        .nth(steps_up)?
        .join(Path::new(path).iter().skip(steps_up).collect::<PathBuf>());
    Some(
        if kustomization.is_absolute() {
            file
        } else {
            relative(&real(Path::new(".")), &file)
        }
        .into(),
    )
}
