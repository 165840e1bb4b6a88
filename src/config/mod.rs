//! `moorline.yaml`: what it may hold, and the line of whatever is wrong with it.

mod actions;
mod exception;
mod exceptions;
mod folder;
mod globs;
mod list;
mod mapped_kind;
mod mappings;
mod objects;
mod pool;
mod render;
mod rule;

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use serde::Deserialize;

pub use actions::{Action, Actions, NamespaceAction};
pub use exception::Exception;
pub use exceptions::Exceptions;
pub use folder::{DEFAULT_FILE, Folder, find};
pub use mappings::Mappings;
pub use objects::Objects;
pub use render::Chart;
pub use rule::{Level, Pack, RuleSetting};

use crate::model::kinds::Kind;
use crate::model::text::did_you_mean;
use crate::model::value::{object, to_json};
use crate::model::{Environment, FieldPath, Fields, Problem, Value, Workloads};
use crate::placement::Cluster;
use crate::yaml::Settings;
use globs::Globs;
use mapped_kind::MappedKind;
use pool::Pool;
use render::Render;

pub const SCHEMA: &str = include_str!("../../docs/moorline.schema.json");
const VERSION: i64 = 1;

#[derive(Clone, Debug, Default, Deserialize)]
#[serde(default, deny_unknown_fields, rename_all = "camelCase")]
pub struct Config {
    #[serde(rename = "version")]
    _version: i64,
    /// Relative to the file, as is `data`.
    pub policies: Vec<String>,
    pub data: Vec<String>,
    pub packages: Vec<String>,
    pub builtin: Option<bool>,
    pub packs: Vec<Pack>,
    /// The user's Rego gets a file's object as admission would see it.
    pub server_defaults: bool,
    pub rules: BTreeMap<String, RuleSetting>,
    critical: Vec<Objects>,
    not_critical: Vec<Objects>,
    pub operators: Vec<Operator>,
    /// The paths of each, by its name.
    environments: BTreeMap<String, Globs>,
    pub exceptions: Exceptions,
    pub render: Render,
    pub cluster: Cluster,
    pools: Vec<Pool>,
    #[serde(rename = "workloads")]
    mapped_kinds: Vec<MappedKind>,
    #[serde(skip)]
    pub workloads: Workloads,
    #[serde(skip)]
    pub mappings: Mappings,
    /// The environment of objects from a pipe or a cluster. Only `--environment` names it.
    #[serde(skip)]
    environment: Arc<Environment>,
    /// The file was found in a folder above the working directory.
    #[serde(skip)]
    pub is_from_above: bool,
    #[serde(skip)]
    source: Option<Settings>,
}

#[derive(Clone, Debug, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Operator {
    /// `[namespace/]name`, as in the annotation `moorline/operator`.
    pub operator: String,
    pub operands: Vec<Objects>,
}

impl Config {
    pub fn parse(file: &str, text: &str) -> Result<Self, Problem> {
        let mut source = Settings::single(file, 0, text)?;
        check_version(&source)?;
        source.value = without_empty_sections(&source.value);
        let mut config: Self = source.parse(&FieldPath::default())?;
        (config.mappings, config.workloads) = Mappings::read(&config.mapped_kinds, &source)?;
        pool::check_quantities(&config.pools, &source)?;
        config.source = Some(source);
        config.check_exceptions()?;
        config.check_charts()?;
        Ok(config)
    }

    fn check_exceptions(&self) -> Result<(), Problem> {
        for (index, exception) in self.exceptions.iter().enumerate() {
            let at = FieldPath::of(&["exceptions"]).index(index);
            self.check_exception(exception)
                .map_err(|(path, cause)| self.problem(&at.join(&path), cause))?;
        }
        Ok(())
    }

    /// The error has the path of the field at fault.
    pub fn check_exception(&self, exception: &Exception) -> Result<(), (FieldPath, String)> {
        if !exception.has_condition() {
            let cause = "an exception needs `objects`, `path`, `environment` or \
                         `namespaceSelector`; `objects: {}` takes in all";
            return Err((FieldPath::default(), cause.to_owned()));
        }
        for (position, name) in exception.environments.iter().enumerate() {
            let path = FieldPath::of(&["environment"]).index(position);
            self.check_environment(name)
                .map_err(|cause| (path, cause))?;
        }
        Ok(())
    }

