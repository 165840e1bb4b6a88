//! Host functions that say where a workload can run.

use std::rc::Rc;
use std::sync::Arc;

use super::World;
use crate::engine::{Impact, Question};
use crate::inventory::Query;
use crate::model::kinds::{Kind, WORKLOAD};
use crate::model::text::some_of;
use crate::model::value::{array, object, or_undefined};
use crate::model::{Fields, Operator, Requirement, Value};
use crate::placement::{
    Answer, Cause, Loss, Names, Node, NodeChange, NodeIndex, NodeSet, unmodelled,
};

/// How many distinct refusals a policy is told of. A cluster may have a different taint on every node.
const REFUSALS_LISTED: usize = 64;

/// The nodes that are left after a pod's selectors, then the nodes' taints, then their sizes.
pub struct Funnel {
    index: Arc<NodeIndex>,
    answer: Arc<Answer>,
    selected: NodeSet,
    tolerated: NodeSet,
    unmodelled: Vec<&'static str>,
}

impl World {
    pub(super) fn facts(&self) -> Value {
        let (placer, index) = (self.placer(), self.inventory.nodes());
        object([
            ("nodes", index.nodes().len().into()),
            ("complete", self.inventory.is_complete().into()),
            (
                "openshift",
                placer
                    .is_openshift(&placer.namespace(self.namespace.str()))
                    .into(),
            ),
            (
                "comparison_tolerations",
                self.config().cluster.comparison_tolerations.into(),
            ),
            ("taints", index.taint_values().clone()),
            ("config", self.config().value()),
        ])
    }

    pub(super) fn funnel(&self, workload: &Value, question: &Value) -> Result<Rc<Funnel>, String> {
        let question = match question.str() {
            "scheduler" => Question::Scheduler,
            "controller" => Question::Controller,
            other => {
                return Err(format!(
                    "the question is \"scheduler\" or \"controller\", not {other:?}"
                ));
            }
        };
        let mut funnels = self.funnels.borrow_mut();
        let is_same = |known: &Value| matches!((known, workload), (Value::Object(a), Value::Object(b)) if Arc::ptr_eq(a, b));
        if let Some((.., funnel)) = funnels
            .iter()
            .rev()
            .take(4)
            .find(|(known, asked, _)| *asked == question && is_same(known))
        {
            return Ok(funnel.clone());
        }
        let (placer, index) = (self.placer(), self.inventory.nodes());
        let answer = placer.answer(workload, question);
        let funnel = Rc::new(Funnel {
            selected: answer.passing(index, Cause::is_choice),
            tolerated: answer.passing(index, |cause| !matches!(cause, Cause::Resource { .. })),
            unmodelled: unmodelled(workload, placer.pod(workload)),
            index: index.clone(),
            answer,
        });
        funnels.push((workload.clone(), question, funnel.clone()));
        Ok(funnel)
    }

    /// The workloads that lose nodes by the change in hand: a `whatif`, or this update of a Node.
    pub(super) fn node_change(&self, node: &Value) -> Value {
        let old = self.request().field("oldObject");
        let update = || {
            let (before, after) = (vec![Node::from_object(old)], vec![Node::from_object(node)]);
            Arc::new(NodeChange::new(
                self.inventory.nodes().clone(),
                before,
                after,
            ))
        };
        let change = self
            .change
            .clone()
            .or_else(|| (old.field("kind").str() == "Node").then(update));
        let Some(change) = change.filter(|change| change.matters()) else {
            return Value::Undefined;
        };
        let placer = self.placer();
        let impact = |workload: &Value| {
            let Impact {
                daemon,
                stranded,
                losses,
            } = placer.impact(workload, &change)?;
            let loss = |(loss, nodes): (&Loss, &Names)| {
                let place = some_of(nodes.iter(), nodes.len());
                object([
                    ("when", loss.when().into()),
                    ("reason", loss.reason().into()),
                    ("count", nodes.len().into()),
                    ("where", place.into()),
                ])
            };
            let fields = [
                ("workload", workload.clone()),
                ("daemon", daemon.into()),
                ("stranded", stranded.into()),
            ];
            Some(object(
                fields
                    .into_iter()
                    .chain([("losses", array(losses.iter().map(loss)))]),
            ))
        };
        array(
            self.inventory
                .search(&Kind::parse(WORKLOAD), &Query::default())
                .filter_map(impact),
        )
    }
}

