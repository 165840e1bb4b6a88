//! Looks a rule's conditions up in one input.

use std::borrow::Cow;
use std::cell::Cell;

use smallvec::SmallVec;

use super::conditions::{Condition, IndexedBranch, IndexedDefinition, IndexedRule, Loop, Operand};
use crate::model::limits::NESTING;
use crate::model::value::{Set, object};
use crate::model::{Fields, Problem, Value};
use crate::rego::ast::RuleId;
use crate::rego::budget;
use crate::rego::builtins::{self, Builtin, Effects};
use crate::rego::code::Evaluated;
use crate::rego::host::HostName;
use crate::rego::lazy::Lazy;

/// Why a lookup gave no answer.
pub enum Undecided {
    /// Only regorus can tell. A limit or a conflict is also left for regorus to report.
    Opaque,
    /// A rule that the conditions read has failed.
    Failed(Box<Problem>),
}

impl From<Box<Problem>> for Undecided {
    fn from(problem: Box<Problem>) -> Self {
        Self::Failed(problem)
    }
}

type Decided<T> = Result<T, Undecided>;

/// Called with the variables of each solution of a body. It says whether the search can end.
type OnSolution<'a> = &'a mut dyn FnMut(&mut [Value]) -> Decided<bool>;

/// What conditions read beside the input.
pub trait Sources {
    fn read_rule(&self, id: RuleId) -> Evaluated;
    fn read_document(&self, index: usize) -> Evaluated;
    fn ask_host(&self, function: &str, args: &[Value]) -> Result<Value, String>;
}

pub struct Lookup<'a> {
    /// By rule.
    pub index: &'a [Lazy<IndexedRule>],
    pub input: Value,
    pub sources: &'a dyn Sources,
    pub effects: &'a Effects,
    /// How many rules and functions are waiting for another's answer.
    pub depth: &'a Cell<usize>,
}

