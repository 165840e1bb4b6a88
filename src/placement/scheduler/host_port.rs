//! The ports of its node that a pod takes.

use std::fmt;

use crate::model::value::object;
use crate::model::{Fields, Value};

const EVERY_ADDRESS: &str = "0.0.0.0";

#[derive(Clone, Debug, PartialEq)]
pub struct HostPort {
    pub number: i64,
    protocol: String,
    address: String,
}

impl HostPort {
    /// The ports of a pod spec. An init container's count only if it keeps running.
    pub fn list(pod: &Value) -> Vec<Self> {
        let host_network = pod.field("hostNetwork").is_true();
        let sidecars = pod.field("initContainers").items().iter();
        sidecars
            .filter(|container| container.field("restartPolicy").str() == "Always")
            .chain(pod.field("containers").items())
            .flat_map(|container| container.field("ports").items())
            .filter_map(|port| Self::from_value(port, host_network))
            .collect()
    }

    /// On the host's network, the API server makes a host port of every container port.
    fn from_value(port: &Value, host_network: bool) -> Option<Self> {
        let number = match positive(port.field("hostPort")) {
            None if host_network => positive(port.field("containerPort")),
            stated => stated,
        };
        Some(Self {
            number: number?,
            protocol: text_or(port.field("protocol"), "TCP"),
            address: text_or(port.field("hostIP"), EVERY_ADDRESS),
        })
    }

    /// The port for policies, with the field names of a container's port.
    pub fn to_value(&self) -> Value {
        object([
            ("hostPort", self.number.into()),
            ("protocol", self.protocol.as_str().into()),
            ("hostIP", self.address.as_str().into()),
        ])
    }

    pub fn conflicts_with(&self, other: &Self) -> bool {
        let shares_address = self.address == other.address
            || self.address == EVERY_ADDRESS
            || other.address == EVERY_ADDRESS;
        self.number == other.number && self.protocol == other.protocol && shares_address
    }
}

impl fmt::Display for HostPort {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        if self.address != EVERY_ADDRESS {
            write!(out, "{}:", self.address)?;
        }
        write!(out, "{}/{}", self.number, self.protocol)
    }
}

fn positive(number: &Value) -> Option<i64> {
    number.as_i64().ok().filter(|number| *number > 0)
}

fn text_or(value: &Value, default: &str) -> String {
    match value.str() {
        "" => default.to_owned(),
        text => text.to_owned(),
    }
}
