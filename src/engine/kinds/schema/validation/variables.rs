//! Environment variables, and the downward API that they share with volumes.

use crate::engine::kinds::schema::field::Field;
use crate::engine::kinds::schema::formats::{DATA_KEY, DNS_SUBDOMAIN, VARIABLE_NAME};

const SOURCES: [&str; 5] = [
    "configMapKeyRef",
    "fieldRef",
    "fileKeyRef",
    "resourceFieldRef",
    "secretKeyRef",
];

/// `spec.host` is the old name of `spec.nodeName`.
const FIELDS_FOR_VARIABLES: [&str; 10] = [
    "metadata.name",
    "metadata.namespace",
    "metadata.uid",
    "spec.host",
    "spec.nodeName",
    "spec.serviceAccountName",
    "status.hostIP",
    "status.hostIPs",
    "status.podIP",
    "status.podIPs",
];

const RESOURCES: [&str; 6] = [
    "limits.cpu",
    "limits.ephemeral-storage",
    "limits.memory",
    "requests.cpu",
    "requests.ephemeral-storage",
    "requests.memory",
];

pub fn of_container(container: Field) {
    for variable in container.get("env").items() {
        variable.get("name").required().is(&VARIABLE_NAME);
        if let Some(source) = variable.find("valueFrom") {
            variable.at_most_one_of(&["value", "valueFrom"]);
            value_from(source);
        }
    }
    for source in container.get("envFrom").items() {
        source.get("prefix").is(&VARIABLE_NAME);
        source.exactly_one_of(&["configMapRef", "secretRef"]);
        for key in ["configMapRef", "secretRef"] {
            let name = source.find(key).map(|own| own.get("name").required());
            // The server takes this name as a prefix, which may end in a dash.
            if let Some(name) = name.filter(|name| !name.str().ends_with('-')) {
                name.is(&DNS_SUBDOMAIN);
            }
        }
    }
}

fn value_from(source: Field) {
    source.exactly_one_of(&SOURCES);
    downward(source, &FIELDS_FOR_VARIABLES);
    for key in ["configMapKeyRef", "secretKeyRef"] {
        if let Some(reference) = source.find(key) {
            reference.get("name").required().is(&DNS_SUBDOMAIN);
            reference.get("key").required().is(&DATA_KEY);
        }
    }
}

/// The `fieldRef` or `resourceFieldRef` of a variable or a file. Either may name one label or one
/// annotation, besides these `fields`.
pub fn downward(source: Field, fields: &[&str]) {
    if let Some(reference) = source.find("fieldRef") {
        reference.get("apiVersion").one_of(&["v1"]);
        let path = reference.get("fieldPath").required();
        if !names_one_key(path.str()) {
            path.one_of(fields);
        }
    }
    if let Some(reference) = source.find("resourceFieldRef") {
        let resource = reference.get("resource").required();
        if !resource.str().contains(".hugepages-") {
            resource.one_of(&RESOURCES);
        }
    }
}

fn names_one_key(path: &str) -> bool {
    let map = path.split_once("['").map(|(map, _)| map);
    matches!(map, Some("metadata.labels" | "metadata.annotations")) && path.ends_with("']")
}
