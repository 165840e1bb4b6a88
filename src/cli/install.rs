//! `moorline install`: its flags, and those that it hands on to `serve`.

use std::io::Write;
use std::path::{Path, PathBuf};

use anyhow::{Context, bail, ensure};
use clap::{Args, ValueEnum};
use jiff::SignedDuration;
use rustls::pki_types::CertificateDer;
use rustls::pki_types::pem::PemObject;

use super::admission_args::{AdmissionArgs, ClientArgs};
use super::audit::namespace;
use super::failure::Problems;
use super::policy_args::{PolicyArgs, Settled};
use crate::config::Config;
use crate::engine::Engine;
use crate::install::{Files, Installation, Issuer, Kinds, report_definitions};
use crate::manifest::read_text;
use crate::model::text::one_line;
use crate::report::policy_report::ReportApi;
use crate::webhook::{Mode, client_verifier};

const EXAMPLES: &str = "\
Examples:
  Warn first:
    moorline install --image IMAGE --mode warn | kubectl apply -f -
  Enforce, with your own policies too:
    moorline install --image IMAGE -p policy/ | kubectl apply -f -
  The same policies for the Helm chart:
    moorline install -p policy/ --helm-values > policies.yaml

In an emergency: kubectl delete validatingwebhookconfiguration moorline
If rules mutate: kubectl delete mutatingwebhookconfiguration moorline";

#[derive(Args, Debug)]
#[command(after_help = EXAMPLES)]
pub struct InstallArgs {
    /// The webhook's own namespace, which it does not judge
    #[arg(short, long, default_value = "moorline", value_parser = namespace)]
    namespace: String,

    /// The image, as built from deploy/Dockerfile
    #[arg(long, default_value = concat!("moorline:", env!("CARGO_PKG_VERSION")))]
    #[arg(value_parser = clap::builder::NonEmptyStringValueParser::new())]
    image: String,

    /// How many pods answer requests
    #[arg(long, value_name = "N", default_value_t = 2)]
    #[arg(value_parser = clap::value_parser!(u16).range(1..))]
    replicas: u16,

    #[command(flatten)]
    admission: AdmissionArgs,

    /// What becomes of a request that no replica answers [default: fail; in warn mode ignore]
    #[arg(long, value_enum, value_name = "POLICY")]
    failure_policy: Option<FailurePolicy>,

    /// Another namespace not to judge; repeat for several
    #[arg(long, value_name = "NAME", value_delimiter = ',', value_parser = namespace)]
    exclude_namespace: Vec<String>,

    /// The resource name of a kind with an irregular plural, such as Redis=redis
    #[arg(long, value_name = "KIND=NAME", value_parser = resource)]
    resource: Vec<(String, String)>,

    /// A docker-registry Secret with the login for oci:// policies
    #[arg(long, value_name = "NAME")]
    registry_secret: Option<String>,

    /// Print the Helm chart's values for these policies instead
    #[arg(long, conflicts_with_all = [
        "namespace", "image", "replicas", "AdmissionArgs", "failure_policy", "exclude_namespace",
        "registry_secret", "IssuerArgs", "ClientArgs",
    ])]
    helm_values: bool,

    /// Print only definitions of the reports' kinds, for a cluster that has none
    #[arg(long, value_enum, value_name = "API", exclusive = true)]
    #[arg(num_args = 0..=1, require_equals = true, default_missing_value = "wgpolicyk8s")]
    report_definitions: Option<ReportApi>,

    #[command(flatten)]
    issuer: IssuerArgs,

    #[command(flatten)]
    clients: ClientArgs,

    #[command(flatten)]
    policies: PolicyArgs,
}

#[derive(Args, Debug)]
#[group(multiple = false)]
#[command(next_help_heading = "Certificate (by default Moorline issues and renews its own)")]
struct IssuerArgs {
    /// Ask cert-manager for it
    #[arg(long, value_name = "[ClusterIssuer/]ISSUER", value_parser = issuer)]
    cert_manager: Option<(String, String)>,

