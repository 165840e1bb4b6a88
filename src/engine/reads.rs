//! The kinds that the library reads on a rule's behalf, without the rule declaring them.

use crate::config::Config;
use crate::model::kinds::{Kind, WORKLOAD};
use crate::placement::POOL_KINDS;

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Reads {
    Nothing,
    /// Nodes and pools, and the Namespaces whose annotations choose among them.
    Nodes,
    /// What admission adds to a pod.
    Admission,
    /// All that decides where one workload can run.
    Placement,
    /// That, for every workload.
    NodeChange,
    /// The workloads that the configuration calls operators.
    Operators,
}

impl Reads {
    pub fn kinds(self, config: &Config) -> Vec<Kind> {
        let nodes = ["Node", "Namespace"].into_iter().chain(POOL_KINDS);
        let admission = ["LimitRange", "RuntimeClass"];
        let names: Vec<&str> = match self {
            Self::Nodes => nodes.collect(),
            Self::Admission => admission.into(),
            Self::Placement => nodes.chain(admission).collect(),
            Self::NodeChange => nodes.chain(admission).chain([WORKLOAD]).collect(),
            Self::Operators if !config.operators.is_empty() => vec![WORKLOAD],
            Self::Operators | Self::Nothing => Vec::new(),
        };
        names.into_iter().map(Kind::parse).collect()
    }
}