impl Lookup<'_> {
    /// Whether this definition of a set or an object may add anything to it.
    pub fn may_hold(&self, id: RuleId, definition: usize) -> Result<bool, Box<Problem>> {
        let definition = &self.index[id].definitions[definition];
        let IndexedBranch { conditions, value } = &definition.branches[0];
        let mut variables = variables_of(definition, &[]);
        let mut has_value =
            |variables: &mut [Value]| Ok(is_defined(&*self.value(value, variables)?));
        match self.nested(|| self.search(conditions, &mut variables, &mut has_value)) {
            Ok(holds) => Ok(holds),
            Err(Undecided::Opaque) => Ok(true),
            Err(Undecided::Failed(problem)) => Err(problem),
        }
    }

    /// The value of a complete rule or of a call of a function, which may be undefined.
    pub fn follow(&self, id: RuleId, args: &[Value]) -> Decided<Value> {
        let rule = &self.index[id];
        self.nested(|| {
            let mut value = Value::Undefined;
            for definition in &rule.definitions {
                agree(&mut value, self.first_branch(definition, args)?)?;
                if rule.has_one_value && is_defined(&value) {
                    break;
                }
            }
            match &rule.default {
                Some(default) if !is_defined(&value) => self.first_branch(default, args),
                _ => Ok(value),
            }
        })
    }

    /// The members of a set rule.
    pub fn members(&self, id: RuleId) -> Decided<Value> {
        let mut members = Set::new();
        for definition in &self.index[id].definitions {
            let IndexedBranch { conditions, value } = &definition.branches[0];
            let mut variables = variables_of(definition, &[]);
            self.nested(|| self.gather(value, conditions, &mut variables, &mut members))?;
        }
        Ok(members.into_value())
    }

    /// Adds the value of `head` for each solution.
    fn gather(
        &self,
        head: &Operand,
        conditions: &[Condition],
        variables: &mut [Value],
        members: &mut Set,
    ) -> Decided<()> {
        self.search(conditions, variables, &mut |variables| {
            let member = self.value(head, variables)?;
            if is_defined(&member) {
                members.insert(member.into_owned());
            }
            Ok(false)
        })?;
        Ok(())
    }

    fn nested<T>(&self, look: impl FnOnce() -> Decided<T>) -> Decided<T> {
        if self.depth.get() >= NESTING {
            return Err(Undecided::Opaque);
        }
        spend()?;
        self.depth.update(|depth| depth + 1);
        let answer = look();
        self.depth.update(|depth| depth - 1);
        answer
    }

    fn first_branch(&self, definition: &IndexedDefinition, args: &[Value]) -> Decided<Value> {
        let mut variables = variables_of(definition, args);
        for branch in &definition.branches {
            let value = self.branch(branch, &mut variables)?;
            if is_defined(&value) {
                return Ok(value);
            }
        }
        Ok(Value::Undefined)
    }

    fn branch(&self, branch: &IndexedBranch, variables: &mut [Value]) -> Decided<Value> {
        let mut value = Value::Undefined;
        self.search(&branch.conditions, variables, &mut |variables| {
            let next = self.value(&branch.value, variables)?;
            agree(&mut value, next.into_owned())?;
            Ok(matches!(branch.value, Operand::Constant(_)))
        })?;
        Ok(value)
    }

    fn holds(&self, conditions: &[Condition], variables: &mut [Value]) -> Decided<bool> {
        self.search(conditions, variables, &mut |_| Ok(true))
    }

    /// Says whether `on_solution` ended the search.
    fn search(
        &self,
        mut conditions: &[Condition],
        variables: &mut [Value],
        on_solution: OnSolution,
    ) -> Decided<bool> {
        while let [first, rest @ ..] = conditions {
            let holds = match first {
                Condition::Test { negated, operand } => {
                    let value = self.value(operand, variables)?;
                    *negated == matches!(*value, Value::Undefined | Value::Bool(false))
                }
                Condition::Assign(variable, operand) => {
                    variables[*variable] = self.value(operand, variables)?.into_owned();
                    is_defined(&variables[*variable])
                }
                Condition::Some(each) => {
                    let domain = self.value(&each.domain, variables)?.into_owned();
                    return any_entry(each, &domain, variables, &mut |variables| {
                        self.search(rest, variables, on_solution)
                    });
                }
                Condition::Every(each, body) => self.holds_for_all(each, body, variables)?,
            };
            if !holds {
                return Ok(false);
            }
            conditions = rest;
        }
        on_solution(variables)
    }

    fn holds_for_all(
        &self,
        each: &Loop,
        body: &[Condition],
        variables: &mut [Value],
    ) -> Decided<bool> {
        let domain = self.value(&each.domain, variables)?.into_owned();
        match domain {
            Value::Undefined => Ok(false),
            Value::Array(_) | Value::Set(_) | Value::Object(_) => {
                let mut fails = |variables: &mut [Value]| Ok(!self.holds(body, variables)?);
                Ok(!any_entry(each, &domain, variables, &mut fails)?)
            }
            _ => Err(Undecided::Opaque),
        }
    }

    fn value<'v>(
        &'v self,
        operand: &'v Operand,
        variables: &'v [Value],
    ) -> Decided<Cow<'v, Value>> {
        Ok(match operand {
            Operand::Constant(value) => Cow::Borrowed(value),
            Operand::Variable(variable) => Cow::Borrowed(&variables[*variable]),
            Operand::Input => Cow::Borrowed(&self.input),
            Operand::Rule(id) if self.index[*id].is_call => Cow::Owned(self.follow(*id, &[])?),
            Operand::Rule(id) => Cow::Owned(self.sources.read_rule(*id)?),
            Operand::Document(index) => Cow::Owned(self.sources.read_document(*index)?),
            Operand::Field(base, keys) => match self.value(base, variables)? {
                Cow::Borrowed(base) => Cow::Borrowed(self.field(base, keys, variables)?),
                Cow::Owned(base) => Cow::Owned(self.field(&base, keys, variables)?.clone()),
            },
            Operand::Builtin(builtin, args) => {
                self.call(args, variables, |args| self.builtin(builtin, args))?
            }
            Operand::Host(HostName(function), args) => self.call(args, variables, |args| {
                let answer = self.sources.ask_host(function, args);
                answer.map_err(|_| Undecided::Opaque)
            })?,
            Operand::Array(items) => self.call(items, variables, |it| Ok(it.to_vec().into()))?,
            Operand::Object(keys, values) => self.call(values, variables, |values| {
                Ok(object(keys.iter().cloned().zip(values.iter().cloned())))
            })?,
            Operand::Function(id, args) => {
                self.call(args, variables, |args| self.follow(*id, args))?
            }
            Operand::Members(head, conditions) => {
                let mut members = Set::new();
                self.gather(head, conditions, &mut variables.to_vec(), &mut members)?;
                Cow::Owned(members.into_value())
            }
            Operand::Comprehension(empty, conditions) => {
                if self.holds(conditions, &mut variables.to_vec())? {
                    return Err(Undecided::Opaque);
                }
                Cow::Borrowed(empty)
            }
            Operand::Opaque(parts) => self.call(parts, variables, |_| Err(Undecided::Opaque))?,
        })
    }

    fn field<'v>(
        &self,
        mut value: &'v Value,
        keys: &[Operand],
        variables: &[Value],
    ) -> Decided<&'v Value> {
        for key in keys {
            if !is_defined(value) {
                break;
            }
            let key = self.value(key, variables)?;
            value = match (value, &*key) {
                (Value::Object(_), Value::String(key)) => value.field(key),
                (_, key) => builtins::lookup(value, key).map_err(|_| Undecided::Opaque)?,
            };
        }
        Ok(value)
    }

    /// A call is undefined if one of its arguments is.
    fn call(
        &self,
        args: &[Operand],
        variables: &[Value],
        callee: impl FnOnce(&[Value]) -> Decided<Value>,
    ) -> Decided<Cow<'static, Value>> {
        let mut values = SmallVec::<[Value; 4]>::new();
        for arg in args {
            let value = self.value(arg, variables)?;
            if !is_defined(&value) {
                return Ok(Cow::Owned(Value::Undefined));
            }
            values.push(value.into_owned());
        }
        callee(&values).map(Cow::Owned)
    }

    fn builtin(&self, builtin: &Builtin, args: &[Value]) -> Decided<Value> {
        let answer = builtin.call(args, self.effects);
        answer.map_err(|_| Undecided::Opaque)
    }
}