    /// Ask OpenShift's service CA for it
    #[arg(long)]
    openshift_ca: bool,

    /// You fill the Secret moorline-tls, with a certificate that this PEM file vouches for
    #[arg(long, value_name = "FILE")]
    ca_bundle: Option<PathBuf>,
}

#[derive(Clone, Copy, Debug, PartialEq, ValueEnum)]
enum FailurePolicy {
    Fail,
    Ignore,
}

fn resource(text: &str) -> Result<(String, String), &'static str> {
    let parts = text
        .split_once('=')
        .filter(|(kind, name)| kind.starts_with(char::is_uppercase) && namespace(name).is_ok());
    parts
        .map(|(kind, name)| (kind.into(), name.into()))
        .ok_or("write it as Redis=redis")
}

fn issuer(text: &str) -> Result<(String, String), &'static str> {
    match text.split_once('/').unwrap_or(("Issuer", text)) {
        (kind @ ("Issuer" | "ClusterIssuer"), name) if !name.is_empty() => {
            Ok((kind.into(), name.into()))
        }
        _ => Err("write it as NAME or ClusterIssuer/NAME"),
    }
}

impl IssuerArgs {
    fn issuer(self) -> anyhow::Result<Issuer> {
        Ok(match (self.cert_manager, self.ca_bundle) {
            (Some((kind, name)), _) => Issuer::CertManager { kind, name },
            (_, Some(file)) => Issuer::User {
                ca_bundle: read_authorities(&file)?,
            },
            _ if self.openshift_ca => Issuer::OpenShift,
            _ => Issuer::Moorline,
        })
    }
}

/// A PEM file that is to be published in the cluster.
fn read_authorities(file: &Path) -> anyhow::Result<String> {
    let text = read_text(file)?;
    let file = file.display();
    let has_certificate = CertificateDer::from_pem_slice(text.as_bytes()).is_ok();
    ensure!(has_certificate, "{file} holds no certificate in PEM form");
    ensure!(
        !text.contains("PRIVATE KEY"),
        "{file} holds a private key, which the manifests would publish"
    );
    Ok(text)
}

/// Refuses now what would keep the pods from starting.
fn read_client_ca(file: &Path) -> anyhow::Result<String> {
    let text = read_authorities(file)?;
    client_verifier(&text).with_context(|| file.display().to_string())?;
    Ok(text)
}

fn ensure_relative_paths(config: &Config) -> anyhow::Result<()> {
    let mut paths = config.policies.iter().chain(&config.data);
    if let Some(path) = paths.find(|path| Path::new(path).is_absolute()) {
        bail!(
            "the configuration names {path}, which a pod will not have; \
             write it relative to the configuration"
        );
    }
    Ok(())
}

pub fn run(args: InstallArgs) -> anyhow::Result<u8> {
    if let Some(api) = args.report_definitions {
        std::io::stdout().write_all(report_definitions(api).as_bytes())?;
        return Ok(0);
    }
    args.policies.print_config_notice();
    let mut settled = args.policies.settle_for_cluster()?;
    let takes_policy_objects = args.admission.policy_objects;
    settled.options.takes_policy_objects = takes_policy_objects;
    ensure_relative_paths(&settled.config)?;
    let policies = settled.read().map_err(Problems)?;
    let files = Files::gather(&policies, settled.verification.as_ref())?;
    let file_notices = files.notices(&policies);
    let policy_args = policy_flags(&args.policies, settled.config_file.as_deref(), &files)?;
    let Settled {
        config, options, ..
    } = settled;
    let engine = Engine::load(policies, config, &options).map_err(Problems)?;
    ensure!(
        takes_policy_objects || engine.rules().iter().any(|rule| !rule.is_combined()),
        "every rule takes all objects at once, which only `check` does"
    );

    let plurals = args.resource.into_iter().collect();
    let kinds = Kinds::of(&engine, &plurals, args.admission.audits_every().is_some());
    for notice in kinds.notices.iter().chain(&file_notices) {
        writeln!(std::io::stderr(), "note: {}", one_line(notice))?;
    }
    if let Some(api) = args.admission.reports {
        writeln!(std::io::stderr(), "note: {}", definitions_notice(api))?;
    }
    let fails_closed = match args.failure_policy {
        Some(policy) => policy == FailurePolicy::Fail,
        None => args.admission.mode == Mode::Enforce,
    };
    let client_ca = args.clients.client_ca.as_deref().map(read_client_ca);
    let installation = Installation {
        namespace: args.namespace,
        image: args.image,
        replicas: args.replicas,
        issuer: args.issuer.issuer()?,
        client_ca: client_ca.transpose()?,
        client_names: args.clients.client_name,
        fails_closed,
        excluded_namespaces: args.exclude_namespace,
        registry_secret: args.registry_secret,
        takes_policy_objects,
        holds_leases: args.admission.needs_replicas(),
        reports: args.admission.reports,
        admission_args: admission_flags(&args.admission),
        controllers: args.admission.controller,
        policy_args,
        files,
        kinds,
    };
    let text = if args.helm_values {
        installation.helm_values()
    } else {
        installation.manifests()
    };
    std::io::stdout().write_all(text.as_bytes())?;
    Ok(0)
}

