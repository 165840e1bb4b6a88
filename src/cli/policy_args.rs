//! The flags that say which rules run.

use std::io::{self, Write};
use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::time::Duration;

use clap::Args;

use super::signature_args::SignatureArgs;
use crate::bundle::{self, Verification};
use crate::config::{self, Config, DEFAULT_FILE, Pack};
use crate::engine::{Engine, Options, Policies};
use crate::manifest::read_text;
use crate::model::{KubeVersion, Problem, limits};
use crate::placement::Platform;
use crate::report::configuration_notice;

#[derive(Args, Clone, Debug, Default)]
#[command(next_help_heading = "Policies")]
pub struct PolicyArgs {
    /// Your own policies: a file, a folder, a bundle.tar.gz or oci://REGISTRY/NAME:TAG; repeat for
    /// several
    #[arg(short, long, value_name = "PATH")]
    pub policy: Vec<String>,

    /// JSON or YAML that policies see under `data`; repeat for several
    #[arg(short, long, value_name = "PATH")]
    pub data: Vec<String>,

    /// Leave out the built-in rules
    #[arg(long)]
    pub no_builtin: bool,

    /// The configuration [default: the nearest moorline.yaml, up to the repository's root]
    #[arg(long, value_name = "FILE")]
    pub config: Option<PathBuf>,

    /// The environment that all of this run belongs to, for exceptions and baselines [default: by
    /// each file's path]
    #[arg(long, value_name = "NAME")]
    pub environment: Option<String>,

    /// Run only this rule; repeat for several
    #[arg(long, value_name = "ID", value_delimiter = ',')]
    pub rule: Vec<String>,

    /// Of your own policies, run only this package; `*` is a wildcard
    #[arg(long, value_name = "NAME", value_delimiter = ',')]
    pub package: Vec<String>,

    /// Give your packages all objects at once, as `conftest --combine` does, unless their METADATA
    /// says otherwise
    #[arg(long)]
    pub combine: bool,

    /// Give your policies each file's object as admission would see it, with the API server's
    /// defaults
    #[arg(long)]
    pub server_defaults: bool,

    /// The version of Kubernetes to judge for, such as the one that you are upgrading to [default:
    /// that of the cluster or the snapshot]
    #[arg(long, value_name = "X.Y")]
    pub kube_version: Option<KubeVersion>,

    /// Judge for a cluster of this kind; `windows` and `arm64` say that such nodes are mixed in.
    /// Repeat for several [default: what the Nodes show]
    #[arg(long, value_name = "NAME", value_delimiter = ',')]
    pub platform: Vec<Platform>,

    /// Also run this set of built-in rules
    #[arg(long, value_name = "NAME", value_delimiter = ',')]
    pub pack: Vec<Pack>,

    /// How long one rule may take on one object [default: 2s; in whatif, 60s]
    #[arg(long, value_name = "DURATION", value_parser = duration)]
    pub eval_timeout: Option<Duration>,

    #[command(flatten)]
    pub signatures: SignatureArgs,
}

pub fn duration(text: &str) -> Result<Duration, String> {
    let span: jiff::SignedDuration = text
        .parse()
        .map_err(|_| "write it as 500ms, 30s, 5m or 1h")?;
    Duration::try_from(span)
        .ok()
        .filter(|span| !span.is_zero())
        .ok_or_else(|| "it must be above zero".to_owned())
}

/// A duration from `least` to `most`, which are written as a user would.
pub fn duration_between(text: &str, least: &str, most: &str) -> Result<Duration, String> {
    let allowed = duration(least)?..=duration(most)?;
    Some(duration(text)?)
        .filter(|span| allowed.contains(span))
        .ok_or_else(|| format!("it must be from {least} to {most}"))
}

/// The flags laid over the configuration.
pub struct Settled {
    pub config: Config,
    pub config_file: Option<PathBuf>,
    pub policies: Vec<String>,
    pub data: Vec<String>,
    pub verification: Option<Verification>,
    pub options: Options,
}

