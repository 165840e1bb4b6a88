//! Writes each planned rule as a unit of text for regorus.
//!
//! A rule is called `r`, and function 7 is `f7`. A set or an object is written as an array of comprehensions, one for
//! each definition, and put together by the session. Every statement has a line of its own, to lead back to the user's.

mod inline;
mod terms;

use std::fmt::Write;

use rustc_hash::{FxHashMap, FxHashSet};

use super::code::{Document, Place, Tables, Text, Unit};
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
    predicates: FxHashMap<RuleId, &'a [Definition]>,
    units: Vec<Unit>,
    draft: Draft,
}

/// The unit that is being written.
#[derive(Default)]
struct Draft {
    unit: Unit,
    place: Place,
    names: FxHashMap<Var, usize>,
    name_count: usize,
    /// The variables that are read, and not only bound.
    read: FxHashSet<Var>,
    /// How many first items of collections this is inside.
    rereads: usize,
    /// Inside a `with`, where the interpreter's own `input` is out of date.
    is_scoped: bool,
}

impl<'a> Emitter<'a> {
    pub fn new(rules: &'a Rules, link: &'a Link, replaced: &'a [Target]) -> Self {
        let units = rules.all.iter().map(|_| Unit::default()).collect();
        let (tables, known, predicates, draft) = Default::default();
        Self {
            rules,
            link,
            replaced,
            tables,
            known,
            predicates,
            units,
            draft,
        }
    }

    pub fn finish(self) -> (Vec<Unit>, Tables) {
        (self.units, self.tables)
    }

    pub fn document(&mut self, pattern: &[Option<String>]) -> usize {
        let (path, rules) = (constant_start(pattern), self.rules.matching(pattern));
        let objects = self.rules.objects_below(&path);
        position(
            &mut self.tables.documents,
            Document {
                path,
                rules,
                objects,
            },
        )
    }

    fn put(&mut self, text: impl std::fmt::Display) {
        _ = write!(self.draft.unit.text.lines, "{text}");
    }

    fn start_line(&mut self, line: usize) {
        self.draft.place.1 = line;
        self.draft.unit.text.lines.push('\n');
        self.draft.unit.text.places.push(self.draft.place);
    }

    /// Writes a unit apart from the one that is under way.
    fn apart(&mut self, write: impl FnOnce(&mut Self)) -> Unit {
        let draft = Draft {
            place: self.draft.place,
            read: self.draft.read.clone(),
            ..Draft::default()
        };
        let outer = std::mem::replace(&mut self.draft, draft);
        write(self);
        std::mem::replace(&mut self.draft, outer).unit
    }

    /// Writes a function of our own, and gives its number.
    fn helper(&mut self, write: impl FnOnce(&mut Self, &str)) -> usize {
        let id = self.units.len();
        self.units.push(Unit::default());
        self.units[id] = self.apart(|emitter| write(emitter, &format!("f{id}")));
        id
    }

    /// The rules that it uses have to be written first.
    pub fn rule(&mut self, id: RuleId, definitions: &'a [Definition]) {
        let rule = &self.rules.all[id];
        if let [Definition { branches, .. }] = definitions
            && let (
                Shape::Complete,
                [
                    Branch {
                        value: Term::Const(value),
                        body,
                        ..
                    },
                ],
            ) = (rule.shape, &branches[..])
            && body.is_empty()
        {
            self.known.insert(id, value.clone());
        }
        if rule.shape == Shape::Function && inline::is_predicate(definitions) {
            self.predicates.insert(id, definitions);
        }
        self.draft.place = (rule.module, rule.line);
        self.units[id] = self.apart(|emitter| match rule.shape {
            Shape::Set | Shape::Object => emitter.collection(id, definitions),
            Shape::Complete => emitter.single("r", 0, definitions),
            Shape::Function => emitter.single(&format!("f{id}"), rule.arity, definitions),
        });
    }

    fn begin(&mut self, definition: &Definition) {
        self.draft.place = (definition.module, definition.line);
        self.draft.name_count = definition.params.len();
        self.draft.names.clear();
        let mut mentions = FxHashSet::default();
        self.draft.read.clear();
        definition.walk(&mut |node, _| match node {
            Node::Term(Term::Var(var)) if !mentions.insert(*var) => {
                _ = self.draft.read.insert(*var)
            }
            _ => {}
        });
        for (index, param) in definition.params.iter().enumerate() {
            if let Term::Var(var) = param {
                self.draft.names.insert(*var, index);
            }
        }
    }

