//! Nodes by label, taint and allocatable, so that a constraint is checked for all of them at once.
//! An index never changes once it is built, so its answers can be cached.

use std::collections::{BTreeMap, HashMap};
use std::sync::{Arc, Mutex, OnceLock, PoisonError};

use super::allocatable::AllocatableIndex;
use super::answer::AnswerCache;
use super::node::Node;
use super::node_set::{NodeSet, complement};
use super::taint::{Effect, Taint};
use super::toleration::{Stay, Toleration, stay};
use super::topology::{Domain, Topology};
use crate::model::text::some_of;
use crate::model::value::{array, object};
use crate::model::{Fields, Operator, Requirement, Value};

/// For each value of one label, the positions of the nodes that have that value.
type NodesByValue = BTreeMap<String, Vec<usize>>;

/// The Nodes and pools of a cluster. A [`NodeSet`] refers to them by position.
#[derive(Debug, Default)]
pub struct NodeIndex {
    /// Real nodes by name, then pools by name.
    nodes: Vec<Node>,
    first_pool: usize,
    positions: HashMap<String, usize>,
    labels: HashMap<String, NodesByValue>,
    /// Only the taints that keep pods off, so none with the effect PreferNoSchedule.
    pub(super) taints: BTreeMap<Arc<Taint>, Arc<NodeSet>>,
    pub(super) allocatable: AllocatableIndex,
    /// The nodes that have `spec.unschedulable`.
    pub(super) cordoned: NodeSet,
    taint_values: OnceLock<Value>,
    taints_by_key: OnceLock<Value>,
    topologies: Mutex<HashMap<String, Arc<Topology>>>,
    pub(super) answers: AnswerCache,
}

/// Nodes that evict a pod once its toleration of their NoExecute taint runs out.
pub struct TimedEviction<'a> {
    pub taint: &'a Taint,
    pub seconds: i64,
    pub nodes: &'a NodeSet,
}

impl NodeIndex {
    /// Indexes Nodes and pools, which may come in any order.
    pub fn new(mut nodes: Vec<Node>) -> Self {
        nodes.sort_by(|a, b| (a.is_pool(), &a.name).cmp(&(b.is_pool(), &b.name)));
        let mut cordoned = NodeSet::with_capacity(nodes.len());
        let mut positions = HashMap::new();
        for (position, node) in nodes.iter().enumerate() {
            cordoned.set(position, node.cordoned);
            if !node.is_pool() {
                positions.insert(node.name.clone(), position);
            }
        }
        Self {
            first_pool: nodes.partition_point(|node| !node.is_pool()),
            labels: index_labels(&nodes),
            taints: index_taints(&nodes),
            allocatable: AllocatableIndex::new(&nodes),
            cordoned,
            positions,
            taint_values: OnceLock::new(),
            taints_by_key: OnceLock::new(),
            topologies: Mutex::default(),
            answers: AnswerCache::default(),
            nodes,
        }
    }

    /// Every Node and pool, in the order of their positions.
    pub fn nodes(&self) -> &[Node] {
        &self.nodes
    }

    /// The Nodes without the pools. They have the first positions.
    pub fn real_nodes(&self) -> &[Node] {
        &self.nodes[..self.first_pool]
    }

    /// The pools, which stand for nodes that may not exist yet.
    pub fn pools(&self) -> &[Node] {
        &self.nodes[self.first_pool..]
    }

    pub(super) fn pool_positions(&self) -> impl Iterator<Item = (usize, &Node)> {
        (self.first_pool..).zip(self.pools())
    }

    /// Whether any Node or pool has this label.
    pub fn has_label(&self, key: &str) -> bool {
        self.labels.contains_key(key)
    }

    /// The taints that keep pods off some node, as an array for policies.
    pub fn taint_values(&self) -> &Value {
        self.taint_values
            .get_or_init(|| array(self.taints.keys().map(|taint| taint.to_value())))
    }

    /// The same, as an array for each key.
    pub fn taints_by_key(&self) -> &Value {
        self.taints_by_key.get_or_init(|| {
            let taints = self.taint_values().items();
            let runs = taints.chunk_by(|one, next| one.field("key") == next.field("key"));
            object(runs.map(|run| (run[0].field("key").str(), array(run.to_vec()))))
        })
    }

    /// The position of the Node with this name. Pools are not found.
    pub fn position(&self, name: &str) -> Option<usize> {
        self.positions.get(name).copied()
    }

    /// The positions of the Nodes, without those of the pools.
    pub(super) fn all_real(&self) -> NodeSet {
        let mut nodes = self.none();
        nodes.insert_range(..self.first_pool);
        nodes
    }

    /// The empty set.
    pub fn none(&self) -> NodeSet {
        NodeSet::with_capacity(self.nodes.len())
    }

    /// The set of all Nodes and pools.
    pub fn all(&self) -> NodeSet {
        let mut all = self.none();
        all.insert_range(..);
        all
    }

    /// The Nodes whose labels meet a requirement, and the pools that could have such a node.
    pub fn with_label(&self, requirement: &Requirement) -> NodeSet {
        // Start from the result for a node without the label, and toggle the nodes that differ.
        let unlabelled_match = requirement.accepts(None);
        let mut set = if unlabelled_match {
            self.all()
        } else {
            self.none()
        };
        if let Some(nodes_by_value) = self.labels.get(&requirement.key) {
            if matches!(requirement.operator, Operator::In | Operator::NotIn) {
                // A label may have a value for each node, so only the listed ones are visited.
                for value in &requirement.values {
                    if let Some(nodes) = nodes_by_value.get(value) {
                        set_each(&mut set, nodes, !unlabelled_match);
                    }
                }
            } else {
                for (value, nodes) in nodes_by_value {
                    if requirement.accepts(Some(value)) != unlabelled_match {
                        set_each(&mut set, nodes, !unlabelled_match);
                    }
                }
            }
        }
        self.set_pools(&mut set, requirement);
        set
    }

