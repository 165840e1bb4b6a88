//! `explain --now` and the forecasts of `whatif`, on a small shop with its pods.

use serde_json::{Value, json};

use crate::support::{Project, Run};

const SHOP: &str = include_str!("../../testdata/placement/shop.yaml");
const POOL_BEFORE: &str = include_str!("../../testdata/on-call/pool-before.yaml");
const POOL_AFTER: &str = include_str!("../../testdata/on-call/pool-after.yaml");
const PINNED: &str = include_str!("../../testdata/on-call/pinned.yaml");

const ANY_POOL: &str = "
apiVersion: karpenter.sh/v1
kind: NodePool
metadata: {name: any}
";

/// Runs on the shop, with these further objects in the inventory.
fn run(arguments: &str, more: &str) -> Run {
    let inventory = format!("{SHOP}---\n{more}");
    Project::new(&[("shop.yaml", &inventory)])
        .run(&format!("{arguments} --inventory shop.yaml -o json"))
}

fn apply(manifest: &str) -> Run {
    Project::new(&[("shop.yaml", SHOP), ("change.yaml", manifest)])
        .run("whatif apply -f change.yaml --inventory shop.yaml -o json")
}

/// Each pod as `workload replacement`, with what it hangs on.
fn fates(run: &Run) -> Vec<String> {
    let report = run.json();
    let pods = report["forecast"]["pods"].as_array().unwrap().iter();
    pods.map(|pod| {
        let parts = [
            &pod["workload"]["name"],
            &pod["replacement"],
            &pod["hangsOn"],
        ];
        let parts: Vec<_> = parts.into_iter().filter_map(Value::as_str).collect();
        parts.join(" ")
    })
    .collect()
}

fn node(name: &str, cpu: u8) -> String {
    let labels = json!({"kubernetes.io/hostname": name});
    let node = json!({
        "apiVersion": "v1", "kind": "Node", "metadata": {"name": name, "labels": labels},
        "status": {"allocatable": {"cpu": cpu, "pods": 110}},
    });
    format!("{node}\n---\n")
}

/// A Deployment with one running pod.
fn deployment(name: &str, node: &str, mut spec: Value) -> String {
    let labels = json!({"app": name});
    let template = json!({"metadata": {"labels": labels}, "spec": spec});
    let workload = json!({
        "apiVersion": "apps/v1", "kind": "Deployment",
        "metadata": {"name": name, "namespace": "shop"}, "spec": {"template": template},
    });
    spec["nodeName"] = node.into();
    let owner = json!({
        "apiVersion": "apps/v1", "kind": "ReplicaSet", "name": format!("{name}-1"),
        "controller": true,
    });
    let metadata = json!({
        "name": format!("{name}-1-x"), "namespace": "shop", "labels": labels,
        "ownerReferences": [owner],
    });
    let pod = json!({"apiVersion": "v1", "kind": "Pod", "metadata": metadata, "spec": spec});
    format!("{workload}\n---\n{pod}\n---\n")
}

fn requesting(cpu: &str) -> Value {
    json!({"containers": [{"name": "c", "resources": {"requests": {"cpu": cpu}}}]})
}

fn budget(name: &str, app: &str, spec: &str) -> String {
    format!(
        "{{apiVersion: policy/v1, kind: PodDisruptionBudget, \
          metadata: {{name: {name}, namespace: shop}}, \
          spec: {{{spec}, selector: {{matchLabels: {{app: {app}}}}}}}}}\n---\n"
    )
}

/// Each budget that holds up a drain, as `name blocks`.
fn blocks(run: &Run) -> Vec<String> {
    let report = run.json();
    let budgets = report["forecast"]["budgets"]
        .as_array()
        .into_iter()
        .flatten();
    let each = budgets.map(|it| [&it["object"]["name"], &it["blocks"]]);
    each.map(|parts| parts.map(|part| part.as_str().unwrap()).join(" "))
        .collect()
}

fn node_counts(report: &Value) -> Vec<usize> {
    let workloads = report["workloads"].as_array().unwrap().iter();
    workloads
        .map(|it| it["nodes"].as_array().unwrap().len())
        .collect()
}

