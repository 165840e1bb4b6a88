//! An entrypoint is a Rego rule that is evaluated from outside, such as `deny` or `violation`.
//!
//! Each knows from its source which of its results may depend on the admission request.

use std::time::{Duration, Instant};

use crate::engine::host::{NODE_CHANGE, REQUEST};
use crate::engine::raw::{Failure, RawResults};
use crate::model::{Fields, Problem, Value};
use crate::rego::{
    Evaluation, Outline, Package, Precompiled, Reach, Read, Root, RuleInfo, Session,
};

/// A template's packages move under this and its kind. No package can be written with such a name.
pub const TEMPLATE_PREFIX: &str = "template:";

/// The fields of a request that only say which object it is for. All others tell who does what.
const ABOUT_THE_OBJECT: [&str; 8] = [
    "object",
    "name",
    "namespace",
    "namespaceObject",
    "kind",
    "resource",
    "requestKind",
    "requestResource",
];

#[derive(Clone, Debug)]
pub struct Entrypoint {
    /// The package, then the name.
    pub path: Vec<String>,
    pub file: String,
    pub line: usize,
    /// Its number in the program, once it is registered.
    index: usize,
    request_use: RequestUse,
}

/// Which definitions of an entrypoint read the request.
#[derive(Clone, Debug)]
enum RequestUse {
    None,
    Some(Vec<usize>),
    All,
}

/// Where an entrypoint's Rego finds the request.
#[derive(Clone, Copy)]
pub enum RequestAt {
    /// In `lib.request`.
    Library,
    /// In `input.review`.
    Review,
}

/// The entrypoints that a program is linked with.
#[derive(Default)]
pub struct Entrypoints(Vec<Vec<String>>);

impl Entrypoints {
    pub fn register(&mut self, entrypoint: &mut Entrypoint) {
        entrypoint.index = self.0.len();
        self.0.push(entrypoint.path.clone());
    }

    pub fn into_paths(self) -> Vec<Vec<String>> {
        self.0
    }
}

/// Whether the package belongs to a ConstraintTemplate, and so runs only for its constraints.
pub fn is_of_template(package: &Package) -> bool {
    package.path[0].starts_with(TEMPLATE_PREFIX)
}

/// The results of an entrypoint that may depend on the request.
pub enum RequestDependent {
    All,
    These(Vec<Value>),
}

impl RequestDependent {
    pub fn includes(&self, result: &Value) -> bool {
        match self {
            Self::All => true,
            Self::These(sorted) => sorted.binary_search(result).is_ok(),
        }
    }
}

impl Entrypoint {
    pub fn new(package: &Package, info: &RuleInfo) -> Self {
        Self {
            path: package.path.iter().chain([&info.name]).cloned().collect(),
            file: info.file.clone(),
            line: info.line,
            index: 0,
            request_use: RequestUse::None,
        }
    }

    /// In place of registering it, for a program that is linked already.
    pub fn find_in(&mut self, program: &Precompiled) {
        self.index = program.entry(&self.path);
    }

    pub fn name(&self) -> &str {
        self.path.last().map_or("", String::as_str)
    }

    pub fn problem(&self, message: impl std::fmt::Display) -> Problem {
        Problem::at(&self.file, self.line, message)
    }

    /// Works out which definitions read the request. `reach` is that of the whole entrypoint.
    pub fn find_request_use(&mut self, modules: &dyn Outline, reach: &Reach, at: RequestAt) {
        if !reads_request(reach, at) {
            return;
        }
        let definitions = modules.reach_by_definition(&self.path);
        let reading: Vec<usize> = (0..definitions.len())
            .filter(|definition| reads_request(&definitions[*definition], at))
            .collect();
        // If no one definition is to blame, it is safest to blame them all.
        self.request_use = if reading.is_empty() || reading.len() == definitions.len() {
            RequestUse::All
        } else {
            RequestUse::Some(reading)
        };
    }

    pub fn reads_request(&self) -> bool {
        !matches!(self.request_use, RequestUse::None)
    }

    pub fn evaluate_within(&self, session: &mut Session, limit: Duration) -> Evaluation {
        session.evaluate(self.index, limit)
    }

    /// Its value. If it has none, the failure is added to `raw`.
    pub fn evaluate(
        &self,
        session: &mut Session,
        until: Instant,
        raw: &mut RawResults,
    ) -> Option<Value> {
        let evaluation = self.evaluate_within(session, time_left(until));
        raw.prints.extend(evaluation.prints);
        match evaluation.value {
            Ok(value) => Some(value),
            Err(failure) => {
                raw.fail(Failure {
                    timed_out: failure.timed_out,
                    ..Failure::new(failure.problem)
                });
                None
            }
        }
    }

    /// Where only some definitions read the request, those are evaluated again on their own.
    pub fn request_dependent(
        &self,
        session: &mut Session,
        until: Instant,
        raw: &mut RawResults,
    ) -> RequestDependent {
        let definitions = match &self.request_use {
            RequestUse::All => return RequestDependent::All,
            RequestUse::Some(definitions) => &definitions[..],
            RequestUse::None => &[],
        };
        let mut results = Vec::new();
        for definition in definitions {
            match session
                .evaluate_definition(self.index, *definition, time_left(until))
                .value
            {
                Ok(value) => results.extend(value.members().cloned()),
                Err(failure) => {
                    raw.timed_out |= failure.timed_out;
                    return RequestDependent::All;
                }
            }
        }
        results.sort();
        RequestDependent::These(results)
    }
}

fn time_left(until: Instant) -> Duration {
    until.saturating_duration_since(Instant::now())
}

fn reads_request(reach: &Reach, at: RequestAt) -> bool {
    // That function compares a Node with its old form.
    reach.host_functions.contains(NODE_CHANGE)
        || reach.reads.iter().any(|read| is_of_request(read, at))
}

fn is_of_request(read: &Read, at: RequestAt) -> bool {
    let field = match (at, &read.root, &read.path[..]) {
        (RequestAt::Library, Root::Host(function), path) if function == REQUEST => path.first(),
        (RequestAt::Review, Root::Input, []) => None,
        (RequestAt::Review, Root::Input, [top, path @ ..]) if top == "review" => path.first(),
        _ => return false,
    };
    field.is_none_or(|field| !ABOUT_THE_OBJECT.contains(&field.as_str()))
}
