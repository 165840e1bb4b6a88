//! What the mutating admission plugins add to a Pod. Tolerations, node selectors and the order of a
//! LimitRange's defaults are `placement`'s to know, and are only written into the Pod here.

use std::collections::{BTreeSet, VecDeque};

use serde_json::{Value as Json, json};

use super::decode::{decode, respell_quantity};
use super::generated::NAME_SUFFIX;
use super::pod_spec::containers;
use super::tree::{at, fill, fill_at, items, push, set, text};
use crate::model::value::{from_json, to_json};
use crate::model::{Fields, Operator, Value};
use crate::placement::{Admission, Toleration, container_default_lists};

const LIMIT_RANGER: &str = "kubernetes.io/limit-ranger";
const MIRROR_POD: &str = "kubernetes.io/config.mirror";
const TOKEN_VOLUME_PREFIX: &str = "kube-api-access-";
const TOKEN_PATH: &str = "/var/run/secrets/kubernetes.io/serviceaccount";

/// Every cluster has these classes.
const SYSTEM_PRIORITIES: [(&str, i64); 2] = [
    ("system-cluster-critical", 2_000_000_000),
    ("system-node-critical", 2_000_001_000),
];

/// What the plugins read for one Pod. An object that is not known is undefined, and adds nothing.
pub struct Plugins<'a> {
    pub admission: Admission<'a>,
    pub service_account: Value,
    pub priority_classes: Vec<Value>,
}

impl Plugins<'_> {
    pub(super) fn admit(&self, pod: &mut Json) {
        for range in &self.admission.limit_ranges {
            apply_limit_range(pod, range);
        }
        let is_mirror = !pod["metadata"]["annotations"][MIRROR_POD].is_null();
        for spec in at(pod, "spec") {
            if !is_mirror {
                self.add_service_account(spec);
            }
            self.add_priority(spec);
            self.add_scheduling(spec);
            self.add_overhead(spec);
        }
    }

    fn add_service_account(&self, spec: &mut Json) {
        let mut account = to_json(&self.service_account);
        decode(&mut account);
        let defaults = json!({
            "imagePullSecrets": account["imagePullSecrets"],
            "serviceAccount": "default",
            "serviceAccountName": "default",
        });
        fill(spec, defaults);
        let [of_pod, of_account] =
            [&*spec, &account].map(|holder| holder["automountServiceAccountToken"].as_bool());
        if of_pod.or(of_account).unwrap_or(true) {
            mount_token(spec);
        }
    }

    fn add_priority(&self, spec: &mut Json) {
        let name = text(&spec["priorityClassName"]);
        let mut classes = self.priority_classes.iter();
        let class = if name.is_empty() {
            let defaults = classes.filter(|class| class.field("globalDefault").is_true());
            defaults.min_by_key(|class| class.field("value").as_i64().ok())
        } else {
            classes.find(|class| class.at(&["metadata", "name"]).str() == name)
        };
        let class = class.map_or(Json::Null, to_json);
        let system = SYSTEM_PRIORITIES.iter().find(|(own, _)| *own == name);
        let priority = class["value"].as_i64().or(system.map(|(_, value)| *value));
        let policy = class["preemptionPolicy"].as_str();
        let defaults = json!({
            "preemptionPolicy": policy.unwrap_or("PreemptLowerPriority"),
            "priority": priority.unwrap_or(0),
            "priorityClassName": class["metadata"]["name"],
        });
        fill(spec, defaults);
    }

    fn add_scheduling(&self, spec: &mut Json) {
        let written = from_json(spec);
        let admitted = self.admission.for_scheduler(&written, false);
        for entry in &admitted.node_selector {
            let requirement = &entry.requirement;
            if let (Operator::In, [value]) = (requirement.operator, &requirement.values[..]) {
                fill(spec, json!({"nodeSelector": {&requirement.key: value}}));
            }
        }
        let own = written.field("tolerations");
        if own.is_absent() || own.as_array().is_ok() {
            set(spec, "tolerations", self.spell(&admitted.tolerations, own));
        }
    }

    /// A toleration that the pod or its RuntimeClass wrote keeps its spelling, such as a missing
    /// operator.
    fn spell(&self, admitted: &[Toleration], own: &Value) -> Json {
        let comparisons = self.admission.cluster.comparison_tolerations;
        let class = &self.admission.runtime_class;
        let of_class = class.at(&["scheduling", "tolerations"]);
        let mut written: VecDeque<&Value> = own.items().iter().chain(of_class.items()).collect();
        let mut spelt = Vec::new();
        for toleration in admitted {
            let position = written
                .iter()
                .position(|it| Toleration::from_value(it, comparisons) == *toleration);
            spelt.push(
                match position.and_then(|position| written.remove(position)) {
                    Some(original) => to_json(original),
                    None => to_json(&toleration.to_value()),
                },
            );
        }
        let mut spelt = Json::Array(spelt);
        decode(&mut spelt);
        spelt
    }

    fn add_overhead(&self, spec: &mut Json) {
        let overhead = self.admission.runtime_class.at(&["overhead", "podFixed"]);
        let mut defaults = json!({"overhead": to_json(overhead)});
        decode(&mut defaults);
        fill(spec, defaults);
    }
}

