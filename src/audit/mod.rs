//! `audit`: judges a live cluster. The inventory comes first. Objects then pass through the engine
//! a page at a time.

mod gaps;
mod judge;
mod operators;
mod page_cache;
mod publish;
mod scope;

use std::cmp::Reverse;
use std::sync::Arc;

pub use publish::publish;
pub use scope::Scope;

use crate::cluster::{Connection, Filter, Resource};
use crate::engine::{Context, EnforcementPoint, Engine, Owners};
use crate::inventory::{Inventory, Query};
use crate::model::Problem;
use crate::model::kinds::{Kind, WORKLOAD};
use crate::report::picture::Scene;
use crate::report::{Report, Skipped};
use judge::Judge;
use operators::Operators;
use page_cache::PageCache;
use scope::Matcher;

/// Needs a multi-threaded Tokio runtime.
pub async fn run(connection: &Connection, engine: &Engine, scope: &Scope) -> Report {
    let mut report = Report::new(engine.rules(), engine.config());
    let audit = Audit {
        connection,
        engine,
        scope,
    };
    if let Err(problem) = audit.run(&mut report).await {
        report.errors.push(problem);
        report.gaps.is_total = true;
    }
    report.sort();
    report
}

struct Audit<'a> {
    connection: &'a Connection,
    engine: &'a Engine,
    scope: &'a Scope,
}

impl Audit<'_> {
    async fn run(&self, report: &mut Report) -> Result<(), Problem> {
        let matcher = self.scope.matcher()?;
        let resources = self.judged_resources(report).await?;
        if let Some(name) = &self.scope.namespace
            && self.connection.lacks_namespace(name).await
        {
            return Err(Problem::new(format!(
                "the cluster has no namespace `{name}`"
            )));
        }
        let mut cache = PageCache::default();
        let inventory = self.inventory(&resources, &mut cache, report).await?;

        let context = Context::new(&inventory, EnforcementPoint::Audit);
        let mut judge = Judge::new(self.engine, &matcher, &context)?;
        for resource in &resources {
            let Some(pages) = cache.take(resource) else {
                self.list_and_judge(resource, &mut judge, report).await;
                continue;
            };
            let judged = pages.each(|objects| judge.page(resource, objects, report));
            judged.await.map_err(Problem::new)?;
        }
        if self.scope.with_audited_kinds {
            let operators = Operators {
                connection: self.connection,
                engine: self.engine,
                scope: self.scope,
            };
            operators
                .judge_all_but(&resources, &mut judge, report)
                .await;
        }
        if self.engine.serves_picture() {
            report.draw(
                self.engine,
                vec![scene(&inventory, &matcher)],
                context.point,
            );
        }
        self.note_what_did_not_run(report);
        let judged = &report.extent.environments;
        let notices = self.engine.notices(&report.suppressed, judged, context.now);
        report.notices.extend(notices);
        Ok(())
    }

    /// The resources that rules judge, with owners before what they own.
    async fn judged_resources(&self, report: &mut Report) -> Result<Vec<Resource>, Problem> {
        let mut judged = self.engine.judged_kinds();
        if self.scope.with_audited_kinds {
            let rules = self.engine.rules().iter();
            judged.extend(rules.flat_map(|rule| rule.audited_kinds.clone()));
        }
        let asked = [judged.clone(), self.engine.users_kinds()].concat();
        let discovery = self.connection.discover(&asked).await?;
        if discovery.unknown.is_empty() {
            let served = discovery.resources.iter().map(|resource| &resource.kind);
            report.notices.extend(self.engine.unserved_kinds(served));
        }
        for (group, problem) in discovery.unknown {
            gaps::note_group(&group, &problem, report);
            report.errors.push(problem);
        }

        let mut resources = discovery.resources;
        resources.retain(|resource| judged.iter().any(|kind| resource.is_meant_by(kind)));
        resources.retain(|resource| resource.namespaced || self.scope.namespace.is_none());
        resources.sort_by_key(|resource| Reverse(Owners::rank(&resource.kind.name)));
        Ok(resources)
    }

    /// Also holds on to the objects to judge that go by, as far as there is room.
    async fn inventory(
        &self,
        judged: &[Resource],
        cache: &mut PageCache,
        report: &mut Report,
    ) -> Result<Arc<Inventory>, Problem> {
        let namespace = self.scope.namespace.as_deref();
        let survey = self
            .connection
            .survey(self.engine.needs(), namespace, |resource, page| {
                if judged.contains(resource) {
                    report.gaps.objects.extend(page.unreadable_objects());
                    cache.add(resource, page);
                }
            });
        let survey = survey.await?;
        for resource in &survey.missed {
            cache.forget(resource);
        }
        report.notices.extend(gaps::notices(&survey, self.engine));
        report.gaps.inventory = gaps::of_inventory(&survey);
        report.errors.extend(survey.errors);
        Ok(Arc::new(survey.inventory))
    }

    async fn list_and_judge(
        &self,
        resource: &Resource,
        judge: &mut Judge<'_>,
        report: &mut Report,
    ) {
        // An owner need not have the labels of what it owns, and must be seen all the same.
        let Kind { name, .. } = &resource.kind;
        let may_own = name != "Pod"
            && self
                .engine
                .config()
                .workloads
                .includes(name, resource.group());
        let filter = Filter {
            namespace: self.scope.namespace.clone(),
            labels: self.scope.selector.clone().filter(|_| !may_own),
            fields: None,
        };
        if let Err(error) = judge.list(self.connection, resource, &filter, report).await {
            report.errors.push(error.problem(resource, &filter));
        }
    }

    fn note_what_did_not_run(&self, report: &mut Report) {
        for rule in self.engine.rules().iter().filter(|rule| rule.is_combined()) {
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
    }
}

fn scene(inventory: &Arc<Inventory>, scope: &Matcher) -> Scene {
    let kind = Kind::parse(WORKLOAD);
    let query = Query::default();
    let workloads = inventory
        .search(&kind, &query)
        .filter(|workload| scope.includes(workload));
    Scene {
        inventory: inventory.clone(),
        package: None,
        workloads: workloads.map(|workload| (None, workload.clone())).collect(),
    }
}
