//! Follows policies and configuration by polling their content: a watch on a file dies at the kubelet's symlink swap.

use std::fmt::{self, Debug, Write};
use std::sync::Arc;
use std::thread::sleep;
use std::time::{Duration, Instant};

use crossbeam_channel::Sender;
use sha2::{Digest as _, Sha256};

use super::cache::InventorySource;
use super::metrics::labels;
use super::state::{InForce, State};
use crate::config::Config;
use crate::engine::{Engine, Options, Policies};
use crate::model::Problem;
use crate::model::limits::STACK_BYTES;

/// Files must stay the same for this long, so that half of a change is never put in force.
const SETTLING: Duration = Duration::from_millis(100);
/// How long new caches may take to fill before that counts as a failure. They are still awaited.
const FILLING: Duration = Duration::from_secs(120);
const FILLING_POLL: Duration = Duration::from_millis(20);

/// All that an engine is made from.
#[derive(Debug)]
pub struct Inputs {
    pub policies: Policies,
    pub config: Config,
    pub options: Options,
}

/// Reads the inputs; bundles in a registry too if its argument is true.
type Read = Box<dyn Fn(bool) -> Result<Inputs, Vec<Problem>> + Send>;
type Digest = [u8; 32];

/// Of the debug form, which leaves out no field, today's or a later one.
fn digest(value: &impl Debug) -> Digest {
    struct Hasher(Sha256);
    impl Write for Hasher {
        fn write_str(&mut self, text: &str) -> fmt::Result {
            self.0.update(text);
            Ok(())
        }
    }
    let mut hasher = Hasher(Sha256::new());
    write!(hasher, "{value:?}").expect("hashing cannot fail");
    hasher.0.finalize().into()
}

/// An engine and its inventory, with what each was made from.
struct Candidate {
    set: Arc<InForce>,
    inputs: Digest,
    inventory: Digest,
    since: Instant,
}

pub struct Reloader {
    read: Read,
    source: InventorySource,
    poll: Duration,
    bundle_poll: Duration,
    /// Of all that is on disk, when it was last read.
    files: Digest,
    last_read: Instant,
    current: Option<Candidate>,
    /// Loaded, and waiting for its caches.
    next: Option<Candidate>,
    failure: Vec<Problem>,
}

impl Reloader {
    /// Fails if the policies cannot be loaded now: there is no last good set yet.
    pub fn new(
        read: Read,
        source: InventorySource,
        poll: Duration,
        bundle_poll: Duration,
    ) -> Result<Self, Vec<Problem>> {
        let (files, last_read, failure) = (Digest::default(), Instant::now(), Vec::new());
        let mut reloader = Self {
            read,
            source,
            poll,
            bundle_poll,
            files,
            last_read,
            current: None,
            next: None,
            failure,
        };
        reloader.files = reloader.files();
        reloader.prepare((reloader.read)(true)?)?;
        Ok(reloader)
    }

    pub(super) fn poll(&self) -> Duration {
        self.poll
    }

    /// Each engine that comes into force is sent to `loaded`.
    pub(super) fn start(
        mut self,
        state: Arc<State>,
        threads: usize,
        loaded: Sender<Arc<Engine>>,
    ) -> std::io::Result<()> {
        self.promote(&state, threads, &loaded);
        let thread = std::thread::Builder::new()
            .name("reload".into())
            .stack_size(STACK_BYTES);
        thread.spawn(move || {
            loop {
                let due = Instant::now() + self.poll;
                while self.next.is_some() && Instant::now() < due {
                    sleep(FILLING_POLL);
                    self.promote(&state, threads, &loaded);
                }
                sleep(due.saturating_duration_since(Instant::now()));
                self.look(&state);
                self.promote(&state, threads, &loaded);
            }
        })?;
        Ok(())
    }

    fn files(&self) -> Digest {
        digest(&((self.read)(false), self.source.stamps()))
    }

