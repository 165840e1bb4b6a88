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
            for_common_keys(&mut pod, previous, share_part);
        }
        previous.clone_from(&pod);
    });
    pod
}

/// Metadata and specs differ in a name at least, so those share field by field.
fn share_part(key: &str, own: &mut Value, other: &Value) {
    match key {
        "metadata" | "spec" => for_common_keys(own, other, share_part),
        _ if is_equal(own, other) => own.clone_from(other),
        _ => {}
    }
}

fn for_common_keys(own: &mut Value, other: &Value, visit: fn(&str, &mut Value, &Value)) {
    let (Value::Object(own), Value::Object(other)) = (own, other) else {
        return;
    };
    let own = Arc::make_mut(own);
    for (key, other) in other.iter() {
        if let Some(own) = own.get_mut(key) {
            visit(key.str(), own, other);
        }
    }
}

/// As `==`, which allocates for each comparison. Documents are not nested deeply enough to need that.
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
