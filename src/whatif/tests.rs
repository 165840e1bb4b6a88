//! A forecast's bounds hold for every order and every choice of node, and not only for those that a
//! real scheduler happens to make. So a scheduler that chooses at random tries to break them.

use fastrand::Rng;
use serde_json::{Value as Json, json};

use crate::config::Config;
use crate::engine::Placer;
use crate::inventory::Inventory;
use crate::model::value::{from_json, with_field};
use crate::model::{Fields, Value};
use crate::placement::scheduler::Batch;

const CLUSTERS: u64 = 120;
const ORDERS: usize = 6;
const REQUIRED: &str = "requiredDuringSchedulingIgnoredDuringExecution";

/// Some nodes, of which the first is cordoned, and the pods of some workloads.
struct Scene {
    config: Config,
    nodes: Vec<Value>,
    /// Each workload's pod, without a name.
    templates: Vec<Value>,
    staying: Vec<Value>,
    /// The workload of each pod on the cordoned node.
    leaving: Vec<usize>,
}

#[test]
fn no_order_places_fewer_than_are_sure_or_more_than_are_possible() {
    let mut sure = 0;
    let mut pending = 0;
    for seed in 0..CLUSTERS {
        let mut rng = Rng::with_seed(seed);
        let scene = Scene::new(&mut rng);
        let may_stay = rng.bool();
        let bounds = scene.bounds(may_stay);
        for _ in 0..ORDERS {
            let (gone, placed) = scene.run(&mut rng, may_stay);
            for (workload, (least, most)) in bounds.iter().enumerate() {
                let allowed = gone[workload].min(*least)..=*most;
                let placed = placed[workload];
                assert!(
                    allowed.contains(&placed),
                    "seed {seed}: w{workload} has {placed}"
                );
            }
        }
        sure += bounds.iter().map(|(least, _)| least).sum::<usize>();
        pending += scene.leaving.len() - bounds.iter().map(|(_, most)| most).sum::<usize>();
    }
    assert!(sure > 60 && pending > 60, "{sure} sure, {pending} Pending");
}

impl Scene {
    fn new(rng: &mut Rng) -> Self {
        let nodes = rng.usize(3..7);
        let workloads = rng.usize(1..5);
        let mut scene = Self {
            config: Config::default(),
            nodes: (0..nodes).map(|number| node(rng, number)).collect(),
            templates: (0..workloads).map(|it| pod(rng, it, workloads)).collect(),
            staying: Vec::new(),
            leaving: (0..rng.usize(1..7))
                .map(|_| rng.usize(..workloads))
                .collect(),
        };
        for number in 0..rng.usize(..5) {
            let node = format!("n{}", rng.usize(1..nodes));
            let pod = scene.bound(rng.usize(..workloads), &format!("old{number}"), &node);
            scene.staying.push(pod);
        }
        scene
    }

    fn bound(&self, workload: usize, name: &str, node: &str) -> Value {
        let named = with_field(
            &self.templates[workload],
            &["metadata", "name"],
            name.into(),
        );
        with_field(&named, &["spec", "nodeName"], node.into())
    }

    fn leaving_pods(&self) -> Vec<Value> {
        let each = self.leaving.iter().enumerate();
        each.map(|(number, workload)| self.bound(*workload, &format!("leaving{number}"), "n0"))
            .collect()
    }

    fn with_placer<T>(&self, pods: &[Value], work: impl FnOnce(&Placer) -> T) -> T {
        let needs = Placer::needs_now(&self.config);
        let mut inventory = Inventory::new(&needs);
        for object in self.nodes.iter().chain(&self.staying).chain(pods) {
            inventory.extend(needs.entries(object, None));
        }
        work(&Placer {
            config: &self.config,
            inventory: &inventory,
            from: None,
        })
    }

    /// The fewest and the most replacements of each workload that get a node.
    fn bounds(&self, may_stay: bool) -> Vec<(usize, usize)> {
        self.with_placer(&self.leaving_pods(), |placer| {
            let scheduler = placer.now().scheduler;
            let occupancy = scheduler.occupancy();
            let mut batches = Vec::new();
            for template in &self.templates {
                let mut predecessors = occupancy.pods_on(0).to_vec();
                predecessors.retain(|pod| labels(occupancy.object(*pod)) == labels(template));
                let batch = Batch::new(placer.replacement(template, None), predecessors.len());
                batches.push(Batch {
                    predecessors,
                    may_stay,
                    ..batch
                });
            }
            let outlooks = scheduler.forecast(&batches).outlooks;
            outlooks.iter().map(|it| (it.sure, it.most)).collect()
        })
    }

