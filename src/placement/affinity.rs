//! Which nodes fail a required node affinity, and on which of its expressions.

use std::collections::BTreeMap;

use super::cause::all_of;
use super::constraints::{Constraints, NodeSelectorTerm};
use super::index::NodeIndex;
use super::node::Node;
use super::node_set::NodeSet;
use crate::model::{Operator, Requirement};

/// Requirements, and the nodes that fail on them.
pub(super) struct Mismatch {
    pub requirements: Vec<Requirement>,
    pub nodes: NodeSet,
}

/// Mismatches in the order of their requirements' text, with one for each text.
#[derive(Default)]
struct Mismatches(BTreeMap<String, Mismatch>);

impl Mismatches {
    /// The set that collects the nodes which fail on these requirements.
    fn nodes_failing(&mut self, requirements: Vec<Requirement>, index: &NodeIndex) -> &mut NodeSet {
        let entry = self.0.entry(all_of(&requirements));
        let mismatch = entry.or_insert_with(|| Mismatch {
            requirements,
            nodes: index.none(),
        });
        &mut mismatch.nodes
    }

    fn into_vec(self) -> Vec<Mismatch> {
        self.0.into_values().collect()
    }
}

/// One expression of a term, with the nodes that match it.
struct MatchedExpression<'a> {
    requirement: &'a Requirement,
    nodes: NodeSet,
}

/// The nodes that match no term, grouped by what they lack of the term that they come nearest to.
pub(super) fn mismatches(index: &NodeIndex, terms: &[NodeSelectorTerm]) -> Vec<Mismatch> {
    let terms: Vec<_> = terms
        .iter()
        .filter(|term| !term.is_empty())
        .map(|term| match_expressions(index, term))
        .collect();

    let mut refused = index.all();
    for term in &terms {
        let mut matching = index.all();
        for expression in term {
            matching.intersect_with(&expression.nodes);
        }
        refused.difference_with(&matching);
    }

    let mut mismatches = Mismatches::default();
    for nodes in split_by_expressions(refused, &terms) {
        let Some(example) = nodes.minimum() else {
            continue;
        };
        let nearest = terms
            .iter()
            .map(|term| unmet_by(example, term))
            .min_by_key(Vec::len)
            .unwrap_or_default();
        mismatches.nodes_failing(nearest, index).union_with(&nodes);
    }
    mismatches.into_vec()
}

fn match_expressions<'a>(
    index: &NodeIndex,
    term: &'a NodeSelectorTerm,
) -> Vec<MatchedExpression<'a>> {
    let mut expressions = Vec::new();
    for requirement in &term.match_expressions {
        let nodes = index.with_label(requirement);
        expressions.push(MatchedExpression { requirement, nodes });
    }
    for requirement in &term.match_fields {
        let nodes = index.with_name(requirement);
        expressions.push(MatchedExpression { requirement, nodes });
    }
    expressions
}

/// Splits nodes into classes whose members match the same expressions. One member can then stand
/// for its class, so the work that follows does not grow with the cluster.
fn split_by_expressions(nodes: NodeSet, terms: &[Vec<MatchedExpression>]) -> Vec<NodeSet> {
    let mut classes = vec![nodes];
    for expression in terms.iter().flatten() {
        for class in std::mem::take(&mut classes) {
            let passing = &class & &expression.nodes;
            let failing = &class ^ &passing;
            classes.extend([failing, passing]);
        }
        classes.retain(|class| !class.is_clear());
    }
    classes
}

fn unmet_by(node: usize, term: &[MatchedExpression]) -> Vec<Requirement> {
    term.iter()
        .filter(|expression| !expression.nodes.contains(node))
        .map(|expression| expression.requirement.clone())
        .collect()
}

/// The pools of `among` for which the pod's requirements on one label contradict each other.
///
/// A pool that leaves a label open may meet each requirement on that label with a different node,
/// and yet have no node that meets them all.
pub(super) fn contradictions(
    index: &NodeIndex,
    pod: &Constraints,
    among: &NodeSet,
) -> Vec<Mismatch> {
    let mut mismatches = Mismatches::default();
    for (position, pool) in index.pool_positions() {
        if among.contains(position)
            && let Some(clash) = contradiction(pool, pod)
        {
            mismatches.nodes_failing(clash, index).insert(position);
        }
    }
    mismatches.into_vec()
}

/// Terms are alternatives, so there is a contradiction only if each term that a pool could match
/// has one. The longest is returned.
fn contradiction(pool: &Node, pod: &Constraints) -> Option<Vec<Requirement>> {
    let Some(terms) = &pod.required_affinity else {
        return contradiction_with(pool, pod, &[]);
    };
    let mut clashes = Vec::new();
    for term in terms.iter().filter(|term| can_match_a_pool(term)) {
        clashes.push(contradiction_with(pool, pod, &term.match_expressions)?);
    }
    clashes.into_iter().max_by_key(Vec::len)
}

/// A pool's nodes have no names yet, so a term can only avoid names.
fn can_match_a_pool(term: &NodeSelectorTerm) -> bool {
    let mut fields = term.match_fields.iter();
    !term.is_empty() && fields.all(|field| field.operator == Operator::NotIn)
}

/// The requirements on the first label for which no node of the pool meets both the pod's node
/// selector and these expressions.
fn contradiction_with(
    pool: &Node,
    pod: &Constraints,
    expressions: &[Requirement],
) -> Option<Vec<Requirement>> {
    let selector = pod.node_selector.iter().map(|entry| &entry.requirement);
    let requirements = selector.chain(expressions);
    for Requirement { key, .. } in requirements.clone() {
        let on_key = requirements.clone().filter(|other| other.key == *key);
        let on_key: Vec<_> = on_key.collect();
        if !pool.may_satisfy(key, &on_key) {
            return Some(on_key.into_iter().cloned().collect());
        }
    }
    None
}
