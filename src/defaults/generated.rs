//! Stand-ins for what the API server makes up. They have the form of the real thing, so that a rule
//! which reads such a field finds it there.

use jiff::Timestamp;
use serde_json::{Value as Json, json};

use super::tree::{at, fill, remove, set, text};

pub const UID: &str = "00000000-0000-0000-0000-000000000000";
pub const NAME_SUFFIX: &str = "xxxxx";
/// From the ranges that are reserved for documentation.
pub const CLUSTER_IPV4: &str = "192.0.2.1";
pub const CLUSTER_IPV6: &str = "2001:db8::1";
pub const NODE_PORT: u16 = 30000;

/// A generated name has at most 63 characters.
const LONGEST_PREFIX: usize = 63 - NAME_SUFFIX.len();

const WITHOUT_GENERATION: [&str; 8] = [
    "ClusterRoleBinding",
    "ConfigMap",
    "Namespace",
    "PersistentVolumeClaim",
    "RoleBinding",
    "Secret",
    "Service",
    "ServiceAccount",
];

pub fn set_metadata(object: &mut Json, now: Timestamp) {
    fill(object, json!({"metadata": {}}));
    let generation = (!WITHOUT_GENERATION.contains(&text(&object["kind"]))).then_some(1);
    for metadata in at(object, "metadata") {
        let prefix = text(&metadata["generateName"]);
        if !prefix.is_empty() {
            let prefix = &prefix[..prefix.floor_char_boundary(LONGEST_PREFIX)];
            let name = format!("{prefix}{NAME_SUFFIX}");
            fill(metadata, json!({"name": name}));
        }
        set(metadata, "uid", UID);
        set(metadata, "creationTimestamp", timestamp(now));
        set(metadata, "generation", generation);
        for key in [
            "deletionGracePeriodSeconds",
            "deletionTimestamp",
            "selfLink",
        ] {
            remove(metadata, key);
        }
    }
}

pub fn timestamp(time: Timestamp) -> String {
    format!("{time:.0}")
}
