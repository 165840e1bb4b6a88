//! Runs checked expressions, within the API server's cost limits and Moorline's time and memory.

use std::collections::BTreeMap;
use std::time::Instant;

use super::cost::{EXPRESSION_COST, LIST_COST, MAP_COST, over_limit};
use super::environment::Environment;
use super::expr::{Access, Call, Expr, Macro, MacroKind, Member, Program, Step};
use super::library;
use super::stop::{Answer, Stop, error, unsupported};
use super::value::Val;
use crate::model::limits::{CEL_NESTING, NESTING};
use crate::rego::budget::{self, Reservation};

/// Variables that use each other nest deeper than one expression can.
const MOST_LEVELS: usize = 5 * CEL_NESTING;

/// Holds the evaluations in `work` to a deadline, and to the memory limit of Rego's.
pub fn within<T>(until: Instant, work: impl FnOnce() -> T) -> T {
    let time_limit = until.saturating_duration_since(Instant::now());
    budget::with_limits(time_limit, &mut Reservation::default(), work)
}

/// Evaluates expressions of one environment on one set of inputs, with a cost limit for them all.
pub struct Activation<'a> {
    environment: &'a Environment,
    inputs: &'a [Val],
    variables: Vec<Option<Answer<Val>>>,
    locals: Vec<Val>,
    cost_limit: usize,
    total_cost: usize,
    /// Of the expression or variable that is being evaluated.
    cost: usize,
    level: usize,
    /// A bit for each input that was read.
    read: u32,
}

/// The outcome of `&&`, `||`, `all` or `exists` while no term has decided it.
#[derive(Default)]
struct Undecided(Option<Stop>);

impl Undecided {
    /// Whether the term decides it.
    fn add(&mut self, term: Answer<Val>, decisive: bool) -> Answer<bool> {
        match term.and_then(|value| value.bool()) {
            Ok(flag) => Ok(flag == decisive),
            Err(stop) => self.note(stop).map(|()| false),
        }
    }

    /// What is unknown might have decided it, so it counts for more than an error.
    fn note(&mut self, stop: Stop) -> Answer<()> {
        match (&self.0, &stop) {
            _ if !stop.can_be_outweighed() => return Err(stop),
            (None, _) | (Some(Stop::Error(_)), Stop::Unknown(_)) => self.0 = Some(stop),
            _ => {}
        }
        Ok(())
    }

    fn or<T>(self, value: T) -> Answer<T> {
        self.0.map_or(Ok(value), Err)
    }
}

impl<'a> Activation<'a> {
    pub fn new(environment: &'a Environment, inputs: &'a [Val], cost_limit: usize) -> Self {
        Self {
            environment,
            inputs,
            variables: vec![None; environment.variables.len()],
            locals: Vec::new(),
            cost_limit,
            total_cost: 0,
            cost: 0,
            level: 0,
            read: 0,
        }
    }

    pub fn evaluate(&mut self, program: &Program) -> Answer<Val> {
        let outer_locals = std::mem::take(&mut self.locals);
        let outer_cost = std::mem::take(&mut self.cost);
        let value = self.value(&program.root);
        self.locals = outer_locals;
        self.cost = outer_cost;
        value
    }

    /// Whether an evaluation so far has read the input at this place.
    pub fn has_read(&self, input: usize) -> bool {
        self.read & (1 << input) != 0
    }

    fn charge(&mut self, cost: usize) -> Answer<()> {
        self.cost = self.cost.saturating_add(cost);
        self.total_cost = self.total_cost.saturating_add(cost);
        if self.cost > EXPRESSION_COST {
            return Err(over_limit(EXPRESSION_COST));
        }
        if self.total_cost > self.cost_limit {
            return Err(over_limit(self.cost_limit));
        }
        Ok(())
    }

    fn value(&mut self, expr: &Expr) -> Answer<Val> {
        budget::spend(16)?;
        if self.level > MOST_LEVELS {
            return Err(unsupported("variables that nest so deeply"));
        }
        self.level += 1;
        let value = self.dispatch(expr);
        self.level -= 1;
        let value = value?.known()?;
        if value.depth() > NESTING + CEL_NESTING {
            return Err(unsupported("values that nest so deeply"));
        }
        Ok(value)
    }

