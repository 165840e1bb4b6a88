//! The manifests of `install` and of the Helm chart.

use std::fs;

use serde_json::{Value, json};

use super::{MANAGED, agent, authority, managed};
use crate::harness::server::{certificate, mount};
use crate::harness::{Cluster, eventually, eventually_ok, install, moorline, serve};
use crate::support::{Project, Run};
use crate::tool;

const CHART: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/deploy/chart");
const RULE: &str = "# METADATA\n# custom:\n#   id: names\n#   kinds: [ConfigMap]\npackage names
deny contains \"the name is taken\" if input.metadata.name in data.names.taken";

fn policies() -> Project {
    Project::new(&[
        ("conf/moorline.yaml", "version: 1\npolicies: [../policy]\n"),
        ("policy/names.rego", RULE),
        ("policy/names/data.yaml", "taken: [mine]"),
        (
            "any.rego",
            "package main\nwarn contains \"{{ $(HOME) }}\" if input.kind",
        ),
    ])
}

fn helm(project: &Project, namespace: &str, values: &[String]) -> String {
    let mut command = tool("helm");
    command
        .env_clear()
        .env("HOME", project.path(""))
        .args(["template", "moorline", CHART, "-n", namespace]);
    for (index, text) in values.iter().enumerate() {
        project.write(&format!("values-{index}.yaml"), text);
        command
            .arg("-f")
            .arg(project.path(&format!("values-{index}.yaml")));
    }
    let run = Run::of(&mut command);
    assert_eq!(run.status, 0, "{}", run.stderr);
    run.stdout
}

/// Without the empty lists and maps, which mean what their absence means.
fn pruned(value: Value) -> Value {
    let is_empty = |value: &Value| [json!(null), json!([]), json!({})].contains(value);
    match value {
        Value::Array(items) => items.into_iter().map(pruned).collect(),
        Value::Object(fields) => fields
            .into_iter()
            .map(|(key, value)| (key, pruned(value)))
            .filter(|(_, value)| !is_empty(value))
            .collect(),
        other => other,
    }
}

#[test]
fn the_chart_renders_what_install_prints_and_both_are_accepted() {
    let (cluster, project, (ca, _)) = (Cluster::start(), policies(), certificate());
    project.write("ca.pem", &ca);
    let restricted =
        json!({"name": "moorline", "labels": {"pod-security.kubernetes.io/warn": "restricted"}});
    cluster
        .api
        .create("/api/v1/namespaces", &json!({"metadata": restricted}))
        .unwrap();
    let tuned = json!({
        "mode": "warn", "replicas": 3, "image": "example.com/m:1", "excludeNamespaces": ["a"], "controllers": ["c$1"],
        "auditInterval": "1h30m", "registrySecret": "login", "certificate": {"caBundle": ca},
    });
    let tuning = "--mode warn --replicas 3 --image example.com/m:1 --exclude-namespace a --controller c$1 \
                  --audit-interval 90m --registry-secret login --ca-bundle ca.pem";
    for (namespace, policies, flags, values) in [
        ("moorline", "", "", json!({})),
        ("moorline", "--config conf/moorline.yaml", tuning, tuned),
        (
            "kube-system",
            "-p any.rego",
            "--openshift-ca",
            json!({"certificate": {"openshift": true}}),
        ),
        (
            "moorline",
            "",
            "--cert-manager ClusterIssuer/ca",
            json!({"certificate": {"certManager": "ClusterIssuer/ca"}}),
        ),
    ] {
        let printed = project
            .run(&format!("install -n {namespace} {policies} {flags}"))
            .stdout;
        let for_policies = (!policies.is_empty()).then(|| {
            project
                .run(&format!("install --helm-values {policies}"))
                .stdout
        });
        let rendered = helm(
            &project,
            namespace,
            &Vec::from_iter(for_policies.into_iter().chain([values.to_string()])),
        );
        let [from_install, from_chart] = [&printed, &rendered].map(|yaml| {
            let check = project.pipe(yaml, "check - --fail-on warning");
            assert_eq!(check.status, 0, "{check:?}");
            // Without cert-manager the API server has no Certificate.
            if !flags.contains("--cert-manager") {
                let applied = cluster.try_kubectl(
                    &["create", "--dry-run=server", "-f", "-"],
                    &without_namespace(yaml),
                );
                assert_eq!(String::from_utf8_lossy(&applied.stderr), "", "{flags}");
                assert!(applied.status.success());
            }
            let mut objects: Vec<Value> = cluster
                .parse(&without_namespace(yaml))
                .into_iter()
                .map(pruned)
                .collect();
            objects.sort_by_key(|object| object["kind"].to_string());
            objects
        });
        assert_eq!(from_install.len(), from_chart.len(), "{flags}");
        from_install
            .iter()
            .zip(&from_chart)
            .for_each(|(printed, rendered)| assert_eq!(printed, rendered, "{flags}"));
    }
}

/// Helm makes the namespace itself.
fn without_namespace(yaml: &str) -> String {
    yaml.split("---\n")
        .filter(|document| !document.contains("kind: Namespace\n"))
        .collect::<Vec<_>>()
        .join("---\n")
}

