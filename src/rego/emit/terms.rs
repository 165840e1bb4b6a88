//! Writes terms. `depth` is how deep regorus's parser and interpreter are nested when they come to one.

use std::collections::BTreeSet;

use super::{Emitter, position};
use crate::model::value::array;
use crate::model::{Fields, Value};
use crate::rego::builtins::{self, Builtin, Kinds};
use crate::rego::code::{self, Callable, Change, extension};
use crate::rego::rules::{constant_start, overlaps};
use crate::rego::tree::*;
use crate::rego::{Shape, documents};

/// regorus parses 32 levels. A term that starts deeper than this becomes a function.
pub const DEEPEST_TERM: usize = 18;
/// regorus reads the first item of a collection twice, so the time doubles with each such level.
const MOST_REREADS: usize = 4;
const KEYS_AT_ONCE: usize = 8;
/// regorus evaluates 64 levels. A call that could go deeper than this runs on an interpreter of its own.
const DEEPEST_CALL: usize = 48;
/// Each unit that calls a function directly reads its text again, so a longer one runs on an interpreter of its own.
const COPIED_BYTES: usize = 200;
const LONGEST_LITERAL: usize = 200;
const LITERAL_ITEMS: usize = 3;

/// Where a reference into `data` gets its value.
enum Origin {
    Known(Value),
    /// With the keys that follow the rule's name.
    Rule(RuleId, Vec<String>),
    Several,
}

/// The literal for a value, if it has one that is cheap and that regorus reads back unchanged.
pub fn scalar(value: &Value) -> Option<String> {
    match value {
        Value::Null => Some("null".to_owned()),
        Value::Bool(flag) => Some(flag.to_string()),
        Value::Number(number) => number.as_i64().map(|whole| whole.to_string()),
        Value::String(text)
            if text.len() <= LONGEST_LITERAL
                && text.bytes().all(|byte| matches!(byte, b' '..=b'~')) =>
        {
            serde_json::to_string(&**text).ok()
        }
        _ => None,
    }
}

fn is_identifier(text: &str) -> bool {
    text.starts_with(|first: char| first.is_ascii_alphabetic())
        && text.bytes().all(|byte| byte.is_ascii_alphanumeric())
}

