//! `moorline serve`.

use std::net::SocketAddr;
use std::num::NonZeroUsize;
use std::path::PathBuf;
use std::time::Duration;

use anyhow::Context;
use clap::Args;

use super::cluster_args::ClusterArgs;
use super::failure::Problems;
use super::logging::LogFormat;
use super::policy_args::{PolicyArgs, duration};
use crate::audit::{self, Scope};
use crate::engine::{Engine, Policies};
use crate::model::Problem;
use crate::model::limits::STACK_BYTES;
use crate::webhook::{
    Admission, Audit, Certificates, Cluster, Inputs, InventorySource, Managed, Mode, OnError,
    Registration, Reloader, Webhook,
};

const EXAMPLES: &str = "\
Examples:
  moorline serve --tls-cert tls.crt --tls-key tls.key                          against the cluster of your kubeconfig
  moorline serve --tls-cert tls.crt --tls-key tls.key --inventory nodes.yaml   with no cluster at all

`moorline install` prints the manifests that run this in a cluster.";

#[derive(Args, Debug)]
#[command(after_help = EXAMPLES)]
pub struct ServeArgs {
    /// The address to serve /validate, /healthz, /readyz and /metrics on
    #[arg(long, value_name = "ADDR", default_value = "127.0.0.1:8443", value_parser = address)]
    listen: SocketAddr,

    #[command(flatten)]
    admission: AdmissionArgs,

    /// Take the inventory from a file, a folder or a snapshot, and use no cluster
    #[arg(long, value_name = "PATH", conflicts_with_all = ["tls_secret", "audit_interval", "kubeconfig", "context"])]
    inventory: Vec<PathBuf>,

    /// How often to look for changes to policy, configuration, inventory and certificate files
    #[arg(long, value_name = "DURATION", default_value = "2s", value_parser = duration)]
    poll: Duration,

    /// How often to ask a registry for a new revision of a bundle
    #[arg(long, value_name = "DURATION", default_value = "1m", value_parser = duration)]
    bundle_poll: Duration,

    /// How long to keep taking requests after SIGTERM
    #[arg(long, value_name = "DURATION", default_value = "5s", value_parser = duration)]
    drain_delay: Duration,

    /// How many requests to evaluate at once [default: one for each CPU]
    #[arg(long, value_name = "N")]
    threads: Option<NonZeroUsize>,

    /// The form of log lines [default: text on a terminal, otherwise json]
    #[arg(long, value_enum, value_name = "FORMAT")]
    log_format: Option<LogFormat>,

    #[command(flatten)]
    cluster: ClusterArgs,

    #[command(flatten)]
    tls: TlsArgs,

    #[command(flatten)]
    policies: PolicyArgs,
}

/// The flags that `install` hands on to `serve`.
#[derive(Args, Debug)]
pub struct AdmissionArgs {
    /// What an error does to a request
    #[arg(long, value_enum, default_value_t)]
    pub mode: Mode,

    /// What a rule that fails or runs out of time does to a request
    #[arg(long, value_enum, value_name = "ACTION", default_value_t)]
    pub on_error: OnError,

    /// A user to trust as a built-in controller: to make pods of judged workloads, and to change Nodes
    #[arg(long, value_name = "USER")]
    pub controller: Vec<String>,

    /// Also audit the cluster this often, and show the counts as metrics
    #[arg(long, value_name = "DURATION", value_parser = duration)]
    pub audit_interval: Option<Duration>,
}

#[derive(Args, Debug)]
#[command(next_help_heading = "Certificate")]
struct TlsArgs {
    /// Your own certificate chain, in PEM form
    #[arg(
        long,
        value_name = "FILE",
        requires = "tls_key",
        required_unless_present = "tls_secret"
    )]
    tls_cert: Option<PathBuf>,

    /// Its key
    #[arg(long, value_name = "FILE", requires = "tls_cert")]
    tls_key: Option<PathBuf>,

    /// Or issue and renew a certificate, kept in this Secret
    #[arg(long, value_name = "NAMESPACE/NAME", value_parser = qualified, conflicts_with = "tls_cert", requires = "tls_name")]
    tls_secret: Option<(String, String)>,

    /// A DNS name or address for that certificate; repeat for several
    #[arg(long, value_name = "NAME", requires = "tls_secret", value_parser = server_name)]
    tls_name: Vec<String>,

    /// The ValidatingWebhookConfiguration. Its caBundle is kept up to date with --tls-secret
    #[arg(long, value_name = "NAME", default_value = "moorline")]
    tls_registration: String,

    /// How long it is valid; it is renewed when a third is left
    #[arg(long, value_name = "DURATION", default_value = "2160h", value_parser = lifetime, requires = "tls_secret")]
    tls_lifetime: Duration,
}

impl ServeArgs {
    pub fn log_format(&self) -> LogFormat {
        self.log_format.unwrap_or_else(LogFormat::for_stderr)
    }
}

