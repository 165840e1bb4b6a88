//! Verifies JSON Web Signatures, for signed bundles and for `io.jwt.verify_*`.
//!
//! The algorithm is always the caller's choice, and never the token's.

use std::ops::RangeInclusive;

use p521::ecdsa::signature::Verifier;
use ring::hmac;
use ring::signature::{self, RsaParameters, RsaPublicKeyComponents, UnparsedPublicKey};
use x509_parser::prelude::{FromDer, SubjectPublicKeyInfo};
use x509_parser::public_key::RSAPublicKey;

/// The sizes of RSA key that can be verified with.
pub const RSA_BITS: RangeInclusive<usize> = 2048..=8192;

#[derive(Clone, Copy)]
pub enum Algorithm {
    Hmac(hmac::Algorithm),
    Rsa(&'static RsaParameters),
    Curve(Curve),
}

#[derive(Clone, Copy, PartialEq)]
pub enum Curve {
    P256,
    P384,
    P521,
    Ed25519,
}

pub enum Key {
    Secret(Vec<u8>),
    /// Both numbers are big-endian, with no leading zero.
    Rsa {
        modulus: Vec<u8>,
        exponent: Vec<u8>,
    },
    /// The point is encoded as in a certificate.
    Curve {
        curve: Curve,
        point: Vec<u8>,
    },
    /// A kind of key that verifies no token.
    Other,
}

/// The three parts of a token in compact form, still in base64.
pub struct Token<'a> {
    pub header: &'a str,
    pub payload: &'a str,
    pub signature: &'a str,
    /// The header and the payload, with the dot between them.
    pub signed: &'a [u8],
}

impl<'a> Token<'a> {
    pub fn split(token: &'a str) -> Option<Self> {
        let (signed, signature) = token.rsplit_once('.')?;
        let (header, payload) = signed.split_once('.')?;
        (!payload.contains('.')).then_some(Self {
            header,
            payload,
            signature,
            signed: signed.as_bytes(),
        })
    }
}

impl Algorithm {
    /// By the name in a token's header.
    pub fn named(name: &str) -> Option<Self> {
        Some(match name {
            "HS256" => Self::Hmac(hmac::HMAC_SHA256),
            "HS384" => Self::Hmac(hmac::HMAC_SHA384),
            "HS512" => Self::Hmac(hmac::HMAC_SHA512),
            "RS256" => Self::Rsa(&signature::RSA_PKCS1_2048_8192_SHA256),
            "RS384" => Self::Rsa(&signature::RSA_PKCS1_2048_8192_SHA384),
            "RS512" => Self::Rsa(&signature::RSA_PKCS1_2048_8192_SHA512),
            "PS256" => Self::Rsa(&signature::RSA_PSS_2048_8192_SHA256),
            "PS384" => Self::Rsa(&signature::RSA_PSS_2048_8192_SHA384),
            "PS512" => Self::Rsa(&signature::RSA_PSS_2048_8192_SHA512),
            "ES256" => Self::Curve(Curve::P256),
            "ES384" => Self::Curve(Curve::P384),
            "ES512" => Self::Curve(Curve::P521),
            "EdDSA" | "Ed25519" => Self::Curve(Curve::Ed25519),
            _ => return None,
        })
    }

    /// A key of another kind than the algorithm's verifies nothing.
    pub fn verifies(self, key: &Key, signed: &[u8], signature: &[u8]) -> bool {
        match (self, key) {
            (Self::Hmac(hash), Key::Secret(secret)) => {
                hmac::verify(&hmac::Key::new(hash, secret), signed, signature).is_ok()
            }
            (Self::Rsa(parameters), Key::Rsa { modulus, exponent }) => {
                let key = RsaPublicKeyComponents {
                    n: modulus,
                    e: exponent,
                };
                key.verify(parameters, signed, signature).is_ok()
            }
            (Self::Curve(wanted), Key::Curve { curve, point }) if wanted == *curve => {
                curve.verifies(point, signed, signature)
            }
            _ => false,
        }
    }
}

impl Curve {
    fn verifies(self, point: &[u8], signed: &[u8], signature: &[u8]) -> bool {
        let algorithm: &dyn signature::VerificationAlgorithm = match self {
            Self::P256 => &signature::ECDSA_P256_SHA256_FIXED,
            Self::P384 => &signature::ECDSA_P384_SHA384_FIXED,
            Self::Ed25519 => &signature::ED25519,
            Self::P521 => return verify_p521(point, signed, signature).is_ok(),
        };
        let key = UnparsedPublicKey::new(algorithm, point);
        key.verify(signed, signature).is_ok()
    }
}

/// ring lacks this curve.
fn verify_p521(point: &[u8], signed: &[u8], signature: &[u8]) -> Result<(), p521::ecdsa::Error> {
    let signature = p521::ecdsa::Signature::from_slice(signature)?;
    p521::ecdsa::VerifyingKey::from_sec1_bytes(point)?.verify(signed, &signature)
}

impl Key {
    pub fn rsa(modulus: &[u8], exponent: &[u8]) -> Self {
        Self::Rsa {
            modulus: without_leading_zeros(modulus),
            exponent: without_leading_zeros(exponent),
        }
    }

    /// The key in a `CERTIFICATE`, an `RSA PUBLIC KEY` or a `PUBLIC KEY`.
    pub fn from_pem(block: &pem::Pem) -> Option<Self> {
        let der = block.contents();
        match block.tag() {
            "CERTIFICATE" => {
                let (_, certificate) = x509_parser::parse_x509_certificate(der).ok()?;
                Self::from_info(certificate.public_key())
            }
            "RSA PUBLIC KEY" => Self::from_pkcs1(der),
            _ => Self::from_info(&SubjectPublicKeyInfo::from_der(der).ok()?.1),
        }
    }

    fn from_pkcs1(der: &[u8]) -> Option<Self> {
        let (_, key) = RSAPublicKey::from_der(der).ok()?;
        Some(Self::rsa(key.modulus, key.exponent))
    }

    pub fn from_info(info: &SubjectPublicKeyInfo) -> Option<Self> {
        let bytes = &*info.subject_public_key.data;
        let curve = match info.algorithm.algorithm.to_id_string().as_str() {
            "1.2.840.113549.1.1.1" => return Self::from_pkcs1(bytes),
            "1.3.101.112" => Curve::Ed25519,
            "1.2.840.10045.2.1" => {
                let name = info.algorithm.parameters.as_ref()?.as_oid().ok()?;
                match name.to_id_string().as_str() {
                    "1.2.840.10045.3.1.7" => Curve::P256,
                    "1.3.132.0.34" => Curve::P384,
                    "1.3.132.0.35" => Curve::P521,
                    _ => return Some(Self::Other),
                }
            }
            _ => return Some(Self::Other),
        };
        let point = bytes.to_vec();
        Some(Self::Curve { curve, point })
    }

    /// The size of an RSA key.
    pub fn rsa_bits(&self) -> Option<usize> {
        let Self::Rsa { modulus, .. } = self else {
            return None;
        };
        let unused = modulus.first().map_or(0, |first| first.leading_zeros());
        Some(8 * modulus.len() - unused as usize)
    }
}

fn without_leading_zeros(number: &[u8]) -> Vec<u8> {
    let digits = number.iter().skip_while(|byte| **byte == 0);
    digits.copied().collect()
}
