//! A linked program: the text that regorus evaluates, and the tables that its extensions index.

use std::collections::BTreeSet;
use std::sync::atomic::AtomicBool;

use serde::{Deserialize, Serialize};

use super::builtins::Builtin;
use super::host::HostName;
use super::index::IndexedRule;
use super::lazy::Lazy;
use super::origin::Document;
use super::rules::Rules;
use crate::model::{Problem, Value, stored};

/// A problem has no file until the interpreter that met it has said where.
pub type Evaluated = Result<Value, Box<Problem>>;

/// A line of the user's policies.
#[derive(Clone, Copy, Default, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub struct SourceLine {
    pub module: usize,
    pub line: usize,
}

impl SourceLine {
    pub fn new(module: usize, line: usize) -> Self {
        Self { module, line }
    }
}

/// The extensions that the text calls, beside those in `Tables::callables`.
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

#[derive(Serialize, Deserialize)]
pub struct Code {
    pub rules: Rules,
    #[serde(with = "stored")]
    pub data: Value,
    pub tables: Tables,
    /// By rule. After the rules come the emitter's own functions.
    pub units: Vec<Unit>,
    /// By rule.
    pub index: Vec<Lazy<IndexedRule>>,
    /// By rule.
    pub caching: Vec<Caching>,
    /// The index of each entry's document.
    pub entries: Vec<usize>,
    pub coverage: Vec<(SourceLine, AtomicBool)>,
}

/// A rule or a function as regorus reads it. One that no entry reaches has no text.
#[derive(Default, Serialize, Deserialize)]
pub struct Unit {
    pub text: Text,
    pub arity: usize,
    /// The definitions of a set or an object.
    pub parts: Vec<Part>,
    /// The functions that run on its interpreter: those that it calls directly, and theirs.
    pub functions: BTreeSet<usize>,
    /// The callables that it or those functions call as extensions.
    pub callables: BTreeSet<usize>,
    /// How deep the interpreter nests while it evaluates it.
    pub depth: usize,
}

/// One definition of a set or an object.
#[derive(Serialize, Deserialize)]
pub struct Part {
    pub source_line: SourceLine,
    /// It adds its value to a set, as `contains` does.
    pub is_member: bool,
}

#[derive(Default, Serialize, Deserialize)]
pub struct Text {
    /// Each line starts with its line break.
    pub lines: String,
    /// Where each line came from.
    pub sources: Vec<SourceLine>,
}

/// Every text that the interpreter of this unit reads.
pub fn texts(units: &[Unit], id: usize) -> impl Iterator<Item = &Text> {
    std::iter::once(id)
        .chain(units[id].functions.iter().copied())
        .map(|id| &units[id].text)
}

/// The length of those texts.
pub fn bytes(units: &[Unit], id: usize) -> usize {
    texts(units, id).map(|text| text.lines.len()).sum()
}

/// How long a rule's value stays true.
#[derive(Clone, Copy, PartialEq, Serialize, Deserialize)]
pub enum Caching {
    /// `f()` is a call, and the host may answer it differently for each entry.
    Never,
    PerSession,
    /// It reads neither the input nor the host.
    Forever,
}

/// What the text refers to by index.
#[derive(Default, Serialize, Deserialize)]
pub struct Tables {
    #[serde(with = "stored::list")]
    pub constants: Vec<Value>,
    pub documents: Vec<Document>,
    pub callables: Vec<Callable>,
    pub scopes: Vec<Vec<Change>>,
}

#[derive(Clone, Copy, PartialEq, Serialize, Deserialize)]
pub enum Callable {
    Builtin(&'static Builtin),
    /// With its name and its number of arguments.
    Host(HostName, u8),
    /// By its unit.
    Function(usize),
}

/// One `with`. All but `Mock` take a value.
#[derive(Serialize, Deserialize)]
pub enum Change {
    Input(Vec<String>),
    Data(Vec<String>),
    /// The callable at this index gives the value.
    Result(usize),
    /// The second callable is called in place of the first.
    Mock(usize, usize),
}