    /// The nodes whose names meet a requirement. A pool's nodes have no names yet, so a pool never
    /// matches `In` and always matches `NotIn`.
    pub(super) fn with_name(&self, requirement: &Requirement) -> NodeSet {
        let mut set = match requirement.operator {
            Operator::In => self.none(),
            Operator::NotIn => self.all(),
            _ => return self.none(),
        };
        for name in &requirement.values {
            if let Some(position) = self.position(name) {
                set.set(position, requirement.operator == Operator::In);
            }
        }
        set
    }

    /// The Node with this name, or the empty set.
    pub(super) fn named(&self, name: &str) -> NodeSet {
        let mut set = self.none();
        set.extend(self.position(name));
        set
    }

    /// The Nodes by their value of a label.
    pub fn topology(&self, key: &str) -> Arc<Topology> {
        // A pod may name any key, and only those that nodes have are worth remembering.
        let Some(nodes_by_value) = self.labels.get(key) else {
            return Arc::new(Topology::new(key, NodesByValue::new(), self.nodes.len()));
        };
        let mut topologies = self
            .topologies
            .lock()
            .unwrap_or_else(PoisonError::into_inner);
        let topology = topologies.entry(key.to_owned()).or_insert_with(|| {
            let mut without_pools = nodes_by_value.clone();
            without_pools.retain(|_, nodes| {
                nodes.retain(|node| *node < self.first_pool);
                !nodes.is_empty()
            });
            Arc::new(Topology::new(key, without_pools, self.nodes.len()))
        });
        topology.clone()
    }

    /// The Nodes that are `In`, or `NotIn`, some domains, and the pools that could have one.
    pub(super) fn by_domain(&self, topology: &Topology, how: Operator, of: &[Domain]) -> NodeSet {
        let inside = topology.nodes_in(of.iter().copied());
        let mut set = if how == Operator::In {
            inside
        } else {
            complement(inside)
        };
        if !self.pools().is_empty() {
            let values = of.iter().map(|domain| topology.value(*domain));
            self.set_pools(&mut set, &Requirement::new(&topology.key, how, values));
        }
        set
    }

    fn set_pools(&self, set: &mut NodeSet, requirement: &Requirement) {
        for (position, pool) in self.pool_positions() {
            set.set(position, pool.may_satisfy(&requirement.key, &[requirement]));
        }
    }

    /// The distinct values of a label on these nodes.
    pub fn values<'a>(&'a self, key: &str, among: &'a NodeSet) -> impl Iterator<Item = &'a str> {
        let nodes_by_value = self.labels.get(key).into_iter().flatten();
        nodes_by_value
            .filter(|(_, nodes)| nodes.iter().any(|node| among.contains(*node)))
            .map(|(value, _)| value.as_str())
    }

    /// Whether the set holds any pool.
    pub fn has_pool(&self, set: &NodeSet) -> bool {
        set.contains_any_in_range(self.first_pool..)
    }

    /// How many Nodes the set holds, without its pools.
    pub fn count_nodes(&self, set: &NodeSet) -> usize {
        set.count_ones(..self.first_pool)
    }

    /// How many pools the set holds.
    pub fn count_pools(&self, set: &NodeSet) -> usize {
        set.count_ones(self.first_pool..)
    }

    /// The names of the set's Nodes, and then of its pools.
    pub fn names<'a>(&'a self, set: &NodeSet) -> impl Iterator<Item = &'a str> {
        set.ones()
            .map(|position| self.nodes[position].name.as_str())
    }

    /// Names a set briefly, as in `n1, n2, n3 and 40 more`.
    pub fn describe(&self, set: &NodeSet) -> String {
        some_of(self.names(set), set.count_ones(..))
    }

    /// One eviction for each NoExecute taint that these tolerations bear only for a time.
    pub fn timed_evictions(&self, tolerations: &[Toleration]) -> Vec<TimedEviction<'_>> {
        let mut evictions = Vec::new();
        for (taint, nodes) in &self.taints {
            if taint.effect == Effect::NoExecute
                && let Stay::Seconds(seconds) = stay(tolerations, taint)
            {
                evictions.push(TimedEviction {
                    taint,
                    seconds,
                    nodes,
                });
            }
        }
        evictions
    }
}

fn index_labels(nodes: &[Node]) -> HashMap<String, NodesByValue> {
    let mut labels = HashMap::<String, NodesByValue>::new();
    for (position, node) in nodes.iter().enumerate() {
        for (key, value) in node.labels.entries() {
            let by_value = labels.entry(key.to_owned()).or_default();
            by_value.entry(value.spelling()).or_default().push(position);
        }
    }
    labels
}

fn index_taints(nodes: &[Node]) -> BTreeMap<Arc<Taint>, Arc<NodeSet>> {
    let mut taints = BTreeMap::<&Taint, NodeSet>::new();
    for (position, node) in nodes.iter().enumerate() {
        for taint in &node.taints {
            if taint.effect.keeps_pods_off() {
                taints
                    .entry(taint)
                    .or_insert_with(|| NodeSet::with_capacity(nodes.len()))
                    .insert(position);
            }
        }
    }
    taints
        .into_iter()
        .map(|(taint, set)| (Arc::new(taint.clone()), Arc::new(set)))
        .collect()
}

fn set_each(set: &mut NodeSet, positions: &[usize], is_member: bool) {
    for position in positions {
        set.set(*position, is_member);
    }
}
