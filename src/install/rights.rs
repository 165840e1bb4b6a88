//! The ServiceAccount, and no more rights than the loaded rules and the certificate need.

use serde_json::{Value as Json, json};

use super::{Installation, Issuer, NAME, TLS_SECRET, global};

const RBAC: &str = "rbac.authorization.k8s.io/v1";

impl Installation {
    pub(super) fn rights(&self) -> Vec<Json> {
        let rule = |(group, names), verbs: &[&str]| json!({"apiGroups": [group], "resources": names, "verbs": verbs});
        let watched = self
            .kinds
            .watched
            .iter()
            .map(|resources| rule(resources, &["list", "watch"]));
        let audited = self
            .kinds
            .audited
            .iter()
            .filter(|_| self.kinds.audits)
            .map(|resources| rule(resources, &["list"]));
        let mut rules: Vec<Json> = watched.chain(audited).collect();

        let one = |group: &str, resource: &str, name: &str, change: &str| json!({"apiGroups": [group], "resources": [resource], "resourceNames": [name], "verbs": ["get", change]});
        let binding = |kind: &str| {
            json!({
                "roleRef": {"apiGroup": "rbac.authorization.k8s.io", "kind": kind, "name": NAME},
                "subjects": [{"kind": "ServiceAccount", "name": NAME, "namespace": self.namespace}],
            })
        };
        let mut objects = vec![self.local("v1", "ServiceAccount", NAME, json!({}))];
        if matches!(self.issuer, Issuer::Moorline) {
            rules.push(one(
                "admissionregistration.k8s.io",
                "validatingwebhookconfigurations",
                NAME,
                "patch",
            ));
            objects.push(self.local(
                RBAC,
                "Role",
                NAME,
                json!({"rules": [one("", "secrets", TLS_SECRET, "update")]}),
            ));
            objects.push(self.local(RBAC, "RoleBinding", NAME, binding("Role")));
        }
        objects.push(global(RBAC, "ClusterRole", NAME, json!({"rules": rules})));
        objects.push(global(
            RBAC,
            "ClusterRoleBinding",
            NAME,
            binding("ClusterRole"),
        ));
        objects
    }
}
