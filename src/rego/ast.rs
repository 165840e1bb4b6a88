//! The syntax tree of Rego. Parsing leaves `Name`s in it, and resolving replaces them.

use serde::{Deserialize, Serialize};

use crate::model::Value;
use crate::model::value::{array, object, set};

/// An index into `Definition::vars`.
pub type Var = usize;
/// An index into `Rules::all`.
pub type RuleId = usize;
/// A path into `data`, in which `None` is a key that is not a constant string.
pub type DataPattern = Vec<Option<String>>;

#[derive(Clone, Debug)]
pub enum Term {
    Const(Value),
    Name(String),
    Var(Var),
    Input,
    /// The document at the constant start of the pattern. Only the part of it that the whole
    /// pattern matches is needed.
    Data(DataPattern),
    Ref(Box<Term>, Vec<Term>),
    Array(Vec<Term>),
    Set(Vec<Term>),
    Object(Vec<(Term, Term)>),
    /// With its head and body. The head of an object comprehension is a `[key, value]` array.
    Comprehension(Collection, Box<Term>, Vec<Statement>),
    Call(Callee, Vec<Term>),
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Collection {
    Array,
    Set,
    Object,
}

#[derive(Clone, Debug, PartialEq)]
pub enum Callee {
    Name(Vec<String>),
    /// Builtins, operators and host functions.
    Builtin(String),
    Function(RuleId),
    /// What planning makes of `with`. The last argument is evaluated with each target replaced: by
    /// its function if it has one, and otherwise by the next of the other arguments.
    With(Vec<(Target, Option<Callee>)>),
}

/// One line of a body.
#[derive(Clone, Debug)]
pub struct Statement {
    pub line: usize,
    pub negated: bool,
    pub expr: Expr,
    pub with: Vec<With>,
}

/// A statement without its `not` and `with`.
#[derive(Clone, Debug)]
pub enum Expr {
    /// Holds unless the term is false or undefined.
    Term(Term),
    /// `left = right`
    Unify(Term, Term),
    /// `left := right`
    Assign(Term, Term),
    /// `some a, b`
    SomeVars(Vec<String>),
    /// A call whose result is written as its last argument.
    CallWithOutput { call: Term, output: Term },
    /// `some key, value in domain`
    SomeIn {
        key: Term,
        value: Term,
        domain: Term,
    },
    /// `every key, value in domain { body }`
    Every {
        key: Term,
        value: Term,
        domain: Term,
        body: Vec<Statement>,
    },
}

/// `with target as replacement`
#[derive(Clone, Debug)]
pub struct With {
    pub target: Target,
    pub replacement: Replacement,
}

#[derive(Clone, Debug, PartialEq)]
pub enum Target {
    Name(Vec<String>),
    Input(Vec<String>),
    Data(Vec<String>),
    Function(Callee),
}

#[derive(Clone, Debug)]
pub enum Replacement {
    Value(Term),
    Function(Callee),
}

/// One head with its body and its `else` branches.
#[derive(Clone, Debug)]
pub struct Definition {
    pub module: usize,
    pub line: usize,
    /// The constant start of the head's reference.
    pub name: Vec<String>,
    /// The rest of it.
    pub keys: Vec<Term>,
    pub params: Vec<Term>,
    /// It is written with parentheses, even if there is nothing in them.
    pub is_call: bool,
    /// It adds its value to a set, as `contains` does.
    pub is_member: bool,
    pub is_default: bool,
    pub branches: Vec<Branch>,
    pub annotations: Vec<Annotation>,
    /// The names of its variables, once resolved.
    pub vars: Vec<String>,
}

/// A definition's own value and body, or those of an `else`.
#[derive(Clone, Debug)]
pub struct Branch {
    pub line: usize,
    pub value: Term,
    pub body: Vec<Statement>,
}

/// The YAML under a `# METADATA` line.
#[derive(Clone, Debug)]
pub struct Annotation {
    pub line: usize,
    pub yaml: String,
}

#[derive(Debug)]
pub struct Import {
    pub alias: String,
    pub path: Vec<String>,
}

/// A linked program needs none of the fields that are skipped.
#[derive(Debug, Serialize, Deserialize)]
pub struct Module {
    pub file: String,
    pub package: Vec<String>,
    #[serde(skip)]
    pub annotations: Vec<Annotation>,
    #[serde(skip)]
    pub imports: Vec<Import>,
    pub namespace: Option<String>,
}

/// An error in a policy. The caller knows which file it is in.
#[derive(Debug)]
pub struct CompileError {
    pub line: usize,
    pub message: String,
}

pub type Compiled<T = ()> = Result<T, CompileError>;

pub fn compile_error<T>(line: usize, message: impl Into<String>) -> Compiled<T> {
    Err(CompileError {
        line,
        message: message.into(),
    })
}

/// The pattern that matches this path alone.
pub fn exact_pattern(path: &[String]) -> DataPattern {
    path.iter().cloned().map(Some).collect()
}

impl Statement {
    pub fn new(line: usize, expr: Expr) -> Self {
        Self {
            line,
            negated: false,
            expr,
            with: Vec::new(),
        }
    }

