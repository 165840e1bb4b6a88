//! A Service.

use std::collections::HashSet;

use super::metadata;
use crate::engine::kinds::schema::field::{Field, unique};
use crate::engine::kinds::schema::formats::{
    ABSOLUTE_DNS_NAME, CIDR, DNS_LABEL, IP_ADDRESS, PORT_NAME, QUALIFIED_NAME,
};

pub fn service(object: Field) {
    let spec = object.get("spec");
    let kind = spec.get("type").str_or("ClusterIP");
    let address = spec.get("clusterIP");
    let mut addresses = spec.get("clusterIPs").items();
    let is_headless = address.str() == "None" || addresses.any(|own| own.str() == "None");
    if !is_headless {
        address.is(&IP_ADDRESS);
    }
    if matches!(kind, "ClusterIP" | "NodePort" | "LoadBalancer")
        && !is_headless
        && !address.is_placeholder()
    {
        spec.get("ports").required();
    }
    ports(spec.get("ports"));
    metadata::labels(spec.get("selector"));
    for address in spec.get("externalIPs").items() {
        address.required().is(&IP_ADDRESS);
    }
    for range in spec.get("loadBalancerSourceRanges").items() {
        range.required().is(&CIDR);
    }
    match kind {
        "ClusterIP" => cluster_ip(spec),
        "ExternalName" => {
            spec.get("externalName").required().is(&ABSOLUTE_DNS_NAME);
            for key in ["clusterIP", "ipFamilies", "ipFamilyPolicy"] {
                spec.get(key).forbidden("with the type ExternalName");
            }
        }
        "NodePort" | "LoadBalancer" if is_headless => {
            address.invalid(format!("cannot be None with the type {kind}"), "Remove it.");
        }
        _ => {}
    }
    if matches!(kind, "ClusterIP" | "ExternalName" | "NodePort") {
        for key in [
            "allocateLoadBalancerNodePorts",
            "loadBalancerClass",
            "loadBalancerSourceRanges",
        ] {
            needs_type(spec.get(key), "LoadBalancer");
        }
    }
}

fn cluster_ip(spec: Field) {
    for port in spec.get("ports").items() {
        let node_port = port.get("nodePort");
        if node_port.int() != Some(0) {
            needs_type(node_port, "NodePort or LoadBalancer");
        }
    }
    if !spec.has("externalIPs") {
        needs_type(
            spec.get("externalTrafficPolicy"),
            "NodePort or LoadBalancer",
        );
    }
}

/// It counts as a missing field, since a patch may leave the type to its base.
fn needs_type(field: Field, kind: &str) {
    if field.is_set() && !field.is_placeholder() {
        field.missing(
            format!("needs the type {kind}"),
            "Set spec.type, or remove it.",
        );
    }
}

fn ports(ports: Field) {
    let has_several = ports.items().nth(1).is_some();
    let mut taken = HashSet::new();
    for port in ports.items() {
        let name = port.get("name").is(&DNS_LABEL);
        if has_several && !name.is_set() {
            name.missing("is required where there are several ports", "Name each.");
        }
        let own = port.get("port").required().within(1, 65535);
        if let Some(number) = own.int()
            && !taken.insert((number, port.get("protocol").str_or("TCP")))
        {
            own.invalid(
                format!("repeats {number}"),
                "Use each port once for a protocol.",
            );
        }
        port.get("targetPort").within(0, 65535).is(&PORT_NAME);
        port.get("nodePort").within(0, 65535);
        port.get("appProtocol").is(&QUALIFIED_NAME);
    }
    unique(ports.items().map(|port| port.get("name")));
}
