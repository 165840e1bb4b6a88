//! When Kubernetes stops serving each API version, and what replaces it.
//!
//! The table follows Kubernetes' Deprecated API Migration Guide and, for what is yet to go, the
//! lifecycle markers in kubernetes/api. Any other removal shows in the embedded schemas.

use std::collections::BTreeSet;

use super::built_in;
use crate::model::KubeVersion;
use crate::model::kinds::Kind;

const WEBHOOKS: &str = "MutatingWebhookConfiguration ValidatingWebhookConfiguration";
const REVIEWS: &str =
    "LocalSubjectAccessReview SelfSubjectAccessReview SelfSubjectRulesReview SubjectAccessReview";
const RBAC: &str = "ClusterRole ClusterRoleBinding Role RoleBinding";
const FLOWS: &str = "FlowSchema PriorityLevelConfiguration";
const DEVICES: &str = "DeviceClass ResourceClaim ResourceClaimTemplate ResourceSlice";
const STORAGE: &str = "CSIDriver CSINode StorageClass VolumeAttachment";
const APPS: &str = "ControllerRevision DaemonSet Deployment ReplicaSet StatefulSet";

/// The first minor version that lacks them, an API version, and its kinds.
const REMOVALS: [(u32, &str, &str); 34] = [
    (
        16,
        "apps/v1beta1",
        "ControllerRevision Deployment StatefulSet",
    ),
    (16, "apps/v1beta2", APPS),
    (16, "extensions/v1beta1", "DaemonSet Deployment ReplicaSet"),
    (16, "extensions/v1beta1", "NetworkPolicy PodSecurityPolicy"),
    (21, "batch/v2alpha1", "CronJob"),
    (22, "admissionregistration.k8s.io/v1beta1", WEBHOOKS),
    (
        22,
        "apiextensions.k8s.io/v1beta1",
        "CustomResourceDefinition",
    ),
    (22, "apiregistration.k8s.io/v1beta1", "APIService"),
    (22, "authentication.k8s.io/v1beta1", "TokenReview"),
    (22, "authorization.k8s.io/v1beta1", REVIEWS),
    (
        22,
        "certificates.k8s.io/v1beta1",
        "CertificateSigningRequest",
    ),
    (22, "coordination.k8s.io/v1beta1", "Lease"),
    (22, "extensions/v1beta1", "Ingress"),
    (22, "networking.k8s.io/v1beta1", "Ingress IngressClass"),
    (22, "rbac.authorization.k8s.io/v1beta1", RBAC),
    (22, "scheduling.k8s.io/v1beta1", "PriorityClass"),
    (22, "storage.k8s.io/v1beta1", STORAGE),
    (24, "rbac.authorization.k8s.io/v1alpha1", RBAC),
    (24, "scheduling.k8s.io/v1alpha1", "PriorityClass"),
    (25, "autoscaling/v2beta1", "HorizontalPodAutoscaler"),
    (25, "batch/v1beta1", "CronJob"),
    (25, "discovery.k8s.io/v1beta1", "EndpointSlice"),
    (25, "events.k8s.io/v1beta1", "Event"),
    (25, "node.k8s.io/v1beta1", "RuntimeClass"),
    (
        25,
        "policy/v1beta1",
        "PodDisruptionBudget PodSecurityPolicy",
    ),
    (26, "autoscaling/v2beta2", "HorizontalPodAutoscaler"),
    (26, "flowcontrol.apiserver.k8s.io/v1beta1", FLOWS),
    (27, "storage.k8s.io/v1beta1", "CSIStorageCapacity"),
    (29, "flowcontrol.apiserver.k8s.io/v1beta2", FLOWS),
    (32, "flowcontrol.apiserver.k8s.io/v1beta3", FLOWS),
    (37, "networking.k8s.io/v1beta1", "IPAddress ServiceCIDR"),
    (37, "storage.k8s.io/v1beta1", "VolumeAttributesClass"),
    (38, "resource.k8s.io/v1beta1", DEVICES),
    (39, "resource.k8s.io/v1beta2", DEVICES),
];

/// The first version that is known to lack this kind in this API version.
pub fn removal(api_version: &str, kind: &str) -> Option<KubeVersion> {
    if !api_version.contains("beta") && !api_version.contains("alpha") {
        return None;
    }
    let listed = REMOVALS.iter().find(|(_, version, kinds)| {
        *version == api_version && kinds.split(' ').any(|own| own == kind)
    });
    match listed {
        Some((minor, ..)) => Some(KubeVersion::new(*minor)),
        None => built_in::kind(api_version, kind)?.lifetime.end(),
    }
}

/// The most mature API version that still has the kind, in the same group if there is one.
pub fn replacement(api_version: &str, kind: &str) -> Option<&'static built_in::BuiltInKind> {
    let group = api_version.split('/').next();
    let current = built_in::kinds().filter(|known| known.lifetime.end().is_none());
    let namesakes = current.filter(|known| known.name == kind && known.api_version != api_version);
    namesakes.max_by_key(|known| {
        let is_of_group = Some(known.group()) == group;
        (is_of_group, known.is_stable(), known.api_version)
    })
}

/// The kinds whose stored objects may have been written in a removed version.
pub fn stored_kinds() -> Vec<Kind> {
    let mut stored = BTreeSet::new();
    for (_, api_version, kinds) in REMOVALS {
        // Events are many, and no one keeps them in a file.
        for name in kinds.split(' ').filter(|name| *name != "Event") {
            let group = replacement(api_version, name).map(|known| known.group());
            let group = group.or(api_version.split('/').next());
            stored.insert(Kind::new(name, group));
        }
    }
    stored.into_iter().collect()
}
