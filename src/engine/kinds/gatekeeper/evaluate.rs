//! Runs constraints on one subject, and on the objects that it expands into.

use std::cell::OnceCell;
use std::rc::Rc;
use std::sync::Arc;
use std::time::Instant;

use super::constraint::{Constraint, point_name};
use super::load::{Code, ConstraintRule};
use super::mutators::{Mutator, mutate_generated};
use super::native;
use super::review::Review;
use super::settings::Settings;
use crate::config::Action;
use crate::engine::applied::as_applied;
use crate::engine::catalog::Catalog;
use crate::engine::host::RuleHost;
use crate::engine::kinds::entrypoint::{Entrypoint, RequestDependent};
use crate::engine::kinds::result;
use crate::engine::prepare::Prepared;
use crate::engine::raw::{Failure, RawResults, Selection};
use crate::engine::subject::{Context, Subject};
use crate::engine::synced;
use crate::model::value::object;
use crate::model::{Fields, Problem, Severity, Value};
use crate::policy::EnforcementPoint;
use crate::rego::{Host, Program};

const NO_LIBRARY: &str =
    "a ConstraintTemplate cannot use data.moorline.lib: its input is a review, not an object";

pub struct Evaluator<'a> {
    settings: &'a Settings,
    program: &'a Program,
    catalog: &'a Arc<Catalog>,
    subject: Subject<'a>,
    context: &'a Context<'a>,
    prepared: Rc<Prepared<'a>>,
    /// Of the object without the API server's defaults, and with them.
    reviews: [OnceCell<Reviews<'a>>; 2],
}

/// The subject first, and then what it expands into.
struct Reviews<'a> {
    all: Vec<Review<'a>>,
    /// The expansions that failed.
    problems: Vec<Problem>,
}

impl<'a> Evaluator<'a> {
    pub fn new(
        settings: &'a Settings,
        program: &'a Program,
        catalog: &'a Arc<Catalog>,
        prepared: Rc<Prepared<'a>>,
    ) -> Self {
        Self {
            settings,
            program,
            catalog,
            subject: prepared.subject,
            context: prepared.context,
            prepared,
            reviews: Default::default(),
        }
    }

    pub fn select(&self, rule: usize, body: &ConstraintRule) -> Selection {
        let constraint = &*body.constraint;
        let point = self.context.point;
        let workloads = &self.catalog.config.workloads;
        if !self.catalog.rules[rule].includes(self.subject.object, workloads, false) {
            return Selection::NoMatch("it is for other kinds");
        }
        let operation = self.subject.request.field("operation").str();
        if point == EnforcementPoint::Admission && !constraint.covers(operation) {
            return Selection::NoMatch("its template is for other operations");
        }
        let mut reviews = self.reviews(rule).iter();
        let Some(review) = reviews.find(|review| review.is_matched_by(constraint) != Ok(false))
        else {
            return Selection::NoMatch("its spec.match leaves the object out");
        };
        if constraint.action(point).is_none() {
            let point = point_name(point);
            return Selection::Skipped(format!("its scopedEnforcementActions leave out {point}"));
        }
        if self.settings.setup.exempts(review.home_namespace(), point) {
            return Selection::Skipped("Gatekeeper's Config excludes the namespace".to_owned());
        }
        Selection::Applies
    }

    pub fn evaluate(&self, rule: usize, body: &ConstraintRule, until: Instant) -> RawResults {
        let constraint = &*body.constraint;
        let mut all = RawResults::default();
        for review in self.reviews(rule) {
            let action = review
                .forced_action()
                .or(constraint.action(self.context.point));
            let Some(action) = action.filter(|_| !all.timed_out) else {
                continue;
            };
            let mut raw = RawResults::default();
            match review.is_matched_by(constraint) {
                Ok(false) => continue,
                Ok(true) => raw = self.violations(rule, body, review, until),
                Err(cause) => raw.fail(unmatchable(constraint, cause)),
            }
            self.enforce(rule, action, &mut raw);
            all.merge(raw);
        }
        all
    }

    pub fn select_mutator(&self, mutator: &Mutator) -> Selection {
        mutator.select(&self.settings.setup, &self.subject, self.context)
    }

    pub fn evaluate_mutator(&self, mutator: &Mutator) -> RawResults {
        mutator.evaluate(&self.subject, self.context, false)
    }

