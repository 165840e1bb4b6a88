//! What `--policy-objects` adds: the two definitions, and the rights to follow their objects.

use serde_json::{Value as Json, json};

use super::installation::{Installation, NAME};
use crate::model::value::to_json;
use crate::model::{POLICY_GROUP, PolicyKind};
use crate::yaml;

const DEFINITIONS: &str = include_str!("../../deploy/chart/definitions.yaml");
const ROLE: &str = "moorline-policies";

impl Installation {
    pub(super) fn policy_objects(&self) -> Vec<Json> {
        if !self.takes_policy_objects {
            return Vec::new();
        }
        let definitions = yaml::read_all(DEFINITIONS).expect("the definitions are YAML");
        let mut objects = Vec::from_iter(definitions.iter().map(to_json));
        objects.extend(self.bound_cluster_role(ROLE, role_rules()));
        // No one knows yet which kinds Policies will read. This role has the usual ones, and no
        // Secrets.
        objects.push(self.cluster_binding("moorline-view", "view"));
        objects
    }
}

fn role_rules() -> Json {
    let resources = PolicyKind::ALL.map(PolicyKind::resource);
    let statuses = resources.map(|resource| format!("{resource}/status"));
    json!([
        {"apiGroups": [POLICY_GROUP], "resources": resources, "verbs": ["list", "watch"]},
        {"apiGroups": [POLICY_GROUP], "resources": statuses, "verbs": ["patch"]},
        {"apiGroups": [""], "resources": ["namespaces", "nodes"], "verbs": ["list", "watch"]},
        {
            "apiGroups": ["admissionregistration.k8s.io"],
            "resources": ["mutatingwebhookconfigurations", "validatingwebhookconfigurations"],
            "resourceNames": [NAME],
            "verbs": ["get", "patch"],
        },
    ])
}