    /// Visits the statement and all that is in it, each with the line of its innermost statement.
    pub fn walk<'a>(&'a self, visit: &mut impl FnMut(Node<'a>, usize)) {
        visit(Node::Statement(self), self.line);
        for term in self.terms() {
            term.walk(self.line, visit);
        }
        if let Expr::Every { body, .. } = &self.expr {
            walk_body(body, visit);
        }
    }

    /// The functions that its `with` modifiers put in place of others.
    pub fn mocks(&self) -> impl Iterator<Item = &Callee> {
        self.with.iter().filter_map(|with| match &with.replacement {
            Replacement::Function(mock) => Some(mock),
            Replacement::Value(_) => None,
        })
    }

    /// Its own terms, without those in the body of an `every`.
    pub fn terms(&self) -> impl Iterator<Item = &Term> {
        let own = match &self.expr {
            Expr::Term(term) => [Some(term), None, None],
            Expr::Unify(left, right)
            | Expr::Assign(left, right)
            | Expr::CallWithOutput {
                call: left,
                output: right,
            } => [Some(left), Some(right), None],
            Expr::SomeVars(_) => [None; 3],
            Expr::SomeIn { key, value, domain }
            | Expr::Every {
                key, value, domain, ..
            } => [Some(key), Some(value), Some(domain)],
        };
        let replacements = self.with.iter().filter_map(|with| match &with.replacement {
            Replacement::Value(term) => Some(term),
            Replacement::Function(_) => None,
        });
        own.into_iter().flatten().chain(replacements)
    }
}

fn walk_body<'a>(body: &'a [Statement], visit: &mut impl FnMut(Node<'a>, usize)) {
    for statement in body {
        statement.walk(visit);
    }
}

/// What a walk comes to.
#[derive(Clone, Copy)]
pub enum Node<'a> {
    Term(&'a Term),
    Statement(&'a Statement),
}

impl Definition {
    pub fn all_give_one_constant(definitions: &[&Self]) -> bool {
        let branches = definitions
            .iter()
            .flat_map(|definition| &definition.branches);
        let mut values = branches.map(|branch| branch.value.constant());
        let first = values.next().flatten();
        first.is_some() && values.all(|value| value == first)
    }

    pub fn walk<'a>(&'a self, visit: &mut impl FnMut(Node<'a>, usize)) {
        for term in self.keys.iter().chain(&self.params) {
            term.walk(self.line, visit);
        }
        for branch in &self.branches {
            branch.value.walk(branch.line, visit);
            walk_body(&branch.body, visit);
        }
    }
}

impl Term {
    pub fn builtin(name: &str, args: Vec<Term>) -> Self {
        Self::Call(Callee::Builtin(name.to_owned()), args)
    }

    pub fn wildcard() -> Self {
        Self::Name("_".to_owned())
    }

    pub fn text(&self) -> Option<&str> {
        match self {
            Self::Const(Value::String(text)) => Some(text),
            _ => None,
        }
    }

    pub fn constant(&self) -> Option<&Value> {
        if let Self::Const(value) = self {
            Some(value)
        } else {
            None
        }
    }

    pub fn var(&self) -> Option<Var> {
        match self {
            Self::Var(var) => Some(*var),
            _ => None,
        }
    }

    /// The set of its values under these modifiers, which is empty where it is undefined.
    pub fn every_value(self, with: Vec<With>, line: usize) -> Self {
        let value = Self::Name("$value".to_owned());
        let mut assignment = Statement::new(line, Expr::Assign(value.clone(), self));
        assignment.with = with;
        Self::Comprehension(Collection::Set, Box::new(value), vec![assignment])
    }

    /// The reference to what is at these keys below it.
    pub fn indexed(self, keys: impl IntoIterator<Item = Term>) -> Self {
        let (base, mut all) = match self {
            Self::Ref(base, all) => (*base, all),
            base => (base, Vec::new()),
        };
        all.extend(keys);
        if all.is_empty() {
            base
        } else {
            Self::Ref(Box::new(base), all)
        }
    }

    /// `a.b["c"]` as its three names, before resolving.
    pub fn dotted(&self) -> Option<Vec<String>> {
        match self {
            Self::Name(name) => Some(vec![name.clone()]),
            Self::Ref(base, keys) => {
                let keys = keys.iter().map(|key| key.text().map(str::to_owned));
                base.dotted()?.into_iter().map(Some).chain(keys).collect()
            }
            _ => None,
        }
    }

    /// A collection of constants as one constant.
    pub fn folded(self) -> Self {
        let value = match &self {
            Self::Array(items) => constants(items).map(array),
            Self::Set(items) => constants(items).map(set),
            Self::Object(fields) => {
                let fields = fields
                    .iter()
                    .map(|(key, value)| key.constant().cloned().zip(value.constant().cloned()));
                fields.collect::<Option<Vec<_>>>().map(object)
            }
            _ => None,
        };
        value.map_or(self, Self::Const)
    }

    /// Its direct parts. A comprehension has none: what it holds is in a scope of its own.
    pub fn parts(&self) -> impl Iterator<Item = &Term> {
        let (base, items, fields): (Option<&Term>, &[Term], &[(Term, Term)]) = match self {
            Self::Ref(base, keys) => (Some(base), keys, &[]),
            Self::Array(items) | Self::Set(items) | Self::Call(_, items) => (None, items, &[]),
            Self::Object(fields) => (None, &[], fields),
            _ => (None, &[], &[]),
        };
        base.into_iter()
            .chain(items)
            .chain(fields.iter().flat_map(|(key, value)| [key, value]))
    }

    pub fn parts_mut(&mut self) -> impl Iterator<Item = &mut Term> {
        let (base, items, fields): (Option<&mut Term>, &mut [Term], &mut [(Term, Term)]) =
            match self {
                Self::Ref(base, keys) => (Some(base), keys, &mut []),
                Self::Array(items) | Self::Set(items) | Self::Call(_, items) => {
                    (None, items, &mut [])
                }
                Self::Object(fields) => (None, &mut [], fields),
                _ => (None, &mut [], &mut []),
            };
        base.into_iter()
            .chain(items)
            .chain(fields.iter_mut().flat_map(|(key, value)| [key, value]))
    }

    /// Moves the term out, and leaves an arbitrary one in its place.
    pub fn take(&mut self) -> Self {
        std::mem::replace(self, Self::Input)
    }

    pub fn walk<'a>(&'a self, line: usize, visit: &mut impl FnMut(Node<'a>, usize)) {
        visit(Node::Term(self), line);
        for part in self.parts() {
            part.walk(line, visit);
        }
        if let Self::Comprehension(_, head, body) = self {
            head.walk(line, visit);
            walk_body(body, visit);
        }
    }
}

fn constants(terms: &[Term]) -> Option<Vec<Value>> {
    terms.iter().map(|term| term.constant().cloned()).collect()
}

/// The value that an object term has at this constant key.
pub fn field<'a>(fields: &'a [(Term, Term)], key: &Value) -> Option<&'a Term> {
    let (_, value) = fields.iter().find(|(own, _)| own.constant() == Some(key))?;
    Some(value)
}
