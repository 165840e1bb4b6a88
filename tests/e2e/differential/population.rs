//! Random nodes, volumes and pods that bear on each other. They draw on few labels, ports and
//! claims, so that conflicts are common.

use serde_json::{Value, json};

use super::random::REQUIRED;
use crate::harness::Dice;

/// Each with its label `team`.
pub const NAMESPACES: [(&str, &str); 3] = [("default", "red"), ("shop", "red"), ("bank", "blue")];

const HOST: &str = "kubernetes.io/hostname";
const ZONE: &str = "topology.kubernetes.io/zone";
const OLD_ZONE: &str = "failure-domain.beta.kubernetes.io/zone";
const ZONES: [&str; 4] = ["a", "b", "c", "d"];
const DRIVER: &str = "disk.example.com";
const APPS: usize = 40;
const CLAIMS: usize = 45;
const FREE_VOLUMES: usize = 70;

pub struct Population {
    dice: Dice,
    nodes: usize,
}

#[derive(Default)]
pub struct Storage {
    pub volumes: Vec<Value>,
    pub claims: Vec<Value>,
}

impl Population {
    pub fn new(seed: u64, nodes: usize) -> Self {
        let dice = Dice::new(seed);
        Self { dice, nodes }
    }

    pub fn nodes(&mut self) -> Vec<Value> {
        (0..self.nodes).map(|number| self.node(number)).collect()
    }

    pub fn csi_nodes(&mut self) -> Vec<Value> {
        let mut csi_nodes = Vec::new();
        for number in (0..self.nodes).filter(|number| number % 4 != 0) {
            let name = format!("n{number}");
            let mut driver = json!({"name": DRIVER, "nodeID": name});
            if self.dice.chance(80) {
                driver["allocatable"] = json!({"count": self.dice.pick(&[0, 1, 1, 2, 3])});
            }
            csi_nodes.push(json!({"metadata": {"name": name}, "spec": {"drivers": [driver]}}));
        }
        csi_nodes
    }

    pub fn classes() -> Vec<Value> {
        let racks = json!({"key": "rack", "values": ["r0", "r1", "r2", "r3", "r4", "r5"]});
        let zone = json!({"key": ZONE, "values": ["a"]});
        let mut zonal = class("zonal", DRIVER, "WaitForFirstConsumer");
        zonal["allowedTopologies"] =
            json!([{"matchLabelExpressions": [racks]}, {"matchLabelExpressions": [zone]}]);
        vec![
            zonal,
            class("immediate", DRIVER, "Immediate"),
            class("anywhere", DRIVER, "WaitForFirstConsumer"),
            class(
                "local",
                "kubernetes.io/no-provisioner",
                "WaitForFirstConsumer",
            ),
        ]
    }

    pub fn storage(&mut self) -> Storage {
        let mut storage = Storage::default();
        for (namespace, _) in NAMESPACES {
            for number in 0..CLAIMS {
                self.add_claim(namespace, number, &mut storage);
            }
        }
        for number in 0..FREE_VOLUMES {
            storage.volumes.push(self.free_volume(number));
        }
        storage
    }

    /// Nothing checks that it would fit, so some nodes are overcommitted.
    pub fn bound_pod(&mut self, number: usize) -> Value {
        let mut pod = self.pod(format!("b{number}"), 25);
        pod["spec"]["nodeName"] = self.node_name().into();
        if self.dice.chance(6) {
            let term = self.term(&[HOST, HOST, "rack"]);
            pod["spec"]["affinity"]["podAntiAffinity"][REQUIRED] = json!([term]);
        }
        let phase = self
            .dice
            .pick(&["Running", "Running", "Running", "Pending", "Succeeded"]);
        pod["status"] = json!({"phase": if self.dice.chance(4) { "Failed" } else { phase }});
        pod
    }

