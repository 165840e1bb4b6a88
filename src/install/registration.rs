//! The ValidatingWebhookConfiguration. A request reaches at most one of its webhooks, and only the first can fail
//! closed: the others carry what a cluster needs in order to recover while Moorline is down.

use serde_json::{Value as Json, json};

use super::{Installation, Issuer, NAME, global};
use crate::webhook::{KUBELET, NODE_KEEPERS, SYSTEM_NAMESPACE, WORKLOAD_CONTROLLERS};

const TIMEOUT_SECONDS: u32 = 10;
/// What a replica that hangs may add to a request that goes on without it.
const SHORT_TIMEOUT_SECONDS: u32 = 3;

/// What a wildcard leaves out: the control plane's own traffic, and Nodes, which have their own webhook.
const IS_MANIFEST: &str = "!(request.resource.resource in ['events', 'nodes'] && request.resource.group in ['', 'events.k8s.io']) \
    && !(request.resource.group in ['authentication.k8s.io', 'authorization.k8s.io', 'coordination.k8s.io'])";

/// In CEL, whose strings and lists are spelt as JSON's are.
fn user_is(names: &[&str], starts: &[&str]) -> String {
    let (names, starts) = (json!(names), json!(starts));
    format!(
        "request.userInfo.username in {names} || {starts}.exists(start, request.userInfo.username.startsWith(start))"
    )
}

fn condition(name: &str, expression: &str) -> Json {
    json!({"name": name, "expression": expression})
}

fn namespaces(operator: &str, names: &[&str]) -> Json {
    json!({"key": "kubernetes.io/metadata.name", "operator": operator, "values": names})
}

fn rule(group: &str, resources: Json, scope: &str) -> Json {
    let operations = ["CREATE", "UPDATE"];
    json!({"apiGroups": [group], "apiVersions": ["*"], "resources": resources, "operations": operations, "scope": scope})
}

impl Installation {
    pub(super) fn registration(&self) -> Json {
        let trusted: Vec<&str> = self.controllers.iter().map(String::as_str).collect();
        let excluded: Vec<&str> = [&self.namespace]
            .into_iter()
            .chain(&self.excluded_namespaces)
            .map(String::as_str)
            .collect();
        let judged = &self.kinds.judged;
        let rules = |scope| {
            judged
                .iter()
                .map(|(group, names)| rule(group, json!(names), scope))
                .collect::<Vec<_>>()
        };
        let has_wildcard = judged.values().any(|names| names.contains("*"));
        let conditions = |own: Option<Json>| {
            own.into_iter()
                .chain(has_wildcard.then(|| condition("manifest", IS_MANIFEST)))
                .collect::<Vec<_>>()
        };
        let by_controller = user_is(&[&WORKLOAD_CONTROLLERS[..], &trusted].concat(), &[KUBELET]);
        let ordinary = [namespaces(
            "NotIn",
            &[&excluded[..], &[SYSTEM_NAMESPACE]].concat(),
        )];
        let system = [
            namespaces("In", &[SYSTEM_NAMESPACE]),
            namespaces("NotIn", &excluded),
        ];

        let mut webhooks = Vec::new();
        if !judged.is_empty() {
            let by_others = conditions(Some(condition(
                "not-a-controller",
                &format!("!({by_controller})"),
            )));
            let mut main = self.webhook("validate", rules("*"), &ordinary, by_others);
            main["failurePolicy"] = if self.fails_closed { "Fail" } else { "Ignore" }.into();
            main["timeoutSeconds"] = TIMEOUT_SECONDS.into();
            webhooks.extend([
                main,
                self.webhook(
                    "controllers",
                    rules("*"),
                    &ordinary,
                    conditions(Some(condition("controller", &by_controller))),
                ),
                // A namespace selector lets every cluster-scoped object through.
                self.webhook(
                    "kube-system",
                    rules("Namespaced"),
                    &system,
                    conditions(None),
                ),
            ]);
        }
        if self.kinds.judges_nodes {
            let by_others = condition(
                "not-the-cluster",
                &format!("!({})", user_is(&trusted, &NODE_KEEPERS)),
            );
            webhooks.push(self.webhook(
                "nodes",
                vec![rule("", json!(["nodes"]), "Cluster")],
                &[],
                vec![by_others],
            ));
        }

        let fields = json!({"webhooks": webhooks});
        let mut registration = global(
            "admissionregistration.k8s.io/v1",
            "ValidatingWebhookConfiguration",
            NAME,
            fields,
        );
        let annotations = match self.issuer {
            Issuer::CertManager { .. } => {
                json!({"cert-manager.io/inject-ca-from": format!("{}/{NAME}", self.namespace)})
            }
            Issuer::OpenShift => json!({"service.beta.openshift.io/inject-cabundle": "true"}),
            Issuer::Moorline | Issuer::User { .. } => return registration,
        };
        registration["metadata"]["annotations"] = annotations;
        registration
    }

    /// One that fails open.
    fn webhook(
        &self,
        name: &str,
        rules: Vec<Json>,
        namespaces: &[Json],
        conditions: Vec<Json>,
    ) -> Json {
        let mut client =
            json!({"service": {"namespace": self.namespace, "name": NAME, "path": "/validate"}});
        if let Issuer::User { ca_bundle } = &self.issuer {
            client["caBundle"] = data_encoding::BASE64.encode(ca_bundle.as_bytes()).into();
        }
        json!({
            "name": format!("{name}.moorline.webhook"),
            "admissionReviewVersions": ["v1"],
            "sideEffects": "None",
            "failurePolicy": "Ignore",
            "timeoutSeconds": SHORT_TIMEOUT_SECONDS,
            "clientConfig": client,
            "rules": rules,
            "namespaceSelector": {"matchExpressions": namespaces},
            "matchConditions": conditions,
        })
    }
}
