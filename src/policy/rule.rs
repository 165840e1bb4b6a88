//! What every rule declares. Reports, `audit`, `serve` and `install` know a rule only by this.

use serde::Deserialize;

use crate::config::Actions;
use crate::inventory::{KeptFields, Needs};
use crate::model::kinds::{EVERY_KIND, Kind};
use crate::model::{Severity, Value, Workloads};

#[derive(Clone, Debug)]
pub struct Rule {
    pub id: String,
    pub title: String,
    pub description: String,
    /// For people: `error`, `warning`, or when it is which.
    pub severity: String,
    pub page: Option<String>,
    pub builtin: bool,
    /// It is a Policy.
    pub is_policy_object: bool,
    pub judges: Judges,
    /// Empty for every kind.
    pub kinds: Vec<Kind>,
    /// It also judges what controllers make from a workload.
    pub owned: bool,
    /// The kinds that it looks up itself. A kind with a version also stands here without one.
    pub declared_inventory: Vec<Kind>,
    /// How much it sees of the objects of those kinds.
    pub inventory_fields: KeptFields,
    pub reads_data_inventory: bool,
    /// Every kind that is read for it, by itself or by the library, without versions.
    pub inventory: Vec<Kind>,
    /// The kinds that are read for it where they can be. It does without them otherwise.
    pub optional_inventory: Vec<Kind>,
    /// Kinds that are read for it where they can be, and only when files are judged.
    pub manifest_inventory: Vec<Kind>,
    /// For a rule that judges manifests: the kinds that `audit` lists for it.
    pub audited_kinds: Vec<Kind>,
    pub requires: Option<Requires>,
    /// It judges a file's object as admission would see it.
    pub server_defaults: bool,
    /// The defaults, with the configuration's values over them.
    pub params: Value,
    /// What the configuration makes of every finding.
    pub forced_severity: Option<Severity>,
    /// Where one applies, it counts before any severity.
    pub actions: Actions,
    /// An error denies an update even if the old object had it too.
    pub strict: bool,
    /// What in its source may not work as its author means.
    pub notices: Vec<String>,
    /// Its fixes are applied at admission, and by `check` before it judges.
    pub mutates: bool,
}

/// What a rule takes as its input.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Judges {
    Objects,
    /// It asks what a change to nodes would do, so `whatif` runs it too.
    ObjectsAndNodeChanges,
    /// What `whatif` foresees. No other command runs it.
    Forecasts,
    /// Objects of any kind as their authors wrote them. The webhook is not registered for it, as
    /// the API server has judged the same by then.
    Manifests,
    /// All objects at once, as under `conftest --combine`.
    Combined,
    /// Nothing. It only mutates, as Gatekeeper's mutators do.
    Mutations,
}

/// Without this, a rule is skipped and says so.
#[derive(Clone, Copy, Debug, PartialEq, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Requires {
    Nodes,
    CompleteInventory,
}

impl Rule {
    /// A rule for every kind that looks nothing up.
    pub fn new(id: String) -> Self {
        Self {
            id,
            title: String::new(),
            description: String::new(),
            severity: String::new(),
            page: None,
            builtin: false,
            is_policy_object: false,
            judges: Judges::Objects,
            kinds: Vec::new(),
            owned: false,
            declared_inventory: Vec::new(),
            inventory_fields: KeptFields::All,
            reads_data_inventory: false,
            inventory: Vec::new(),
            optional_inventory: Vec::new(),
            manifest_inventory: Vec::new(),
            audited_kinds: Vec::new(),
            requires: None,
            server_defaults: false,
            params: Value::new_object(),
            forced_severity: None,
            actions: Actions::default(),
            strict: false,
            notices: Vec::new(),
            mutates: false,
        }
    }

    /// `main` also names `main/root`, the rule `deny_root` of that package.
    pub fn answers_to(&self, id: &str) -> bool {
        self.id
            .strip_prefix(id)
            .is_some_and(|rest| rest.is_empty() || rest.starts_with('/'))
    }

    pub fn is_combined(&self) -> bool {
        self.judges == Judges::Combined
    }

    pub fn judges_manifests(&self) -> bool {
        self.judges == Judges::Manifests
    }

    /// The kinds of the single objects that it judges, with `*` for every kind.
    pub fn judged_kinds(&self) -> Vec<Kind> {
        match self.judges {
            Judges::Manifests | Judges::Combined | Judges::Forecasts => Vec::new(),
            Judges::Mutations => Vec::new(),
            _ if self.kinds.is_empty() => vec![Kind::parse(EVERY_KIND)],
            _ => self.kinds.clone(),
        }
    }

    /// Whether the object is of one of its kinds. `Workload` leaves out an object whose owner is
    /// judged in its place.
    pub fn includes(&self, object: &Value, workloads: &Workloads, has_judged_owner: bool) -> bool {
        self.includes_knowing(object, workloads.makes_pods(object), has_judged_owner)
    }

    /// [`Self::includes`], for a caller that asks many rules and has worked out `makes_pods` once.
    pub fn includes_knowing(
        &self,
        object: &Value,
        makes_pods: bool,
        has_judged_owner: bool,
    ) -> bool {
        if self.kinds.is_empty() {
            return true;
        }
        self.kinds.iter().any(|kind| {
            if kind.is_workload() {
                (self.owned || !has_judged_owner) && makes_pods
            } else {
                kind.matches(object)
            }
        })
    }

    /// Whether `Workload` or the name of the object's kind is among its kinds. `*` does not count.
    pub fn names_kind_of(&self, object: &Value) -> bool {
        self.kinds
            .iter()
            .any(|kind| kind.is_workload() || (kind.name != EVERY_KIND && kind.matches(object)))
    }

    /// Has the inventory keep what this rule looks up.
    pub fn add_needs(&self, needs: &mut Needs) {
        needs.add_for_placement(self.inventory.iter().cloned());
        needs.add_optional(self.optional_inventory.iter().cloned());
        for kind in &self.declared_inventory {
            needs.add(kind.clone(), self.inventory_fields);
        }
    }
}
