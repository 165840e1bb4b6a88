//! The values of rules and documents that a session has worked out.
//!
//! Each value is stored with what went into it, so that a value which holds for one entry only is
//! never served to another.

use rustc_hash::FxHashMap;

use super::ast::RuleId;
use crate::model::Value;

/// What a cached value is the value of.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub enum CacheKey {
    Rule(RuleId),
    /// What the index takes a complete rule or a set to stand for.
    Followed(RuleId),
    /// An index into `Tables::documents`.
    Document(usize),
}

pub struct CachedValue {
    pub value: Value,
    /// An answer that holds for one entry only went into it, directly or through other values.
    pub depends_on_entry: bool,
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
        if cached.depends_on_entry {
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
