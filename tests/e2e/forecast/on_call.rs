//! A small shop in trouble, on a real control plane: why its pods are Pending, and what a lost zone
//! or a drain would do.

use serde_json::{Value, json};

use super::pods::settle;
use super::{QUIET, control_plane, whatif};
use crate::harness::{Cluster, Kubelets, eventually_ok, moorline};
use crate::support::Run;

const FOLDER: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/testdata/on-call");

/// It names a ServiceAccount that does not exist, so it gets no pod.
const WITHOUT_PODS: &str = "
apiVersion: apps/v1
kind: KIND
metadata: {name: none, namespace: shop}
spec:
  selector: {matchLabels: {app: none}}
  template:
    metadata: {labels: {app: none}}
    spec: {serviceAccountName: missing, containers: [{name: c, image: app}]}
";

#[test]
fn each_pending_pod_gets_its_cause_and_a_lost_zone_its_victims() {
    let cluster = control_plane();
    let _kubelets = Kubelets::start(&cluster.api);
    for node in cluster.parse(&read("nodes.yaml")) {
        cluster.api.create_node(&node).unwrap();
    }
    cluster.apply(&read("shop.yaml"));
    settle(&cluster.api, QUIET);
    cluster.apply(&read("pending.yaml"));
    settle(&cluster.api, QUIET);

    assert_causes(&cluster);
    assert_controllers_reasons(&cluster);
    assert_forecasts(&cluster);
    assert_a_snapshot_says_the_same(&cluster);
}

fn read(name: &str) -> String {
    std::fs::read_to_string(format!("{FOLDER}/{name}")).unwrap()
}

fn run(cluster: &Cluster, args: &[&str]) -> String {
    let mut command = moorline();
    command
        .args(args)
        .arg("--kubeconfig")
        .arg(cluster.kubeconfig());
    let run = Run::of(&mut command);
    assert_eq!(run.status, 0, "{}", run.stderr);
    run.stdout
}

fn assert_causes(cluster: &Cluster) {
    let pods = "get pods -n shop -l app=cache --field-selector=spec.nodeName= -o name";
    let cache = cluster.kubectl(&pods.split(' ').collect::<Vec<_>>());
    for (pod, cause) in [
        (
            "pod/no-room",
            "requests 2 cpu, and at most 1 is free\n       in the way: shop/api-",
        ),
        ("pod/no-pvc", "the claim typo does not exist"),
        ("pod/no-toleration", "is not tolerated"),
        ("pod/typo-selector", "nodeSelector needs pool=wbe"),
        (
            cache.trim(),
            "anti-affinity avoids pods with app=cache in the same node",
        ),
    ] {
        let page = run(cluster, &["explain", "--live", "-n", "shop", pod]);
        assert!(page.contains("can run on 0 of 4 nodes now"), "{page}");
        assert!(
            page.contains("The scheduler last said: 0/4 nodes"),
            "{page}"
        );
        assert!(page.contains(cause), "{page}");
    }
}

fn assert_controllers_reasons(cluster: &Cluster) {
    for kind in ["Deployment", "DaemonSet", "StatefulSet"] {
        cluster.apply(&WITHOUT_PODS.replace("KIND", kind));
        eventually_ok("the controller's reason is shown", || {
            let page = run(
                cluster,
                &["explain", "--live", "--now", &format!("{kind}/none")],
            );
            let is_shown = page.contains("Its controller creates no pod: ")
                && page.contains(r#"serviceaccount "missing" not found"#);
            if is_shown { Ok(()) } else { Err(page) }
        });
    }
}

const LOSE_A_ZONE: [&str; 4] = ["delete", "nodes", "-l", "topology.kubernetes.io/zone=a"];

fn assert_forecasts(cluster: &Cluster) {
    let report = whatif(cluster, &LOSE_A_ZONE);
    let pods = report["forecast"]["pods"].as_array().unwrap().iter();
    let fates: Vec<_> = pods
        .map(|it| json!([it["workload"]["name"], it["replacement"]]))
        .collect();
    let all_pending = ["api", "cache", "db"].map(|name| json!([name, "pending"]));
    assert_eq!(fates, all_pending);

    let drain = whatif(cluster, &["drain", "web-a"]);
    let budget = &drain["forecast"]["budgets"][0];
    assert_eq!(budget["object"]["name"], "api");
    assert_eq!(budget["blocks"], "at-once");
}

fn assert_a_snapshot_says_the_same(cluster: &Cluster) {
    let file = cluster.folder().join("snapshot.yaml");
    std::fs::write(&file, run(cluster, &["snapshot", "--pods"])).unwrap();
    for args in [&LOSE_A_ZONE[..], &["drain", "web-a"]] {
        let mut command = moorline();
        command
            .arg("whatif")
            .args(args)
            .args(["-o", "json", "--inventory"]);
        let offline: Value = serde_json::from_str(&Run::of(command.arg(&file)).stdout).unwrap();
        assert_eq!(offline, whatif(cluster, args));
    }
    let mut command = moorline();
    command
        .args(["explain", "--now", "-o", "json", "--inventory"])
        .arg(&file);
    let offline: Value = serde_json::from_str(&Run::of(&mut command).stdout).unwrap();
    let live = run(cluster, &["explain", "--now", "-o", "json", "--live"]);
    let live: Value = serde_json::from_str(&live).unwrap();
    let each = offline["workloads"].as_array().unwrap().iter();
    for (offline, live) in each.zip(live["workloads"].as_array().unwrap()) {
        assert_eq!(offline["refused"], live["refused"]);
        // A controller's message may name another pod by now.
        let message = "/now/controllerMessage";
        assert_eq!(
            offline.pointer(message).is_some(),
            live.pointer(message).is_some()
        );
    }
}
