//! Numbers values, so that each is worked out or written once and referred to by its position.

use std::collections::HashMap;
use std::hash::Hash;

/// Distinct values in the order that they were first met.
pub struct Distinct<T>(HashMap<T, usize>);

impl<T> Default for Distinct<T> {
    fn default() -> Self {
        Self(HashMap::new())
    }
}

impl<T: Hash + Eq> Distinct<T> {
    /// Adds the value if it is new, and returns its position.
    pub fn position(&mut self, value: T) -> usize {
        let next = self.0.len();
        *self.0.entry(value).or_insert(next)
    }

    pub fn into_vec(self) -> Vec<T> {
        let mut values = Vec::from_iter(self.0);
        values.sort_unstable_by_key(|(_, position)| *position);
        values.into_iter().map(|(value, _)| value).collect()
    }
}
