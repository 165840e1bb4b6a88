//! `whatif`: what a change to nodes would do. The findings are those that admission gives for the same change.

mod change;
mod pods;

use std::collections::BTreeMap;
use std::sync::Arc;

pub use change::{Change, Verb};

use crate::engine::{Context, EnforcementPoint, Engine, Input, Placer, Question, Subject};
use crate::inventory::{Inventory, Needs, Query};
use crate::model::kinds::{Kind, WORKLOAD};
use crate::model::text::some_of;
use crate::model::value::{array, object, with_field};
use crate::model::{Fields, Identity, Problem, Value};
use crate::placement::{Loss, Names, Node, NodeChange, Taint};
use crate::policy::{Judges, Rule};
use crate::report::Report;
use crate::report::forecast::{Forecast, Lost, WorkloadFate};

const PODS_UNKNOWN: &str = "the inventory has no running Pods of workloads, so none is listed; use --live or `moorline snapshot --pods`";

fn rules(engine: &Engine) -> Vec<Rule> {
    engine
        .rules()
        .iter()
        .filter(|rule| rule.judges == Judges::ObjectsAndNodeChanges)
        .cloned()
        .collect()
}

/// What the forecast and the rules about node changes look up.
pub fn needs(engine: &Engine) -> Needs {
    let mut needs = Placer::needs(engine.config());
    needs.add_for_placement([WORKLOAD, "Pod"].map(Kind::parse));
    for rule in rules(engine) {
        rule.add_needs(&mut needs);
    }
    needs
}

/// `live` says that the inventory is the cluster itself, so that Pods which it lacks do not exist.
pub fn foresee(
    engine: &Engine,
    inventory: Inventory,
    live: bool,
    asked: &Change,
) -> Result<Report, Problem> {
    let inventory = Arc::new(inventory);
    let before = asked.nodes(inventory.nodes()).map_err(Problem::new)?;
    let after: Vec<Node> = before.iter().filter_map(|node| asked.apply(node)).collect();
    let nodes = before.iter().map(|node| node.name.clone()).collect();
    let node = stand_in(&inventory, if after.is_empty() { &before } else { &after });
    let change = Arc::new(NodeChange::new(inventory.nodes().clone(), before, after));

    let mut report = Report::new(&rules(engine));
    // The change is judged as admission would judge it.
    let subject = Subject {
        input: Input::NodeChange(&change),
        ..Subject::new(&node)
    };
    let context = Context::new(&inventory, EnforcementPoint::Admission);
    report.absorb(engine.evaluate(&subject, &context));

    let placer = Placer {
        config: engine.config(),
        inventory: &inventory,
        from: None,
    };
    let (kind, query) = (Kind::parse(WORKLOAD), Query::default());
    // An operator's Deployment is there twice: itself, and in its ClusterServiceVersion.
    let workloads: BTreeMap<_, _> = inventory
        .search(&kind, &query)
        .map(|it| (Identity::of(it), it))
        .collect();
    report.objects = workloads.len();
    let pods_known = live || pods::are_known(&placer);
    let notices = [
        (!change.matters(), "the nodes are like that already"),
        (
            workloads.is_empty(),
            "the inventory has no workloads, so nothing can be affected",
        ),
        (
            report.rules.is_empty(),
            "node-change-impact is not among the rules, so there are no findings",
        ),
        (!pods_known, PODS_UNKNOWN),
    ];
    report.notices.extend(
        notices
            .into_iter()
            .filter(|(applies, _)| *applies)
            .map(|(_, notice)| notice.to_owned()),
    );
    report.forecast = Some(Forecast {
        change: asked.to_string(),
        nodes,
        workloads: workloads
            .into_iter()
            .filter_map(|(object, it)| fate(&placer, &change, object, it))
            .collect(),
        pods_known,
        pods: pods::fates(&placer, &change),
    });
    Ok(report)
}

fn fate(
    placer: &Placer,
    change: &NodeChange,
    object: Identity,
    workload: &Value,
) -> Option<WorkloadFate> {
    let lost = |(loss, nodes): (Loss, _)| Lost {
        nodes,
        when: loss.when(),
        reason: loss.reason(),
    };
    let (impact, pod) = (placer.impact(workload, change), placer.next_pod(workload));
    let counts_gains = Question::about(workload) == Question::Controller || change.rescues(&pod);
    let fate = WorkloadFate {
        object,
        stranded: impact.as_ref().is_some_and(|impact| impact.stranded),
        loses: impact
            .into_iter()
            .flat_map(|impact| impact.losses)
            .map(lost)
            .collect(),
        gains: if counts_gains {
            change.gains(&pod)
        } else {
            Names::default()
        },
    };
    let is_idle = workload
        .at(&["spec", "replicas"])
        .as_i64()
        .is_ok_and(|replicas| replicas == 0);
    Some(fate).filter(|fate| !(is_idle || fate.loses.is_empty() && fate.gains.is_empty()))
}

/// The Node that findings name and exceptions match: the one that changes, or what several have in common.
fn stand_in(inventory: &Inventory, nodes: &[Node]) -> Value {
    let [first, others @ ..] = nodes else {
        return Value::Undefined;
    };
    let stored = inventory
        .find(&Kind::in_group("Node", ""), "", &first.name, None)
        .filter(|_| others.is_empty());
    let labels = first
        .labels
        .entries()
        .filter(|(key, value)| others.iter().all(|it| it.labels.field(key) == *value));
    let taints = first
        .taints
        .iter()
        .filter(|taint| others.iter().all(|other| other.taints.contains(taint)));
    let fields: [(&[&str], Value); 6] = [
        (&["apiVersion"], "v1".into()),
        (&["kind"], "Node".into()),
        (
            &["metadata", "name"],
            some_of(nodes.iter().map(|node| &node.name), nodes.len()).into(),
        ),
        (
            &["metadata", "labels"],
            object(labels.map(|(key, value)| (key, value.clone()))),
        ),
        (&["spec", "taints"], array(taints.map(Taint::to_value))),
        (
            &["spec", "unschedulable"],
            nodes.iter().all(|node| node.cordoned).into(),
        ),
    ];
    fields
        .into_iter()
        .fold(stored.unwrap_or(Value::Undefined), |node, (keys, value)| {
            with_field(&node, keys, value)
        })
}