/// The plugin also says in an annotation what it has set.
fn apply_limit_range(pod: &mut Json, range: &Value) {
    let mut changes = Vec::new();
    for (path, noun) in [
        ("spec.containers", "container"),
        ("spec.initContainers", "init container"),
    ] {
        for container in at(pod, path) {
            for (side, word) in [("requests", "request"), ("limits", "limit")] {
                let names = fill_resources(container, side, range);
                if !names.is_empty() {
                    let name = text(&container["name"]);
                    changes.push(format!("{} {word} for {noun} {name}", names.join(", ")));
                }
            }
        }
    }
    if !changes.is_empty() {
        let note = format!("LimitRanger plugin set: {}", changes.join("; "));
        fill_at(pod, "metadata", json!({"annotations": {}}));
        for annotations in at(pod, "metadata.annotations") {
            set(annotations, LIMIT_RANGER, note.as_str());
        }
    }
}

/// Returns the names of the resources that it has set, in order.
fn fill_resources<'a>(container: &mut Json, side: &str, range: &'a Value) -> Vec<&'a str> {
    let mut names = BTreeSet::new();
    for (name, amount) in container_default_lists(range, side).flat_map(Fields::entries) {
        if container["resources"][side][name].is_null() {
            let mut amount = to_json(amount);
            respell_quantity(&mut amount);
            fill(container, json!({"resources": {side: {name: amount}}}));
            names.insert(name);
        }
    }
    names.into_iter().collect()
}

/// Each container gets the token, unless it has mounted something at that path.
fn mount_token(spec: &mut Json) {
    let mut names = items(&spec["volumes"]).iter().map(|it| text(&it["name"]));
    let known = names.find(|name| name.starts_with(TOKEN_VOLUME_PREFIX));
    let has_volume = known.is_some();
    let name = known.map_or_else(
        || [TOKEN_VOLUME_PREFIX, NAME_SUFFIX].concat(),
        str::to_owned,
    );
    let mut is_mounted = false;
    for container in containers(spec) {
        let mut mounts = items(&container["volumeMounts"]).iter();
        if mounts.all(|mount| mount["mountPath"] != TOKEN_PATH) {
            let mount = json!({"mountPath": TOKEN_PATH, "name": name, "readOnly": true});
            push(container, "volumeMounts", mount);
            is_mounted = true;
        }
    }
    if is_mounted && !has_volume {
        push(spec, "volumes", token_volume(&name));
    }
}

fn token_volume(name: &str) -> Json {
    let namespace = json!({"apiVersion": "v1", "fieldPath": "metadata.namespace"});
    let sources = json!([
        {"serviceAccountToken": {"expirationSeconds": 3607, "path": "token"}},
        {"configMap": {"items": [{"key": "ca.crt", "path": "ca.crt"}], "name": "kube-root-ca.crt"}},
        {"downwardAPI": {"items": [{"fieldRef": namespace, "path": "namespace"}]}},
    ]);
    json!({"name": name, "projected": {"defaultMode": 0o644, "sources": sources}})
}
