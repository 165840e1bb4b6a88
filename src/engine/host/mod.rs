//! The `moorline.*` builtins behind `data.moorline.lib`. Those that read the world take a test's fixture first, or null.

mod lookups;
mod nodes;
mod world;

use std::cell::RefCell;
use std::rc::Rc;

pub use world::World;

use crate::config::Config;
use crate::model::kinds::{Kind, WORKLOAD};
use crate::model::value::or_undefined;
use crate::model::{Fields, LabelSelector, Quantity, Value};
use crate::placement::{POOL_KINDS, Stay, Taint, Toleration, stay};
use crate::rego::{Host, HostFunction, Type};

pub const NODE_CHANGE: &str = "moorline.node_change";

/// Each name with its number of arguments.
pub const FUNCTIONS: &[(&str, u8)] = &[
    ("moorline.configured", 2),
    ("moorline.count_label_values", 5),
    ("moorline.covers", 2),
    ("moorline.facts", 1),
    ("moorline.file", 1),
    ("moorline.find", 4),
    ("moorline.format_quantity", 2),
    ("moorline.label_values", 5),
    (NODE_CHANGE, 2),
    ("moorline.nodes", 4),
    ("moorline.objects", 3),
    ("moorline.param", 2),
    ("moorline.placement", 3),
    ("moorline.quantity", 1),
    ("moorline.request", 1),
    ("moorline.resources", 2),
    ("moorline.selector_matches", 2),
    ("moorline.stay", 3),
    (super::gatekeeper::FUNCTION, 1),
    ("moorline.template", 2),
    ("moorline.template_path", 2),
];

pub fn functions() -> impl Iterator<Item = HostFunction> {
    FUNCTIONS.iter().map(|(name, arity)| HostFunction {
        name,
        parameters: &[Type::Any; 5][..usize::from(*arity)],
        result: Type::Any,
    })
}

/// The kinds that a function reads without being told to.
pub fn reads(function: &str, config: &Config) -> Vec<Kind> {
    let nodes = || ["Node", "Namespace"].into_iter().chain(POOL_KINDS);
    let admission = ["LimitRange", "RuntimeClass"];
    let names: Vec<&str> = match function.trim_start_matches("moorline.") {
        "facts" => nodes().collect(),
        "resources" => admission.into(),
        "placement" | "nodes" | "label_values" | "count_label_values" => {
            nodes().chain(admission).collect()
        }
        "node_change" => nodes().chain(admission).chain([WORKLOAD]).collect(),
        "configured" if !config.operators.is_empty() => vec![WORKLOAD],
        _ => Vec::new(),
    };
    names.into_iter().map(Kind::parse).collect()
}

/// The host of one evaluation.
pub struct Functions {
    world: Rc<World>,
    last_fixture: RefCell<Option<(Value, Rc<World>)>>,
}

impl Functions {
    pub fn new(world: World) -> Self {
        Self {
            world: Rc::new(world),
            last_fixture: RefCell::default(),
        }
    }

    fn world(&self, fixture: &Value) -> Result<Rc<World>, String> {
        if fixture.is_absent() {
            return Ok(self.world.clone());
        }
        let mut last = self.last_fixture.borrow_mut();
        match &*last {
            Some((known, world)) if known == fixture => Ok(world.clone()),
            _ => Ok(last
                .insert((fixture.clone(), Rc::new(self.world.under(fixture)?)))
                .1
                .clone()),
        }
    }
}

impl Host for Functions {
    fn call(&self, function: &str, entry: usize, args: &[Value]) -> Result<Value, String> {
        match (function.trim_start_matches("moorline."), args) {
            ("covers", [one, other]) => Ok(Toleration::from_value(one, true)
                .covers(&Toleration::from_value(other, true))
                .into()),
            // A missing selector selects nothing, where an empty one selects all.
            ("selector_matches", [selector, labels]) => Ok((!selector.is_absent()
                && LabelSelector::from_value(selector).matches(labels))
            .into()),
            ("quantity", [amount]) => Ok(or_undefined(
                Quantity::from_value(amount).map(Quantity::to_value),
            )),
            ("format_quantity", [resource, amount]) => Ok(or_undefined(
                Quantity::from_value(amount).map(|amount| amount.format(resource.str())),
            )),
            ("synced", [scope]) => {
                let (catalog, inventory) =
                    (self.world.catalog.clone(), self.world.inventory.clone());
                Ok(super::gatekeeper::Synced { catalog, inventory }.scope(scope.str()))
            }
            (name, [fixture, rest @ ..]) => self.world(fixture)?.call(name, entry, rest),
            _ => Err(format!("{function} takes arguments")),
        }
    }
}

impl World {
    fn call(&self, name: &str, entry: usize, args: &[Value]) -> Result<Value, String> {
        let workloads = &self.config().workloads;
        Ok(match (name, args) {
            ("template", [object]) => workloads.template(object).clone(),
            ("template_path", [object]) => or_undefined(
                workloads
                    .source(object)
                    .map(|source| source.template.to_value()),
            ),
            ("stay", [tolerations, taint]) => self.stay(tolerations, taint),
            ("resources", [object]) => self.placer().resources(object).to_value(),
            ("facts", []) => self.facts(),
            ("placement", [object, question]) => self.funnel(object, question)?.to_value(),
            ("nodes", [object, question, stage]) => self.funnel(object, question)?.names(stage)?,
            ("label_values", [object, question, stage, label]) => self
                .funnel(object, question)?
                .label_values(stage, label.str())?,
            ("count_label_values", [object, question, stage, label]) => self
                .funnel(object, question)?
                .count_label_values(stage, label.str())?,
            ("node_change", [node]) => self.node_change(node),
            ("find", [kind, namespace, name]) => self.find(entry, kind, namespace, name)?,
            ("objects", [kind, query]) => self.objects(entry, kind, query)?,
            ("configured", [object]) => self.configured(object),
            ("param", [name]) => self.param(entry, name.str())?,
            ("request", []) => self.request().clone(),
            ("file", []) => self.file_value(),
            _ => {
                return Err(format!(
                    "moorline.{name} does not take {} arguments",
                    args.len() + 1
                ));
            }
        })
    }

    fn stay(&self, tolerations: &Value, taint: &Value) -> Value {
        let tolerations = crate::model::value::array(tolerations.members().cloned());
        match stay(
            &Toleration::list(&tolerations, self.config().cluster.comparison_tolerations),
            &Taint::from_value(taint),
        ) {
            Stay::Untolerated => Value::Undefined,
            Stay::Seconds(seconds) => seconds.into(),
            Stay::ForGood => "forever".into(),
        }
    }
}