#[test]
fn now_is_asked_of_a_pending_pod_and_else_only_with_the_flag() {
    let ever = run("explain", "").json();
    let now = run("explain --now", "").json();
    // The workloads are api, cache, the Pending Pod and db.
    assert_eq!(node_counts(&ever), [3, 3, 0, 1]);
    assert_eq!(node_counts(&now), [0, 1, 0, 3]);
    let avoided = &now["workloads"][1]["refused"][0]["causes"][0];
    assert_eq!(avoided["cause"], "podAntiAffinity");
    assert_eq!(avoided["pods"][0]["name"], "cache-9b5c-d4h6n");
    assert_eq!(
        now["workloads"][0]["now"],
        json!({"bound": 3, "pending": 0})
    );
}

#[test]
fn preemption_is_named_where_it_could_change_the_answer() {
    let mut urgent = requesting("2");
    urgent["priority"] = 10.into();
    let more = node("spare", 2) + &deployment("urgent", "spare", urgent.clone());
    let explained = run("explain --now deploy/urgent", &more).json();
    assert_eq!(
        explained["workloads"][0]["unmodelled"],
        json!(["preemption"])
    );
    assert_eq!(
        fates(&run("whatif delete spare", &more)),
        ["urgent unknown preemption"]
    );

    urgent["preemptionPolicy"] = "Never".into();
    let more = node("spare", 2) + &deployment("urgent", "spare", urgent);
    assert_eq!(
        fates(&run("whatif delete spare", &more)),
        ["urgent pending"]
    );
}

#[test]
fn replacements_compete_for_the_room_that_is_left() {
    let pods = ["w", "x", "y", "z"].map(|name| deployment(name, "spare", requesting("1")));
    let three = node("spare", 4) + &pods[..3].concat();
    let fitting = run("whatif delete spare --fail-on warning", &three);
    assert_eq!(
        fates(&fitting),
        ["w schedulable", "x schedulable", "y schedulable"]
    );
    assert_eq!(fitting.status, 0);

    let crowded = run("whatif delete spare", &(three + &pods[3]));
    assert!(
        fates(&crowded)
            .iter()
            .all(|it| it.ends_with("unknown order"))
    );
    assert_eq!(crowded.findings(), [" replacements-pending spare"]);
    assert!(
        crowded
            .stdout
            .contains("request 4 cpu, and their nodes have 3 free")
    );
}

#[test]
fn a_pool_makes_pending_unsure() {
    assert_eq!(fates(&run("whatif delete web-c", "")), ["api pending"]);
    assert_eq!(
        fates(&run("whatif delete web-c", ANY_POOL)),
        ["api unknown pool"]
    );
}

#[test]
fn each_value_of_a_label_gets_a_forecast() {
    let zone = "topology.kubernetes.io/zone";
    let report = run(
        &format!("whatif delete nodes --each {zone}"),
        &node("spare", 0),
    )
    .json();
    let forecasts = report["forecasts"].as_array().unwrap();
    let values: Vec<_> = forecasts.iter().map(|it| &it["value"]).collect();
    assert_eq!(values, ["a", "b", "c"]);
    let alone = run(
        &format!("whatif delete nodes -l {zone}=a"),
        &node("spare", 0),
    )
    .json();
    assert_eq!(forecasts[0]["pods"], alone["forecast"]["pods"]);
    assert_eq!(forecasts[0]["outages"][0]["name"], "db");
    assert_eq!(
        report["notices"],
        json!([format!("no forecast covers 1 node without {zone}: spare")])
    );
}

#[test]
fn budgets_hold_up_a_drain_at_once_or_later() {
    let room = node("spare", 16);
    for (nodes, more, expected) in [
        ("web-c", String::new(), &[][..]),
        ("web-b web-c", String::new(), &["api later"]),
        ("web-b web-c", room.clone(), &[]),
        ("web-b web-c", ANY_POOL.to_owned(), &["api maybe"]),
        (
            "web-b",
            budget("all", "cache", "minAvailable: 100%"),
            &["all at-once"],
        ),
        (
            "web-c",
            budget("twin", "api", "minAvailable: 1"),
            &["api overlap", "twin overlap"],
        ),
    ] {
        let drain = run(&format!("whatif drain {nodes}"), &more);
        assert_eq!(blocks(&drain), expected, "{nodes} with {more}");
        let is_sure_to_hang = expected.iter().any(|it| !it.ends_with("maybe"));
        assert_eq!(drain.status, i32::from(is_sure_to_hang));
    }
}

