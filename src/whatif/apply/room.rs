//! Whether the pods that manifests bring will fit, and whether their rollouts can begin.

use std::collections::{BTreeMap, BTreeSet};

use crate::engine::{Placer, Replica, ordinal_of, ordinals, replicas_of};
use crate::model::{Fields, Identity, Value};
use crate::placement::scheduler::{Batch, HangsOn, Outlook, Pod, PodId, Verdict};
use crate::report::forecast::Replicas;
use crate::whatif::cluster::{Cluster, Workload};
use crate::whatif::replacements::describe_shortfall;

/// Beyond this many replicas, a StatefulSet's claims are taken to be new.
const MOST_ORDINALS: usize = 1000;

#[derive(Default)]
pub struct Room {
    pub replicas: BTreeMap<Identity, Replicas>,
    /// Why a rollout's first pod gets no node.
    pub stalls: BTreeMap<Identity, String>,
    pub shortfall: Option<String>,
    pub unmodelled: Vec<&'static str>,
}

/// An applied workload, with the pods that it has.
struct Rollout<'a> {
    cluster: &'a Cluster<'a>,
    workload: &'a Workload,
    bound: Vec<PodId>,
    /// Its pods ask for something else than before, so all of them have to be placed anew.
    is_placed_anew: bool,
}

pub fn foresee(before: &Placer, cluster: &Cluster, applied: &BTreeSet<Identity>) -> Room {
    let mut room = Room::default();
    let mut batches = Vec::new();
    let mut owners = Vec::new();
    let mut renewed = BTreeSet::new();
    for (identity, workload) in &cluster.workloads {
        if !applied.contains(identity) {
            continue;
        }
        let rollout = Rollout::new(before, cluster, workload);
        if let Some(cause) = rollout.stall() {
            room.stalls.insert(identity.clone(), cause);
        }
        if let Some(replicas) = rollout.daemon_pods() {
            room.replicas.insert(identity.clone(), replicas);
        }
        for batch in rollout.batches(before) {
            renewed.insert(identity);
            owners.push(identity);
            batches.push(batch);
        }
    }
    // The Pending pods of these workloads are among their new ones.
    for background in &cluster.background {
        let owner = background.workload.as_ref().map(Identity::of);
        if owner.is_none_or(|owner| !renewed.contains(&owner)) {
            batches.push(background.batch.clone());
        }
    }

    let scheduler = &cluster.now.scheduler;
    let prospects = scheduler.forecast(&batches);
    let mut unmodelled = BTreeSet::new();
    for ((owner, batch), outlook) in owners.into_iter().zip(&batches).zip(&prospects.outlooks) {
        add(room.replicas.entry(owner.clone()).or_default(), outlook);
        unmodelled.extend(&batch.pod.unmodelled);
        if scheduler.may_preempt_for(batch, outlook) {
            unmodelled.insert("preemption");
        }
    }
    room.shortfall = prospects.shortfall.as_ref().map(describe_shortfall);
    room.unmodelled = unmodelled.into_iter().collect();
    room
}

fn add(replicas: &mut Replicas, outlook: &Outlook) {
    replicas.new += outlook.count;
    replicas.sure += outlook.sure;
    replicas.pending += outlook.pending();
    if outlook.sure < outlook.count
        && let Verdict::Unsure(hangs_on) = outlook.verdict(outlook.sure)
    {
        replicas.hangs_on = Some(hangs_on);
    }
    if outlook.most < outlook.count {
        replicas.cause = Some(outlook.obstacle.clone());
    }
}

impl<'a> Rollout<'a> {
    fn new(before: &Placer, cluster: &'a Cluster, workload: &'a Workload) -> Self {
        let pod = cluster.placer.new_pod(&workload.object, Replica::default());
        let stored = before.stored_form_of(&workload.object);
        let old_pod = stored.map(|stored| before.new_pod(&stored, Replica::default()));
        Self {
            bound: cluster.now.pods_of(&workload.object),
            is_placed_anew: old_pod.is_none_or(|old| !old.is_placed_like(&pod)),
            cluster,
            workload,
        }
    }

    /// The pods that need a node: all if their placement has changed, or else the added replicas.
    fn batches(&self, before: &Placer) -> Vec<Batch> {
        let object = &self.workload.object;
        let wanted = replicas_of(object).unwrap_or(0);
        let stored = before.stored_form_of(object);
        let has_grown = stored.is_none_or(|stored| replicas_of(&stored).unwrap_or(0) < wanted);
        let count = match (self.is_placed_anew, has_grown) {
            (true, _) => wanted,
            (false, true) => wanted.saturating_sub(self.bound.len()),
            (false, false) => 0,
        };
        if count == 0 {
            return Vec::new();
        }
        let mut batches = self.replicas_with_volumes();
        batches.truncate(count);
        let beyond_all = ordinals(object).end;
        let rest = Batch::new(self.pod(Some(beyond_all)), count - batches.len());
        batches.extend(Some(rest).filter(|rest| rest.count > 0));
        if self.is_placed_anew {
            batches[0].predecessors.clone_from(&self.bound);
        }
        batches
    }

