//! `input.review`: an object as Gatekeeper presents it to a template.

use std::cell::OnceCell;
use std::collections::BTreeMap;

use super::constraint::Constraint;
use super::expansion::Expansion;
use super::matching::Matchable;
use crate::config::Action;
use crate::engine::raw::RawResult;
use crate::engine::subject::Subject;
use crate::inventory::Inventory;
use crate::model::kinds::{group_of, is_namespace, version_of};
use crate::model::value::{object, or_undefined};
use crate::model::{FieldPath, Fields, Value};

/// The subject itself, or an object that it expands into.
pub struct Review<'a> {
    pub object: Value,
    request: &'a Value,
    /// Empty for an object that is in none, as a Namespace is.
    namespace: String,
    /// Undefined if the inventory lacks it.
    namespace_object: Value,
    expanded: Option<Expanded<'a>>,
    input: OnceCell<Value>,
}

struct Expanded<'a> {
    by: &'a Expansion,
    /// Where the subject holds the object.
    path: FieldPath,
}

impl<'a> Review<'a> {
    /// `object` is the subject's, as it is to be judged.
    pub fn new(object: Value, subject: &Subject<'a>, inventory: &Inventory) -> Self {
        let namespace = namespace_of(&object, subject.request).to_owned();
        let namespace_object = inventory.namespace(&namespace, subject.path());
        Self {
            object,
            request: subject.request,
            namespace,
            namespace_object,
            expanded: None,
            input: OnceCell::new(),
        }
    }

    pub fn expand(&self, expansion: &'a Expansion) -> Result<Self, String> {
        let path = match &self.expanded {
            Some(parent) => parent.path.join(&expansion.source),
            None => expansion.source.clone(),
        };
        Ok(Self {
            object: expansion.child(&self.object)?,
            request: self.request,
            namespace: self.namespace.clone(),
            namespace_object: self.namespace_object.clone(),
            expanded: Some(Expanded {
                by: expansion,
                path,
            }),
            input: OnceCell::new(),
        })
    }

    /// The namespace that it is in, or that it is.
    pub fn home_namespace(&self) -> &str {
        if is_namespace(&self.object) {
            self.object.at(&["metadata", "name"]).str()
        } else {
            &self.namespace
        }
    }

    /// What the ExpansionTemplate makes of every violation, if anything.
    pub fn forced_action(&self) -> Option<Action> {
        self.expanded.as_ref()?.by.action()
    }

    /// The old object counts too, or removing a label would escape the constraint that selects by
    /// it.
    pub fn is_matched_by(&self, constraint: &Constraint) -> Result<bool, String> {
        let old = self.own_request().field("oldObject");
        Ok(constraint.matcher.includes(&self.matchable(&self.object))?
            || (old.is_object() && constraint.matcher.includes(&self.matchable(old))?))
    }

    pub fn input(&self) -> &Value {
        self.input.get_or_init(|| {
            let mut fields = self.zero_values();
            fields.extend(
                self.own_request()
                    .entries()
                    .map(|(key, value)| (key, value.clone())),
            );
            // The API server puts a Namespace in itself, and Gatekeeper takes it out again.
            fields.insert("namespace", unless_empty(&self.namespace));
            fields.insert("namespaceObject", or_null(&self.namespace_object));
            fields.insert("operation", self.request.field("operation").str().into());
            fields.insert("object", self.object.clone());
            object(fields)
        })
    }

    /// A violation in an expanded object says so, as in Gatekeeper, and points at its template.
    pub fn mark(&self, result: &mut RawResult, has_own_key: bool) {
        let Some(Expanded { by, path }) = &self.expanded else {
            return;
        };
        result.message = format!("[Implied by {}] {}", by.name, result.message);
        if !has_own_key {
            result.key.clone_from(&result.message);
        }
        result.path = path.join(&result.path);
        // The edits are for the expanded object, which is in no file.
        result.fix.clear();
        for choice in &mut result.choices {
            choice.fix.clear();
        }
    }

    fn matchable<'m>(&'m self, object: &'m Value) -> Matchable<'m> {
        Matchable {
            object,
            namespace: &self.namespace,
            namespace_object: &self.namespace_object,
            generated: self.expanded.is_some(),
        }
    }

    /// Nobody asked for an expanded object. Of its parent's request it keeps only the operation.
    fn own_request(&self) -> &Value {
        if self.expanded.is_some() {
            &Value::Undefined
        } else {
            self.request
        }
    }

    /// What a request leaves out has Go's zero value, so a template may compare it for a file too.
    fn zero_values(&self) -> BTreeMap<&str, Value> {
        let kind = object([
            ("group", group_of(&self.object).into()),
            ("version", version_of(&self.object).into()),
            ("kind", self.object.field("kind").str().into()),
        ]);
        let resource = object(["group", "version", "resource"].map(|key| (key, "".into())));
        BTreeMap::from([
            ("uid", "".into()),
            ("kind", kind),
            ("resource", resource),
            (
                "name",
                unless_empty(self.object.at(&["metadata", "name"]).str()),
            ),
            ("userInfo", Value::new_object()),
            ("oldObject", Value::Null),
            ("options", Value::Null),
        ])
    }
}

fn namespace_of<'v>(object: &'v Value, request: &'v Value) -> &'v str {
    match object.at(&["metadata", "namespace"]).str() {
        _ if is_namespace(object) => "",
        "" => request.field("namespace").str(),
        stated => stated,
    }
}

fn unless_empty(text: &str) -> Value {
    or_undefined(Some(text).filter(|text| !text.is_empty()))
}

fn or_null(value: &Value) -> Value {
    if value.is_absent() {
        Value::Null
    } else {
        value.clone()
    }
}