impl PolicyArgs {
    /// The one that was named, or else the nearest.
    pub fn config_file(&self) -> Option<PathBuf> {
        self.config.clone().or_else(config::find)
    }

    /// Names the configuration if it was found above the working directory, or a misnamed one.
    pub fn config_notice(&self) -> Option<String> {
        let Some(file) = self.config_file() else {
            return self.misnamed_config_notice();
        };
        let is_from_above = self.is_from_above(&file);
        is_from_above.then(|| configuration_notice(&file.to_string_lossy()))
    }

    /// For a file that was probably meant as the configuration.
    pub fn misnamed_config_notice(&self) -> Option<String> {
        let mut names = ["moorline.yml", ".moorline.yaml", ".moorline.yml"].into_iter();
        let name = names.find(|name| Path::new(name).is_file())?;
        let notice =
            format!("{name} is not read; name it {DEFAULT_FILE}, or give it with --config");
        self.config_file().is_none().then_some(notice)
    }

    /// For a command that writes no report, which would hold that notice.
    pub fn print_config_notice(&self) {
        if let Some(notice) = self.config_notice() {
            writeln!(io::stderr(), "note: {notice}").ok();
        }
    }

    fn is_from_above(&self, config_file: &Path) -> bool {
        self.config.is_none() && config_file != DEFAULT_FILE
    }

    pub fn settle(&self) -> Result<Settled, Problem> {
        let config_file = self.config_file();
        let mut config = match &config_file {
            Some(file) => Config::parse(&file.display().to_string(), &read_text(file)?)?,
            None => Config::default(),
        };
        config.is_from_above = config_file.iter().any(|file| self.is_from_above(file));
        if let Some(name) = &self.environment {
            let given = config.give_environment(name);
            given.map_err(|cause| Problem::new(format!("--environment: {cause}")))?;
        }
        config.server_defaults |= self.server_defaults;
        config.cluster.version = self.kube_version.or(config.cluster.version);
        config.cluster.platforms.extend(&self.platform);
        config.packs.extend(&self.pack);
        let folder = config_file
            .as_deref()
            .and_then(Path::parent)
            .unwrap_or(Path::new(""));
        let options = Options {
            builtin: !self.no_builtin && config.builtin.unwrap_or(true),
            rules: self.rule.clone(),
            packages: if self.package.is_empty() {
                config.packages.clone()
            } else {
                self.package.clone()
            },
            combine: self.combine,
            time_limit: self.eval_timeout.unwrap_or(limits::EVALUATION_TIME),
            ..Options::default()
        };
        Ok(Settled {
            policies: locations(folder, &config.policies, &self.policy),
            data: locations(folder, &config.data, &self.data),
            verification: self.signatures.verification()?,
            options,
            config,
            config_file,
        })
    }

    /// For a command that judges only what a cluster hands it.
    pub fn settle_for_cluster(&self) -> Result<Settled, Problem> {
        let mut settled = self.settle()?;
        settled.options.judges_files = false;
        Ok(settled)
    }

    pub fn load(&self) -> Result<Arc<Engine>, Vec<Problem>> {
        self.settle()?.load()
    }
}

/// Those of the configuration, which are relative to its folder, and then those of the flags.
fn locations(folder: &Path, configured: &[String], given: &[String]) -> Vec<String> {
    let mut locations = Vec::new();
    for location in configured {
        if location.contains("://") {
            locations.push(location.clone());
        } else {
            locations.push(folder.join(location).display().to_string());
        }
    }
    locations.extend_from_slice(given);
    locations
}

impl Settled {
    pub fn read(&self) -> Result<Policies, Vec<Problem>> {
        let mut policies = bundle::read(&self.policies, &self.data, self.verification.as_ref())?;
        policies.sources.extend(self.config_file.clone());
        Ok(policies)
    }

    pub fn load(self) -> Result<Arc<Engine>, Vec<Problem>> {
        Engine::load(self.read()?, self.config, &self.options).map(Arc::new)
    }
}