    /// The replicas of a StatefulSet that need a node, and whose volumes exist.
    fn replicas_with_volumes(&self) -> Vec<Batch> {
        let object = &self.workload.object;
        if object.at(&["spec", "volumeClaimTemplates"]).is_absent() {
            return Vec::new();
        }
        let occupancy = self.cluster.now.scheduler.occupancy();
        let staying = self.bound.iter().filter(|_| !self.is_placed_anew);
        let staying: BTreeSet<_> = staying
            .map(|it| ordinal_of(occupancy.object(*it)))
            .collect();
        ordinals(object)
            .take(MOST_ORDINALS)
            .filter(|ordinal| !staying.contains(&Some(*ordinal)))
            .map(|ordinal| self.pod(Some(ordinal)))
            .filter(|pod| pod.claims.iter().any(|claim| claim.is_bound()))
            .map(|pod| Batch::new(pod, 1))
            .collect()
    }

    fn pod(&self, ordinal: Option<i64>) -> Pod {
        let occupancy = self.cluster.now.scheduler.occupancy();
        let sibling = self.bound.first().filter(|_| !self.is_placed_anew);
        let replica = Replica {
            sibling: sibling.map(|pod| occupancy.object(*pod)),
            ordinal,
        };
        let mut pod = self.cluster.placer.new_pod(&self.workload.object, replica);
        if !self.cluster.now.knows_pods {
            pod.unmodelled
                .push("the Pods of workloads, which the inventory lacks");
        }
        pod
    }

    /// Any change to the template starts a rollout, and a snapshot does not keep all of it. So this
    /// is asked whether or not the manifest is seen to differ.
    fn stall(&self) -> Option<String> {
        let object = &self.workload.object;
        if self.bound.is_empty() || !must_surge_first(object) {
            return None;
        }
        let surge = Batch::new(self.cluster.placer.new_pod(object, Replica::default()), 1);
        let outlook = self
            .cluster
            .now
            .scheduler
            .forecast(&[surge])
            .outlooks
            .pop()?;
        (outlook.pending() > 0).then_some(outlook.obstacle)
    }

    /// A DaemonSet's pod has to fit on each of its nodes, in place of the old one.
    fn daemon_pods(&self) -> Option<Replicas> {
        if !self.workload.daemon || !self.is_placed_anew {
            return None;
        }
        let mut scheduler = self.cluster.now.scheduler.clone();
        for old in &self.bound {
            scheduler.remove_pod(*old);
        }
        let pod = self.pod(None);
        let index = scheduler.nodes();
        let wanted = &self.workload.answer.eligible;
        let mut answer = scheduler.answer(&pod);
        answer.keep_only(wanted);

        let new = index.count_nodes(wanted);
        let refused = new - index.count_nodes(&answer.eligible);
        let may_preempt = scheduler.could_preempt(&pod, &answer);
        let is_modelled = pod.unmodelled.is_empty();
        let hangs_on = if may_preempt {
            Some(HangsOn::Preemption)
        } else if is_modelled {
            None
        } else {
            Some(HangsOn::Unmodelled)
        };
        Some(Replicas {
            sure: if is_modelled { new - refused } else { 0 },
            pending: if may_preempt { 0 } else { refused },
            hangs_on,
            cause: (refused > 0).then(|| scheduler.summary(&answer)),
            new,
        })
    }
}

/// Whether a Deployment may stop no old pod until a new one is ready. `maxUnavailable` rounds down.
fn must_surge_first(workload: &Value) -> bool {
    let strategy = workload.at(&["spec", "strategy"]);
    let replicas = replicas_of(workload).unwrap_or(0);
    let surge = strategy.at(&["rollingUpdate", "maxSurge"]).spelling();
    let unavailable = strategy.at(&["rollingUpdate", "maxUnavailable"]).spelling();
    let allows_one = match unavailable.strip_suffix('%') {
        Some(percent) => percent
            .parse::<usize>()
            .is_ok_and(|it| it.saturating_mul(replicas) >= 100),
        None if unavailable.is_empty() => 25 * replicas >= 100,
        None => unavailable != "0",
    };
    workload.field("kind").str() == "Deployment"
        && strategy.field("type").str() != "Recreate"
        && replicas > 0
        && !allows_one
        && !matches!(surge.as_str(), "0" | "0%")
}
