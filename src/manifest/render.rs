//! Charts and overlays, which the real `helm` and `kustomize` turn into sources.

use std::path::{Path, PathBuf};
use std::sync::Arc;

use super::helm::{HelmOptions, Release};
use super::paths::tidy;
use super::route::{Maker, Route};
use super::source::Source;
use super::{chart, kustomization, kustomize};
use crate::model::Problem;

/// Something that a program turns into manifests.
#[derive(Clone, Debug)]
pub enum Package {
    Chart {
        release: Box<Release>,
        /// Set if the configuration lists the chart, with the name of its entry.
        configured: Option<Option<String>>,
    },
    Overlay(PathBuf),
}

/// What is deployed together, and so shares an inventory: a chart, an overlay, or all that Flux or
/// Argo CD puts in one cluster.
#[derive(Debug)]
pub struct Rendered {
    pub sources: Vec<Source>,
}

impl Rendered {
    pub fn name(&self) -> Option<String> {
        Some(self.sources.first()?.route.as_ref()?.name())
    }
}

impl Package {
    pub(super) fn chart(chart: &Path) -> Self {
        Self::Chart {
            release: Box::new(Release::of(chart)),
            configured: None,
        }
    }

    pub(super) fn of_folder(folder: &Path) -> Option<Self> {
        if chart::is_chart(folder) {
            return Some(Self::chart(folder));
        }
        kustomization::file_in(folder).map(|_| Self::Overlay(folder.to_owned()))
    }

    pub(super) fn of_file(file: &Path) -> Option<Self> {
        let folder = tidy(file.parent()?);
        if chart::is_chart_file(file) {
            Some(Self::chart(&folder))
        } else if kustomization::is_file(file) {
            Some(Self::Overlay(folder))
        } else {
            chart::is_archive(file).then(|| Self::chart(file))
        }
    }

    pub fn path(&self) -> &Path {
        match self {
            Self::Chart { release, .. } => &release.chart,
            Self::Overlay(path) => path,
        }
    }

    pub fn is_chart(&self) -> bool {
        matches!(self, Self::Chart { .. })
    }

    pub fn is_configured(&self) -> bool {
        matches!(
            self,
            Self::Chart {
                configured: Some(_),
                ..
            }
        )
    }

    fn environment(&self) -> Option<&str> {
        match self {
            Self::Chart { configured, .. } => configured.as_ref()?.as_deref(),
            Self::Overlay(_) => None,
        }
    }

    pub fn route(&self, helm: &HelmOptions) -> Route {
        let mut route = Route {
            paths: vec![self.path().to_owned()],
            cluster: self.environment().map(str::to_owned),
            ..Route::default()
        };
        match self {
            Self::Chart { release, .. } => route.paths.extend(release.values_files(helm)),
            Self::Overlay(_) => route.maker = Maker::Kustomize,
        }
        route
    }

    /// The chart, or the overlay's kustomization file.
    fn defining_path(&self) -> PathBuf {
        match self {
            Self::Chart { release, .. } => release.chart.clone(),
            Self::Overlay(folder) => {
                tidy(&kustomization::file_in(folder).unwrap_or(folder.clone()))
            }
        }
    }

    pub fn render(&self, helm: &HelmOptions) -> Result<Source, Problem> {
        let path = self.defining_path();
        let source = match self {
            Self::Chart { release, .. } => {
                let output = release.clone().render(helm);
                output.map(|output| Source::of_helm(&path, output))
            }
            Self::Overlay(folder) => {
                kustomize::build(folder).map(|build| Source::of_kustomize(&path, build))
            }
        };
        let mut source = source.map_err(|it| Problem::in_file(path.display(), it.cause()))?;
        source.route = Some(Arc::new(self.route(helm)));
        Ok(source)
    }
}
