//! `audit`: judges a live cluster. The inventory comes first; then objects pass through the engine a page at a time.

mod held;

use std::sync::Arc;

use jiff::Timestamp;
use rayon::prelude::*;

use crate::cluster::{Connection, Filter, Resource, Survey};
use crate::engine::{Context, Engine, Outcome, Subject};
use crate::inventory::Query;
use crate::model::kinds::{Kind, WORKLOAD};
use crate::model::text::some_of;
use crate::model::{Fields, LabelSelector, Problem, Value, Workloads, limits};
use crate::report::picture::Scene;
use crate::report::{Report, Skipped};
use held::Held;

/// Which objects are judged. The inventory is the whole cluster's whatever this says, so that verdicts do not vary.
#[derive(Clone, Debug, Default)]
pub struct Scope {
    pub namespace: Option<String>,
    /// A label selector, as kubectl takes it.
    pub selector: Option<String>,
}

/// Needs a multi-threaded Tokio runtime.
pub async fn run(connection: &Connection, engine: &Engine, scope: &Scope) -> Report {
    let mut report = Report::new(engine.rules());
    if let Err(problem) = audit(connection, engine, scope, &mut report).await {
        report.errors.push(problem);
    }
    report.sort();
    report
}

async fn audit(
    connection: &Connection,
    engine: &Engine,
    scope: &Scope,
    report: &mut Report,
) -> Result<(), Problem> {
    let choice = Choice::new(engine, scope)?;
    let served = connection.discover(&choice.kinds).await?;
    report
        .errors
        .extend(served.unknown.into_iter().map(|(_, problem)| problem));
    let namespace = scope.namespace.as_deref();
    if let Some(name) = namespace
        && connection.lacks_namespace(name).await
    {
        return Err(Problem::new(format!(
            "the cluster has no namespace `{name}`"
        )));
    }
    let mut judged = served.resources;
    judged.retain(|resource| resource.namespaced || namespace.is_none());

    let mut held = Held::default();
    let survey = connection
        .survey(engine.needs(), namespace, |resource, mut page| {
            if judged.contains(resource) {
                page.objects.retain(|object| choice.takes(object));
                held.add(resource, page);
            }
        })
        .await?;
    report.notices.extend(gaps(&survey, engine));
    report.errors.extend(survey.errors);

    // Its own pool, so that a webhook's requests never queue behind an audit.
    let pool = rayon::ThreadPoolBuilder::new()
        .stack_size(limits::STACK_BYTES)
        .build()
        .map_err(Problem::new)?;
    let context = Context {
        inventory: &Arc::new(survey.inventory),
        now: Timestamp::now(),
    };
    let judge = |objects: Vec<Value>, report: &mut Report| {
        let evaluate = |object: Value| {
            engine.evaluate(
                &Subject {
                    object: &object,
                    file: None,
                    request: None,
                },
                &context,
            )
        };
        let chosen = objects
            .into_par_iter()
            .filter(|object| choice.takes(object));
        let outcomes: Vec<Outcome> =
            tokio::task::block_in_place(|| pool.install(|| chosen.map(evaluate).collect()));
        report.objects += outcomes.len();
        outcomes
            .into_iter()
            .for_each(|outcome| report.absorb(outcome));
    };
    let filter = Filter {
        namespace: scope.namespace.clone(),
        labels: scope.selector.clone(),
    };
    for resource in &judged {
        match held
            .take(resource)
            .filter(|_| !survey.missed.contains(resource))
        {
            Some(pages) => pages.into_iter().for_each(|objects| judge(objects, report)),
            None => {
                let listed = connection
                    .each_page(resource, &filter, |page| judge(page.objects, report))
                    .await;
                report
                    .errors
                    .extend(listed.err().map(|error| error.problem(resource, &filter)));
            }
        }
    }

    if engine.serves_picture() {
        let (inventory, kind, query) = (context.inventory, Kind::parse(WORKLOAD), Query::default());
        let workloads = inventory
            .search(&kind, &query)
            .filter(|it| choice.is_in_scope(it));
        let workloads = workloads.map(|it| (None, it.clone())).collect();
        report.draw(
            engine,
            vec![Scene {
                inventory: inventory.clone(),
                package: None,
                workloads,
            }],
            context.now,
        );
    }
    for rule in engine.rules().iter().filter(|rule| rule.combined) {
        report.skip(Skipped::Rule {
            rule: rule.id.clone(),
            reason: "it takes all files at once, which only `check` does".into(),
        });
    }
    if report.errors.is_empty() && report.evaluations == 0 {
        report
            .notices
            .push("no rule applies to any object in scope".into());
    }
    report
        .notices
        .extend(engine.notices(&report.suppressed, context.now));
    Ok(())
}

/// Decides which objects are judged.
struct Choice<'a> {
    engine: &'a Engine,
    kinds: Vec<Kind>,
    namespace: Option<&'a str>,
    selector: Option<LabelSelector>,
}

impl<'a> Choice<'a> {
    fn new(engine: &'a Engine, scope: &'a Scope) -> Result<Self, Problem> {
        let every = [Kind::parse("*")];
        let rules = engine.rules().iter().filter(|rule| !rule.combined);
        let named = rules.flat_map(|rule| {
            if rule.kinds.is_empty() {
                &every[..]
            } else {
                &rule.kinds
            }
        });
        let selector = scope
            .selector
            .as_deref()
            .map(LabelSelector::parse)
            .transpose()
            .map_err(Problem::new)?;
        Ok(Self {
            engine,
            kinds: engine.config().workloads.expand(named),
            namespace: scope.namespace.as_deref(),
            selector,
        })
    }

    fn is_in_scope(&self, object: &Value) -> bool {
        let metadata = object.field("metadata");
        self.namespace
            .is_none_or(|namespace| metadata.field("namespace").str() == namespace)
            && self
                .selector
                .as_ref()
                .is_none_or(|selector| selector.matches(metadata.field("labels")))
    }

    fn takes(&self, object: &Value) -> bool {
        let workloads = &self.engine.config().workloads;
        let generated = workloads.is_generated(object);
        let mut rules = self.engine.rules().iter().filter(|rule| !rule.combined);
        self.is_in_scope(object)
            && (rules.any(|rule| rule.judges(object, workloads, generated))
                || !Workloads::embedded(object).is_empty())
    }
}

/// Says which verdicts rest on an inventory with holes in it.
fn gaps(survey: &Survey, engine: &Engine) -> Vec<String> {
    let names = |resources: &[&Resource]| {
        some_of(resources.iter().map(ToString::to_string), resources.len())
    };
    let (narrowed, unread): (Vec<_>, Vec<_>) = survey
        .missed
        .iter()
        .partition(|missed| survey.narrowed.contains(missed));
    let gaps = [(unread, "saw no"), (narrowed, "saw only this namespace's")];
    let notice = |(resources, saw): (Vec<&Resource>, &str)| {
        let is_missed = |kind: &Kind| resources.iter().any(|resource| resource.is_meant_by(kind));
        let rules = engine.rules().iter();
        let affected = rules.filter(|rule| {
            engine
                .config()
                .workloads
                .expand(&rule.inventory)
                .iter()
                .any(is_missed)
        });
        let ids: Vec<&str> = affected.map(|rule| rule.id.as_str()).collect();
        (!ids.is_empty()).then(|| {
            format!(
                "{} {saw} {}, and may be wrong for it",
                some_of(&ids, ids.len()),
                names(&resources)
            )
        })
    };
    gaps.into_iter().filter_map(notice).collect()
}
