//! Claims, persistent volumes and storage classes, and what each source of a volume requires.

use super::metadata;
use crate::engine::kinds::schema::field::Field;
use crate::engine::kinds::schema::formats::{
    ABSOLUTE_PATH, ANY_CASE_QUALIFIED_NAME, DESCENDING_PATH, DNS_SUBDOMAIN, DRIVER_NAME,
    QUALIFIED_NAME,
};
use crate::model::Quantity;

/// Each source of a volume, with the fields that it requires in a pod and in a PersistentVolume.
const SOURCES: [(&str, &[&str]); 31] = [
    ("awsElasticBlockStore", &["volumeID"]),
    ("azureDisk", &["diskName", "diskURI"]),
    ("azureFile", &["secretName", "shareName"]),
    ("cephfs", &["monitors"]),
    ("cinder", &["volumeID"]),
    ("configMap", &[]),
    ("csi", &["driver"]),
    ("downwardAPI", &[]),
    ("emptyDir", &[]),
    ("ephemeral", &[]),
    ("fc", &[]),
    ("flexVolume", &["driver"]),
    ("flocker", &[]),
    ("gcePersistentDisk", &["pdName"]),
    ("gitRepo", &["repository"]),
    ("glusterfs", &["endpoints", "path"]),
    ("hostPath", &["path"]),
    ("image", &[]),
    ("iscsi", &["iqn", "targetPortal"]),
    ("local", &["path"]),
    ("nfs", &["path", "server"]),
    ("persistentVolumeClaim", &["claimName"]),
    ("photonPersistentDisk", &["pdID"]),
    ("portworxVolume", &["volumeID"]),
    ("projected", &[]),
    ("quobyte", &["registry", "volume"]),
    ("rbd", &["image", "monitors"]),
    ("scaleIO", &["gateway", "system", "volumeName"]),
    ("secret", &[]),
    ("storageos", &["volumeName"]),
    ("vsphereVolume", &["volumePath"]),
];

fn required_fields(source: &str) -> Option<&'static [&'static str]> {
    let found = SOURCES.iter().find(|(name, _)| *name == source);
    found.map(|(_, fields)| *fields)
}

/// Checks the source in a pod's volume or a PersistentVolume's spec, and that there is no second.
/// Returns it with its key.
pub fn source(holder: Field<'_>) -> Option<(&str, Field<'_>)> {
    let given = holder.entries().filter(|(_, source)| source.is_set());
    let mut sources = given.filter(|(key, _)| required_fields(key).is_some());
    let (key, source) = sources.next()?;
    if let Some((_, second)) = sources.next() {
        second.invalid(format!("may not be set beside {key}"), "Keep one source.");
    }
    for field in required_fields(key).unwrap_or_default() {
        source.get(field).required();
    }
    match key {
        "csi" => source.get("driver").is(&DRIVER_NAME),
        "hostPath" | "local" => source.get("path").is(&DESCENDING_PATH),
        "nfs" => source.get("path").is(&ABSOLUTE_PATH),
        _ => source,
    };
    Some((key, source))
}

pub fn claim(spec: Field) {
    access_modes(spec.get("accessModes"));
    size(spec.get("resources").get("requests").get("storage"));
    spec.get("storageClassName").is(&DNS_SUBDOMAIN);
    metadata::selector(spec.get("selector"));
}

pub fn volume(object: Field) {
    let Some(spec) = object.expect("spec") else {
        return;
    };
    access_modes(spec.get("accessModes"));
    size(spec.get("capacity").get("storage"));
    spec.get("storageClassName").is(&DNS_SUBDOMAIN);
    match source(spec) {
        None => spec.missing("needs a source", "Add one, such as csi, nfs or local."),
        Some(("csi", csi)) => drop(csi.get("volumeHandle").required()),
        Some(("local", _)) => drop(spec.get("nodeAffinity").required()),
        Some(_) => {}
    }
    let affinity = spec.find("nodeAffinity");
    if let Some(required) = affinity.and_then(|own| own.expect("required")) {
        let terms = required.get("nodeSelectorTerms").required().items();
        for expression in terms.flat_map(|term| term.get("matchExpressions").items()) {
            expression.get("key").required().is(&QUALIFIED_NAME);
            if matches!(expression.get("operator").required().str(), "In" | "NotIn") {
                expression.get("values").required();
            }
        }
    }
}

pub fn class(object: Field) {
    let provisioner = object.get("provisioner").required();
    provisioner.is(&ANY_CASE_QUALIFIED_NAME);
    object.get("reclaimPolicy").one_of(&["Delete", "Retain"]);
    for term in object.get("allowedTopologies").items() {
        for expression in term.get("matchLabelExpressions").items() {
            expression.get("key").required().is(&QUALIFIED_NAME);
            expression.get("values").required();
        }
    }
}

fn access_modes(modes: Field) {
    for mode in modes.required().items() {
        if mode.required().str() == "ReadWriteOncePod" {
            let mut others = modes.items();
            if others.any(|other| other.str() != mode.str()) {
                mode.invalid("may not stand beside another mode", "Keep one.");
            }
            return;
        }
    }
}

fn size(size: Field) {
    if Quantity::from_value(size.required().value).is_some_and(|own| own <= Quantity::ZERO) {
        size.invalid("is not above 0", "Give a size such as 1Gi.");
    }
}

pub fn driver(object: Field) {
    let spec = object.get("spec");
    let policies = ["File", "None", "ReadWriteOnceWithFSType"];
    spec.get("fsGroupPolicy").one_of(&policies);
    for mode in spec.get("volumeLifecycleModes").items() {
        mode.one_of(&["Ephemeral", "Persistent"]);
    }
}
