//! The flags that `serve` and `install` share: how requests are admitted, and who may send them.

use std::path::PathBuf;
use std::time::Duration;

use clap::Args;

use super::policy_args::duration;
use crate::report::policy_report::ReportApi;
use crate::webhook::{Mode, OnError};

const DEFAULT_AUDIT_INTERVAL: Duration = Duration::from_mins(5);

/// The flags that `install` hands on to `serve`.
#[derive(Args, Debug)]
pub struct AdmissionArgs {
    /// What an error does to a request
    #[arg(long, value_enum, default_value_t)]
    pub mode: Mode,

    /// What a rule that fails or runs out of time does to a request
    #[arg(long, value_enum, value_name = "ACTION", default_value_t)]
    pub on_error: OnError,

    /// A user to trust as a controller: it may change Nodes, and only rules that name a kind
    /// judge what it writes
    #[arg(long, value_name = "USER")]
    pub controller: Vec<String>,

    /// Also audit the cluster this often, and show the counts as metrics
    #[arg(long, value_name = "DURATION", value_parser = duration)]
    pub audit_interval: Option<Duration>,

    /// Also enforce the cluster's Policy and PolicyException objects
    #[arg(long)]
    pub policy_objects: bool,

    /// Keep the audit's results in the cluster, as PolicyReports or those of openreports.io. One
    /// replica then audits, by default every 5m
    #[arg(long, value_enum, value_name = "API")]
    #[arg(num_args = 0..=1, require_equals = true, default_missing_value = "wgpolicyk8s")]
    pub reports: Option<ReportApi>,
}

impl AdmissionArgs {
    /// Whether a feature is on for which the replicas have to know of each other.
    pub fn needs_replicas(&self) -> bool {
        self.policy_objects || self.reports.is_some()
    }

    /// How often to audit, if at all.
    pub fn audits_every(&self) -> Option<Duration> {
        let implied = self.needs_replicas().then_some(DEFAULT_AUDIT_INTERVAL);
        self.audit_interval.or(implied)
    }
}

#[derive(Args, Debug)]
#[command(next_help_heading = "Clients (by default anyone may ask for a verdict)")]
pub struct ClientArgs {
    /// Demand a client certificate that an authority in this PEM file has signed
    #[arg(long, value_name = "FILE")]
    pub client_ca: Option<PathBuf>,

    /// A common name that the certificate must have; repeat to allow several
    #[arg(long, value_name = "NAME", requires = "client_ca")]
    #[arg(value_parser = clap::builder::NonEmptyStringValueParser::new())]
    pub client_name: Vec<String>,
}
