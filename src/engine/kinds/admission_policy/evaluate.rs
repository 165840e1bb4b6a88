//! Runs bindings on one subject: each once for every parameter object.

use std::cell::OnceCell;
use std::rc::Rc;
use std::time::Instant;

use super::attributes::Attributes;
use super::binding::{Action, Binding};
use super::matching::Match;
use super::params::Params;
use crate::engine::catalog::Catalog;
use crate::engine::kinds::validator::{Decisions, Inputs};
use crate::engine::prepare::Prepared;
use crate::engine::raw::{Failure, RawResult, RawResults, Selection};
use crate::model::kinds::group_of;
use crate::model::{Fields, Problem, Severity, Value};

const NO_PARAMS: &str = "no params found for policy binding with `Deny` parameterNotFoundAction";

pub struct Evaluator<'a> {
    catalog: &'a Catalog,
    prepared: Rc<Prepared<'a>>,
    attributes: OnceCell<Attributes<'a>>,
    inputs: OnceCell<Inputs>,
}

impl<'a> Evaluator<'a> {
    pub fn new(catalog: &'a Catalog, prepared: Rc<Prepared<'a>>) -> Self {
        Self {
            catalog,
            prepared,
            attributes: OnceCell::new(),
            inputs: OnceCell::new(),
        }
    }

    fn attributes(&self) -> &Attributes<'a> {
        self.attributes
            .get_or_init(|| Attributes::of(&self.prepared))
    }

    pub fn select(&self, rule: usize, binding: &Binding) -> Selection {
        let object = self.prepared.subject.object;
        let workloads = &self.catalog.config.workloads;
        if !self.catalog.rules[rule].includes(object, workloads, false) || is_exempt(object) {
            return Selection::NoMatch("it is for other kinds");
        }
        let request = self.attributes();
        if self.selects_namespace(binding) == Ok(false) {
            return Selection::NoMatch("its namespaceSelector leaves the object out");
        }
        let is_foretold = request.admission.is_absent();
        let reason = match self.matches(binding, request.operation()) {
            Match::Yes => return Selection::Applies,
            Match::InOtherVersion => {
                "it names another API version, and only the API server converts objects"
            }
            Match::No if is_foretold && self.matches(binding, "UPDATE") != Match::No => {
                "it is only for updates"
            }
            Match::No => return Selection::NoMatch("its match leaves the object out"),
        };
        Selection::Skipped(reason.to_owned())
    }

    fn matches(&self, binding: &Binding, operation: &str) -> Match {
        let request = self.attributes();
        let [of_policy, own] = binding.matchers().map(|it| it.matches(request, operation));
        of_policy.min(own)
    }

    fn selects_namespace(&self, binding: &Binding) -> Result<bool, String> {
        let request = self.attributes();
        match binding.matchers().map(|it| it.selects_namespace(request)) {
            [Ok(false), _] | [_, Ok(false)] => Ok(false),
            [of_policy, own] => of_policy.and(own),
        }
    }

    pub fn evaluate(&self, rule: usize, binding: &Binding, until: Instant) -> RawResults {
        let Decisions { mut raw, denials } = self.decide(binding, until);
        if binding.action != Action::Deny {
            raw.soften();
        }
        if binding.action == Action::Audit && self.catalog.rules[rule].forced_severity.is_none() {
            raw.make_dry_run("the binding's validationActions have only Audit");
        }
        raw.results.extend(denials);
        raw
    }

    fn decide(&self, binding: &Binding, until: Instant) -> Decisions {
        if let Err(cause) = self.selects_namespace(binding) {
            return failure(binding, binding.document.line(), cause);
        }
        let Some(params) = &binding.params else {
            return self.validate(binding, &Value::Null, until);
        };
        let namespace = self.attributes().request_namespace();
        if let Some(cause) = params.misconfiguration(namespace) {
            return misconfigured(binding, cause);
        }
        let file = self.prepared.subject.path();
        let found = params.find(namespace, self.prepared.context.inventory, file);
        if found.is_empty() {
            return self.without_params(binding, params);
        }
        let mut all = Decisions::default();
        for object in &found {
            let Decisions { mut raw, denials } = self.validate(binding, object, until);
            for result in &mut raw.results {
                result.part = Some(object.at(&["metadata", "name"]).spelling());
            }
            all.raw.merge(raw);
            all.denials.extend(denials);
            if all.raw.timed_out {
                break;
            }
        }
        all
    }

    fn validate(&self, binding: &Binding, params: &Value, until: Instant) -> Decisions {
        let inputs = Inputs {
            params: params.into(),
            ..self
                .inputs
                .get_or_init(|| self.attributes().inputs())
                .clone()
        };
        let validator = &binding.policy.validator;
        validator.validate(inputs, self.prepared.context.point, until)
    }

    /// Only a whole cluster can tell that there are none.
    fn without_params(&self, binding: &Binding, params: &Params) -> Decisions {
        let mut decisions = Decisions::default();
        let denies = !params.allows_none() && binding.policy.validator.fails_closed;
        let lack = format!(
            "its parameter, {}, is neither among the policies nor in the inventory",
            params.describe()
        );
        match (self.prepared.context.inventory.is_complete(), denies) {
            (true, true) => return misconfigured(binding, NO_PARAMS),
            (true, false) => {}
            (false, true) => {
                let cause = format!("{lack}; add its manifest, or use --inventory or --live");
                return failure(binding, params.line, cause);
            }
            (false, false) => decisions.raw.skips.push(lack),
        }
        decisions
    }
}

/// This denies whatever the binding's actions are.
fn misconfigured(binding: &Binding, cause: &str) -> Decisions {
    let mut decisions = Decisions::default();
    if binding.policy.validator.fails_closed {
        let message = format!("failed to configure binding: {cause}");
        let denial = RawResult::new(Severity::Error, message.clone(), message);
        decisions.denials.push(denial);
    }
    decisions
}

fn failure(binding: &Binding, line: usize, cause: String) -> Decisions {
    let mut decisions = Decisions::default();
    let problem = Problem::at(binding.document.file(), line, cause);
    decisions.raw.fail(Failure::new(problem));
    decisions
}

/// The API server lets no policy judge these, so that none can block its own repair.
fn is_exempt(object: &Value) -> bool {
    match group_of(object) {
        "admissionregistration.k8s.io" => object.field("kind").str().contains("AdmissionPolicy"),
        group => matches!(group, "authentication.k8s.io" | "authorization.k8s.io"),
    }
}
