//! Writes planned rules as one module for regorus.
//!
//! Rule 7 is `r7`, or `f7` if it is a function. A set or an object is written as an array of comprehensions, one for
//! each definition, and put together by the session. Every statement has a line of its own, to lead back to the user's.

mod terms;

use std::fmt::Write;

use rustc_hash::{FxHashMap, FxHashSet};

use super::code::{Callable, Document, Place, Tables, extension};
use super::rules::{Rules, constant_start};
use super::tree::*;
use super::{Link, Shape};
use crate::model::Value;

pub struct Emitter<'a> {
    rules: &'a Rules,
    link: &'a Link,
    replaced: &'a [Target],
    tables: Tables,
    /// Rules whose value is known now.
    known: FxHashMap<RuleId, Value>,
    /// How deep the interpreter nests while it evaluates each function.
    depths: Vec<usize>,
    finished: Text,
    unit: Unit,
}

#[derive(Default)]
struct Text {
    text: String,
    places: Vec<Place>,
}

/// The rule or function that is being written.
#[derive(Default)]
struct Unit {
    out: Text,
    place: Place,
    names: FxHashMap<Var, usize>,
    name_count: usize,
    /// The variables that are read, and not only bound.
    read: FxHashSet<Var>,
    deepest: usize,
    /// Inside a `with`, where the interpreter's own `input` is out of date.
    is_scoped: bool,
}

impl<'a> Emitter<'a> {
    pub fn new(rules: &'a Rules, link: &'a Link, replaced: &'a [Target]) -> Self {
        let finished = Text { text: "package m".to_owned(), places: vec![(0, 0)] };
        let (tables, known, unit) = Default::default();
        Self { rules, link, replaced, tables, known, depths: vec![0; rules.all.len()], finished, unit }
    }

    pub fn finish(mut self) -> (String, Vec<Place>, Tables) {
        for callable in self.tables.callables.clone() {
            if let Callable::Function(id, arity) = callable {
                let place = self.rules.all.get(id).map_or((0, 0), |rule| (rule.module, rule.line));
                let args: Vec<_> = (0..arity).map(|index| format!("{}({index})", extension::ARGUMENT)).collect();
                self.finished.places.push(place);
                _ = write!(self.finished.text, "\nr{id} := f{id}({})", args.join(", "));
            }
        }
        (self.finished.text, self.finished.places, self.tables)
    }

    pub fn document(&mut self, pattern: &[Option<String>]) -> usize {
        let (path, rules) = (constant_start(pattern), self.rules.matching(pattern));
        let packages = self.packages_below(&path).collect();
        position(&mut self.tables.documents, Document { path, rules, packages })
    }

    fn packages_below(&self, path: &[String]) -> impl Iterator<Item = usize> {
        (0..self.rules.modules.len()).filter(move |index| self.rules.modules[*index].package.starts_with(path))
    }

    fn put(&mut self, text: impl std::fmt::Display) {
        _ = write!(self.unit.out.text, "{text}");
    }

    fn start_line(&mut self, line: usize) {
        self.unit.place.1 = line;
        self.unit.out.text.push('\n');
        self.unit.out.places.push(self.unit.place);
    }

    /// Writes a unit apart from the one that is under way, and says how deep its evaluation nests.
    fn apart(&mut self, write: impl FnOnce(&mut Self)) -> usize {
        let unit = Unit { place: self.unit.place, read: self.unit.read.clone(), ..Unit::default() };
        let outer = std::mem::replace(&mut self.unit, unit);
        write(self);
        let Unit { out, deepest, .. } = std::mem::replace(&mut self.unit, outer);
        self.finished.text += &out.text;
        self.finished.places.extend(out.places);
        deepest
    }

    /// Writes a function of our own, and gives its number.
    fn helper(&mut self, write: impl FnOnce(&mut Self, &str)) -> usize {
        let id = self.depths.len();
        self.depths.push(0);
        self.depths[id] = self.apart(|emitter| write(emitter, &format!("f{id}")));
        id
    }