fn address(text: &str) -> Result<SocketAddr, &'static str> {
    let whole = if text.starts_with(':') {
        format!("[::]{text}")
    } else {
        text.replace("localhost:", "127.0.0.1:")
    };
    whole
        .parse()
        .map_err(|_| "write it as 127.0.0.1:8443, [::]:8443 or :8443")
}

fn qualified(text: &str) -> Result<(String, String), &'static str> {
    match text.split('/').collect::<Vec<_>>()[..] {
        [namespace, name] if !namespace.is_empty() && !name.is_empty() => {
            Ok((namespace.into(), name.into()))
        }
        _ => Err("write it as NAMESPACE/NAME"),
    }
}

fn server_name(text: &str) -> Result<String, &'static str> {
    rustls::pki_types::ServerName::try_from(text)
        .map(|_| text.to_owned())
        .map_err(|_| "it is no DNS name or address")
}

fn lifetime(text: &str) -> Result<Duration, String> {
    let allowed = Duration::from_secs(10)..=Duration::from_hours(87_600);
    Some(duration(text)?)
        .filter(|span| allowed.contains(span))
        .ok_or("it must be from 10s to 87600h".into())
}

impl TlsArgs {
    fn certificates(self, cluster: Option<Cluster>) -> Certificates {
        let Self {
            tls_name: names,
            tls_registration: registration,
            tls_lifetime: lifetime,
            ..
        } = self;
        match self.tls_secret.zip(cluster) {
            Some(((namespace, secret), cluster)) => Certificates::Managed(Managed {
                cluster,
                namespace,
                secret,
                names,
                registration,
                lifetime,
            }),
            None => Certificates::Files {
                certificate: self.tls_cert.unwrap_or_default(),
                key: self.tls_key.unwrap_or_default(),
            },
        }
    }
}

pub fn run(args: ServeArgs) -> anyhow::Result<u8> {
    let mut background = tokio::runtime::Builder::new_multi_thread();
    background
        .worker_threads(1)
        .thread_stack_size(STACK_BYTES)
        .thread_name("cluster")
        .enable_all();
    // Snapshots are built on these. Each has a heap of its own, and a busy machine would start dozens.
    background.max_blocking_threads(2);
    // Never dropped: other threads use it until the process ends.
    let background = &*Box::leak(Box::new(background.build()?));
    let connect = || {
        let connection = background.block_on(args.cluster.connect())?;
        Ok::<_, Problem>(Cluster {
            connection,
            runtime: background.handle().clone(),
        })
    };
    let AdmissionArgs {
        mode,
        on_error,
        controller,
        audit_interval,
    } = args.admission;
    let uses_cluster = args.tls.tls_secret.is_some() || audit_interval.is_some();
    let looks_up = || {
        args.policies
            .load()
            .map(|engine| !engine.needs().kinds().is_empty())
            .map_err(Problems)
    };
    let cluster = match args.inventory.is_empty().then(connect) {
        // Policies that look nothing up can be served with no cluster.
        Some(Err(_))
            if !uses_cluster
                && args.cluster.kubeconfig.is_none()
                && args.cluster.context.is_none()
                && !looks_up()? =>
        {
            None
        }
        connected => connected
            .transpose()
            .context("serve needs a cluster, or --inventory")?,
    };
    let origin = cluster.clone().map_or(
        InventorySource::Files(args.inventory),
        InventorySource::Cluster,
    );
    let read = Box::new(move |with_remote| read(&args.policies, with_remote));
    let reloader = Reloader::new(read, origin, args.poll, args.bundle_poll).map_err(Problems)?;
    let audit = audit_interval.zip(cluster.clone()).map(
        |(
            interval,
            Cluster {
                connection,
                runtime,
            },
        )| {
            let run = move |engine: &Engine| {
                runtime.block_on(audit::run(&connection, engine, &Scope::default()))
            };
            Audit {
                interval,
                run: Box::new(run),
            }
        },
    );
    let webhook = Webhook {
        listen: args.listen,
        registration: Registration {
            name: args.tls.tls_registration.clone(),
            cluster: cluster.clone(),
        },
        certificates: args.tls.certificates(cluster),
        admission: Admission {
            mode,
            on_error,
            controllers: controller,
        },
        threads: args
            .threads
            .map_or_else(rayon::current_num_threads, NonZeroUsize::get),
        drain_delay: args.drain_delay,
        audit,
    };
    webhook.run(reloader).map(|()| 0)
}

fn read(args: &PolicyArgs, with_remote: bool) -> Result<Inputs, Vec<Problem>> {
    let mut settled = args.settle()?;
    settled.options.suspend_slow_rules = false;
    for paths in [&mut settled.policies, &mut settled.data] {
        paths.retain(|path| with_remote || !path.contains("://"));
    }
    // Canonical paths differ between replicas, and after a symlink swap that changed nothing.
    let policies = Policies {
        files: Default::default(),
        ..settled.read()?
    };
    Ok(Inputs {
        policies,
        config: settled.config,
        options: settled.options,
    })
}
