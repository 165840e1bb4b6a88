//! The ValidatingWebhookConfiguration.
//!
//! A request reaches at most one of its webhooks, and only the first can fail closed. The others
//! carry the requests that a cluster needs in order to recover while Moorline is down. What the
//! control plane writes for itself reaches none.

use serde_json::{Value as Json, json};

use super::installation::{Installation, Issuer, NAME, cluster_scoped};
use super::kinds::Resources;
use crate::model::{POLICY_GROUP, PolicyKind};
use crate::webhook::{
    CONTROL_PLANE_PREFIXES, DELEGATED_KINDS, NODE_KEEPERS, SYSTEM_NAMESPACE, WEBHOOK_PREFIX,
    control_plane_users,
};

const TIMEOUT_SECONDS: u32 = 10;
/// The longest that a hung replica can delay a request to the webhooks that always fail open.
const SHORT_TIMEOUT_SECONDS: u32 = 3;

/// What a wildcard leaves out: the control plane's own traffic, and Nodes, which have their own
/// webhook.
pub(super) const IS_MANIFEST: &str = "!(request.resource.resource in ['events', 'nodes'] \
    && request.resource.group in ['', 'events.k8s.io']) \
    && !(request.resource.group in \
    ['authentication.k8s.io', 'authorization.k8s.io', 'coordination.k8s.io'])";

impl Installation {
    pub(super) fn registration(&self) -> Json {
        let mut webhooks = Vec::new();
        let has_kinds = !self.kinds.judged.is_empty();
        for (webhook, is_needed) in [
            (self.main_webhook(), has_kinds),
            (self.controllers_webhook(), has_kinds),
            (self.kube_system_webhook(), has_kinds),
            (self.nodes_webhook(), self.kinds.judges_nodes),
        ] {
            webhooks.extend(self.with_twin(webhook, is_needed));
        }
        webhooks.extend(self.takes_policy_objects.then(|| self.objects_webhook()));
        self.webhook_configuration("ValidatingWebhookConfiguration", webhooks)
    }

    pub(super) fn webhook_configuration(&self, kind: &str, webhooks: Vec<Json>) -> Json {
        let fields = json!({"webhooks": webhooks});
        let mut registration =
            cluster_scoped("admissionregistration.k8s.io/v1", kind, NAME, fields);
        if let Some(annotations) = self.ca_injection() {
            registration["metadata"]["annotations"] = annotations;
        }
        registration
    }

    /// With Policies, a webhook has a twin without rules, to which `serve` adds their kinds.
    /// Neither takes the Policies themselves, so that none can block its own repair.
    pub(super) fn with_twin(&self, mut webhook: Json, is_needed: bool) -> Vec<Json> {
        if !self.takes_policy_objects {
            return Vec::from_iter(is_needed.then_some(webhook));
        }
        let not_a_policy = format!("request.resource.group != '{POLICY_GROUP}'");
        add_condition(&mut webhook, condition("not-a-policy", &not_a_policy));
        let mut twin = webhook.clone();
        let name = webhook["name"].as_str().unwrap_or_default();
        twin["name"] = format!("{WEBHOOK_PREFIX}{name}").into();
        if !name.starts_with("nodes.") {
            add_condition(&mut twin, condition("manifest", IS_MANIFEST));
        }
        twin.as_object_mut().map(|fields| fields.remove("rules"));
        is_needed
            .then_some(webhook)
            .into_iter()
            .chain([twin])
            .collect()
    }

    /// It fails open, and the status then says what is wrong.
    fn objects_webhook(&self) -> Json {
        let resources = json!(PolicyKind::ALL.map(PolicyKind::resource));
        let rules = vec![rule(POLICY_GROUP, resources, "Cluster")];
        self.webhook("objects", rules, &[], Vec::new())
    }

    /// Requests outside kube-system from anyone but a controller.
    fn main_webhook(&self) -> Json {
        let judged = &self.kinds.judged;
        let conditions = conditions(self.not_a_controller(), judged);
        let namespaces = [self.ordinary_namespaces()];
        let mut webhook = self.webhook("validate", rules(judged, "*"), &namespaces, conditions);
        webhook["failurePolicy"] = if self.fails_closed { "Fail" } else { "Ignore" }.into();
        webhook["timeoutSeconds"] = TIMEOUT_SECONDS.into();
        webhook
    }

