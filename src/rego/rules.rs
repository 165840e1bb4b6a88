//! Every definition, grouped by the place in `data` that it gives a value to.

use serde::{Deserialize, Serialize};

use super::ast::{Annotation, Definition, Module, RuleId};
use super::paths::Paths;
use crate::model::Problem;
use crate::model::text::count;

/// What the definitions of a rule make together.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum Shape {
    Set,
    Complete,
    Object,
    Function,
}

impl Shape {
    fn of(definition: &Definition) -> Self {
        if !definition.params.is_empty() {
            Self::Function
        } else if !definition.keys.is_empty() {
            Self::Object
        } else if definition.is_member {
            Self::Set
        } else {
            Self::Complete
        }
    }
}

/// All the definitions of one path in `data`. Its module and line are those of the first.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Rule {
    pub path: Vec<String>,
    pub shape: Shape,
    pub arity: usize,
    /// The most keys that follow the path in any of its heads.
    pub keys: usize,
    pub module: usize,
    pub line: usize,
    pub is_test: bool,
    /// Those of all its definitions, each with its module.
    #[serde(skip)]
    pub annotations: Vec<(usize, Annotation)>,
}

#[derive(Debug, Default, Serialize, Deserialize)]
pub struct Rules {
    pub modules: Vec<Module>,
    pub all: Vec<Rule>,
    paths: Paths,
}

impl Rule {
    pub fn name(&self) -> String {
        format!("data.{}", self.path.join("."))
    }
}

impl Rules {
    /// Also returns the definitions of each rule.
    pub fn group(
        modules: Vec<Module>,
        all: Vec<Definition>,
    ) -> Result<(Self, Vec<Vec<Definition>>), Vec<Problem>> {
        let mut rules = Self {
            modules,
            ..Self::default()
        };
        for module in &rules.modules {
            rules.paths.entry(&module.package).is_object = true;
        }
        let mut grouped = Vec::<Vec<Definition>>::new();
        let mut problems = Vec::new();
        for definition in all {
            let id = rules.add(&definition);
            grouped.resize_with(rules.all.len(), Vec::new);
            problems.extend(rules.contradiction(id, &definition, &grouped[id]));
            grouped[id].push(definition);
        }
        problems.extend((0..rules.all.len()).filter_map(|id| rules.nesting_problem(id)));
        if !problems.is_empty() {
            return Err(problems);
        }
        Ok((rules, grouped))
    }

    /// Adds a definition to the rule at its path, which is made if it is the first.
    fn add(&mut self, definition: &Definition) -> RuleId {
        let shape = Shape::of(definition);
        let module = definition.module;
        let path = [&self.modules[module].package[..], &definition.name].concat();
        if shape == Shape::Function && definition.name.len() > 1 {
            self.paths.entry(&path[..path.len() - 1]).is_object = true;
        }
        let id = *self.paths.entry(&path).rule.get_or_insert(self.all.len());
        if id == self.all.len() {
            self.all.push(Rule {
                path,
                shape,
                arity: definition.params.len(),
                keys: 0,
                module,
                line: definition.line,
                is_test: shape != Shape::Function && definition.name[0].starts_with("test_"),
                annotations: Vec::new(),
            });
        }
        let rule = &mut self.all[id];
        rule.keys = rule.keys.max(definition.keys.len());
        for annotation in &definition.annotations {
            rule.annotations.push((module, annotation.clone()));
        }
        id
    }

    /// Why a definition cannot stand beside the earlier ones of its rule.
    fn contradiction(
        &self,
        id: RuleId,
        definition: &Definition,
        earlier: &[Definition],
    ) -> Option<Problem> {
        let rule = &self.all[id];
        let shape = Shape::of(definition);
        let arity = definition.params.len();
        let message = if shape != rule.shape || arity != rule.arity {
            let here = describe(shape, arity);
            let there = describe(rule.shape, rule.arity);
            let location = self.location(id);
            format!("{} is {here} here but {there} at {location}", rule.name())
        } else if definition.is_default && earlier.iter().any(|other| other.is_default) {
            format!("{} has more than one default", rule.name())
        } else {
            return None;
        };
        Some(self.problem(definition.module, definition.line, message))
    }

