//! `whatif` foretells a taint, the webhook warns of it, and then the real controllers act on it.

use std::collections::BTreeSet;
use std::time::{Duration, Instant};

use serde_json::{Value, json};

use crate::harness::{Cluster, Options, Webhook, eventually, eventually_ok, moorline};
use crate::support::Run;

const PODS: &str = "/api/v1/namespaces/default/pods";
const RULE: &str = "node-change-impact";
const PATIENT_SECONDS: u64 = 5;

#[test]
fn a_noschedule_taint_bites_at_the_next_rollout() {
    let cluster = crowded_cluster();
    let forecast = foretell(&cluster, "x=y:NoSchedule");
    assert_eq!(
        summary(&forecast),
        [
            "cni next-rollout none",
            "free next-rollout schedulable",
            "patient next-rollout schedulable",
            "pinned next-rollout pending"
        ]
    );
    let before = on_n1(&cluster);
    let _webhook = Webhook::start(&cluster, &["--rule", RULE]);
    taint(
        &cluster,
        "x=y:NoSchedule",
        "Node n1 will keep the pod of critical DaemonSet default/cni only until the next rollout",
    );
    std::thread::sleep(Duration::from_secs(3));
    assert_eq!(on_n1(&cluster), before);

    cluster.kubectl(&["rollout", "restart", "daemonset,deployment"]);
    eventually_ok(
        "the rollout has replaced every pod but the bare one",
        || {
            let old: Vec<_> = on_n1(&cluster).intersection(&before).cloned().collect();
            if old == ["bare"] { Ok(()) } else { Err(old) }
        },
    );
    assert_replacements(&cluster, &forecast, &before);
    // The forecast is silent on this one, so it comes back.
    eventually("the tolerant DaemonSet is back", || {
        on_n1(&cluster)
            .iter()
            .any(|pod| pod.starts_with("tolerant"))
    });
}

#[test]
fn a_noexecute_taint_bites_at_once() {
    let cluster = crowded_cluster();
    let forecast = foretell(&cluster, "x=y:NoExecute");
    assert_eq!(
        summary(&forecast),
        [
            "bare now none",
            "cni now none",
            "free now schedulable",
            "patient later schedulable",
            "pinned now pending"
        ]
    );
    let _webhook = Webhook::start(&cluster, &["--rule", RULE]);
    let before = on_n1(&cluster);
    let began = taint(
        &cluster,
        "x=y:NoExecute",
        "Node n1 will lose the pod of critical DaemonSet default/cni at once",
    );

    eventually("the foretold pods are gone", || {
        let left = on_n1(&cluster);
        let gone: Vec<&Value> = forecast
            .iter()
            .filter(|pod| !left.contains(text(&pod["object"]["name"])))
            .collect();
        for pod in &gone {
            assert!(
                began.elapsed().as_secs() >= pod["seconds"].as_u64().unwrap_or(0),
                "gone too early: {pod}"
            );
        }
        gone.len() == forecast.len()
    });
    assert_replacements(&cluster, &forecast, &before);
    let doomed: BTreeSet<_> = forecast
        .iter()
        .map(|pod| text(&pod["object"]["name"]).to_owned())
        .collect();
    assert_eq!(&before & &on_n1(&cluster), &before - &doomed);
}

fn workload(kind: &str, name: &str, mut pod: Value) -> Value {
    pod["containers"] = json!([{"name": "app", "image": "app"}]);
    let labels = json!({"app": name});
    let metadata = json!({"name": name, "labels": labels});
    if kind == "Pod" {
        return json!({"apiVersion": "v1", "kind": kind, "metadata": metadata, "spec": pod});
    }
    let mut spec = json!({
        "selector": {"matchLabels": labels},
        "template": {"metadata": {"labels": labels}, "spec": pod},
    });
    // No pod ever gets ready here, so a rolling update of a Deployment would wait for ever.
    if kind == "Deployment" {
        spec["strategy"] = json!({"type": "Recreate"});
    }
    json!({"apiVersion": "apps/v1", "kind": kind, "metadata": metadata, "spec": spec})
}

/// Two nodes, and a pod of every workload on `n1`.
fn crowded_cluster() -> Cluster {
    let cluster = Cluster::with(Options {
        controllers: true,
        scheduler: true,
        ..Options::default()
    });
    cluster
        .api
        .create_node(&json!({"metadata": {"name": "n1", "labels": {"pool": "a"}}}))
        .unwrap();
    let timed = json!([{
        "key": "x",
        "operator": "Exists",
        "effect": "NoExecute",
        "tolerationSeconds": PATIENT_SECONDS,
    }]);
    let workloads = [
        (
            "DaemonSet",
            "cni",
            json!({"priorityClassName": "system-node-critical"}),
        ),
        (
            "DaemonSet",
            "tolerant",
            json!({
                "priorityClassName": "system-node-critical",
                "tolerations": [{"operator": "Exists"}],
            }),
        ),
        ("Deployment", "free", json!({})),
        ("Deployment", "patient", json!({"tolerations": timed})),
        (
            "Deployment",
            "pinned",
            json!({"nodeSelector": {"pool": "a"}}),
        ),
        ("Pod", "bare", json!({})),
    ];
    for (kind, name, pod) in workloads.clone() {
        cluster.apply(&workload(kind, name, pod).to_string());
    }
    eventually("every pod is on n1", || {
        on_n1(&cluster).len() == workloads.len()
    });
    cluster
        .api
        .create_node(&json!({"metadata": {"name": "n2"}}))
        .unwrap();
    eventually("the DaemonSets are on n2", || {
        pods(&cluster)
            .iter()
            .filter(|pod| pod["spec"]["nodeName"] == "n2")
            .count()
            == 2
    });
    cluster
}

