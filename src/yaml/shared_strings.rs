//! Manifests repeat a few hundred short strings. Sharing them halves the memory of an object.

use std::cell::RefCell;
use std::hash::BuildHasher;
use std::sync::Arc;

use crate::model::Value;

const SLOTS: usize = 4096;
const LONGEST: usize = 64;

thread_local! {
    // A new string evicts the one in its slot, so no input can make this grow or slow down.
    static RECENT: RefCell<Vec<Option<Arc<str>>>> = RefCell::new(vec![None; SLOTS]);
}

pub fn share(text: &str) -> Value {
    if text.len() > LONGEST {
        return text.into();
    }
    let slot = rustc_hash::FxBuildHasher.hash_one(text) as usize % SLOTS;
    RECENT.with_borrow_mut(|recent| match &recent[slot] {
        Some(known) if **known == *text => Value::String(known.clone()),
        _ => Value::String(recent[slot].insert(text.into()).clone()),
    })
}
