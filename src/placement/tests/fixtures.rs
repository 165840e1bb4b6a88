//! Nodes and pods from fragments of YAML, and answers as text that a test can compare.

use crate::model::Value;
use crate::placement::{Admission, Cluster, Constraints, Effect, Node, NodeIndex, Taint};

/// `~/` is short for `node.kubernetes.io/`.
pub fn yaml(text: &str) -> Value {
    crate::yaml::read_all(&text.replace("~/", "node.kubernetes.io/"))
        .unwrap()
        .remove(0)
}

/// `rest` holds the fields beside `metadata`.
pub fn node(name: &str, labels: &str, rest: &str) -> Node {
    Node::from_object(&yaml(&format!(
        "{{kind: Node, metadata: {{name: {name}, labels: {{{labels}}}}}, {rest}}}"
    )))
}

/// A node with taints in kubectl's syntax, separated by spaces.
pub fn tainted(name: &str, taints: &str) -> Node {
    Node {
        taints: taints.split_whitespace().map(taint).collect(),
        ..node(name, "", "")
    }
}

fn taint(text: &str) -> Taint {
    let (pair, effect) = text.split_once(':').unwrap();
    let (key, value) = pair.split_once('=').unwrap_or((pair, ""));
    Taint {
        key: key.replace("~/", "node.kubernetes.io/"),
        value: value.to_owned(),
        effect: Effect::parse(effect),
    }
}

/// A pod spec with these fields.
pub fn pod(fields: &str) -> Value {
    yaml(&format!("{{{fields}}}"))
}

/// The field of a pod spec that requires a node to match one of these terms.
pub fn requiring(terms: &str) -> String {
    let required = "requiredDuringSchedulingIgnoredDuringExecution";
    format!("affinity: {{nodeAffinity: {{{required}: {{nodeSelectorTerms: [{terms}]}}}}}}")
}

/// Admission in a cluster that has no Namespace, RuntimeClass or LimitRange to consult.
pub fn plain(cluster: &Cluster) -> Admission<'_> {
    Admission {
        cluster,
        openshift: false,
        namespace: Value::Undefined,
        runtime_class: Value::Undefined,
        limit_ranges: Vec::new(),
        device_classes: Vec::new(),
    }
}

/// What the scheduler sees of a pod with these fields.
pub fn scheduled(fields: &str) -> Constraints {
    plain(&Cluster::default()).for_scheduler(&pod(fields), false)
}

/// What the DaemonSet controller sees of a template with these fields.
pub fn daemon(fields: &str) -> Constraints {
    plain(&Cluster::default()).for_daemon_controller(&pod(fields))
}

/// The names of the feasible nodes, separated by spaces.
pub fn eligible(nodes: &[Node], pod: &Constraints) -> String {
    let index = NodeIndex::new(nodes.to_vec());
    index
        .names(&index.answer(pod).eligible)
        .collect::<Vec<_>>()
        .join(" ")
}

/// Each group as `nodes: reason => remedy`.
pub fn refusals(nodes: &[Node], pod: &Constraints) -> Vec<String> {
    let index = NodeIndex::new(nodes.to_vec());
    let mut lines = Vec::new();
    for group in index.answer(pod).groups(&index, &index.all()) {
        let causes: Vec<_> = group
            .causes
            .iter()
            .map(|cause| format!("{} => {}", cause.reason(), cause.remedy()))
            .collect();
        let nodes = index.describe(&group.nodes);
        lines.push(format!("{nodes}: {}", causes.join("; ")));
    }
    lines
}
