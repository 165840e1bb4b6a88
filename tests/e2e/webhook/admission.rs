//! What a user of kubectl sees.

use std::fs;

use serde_json::{Value, json};

use super::{agent, workload};
use crate::harness::{Cluster, Options, Webhook, eventually, eventually_ok};

fn apply(cluster: &Cluster, object: &Value) -> Result<String, String> {
    cluster.try_apply(&object.to_string())
}

fn dry_run(cluster: &Cluster, object: &Value) -> Result<Value, String> {
    cluster.api.create(
        "/apis/apps/v1/namespaces/default/deployments?dryRun=All",
        object,
    )
}

#[test]
fn kubectl_is_denied_only_what_it_brings_in() {
    let cluster = Cluster::start();
    let mut old = agent("default", "old", false);
    old["metadata"]["finalizers"] = json!(["example.com/hold"]);
    apply(&cluster, &old).unwrap();
    let webhook = Webhook::start(&cluster, &[]);

    let denial = apply(&cluster, &agent("default", "cni", false)).unwrap_err();
    for part in ["(Forbidden)", "[daemonset-tolerations]", "operator: Exists"] {
        assert!(denial.contains(part), "{denial}");
    }
    assert_eq!(apply(&cluster, &agent("default", "cni", true)).unwrap(), "");
    assert!(
        apply(&cluster, &agent("default", "cni", false))
            .unwrap_err()
            .contains("[daemonset-tolerations]")
    );
    assert!(
        apply(&cluster, &agent("kube-system", "cni", false))
            .unwrap_err()
            .contains("[daemonset-tolerations]")
    );
    assert_eq!(webhook.events("denied").len(), 3);

    let dated = workload(
        "Deployment",
        "default",
        "dated",
        json!({"nodeSelector": {"beta.kubernetes.io/os": "linux"}}),
    );
    assert!(
        apply(&cluster, &dated)
            .unwrap()
            .contains("Warning: [deprecated-label]")
    );

    let labelled = cluster.try_kubectl(&["label", "daemonset", "old", "team=net"], "");
    let warning = String::from_utf8_lossy(&labelled.stderr);
    assert!(
        labelled.status.success() && warning.contains("already so before this change"),
        "{warning}"
    );
    let path = "/apis/apps/v1/namespaces/default/daemonsets/old";
    let on_masters = json!({"nodeSelector": {"node-role.kubernetes.io/infra": ""}});
    let worse = cluster
        .api
        .patch(path, &json!({"spec": {"template": {"spec": on_masters}}}));
    assert!(worse.unwrap_err().contains("[role-selected-not-tolerated]"));
    cluster.kubectl(&["delete", "daemonset", "old", "--wait=false"]);
    cluster
        .api
        .patch(path, &json!({"metadata": {"finalizers": null}}))
        .unwrap();
    assert!(cluster.api.get(path).unwrap_err().starts_with("404"));
}

#[test]
fn an_operand_is_judged_by_what_its_operator_is_now() {
    let cluster = Cluster::start();
    let _webhook = Webhook::start(&cluster, &[]);
    let toleration = json!({"key": "dedicated", "operator": "Exists", "effect": "NoSchedule"});
    let placed = json!({"tolerations": [toleration]});
    let mut operand = workload("Deployment", "default", "operand", json!({}));
    operand["metadata"]["annotations"] = json!({"moorline/operator": "operator"});

    apply(
        &cluster,
        &workload("Deployment", "default", "operator", placed),
    )
    .unwrap();
    let denial = eventually_ok("the operand is denied", || {
        dry_run(&cluster, &operand).map_or_else(Ok, Err)
    });
    assert!(
        denial.contains("[operand-parity]") && denial.contains("dedicated"),
        "{denial}"
    );

    apply(
        &cluster,
        &workload("Deployment", "default", "operator", json!({})),
    )
    .unwrap();
    eventually_ok("the operand is admitted", || dry_run(&cluster, &operand));
}

fn pods(cluster: &Cluster) -> Vec<Value> {
    let list = cluster.api.get("/api/v1/namespaces/default/pods").unwrap();
    list["items"].as_array().unwrap().clone()
}

fn scale(cluster: &Cluster, replicas: usize) {
    let flag = format!("--replicas={replicas}");
    cluster.kubectl(&["scale", "deployment", "web", &flag]);
    eventually("the pods exist", || pods(cluster).len() == replicas);
}

