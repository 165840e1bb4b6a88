//! The flags that say how paths become manifests.

use std::path::{Path, PathBuf};

use clap::Args;

use crate::config::{Chart, Config};
use crate::engine::{definition_kind, served_api_versions};
use crate::gitops::{self, Repositories};
use crate::inventory::{Inventory, Needs};
use crate::manifest::helm::{HelmOptions, Library, Release, Values};
use crate::manifest::paths::real;
use crate::manifest::{Discovery, Found, Package, Rendering, Source, chart};
use crate::model::{FieldPath, Problem};

#[derive(Args, Debug)]
#[command(next_help_heading = "Helm, Kustomize and GitOps")]
pub struct RenderArgs {
    /// Also render the charts and overlays that are met in folders, and what Flux and Argo CD
    /// deploy
    #[arg(long)]
    render: bool,

    /// Render nothing: read a chart or an overlay as a plain folder
    #[arg(long, conflicts_with_all = ["render", "values", "set", "charts", "pull"])]
    no_render: bool,

    /// A values file for Helm
    #[arg(long, value_name = "FILE")]
    values: Vec<PathBuf>,

    /// A value for Helm
    #[arg(long, value_name = "KEY=VALUE")]
    set: Vec<String>,

    /// An API that Helm is told the cluster has, as GROUP/VERSION or GROUP/VERSION/KIND
    #[arg(long, value_name = "API", value_delimiter = ',')]
    api_versions: Vec<String>,

    /// A folder of charts from elsewhere, packed or not, for releases and dependencies
    #[arg(long, value_name = "FOLDER")]
    charts: Vec<PathBuf>,

    /// Pull the charts that --charts lacks, and keep them there
    #[arg(long)]
    pull: bool,
}

/// What the rest of the command line says about the files and their cluster.
pub struct Setting<'a> {
    pub config: &'a Config,
    pub cluster: &'a Inventory,
    pub namespace: Option<String>,
    /// A walk passes over these.
    pub own_files: Vec<PathBuf>,
}

impl RenderArgs {
    /// The values files for Helm.
    pub fn values(&self) -> &[PathBuf] {
        &self.values
    }

    /// Helm is told of the cluster's custom resources, whichever rules run.
    pub fn needs(&self, of_rules: &Needs) -> Needs {
        let mut needs = of_rules.clone();
        if self.render {
            needs.add_optional([definition_kind()]);
        }
        needs
    }

    /// What to read, with all that is to be rendered rendered.
    pub fn discover(&self, paths: &[PathBuf], setting: Setting) -> Result<Found, Problem> {
        let config = setting.config;
        let rendering = match (self.render, self.no_render) {
            (true, _) => Rendering::All,
            (_, true) => Rendering::Never,
            _ => Rendering::Named,
        };
        let mut own_files = [&setting.own_files[..], &self.values].concat();
        let values = config.render.charts.iter().flat_map(|chart| &chart.values);
        own_files.extend(values.map(|file| config.path_to(file)));
        let discovery = Discovery {
            rendering,
            own_files,
        };
        let mut found = discovery.find(paths);
        let mut has_chart = found.packages.iter().any(Package::is_chart);
        if found.packages.is_empty() && !self.render {
            return Ok(self.requiring_chart(found, has_chart));
        }

        found.packages = as_configured(found.packages, config)?;
        let repositories = Repositories::new(paths, &config.render.repository_urls);
        let repositories = self.render.then_some(&repositories);
        let found = gitops::render(found, &self.helm(setting)?, repositories);
        has_chart |= found.all_sources().any(Source::is_helm_output);
        Ok(self.requiring_chart(found, has_chart))
    }

    fn requiring_chart(&self, mut found: Found, has_chart: bool) -> Found {
        let has_values = !self.values.is_empty() || !self.set.is_empty();
        if has_values && !has_chart {
            let message = "--values and --set need a Helm chart, and no path is one";
            found.errors.push(Problem::new(message));
        }
        found
    }

    fn helm(&self, setting: Setting) -> Result<HelmOptions, Problem> {
        let Setting {
            config, cluster, ..
        } = setting;
        let version = config.cluster.version.or(cluster.version());
        let mut api_versions = served_api_versions(version, config, cluster);
        api_versions.extend_from_slice(&config.render.api_versions);
        api_versions.extend_from_slice(&self.api_versions);
        let mut folders = self.charts.clone();
        folders.extend(
            config
                .render
                .chart_folders
                .iter()
                .map(|it| config.path_to(it)),
        );
        Ok(HelmOptions {
            values: values(&self.values, &self.set),
            namespace: setting.namespace,
            kube_version: version.map(|version| format!("{version}.0")),
            api_versions,
            library: Library::open(&folders, self.pull)?,
        })
    }
}

fn values(files: &[PathBuf], assignments: &[String]) -> Vec<Values> {
    let assignments = assignments.iter().cloned();
    let flags = assignments.map(|assignment| Values::flag("--set", assignment, None));
    files
        .iter()
        .map(|it| Values::file(it))
        .chain(flags)
        .collect()
}

/// A chart that the configuration lists is rendered once for each of its entries.
fn as_configured(packages: Vec<Package>, config: &Config) -> Result<Vec<Package>, Problem> {
    let mut entries = Vec::new();
    for (index, entry) in config.render.charts.iter().enumerate() {
        let path = real(&config.path_to(&entry.path));
        if !chart::is_chart(&path) && !path.is_file() {
            let field = FieldPath::of(&["render", "charts"])
                .index(index)
                .key("path");
            return Err(config.problem(&field, format!("no chart is at `{}`", entry.path)));
        }
        entries.push((path, entry));
    }
    let mut all = Vec::new();
    for package in packages {
        let path = real(package.path());
        let own = entries.iter().filter(|(chart, _)| *chart == path);
        let own = Vec::from_iter(own.map(|(_, it)| configured(package.path(), it, config)));
        if own.is_empty() {
            all.push(package);
        }
        all.extend(own);
    }
    Ok(all)
}

fn configured(chart: &Path, entry: &Chart, config: &Config) -> Package {
    let files = Vec::from_iter(entry.values.iter().map(|file| config.path_to(file)));
    Package::Chart {
        release: Box::new(Release {
            name: entry.release_name.clone(),
            namespace: entry.namespace.clone(),
            values: values(&files, &entry.set),
            ..Release::of(chart)
        }),
        configured: Some(entry.environment.clone()),
    }
}

/// Without a path, a command reads what is piped in, or else the current folder. So
/// `helm template | moorline check` does not judge that folder and pass.
pub fn paths_or_default(paths: &[PathBuf]) -> Vec<PathBuf> {
    match paths {
        [] if is_piped_into() => vec![PathBuf::from("-")],
        [] => vec![PathBuf::from(".")],
        given => given.to_vec(),
    }
}

#[cfg(unix)]
fn is_piped_into() -> bool {
    use std::os::fd::AsFd;
    use std::os::unix::fs::FileTypeExt;
    let stdin = std::io::stdin()
        .as_fd()
        .try_clone_to_owned()
        .and_then(|stdin| std::fs::File::from(stdin).metadata());
    stdin.is_ok_and(|stdin| stdin.is_file() || stdin.file_type().is_fifo())
}

#[cfg(not(unix))]
fn is_piped_into() -> bool {
    !std::io::IsTerminal::is_terminal(&std::io::stdin())
}