    /// The rules that it uses have to be written first.
    pub fn rule(&mut self, id: RuleId, definitions: &[Definition]) {
        let rule = &self.rules.all[id];
        if let [Definition { branches, .. }] = definitions
            && let (Shape::Complete, [Branch { value: Term::Const(value), body, .. }]) = (rule.shape, &branches[..])
            && body.is_empty()
        {
            self.known.insert(id, value.clone());
        }
        self.unit.place = (rule.module, rule.line);
        self.depths[id] = self.apart(|emitter| match rule.shape {
            Shape::Set | Shape::Object => emitter.collection(id, definitions),
            Shape::Complete => emitter.single(&format!("r{id}"), 0, definitions),
            Shape::Function => emitter.single(&format!("f{id}"), rule.arity, definitions),
        });
    }

    fn begin(&mut self, definition: &Definition) {
        self.unit.place = (definition.module, definition.line);
        self.unit.name_count = definition.params.len();
        self.unit.names.clear();
        let mut mentions = FxHashSet::default();
        self.unit.read.clear();
        definition.walk(&mut |node, _| match node {
            Node::Term(Term::Var(var)) if !mentions.insert(*var) => _ = self.unit.read.insert(*var),
            _ => {}
        });
        for (index, param) in definition.params.iter().enumerate() {
            if let Term::Var(var) = param {
                self.unit.names.insert(*var, index);
            }
        }
    }

    /// Each definition of an object is `[builds sets, module, line, [[keys..., value], ...]]`.
    fn collection(&mut self, id: RuleId, definitions: &[Definition]) {
        self.start_line(self.unit.place.1);
        self.put(format_args!("r{id} := ["));
        for definition in definitions {
            self.begin(definition);
            let Branch { line, value, body } = &definition.branches[0];
            self.start_line(*line);
            if self.rules.all[id].shape == Shape::Object {
                self.put(format_args!("[{}, {}, {line}, ", definition.is_member, definition.module));
                self.comprehension(Collection::Array, value, body, 4);
                self.put("],");
            } else {
                self.comprehension(Collection::Array, value, body, 3);
                self.put(",");
            }
        }
        self.put("]");
    }

    /// A rule or function that has one value.
    fn single(&mut self, name: &str, arity: usize, definitions: &[Definition]) {
        let (defaults, others): (Vec<_>, Vec<_>) = definitions.iter().partition(|definition| definition.is_default);
        let mut values =
            others.iter().flat_map(|definition| &definition.branches).map(|branch| branch.value.constant());
        let first = values.next().flatten();
        // Definitions that cannot disagree are tried in turn, up to the first that holds.
        if others.len() <= 1 || (first.is_some() && values.all(|value| value == first)) {
            self.chain(name, arity, &[others, defaults].concat());
        } else if defaults.is_empty() {
            others.into_iter().for_each(|definition| self.chain(name, arity, &[definition]));
        } else {
            let inner = self.helper(|emitter, name| {
                others.iter().for_each(|definition| emitter.chain(name, arity.max(1), &[definition]));
            });
            let params: Vec<_> = (0..arity).map(Term::Var).collect();
            let args = if arity == 0 { vec![Term::Const(Value::Null)] } else { params.clone() };
            let branch =
                Branch { line: others[0].line, value: Term::Call(Callee::Function(inner), args), body: Vec::new() };
            let outer = Definition { params, branches: vec![branch], ..others[0].clone() };
            self.chain(name, arity, &[&outer, defaults[0]]);
        }
    }

    fn chain(&mut self, name: &str, arity: usize, definitions: &[&Definition]) {
        let mut is_first = true;
        for definition in definitions {
            self.begin(definition);
            self.unit.name_count = arity;
            for Branch { line, value, body } in &definition.branches {
                self.start_line(*line);
                if std::mem::take(&mut is_first) {
                    self.head(name, arity);
                } else {
                    self.put("else");
                }
                self.branch(value, body);
            }
        }
    }

