//! The objects that have the API server call another server: webhooks and aggregated APIs.

use super::metadata;
use crate::engine::kinds::schema::field::{Field, unique};
use crate::engine::kinds::schema::formats::{ABSOLUTE_PATH, DNS_SUBDOMAIN, QUALIFIED_NAME};

pub fn webhooks(object: Field) {
    let webhooks = object.get("webhooks");
    webhooks.items().for_each(webhook);
    unique(webhooks.items().map(|own| own.get("name")));
}

fn webhook(webhook: Field) {
    let name = webhook.get("name").required().is(&DNS_SUBDOMAIN);
    if name.is_set() && name.str().split('.').count() < 3 {
        let help = "Write it as check.example.com.";
        name.invalid("is not a domain of three or more parts", help);
    }
    let effects = webhook.get("sideEffects").required();
    effects.one_of(&["None", "NoneOnDryRun"]);
    webhook
        .get("reinvocationPolicy")
        .one_of(&["IfNeeded", "Never"]);
    webhook.get("timeoutSeconds").within(1, 30);
    review_versions(webhook.get("admissionReviewVersions"));
    if let Some(client) = webhook.expect("clientConfig") {
        client_config(client);
    }
    metadata::selector(webhook.get("namespaceSelector"));
    metadata::selector(webhook.get("objectSelector"));
    for rule in webhook.get("rules").items() {
        for key in ["apiGroups", "apiVersions", "operations"] {
            let list = rule.get(key).required();
            if list.items().count() > 1 && list.items().any(|item| item.str() == "*") {
                list.invalid("has more beside `*`", "Keep `*` alone, or remove it.");
            }
        }
        rule.get("resources").required();
        rule.get("scope").one_of(&["*", "Cluster", "Namespaced"]);
    }
    for condition in webhook.get("matchConditions").items() {
        condition.get("name").required().is(&QUALIFIED_NAME);
        condition.get("expression").required();
    }
}

pub fn review_versions(versions: Field) {
    let mut items = versions.required().items();
    if !items.any(|own| matches!(own.str(), "v1" | "v1beta1") || own.is_placeholder()) {
        versions.invalid("has no version that the server speaks", "Add v1.");
    }
    unique(versions.items());
}

pub fn client_config(client: Field) {
    client.exactly_one_of(&["service", "url"]);
    let url = client.get("url");
    if url.is_set() && !url.str().to_ascii_lowercase().starts_with("https://") {
        url.invalid("is not an https URL", "Start it with https://.");
    }
    if let Some(own) = client.find("service") {
        service(own);
        let path = own.get("path").is(&ABSOLUTE_PATH);
        let mut segments = path.str().split_terminator('/').skip(1);
        if !path.is_placeholder() && !segments.all(DNS_SUBDOMAIN.accepts) {
            path.invalid("has a part that is not a DNS name", DNS_SUBDOMAIN.help);
        }
    }
}

fn service(service: Field) {
    service.get("name").required();
    service.get("namespace").required();
    service.get("port").within(1, 65535);
}

pub fn api_service(object: Field) {
    let Some(spec) = object.expect("spec") else {
        return;
    };
    let version = spec.get("version").required();
    let group = spec.get("group").is(&DNS_SUBDOMAIN);
    metadata::named_after(object, version, group);
    spec.get("groupPriorityMinimum").required().within(1, 20000);
    spec.get("versionPriority").required().within(1, 1000);
    if let Some(own) = spec.find("service") {
        service(own);
    }
}
