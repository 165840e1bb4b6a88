//! An Ingress and its class.

use crate::engine::kinds::schema::field::Field;
use crate::engine::kinds::schema::formats::{
    ABSOLUTE_PATH, DNS_SUBDOMAIN, HOST, IP_ADDRESS, PORT_NAME, SERVICE_NAME,
};

pub fn ingress(object: Field) {
    let spec = object.get("spec");
    if !spec.has("rules") && !spec.has("defaultBackend") {
        spec.missing("needs rules or defaultBackend", "Add one of them.");
    }
    spec.get("ingressClassName").is(&DNS_SUBDOMAIN);
    if let Some(default) = spec.find("defaultBackend") {
        backend(default);
    }
    for rule in spec.get("rules").items() {
        let host = rule.get("host").is(&HOST);
        if (IP_ADDRESS.accepts)(host.str()) {
            host.invalid("is an IP address", "Use a DNS name, or leave it out.");
        }
        if let Some(http) = rule.find("http") {
            http.get("paths").required().items().for_each(path);
        }
    }
    for tls in spec.get("tls").items() {
        tls.get("secretName").is(&DNS_SUBDOMAIN);
        for host in tls.get("hosts").items() {
            host.required().is(&HOST);
        }
    }
}

fn path(route: Field) {
    let path = route.get("path").is(&ABSOLUTE_PATH);
    if matches!(route.get("pathType").required().str(), "Exact" | "Prefix") {
        path.required();
    }
    if let Some(own) = route.expect("backend") {
        backend(own);
    }
}

fn backend(backend: Field) {
    backend.exactly_one_of(&["resource", "service"]);
    if let Some(resource) = backend.find("resource") {
        reference(resource);
    }
    let Some(service) = backend.find("service") else {
        return;
    };
    service.get("name").required().is(&SERVICE_NAME);
    let port = service.get("port");
    let number = port.get("number");
    if !port.get("name").is(&PORT_NAME).is_set() || number.int() != Some(0) {
        port.exactly_one_of(&["name", "number"]);
        number.within(1, 65535);
    }
}

fn reference(reference: Field) {
    reference.get("apiGroup").is(&DNS_SUBDOMAIN);
    reference.get("kind").required();
    reference.get("name").required();
}

pub fn class(object: Field) {
    let spec = object.get("spec");
    let controller = spec.get("controller").required();
    let (domain, path) = controller.str().split_once('/').unwrap_or_default();
    if controller.is_set() && (path.is_empty() || !(DNS_SUBDOMAIN.accepts)(domain)) {
        let text = format!(
            "is {}, which is not a domain and a path",
            controller.quoted()
        );
        controller.invalid(text, "Write it as example.com/controller.");
    }
    if let Some(parameters) = spec.find("parameters") {
        reference(parameters);
    }
}