impl Emitter<'_> {
    pub(super) fn term(&mut self, term: &Term, depth: usize) {
        self.draft.unit.depth = self.draft.unit.depth.max(depth + 3);
        match term {
            Term::Const(value) => self.constant(value),
            Term::Var(var) => self.put(format!("v{}", self.draft.names[var])),
            Term::Input if self.draft.is_scoped => self.put(format_args!("{}()", extension::INPUT)),
            Term::Input => self.put("input"),
            Term::Data(pattern) => self.data(pattern),
            _ if depth > DEEPEST_TERM || self.draft.rereads > MOST_REREADS => {
                self.outline(term, depth)
            }
            Term::Ref(base, keys) => self.reference(base, keys, depth),
            Term::Array(items) => self.list("[", items, "]", depth + 1),
            Term::Set(items) => self.list("{", items, "}", depth + 1),
            Term::Object(fields) => {
                self.put("{");
                for (index, (key, value)) in fields.iter().enumerate() {
                    self.item(key, index == 0, depth + 1);
                    self.put(": ");
                    self.item(value, index == 0, depth + 1);
                    self.put(", ");
                }
                self.put("}");
            }
            Term::Collect(collection, head, body) => {
                self.comprehension(*collection, head, body, depth)
            }
            Term::Call(callee, args) => self.call(callee, args, depth),
            Term::Name(_) => unreachable!("resolving leaves no name"),
        }
    }

    /// A term that is a whole statement, where false and undefined come to the same.
    pub(super) fn test(&mut self, negated: bool, term: &Term, depth: usize) {
        self.put(if negated { "not " } else { "" });
        match term {
            Term::Call(callee @ Callee::Builtin(name), args) if !self.is_mocked(callee) => {
                if name == "internal.member_2" {
                    // A short array is a literal, where a set takes a call to fetch.
                    let few = self
                        .value_of(&args[1])
                        .filter(|set| set.as_set().is_ok_and(|set| set.len() <= LITERAL_ITEMS));
                    let few = few.map(|set| Term::Const(array(set.members().cloned())));
                    return self.infix(&args[0], "in", few.as_ref().unwrap_or(&args[1]), depth);
                }
                // A bare call makes regorus look for an output argument, each time.
                let is_test =
                    builtins::find(name).is_some_and(|builtin| builtin.result() == Kinds::BOOLEAN);
                self.put(if is_test && operator(name, args).is_none() {
                    "true == "
                } else {
                    ""
                });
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
            Term::Call(Callee::Builtin(name), args) if operator(name, args).is_some() => {
                self.boxed(term, depth)
            }
            _ => self.term(term, depth),
        }
    }

    fn boxed(&mut self, term: &Term, depth: usize) {
        self.call(
            &Callee::Builtin("internal.same".to_owned()),
            std::slice::from_ref(term),
            depth,
        );
    }

    fn list(&mut self, open: &str, items: &[Term], close: &str, depth: usize) {
        self.put(open);
        for (index, item) in items.iter().enumerate() {
            self.put(if index == 0 { "" } else { ", " });
            self.item(item, index == 0 && open.ends_with(['[', '{']), depth);
        }
        self.put(close);
    }

    fn item(&mut self, term: &Term, is_reread: bool, depth: usize) {
        self.draft.rereads += usize::from(is_reread);
        self.term(term, depth);
        self.draft.rereads -= usize::from(is_reread);
    }

    fn constant(&mut self, value: &Value) {
        let few = value
            .as_array()
            .ok()
            .filter(|items| items.len() <= LITERAL_ITEMS);
        let literal = match few {
            Some(items) => items
                .iter()
                .map(scalar)
                .collect::<Option<Vec<_>>>()
                .map(|all| format!("[{}]", all.join(", "))),
            None => scalar(value),
        };
        match literal {
            Some(literal) => self.put(literal),
            None => {
                self.put(format!(
                    "{}({})",
                    extension::CONSTANT,
                    self.tables.constants.len()
                ));
                self.tables.constants.push(value.clone());
            }
        }
    }

    fn origin(&self, pattern: &[Option<String>]) -> Origin {
        let path = constant_start(pattern);
        let is_replaced =
            |target: &Target| matches!(target, Target::Data(path) if overlaps(pattern, path));
        if self.replaced.iter().any(is_replaced) || !self.rules.objects_below(&path).is_empty() {
            return Origin::Several;
        }
        match self.rules.matching(pattern)[..] {
            [] => Origin::Known(documents::at(&self.link.data, &path).clone()),
            [id] => match (
                path.strip_prefix(&self.rules.all[id].path[..]),
                self.known.get(&id),
            ) {
                (Some(rest), Some(value)) => Origin::Known(documents::at(value, rest).clone()),
                (Some(rest), None) if rest.len() <= KEYS_AT_ONCE => Origin::Rule(id, rest.to_vec()),
                _ => Origin::Several,
            },
            _ => Origin::Several,
        }
    }

    fn value_of(&self, term: &Term) -> Option<Value> {
        match term {
            Term::Data(pattern) if let Origin::Known(value) = self.origin(pattern) => Some(value),
            _ => term.constant().cloned(),
        }
    }

    /// If it has a value at all, that is an array, a set or an object.
    pub(super) fn is_collection(&self, term: &Term) -> bool {
        let kinds = match term {
            Term::Array(_) | Term::Set(_) | Term::Object(_) | Term::Collect(..) => return true,
            Term::Const(value) => Kinds::of(value),
            Term::Data(pattern) => match self.origin(pattern) {
                Origin::Known(value) => Kinds::of(&value),
                Origin::Rule(id, keys) => {
                    return keys.is_empty()
                        && matches!(self.rules.all[id].shape, Shape::Set | Shape::Object);
                }
                Origin::Several => return false,
            },
            Term::Call(callee @ Callee::Builtin(name), _) if !self.is_mocked(callee) => {
                builtins::find(name).map_or(Kinds::ANY, Builtin::result)
            }
            _ => return false,
        };
        !kinds.overlaps(Kinds::SCALAR)
    }

    fn data(&mut self, pattern: &[Option<String>]) {
        match self.origin(pattern) {
            Origin::Known(value) => self.constant(&value),
            Origin::Rule(id, keys) => {
                self.put(format_args!("{}({id})", extension::RULE));
                keys.into_iter()
                    .for_each(|key| self.key(&Term::Const(key.into()), 0));
            }
            Origin::Several => {
                let index = self.document(pattern);
                self.put(format_args!("{}({index})", extension::DOCUMENT));
            }
        }
    }

    /// For a computed key that follows anything but a name and literal keys, regorus builds an error and drops it.
    fn reference(&mut self, base: &Term, keys: &[Term], depth: usize) {
        let is_literal =
            |key: &Term| key.text().is_some() && key.constant().and_then(scalar).is_some();
        let is_plain = match base {
            Term::Var(_) | Term::Input => keys[..keys.len() - 1].iter().all(is_literal),
            Term::Call(Callee::Builtin(name), args) if operator(name, args).is_some() => false,
            Term::Call(..) => keys.iter().all(is_literal),
            _ => false,
        };
        if !is_plain || keys.len() > KEYS_AT_ONCE {
            let is_stored =
                matches!(base, Term::Data(pattern) if self.rules.matching(pattern).is_empty());
            let follow = if is_stored {
                "internal.stored"
            } else {
                "internal.at"
            };
            return self.term(
                &Term::builtin(follow, vec![base.clone(), Term::Array(keys.to_vec())]),
                depth,
            );
        }
        self.term(base, depth + keys.len());
        keys.iter()
            .for_each(|key| self.key(key, depth + keys.len()));
    }

    fn key(&mut self, key: &Term, depth: usize) {
        match key.text().filter(|text| is_identifier(text)) {
            Some(name) => self.put(format_args!(".{name}")),
            None => {
                self.put("[");
                self.term(key, depth);
                self.put("]");
            }
        }
    }

    pub(super) fn comprehension(
        &mut self,
        collection: Collection,
        head: &Term,
        body: &[Statement],
        depth: usize,
    ) {
        let line = self.draft.place.1;
        let statements = self.captured(|emitter| emitter.body(body, depth + 1));
        self.draft.place.1 = line;
        self.put(if collection == Collection::Array {
            "["
        } else {
            "{"
        });
        if collection == Collection::Object {
            let part = |index: usize| match head {
                Term::Array(pair) => pair[index].clone(),
                pair => pair.clone().indexed([Term::Const(index.into())]),
            };
            self.item(&part(0), true, depth + 3);
            self.put(": ");
            self.term(&part(1), depth + 3);
        } else {
            self.term(head, depth + 3);
        }
        self.put(if body.is_empty() { " | true" } else { " |" });
        self.place(statements);
        self.start_line(line);
        self.put(if collection == Collection::Array {
            "]"
        } else {
            "}"
        });
    }

    fn infix(&mut self, left: &Term, operator: &str, right: &Term, depth: usize) {
        self.put("(");
        self.term(left, depth + 1);
        self.put(format_args!(" {operator} "));
        self.term(right, depth + 1);
        self.put(")");
    }

    pub(super) fn is_mocked(&self, callee: &Callee) -> bool {
        self.replaced
            .iter()
            .any(|target| matches!(target, Target::Function(real) if real == callee))
    }

    fn callable(&mut self, callee: &Callee) -> usize {
        let callable = match callee {
            Callee::Function(id) => Callable::Function(*id),
            Callee::Builtin(name) => match self
                .link
                .host_functions
                .iter()
                .find(|function| function.name == name)
            {
                Some(function) => Callable::Host(function.name, function.parameters.len() as u8),
                None => Callable::Builtin(builtins::find(name).expect("calls are checked first")),
            },
            Callee::Name(_) | Callee::With(_) => unreachable!("calls are checked first"),
        };
        position(&mut self.tables.callables, callable)
    }

    fn can_call_directly(&self, id: usize, depth: usize) -> bool {
        !self.draft.is_scoped
            && depth + self.units[id].depth <= DEEPEST_CALL
            && code::bytes(&self.units, id) <= COPIED_BYTES
    }

    fn call(&mut self, callee: &Callee, args: &[Term], depth: usize) {
        let is_direct = !self.is_mocked(callee);
        match callee {
            Callee::With(targets) => return self.with(targets, args, depth),
            Callee::Builtin(name) if name == extension::COVER => self.put(name),
            Callee::Builtin(name) if is_direct => match operator(name, args) {
                Some(operator) => return self.infix(&args[0], operator, &args[1], depth),
                None => {
                    let index = self.callable(callee);
                    self.draft.unit.callables.insert(index);
                    self.put(format_args!("x{index}"));
                }
            },
            Callee::Function(id) if is_direct && self.can_call_directly(*id, depth) => {
                let (unit, called) = (&mut self.draft.unit, &self.units[*id]);
                unit.depth = unit.depth.max(depth + called.depth);
                unit.functions.extend(called.functions.iter().chain([id]));
                unit.callables.extend(&called.callables);
                self.put(format_args!("f{id}"));
            }
            _ => {
                let index = self.callable(callee);
                return self.list(
                    &format!("{}({index}, [", extension::CALL),
                    args,
                    "])",
                    depth + 3,
                );
            }
        }
        self.list("(", args, ")", depth + 2);
    }

    fn with(&mut self, targets: &[(Target, Option<Callee>)], args: &[Term], depth: usize) {
        let changes = targets.iter().map(|(target, mock)| match (target, mock) {
            (Target::Function(real), Some(mock)) => {
                Change::Mock(self.callable(real), self.callable(mock))
            }
            (Target::Function(real), None) => Change::Result(self.callable(real)),
            (Target::Data(path), _) => Change::Data(path.clone()),
            (Target::Input(path) | Target::Name(path), _) => Change::Input(path.clone()),
        });
        let changes = changes.collect();
        let (index, (values, inner)) = (self.tables.scopes.len(), args.split_at(args.len() - 1));
        self.tables.scopes.push(changes);
        self.list(
            &format!("{}({}({index}, [", extension::LEAVE, extension::ENTER),
            values,
            "]), ",
            depth + 5,
        );
        let was_scoped = std::mem::replace(&mut self.draft.is_scoped, true);
        self.list("", inner, ")", depth + 2);
        self.draft.is_scoped = was_scoped;
    }

    /// Moves a term into a function of the variables that it reads.
    fn outline(&mut self, term: &Term, depth: usize) {
        let (mut read, mut bound) = (BTreeSet::new(), BTreeSet::new());
        term.walk(0, &mut |node, _| match node {
            Node::Term(Term::Var(var)) => _ = read.insert(*var),
            Node::Statement(statement) => match statement.claim {
                Claim::Assign(Term::Var(var), _) => _ = bound.insert(var),
                Claim::Member {
                    key: Term::Var(key),
                    value: Term::Var(value),
                    ..
                }
                | Claim::Every {
                    key: Term::Var(key),
                    value: Term::Var(value),
                    ..
                } => bound.extend([key, value]),
                _ => {}
            },
            Node::Term(_) => {}
        });
        let free: Vec<_> = read.difference(&bound).copied().collect();
        let id = self.helper(|emitter, name| {
            free.iter().for_each(|var| _ = emitter.bind(*var));
            emitter.draft.name_count = free.len().max(1);
            emitter.start_line(emitter.draft.place.1);
            emitter.head(name, free.len().max(1));
            emitter.branch(term, &[]);
        });
        let args: Vec<_> = free.iter().copied().map(Term::Var).collect();
        self.call(
            &Callee::Function(id),
            if args.is_empty() {
                &[Term::Const(Value::Null)]
            } else {
                &args
            },
            depth,
        );
    }
}

/// regorus's own operator, where that gives OPA's answer. It orders sets and objects the other way round.
fn operator(name: &str, args: &[Term]) -> Option<&'static str> {
    let has_scalar = || {
        args.iter()
            .any(|arg| matches!(arg, Term::Const(Value::Number(_) | Value::String(_))))
    };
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
