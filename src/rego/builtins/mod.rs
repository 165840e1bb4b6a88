//! The builtins: regorus's where they give OPA's answers, and our own elsewhere. `table` lists all.
//!
//! No call outlasts its evaluation by much. A builtin either does work that is linear in arguments
//! of bounded size, or reports its work to `budget` as it goes, or counts its steps beforehand.

mod answer;
mod arrays;
mod borrowed;
mod bounds;
mod builtin;
mod effects;
mod encoding;
mod fixtures;
mod format;
mod glob;
mod graphs;
mod json;
mod jwt;
mod kinds;
mod network;
mod numbers;
mod objects;
mod order;
mod recent;
mod regex;
mod schema;
mod sets;
mod strings;
mod table;
mod text;
mod time;
mod units;
mod url;
mod versions;
mod x509;

use std::sync::LazyLock;

use rustc_hash::FxHashMap;
use serde::{Deserialize, Deserializer, Serialize, Serializer, de};

pub use answer::Stop;
pub use bounds::{lookup, measure};
pub use builtin::Builtin;
pub use effects::Effects;
pub use json::go_escaped;
pub use kinds::TypeSet;
pub use numbers::is_float;
pub use order::are_equal;
pub use regex::{compiled as go_pattern, go_matches};
pub use text::quoted as go_quoted;
pub use time::{go_duration, zone as go_zone};

pub fn is_host(name: &str) -> bool {
    name.starts_with("moorline.")
}

pub fn is_function(name: &str) -> bool {
    is_host(name) || name == "print" || find(name).is_some()
}

/// Those that a policy can name.
pub fn all() -> impl Iterator<Item = &'static Builtin> {
    table::TABLE
        .iter()
        .filter(|builtin| !builtin.name.starts_with("internal."))
}

pub fn find(name: &str) -> Option<&'static Builtin> {
    static BY_NAME: LazyLock<FxHashMap<&str, &Builtin>> = LazyLock::new(|| {
        table::TABLE
            .iter()
            .map(|builtin| (builtin.name, builtin))
            .collect()
    });
    BY_NAME.get(name).copied()
}

impl Serialize for Builtin {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.serialize_str(self.name)
    }
}

impl<'de> Deserialize<'de> for &'static Builtin {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        let name = <&str>::deserialize(deserializer)?;
        find(name).ok_or_else(|| de::Error::custom(format!("no builtin is named {name}")))
    }
}
