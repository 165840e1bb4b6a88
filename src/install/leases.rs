//! What the replicas need in order to hold Leases. Only an installation that uses them gets it.

use serde_json::{Value as Json, json};

use super::installation::Installation;
use crate::webhook::Pod;

const ROLE: &str = "moorline-leases";

impl Installation {
    /// A Lease is named after its Pod, so the Role cannot be narrowed to names.
    pub(super) fn lease_rbac(&self) -> Vec<Json> {
        if !self.holds_leases {
            return Vec::new();
        }
        let rules = json!([{
            "apiGroups": ["coordination.k8s.io"],
            "resources": ["leases"],
            "verbs": ["create", "delete", "list", "patch", "watch"],
        }]);
        self.bound_role(ROLE, rules)
    }

    /// The variables from which a replica learns the Pod that owns its Lease.
    pub(super) fn lease_environment(&self) -> Vec<Json> {
        let variables = Pod::ENVIRONMENT.iter().filter(|_| self.holds_leases);
        variables.map(variable_from_field).collect()
    }
}

fn variable_from_field((name, path): &(&str, &str)) -> Json {
    json!({"name": name, "valueFrom": {"fieldRef": {"fieldPath": path}}})
}
