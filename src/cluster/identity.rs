//! Loads the credentials in a kubeconfig that kubectl accepts and kube does not: an X.509 v1
//! certificate, and a token file with a final newline.

use std::fs;

use http::HeaderValue;
use kube::config::AuthInfo;
use rustls::crypto::CryptoProvider;
use rustls::pki_types::pem::PemObject;
use rustls::pki_types::{CertificateDer, PrivateKeyDer};
use rustls::sign::CertifiedKey;
use secrecy::ExposeSecret;

/// What to do about a key that ring cannot use.
pub const UNSUPPORTED_KEY: &str = "Moorline cannot use P-521 keys, or RSA keys of under 2048 bits; \
    issue the certificate for a P-256, P-384, Ed25519 or larger RSA key, \
    or run `kubectl proxy` and name that as the server";

/// A client certificate and its key, as PEM.
pub struct ClientCertificate {
    chain: Vec<u8>,
    key: Vec<u8>,
}

impl ClientCertificate {
    /// Takes it out of `user`, so that kube does not try it.
    pub fn take_from(user: &mut AuthInfo) -> Result<Option<Self>, String> {
        let chain = data_or_file(
            "client-certificate",
            user.client_certificate_data.take().as_deref(),
            user.client_certificate.take().as_deref(),
        )?;
        let key_data = user.client_key_data.take();
        let key = data_or_file(
            "client-key",
            key_data.as_ref().map(ExposeSecret::expose_secret),
            user.client_key.take().as_deref(),
        )?;
        match (chain, key) {
            (Some(chain), Some(key)) => Ok(Some(Self { chain, key })),
            (None, None) => Ok(None),
            _ => Err("client-certificate and client-key must be given together".into()),
        }
    }

    /// rustls's own way to this parses the certificate, and knows only version 3.
    pub fn certified_key(&self, provider: &CryptoProvider) -> Result<CertifiedKey, String> {
        let chain = CertificateDer::pem_slice_iter(&self.chain)
            .collect::<Result<Vec<_>, _>>()
            .ok()
            .filter(|chain| !chain.is_empty())
            .ok_or("client-certificate holds no certificate in PEM form")?;
        let key = PrivateKeyDer::from_pem_slice(&self.key)
            .map_err(|_| "client-key holds no unencrypted key in PEM form")?;
        let key = provider
            .key_provider
            .load_private_key(key)
            .map_err(|_| format!("client-key cannot be loaded: {UNSUPPORTED_KEY}"))?;
        if let Ok((_, certificate)) = x509_parser::parse_x509_certificate(&chain[0])
            && let Some(public_key) = key.public_key()
            && certificate.public_key().raw != &public_key[..]
        {
            return Err("client-key is not the key of client-certificate".into());
        }
        Ok(CertifiedKey::new(chain, key))
    }
}

/// A file with a bearer token, which may be replaced at any time.
#[derive(Clone)]
pub struct TokenFile(String);

impl TokenFile {
    /// Leaves the present token in `user`, for the times when the file cannot be read.
    pub fn take_from(user: &mut AuthInfo) -> Result<Option<Self>, String> {
        let Some(path) = user.token_file.take().filter(|path| !path.is_empty()) else {
            return Ok(None);
        };
        let file = Self(path);
        match file.read() {
            Ok(token) => user.token = Some(token.into()),
            Err(_) if user.token.is_some() => {}
            Err(cause) => return Err(format!("tokenFile {} {cause}", file.0)),
        }
        Ok(Some(file))
    }

    /// The `Authorization` header for the token that the file holds now.
    pub fn header(&self) -> Option<HeaderValue> {
        let mut header = HeaderValue::from_str(&format!("Bearer {}", self.read().ok()?)).ok()?;
        header.set_sensitive(true);
        Some(header)
    }

    fn read(&self) -> Result<String, String> {
        let text =
            fs::read_to_string(&self.0).map_err(|error| format!("cannot be read: {error}"))?;
        match text.trim() {
            "" => Err("is empty".into()),
            token if token.contains(char::is_control) => Err("has more than one line".into()),
            token => Ok(token.to_owned()),
        }
    }
}

/// The content of a kubeconfig's `field`, which is given either inline as base64 or as a file.
pub fn data_or_file(
    field: &str,
    data: Option<&str>,
    file: Option<&str>,
) -> Result<Option<Vec<u8>>, String> {
    if let Some(data) = data.filter(|data| !data.is_empty()) {
        let decoded = data_encoding::BASE64_MIME.decode(data.as_bytes());
        return decoded
            .map(Some)
            .map_err(|_| format!("{field}-data is not base64"));
    }
    match file {
        None | Some("") => Ok(None),
        Some(path) => fs::read(path)
            .map(Some)
            .map_err(|error| format!("{field} {path} cannot be read: {error}")),
    }
}
