//! What host functions can see: the real context, or what a test puts in its place.

use std::cell::RefCell;
use std::path::Path;
use std::rc::Rc;
use std::sync::Arc;

use super::nodes::Funnel;
use crate::config::Config;
use crate::engine::catalog::Catalog;
use crate::engine::{Placer, Question, Subject};
use crate::inventory::{Inventory, Needs};
use crate::model::kinds::{Kind, WORKLOAD};
use crate::model::text::did_you_mean;
use crate::model::value::{object, to_json, with_field};
use crate::model::{Fields, Value};
use crate::placement::NodeChange;

const FIXTURE_KEYS: [&str; 5] = ["inventory", "complete", "params", "request", "config"];

#[derive(Clone)]
pub struct World {
    pub(super) catalog: Arc<Catalog>,
    pub(super) inventory: Arc<Inventory>,
    pub(super) file: Option<Arc<Path>>,
    pub(super) namespace: Value,
    pub(super) change: Option<Arc<NodeChange>>,
    /// Several rules ask about the same object.
    pub(super) funnels: RefCell<Vec<(Value, Question, Rc<Funnel>)>>,
    request: Value,
    fixture_params: Value,
    fixture_config: Option<Rc<Config>>,
}

impl World {
    pub fn new(catalog: &Arc<Catalog>, inventory: &Arc<Inventory>, subject: &Subject) -> Self {
        Self {
            catalog: catalog.clone(),
            inventory: inventory.clone(),
            file: subject.file.cloned(),
            namespace: subject.object.at(&["metadata", "namespace"]).clone(),
            change: None,
            funnels: RefCell::default(),
            request: subject.request.cloned().unwrap_or(Value::Undefined),
            fixture_params: Value::Undefined,
            fixture_config: None,
        }
    }

    pub fn with_change(self, change: Arc<NodeChange>) -> Self {
        Self {
            change: Some(change),
            ..self
        }
    }

    pub(super) fn under(&self, fixture: &Value) -> Result<Self, String> {
        if let Some((key, _)) = fixture
            .entries()
            .find(|(key, _)| !FIXTURE_KEYS.contains(key))
        {
            return Err(format!(
                "lib.fixture has no key `{key}`{}",
                did_you_mean(key, FIXTURE_KEYS)
            ));
        }
        let mut world = Self {
            funnels: RefCell::default(),
            ..self.clone()
        };
        if !fixture.field("config").is_absent() {
            let text = to_json(&with_field(
                fixture.field("config"),
                &["version"],
                1i64.into(),
            ))
            .to_string();
            world.fixture_config = Some(Rc::new(
                Config::parse("lib.fixture", &text).map_err(|problem| problem.message)?,
            ));
        }
        let mut needs = Needs::new(
            world.config().workloads.clone(),
            world.config().pool_objects(),
        );
        ["*", WORKLOAD]
            .into_iter()
            .for_each(|kind| needs.add(Kind::parse(kind), true));
        let mut inventory = Inventory::new(&needs);
        inventory.extend(
            fixture
                .field("inventory")
                .members()
                .flat_map(|object| needs.entries(object, None)),
        );
        if fixture.field("complete").is_true() {
            inventory.set_complete();
        }
        world.inventory = Arc::new(inventory);
        world.request = fixture.field("request").clone();
        world.fixture_params = fixture.field("params").clone();
        Ok(world)
    }

    pub(super) fn config(&self) -> &Config {
        self.fixture_config
            .as_deref()
            .unwrap_or(&self.catalog.config)
    }

    pub(super) fn placer(&self) -> Placer<'_> {
        Placer {
            config: self.config(),
            inventory: &self.inventory,
            from: self.file.as_deref(),
        }
    }

    pub fn request(&self) -> &Value {
        &self.request
    }

    pub(super) fn param(&self, entry: usize, name: &str) -> Result<Value, String> {
        let declared = self.catalog.entries[entry]
            .rule
            .map(|rule| self.catalog.rules[rule].params.field(name));
        let value = [Some(self.fixture_params.field(name)), declared]
            .into_iter()
            .flatten()
            .find(|value| !matches!(value, Value::Undefined));
        value.cloned().ok_or_else(|| {
            format!("the parameter `{name}` is not declared; give it a default under `custom.params` in METADATA")
        })
    }

    /// `data.conftest.file`. Live objects have none.
    pub(super) fn file_value(&self) -> Value {
        let absolute = self
            .file
            .as_deref()
            .and_then(|file| std::path::absolute(file).ok())
            .unwrap_or_default();
        let text = |part: Option<&std::ffi::OsStr>| {
            Value::from(&*part.unwrap_or_default().to_string_lossy())
        };
        object([
            ("name", text(absolute.file_name())),
            ("dir", text(absolute.parent().map(Path::as_os_str))),
        ])
    }
}
