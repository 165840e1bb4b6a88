//! Nodes by label, taint and size, so that a constraint is answered for all of them at once.

use std::collections::{BTreeMap, HashMap};
use std::sync::{Arc, Mutex, OnceLock, PoisonError};

use super::size::Sizes;
use super::{Answer, Constraints, Effect, Node, Stay, Taint, Toleration, stay};
use crate::model::text::some_of;
use crate::model::value::array;
use crate::model::{Fields, Operator, Requirement, Value};

/// Positions in a [`NodeIndex`].
pub type NodeSet = fixedbitset::FixedBitSet;

/// Past this many remembered answers, all are forgotten, which bounds a webhook's memory.
const REMEMBERED_ANSWERS: usize = 2048;

#[derive(Debug, Default)]
pub struct NodeIndex {
    /// Real nodes by name, then pools by name.
    nodes: Vec<Node>,
    first_pool: usize,
    labels: HashMap<String, BTreeMap<String, Vec<usize>>>,
    pub(super) taints: BTreeMap<Arc<Taint>, Arc<NodeSet>>,
    pub(super) sizes: Sizes,
    pub(super) cordoned: Arc<NodeSet>,
    taint_values: OnceLock<Value>,
    answers: Mutex<HashMap<Constraints, Arc<Answer>>>,
}

impl NodeIndex {
    pub fn new(mut nodes: Vec<Node>) -> Self {
        nodes.sort_by(|a, b| (a.is_pool(), &a.name).cmp(&(b.is_pool(), &b.name)));
        let none = NodeSet::with_capacity(nodes.len());
        let mut labels = HashMap::<String, BTreeMap<String, Vec<usize>>>::new();
        let mut taints = BTreeMap::<&Taint, NodeSet>::new();
        let mut cordoned = none.clone();
        for (position, node) in nodes.iter().enumerate() {
            for (key, value) in node.labels.entries() {
                labels
                    .entry(key.to_owned())
                    .or_default()
                    .entry(value.spelling())
                    .or_default()
                    .push(position);
            }
            for taint in node
                .taints
                .iter()
                .filter(|taint| taint.effect.keeps_pods_off())
            {
                taints
                    .entry(taint)
                    .or_insert_with(|| none.clone())
                    .insert(position);
            }
            cordoned.set(position, node.cordoned);
        }
        Self {
            first_pool: nodes.partition_point(|node| !node.is_pool()),
            labels,
            taints: taints
                .into_iter()
                .map(|(taint, set)| (Arc::new(taint.clone()), Arc::new(set)))
                .collect(),
            sizes: Sizes::of(&nodes),
            cordoned: Arc::new(cordoned),
            taint_values: OnceLock::new(),
            answers: Mutex::default(),
            nodes,
        }
    }

    pub fn nodes(&self) -> &[Node] {
        &self.nodes
    }

    pub fn pools(&self) -> &[Node] {
        &self.nodes[self.first_pool..]
    }

    pub(super) fn pool_positions(&self) -> impl Iterator<Item = (usize, &Node)> {
        (self.first_pool..).zip(self.pools())
    }

    pub fn has_label(&self, key: &str) -> bool {
        self.labels.contains_key(key)
    }

    /// The taints that keep pods off some node.
    pub fn taint_values(&self) -> &Value {
        self.taint_values
            .get_or_init(|| array(self.taints.keys().map(|taint| taint.to_value())))
    }

    pub fn position(&self, name: &str) -> Option<usize> {
        self.nodes[..self.first_pool]
            .binary_search_by(|node| node.name.as_str().cmp(name))
            .ok()
    }

    pub fn none(&self) -> NodeSet {
        NodeSet::with_capacity(self.nodes.len())
    }

    pub fn all(&self) -> NodeSet {
        let mut all = self.none();
        all.insert_range(..);
        all
    }

    /// Each distinct placement is worked out once.
    pub fn answer(&self, constraints: &Constraints) -> Arc<Answer> {
        let answers = || self.answers.lock().unwrap_or_else(PoisonError::into_inner);
        if let Some(known) = answers().get(constraints) {
            return known.clone();
        }
        let answer = Arc::new(Answer::work_out(self, constraints));
        let mut answers = answers();
        if answers.len() >= REMEMBERED_ANSWERS {
            answers.clear();
        }
        answers.insert(constraints.clone(), answer.clone());
        answer
    }

    pub fn with_label(&self, requirement: &Requirement) -> NodeSet {
        let unlabelled_match = requirement.accepts(None);
        let mut set = if unlabelled_match {
            self.all()
        } else {
            self.none()
        };
        if let Some(values) = self.labels.get(&requirement.key) {
            let mut flip = |members: &Vec<usize>| {
                members
                    .iter()
                    .for_each(|member| set.set(*member, !unlabelled_match))
            };
            match requirement.operator {
                Operator::In | Operator::NotIn => requirement
                    .values
                    .iter()
                    .filter_map(|value| values.get(value))
                    .for_each(flip),
                _ => values
                    .iter()
                    .filter(|(value, _)| requirement.accepts(Some(value)) != unlabelled_match)
                    .for_each(|(_, members)| flip(members)),
            }
        }
        for (position, pool) in self.pool_positions() {
            set.set(position, pool.may_satisfy(&requirement.key, &[requirement]));
        }
        set
    }

    /// A pool has no name that a pod could ask for, and every name that it could avoid.
    pub(super) fn with_name(&self, requirement: &Requirement) -> NodeSet {
        let avoids = requirement.operator == Operator::NotIn;
        let mut set = if avoids { self.all() } else { self.none() };
        if avoids || requirement.operator == Operator::In {
            requirement
                .values
                .iter()
                .filter_map(|name| self.position(name))
                .for_each(|position| set.set(position, !avoids));
        }
        set
    }

    /// The values of a label on these nodes.
    pub fn values<'a>(&'a self, key: &str, among: &'a NodeSet) -> impl Iterator<Item = &'a str> {
        let values = self.labels.get(key).into_iter().flatten();
        values
            .filter(|(_, members)| members.iter().any(|member| among.contains(*member)))
            .map(|(value, _)| value.as_str())
    }

    pub fn has_pool(&self, set: &NodeSet) -> bool {
        set.contains_any_in_range(self.first_pool..)
    }

    pub fn nodes_and_pools(&self, set: &NodeSet) -> (usize, usize) {
        (
            set.count_ones(..self.first_pool),
            set.count_ones(self.first_pool..),
        )
    }

    pub fn names<'a>(&'a self, set: &NodeSet) -> impl Iterator<Item = &'a str> {
        set.ones()
            .map(|position| self.nodes[position].name.as_str())
    }

    /// The nodes that have each NoExecute taint which these tolerations bear only for a time, with its seconds.
    pub fn timed_stays<'a>(
        &'a self,
        tolerations: &'a [Toleration],
    ) -> impl Iterator<Item = (&'a Taint, i64, &'a NodeSet)> {
        self.taints.iter().filter_map(|(taint, nodes)| {
            match (taint.effect, stay(tolerations, taint)) {
                (Effect::NoExecute, Stay::Seconds(seconds)) => Some((&**taint, seconds, &**nodes)),
                _ => None,
            }
        })
    }

    /// `n1, n2, n3 and 40 more`.
    pub fn describe(&self, set: &NodeSet) -> String {
        some_of(self.names(set), set.count_ones(..))
    }
}