    fn head(&mut self, name: &str, arity: usize) {
        self.put(name);
        if arity > 0 {
            let params: Vec<_> = (0..arity).map(|index| format!("v{index}")).collect();
            self.put(format_args!("({})", params.join(", ")));
        }
    }

    /// The value is bound in the body: where it is undefined in a head, regorus forgets earlier results and skips `else`.
    fn branch(&mut self, value: &Term, body: &[Statement]) {
        let line = self.unit.place.1;
        let literal = value.constant().and_then(terms::scalar);
        self.put(format_args!(" := {} if {{", literal.as_deref().unwrap_or("out")));
        self.body(body, 2);
        if literal.is_none() {
            self.put(if body.is_empty() { "" } else { ";" });
            self.start_line(line);
            self.put("out := ");
            self.assigned(value, 3);
        } else if body.is_empty() {
            self.put("true");
        }
        self.put("}");
    }

    fn body(&mut self, body: &[Statement], depth: usize) {
        for (index, statement) in body.iter().enumerate() {
            self.put(if index == 0 { "" } else { ";" });
            self.start_line(statement.line);
            self.statement(statement, depth + 1);
        }
    }

    /// Each binding gets a name of its own, so that regorus's rules of scope never come into play.
    fn bind(&mut self, var: Var) -> usize {
        self.unit.names.insert(var, self.unit.name_count);
        self.unit.name_count += 1;
        self.unit.name_count - 1
    }

    /// What `write` writes, taken back out to be placed later.
    fn captured(&mut self, write: impl FnOnce(&mut Self)) -> Text {
        let outer = std::mem::take(&mut self.unit.out);
        write(self);
        std::mem::replace(&mut self.unit.out, outer)
    }

    fn place(&mut self, text: Text) {
        self.unit.out.text += &text.text;
        self.unit.out.places.extend(text.places);
    }

    fn statement(&mut self, statement: &Statement, depth: usize) {
        match &statement.claim {
            Claim::Holds(term) => {
                self.put(if statement.negated { "not " } else { "" });
                self.test(term, depth);
            }
            Claim::Assign(Term::Var(var), term) => {
                let value = self.captured(|emitter| emitter.assigned(term, depth + 1));
                let name = self.bind(*var);
                self.put(format_args!("v{name} := "));
                self.place(value);
            }
            // Unlike `some v in c`, this is no error when `c` is not a collection.
            Claim::Member { key: Term::Var(key), value: Term::Var(value), domain } => {
                let domain = self.captured(|emitter| emitter.indexable(domain, depth + 2));
                let key = if self.unit.read.contains(key) { format!("v{}", self.bind(*key)) } else { "_".to_owned() };
                let value = self.bind(*value);
                self.put(format_args!("v{value} := "));
                self.place(domain);
                self.put(format_args!("[{key}]"));
            }
            Claim::Every { .. } if depth > terms::DEEPEST_TERM => {
                let holds =
                    Term::Collect(Collection::Array, Box::new(Term::Const(true.into())), vec![statement.clone()]);
                self.term(&holds.indexed([Term::Const(0.into())]), depth);
            }
            Claim::Every { key: Term::Var(key), value: Term::Var(value), domain, body } => {
                let domain = self.captured(|emitter| emitter.term(domain, depth + 1));
                let (key, value) = (self.bind(*key), self.bind(*value));
                self.put(format_args!("every v{key}, v{value} in "));
                self.place(domain);
                self.put(if body.is_empty() { " {true" } else { " {" });
                self.body(body, depth + 1);
                self.put("}");
            }
            _ => unreachable!("planning leaves no other statement"),
        }
    }
}

fn position<T: PartialEq>(table: &mut Vec<T>, item: T) -> usize {
    table.iter().position(|known| *known == item).unwrap_or_else(|| {
        table.push(item);
        table.len() - 1
    })
}
