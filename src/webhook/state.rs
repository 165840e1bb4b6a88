//! What the requests and the background work share.

use std::collections::HashSet;
use std::sync::atomic::AtomicBool;
use std::sync::atomic::Ordering::Relaxed;
use std::sync::{Arc, Mutex, PoisonError};

use arc_swap::ArcSwapOption;
use rustls::server::{ClientHello, ResolvesServerCert};
use rustls::sign::CertifiedKey;

use super::audited::Audited;
use super::cache::Cache;
use super::decision::Admission;
use super::finding_log::FindingLog;
use super::metrics::Metrics;
use super::objects::Standings;
use super::replicas::Replicas;
use crate::engine::Engine;

pub const NOT_FILLED: &str = "the inventory is not filled yet";
/// A notice may quote a request's kind, so there could be any number of them.
const NOTICES_LOGGED: usize = 100;

#[derive(Default)]
pub struct State {
    pub admission: Admission,
    pub in_force: ArcSwapOption<InForce>,
    pub certificate: Arc<ServedCertificate>,
    pub draining: AtomicBool,
    pub finding_log: FindingLog,
    pub metrics: Metrics,
    /// Only if a feature needs the replicas to know of each other.
    pub replicas: Option<Arc<Replicas>>,
    /// The last audit, on the replica that audits.
    pub audited: ArcSwapOption<Audited>,
}

/// An engine with the inventory that was gathered for it. A request is judged by one of these.
pub struct InForce {
    pub engine: Arc<Engine>,
    pub cache: Arc<Cache>,
    /// Of the cluster's Policies and PolicyExceptions.
    pub standings: Standings,
    logged_notices: Mutex<HashSet<String>>,
}

/// It can change between any two handshakes.
#[derive(Debug, Default)]
pub struct ServedCertificate(pub ArcSwapOption<CertifiedKey>);

impl State {
    /// Replicas that do not know of each other each do a leader's work.
    pub fn leads(&self) -> bool {
        self.replicas.as_ref().is_none_or(|it| it.is_leader())
    }

    pub fn why_not_ready(&self) -> Option<&'static str> {
        if self.draining.load(Relaxed) {
            Some("shutting down")
        } else {
            self.in_force.load().is_none().then_some(NOT_FILLED)
        }
    }
}

impl InForce {
    pub fn new(engine: Arc<Engine>, cache: Arc<Cache>, standings: Standings) -> Self {
        Self {
            engine,
            cache,
            standings,
            logged_notices: Mutex::default(),
        }
    }

    /// Logs a notice about these policies, unless it has been logged already.
    pub fn log_notice(&self, notice: &str) {
        let mut logged = self
            .logged_notices
            .lock()
            .unwrap_or_else(PoisonError::into_inner);
        if logged.len() < NOTICES_LOGGED && logged.insert(notice.to_owned()) {
            tracing::warn!(notice, "a policy may not work as meant");
        }
    }
}

impl ResolvesServerCert for ServedCertificate {
    fn resolve(&self, _: ClientHello) -> Option<Arc<CertifiedKey>> {
        self.0.load_full()
    }
}
