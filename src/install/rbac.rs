//! The ServiceAccount, with no more permissions than the loaded rules and the certificate need.

use serde_json::{Value as Json, json};

use super::installation::{Installation, Issuer, NAME, TLS_SECRET, cluster_scoped};
use super::kinds::Resources;

const RBAC_GROUP: &str = "rbac.authorization.k8s.io";
const RBAC_VERSION: &str = "rbac.authorization.k8s.io/v1";

impl Installation {
    pub(super) fn rbac(&self) -> Vec<Json> {
        let mut objects = vec![self.namespaced("v1", "ServiceAccount", NAME, json!({}))];
        if matches!(self.issuer, Issuer::Moorline) {
            let rules = json!([rule_for_one("", "secrets", TLS_SECRET, "update")]);
            objects.extend(self.bound_role(NAME, rules));
        }
        objects.extend(self.bound_cluster_role(NAME, json!(self.cluster_rules())));
        objects
    }

    fn cluster_rules(&self) -> Vec<Json> {
        let mut rules = rules_for(&self.kinds.watched, &["list", "watch"]);
        if self.kinds.audits {
            rules.extend(rules_for(&self.kinds.audited, &["list"]));
        }
        if matches!(self.issuer, Issuer::Moorline) {
            // The webhook writes its own authority into the registration's `caBundle`.
            rules.push(rule_for_one(
                "admissionregistration.k8s.io",
                "validatingwebhookconfigurations",
                NAME,
                "patch",
            ));
        }
        if matches!(self.issuer, Issuer::Moorline) && self.mutates() {
            rules.push(rule_for_one(
                "admissionregistration.k8s.io",
                "mutatingwebhookconfigurations",
                NAME,
                "patch",
            ));
        }
        rules
    }

    /// A Role, and its binding to the ServiceAccount.
    pub(super) fn bound_role(&self, name: &str, rules: Json) -> Vec<Json> {
        let binding = self.binding_to("Role", name);
        vec![
            self.namespaced(RBAC_VERSION, "Role", name, json!({"rules": rules})),
            self.namespaced(RBAC_VERSION, "RoleBinding", name, binding),
        ]
    }

    /// A ClusterRole, and its binding to the ServiceAccount.
    pub(super) fn bound_cluster_role(&self, name: &str, rules: Json) -> Vec<Json> {
        vec![
            cluster_scoped(RBAC_VERSION, "ClusterRole", name, json!({"rules": rules})),
            self.cluster_binding(name, name),
        ]
    }

    pub(super) fn cluster_binding(&self, name: &str, role: &str) -> Json {
        let binding = self.binding_to("ClusterRole", role);
        cluster_scoped(RBAC_VERSION, "ClusterRoleBinding", name, binding)
    }

    fn binding_to(&self, role_kind: &str, role: &str) -> Json {
        json!({
            "roleRef": {"apiGroup": RBAC_GROUP, "kind": role_kind, "name": role},
            "subjects": [{"kind": "ServiceAccount", "name": NAME, "namespace": self.namespace}],
        })
    }
}

fn rules_for(resources: &Resources, verbs: &[&str]) -> Vec<Json> {
    resources
        .iter()
        .map(|(group, names)| json!({"apiGroups": [group], "resources": names, "verbs": verbs}))
        .collect()
}

/// Allows reading one named object, and changing it with `verb`.
fn rule_for_one(group: &str, resource: &str, name: &str, verb: &str) -> Json {
    json!({
        "apiGroups": [group],
        "resources": [resource],
        "resourceNames": [name],
        "verbs": ["get", verb],
    })
}