    pub fn pending_pod(&mut self, number: usize) -> Value {
        let mut pod = self.pod(format!("p{number}"), 30);
        let own_app = pod["metadata"]["labels"]["app"].clone();
        let spec = &mut pod["spec"];
        for (kind, percent) in [("podAffinity", 18), ("podAntiAffinity", 25)] {
            if self.dice.chance(percent) {
                let mut terms = vec![self.term(&[HOST, ZONE, "rack", "rack"])];
                if self.dice.chance(30) {
                    terms[0]["labelSelector"] = json!({"matchLabels": {"app": own_app}});
                }
                terms.extend(
                    self.dice
                        .chance(25)
                        .then(|| self.term(&[HOST, ZONE, "rack"])),
                );
                spec["affinity"][kind][REQUIRED] = terms.into();
            }
        }
        let mut keys = vec![HOST, ZONE, "rack"];
        keys.retain(|_| self.dice.chance(15));
        let constraints = keys.into_iter().map(|key| self.spread(key, &own_app));
        spec["topologySpreadConstraints"] = constraints.collect();
        if self.dice.chance(20) {
            spec["nodeSelector"] = json!({"disk": "ssd"});
        }
        if self.dice.chance(50) {
            spec["tolerations"] = json!([{"key": "spot", "operator": "Exists"}]);
        }
        pod
    }

    fn node(&mut self, number: usize) -> Value {
        let name = format!("n{number}");
        let mut labels = json!({HOST: name, "disk": self.dice.pick(&["ssd", "ssd", "hdd"])});
        for (key, percent) in [(ZONE, 90), (OLD_ZONE, 20)] {
            if self.dice.chance(percent) {
                labels[key] = self.dice.pick(&ZONES).into();
            }
        }
        if self.dice.chance(88) {
            labels["rack"] = format!("r{}", self.dice.below(12)).into();
        }
        // One rack is tainted whole, so that the policy on taints changes the domains.
        let is_tainted = labels["rack"] == "r11" || self.dice.chance(10);
        let taint = is_tainted.then(|| json!({"key": "spot", "effect": "NoSchedule"}));
        let size = json!({
            "cpu": self.dice.pick(&["2", "4", "4", "8"]),
            "memory": self.dice.pick(&["4Gi", "8Gi", "16Gi"]),
            "pods": self.dice.pick(&["3", "110", "110", "110"]),
        });
        json!({
            "metadata": {"name": name, "labels": labels},
            "spec": {"taints": Vec::from_iter(taint), "unschedulable": self.dice.chance(3)},
            "status": {"capacity": size, "allocatable": size},
        })
    }

    fn node_name(&mut self) -> String {
        format!("n{}", self.dice.below(self.nodes))
    }

    /// Now and then an app that no bound pod has.
    fn app(&mut self) -> String {
        let apps = self.dice.pick(&[APPS / 4, APPS, APPS, APPS * 20]);
        format!("app{}", self.dice.below(apps))
    }

    fn pod(&mut self, name: String, percent_with_claims: u8) -> Value {
        let mut labels = json!({"app": self.app(), "tier": self.dice.pick(&["web", "db", "job"])});
        if self.dice.chance(70) {
            labels["revision"] = self.dice.pick(&["1", "2"]).into();
        }
        let requests = json!({
            "cpu": self.dice.pick(&["0", "100m", "500m", "500m", "1"]),
            "memory": self.dice.pick(&["0", "512Mi", "1Gi", "2Gi"]),
        });
        let mut spec = json!({
            "automountServiceAccountToken": false,
            "containers": [{"name": "c", "image": "app", "resources": {"requests": requests}}],
        });
        self.add_port(&mut spec);
        if self.dice.chance(percent_with_claims) {
            let first = self.dice.below(CLAIMS + 2);
            let count = self.dice.pick(&[1, 1, 1, 2]);
            spec["volumes"] = (first..first + count).map(claim_volume).collect();
        }
        let (namespace, _) = self.dice.pick(&NAMESPACES);
        let metadata = json!({"name": name, "namespace": namespace, "labels": labels});
        json!({"apiVersion": "v1", "kind": "Pod", "metadata": metadata, "spec": spec})
    }

