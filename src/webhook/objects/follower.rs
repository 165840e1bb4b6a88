//! Keeps up with the cluster's Policies and PolicyExceptions, and loads each generation once.
//!
//! One that does not load, or lacks a permission, leaves its last good form in force. The status
//! holds that form, so that a replica which starts later has it too.

use std::collections::{BTreeSet, HashMap};
use std::sync::Arc;
use std::time::{Duration, Instant};

use rayon::prelude::*;
use tokio::sync::watch;

use super::leader::Leader;
use super::permissions::Permissions;
use super::standing::{Fault, Form, MISSING_RIGHT, Standing, Standings, generation_of, uid_of};
use crate::cluster::Watcher;
use crate::engine::{Engine, PolicyObject};
use crate::inventory::{Inventory, KeptFields, Needs, Query};
use crate::model::kinds::{Kind, subresource};
use crate::model::limits::POLICY_OBJECTS;
use crate::model::value::from_json;
use crate::model::{Fields, PolicyKind, Value};
use crate::policy::{Document, describe_problems};
use crate::webhook::cache::Cluster;

/// How soon a permission that has been granted is noticed.
const PERMISSIONS_INTERVAL: Duration = Duration::from_secs(5);

/// An object's uid and one of its generations.
type Key = (String, i64);
type Loaded = Result<Arc<Form>, String>;

pub struct Follower {
    cluster: Cluster,
    watcher: Arc<Watcher>,
    changes: watch::Receiver<()>,
    /// The generations at the last look. A change of status alone is no change.
    seen: Option<BTreeSet<Key>>,
    /// The engine whose configuration `loaded` is for.
    base: Option<Arc<Engine>>,
    loaded: HashMap<Key, Loaded>,
    /// The form that each object last had in force here, by uid.
    previous: HashMap<String, Arc<Form>>,
    permissions: Permissions,
    ask_again: Option<Instant>,
}

impl Follower {
    pub fn start(cluster: Cluster) -> Self {
        let mut needs = Needs::default();
        for kind in PolicyKind::ALL {
            needs.add(kind.kind(), KeptFields::All);
        }
        let _inside = cluster.runtime.enter();
        let watcher = Watcher::start(cluster.connection.clone(), needs);
        Self {
            changes: watcher.changes(),
            watcher: Arc::new(watcher),
            cluster,
            seen: None,
            base: None,
            loaded: HashMap::new(),
            previous: HashMap::new(),
            permissions: Permissions::default(),
            ask_again: None,
        }
    }

    pub fn leader(&self, registration: &str) -> Leader {
        Leader {
            cluster: self.cluster.clone(),
            watcher: self.watcher.clone(),
            registration: registration.to_owned(),
        }
    }

    /// Whether [`Self::standings`] may now give something else.
    pub fn is_due(&mut self) -> bool {
        if self.ask_again.is_some_and(|due| due <= Instant::now()) {
            return true;
        }
        if self.seen.is_some() && !self.changes.has_changed().unwrap_or(false) {
            return false;
        }
        self.changes.mark_unchanged();
        let snapshot = self.watcher.snapshot();
        snapshot.map(|snapshot| keys_in(&stored_in(&snapshot))) != self.seen
    }

    /// Nothing until the objects have been listed.
    pub fn standings(&mut self, base: &Arc<Engine>) -> Option<Standings> {
        let stored = stored_in(&*self.watcher.snapshot()?);
        self.seen = Some(keys_in(&stored));
        if !self.base.as_ref().is_some_and(|it| Arc::ptr_eq(it, base)) {
            self.base = Some(base.clone());
            self.loaded.clear();
        }
        let (taken, surplus) = stored.split_at(stored.len().min(POLICY_OBJECTS));
        self.load(base, taken);
        let is_answered = self.ask_for_permissions(base);

        let mut standings = Vec::new();
        standings.extend(taken.iter().filter_map(|it| self.standing(base, it)));
        standings.extend(surplus.iter().filter_map(past_the_limit));
        standings.sort_by(|a, b| (a.kind, &a.name).cmp(&(b.kind, &b.name)));
        let is_settled = is_answered && !standings.iter().any(waits_for_permission);
        self.ask_again = (!is_settled).then(|| Instant::now() + PERMISSIONS_INTERVAL);
        self.previous.clear();
        for standing in &standings {
            let form = standing.in_force.clone();
            self.previous
                .extend(form.map(|it| (standing.uid.clone(), it)));
        }
        Some(Standings(standings))
    }

    /// The generations that may come into force, the newest first.
    fn specs_of(&self, stored: &Value) -> Vec<(i64, Value)> {
        let mut specs = vec![(generation_of(stored), stored.field("spec").clone())];
        let previous = self.previous.get(uid_of(stored));
        specs.extend(previous.map(|form| (form.generation, form.spec.clone())));
        specs.extend(last_good(stored));
        specs.sort_by_key(|(generation, _)| -generation);
        specs.dedup_by_key(|(generation, _)| *generation);
        specs
    }

    fn load(&mut self, base: &Engine, stored: &[Value]) {
        let mut known = std::mem::take(&mut self.loaded);
        let mut new = Vec::new();
        for object in stored {
            for (generation, spec) in self.specs_of(object) {
                let key = (uid_of(object).to_owned(), generation);
                match known.remove(&key) {
                    Some(loaded) => drop(self.loaded.insert(key, loaded)),
                    None => new.push((key, object, spec)),
                }
            }
        }
        let new = new.into_par_iter();
        let new = new.map(|(key, object, spec)| (key.clone(), load(base, object, key.1, spec)));
        self.loaded.par_extend(new);
    }

