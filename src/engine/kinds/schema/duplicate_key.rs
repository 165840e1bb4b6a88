//! `duplicate-key`. The reader finds the keys, since no value shows them.

use super::wording;
use crate::engine::raw::{RawResult, RawResults};
use crate::engine::subject::Subject;
use crate::model::{RepeatedKey, Severity, Value};

pub fn evaluate(subject: &Subject) -> RawResults {
    let keys = subject.writing.iter().flat_map(|own| &own.repeated_keys);
    RawResults {
        results: keys.map(|key| result(subject.object, key)).collect(),
        ..RawResults::default()
    }
}

fn result(object: &Value, repeated: &RepeatedKey) -> RawResult {
    let lost = match repeated.lost_line {
        Some(line) => format!("the value on line {line}"),
        None => "the earlier value".to_owned(),
    };
    let path = &repeated.path;
    let (predicate, place) = if repeated.is_outside {
        let predicate = format!("is in a document that gives {path} twice, so {lost} is lost");
        (predicate, Default::default())
    } else {
        (
            format!("gives {path} twice, so {lost} is lost"),
            path.clone(),
        )
    };
    let key = wording::stable_key(object, path);
    RawResult {
        path: place,
        help: Some("Merge the two. If they are two objects, put `---` between them.".into()),
        ..wording::result(object, Severity::Warning, &predicate, key)
    }
}
