//! `explain` against the real scheduler and DaemonSet controller, on random pods and nodes.

mod extender;
mod occupied;
mod population;
mod random;

use std::collections::{BTreeMap, BTreeSet};
use std::sync::Mutex;
use std::time::Duration;

use serde::Deserialize;
use serde_json::{Value, json};

use crate::harness::{Cluster, Options, eventually, moorline};
use crate::support::{Project, Run};
use extender::Extender;
use random::{NAMESPACES, REQUIRED, Random};

const PLUGINS: &str = "PodNodeSelector,PodTolerationRestriction,ExtendedResourceToleration";

/// The nodes of each workload, by its name.
type Verdicts = BTreeMap<String, BTreeSet<String>>;

#[test]
fn agrees_with_the_scheduler() {
    let mut random = Random::new(250);
    let stage = Stage::new(random.nodes(), false);
    let pods: Vec<_> = (0..900).map(|number| random.pod(number)).collect();

    let real = Mutex::new(Verdicts::new());
    stage.cluster.api.in_parallel(&pods, |api, pod| {
        match api.create(&collection("/api/v1", pod, "pods"), pod) {
            Ok(_) => {}
            Err(refusal) if refusal.contains("conflict") => {
                drop(real.lock().unwrap().insert(name(pod), BTreeSet::new()))
            }
            Err(refusal) => assert!(
                refusal.starts_with("422") && !pod["spec"]["resources"].is_null(),
                "{refusal}"
            ),
        }
    });
    let admitted: Verdicts = stage
        .tried_pods()
        .iter()
        .map(|pod| (name(pod), stage.extender.offered(&name(pod))))
        .collect();
    let mut real = real.into_inner().unwrap();
    real.extend(admitted.clone());

    stage.compare(
        "the scheduler, from files",
        &pods,
        &real,
        &placed(&stage.explain(Some(&pods))),
        200_000,
    );
    stage.compare(
        "the scheduler, from stored Pods",
        &pods,
        &admitted,
        &placed(&stage.explain(None)),
        200_000,
    );
}

#[test]
fn agrees_with_the_daemonset_controller() {
    let mut random = Random::new(50);
    let stage = Stage::new(random.nodes(), true);
    let sets: Vec<_> = (0..220).map(|number| random.daemonset(number)).collect();
    stage.create_daemonsets(&sets);

    let mut created: Verdicts = sets
        .iter()
        .map(|set| (name(set), BTreeSet::new()))
        .collect();
    let mut running = created.clone();
    for pod in stage.tried_pods() {
        let set = pod["metadata"]["labels"]["app"].as_str().unwrap();
        let required = &pod["spec"]["affinity"]["nodeAffinity"][REQUIRED];
        let node = required["nodeSelectorTerms"][0]["matchFields"][0]["values"][0]
            .as_str()
            .unwrap();
        created.get_mut(set).unwrap().insert(node.to_owned());
        running
            .get_mut(set)
            .unwrap()
            .extend(stage.extender.offered(&name(&pod)));
    }
    // With nodeName, a pod passes the scheduler by.
    for set in sets
        .iter()
        .filter(|set| !set["spec"]["template"]["spec"]["nodeName"].is_null())
    {
        running.remove(&name(set));
    }

    for (source, files) in [("files", Some(&sets[..])), ("stored DaemonSets", None)] {
        let mut answers = stage.explain(files);
        stage.compare(
            &format!("the controller, from {source}"),
            &sets,
            &created,
            &placed(&answers),
            10_000,
        );
        for Answer { nodes, pending, .. } in &mut answers {
            nodes.retain(|node| !pending.iter().any(|group| group.nodes.contains(node)));
        }
        stage.compare(
            &format!("the controller and the scheduler, from {source}"),
            &sets,
            &running,
            &placed(&answers),
            10_000,
        );
    }
}

#[derive(Deserialize)]
struct Answer {
    object: Value,
    nodes: BTreeSet<String>,
    pending: Vec<Group>,
}

#[derive(Deserialize)]
struct Group {
    nodes: BTreeSet<String>,
}

struct Stage {
    cluster: Cluster,
    extender: Extender,
    project: Project,
    nodes: Vec<Value>,
}

impl Stage {
    fn new(nodes: Vec<Value>, controllers: bool) -> Self {
        let extender = Extender::start();
        let project = Project::new(&[
            (
                "moorline.yaml",
                &format!("version: 1\ncluster: {{admissionPlugins: [{PLUGINS}]}}"),
            ),
            (
                "scheduler.json",
                &extender.scheduler_configuration().to_string(),
            ),
        ]);
        let flags = vec![
            (
                "kube-apiserver",
                format!("--enable-admission-plugins={PLUGINS}"),
            ),
            (
                "kube-scheduler",
                format!("--config={}", project.path("scheduler.json").display()),
            ),
            // The node controller would take the condition taints off again.
            (
                "kube-controller-manager",
                "--controllers=daemonset,serviceaccount,serviceaccount-token".to_owned(),
            ),
        ];
        let cluster = Cluster::with(Options {
            controllers,
            scheduler: true,
            flags,
        });
        for (path, object) in random::surroundings() {
            cluster.api.create(path, &object).unwrap();
        }
        for namespace in NAMESPACES {
            cluster.api.create_namespace(namespace);
        }
        cluster
            .api
            .in_parallel(&nodes, |api, node| drop(api.create_node(node).unwrap()));
        let stage = Self {
            cluster,
            extender,
            project,
            nodes,
        };
        stage.wait_until_the_nodes_are_known(controllers);
        stage
    }