    /// Each definition of an object is `[builds sets, module, line, [[keys..., value], ...]]`.
    fn collection(&mut self, id: RuleId, definitions: &[Definition]) {
        self.start_line(self.draft.place.1);
        // regorus would read a definition in the first place twice.
        self.put("r := [null,");
        for definition in definitions {
            self.begin(definition);
            let Branch { line, value, body } = &definition.branches[0];
            self.start_line(*line);
            if self.rules.all[id].shape == Shape::Object {
                self.put(format_args!(
                    "[{}, {}, {line}, ",
                    definition.is_member, definition.module
                ));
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
        let (defaults, others): (Vec<_>, Vec<_>) = definitions
            .iter()
            .partition(|definition| definition.is_default);
        let mut values = others
            .iter()
            .flat_map(|definition| &definition.branches)
            .map(|branch| branch.value.constant());
        let first = values.next().flatten();
        // Definitions that cannot disagree are tried in turn, up to the first that holds.
        if others.len() <= 1 || (first.is_some() && values.all(|value| value == first)) {
            self.chain(name, arity, &[others, defaults].concat());
        } else if defaults.is_empty() {
            others
                .into_iter()
                .for_each(|definition| self.chain(name, arity, &[definition]));
        } else {
            let inner = self.helper(|emitter, name| {
                others
                    .iter()
                    .for_each(|definition| emitter.chain(name, arity.max(1), &[definition]));
            });
            let params: Vec<_> = (0..arity).map(Term::Var).collect();
            let args = if arity == 0 {
                vec![Term::Const(Value::Null)]
            } else {
                params.clone()
            };
            let branch = Branch {
                line: others[0].line,
                value: Term::Call(Callee::Function(inner), args),
                body: Vec::new(),
            };
            let outer = Definition {
                params,
                branches: vec![branch],
                ..others[0].clone()
            };
            self.chain(name, arity, &[&outer, defaults[0]]);
        }
    }

    fn chain(&mut self, name: &str, arity: usize, definitions: &[&Definition]) {
        let mut is_first = true;
        for definition in definitions {
            self.begin(definition);
            self.draft.name_count = arity;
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
        self.draft.unit.arity = arity;
        if arity > 0 {
            let params: Vec<_> = (0..arity).map(|index| format!("v{index}")).collect();
            self.put(format_args!("({})", params.join(", ")));
        }
    }

    /// The value is bound in the body: where it is undefined in a head, regorus forgets earlier results and skips `else`.
    fn branch(&mut self, value: &Term, body: &[Statement]) {
        let line = self.draft.place.1;
        let literal = value.constant().and_then(terms::scalar);
        self.put(format_args!(
            " := {} if {{",
            literal.as_deref().unwrap_or("out")
        ));
        self.body(body, 2);
        if literal.is_none() {
            self.put(if body.is_empty() { "" } else { ";" });
            self.start_line(line);
            self.put("out := ");
            self.assigned(value, 4);
        } else if body.is_empty() {
            self.put("true");
        }
        self.put("}");
    }

    fn body(&mut self, body: &[Statement], depth: usize) {
        for (index, statement) in body.iter().enumerate() {
            let Some(tests) = self.inlined(statement) else {
                self.put(if index == 0 { "" } else { ";" });
                self.start_line(statement.line);
                self.statement(statement, depth + 1);
                continue;
            };
            let own = self.draft.place;
            for (count, (place, negated, term)) in tests.into_iter().enumerate() {
                self.put(if index + count == 0 { "" } else { ";" });
                self.draft.place = place;
                self.start_line(place.1);
                self.test(negated, &term, depth + 1);
            }
            self.draft.place = own;
        }
    }

    /// Each binding gets a name of its own, so that regorus's rules of scope never come into play.
    fn bind(&mut self, var: Var) -> usize {
        self.draft.names.insert(var, self.draft.name_count);
        self.draft.name_count += 1;
        self.draft.name_count - 1
    }

    /// What `write` writes, taken back out to be placed later.
    fn captured(&mut self, write: impl FnOnce(&mut Self)) -> Text {
        let outer = std::mem::take(&mut self.draft.unit.text);
        write(self);
        std::mem::replace(&mut self.draft.unit.text, outer)
    }

    fn place(&mut self, text: Text) {
        self.draft.unit.text.lines += &text.lines;
        self.draft.unit.text.places.extend(text.places);
    }

    fn statement(&mut self, statement: &Statement, depth: usize) {
        match &statement.claim {
            Claim::Holds(term) => self.test(statement.negated, term, depth),
            Claim::Assign(Term::Var(var), term) => {
                let value = self.captured(|emitter| emitter.assigned(term, depth + 1));
                let name = self.bind(*var);
                self.put(format_args!("v{name} := "));
                self.place(value);
            }
            Claim::Member {
                key: Term::Var(key),
                value: Term::Var(value),
                domain,
            } if self.is_collection(domain) => {
                let domain = self.captured(|emitter| emitter.term(domain, depth + 2));
                let key = if self.draft.read.contains(key) {
                    format!("v{}, ", self.bind(*key))
                } else {
                    String::new()
                };
                let value = self.bind(*value);
                self.put(format_args!("some {key}v{value} in "));
                self.place(domain);
            }
            // This is slower than `some v in c`, but no error when `c` is not a collection.
            Claim::Member {
                key: Term::Var(key),
                value: Term::Var(value),
                domain,
            } => {
                let domain = self.captured(|emitter| emitter.indexable(domain, depth + 2));
                let key = if self.draft.read.contains(key) {
                    format!("v{}", self.bind(*key))
                } else {
                    "_".to_owned()
                };
                let value = self.bind(*value);
                self.put(format_args!("v{value} := "));
                self.place(domain);
                self.put(format_args!("[{key}]"));
            }
            Claim::Every { .. } if depth > terms::DEEPEST_TERM => {
                let holds = Term::Collect(
                    Collection::Array,
                    Box::new(Term::Const(true.into())),
                    vec![statement.clone()],
                );
                self.term(&holds.indexed([Term::Const(0.into())]), depth);
            }
            Claim::Every {
                key: Term::Var(key),
                value: Term::Var(value),
                domain,
                body,
            } => {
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
    table
        .iter()
        .position(|known| *known == item)
        .unwrap_or_else(|| {
            table.push(item);
            table.len() - 1
        })
}
