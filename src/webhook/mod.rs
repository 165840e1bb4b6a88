//! `serve`: the validating webhook. It holds no state of its own, so it scales as replicas.

mod audit;
mod decision;
mod metrics;
mod queue;
mod reload;
pub mod review;
mod routes;
mod server;
mod supply;
mod tls;
mod users;
mod wording;

use std::net::SocketAddr;
use std::sync::Arc;
use std::sync::atomic::AtomicBool;
use std::sync::atomic::Ordering::Relaxed;
use std::time::Duration;

use anyhow::Context;
use arc_swap::ArcSwapOption;

pub use audit::Audit;
pub use decision::{Admission, Mode, OnError, POD_SUBRESOURCES, SYSTEM_NAMESPACE};
pub use reload::{Inputs, Reloader};
pub use supply::{Cluster, Origin};
pub use tls::{Certificates, Managed};
pub use users::{KUBELET, NODE_KEEPERS, WORKLOAD_CONTROLLERS};

use crate::engine::Engine;
use metrics::Metrics;
use routes::Routes;
use server::Server;
use supply::Supply;

const FILLING: &str = "the inventory is not filled yet";
/// TLS and HTTP take about this much less time than evaluation does.
const EVALUATORS_PER_IO_THREAD: usize = 6;

pub struct Webhook {
    pub listen: SocketAddr,
    pub certificates: Certificates,
    pub admission: Admission,
    pub threads: usize,
    pub drain_delay: Duration,
    pub audit: Option<Audit>,
}

/// An engine with the inventory that was gathered for it. A request sees one of these from start to end.
struct InForce {
    engine: Arc<Engine>,
    supply: Arc<Supply>,
}

/// What the requests and the background work share.
#[derive(Default)]
struct State {
    admission: Admission,
    in_force: ArcSwapOption<InForce>,
    certificate: Arc<tls::Served>,
    draining: AtomicBool,
    metrics: Metrics,
}

impl State {
    fn why_not_ready(&self) -> Option<&'static str> {
        if self.draining.load(Relaxed) {
            Some("shutting down")
        } else {
            self.in_force.load().is_none().then_some(FILLING)
        }
    }
}

impl Webhook {
    /// Returns once a signal has stopped it.
    pub fn run(self, reloader: Reloader) -> anyhow::Result<()> {
        let state = Arc::new(State {
            admission: self.admission,
            ..State::default()
        });
        match self.certificates {
            Certificates::Files { certificate, key } => {
                tls::follow_files(state.clone(), certificate, key, reloader.poll())?
            }
            Certificates::Managed(managed) => managed.start(state.clone()),
        }
        reloader.start(state.clone(), self.threads)?;
        self.audit
            .map(|audit| audit.start(state.clone()))
            .transpose()?;

        let server = Server {
            routes: Routes::start(state.clone(), self.threads)?,
            tls: tls::acceptor(state.certificate.clone())?,
            clock: 0.into(),
            state,
        };
        let mut runtime = tokio::runtime::Builder::new_multi_thread();
        runtime
            .worker_threads(self.threads.div_ceil(EVALUATORS_PER_IO_THREAD))
            .thread_name("serve")
            .enable_all();
        runtime.build()?.block_on(async {
            let listener = server::listen(self.listen)
                .with_context(|| format!("cannot listen on {}", self.listen))?;
            Ok(Arc::new(server).run(listener, self.drain_delay).await?)
        })
    }
}

#[cfg(test)]
mod tests;