fn whatif(cluster: &Cluster, taint: &str) -> Value {
    let mut command = moorline();
    command.args([
        "whatif",
        "taint",
        "node",
        "n1",
        taint,
        "--fail-on",
        "warning",
        "-o",
        "json",
        "--live",
    ]);
    let run = Run::of(command.arg("--kubeconfig").arg(cluster.kubeconfig()));
    assert_eq!(run.status, 1, "{run:?}");
    assert!(cluster.api.get("/api/v1/nodes/n1").unwrap()["spec"]["taints"].is_null());
    run.json()
}

fn foretell(cluster: &Cluster, taint: &str) -> Vec<Value> {
    whatif(cluster, taint)["forecast"]["pods"]
        .as_array()
        .unwrap()
        .clone()
}

/// With the real kubectl, which must show the findings of `whatif` as warnings. Returns the time
/// at which kubectl started.
fn taint(cluster: &Cluster, taint: &str, fate_of_cni: &str) -> Instant {
    let report = whatif(cluster, taint);
    let began = Instant::now();
    let output = cluster.try_kubectl(&["taint", "node", "n1", taint], "");
    let warnings = String::from_utf8(output.stderr).unwrap();
    println!("{warnings}");
    assert!(output.status.success() && warnings.contains(fate_of_cni));
    let findings = report["findings"].as_array().unwrap();
    assert!(
        findings
            .iter()
            .all(|finding| warnings.contains(text(&finding["message"]))),
        "{findings:?}"
    );
    assert_eq!(
        warnings
            .lines()
            .filter(|line| line.starts_with("Warning: "))
            .count(),
        findings.len()
    );
    began
}

fn summary(forecast: &[Value]) -> Vec<String> {
    forecast
        .iter()
        .map(|pod| [app(pod), text(&pod["when"]), text(&pod["replacement"])].join(" "))
        .collect()
}

fn assert_replacements(cluster: &Cluster, forecast: &[Value], before: &BTreeSet<String>) {
    eventually_ok("the replacements are as foretold", || {
        let pods = pods(cluster);
        for fate in forecast {
            let observed = replacement(fate, &pods, before);
            if fate["replacement"] != observed {
                return Err((fate, observed));
            }
        }
        Ok(())
    });
}

/// What has become of the pod that replaces the one of `fate`, in the forecast's words.
fn replacement(fate: &Value, pods: &[Value], before: &BTreeSet<String>) -> &'static str {
    let new_pod = pods.iter().find(|pod| {
        pod["metadata"]["labels"]["app"] == app(fate)
            && !before.contains(text(&pod["metadata"]["name"]))
            && (fate["workload"]["kind"] != "DaemonSet" || pod["spec"]["nodeName"] != "n2")
    });
    match new_pod {
        None => "none",
        Some(pod) if pod["spec"]["nodeName"].is_string() => "schedulable",
        Some(pod) if pod["status"]["conditions"][0]["reason"] == "Unschedulable" => "pending",
        Some(_) => "not yet tried",
    }
}

/// Also plays the kubelet, which lets terminating pods go.
fn pods(cluster: &Cluster) -> Vec<Value> {
    let all = cluster.api.get(PODS).unwrap()["items"]
        .as_array()
        .unwrap()
        .clone();
    let (living, terminating): (Vec<_>, Vec<_>) = all
        .into_iter()
        .partition(|pod| pod["metadata"]["deletionTimestamp"].is_null());
    for pod in terminating {
        cluster
            .api
            .delete(&format!("{PODS}/{}", text(&pod["metadata"]["name"])))
            .ok();
    }
    living
}

fn on_n1(cluster: &Cluster) -> BTreeSet<String> {
    let pods = pods(cluster)
        .into_iter()
        .filter(|pod| pod["spec"]["nodeName"] == "n1");
    pods.map(|pod| text(&pod["metadata"]["name"]).to_owned())
        .collect()
}

fn app(fate: &Value) -> &str {
    text(&fate["object"]["name"]).split('-').next().unwrap()
}

fn text(value: &Value) -> &str {
    value.as_str().unwrap()
}
