//! `explain --now` and the loss of a zone in the largest cluster that Kubernetes supports, against
//! reading its snapshot.

use std::path::Path;
use std::process::Command;

use serde_json::{Value, json};

use crate::inputs::{self, POOLS};
use crate::measure::{Marks, medians, moorline, observe};
use crate::paging::{self, List};

const NODES: usize = 5_000;
const DEPLOYMENTS: usize = 15_000;
const REPLICAS: usize = 10;
const ZONE: &str = "topology.kubernetes.io/zone";

const LISTS: &[List] = &[
    List {
        resource: "nodes",
        total: NODES,
        item: inputs::node,
    },
    List {
        resource: "deployments",
        total: DEPLOYMENTS,
        item: deployment,
    },
    List {
        resource: "replicasets",
        total: DEPLOYMENTS,
        item: replica_set,
    },
    List {
        resource: "pods",
        total: DEPLOYMENTS * REPLICAS,
        item: pod,
    },
];

/// A third keep their replicas on different hosts, and a third spread them over the zones.
fn deployment(i: usize) -> Value {
    let mut deployment = inputs::pooled(i);
    let selector = deployment["spec"]["selector"].clone();
    deployment["spec"]["replicas"] = json!(REPLICAS);
    let spec = &mut deployment["spec"]["template"]["spec"];
    if i % 3 == 1 {
        let term = json!({"labelSelector": selector, "topologyKey": "kubernetes.io/hostname"});
        spec["affinity"]["podAntiAffinity"]["requiredDuringSchedulingIgnoredDuringExecution"] =
            json!([term]);
    } else if i % 3 == 2 {
        spec["topologySpreadConstraints"] = json!([{
            "labelSelector": selector,
            "topologyKey": ZONE,
            "maxSkew": 1,
            "whenUnsatisfiable": "DoNotSchedule",
        }]);
    }
    deployment
}

fn replica_set(i: usize) -> Value {
    let mut set = deployment(i);
    set["kind"] = json!("ReplicaSet");
    set["metadata"]["ownerReferences"] = inputs::owned_by("Deployment", &format!("app-{i}"));
    set["metadata"]["name"] = json!(format!("app-{i}-1"));
    set
}

/// Replicas take the next nodes of their pool, which lie in each zone in turn.
fn pod(i: usize) -> Value {
    let owner = i / REPLICAS;
    let node = (owner + POOLS * (i % REPLICAS)) % NODES;
    inputs::pod(&deployment(owner), i, node)
}

fn with_inventory(snapshot: &Path, words: &[&str]) -> Command {
    let mut command = moorline();
    command.args(words).args(["-o", "json", "--inventory"]);
    command.arg(snapshot);
    command
}

fn compare(marks: &mut Marks, what: &str, ours: &mut Command, reading: &mut Command) -> Value {
    let observed = observe(ours);
    let [time, reading_time] = medians([ours, reading], 3);
    println!("  {what}: {time:.1} s; reading the snapshot: {reading_time:.1} s");
    marks.at_most("times the time", time / reading_time, 2.0);
    marks.at_most("MiB", observed.peak_mib, 1024.0);
    observed.report
}

pub fn run(marks: &mut Marks) {
    let folder = tempfile::tempdir().unwrap();
    let snapshot = folder.path().join("snapshot.yaml");
    let kubeconfig = paging::serve(LISTS);
    let mut take = moorline();
    take.args(["snapshot", "--pods"]).arg(&snapshot);
    take.arg("--kubeconfig").arg(kubeconfig.path());
    assert!(take.status().unwrap().success());

    // This parses every object of the snapshot, and keeps none of its Pods.
    let manifest = folder.path().join("empty.json");
    let empty = json!({"apiVersion": "v1", "kind": "ConfigMap", "metadata": {"name": "empty"}});
    std::fs::write(&manifest, empty.to_string()).unwrap();
    let mut reading = with_inventory(&snapshot, &["check", manifest.to_str().unwrap()]);

    let words = ["explain", "--now", "deploy/app-1", "-n", "ns-1"];
    let mut explain = with_inventory(&snapshot, &words);
    let report = compare(marks, "explain --now", &mut explain, &mut reading);
    let open = report["workloads"][0]["nodes"].as_array().unwrap();
    assert_eq!(open.len(), NODES / POOLS - REPLICAS);

    let zone = format!("{ZONE}=zone-0");
    let mut whatif = with_inventory(&snapshot, &["whatif", "delete", "nodes", "-l", &zone]);
    let report = compare(marks, "the loss of a zone", &mut whatif, &mut reading);
    let lost = report["forecast"]["pods"].as_array().unwrap();
    assert_eq!(
        lost.len(),
        NODES.div_ceil(3) * DEPLOYMENTS * REPLICAS / NODES
    );
    // One Deployment in a hundred does not tolerate its pool. There is room for all others.
    for pod in lost {
        let name = pod["workload"]["name"].as_str().unwrap();
        let is_stranded = name == "app-0" || name.ends_with("00");
        let expected = if is_stranded {
            "pending"
        } else {
            "schedulable"
        };
        assert_eq!(pod["replacement"], expected, "{pod}");
    }
}