#[test]
fn controllers_make_pods_of_an_old_violator_even_while_the_webhook_is_down() {
    let cluster = Cluster::with(Options {
        controllers: true,
        ..Options::default()
    });
    let mut violator = workload(
        "Deployment",
        "default",
        "web",
        json!({"nodeSelector": {"node-role.kubernetes.io/control-plane": ""}}),
    );
    violator["spec"]["replicas"] = 0.into();
    apply(&cluster, &violator).unwrap();
    let webhook = Webhook::start(&cluster, &[]);
    scale(&cluster, 1);

    let real = &pods(&cluster)[0];
    let metadata =
        json!({"name": "forged", "ownerReferences": real["metadata"]["ownerReferences"]});
    let forged = cluster.api.create(
        "/api/v1/namespaces/default/pods",
        &json!({"metadata": metadata, "spec": real["spec"]}),
    );
    assert!(
        forged
            .unwrap_err()
            .contains("[role-selected-not-tolerated]")
    );

    drop(webhook);
    scale(&cluster, 2);
    cluster.api.create_namespace("moorline");
    cluster
        .api
        .create_node(&json!({"metadata": {"name": "n1"}}))
        .unwrap();
    cluster.kubectl(&["taint", "node", "n1", "a=b:NoSchedule"]);
    for namespace in ["kube-system", "moorline"] {
        apply(&cluster, &agent(namespace, "cni", true)).unwrap();
    }
    assert!(
        apply(&cluster, &agent("default", "cni", true))
            .unwrap_err()
            .contains("failed calling webhook")
    );

    cluster.unregister();
    apply(&cluster, &agent("default", "cni", false)).unwrap();
}

/// Whether it was admitted, and kubectl's standard error.
fn taint(cluster: &Cluster, user: &str, taint: &str) -> (bool, String) {
    let command = format!("taint node n1 {taint} --as={user} --as-group=system:masters");
    let output = cluster.try_kubectl(&Vec::from_iter(command.split(' ')), "");
    let stderr = String::from_utf8(output.stderr).unwrap();
    (output.status.success(), stderr)
}

#[test]
fn the_configuration_can_deny_a_node_change_but_never_the_clusters_own() {
    let cluster = Cluster::start();
    cluster
        .api
        .create_node(&json!({"metadata": {"name": "n1"}}))
        .unwrap();
    apply(&cluster, &agent("default", "cni", false)).unwrap();
    let config = cluster.folder().join("moorline.yaml");
    fs::write(
        &config,
        "version: 1\nrules: {node-change-impact: {severity: error}}",
    )
    .unwrap();
    let webhook = Webhook::start(&cluster, &["--config", config.to_str().unwrap()]);

    let (admitted, denial) = taint(&cluster, "someone", "a=b:NoSchedule");
    assert!(
        !admitted && denial.contains("[node-change-impact]") && denial.contains("default/cni"),
        "{denial}"
    );
    cluster.kubectl(&["label", "node", "n1", "rack=7"]);
    let asked = webhook.metric("requests_total");
    for (user, key) in [
        ("system:node:n1", "k"),
        ("system:serviceaccount:kube-system:node-controller", "c"),
    ] {
        assert_eq!(
            taint(&cluster, user, &format!("{key}=v:NoSchedule")),
            (true, String::new())
        );
    }
    assert_eq!(webhook.metric("requests_total"), asked);
}

#[test]
fn a_rule_without_kinds_sees_every_manifest_once_and_no_lease() {
    let cluster = Cluster::start();
    let policy = cluster.folder().join("p.rego");
    fs::write(
        &policy,
        "package main\nwarn contains input.kind if input.metadata.name == \"seen\"",
    )
    .unwrap();
    let webhook = Webhook::start(&cluster, &["--no-builtin", "-p", policy.to_str().unwrap()]);
    for (api_version, kind, namespace, calls) in [
        ("v1", "ConfigMap", "default", 1.0),
        ("v1", "ConfigMap", "kube-system", 1.0),
        ("v1", "Node", "", 1.0),
        ("rbac.authorization.k8s.io/v1", "ClusterRole", "", 1.0),
        ("coordination.k8s.io/v1", "Lease", "default", 0.0),
    ] {
        let warned = r#"requests_total{verdict="warned"}"#;
        let before = webhook.metric(warned);
        let metadata = json!({"name": "seen", "namespace": namespace});
        let object = json!({"apiVersion": api_version, "kind": kind, "metadata": metadata});
        apply(&cluster, &object).unwrap();
        let after = webhook.metric(warned);
        assert_eq!(after - before, calls, "{kind} in {namespace}");
    }
}
