//! Which nodes a pod can use, and what refuses it on each of the others.

use std::collections::BTreeMap;
use std::sync::Arc;

use super::constraints::Term;
use super::{Constraints, Effect, NodeIndex, NodeSet, Taint};
use crate::model::{Operator, Quantity, Requirement};

#[derive(Clone, Debug, PartialEq)]
pub enum Cause {
    NodeName(String),
    Selector(Requirement, &'static str),
    /// The nearest term of the required affinity fails on these expressions. With none, every term is empty.
    Affinity(Vec<Requirement>),
    /// No node of a pool can meet all of these, which are about one label.
    Contradiction(Vec<Requirement>),
    Cordon,
    Taint(Arc<Taint>),
    /// `most` is the largest allocatable among the nodes refused.
    Resource {
        name: String,
        requested: Quantity,
        most: Quantity,
    },
}

impl Cause {
    pub fn kind(&self) -> &'static str {
        match self {
            Self::NodeName(_) => "nodeName",
            Self::Selector(..) | Self::Contradiction(_) => "selector",
            Self::Affinity(_) => "affinity",
            Self::Cordon => "cordon",
            Self::Taint(_) => "taint",
            Self::Resource { .. } => "resource",
        }
    }

    /// The pod asks not to be on these nodes, as against being turned away by them.
    pub fn is_choice(&self) -> bool {
        matches!(
            self,
            Self::NodeName(_) | Self::Selector(..) | Self::Affinity(_) | Self::Contradiction(_)
        )
    }

    pub fn reason(&self) -> String {
        match self {
            Self::NodeName(name) => format!("nodeName is {name}"),
            Self::Selector(requirement, source) => format!("{source} needs {requirement}"),
            Self::Affinity(unmet) if unmet.is_empty() => {
                "node affinity needs a term that is not empty".to_owned()
            }
            Self::Affinity(unmet) => format!("node affinity needs {}", all_of(unmet)),
            Self::Contradiction(clash) => format!("no node can have both {}", all_of(clash)),
            Self::Cordon => "cordoned".to_owned(),
            Self::Taint(taint) => format!("taint {taint} is not tolerated"),
            Self::Resource {
                name,
                requested,
                most,
            } => {
                format!(
                    "requests {} {name}, and at most {} is allocatable",
                    requested.format(name),
                    most.format(name)
                )
            }
        }
    }

    /// The least change that lifts this refusal.
    pub fn remedy(&self) -> String {
        match self {
            Self::NodeName(_) => "remove nodeName".to_owned(),
            Self::Selector(requirement, source) => format!("drop {requirement} from {source}"),
            Self::Affinity(unmet) if unmet.is_empty() => {
                "remove the required node affinity".to_owned()
            }
            // Not "drop": a term that is left empty matches no node.
            Self::Affinity(unmet) => format!("widen {} in the node affinity", all_of(unmet)),
            Self::Contradiction(_) => "drop one of them".to_owned(),
            Self::Cordon => "uncordon the node".to_owned(),
            Self::Taint(taint) if taint.value.is_empty() => {
                format!(
                    "tolerate {{key: {}, operator: Exists, effect: {}}}",
                    taint.key,
                    taint.effect.name()
                )
            }
            Self::Taint(taint) => {
                format!(
                    "tolerate {{key: {}, value: {:?}, effect: {}}}",
                    taint.key,
                    taint.value,
                    taint.effect.name()
                )
            }
            Self::Resource {
                name,
                most: Quantity::ZERO,
                ..
            } if name == "pods" => "let the node allocate pods".to_owned(),
            Self::Resource {
                name,
                most: Quantity::ZERO,
                ..
            } => format!("request no {name}"),
            Self::Resource { name, most, .. } => {
                format!("request at most {} {name}", most.format(name))
            }
        }
    }

    /// The labels that the pod and the nodes disagree on.
    pub fn labels(&self) -> impl Iterator<Item = &str> {
        let unmet = match self {
            Self::Selector(requirement, _) => std::slice::from_ref(requirement),
            Self::Affinity(unmet) => unmet,
            _ => &[],
        };
        unmet
            .iter()
            .map(|requirement| requirement.key.as_str())
            .filter(|key| *key != "metadata.name")
    }

    /// The same cause, with its figures taken from just these nodes.
    pub fn among(&self, index: &NodeIndex, nodes: &NodeSet) -> Self {
        let Self::Resource {
            name, requested, ..
        } = self
        else {
            return self.clone();
        };
        Self::Resource {
            name: name.clone(),
            requested: *requested,
            most: index.sizes.most(name, *requested, nodes),
        }
    }
}

