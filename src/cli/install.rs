//! `moorline install`.

use std::io::Write;
use std::path::{Path, PathBuf};

use anyhow::{bail, ensure};
use clap::{Args, ValueEnum};
use rustls::pki_types::CertificateDer;
use rustls::pki_types::pem::PemObject;

use super::audit::namespace;
use super::failure::Problems;
use super::policy_args::{PolicyArgs, Settled};
use super::serve::AdmissionArgs;
use crate::engine::Engine;
use crate::install::{Files, Installation, Issuer, Kinds};
use crate::manifest::read_text;
use crate::model::text::one_line;
use crate::webhook::Mode;

const EXAMPLES: &str = "\
Examples:
  moorline install --image IMAGE --mode warn | kubectl apply -f -     warn first
  moorline install --image IMAGE -p policy/ | kubectl apply -f -      enforce, with your own policies too
  moorline install -p policy/ --helm-values > policies.yaml           the same policies for the Helm chart

In an emergency: kubectl delete validatingwebhookconfiguration moorline";

#[derive(Args, Debug)]
#[command(after_help = EXAMPLES)]
pub struct InstallArgs {
    /// The webhook's own namespace, which it does not judge
    #[arg(short, long, default_value = "moorline", value_parser = namespace)]
    namespace: String,

    /// The image, as built from deploy/Dockerfile
    #[arg(long, default_value = concat!("moorline:", env!("CARGO_PKG_VERSION")))]
    image: String,

    /// How many pods answer requests
    #[arg(long, value_name = "N", default_value_t = 2, value_parser = clap::value_parser!(u16).range(1..))]
    replicas: u16,

    #[command(flatten)]
    admission: AdmissionArgs,

    /// What becomes of a request that no replica answers [default: fail, or ignore with --mode warn]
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
        "namespace", "image", "replicas", "AdmissionArgs", "failure_policy", "exclude_namespace", "registry_secret", "IssuerArgs",
    ])]
    helm_values: bool,

    #[command(flatten)]
    issuer: IssuerArgs,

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
            (_, Some(file)) => {
                let (ca_bundle, file) = (read_text(&file)?, file.display());
                let has_certificate = CertificateDer::from_pem_slice(ca_bundle.as_bytes()).is_ok();
                ensure!(has_certificate, "{file} holds no certificate in PEM form");
                ensure!(
                    !ca_bundle.contains("PRIVATE KEY"),
                    "{file} holds a private key, which the registration would publish"
                );
                Issuer::User { ca_bundle }
            }
            _ if self.openshift_ca => Issuer::OpenShift,
            _ => Issuer::Moorline,
        })
    }
}

pub fn run(args: InstallArgs) -> anyhow::Result<u8> {
    let settled = args.policies.settle()?;
    let (config, config_file) = (&settled.config, settled.config_file.as_deref());
    if let Some(path) = config
        .policies
        .iter()
        .chain(&config.data)
        .find(|path| Path::new(path).is_absolute())
    {
        bail!(
            "the configuration names {path}, which a pod will not have; write it relative to the configuration"
        );
    }
    let policies = settled.read().map_err(Problems)?;
    let files = Files::gather(&policies, settled.verification.as_ref())?;
    let policy_args = policy_flags(&args.policies, config_file, &files)?;
    let Settled {
        config, options, ..
    } = settled;
    let engine = Engine::load(policies, config, &options).map_err(Problems)?;
    ensure!(
        engine.rules().iter().any(|rule| !rule.is_combined()),
        "every rule takes all objects at once, which only `check` does"
    );

    let AdmissionArgs {
        mode,
        audit_interval,
        ..
    } = args.admission;
    let kinds = Kinds::of(
        &engine,
        &args.resource.into_iter().collect(),
        audit_interval.is_some(),
    );
    for notice in kinds.notices.iter().chain(&files.notice()) {
        writeln!(std::io::stderr(), "note: {}", one_line(notice))?;
    }
    let installation = Installation {
        namespace: args.namespace,
        image: args.image,
        replicas: args.replicas,
        issuer: args.issuer.issuer()?,
        fails_closed: args.failure_policy.map_or(mode == Mode::Enforce, |policy| {
            policy == FailurePolicy::Fail
        }),
        excluded_namespaces: args.exclude_namespace,
        registry_secret: args.registry_secret,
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

fn spelling(duration: std::time::Duration) -> String {
    format!(
        "{:#}",
        jiff::SignedDuration::try_from(duration).unwrap_or(jiff::SignedDuration::MAX)
    )
    .replace(' ', "")
}

fn admission_flags(
    AdmissionArgs {
        mode,
        on_error,
        controller,
        audit_interval,
    }: &AdmissionArgs,
) -> Vec<String> {
    let mut flags = vec![
        format!("--mode={mode:?}").to_lowercase(),
        format!("--on-error={on_error:?}").to_lowercase(),
    ];
    flags.extend(controller.iter().map(|user| format!("--controller={user}")));
    flags.extend(audit_interval.map(|interval| format!("--audit-interval={}", spelling(interval))));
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
        rule,
        package,
        combine,
        eval_timeout,
        signatures,
    } = args;
    let mut flags = Vec::from_iter(
        config_file.map(|file| format!("--config={}", files.mounted(&file.to_string_lossy()))),
    );
    flags.extend(
        policy
            .iter()
            .map(|path| format!("--policy={}", files.mounted(path))),
    );
    flags.extend(
        data.iter()
            .map(|path| format!("--data={}", files.mounted(path))),
    );
    flags.extend(rule.iter().map(|id| format!("--rule={id}")));
    flags.extend(package.iter().map(|name| format!("--package={name}")));
    flags.extend(no_builtin.then(|| "--no-builtin".to_owned()));
    flags.extend(combine.then(|| "--combine".to_owned()));
    flags.extend(eval_timeout.map(|limit| format!("--eval-timeout={}", spelling(limit))));
    flags.extend(signatures.pod_flags()?);
    Ok(flags)
}
