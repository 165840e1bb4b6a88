//! Random nodes and pods. They draw on few keys and amounts, so that matches and exact fits are
//! common.

use serde_json::{Map, Value, json};

pub const NAMESPACES: [&str; 5] = ["default", "selecting", "tolerating", "limited", "capped"];

pub const REQUIRED: &str = "requiredDuringSchedulingIgnoredDuringExecution";
const PREFERRED: &str = "preferredDuringSchedulingIgnoredDuringExecution";
const GPU: &str = "example.com/gpu";
const LABELS: [(&str, &[&str]); 4] = [
    ("zone", &["a", "b", "c"]),
    ("role", &["", "true", "True"]),
    ("rank", &["1", "2", "007", "08", "10", "1.5", "high"]),
    ("kubernetes.io/os", &["linux", "linux", "windows"]),
];
const TAINT_KEYS: [&str; 4] = ["dedicated", "spot", "sandbox", GPU];
const TAINT_VALUES: [&str; 4] = ["", "", "yes", "Yes"];
const CONDITIONS: [&str; 7] = [
    "not-ready",
    "unreachable",
    "unschedulable",
    "disk-pressure",
    "memory-pressure",
    "pid-pressure",
    "network-unavailable",
];
/// Each resource, what a container may ask for in rising order, and what a node may have.
const RESOURCES: [(&str, &[&str], &[&str]); 3] = [
    (
        "cpu",
        &["0", "0.0001", "500m", "1", "1.5", "2"],
        &["1", "1500m", "2", "3", "4", "8", "16"],
    ),
    (
        "memory",
        &["0", "0.1Gi", "512Mi", "1G", "1Gi", "2e9"],
        &["1G", "1Gi", "2Gi", "3Gi", "8Gi", "16Gi", "32Gi"],
    ),
    (
        "ephemeral-storage",
        &["0", "100m", "10Gi", "20Gi"],
        &["20Gi", "30Gi", "100Gi"],
    ),
];

/// What admission reads, each with its collection.
pub fn surroundings() -> Vec<(&'static str, Value)> {
    let selector = json!({"scheduler.alpha.kubernetes.io/node-selector": "tenant=yes"});
    let tolerations = json!({
        "scheduler.alpha.kubernetes.io/defaultTolerations":
            r#"[{"key": "dedicated", "operator": "Exists"}]"#,
    });
    // It means nothing outside OpenShift.
    let ignored_selector = json!({"openshift.io/node-selector": "zone=a"});
    let defaults = limit_range(json!({
        "type": "Container", "defaultRequest": {"cpu": "1"}, "default": {"memory": "2Gi"},
    }));
    let maximum = limit_range(json!({"type": "Container", "max": {"cpu": "2"}}));
    let runtime_class = json!({
        "metadata": {"name": "sandbox"},
        "handler": "sandbox",
        "overhead": {"podFixed": {"cpu": "500m", "memory": "512Mi"}},
        "scheduling": {
            "nodeSelector": {"sandbox": "yes"},
            "tolerations": [{"key": "sandbox", "operator": "Exists"}],
        },
    });
    vec![
        ("/api/v1/namespaces", namespace("selecting", selector)),
        ("/api/v1/namespaces", namespace("tolerating", tolerations)),
        ("/api/v1/namespaces", namespace("limited", ignored_selector)),
        ("/api/v1/namespaces", namespace("capped", json!({}))),
        ("/api/v1/namespaces/limited/limitranges", defaults),
        ("/api/v1/namespaces/capped/limitranges", maximum),
        ("/apis/node.k8s.io/v1/runtimeclasses", runtime_class),
    ]
}

fn namespace(name: &str, annotations: Value) -> Value {
    json!({"metadata": {"name": name, "annotations": annotations}})
}

fn limit_range(limit: Value) -> Value {
    json!({"metadata": {"name": "limits"}, "spec": {"limits": [limit]}})
}

/// A node may have only one taint with this.
fn key_and_effect(taint: &Value) -> String {
    format!("{}{}", taint["key"], taint["effect"])
}

pub struct Random {
    rng: fastrand::Rng,
    nodes: usize,
}

impl Random {
    pub fn new(nodes: usize) -> Self {
        let seed = std::env::var("MOORLINE_SEED")
            .map_or(1, |seed| seed.parse().expect("MOORLINE_SEED is a number"));
        println!("MOORLINE_SEED={seed}");
        Self {
            rng: fastrand::Rng::with_seed(seed),
            nodes,
        }
    }

