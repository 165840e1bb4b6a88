//! What expressions can read, with the types that the API server declares for it.

use crate::cel::{Environment, Type, Val};
use crate::engine::kinds::selectors::NAME_LABEL;
use crate::model::value::with_field;
use crate::model::{Fields, Value};

/// The places of those inputs that tell one request for an object from another.
pub(super) const OF_THE_REQUEST: [usize; 2] = [1, 2];
/// Names what is unknown where the inventory lacks the object's Namespace.
pub(super) const MISSING_NAMESPACE: &str = "the object's Namespace";

const NAMESPACE_METADATA: [(&str, &str); 12] = [
    ("UID", "string"),
    ("annotations", "map(string, string)"),
    ("creationTimestamp", "timestamp"),
    ("deletionGracePeriodSeconds", "int"),
    ("deletionTimestamp", "timestamp"),
    ("finalizers", "list(string)"),
    ("generateName", "string"),
    ("generation", "int"),
    ("labels", "map(string, string)"),
    ("name", "string"),
    ("namespace", "string"),
    ("resourceVersion", "string"),
];

/// Each is null where the request has none.
#[derive(Clone)]
pub struct Inputs {
    pub object: Val,
    pub old_object: Val,
    pub request: Val,
    pub params: Val,
    pub namespace_object: Val,
}

impl Inputs {
    /// In the order of [`environment`].
    pub(super) fn into_values(self) -> [Val; 6] {
        [
            self.object,
            self.old_object,
            self.request,
            self.params,
            self.namespace_object,
            Val::Unknown("`authorizer`"),
        ]
    }
}

pub(super) fn environment() -> Environment {
    Environment::new(vec![
        ("object", Type::Dyn),
        ("oldObject", Type::Dyn),
        ("request", request_type()),
        ("params", Type::Dyn),
        ("namespaceObject", namespace_type()),
        ("authorizer", Type::named("Authorizer")),
    ])
}

fn fields(fields: &[(&str, &'static str)]) -> Type {
    Type::object(fields.iter().map(|(name, own)| (*name, Type::parse(own))))
}

fn strings(names: &[&str]) -> Type {
    Type::object(names.iter().map(|name| (*name, Type::STRING)))
}

fn request_type() -> Type {
    let kind = strings(&["group", "version", "kind"]);
    let resource = strings(&["group", "version", "resource"]);
    let user = fields(&[
        ("username", "string"),
        ("uid", "string"),
        ("groups", "list(string)"),
        ("extra", "map(string, list(string))"),
    ]);
    Type::object([
        ("kind", kind.clone()),
        ("resource", resource.clone()),
        ("subResource", Type::STRING),
        ("requestKind", kind),
        ("requestResource", resource),
        ("requestSubResource", Type::STRING),
        ("name", Type::STRING),
        ("namespace", Type::STRING),
        ("operation", Type::STRING),
        ("userInfo", user),
        ("dryRun", Type::BOOL),
        ("options", Type::Dyn),
    ])
}

fn namespace_type() -> Type {
    let condition = fields(&[
        ("status", "string"),
        ("type", "string"),
        ("lastTransitionTime", "timestamp"),
        ("message", "string"),
        ("reason", "string"),
    ]);
    let status = [
        ("conditions", Type::list(condition)),
        ("phase", Type::STRING),
    ];
    Type::object([
        ("metadata", fields(&NAMESPACE_METADATA)),
        ("spec", fields(&[("finalizers", "list(string)")])),
        ("status", Type::object(status)),
    ])
}

/// `name` is empty for an object that is in no namespace, and `found` is undefined where the
/// inventory lacks the Namespace. Its name is known all the same.
pub fn namespace_value(name: &str, found: &Value) -> Val {
    if name.is_empty() {
        return Val::Null;
    }
    let unknown = Val::Unknown(MISSING_NAMESPACE);
    if found.is_absent() {
        let metadata = Val::object(NAMESPACE_METADATA.map(|(key, _)| (key, unknown.clone())));
        return Val::object([
            ("metadata", metadata.with_field(&["name"], name.into())),
            ("spec", unknown.clone()),
            ("status", unknown),
        ]);
    }
    let label = ["metadata", "labels", NAME_LABEL];
    let mut namespace = Val::from(&with_field(found, &label, name.into()));
    // A file lacks these, and the inventory does not keep them all.
    for path in [
        &["metadata", "creationTimestamp"][..],
        &["metadata", "resourceVersion"],
        &["spec"],
        &["status"],
    ] {
        if found.at(path).is_absent() {
            let stored = Val::Unknown("the Namespace as it is stored");
            namespace = namespace.with_field(path, stored);
        }
    }
    namespace
}
