//! The pods of a cluster at one moment, and a wait for them to stop changing.

use std::collections::BTreeMap;
use std::time::{Duration, Instant};

use serde_json::Value;

use crate::harness::Api;

/// By uid.
#[derive(Debug, PartialEq)]
pub struct Pods(BTreeMap<String, Pod>);

#[derive(Debug, PartialEq)]
pub struct Pod {
    /// Null while it has none.
    pub node: Value,
    /// Names the pods that can stand in for each other: a workload's or, with a volume, just one.
    pub group: String,
    uid: String,
    namespace: String,
    name: String,
    /// The scheduler or its kubelet has yet to act on it.
    is_in_flux: bool,
}

impl Pods {
    pub fn list(api: &Api) -> Self {
        let list = api.get("/api/v1/pods").unwrap();
        let pods = list["items"].as_array().unwrap().iter().map(Pod::new);
        Self(pods.map(|pod| (pod.uid.clone(), pod)).collect())
    }

    pub fn iter(&self) -> impl Iterator<Item = &Pod> {
        self.0.values()
    }

    pub fn has(&self, pod: &Pod) -> bool {
        self.0.contains_key(&pod.uid)
    }

    pub fn find(&self, identity: &Value) -> &Pod {
        self.iter()
            .find(|pod| identity["namespace"] == *pod.namespace && identity["name"] == *pod.name)
            .unwrap()
    }

    /// How many pods of a group are new and have a node.
    pub fn placed_since(&self, before: &Self, group: &str) -> usize {
        let new = self.iter().filter(|pod| !before.has(pod));
        new.filter(|pod| pod.group == group && !pod.node.is_null())
            .count()
    }
}

impl Pod {
    fn new(pod: &Value) -> Self {
        let metadata = &pod["metadata"];
        let namespace = text(&metadata["namespace"]);
        let volumes = pod["spec"]["volumes"].as_array().unwrap();
        let group = match volumes
            .iter()
            .any(|it| it["persistentVolumeClaim"].is_object())
        {
            true => text(&metadata["name"]),
            false => text(&metadata["labels"]["app"]),
        };
        let is_refused = pod["status"]["conditions"][0]["reason"] == "Unschedulable";
        let has_settled = pod["status"]["phase"] == "Running" || is_refused;
        Self {
            node: pod["spec"]["nodeName"].clone(),
            group: format!("{namespace}/{group}"),
            uid: text(&metadata["uid"]),
            name: text(&metadata["name"]),
            is_in_flux: !has_settled || metadata["deletionTimestamp"].is_string(),
            namespace,
        }
    }

    pub fn path(&self) -> String {
        format!("/api/v1/namespaces/{}/pods/{}", self.namespace, self.name)
    }
}

fn text(value: &Value) -> String {
    value.as_str().unwrap_or_default().to_owned()
}

/// Returns the pods once there are some, and nothing has happened to them for this long.
pub fn settle(api: &Api, quiet: Duration) -> Pods {
    let began = Instant::now();
    let mut pods = Pods::list(api);
    let mut since = Instant::now();
    while since.elapsed() < quiet {
        assert!(began.elapsed().as_secs() < 600, "the pods do not settle");
        std::thread::sleep(Duration::from_secs(1));
        let latest = Pods::list(api);
        if latest != pods || latest.0.is_empty() || latest.iter().any(|pod| pod.is_in_flux) {
            since = Instant::now();
        }
        pods = latest;
    }
    pods
}
