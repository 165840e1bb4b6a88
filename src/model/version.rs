//! A minor version of Kubernetes, such as 1.34.

use std::fmt;
use std::str::FromStr;

use serde::de::{Deserialize, Deserializer, Error};

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct KubeVersion {
    minor: u32,
}

impl KubeVersion {
    pub fn new(minor: u32) -> Self {
        Self { minor }
    }

    pub fn minor(self) -> u32 {
        self.minor
    }
}

/// Also takes what a server calls itself, such as `v1.31.4-eks-2d5f260`.
impl FromStr for KubeVersion {
    type Err = &'static str;

    fn from_str(text: &str) -> Result<Self, Self::Err> {
        let rest = text.strip_prefix('v').unwrap_or(text).strip_prefix("1.");
        let minor = rest.and_then(|rest| rest.split(['.', '-', '+']).next()?.parse().ok());
        minor
            .map(Self::new)
            .ok_or("write Kubernetes' version as 1.34")
    }
}

impl fmt::Display for KubeVersion {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        write!(out, "1.{}", self.minor)
    }
}

impl<'de> Deserialize<'de> for KubeVersion {
    fn deserialize<D: Deserializer<'de>>(input: D) -> Result<Self, D::Error> {
        let text = match serde_json::Value::deserialize(input)? {
            serde_json::Value::String(text) => text,
            // YAML reads a bare 1.30 as the number 1.3.
            other => format!("{:.2}", other.as_f64().unwrap_or_default()),
        };
        text.parse().map_err(D::Error::custom)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_version_is_read_however_it_is_spelt() {
        for text in [
            "1.30",
            "v1.30",
            "1.30.2",
            "v1.30.4-eks-2d5f260",
            "v1.30+k3s1",
        ] {
            assert_eq!(text.parse(), Ok(KubeVersion::new(30)), "{text}");
        }
        for text in ["", "1", "30", "2.0", "4.16", "1.x", "latest"] {
            assert!(text.parse::<KubeVersion>().is_err(), "{text}");
        }
        let bare: KubeVersion = serde_json::from_str("1.3").unwrap();
        assert_eq!(bare.to_string(), "1.30");
    }
}
