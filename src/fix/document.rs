//! Fixes one document, and proves the result by reading it back.

use std::collections::BTreeMap;

use super::page::Page;
use super::{changes, splices};
use crate::model::{Edit, FieldPath, Fields, Operation, Step, Value};
use crate::yaml::{self, Syntax, layout};

/// The edits of one finding, on the object at `object` in the document.
pub struct Request<'a> {
    pub object: &'a FieldPath,
    pub edits: &'a [Edit],
}

#[derive(Clone, Debug, PartialEq)]
pub enum Fate {
    Made,
    /// Another fix touched the same field, so this one waits until the rules have looked again.
    Deferred,
    Refused(String),
}

/// The new text, and the fate of each request.
pub fn fix(text: &str, syntax: Syntax, requests: &[Request]) -> (String, Vec<Fate>) {
    let Ok(old) = yaml::read(text, 0..text.len(), syntax) else {
        return (
            text.to_owned(),
            vec![Fate::Refused("the file changed while it was checked".into()); requests.len()],
        );
    };
    let (mut intended, mut touched) = (old.clone(), BTreeMap::<&FieldPath, Vec<&[Step]>>::new());
    let mut fates = Vec::new();
    for request in requests {
        let touched = touched.entry(request.object).or_default();
        let overlaps = |edit: &Edit| {
            touched
                .iter()
                .any(|other| other.iter().zip(scope(edit)).all(|(a, b)| a == b))
        };
        fates.push(if request.edits.iter().any(overlaps) {
            Fate::Deferred
        } else {
            intend(&mut intended, request)
        });
        if fates.last() == Some(&Fate::Made) {
            touched.extend(request.edits.iter().map(scope));
        }
    }
    match rewrite(text, syntax, &old, &intended) {
        Ok(fixed) => (fixed, fates),
        Err(reason) => {
            let refuse = |fate| {
                if matches!(fate, Fate::Refused(_)) {
                    fate
                } else {
                    Fate::Refused(reason.to_owned())
                }
            };
            (text.to_owned(), fates.into_iter().map(refuse).collect())
        }
    }
}

/// Removing an item renumbers the rest of its list.
fn scope(edit: &Edit) -> &[Step] {
    match (edit.op, edit.path.0.split_last()) {
        (Operation::Remove, Some((Step::Index(_), list))) => list,
        _ => &edit.path.0,
    }
}

fn step_into<'a>(value: &'a mut Value, step: &Step) -> Option<&'a mut Value> {
    match step {
        Step::Key(key) => value.as_object_mut().ok()?.get_mut(&key.as_str().into()),
        Step::Index(index) => value.as_array_mut().ok()?.get_mut(*index),
    }
}

fn intend(document: &mut Value, request: &Request) -> Fate {
    let is_template = document.field("kind").str() == "Template";
    let Some(object) = request.object.0.iter().try_fold(document, step_into) else {
        return Fate::Refused("the object is not where it was".into());
    };
    let edited = request
        .edits
        .iter()
        .try_fold(object.clone(), |object, edit| {
            let old = object.follow(&edit.path);
            // Rules see a Template with its parameters filled in, and would write the value where the parameter stood.
            if is_template
                && matches!(edit.op, Operation::Set | Operation::Remove)
                && old.spelling().contains("${")
            {
                return Err(format!("{} holds a Template parameter", edit.path));
            }
            let is_done = edit.op == Operation::Append && old.items().contains(&edit.value);
            if is_done {
                Ok(object)
            } else {
                edit.apply(&object)
            }
        });
    match edited {
        Ok(edited) if edited == *object => Fate::Refused("its fix changes nothing".into()),
        Ok(edited) => {
            *object = edited;
            Fate::Made
        }
        Err(cause) => Fate::Refused(cause),
    }
}

fn rewrite(
    text: &str,
    syntax: Syntax,
    old: &Value,
    intended: &Value,
) -> Result<String, &'static str> {
    const UNUSUAL: &str = "its layout is one that cannot be edited safely";
    let root = layout::parse(text, 0..text.len()).map_err(|_| UNUSUAL)?;
    let page = Page::new(text, &root);
    let fixed =
        splices::apply(&page, syntax, &changes::between(&root, old, intended)).ok_or(UNUSUAL)?;
    if yaml::split(&fixed).len() != 1
        || yaml::read(&fixed, 0..fixed.len(), syntax).as_ref() != Ok(intended)
    {
        return Err(if page.has_aliases {
            "the field is shared through a YAML anchor"
        } else {
            UNUSUAL
        });
    }
    let fixed_root = layout::parse(&fixed, 0..fixed.len()).map_err(|_| UNUSUAL)?;
    if sorted_comments(&page) != sorted_comments(&Page::new(&fixed, &fixed_root)) {
        return Err("a comment would be lost");
    }
    Ok(fixed)
}

fn sorted_comments<'a>(page: &Page<'a>) -> Vec<&'a str> {
    let mut comments: Vec<&str> = page.comments_in(&(0..page.text.len())).collect();
    comments.sort_unstable();
    comments
}
