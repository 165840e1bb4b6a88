//! Places in `input`, in the results of host functions and in a function's arguments.

use std::collections::BTreeMap;
use std::sync::Arc;

use serde::{Deserialize, Serialize};

/// Where a value that differs between evaluations comes from.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub enum Root {
    Input,
    /// The result of the host function of this name.
    Host(String),
}

#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Base {
    Root(Root),
    /// The argument at this position.
    Argument(usize),
}

#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Key {
    Text(Arc<str>),
    /// The key, or the path, that the argument at this position gives.
    Argument(usize),
    /// No place has this key: the value that it indexes is read whole.
    Unknown,
}

#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct Place {
    pub base: Base,
    pub keys: Vec<Key>,
}

/// How much of the value at a place matters.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Usage {
    /// Whether it is there, and its value if it is a scalar.
    Presence,
    Whole,
}

/// The greatest usage of each place.
#[derive(Clone, Debug, Default)]
pub struct Usages(BTreeMap<Place, Usage>);

impl Place {
    pub fn at(base: Base) -> Self {
        Self {
            base,
            keys: Vec::new(),
        }
    }

    pub fn depends_on_arguments(&self) -> bool {
        matches!(self.base, Base::Argument(_))
            || self.keys.iter().any(|key| matches!(key, Key::Argument(_)))
    }

    /// The keys up to the first that is not a constant.
    pub fn constant_keys(&self) -> Vec<String> {
        let texts = self.keys.iter().map_while(|key| match key {
            Key::Text(text) => Some(text.to_string()),
            Key::Argument(_) | Key::Unknown => None,
        });
        texts.collect()
    }
}

impl Usages {
    pub fn add(&mut self, place: Place, usage: Usage) {
        let known = self.0.entry(place).or_insert(usage);
        *known = usage.max(*known);
    }

    pub fn iter(&self) -> impl Iterator<Item = (&Place, Usage)> {
        self.0.iter().map(|(place, usage)| (place, *usage))
    }

    /// Replaces the longest paths by shorter ones, read whole, until few enough places are left.
    pub fn shorten_to(&mut self, most: usize) {
        let longest = self.0.keys().map(|place| place.keys.len()).max();
        for length in (0..longest.unwrap_or(0)).rev() {
            if self.0.len() <= most {
                return;
            }
            for (mut place, mut usage) in std::mem::take(&mut self.0) {
                if place.keys.len() > length {
                    place.keys.truncate(length);
                    usage = Usage::Whole;
                }
                self.add(place, usage);
            }
        }
    }
}
