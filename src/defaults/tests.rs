//! The comparison with a real API server is in the end-to-end tests. These are for input that it
//! would refuse, and for the plugins that are off by default.

use serde_json::{Value as Json, json};

use super::*;
use crate::placement::{Admission, Cluster};

fn read(yaml: &str) -> Value {
    crate::yaml::read_all(yaml).unwrap().remove(0)
}

fn admitted_in(cluster: &Cluster, namespace: Value, object: &Value) -> Json {
    let admission = Admission {
        cluster,
        openshift: false,
        namespace,
        runtime_class: Value::Undefined,
        limit_ranges: vec![read("spec: {limits: [{type: Container, max: {cpu: 1}}]}")],
        device_classes: Vec::new(),
    };
    let plugins = Plugins {
        admission,
        service_account: Value::Undefined,
        priority_classes: Vec::new(),
    };
    to_json(&as_admitted(object, Timestamp::UNIX_EPOCH, || plugins))
}

fn admitted(object: &Value) -> Json {
    admitted_in(&Cluster::default(), Value::Undefined, object)
}

const POD: &str = "
apiVersion: v1
kind: Pod
metadata: {generateName: web-, labels: {a: b}, annotations: {a: b}}
spec:
  hostNetwork: true
  resources: {limits: {cpu: 2}}
  tolerations: [{key: a}]
  volumes: [{name: v}]
  containers:
  - {name: c, image: web, ports: [{containerPort: 80}], resources: {limits: {cpu: 0.5}}}
";

#[test]
fn other_kinds_stay_as_they_are_written() {
    for kind in [
        "{apiVersion: example.com/v1, kind: Deployment, spec: {paused: false}}",
        "{apiVersion: v1, kind: LimitRange, spec: {limits: []}}",
    ] {
        assert_eq!(admitted(&read(kind)), to_json(&read(kind)));
    }
}

#[test]
fn a_pod_that_was_admitted_gains_nothing_more() {
    let once = admitted(&read(POD));
    assert_eq!(once["metadata"]["name"], "web-xxxxx");
    assert_eq!(once["spec"]["tolerations"].as_array().unwrap().len(), 3);
    assert_eq!(admitted(&from_json(&once)), once);
}

#[test]
fn a_field_of_the_wrong_type_stays_as_it_is_written() {
    for pointer in [
        "/metadata",
        "/metadata/annotations",
        "/spec",
        "/spec/containers",
        "/spec/containers/0",
        "/spec/containers/0/ports/0",
        "/spec/containers/0/resources",
        "/spec/containers/0/resources/limits/cpu",
        "/spec/resources/limits",
        "/spec/tolerations",
        "/spec/volumes",
    ] {
        let mut pod = to_json(&read(POD));
        *pod.pointer_mut(pointer).unwrap() = json!("${VALUE}");
        let pod = admitted(&from_json(&pod));
        assert_eq!(pod.pointer(pointer), Some(&json!("${VALUE}")), "{pointer}");
    }
}

#[test]
fn the_plugins_that_a_cluster_turns_on_count_too() {
    let plugins = json!({"admissionPlugins": ["PodNodeSelector", "PodTolerationRestriction"]});
    let cluster: Cluster = serde_json::from_value(plugins).unwrap();
    let namespace = "metadata: {annotations: {scheduler.alpha.kubernetes.io/node-selector: a=b}}";
    let pod = admitted_in(&cluster, read(namespace), &read(POD));
    assert_eq!(pod["spec"]["nodeSelector"], json!({"a": "b"}));
    let key = "node.kubernetes.io/memory-pressure";
    let added = json!({"key": key, "operator": "Exists", "effect": "NoSchedule"});
    assert_eq!(pod["spec"]["tolerations"][3], added);
}
