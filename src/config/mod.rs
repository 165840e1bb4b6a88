//! `moorline.yaml`: what it may hold, and the line of whatever is wrong with it.

mod exception;
mod objects;
mod rule;

use std::collections::BTreeMap;

use serde::Deserialize;

pub use exception::Exception;
pub use objects::Objects;
pub use rule::{Level, RuleSetting};

use crate::model::kinds::Kind;
use crate::model::value::with_field;
use crate::model::{FieldPath, Fields, PodSource, Problem, Quantity, Value, Workloads};
use crate::placement::Cluster;
use crate::yaml::Settings;

pub const DEFAULT_FILE: &str = "moorline.yaml";
pub const SCHEMA: &str = include_str!("../../docs/moorline.schema.json");
const VERSION: i64 = 1;

#[derive(Debug, Default, Deserialize)]
#[serde(default, deny_unknown_fields, rename_all = "camelCase")]
pub struct Config {
    #[serde(rename = "version")]
    _version: i64,
    /// Relative to the file, as is `data`.
    pub policies: Vec<String>,
    pub data: Vec<String>,
    pub packages: Vec<String>,
    pub builtin: Option<bool>,
    pub rules: BTreeMap<String, RuleSetting>,
    critical: Vec<Objects>,
    not_critical: Vec<Objects>,
    pub operators: Vec<Operator>,
    pub exceptions: Vec<Exception>,
    pub cluster: Cluster,
    pools: Vec<Pool>,
    #[serde(rename = "workloads")]
    mapped_kinds: Vec<MappedKind>,
    #[serde(skip)]
    pub workloads: Workloads,
    #[serde(skip)]
    source: Option<Settings>,
}

#[derive(Debug, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Operator {
    /// `[namespace/]name`, as in the annotation `moorline/operator`.
    pub operator: String,
    pub operands: Vec<Objects>,
}

#[derive(Debug, Deserialize)]
#[serde(deny_unknown_fields)]
struct MappedKind {
    kind: String,
    /// Keys joined by dots.
    template: String,
}

/// Read here only to refuse mistakes by line: placement reads a pool as it reads a MachineSet, from its value.
#[derive(Debug, Deserialize)]
#[serde(deny_unknown_fields)]
struct Pool {
    name: String,
    #[serde(default, rename = "labels")]
    _labels: BTreeMap<String, String>,
    #[serde(default, rename = "taints")]
    _taints: Vec<PoolTaint>,
    #[serde(default)]
    allocatable: BTreeMap<String, serde_json::Value>,
}

#[derive(Debug, Deserialize)]
#[serde(deny_unknown_fields)]
struct PoolTaint {
    #[serde(rename = "key")]
    _key: String,
    #[serde(default, rename = "value")]
    _value: String,
    #[serde(rename = "effect")]
    _effect: TaintEffect,
}

#[derive(Debug, Deserialize)]
enum TaintEffect {
    NoSchedule,
    PreferNoSchedule,
    NoExecute,
}

impl Config {
    pub fn parse(file: &str, text: &str) -> Result<Self, Problem> {
        let source = Settings::single(file, 0, text)?;
        let version = FieldPath::of(&["version"]);
        match source.value.field("version") {
            Value::Undefined => {
                return Err(source.problem(&version, format!("add `version: {VERSION}`")));
            }
            stated if stated.as_i64().ok() != Some(VERSION) => {
                let stated = crate::model::value::to_json(stated);
                return Err(source.problem(
                    &version,
                    format!("this Moorline reads version {VERSION}, not {stated}"),
                ));
            }
            _ => {}
        }
        // A section whose entries are all commented out is null.
        let mut source = source;
        let filled = source
            .value
            .entries()
            .filter(|(_, value)| !value.is_absent());
        source.value = crate::model::value::object(filled.map(|(key, value)| (key, value.clone())));

        let mut config: Self = source.parse(&FieldPath::default())?;
        let mapped = config
            .mapped_kinds
            .iter()
            .enumerate()
            .map(|(index, mapped)| {
                let at = FieldPath::of(&["workloads"]).index(index).key("kind");
                let kind =
                    Kind::checked(&mapped.kind).map_err(|cause| source.problem(&at, cause))?;
                let keys: Vec<_> = mapped
                    .template
                    .split('.')
                    .filter(|key| !key.is_empty())
                    .collect();
                Ok(PodSource {
                    kind,
                    template: FieldPath::of(&keys),
                })
            });
        config.workloads = Workloads::with(mapped.collect::<Result<_, Problem>>()?);
        for (index, pool) in config.pools.iter().enumerate() {
            for name in pool.allocatable.keys() {
                let at = FieldPath::of(&["pools"])
                    .index(index)
                    .key("allocatable")
                    .key(name);
                if Quantity::from_value(source.value.follow(&at)).is_none() {
                    return Err(source
                        .problem(&at, format!("pool {}: {name} is not a quantity", pool.name)));
                }
            }
        }
        config.source = Some(source);
        Ok(config)
    }

    /// The file as policies see it.
    pub fn value(&self) -> Value {
        self.source
            .as_ref()
            .map_or_else(Value::new_object, |source| source.value.clone())
    }

    pub fn problem(&self, path: &FieldPath, message: String) -> Problem {
        match &self.source {
            Some(source) => source.problem(path, message),
            None => Problem::new(message),
        }
    }

    /// A notice if `workloads` names this object's kind, and the object has no pod template there.
    pub fn missing_template(&self, object: &Value) -> Option<String> {
        let mut mapped_kinds = self.mapped_kinds.iter().enumerate();
        let (index, mapped) =
            mapped_kinds.find(|(_, mapped)| Kind::parse(&mapped.kind).matches(object))?;
        if self.workloads.template(object).field("spec").is_object() {
            return None;
        }
        let message = format!(
            "an object of kind {} has no pod template at `{}`, so it is not judged as a workload",
            mapped.kind, mapped.template
        );
        let path = FieldPath::of(&["workloads"]).index(index).key("template");
        Some(self.problem(&path, message).to_string())
    }

    /// The declared pools, as objects for the inventory.
    pub fn pool_objects(&self) -> Vec<Value> {
        let as_object = |pool: &Value| {
            let named = with_field(pool, &["metadata", "name"], pool.field("name").clone());
            with_field(
                &with_field(&named, &["kind"], "Pool".into()),
                &["apiVersion"],
                "moorline/v1".into(),
            )
        };
        self.value()
            .field("pools")
            .items()
            .iter()
            .map(as_object)
            .collect()
    }

    /// Whether the file calls this DaemonSet critical, or says that it is not.
    pub fn is_critical(&self, object: &Value) -> Option<bool> {
        let listed = |list: &[Objects]| list.iter().any(|objects| objects.include(object));
        if listed(&self.not_critical) {
            Some(false)
        } else {
            listed(&self.critical).then_some(true)
        }
    }

    pub fn operator_of(&self, object: &Value) -> Option<&str> {
        let pair = self
            .operators
            .iter()
            .find(|pair| pair.operands.iter().any(|objects| objects.include(object)))?;
        Some(&pair.operator)
    }
}

#[cfg(test)]
mod schema_tests;
#[cfg(test)]
mod tests;
