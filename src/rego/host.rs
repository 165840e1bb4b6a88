//! How policies call functions of the program that embeds them.

use serde::{Deserialize, Deserializer, Serialize};

use crate::model::Value;

/// The declaration of a function that a [`Host`] answers.
#[derive(Clone, Copy)]
pub struct HostFunction {
    /// It starts with `moorline.`.
    pub name: &'static str,
    pub parameters: &'static [Type],
    pub result: Type,
}

/// A host function's name in a linked program.
#[derive(Clone, Copy, PartialEq, Serialize)]
pub struct HostName(pub &'static str);

/// The name is leaked, since only one program is decoded and it lives as long as the process.
impl<'de> Deserialize<'de> for HostName {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        Ok(Self(String::deserialize(deserializer)?.leak()))
    }
}

/// A type in a declaration. It is for `opa check` and editors: the host checks its own arguments.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Type {
    Any,
    Boolean,
    Number,
    String,
    Array,
    Object,
}

/// Answers the calls of `moorline.*` functions. Within one session, the same call must get the same
/// answer for every entry, unless [`Host::depends_on_entry`] says otherwise.
pub trait Host {
    /// An error fails the entry that is being evaluated; it never reads as undefined.
    fn call(&self, function: &str, entry: usize, args: &[Value]) -> Result<Value, String>;

    /// Entries of one group get the same answers from every function.
    fn group_of(&self, entry: usize) -> usize {
        entry
    }

    /// Whether the function may answer differently for each entry, as `lib.param` does.
    fn depends_on_entry(&self, _function: &str) -> bool {
        false
    }
}