fn definitions_notice(api: ReportApi) -> String {
    format!(
        "reports need the definitions of {}; if the cluster lacks them, run \
         `moorline install --report-definitions={} | kubectl create -f -`",
        api.group(),
        api.name()
    )
}

/// As `serve` reads it, such as `1h30m`.
fn spelling(duration: std::time::Duration) -> String {
    let duration = SignedDuration::try_from(duration).unwrap_or(SignedDuration::MAX);
    format!("{duration:#}").replace(' ', "")
}

fn admission_flags(args: &AdmissionArgs) -> Vec<String> {
    let AdmissionArgs {
        mode,
        on_error,
        controller,
        audit_interval,
        policy_objects,
        reports,
    } = args;
    let mut flags = vec![
        format!("--mode={mode:?}").to_lowercase(),
        format!("--on-error={on_error:?}").to_lowercase(),
    ];
    flags.extend(controller.iter().map(|user| format!("--controller={user}")));
    flags.extend(audit_interval.map(|interval| format!("--audit-interval={}", spelling(interval))));
    flags.extend(policy_objects.then(|| "--policy-objects".to_owned()));
    flags.extend(reports.map(|api| format!("--reports={}", api.name())));
    flags
}

fn policy_flags(
    args: &PolicyArgs,
    config_file: Option<&Path>,
    files: &Files,
) -> anyhow::Result<Vec<String>> {
    // Names every field, so that a new flag cannot be forgotten here.
    let PolicyArgs {
        policy,
        data,
        no_builtin,
        config: _,
        environment,
        rule,
        package,
        combine,
        // What the webhook judges has its defaults already.
        server_defaults: _,
        eval_timeout,
        kube_version,
        platform,
        pack,
        signatures,
    } = args;
    let mut flags = Vec::new();
    if let Some(file) = config_file {
        let file = files.mounted(&file.to_string_lossy());
        flags.push(format!("--config={file}"));
    }
    for path in policy {
        flags.push(format!("--policy={}", files.mounted(path)));
    }
    for path in data {
        flags.push(format!("--data={}", files.mounted(path)));
    }
    flags.extend(environment.iter().map(|it| format!("--environment={it}")));
    flags.extend(rule.iter().map(|id| format!("--rule={id}")));
    flags.extend(package.iter().map(|name| format!("--package={name}")));
    flags.extend(no_builtin.then(|| "--no-builtin".to_owned()));
    flags.extend(combine.then(|| "--combine".to_owned()));
    flags.extend(eval_timeout.map(|limit| format!("--eval-timeout={}", spelling(limit))));
    flags.extend(kube_version.map(|version| format!("--kube-version={version}")));
    flags.extend(
        platform
            .iter()
            .map(|it| format!("--platform={}", it.name())),
    );
    flags.extend(pack.iter().map(|it| format!("--pack={}", it.name())));
    flags.extend(signatures.pod_flags()?);
    Ok(flags)
}