    pub fn nodes(&mut self) -> Vec<Value> {
        (0..self.nodes).map(|number| self.node(number)).collect()
    }

    /// Admission may refuse it, for a selector that conflicts or for pod-level resources that do
    /// not add up.
    pub fn pod(&mut self, number: usize) -> Value {
        let mut spec = self.spec();
        if self.chance(4) {
            spec["nodeSelector"][self.pick(&["tenant", "sandbox"])] =
                self.pick(&["yes", "no"]).into();
        }
        if self.chance(20) {
            let (name, amounts) =
                self.pick(&[("cpu", ["2", "3", "4"]), ("memory", ["2Gi", "3Gi", "16Gi"])]);
            spec["resources"][self.pick(&["requests", "limits"])][name] =
                self.pick(&amounts).into();
        }
        let metadata = json!({"name": format!("p{number}"), "namespace": self.pick(&NAMESPACES)});
        json!({"apiVersion": "v1", "kind": "Pod", "metadata": metadata, "spec": spec})
    }

    pub fn daemonset(&mut self, number: usize) -> Value {
        let name = format!("d{number}");
        let mut spec = self.spec();
        if self.chance(95) {
            return daemonset(&name, self.pick(&NAMESPACES), spec);
        }
        // Its pod is bound at once, so it must use up nothing that the others could ask for.
        spec["nodeName"] = self.node_name().into();
        spec["initContainers"] = Value::Null;
        spec["runtimeClassName"] = Value::Null;
        spec["containers"] = json!([{"name": "c", "image": "app"}]);
        daemonset(&name, "default", spec)
    }

    fn chance(&mut self, percent: u8) -> bool {
        self.rng.u8(..100) < percent
    }

    fn pick<T: Copy>(&mut self, choices: &[T]) -> T {
        choices[self.rng.usize(..choices.len())]
    }

    fn some(&mut self, counts: &[usize], mut make: impl FnMut(&mut Self) -> Value) -> Vec<Value> {
        (0..self.pick(counts)).map(|_| make(self)).collect()
    }

    fn node_name(&mut self) -> String {
        format!("n{}", self.rng.usize(..self.nodes))
    }

    fn node(&mut self, number: usize) -> Value {
        let mut labels = json!({"kubernetes.io/hostname": self.node_name()});
        for (key, values) in LABELS
            .into_iter()
            .chain([("tenant", &["yes"][..]), ("sandbox", &["yes"])])
        {
            if self.chance(75) {
                labels[key] = self.pick(values).into();
            }
        }
        let mut taints = self.some(&[0, 0, 1, 1, 1, 2, 3], |random| {
            let effect = random.pick(&[
                "NoSchedule",
                "NoSchedule",
                "NoExecute",
                "NoExecute",
                "PreferNoSchedule",
            ]);
            let key = random.taint_key();
            json!({"value": random.pick(&TAINT_VALUES), "key": key, "effect": effect})
        });
        taints.sort_by_key(key_and_effect);
        taints.dedup_by_key(|taint| key_and_effect(taint));
        let mut size = Map::new();
        let others = [("pods", &["110"][..], 97), (GPU, &["0", "1", "2"], 60)];
        for (name, amounts, percent) in RESOURCES
            .map(|(name, _, had)| (name, had, 94))
            .into_iter()
            .chain(others)
        {
            if self.chance(percent) {
                size.insert(name.to_owned(), self.pick(amounts).into());
            }
        }
        let status = if self.chance(10) {
            json!({"capacity": size})
        } else {
            json!({
                "capacity": {"cpu": "64", "memory": "256Gi", "pods": "110"},
                "allocatable": size,
            })
        };
        json!({
            "metadata": {"name": format!("n{number}"), "labels": labels},
            "spec": {"taints": taints, "unschedulable": self.chance(8)},
            "status": status,
        })
    }

    fn taint_key(&mut self) -> String {
        match self.chance(45) {
            true => format!("node.kubernetes.io/{}", self.pick(&CONDITIONS)),
            false => self.pick(&TAINT_KEYS).to_owned(),
        }
    }

    /// `count` is how many containers the pod has so far, which keeps their names apart.
    fn container(&mut self, count: &mut usize) -> Value {
        *count += 1;
        json!({"name": format!("c{count}"), "image": "app", "resources": self.resources()})
    }

