//! The flags that say how paths become manifests.

use std::path::PathBuf;

use clap::Args;

use crate::manifest::{Discovery, Found, HelmOptions, Package, Rendering};
use crate::model::Problem;

#[derive(Args, Debug)]
#[command(next_help_heading = "Helm and Kustomize")]
pub struct RenderArgs {
    /// Also render the charts and overlays that are met in folders
    #[arg(long)]
    render: bool,

    /// Render nothing: read a chart or an overlay as a plain folder
    #[arg(long, conflicts_with_all = ["render", "values", "set"])]
    no_render: bool,

    /// A values file for Helm
    #[arg(long, value_name = "FILE")]
    values: Vec<PathBuf>,

    /// A value for Helm
    #[arg(long, value_name = "KEY=VALUE")]
    set: Vec<String>,
}

impl RenderArgs {
    /// The values files for Helm.
    pub fn values(&self) -> &[PathBuf] {
        &self.values
    }

    /// What to read and what to render. A walk passes over `own_files`.
    pub fn discover(
        &self,
        paths: &[PathBuf],
        mut own_files: Vec<PathBuf>,
        namespace: &Option<String>,
    ) -> (Found, HelmOptions) {
        let Self {
            render,
            no_render,
            values,
            set,
        } = self;
        let rendering = match (render, no_render) {
            (true, _) => Rendering::All,
            (_, true) => Rendering::Never,
            _ => Rendering::Named,
        };
        own_files.extend_from_slice(values);
        let mut found = Discovery {
            rendering,
            own_files,
        }
        .find(paths);
        let has_values = !values.is_empty() || !set.is_empty();
        if has_values && !found.packages.iter().any(Package::is_chart) {
            found.errors.push(Problem::new(
                "--values and --set need a Helm chart, and no path is one",
            ));
        }
        (
            found,
            HelmOptions {
                values: values.clone(),
                set: set.clone(),
                namespace: namespace.clone(),
                kube_version: None,
            },
        )
    }
}

/// `helm template | moorline check` must not judge the current folder and pass.
#[cfg(unix)]
pub fn is_piped_into() -> bool {
    use std::os::fd::AsFd;
    use std::os::unix::fs::FileTypeExt;
    let stdin = std::io::stdin()
        .as_fd()
        .try_clone_to_owned()
        .and_then(|stdin| std::fs::File::from(stdin).metadata());
    stdin.is_ok_and(|stdin| stdin.is_file() || stdin.file_type().is_fifo())
}

#[cfg(not(unix))]
pub fn is_piped_into() -> bool {
    !std::io::IsTerminal::is_terminal(&std::io::stdin())
}
