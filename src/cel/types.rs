//! The types that expressions have before they run.

use std::collections::BTreeMap;
use std::fmt;
use std::sync::Arc;

#[derive(Clone, Debug, PartialEq)]
pub enum Type {
    /// Known only when the expression runs.
    Dyn,
    /// Such as `int`, `Quantity`, or `map` with its two parameters.
    Named(&'static str, Vec<Type>),
    Object(Arc<BTreeMap<String, Type>>),
    /// Yet to be inferred.
    Parameter(usize),
}

/// Null is not a value of these.
const NEVER_NULL: [&str; 9] = [
    "bool", "bytes", "double", "int", "list", "map", "string", "type", "uint",
];

impl Type {
    pub const BOOL: Self = Self::named("bool");
    pub const INT: Self = Self::named("int");
    pub const NULL: Self = Self::named("null_type");
    pub const STRING: Self = Self::named("string");

    pub const fn named(name: &'static str) -> Self {
        Self::Named(name, Vec::new())
    }

    pub fn list(item: Self) -> Self {
        Self::Named("list", vec![item])
    }

    pub fn map(key: Self, value: Self) -> Self {
        Self::Named("map", vec![key, value])
    }

    pub fn optional(value: Self) -> Self {
        Self::Named("optional_type", vec![value])
    }

    pub fn object<Name: Into<String>>(fields: impl IntoIterator<Item = (Name, Self)>) -> Self {
        let fields = fields.into_iter().map(|(name, field)| (name.into(), field));
        Self::Object(Arc::new(fields.collect()))
    }

    /// Reads a type such as `map(string, list(A))`. `A` and `B` are parameters.
    pub fn parse(text: &'static str) -> Self {
        match text.split_once('(') {
            Some((name, inside)) => Self::Named(name, Self::parse_all(&inside[..inside.len() - 1])),
            None if text == "dyn" => Self::Dyn,
            None if text == "A" => Self::Parameter(0),
            None if text == "B" => Self::Parameter(1),
            None => Self::named(text),
        }
    }

    /// Reads types with commas between them.
    pub fn parse_all(text: &'static str) -> Vec<Self> {
        let mut depth = 0;
        let parts = text.split_terminator(|next| {
            depth += i32::from(next == '(') - i32::from(next == ')');
            next == ',' && depth == 0
        });
        parts.map(|part| Self::parse(part.trim())).collect()
    }

    pub fn name(&self) -> &'static str {
        match self {
            Self::Dyn | Self::Parameter(_) => "dyn",
            Self::Named(name, _) => name,
            Self::Object(_) => "object",
        }
    }

    pub fn parameters(&self) -> &[Self] {
        match self {
            Self::Named(_, parameters) => parameters,
            _ => &[],
        }
    }

    /// What an optional holds.
    pub fn held(&self) -> Option<&Self> {
        let is_optional = self.name() == "optional_type";
        self.parameters().first().filter(|_| is_optional)
    }

    pub fn is_nullable(&self) -> bool {
        !NEVER_NULL.contains(&self.name())
    }

    pub fn size(&self) -> usize {
        1 + self.parameters().iter().map(Self::size).sum::<usize>()
    }

    /// A copy in which `replace` has had its say on each part, from the outside in.
    pub fn rewritten(&self, replace: &impl Fn(&Self) -> Option<Self>) -> Self {
        match (replace(self), self) {
            (Some(replacement), _) => replacement,
            (None, Self::Named(name, parameters)) => {
                let parameters = parameters.iter().map(|part| part.rewritten(replace));
                Self::Named(name, parameters.collect())
            }
            (None, _) => self.clone(),
        }
    }
}

/// The types with commas between them.
pub fn listed(types: &[Type]) -> String {
    let names: Vec<String> = types.iter().map(Type::to_string).collect();
    names.join(", ")
}

impl fmt::Display for Type {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        match self.parameters() {
            [] => out.write_str(self.name()),
            parameters => write!(out, "{}({})", self.name(), listed(parameters)),
        }
    }
}