    fn dispatch(&mut self, expr: &Expr) -> Answer<Val> {
        match expr {
            Expr::Constant(value) => Ok(value.clone()),
            Expr::Input(index) => {
                self.read |= 1 << index;
                self.charge(1).map(|()| self.inputs[*index].clone())
            }
            Expr::Local(index) => self.charge(1).map(|()| self.locals[*index].clone()),
            Expr::Name(_) | Expr::Variables => Err(unsupported("`variables` as a whole")),
            Expr::Path(root, steps) => self.path(root, steps),
            Expr::Logic { decisive, terms } => self.logic(*decisive, terms),
            Expr::Conditional(parts) => {
                let holds = self.value(&parts[0])?.bool()?;
                self.value(&parts[if holds { 1 } else { 2 }])
            }
            Expr::Call(call) => self.call(call),
            Expr::List(members) => self.list(members),
            Expr::Map(entries) => self.map(entries),
            Expr::Macro(expansion) => self.expansion(expansion),
        }
    }

    fn logic(&mut self, decisive: bool, terms: &[Expr]) -> Answer<Val> {
        let mut undecided = Undecided::default();
        for term in terms {
            if undecided.add(self.value(term), decisive)? {
                return Ok(decisive.into());
            }
        }
        undecided.or(Val::Bool(!decisive))
    }

    fn variable(&mut self, name: &str) -> Answer<Val> {
        let variables = &self.environment.variables;
        let index = variables.iter().rposition(|(known, _)| known == name);
        let index = index.ok_or_else(|| error(format!("no such key: {name}")))?;
        if let Some(value) = &self.variables[index] {
            return value.clone();
        }
        let value = self
            .evaluate(&variables[index].1)
            .map_err(|stop| match stop {
                Stop::Error(cause) => error(format!(
                    "composited variable {name:?} fails to evaluate: {cause}"
                )),
                other => other,
            });
        self.variables[index].insert(value).clone()
    }

    /// From an optional root or an optional step on, what is missing makes an empty optional.
    fn path(&mut self, root: &Expr, steps: &[Step]) -> Answer<Val> {
        let tests_presence = steps.iter().any(|step| step.access == Access::Presence);
        let mut current = match (root, steps[0].key.constant()) {
            (Expr::Variables, Some(Val::String(name))) => {
                self.charge(1)?;
                Some(Val::object([(&**name, self.variable(name)?)]))
            }
            (Expr::Input(_) | Expr::Local(_), _) => Some(self.value(root)?),
            _ => Some(self.charge(1).and_then(|()| self.value(root))?),
        };
        let mut is_optional = false;
        if let Some(Val::Optional(held)) = &current {
            is_optional = true;
            current = held.as_deref().cloned().map(Val::known).transpose()?;
        }
        for step in steps {
            let Some(operand) = &current else { break };
            is_optional |= step.is_optional;
            self.charge(1)?;
            let key = self.value(&step.key)?;
            let found = library::index(operand, &key)?;
            if found.is_none() && !is_optional && step.access != Access::Presence {
                return Err(library::missing(operand, &key));
            }
            current = found.cloned().map(Val::known).transpose()?;
        }
        Ok(match current {
            _ if tests_presence => current.is_some().into(),
            Some(value) if !is_optional => value,
            _ => Val::optional(current),
        })
    }

    fn call(&mut self, call: &Call) -> Answer<Val> {
        if let ("or" | "orValue", [optional, otherwise]) = (call.name.as_str(), &call.args[..]) {
            let optional = self.value(optional)?;
            return match optional.held()? {
                Some(value) if call.name == "orValue" => Ok(value.clone()),
                Some(_) => Ok(optional),
                None => self.value(otherwise),
            };
        }
        // The server pays for the arguments after one that fails too.
        let mut failure = Undecided::default();
        let mut args = Vec::with_capacity(call.args.len());
        for arg in &call.args {
            match self.value(arg) {
                Ok(value) => args.push(value),
                Err(stop) => failure.note(stop)?,
            }
        }
        if failure.0.is_some() {
            self.charge(1)?;
        }
        let args = failure.or(args)?;
        let overload = library::choose(&call.name, &call.overloads, &args)?;
        // The server makes a set of a literal list, and looks into that for nothing.
        if !is_literal_set(call) {
            self.charge(overload.cost.of_arguments(&args)?)?;
        } else if let Val::Bytes(_) = args[0] {
            return Err(unsupported("whether bytes are in a list of other things"));
        }
        budget::spend(args.iter().map(Val::length).sum())?;
        let result = (overload.run)(&args)?;
        self.charge(overload.cost.of_result(&result))?;
        Ok(result)
    }

