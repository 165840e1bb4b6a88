//! Spells out a finding's fix and choices for a person: where to go, and the YAML to write there.
//! Every format words them from here.

use crate::model::text::one_line;
use crate::model::value::{array, object};
use crate::model::{Edit, FieldPath, Fields, Finding, Operation, Step};
use crate::yaml::write;

/// One way to cure a finding: its fix, or one of its choices.
pub(super) struct Remedy {
    /// `Fix`, `Try`, `Either` or `Or`.
    pub label: &'static str,
    /// Only a choice has a title. It is on one line.
    pub title: Option<String>,
    pub steps: Vec<Instruction>,
}

impl Remedy {
    /// The label, with the title if there is one.
    pub fn heading(&self) -> String {
        match &self.title {
            Some(title) => format!("{}: {title}", self.label),
            None => self.label.to_owned(),
        }
    }

    /// The steps as one block of YAML, where each action is a comment.
    pub fn commented_yaml(&self) -> String {
        self.steps
            .iter()
            .map(|step| format!("# {}\n{}", one_line(&step.action), step.yaml))
            .collect()
    }
}

/// A finding's fix, and then each of its choices.
pub(super) fn remedies(finding: &Finding) -> Vec<Remedy> {
    let mut remedies = Vec::new();
    if !finding.fix.is_empty() {
        remedies.push(Remedy {
            label: "Fix",
            title: None,
            steps: instructions(&finding.fix),
        });
    }
    for choice in &finding.choices {
        let label = if !remedies.is_empty() {
            "Or"
        } else if finding.choices.len() == 1 {
            "Try"
        } else {
            "Either"
        };
        remedies.push(Remedy {
            label,
            title: Some(one_line(&choice.title).into_owned()),
            steps: instructions(&choice.fix),
        });
    }
    remedies
}

/// One step of a remedy.
#[derive(Debug, PartialEq)]
pub struct Instruction {
    /// What to do and where, as in `add to spec.tolerations:`.
    pub action: String,
    /// Empty for a removal or a new name.
    pub yaml: String,
}

/// Words edits as steps. Neighbouring edits to one list or one mapping make one step.
pub fn instructions(edits: &[Edit]) -> Vec<Instruction> {
    edits.chunk_by(go_together).map(instruction).collect()
}

fn go_together(first: &Edit, second: &Edit) -> bool {
    match (first.op, second.op) {
        (Operation::Append, Operation::Append) => first.path == second.path,
        (Operation::Set, Operation::Set) => match (Field::of(first), Field::of(second)) {
            (Some(first), Some(second)) => first.mapping == second.mapping,
            _ => false,
        },
        _ => false,
    }
}

/// Words edits that go together.
fn instruction(edits: &[Edit]) -> Instruction {
    let Edit { op, path, value } = &edits[0];
    match (op, Field::of(&edits[0])) {
        (Operation::Append, _) => Instruction {
            action: format!("add to {path}:"),
            yaml: write::block(&array(edits.iter().map(|edit| edit.value.clone()))),
        },
        (Operation::Set, Some(field)) => set_fields(field.mapping, edits),
        (Operation::Set, None) => Instruction {
            action: format!("replace {path} with:"),
            yaml: write::block(value),
        },
        (Operation::Remove, _) => Instruction {
            action: format!("remove {path}"),
            yaml: String::new(),
        },
        (Operation::Rename, _) => Instruction {
            action: format!("rename {path} to {}", value.str()),
            yaml: String::new(),
        },
    }
}

fn set_fields(mapping: &[Step], edits: &[Edit]) -> Instruction {
    let action = if mapping.is_empty() {
        "set in the object:".to_owned()
    } else {
        format!("set in {}:", FieldPath(mapping.to_vec()))
    };
    let fields = edits
        .iter()
        .filter_map(|edit| Some((Field::of(edit)?.key, edit.value.clone())));
    let yaml = write::block(&object(fields));
    Instruction { action, yaml }
}

/// A key, and the path of the mapping that it is in.
struct Field<'a> {
    mapping: &'a [Step],
    key: &'a str,
}

impl<'a> Field<'a> {
    /// Returns `None` if the edit is of a list's item, or of the whole object.
    fn of(edit: &'a Edit) -> Option<Self> {
        match edit.path.0.split_last()? {
            (Step::Key(key), mapping) => Some(Self { mapping, key }),
            (Step::Index(_), _) => None,
        }
    }
}
