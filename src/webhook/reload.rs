//! Keeps the newest policies that load in force, each with the inventory that it needs.
//!
//! It polls the content of files, because a watch on one dies at the kubelet's symlink swap. The
//! cluster's Policies are laid over the engine that the files give.

use std::fmt::{self, Debug, Write};
use std::sync::Arc;
use std::thread::sleep;
use std::time::{Duration, Instant};

use crossbeam_channel::Sender;
use sha2::{Digest as _, Sha256};

use super::cache::{Cache, InventorySource};
use super::objects::{ANNOUNCEMENT, Follower, Leader, Standings};
use super::policy_info;
use super::state::{InForce, State};
use crate::config::Config;
use crate::engine::{Engine, Options, Policies};
use crate::inventory::Needs;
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

impl Inputs {
    fn load(self) -> Result<Arc<Engine>, Vec<Problem>> {
        Engine::load(self.policies, self.config, &self.options).map(Arc::new)
    }
}

/// Reads the inputs. Its argument says whether to pull the bundles that are in a registry.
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
    /// Of the files alone, and with the cluster's objects.
    base: Digest,
    inputs: Digest,
    inventory: Digest,
    /// What its cache keeps, which may be more than its engine needs.
    needs: Needs,
    since: Instant,
}

impl Candidate {
    fn is_filled(&self) -> bool {
        self.set.cache.snapshot().is_some()
    }
}

pub struct Reloader {
    read: Read,
    source: InventorySource,
    poll: Duration,
    bundle_poll: Duration,
    /// Of all that is on disk, when it was last read.
    files: Digest,
    last_read: Instant,
    /// The last engine that the files gave, and their digest.
    base: (Arc<Engine>, Digest),
    objects: Option<Follower>,
    current: Option<Candidate>,
    /// Loaded, and waiting for its caches.
    next: Option<Candidate>,
    failure: Vec<Problem>,
    /// The last reading of the files gave no engine.
    are_files_broken: bool,
}

impl Reloader {
    /// Fails if the policies cannot be loaded now: there is no last good set yet.
    pub fn new(
        read: Read,
        source: InventorySource,
        poll: Duration,
        bundle_poll: Duration,
    ) -> Result<Self, Vec<Problem>> {
        let files = digest(&(read(false), source.stamps()));
        let inputs = read(true)?;
        let objects = match &source {
            InventorySource::Cluster(cluster) if inputs.options.takes_policy_objects => {
                Some(Follower::start(cluster.clone()))
            }
            _ => None,
        };
        let made_from = digest(&inputs);
        let mut reloader = Self {
            base: (inputs.load()?, made_from),
            objects,
            read,
            source,
            poll,
            bundle_poll,
            files,
            last_read: Instant::now(),
            current: None,
            next: None,
            failure: Vec::new(),
            are_files_broken: false,
        };
        reloader.prepare()?;
        Ok(reloader)
    }

