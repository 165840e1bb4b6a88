//! The digests by which a registry names manifests and layers.

use std::fmt;

use data_encoding::HEXLOWER;
use sha2::{Digest as _, Sha256};

/// `sha256:` and 64 hex digits, and so safe in a URL and in a file name.
#[derive(Clone, Debug, PartialEq)]
pub struct Digest(String);

impl Digest {
    pub fn parse(text: &str) -> Result<Self, String> {
        match text.strip_prefix("sha256:") {
            Some(hex) if hex.len() == 64 && HEXLOWER.decode(hex.as_bytes()).is_ok() => {
                Ok(Self(text.to_owned()))
            }
            _ => Err(format!("`{text}` is not a sha256 digest")),
        }
    }

    pub fn of(content: &[u8]) -> Self {
        let hex = HEXLOWER.encode(&Sha256::digest(content));
        Self(format!("sha256:{hex}"))
    }

    pub fn as_str(&self) -> &str {
        &self.0
    }
}

impl fmt::Display for Digest {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        out.write_str(&self.0)
    }
}
