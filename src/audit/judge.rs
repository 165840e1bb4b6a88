//! Hands pages of listed objects to the engine. Owners must come before what they own.

use rayon::ThreadPool;
use rayon::prelude::*;

use super::gaps;
use super::scope::Matcher;
use crate::cluster::{Connection, Error, Filter, Resource};
use crate::engine::{Context, Engine, Outcome, Owners, Subject};
use crate::model::limits::STACK_BYTES;
use crate::model::own::is_own;
use crate::model::{Fields, Problem, Value, Workloads};
use crate::report::Report;

pub struct Judge<'a> {
    engine: &'a Engine,
    scope: &'a Matcher<'a>,
    context: &'a Context<'a>,
    /// Also those out of scope: what they own is no orphan for that.
    owners: Owners,
    /// Its own pool, so that a webhook's requests never queue behind an audit.
    pool: ThreadPool,
    /// The pages that come are of custom resources that are listed only for their pods.
    pub only_pods: bool,
}

impl<'a> Judge<'a> {
    pub fn new(
        engine: &'a Engine,
        scope: &'a Matcher<'a>,
        context: &'a Context<'a>,
    ) -> Result<Self, Problem> {
        let pool = rayon::ThreadPoolBuilder::new()
            .stack_size(STACK_BYTES)
            .build();
        Ok(Self {
            engine,
            scope,
            context,
            owners: Owners::default(),
            only_pods: false,
            pool: pool.map_err(Problem::new)?,
        })
    }

    /// Judges each page of a list. If the list fails, that is noted as a gap.
    pub async fn list(
        &mut self,
        connection: &Connection,
        resource: &Resource,
        filter: &Filter,
        report: &mut Report,
    ) -> Result<(), Error> {
        let listing = connection.each_page(resource, filter, |page| {
            report.gaps.objects.extend(page.unreadable_objects());
            self.page(resource, page.objects, report);
        });
        let listed = listing.await;
        listed.inspect_err(|error| gaps::note_list(resource, filter, error, report))
    }

    pub fn page(&mut self, resource: &Resource, objects: Vec<Value>, report: &mut Report) {
        self.owners.merge(Owners::among(&objects, self.workloads()));
        let judged = objects
            .into_par_iter()
            .filter_map(|object| self.object(resource, &object));
        let outcomes: Vec<Outcome> =
            tokio::task::block_in_place(|| self.pool.install(|| judged.collect()));
        report.objects += outcomes.len();
        for outcome in outcomes {
            report.absorb(outcome);
        }
    }

    /// Nothing for an object that no rule is for, so that it is not counted as judged.
    fn object(&self, resource: &Resource, object: &Value) -> Option<Outcome> {
        let subject = Subject {
            has_judged_owner: self.has_owner(object),
            only_its_pods: self.only_pods,
            resource: Some(&resource.plural),
            ..Subject::new(object)
        };
        (self.scope.includes(object) && !is_own(object) && self.has_rules_for(&subject))
            .then(|| self.engine.evaluate(&subject, self.context))
    }

    /// The mirror of a static pod lasts only as long as its Node does.
    fn has_owner(&self, object: &Value) -> bool {
        let owner = self.workloads().generating_owner(object);
        owner.is_some_and(|owner| owner.field("kind").str() == "Node")
            || self.owners.include_owner_of(object, self.workloads())
    }

    fn has_rules_for(&self, subject: &Subject) -> bool {
        let object = subject.object;
        let mut rules = self
            .engine
            .rules()
            .iter()
            .filter(|rule| !rule.is_combined() && !rule.judges_manifests());
        let mut audited = self
            .engine
            .rules()
            .iter()
            .flat_map(|rule| &rule.audited_kinds);
        let makes_pods = self.workloads().makes_pods(object);
        rules.any(|rule| rule.includes_knowing(object, makes_pods, subject.has_judged_owner))
            || audited.any(|kind| kind.matches(object))
            || !Workloads::embedded(object).is_empty()
            || !self.engine.config().mappings.of(object).is_empty()
            || self.engine.config().missing_template(object).is_some()
    }

    fn workloads(&self) -> &Workloads {
        &self.engine.config().workloads
    }
}
