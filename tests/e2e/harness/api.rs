//! Requests to the API server as the cluster's administrator, many times faster than kubectl.

use reqwest::Method;
use reqwest::blocking::{Client, RequestBuilder};
use serde_json::{Value, json};

const CONNECTIONS: usize = 8;

#[derive(Clone)]
pub struct Api {
    pub(super) client: Client,
    pub(super) url: String,
    pub(super) token: String,
}

impl Api {
    /// For a test that needs the response's headers.
    pub fn request(&self, method: Method, path: &str) -> RequestBuilder {
        self.client
            .request(method, format!("{}{path}", self.url))
            .bearer_auth(&self.token)
    }

    /// A refusal comes back as its status code and message. PATCH is a JSON merge patch.
    pub fn send(&self, method: Method, path: &str, body: Option<&Value>) -> Result<Value, String> {
        let media = if method == Method::PATCH {
            "application/merge-patch+json"
        } else {
            "application/json"
        };
        let body = body.map(Value::to_string).unwrap_or_default();
        let response = self
            .request(method, path)
            .header("content-type", media)
            .body(body)
            .send();
        let response = response.map_err(|error| format!("{error:?}"))?;
        let status = response.status();
        let text = response.text().map_err(|error| format!("{error:?}"))?;
        let answer = serde_json::from_str(&text).unwrap_or_else(|_| json!({"message": text}));
        if status.is_success() {
            return Ok(answer);
        }
        let message = answer["message"].as_str().unwrap_or(&text);
        Err(format!("{}: {message}", status.as_u16()))
    }

    pub fn get(&self, path: &str) -> Result<Value, String> {
        self.send(Method::GET, path, None)
    }

    pub fn create(&self, collection: &str, object: &Value) -> Result<Value, String> {
        self.send(Method::POST, collection, Some(object))
    }

    pub fn patch(&self, path: &str, patch: &Value) -> Result<Value, String> {
        self.send(Method::PATCH, path, Some(patch))
    }

    /// At once: no kubelet would ever confirm that a pod has stopped.
    pub fn delete(&self, path: &str) -> Result<Value, String> {
        let options = json!({"gracePeriodSeconds": 0, "propagationPolicy": "Background"});
        self.send(Method::DELETE, path, Some(&options))
    }

    /// Does `work` for each item, over several connections.
    pub fn in_parallel<T: Sync>(&self, items: &[T], work: impl Fn(&Self, &T) + Sync) {
        std::thread::scope(|scope| {
            for share in items.chunks(items.len().div_ceil(CONNECTIONS).max(1)) {
                scope.spawn(|| share.iter().for_each(|item| work(self, item)));
            }
        });
    }

    pub fn create_all(&self, collection: &str, objects: &[Value]) {
        self.in_parallel(objects, |api, object| {
            drop(api.create(collection, object).unwrap())
        });
    }

    /// A Node with exactly these taints. Unless it has a status, it is ready and of a usual size.
    pub fn create_node(&self, node: &Value) -> Result<Value, String> {
        let mut node = node.clone();
        if node["status"].is_null() {
            let size =
                json!({"cpu": "8", "memory": "32Gi", "ephemeral-storage": "100Gi", "pods": "110"});
            node["status"] = json!({
                "capacity": size,
                "allocatable": size,
                "conditions": [{"type": "Ready", "status": "True"}],
            });
        }
        self.create("/api/v1/nodes", &node)?;
        // Admission adds a not-ready taint.
        let path = format!(
            "/api/v1/nodes/{}",
            node["metadata"]["name"].as_str().unwrap()
        );
        self.patch(&path, &json!({"spec": {"taints": node["spec"]["taints"]}}))
    }

    /// With the ServiceAccount that its Pods need. It is no error if they are there already.
    pub fn create_namespace(&self, name: &str) {
        let accounts = format!("/api/v1/namespaces/{name}/serviceaccounts");
        for (collection, name) in [("/api/v1/namespaces", name), (&accounts, "default")] {
            if let Err(refusal) = self.create(collection, &json!({"metadata": {"name": name}})) {
                assert!(refusal.starts_with("409"), "{refusal}");
            }
        }
    }
}