fn is_defined(value: &Value) -> bool {
    !matches!(value, Value::Undefined)
}

fn spend() -> Decided<()> {
    /// About what one step of a lookup takes, beside reading one byte.
    const STEPS: usize = 16;
    budget::spend(STEPS).map_err(|_| Undecided::Opaque)
}

fn variables_of(definition: &IndexedDefinition, args: &[Value]) -> SmallVec<[Value; 8]> {
    let mut variables = SmallVec::new();
    variables.resize_with(definition.variables, || Value::Undefined);
    for (param, arg) in definition.params.iter().zip(args) {
        variables[*param] = arg.clone();
    }
    variables
}

/// Takes `next` as the value. Two values that differ are a conflict.
fn agree(value: &mut Value, next: Value) -> Decided<()> {
    if !is_defined(value) {
        *value = next;
    } else if is_defined(&next) && !builtins::are_equal(value, &next).unwrap_or(false) {
        return Err(Undecided::Opaque);
    }
    Ok(())
}

/// Binds each key and value of the domain in turn, until `visit` says that the search can end.
fn any_entry(
    each: &Loop,
    domain: &Value,
    variables: &mut [Value],
    visit: OnSolution,
) -> Decided<bool> {
    let mut visit_entry = |key: Value, value: &Value| {
        spend()?;
        variables[each.key] = key;
        variables[each.value] = value.clone();
        visit(variables)
    };
    let ending = |answer: &Decided<bool>| !matches!(answer, Ok(false));
    let last = match domain {
        Value::Array(items) => (0usize..)
            .zip(items.iter())
            .map(|(index, item)| visit_entry(index.into(), item))
            .find(ending),
        Value::Set(members) => members
            .iter()
            .map(|member| visit_entry(member.clone(), member))
            .find(ending),
        Value::Object(fields) => fields
            .iter()
            .map(|(key, value)| visit_entry(key.clone(), value))
            .find(ending),
        _ => None,
    };
    last.unwrap_or(Ok(false))
}
