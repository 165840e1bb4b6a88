//! The HTML report, in Chromium.

mod filters;
mod findings;
mod forecast;
mod picture;

use serde_json::{Value, json};

use crate::harness::{Browser, Cluster, moorline};
use crate::support::{Project, Run};

fn node(name: &str, pool: &str, taint: Option<&str>) -> Value {
    let taints = Vec::from_iter(taint.map(|key| json!({"key": key, "effect": "NoSchedule"})));
    let metadata = json!({"name": name, "labels": {"pool": pool}});
    json!({"apiVersion": "v1", "kind": "Node", "metadata": metadata, "spec": {"taints": taints}})
}

fn workload(kind: &str, namespace: &str, name: &str, mut pod: Value) -> Value {
    pod["containers"] = json!([{"name": "app", "image": "app"}]);
    json!({
        "apiVersion": "apps/v1",
        "kind": kind,
        "metadata": {"name": name, "namespace": namespace},
        "spec": {"template": {"spec": pod}},
    })
}

fn critical(name: &str) -> Value {
    workload(
        "DaemonSet",
        "kube-system",
        name,
        json!({"priorityClassName": "system-node-critical"}),
    )
}

fn stream(objects: impl IntoIterator<Item = Value>) -> String {
    objects
        .into_iter()
        .map(|object| format!("{object}\n"))
        .collect()
}

fn open(project: &Project, arguments: &str) -> Browser {
    project.run(&format!("check {arguments} -o html=report.html"));
    Browser::open(&project.path("report.html"))
}

fn open_objects(objects: impl IntoIterator<Item = Value>) -> (Project, Browser) {
    let project = Project::new(&[("all.json", &stream(objects))]);
    let page = open(&project, "all.json");
    (project, page)
}

#[test]
fn the_picture_shows_who_misses_which_pool_and_filters_narrow_the_page() {
    let objects = [
        node("a", "gpu", Some("gpu")),
        node("b", "web", None),
        node("c", "web", Some("repair")),
        workload(
            "Deployment",
            "shop",
            "cart",
            json!({"nodeSelector": {"pool": "web"}}),
        ),
        workload(
            "Deployment",
            "shop",
            "lost",
            json!({"nodeSelector": {"pool": "gpu"}}),
        ),
        workload("DaemonSet", "tools", "debug", json!({})),
        workload(
            "DaemonSet",
            "tools",
            "everywhere",
            json!({"tolerations": [{"operator": "Exists"}]}),
        ),
        critical("cni"),
    ];
    let (_project, mut page) = open_objects(objects);
    assert_eq!(page.texts(".pool"), ["gpu\n1 node", "web\n2 nodes"]);
    assert_eq!(
        page.texts(".workload button"),
        [
            "kube-system/cni",
            "shop/lost",
            "tools/debug",
            "tools/everywhere"
        ]
    );
    assert_eq!(page.texts(".workload .tag"), ["critical"]);
    assert_eq!(page.texts(".workload .severe"), ["✕", "50%", "✕"]);
    assert_eq!(page.texts(".workload .doubtful"), ["!", "50%"]);
    let why = "gpu: taint gpu:NoSchedule is not tolerated\n\
               1 of 2 in web: taint repair:NoSchedule is not tolerated";
    assert_eq!(page.texts(".workload .why")[0], why);
    page.click(".workload button");
    assert!(
        page.texts(".detail")[0]
            .starts_with("Critical: it has priority class system-node-critical.")
    );

    assert_eq!(
        page.texts(".finding .subject b"),
        ["DaemonSet kube-system/cni", "Deployment shop/lost"]
    );
    assert!(page.texts(".advice pre").is_empty());
    page.click(".finding summary");
    assert!(
        page.texts(".advice pre")
            .last()
            .unwrap()
            .ends_with("- operator: Exists")
    );
    page.click("#error");
    assert_eq!(page.texts(".finding .subject b"), ["Deployment shop/lost"]);
    page.click("#error");
    page.fill("#rule", "daemonset-tolerations");
    assert_eq!(
        page.texts(".finding .subject b"),
        ["DaemonSet kube-system/cni"]
    );
    page.fill("#namespace", "shop");
    assert_eq!(
        page.texts("#finding-list"),
        ["No finding matches the filters."]
    );
    page.fill("#rows", "all");
    assert_eq!(page.texts(".workload button"), ["shop/lost", "shop/cart"]);
    page.fill("#words", "CART");
    assert_eq!(page.texts(".workload button"), ["shop/cart"]);
    assert_eq!(page.complaints, [""; 0]);
}