    fn add_port(&mut self, spec: &mut Value) {
        if !self.dice.chance(30) {
            return;
        }
        let mut port = json!({
            "containerPort": self.dice.pick(&[80, 443]),
            "protocol": self.dice.pick(&["TCP", "TCP", "UDP"]),
            "hostIP": self.dice.pick(&["", "", "0.0.0.0", "10.0.0.1", "10.0.0.2"]),
        });
        match self.dice.below(5) {
            0 => spec["hostNetwork"] = true.into(),
            1 => {}
            _ => port["hostPort"] = port["containerPort"].clone(),
        }
        let mut init = json!({"name": "init", "image": "app", "ports": [port]});
        match self.dice.below(6) {
            0 => spec["initContainers"] = json!([init]),
            1 => {
                init["restartPolicy"] = "Always".into();
                spec["initContainers"] = json!([init]);
            }
            _ => spec["containers"][0]["ports"] = json!([port]),
        }
    }

    fn selector(&mut self) -> Value {
        let tier = self.dice.pick(&["web", "db", "job"]);
        let apps = json!({"key": "app", "operator": "In", "values": [self.app(), self.app()]});
        let other_tiers = json!({"key": "tier", "operator": "NotIn", "values": [tier]});
        match self.dice.below(20) {
            0 => Value::Null,
            1 => json!({}),
            2 => json!({"matchExpressions": [other_tiers]}),
            3..6 => json!({"matchLabels": {"tier": tier}}),
            6..10 => json!({"matchExpressions": [apps, other_tiers]}),
            _ => json!({"matchLabels": {"app": self.app()}}),
        }
    }

    fn term(&mut self, keys: &[&str]) -> Value {
        let mut term =
            json!({"topologyKey": self.dice.pick(keys), "labelSelector": self.selector()});
        if self.dice.chance(25) {
            term["namespaces"] = json!([self.dice.pick(&NAMESPACES).0, "elsewhere"]);
        }
        match self.dice.below(10) {
            0 => term["namespaceSelector"] = json!({}),
            1 => term["namespaceSelector"] = json!({"matchLabels": {"team": "red"}}),
            _ => {}
        }
        if term["labelSelector"].is_object() && self.dice.chance(25) {
            term[self.dice.pick(&["matchLabelKeys", "mismatchLabelKeys"])] = json!(["revision"]);
        }
        term
    }

    fn spread(&mut self, key: &str, own_app: &Value) -> Value {
        let mut constraint = json!({
            "topologyKey": key,
            "maxSkew": self.dice.pick(&[1, 1, 2, 4]),
            "whenUnsatisfiable": "DoNotSchedule",
            "labelSelector": self.selector(),
            "nodeAffinityPolicy": self.dice.pick(&[None, Some("Honor"), Some("Ignore")]),
            "nodeTaintsPolicy": self.dice.pick(&[None, Some("Honor"), Some("Ignore")]),
        });
        if self.dice.chance(35) {
            constraint["labelSelector"] = json!({"matchLabels": {"app": own_app}});
        }
        if constraint["labelSelector"].is_object() && self.dice.chance(20) {
            constraint["matchLabelKeys"] = json!(["revision"]);
        }
        match self.dice.below(8) {
            0 => constraint["whenUnsatisfiable"] = "ScheduleAnyway".into(),
            1 | 2 => constraint["minDomains"] = self.dice.pick(&[4, 5, 12, 13]).into(),
            _ => {}
        }
        constraint
    }

