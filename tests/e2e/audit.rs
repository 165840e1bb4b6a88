//! `audit`, `snapshot` and `--live` against a real API server.

use std::fs;
use std::path::Path;

use serde_json::{Value, json};

use crate::harness::{Cluster, Options, eventually, moorline};
use crate::support::Run;

const NETWORK_PLUGIN: &str = include_str!("../../testdata/incidents/2-network-plugin.yaml");

fn run(cluster: &Cluster, kubeconfig: Option<&Path>, arguments: &str) -> Run {
    let mut command = moorline();
    command
        .args(arguments.split_whitespace())
        .current_dir(cluster.folder());
    if let Some(file) = kubeconfig {
        command.arg("--kubeconfig").arg(file);
    }
    Run::of(&mut command)
}

fn as_admin(cluster: &Cluster, arguments: &str) -> Run {
    run(cluster, Some(&cluster.kubeconfig()), arguments)
}

fn write(cluster: &Cluster, name: &str, text: &str) {
    fs::write(cluster.folder().join(name), text).unwrap();
}

fn deployment(name: &str, mut pod: Value) -> Value {
    pod["containers"] =
        json!([{"name": "main", "image": "app:1", "env": [{"name": "KEY", "value": "hunter2"}]}]);
    let labels = json!({"app": name});
    json!({
        "apiVersion": "apps/v1",
        "kind": "Deployment",
        "metadata": {"name": name, "labels": labels},
        "spec": {
            "selector": {"matchLabels": labels},
            "template": {"metadata": {"labels": labels}, "spec": pod},
        },
    })
}

fn on_any_role(name: &str) -> Value {
    let roles = ["master", "control-plane"].map(|role| format!("node-role.kubernetes.io/{role}"));
    deployment(
        name,
        json!({"tolerations": roles.map(|key| json!({"key": key, "operator": "Exists"}))}),
    )
}

fn rule(kinds: &str, inventory: &str, body: &str) -> String {
    format!(
        "# METADATA\n# custom:\n#   id: own\n#   kinds: [{kinds}]\n\
         #   inventory: [{inventory}]\npackage own\n{body}\n"
    )
}

fn audit_roles(cluster: &Cluster, scope: &str) -> Run {
    let arguments = format!("audit -o json --rule role-tolerated-not-selected {scope}");
    as_admin(cluster, &arguments)
}

#[test]
fn a_workload_is_reported_once_and_the_scope_can_be_narrowed() {
    let cluster = Cluster::with(Options {
        controllers: true,
        ..Options::default()
    });
    cluster.api.create_namespace("sdn");
    cluster.api.create_namespace("shop");
    cluster.apply(NETWORK_PLUGIN);
    cluster.api.create_all(
        "/apis/apps/v1/namespaces/shop/deployments",
        &[on_any_role("db"), on_any_role("web")],
    );
    eventually("the pods exist", || {
        cluster.api.get("/api/v1/namespaces/shop/pods").unwrap()["items"]
            .as_array()
            .unwrap()
            .len()
            == 2
    });

    assert_eq!(
        audit_roles(&cluster, "").findings(),
        [
            " role-tolerated-not-selected db",
            " role-tolerated-not-selected web"
        ]
    );
    assert_eq!(
        audit_roles(&cluster, "-n shop -l app=web").findings(),
        [" role-tolerated-not-selected web"]
    );
    assert_eq!(audit_roles(&cluster, "-n sdn").findings(), [""; 0]);
    assert_eq!(
        audit_roles(&cluster, "-n shpo").errors(),
        ["the cluster has no namespace `shpo`"]
    );
    assert_eq!(
        ["audit", "audit -n shop"].map(|arguments| as_admin(&cluster, arguments).status),
        [1, 0]
    );
}

#[test]
fn a_missing_permission_is_named_and_the_rest_is_reported() {
    let cluster = Cluster::start();
    cluster.api.create_namespace("sdn");
    cluster.apply(NETWORK_PLUGIN);
    cluster.kubectl(&[
        "create",
        "clusterrole",
        "some",
        "--verb=list",
        "--resource=daemonsets",
    ]);
    cluster.kubectl(&[
        "create",
        "clusterrolebinding",
        "some",
        "--clusterrole=some",
        "--serviceaccount=sdn:default",
    ]);

    let audit = run(
        &cluster,
        Some(&cluster.kubeconfig_of("sdn", "default")),
        "audit -o json",
    );
    assert_eq!(audit.status, 2);
    assert!(
        audit
            .findings()
            .iter()
            .any(|finding| finding.contains("daemonset-tolerations")),
        "{audit:?}"
    );
    let errors = audit.errors().join("\n");
    assert!(
        errors.contains("the permission to `list` nodes across the cluster is missing"),
        "{errors}"
    );
    assert!(
        !errors.contains("secrets") && !errors.contains("rollouts"),
        "{errors}"
    );
}

/// How many the API server has served across the cluster.
fn pages_of_config_maps(cluster: &Cluster) -> usize {
    let metrics = cluster.kubectl(&["get", "--raw", "/metrics"]);
    let mut totals = metrics
        .lines()
        .filter(|it| it.starts_with("apiserver_request_total"));
    let labels = r#"resource="configmaps",scope="cluster",subresource="",verb="LIST""#;
    let total = totals.find(|line| line.contains(labels)).unwrap();
    total.rsplit(' ').next().unwrap().parse().unwrap()
}