#[test]
fn hostile_text_and_run_errors_are_shown_as_text() {
    const HOSTILE: &str = "</script><img/src=x/onerror=alert(1)><!--<script>&lt;";
    let objects = stream([node("a", HOSTILE, Some(HOSTILE)), critical(HOSTILE)]);
    let project = Project::new(&[("all.json", &objects), ("<img>.yaml", "apiVersion: [\n")]);
    let mut page = open(&project, ".");
    for selector in [
        ".pool",
        ".workload button",
        ".workload .why",
        ".finding .subject",
        ".finding .message",
    ] {
        assert!(
            page.texts(selector)
                .iter()
                .any(|text| text.contains(HOSTILE)),
            "{selector}"
        );
    }
    assert!(page.texts("#errors .item")[0].starts_with("<img>.yaml:"));
    assert_eq!(
        page.evaluate("[document.images.length, document.scripts.length]"),
        json!([0, 2])
    );
    assert_eq!(page.complaints, [""; 0]);
}

/// One of 100 pools.
fn pool(index: usize) -> String {
    format!("pool-{}", index % 100)
}

/// Selects a pool, and does not tolerate its taint.
fn lost_deployment(index: usize) -> Value {
    let pod = json!({"nodeSelector": {"pool": pool(index)}});
    workload("Deployment", "shop", &format!("app-{index}"), pod)
}

#[test]
fn five_thousand_nodes_make_a_small_page() {
    let nodes =
        (0..5_000).map(|index| node(&format!("n{index}"), &pool(index), Some(&pool(index))));
    let lost = (0..400).map(lost_deployment);
    let project = Project::new(&[
        ("nodes.json", &stream(nodes)),
        ("all.json", &stream(lost.chain([critical("cni")]))),
    ]);
    let mut page = open(
        &project,
        "all.json --inventory nodes.json --rule unschedulable",
    );
    assert!(project.path("report.html").metadata().unwrap().len() < 1 << 20);
    assert!(
        page.evaluate("document.querySelectorAll('*').length")
            .as_u64()
            < Some(6_000)
    );
    assert_eq!(page.texts(".workload button")[0], "kube-system/cni");
    assert_eq!(page.texts(".workload .cell")[0], "✕ 100 pools");
    assert_eq!(page.texts("#findings .more"), ["Show more (351 left)"]);
    page.click("#findings .more");
    assert_eq!(page.texts(".finding").len(), 250);
    page.fill("#words", "app-399");
    assert_eq!(page.texts(".workload .cell"), ["✕ pool-99", "· 99 pools"]);
    assert_eq!(
        (page.texts(".workload").len(), page.texts(".finding").len()),
        (1, 1)
    );
    assert_eq!(page.complaints, [""; 0]);
}

#[test]
fn a_page_from_audit_shows_the_cluster() {
    let cluster = Cluster::start();
    for node in [node("a", "gpu", Some("gpu")), node("b", "web", None)] {
        cluster.api.create_node(&node).unwrap();
    }
    let mut cni = critical("cni");
    cni["spec"]["selector"] = json!({"matchLabels": {"app": "cni"}});
    cni["spec"]["template"]["metadata"] = json!({"labels": {"app": "cni"}});
    cluster.apply(&cni.to_string());

    let mut audit = moorline();
    audit.args(["audit", "-o", "html=report.html", "--kubeconfig"]);
    let run = Run::of(
        audit
            .arg(cluster.kubeconfig())
            .current_dir(cluster.folder()),
    );
    assert_eq!(run.status, 1, "{run:?}");
    let mut page = Browser::open(&cluster.folder().join("report.html"));
    assert_eq!(page.texts(".workload button"), ["kube-system/cni"]);
    assert_eq!(page.texts(".workload .cell"), ["✕", "✓"]);
    assert_eq!(
        page.texts(".workload .why"),
        ["gpu: taint gpu:NoSchedule is not tolerated"]
    );
    page.fill("#rule", "daemonset-tolerations");
    assert_eq!(
        page.texts(".finding .subject"),
        ["DaemonSet kube-system/cni"]
    );
    page.click(".finding summary");
    assert!(page.texts(".advice pre")[0].ends_with("- operator: Exists"));
    assert_eq!(page.complaints, [""; 0]);
}
