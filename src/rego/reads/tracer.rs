//! Follows values through the definitions of one rule.
//!
//! Statements are taken as they are written. A variable stands for a place only if the statement
//! that first mentions it says so. Any later unification is a comparison, which reads both sides.

use super::place::{Base, Key, Place, Root, Usage, Usages};
use crate::model::Value;
use crate::rego::ast::{
    Callee, Definition, Expr, Replacement, RuleId, Statement, Term, Var, field,
};
use crate::rego::builtins;
use crate::rego::rules::{Rules, constant_start};

// Functions that call each other twice could otherwise make summaries of exponential size.
const MOST_KEYS: usize = 32;
const MOST_ALTERNATIVES: usize = 16;
const MOST_USAGES_BY_ARGUMENTS: usize = 256;

const TYPE_TESTS: [&str; 8] = [
    "is_array",
    "is_boolean",
    "is_null",
    "is_number",
    "is_object",
    "is_set",
    "is_string",
    "type_name",
];

/// What a rule reads, apart from the fixed reads of the rules that it uses.
#[derive(Clone, Debug, Default)]
pub struct Summary {
    /// The places that are the same in every call.
    pub(super) fixed: Usages,
    pub(super) by_arguments: Usages,
    /// The places whose value it may give unchanged.
    pub(super) result: Vec<Place>,
    /// It replaces a function by another, using `with`.
    pub(super) has_mock: bool,
}

impl Summary {
    /// `known` has the summaries of the rules that these definitions use.
    pub fn of(rules: &Rules, known: &[Summary], definitions: &[Definition]) -> Self {
        let mut tracer = Tracer {
            rules,
            known,
            variables: Vec::new(),
            keyed: Vec::new(),
            summary: Self::default(),
        };
        let mut result = Vec::new();
        for definition in definitions {
            tracer.definition(definition, &mut result);
        }
        let result = tracer.one_of(result).places;
        let mut summary = tracer.summary;
        summary.result = result;
        summary.by_arguments.shorten_to(MOST_USAGES_BY_ARGUMENTS);
        summary
    }
}

/// What is known of a term's value.
#[derive(Clone, Default)]
struct Traced {
    /// The places that it may be the value of. Whatever else went into it is recorded already.
    places: Vec<Place>,
    /// What it selects when it is used as a key, or as the path of `object.get`.
    keys: Option<Vec<Key>>,
}

impl Traced {
    fn keys(&self) -> &[Key] {
        self.keys.as_deref().unwrap_or(&[Key::Unknown])
    }
}

struct Tracer<'a> {
    rules: &'a Rules,
    known: &'a [Summary],
    /// By variable. `None` until it is first mentioned.
    variables: Vec<Option<Traced>>,
    /// The variables that are known to hold a key, oldest first.
    keyed: Vec<Var>,
    summary: Summary,
}