    fn add_claim(&mut self, namespace: &str, number: usize, storage: &mut Storage) {
        let name = format!("claim{number}");
        let mode = self
            .dice
            .pick(&["ReadWriteOnce", "ReadWriteOnce", "ReadWriteOncePod"]);
        let size = self.dice.pick(&["1Gi", "5Gi"]);
        let mut claim = json!({
            "metadata": {"name": name, "namespace": namespace},
            "spec": {"accessModes": [mode], "resources": {"requests": {"storage": size}}},
        });
        let class = self
            .dice
            .pick(&["immediate", "zonal", "anywhere", "local", "local"]);
        claim["spec"]["storageClassName"] = class.into();
        if self.dice.chance(50) {
            let volume = self.bound_volume(&format!("{namespace}-{name}"), mode);
            claim["spec"]["volumeName"] = volume["metadata"]["name"].clone();
            claim["metadata"]["annotations"] = json!({"pv.kubernetes.io/bind-completed": "yes"});
            claim["status"] = json!({"phase": "Bound"});
            storage
                .volumes
                .extend(Some(volume).filter(|_| self.dice.chance(95)));
        } else if class == "anywhere" && self.dice.chance(40) {
            let selected = json!({"volume.kubernetes.io/selected-node": self.node_name()});
            claim["metadata"]["annotations"] = selected;
        } else if class == "local" && self.dice.chance(30) {
            claim["spec"]["selector"] = json!({"matchLabels": {"speed": "fast"}});
        }
        storage.claims.push(claim);
    }

    fn bound_volume(&mut self, name: &str, mode: &str) -> Value {
        let mut volume = volume(name, mode, "5Gi");
        let zones = self.dice.pick(&["a", "b", "a__c", "b__c__d"]);
        match self.dice.below(5) {
            0 => volume["metadata"]["labels"] = json!({ZONE: zones}),
            1 => volume["metadata"]["labels"] = json!({OLD_ZONE: zones}),
            2 => volume["spec"]["nodeAffinity"] = affinity("disk", self.dice.pick(&["ssd", "hdd"])),
            3 => volume["spec"]["nodeAffinity"] = affinity(ZONE, self.dice.pick(&ZONES)),
            _ => {}
        }
        volume
    }

    fn free_volume(&mut self, number: usize) -> Value {
        let mode = self
            .dice
            .pick(&["ReadWriteOnce", "ReadWriteOnce", "ReadWriteOncePod"]);
        let mut volume = volume(
            &format!("free{number}"),
            mode,
            self.dice.pick(&["1Gi", "5Gi"]),
        );
        volume["metadata"]["labels"] = json!({"speed": self.dice.pick(&["fast", "slow"])});
        volume["spec"]["storageClassName"] = self.dice.pick(&["local", "local", "zonal"]).into();
        volume["spec"]["nodeAffinity"] = affinity(HOST, &self.node_name());
        volume["status"] = json!({"phase": "Available"});
        match self.dice.below(12) {
            0 => volume["spec"]["volumeMode"] = "Block".into(),
            1 => volume["status"]["phase"] = "Released".into(),
            2 => {
                let claim = format!("claim{number}");
                volume["spec"]["claimRef"] = json!({"namespace": "shop", "name": claim});
            }
            _ => {}
        }
        volume
    }
}

fn class(name: &str, provisioner: &str, mode: &str) -> Value {
    json!({"metadata": {"name": name}, "provisioner": provisioner, "volumeBindingMode": mode})
}

fn volume(name: &str, mode: &str, size: &str) -> Value {
    let csi = json!({"driver": DRIVER, "volumeHandle": name});
    let spec = json!({"accessModes": [mode], "capacity": {"storage": size}, "csi": csi});
    json!({"metadata": {"name": name}, "spec": spec})
}

fn affinity(key: &str, value: &str) -> Value {
    let expression = json!({"key": key, "operator": "In", "values": [value]});
    json!({"required": {"nodeSelectorTerms": [{"matchExpressions": [expression]}]}})
}

fn claim_volume(number: usize) -> Value {
    let name = format!("claim{number}");
    json!({"name": name, "persistentVolumeClaim": {"claimName": name}})
}
