//! Spells out edits for a person: where to go, and the YAML to write there.

use crate::model::value::{array, object};
use crate::model::{Edit, FieldPath, Fields, Operation, Step};
use crate::yaml::write;

#[derive(Debug, PartialEq)]
pub struct Instruction {
    pub action: String,
    /// Empty for a removal or a new name.
    pub yaml: String,
}

/// Neighbouring edits to one list or one mapping make one instruction.
pub fn instructions(edits: &[Edit]) -> Vec<Instruction> {
    let together = |a: &Edit, b: &Edit| match (a.op, b.op) {
        (Operation::Append, Operation::Append) => a.path == b.path,
        (Operation::Set, Operation::Set) => field_of(a)
            .zip(field_of(b))
            .is_some_and(|(a, b)| a.0 == b.0),
        _ => false,
    };
    edits.chunk_by(together).map(instruction).collect()
}

fn instruction(edits: &[Edit]) -> Instruction {
    let first @ Edit { op, path, value } = &edits[0];
    let (action, yaml) = match (op, field_of(first)) {
        (Operation::Append, _) => (
            format!("add to {path}:"),
            write::block(&array(edits.iter().map(|edit| edit.value.clone()))),
        ),
        (Operation::Set, Some((parent, _))) => {
            let fields = edits
                .iter()
                .filter_map(|edit| Some((field_of(edit)?.1, edit.value.clone())));
            let place = if parent.is_empty() {
                "the object".to_owned()
            } else {
                FieldPath(parent.to_vec()).to_string()
            };
            (format!("set in {place}:"), write::block(&object(fields)))
        }
        (Operation::Set, None) => (format!("replace {path} with:"), write::block(value)),
        (Operation::Remove, _) => (format!("remove {path}"), String::new()),
        (Operation::Rename, _) => (format!("rename {path} to {}", value.str()), String::new()),
    };
    Instruction { action, yaml }
}

/// The mapping that an edit is in, and its key.
fn field_of(edit: &Edit) -> Option<(&[Step], &str)> {
    match edit.path.0.split_last()? {
        (Step::Key(key), parent) => Some((parent, key)),
        (Step::Index(_), _) => None,
    }
}