fn all_of(requirements: &[Requirement]) -> String {
    requirements
        .iter()
        .map(ToString::to_string)
        .collect::<Vec<_>>()
        .join(" and ")
}

#[derive(Debug)]
pub struct Answer {
    pub eligible: NodeSet,
    /// The pod's own choices first, then cordons and taints, then resources. A node may be in several.
    pub refusals: Vec<(Cause, Arc<NodeSet>)>,
}

impl Answer {
    pub(super) fn work_out(index: &NodeIndex, pod: &Constraints) -> Self {
        let mut answer = Self {
            eligible: index.all(),
            refusals: Vec::new(),
        };
        let others = |mut matching: NodeSet| {
            matching.toggle_range(..);
            Arc::new(matching)
        };
        if let Some(name) = &pod.node_name {
            answer.refuse(
                Cause::NodeName(name.clone()),
                others(index.with_name(&Requirement::equals("", name.clone()))),
            );
        }
        for (requirement, source) in &pod.selector {
            answer.refuse(
                Cause::Selector(requirement.clone(), source),
                others(index.with_label(requirement)),
            );
        }
        for (unmet, nodes) in pod
            .terms
            .iter()
            .flat_map(|terms| affinity_refusals(index, terms))
        {
            answer.refuse(Cause::Affinity(unmet), Arc::new(nodes));
        }
        answer.refuse_contradictions(index, pod);

        let tolerated = |taint: &Taint| {
            (pod.bound && taint.effect == Effect::NoSchedule)
                || pod
                    .tolerations
                    .iter()
                    .any(|toleration| toleration.tolerates(taint))
        };
        let cordon = Taint::cordon();
        if !tolerated(&cordon) {
            // The scheduler obeys `spec.unschedulable` even before its taint arrives.
            let mut nodes = NodeSet::clone(&index.cordoned);
            index
                .taints
                .get(&cordon)
                .inspect(|tainted| nodes.union_with(tainted));
            answer.refuse(Cause::Cordon, Arc::new(nodes));
        }
        for (taint, nodes) in index
            .taints
            .iter()
            .filter(|(taint, _)| ***taint != cordon && !tolerated(taint))
        {
            answer.refuse(Cause::Taint(taint.clone()), nodes.clone());
        }

        if let Some(requests) = &pod.requests {
            for (name, requested) in requests
                .0
                .iter()
                .map(|(name, amount)| (name.as_str(), *amount))
                .chain([("pods", Quantity::ONE)])
            {
                answer.refuse_too_small(index, name, requested);
            }
        }
        answer
    }

    fn refuse(&mut self, cause: Cause, nodes: Arc<NodeSet>) {
        if !nodes.is_clear() {
            self.eligible.difference_with(&nodes);
            self.refusals.push((cause, nodes));
        }
    }

    /// A pool may meet each demand on a label that it leaves open, and yet have no node that meets them all.
    fn refuse_contradictions(&mut self, index: &NodeIndex, pod: &Constraints) {
        let unconditional = [Term::default()];
        let terms = pod.terms.as_deref().unwrap_or(&unconditional);
        let is_open_to_pools = |term: &&Term| {
            pod.terms.is_none()
                || (**term != Term::default()
                    && term
                        .names
                        .iter()
                        .all(|name| name.operator == Operator::NotIn))
        };
        let mut refusals = BTreeMap::new();
        for (position, pool) in index
            .pool_positions()
            .filter(|(position, _)| self.eligible.contains(*position))
        {
            let unmet = |term: &Term| -> Option<Vec<Requirement>> {
                let all = || {
                    pod.selector
                        .iter()
                        .map(|(requirement, _)| requirement)
                        .chain(&term.labels)
                };
                all().find_map(|one| {
                    let together: Vec<_> = all().filter(|other| other.key == one.key).collect();
                    (!pool.may_satisfy(&one.key, &together))
                        .then(|| together.into_iter().cloned().collect())
                })
            };
            let each: Option<Vec<_>> = terms.iter().filter(is_open_to_pools).map(unmet).collect();
            if let Some(clash) = each.and_then(|each| each.into_iter().max_by_key(Vec::len)) {
                refusals
                    .entry(all_of(&clash))
                    .or_insert_with(|| (clash, index.none()))
                    .1
                    .insert(position);
            }
        }
        refusals
            .into_values()
            .for_each(|(clash, pools)| self.refuse(Cause::Contradiction(clash), Arc::new(pools)));
    }

