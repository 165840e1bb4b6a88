//! Roles and their bindings.

use super::metadata;
use crate::engine::kinds::schema::field::Field;
use crate::engine::kinds::schema::formats::{DNS_SUBDOMAIN, PATH_SEGMENT};

const GROUP: &str = "rbac.authorization.k8s.io";

pub fn role(object: Field, is_namespaced: bool) {
    for rule in object.get("rules").items() {
        rule.get("verbs").required();
        if !rule.has("nonResourceURLs") {
            rule.get("apiGroups").required();
            rule.get("resources").required();
        } else if is_namespaced {
            rule.get("nonResourceURLs").forbidden("in a Role");
        } else {
            for key in ["apiGroups", "resourceNames", "resources"] {
                rule.get(key).forbidden("beside nonResourceURLs");
            }
        }
    }
    if let Some(aggregation) = object.find("aggregationRule") {
        let selectors = aggregation.get("clusterRoleSelectors").required();
        selectors.items().for_each(metadata::selector);
    }
}

pub fn binding(object: Field, is_namespaced: bool) {
    if let Some(role) = object.expect("roleRef") {
        let kinds: &[&str] = if is_namespaced {
            &["ClusterRole", "Role"]
        } else {
            &["ClusterRole"]
        };
        role.get("apiGroup").one_of(&[GROUP]);
        role.get("kind").required().one_of(kinds);
        role.get("name").required().is(&PATH_SEGMENT);
    }
    for subject in object.get("subjects").items() {
        let name = subject.get("name").required();
        let kind = subject.get("kind").required();
        match kind.one_of(&["Group", "ServiceAccount", "User"]).str() {
            "ServiceAccount" => {
                name.is(&DNS_SUBDOMAIN);
                subject.get("apiGroup").forbidden("for a ServiceAccount");
                if !is_namespaced {
                    subject.get("namespace").required();
                }
            }
            "Group" | "User" => drop(subject.get("apiGroup").one_of(&[GROUP])),
            _ => {}
        }
    }
}
