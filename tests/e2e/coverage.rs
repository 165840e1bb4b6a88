//! What a cluster holds or sends decides what is judged, and no gap in that goes unnamed.

use std::fs;
use std::thread;

use serde_json::{Value, json};

use crate::harness::server::{Server, wait};
use crate::harness::{Cluster, Webhook, moorline, serve};
use crate::support::Run;

const NAMESPACE_LABELS: &str = concat!(
    env!("CARGO_MANIFEST_DIR"),
    "/testdata/three-modes/policy/constraints.yaml"
);
const SYNCED_VERSION: &str = concat!(
    env!("CARGO_MANIFEST_DIR"),
    "/testdata/faults/gatekeeper/synced-version.yaml"
);

/// Writes a rule that reports every object of these kinds, and returns its file.
fn write_rule(cluster: &Cluster, kinds: &str) -> String {
    let file = cluster.folder().join("rule.rego");
    let rego = "package r\ndeny contains input.metadata.name";
    fs::write(
        &file,
        format!("# METADATA\n# custom: {{kinds: [{kinds}]}}\n{rego}"),
    )
    .unwrap();
    file.display().to_string()
}

fn audit(cluster: &Cluster, rule: &str, flags: &[&str]) -> Run {
    let mut command = moorline();
    command.args([
        "audit",
        "--no-builtin",
        "-o",
        "json",
        "-p",
        rule,
        "--kubeconfig",
    ]);
    Run::of(command.arg(cluster.kubeconfig()).args(flags))
}

fn pod(name: &str, owner: &str) -> Value {
    let owner = json!({
        "apiVersion": "apps/v1", "kind": "ReplicaSet",
        "name": owner, "uid": "1", "controller": true,
    });
    json!({
        "apiVersion": "v1", "kind": "Pod",
        "metadata": {"name": name, "labels": {"app": "web"}, "ownerReferences": [owner]},
        "spec": {"containers": [{"name": "c", "image": "web"}]},
    })
}

fn workload(kind: &str, namespace: &str) -> Value {
    json!({
        "apiVersion": "apps/v1", "kind": kind, "metadata": {"name": "set", "namespace": namespace},
        "spec": {"selector": {"matchLabels": {"app": "web"}}, "template": {
            "metadata": {"labels": {"app": "web"}},
            "spec": {"containers": [{"name": "c", "image": "web"}]},
        }},
    })
}

#[test]
fn an_audit_judges_a_pod_whose_owner_is_gone_and_names_a_kind_that_the_cluster_lacks() {
    let cluster = Cluster::start();
    cluster.api.create_namespace("default");
    for object in [
        workload("ReplicaSet", "default"),
        pod("owned", "set"),
        pod("orphan", "gone"),
    ] {
        cluster.apply(&object.to_string());
    }
    let rule = write_rule(&cluster, "Workload, Certifcate");
    let run = audit(&cluster, &rule, &[]);
    assert_eq!(run.findings(), [" r orphan", " r set"]);
    let notice = "the rule r names the kind `Certifcate`, which this cluster does not have";
    assert_eq!(run.json()["notices"], json!([notice]));
    // The ReplicaSet is out of scope, and its Pod is no orphan for that.
    assert_eq!(
        audit(&cluster, &rule, &["-l", "app=web"]).findings(),
        [" r orphan"]
    );
}

/// The template reads `autoscaling/v1`, and the cluster prefers `autoscaling/v2`.
#[test]
fn a_template_finds_an_object_in_the_api_version_that_it_names() {
    let cluster = Cluster::start();
    cluster.api.create_namespace("default");
    cluster.apply(&workload("Deployment", "default").to_string());
    let run = audit(&cluster, SYNCED_VERSION, &[]);
    assert_eq!(run.findings(), [" hashpa set"]);

    let autoscaler = json!({
        "apiVersion": "autoscaling/v2", "kind": "HorizontalPodAutoscaler",
        "metadata": {"name": "set", "namespace": "default"},
        "spec": {
            "maxReplicas": 2,
            "scaleTargetRef": {"apiVersion": "apps/v1", "kind": "Deployment", "name": "set"},
        },
    });
    cluster.apply(&autoscaler.to_string());
    let run = audit(&cluster, SYNCED_VERSION, &[]);
    assert_eq!(run.findings(), [""; 0]);
    assert_eq!(run.status, 0, "{run:?}");
}

#[test]
fn the_webhook_names_a_kind_that_its_registration_lacks() {
    let cluster = Cluster::start();
    let rule = write_rule(&cluster, "ConfigMap");
    let flags = ["--no-builtin", "-p", &rule];
    drop(Webhook::start(&cluster, &flags));

    write_rule(&cluster, "ConfigMap, Service, Scale, Certifcate");
    let server = Server::start(&mut serve(&cluster, &flags));
    let events = wait("the kinds are logged", || {
        let events = server.events("the webhook is not registered");
        if events.len() == 2 {
            Ok(events)
        } else {
            Err(server.log())
        }
    });
    assert_eq!(
        [&events[0]["kind"], &events[1]["kind"]],
        ["Scale", "Service"]
    );
    assert_eq!(server.metric("unregistered_kinds"), 2.0);
    assert!(
        server
            .log()
            .contains("`Certifcate`, which this cluster does not have")
    );
}

/// With one evaluating thread, a request that slept on it would hold up the one that ends its wait.
#[test]
fn a_request_waits_for_its_namespace_without_holding_a_thread() {
    let cluster = Cluster::start();
    let flags = [
        "--no-builtin",
        "-p",
        NAMESPACE_LABELS,
        "--rule",
        "production-labels",
        "--threads",
        "1",
    ];
    let server = Server::start(&mut serve(&cluster, &flags));
    let namespace = json!({"metadata": {"name": "late", "labels": {"tier": "prod"}}});
    thread::scope(|scope| {
        let waiting = scope.spawn(|| server.create(&workload("Deployment", "late")));
        for _ in 0..3 {
            assert_eq!(
                server.create(&workload("Deployment", "default")).denial,
                None
            );
        }
        cluster
            .api
            .create("/api/v1/namespaces", &namespace)
            .unwrap();
        let denial = waiting.join().unwrap().denial.unwrap();
        assert!(denial.contains("lacks the label owner"), "{denial}");
    });
}
