//! The values of rules and documents that a session has worked out.
//!
//! Each value is stored with what went into it, so that a value which holds for one entry only is
//! never served to another.

use rustc_hash::FxHashMap;

use super::tree::RuleId;
use crate::model::Value;

/// The kinds of host function whose answers went into a value, directly or through other values.
#[derive(Clone, Copy, Default)]
pub struct Dependencies {
    /// See `Host::depends_on_entry`.
    pub on_entry: bool,
    /// See `Host::is_watched`.
    pub on_watched: bool,
}

impl Dependencies {
    pub fn union(self, other: Self) -> Self {
        Self {
            on_entry: self.on_entry || other.on_entry,
            on_watched: self.on_watched || other.on_watched,
        }
    }
}

/// What a cached value is the value of.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub enum CacheKey {
    Rule(RuleId),
    /// An index into `Tables::documents`.
    Document(usize),
}

#[derive(Clone)]
pub struct CachedValue {
    pub value: Value,
    pub dependencies: Dependencies,
}

/// The values that hold under one `input`, `data` and set of mocks.
#[derive(Default)]
pub struct Cache {
    values: FxHashMap<CacheKey, CachedValue>,
    /// The keys of the values that hold for the current entry only.
    entry_keys: Vec<CacheKey>,
}

impl Cache {
    pub fn get(&self, key: CacheKey) -> Option<&CachedValue> {
        self.values.get(&key)
    }

    pub fn insert(&mut self, key: CacheKey, cached: CachedValue) {
        if cached.dependencies.on_entry {
            self.entry_keys.push(key);
        }
        self.values.insert(key, cached);
    }

    /// Forgets the values that another entry must not see.
    pub fn forget_entry_values(&mut self) {
        for key in self.entry_keys.drain(..) {
            self.values.remove(&key);
        }
    }
}