    /// What an ExpansionTemplate has made, as the mutators will leave it.
    fn mutated(&self, mut generated: Review<'a>) -> Review<'a> {
        let subject = Subject {
            object: &generated.object,
            ..self.subject
        };
        let mutators = &self.settings.mutators;
        generated.object = mutate_generated(mutators, self.catalog, &subject, self.context);
        generated
    }

    pub fn into_problems(self) -> Vec<Problem> {
        let mut made = self.reviews.into_iter().filter_map(OnceCell::into_inner);
        made.next()
            .map_or_else(Vec::new, |reviews| reviews.problems)
    }

    fn reviews(&self, rule: usize) -> &[Review<'a>] {
        let with_defaults = self.catalog.rules[rule].server_defaults;
        let reviews = self.reviews[usize::from(with_defaults)].get_or_init(|| {
            let mut reviews = Reviews {
                all: Vec::new(),
                problems: Vec::new(),
            };
            let object = self.object(with_defaults);
            let review = Review::new(object, &self.subject, self.context.inventory);
            reviews.add_with_expansions(review, self);
            reviews
        });
        &reviews.all
    }

    /// A file is judged as it will be once applied.
    fn object(&self, with_defaults: bool) -> Value {
        let config = &self.catalog.config;
        if self.context.point != EnforcementPoint::Check || self.settings.as_gator {
            self.subject.object.clone()
        } else if with_defaults {
            self.prepared.admitted().clone()
        } else {
            as_applied(self.subject.object, &config.workloads)
        }
    }

    fn violations(
        &self,
        rule: usize,
        body: &ConstraintRule,
        review: &Review,
        until: Instant,
    ) -> RawResults {
        let constraint = &*body.constraint;
        let mut raw = RawResults::default();
        match &body.code {
            Code::Rego(entrypoint) => self.run_rego(rule, entrypoint, review, until, &mut raw),
            Code::Cel(validator) => {
                let inputs = native::inputs(review, constraint, &self.catalog.rules[rule].params);
                raw = validator.validate(inputs, self.context.point, until).raw;
                for result in &mut raw.results {
                    review.mark(result, false);
                }
            }
        }
        // A template for updates alone says by its `operations` that it depends on the operation.
        for result in &mut raw.results {
            result.depends_on_request |= !constraint.covers("CREATE");
        }
        raw
    }

    fn run_rego(
        &self,
        rule: usize,
        entrypoint: &Entrypoint,
        review: &Review,
        until: Instant,
        raw: &mut RawResults,
    ) {
        let input = object([
            ("review", review.input().clone()),
            ("parameters", self.catalog.rules[rule].params.clone()),
        ]);
        let host = RuleHost::new(self.catalog, &self.subject, self.context);
        host.set_rule(Some(rule));
        let mut session = self.program.session(&input, Rc::new(TemplateHost(host)));
        let Some(value) = entrypoint.evaluate(&mut session, until, raw) else {
            return;
        };
        let violations = violations_in(&value);
        let may_be_excused = self.subject.old_object().is_some();
        let dependent = if may_be_excused && !violations.is_empty() {
            entrypoint.request_dependent(&mut session, until, raw)
        } else {
            RequestDependent::All
        };
        for violation in violations {
            if let Some(mut result) = result::read(entrypoint, violation, Severity::Error, raw) {
                result.depends_on_request = dependent.includes(violation);
                review.mark(&mut result, *violation.field("key") != Value::Undefined);
                raw.results.push(result);
            }
        }
    }

    /// Gives the results and failures the weight of the enforcement action.
    fn enforce(&self, rule: usize, action: Action, raw: &mut RawResults) {
        let is_dry_run = action == Action::Dryrun
            && self.catalog.rules[rule].forced_severity.is_none()
            && !self.settings.as_gator;
        if action != Action::Deny {
            raw.soften();
        }
        if is_dry_run {
            raw.make_dry_run("the constraint's enforcementAction is dryrun");
        }
    }
}

impl<'a> Reviews<'a> {
    fn add_with_expansions(&mut self, review: Review<'a>, evaluator: &Evaluator<'a>) {
        let expansions = evaluator.settings.expansions.of(&review.object).into_iter();
        let children: Vec<_> = expansions
            .map(|expansion| review.expand(expansion))
            .collect();
        self.all.push(review);
        for child in children {
            match child {
                Ok(child) => self.add_with_expansions(evaluator.mutated(child), evaluator),
                Err(cause) => self.problems.push(Problem::new(cause)),
            }
        }
    }
}

/// `violation[result] if { ... }` makes an object, and Gatekeeper then reads its keys.
fn violations_in(value: &Value) -> Vec<&Value> {
    match value {
        Value::Object(results) => results.iter_sorted().map(|(result, _)| result).collect(),
        _ => value.members().collect(),
    }
}

fn unmatchable(constraint: &Constraint, cause: String) -> Failure {
    Failure::new(Problem::at(
        constraint.document.file(),
        constraint.match_line,
        cause,
    ))
}

/// A template gets `data.inventory`, and no other host function.
struct TemplateHost(RuleHost);

impl Host for TemplateHost {
    fn call(&self, function: &str, entry: usize, args: &[Value]) -> Result<Value, String> {
        if function == synced::FUNCTION {
            return self.0.call(function, entry, args);
        }
        Err(NO_LIBRARY.to_owned())
    }
}
