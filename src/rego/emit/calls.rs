//! Writes calls: of regorus's operators, of extensions, of functions, and of what `with` becomes.

use super::emitter::{Emitter, intern};
use crate::model::Value;
use crate::rego::ast::{Callee, Target, Term};
use crate::rego::builtins;
use crate::rego::code::{self, Callable, Change, extension};
use crate::rego::host::HostName;

/// regorus evaluates 64 levels. A call that could go deeper runs on an interpreter of its own.
const DEEPEST_CALL: usize = 48;
/// Each unit that calls a function directly reads its text again, so a longer function runs on an
/// interpreter of its own.
const MOST_COPIED_BYTES: usize = 200;

impl Emitter<'_> {
    pub(super) fn call(&mut self, callee: &Callee, args: &[Term], depth: usize) {
        match callee {
            Callee::With(targets) => return self.with(targets, args, depth),
            _ if self.origins.is_mocked(callee) => return self.indirect_call(callee, args, depth),
            Callee::Builtin(name) if name == extension::COVER => self.put(name),
            Callee::Builtin(name) if let Some(operator) = operator(name, args) => {
                return self.infix(&args[0], operator, &args[1], depth);
            }
            Callee::Builtin(_) => {
                let index = self.callable(callee);
                self.draft.unit.callables.insert(index);
                self.put(format_args!("x{index}"));
            }
            Callee::Function(id) if self.can_call_directly(*id, depth) => {
                self.include_function(*id, depth);
                self.put(format_args!("f{id}"));
            }
            _ => return self.indirect_call(callee, args, depth),
        }
        self.list("(", args, ")", depth + 2);
    }

    pub(super) fn infix(&mut self, left: &Term, operator: &str, right: &Term, depth: usize) {
        self.put("(");
        self.term(left, depth + 1);
        self.put(format_args!(" {operator} "));
        self.term(right, depth + 1);
        self.put(")");
    }

    /// A call that the evaluator makes, so that it can put a mock or another interpreter in.
    fn indirect_call(&mut self, callee: &Callee, args: &[Term], depth: usize) {
        let index = self.callable(callee);
        let open = format!("{}({index}, [", extension::CALL);
        self.list(&open, args, "])", depth + 3);
    }

    /// The index of the callee in `Tables::callables`.
    fn callable(&mut self, callee: &Callee) -> usize {
        let callable = match callee {
            Callee::Function(id) => Callable::Function(*id),
            Callee::Builtin(name) if let Some(function) = self.link.host_function(name) => {
                Callable::Host(HostName(function.name), function.parameters.len() as u8)
            }
            Callee::Builtin(name) if let Some(builtin) = builtins::find(name) => {
                Callable::Builtin(builtin)
            }
            _ => unreachable!("calls are checked first"),
        };
        intern(&mut self.tables.callables, callable)
    }

    fn can_call_directly(&self, id: usize, depth: usize) -> bool {
        !self.draft.is_inside_with
            && depth + self.units[id].depth <= DEEPEST_CALL
            && code::bytes(&self.units, id) <= MOST_COPIED_BYTES
    }

    /// Makes a function part of what this unit's interpreter reads.
    fn include_function(&mut self, id: usize, depth: usize) {
        let called = &self.units[id];
        let unit = &mut self.draft.unit;
        unit.depth = unit.depth.max(depth + called.depth);
        unit.functions.insert(id);
        unit.functions.extend(&called.functions);
        unit.callables.extend(&called.callables);
    }

    /// `leave(enter(index, [values]), inner)`. regorus evaluates arguments from left to right.
    fn with(&mut self, targets: &[(Target, Option<Callee>)], args: &[Term], depth: usize) {
        let changes = targets
            .iter()
            .map(|(target, mock)| self.change(target, mock.as_ref()));
        let changes = changes.collect();
        let index = self.tables.scopes.len();
        self.tables.scopes.push(changes);
        let (values, inner) = args.split_at(args.len() - 1);
        let open = format!("{}({}({index}, [", extension::LEAVE, extension::ENTER);
        self.list(&open, values, "]), ", depth + 5);
        let was_inside = std::mem::replace(&mut self.draft.is_inside_with, true);
        self.list("", inner, ")", depth + 2);
        self.draft.is_inside_with = was_inside;
    }

    fn change(&mut self, target: &Target, mock: Option<&Callee>) -> Change {
        match (target, mock) {
            (Target::Function(real), Some(mock)) => {
                Change::Mock(self.callable(real), self.callable(mock))
            }
            (Target::Function(real), None) => Change::Result(self.callable(real)),
            (Target::Data(path), _) => Change::Data(path.clone()),
            (Target::Input(path) | Target::Name(path), _) => Change::Input(path.clone()),
        }
    }
}

/// regorus's own operator, where that gives OPA's answer. It orders sets and objects the other way
/// round, so it may order values only if one of them is neither.
pub fn operator(name: &str, args: &[Term]) -> Option<&'static str> {
    let ordering = match name {
        "equal" => return Some("=="),
        "neq" => return Some("!="),
        "lt" => "<",
        "lte" => "<=",
        "gt" => ">",
        "gte" => ">=",
        _ => return None,
    };
    let has_scalar = args
        .iter()
        .any(|arg| matches!(arg, Term::Const(Value::Number(_) | Value::String(_))));
    has_scalar.then_some(ordering)
}
