//! `serve`: the admission webhook. It holds no state of its own, so it scales as replicas.
//!
//! `server` accepts connections and `routes` reads requests. A request waits in the `queue` for an
//! evaluating thread, where `decision` asks the engine and `wording` writes the answer. Meanwhile
//! `reload` follows the policies, and `cache` the cluster.

mod audit;
mod audit_annotations;
mod audit_schedule;
mod audited;
mod body;
mod cache;
mod connections;
mod deadline;
mod decision;
mod finding_log;
mod judge;
mod metrics;
mod mutate;
mod objects;
mod policy_info;
mod queue;
mod refusal;
mod registration;
mod reload;
mod replicas;
mod reports;
pub mod review;
mod routes;
mod server;
mod state;
mod tls;
mod users;
mod wording;

use std::net::SocketAddr;
use std::sync::Arc;
use std::time::Duration;

use anyhow::Context;

pub use audit::Audit;
pub use cache::{Cluster, InventorySource};
pub use decision::{Admission, Mode, OnError, SYSTEM_NAMESPACE};
pub use objects::WEBHOOK_PREFIX;
pub use registration::Registration;
pub use reload::{Inputs, Reloader};
pub use replicas::{Leases, Pod};
pub use reports::Publish;
pub use tls::{Certificates, Clients, Managed, client_verifier};
pub use users::{CONTROL_PLANE_PREFIXES, DELEGATED_KINDS, NODE_KEEPERS, control_plane_users};

use replicas::Membership;
use routes::Routes;
use server::Server;
use state::State;
use tls::Acceptor;

/// Evaluation takes about this many times as long as TLS and HTTP do.
const EVALUATORS_PER_IO_THREAD: usize = 6;

pub struct Webhook {
    pub listen: SocketAddr,
    pub certificates: Certificates,
    pub clients: Clients,
    pub registration: Registration,
    pub admission: Admission,
    pub threads: usize,
    pub drain_delay: Duration,
    pub audit: Option<Audit>,
    /// Only if the replicas need to know of each other.
    pub leases: Option<Leases>,
}

impl Webhook {
    /// Returns once a signal has stopped it.
    pub fn run(self, reloader: Reloader) -> anyhow::Result<()> {
        crate::rego::limit_joint_memory();
        let membership = self.leases.map(Membership::start);
        let state = Arc::new(State {
            replicas: membership.as_ref().map(|member| member.replicas.clone()),
            admission: self.admission,
            ..State::default()
        });
        self.certificates.start(state.clone(), reloader.poll())?;
        let authorities = self.clients.authorities.clone();
        let acceptor = Acceptor::start(state.clone(), authorities, reloader.poll())?;
        if let Some(leader) = reloader.leader(&self.registration.name) {
            leader.start(state.clone())?;
        }
        let loaded = self.registration.start(state.clone())?;
        reloader.start(state.clone(), self.threads, loaded)?;
        if let Some(audit) = self.audit {
            audit.start(state.clone())?;
        }

        let server = Server {
            routes: Routes::start(state.clone(), self.threads)?,
            acceptor,
            clients: self.clients,
            state,
        };
        let runtime = tokio::runtime::Builder::new_multi_thread()
            .worker_threads(self.threads.div_ceil(EVALUATORS_PER_IO_THREAD))
            .thread_name("serve")
            .enable_all()
            .build()?;
        runtime.block_on(async {
            let listener = server::listen(self.listen)
                .with_context(|| format!("cannot listen on {}", self.listen))?;
            Ok(Arc::new(server).run(listener, self.drain_delay).await?)
        })
    }
}

#[cfg(test)]
mod tests;