    fn look(&mut self, state: &State) {
        let files = self.files();
        if files == self.files && self.last_read.elapsed() < self.bundle_poll {
            return;
        }
        let inputs = (self.read)(true);
        sleep(SETTLING);
        if self.files() != files {
            return;
        }
        (self.files, self.last_read) = (files, Instant::now());
        match inputs.and_then(|inputs| self.prepare(inputs)) {
            Err(problems) => {
                self.next = None;
                self.fail(state, problems);
            }
            // What was broken has been put back as it was.
            Ok(()) if self.next.is_none() => self.recover(state),
            Ok(()) => {}
        }
    }

    /// Makes the next candidate, of the engine and the inventory at hand where they have not changed.
    fn prepare(&mut self, inputs: Inputs) -> Result<(), Vec<Problem>> {
        let known = || self.current.iter().chain(&self.next);
        let made_from = digest(&inputs);
        let engine = match known().find(|known| known.inputs == made_from) {
            Some(known) => known.set.engine.clone(),
            None => Engine::load(inputs.policies, inputs.config, &inputs.options)?.into(),
        };
        let inventory = digest(&(engine.needs(), self.source.stamps()));
        let cache = match known().find(|known| known.inventory == inventory) {
            Some(known) => known.set.cache.clone(),
            None => self.source.open(engine.needs())?.into(),
        };
        let is_same = |known: &Candidate| (known.inputs, known.inventory) == (made_from, inventory);
        if self.current.as_ref().is_some_and(is_same) {
            self.next = None;
        } else if !self.next.as_ref().is_some_and(is_same) {
            let set = InForce::new(engine, cache).into();
            self.next = Some(Candidate {
                set,
                inputs: made_from,
                inventory,
                since: Instant::now(),
            });
        }
        Ok(())
    }

    fn promote(&mut self, state: &State, threads: usize, loaded: &Sender<Arc<Engine>>) {
        let Some(next) = self
            .next
            .take_if(|next| next.set.cache.snapshot().is_some())
        else {
            if self
                .next
                .as_ref()
                .is_some_and(|next| next.since.elapsed() > FILLING)
            {
                self.fail(
                    state,
                    Problem::new("the inventory that these policies need has not filled").into(),
                );
            }
            return;
        };
        let (engine, metrics) = (&next.set.engine, &state.metrics);
        if self
            .current
            .as_ref()
            .is_none_or(|current| current.inputs != next.inputs)
        {
            engine.warm(threads);
            for notice in engine.load_notices() {
                next.set.log_notice(notice);
            }
            loaded.send(engine.clone()).ok();
            announce(
                state,
                engine,
                &data_encoding::HEXLOWER.encode(&next.inputs[..6]),
            );
        } else {
            tracing::info!("inventory loaded");
        }
        state.in_force.store(Some(next.set.clone()));
        if self.current.replace(next).is_some() {
            metrics
                .reloads
                .get_or_create(&[("result", "success")])
                .inc();
        }
        self.recover(state);
    }

    fn recover(&mut self, state: &State) {
        self.failure.clear();
        state.metrics.reload_failing.set(0);
    }

    fn fail(&mut self, state: &State, problems: Vec<Problem>) {
        if problems != self.failure {
            let error = problems
                .iter()
                .map(Problem::to_string)
                .collect::<Vec<_>>()
                .join("; ");
            tracing::error!(error, "not reloaded; the last good policies stay in force");
            state
                .metrics
                .reloads
                .get_or_create(&[("result", "failure")])
                .inc();
            state.metrics.reload_failing.set(1);
            self.failure = problems;
        }
    }
}

fn announce(State { metrics, .. }: &State, engine: &Engine, digest: &str) {
    let (combined, rules): (Vec<_>, Vec<_>) =
        engine.rules().iter().partition(|rule| rule.is_combined());
    tracing::info!(
        rules = rules.len(),
        revision = engine.revision(),
        digest,
        "policies loaded"
    );
    if !combined.is_empty() {
        let rules = combined
            .iter()
            .map(|rule| rule.id.as_str())
            .collect::<Vec<_>>()
            .join(",");
        tracing::warn!(
            rules,
            "rules that take all objects at once do not run at admission"
        );
    }
    metrics.rules.set(rules.len() as i64);
    metrics.policy.clear();
    metrics
        .policy
        .get_or_create(&labels([
            ("revision", engine.revision().unwrap_or_default()),
            ("digest", digest),
        ]))
        .set(1);
}
