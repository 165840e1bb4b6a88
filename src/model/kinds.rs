//! What is known about kinds without asking a cluster.

use std::fmt;

use super::{Fields, Value};

/// Stands for every kind with a pod template.
pub const WORKLOAD: &str = "Workload";

/// Group, namespaced kinds, cluster-scoped kinds.
const KNOWN: &[(&str, &[&str], &[&str])] = &[
    (
        "",
        &[
            "ConfigMap",
            "Endpoints",
            "LimitRange",
            "PersistentVolumeClaim",
            "Pod",
            "PodTemplate",
            "ReplicationController",
            "ResourceQuota",
            "Secret",
            "Service",
            "ServiceAccount",
        ],
        &["Namespace", "Node", "PersistentVolume"],
    ),
    (
        "apps",
        &["DaemonSet", "Deployment", "ReplicaSet", "StatefulSet"],
        &[],
    ),
    ("batch", &["CronJob", "Job"], &[]),
    ("autoscaling", &["HorizontalPodAutoscaler"], &[]),
    ("policy", &["PodDisruptionBudget"], &[]),
    (
        "networking.k8s.io",
        &["Ingress", "NetworkPolicy"],
        &["IngressClass"],
    ),
    (
        "rbac.authorization.k8s.io",
        &["Role", "RoleBinding"],
        &["ClusterRole", "ClusterRoleBinding"],
    ),
    ("storage.k8s.io", &[], &["CSIDriver", "StorageClass"]),
    ("scheduling.k8s.io", &[], &["PriorityClass"]),
    ("node.k8s.io", &[], &["RuntimeClass"]),
    ("apiextensions.k8s.io", &[], &["CustomResourceDefinition"]),
    ("apiregistration.k8s.io", &[], &["APIService"]),
    (
        "admissionregistration.k8s.io",
        &[],
        &[
            "MutatingWebhookConfiguration",
            "ValidatingWebhookConfiguration",
        ],
    ),
    ("apps.openshift.io", &["DeploymentConfig"], &[]),
    ("argoproj.io", &["Rollout"], &[]),
    ("operators.coreos.com", &["ClusterServiceVersion"], &[]),
    ("hypershift.openshift.io", &["HostedControlPlane"], &[]),
];

/// A kind as rules name it: `Deployment`, or `Deployment.apps` where the group matters.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Kind {
    pub name: String,
    /// Absent for any group.
    pub group: Option<String>,
}

impl Kind {
    pub fn parse(text: &str) -> Self {
        match text.split_once('.') {
            Some((name, group)) => Self::in_group(name, group),
            None => Self {
                name: text.to_owned(),
                group: None,
            },
        }
    }

    pub fn in_group(name: &str, group: &str) -> Self {
        Self {
            name: name.to_owned(),
            group: Some(group.to_owned()),
        }
    }

    /// Refuses a name such as `pods`, which no object's `kind` can equal.
    pub fn checked(text: &str) -> Result<Self, String> {
        let kind = Self::parse(text);
        let name = &kind.name;
        let mut names = known().map(|known| known.name).chain([WORKLOAD.to_owned()]);
        let meant = names.find(|known| {
            known.eq_ignore_ascii_case(name) || plural(known).eq_ignore_ascii_case(name)
        });
        let well_formed = name.starts_with(|c: char| c.is_ascii_uppercase())
            && name.chars().all(|c| c.is_ascii_alphanumeric());
        match meant {
            Some(meant) if meant != *name && (kind.group.is_none() || !well_formed) => Err(
                format!("the kind `{text}` can never match; write `{meant}`"),
            ),
            _ if !well_formed && name != "*" => Err(format!(
                "the kind `{text}` can never match; write it as a manifest does, such as `Pod` or `Route.route.openshift.io`"
            )),
            _ => Ok(kind),
        }
    }

    pub fn is_workload(&self) -> bool {
        self.name == WORKLOAD && self.group.is_none()
    }

    pub fn is(&self, name: &str, group: &str) -> bool {
        (self.name == name || self.name == "*")
            && self.group.as_deref().is_none_or(|own| own == group)
    }

    pub fn matches(&self, object: &Value) -> bool {
        self.is(object.field("kind").str(), group_of(object))
    }

    /// The group as written, or else the one that Kubernetes serves this kind from.
    pub fn usual_group(&self) -> Option<String> {
        self.group
            .clone()
            .or_else(|| known().find(|known| known.name == self.name)?.group)
    }
}

impl fmt::Display for Kind {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        match self.group.as_deref() {
            None | Some("") => out.write_str(&self.name),
            Some(group) => write!(out, "{}.{group}", self.name),
        }
    }
}

pub fn known() -> impl Iterator<Item = Kind> {
    KNOWN.iter().flat_map(|(group, namespaced, global)| {
        namespaced
            .iter()
            .chain(*global)
            .map(|name| Kind::in_group(name, group))
    })
}

pub fn group_of(object: &Value) -> &str {
    object
        .field("apiVersion")
        .str()
        .split_once('/')
        .map_or("", |(group, _)| group)
}

pub fn is_cluster_scoped(kind: &str) -> bool {
    KNOWN.iter().any(|(_, _, global)| global.contains(&kind))
}

/// The resource name that Kubernetes' own convention gives a kind.
pub fn plural(kind: &str) -> String {
    let name = kind.to_lowercase();
    match name.strip_suffix('y') {
        _ if name == "endpoints" || name == "*" => name,
        Some(stem) if !stem.ends_with(['a', 'e', 'i', 'o', 'u']) => format!("{stem}ies"),
        _ if name.ends_with(['s', 'x']) || name.ends_with("ch") || name.ends_with("sh") => {
            format!("{name}es")
        }
        _ => format!("{name}s"),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn resource_names_are_refused_as_kinds() {
        for (text, hint) in [
            ("pods", "`Pod`"),
            ("Deployments", "`Deployment`"),
            ("Daemonset", "`DaemonSet`"),
            ("workloads", "`Workload`"),
            ("apps/Foo", "as a manifest"),
        ] {
            assert!(Kind::checked(text).unwrap_err().contains(hint), "{text}");
        }
        assert_eq!(
            Kind::checked("Route.route.openshift.io"),
            Ok(Kind::in_group("Route", "route.openshift.io"))
        );
    }

    #[test]
    fn plurals() {
        assert_eq!(
            ["NetworkPolicy", "Ingress", "Gateway", "Endpoints"].map(plural),
            ["networkpolicies", "ingresses", "gateways", "endpoints"]
        );
    }
}
