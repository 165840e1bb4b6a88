//! `whatif`: what a change to nodes would do. The findings are those that admission gives for the
//! same change.

mod change;
mod pods;
mod stand_in;
mod workloads;

use std::sync::Arc;

pub use change::{Change, Verb};

use crate::engine::{Context, EnforcementPoint, Engine, Input, Placer, Subject};
use crate::inventory::{Inventory, Needs};
use crate::model::Problem;
use crate::model::kinds::{Kind, WORKLOAD};
use crate::placement::{Node, NodeChange};
use crate::policy::{Judges, Rule};
use crate::report::Report;
use crate::report::forecast::Forecast;
use stand_in::stand_in;

const PODS_UNKNOWN: &str = "the inventory has no running Pods of workloads, so none is listed; \
    use --live or `moorline snapshot --pods`";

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
    let workloads = workloads::all(&inventory);
    report.objects = workloads.len();
    let pods_known = live || pods::are_known(&placer);
    add_notices(&mut report, &change, pods_known);
    report.forecast = Some(Forecast {
        change: asked.to_string(),
        nodes,
        workloads: workloads::fates(&placer, &change, workloads),
        pods_known,
        pods: pods::fates(&placer, &change),
    });
    Ok(report)
}

/// Says why a forecast may be emptier than it should be.
fn add_notices(report: &mut Report, change: &NodeChange, pods_known: bool) {
    let mut notices = Vec::new();
    if !change.matters() {
        notices.push("the nodes are like that already");
    }
    if report.objects == 0 {
        notices.push("the inventory has no workloads, so nothing can be affected");
    }
    if report.rules.is_empty() {
        notices.push("node-change-impact is not among the rules, so there are no findings");
    }
    if !pods_known {
        notices.push(PODS_UNKNOWN);
    }
    report
        .notices
        .extend(notices.into_iter().map(str::to_owned));
}
