//! Writes terms. `depth` is how deep regorus's parser and interpreter are nested when they come to one.

use std::collections::BTreeSet;

use super::{Emitter, position};
use crate::model::{Fields, Value};
use crate::rego::builtins::{self, Kinds};
use crate::rego::code::{Callable, Change, extension};
use crate::rego::rules::{constant_start, overlaps};
use crate::rego::tree::*;

/// regorus parses 32 levels. A term that starts deeper than this becomes a function.
pub const DEEPEST_TERM: usize = 18;
const KEYS_AT_ONCE: usize = 8;
/// regorus evaluates 64 levels. A call that could go deeper than this runs on an interpreter of its own.
const DEEPEST_CALL: usize = 56;
const LONGEST_LITERAL: usize = 200;

/// The literal for a value, if it has one that is cheap and that regorus reads back unchanged.
pub fn scalar(value: &Value) -> Option<String> {
    match value {
        Value::Null => Some("null".to_owned()),
        Value::Bool(flag) => Some(flag.to_string()),
        Value::Number(number) => number.as_i64().map(|whole| whole.to_string()),
        Value::String(text)
            if text.len() <= LONGEST_LITERAL && text.bytes().all(|byte| matches!(byte, b' '..=b'~')) =>
        {
            serde_json::to_string(&**text).ok()
        }
        _ => None,
    }
}

fn is_identifier(text: &str) -> bool {
    text.starts_with(|first: char| first.is_ascii_alphabetic()) && text.bytes().all(|byte| byte.is_ascii_alphanumeric())
}

