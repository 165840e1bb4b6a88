//! `explain --now` against the real scheduler, in random clusters that have pods and volumes.

use std::collections::{BTreeMap, BTreeSet};

use reqwest::Method;
use serde::Deserialize;
use serde_json::{Value, json};

use super::extender::Extender;
use super::population::{NAMESPACES, Population};
use crate::harness::{Api, Cluster, Options, eventually, moorline, setting};
use crate::support::{Project, Run};

const NODES: usize = 120;
const BOUND_PODS: usize = 420;
const PENDING_PODS: usize = 600;

/// A part of the reason of each filter. Each must be all that refuses some pairs, so that the test
/// fails if that filter stops refusing.
const FILTERS: [&str; 20] = [
    "is free",
    "as many pods as it allows",
    "host port",
    "pod affinity needs the label",
    "pod affinity needs pods",
    "anti-affinity avoids",
    "the anti-affinity of other pods",
    "topology spread needs the label",
    "would be skewed",
    "of minDomains",
    "does not exist",
    "is not bound",
    " is in topology",
    " is in failure-domain",
    " needs disk=",
    " needs rack ",
    "is being provisioned",
    "no free volume",
    "ReadWriteOncePod",
    "can attach no more",
];

#[derive(Deserialize)]
struct Answer {
    object: Value,
    nodes: BTreeSet<String>,
    refused: Vec<Group>,
}

#[derive(Deserialize)]
struct Group {
    nodes: BTreeSet<String>,
    reason: String,
    causes: Vec<Value>,
}

#[derive(Default)]
struct Tally {
    pairs: usize,
    allowed: usize,
    /// For each of the filters, the pairs that it alone refuses.
    decisive: BTreeMap<&'static str, usize>,
}

#[test]
fn agrees_with_the_scheduler_in_occupied_clusters() {
    let first_seed = setting("MOORLINE_SEED", 1);
    let mut tally = Tally::default();
    for seed in first_seed..first_seed + setting("MOORLINE_SEEDS", 3) {
        compare(seed, &mut tally);
    }
    let Tally { pairs, allowed, .. } = tally;
    println!("{pairs} pairs, {allowed} allowed, no disagreement");
    println!("refused by one filter alone: {:?}", tally.decisive);
    assert!(pairs >= 200_000, "only {pairs} pairs");
    assert!((pairs / 10..pairs * 9 / 10).contains(&allowed));
    for filter in FILTERS {
        assert!(
            tally.decisive.contains_key(filter),
            "never decided: {filter}"
        );
    }
}

fn compare(seed: u64, tally: &mut Tally) {
    let extender = Extender::start();
    let configuration = extender.scheduler_configuration().to_string();
    let project = Project::new(&[("scheduler.json", &configuration)]);
    let flag = format!("--config={}", project.path("scheduler.json").display());
    let mut cluster = Cluster::with(Options {
        flags: vec![("kube-scheduler", flag)],
        ..Options::default()
    });
    let mut population = Population::new(seed, NODES);
    populate(&cluster.api, &mut population);
    let pods: Vec<_> = (0..PENDING_PODS)
        .map(|it| population.pending_pod(it))
        .collect();
    create_all(&cluster.api, "pods", &pods);
    // It starts last, since it has seen all that is there before it tries any pod.
    cluster.start_scheduler();
    wait_until_tried(&cluster.api);

    let list = json!({"apiVersion": "v1", "kind": "List", "items": pods});
    project.write("pods.json", list.to_string());
    let stored = explain(&cluster, &project, &[]);
    let written = explain(&cluster, &project, &["--now", "pods.json"]);
    for pod in &pods {
        let name = pod["metadata"]["name"].as_str().unwrap();
        let real = extender.offered(name);
        for answer in [&stored[name], &written[name]] {
            if let Some(node) = real.symmetric_difference(&answer.nodes).next() {
                let group = answer.refused.iter().find(|it| it.nodes.contains(node));
                let ours = group.map_or("yes", |group| &group.reason);
                let stored = cluster
                    .api
                    .get(&format!("{}/{name}", collection(pod, "pods")));
                let theirs = &stored.unwrap()["status"]["conditions"][0]["message"];
                panic!("seed {seed}, {node}: we say {ours}, the scheduler {theirs}\n{pod}");
            }
        }
        tally.add(&stored[name]);
    }
}

