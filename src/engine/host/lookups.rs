//! Host functions that read what is around the subject: other objects, parameters and the request.
//!
//! A rule finds only what it declared, whatever other rules have had the inventory keep.

use std::ffi::OsStr;
use std::path::Path;

use super::world::World;
use crate::engine::synced::Selection;
use crate::inventory::{KeptFields, Query};
use crate::model::kinds::{Kind, WORKLOAD};
use crate::model::text::did_you_mean;
use crate::model::value::{array, object, or_undefined};
use crate::model::{Fields, LabelSelector, Value, Workloads};
use crate::policy::Rule;

const QUERY_KEYS: [&str; 9] = [
    "namespace",
    "name",
    "owner_kind",
    "release",
    "selector",
    "pod_selector",
    "selects",
    "scales",
    "limit",
];

/// What one rule may see of one kind.
struct View {
    kind: Kind,
    fields: KeptFields,
    /// The rule declared the kind only as part of `Workload`.
    topmost_only: bool,
}

impl View {
    /// A kind that the rule did not declare is not gathered, so a look-up would find nothing and
    /// pass.
    fn new(world: &World, rule: Option<&Rule>, written: &str) -> Result<Self, String> {
        let kind = Kind::parse(written);
        let Some(rule) = rule else {
            return Ok(Self {
                kind,
                fields: KeptFields::All,
                topmost_only: false,
            });
        };
        let workloads = &world.config().workloads;
        let mut covering = rule
            .inventory
            .iter()
            .chain(&rule.optional_inventory)
            .filter(|own| covers(own, &kind, workloads));
        if covering.clone().next().is_none() {
            Kind::checked(written)?;
            return Err(format!(
                "it looks up {kind}, which it does not declare; \
                 add `inventory: [{kind}]` under `custom` in METADATA"
            ));
        }
        let topmost_only = covering.all(Kind::is_workload);
        let mut declared = rule.declared_inventory.iter();
        let fields = if declared.any(|own| covers(own, &kind, workloads)) {
            rule.inventory_fields
        } else {
            KeptFields::Placement
        };
        let is_holder = kind.name == "ClusterServiceVersion";
        Ok(Self {
            kind,
            fields,
            topmost_only: topmost_only && !is_holder,
        })
    }

    fn search(&self, world: &World, query: Query, limit: usize) -> Vec<Value> {
        let query = Query {
            topmost_only: self.topmost_only,
            from: world.file.as_deref(),
            ..query
        };
        let found = world.inventory.search(&self.kind, &query);
        let needs = world.inventory.needs();
        found
            .take(limit)
            .map(|kept| needs.seen_with(self.fields, kept))
            .collect()
    }
}

fn covers(declared: &Kind, wanted: &Kind, workloads: &Workloads) -> bool {
    let group = wanted.group.as_deref().or(declared.group.as_deref());
    declared.is(&wanted.name, group.unwrap_or_default())
        || declared.is_workload()
            && workloads.includes(&wanted.name, &wanted.usual_group().unwrap_or_default())
}

/// Takes a kind, a namespace and a name.
pub fn find(world: &World, rule: Option<&Rule>, args: &[Value]) -> Result<Value, String> {
    let view = View::new(world, rule, args[0].str())?;
    let name = args[2].spelling();
    let query = Query {
        namespace: Some(args[1].str()),
        name: Some(&name),
        ..Query::default()
    };
    let mut found = view.search(world, query, 1);
    Ok(or_undefined(found.pop()))
}

/// Takes a kind and a query.
pub fn objects(world: &World, rule: Option<&Rule>, args: &[Value]) -> Result<Value, String> {
    let written = &args[1];
    if let Some((key, _)) = written.entries().find(|(key, _)| !QUERY_KEYS.contains(key)) {
        let hint = did_you_mean(key, QUERY_KEYS);
        return Err(format!("a query has no key `{key}`{hint}"));
    }
    // YAML reads the name 123 as a number.
    let [namespace, name, owner_kind, release] = ["namespace", "name", "owner_kind", "release"]
        .map(|key| written.field(key))
        .map(|value| (!value.is_absent()).then(|| value.spelling()));
    let query = Query {
        namespace: namespace.as_deref(),
        name: name.as_deref(),
        owner_kind: owner_kind.as_deref(),
        release: release.as_deref(),
        selector: selector(written.field("selector")),
        pod_selector: selector(written.field("pod_selector")),
        selects: Some(written.field("selects")).filter(|it| !it.is_absent()),
        scales: Some(written.field("scales")).filter(|it| !it.is_absent()),
        ..Query::default()
    };
    let limit = written
        .field("limit")
        .as_u32()
        .map_or(usize::MAX, |limit| limit as usize);
    let view = View::new(world, rule, args[0].str())?;
    Ok(array(view.search(world, query, limit)))
}