    /// Only a rule that builds an object may have other rules below it.
    fn nesting_problem(&self, id: RuleId) -> Option<Problem> {
        let mut above = self.above(&self.all[id].path);
        let outer = above.find(|outer| self.all[*outer].shape != Shape::Object)?;
        let message = format!(
            "{} lies inside {}, which {} defines",
            self.all[id].name(),
            self.all[outer].name(),
            self.location(outer)
        );
        Some(self.problem_in(id, message))
    }

    /// Makes a rule of each definition of a repeated test, so that one that passes cannot hide one
    /// that fails.
    pub fn split_test(&mut self, id: RuleId, definitions: &mut Vec<Vec<Definition>>) {
        for (copy, mut definition) in definitions[id].split_off(1).into_iter().enumerate() {
            definition.name[0] += &format!("#{:02}", copy + 1);
            let package = &self.modules[definition.module].package;
            let path = [&package[..], &definition.name].concat();
            self.paths.entry(&path).rule = Some(self.all.len());
            self.all.push(Rule {
                path,
                module: definition.module,
                line: definition.line,
                ..self.all[id].clone()
            });
            definitions.push(vec![definition]);
        }
    }

    pub fn package_of(&self, id: RuleId) -> &[String] {
        &self.modules[self.all[id].module].package
    }

    pub fn at(&self, path: &[String]) -> Option<RuleId> {
        self.paths.get(path)?.rule
    }

    pub fn function(&self, path: &[String]) -> Option<RuleId> {
        self.at(path)
            .filter(|id| self.all[*id].shape == Shape::Function)
    }

    /// The set rule at this path, if no other rule adds to its value.
    pub fn plain_set(&self, path: &[String]) -> Option<RuleId> {
        let id = self.at(path)?;
        let is_alone = self.above(path).next().is_none();
        (is_alone && self.all[id].shape == Shape::Set).then_some(id)
    }

    /// The rules that this path lies inside, outermost first.
    pub fn above(&self, path: &[String]) -> impl Iterator<Item = RuleId> {
        self.paths.along(&path[..path.len() - 1])
    }

    pub fn at_or_below(&self, path: &[String]) -> impl Iterator<Item = RuleId> {
        let mut found = Vec::new();
        if let Some(node) = self.paths.get(path) {
            node.overlapping(&[], &mut found);
        }
        found.into_iter()
    }

    /// The rules that can add to what a reference reads. Functions have no value.
    pub fn matching(&self, pattern: &[Option<String>]) -> Vec<RuleId> {
        let mut found = Vec::new();
        self.paths.overlapping(pattern, &mut found);
        found.retain(|id| self.all[*id].shape != Shape::Function);
        found
    }

    /// From this path to each part at or below it that is an object even if it is empty.
    pub fn objects_below(&self, path: &[String]) -> Vec<Vec<String>> {
        self.paths.get(path).map(Paths::objects).unwrap_or_default()
    }

    /// The function whose name this path is, or starts with.
    pub fn function_along(&self, path: &[String]) -> Option<RuleId> {
        self.paths
            .along(path)
            .find(|id| self.all[*id].shape == Shape::Function)
    }

    fn location(&self, id: RuleId) -> String {
        format!(
            "{}:{}",
            self.modules[self.all[id].module].file, self.all[id].line
        )
    }

    pub fn problem(&self, module: usize, line: usize, message: impl std::fmt::Display) -> Problem {
        Problem::at(&self.modules[module].file, line, message)
    }

    pub fn problem_in(&self, id: RuleId, message: impl std::fmt::Display) -> Problem {
        self.problem(self.all[id].module, self.all[id].line, message)
    }
}

/// The keys of a pattern up to the first that is not a constant.
pub fn constant_start(pattern: &[Option<String>]) -> Vec<String> {
    pattern.iter().map_while(Clone::clone).collect()
}

/// One of the two leads to the other.
pub fn overlaps(pattern: &[Option<String>], path: &[String]) -> bool {
    pattern
        .iter()
        .zip(path)
        .all(|(wanted, key)| wanted.as_ref().is_none_or(|wanted| wanted == key))
}

fn describe(shape: Shape, arity: usize) -> String {
    match shape {
        Shape::Set => "a set".to_owned(),
        Shape::Complete => "a single value".to_owned(),
        Shape::Object => "an object".to_owned(),
        Shape::Function => format!("a function of {}", count(arity, "argument")),
    }
}
