//! What a rule is, apart from its Rego: which objects it judges, what it needs, and who may silence it.

pub mod gatekeeper;
mod metadata;
mod names;
mod suppression;

use std::sync::Arc;

pub use metadata::{Metadata, Requires};
pub use names::{is_near_miss, result_rule};
pub use suppression::{notices, silenced};

use crate::model::kinds::Kind;
use crate::model::{Fields, Severity, Value, Workloads};

#[derive(Clone, Debug)]
pub struct Rule {
    pub id: String,
    pub title: String,
    pub description: String,
    /// For people: `error`, `warning`, or when it is which.
    pub severity: String,
    pub page: Option<String>,
    pub builtin: bool,
    /// Empty for every kind.
    pub kinds: Vec<Kind>,
    /// The kinds that it looks up itself.
    pub declared_inventory: Vec<Kind>,
    /// Those, and the kinds that the library reads on its behalf.
    pub inventory: Vec<Kind>,
    pub requires: Option<Requires>,
    /// It also judges what controllers make from a workload.
    pub owned: bool,
    /// It judges all objects at once, as under `conftest --combine`.
    pub combined: bool,
    /// It asks what a change to nodes would do, so `whatif` runs it.
    pub judges_node_changes: bool,
    /// The defaults, with the configuration's values over them.
    pub params: Value,
    /// What the configuration makes of every finding.
    pub forced_severity: Option<Severity>,
    /// The Gatekeeper constraint that it stands for.
    pub constraint: Option<Arc<gatekeeper::Constraint>>,
    /// It reads its kinds from `data.inventory`.
    pub reads_synced: bool,
}

impl Rule {
    /// `main` also names `main/root`, the rule `deny_root` of that package.
    pub fn answers_to(&self, id: &str) -> bool {
        self.id
            .strip_prefix(id)
            .is_some_and(|rest| rest.is_empty() || rest.starts_with('/'))
    }

    /// `generated` says that a controller made the object from a workload, which is judged in its place.
    pub fn judges(&self, object: &Value, workloads: &Workloads, generated: bool) -> bool {
        let is_workload =
            || (self.owned || !generated) && workloads.template(object).field("spec").is_object();
        self.kinds.is_empty()
            || self.kinds.iter().any(|kind| {
                if kind.is_workload() {
                    is_workload()
                } else {
                    kind.matches(object)
                }
            })
    }
}