    /// Evicts and places in a random order until nothing more can happen. Returns how many pods of
    /// each workload have gone, and how many were placed.
    fn run(&self, rng: &mut Rng, may_stay: bool) -> (Vec<usize>, Vec<usize>) {
        let mut pods = self.leaving_pods();
        let mut evictions: Vec<_> = pods.iter().cloned().zip(self.leaving.clone()).collect();
        evictions.retain(|_| !may_stay || rng.u8(..4) > 0);
        rng.shuffle(&mut evictions);
        let mut gone = vec![0; self.templates.len()];
        let mut placed = gone.clone();
        loop {
            let mut waiting: Vec<_> = (0..gone.len())
                .filter(|it| placed[*it] < gone[*it])
                .collect();
            rng.shuffle(&mut waiting);
            let tries_now = evictions.is_empty() || rng.bool();
            let next = tries_now.then(|| self.first_that_fits(rng, &pods, &waiting));
            if let Some((workload, node)) = next.flatten() {
                placed[workload] += 1;
                let name = format!("new{workload}-{}", placed[workload]);
                pods.push(self.bound(workload, &name, &node));
            } else if let Some((evicted, workload)) = evictions.pop() {
                pods.retain(|pod| *pod != evicted);
                gone[workload] += 1;
            } else {
                return (gone, placed);
            }
        }
    }

    fn first_that_fits(
        &self,
        rng: &mut Rng,
        pods: &[Value],
        of: &[usize],
    ) -> Option<(usize, String)> {
        self.with_placer(pods, |placer| {
            let scheduler = placer.now().scheduler;
            of.iter().find_map(|workload| {
                let pod = placer.replacement(&self.templates[*workload], None);
                let answer = scheduler.answer(&pod);
                let nodes: Vec<_> = scheduler.nodes().names(&answer.eligible).collect();
                Some((*workload, rng.choice(nodes)?.to_owned()))
            })
        })
    }
}

fn labels(pod: &Value) -> &Value {
    pod.at(&["metadata", "labels"])
}

fn node(rng: &mut Rng, number: usize) -> Value {
    let name = format!("n{number}");
    let mut labels = json!({"host": name});
    if rng.u8(..10) > 0 {
        labels["zone"] = rng.choice(["a", "b", "c"]).into();
    }
    from_json(&json!({
        "apiVersion": "v1", "kind": "Node",
        "metadata": {"name": name, "labels": labels},
        "spec": {"unschedulable": number == 0},
        "status": {"allocatable": {"cpu": rng.u8(2..9), "memory": rng.u8(2..9), "pods": 5}},
    }))
}

fn pod(rng: &mut Rng, workload: usize, workloads: usize) -> Value {
    let requests = json!({"cpu": rng.u8(..4), "memory": rng.u8(..4)});
    let mut spec = json!({"containers": [{"resources": {"requests": requests}}]});
    if rng.u8(..6) == 0 {
        spec["containers"][0]["ports"] = json!([{"hostPort": 80}]);
    }
    for kind in ["podAffinity", "podAntiAffinity"] {
        if rng.u8(..4) == 0 {
            spec["affinity"][kind][REQUIRED] = json!([term(rng, workload, workloads)]);
        }
    }
    let spreads = (0..rng.choice([0, 0, 1, 1, 2]).unwrap()).map(|_| {
        let mut spread = term(rng, workload, workloads);
        spread["maxSkew"] = rng.u8(1..3).into();
        spread["minDomains"] = rng.choice([1, 1, 1, 3]).into();
        spread
    });
    spec["topologySpreadConstraints"] = spreads.collect();
    let metadata = json!({"labels": {"app": format!("w{workload}")}});
    from_json(&json!({"apiVersion": "v1", "kind": "Pod", "metadata": metadata, "spec": spec}))
}

/// Selects the workload's own pods, another's, or both.
fn term(rng: &mut Rng, workload: usize, workloads: usize) -> Json {
    let own = format!("w{workload}");
    let other = format!("w{}", rng.usize(..workloads));
    let apps = rng.choice([vec![&own], vec![&own], vec![&other], vec![&own, &other]]);
    let expression = json!({"key": "app", "operator": "In", "values": apps});
    let key = rng.choice(["host", "zone"]);
    json!({"topologyKey": key, "labelSelector": {"matchExpressions": [expression]}})
}