    /// Nothing unless Policies are taken from a cluster.
    pub(super) fn leader(&self, registration: &str) -> Option<Leader> {
        Some(self.objects.as_ref()?.leader(registration))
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
                while (self.next.is_some() || self.objects.is_some()) && Instant::now() < due {
                    sleep(FILLING_POLL);
                    self.check_objects(&state);
                    self.promote(&state, threads, &loaded);
                }
                sleep(due.saturating_duration_since(Instant::now()));
                self.check_for_changes(&state);
                self.promote(&state, threads, &loaded);
            }
        })?;
        Ok(())
    }

    fn files(&self) -> Digest {
        digest(&((self.read)(false), self.source.stamps()))
    }

    fn check_for_changes(&mut self, state: &State) {
        let files = self.files();
        if files == self.files && self.last_read.elapsed() < self.bundle_poll {
            return;
        }
        let inputs = (self.read)(true);
        sleep(SETTLING);
        if self.files() != files {
            return;
        }
        self.files = files;
        self.last_read = Instant::now();
        let taken = inputs.and_then(|inputs| self.take(inputs));
        self.are_files_broken = taken.is_err();
        match taken {
            // A set that waits for its caches is still the last good one.
            Err(problems) => self.fail(state, problems),
            // What was broken has been put back as it was.
            Ok(()) if self.next.is_none() => self.recover(state),
            Ok(()) => {}
        }
    }

    fn candidates(&self) -> impl Iterator<Item = &Candidate> {
        self.current.iter().chain(&self.next)
    }

    fn check_objects(&mut self, state: &State) {
        if self.objects.as_mut().is_some_and(Follower::is_due)
            && let Err(problems) = self.prepare()
        {
            self.fail(state, problems);
        }
    }

    fn take(&mut self, inputs: Inputs) -> Result<(), Vec<Problem>> {
        let made_from = digest(&inputs);
        if made_from != self.base.1 {
            self.base = (inputs.load()?, made_from);
        }
        self.prepare()
    }

    /// A cache that serves, and what it keeps. A Policy that needs no new kind waits for no list.
    fn cache_for(&self, engine: &Engine) -> Result<(Arc<Cache>, Needs), Vec<Problem>> {
        let stamps = self.source.stamps();
        for known in self.candidates() {
            let mut needs = engine.needs().clone();
            if known.base == self.base.1 {
                needs = known.needs.clone();
                needs.merge(engine.needs());
            }
            // A kind that may no longer be listed would keep a cache from filling.
            let is_usable = known.is_filled() || digest(&needs) == digest(engine.needs());
            if is_usable && known.inventory == digest(&(&needs, &stamps)) {
                return Ok((known.set.cache.clone(), needs));
            }
        }
        let needs = engine.needs();
        Ok((self.source.open(needs)?.into(), needs.clone()))
    }

    /// Makes the next candidate. An engine or an inventory that has not changed is used again.
    fn prepare(&mut self) -> Result<(), Vec<Problem>> {
        let (base, base_digest) = self.base.clone();
        let standings = match &mut self.objects {
            Some(objects) => objects.standings(&base),
            None => Some(Standings::default()),
        };
        let Some(standings) = standings else {
            return Ok(());
        };
        let made_from = match standings.summary().as_str() {
            "" => base_digest,
            summary => digest(&(base_digest, summary)),
        };
        let engine = match self.candidates().find(|known| known.inputs == made_from) {
            Some(known) => known.set.engine.clone(),
            None if standings.0.is_empty() => base,
            None => base.with_objects(standings.objects()).into(),
        };
        let (cache, needs) = self.cache_for(&engine)?;
        let candidate = Candidate {
            set: InForce::new(engine, cache, standings).into(),
            base: base_digest,
            inputs: made_from,
            inventory: digest(&(&needs, self.source.stamps())),
            needs,
            since: Instant::now(),
        };
        if is_same(self.current.as_ref(), &candidate) {
            self.next = None;
        } else if !is_same(self.next.as_ref(), &candidate) {
            self.next = Some(candidate);
        }
        Ok(())
    }

    /// Puts the next candidate in force, if its caches have filled.
    fn promote(&mut self, state: &State, threads: usize, loaded: &Sender<Arc<Engine>>) {
        let Some(next) = self.next.take_if(|next| next.is_filled()) else {
            self.fail_if_overdue(state);
            return;
        };
        let engine = &next.set.engine;
        if self.current.as_ref().map(|current| current.inputs) == Some(next.inputs) {
            tracing::info!("inventory loaded");
        } else {
            if self.current.as_ref().map(|current| current.base) != Some(next.base) {
                engine.warm(threads);
            }
            for notice in engine.load_notices() {
                next.set.log_notice(notice);
            }
            loaded.send(engine.clone()).ok();
            policy_info::record(&state.metrics, engine, &next.inputs);
        }
        next.set.cache.prepare_for(engine);
        state.in_force.store(Some(next.set.clone()));
        if let Some(replicas) = state.replicas.as_ref().filter(|_| self.objects.is_some()) {
            replicas.announce(ANNOUNCEMENT, &next.set.standings.announcement());
        }
        let faults = next.set.standings.faults();
        state.metrics.policies_failing.set(faults as i64);
        let is_from_files = self
            .current
            .as_ref()
            .is_none_or(|it| it.base != next.base || it.inventory != next.inventory);
        if self.current.replace(next).is_some() {
            state.metrics.count_reload("success");
        }
        // A change of a Policy does not mend files that do not load.
        if is_from_files && !self.are_files_broken {
            self.recover(state);
        }
    }

    fn fail_if_overdue(&mut self, state: &State) {
        let waited = self.next.as_ref().map(|next| next.since.elapsed());
        if waited.is_some_and(|waited| waited > FILLING) {
            let problem = Problem::new("the inventory that these policies need has not filled");
            self.fail(state, problem.into());
        }
    }

    fn recover(&mut self, state: &State) {
        self.failure.clear();
        state.metrics.reload_failing.set(0);
    }

    fn fail(&mut self, state: &State, problems: Vec<Problem>) {
        if problems == self.failure {
            return;
        }
        let causes: Vec<String> = problems.iter().map(Problem::to_string).collect();
        let error = causes.join("; ");
        tracing::error!(error, "not reloaded; the last good policies stay in force");
        state.metrics.count_reload("failure");
        state.metrics.reload_failing.set(1);
        self.failure = problems;
    }
}

fn is_same(known: Option<&Candidate>, new: &Candidate) -> bool {
    known.is_some_and(|known| known.inputs == new.inputs && known.inventory == new.inventory)
}
