//! The manifests and clusters that are measured.

use std::fs;
use std::path::Path;

use serde_json::{Value, json};

/// Fifteen rules. They find three faults in every ten of [`deployment`].
pub const POLICY: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/benches/marks/policy.rego");
const POOLS: usize = 20;
const DAEMON_SETS: usize = 20;
pub const NAMESPACES: usize = 200;

fn container(name: &str, tag: &str) -> Value {
    json!({
        "name": name,
        "image": format!("registry.example.com/team/{name}:{tag}"),
        "ports": [{"containerPort": 8080, "name": "http"}],
        "env": [
            {"name": "LOG_LEVEL", "value": "info"},
            {"name": "REGION", "value": "eu-west-1"},
            {"name": "DB_PASSWORD", "valueFrom": {"secretKeyRef": {"name": "db", "key": "password"}}},
        ],
        "resources": {"requests": {"cpu": "100m", "memory": "128Mi"}, "limits": {"cpu": "500m", "memory": "512Mi"}},
        "securityContext":
            {"readOnlyRootFilesystem": true, "allowPrivilegeEscalation": false, "capabilities": {"drop": ["ALL"]}},
        "livenessProbe": {"httpGet": {"path": "/healthz", "port": 8080}},
        "readinessProbe": {"httpGet": {"path": "/ready", "port": 8080}},
        "volumeMounts": [{"name": "tmp", "mountPath": "/tmp"}],
    })
}

fn workload(i: usize, kind: &str, mut pod: Value) -> Value {
    let (name, tag) = (
        format!("app-{i}"),
        if i % 5 == 1 {
            "latest".to_owned()
        } else {
            format!("1.{}.0", i % 50)
        },
    );
    let labels = json!({"app": name, "team": "payments", "env": "prod"});
    pod["securityContext"] = json!({"runAsNonRoot": true});
    pod["containers"] = json!([container("web", &tag), container("proxy", "2.0.0")]);
    pod["volumes"] = json!([{"name": "tmp", "emptyDir": {}}]);
    let mut workload = json!({
        "apiVersion": "apps/v1",
        "kind": kind,
        "metadata": {"name": name, "namespace": format!("ns-{}", i % NAMESPACES), "labels": labels},
        "spec": {"selector": {"matchLabels": {"app": name}}, "template": {"metadata": {"labels": labels}, "spec": pod}},
    });
    if kind == "Deployment" {
        workload["spec"]["replicas"] = json!(if i % 10 == 1 { 1 } else { 3 });
    }
    workload
}

pub fn deployment(i: usize) -> Value {
    workload(i, "Deployment", json!({}))
}

fn pool(i: usize) -> String {
    format!("pool-{}", i % POOLS)
}

pub fn node(i: usize) -> Value {
    let (name, size) = (
        format!("node-{i}"),
        json!({"cpu": "16", "memory": "64Gi", "pods": "110", "ephemeral-storage": "100Gi"}),
    );
    let labels = json!({"kubernetes.io/hostname": name, "kubernetes.io/os": "linux",
                        "topology.kubernetes.io/zone": format!("zone-{}", i % 3), "pool": pool(i)});
    json!({
        "apiVersion": "v1",
        "kind": "Node",
        "metadata": {"name": name, "labels": labels},
        "spec": {"taints": [{"key": "pool", "value": pool(i), "effect": "NoSchedule"}]},
        "status": {"capacity": size, "allocatable": size, "conditions": [{"type": "Ready", "status": "True"}]},
    })
}

/// A Deployment on one pool. One in a hundred tolerates the wrong pool, and so is unschedulable.
pub fn pooled(i: usize) -> Value {
    let toleration = json!({"key": "pool", "value": pool(i + usize::from(i.is_multiple_of(100))), "effect": "NoSchedule"});
    workload(
        i,
        "Deployment",
        json!({"nodeSelector": {"pool": pool(i)}, "tolerations": [toleration]}),
    )
}

/// The critical DaemonSets of a cluster of this many nodes. The first tolerates nothing.
pub fn daemon_sets(nodes: usize) -> impl Iterator<Item = Value> {
    (0..DAEMON_SETS).map(move |i| {
        let tolerations = if i == 0 {
            json!([])
        } else {
            json!([{"operator": "Exists"}])
        };
        workload(
            4 * nodes + i,
            "DaemonSet",
            json!({"priorityClassName": "system-node-critical", "tolerations": tolerations}),
        )
    })
}

/// Four Deployments for each node, and the DaemonSets.
pub fn workloads(nodes: usize) -> impl Iterator<Item = Value> {
    (0..4 * nodes).map(pooled).chain(daemon_sets(nodes))
}

/// Block YAML, `each` objects to a file.
pub fn write(objects: impl Iterator<Item = Value>, each: usize, folder: &Path) {
    fs::create_dir_all(folder).unwrap();
    let documents: Vec<String> = objects
        .map(|object| format!("---\n{}\n", block(&object).join("\n")))
        .collect();
    for (index, documents) in documents.chunks(each).enumerate() {
        fs::write(folder.join(format!("{index}.yaml")), documents.concat()).unwrap();
    }
}

fn block(value: &Value) -> Vec<String> {
    let is_filled = |value: &Value| {
        value.get(0).is_some() || value.as_object().is_some_and(|fields| !fields.is_empty())
    };
    let indented = |lines: Vec<String>, first: &'static str, rest: &'static str| {
        lines
            .into_iter()
            .enumerate()
            .map(move |(index, line)| format!("{}{line}", if index == 0 { first } else { rest }))
    };
    let field = |(key, value): (&String, &Value)| {
        let indent = if value.is_array() { "" } else { "  " };
        match is_filled(value) {
            true => [format!("{key}:")]
                .into_iter()
                .chain(indented(block(value), indent, indent))
                .collect(),
            false => vec![format!("{key}: {}", block(value)[0])],
        }
    };
    match value {
        Value::Object(fields) if is_filled(value) => fields.iter().flat_map(field).collect(),
        Value::Array(items) if is_filled(value) => items
            .iter()
            .flat_map(|item| indented(block(item), "- ", "  "))
            .collect(),
        Value::String(text) if text != "True" && text.parse::<f64>().is_err() => vec![text.clone()],
        other => vec![other.to_string()],
    }
}
