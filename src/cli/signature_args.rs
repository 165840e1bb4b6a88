//! The flags that have bundles verified. They are named as OPA names them.

use clap::Args;

use crate::bundle::{Verification, VerificationKey};
use crate::model::Problem;

const DEFAULT_ALGORITHM: &str = "RS256";

#[derive(Args, Clone, Debug, Default)]
#[command(next_help_heading = "Signed bundles")]
pub struct SignatureArgs {
    /// Refuse policies that are not signed for this key: a PEM public key, an HMAC secret, or a
    /// file with either
    #[arg(long, value_name = "KEY", allow_hyphen_values = true)]
    verification_key: Option<String>,

    /// The algorithm of the signature [default: RS256]
    #[arg(long, value_name = "NAME", requires = "verification_key")]
    signing_alg: Option<String>,

    /// The scope that the signature must state
    #[arg(long, value_name = "NAME", requires = "verification_key")]
    scope: Option<String>,

    /// A path in a bundle that needs no signature; `*` is a wildcard
    #[arg(
        long,
        value_name = "PATH",
        value_delimiter = ',',
        requires = "verification_key"
    )]
    exclude_files_verify: Vec<String>,
}

impl SignatureArgs {
    /// Reads the key anew on each call, so that `serve` follows a key file that is replaced.
    pub fn verification(&self) -> Result<Option<Verification>, Problem> {
        let Some(key) = &self.verification_key else {
            return Ok(None);
        };
        let algorithm = self.signing_alg.as_deref().unwrap_or(DEFAULT_ALGORITHM);
        Ok(Some(Verification {
            key: VerificationKey::new(key, algorithm).map_err(Problem::new)?,
            scope: self.scope.clone().unwrap_or_default(),
            excluded: self.exclude_files_verify.clone(),
        }))
    }

    /// The same flags for a pod. The key is spelt out, because whoever could change the policies
    /// could also change a key file beside them.
    pub fn pod_flags(&self) -> Result<Vec<String>, Problem> {
        let Some(verification) = self.verification()? else {
            return Ok(Vec::new());
        };
        let Some(key) = verification.key.public_pem() else {
            return Err(Problem::new(
                "the manifests would show the HMAC secret, with which anyone could sign; \
                 sign with a key pair, and give its public key",
            ));
        };
        let mut flags = vec![format!("--verification-key={key}")];
        for (flag, values) in [
            ("signing-alg", self.signing_alg.as_slice()),
            ("scope", self.scope.as_slice()),
            ("exclude-files-verify", &self.exclude_files_verify[..]),
        ] {
            flags.extend(values.iter().map(|value| format!("--{flag}={value}")));
        }
        Ok(flags)
    }
}
