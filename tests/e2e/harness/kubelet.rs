//! Stands in for the kubelets of made-up Nodes: a bound pod becomes ready, and a deleted one stops.

use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};
use std::thread::{self, JoinHandle};
use std::time::Duration;

use serde_json::{Value, json};

use super::api::Api;

/// Works until it is dropped.
pub struct Kubelets {
    is_stopped: Arc<AtomicBool>,
    thread: Option<JoinHandle<()>>,
}

impl Kubelets {
    pub fn start(api: &Api) -> Self {
        let is_stopped = Arc::new(AtomicBool::new(false));
        let stop = is_stopped.clone();
        let api = api.clone();
        let thread = thread::spawn(move || {
            while !stop.load(Ordering::Relaxed) {
                let list = api
                    .get("/api/v1/pods?fieldSelector=spec.nodeName!=")
                    .unwrap();
                api.in_parallel(list["items"].as_array().unwrap(), tend);
                thread::sleep(Duration::from_millis(500));
            }
        });
        Self {
            is_stopped,
            thread: Some(thread),
        }
    }
}

impl Drop for Kubelets {
    fn drop(&mut self) {
        self.is_stopped.store(true, Ordering::Relaxed);
        self.thread.take().map(JoinHandle::join);
    }
}

/// The pod may be gone by now, or be another of the same name, so each write names its uid.
fn tend(api: &Api, pod: &Value) {
    let metadata = &pod["metadata"];
    let namespace = metadata["namespace"].as_str().unwrap();
    let name = metadata["name"].as_str().unwrap();
    let path = format!("/api/v1/namespaces/{namespace}/pods/{name}");
    let uid = json!({"uid": metadata["uid"]});
    if metadata["deletionTimestamp"].is_string() {
        let options = json!({"gracePeriodSeconds": 0, "preconditions": uid});
        api.send(reqwest::Method::DELETE, &path, Some(&options))
            .ok();
    } else if pod["status"]["phase"] == "Pending" {
        let ready = json!({
            "type": "Ready", "status": "True", "lastTransitionTime": metadata["creationTimestamp"],
        });
        let status = json!({"phase": "Running", "conditions": [ready]});
        let patch = json!({"metadata": uid, "status": status});
        api.patch(&format!("{path}/status"), &patch).ok();
    }
}