impl Tracer<'_> {
    /// Adds the places that the definition may give to `result`.
    fn definition(&mut self, definition: &Definition, result: &mut Vec<Place>) {
        for branch in &definition.branches {
            self.keyed.clear();
            self.variables.clear();
            self.variables.resize(definition.vars.len(), None);
            for (index, param) in definition.params.iter().enumerate() {
                let argument = Traced {
                    places: vec![Place::at(Base::Argument(index))],
                    keys: Some(vec![Key::Argument(index)]),
                };
                self.bind(param, argument);
            }
            self.body(&branch.body);
            self.read_terms(&definition.keys);
            let value = self.term(&branch.value);
            if definition.is_member || !definition.keys.is_empty() {
                self.read(value);
            } else {
                result.extend(value.places);
            }
        }
    }

    fn body(&mut self, body: &[Statement]) {
        for statement in body {
            let mark = self.keyed.len();
            self.statement(statement);
            if statement.negated || matches!(statement.expr, Expr::Every { .. }) {
                self.forget_keys_since(mark);
            }
        }
    }

    /// Outside the scope that bound it, a variable of the same name may hold another key.
    fn forget_keys_since(&mut self, mark: usize) {
        for var in self.keyed.drain(mark..) {
            self.variables[var].get_or_insert_default().keys = None;
        }
    }

    fn statement(&mut self, statement: &Statement) {
        for with in &statement.with {
            match &with.replacement {
                Replacement::Value(term) => self.read_terms([term]),
                Replacement::Function(_) => self.summary.has_mock = true,
            }
        }
        match &statement.expr {
            Expr::SomeVars(_) => {}
            // The last argument may receive the result. The arity is not known before linking.
            Expr::Term(call @ Term::Call(Callee::Builtin(name), _)) if builtins::is_host(name) => {
                self.read_terms([call]);
            }
            Expr::Term(term) => _ = self.term(term),
            Expr::Unify(left, right)
            | Expr::Assign(left, right)
            | Expr::CallWithOutput {
                output: left,
                call: right,
            } => self.unify(left, right),
            Expr::SomeIn { key, value, domain } => self.read_terms([domain, key, value]),
            Expr::Every {
                key,
                value,
                domain,
                body,
            } => {
                self.read_terms([domain, key, value]);
                self.body(body);
            }
        }
    }

    fn unify(&mut self, left: &Term, right: &Term) {
        if let Some(pairs) = paired_parts(left, right) {
            for (left, right) in pairs {
                self.unify(left, right);
            }
        } else if self.is_new_variable(right) {
            let value = self.term(left);
            self.bind(right, value);
        } else {
            let value = self.term(right);
            self.bind(left, value);
        }
    }

    /// Matches a value against a pattern. An array or object pattern has to match all of the value.
    fn bind(&mut self, pattern: &Term, value: Traced) {
        match pattern {
            Term::Var(var) if self.is_new_variable(pattern) => {
                self.keyed.extend(value.keys.is_some().then_some(*var));
                self.variables[*var] = Some(value);
            }
            _ if is_scalar(pattern) => {}
            _ => {
                self.read_terms([pattern]);
                self.read(value);
            }
        }
    }

    fn is_new_variable(&self, term: &Term) -> bool {
        matches!(term, Term::Var(var) if self.variables[*var].is_none())
    }

    /// Records the presence of each place that the term names, and the reads within it.
    fn term(&mut self, term: &Term) -> Traced {
        match term {
            Term::Const(value) => Traced {
                places: Vec::new(),
                keys: constant_keys(value),
            },
            Term::Var(var) => self.variables[*var].get_or_insert_default().clone(),
            Term::Input => self.root(Root::Input),
            Term::Data(pattern) => self.data(pattern),
            Term::Ref(base, keys) => {
                let base = self.term(base);
                let keys = self.path(keys);
                self.select(base.places, &keys)
            }
            Term::Array(items) => Traced {
                places: Vec::new(),
                keys: Some(self.path(items)),
            },
            Term::Comprehension(_, head, body) => {
                let mark = self.keyed.len();
                self.body(body);
                self.read_terms([&**head]);
                self.forget_keys_since(mark);
                Traced::default()
            }
            Term::Call(Callee::Function(id), args) => self.function_call(*id, args),
            Term::Call(Callee::Builtin(name), args) => self.builtin_call(name, args),
            Term::Name(_) | Term::Set(_) | Term::Object(_) | Term::Call(..) => {
                self.read_terms(term.parts());
                Traced::default()
            }
        }
    }

    fn root(&mut self, root: Root) -> Traced {
        self.select(vec![Place::at(Base::Root(root))], &[])
    }

    /// Reads these terms, and gives what they select as a path.
    fn path(&mut self, terms: &[Term]) -> Vec<Key> {
        let mut keys = Vec::with_capacity(terms.len());
        for term in terms {
            let value = self.term(term);
            match value.keys() {
                [key] => keys.push(key.clone()),
                _ => keys.push(Key::Unknown),
            }
            self.read(value);
        }
        keys
    }

    fn data(&mut self, pattern: &[Option<String>]) -> Traced {
        let known = self.known;
        let mut places = Vec::new();
        for id in self.rules.matching(pattern) {
            let result = &known[id].result;
            if result.is_empty() {
                continue;
            }
            let keys = match constant_start(pattern).strip_prefix(&self.rules.all[id].path[..]) {
                Some(rest) => rest.iter().map(|key| Key::Text(key[..].into())).collect(),
                None => vec![Key::Unknown],
            };
            places.extend(self.select(result.clone(), &keys).places);
        }
        self.one_of(places)
    }

    fn builtin_call(&mut self, name: &str, args: &[Term]) -> Traced {
        match (name, args) {
            ("object.get", [object, key, default]) => return self.object_get(object, key, default),
            ("equal" | "neq", [scalar, other] | [other, scalar]) if is_scalar(scalar) => {
                self.term(other);
            }
            (_, [value]) if TYPE_TESTS.contains(&name) => _ = self.term(value),
            _ => self.read_terms(args),
        }
        if builtins::is_host(name) {
            return self.root(Root::Host(name.to_owned()));
        }
        Traced::default()
    }

    fn object_get(&mut self, object: &Term, key: &Term, default: &Term) -> Traced {
        let object = self.term(object);
        let key = self.term(key);
        let mut places = self.select(object.places, key.keys()).places;
        self.read(key);
        places.extend(self.term(default).places);
        self.one_of(places)
    }

    fn function_call(&mut self, id: RuleId, args: &[Term]) -> Traced {
        let Some((args, output)) = args.split_at_checked(self.rules.all[id].arity) else {
            // Linking refuses this call.
            return Traced::default();
        };
        let args: Vec<_> = args.iter().map(|arg| self.term(arg)).collect();
        let called = &self.known[id];
        for (place, usage) in called.by_arguments.iter() {
            let value = self.substitute(place, &args);
            if usage == Usage::Whole {
                self.read(value);
            }
        }
        let mut places = Vec::new();
        for place in &called.result {
            places.extend(self.substitute(place, &args).places);
        }
        let result = self.one_of(places);
        if let [output] = output {
            self.bind(output, result);
            return Traced::default();
        }
        result
    }

    /// What a place in a function's summary stands for in a call with these arguments.
    fn substitute(&mut self, place: &Place, args: &[Traced]) -> Traced {
        let bases = match &place.base {
            Base::Argument(index) => args[*index].places.clone(),
            Base::Root(_) => vec![Place::at(place.base.clone())],
        };
        if bases.is_empty() {
            return Traced::default();
        }
        let mut keys = Vec::with_capacity(place.keys.len());
        for key in &place.keys {
            match key {
                Key::Argument(index) => keys.extend_from_slice(args[*index].keys()),
                _ => keys.push(key.clone()),
            }
        }
        self.select(bases, &keys)
    }

    /// The value at these keys below any of the places.
    fn select(&mut self, places: Vec<Place>, keys: &[Key]) -> Traced {
        let mut selected = Traced::default();
        for mut place in places {
            let room = MOST_KEYS - place.keys.len();
            let known = keys.iter().take_while(|key| **key != Key::Unknown);
            let count = known.take(room).count();
            place.keys.extend_from_slice(&keys[..count]);
            if count < keys.len() {
                self.record(place, Usage::Whole);
            } else {
                self.record(place.clone(), Usage::Presence);
                selected.places.push(place);
            }
        }
        selected
    }

    /// A value that may be that of any of the places.
    fn one_of(&mut self, mut places: Vec<Place>) -> Traced {
        places.sort();
        places.dedup();
        let value = Traced { places, keys: None };
        if value.places.len() <= MOST_ALTERNATIVES {
            return value;
        }
        self.read(value);
        Traced::default()
    }

    fn read_terms<'t>(&mut self, terms: impl IntoIterator<Item = &'t Term>) {
        for term in terms {
            let value = self.term(term);
            self.read(value);
        }
    }

    fn read(&mut self, value: Traced) {
        for place in value.places {
            self.record(place, Usage::Whole);
        }
    }

    fn record(&mut self, place: Place, usage: Usage) {
        if place.depends_on_arguments() {
            self.summary.by_arguments.add(place, usage);
        } else {
            self.summary.fixed.add(place, usage);
        }
    }
}

