//! `input.review`: an object as Gatekeeper presents it to a template.

use std::cell::OnceCell;

use crate::engine::catalog::Catalog;
use crate::engine::{Context, Subject};
use crate::model::kinds::{Kind, group_of, is_cluster_scoped, known};
use crate::model::value::{object, or_undefined, with_field};
use crate::model::{FieldPath, Fields, Value};
use crate::policy::gatekeeper::{Action, Candidate, Constraint, Expansion, is_namespace};

pub struct Review<'a> {
    pub object: Value,
    request: &'a Value,
    /// Empty for an object that is in none.
    namespace: String,
    namespace_object: Value,
    /// For an expanded object: the ExpansionTemplate, its enforcement action, and where the subject holds the object.
    pub implied_by: Option<&'a str>,
    pub action: Option<Action>,
    pub path: FieldPath,
    input: OnceCell<Value>,
}

/// A file that names no namespace lands in `default`, and is judged as it will be there.
pub fn as_applied(catalog: &Catalog, written: &Value) -> Value {
    const NAMESPACE: [&str; 2] = ["metadata", "namespace"];
    let (kind, has_one) = (
        written.field("kind").str(),
        !written.at(&NAMESPACE).str().is_empty(),
    );
    let is_known = || known().any(|known| known.matches(written));
    match (has_one, is_cluster_scoped(kind)) {
        _ if catalog.gatekeeper.as_gator => written.clone(),
        (true, true) if is_known() => with_field(written, &NAMESPACE, Value::Undefined),
        (false, false) if is_known() || catalog.config.workloads.source(written).is_some() => {
            with_field(written, &NAMESPACE, "default".into())
        }
        _ => written.clone(),
    }
}

impl<'a> Review<'a> {
    pub fn new(catalog: &Catalog, subject: &Subject<'a>, context: &Context) -> Self {
        let request = subject.request.unwrap_or(&Value::Undefined);
        let object = if request.is_absent() {
            as_applied(catalog, subject.object)
        } else {
            subject.object.clone()
        };
        let stated = [
            object.at(&["metadata", "namespace"]),
            request.field("namespace"),
        ]
        .map(Fields::str);
        let namespace = stated
            .into_iter()
            .find(|name| !name.is_empty() && !is_namespace(&object))
            .unwrap_or_default();
        let find = || {
            context.inventory.find(
                &Kind::in_group("Namespace", ""),
                "",
                namespace,
                subject.file.map(|file| &**file),
            )
        };
        Self {
            namespace_object: or_undefined((!namespace.is_empty()).then(find).flatten()),
            namespace: namespace.to_owned(),
            object,
            request,
            implied_by: None,
            action: None,
            path: FieldPath::default(),
            input: OnceCell::new(),
        }
    }

    pub fn expanded(&self, expansion: &'a Expansion) -> Result<Self, String> {
        Ok(Self {
            object: expansion.child(&self.object)?,
            request: self.request,
            namespace: self.namespace.clone(),
            namespace_object: self.namespace_object.clone(),
            implied_by: Some(&expansion.name),
            action: expansion.action(),
            path: self.path.join(&expansion.source),
            input: OnceCell::new(),
        })
    }

    pub fn operation(&self) -> &str {
        self.request.field("operation").str()
    }

    /// The namespace that it is in, or that it is.
    pub fn home(&self) -> &str {
        if is_namespace(&self.object) {
            self.object.at(&["metadata", "name"]).str()
        } else {
            &self.namespace
        }
    }

    /// Nobody asked for an expanded object, so it has no request to show.
    fn own_request(&self) -> &Value {
        if self.implied_by.is_some() {
            &Value::Undefined
        } else {
            self.request
        }
    }

    /// The old object counts too, or removing a label would escape the constraint that selects by it.
    pub fn is_matched_by(&self, constraint: &Constraint) -> Result<bool, String> {
        let includes = |object| {
            let (namespace, namespace_object) = (&self.namespace, &self.namespace_object);
            constraint.matcher.includes(&Candidate {
                object,
                namespace,
                namespace_object,
                generated: self.implied_by.is_some(),
            })
        };
        let old = self.own_request().field("oldObject");
        Ok(includes(&self.object)? || (old.is_object() && includes(old)?))
    }

    /// What a request leaves out has Go's zero value, so `input.review.operation != "DELETE"` holds for a file.
    pub fn input(&self) -> &Value {
        self.input.get_or_init(|| {
            let version = self
                .object
                .field("apiVersion")
                .str()
                .rsplit('/')
                .next()
                .unwrap_or_default();
            let text = |text: &str| or_undefined(Some(text).filter(|text| !text.is_empty()));
            let kind = [
                ("group", group_of(&self.object)),
                ("version", version),
                ("kind", self.object.field("kind").str()),
            ];
            let implied = [
                ("uid", "".into()),
                ("kind", object(kind.map(|(key, text)| (key, text.into())))),
                (
                    "resource",
                    object(["group", "version", "resource"].map(|key| (key, "".into()))),
                ),
                ("name", text(self.object.at(&["metadata", "name"]).str())),
                ("namespace", text(&self.namespace)),
                ("operation", "".into()),
                ("userInfo", Value::new_object()),
                ("oldObject", Value::Null),
                ("options", Value::Null),
            ];
            let stated = self
                .own_request()
                .entries()
                .map(|(key, value)| (key, value.clone()));
            let own = [
                ("object", self.object.clone()),
                ("namespaceObject", self.namespace_object.clone()),
            ];
            let fields: std::collections::BTreeMap<_, _> =
                implied.into_iter().chain(stated).chain(own).collect();
            object(fields)
        })
    }
}
