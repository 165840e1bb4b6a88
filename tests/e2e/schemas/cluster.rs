//! What the rules learn from a cluster: its version, its definitions, and what was written to it.

use std::fs;

use reqwest::Method;
use serde_json::{Value, json};

use crate::harness::{Cluster, Options, moorline};
use crate::support::Run;

const DEFINITION: &str = include_str!("../../../testdata/schemas/definition.yaml");

const MANIFESTS: &str = "\
apiVersion: policy/v1beta1
kind: PodDisruptionBudget
metadata: {name: old}
---
apiVersion: shop.example.com/v1
kind: Cache
metadata: {name: sessions}
spec: {engine: memory, replicas: 12}
";

fn run(cluster: &Cluster, arguments: &str) -> Run {
    let mut command = moorline();
    command
        .args(arguments.split(' '))
        .env("KUBECONFIG", cluster.kubeconfig())
        .current_dir(cluster.folder());
    Run::of(&mut command)
}

/// Each finding as `severity rule name`.
fn findings(cluster: &Cluster, arguments: &str) -> Vec<String> {
    let run = run(cluster, &format!("{arguments} -o json"));
    assert_eq!(run.errors(), [""; 0]);
    let report = run.json();
    let findings = report["findings"].as_array().unwrap().iter();
    findings.map(summary).collect()
}

fn summary(finding: &Value) -> String {
    let name = &finding["object"]["name"];
    let words = [&finding["severity"], &finding["rule"], name];
    words.map(|word| word.as_str().unwrap()).join(" ")
}

fn with_beta_apis() -> Cluster {
    let flags = [
        "--runtime-config=api/beta=true",
        "--feature-gates=AllBeta=true",
    ];
    Cluster::with(Options {
        flags: flags.map(|flag| ("kube-apiserver", flag.to_owned())).into(),
        ..Options::default()
    })
}

#[test]
fn a_cluster_and_its_snapshot_give_their_version_and_their_definitions() {
    let cluster = Cluster::start();
    cluster.apply(DEFINITION);
    fs::write(cluster.folder().join("app.yaml"), MANIFESTS).unwrap();
    assert_eq!(run(&cluster, "snapshot snapshot.yaml").status, 0);

    let alone = findings(&cluster, "check app.yaml");
    assert_eq!(alone, ["warning removed-api old"]);
    for source in ["--live", "--inventory snapshot.yaml"] {
        assert_eq!(
            findings(&cluster, &format!("check app.yaml {source}")),
            ["error removed-api old", "error invalid-object sessions"]
        );
    }
    let earlier = findings(&cluster, "check app.yaml --live --kube-version 1.24");
    assert_eq!(earlier[0], "warning removed-api old");
}

fn class(name: &str, version: &str) -> Value {
    json!({
        "apiVersion": format!("resource.k8s.io/{version}"), "kind": "DeviceClass",
        "metadata": {"name": name}, "spec": {"selectors": [{"cel": {"expression": "true"}}]},
    })
}

#[test]
fn an_audit_names_what_an_upgrade_would_break() {
    let cluster = with_beta_apis();
    cluster.apply(&class("applied", "v1beta1").to_string());
    cluster.apply(&class("current", "v1").to_string());
    let path = "/apis/resource.k8s.io/v1beta2/deviceclasses?fieldManager=operator";
    cluster
        .api
        .create(path, &class("written", "v1beta2"))
        .unwrap();

    assert_eq!(findings(&cluster, "audit"), [""; 0]);
    assert_eq!(
        findings(&cluster, "audit --kube-version 1.38"),
        ["error removed-api applied", "warning removed-api written"]
    );
}

/// The version in a warning such as `... is deprecated in v1.34+, unavailable in v1.37+`.
fn announced_removal(cluster: &Cluster, path: &str) -> Option<String> {
    let response = cluster.api.request(Method::GET, path).send().unwrap();
    let warning = response.headers().get("warning")?.to_str().unwrap();
    let (_, rest) = warning.split_once("unavailable in v")?;
    Some(rest.split_once('+')?.0.to_owned())
}

#[test]
fn each_removal_is_the_one_that_the_server_announces() {
    let cluster = with_beta_apis();
    for (api_version, kind, plural) in [
        ("networking.k8s.io/v1beta1", "ServiceCIDR", "servicecidrs"),
        (
            "storage.k8s.io/v1beta1",
            "VolumeAttributesClass",
            "volumeattributesclasses",
        ),
    ] {
        let version = announced_removal(&cluster, &format!("/apis/{api_version}/{plural}"));
        let object = json!({"apiVersion": api_version, "kind": kind, "metadata": {"name": "a"}});
        fs::write(cluster.folder().join("a.json"), object.to_string()).unwrap();
        let said = run(&cluster, "check a.json --rule removed-api").stdout;
        let expected = format!("Kubernetes {} is due to remove", version.expect(kind));
        assert!(said.contains(&expected), "{expected}: {said}");
    }
}