/// Takes a namespace and a Helm release, and gives one workload for each way that it is placed.
pub fn release_peers(world: &World, rule: Option<&Rule>, args: &[Value]) -> Result<Value, String> {
    let query = Query {
        namespace: Some(args[0].str()),
        release: Some(args[1].str()),
        one_per_placement: true,
        ..Query::default()
    };
    let view = View::new(world, rule, WORKLOAD)?;
    Ok(array(view.search(world, query, usize::MAX)))
}

fn selector(written: &Value) -> Option<LabelSelector> {
    (!written.is_absent()).then(|| LabelSelector::from_value(written))
}

/// Takes a selector and labels. A missing selector selects nothing, and an empty one selects all.
pub fn selector_matches(args: &[Value]) -> Value {
    selector(&args[0])
        .is_some_and(|selector| selector.matches(&args[1]))
        .into()
}

/// Takes `cluster` or `namespace`, and gives that part of `data.inventory`.
pub fn synced(world: &World, rule: Option<&Rule>, args: &[Value]) -> Result<Value, String> {
    let synced = &world.catalog.synced;
    let layout = synced.layout(&world.inventory, &Selection::of(rule));
    Ok(layout.field(args[0].str()).clone())
}

/// What `moorline.yaml` says of a workload. `operator` is absent if `operator_name` is not found.
pub fn configured(world: &World, args: &[Value]) -> Result<Value, String> {
    let workload = &args[0];
    let name = world.config().operator_of(workload);
    let operator = name.and_then(|name| find_operator(world, name, workload));
    Ok(object([
        (
            "critical",
            or_undefined(world.config().is_critical(workload)),
        ),
        ("operator_name", or_undefined(name)),
        ("operator", or_undefined(operator)),
    ]))
}

fn find_operator(world: &World, name: &str, operand: &Value) -> Option<Value> {
    let own_namespace = operand.at(&["metadata", "namespace"]).str();
    let (namespace, name) = name.split_once('/').unwrap_or((own_namespace, name));
    let inventory = &world.inventory;
    let kept = inventory.find(
        &Kind::parse(WORKLOAD),
        namespace,
        name,
        world.file.as_deref(),
    )?;
    Some(inventory.needs().seen_with(KeptFields::Placement, &kept))
}

/// Takes a parameter's name.
pub fn param(world: &World, rule: Option<&Rule>, args: &[Value]) -> Result<Value, String> {
    let name = args[0].str();
    let sources = [&world.fixture_params]
        .into_iter()
        .chain(rule.map(|rule| &rule.params));
    let mut values = sources.map(|params| params.field(name));
    values
        .find(|value| **value != Value::Undefined)
        .cloned()
        .ok_or_else(|| {
            format!(
                "the parameter `{name}` is not declared; \
             give it a default under `custom.params` in METADATA"
            )
        })
}

pub fn request(world: &World, _: &[Value]) -> Result<Value, String> {
    Ok(world.request.clone())
}

/// `data.conftest.file`. Its parts are empty for a live object.
pub fn file(world: &World, _: &[Value]) -> Result<Value, String> {
    let absolute = world
        .file
        .as_deref()
        .and_then(|file| std::path::absolute(file).ok());
    let absolute = absolute.unwrap_or_default();
    Ok(object([
        ("name", path_text(absolute.file_name())),
        ("dir", path_text(absolute.parent().map(Path::as_os_str))),
    ]))
}

fn path_text(part: Option<&OsStr>) -> Value {
    Value::from(&*part.unwrap_or_default().to_string_lossy())
}
