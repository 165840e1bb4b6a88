//! The tree of an expression. `syntax` builds it, and `checker` fills in what its names mean.

use std::sync::Arc;

use super::library::Overload;
use super::types::Type;
use super::value::Val;

/// An expression that the API server would compile.
#[derive(Clone, Debug)]
pub struct Program {
    pub(super) root: Arc<Expr>,
    pub(super) result: Type,
    /// The inputs that it names, itself or through a variable.
    pub(super) inputs: Vec<&'static str>,
}

impl Program {
    pub fn reads(&self, input: &str) -> bool {
        self.inputs.contains(&input)
    }
}

#[derive(Debug)]
pub enum Expr {
    Constant(Val),
    /// The checker makes one of the next three of it, or the constant of a type.
    Name(String),
    Input(usize),
    /// The variable of a macro, counted from the outermost.
    Local(usize),
    /// The name `variables`.
    Variables,
    Path(Box<Expr>, Vec<Step>),
    /// `||` if a true term decides it, and `&&` if a false one does.
    Logic {
        decisive: bool,
        terms: Vec<Expr>,
    },
    /// The condition and its two branches.
    Conditional(Box<[Expr; 3]>),
    Call(Call),
    List(Vec<Member>),
    Map(Vec<(Expr, Member)>),
    Macro(Box<Macro>),
}

#[derive(Debug)]
pub struct Step {
    pub key: Expr,
    pub access: Access,
    /// Written `.?name` or `[?key]`.
    pub is_optional: bool,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Access {
    Field,
    Index,
    /// The last step inside `has()`.
    Presence,
}

#[derive(Debug)]
pub struct Call {
    pub name: String,
    /// Then the first argument is what stands before the dot.
    pub is_method: bool,
    pub args: Vec<Expr>,
    /// Those that fit the types of the arguments.
    pub overloads: Vec<&'static Overload>,
}

#[derive(Debug)]
pub struct Member {
    pub value: Expr,
    /// Written with `?`: an optional, which is left out if it is empty.
    pub is_optional: bool,
}

#[derive(Debug)]
pub struct Macro {
    pub kind: MacroKind,
    pub range: Expr,
    /// One variable, or two for an index or key and its value.
    pub names: Vec<String>,
    pub filter: Option<Expr>,
    pub body: Expr,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum MacroKind {
    All,
    Exists,
    ExistsOne,
    /// `map`, `filter` and `transformList`.
    List,
    Map,
    MapEntry,
    SortBy,
    OptMap,
    OptFlatMap,
}

impl Expr {
    pub fn constant(&self) -> Option<&Val> {
        match self {
            Self::Constant(value) => Some(value),
            _ => None,
        }
    }
}
