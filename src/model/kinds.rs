//! What is known about kinds without asking a cluster.

use std::fmt;

use super::{Fields, Value};

/// Stands for every kind with a pod template.
pub const WORKLOAD: &str = "Workload";

/// Stands for every kind.
pub const EVERY_KIND: &str = "*";

/// They change a Pod's spec, and carry the whole Pod.
pub const POD_SUBRESOURCES: [&str; 2] = ["ephemeralcontainers", "resize"];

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
    ("resource.k8s.io", &[], &["DeviceClass"]),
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
    /// Set only where a rule must see objects in one API version, as Gatekeeper's sync allows.
    pub version: Option<String>,
}

impl Kind {
    pub fn new(name: &str, group: Option<&str>) -> Self {
        Self {
            name: name.to_owned(),
            group: group.map(str::to_owned),
            version: None,
        }
    }

    pub fn parse(text: &str) -> Self {
        match text.split_once('.') {
            Some((name, group)) => Self::in_group(name, group),
            None => Self::new(text, None),
        }
    }

    pub fn in_group(name: &str, group: &str) -> Self {
        Self::new(name, Some(group))
    }

    /// The kind of this object, without its version.
    pub fn of(object: &Value) -> Self {
        Self::in_group(object.field("kind").str(), group_of(object))
    }

    pub fn in_version(&self, version: &str) -> Self {
        Self {
            version: Some(version.to_owned()),
            ..self.clone()
        }
    }

    pub fn in_any_version(&self) -> Self {
        Self::new(&self.name, self.group.as_deref())
    }

    /// Refuses a name such as `pods`, which no object's `kind` can equal.
    pub fn checked(text: &str) -> Result<Self, String> {
        let kind = Self::parse(text);
        let name = &kind.name;
        let meant = known_names().find(|known| {
            known.eq_ignore_ascii_case(name) || plural(known).eq_ignore_ascii_case(name)
        });
        let well_formed = name.starts_with(|c: char| c.is_ascii_uppercase())
            && name.chars().all(|c| c.is_ascii_alphanumeric());
        match meant {
            Some(meant) if meant != name && (kind.group.is_none() || !well_formed) => Err(format!(
                "the kind `{text}` can never match; write `{meant}`"
            )),
            _ if !well_formed && name != EVERY_KIND => Err(format!(
                "the kind `{text}` can never match; write it as a manifest does, \
                 such as `Pod` or `Route.route.openshift.io`"
            )),
            _ => Ok(kind),
        }
    }

    pub fn is_workload(&self) -> bool {
        self.name == WORKLOAD && self.group.is_none()
    }

    pub fn is(&self, name: &str, group: &str) -> bool {
        (self.name == name || self.name == EVERY_KIND)
            && self.group.as_deref().is_none_or(|own| own == group)
    }

    pub fn matches(&self, object: &Value) -> bool {
        let version = self.version.as_deref();
        self.is(object.field("kind").str(), group_of(object))
            && version.is_none_or(|version| version == version_of(object))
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

/// The names of the known kinds, and `Workload`.
pub fn known_names() -> impl Iterator<Item = &'static str> {
    let names = KNOWN
        .iter()
        .flat_map(|(_, namespaced, global)| namespaced.iter().chain(*global));
    names.copied().chain([WORKLOAD])
}

pub fn version_of(object: &Value) -> &str {
    let api_version = object.field("apiVersion").str();
    api_version.rsplit('/').next().unwrap_or_default()
}

pub fn is_namespace(object: &Value) -> bool {
    object.field("kind").str() == "Namespace" && group_of(object).is_empty()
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

/// The group and the resource of a kind that is never stored, and that reaches a webhook as another
/// resource's subresource.
pub fn subresource(kind: &str) -> Option<(&'static str, &'static str)> {
    match kind {
        "Scale" => Some(("*", "*/scale")),
        "Eviction" => Some(("", "pods/eviction")),
        "Binding" => Some(("", "pods/binding")),
        _ => None,
    }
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
