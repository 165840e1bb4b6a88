//! Charts and overlays, which the real `helm` and `kustomize` turn into sources.

use std::path::{Path, PathBuf};
use std::process::Command;

use super::paths::{real, tidy};
use super::source::{Content, Source};
use super::{chart, kustomization, kustomize, program};
use crate::model::{KubeVersion, Problem};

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
    /// Charts choose their API versions by it.
    pub kube_version: Option<KubeVersion>,
}

impl Package {
    pub(super) fn of_folder(folder: &Path) -> Option<Self> {
        if chart::is_chart(folder) {
            return Some(Self::Chart(folder.to_owned()));
        }
        kustomization::file_in(folder).map(|_| Self::Overlay(folder.to_owned()))
    }

    pub(super) fn of_file(file: &Path) -> Option<Self> {
        let folder = tidy(file.parent()?);
        if chart::is_chart_file(file) {
            Some(Self::Chart(folder))
        } else if kustomization::is_file(file) {
            Some(Self::Overlay(folder))
        } else if file.extension()? == "tgz" {
            Some(Self::Chart(file.to_owned()))
        } else {
            None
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
            Self::Chart(chart) => (chart.clone(), helm_template(chart, helm).map(Content::Helm)),
            Self::Overlay(folder) => {
                let file = kustomization::file_in(folder).unwrap_or(folder.clone());
                (
                    tidy(&file),
                    kustomize::build(folder).map(Content::Kustomize),
                )
            }
        };
        let content = content.map_err(|cause| Problem::in_file(path.display(), cause))?;
        Ok(Source {
            path: path.into(),
            named: true,
            kustomize_role: None,
            content,
        })
    }
}

fn helm_template(chart: &Path, options: &HelmOptions) -> Result<String, String> {
    let mut helm = Command::new("helm");
    // An absolute path, which helm cannot take for a flag or for a chart in a repository.
    helm.arg("template").arg(real(chart));
    // Otherwise helm would take the namespace from the kubeconfig of whoever runs the check.
    let namespace = options.namespace.as_deref().unwrap_or("default");
    helm.args(["--namespace", namespace]);
    if let Some(version) = options.kube_version {
        helm.args(["--kube-version", &format!("{version}.0")]);
    }
    for file in &options.values {
        helm.arg("--values").arg(file);
    }
    for assignment in &options.set {
        helm.args(["--set", assignment]);
    }
    let missing =
        "this is a Helm chart, and `helm` is not on the PATH; install it, or pass --no-render";
    program::output(&mut helm)?.ok_or_else(|| missing.into())
}
