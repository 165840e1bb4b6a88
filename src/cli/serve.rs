//! `moorline serve`: its flags, and the webhook that they describe.

use std::net::SocketAddr;
use std::num::NonZeroUsize;
use std::path::PathBuf;
use std::time::Duration;

use anyhow::Context;
use clap::Args;
use tokio::runtime::{Builder, Handle};

use super::admission_args::{AdmissionArgs, ClientArgs};
use super::audit::namespace;
use super::cluster_args::ClusterArgs;
use super::failure::Problems;
use super::logging::LogFormat;
use super::policy_args::{PolicyArgs, duration, duration_between};
use super::tls_args::TlsArgs;
use crate::audit::{self, Scope};
use crate::engine::{Engine, Policies};
use crate::model::Problem;
use crate::model::limits::STACK_BYTES;
use crate::report::policy_report::ReportApi;
use crate::webhook::{
    Admission, Audit, Clients, Cluster, Inputs, InventorySource, Leases, Publish, Registration,
    Reloader, Webhook,
};

const EXAMPLES: &str = "\
Examples:
  Against the cluster of your kubeconfig:
    moorline serve --tls-cert tls.crt --tls-key tls.key
  With no cluster at all:
    moorline serve --tls-cert tls.crt --tls-key tls.key --inventory nodes.yaml

`moorline install` prints the manifests that run this in a cluster.";

#[derive(Args, Debug)]
#[command(after_help = EXAMPLES)]
pub struct ServeArgs {
    /// The address to serve /validate, /mutate, /healthz, /readyz and /metrics on
    #[arg(long, value_name = "ADDR", default_value = "127.0.0.1:8443", value_parser = address)]
    listen: SocketAddr,

    #[command(flatten)]
    admission: AdmissionArgs,

    /// Take the inventory from a file, a folder or a snapshot, and use no cluster
    #[arg(long, value_name = "PATH")]
    #[arg(conflicts_with_all = ["tls_secret", "audit_interval", "kubeconfig", "context"])]
    #[arg(conflicts_with_all = ["policy_objects", "reports"])]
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
    clients: ClientArgs,

    #[command(flatten)]
    leases: LeaseArgs,

    #[command(flatten)]
    policies: PolicyArgs,
}

#[derive(Args, Debug)]
#[command(next_help_heading = "Leases (held only where replicas need a leader)")]
struct LeaseArgs {
    /// Where each replica keeps its Lease [default: the namespace of --tls-secret, or else of the
    /// service account or the kubeconfig's context]
    #[arg(long, value_name = "NAME", value_parser = namespace)]
    lease_namespace: Option<String>,

    /// How long a silent replica counts as alive; it renews its Lease four times as often
    #[arg(long, value_name = "DURATION", default_value = "1m", value_parser = lease_duration)]
    lease_duration: Duration,
}

impl ServeArgs {
    pub fn log_format(&self) -> LogFormat {
        self.log_format.unwrap_or_else(LogFormat::for_stderr)
    }

    fn inventory_source(&self, runtime: Handle) -> anyhow::Result<InventorySource> {
        if !self.inventory.is_empty() {
            return Ok(InventorySource::Files(self.inventory.clone()));
        }
        match runtime.block_on(self.cluster.connect()) {
            Ok(connection) => Ok(InventorySource::Cluster(Cluster {
                connection,
                runtime,
            })),
            Err(problem) if !self.asks_for_cluster() => Ok(InventorySource::Missing(problem)),
            Err(problem) => Err(problem).context("serve needs a cluster, or --inventory"),
        }
    }

    fn leases(&self, cluster: Option<&Cluster>) -> Option<Leases> {
        let cluster = cluster.filter(|_| self.admission.needs_replicas())?;
        let of_secret = self.tls.tls_secret.clone().map(|(namespace, _)| namespace);
        let namespace = self.leases.lease_namespace.clone().or(of_secret);
        let duration = self.leases.lease_duration;
        Some(Leases::new(cluster.clone(), namespace, duration))
    }

    fn asks_for_cluster(&self) -> bool {
        self.tls.tls_secret.is_some()
            || self.admission.audit_interval.is_some()
            || self.admission.needs_replicas()
            || self.cluster.kubeconfig.is_some()
            || self.cluster.context.is_some()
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

fn lease_duration(text: &str) -> Result<Duration, String> {
    duration_between(text, "4s", "1h")
}

pub fn run(args: ServeArgs) -> anyhow::Result<u8> {
    if let Some(notice) = args.policies.config_notice() {
        tracing::info!("{notice}");
    }
    let source = args.inventory_source(start_cluster_runtime()?)?;
    let cluster = match &source {
        InventorySource::Cluster(cluster) => Some(cluster.clone()),
        _ => None,
    };
    let leases = args.leases(cluster.as_ref());
    let takes_objects = args.admission.policy_objects;
    let read = Box::new(move |with_remote| read(&args.policies, takes_objects, with_remote));
    let reloader = Reloader::new(read, source, args.poll, args.bundle_poll).map_err(Problems)?;
    let audit = args.admission.audits_every().zip(cluster.clone());
    let reports = args.admission.reports;
    let threads = args.threads.map(NonZeroUsize::get);
    let webhook = Webhook {
        listen: args.listen,
        registration: Registration {
            name: args.tls.tls_registration.clone(),
            cluster: cluster.clone(),
        },
        certificates: args.tls.certificates(cluster),
        clients: Clients {
            authorities: args.clients.client_ca,
            names: args.clients.client_name,
        },
        admission: Admission {
            mode: args.admission.mode,
            on_error: args.admission.on_error,
            controllers: args.admission.controller,
        },
        threads: threads.unwrap_or_else(rayon::current_num_threads),
        drain_delay: args.drain_delay,
        audit: audit.map(|(interval, cluster)| periodic_audit(interval, cluster, reports)),
        leases,
    };
    webhook.run(reloader).map(|()| 0)
}

/// The runtime that talks to the cluster. Other threads use it until the process ends.
fn start_cluster_runtime() -> std::io::Result<Handle> {
    let runtime = Builder::new_multi_thread()
        .worker_threads(1)
        // Snapshots are built on these. Each has its own heap, and a busy machine would start many.
        .max_blocking_threads(2)
        .thread_stack_size(STACK_BYTES)
        .thread_name("cluster")
        .enable_all()
        .build()?;
    Ok(Box::leak(Box::new(runtime)).handle().clone())
}

fn periodic_audit(interval: Duration, cluster: Cluster, reports: Option<ReportApi>) -> Audit {
    Audit {
        interval,
        publish: reports.map(|api| publisher(api, cluster.clone())),
        run: Box::new(move |engine: &Engine| {
            let scope = Scope::default();
            let audit = audit::run(&cluster.connection, engine, &scope);
            cluster.runtime.block_on(audit)
        }),
    }
}

fn publisher(api: ReportApi, cluster: Cluster) -> Publish {
    Box::new(move |report| {
        let publication = audit::publish(&cluster.connection, api, None, report);
        cluster.runtime.block_on(publication)
    })
}

fn read(args: &PolicyArgs, takes_objects: bool, with_remote: bool) -> Result<Inputs, Vec<Problem>> {
    let mut settled = args.settle_for_cluster()?;
    settled.options.suspend_slow_rules = false;
    settled.options.takes_policy_objects = takes_objects;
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
