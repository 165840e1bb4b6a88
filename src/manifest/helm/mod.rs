//! Renders a chart with the real `helm`, and traces what it prints back to the values.

mod dependencies;
mod library;
mod post_render;
mod trace;
mod values;
mod versions;

use std::path::{Path, PathBuf};
use std::process::Command;
use std::sync::{Arc, OnceLock};

pub use library::{ChartReference, Library};
pub use post_render::post_render;
pub use values::{Values, merged};

use super::failure::Failure;
use super::paths::{real, tidy};
use super::program;
use super::spot::{Locate, Spot};
use crate::model::{FieldPath, Value};
use trace::Tracer;

/// What holds for every chart of a run.
#[derive(Debug, Default)]
pub struct HelmOptions {
    /// From the command line, for the charts that are the user's own.
    pub values: Vec<Values>,
    pub namespace: Option<String>,
    /// Charts choose their API versions by these two.
    pub kube_version: Option<String>,
    pub api_versions: Vec<String>,
    pub library: Library,
}

/// A chart, and what it is installed with.
#[derive(Clone, Debug, Default)]
pub struct Release {
    pub chart: PathBuf,
    pub name: Option<String>,
    pub namespace: Option<String>,
    /// Later ones win.
    pub values: Vec<Values>,
    pub kube_version: Option<String>,
    /// Beside those of the run.
    pub api_versions: Vec<String>,
    pub flags: Vec<String>,
    /// For a chart from elsewhere, whose templates the user cannot change: its file, and what
    /// names it there.
    pub named_by: Option<(Arc<Path>, Arc<dyn Locate>)>,
}

#[derive(Debug)]
pub struct Output {
    pub text: String,
    release: Release,
    tracer: OnceLock<Tracer>,
}

impl Release {
    pub fn of(chart: &Path) -> Self {
        Self {
            chart: chart.to_owned(),
            ..Self::default()
        }
    }

    /// Those that are files on disk, the command line's included.
    pub fn values_files(&self, options: &HelmOptions) -> Vec<PathBuf> {
        let given = options.values.iter().filter(|_| self.named_by.is_none());
        let files = self.values.iter().chain(given).filter_map(Values::path);
        files
            .filter(|it| it.is_file())
            .map(Path::to_owned)
            .collect()
    }

    pub fn render(mut self, options: &HelmOptions) -> Result<Output, Failure> {
        if self.named_by.is_none() {
            self.values.extend_from_slice(&options.values);
        }
        let scratch = tempfile::tempdir()?;
        let chart = dependencies::complete(&self.chart, &options.library, scratch.path())?;
        let mut helm = Command::new("helm");
        helm.arg("template").args(&self.flags);
        // Helm would fetch whatever a chart's schema refers to.
        let is_from_elsewhere = self.named_by.is_some() || chart != self.chart;
        if is_from_elsewhere && !options.library.may_pull() {
            helm.arg("--skip-schema-validation");
        }
        // Otherwise helm would take the namespace from the kubeconfig of whoever runs the check.
        let namespace = self.namespace.as_ref().or(options.namespace.as_ref());
        helm.args(["--namespace", namespace.map_or("default", String::as_str)]);
        if let Some(version) = self.kube_version.as_ref().or(options.kube_version.as_ref()) {
            helm.args(["--kube-version", version]);
        }
        for api_version in options.api_versions.iter().chain(&self.api_versions) {
            helm.args(["--api-versions", api_version]);
        }
        for (index, values) in self.values.iter().enumerate() {
            helm.args(values.arguments(&scratch.path().join(format!("{index}.yaml")))?);
        }
        // An absolute path, which helm cannot take for a chart in a repository.
        helm.arg("--").args(&self.name).arg(real(&chart));
        Ok(Output {
            text: program::helm(&mut helm)?,
            release: self,
            tracer: OnceLock::new(),
        })
    }
}

impl Output {
    /// The chart, unless it is from elsewhere.
    pub(super) fn own_chart(&self) -> Option<&Path> {
        let release = &self.release;
        release.named_by.is_none().then_some(&*release.chart)
    }

    /// The file that stands for a template, which Helm names from the chart's folder down.
    pub(super) fn file_of(&self, template: &str) -> Arc<Path> {
        match &self.release.named_by {
            Some((file, _)) => file.clone(),
            None => tidy(&self.release.chart.join(template)).into(),
        }
    }

    /// Where a field's value is set, if that can be told.
    pub(super) fn trace(&self, template: &Path, object: &Value, path: &FieldPath) -> Option<Spot> {
        let release = &self.release;
        let tracer = self
            .tracer
            .get_or_init(|| Tracer::new(self.own_chart(), &release.values));
        let template = template.strip_prefix(&release.chart).unwrap_or(template);
        tracer.trace(template, object, path).or_else(|| {
            let (_, reference) = release.named_by.as_ref()?;
            reference.locate(&FieldPath::default())
        })
    }
}
