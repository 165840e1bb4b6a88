//! What only a Pod gets, and no template: its defaults before the admission plugins, and the last
//! changes after them.

use jiff::Timestamp;
use serde_json::{Value as Json, json};

use super::generated::timestamp;
use super::pod_spec::{self, containers};
use super::tree::{at, fill, items, push, set, text};
use crate::model::Quantity;
use crate::model::value::from_json;
use crate::placement::PodResources;

const APP_ARMOR: &str = "container.apparmor.security.beta.kubernetes.io/";
const AFFINITY_TERMS: [&str; 2] = [
    "requiredDuringSchedulingIgnoredDuringExecution",
    "preferredDuringSchedulingIgnoredDuringExecution.podAffinityTerm",
];

pub fn set_defaults(pod: &mut Json) {
    for spec in at(pod, "spec") {
        pod_spec::set_defaults(spec);
        fill(spec, json!({"enableServiceLinks": true}));
        let is_on_host = spec["hostNetwork"] == true;
        for container in containers(spec) {
            let requests = json!({"requests": container["resources"]["limits"]});
            fill(container, json!({"resources": requests}));
            if is_on_host {
                at(container, "ports").into_iter().for_each(fill_host_port);
            }
        }
        fill_pod_level_requests(spec);
    }
}

fn fill_host_port(port: &mut Json) {
    let defaults = json!({"hostPort": port["containerPort"]});
    fill(port, defaults);
}

fn fill_pod_level_requests(spec: &mut Json) {
    if spec["resources"]["limits"].is_null() {
        return;
    }
    for (name, amount) in PodResources::pod_level_requests(&from_json(spec)).0 {
        let spelling = spell_request(spec, &name, amount);
        fill(spec, json!({"resources": {"requests": {name: spelling}}}));
    }
}

/// A sum takes the notation of its first term. A request that stands alone keeps its spelling.
fn spell_request(spec: &Json, resource: &str, total: Quantity) -> String {
    let requests = container_resources(spec).map(|own| text(&own["requests"][resource]));
    let mut written = requests.chain([text(&spec["resources"]["limits"][resource])]);
    if let Some(alone) = written
        .clone()
        .find(|it| Quantity::parse(it) == Some(total))
    {
        return alone.to_owned();
    }
    let first = written.find(|it| Quantity::parse(it) > Some(Quantity::ZERO));
    total.spell_like(first.unwrap_or_default())
}

fn container_resources(spec: &Json) -> impl Iterator<Item = &Json> + Clone {
    let lists = ["containers", "initContainers"].map(|list| items(&spec[list]));
    let containers = lists.into_iter().flatten();
    containers.map(|container| &container["resources"])
}

pub fn prepare_for_create(pod: &mut Json, now: Timestamp) {
    let mut status = json!({"phase": "Pending", "qosClass": qos_class(&pod["spec"])});
    if !pod["spec"]["schedulingGates"].is_null() {
        let condition = json!({
            "lastProbeTime": null,
            "lastTransitionTime": timestamp(now),
            "message": "Scheduling is blocked due to non-empty scheduling gates",
            "reason": "SchedulingGated",
            "status": "False",
            "type": "PodScheduled",
        });
        push(&mut status, "conditions", condition);
    }
    set(pod, "status", status);

    let metadata = pod["metadata"].clone();
    for spec in at(pod, "spec") {
        merge_label_keys(spec, &metadata["labels"]);
        copy_app_armor_annotations(spec, &metadata["annotations"]);
    }
}

fn qos_class(spec: &Json) -> &'static str {
    let own = &spec["resources"];
    let holders = if own.is_null() {
        container_resources(spec).collect()
    } else {
        vec![own]
    };
    let mut asks = false;
    let mut is_guaranteed = true;
    for resources in holders {
        for name in ["cpu", "memory"] {
            let request = positive(&resources["requests"][name]);
            let limit = positive(&resources["limits"][name]);
            asks |= request.is_some() || limit.is_some();
            is_guaranteed &= limit.is_some() && request == limit;
        }
    }
    match (asks, is_guaranteed) {
        (false, _) => "BestEffort",
        (true, false) => "Burstable",
        (true, true) => "Guaranteed",
    }
}

fn positive(amount: &Json) -> Option<Quantity> {
    Quantity::parse(text(amount)).filter(|amount| *amount > Quantity::ZERO)
}

/// `matchLabelKeys` and `mismatchLabelKeys` become expressions on the pod's own label values.
fn merge_label_keys(spec: &mut Json, labels: &Json) {
    let mut paths = vec!["topologySpreadConstraints".to_owned()];
    for affinity in ["podAffinity", "podAntiAffinity"] {
        paths.extend(AFFINITY_TERMS.map(|terms| format!("affinity.{affinity}.{terms}")));
    }
    for path in paths {
        for term in at(spec, &path) {
            add_expressions(term, "matchLabelKeys", "In", labels);
            add_expressions(term, "mismatchLabelKeys", "NotIn", labels);
        }
    }
}

fn add_expressions(term: &mut Json, keys: &str, operator: &str, labels: &Json) {
    let keys = term[keys].clone();
    let Some(selector) = term.get_mut("labelSelector") else {
        return;
    };
    for key in items(&keys) {
        if let Some(value) = labels.get(text(key)) {
            let expression = json!({"key": key, "operator": operator, "values": [value]});
            push(selector, "matchExpressions", expression);
        }
    }
}

/// A container gets the field that its annotation stands for, unless the pod's field says the same.
fn copy_app_armor_annotations(spec: &mut Json, annotations: &Json) {
    if spec["os"]["name"] == "windows" {
        return;
    }
    let of_pod = spec["securityContext"]["appArmorProfile"].clone();
    for container in containers(spec) {
        let annotation = &annotations[format!("{APP_ARMOR}{}", text(&container["name"]))];
        let profile = match text(annotation) {
            "runtime/default" => json!({"type": "RuntimeDefault"}),
            "unconfined" => json!({"type": "Unconfined"}),
            other => match other.strip_prefix("localhost/") {
                Some(name) => json!({"type": "Localhost", "localhostProfile": name}),
                None => continue,
            },
        };
        if profile != of_pod {
            let context = json!({"appArmorProfile": profile});
            fill(container, json!({"securityContext": context}));
        }
    }
}
