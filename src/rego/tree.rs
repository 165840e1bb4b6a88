//! Rego as it was written. Parsing leaves `Name`s in it, and resolving replaces them.

use crate::model::Value;
use crate::model::value::{array, object, set};

pub type Var = usize;
pub type RuleId = usize;
/// A path into `data`, in which `None` is a key that is not a constant string.
pub type Pattern = Vec<Option<String>>;

#[derive(Clone, Debug)]
pub enum Term {
    Const(Value),
    Name(String),
    Var(Var),
    Input,
    /// The document at the pattern's constant start, of which only what the whole pattern matches is needed.
    Data(Pattern),
    Ref(Box<Term>, Vec<Term>),
    Array(Vec<Term>),
    Set(Vec<Term>),
    Object(Vec<(Term, Term)>),
    /// A comprehension. The head of an object's is a `[key, value]` array.
    Collect(Collection, Box<Term>, Vec<Statement>),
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
    /// What planning makes of `with`. The last argument is evaluated with each target replaced: by its function if
    /// it has one, and otherwise by the next of the other arguments.
    With(Vec<(Target, Option<Callee>)>),
}

#[derive(Clone, Debug)]
pub struct Statement {
    pub line: usize,
    pub negated: bool,
    pub claim: Claim,
    pub with: Vec<With>,
}

#[derive(Clone, Debug)]
pub enum Claim {
    Holds(Term),
    Unify(Term, Term),
    Assign(Term, Term),
    Declare(Vec<String>),
    /// A call whose result is written as its last argument.
    Gives {
        call: Term,
        output: Term,
    },
    Member {
        key: Term,
        value: Term,
        domain: Term,
    },
    Every {
        key: Term,
        value: Term,
        domain: Term,
        body: Vec<Statement>,
    },
}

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
    pub is_member: bool,
    pub is_default: bool,
    pub branches: Vec<Branch>,
    pub annotations: Vec<Annotation>,
    /// The names of its variables, once resolved.
    pub vars: Vec<String>,
}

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

#[derive(Debug)]
pub struct Module {
    pub file: String,
    pub package: Vec<String>,
    pub annotations: Vec<Annotation>,
    pub imports: Vec<Import>,
    pub namespace: Option<String>,
}

/// A mistake in a file that the caller knows.
#[derive(Debug)]
pub struct Mistake {
    pub line: usize,
    pub message: String,
}

pub fn mistake<T>(line: usize, message: impl Into<String>) -> Result<T, Mistake> {
    Err(Mistake {
        line,
        message: message.into(),
    })
}

impl Statement {
    pub fn new(line: usize, claim: Claim) -> Self {
        Self {
            line,
            negated: false,
            claim,
            with: Vec::new(),
        }
    }

    /// Calls `visit` on each term and its parts, inner bodies included, with the line of its statement.
    pub fn walk<'a>(&'a self, visit: &mut impl FnMut(Node<'a>, usize)) {
        visit(Node::Statement(self), self.line);
        self.terms().for_each(|term| term.walk(self.line, visit));
        if let Claim::Every { body, .. } = &self.claim {
            body.iter().for_each(|statement| statement.walk(visit));
        }
    }

    pub fn terms(&self) -> impl Iterator<Item = &Term> {
        let own = match &self.claim {
            Claim::Holds(term) => [Some(term), None, None],
            Claim::Unify(left, right)
            | Claim::Assign(left, right)
            | Claim::Gives {
                call: left,
                output: right,
            } => [Some(left), Some(right), None],
            Claim::Declare(_) => [None; 3],
            Claim::Member { key, value, domain }
            | Claim::Every {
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

#[derive(Clone, Copy)]
pub enum Node<'a> {
    Term(&'a Term),
    Statement(&'a Statement),
}

impl Definition {
    pub fn walk<'a>(&'a self, visit: &mut impl FnMut(Node<'a>, usize)) {
        self.keys
            .iter()
            .chain(&self.params)
            .for_each(|term| term.walk(self.line, visit));
        for branch in &self.branches {
            branch.value.walk(branch.line, visit);
            branch
                .body
                .iter()
                .for_each(|statement| statement.walk(visit));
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
        let values = |items: &[Term]| {
            items
                .iter()
                .map(|item| item.constant().cloned())
                .collect::<Option<Vec<_>>>()
        };
        let value = match &self {
            Self::Array(items) => values(items).map(array),
            Self::Set(items) => values(items).map(set),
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

    pub fn take(&mut self) -> Self {
        std::mem::replace(self, Self::Input)
    }

    pub fn walk<'a>(&'a self, line: usize, visit: &mut impl FnMut(Node<'a>, usize)) {
        visit(Node::Term(self), line);
        self.parts().for_each(|part| part.walk(line, visit));
        if let Self::Collect(_, head, body) = self {
            head.walk(line, visit);
            body.iter().for_each(|statement| statement.walk(visit));
        }
    }
}