    /// Watches keep their order: whoever has seen one more node has seen all before it.
    fn wait_until_the_nodes_are_known(&self, controllers: bool) {
        let api = &self.cluster.api;
        api.create_namespace("probe");
        api.create_node(&json!({"metadata": {"name": "probe", "labels": {"probe": ""}}}))
            .unwrap();
        let spec =
            json!({"nodeSelector": {"probe": ""}, "containers": [{"name": "c", "image": "app"}]});
        api.create(
            "/api/v1/namespaces/probe/pods",
            &json!({"metadata": {"name": "probe"}, "spec": spec}),
        )
        .unwrap();
        eventually("the scheduler knows every node", || {
            !self.extender.offered("probe").is_empty()
        });
        if controllers {
            let set = random::daemonset("probe", "probe", spec);
            let sets = collection("/apis/apps/v1", &set, "daemonsets");
            api.create(&sets, &set).unwrap();
            eventually("the controller knows every node", || {
                let set = api.get(&format!("{sets}/probe")).unwrap();
                set["status"]["desiredNumberScheduled"] == 1
            });
        }
    }

    fn create_daemonsets(&self, sets: &[Value]) {
        let api = &self.cluster.api;
        api.in_parallel(sets, |api, set| {
            drop(
                api.create(&collection("/apis/apps/v1", set, "daemonsets"), set)
                    .unwrap(),
            )
        });
        self.list_until("/apis/apps/v1/daemonsets", |set| {
            let status = &set["status"];
            status["observedGeneration"] == 1
                && status["currentNumberScheduled"] == status["desiredNumberScheduled"]
        });
    }

    /// Every pod, once the scheduler has turned away all that are its business.
    fn tried_pods(&self) -> Vec<Value> {
        self.list_until("/api/v1/pods", |pod| {
            pod["status"]["conditions"][0]["reason"] == "Unschedulable"
                || !pod["spec"]["nodeName"].is_null()
        })
    }

    fn list_until(&self, path: &str, is_settled: impl Fn(&Value) -> bool) -> Vec<Value> {
        let mut settled = 0;
        let mut items = Vec::new();
        // The time limit starts again whenever more items have settled.
        while items.is_empty() || settled < items.len() {
            let before = settled;
            eventually(&format!("more of {path} settle"), || {
                std::thread::sleep(Duration::from_secs(2));
                let mut list = self
                    .cluster
                    .api
                    .get(&format!("{path}?fieldSelector=metadata.namespace!=probe"))
                    .unwrap();
                items = std::mem::take(list["items"].as_array_mut().unwrap());
                settled = items.iter().filter(|item| is_settled(item)).count();
                settled > before
            });
        }
        items
    }

    /// Of these objects as they were written, or else of the cluster's own.
    fn explain(&self, objects: Option<&[Value]>) -> Vec<Answer> {
        #[derive(Deserialize)]
        struct Document {
            workloads: Vec<Answer>,
        }
        let mut command = moorline();
        command
            .args(["explain", "-o", "json", "--live", "--kubeconfig"])
            .arg(self.cluster.kubeconfig());
        if let Some(items) = objects {
            self.project.write(
                "objects.json",
                json!({"apiVersion": "v1", "kind": "List", "items": items}).to_string(),
            );
            command.arg("objects.json");
        }
        let run = Run::of(command.current_dir(self.project.path("")));
        assert_eq!(run.status, 0, "{}", run.stderr);
        serde_json::from_str::<Document>(&run.stdout)
            .unwrap()
            .workloads
    }

    fn compare(
        &self,
        what: &str,
        workloads: &[Value],
        real: &Verdicts,
        ours: &Verdicts,
        fewest_pairs: usize,
    ) {
        let pairs = real.len() * self.nodes.len();
        let allowed: usize = real.values().map(BTreeSet::len).sum();
        let differing: Vec<_> = real
            .iter()
            .flat_map(|(workload, nodes)| {
                nodes
                    .symmetric_difference(&ours[workload])
                    .map(move |node| (workload, node))
            })
            .collect();
        println!(
            "{what}: {pairs} pairs, {allowed} allowed, {} disagreements",
            differing.len()
        );
        if let Some((workload, node)) = differing.first() {
            panic!(
                "{} disagreements with {what}. It says {} to\n{}\non\n{}",
                differing.len(),
                if real[*workload].contains(*node) {
                    "yes"
                } else {
                    "no"
                },
                find(workloads, workload),
                find(&self.nodes, node),
            );
        }
        assert!(pairs >= fewest_pairs, "only {pairs} pairs");
        assert!(
            (pairs / 10..pairs * 9 / 10).contains(&allowed),
            "one answer is so common that agreeing says little"
        );
    }
}

fn placed(answers: &[Answer]) -> Verdicts {
    let mut verdicts = Verdicts::new();
    for answer in answers {
        let name = answer.object["name"].as_str().unwrap();
        verdicts.insert(name.to_owned(), answer.nodes.clone());
    }
    verdicts
}

/// Null if there is no such object.
fn find<'a>(objects: &'a [Value], wanted: &str) -> &'a Value {
    let found = objects.iter().find(|object| name(object) == wanted);
    found.unwrap_or(&Value::Null)
}

fn name(object: &Value) -> String {
    object["metadata"]["name"].as_str().unwrap().to_owned()
}

fn collection(api: &str, object: &Value, plural: &str) -> String {
    format!(
        "{api}/namespaces/{}/{plural}",
        object["metadata"]["namespace"].as_str().unwrap()
    )
}