    fn spec(&mut self) -> Value {
        let mut count = 0;
        let init = self.some(&[0, 0, 0, 1, 2, 3], |random| {
            let mut init = random.container(&mut count);
            if random.chance(50) {
                init["restartPolicy"] = "Always".into();
            }
            init
        });
        let mut spec = json!({
            "initContainers": init,
            "containers": self.some(&[1, 1, 2], |random| random.container(&mut count)),
            "tolerations": self.some(&[0, 1, 2, 3, 5], Self::toleration),
            "hostNetwork": self.chance(30),
            "automountServiceAccountToken": false,
        });
        for _ in 0..self.pick(&[0, 0, 0, 0, 1, 1, 2]) {
            let (key, values) = self.pick(&LABELS);
            spec["nodeSelector"][key] = self.pick(values).into();
        }
        if self.chance(45) {
            spec["affinity"]["nodeAffinity"][REQUIRED] =
                json!({"nodeSelectorTerms": self.some(&[1, 1, 2, 3], Self::term)});
        }
        if self.chance(10) {
            let term = json!({"matchExpressions": [{"key": "rare", "operator": "Exists"}]});
            spec["affinity"]["nodeAffinity"][PREFERRED] =
                json!([{"weight": 1, "preference": term}]);
        }
        if self.chance(15) {
            spec["runtimeClassName"] = "sandbox".into();
        }
        spec
    }

    fn resources(&mut self) -> Value {
        let mut resources = json!({});
        for (name, amounts, _) in RESOURCES {
            let low = self.rng.usize(..amounts.len());
            for (side, amount) in [
                ("requests", amounts[low]),
                ("limits", self.pick(&amounts[low..])),
            ] {
                if self.chance(22) {
                    resources[side][name] = amount.into();
                }
            }
        }
        if self.chance(6) {
            resources["limits"][GPU] = self.pick(&["0", "1", "2"]).into();
        }
        resources
    }

    fn toleration(&mut self) -> Value {
        let effect = self.pick(&["", "NoSchedule", "NoExecute", "PreferNoSchedule"]);
        let mut toleration = match self.rng.u8(..10) {
            0..2 => json!({"operator": "Exists"}),
            2..6 => json!({"operator": "Exists", "key": self.taint_key()}),
            _ => json!({
                "operator": self.pick(&["", "Equal"]),
                "key": self.taint_key(),
                "value": self.pick(&TAINT_VALUES),
            }),
        };
        toleration["effect"] = effect.into();
        if effect == "NoExecute" && self.chance(40) {
            toleration["tolerationSeconds"] = self.pick(&[-1, 0, 600]).into();
        }
        toleration
    }

    fn name_requirement(&mut self) -> Value {
        let operator = self.pick(&["In", "NotIn"]);
        json!({"key": "metadata.name", "operator": operator, "values": [self.node_name()]})
    }

    fn term(&mut self) -> Value {
        json!({
            "matchExpressions": self.some(&[0, 1, 1, 1, 1, 2, 2], Self::expression),
            "matchFields": self.some(&[0, 0, 0, 0, 0, 0, 1, 2], Self::name_requirement),
        })
    }

    fn expression(&mut self) -> Value {
        let operator = self.pick(&[
            "In",
            "In",
            "NotIn",
            "NotIn",
            "Exists",
            "DoesNotExist",
            "Gt",
            "Lt",
        ]);
        let compares = matches!(operator, "Gt" | "Lt");
        let (key, values) = if compares {
            LABELS[2]
        } else {
            self.pick(&LABELS)
        };
        let counts: &[usize] = match operator {
            "In" | "NotIn" => &[1, 2, 3],
            _ if compares => &[1],
            _ => &[0],
        };
        let values = self.some(counts, |random| random.pick(values).into());
        json!({"key": key, "operator": operator, "values": values})
    }
}

pub fn daemonset(name: &str, namespace: &str, spec: Value) -> Value {
    json!({
        "apiVersion": "apps/v1",
        "kind": "DaemonSet",
        "metadata": {"name": name, "namespace": namespace},
        "spec": {
            "selector": {"matchLabels": {"app": name}},
            "template": {"metadata": {"labels": {"app": name}}, "spec": spec},
        },
    })
}