    fn member(&mut self, member: &Member) -> Answer<Option<Val>> {
        let value = self.value(&member.value)?;
        if member.is_optional {
            return value.held()?.cloned().map(Val::known).transpose();
        }
        Ok(Some(value))
    }

    fn list(&mut self, members: &[Member]) -> Answer<Val> {
        self.charge(LIST_COST)?;
        let mut items = Vec::new();
        for member in members {
            items.extend(self.member(member)?);
        }
        Ok(Val::list(items))
    }

    fn map(&mut self, members: &[(Expr, Member)]) -> Answer<Val> {
        self.charge(MAP_COST)?;
        let mut entries = BTreeMap::new();
        for (key, member) in members {
            let key = self.value(key)?.to_key()?;
            match self.member(member)? {
                Some(value) => entries.insert(key, value),
                None => entries.remove(&key),
            };
        }
        Ok(Val::map(entries))
    }

    /// The body of a macro for one element, unless its filter leaves that out.
    fn apply(&mut self, expansion: &Macro, element: &[Val]) -> Answer<Option<Val>> {
        let outer = self.locals.len();
        self.locals.extend_from_slice(element);
        let value = self.filtered_body(expansion);
        self.locals.truncate(outer);
        value
    }

    fn filtered_body(&mut self, expansion: &Macro) -> Answer<Option<Val>> {
        if let Some(filter) = &expansion.filter
            && !self.value(filter)?.bool()?
        {
            return self.charge(1).map(|()| None);
        }
        self.charge(match expansion.kind {
            MacroKind::ExistsOne | MacroKind::Map | MacroKind::MapEntry => 2,
            MacroKind::All => 3,
            MacroKind::Exists | MacroKind::OptMap | MacroKind::OptFlatMap => 4,
            MacroKind::List | MacroKind::SortBy => LIST_COST + 2,
        })?;
        self.value(&expansion.body).map(Some)
    }

    fn expansion(&mut self, expansion: &Macro) -> Answer<Val> {
        let cost_before = self.cost;
        let range = self.value(&expansion.range)?;
        if let MacroKind::OptMap | MacroKind::OptFlatMap = expansion.kind {
            // The server evaluates the optional twice.
            self.charge(self.cost - cost_before)?;
            return self.map_optional(expansion, &range);
        }
        self.charge(4)?;
        let decisive = expansion.kind == MacroKind::Exists;
        let is_quantifier = decisive || expansion.kind == MacroKind::All;
        let mut undecided = Undecided::default();
        let mut results = Vec::new();
        let count = expansion.names.len();
        for element in library::elements(&range, count)? {
            match self.apply(expansion, &element[..count]).transpose() {
                Some(term) if is_quantifier => {
                    let is_decided = undecided.add(term, decisive)?;
                    if is_decided {
                        return Ok(decisive.into());
                    }
                }
                Some(Ok(value)) => results.push((element[0].clone(), value)),
                Some(Err(stop)) => undecided.note(stop)?,
                None => {}
            }
        }
        let results = undecided.or(results)?;
        match expansion.kind {
            MacroKind::ExistsOne => library::exactly_one(&results),
            MacroKind::List => Ok(Val::list(results.into_iter().map(|(_, value)| value))),
            MacroKind::Map => library::map_of(results),
            MacroKind::MapEntry => library::merged(&results),
            MacroKind::SortBy => {
                range.items()?;
                self.charge(3 * results.len() * results.len())?;
                library::sorted_by_keys(results)
            }
            _ => Ok(Val::Bool(!decisive)),
        }
    }

    fn map_optional(&mut self, expansion: &Macro, optional: &Val) -> Answer<Val> {
        let Some(held) = optional.held()? else {
            return self.charge(2).map(|()| Val::Optional(None));
        };
        match self.apply(expansion, std::slice::from_ref(held))? {
            Some(value) if expansion.kind == MacroKind::OptFlatMap => Ok(value),
            value => Ok(Val::optional(value)),
        }
    }
}

fn is_literal_set(call: &Call) -> bool {
    let ("@in", [_, Expr::Constant(Val::List(list))]) = (call.name.as_str(), &call.args[..]) else {
        return false;
    };
    let mut types = list.items.iter().map(Val::type_name);
    call.overloads.len() == 1
        && types.all(|name| matches!(name, "bool" | "double" | "int" | "string" | "uint"))
}