#[test]
fn an_unready_pod_goes_only_while_its_budget_is_met() {
    let unready = "Running\", \"conditions\": [{\"type\": \"Ready\", \"status\": \"False\"}]";
    let sick = deployment("sick", "spare", requesting("0")).replace(
        r#""kind":"Pod""#,
        &format!(r#""kind":"Pod","status":{{"phase":"{unready}}}"#),
    );
    for (policy, expected) in [
        ("IfHealthyBudget", &["one at-once"][..]),
        ("AlwaysAllow", &[]),
    ] {
        let spec = format!("minAvailable: 1, unhealthyPodEvictionPolicy: {policy}");
        let more = node("spare", 0) + &sick + &budget("one", "sick", &spec);
        assert_eq!(blocks(&run("whatif drain spare", &more)), expected);
    }
}

#[test]
fn a_drain_refuses_bare_pods_and_local_data_as_kubectl_does() {
    let more = "{apiVersion: v1, kind: Pod, metadata: {name: scratch}, \
                spec: {nodeName: spare, volumes: [{name: tmp, emptyDir: {}}]}}\n---\n"
        .to_owned()
        + &node("spare", 1);
    for (flags, findings) in [
        ("", 2),
        ("--force", 1),
        ("--force --delete-emptydir-data", 0),
    ] {
        let drain = run(
            &format!("whatif drain spare --ignore-daemonsets {flags}"),
            &more,
        );
        assert_eq!(drain.findings(), vec![" drain-blocked scratch"; findings]);
    }
    let no_pods = Project::new(&[("nodes.yaml", &node("n1", 1))]);
    assert_eq!(
        no_pods.run("whatif drain n1 --inventory nodes.yaml").status,
        2
    );
}

#[test]
fn a_changed_pool_strands_workloads_even_if_its_old_nodes_are_still_there() {
    let old_node = "{apiVersion: v1, kind: Node, \
                    metadata: {name: n1, labels: {pool: batch, karpenter.sh/nodepool: batch}}}";
    let before = format!("{POOL_BEFORE}---\n{old_node}");
    let project = Project::new(&[("before.yaml", &before), ("after.yaml", POOL_AFTER)]);
    let changed = project.run("whatif apply -f after.yaml --inventory before.yaml -o json");
    assert_eq!(
        changed.findings(),
        [" apply-impact worker", " apply-impact cni"]
    );
    let same = project.run("whatif apply -f before.yaml --inventory before.yaml -o json");
    assert_eq!(same.json()["forecast"]["workloads"], json!([]));
}

#[test]
fn manifests_lose_nodes_and_need_room() {
    let pinned = apply(PINNED);
    let api = &pinned.json()["forecast"]["workloads"][0];
    assert_eq!(api["loses"][0]["nodes"], json!(["web-b", "web-c"]));
    assert_eq!(api["replicas"]["pending"], 2);
    assert!(api["stalls"].is_string());
    assert_eq!(
        pinned.findings(),
        [
            "change.yaml:4 apply-impact api",
            "change.yaml:5 apply-impact api"
        ]
    );

    let unpinned = PINNED.replace("nodeSelector: {topology.kubernetes.io/zone: a}", "");
    let recreated = unpinned.replace("replicas: 3", "strategy: {type: Recreate}");
    assert_eq!(apply(&recreated).json()["forecast"]["workloads"], json!([]));

    let scaled = unpinned.replace("replicas: 3", "replicas: 5");
    let with_a_node = apply(&format!("{scaled}---\n{}", node("spare", 3))).json();
    let replicas = &with_a_node["forecast"]["workloads"][0]["replicas"];
    assert_eq!([&replicas["new"], &replicas["pending"]], [2, 1]);
}

#[test]
fn a_snapshot_of_the_first_release_opens_and_what_it_lacks_is_named() {
    let header = "{apiVersion: moorline/v1, kind: Snapshot, whole: [], kinds: [\
        Node, Namespace, LimitRange, RuntimeClass.node.k8s.io, Pod, PodTemplate, \
        ReplicationController, DaemonSet.apps, Deployment.apps, ReplicaSet.apps, StatefulSet.apps, \
        CronJob.batch, Job.batch, Rollout.argoproj.io, DeploymentConfig.apps.openshift.io, \
        ClusterServiceVersion.operators.coreos.com, MachineSet.machine.openshift.io, \
        NodePool.karpenter.sh]}\n---\n";
    let claiming = json!({"volumes": [{"name": "v", "persistentVolumeClaim": {"claimName": "c"}}]});
    let snapshot =
        header.to_owned() + &node("n1", 1) + &node("n2", 1) + &deployment("db", "n1", claiming);
    let project = Project::new(&[("old.yaml", &snapshot)]);
    let drain = project.run("whatif drain n1 --inventory old.yaml -o json");
    assert_eq!(fates(&drain), ["db unknown unmodelled"]);
    let report = drain.json();
    assert_eq!(
        report["forecast"]["unmodelled"],
        json!(["volume topology", "disruption budgets"])
    );
    assert!(
        report["notices"][0]
            .as_str()
            .unwrap()
            .contains("PersistentVolumeClaim")
    );
}

/// The nodes on which `explain --now` lets a Pod with this spec and these labels go.
fn open_nodes(labels: Value, spec: Value, inventory: &str) -> Value {
    let metadata = json!({"name": "new", "namespace": "shop", "labels": labels});
    let pod = json!({"apiVersion": "v1", "kind": "Pod", "metadata": metadata, "spec": spec});
    let inventory = [&node("a", 4), &node("b", 4), inventory].concat();
    let project = Project::new(&[("pod.json", &pod.to_string()), ("now.yaml", &inventory)]);
    let run = project.run("explain pod.json --now --inventory now.yaml -o json");
    run.json()["workloads"][0]["nodes"].take()
}

fn default_class(node: &str, created: &str) -> String {
    let metadata = json!({
        "name": node, "creationTimestamp": created,
        "annotations": {"storageclass.kubernetes.io/is-default-class": "true"},
    });
    let on_node = json!({"key": "kubernetes.io/hostname", "values": [node]});
    let class = json!({
        "apiVersion": "storage.k8s.io/v1", "kind": "StorageClass", "metadata": metadata,
        "provisioner": "disks.example", "volumeBindingMode": "WaitForFirstConsumer",
        "allowedTopologies": [{"matchLabelExpressions": [on_node]}],
    });
    format!("{class}\n---\n")
}

#[test]
fn of_several_default_storage_classes_the_newest_counts() {
    let mut spec = requesting("1");
    let claim = json!({"spec": {"accessModes": ["ReadWriteOnce"]}});
    spec["volumes"] = json!([{"name": "v", "ephemeral": {"volumeClaimTemplate": claim}}]);
    for (older, newer) in [("a", "b"), ("b", "a")] {
        let classes = [
            default_class(older, "2024-01-01T00:00:00Z"),
            default_class(newer, "2025-01-01T00:00:00Z"),
        ];
        let nodes = open_nodes(json!({}), spec.clone(), &classes.concat());
        assert_eq!(nodes, json!([newer]));
    }
}

#[test]
fn mismatch_label_keys_count_beside_a_selector_that_names_the_same_key() {
    let term = json!({
        "labelSelector": {"matchExpressions": [{"key": "app", "operator": "Exists"}]},
        "mismatchLabelKeys": ["app"],
        "topologyKey": "kubernetes.io/hostname",
    });
    let mut spec = requesting("1");
    spec["affinity"]["podAntiAffinity"]["requiredDuringSchedulingIgnoredDuringExecution"] =
        json!([term]);
    let running = [
        deployment("own", "a", requesting("1")),
        deployment("other", "b", requesting("1")),
    ];
    let nodes = open_nodes(json!({"app": "own"}), spec, &running.concat());
    assert_eq!(nodes, json!(["a"]));
}