    /// What controllers write for users' workloads, if a rule names its kind.
    fn controllers_webhook(&self) -> Json {
        let expression = format!(
            "request.userInfo.username in {} || (request.kind.kind in {} && ({}))",
            json!(self.controllers),
            json!(DELEGATED_KINDS),
            user_is(&control_plane_users(), &CONTROL_PLANE_PREFIXES),
        );
        let named = &self.kinds.named;
        let conditions = conditions(condition("controller", &expression), named);
        let namespaces = [namespace_name("NotIn", &self.unjudged_namespaces())];
        self.webhook("controllers", rules(named, "*"), &namespaces, conditions)
    }

    fn kube_system_webhook(&self) -> Json {
        let namespaces = [
            namespace_name("In", &[SYSTEM_NAMESPACE]),
            namespace_name("NotIn", &self.unjudged_namespaces()),
        ];
        let conditions = conditions(self.not_a_controller(), &self.kinds.judged);
        // A namespace selector lets every cluster-scoped object through, so the scope is narrowed.
        let rules = rules(&self.kinds.judged, "Namespaced");
        self.webhook("kube-system", rules, &namespaces, conditions)
    }

    fn nodes_webhook(&self) -> Json {
        let expression = format!("!({})", user_is(&self.controllers, &NODE_KEEPERS));
        let conditions = vec![condition("not-the-cluster", &expression)];
        let rules = vec![rule("", json!(["nodes"]), "Cluster")];
        self.webhook("nodes", rules, &[], conditions)
    }

    /// A webhook that fails open.
    pub(super) fn webhook(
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

    /// The webhook's own namespace is among them, so that it can never block its own pods.
    pub(super) fn unjudged_namespaces(&self) -> Vec<&str> {
        let mut names = vec![self.namespace.as_str()];
        names.extend(self.excluded_namespaces.iter().map(String::as_str));
        names
    }

    fn ordinary_namespaces(&self) -> Json {
        let mut others = self.unjudged_namespaces();
        others.push(SYSTEM_NAMESPACE);
        namespace_name("NotIn", &others)
    }

    fn not_a_controller(&self) -> Json {
        let mut names = control_plane_users();
        names.extend_from_slice(&self.controllers);
        let expression = format!("!({})", user_is(&names, &CONTROL_PLANE_PREFIXES));
        condition("not-a-controller", &expression)
    }

    /// The annotations that ask the certificate's issuer to fill in `caBundle`.
    fn ca_injection(&self) -> Option<Json> {
        match self.issuer {
            Issuer::CertManager { .. } => {
                let certificate = format!("{}/{NAME}", self.namespace);
                Some(json!({"cert-manager.io/inject-ca-from": certificate}))
            }
            Issuer::OpenShift => Some(json!({"service.beta.openshift.io/inject-cabundle": "true"})),
            Issuer::Moorline | Issuer::User { .. } => None,
        }
    }
}

fn add_condition(webhook: &mut Json, condition: Json) {
    if let Some(conditions) = webhook["matchConditions"].as_array_mut()
        && !conditions.contains(&condition)
    {
        conditions.push(condition);
    }
}

/// A webhook's own match condition, and the one that narrows a wildcard if there is any.
fn conditions(own: Json, resources: &Resources) -> Vec<Json> {
    let mut conditions = vec![own];
    if resources.values().any(|names| names.contains("*")) {
        conditions.push(condition("manifest", IS_MANIFEST));
    }
    conditions
}

/// A CEL expression: the user has one of these names or prefixes. CEL writes lists as JSON does.
pub(super) fn user_is(names: &[String], prefixes: &[&str]) -> String {
    let names = json!(names);
    let prefixes = json!(prefixes);
    format!(
        "request.userInfo.username in {names} \
         || {prefixes}.exists(start, request.userInfo.username.startsWith(start))"
    )
}

pub(super) fn condition(name: &str, expression: &str) -> Json {
    json!({"name": name, "expression": expression})
}

/// A requirement of a namespace selector.
pub(super) fn namespace_name(operator: &str, names: &[&str]) -> Json {
    json!({"key": "kubernetes.io/metadata.name", "operator": operator, "values": names})
}

pub(super) fn rules(resources: &Resources, scope: &str) -> Vec<Json> {
    resources
        .iter()
        .map(|(group, names)| rule(group, json!(names), scope))
        .collect()
}

fn rule(group: &str, resources: Json, scope: &str) -> Json {
    json!({
        "apiGroups": [group],
        "apiVersions": ["*"],
        "resources": resources,
        "operations": ["CREATE", "UPDATE"],
        "scope": scope,
    })
}
