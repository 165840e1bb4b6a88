//! The MutatingWebhookConfiguration. It always fails open: what it does not mend, the
//! validating webhook still denies.

use serde_json::{Value as Json, json};

use super::installation::Installation;
use super::registration::{IS_MANIFEST, condition, namespace_name, rules, user_is};
use crate::webhook::{CONTROL_PLANE_PREFIXES, DELEGATED_KINDS, control_plane_users};

/// `serve` would change nothing in the others, and a cluster updates its Pods all the time.
const IS_CHANGEABLE: &str = "request.operation == 'CREATE' \
    || !(request.kind.kind in ['Job', 'Pod'] && request.kind.group in ['', 'batch'])";

impl Installation {
    /// Whether a rule of the installation's own mutates. Policies bring their rights with them.
    pub(super) fn mutates(&self) -> bool {
        !self.kinds.mutated.is_empty()
    }

    pub(super) fn mutating_registration(&self) -> Option<Json> {
        let webhook = self.mutating_webhook();
        let webhooks = self.with_twin(webhook, self.mutates());
        if webhooks.is_empty() {
            return None;
        }
        Some(self.webhook_configuration("MutatingWebhookConfiguration", webhooks))
    }

    fn mutating_webhook(&self) -> Json {
        let for_a_user = format!(
            "request.kind.kind in {} || !({})",
            json!(DELEGATED_KINDS),
            user_is(&control_plane_users(), &CONTROL_PLANE_PREFIXES),
        );
        let conditions = vec![
            condition("for-a-user", &for_a_user),
            condition("manifest", IS_MANIFEST),
            condition("changeable", IS_CHANGEABLE),
        ];
        let namespaces = [namespace_name("NotIn", &self.unjudged_namespaces())];
        let rules = rules(&self.kinds.mutated, "*");
        let mut webhook = self.webhook("mutate", rules, &namespaces, conditions);
        webhook["clientConfig"]["service"]["path"] = "/mutate".into();
        // A sidecar that a later webhook adds would otherwise be denied, and not mended.
        webhook["reinvocationPolicy"] = "IfNeeded".into();
        webhook
    }
}
