//! The leader's work for Policies: the registration first, and then each object's status. It writes
//! only what differs, so it is safe to repeat and silent at rest.

use std::collections::{BTreeSet, HashSet};
use std::sync::Arc;
use std::thread::sleep;
use std::time::{Duration, Instant};

use futures_util::{StreamExt, stream};
use kube::Api;
use kube::api::{ApiResource, DynamicObject, GroupVersionKind, Patch, PatchParams};
use serde_json::{Value as Json, json};

use super::registration::{Registration, Stage, Targets};
use super::standing::{ANNOUNCEMENT, Fault, Standing, generation_of, tokens_in, uid_of};
use super::status::{Circumstances, status};
use crate::cluster::Watcher;
use crate::engine::{Engine, PolicyObject};
use crate::inventory::Inventory;
use crate::model::kinds::Kind;
use crate::model::limits::STACK_BYTES;
use crate::model::text::some_of;
use crate::model::value::to_json;
use crate::model::{Fields, POLICY_API_VERSION, POLICY_GROUP};
use crate::webhook::audited::{Audited, RuleAudit};
use crate::webhook::cache::Cluster;
use crate::webhook::replicas::Replica;
use crate::webhook::state::{InForce, State};

const PAUSE: Duration = Duration::from_millis(200);
/// How soon a registration that someone has replaced is filled in again.
const CHECK_INTERVAL: Duration = Duration::from_secs(5);
/// How soon the true name of a kind that the cluster gains is registered.
const DISCOVERY_INTERVAL: Duration = Duration::from_secs(30);
/// An API server takes up a changed registration through a watch of its own.
const TAKING_UP: Duration = Duration::from_millis(700);
const PATIENCE: Duration = Duration::from_secs(30);
const CONCURRENT_WRITES: usize = 8;

pub struct Leader {
    pub cluster: Cluster,
    pub watcher: Arc<Watcher>,
    /// The name of the webhook configurations.
    pub registration: String,
}

/// All that a status follows from.
struct StatusInputs {
    in_force: Arc<InForce>,
    stored: Arc<Inventory>,
    replicas: Vec<Replica>,
    audited: Option<Arc<Audited>>,
}

/// The validating or the mutating one.
struct WebhookConfiguration {
    stage: Stage,
    /// The kinds that were asked about, their resources, and when.
    discovered: Option<(BTreeSet<Kind>, Targets, Instant)>,
    unsent: Result<BTreeSet<Kind>, String>,
}

impl Leader {
    pub(in crate::webhook) fn start(self, state: Arc<State>) -> std::io::Result<()> {
        let thread = std::thread::Builder::new()
            .name("policy status".into())
            .stack_size(STACK_BYTES);
        thread.spawn(move || self.repeat(&state))?;
        Ok(())
    }

    fn repeat(&self, state: &State) {
        let mut configurations =
            [Stage::Validating, Stage::Mutating].map(WebhookConfiguration::new);
        let mut last: Option<(StatusInputs, Instant)> = None;
        let mut failure = None;
        loop {
            sleep(PAUSE);
            let Some(inputs) = self.look(state) else {
                last = None;
                continue;
            };
            let recent = last.take().filter(|it| it.1.elapsed() < CHECK_INTERVAL);
            let checked = match &recent {
                Some((old, checked)) if Arc::ptr_eq(&old.in_force, &inputs.in_force) => *checked,
                _ => {
                    self.register(&mut configurations, &inputs.in_force.engine);
                    Instant::now()
                }
            };
            if !recent.is_some_and(|(old, _)| old.is_same(&inputs)) {
                let error = self.report(&inputs, &configurations).err();
                if error.is_some() && error != failure {
                    tracing::error!(error, "the status of a Policy cannot be written");
                }
                failure = error;
            }
            last = Some((inputs, checked));
        }
    }

    /// Nothing unless this replica leads.
    fn look(&self, state: &State) -> Option<StatusInputs> {
        let replicas = state.replicas.as_ref().filter(|it| it.is_leader())?;
        Some(StatusInputs {
            in_force: state.in_force.load_full()?,
            stored: self.watcher.snapshot()?,
            replicas: replicas.live()?,
            audited: state.audited.load_full(),
        })
    }

    fn register(&self, configurations: &mut [WebhookConfiguration], engine: &Engine) {
        for configuration in configurations {
            let following = self.within_time(configuration.follow(self, engine));
            let unsent = following.flatten();
            if let Err(error) = &unsent
                && unsent != configuration.unsent
            {
                tracing::error!(error, "the registration cannot follow the Policies");
            }
            configuration.unsent = unsent;
        }
    }

    fn within_time<T>(&self, work: impl Future<Output = T>) -> Result<T, String> {
        let work = async { tokio::time::timeout(PATIENCE, work).await };
        let outcome = self.cluster.runtime.block_on(work);
        outcome.map_err(|_| "the API server does not answer".to_owned())
    }

