//! Every definition, grouped by the place in `data` that it gives a value to.

use super::Shape;
use super::paths::Paths;
use super::tree::{Annotation, Definition, Module, RuleId};
use crate::model::Problem;

#[derive(Clone, Debug)]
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
    pub annotations: Vec<(usize, Annotation)>,
}

#[derive(Debug, Default)]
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
        rules
            .modules
            .iter()
            .for_each(|module| rules.paths.entry(&module.package).is_object = true);
        let (mut grouped, mut problems) = (Vec::<Vec<Definition>>::new(), Vec::new());
        for definition in all {
            let shape = match &definition {
                Definition { params, .. } if !params.is_empty() => Shape::Function,
                Definition { keys, .. } if !keys.is_empty() => Shape::Object,
                Definition {
                    is_member: true, ..
                } => Shape::Set,
                _ => Shape::Complete,
            };
            let is_test = shape != Shape::Function && definition.name[0].starts_with("test_");
            let path = [
                &rules.modules[definition.module].package[..],
                &definition.name,
            ]
            .concat();
            let (arity, module, line) =
                (definition.params.len(), definition.module, definition.line);
            if shape == Shape::Function && definition.name.len() > 1 {
                rules.paths.entry(&path[..path.len() - 1]).is_object = true;
            }
            let id = *rules.paths.entry(&path).rule.get_or_insert(grouped.len());
            if id == grouped.len() {
                rules.all.push(Rule {
                    path,
                    shape,
                    arity,
                    keys: 0,
                    module,
                    line,
                    is_test,
                    annotations: Vec::new(),
                });
                grouped.push(Vec::new());
            }
            let rule = &mut rules.all[id];
            rule.keys = rule.keys.max(definition.keys.len());
            rule.annotations.extend(
                definition
                    .annotations
                    .iter()
                    .map(|block| (module, block.clone())),
            );
            let rule = &rules.all[id];
            if (rule.shape, rule.arity) != (shape, arity) {
                let (here, there) = (describe(shape, arity), describe(rule.shape, rule.arity));
                let message = format!(
                    "{} is {here} here but {there} at {}",
                    rule.name(),
                    rules.place(id)
                );
                problems.push(rules.problem(module, line, message));
            } else if definition.is_default && grouped[id].iter().any(|other| other.is_default) {
                problems.push(rules.problem(
                    module,
                    line,
                    format!("{} has more than one default", rule.name()),
                ));
            }
            grouped[id].push(definition);
        }
        for (id, rule) in rules.all.iter().enumerate() {
            if let Some(outer) = rules
                .above(&rule.path)
                .find(|outer| rules.all[*outer].shape != Shape::Object)
            {
                let (inner, name, place) =
                    (rule.name(), rules.all[outer].name(), rules.place(outer));
                problems.push(rules.problem_in(
                    id,
                    format!("{inner} lies inside {name}, which {place} defines"),
                ));
            }
        }
        if problems.is_empty() {
            Ok((rules, grouped))
        } else {
            Err(problems)
        }
    }

    /// Makes a rule of each definition of a repeated test, so that one that passes cannot hide one that fails.
    pub fn split_test(&mut self, id: RuleId, definitions: &mut Vec<Vec<Definition>>) {
        for (copy, mut definition) in definitions[id].split_off(1).into_iter().enumerate() {
            let (module, line) = (definition.module, definition.line);
            definition.name[0] += &format!("#{:02}", copy + 1);
            let path = [&self.modules[module].package[..], &definition.name].concat();
            self.paths.entry(&path).rule = Some(self.all.len());
            self.all.push(Rule {
                path,
                module,
                line,
                ..self.all[id].clone()
            });
            definitions.push(vec![definition]);
        }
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

    pub fn above(&self, path: &[String]) -> impl Iterator<Item = RuleId> {
        self.paths.along(&path[..path.len() - 1])
    }

    pub fn at_or_below(&self, path: &[String]) -> impl Iterator<Item = RuleId> {
        let mut found = Vec::new();
        self.paths
            .get(path)
            .into_iter()
            .for_each(|node| node.overlapping(&[], &mut found));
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

    fn place(&self, id: RuleId) -> String {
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
        Shape::Function => format!(
            "a function of {}",
            crate::model::text::count(arity, "argument")
        ),
    }
}