    fn refuse_too_small(&mut self, index: &NodeIndex, name: &str, requested: Quantity) {
        let nodes = index.sizes.too_small(name, requested);
        let most = index.sizes.most(name, requested, &nodes);
        self.refuse(
            Cause::Resource {
                name: name.to_owned(),
                requested,
                most,
            },
            Arc::new(nodes),
        );
    }

    /// The answer if nothing but the pod's own choices counted.
    pub fn by_choice(&self, index: &NodeIndex) -> Self {
        let refusals = self
            .refusals
            .iter()
            .filter(|(cause, _)| cause.is_choice())
            .cloned()
            .collect();
        Self {
            eligible: self.passing(index, Cause::is_choice),
            refusals,
        }
    }

    /// The nodes that none of the picked causes refuses.
    pub fn passing(&self, index: &NodeIndex, picked: impl Fn(&Cause) -> bool) -> NodeSet {
        let mut nodes = index.all();
        self.refusals
            .iter()
            .filter(|(cause, _)| picked(cause))
            .for_each(|(_, refused)| nodes.difference_with(refused));
        nodes
    }

    /// The refused nodes of `among`, grouped by all that refuses them. Those nearest to being admitted come first.
    pub fn groups(&self, index: &NodeIndex, among: &NodeSet) -> Vec<(Vec<Cause>, NodeSet)> {
        let mut causes_of = vec![Vec::new(); index.nodes().len()];
        for (number, (_, nodes)) in self.refusals.iter().enumerate() {
            nodes
                .intersection(among)
                .for_each(|node| causes_of[node].push(number));
        }
        let mut groups = BTreeMap::<_, NodeSet>::new();
        for (node, causes) in causes_of
            .iter()
            .enumerate()
            .filter(|(_, causes)| !causes.is_empty())
        {
            groups
                .entry((causes.len(), causes))
                .or_insert_with(|| index.none())
                .insert(node);
        }
        let causes = |numbers: &[usize], nodes: &NodeSet| {
            numbers
                .iter()
                .map(|number| self.refusals[*number].0.among(index, nodes))
                .collect()
        };
        groups
            .into_iter()
            .map(|((_, numbers), nodes)| (causes(numbers, &nodes), nodes))
            .collect()
    }
}

/// The nodes that match no term, by what they lack of the term that they come nearest to.
fn affinity_refusals(index: &NodeIndex, terms: &[Term]) -> Vec<(Vec<Requirement>, NodeSet)> {
    let checks = |term: &Term| -> Vec<(Requirement, NodeSet)> {
        let labels = term
            .labels
            .iter()
            .map(|label| (label.clone(), index.with_label(label)));
        labels
            .chain(
                term.names
                    .iter()
                    .map(|name| (name.clone(), index.with_name(name))),
            )
            .collect()
    };
    let terms: Vec<_> = terms
        .iter()
        .map(checks)
        .filter(|checks| !checks.is_empty())
        .collect();
    let mut refused = index.all();
    for checks in &terms {
        let mut matching = index.all();
        checks
            .iter()
            .for_each(|(_, nodes)| matching.intersect_with(nodes));
        refused.difference_with(&matching);
    }
    // Split the refused nodes by each check, so that the rest is done once for each kind of node.
    let mut alike = vec![refused];
    for (_, matching) in terms.iter().flatten() {
        let halves = |nodes: NodeSet| {
            let passing = &nodes & matching;
            [&nodes ^ &passing, passing]
        };
        alike = alike
            .into_iter()
            .flat_map(halves)
            .filter(|nodes| !nodes.is_clear())
            .collect();
    }
    let mut refusals = BTreeMap::new();
    for nodes in alike {
        let Some(example) = nodes.minimum() else {
            continue;
        };
        let unmet = |checks: &Vec<(Requirement, NodeSet)>| -> Vec<Requirement> {
            checks
                .iter()
                .filter(|(_, nodes)| !nodes.contains(example))
                .map(|(unmet, _)| unmet.clone())
                .collect()
        };
        let nearest = terms
            .iter()
            .map(unmet)
            .min_by_key(Vec::len)
            .unwrap_or_default();
        refusals
            .entry(all_of(&nearest))
            .or_insert_with(|| (nearest, index.none()))
            .1
            .union_with(&nodes);
    }
    refusals.into_values().collect()
}