impl Emitter<'_> {
    pub(super) fn term(&mut self, term: &Term, depth: usize) {
        self.unit.deepest = self.unit.deepest.max(depth + 3);
        match term {
            Term::Const(value) => self.constant(value),
            Term::Var(var) => self.put(format!("v{}", self.unit.names[var])),
            Term::Input if self.unit.is_scoped => self.put(format_args!("{}()", extension::INPUT)),
            Term::Input => self.put("input"),
            Term::Data(pattern) => self.data(pattern),
            _ if depth > DEEPEST_TERM => self.outline(term, depth),
            Term::Ref(base, keys) => self.reference(base, keys, depth),
            Term::Array(items) => self.list("[", items, "]", depth + 1),
            Term::Set(items) => self.list("{", items, "}", depth + 1),
            Term::Object(fields) => {
                self.put("{");
                for (key, value) in fields {
                    self.term(key, depth + 1);
                    self.put(": ");
                    self.term(value, depth + 1);
                    self.put(", ");
                }
                self.put("}");
            }
            Term::Collect(collection, head, body) => self.comprehension(*collection, head, body, depth),
            Term::Call(callee, args) => self.call(callee, args, depth),
            Term::Name(_) => unreachable!("resolving leaves no name"),
        }
    }

    /// A term that is a whole statement, where false and undefined come to the same.
    pub(super) fn test(&mut self, term: &Term, depth: usize) {
        match term {
            Term::Call(callee @ Callee::Builtin(name), args) if !self.is_mocked(callee) => {
                if name == "internal.member_2" {
                    return self.infix(&args[0], "in", &args[1], depth);
                }
                // A bare call makes regorus look for an output argument, each time.
                let is_test = builtins::find(name).is_some_and(|builtin| builtin.result() == Kinds::BOOLEAN);
                self.put(if is_test && operator(name, args).is_none() { "true == " } else { "" });
                self.term(term, depth + 1);
            }
            Term::Set(_) | Term::Object(_) | Term::Collect(..) => self.boxed(term, depth),
            _ => self.term(term, depth),
        }
    }

    /// The right side of `:=`. regorus would take a variable or a collection there for a pattern, and move the statement.
    pub(super) fn assigned(&mut self, term: &Term, depth: usize) {
        match term {
            Term::Var(_) | Term::Array(_) | Term::Object(_) => self.boxed(term, depth),
            _ => self.term(term, depth),
        }
    }

    /// A term that a key can follow.
    pub(super) fn indexable(&mut self, term: &Term, depth: usize) {
        match term {
            Term::Call(Callee::Builtin(name), args) if operator(name, args).is_some() => self.boxed(term, depth),
            _ => self.term(term, depth),
        }
    }

    fn boxed(&mut self, term: &Term, depth: usize) {
        self.list("[", std::slice::from_ref(term), "][0]", depth + 2);
    }

    fn list(&mut self, open: &str, items: &[Term], close: &str, depth: usize) {
        self.put(open);
        for (index, item) in items.iter().enumerate() {
            self.put(if index == 0 { "" } else { ", " });
            self.term(item, depth);
        }
        self.put(close);
    }

    fn constant(&mut self, value: &Value) {
        let few = value.as_array().ok().filter(|items| items.len() <= 3);
        let literal = match few {
            Some(items) => {
                items.iter().map(scalar).collect::<Option<Vec<_>>>().map(|all| format!("[{}]", all.join(", ")))
            }
            None => scalar(value),
        };
        match literal {
            Some(literal) => self.put(literal),
            None => {
                self.put(format!("{}({})", extension::CONSTANT, self.tables.constants.len()));
                self.tables.constants.push(value.clone());
            }
        }
    }

    fn data(&mut self, pattern: &[Option<String>]) {
        let (path, rules) = (constant_start(pattern), self.rules.matching(pattern));
        let keys: Vec<_> = path.iter().map(String::as_str).collect();
        let is_replaced = |target: &Target| matches!(target, Target::Data(path) if overlaps(pattern, path));
        let is_plain = !self.replaced.iter().any(is_replaced) && self.packages_below(&path).next().is_none();
        match rules[..] {
            [] if is_plain => self.constant(self.link.data.at(&keys)),
            [id] if is_plain
                && path.starts_with(&self.rules.all[id].path)
                && keys.len() <= self.rules.all[id].path.len() + KEYS_AT_ONCE =>
            {
                let rest = &keys[self.rules.all[id].path.len()..];
                if let Some(value) = self.known.get(&id).cloned() {
                    return self.constant(value.at(rest));
                }
                self.put(format_args!("{}({id})", extension::RULE));
                rest.iter().for_each(|key| self.key(&Term::Const((*key).into()), 0));
            }
            _ => {
                let index = self.document(pattern);
                self.put(format_args!("{}({index})", extension::DOCUMENT));
            }
        }
    }

    fn reference(&mut self, base: &Term, keys: &[Term], depth: usize) {
        if keys.len() > KEYS_AT_ONCE {
            let (first, last) = keys.split_at(keys.len() - KEYS_AT_ONCE);
            self.outline(&base.clone().indexed(first.to_vec()), depth + KEYS_AT_ONCE);
            return last.iter().for_each(|key| self.key(key, depth + KEYS_AT_ONCE));
        }
        let depth = depth + keys.len();
        if matches!(base, Term::Data(_)) && depth > DEEPEST_TERM {
            self.outline(base, depth);
        } else {
            self.indexable(base, depth);
        }
        keys.iter().for_each(|key| self.key(key, depth));
    }

    fn key(&mut self, key: &Term, depth: usize) {
        let is_after_number = self.unit.out.text.ends_with(|last: char| last.is_ascii_digit());
        match key.text().filter(|text| is_identifier(text)) {
            Some(name) if !is_after_number || self.follows_name() => self.put(format_args!(".{name}")),
            _ => self.list("[", std::slice::from_ref(key), "]", depth),
        }
    }

    /// The digits at the end of the text belong to a name, and not to a number.
    fn follows_name(&self) -> bool {
        let text = self.unit.out.text.trim_end_matches(|last: char| last.is_ascii_digit());
        text.ends_with(|last: char| last.is_ascii_alphabetic())
    }

    pub(super) fn comprehension(&mut self, collection: Collection, head: &Term, body: &[Statement], depth: usize) {
        let line = self.unit.place.1;
        let statements = self.captured(|emitter| emitter.body(body, depth + 1));
        self.unit.place.1 = line;
        self.put(if collection == Collection::Array { "[" } else { "{" });
        if collection == Collection::Object {
            let part = |index: usize| match head {
                Term::Array(pair) => pair[index].clone(),
                pair => pair.clone().indexed([Term::Const(index.into())]),
            };
            self.term(&part(0), depth + 3);
            self.put(": ");
            self.term(&part(1), depth + 3);
        } else {
            self.term(head, depth + 3);
        }
        self.put(if body.is_empty() { " | true" } else { " |" });
        self.place(statements);
        self.start_line(line);
        self.put(if collection == Collection::Array { "]" } else { "}" });
    }

    fn infix(&mut self, left: &Term, operator: &str, right: &Term, depth: usize) {
        self.put("(");
        self.term(left, depth + 1);
        self.put(format_args!(" {operator} "));
        self.term(right, depth + 1);
        self.put(")");
    }

    fn is_mocked(&self, callee: &Callee) -> bool {
        self.replaced.iter().any(|target| matches!(target, Target::Function(real) if real == callee))
    }

    fn callable(&mut self, callee: &Callee, arity: usize) -> usize {
        let callable = match callee {
            Callee::Function(id) => Callable::Function(*id, self.rules.all.get(*id).map_or(arity, |rule| rule.arity)),
            Callee::Builtin(name) => match self.link.host_functions.iter().find(|(known, _)| known == name) {
                Some((name, arity)) => Callable::Host(name, *arity),
                None => Callable::Builtin(builtins::find(name).expect("calls are checked first")),
            },
            Callee::Name(_) | Callee::With(_) => unreachable!("calls are checked first"),
        };
        position(&mut self.tables.callables, callable)
    }

    fn call(&mut self, callee: &Callee, args: &[Term], depth: usize) {
        let is_direct = !self.is_mocked(callee);
        match callee {
            Callee::With(targets) => return self.with(targets, args, depth),
            Callee::Builtin(name) if name == extension::COVER => self.put(name),
            Callee::Builtin(name) if is_direct => match operator(name, args) {
                Some(operator) => return self.infix(&args[0], operator, &args[1], depth),
                None => {
                    let index = self.callable(callee, args.len());
                    self.put(format_args!("x{index}"));
                }
            },
            Callee::Function(id) if is_direct && !self.unit.is_scoped && depth + self.depths[*id] <= DEEPEST_CALL => {
                self.unit.deepest = self.unit.deepest.max(depth + self.depths[*id]);
                self.put(format_args!("f{id}"));
            }
            _ => {
                let index = self.callable(callee, args.len());
                return self.list(&format!("{}({index}, [", extension::CALL), args, "])", depth + 3);
            }
        }
        self.list("(", args, ")", depth + 2);
    }

    fn with(&mut self, targets: &[(Target, Option<Callee>)], args: &[Term], depth: usize) {
        let changes = targets.iter().map(|(target, mock)| match (target, mock) {
            (Target::Function(real), Some(mock)) => Change::Mock(self.callable(real, 0), self.callable(mock, 0)),
            (Target::Function(real), None) => Change::Result(self.callable(real, 0)),
            (Target::Data(path), _) => Change::Data(path.clone()),
            (Target::Input(path) | Target::Name(path), _) => Change::Input(path.clone()),
        });
        let changes = changes.collect();
        let (index, (values, inner)) = (self.tables.scopes.len(), args.split_at(args.len() - 1));
        self.tables.scopes.push(changes);
        self.list(&format!("{}({}({index}, [", extension::LEAVE, extension::ENTER), values, "]), ", depth + 5);
        let was_scoped = std::mem::replace(&mut self.unit.is_scoped, true);
        self.list("", inner, ")", depth + 2);
        self.unit.is_scoped = was_scoped;
    }

    /// Moves a term into a function of the variables that it reads.
    fn outline(&mut self, term: &Term, depth: usize) {
        let (mut read, mut bound) = (BTreeSet::new(), BTreeSet::new());
        term.walk(0, &mut |node, _| match node {
            Node::Term(Term::Var(var)) => _ = read.insert(*var),
            Node::Statement(statement) => match statement.claim {
                Claim::Assign(Term::Var(var), _) => _ = bound.insert(var),
                Claim::Member { key: Term::Var(key), value: Term::Var(value), .. }
                | Claim::Every { key: Term::Var(key), value: Term::Var(value), .. } => bound.extend([key, value]),
                _ => {}
            },
            Node::Term(_) => {}
        });
        let free: Vec<_> = read.difference(&bound).copied().collect();
        let id = self.helper(|emitter, name| {
            free.iter().for_each(|var| _ = emitter.bind(*var));
            emitter.unit.name_count = free.len().max(1);
            emitter.start_line(emitter.unit.place.1);
            emitter.head(name, free.len().max(1));
            emitter.branch(term, &[]);
        });
        let args: Vec<_> = free.iter().copied().map(Term::Var).collect();
        self.call(&Callee::Function(id), if args.is_empty() { &[Term::Const(Value::Null)] } else { &args }, depth);
    }
}

/// regorus's own operator, where that gives OPA's answer. It orders sets and objects the other way round.
fn operator(name: &str, args: &[Term]) -> Option<&'static str> {
    let has_scalar = || args.iter().any(|arg| matches!(arg, Term::Const(Value::Number(_) | Value::String(_))));
    match name {
        "equal" => Some("=="),
        "neq" => Some("!="),
        "lt" if has_scalar() => Some("<"),
        "lte" if has_scalar() => Some("<="),
        "gt" if has_scalar() => Some(">"),
        "gte" if has_scalar() => Some(">="),
        _ => None,
    }
}
