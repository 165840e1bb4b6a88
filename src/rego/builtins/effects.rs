//! What the calls of one session leave behind.

use std::cell::{OnceCell, RefCell};

#[derive(Default)]
pub struct Effects {
    pub prints: RefCell<Vec<String>>,
    /// Every call of `time.now_ns` gets the answer of the first.
    pub(super) now: OnceCell<i64>,
}
