//! Says which verdicts rest on an inventory with holes in it.

use crate::cluster::{Resource, Survey};
use crate::engine::Engine;
use crate::model::text::some_of;
use crate::policy::Rule;

pub fn notices(survey: &Survey, engine: &Engine) -> Vec<String> {
    let missed = survey.missed.iter();
    let (narrowed, unread): (Vec<_>, Vec<_>) =
        missed.partition(|own| survey.narrowed.contains(own));
    let notices = [
        notice(engine, "saw no", &unread),
        notice(engine, "saw only this namespace's", &narrowed),
    ];
    notices.into_iter().flatten().collect()
}

fn notice(engine: &Engine, saw: &str, resources: &[&Resource]) -> Option<String> {
    let rules = engine.rules().iter();
    let affected = rules.filter(|rule| looks_up_any(engine, rule, resources));
    let ids: Vec<&str> = affected.map(|rule| rule.id.as_str()).collect();
    let rules = some_of(&ids, ids.len());
    let names = some_of(resources.iter().map(ToString::to_string), resources.len());
    (!ids.is_empty()).then(|| format!("{rules} {saw} {names}, and may be wrong for it"))
}

fn looks_up_any(engine: &Engine, rule: &Rule, resources: &[&Resource]) -> bool {
    let kinds = engine.config().workloads.expand(&rule.inventory);
    kinds
        .iter()
        .any(|kind| resources.iter().any(|resource| resource.is_meant_by(kind)))
}
