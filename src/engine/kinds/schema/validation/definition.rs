//! A CustomResourceDefinition, whose schemas must be structural: each field has a type.

use super::{admission, metadata};
use crate::engine::kinds::schema::decode::{Expected, mistyped};
use crate::engine::kinds::schema::field::{Field, unique};
use crate::engine::kinds::schema::formats::{DNS_LABEL, DNS_SUBDOMAIN};
use crate::model::{Fields, Value};

const TYPES: [&str; 6] = ["array", "boolean", "integer", "number", "object", "string"];
const APPROVAL: &str = "api-approved.kubernetes.io";

pub fn definition(object: Field) {
    let Some(spec) = object.expect("spec") else {
        return;
    };
    let group = spec.get("group").required().is(&DNS_SUBDOMAIN);
    if group.is_set() && !group.str().contains('.') {
        group.invalid("has no dot", "Use a domain, such as example.com.");
    }
    let dotted = format!(".{}", group.str());
    if dotted.ends_with(".k8s.io") || dotted.ends_with(".kubernetes.io") {
        let annotations = object.get("metadata").get("annotations");
        annotations.get(APPROVAL).required();
    }
    let scope = spec.get("scope").required();
    scope.one_of(&["Cluster", "Namespaced"]);
    if let Some(own) = spec.expect("names") {
        names(own);
        metadata::named_after(object, own.get("plural"), group);
    }
    versions(spec.get("versions").required());
    if let Some(own) = spec.find("conversion") {
        conversion(own);
    }
}

fn names(names: Field) {
    names.get("kind").required();
    names.get("plural").required().is(&DNS_LABEL);
    names.get("singular").is(&DNS_LABEL);
    for key in ["categories", "shortNames"] {
        for name in names.get(key).items() {
            name.required().is(&DNS_LABEL);
        }
    }
}

fn versions(versions: Field) {
    let stored = versions.items().filter(|own| own.get("storage").is_true());
    if stored.count() != 1 {
        let help = "Set storage: true on one, and on no other.";
        versions.missing("needs exactly one storage version", help);
    }
    unique(versions.items().map(|own| own.get("name")));
    for version in versions.items() {
        version.get("name").required().is(&DNS_LABEL);
        if let Some(root) = version.get("schema").expect("openAPIV3Schema") {
            root.get("type").one_of(&["object"]);
            structural(root);
        }
        for column in version.get("additionalPrinterColumns").items() {
            column.get("name").required();
            let kind = column.get("type").required();
            kind.one_of(&["boolean", "date", "integer", "number", "string"]);
            json_path(column.get("jsonPath"));
        }
        if let Some(status) = version.get("subresources").find("status")
            && !status.value.is_object()
        {
            mistyped(status, Expected::Map);
        }
        if let Some(scale) = version.get("subresources").find("scale") {
            json_path(scale.get("specReplicasPath"));
            json_path(scale.get("statusReplicasPath"));
        }
    }
}

fn json_path(path: Field) {
    if path.required().is_set() && !path.str().starts_with('.') {
        path.invalid("does not start with a dot", "Write it as .spec.size.");
    }
}

fn conversion(conversion: Field) {
    let strategy = conversion.get("strategy").required();
    if strategy.one_of(&["None", "Webhook"]).str() == "Webhook"
        && let Some(webhook) = conversion.expect("webhook")
    {
        admission::review_versions(webhook.get("conversionReviewVersions"));
        if let Some(client) = webhook.expect("clientConfig") {
            admission::client_config(client);
        }
    }
}

fn structural(schema: Field) {
    let kind = schema.get("type").one_of(&TYPES);
    let is_free = schema.get("x-kubernetes-int-or-string").is_true()
        || schema.get("x-kubernetes-preserve-unknown-fields").is_true();
    if !is_free {
        kind.required();
    }
    if kind.str() == "array" {
        schema.get("items").required();
    }
    schema.get("$ref").forbidden("in a definition's schema");
    list_type(schema);
    let map_type = schema.get("x-kubernetes-map-type");
    map_type.one_of(&["atomic", "granular"]);
    for rule in schema.get("x-kubernetes-validations").items() {
        rule.get("rule").required();
    }
    for (_, property) in schema.get("properties").entries() {
        structural(property);
    }
    for key in ["additionalProperties", "items"] {
        let inner = schema.get(key);
        match inner.value {
            Value::Object(_) => structural(inner),
            Value::Bool(_) if key == "additionalProperties" => {}
            Value::Null | Value::Undefined => {}
            _ if key == "items" && kind.str() != "array" => {}
            _ => mistyped(inner, Expected::Map),
        }
    }
}

fn list_type(schema: Field) {
    let kind = schema.get("x-kubernetes-list-type");
    let keys = schema.get("x-kubernetes-list-map-keys");
    if kind.one_of(&["atomic", "map", "set"]).str() == "map" {
        keys.required();
    } else if keys.is_set() {
        kind.missing("must be map, as the list has keys", "Set it to map.");
    }
}