/// Comparing a value with a scalar tells nothing of what is below it.
fn is_scalar(term: &Term) -> bool {
    matches!(
        term,
        Term::Const(Value::Null | Value::Bool(_) | Value::Number(_) | Value::String(_))
    )
}

fn constant_keys(value: &Value) -> Option<Vec<Key>> {
    match value {
        Value::String(_) => Some(vec![constant_key(value)]),
        Value::Array(items) if items.len() <= MOST_KEYS => {
            Some(items.iter().map(constant_key).collect())
        }
        _ => None,
    }
}

fn constant_key(value: &Value) -> Key {
    match value {
        Value::String(text) => Key::Text(text.clone()),
        _ => Key::Unknown,
    }
}

/// The parts that are unified with each other, if both sides are written out in the same shape.
fn paired_parts<'t>(left: &'t Term, right: &'t Term) -> Option<Vec<(&'t Term, &'t Term)>> {
    match (left, right) {
        (Term::Array(left), Term::Array(right)) if left.len() == right.len() => {
            Some(left.iter().zip(right).collect())
        }
        (Term::Object(left), Term::Object(right)) if left.len() == right.len() => left
            .iter()
            .map(|(key, value)| Some((value, field(right, key.constant()?)?)))
            .collect(),
        _ => None,
    }
}
