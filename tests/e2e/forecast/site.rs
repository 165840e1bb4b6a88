//! A random small cluster. Many share one control plane: each has its own nodes, zones and
//! namespace, and its pods select only its own nodes.

use serde_json::{Value, json};

use crate::harness::Dice;

pub const ZONE: &str = "topology.kubernetes.io/zone";
const HOST: &str = "kubernetes.io/hostname";
const REQUIRED: &str = "requiredDuringSchedulingIgnoredDuringExecution";

pub struct Site {
    /// Also that of its namespace.
    pub name: String,
    pub nodes: Vec<Value>,
    /// Volumes, workloads and budgets.
    pub objects: Vec<Value>,
    pub nodes_to_drain: Vec<String>,
    pub zone_to_lose: String,
    dice: Dice,
}

impl Site {
    pub fn new(seed: u64) -> Self {
        let name = format!("s{seed}");
        let mut site = Self {
            zone_to_lose: format!("{name}-0"),
            nodes: Vec::new(),
            objects: Vec::new(),
            nodes_to_drain: Vec::new(),
            dice: Dice::new(seed),
            name,
        };
        for number in 0..4 + site.dice.below(6) {
            let node = site.node(number);
            site.nodes.push(node);
        }
        for number in 0..4 + site.dice.below(4) {
            site.add_workload(number);
        }
        let drained = 0..site.dice.pick(&[1, 1, 1, 2]);
        site.nodes_to_drain = drained
            .map(|it| format!("{}-n{}", site.name, it + 1))
            .collect();
        site
    }

    fn zone(&self, number: usize) -> String {
        format!("{}-{}", self.name, number % 3)
    }

    fn node(&mut self, number: usize) -> Value {
        let name = format!("{}-n{number}", self.name);
        let labels = json!({
            "site": self.name, HOST: name, ZONE: self.zone(number),
            "disk": self.dice.pick(&["ssd", "hdd"]),
        });
        let size = json!({
            "cpu": self.dice.pick(&["2", "4", "4", "8"]), "memory": "16Gi", "pods": "110",
        });
        let conditions = json!([{"type": "Ready", "status": "True"}]);
        let status = json!({"capacity": size, "allocatable": size, "conditions": conditions});
        json!({"metadata": {"name": name, "labels": labels}, "status": status})
    }

    fn add_workload(&mut self, number: usize) {
        let name = format!("w{number}");
        let replicas = self.dice.pick(&[1, 2, 2, 3, 3, 4, 6]);
        let labels = json!({"app": name});
        let template = json!({"metadata": {"labels": labels}, "spec": self.pod(number)});
        let selector = json!({"matchLabels": labels});
        let mut spec = json!({"replicas": replicas, "selector": selector, "template": template});
        let kind = self
            .dice
            .pick(&["Deployment", "Deployment", "Deployment", "StatefulSet"]);
        if kind == "StatefulSet" {
            spec["podManagementPolicy"] = self.dice.pick(&["OrderedReady", "Parallel"]).into();
            if self.dice.chance(60) {
                spec["volumeClaimTemplates"] = self.add_volumes(&name, replicas);
            }
        }
        self.add("apps/v1", kind, &name, spec);
        for (suffix, percent) in [("", 45), ("-again", 3)] {
            if self.dice.chance(percent) {
                let budget = self.budget(&labels, replicas);
                self.add(
                    "policy/v1",
                    "PodDisruptionBudget",
                    &(name.clone() + suffix),
                    budget,
                );
            }
        }
    }

    fn add(&mut self, api_version: &str, kind: &str, name: &str, spec: Value) {
        let metadata = json!({"name": name, "namespace": self.name});
        let object =
            json!({"apiVersion": api_version, "kind": kind, "metadata": metadata, "spec": spec});
        self.objects.push(object);
    }

    fn pod(&mut self, number: usize) -> Value {
        let requests = json!({
            "cpu": self.dice.pick(&["100m", "250m", "500m", "500m", "1", "1", "2"]),
            "memory": self.dice.pick(&["256Mi", "1Gi", "2Gi"]),
        });
        let mut pod = json!({
            "nodeSelector": {"site": self.name},
            "containers": [{"name": "c", "image": "app", "resources": {"requests": requests}}],
        });
        if self.dice.chance(15) {
            pod["nodeSelector"]["disk"] = "ssd".into();
        }
        if self.dice.chance(12) {
            pod["containers"][0]["ports"] = json!([{"containerPort": 80, "hostPort": 80}]);
        }
        let earlier = self.dice.below(number + 1);
        for (kind, percent, keys, target) in [
            ("podAntiAffinity", 28, [HOST, HOST, ZONE], number),
            ("podAntiAffinity", 6, [HOST, HOST, ZONE], earlier),
            ("podAffinity", 12, [HOST, ZONE, ZONE], earlier),
        ] {
            if self.dice.chance(percent) {
                pod["affinity"][kind][REQUIRED] = json!([term(self.dice.pick(&keys), target)]);
            }
        }
        let mut spreads = Vec::new();
        for (key, percent) in [(ZONE, 22), (HOST, 8)] {
            if self.dice.chance(percent) {
                spreads.push(self.spread(key, number));
            }
        }
        pod["topologySpreadConstraints"] = spreads.into();
        pod
    }

    fn spread(&mut self, key: &str, workload: usize) -> Value {
        let mut spread = term(key, workload);
        spread["maxSkew"] = self.dice.pick(&[1, 1, 2]).into();
        spread["whenUnsatisfiable"] = "DoNotSchedule".into();
        spread["minDomains"] = self.dice.pick(&[None, None, None, Some(3)]).into();
        spread["nodeTaintsPolicy"] = self.dice.pick(&["Ignore", "Ignore", "Honor"]).into();
        spread
    }

    fn budget(&mut self, labels: &Value, replicas: usize) -> Value {
        let mut budget = match self.dice.below(8) {
            0 => json!({"minAvailable": replicas}),
            1 | 2 => json!({"minAvailable": replicas - 1}),
            3 => json!({"minAvailable": "50%"}),
            4 => json!({"maxUnavailable": "50%"}),
            _ => json!({"maxUnavailable": 1}),
        };
        budget["selector"] = json!({"matchLabels": labels});
        budget
    }

    /// A zonal volume for each replica. Returns the claim templates.
    fn add_volumes(&mut self, set: &str, replicas: usize) -> Value {
        let size = json!({"storage": "1Gi"});
        let common = json!({"accessModes": ["ReadWriteOnce"], "storageClassName": ""});
        for ordinal in 0..replicas {
            let claim = format!("data-{set}-{ordinal}");
            let name = format!("{}-{claim}", self.name);
            let zone = json!({"key": ZONE, "operator": "In", "values": [self.zone(ordinal)]});
            let mut spec = common.clone();
            spec["capacity"] = size.clone();
            spec["claimRef"] = json!({"namespace": self.name, "name": claim});
            spec["csi"] = json!({"driver": "disk.example.com", "volumeHandle": name});
            spec["nodeAffinity"]["required"]["nodeSelectorTerms"] =
                json!([{"matchExpressions": [zone]}]);
            self.add("v1", "PersistentVolume", &name, spec);
        }
        let mut spec = common;
        spec["resources"] = json!({"requests": size});
        json!([{"metadata": {"name": "data"}, "spec": spec}])
    }
}

fn term(key: &str, workload: usize) -> Value {
    let labels = json!({"app": format!("w{workload}")});
    json!({"topologyKey": key, "labelSelector": {"matchLabels": labels}})
}
