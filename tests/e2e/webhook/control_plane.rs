//! The control plane goes on working behind a rule that denies everything.

use std::fs;

use serde_json::{Value, json};

use super::{helm, workload};
use crate::harness::server::Server;
use crate::harness::{Cluster, Options, Webhook, eventually_ok, serve};
use crate::support::Project;

const DENY_ALL: &str = "package main\ndeny contains \"never\" if input.kind";
const CONFIG_MAPS: &str = "/api/v1/namespaces/default/configmaps";

/// Whether this user may create a ConfigMap.
fn create_as(cluster: &Cluster, user: &str) -> bool {
    let request = cluster
        .api
        .request(reqwest::Method::POST, &format!("{CONFIG_MAPS}?dryRun=All"))
        .header("impersonate-user", user)
        .header("impersonate-group", "system:masters")
        .json(&json!({"metadata": {"name": "any"}}));
    request.send().unwrap().status().is_success()
}

/// The users that the API server itself binds to the roles of controllers.
fn built_in_controllers(cluster: &Cluster) -> Vec<String> {
    let path = "/apis/rbac.authorization.k8s.io/v1/clusterrolebindings";
    let bindings = cluster.api.get(path).unwrap();
    let mut users = Vec::new();
    for binding in bindings["items"].as_array().unwrap() {
        let name = binding["metadata"]["name"].as_str().unwrap();
        if name.starts_with("system:controller:") {
            let account = binding["subjects"][0]["name"].as_str().unwrap();
            users.push(format!("system:serviceaccount:kube-system:{account}"));
        }
    }
    users
}

#[test]
fn no_controller_that_the_api_server_knows_is_sent() {
    let all_beta = [
        "--feature-gates=AllBeta=true",
        "--runtime-config=api/beta=true",
    ];
    let cluster = Cluster::with(Options {
        flags: all_beta.map(|flag| ("kube-apiserver", flag.into())).into(),
        ..Options::default()
    });
    let policy = cluster.folder().join("p.rego");
    fs::write(&policy, DENY_ALL).unwrap();
    let webhook = Webhook::start(&cluster, &["-p", policy.to_str().unwrap()]);
    let controllers = built_in_controllers(&cluster);
    assert!(controllers.len() > 30, "{controllers:?}");
    for user in controllers {
        assert!(create_as(&cluster, &user), "{user}");
    }
    assert_eq!(webhook.metric(r#"requests_total{verdict="allowed"}"#), 0.0);
    let deployer = "system:serviceaccount:kube-system:helm-controller";
    assert!(!create_as(&cluster, deployer));
}

/// Sends every request but the administrator's, who sets the test up.
fn registration_for_everything() -> Value {
    let rule = json!({
        "apiGroups": ["*"], "apiVersions": ["*"], "resources": ["*", "pods/binding"],
        "operations": ["CREATE", "UPDATE"],
    });
    let condition = json!({"name": "others", "expression": "request.userInfo.username != 'admin'"});
    json!({
        "metadata": {"name": "moorline"},
        "webhooks": [{
            "name": "all.moorline.test", "admissionReviewVersions": ["v1"], "sideEffects": "None",
            "rules": [rule], "matchConditions": [condition],
        }],
    })
}

#[test]
fn serve_lets_the_control_plane_through_whatever_the_registration_sends() {
    let cluster = Cluster::with(Options {
        controllers: true,
        ..Options::default()
    });
    let policy = cluster.folder().join("p.rego");
    fs::write(&policy, DENY_ALL).unwrap();
    let server = Server::start(&mut serve(&cluster, &["-p", policy.to_str().unwrap()]));
    let url = server.url("/validate");
    cluster.register_as(registration_for_everything(), &url, &server.authority);

    cluster.kubectl(&["create", "namespace", "shop"]);
    cluster.kubectl(&[
        "-n",
        "shop",
        "create",
        "service",
        "clusterip",
        "web",
        "--tcp=80",
    ]);
    for kind in ["Deployment", "StatefulSet"] {
        cluster.apply(&workload(kind, "shop", &kind.to_lowercase(), json!({})).to_string());
    }
    for (resource, count) in [
        ("serviceaccounts", 1),
        ("configmaps", 1),
        ("endpoints", 1),
        ("endpointslices", 1),
        ("controllerrevisions", 1),
        ("pods", 2),
    ] {
        eventually_ok(resource, || {
            let names = cluster.kubectl(&["-n", "shop", "get", resource, "-o=name"]);
            (names.lines().count() == count).then_some(()).ok_or(names)
        });
    }
    assert_eq!(server.events("denied"), [json!(null); 0]);
    assert!(!create_as(&cluster, "someone"));
}

#[test]
fn helm_installs_a_chart_that_brings_its_own_runtime_class() {
    let cluster = Cluster::start();
    let webhook = Webhook::start(&cluster, &[]);
    let class = json!({
        "apiVersion": "node.k8s.io/v1", "kind": "RuntimeClass",
        "metadata": {"name": "sandbox"}, "handler": "runsc",
    });
    let pod = json!({"runtimeClassName": "sandbox"});
    let deployment = workload("Deployment", "default", "web", pod);
    let chart = Project::new(&[
        ("Chart.yaml", "{apiVersion: v2, name: web, version: 0.1.0}"),
        ("templates/class.yaml", &class.to_string()),
        ("templates/web.yaml", &deployment.to_string()),
    ]);
    helm(
        &cluster,
        &["install", "web", chart.path("").to_str().unwrap()],
    );
    let warnings = r#"findings_total{rule="missing-class",severity="warning"}"#;
    assert_eq!(webhook.metric(warnings), 1.0);
}
