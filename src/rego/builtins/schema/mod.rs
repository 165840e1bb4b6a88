//! `json.match_schema`, with OPA's errors word for word, since policies put them in messages.
//!
//! It knows drafts 4, 6 and 7. A schema that names none of them may use the keywords of all three.

mod formats;
mod report;
mod syntax;
mod validate;

use super::answer::Answer;
use super::json;
use crate::model::Value;
use crate::model::value::array;
use syntax::Schema;

/// `[matches, errors]`. As in OPA, it is undefined for a schema that is not valid.
pub fn match_schema(args: &[Value]) -> Answer {
    let document = as_json(&args[0])?;
    let schema = as_json(&args[1])?;
    let errors = validate::errors(&Schema::checked(&schema)?, &document)?;
    Ok(array([Value::from(errors.is_empty()), errors.into()]))
}

/// A string is JSON text. In any other value, sets become arrays and keys become strings.
fn as_json(argument: &Value) -> Answer {
    match argument {
        Value::String(text) => json::read(text.as_bytes()),
        _ => json::read(json::compact(argument)?.as_bytes()),
    }
}
