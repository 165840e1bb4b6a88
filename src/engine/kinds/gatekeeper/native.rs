//! The inputs that Gatekeeper gives a template that has only CEL.

use super::constraint::Constraint;
use super::review::Review;
use crate::cel::Val;
use crate::engine::kinds::validator::{Inputs, namespace_value};
use crate::model::value::with_field;
use crate::model::{Fields, Value};

const PARAMETERS: [&str; 2] = ["spec", "parameters"];

/// `parameters` are the constraint's, with their defaults and the configuration's values.
pub fn inputs(review: &Review, constraint: &Constraint, parameters: &Value) -> Inputs {
    let request = review.input();
    let mut params = constraint.document.value().clone();
    if parameters.entries().next().is_some() {
        params = with_field(&params, &PARAMETERS, parameters.clone());
    }
    // A review holds the old object in both places.
    let object = match request.field("operation").str() {
        "DELETE" => Val::Null,
        _ => request.field("object").into(),
    };
    let fields = request.entries();
    let others = fields.filter(|(key, _)| !key.to_lowercase().ends_with("object"));
    let namespace = request.field("namespace").str();
    Inputs {
        object,
        old_object: request.field("oldObject").into(),
        request: Val::object(others.map(|(key, value)| (key, value.into()))),
        params: (&params).into(),
        namespace_object: namespace_value(namespace, request.field("namespaceObject")),
    }
}
