//! A scheduler extender that notes the nodes which pass the scheduler's own filters, and then
//! refuses them all. So nothing is bound, and every pod meets the same empty cluster.

use std::collections::{BTreeSet, HashMap};
use std::convert::Infallible;
use std::net::SocketAddr;
use std::sync::{Arc, Mutex};

use http_body_util::BodyExt;
use hyper::body::Incoming;
use hyper::server::conn::http1;
use hyper_util::rt::TokioIo;
use serde::Deserialize;
use serde_json::{Value, json};
use tokio::net::TcpListener;
use tokio::runtime::Runtime;

type Offers = Arc<Mutex<HashMap<String, BTreeSet<String>>>>;

pub struct Extender {
    address: SocketAddr,
    offers: Offers,
    _runtime: Runtime,
}

#[derive(Deserialize)]
#[serde(rename_all = "PascalCase")]
struct Offer {
    pod: Value,
    node_names: BTreeSet<String>,
}

impl Extender {
    pub fn start() -> Self {
        let runtime = tokio::runtime::Builder::new_multi_thread()
            .worker_threads(1)
            .enable_all()
            .build()
            .unwrap();
        let listener = runtime.block_on(TcpListener::bind("127.0.0.1:0")).unwrap();
        let address = listener.local_addr().unwrap();
        let offers = Offers::default();
        let noted = offers.clone();
        runtime.spawn(async move {
            while let Ok((stream, _)) = listener.accept().await {
                let noted = noted.clone();
                let service =
                    hyper::service::service_fn(move |request| filter(request, noted.clone()));
                tokio::spawn(http1::Builder::new().serve_connection(TokioIo::new(stream), service));
            }
        });
        Self {
            address,
            offers,
            _runtime: runtime,
        }
    }

    /// Makes the scheduler try every node, and preempt nothing.
    pub fn scheduler_configuration(&self) -> Value {
        json!({
            "apiVersion": "kubescheduler.config.k8s.io/v1", "kind": "KubeSchedulerConfiguration",
            "clientConnection": {"kubeconfig": "admin.kubeconfig", "qps": 2000, "burst": 4000},
            "leaderElection": {"leaderElect": false},
            "percentageOfNodesToScore": 100,
            "profiles": [{"plugins": {"postFilter": {"disabled": [{"name": "*"}]}}}],
            "extenders": [{
                "urlPrefix": format!("http://{}", self.address),
                "filterVerb": "filter",
                "nodeCacheCapable": true,
                "httpTimeout": "60s",
            }],
        })
    }

    /// The scheduler does not ask about a pod that passes on no node.
    pub fn offered(&self, pod: &str) -> BTreeSet<String> {
        self.offers
            .lock()
            .unwrap()
            .get(pod)
            .cloned()
            .unwrap_or_default()
    }
}

async fn filter(
    request: http::Request<Incoming>,
    offers: Offers,
) -> Result<http::Response<String>, Infallible> {
    let offer: Offer =
        serde_json::from_slice(&request.into_body().collect().await.unwrap().to_bytes()).unwrap();
    offers.lock().unwrap().insert(
        offer.pod["metadata"]["name"].as_str().unwrap().to_owned(),
        offer.node_names,
    );
    Ok(http::Response::new(json!({"NodeNames": []}).to_string()))
}
