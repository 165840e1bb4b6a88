//! A linked program: the module that regorus evaluates, and the tables that its extensions index.

use std::sync::atomic::AtomicBool;

use super::builtins::Builtin;
use super::rules::Rules;
use super::tree::RuleId;
use crate::model::Value;

/// A module and a line in it.
pub type Place = (usize, usize);

/// The extensions that the module calls, beside those in `Tables::callables`.
pub mod extension {
    /// The value of a rule, by its id.
    pub const RULE: &str = "rule";
    pub const DOCUMENT: &str = "doc";
    pub const CONSTANT: &str = "val";
    /// Calls a callable, or its mock, on an interpreter of its own.
    pub const CALL: &str = "call";
    /// An argument of that call.
    pub const ARGUMENT: &str = "arg";
    pub const ENTER: &str = "enter";
    pub const LEAVE: &str = "leave";
    /// The input between `ENTER` and `LEAVE`.
    pub const INPUT: &str = "inp";
    pub const COVER: &str = "hit";
}

pub struct Code {
    pub rules: Rules,
    pub data: Value,
    pub tables: Tables,
    pub text: String,
    /// Where each line of the text came from.
    pub places: Vec<Place>,
    /// By rule.
    pub keep: Vec<Keep>,
    /// The index of each entry's document.
    pub entries: Vec<usize>,
    pub coverage: Vec<(Place, AtomicBool)>,
}

/// How long a rule's value stays true.
#[derive(Clone, Copy, PartialEq)]
pub enum Keep {
    /// `f()` is a call, and the host may answer it differently for each entry.
    Never,
    Run,
    Always,
}

#[derive(Default)]
pub struct Tables {
    pub constants: Vec<Value>,
    pub documents: Vec<Document>,
    pub callables: Vec<Callable>,
    pub scopes: Vec<Vec<Change>>,
}

/// A part of `data` that has to be put together.
#[derive(PartialEq)]
pub struct Document {
    pub path: Vec<String>,
    pub rules: Vec<RuleId>,
    /// The packages at or below the path, which are objects even if they are empty.
    pub packages: Vec<usize>,
}

#[derive(Clone, Copy, PartialEq)]
pub enum Callable {
    Builtin(&'static Builtin),
    Host(&'static str, u8),
    /// A function's number and arity. Those past the rules are pieces of terms that were too deep.
    Function(usize, usize),
}

/// One `with`. All but `Mock` take a value.
pub enum Change {
    Input(Vec<String>),
    Data(Vec<String>),
    Result(usize),
    Mock(usize, usize),
}
