//! Host functions that find other objects.

use super::World;
use crate::inventory::Query;
use crate::model::kinds::{Kind, WORKLOAD};
use crate::model::text::did_you_mean;
use crate::model::value::{array, object, or_undefined};
use crate::model::{Fields, LabelSelector, Value};

const QUERY_KEYS: [&str; 6] = [
    "namespace",
    "owner_kind",
    "release",
    "selector",
    "pod_selector",
    "limit",
];

impl World {
    /// A kind that no rule declared is never gathered, so looking it up would find nothing and pass.
    fn declared(&self, entry: usize, kind: &Value) -> Result<Kind, String> {
        let wanted = Kind::parse(kind.str());
        let Some(rule) = self.catalog.entries[entry]
            .rule
            .map(|rule| &self.catalog.rules[rule])
        else {
            return Ok(wanted);
        };
        let covers = |declared: &Kind| {
            let group = wanted.group.as_deref().or(declared.group.as_deref());
            let is_workload = || {
                self.config()
                    .workloads
                    .includes(&wanted.name, &wanted.usual_group().unwrap_or_default())
            };
            declared.is(&wanted.name, group.unwrap_or_default())
                || (declared.is_workload() && is_workload())
        };
        if rule.inventory.iter().any(covers) {
            return Ok(wanted);
        }
        Kind::checked(kind.str())?;
        Err(format!(
            "it looks up {wanted}, which it does not declare; add `inventory: [{wanted}]` under `custom` in METADATA"
        ))
    }

    pub(super) fn find(
        &self,
        entry: usize,
        kind: &Value,
        namespace: &Value,
        name: &Value,
    ) -> Result<Value, String> {
        Ok(or_undefined(self.inventory.find(
            &self.declared(entry, kind)?,
            namespace.str(),
            &name.spelling(),
            self.file.as_deref(),
        )))
    }

    pub(super) fn objects(
        &self,
        entry: usize,
        kind: &Value,
        query: &Value,
    ) -> Result<Value, String> {
        if let Some((key, _)) = query.entries().find(|(key, _)| !QUERY_KEYS.contains(key)) {
            return Err(format!(
                "a query has no key `{key}`{}",
                did_you_mean(key, QUERY_KEYS)
            ));
        }
        let selector = |key| {
            Some(query.field(key))
                .filter(|selector| !selector.is_absent())
                .map(LabelSelector::from_value)
        };
        let limit = query
            .field("limit")
            .as_u32()
            .map_or(usize::MAX, |limit| limit as usize);
        let query = Query {
            namespace: query.field("namespace").text(),
            name: None,
            owner_kind: query.field("owner_kind").text(),
            release: query.field("release").text(),
            selector: selector("selector"),
            pod_selector: selector("pod_selector"),
            from: self.file.as_deref(),
        };
        Ok(array(
            self.inventory
                .search(&self.declared(entry, kind)?, &query)
                .take(limit)
                .cloned(),
        ))
    }

    /// What `moorline.yaml` says of this object. `operator` is absent if `operator_name` cannot be found.
    pub(super) fn configured(&self, workload: &Value) -> Value {
        let name = self.config().operator_of(workload);
        let operator = name.and_then(|name| {
            let (namespace, name) = name
                .split_once('/')
                .unwrap_or((workload.at(&["metadata", "namespace"]).str(), name));
            self.inventory.find(
                &Kind::parse(WORKLOAD),
                namespace,
                name,
                self.file.as_deref(),
            )
        });
        object([
            (
                "critical",
                or_undefined(self.config().is_critical(workload)),
            ),
            ("operator_name", or_undefined(name)),
            ("operator", or_undefined(operator)),
        ])
    }
}