#[test]
fn it_runs_as_installed_under_its_own_account() {
    let (cluster, project) = (Cluster::start(), policies());
    cluster.apply(&agent("default", "old", false).to_string());
    let manifests = install(&[
        "--config",
        project.path("conf/moorline.yaml").to_str().unwrap(),
        "--audit-interval",
        "1s",
    ]);
    cluster.apply(&manifests);

    // The kubelet's part: the volume, the arguments and the account.
    let pod = &cluster
        .api
        .get("/apis/apps/v1/namespaces/moorline/deployments/moorline")
        .unwrap()["spec"]["template"]["spec"];
    let data = &cluster
        .api
        .get("/api/v1/namespaces/moorline/configmaps/moorline")
        .unwrap()["data"];
    let items = pod["volumes"][0]["configMap"]["items"]
        .as_array()
        .unwrap()
        .iter();
    let files = items.map(|item| {
        (
            item["path"].as_str().unwrap(),
            data[item["key"].as_str().unwrap()].as_str().unwrap(),
        )
    });
    let volume = cluster.folder().join("volume");
    mount(&volume, &files.collect::<Vec<_>>());
    fs::remove_dir_all(project.path("policy")).unwrap();
    let args = pod["containers"][0]["args"]
        .as_array()
        .unwrap()
        .iter()
        .map(|arg| arg.as_str().unwrap());
    let args = args
        .filter(|arg| !arg.starts_with("--listen"))
        .map(|arg| arg.replace("/etc/moorline", volume.to_str().unwrap()));
    let mut command = moorline();
    command
        .args(args)
        .args(["--tls-name=127.0.0.1", "--kubeconfig"])
        .arg(cluster.kubeconfig_of("moorline", "moorline"));
    let server = managed(&cluster, &mut command);
    cluster.register_as(
        cluster.parse(&manifests).pop().unwrap(),
        &server.url("/validate"),
        "",
    );

    let name = |name| {
        cluster.api.create(
            "/api/v1/namespaces/default/configmaps",
            &json!({"metadata": {"name": name}}),
        )
    };
    eventually_ok("the caBundle is patched", || name("free"));
    assert!(
        name("mine")
            .unwrap_err()
            .contains("[names] the name is taken")
    );
    let denial = cluster
        .try_apply(&agent("default", "new", false).to_string())
        .unwrap_err();
    assert!(denial.contains("[daemonset-tolerations]"), "{denial}");

    server.wait_for_metric(
        r#"audit_findings{rule="daemonset-tolerations",severity="error"}"#,
        |count| count == 1.0,
    );
    assert_eq!(server.metric("audit_errors"), 0.0);
    assert!(!server.log().contains("forbidden"), "{}", server.log());
    for right in [
        "list secrets -n moorline",
        "get secrets/other -n moorline",
        "create secrets -n moorline",
        "patch daemonsets",
    ] {
        let asked = format!("auth can-i --as system:serviceaccount:moorline:moorline {right}");
        assert_eq!(
            cluster
                .try_kubectl(&asked.split(' ').collect::<Vec<_>>(), "")
                .stdout,
            b"no\n",
            "{right}"
        );
    }
}

#[test]
fn going_from_warn_to_enforce_keeps_the_certificate_and_the_emergency_exit_works() {
    let cluster = Cluster::start();
    let with_kubectl = |mode: &str| drop(cluster.apply(&install(&["--mode", mode])));
    let with_helm = |mode: &str| {
        let mut helm = tool("helm");
        helm.env_clear()
            .env("HOME", cluster.folder())
            .arg("--kubeconfig")
            .arg(cluster.kubeconfig());
        helm.args([
            "upgrade",
            "--install",
            "moorline",
            CHART,
            "-n",
            "moorline",
            "--set",
            &format!("mode={mode}"),
        ]);
        let run = Run::of(&mut helm);
        assert_eq!(run.status, 0, "{run:?}");
    };
    let bundle = || {
        let path = "-o=jsonpath={.webhooks[*].clientConfig.caBundle}";
        cluster.kubectl(&["get", "validatingwebhookconfiguration", "moorline", path])
    };
    // The Service has no endpoints, so no replica answers.
    let create = || {
        cluster.api.create(
            "/apis/apps/v1/namespaces/default/daemonsets?dryRun=All",
            &agent("default", "a", true),
        )
    };
    cluster.api.create_namespace("moorline");
    for deploy in [&with_helm as &dyn Fn(&str), &with_kubectl] {
        deploy("warn");
        let replica = managed(&cluster, &mut serve(&cluster, &MANAGED));
        let issued = (authority(&cluster), bundle());
        assert!(!issued.1.trim().is_empty());
        drop(replica);
        create().unwrap();

        deploy("enforce");
        assert_eq!((authority(&cluster), bundle()), issued);
        eventually("it fails closed", || create().is_err());
        cluster.kubectl(&["delete", "validatingwebhookconfiguration", "moorline"]);
        eventually_ok("requests pass again", create);
    }
}
