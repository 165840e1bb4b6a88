//! A subject as the API server's admission chain knows it. For a file or a stored object, that is
//! the request which would create it.

use crate::cel::Val;
use crate::engine::kinds::schema::Served;
use crate::engine::kinds::validator::{Inputs, namespace_value};
use crate::engine::prepare::Prepared;
use crate::model::kinds::{group_of, is_namespace, plural, version_of};
use crate::model::value::with_field;
use crate::model::{Fields, Value};
use crate::policy::EnforcementPoint;

const NAMESPACE: [&str; 2] = ["metadata", "namespace"];

pub struct Attributes<'a> {
    pub object: Value,
    pub old_object: &'a Value,
    /// The AdmissionRequest, or undefined.
    pub admission: &'a Value,
    pub name: String,
    /// Empty for an object that is in none, as a Namespace is.
    pub namespace: String,
    /// Undefined if the inventory lacks it.
    pub namespace_object: Value,
    /// The name of its resource, or each likely name if that is not known.
    pub resources: Vec<String>,
}

impl<'a> Attributes<'a> {
    pub fn of(prepared: &Prepared<'a>) -> Self {
        let subject = prepared.subject;
        let inventory = prepared.context.inventory;
        let admission = subject.request;
        let mut object = prepared.admitted().clone();
        let mut resource = admission.at(&["resource", "resource"]).text();
        resource = resource.or(subject.resource);

        let is_from_file = prepared.context.point == EnforcementPoint::Check;
        let served = is_from_file.then(|| Served::of(&subject, inventory));
        if let Some(Some(served)) = &served {
            resource = Some(&served.resource);
            object = in_scope(&served.with_defaults(&object), served.is_namespaced);
        }
        let namespace = match object.at(&NAMESPACE).str() {
            _ if is_namespace(&object) => "",
            "" => admission.field("namespace").str(),
            stated => stated,
        };
        Self {
            old_object: admission.field("oldObject"),
            admission,
            name: object.at(&["metadata", "name"]).spelling(),
            namespace: namespace.to_owned(),
            namespace_object: inventory.namespace(namespace, subject.path()),
            resources: match resource {
                Some(name) => vec![name.to_owned()],
                None => likely_resources(object.field("kind").str()),
            },
            object,
        }
    }

    pub fn operation(&self) -> &str {
        let stated = self.admission.field("operation").text();
        stated.unwrap_or("CREATE")
    }

    /// A Namespace is requested in itself.
    pub fn request_namespace(&self) -> &str {
        if is_namespace(&self.object) {
            &self.name
        } else {
            &self.namespace
        }
    }

    /// With null for `params`.
    pub fn inputs(&self) -> Inputs {
        let request = match self.admission {
            Value::Undefined => self.create_request(),
            request => without_objects(request),
        };
        Inputs {
            object: (&self.object).into(),
            old_object: self.old_object.into(),
            request,
            params: Val::Null,
            namespace_object: namespace_value(&self.namespace, &self.namespace_object),
        }
    }

    fn create_request(&self) -> Val {
        let group_version = Val::object([
            ("group", group_of(&self.object).into()),
            ("version", version_of(&self.object).into()),
        ]);
        let kind = group_version.with_field(&["kind"], self.object.field("kind").into());
        let resource = match &self.resources[..] {
            [name] => name.as_str().into(),
            _ => Val::Unknown("the name of the resource"),
        };
        let resource = group_version.with_field(&["resource"], resource);
        let mut fields = vec![
            ("kind", kind.clone()),
            ("requestKind", kind),
            ("resource", resource.clone()),
            ("requestResource", resource),
            ("operation", "CREATE".into()),
            ("dryRun", false.into()),
            ("userInfo", Val::Unknown("`request.userInfo`")),
            ("options", Val::Unknown("`request.options`")),
        ];
        for (key, text) in [
            ("name", &*self.name),
            ("namespace", self.request_namespace()),
        ] {
            fields.extend((!text.is_empty()).then(|| (key, text.into())));
        }
        Val::object(fields)
    }
}

fn without_objects(request: &Value) -> Val {
    let fields = request.entries();
    let kept = fields.filter(|(key, _)| !matches!(*key, "object" | "oldObject"));
    Val::object(kept.map(|(key, value)| (key, value.into())))
}

fn in_scope(object: &Value, is_namespaced: bool) -> Value {
    match object.at(&NAMESPACE).str() {
        _ if !is_namespaced => with_field(object, &NAMESPACE, Value::Undefined),
        "" => with_field(object, &NAMESPACE, "default".into()),
        _ => object.clone(),
    }
}

/// A definition may call its resource anything, and nearly all choose one of these.
fn likely_resources(kind: &str) -> Vec<String> {
    let singular = kind.to_lowercase();
    vec![
        plural(kind),
        format!("{singular}s"),
        format!("{singular}es"),
        singular,
    ]
}