fn populate(api: &Api, population: &mut Population) {
    for (name, team) in NAMESPACES {
        api.create_namespace(name);
        let labels = json!({"metadata": {"labels": {"team": team}}});
        api.patch(&format!("/api/v1/namespaces/{name}"), &labels)
            .unwrap();
    }
    let nodes = population.nodes();
    api.in_parallel(&nodes, |api, node| drop(api.create_node(node).unwrap()));
    api.create_all("/apis/storage.k8s.io/v1/csinodes", &population.csi_nodes());
    api.create_all(
        "/apis/storage.k8s.io/v1/storageclasses",
        &Population::classes(),
    );

    let storage = population.storage();
    api.in_parallel(&storage.volumes, |api, volume| {
        create_with_status(api, "/api/v1/persistentvolumes", volume);
    });
    create_all(api, "persistentvolumeclaims", &storage.claims);

    let pods: Vec<_> = (0..BOUND_PODS).map(|it| population.bound_pod(it)).collect();
    create_all(api, "pods", &pods);
    // No kubelet confirms that these have stopped, so they stay Terminating.
    for pod in pods.iter().step_by(12) {
        let path = format!("{}/{}", collection(pod, "pods"), name(pod));
        api.send(Method::DELETE, &path, None).unwrap();
    }
}

fn create_all(api: &Api, plural: &str, objects: &[Value]) {
    api.in_parallel(objects, |api, object| {
        create_with_status(api, &collection(object, plural), object);
    });
}

fn create_with_status(api: &Api, collection: &str, object: &Value) {
    api.create(collection, object).unwrap();
    if object["status"].is_object() {
        let path = format!("{collection}/{}/status", name(object));
        api.patch(&path, &json!({"status": object["status"]}))
            .unwrap();
    }
}

fn wait_until_tried(api: &Api) {
    let mut tried = 0;
    // The time limit starts again whenever more pods have been tried.
    while tried < PENDING_PODS {
        let before = tried;
        eventually("the scheduler tries more pods", || {
            std::thread::sleep(std::time::Duration::from_secs(1));
            let list = api
                .get("/api/v1/pods?fieldSelector=spec.nodeName=")
                .unwrap();
            let pods = list["items"].as_array().unwrap().iter();
            tried = pods
                .filter(|it| it["status"]["conditions"][0]["status"] == "False")
                .count();
            tried > before
        });
    }
}

fn explain(cluster: &Cluster, project: &Project, args: &[&str]) -> BTreeMap<String, Answer> {
    #[derive(Deserialize)]
    struct Document {
        workloads: Vec<Answer>,
    }
    let mut command = moorline();
    command.args(["explain", "-o", "json", "--live", "--kubeconfig"]);
    command.arg(cluster.kubeconfig()).args(args);
    let run = Run::of(command.current_dir(project.path("")));
    assert_eq!(run.status, 0, "{}", run.stderr);
    let answers = serde_json::from_str::<Document>(&run.stdout)
        .unwrap()
        .workloads;
    let each = answers.into_iter();
    each.map(|it| (it.object["name"].as_str().unwrap().to_owned(), it))
        .collect()
}

impl Tally {
    fn add(&mut self, answer: &Answer) {
        self.pairs += NODES;
        self.allowed += answer.nodes.len();
        for group in answer.refused.iter().filter(|it| it.causes.len() == 1) {
            for filter in FILTERS.into_iter().filter(|it| group.reason.contains(it)) {
                *self.decisive.entry(filter).or_default() += group.nodes.len();
            }
        }
    }
}

fn name(object: &Value) -> &str {
    object["metadata"]["name"].as_str().unwrap()
}

fn collection(object: &Value, plural: &str) -> String {
    let namespace = object["metadata"]["namespace"].as_str().unwrap();
    format!("/api/v1/namespaces/{namespace}/{plural}")
}
