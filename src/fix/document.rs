//! Fixes one document, and proves the result by reading it back. If the new text does not give the
//! intended value, or loses a comment, the document stays as it was.

use std::collections::BTreeMap;

use super::indentation::Indentation;
use super::notation::Notation;
use super::source_text::SourceText;
use super::{changes, splices};
use crate::model::{Edit, FieldPath, Fields, Operation, Step, Value};
use crate::yaml::{self, Syntax, layout};

pub(super) const FILE_CHANGED: &str = "the file changed while it was checked";
const UNUSUAL_LAYOUT: &str = "its layout is one that cannot be edited safely";

/// The edits of one finding.
pub struct Request<'a> {
    /// Where the finding's object is in the document. The edits' paths start there.
    pub object: &'a FieldPath,
    pub edits: &'a [Edit],
}

/// What became of a request.
#[derive(Clone, Debug, PartialEq)]
pub enum Fate {
    Made,
    /// Another fix touched the same field, so this one waits until the rules have looked again.
    Deferred,
    Refused(String),
}

/// Returns the new text, and the fate of each request.
pub fn fix(text: &str, syntax: Syntax, requests: &[Request]) -> (String, Vec<Fate>) {
    let Ok(old) = yaml::read(text, 0..text.len(), syntax) else {
        let fates = vec![Fate::Refused(FILE_CHANGED.into()); requests.len()];
        return (text.to_owned(), fates);
    };
    let mut intended = old.clone();
    let mut fates = apply_requests(&mut intended, requests);
    match rewrite(text, syntax, &old, &intended) {
        Ok(fixed) => (fixed, fates),
        Err(reason) => {
            for fate in &mut fates {
                if !matches!(fate, Fate::Refused(_)) {
                    *fate = Fate::Refused(reason.to_owned());
                }
            }
            (text.to_owned(), fates)
        }
    }
}

/// Applies each request to the value, unless an earlier one has touched the same fields.
fn apply_requests(document: &mut Value, requests: &[Request]) -> Vec<Fate> {
    let mut touched_by_object = BTreeMap::<&FieldPath, Vec<&[Step]>>::new();
    let mut fates = Vec::new();
    for request in requests {
        let touched = touched_by_object.entry(request.object).or_default();
        let scopes = request.edits.iter().map(scope);
        if scopes.clone().any(|scope| overlaps_any(scope, touched)) {
            fates.push(Fate::Deferred);
        } else if let Err(reason) = apply_request(document, request) {
            fates.push(Fate::Refused(reason));
        } else {
            touched.extend(scopes);
            fates.push(Fate::Made);
        }
    }
    fates
}

/// The path below which an edit changes anything. Removing an item renumbers the rest of its list.
fn scope(edit: &Edit) -> &[Step] {
    match (edit.op, edit.path.0.split_last()) {
        (Operation::Remove, Some((Step::Index(_), list))) => list,
        _ => &edit.path.0,
    }
}

fn overlaps_any(path: &[Step], others: &[&[Step]]) -> bool {
    let mut others = others.iter();
    others.any(|other| other.starts_with(path) || path.starts_with(other))
}

/// Makes all the edits of a request, or none of them.
fn apply_request(document: &mut Value, request: &Request) -> Result<(), String> {
    // A Template may itself be an item of a list.
    let mut keys = request.object.0.iter().filter_map(Step::as_key);
    let is_template =
        document.field("kind").str() == "Template" || keys.any(|key| key == "objects");
    let Some(object) = request.object.0.iter().try_fold(document, step_into) else {
        return Err("the object is not where it was".into());
    };
    let mut edited = object.clone();
    for edit in request.edits {
        let old = edited.follow(&edit.path);
        // Rules see a Template with its parameters filled in. Their fix would put the filled-in
        // value where the parameter stood.
        let overwrites = matches!(edit.op, Operation::Set | Operation::Remove);
        if is_template && overwrites && old.spelling().contains("${") {
            return Err(format!("{} holds a Template parameter", edit.path));
        }
        let is_already_made = edit.op == Operation::Append && old.items().contains(&edit.value);
        if !is_already_made {
            edited = edit.apply(&edited)?;
        }
    }
    if edited == *object {
        return Err("its fix changes nothing".into());
    }
    *object = edited;
    Ok(())
}

fn step_into<'a>(value: &'a mut Value, step: &Step) -> Option<&'a mut Value> {
    match step {
        Step::Key(key) => value.as_object_mut().ok()?.get_mut(&key.as_str().into()),
        Step::Index(index) => value.as_array_mut().ok()?.get_mut(*index),
    }
}

/// Changes text that reads as `old` into text that reads as `intended`, or says why it cannot.
fn rewrite(
    text: &str,
    syntax: Syntax,
    old: &Value,
    intended: &Value,
) -> Result<String, &'static str> {
    let root = layout::parse(text, 0..text.len()).map_err(|_| UNUSUAL_LAYOUT)?;
    let source = SourceText::new(text, &root);
    let changes = changes::between(&root, old, intended);
    let notation = Notation {
        syntax,
        indentation: Indentation::of(&source, &root),
    };
    let fixed = splices::apply(&source, notation, &changes).ok_or(UNUSUAL_LAYOUT)?;

    if !reads_as(&fixed, syntax, intended) {
        if source.has_aliases {
            return Err("the field is shared through a YAML anchor");
        }
        return Err(UNUSUAL_LAYOUT);
    }
    let fixed_root = layout::parse(&fixed, 0..fixed.len()).map_err(|_| UNUSUAL_LAYOUT)?;
    if sorted_comments(&source) != sorted_comments(&SourceText::new(&fixed, &fixed_root)) {
        return Err("a comment would be lost");
    }
    Ok(fixed)
}

fn reads_as(text: &str, syntax: Syntax, value: &Value) -> bool {
    let is_one_document = yaml::split(text).len() == 1;
    is_one_document && yaml::read(text, 0..text.len(), syntax).as_ref() == Ok(value)
}

fn sorted_comments<'a>(source: &SourceText<'a>) -> Vec<&'a str> {
    let mut comments: Vec<_> = source.comments_in(&(0..source.text.len())).collect();
    comments.sort_unstable();
    comments
}
