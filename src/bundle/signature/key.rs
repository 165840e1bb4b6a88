//! The key that verifies a bundle's JWT. The algorithm is the user's choice, and never the token's.
//! No error repeats the key, which may be a secret.

use std::path::Path;

use data_encoding::BASE64URL_NOPAD;

use crate::jws::{Algorithm, Key, RSA_BITS, Token};
use crate::manifest::text_of;
use crate::model::text::shorten;

const ALGORITHMS: &str =
    "RS256, RS384, RS512, PS256, PS384, PS512, ES256, ES384, ES512, EdDSA, HS256, HS384 or HS512";

pub struct VerificationKey {
    /// As a JWT's header names it.
    name: String,
    algorithm: Algorithm,
    key: Key,
    public_pem: Option<String>,
}

impl VerificationKey {
    /// As for OPA, `key` is a file if there is one of that name, and otherwise the key itself.
    pub fn new(key: &str, name: &str) -> Result<Self, String> {
        let bytes = if Path::new(key).exists() {
            std::fs::read(key).map_err(|error| format!("{key} cannot be read: {error}"))?
        } else {
            key.into()
        };
        let algorithm = Algorithm::named(name).ok_or_else(|| {
            format!("Moorline cannot verify {name}; sign the bundle with {ALGORITHMS}")
        })?;
        let (key, public_pem) = match algorithm {
            Algorithm::Hmac(_) if bytes.is_empty() => {
                return Err("--verification-key is empty".into());
            }
            Algorithm::Hmac(_) => (Key::Secret(bytes), None),
            _ => {
                let block = pem_block(&bytes)?;
                let unix = pem::EncodeConfig::new().set_line_ending(pem::LineEnding::LF);
                (public_key(&block)?, Some(pem::encode_config(&block, unix)))
            }
        };
        Ok(Self {
            name: name.to_owned(),
            algorithm,
            key,
            public_pem,
        })
    }

    /// The key in a form that may be published. An HMAC secret has none.
    pub fn public_pem(&self) -> Option<&str> {
        self.public_pem.as_deref()
    }

    /// The payload of a compact JWS, if this key signed it.
    pub(super) fn verified_payload(&self, token: &str) -> Result<Vec<u8>, String> {
        let jws = Jws::parse(token).ok_or("its signature is not a JWT")?;
        if self
            .algorithm
            .verifies(&self.key, jws.signed, &jws.signature)
        {
            Ok(jws.payload)
        } else if jws.algorithm == self.name {
            Err("its signature was not made with the key that --verification-key belongs to".into())
        } else {
            Err(format!(
                "its signature claims to be {}, and does not verify with --signing-alg {}",
                shorten(&jws.algorithm, 20),
                self.name
            ))
        }
    }
}

/// A compact JWS that has not been verified.
struct Jws<'a> {
    algorithm: String,
    payload: Vec<u8>,
    signed: &'a [u8],
    signature: Vec<u8>,
}

impl<'a> Jws<'a> {
    fn parse(token: &'a str) -> Option<Self> {
        let Token {
            header,
            payload,
            signature,
            signed,
        } = Token::split(token)?;
        let header: serde_json::Value = serde_json::from_slice(&decode(header)?).ok()?;
        Some(Self {
            algorithm: header["alg"].as_str()?.to_owned(),
            payload: decode(payload)?,
            signed,
            signature: decode(signature)?,
        })
    }
}

fn decode(part: &str) -> Option<Vec<u8>> {
    BASE64URL_NOPAD.decode(part.as_bytes()).ok()
}

fn pem_block(bytes: &[u8]) -> Result<pem::Pem, String> {
    let text = text_of("", bytes).unwrap_or_default();
    if text.contains("PRIVATE KEY") {
        return Err("--verification-key is a private key; \
            give its public half, from `openssl pkey -pubout`"
            .into());
    }
    pem::parse(&text).map_err(|_| {
        "--verification-key is neither a public key in PEM form nor a file with one; \
         an HMAC secret needs --signing-alg"
            .into()
    })
}

fn public_key(block: &pem::Pem) -> Result<Key, String> {
    let key = Key::from_pem(block)
        .ok_or("--verification-key is PEM, but no public key or certificate")?;
    let least = *RSA_BITS.start();
    if key.rsa_bits().is_some_and(|bits| bits < least) {
        return Err(format!(
            "--verification-key is an RSA key of under {least} bits; use a longer one"
        ));
    }
    Ok(key)
}