#[test]
fn long_lists_are_paged_and_secrets_are_read_only_by_kind() {
    let cluster = Cluster::start();
    let maps: Vec<Value> = (0..1100)
        .map(|n| json!({"metadata": {"name": format!("map-{n}")}}))
        .collect();
    cluster
        .api
        .create_all("/api/v1/namespaces/default/configmaps", &maps);
    cluster.kubectl(&[
        "create",
        "secret",
        "generic",
        "map-secret",
        "--from-literal=key=hunter2",
    ]);
    let body = r#"deny contains json.marshal(input) if startswith(input.metadata.name, "map-")"#;

    write(&cluster, "own.rego", &format!("package own\n{body}\n"));
    assert_eq!(
        as_admin(&cluster, "audit --no-builtin -p own.rego -o json")
            .findings()
            .len(),
        maps.len()
    );

    write(&cluster, "own.rego", &rule("ConfigMap", "ConfigMap", body));
    let before = pages_of_config_maps(&cluster);
    let audit = as_admin(&cluster, "audit --no-builtin -p own.rego -o json");
    assert_eq!(audit.findings().len(), maps.len());
    // What is both looked up and judged is listed once.
    assert_eq!(pages_of_config_maps(&cluster) - before, 3);

    write(&cluster, "own.rego", &rule("Secret", "", body));
    let audit = as_admin(&cluster, "audit --no-builtin -p own.rego -o json");
    assert_eq!(audit.findings(), [" own map-secret"]);
    assert!(!audit.stdout.contains("aHVudGVyMg"), "{audit:?}");
}

#[test]
fn a_snapshot_is_stable_and_gives_the_clusters_answers() {
    let cluster = Cluster::start();
    let taints = json!([{"key": "gpu", "effect": "NoSchedule"}]);
    let node = json!({
        "metadata": {"name": "n1", "labels": {"pool": "gpu", "spot": "yes"}},
        "spec": {"taints": taints},
    });
    cluster.api.create_node(&node).unwrap();
    cluster.apply(&deployment("running", json!({})).to_string());
    let snapshot = as_admin(&cluster, "snapshot").stdout;
    assert!(
        snapshot.contains("name: running") && !snapshot.contains("hunter2"),
        "{snapshot}"
    );

    let heartbeat =
        json!({"status": {"conditions": [{"type": "Ready", "status": "True", "reason": "Again"}]}});
    cluster
        .api
        .patch("/api/v1/nodes/n1/status", &heartbeat)
        .unwrap();
    assert_eq!(as_admin(&cluster, "snapshot cluster.yaml").status, 0);
    assert_eq!(
        fs::read_to_string(cluster.folder().join("cluster.yaml")).unwrap(),
        snapshot
    );

    let pod = json!({"nodeSelector": {"pool": "gpu"}, "priorityClassName": "absent"});
    write(&cluster, "new.json", &deployment("new", pod).to_string());
    let offline = run(
        &cluster,
        None,
        "check new.json -o json --inventory cluster.yaml",
    );
    assert_eq!(
        offline.findings(),
        [
            "new.json:1 unschedulable new",
            "new.json:1 missing-class new"
        ]
    );
    assert_eq!(
        offline.json()["findings"],
        as_admin(&cluster, "check new.json -o json --live").json()["findings"]
    );

    write(
        &cluster,
        "own.rego",
        &rule(
            "Workload",
            "Service, Node",
            r#"deny contains "never" if false"#,
        ),
    );
    assert_eq!(
        run(
            &cluster,
            None,
            "check new.json -o json --inventory cluster.yaml -p own.rego"
        )
        .errors(),
        ["cluster.yaml the rules look up Node, Service, \
             which this snapshot does not hold in full; take it again with these policies"]
    );
    as_admin(&cluster, "snapshot cluster.yaml -p own.rego");
    assert_eq!(
        run(
            &cluster,
            None,
            "check new.json --inventory cluster.yaml -p own.rego"
        )
        .status,
        1
    );
}

/// Writes a self-signed authority for `host`, with its key, and returns the file's path.
fn write_authority(path: &Path, host: &str, expiry_year: i32) -> String {
    let mut params = rcgen::CertificateParams::new([host.into()]).unwrap();
    params.is_ca = rcgen::IsCa::Ca(rcgen::BasicConstraints::Unconstrained);
    params.not_after = rcgen::date_time_ymd(expiry_year, 1, 1);
    let key = rcgen::KeyPair::generate().unwrap();
    let certificate = params.self_signed(&key).unwrap();
    fs::write(path, certificate.pem() + &key.serialize_pem()).unwrap();
    path.display().to_string()
}

/// The exit status of an audit that asks for `host`, and trusts only `authority`.
fn audit_trusting(cluster: &Cluster, host: &str, authority: &str) -> i32 {
    let mut config: Value =
        serde_json::from_slice(&fs::read(cluster.kubeconfig()).unwrap()).unwrap();
    config["clusters"][0]["cluster"]["tls-server-name"] = host.into();
    config["clusters"][0]["cluster"]["certificate-authority"] = authority.into();
    write(cluster, "pinned", &config.to_string());
    run(cluster, Some(Path::new("pinned")), "audit").status
}

#[test]
fn a_server_may_be_its_own_authority_if_the_kubeconfig_has_that_very_certificate() {
    let folder = tempfile::tempdir().unwrap();
    let own = write_authority(&folder.path().join("a"), "own.test", 2999);
    let old = write_authority(&folder.path().join("b"), "old.test", 2001);
    let other = write_authority(&folder.path().join("c"), "own.test", 2999);
    let flags = [&own, &old].map(|file| {
        (
            "kube-apiserver",
            format!("--tls-sni-cert-key={file},{file}"),
        )
    });
    let cluster = Cluster::with(Options {
        flags: flags.into(),
        ..Options::default()
    });
    assert_eq!(audit_trusting(&cluster, "own.test", &own), 0);
    assert_eq!(audit_trusting(&cluster, "old.test", &old), 2);
    assert_eq!(audit_trusting(&cluster, "own.test", &other), 2);
}
