//! Steady requests through the API server, each with a known verdict.

use std::sync::atomic::Ordering::Relaxed;
use std::sync::atomic::{AtomicBool, AtomicUsize};
use std::sync::{Arc, Mutex};
use std::thread::JoinHandle;
use std::time::Duration;

use super::agent;
use crate::harness::{Api, eventually};

/// The verdicts are those of this policy and the built-in rules.
pub const POLICY: &str =
    "package main\ndeny contains \"forbidden name\" if input.metadata.name == \"forbidden\"";
/// Each has one request in flight.
pub const CLIENTS: usize = 3;

const DAEMON_SETS: &str = "/apis/apps/v1/namespaces/default/daemonsets?dryRun=All";
const PAUSE: Duration = Duration::from_millis(20);
/// A DaemonSet's name, and whether it tolerates every taint. Only the first is admitted.
const CASES: [(&str, bool); CLIENTS] = [("fine", true), ("intolerant", false), ("forbidden", true)];

#[derive(Default)]
struct Tally {
    right: AtomicUsize,
    wrong: Mutex<Vec<String>>,
    /// Calls that failed, which is no verdict.
    failed: Mutex<Vec<String>>,
    stop: AtomicBool,
}

/// It stops when dropped.
pub struct Traffic {
    tally: Arc<Tally>,
    clients: Vec<JoinHandle<()>>,
}

impl Tally {
    fn keep_sending(&self, api: &Api, name: &str, tolerant: bool) {
        while !self.stop.load(Relaxed) {
            match api.create(DAEMON_SETS, &agent("default", name, tolerant)) {
                Err(failure) if !failure.contains("denied the request") => {
                    self.failed.lock().unwrap().push(failure);
                }
                verdict if verdict.is_ok() == (name == "fine") => {
                    self.right.fetch_add(1, Relaxed);
                }
                verdict => self
                    .wrong
                    .lock()
                    .unwrap()
                    .push(format!("{name}: {verdict:?}")),
            }
            std::thread::sleep(PAUSE);
        }
    }
}

impl Traffic {
    pub fn start(api: &Api) -> Self {
        let tally = Arc::new(Tally::default());
        let clients = CASES.map(|(name, tolerant)| {
            let api = api.clone();
            let tally = tally.clone();
            std::thread::spawn(move || tally.keep_sending(&api, name, tolerant))
        });
        Self {
            tally,
            clients: clients.into(),
        }
    }

    /// Waits for more verdicts, none of which may be wrong. Returns the calls that have failed
    /// since the last time.
    #[track_caller]
    pub fn settle(&self) -> Vec<String> {
        let tally = &self.tally;
        let before = tally.right.load(Relaxed);
        eventually("verdicts come", || tally.right.load(Relaxed) > before + 30);
        assert_eq!(*tally.wrong.lock().unwrap(), [""; 0]);
        std::mem::take(&mut tally.failed.lock().unwrap())
    }
}

impl Drop for Traffic {
    fn drop(&mut self) {
        self.tally.stop.store(true, Relaxed);
        for client in self.clients.drain(..) {
            client.join().ok();
        }
    }
}
