//! The defaults that a pod spec gets wherever it stands, in a Pod or in a template.

use std::sync::LazyLock;

use regex::Regex;
use serde_json::{Value as Json, json};

use super::tree::{at, fill, fill_at, set, text};

const FILE_MODE: u32 = 0o644;

/// A valid image reference whose tag is `latest`, or that has neither a tag nor a digest.
static LATEST: LazyLock<Regex> = LazyLock::new(|| {
    let registry = "[a-zA-Z0-9.-]+(:[0-9]+)?/";
    let repository = "[a-z0-9]+(([._/]|__|-+)[a-z0-9]+)*";
    let tag = ":latest(@sha256:[0-9a-f]{64})?";
    Regex::new(&format!("^({registry})?{repository}({tag})?$")).expect("the pattern is valid")
});

/// The init containers, and then the regular ones.
pub fn containers(spec: &mut Json) -> Vec<&mut Json> {
    let fields = spec.as_object_mut().into_iter().flatten();
    let mut lists: Vec<_> = fields
        .filter(|(key, _)| *key == "initContainers" || *key == "containers")
        .collect();
    lists.sort_by_key(|(key, _)| *key == "containers");
    let lists = lists
        .into_iter()
        .filter_map(|(_, list)| list.as_array_mut());
    lists.flatten().collect()
}

pub fn set_defaults(spec: &mut Json) {
    let defaults = json!({
        "dnsPolicy": "ClusterFirst",
        "restartPolicy": "Always",
        "schedulerName": "default-scheduler",
        "securityContext": {},
        "serviceAccountName": spec["serviceAccount"],
        "terminationGracePeriodSeconds": 30,
    });
    fill(spec, defaults);
    // The old name of the field always mirrors the new one.
    let account = spec["serviceAccountName"].clone();
    set(spec, "serviceAccount", account);
    fill_at(spec, "securityContext.sysctls", json!({"value": ""}));
    containers(spec).into_iter().for_each(container);
    at(spec, "ephemeralContainers")
        .into_iter()
        .for_each(container);
    at(spec, "volumes").into_iter().for_each(volume);
}

fn container(container: &mut Json) {
    let defaults = json!({
        "imagePullPolicy": pull_policy(&container["image"]),
        "resources": {},
        "terminationMessagePath": "/dev/termination-log",
        "terminationMessagePolicy": "File",
    });
    fill(container, defaults);
    fill_at(container, "ports", json!({"protocol": "TCP"}));
    at(container, "env.valueFrom")
        .into_iter()
        .for_each(field_selectors);
    for name in ["livenessProbe", "readinessProbe", "startupProbe"] {
        at(container, name).into_iter().for_each(probe);
    }
    for name in ["lifecycle.postStart", "lifecycle.preStop"] {
        at(container, name).into_iter().for_each(handler);
    }
}

fn pull_policy(image: &Json) -> &'static str {
    if LATEST.is_match(text(image)) {
        "Always"
    } else {
        "IfNotPresent"
    }
}

fn field_selectors(holder: &mut Json) {
    fill_at(holder, "fieldRef", json!({"apiVersion": "v1"}));
    fill_at(holder, "resourceFieldRef", json!({"divisor": "0"}));
}

fn probe(probe: &mut Json) {
    let defaults = json!({
        "failureThreshold": 3,
        "periodSeconds": 10,
        "successThreshold": 1,
        "timeoutSeconds": 1,
    });
    fill(probe, defaults);
    handler(probe);
}

fn handler(handler: &mut Json) {
    fill_at(handler, "grpc", json!({"service": ""}));
    fill_at(handler, "httpGet", json!({"path": "/", "scheme": "HTTP"}));
    fill_at(handler, "httpGet.httpHeaders", json!({"value": ""}));
}

fn volume(volume: &mut Json) {
    let mut keys = volume
        .as_object()
        .into_iter()
        .flat_map(|fields| fields.keys());
    if keys.all(|key| key == "name") {
        set(volume, "emptyDir", json!({}));
    }
    for source in ["configMap", "downwardAPI", "projected", "secret"] {
        fill_at(volume, source, json!({"defaultMode": FILE_MODE}));
    }
    for files in ["downwardAPI.items", "projected.sources.downwardAPI.items"] {
        at(volume, files).into_iter().for_each(field_selectors);
    }
    // Go writes this list even when there is none.
    for projected in at(volume, "projected") {
        if let Json::Object(fields) = projected {
            fields.entry("sources").or_insert(Json::Null);
        }
    }
    let token = json!({"expirationSeconds": 3600});
    fill_at(volume, "projected.sources.serviceAccountToken", token);
    fill_at(volume, "hostPath", json!({"type": ""}));
    for image in at(volume, "image") {
        let policy = pull_policy(&image["reference"]);
        fill(image, json!({"pullPolicy": policy}));
    }
    at(volume, "ephemeral.volumeClaimTemplate")
        .into_iter()
        .for_each(claim_template);
    in_tree_drivers(volume);
}

fn in_tree_drivers(volume: &mut Json) {
    let azure =
        json!({"cachingMode": "ReadWrite", "fsType": "ext4", "kind": "Shared", "readOnly": false});
    fill_at(volume, "azureDisk", azure);
    fill_at(
        volume,
        "iscsi",
        json!({"iscsiInterface": "default", "lun": 0}),
    );
    let rbd = json!({"keyring": "/etc/ceph/keyring", "pool": "rbd", "user": "admin"});
    fill_at(volume, "rbd", rbd);
    let scale_io = json!({"fsType": "xfs", "storageMode": "ThinProvisioned"});
    fill_at(volume, "scaleIO", scale_io);
}

pub fn claim_template(claim: &mut Json) {
    let spec = json!({"resources": {}, "volumeMode": "Filesystem"});
    fill(claim, json!({"metadata": {}, "spec": spec}));
}
