//! Which validation each kind gets.

use super::{
    admission, autoscaling, configuration, definition, endpoints, ingress, metadata,
    network_policy, rbac, service, storage, workload,
};
use crate::engine::kinds::schema::built_in::BuiltInKind;
use crate::engine::kinds::schema::field::Field;
use crate::engine::kinds::schema::formats::{
    DNS_LABEL, DNS_SUBDOMAIN, Format, PATH_SEGMENT, SERVICE_NAME,
};

pub fn validate(object: Field, kind: &BuiltInKind) {
    let metadata = object.get("metadata");
    // The server makes up a name for a LimitRange that has none.
    let gets_a_name = kind.name == "LimitRange" && !metadata.get("name").is_set();
    let name_format = name_format(kind).filter(|_| !gets_a_name);
    metadata::object(metadata, name_format, kind.is_namespaced);
    if !kind.is_stable() {
        return;
    }
    match kind.name {
        "ClusterRole" | "Role" => rbac::role(object, kind.is_namespaced),
        "ClusterRoleBinding" | "RoleBinding" => rbac::binding(object, kind.is_namespaced),
        "APIService" => admission::api_service(object),
        "ConfigMap" => configuration::config_map(object),
        "CronJob" => workload::cron_job(object),
        "CustomResourceDefinition" => definition::definition(object),
        "CSIDriver" => storage::driver(object),
        "DaemonSet" => workload::daemon_set(object),
        "Deployment" => workload::deployment(object),
        "EndpointSlice" => endpoints::slice(object),
        "Endpoints" => endpoints::endpoints(object),
        "HorizontalPodAutoscaler" => autoscaling::autoscaler(object),
        "Ingress" => ingress::ingress(object),
        "IngressClass" => ingress::class(object),
        "Job" => workload::job(object),
        "LimitRange" => configuration::limit_range(object),
        "MutatingWebhookConfiguration" => admission::webhooks(object),
        "NetworkPolicy" => network_policy::policy(object),
        "PersistentVolume" => storage::volume(object),
        "PersistentVolumeClaim" => storage::claim(object.get("spec")),
        "Pod" => workload::pod(object),
        "PodDisruptionBudget" => workload::disruption_budget(object),
        "PodTemplate" => workload::pod_template(object),
        "PriorityClass" => configuration::priority_class(object),
        "ReplicaSet" => workload::replica_set(object),
        "ReplicationController" => workload::replication_controller(object),
        "ResourceQuota" => configuration::quota(object),
        "RuntimeClass" => drop(object.get("handler").required().is(&DNS_LABEL)),
        "Secret" => configuration::secret(object),
        "Service" => service::service(object),
        "StatefulSet" => workload::stateful_set(object),
        "StorageClass" => storage::class(object),
        "ValidatingWebhookConfiguration" => admission::webhooks(object),
        _ => {}
    }
}

/// What the server asks of a custom resource beyond its schema.
pub fn validate_custom(object: Field, is_namespaced: bool) {
    metadata::object(object.get("metadata"), Some(&DNS_SUBDOMAIN), is_namespaced);
}

/// Nothing for a kind that is never stored, and so needs no name.
fn name_format(kind: &BuiltInKind) -> Option<&'static Format> {
    Some(match (kind.group(), kind.name) {
        ("authentication.k8s.io" | "authorization.k8s.io", _) => return None,
        (_, "Namespace" | "StatefulSet") => &DNS_LABEL,
        (_, "Service") => &SERVICE_NAME,
        (_, "ControllerRevision" | "CSIDriver" | "Event" | "IPAddress") => &PATH_SEGMENT,
        ("" | "apps" | "autoscaling" | "batch" | "discovery.k8s.io", _) => &DNS_SUBDOMAIN,
        ("admissionregistration.k8s.io" | "networking.k8s.io" | "node.k8s.io", _) => &DNS_SUBDOMAIN,
        ("scheduling.k8s.io" | "storage.k8s.io", _) | (_, "Lease") => &DNS_SUBDOMAIN,
        _ => &PATH_SEGMENT,
    })
}