impl Funnel {
    fn stage(&self, name: &Value) -> Result<NodeSet, String> {
        match name.str() {
            "all" => Ok(self.index.all()),
            "selected" => Ok(self.selected.clone()),
            "tolerated" => Ok(self.tolerated.clone()),
            "eligible" => Ok(self.answer.eligible.clone()),
            other => Err(format!(
                "the stage is all, selected, tolerated or eligible, not {other:?}"
            )),
        }
    }

    pub fn names(&self, stage: &Value) -> Result<Value, String> {
        Ok(array(self.index.names(&self.stage(stage)?)))
    }

    /// With null, if some of the nodes lack the label.
    pub fn label_values(&self, stage: &Value, label: &str) -> Result<Value, String> {
        let nodes = self.stage(stage)?;
        let labelled = self.index.with_label(&Requirement {
            key: label.to_owned(),
            operator: Operator::Exists,
            values: Vec::new(),
        });
        let unlabelled = (!nodes.is_subset(&labelled)).then_some(Value::Null);
        Ok(array(
            self.index
                .values(label, &nodes)
                .map(Value::from)
                .chain(unlabelled),
        ))
    }

    pub fn count_label_values(&self, stage: &Value, label: &str) -> Result<Value, String> {
        Ok(self.index.values(label, &self.stage(stage)?).count().into())
    }

    pub fn to_value(&self) -> Value {
        let (index, eligible) = (&self.index, &self.answer.eligible);
        let all = index.all();
        let reached = |(cause, refused): &(Cause, Arc<NodeSet>)| {
            let nodes = match cause {
                _ if cause.is_choice() => &all,
                Cause::Resource { .. } => &self.tolerated,
                _ => &self.selected,
            } & &**refused;
            (!nodes.is_clear()).then(|| (cause.among(index, &nodes), nodes))
        };
        let (mut once, mut twice) = (index.none(), index.none());
        for (_, nodes) in &self.answer.refusals {
            twice.union_with(&(&once & nodes));
            once.union_with(nodes);
        }
        let refusals = self
            .answer
            .refusals
            .iter()
            .filter_map(reached)
            .take(REFUSALS_LISTED);
        object([
            ("total", index.nodes().len().into()),
            ("selected", self.selected.count_ones(..).into()),
            ("tolerated", self.tolerated.count_ones(..).into()),
            ("eligible", eligible.count_ones(..).into()),
            ("where", index.describe(eligible).into()),
            ("has_pool", index.has_pool(eligible).into()),
            (
                "refused",
                array(refusals.map(|(cause, nodes)| {
                    self.refusal(&cause, &nodes, nodes.difference_count(&twice))
                })),
            ),
            ("unmodelled", array(self.unmodelled.iter().copied())),
        ])
    }

    /// `sole` counts the nodes that nothing else refuses.
    fn refusal(&self, cause: &Cause, nodes: &NodeSet, sole: usize) -> Value {
        let taint = if let Cause::Taint(taint) = cause {
            Some(taint.to_value())
        } else {
            None
        };
        let amounts = match cause {
            Cause::Resource {
                name,
                requested,
                most,
            } => {
                vec![
                    ("resource", name.as_str().into()),
                    ("requested", requested.to_value()),
                    ("most", most.to_value()),
                ]
            }
            _ => Vec::new(),
        };
        let fields = [
            ("cause", cause.kind().into()),
            ("reason", cause.reason().into()),
            ("remedy", cause.remedy().into()),
            ("count", nodes.count_ones(..).into()),
            ("where", self.index.describe(nodes).into()),
            ("sole", sole.into()),
            ("taint", or_undefined(taint)),
        ];
        object(fields.into_iter().chain(amounts))
    }
}