    /// While the API server does not say, its last answers hold.
    fn ask_for_permissions(&mut self, base: &Engine) -> bool {
        let mut kinds = BTreeSet::new();
        for form in self.loaded.values().flatten() {
            kinds.extend(looked_up(base, form));
            kinds.extend(audited(base, form));
        }
        match Permissions::ask(&self.cluster, &kinds) {
            Ok(permissions) => self.permissions = permissions,
            Err(error) => {
                tracing::warn!(error, "cannot tell which kinds the Policies may read");
                return false;
            }
        }
        true
    }

    fn standing(&self, base: &Engine, stored: &Value) -> Option<Standing> {
        let mut standing = standing_of(stored)?;
        for (generation, _) in self.specs_of(stored) {
            let loaded = self.loaded.get(&(standing.uid.clone(), generation))?;
            match self.usable(base, loaded) {
                Ok(form) => {
                    standing.unlisted = self.permissions.lacking(&audited(base, &form), &["list"]);
                    standing.in_force = Some(form);
                    break;
                }
                Err(fault) => standing.fault = standing.fault.or(Some(fault)),
            }
        }
        Some(standing)
    }

    fn usable(&self, base: &Engine, loaded: &Loaded) -> Result<Arc<Form>, Fault> {
        let form = loaded.clone().map_err(|message| Fault {
            reason: "Invalid",
            message,
        })?;
        match self
            .permissions
            .lacking(&looked_up(base, &form), &["list", "watch"])
        {
            Some(permissions) => Err(Fault::missing_right(&permissions)),
            None => Ok(form),
        }
    }
}

/// The oldest first, so that it is the newest which are past the limit.
fn stored_in(snapshot: &Inventory) -> Vec<Value> {
    let mut stored = Vec::new();
    for kind in PolicyKind::ALL {
        stored.extend(snapshot.search(&kind.kind(), &Query::default()).cloned());
    }
    stored.sort_by_cached_key(|it| it.at(&["metadata", "creationTimestamp"]).spelling());
    stored
}

fn keys_in(stored: &[Value]) -> BTreeSet<Key> {
    let mut keys = BTreeSet::new();
    for object in stored {
        let uid = uid_of(object);
        keys.insert((uid.to_owned(), generation_of(object)));
        // Another replica may have had a good form that this one missed.
        keys.extend(last_good_generation(object).map(|it| (uid.to_owned(), it)));
    }
    keys
}

fn last_good_generation(stored: &Value) -> Option<i64> {
    let generation = stored.at(&["status", "inForce", "generation"]);
    generation.as_i64().ok()
}

fn last_good(stored: &Value) -> Option<(i64, Value)> {
    let spec = serde_json::from_str(stored.at(&["status", "inForce", "spec"]).str());
    Some((last_good_generation(stored)?, from_json(&spec.ok()?)))
}

fn load(base: &Engine, stored: &Value, generation: i64, spec: Value) -> Loaded {
    let document = Document::of_policy_object(stored, &spec).map_err(Vec::from);
    let loaded = document.and_then(|document| base.load_object(&document));
    let kind = stored.field("kind").str();
    let name = stored.at(&["metadata", "name"]).str();
    match loaded {
        Ok(object) => {
            tracing::info!(kind, name, generation, "object loaded");
            Ok(Arc::new(Form {
                generation,
                spec,
                object,
            }))
        }
        Err(problems) => {
            let error = describe_problems(&problems);
            tracing::error!(kind, name, generation, error, "object not loaded");
            Err(error)
        }
    }
}

fn standing_of(stored: &Value) -> Option<Standing> {
    Some(Standing {
        kind: PolicyKind::of(stored)?,
        name: stored.at(&["metadata", "name"]).spelling(),
        uid: uid_of(stored).to_owned(),
        generation: generation_of(stored),
        in_force: None,
        fault: None,
        unlisted: None,
    })
}

fn past_the_limit(stored: &Value) -> Option<Standing> {
    let fault = Fault {
        reason: "TooMany",
        message: format!("past the limit of {POLICY_OBJECTS} Policies and PolicyExceptions"),
    };
    Some(Standing {
        fault: Some(fault),
        ..standing_of(stored)?
    })
}

fn waits_for_permission(standing: &Standing) -> bool {
    let fault = standing.fault.as_ref();
    standing.unlisted.is_some() || fault.is_some_and(|it| it.reason == MISSING_RIGHT)
}

/// The kinds without which the inventory would not fill.
fn looked_up(base: &Engine, form: &Form) -> Vec<Kind> {
    let needs = base.needs_of(&form.object);
    let mut kinds = needs.kinds();
    kinds.retain(|kind| !needs.is_optional(kind));
    kinds
}

fn audited(base: &Engine, form: &Form) -> Vec<Kind> {
    let PolicyObject::Policy(policy) = &form.object else {
        return Vec::new();
    };
    let mut kinds = base.kinds_judged_by(&policy.rule);
    kinds.retain(|kind| subresource(&kind.name).is_none());
    kinds
}