    fn check_charts(&self) -> Result<(), Problem> {
        for (index, chart) in self.render.charts.iter().enumerate() {
            let path = FieldPath::of(&["render", "charts"]).index(index);
            if let Some(name) = &chart.environment {
                self.check_environment(name)
                    .map_err(|cause| self.problem(&path.key("environment"), cause))?;
            }
        }
        Ok(())
    }

    /// From the working directory to a path that the file holds.
    pub fn path_to(&self, path: &str) -> PathBuf {
        let folder = self.file().and_then(|file| Path::new(file).parent());
        folder.unwrap_or(Path::new("")).join(path)
    }

    /// As the command line or the search spelt it.
    pub fn file(&self) -> Option<&str> {
        self.source.as_ref().map(Settings::file)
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
        let source = self.workloads.source(object)?;
        if object.follow(&source.template).field("spec").is_object() {
            return None;
        }
        let mut mapped_kinds = self.mapped_kinds.iter().enumerate();
        let (index, mapped) = mapped_kinds.find(|(_, mapped)| {
            mapped.is_only_template() && Kind::parse(&mapped.kind).matches(object)
        })?;
        let message = format!(
            "an object of kind {} has no pod template at `{}`, so it is not judged as a workload",
            mapped.kind, source.template
        );
        let path = FieldPath::of(&["workloads"]).index(index).key("template");
        Some(self.problem(&path, message).to_string())
    }

    /// The declared pools, as objects for the inventory.
    pub fn pool_objects(&self) -> Vec<Value> {
        let file = self.value();
        file.field("pools")
            .items()
            .iter()
            .map(pool::to_object)
            .collect()
    }

    /// Whether the file calls this DaemonSet critical, or says that it is not.
    pub fn is_critical(&self, object: &Value) -> Option<bool> {
        if any_include(&self.not_critical, object) {
            return Some(false);
        }
        any_include(&self.critical, object).then_some(true)
    }

    pub fn operator_of(&self, object: &Value) -> Option<&str> {
        let mut pairs = self.operators.iter();
        let pair = pairs.find(|pair| any_include(&pair.operands, object))?;
        Some(&pair.operator)
    }
}

/// The names of environments: those that the file gives to paths, and that of `--environment`.
impl Config {
    pub fn names_environments(&self) -> bool {
        !self.environments.is_empty()
    }

    pub fn has_environment(&self, name: &str) -> bool {
        self.environments.contains_key(name)
    }

    /// The names of the environments that take in any of these paths.
    pub fn environments_of(&self, paths: &[String]) -> Vec<String> {
        let environments = self.environments.iter();
        environments
            .filter(|(_, globs)| paths.iter().any(|path| globs.include(path)))
            .map(|(name, _)| name.clone())
            .collect()
    }

    /// Puts all that the run judges into this environment.
    pub fn give_environment(&mut self, name: &str) -> Result<(), String> {
        self.check_environment(name)?;
        self.environment = Arc::new(Environment {
            names: vec![name.to_owned()],
            ..Environment::default()
        });
        Ok(())
    }

    pub fn given_environment(&self) -> Option<&str> {
        self.environment.names.first().map(String::as_str)
    }

    /// That of an object which comes from no file.
    pub fn environment(&self) -> &Arc<Environment> {
        &self.environment
    }

    /// Any name will do until the configuration lists some.
    fn check_environment(&self, name: &str) -> Result<(), String> {
        if name.is_empty() {
            return Err("an environment needs a name".to_owned());
        }
        if !self.names_environments() || self.environments.contains_key(name) {
            return Ok(());
        }
        let hint = did_you_mean(name, self.environments.keys().map(String::as_str));
        Err(format!("`environments` has none called `{name}`{hint}"))
    }
}

fn check_version(source: &Settings) -> Result<(), Problem> {
    let cause = match source.value.field("version") {
        stated if stated.as_i64().ok() == Some(VERSION) => return Ok(()),
        Value::Undefined => format!("add `version: {VERSION}`"),
        stated => format!(
            "this Moorline reads version {VERSION}, not {}",
            to_json(stated)
        ),
    };
    Err(source.problem(&FieldPath::of(&["version"]), cause))
}

/// A section whose entries are all commented out is null.
fn without_empty_sections(file: &Value) -> Value {
    let filled = file.entries().filter(|(_, value)| !value.is_absent());
    object(filled.map(|(key, value)| (key, value.clone())))
}

fn any_include(list: &[Objects], object: &Value) -> bool {
    list.iter().any(|objects| objects.include(object))
}

#[cfg(test)]
mod schema_tests;
#[cfg(test)]
mod tests;