    fn report(
        &self,
        inputs: &StatusInputs,
        configurations: &[WebhookConfiguration],
    ) -> Result<(), String> {
        // A replica that has announced nothing is not ready, and gets no requests.
        let announcements = inputs.replicas.iter();
        let announcements = announcements.filter_map(|it| it.annotations.get(ANNOUNCEMENT));
        let replicas: Vec<HashSet<&str>> = announcements.map(|it| tokens_in(it)).collect();
        let mut writes = Vec::new();
        for standing in &inputs.in_force.standings.0 {
            let Some(stored) = inputs
                .stored
                .find(&standing.kind.kind(), "", &standing.name, None)
            else {
                continue;
            };
            // What is newer than the standing gets its turn once it is loaded.
            if (uid_of(&stored), generation_of(&stored)) != (&standing.uid, standing.generation) {
                continue;
            }
            let mut unsent = configurations.iter();
            let circumstances = Circumstances {
                replicas: &replicas,
                unsent: unsent.find_map(|it| it.fault_for(standing, &inputs.in_force.engine)),
                audit: inputs.audited(standing),
            };
            let status = status(standing, circumstances, stored.field("status"));
            if status != to_json(stored.field("status")) {
                writes.push(self.write(standing, status));
            }
        }
        let writes = stream::iter(writes).buffer_unordered(CONCURRENT_WRITES);
        let outcomes: Vec<_> = self.within_time(writes.collect())?;
        outcomes.into_iter().collect()
    }

    async fn write(&self, standing: &Standing, status: Json) -> Result<(), String> {
        let kind = GroupVersionKind::gvk(POLICY_GROUP, "v1", standing.kind.name());
        let resource = ApiResource::from_gvk_with_plural(&kind, standing.kind.resource());
        let api = Api::<DynamicObject>::all_with(self.cluster.connection.client(), &resource);
        let object = json!({
            "apiVersion": POLICY_API_VERSION,
            "kind": standing.kind.name(),
            "metadata": {"name": standing.name, "uid": standing.uid},
            "status": status,
        });
        let params = PatchParams::apply("moorline").force();
        match api
            .patch_status(&standing.name, &params, &Patch::Apply(object))
            .await
        {
            Ok(_) => Ok(()),
            // It has just been deleted, or made anew.
            Err(kube::Error::Api(status)) if [404, 409].contains(&status.code) => Ok(()),
            Err(kube::Error::Api(status)) => Err(status.message),
            Err(error) => Err(error.to_string()),
        }
    }
}

impl StatusInputs {
    fn is_same(&self, other: &Self) -> bool {
        Arc::ptr_eq(&self.in_force, &other.in_force)
            && Arc::ptr_eq(&self.stored, &other.stored)
            && self.replicas == other.replicas
            && self.audited.as_ref().map(Arc::as_ptr) == other.audited.as_ref().map(Arc::as_ptr)
    }

    fn audited(&self, standing: &Standing) -> Option<&RuleAudit> {
        let audited = self.audited.as_ref()?;
        let is_current = audited.engine.as_ptr() == Arc::as_ptr(&self.in_force.engine);
        audited.rules.get(&standing.name).filter(|_| is_current)
    }
}

impl WebhookConfiguration {
    fn new(stage: Stage) -> Self {
        Self {
            stage,
            discovered: None,
            unsent: Ok(BTreeSet::new()),
        }
    }

    /// Returns the kinds that are not sent even so.
    async fn follow(&mut self, leader: &Leader, engine: &Engine) -> Result<BTreeSet<Kind>, String> {
        let connection = &leader.cluster.connection;
        let rules = engine.rules().iter();
        let rules = rules.filter(|rule| rule.is_policy_object);
        let kinds = BTreeSet::from_iter(rules.flat_map(|rule| self.stage.kinds_of(rule, engine)));
        let known = self.discovered.take();
        let known = known.filter(|it| it.0 == kinds && it.2.elapsed() < DISCOVERY_INTERVAL);
        let (_, targets, _) = self.discovered.insert(match known {
            Some(known) => known,
            None => {
                let targets = Targets::discover(connection, kinds.clone(), self.stage).await?;
                (kinds, targets, Instant::now())
            }
        });
        let registration = Registration {
            connection,
            kind: self.stage.kind(),
            name: &leader.registration,
        };
        let followed = registration.follow(targets).await?;
        if followed.has_changed {
            tracing::info!(
                kind = self.stage.kind(),
                "the registration follows the Policies"
            );
            tokio::time::sleep(TAKING_UP).await;
        }
        Ok(followed.unsent)
    }

    fn fault_for(&self, standing: &Standing, engine: &Engine) -> Option<Fault> {
        let PolicyObject::Policy(policy) = &standing.in_force.as_ref()?.object else {
            return None;
        };
        let kinds = self.stage.kinds_of(&policy.rule, engine);
        kinds.first()?;
        let message = match &self.unsent {
            Err(cause) => cause.clone(),
            Ok(unsent) => {
                let kinds = kinds.iter().filter(|kind| unsent.contains(kind));
                let kinds = Vec::from_iter(kinds.map(Kind::to_string));
                kinds.first()?;
                let kinds = some_of(&kinds, kinds.len());
                format!("no webhook takes {kinds}; run `install --policy-objects` again")
            }
        };
        Some(Fault {
            reason: "NotRegistered",
            message,
        })
    }
}
