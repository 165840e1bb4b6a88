//! The flags that say where `serve` gets its certificate.

use std::path::PathBuf;
use std::time::Duration;

use clap::Args;

use super::policy_args::duration_between;
use crate::webhook::{Certificates, Cluster, Managed};

#[derive(Args, Debug)]
#[command(next_help_heading = "Certificate")]
pub struct TlsArgs {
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
    #[arg(long, value_name = "NAMESPACE/NAME", value_parser = qualified)]
    #[arg(conflicts_with = "tls_cert", requires = "tls_name")]
    pub tls_secret: Option<(String, String)>,

    /// A DNS name or address for that certificate; repeat for several
    #[arg(long, value_name = "NAME", requires = "tls_secret", value_parser = server_name)]
    tls_name: Vec<String>,

    /// The ValidatingWebhookConfiguration. Its caBundle is kept up to date with --tls-secret
    #[arg(long, value_name = "NAME", default_value = "moorline")]
    pub tls_registration: String,

    /// How long it is valid; it is renewed when a third is left
    #[arg(long, value_name = "DURATION", default_value = "2160h", value_parser = lifetime)]
    #[arg(requires = "tls_secret")]
    tls_lifetime: Duration,
}

impl TlsArgs {
    pub fn certificates(self, cluster: Option<Cluster>) -> Certificates {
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
    duration_between(text, "10s", "87600h")
}
