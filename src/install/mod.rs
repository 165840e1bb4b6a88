//! `install`: the manifests that run the webhook with the loaded policies. The Helm chart renders the same.

mod files;
mod kinds;
mod registration;
mod rights;
mod workload;

use serde_json::{Value as Json, json};

pub use files::Files;
pub use kinds::Kinds;

use crate::model::value::from_json;
use crate::yaml::write::block;

/// Of nearly every object. A cluster has one installation.
const NAME: &str = "moorline";
const TLS_SECRET: &str = "moorline-tls";
/// These belong to the cluster: `kubectl delete -f` must not try to take them along.
const GIVEN_NAMESPACES: [&str; 3] = ["default", "kube-public", "kube-system"];

/// Who issues the certificate. It is always kept in [`TLS_SECRET`].
pub enum Issuer {
    Moorline,
    CertManager { kind: String, name: String },
    OpenShift,
    User { ca_bundle: String },
}

pub struct Installation {
    pub namespace: String,
    pub image: String,
    pub replicas: u16,
    pub issuer: Issuer,
    pub fails_closed: bool,
    pub excluded_namespaces: Vec<String>,
    pub controllers: Vec<String>,
    pub registry_secret: Option<String>,
    /// Flags of `serve`: how it admits, and which policies it loads.
    pub admission_args: Vec<String>,
    pub policy_args: Vec<String>,
    pub files: Files,
    pub kinds: Kinds,
}

impl Installation {
    /// In an order that `kubectl apply` can follow, with the registration last.
    pub fn manifests(&self) -> String {
        let is_ours = !GIVEN_NAMESPACES.contains(&self.namespace.as_str());
        let namespace = is_ours.then(|| global("v1", "Namespace", &self.namespace, json!({})));
        let objects = namespace
            .into_iter()
            .chain(self.rights())
            .chain(self.certificate())
            .chain(self.policies());
        let objects = objects.chain(self.workload()).chain([self.registration()]);
        objects
            .map(|object| format!("---\n{}", block(&from_json(&object))))
            .collect()
    }

    /// The chart's values that follow from the policies.
    pub fn helm_values(&self) -> String {
        let groups = |resources: &kinds::Resources| -> Vec<Json> {
            resources
                .iter()
                .map(|(group, names)| json!({"apiGroups": [group], "resources": names}))
                .collect()
        };
        let policies = json!({
            "args": self.policy_args,
            "items": self.files.items(),
            "data": self.files.texts(),
            "binaryData": self.files.binaries(),
            "judged": groups(&self.kinds.judged),
            "judgesNodes": self.kinds.judges_nodes,
            "watched": groups(&self.kinds.watched),
            "audited": groups(&self.kinds.audited),
        });
        block(&from_json(&json!({"policies": policies})))
    }

    fn local(&self, api_version: &str, kind: &str, name: &str, fields: Json) -> Json {
        let mut object = global(api_version, kind, name, fields);
        object["metadata"]["namespace"] = self.namespace.as_str().into();
        object
    }

    /// The name that the API server calls the webhook by.
    fn host(&self) -> String {
        format!("{NAME}.{}.svc", self.namespace)
    }

    fn certificate(&self) -> Option<Json> {
        match &self.issuer {
            // Made here, since the right to create a Secret cannot be narrowed to one name.
            Issuer::Moorline => Some(self.local("v1", "Secret", TLS_SECRET, json!({}))),
            Issuer::CertManager { kind, name } => {
                let issuer = json!({"kind": kind, "name": name});
                let spec = json!({"secretName": TLS_SECRET, "dnsNames": [self.host()], "issuerRef": issuer});
                Some(self.local(
                    "cert-manager.io/v1",
                    "Certificate",
                    NAME,
                    json!({"spec": spec}),
                ))
            }
            Issuer::OpenShift | Issuer::User { .. } => None,
        }
    }

    fn policies(&self) -> Option<Json> {
        let fields = json!({"data": self.files.texts(), "binaryData": self.files.binaries()});
        (!self.files.is_empty()).then(|| self.local("v1", "ConfigMap", NAME, fields))
    }
}

fn labels() -> Json {
    json!({"app.kubernetes.io/name": NAME})
}

fn global(api_version: &str, kind: &str, name: &str, mut fields: Json) -> Json {
    (fields["apiVersion"], fields["kind"]) = (api_version.into(), kind.into());
    fields["metadata"] = json!({"name": name, "labels": labels()});
    fields
}
