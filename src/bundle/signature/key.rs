//! The key that verifies a bundle's JWT. The algorithm is the user's choice, and never the token's.
//! No error repeats the key, which may be a secret.

use std::path::Path;

use data_encoding::BASE64URL_NOPAD;
use ring::hmac;
use ring::signature::{self, UnparsedPublicKey, VerificationAlgorithm};
use x509_parser::prelude::{FromDer, SubjectPublicKeyInfo};
use x509_parser::public_key::PublicKey;

use crate::manifest::text_of;
use crate::model::text::shorten;

const ALGORITHMS: &str =
    "RS256, RS384, RS512, PS256, PS384, PS512, ES256, ES384, EdDSA, HS256, HS384 or HS512";
const SHORTEST_RSA_BITS: usize = 2048;

pub struct VerificationKey {
    /// As a JWT's header names it.
    algorithm: String,
    material: Material,
}

enum Material {
    Secret(hmac::Key),
    Public {
        key: UnparsedPublicKey<Vec<u8>>,
        pem: String,
    },
}

impl VerificationKey {
    /// As for OPA, `key` is a file if there is one of that name, and otherwise the key itself.
    pub fn new(key: &str, algorithm: &str) -> Result<Self, String> {
        let bytes = if Path::new(key).exists() {
            std::fs::read(key).map_err(|error| format!("{key} cannot be read: {error}"))?
        } else {
            key.into()
        };
        let material = match hmac_algorithm(algorithm) {
            Some(_) if bytes.is_empty() => return Err("--verification-key is empty".into()),
            Some(hash) => Material::Secret(hmac::Key::new(hash, &bytes)),
            None => public_key(&bytes, public_key_algorithm(algorithm)?)?,
        };
        Ok(Self {
            algorithm: algorithm.to_owned(),
            material,
        })
    }

    /// The key in a form that may be published. An HMAC secret has none.
    pub fn public_pem(&self) -> Option<&str> {
        match &self.material {
            Material::Public { pem, .. } => Some(pem),
            Material::Secret(_) => None,
        }
    }

    /// The payload of a compact JWS, if this key signed it.
    pub(super) fn verified_payload(&self, token: &str) -> Result<Vec<u8>, String> {
        let jws = Jws::parse(token).ok_or("its signature is not a JWT")?;
        let is_valid = match &self.material {
            Material::Secret(key) => hmac::verify(key, jws.signed, &jws.signature).is_ok(),
            Material::Public { key, .. } => key.verify(jws.signed, &jws.signature).is_ok(),
        };
        if is_valid {
            Ok(jws.payload)
        } else if jws.algorithm == self.algorithm {
            Err("its signature was not made with the key that --verification-key belongs to".into())
        } else {
            Err(format!(
                "its signature claims to be {}, and does not verify with --signing-alg {}",
                shorten(&jws.algorithm, 20),
                self.algorithm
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
        let (signed, signature) = token.rsplit_once('.')?;
        let (header, payload) = signed.split_once('.')?;
        let header: serde_json::Value = serde_json::from_slice(&decode(header)?).ok()?;
        Some(Self {
            algorithm: header["alg"].as_str()?.to_owned(),
            payload: decode(payload)?,
            signed: signed.as_bytes(),
            signature: decode(signature)?,
        })
    }
}

fn decode(part: &str) -> Option<Vec<u8>> {
    BASE64URL_NOPAD.decode(part.as_bytes()).ok()
}

fn hmac_algorithm(name: &str) -> Option<hmac::Algorithm> {
    match name {
        "HS256" => Some(hmac::HMAC_SHA256),
        "HS384" => Some(hmac::HMAC_SHA384),
        "HS512" => Some(hmac::HMAC_SHA512),
        _ => None,
    }
}

fn public_key_algorithm(name: &str) -> Result<&'static dyn VerificationAlgorithm, String> {
    Ok(match name {
        "RS256" => &signature::RSA_PKCS1_2048_8192_SHA256,
        "RS384" => &signature::RSA_PKCS1_2048_8192_SHA384,
        "RS512" => &signature::RSA_PKCS1_2048_8192_SHA512,
        "PS256" => &signature::RSA_PSS_2048_8192_SHA256,
        "PS384" => &signature::RSA_PSS_2048_8192_SHA384,
        "PS512" => &signature::RSA_PSS_2048_8192_SHA512,
        "ES256" => &signature::ECDSA_P256_SHA256_FIXED,
        "ES384" => &signature::ECDSA_P384_SHA384_FIXED,
        "EdDSA" | "Ed25519" => &signature::ED25519,
        _ => {
            return Err(format!(
                "Moorline cannot verify {name}; sign the bundle with {ALGORITHMS}"
            ));
        }
    })
}

fn public_key(
    bytes: &[u8],
    algorithm: &'static dyn VerificationAlgorithm,
) -> Result<Material, String> {
    let text = text_of("", bytes).unwrap_or_default();
    if text.contains("PRIVATE KEY") {
        return Err("--verification-key is a private key; \
            give its public half, from `openssl pkey -pubout`"
            .into());
    }
    let block = pem::parse(&text).map_err(|_| {
        "--verification-key is neither a public key in PEM form nor a file with one; \
         an HMAC secret needs --signing-alg"
    })?;
    let key = match block.tag() {
        "RSA PUBLIC KEY" => Ok(block.contents().to_vec()),
        "CERTIFICATE" => x509_parser::parse_x509_certificate(block.contents())
            .map_err(|_| malformed())
            .and_then(|(_, certificate)| key_bytes(certificate.public_key())),
        _ => SubjectPublicKeyInfo::from_der(block.contents())
            .map_err(|_| malformed())
            .and_then(|(_, info)| key_bytes(&info)),
    };
    let unix = pem::EncodeConfig::new().set_line_ending(pem::LineEnding::LF);
    Ok(Material::Public {
        key: UnparsedPublicKey::new(algorithm, key?),
        pem: pem::encode_config(&block, unix),
    })
}

fn malformed() -> String {
    "--verification-key is PEM, but no public key or certificate".into()
}

/// The key as ring takes it.
fn key_bytes(info: &SubjectPublicKeyInfo) -> Result<Vec<u8>, String> {
    match info.parsed() {
        Ok(PublicKey::RSA(key)) if key.key_size() < SHORTEST_RSA_BITS => Err(format!(
            "--verification-key is an RSA key of under {SHORTEST_RSA_BITS} bits; use a longer one"
        )),
        _ => Ok(info.subject_public_key.data.to_vec()),
    }
}
