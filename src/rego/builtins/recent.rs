//! Compiled patterns that a thread keeps for later calls, within a bound on their memory.

use std::rc::Rc;

use rustc_hash::FxHashMap;

use super::answer::{Answer, OrUndefined, Stop};
use crate::allocator::thread_balance;
use crate::model::limits::MIB;

const MOST_ENTRIES: usize = 256;
const MOST_BYTES: usize = 16 * MIB;

pub struct Recent<T> {
    /// `None` is a source that is not valid.
    by_source: FxHashMap<Box<str>, Option<Rc<T>>>,
    bytes: usize,
}

impl<T> Default for Recent<T> {
    fn default() -> Self {
        Self {
            by_source: FxHashMap::default(),
            bytes: 0,
        }
    }
}

impl<T> Recent<T> {
    pub fn get_or_make(&mut self, source: &str, make: impl FnOnce() -> Answer<T>) -> Answer<Rc<T>> {
        if let Some(known) = self.by_source.get(source) {
            return known.clone().defined();
        }
        if self.by_source.len() >= MOST_ENTRIES || self.bytes > MOST_BYTES {
            *self = Self::default();
        }
        let before = thread_balance();
        let made = match make() {
            Ok(made) => Some(Rc::new(made)),
            Err(Stop::Undefined) => None,
            Err(stop) => return Err(stop),
        };
        self.by_source.insert(source.into(), made.clone());
        self.bytes += usize::try_from(thread_balance().wrapping_sub(before)).unwrap_or(0);
        made.defined()
    }
}
