//! Lets the Pods of one controller share what they have in common, which is nearly all that is
//! kept of them. Lists and snapshots are sorted by name, so those Pods come one after another.

use std::cell::RefCell;
use std::sync::Arc;

use crate::model::{Fields, Value, controller_of};

thread_local! {
    static PREVIOUS: RefCell<Value> = const { RefCell::new(Value::Undefined) };
}

/// Gives an equal Pod.
pub fn share(mut pod: Value) -> Value {
    PREVIOUS.with_borrow_mut(|previous| {
        let controller = controller_of(&pod);
        if !controller.is_absent() && is_equal(controller, controller_of(previous)) {
            share_fields(&mut pod, previous);
        }
        previous.clone_from(&pod);
    });
    pod
}

fn share_fields(own: &mut Value, other: &Value) {
    let (Value::Object(own), Value::Object(other)) = (own, other) else {
        return;
    };
    let fields = Arc::make_mut(own);
    for (key, other) in other.iter() {
        let Some(own) = fields.get_mut(key) else {
            continue;
        };
        match key.str() {
            // These differ in a name at least.
            "metadata" | "spec" => share_fields(own, other),
            _ if is_equal(own, other) => own.clone_from(other),
            _ => {}
        }
    }
}

/// As `==`, but without its stack on the heap. The limit on nesting makes recursion safe.
fn is_equal(one: &Value, other: &Value) -> bool {
    match (one, other) {
        (Value::String(one), Value::String(other)) => one == other,
        (Value::Array(_), Value::Array(_)) => {
            let mut pairs = one.items().iter().zip(other.items());
            one.items().len() == other.items().len() && pairs.all(|(a, b)| is_equal(a, b))
        }
        (Value::Object(one), Value::Object(other)) => {
            let mut pairs = one.iter().zip(other.iter());
            one.len() == other.len() && pairs.all(|(a, b)| is_equal(a.0, b.0) && is_equal(a.1, b.1))
        }
        _ => one == other,
    }
}
