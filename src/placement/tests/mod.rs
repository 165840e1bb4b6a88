//! The model, one behaviour at a time. `tests/e2e/differential` compares it with a real control plane.

mod admission;
mod changes;
mod daemonsets;
mod pools;
mod resources;
mod selectors;
mod taints;

use super::*;
use crate::model::Value;

/// `~/` is short for `node.kubernetes.io/`.
fn yaml(text: &str) -> Value {
    crate::yaml::read_all(&text.replace("~/", "node.kubernetes.io/"))
        .unwrap()
        .remove(0)
}

/// `rest` holds the fields beside `metadata`.
fn node(name: &str, labels: &str, rest: &str) -> Node {
    Node::from_object(&yaml(&format!(
        "{{kind: Node, metadata: {{name: {name}, labels: {{{labels}}}}}, {rest}}}"
    )))
}

/// With taints in kubectl's syntax.
fn tainted(name: &str, taints: &str) -> Node {
    let taint = |text: &str| {
        let (pair, effect) = text.split_once(':').unwrap();
        let (key, value) = pair.split_once('=').unwrap_or((pair, ""));
        Taint {
            key: key.replace("~/", "node.kubernetes.io/"),
            value: value.to_owned(),
            effect: Effect::parse(effect),
        }
    };
    Node {
        taints: taints.split_whitespace().map(taint).collect(),
        ..node(name, "", "")
    }
}

fn pod(fields: &str) -> Value {
    yaml(&format!("{{{fields}}}"))
}

fn requiring(terms: &str) -> String {
    format!(
        "affinity: {{nodeAffinity: {{requiredDuringSchedulingIgnoredDuringExecution: {{nodeSelectorTerms: [{terms}]}}}}}}"
    )
}

/// In a cluster that has no Namespace, RuntimeClass or LimitRange to consult.
fn plain(cluster: &Cluster) -> Admission<'_> {
    Admission {
        cluster,
        openshift: false,
        namespace: Value::Undefined,
        runtime_class: Value::Undefined,
        limit_ranges: Vec::new(),
    }
}

fn scheduled(fields: &str) -> Constraints {
    plain(&Cluster::default()).for_scheduler(&pod(fields), false)
}

fn daemon(fields: &str) -> Constraints {
    plain(&Cluster::default()).for_daemon_controller(&pod(fields))
}

fn eligible(nodes: &[Node], pod: &Constraints) -> String {
    let index = NodeIndex::new(nodes.to_vec());
    index
        .names(&index.answer(pod).eligible)
        .collect::<Vec<_>>()
        .join(" ")
}

/// Each group as `nodes: reason => remedy`.
fn refusals(nodes: &[Node], pod: &Constraints) -> Vec<String> {
    let index = NodeIndex::new(nodes.to_vec());
    let line = |(causes, nodes): (Vec<Cause>, NodeSet)| {
        let causes: Vec<_> = causes
            .iter()
            .map(|cause| format!("{} => {}", cause.reason(), cause.remedy()))
            .collect();
        format!("{}: {}", index.describe(&nodes), causes.join("; "))
    };
    index
        .answer(pod)
        .groups(&index, &index.all())
        .into_iter()
        .map(line)
        .collect()
}

#[test]
fn a_placement_is_worked_out_once() {
    let index = NodeIndex::new(vec![node("n1", "", "")]);
    let answer = |fields| index.answer(&scheduled(fields));
    let first = answer("nodeSelector: {a: b}, containers: [{name: one}]");
    assert!(std::sync::Arc::ptr_eq(
        &first,
        &answer("nodeSelector: {a: b}, containers: [{name: other}]")
    ));
    assert!(!std::sync::Arc::ptr_eq(
        &first,
        &answer("nodeSelector: {a: c}")
    ));
}

#[test]
fn what_is_not_modelled_is_named() {
    for (fields, named) in [
        (
            "affinity: {podAffinity: {requiredDuringSchedulingIgnoredDuringExecution: [{}]}}",
            "inter-pod affinity",
        ),
        (
            "affinity: {podAntiAffinity: {preferredDuringSchedulingIgnoredDuringExecution: [{}]}}",
            "",
        ),
        (
            "topologySpreadConstraints: [{whenUnsatisfiable: DoNotSchedule}]",
            "topology spread",
        ),
        (
            "topologySpreadConstraints: [{whenUnsatisfiable: ScheduleAnyway}]",
            "",
        ),
        (
            "volumes: [{persistentVolumeClaim: {claimName: c}}]",
            "volume topology",
        ),
        ("containers: [{ports: [{containerPort: 80}]}]", ""),
        (
            "hostNetwork: true, containers: [{ports: [{containerPort: 80}]}]",
            "free host ports",
        ),
        (
            "initContainers: [{restartPolicy: Always, ports: [{hostPort: 80}]}]",
            "free host ports",
        ),
        ("schedulingGates: [{name: g}]", "scheduling gates"),
        ("schedulerName: default-scheduler", ""),
        ("schedulerName: volcano", "another scheduler"),
    ] {
        assert_eq!(
            unmodelled(&Value::Undefined, &pod(fields)).concat(),
            named,
            "{fields}"
        );
    }
}
