//! The defaults of a Service, and what is allocated for it in a cluster with one IP family.

use serde_json::{Value as Json, json};

use super::generated::{CLUSTER_IPV4, CLUSTER_IPV6, NODE_PORT};
use super::tree::{at, fill, fill_at, remove, set, text};

const AFFINITY_SECONDS: u32 = 3 * 60 * 60;

pub fn set_defaults(service: &mut Json) {
    let spec = json!({"sessionAffinity": "None", "type": "ClusterIP"});
    fill(service, json!({"spec": spec}));
    set(service, "status", json!({"loadBalancer": {}}));
    for spec in at(service, "spec") {
        if spec["selector"] == json!({}) {
            remove(spec, "selector");
        }
        for port in at(spec, "ports") {
            let defaults = json!({"protocol": "TCP", "targetPort": port["port"]});
            fill(port, defaults);
        }
        fill_session_affinity(spec);
        if spec["type"] == "ExternalName" {
            remove(spec, "internalTrafficPolicy");
        } else {
            fill_traffic_policies(spec);
            allocate_cluster_ip(spec);
            allocate_node_ports(spec);
        }
    }
}

fn fill_session_affinity(spec: &mut Json) {
    if spec["sessionAffinity"] == "ClientIP" {
        let config = json!({"clientIP": {"timeoutSeconds": AFFINITY_SECONDS}});
        fill(spec, json!({"sessionAffinityConfig": config}));
    } else {
        remove(spec, "sessionAffinityConfig");
    }
}

fn fill_traffic_policies(spec: &mut Json) {
    let is_external = spec["type"] != "ClusterIP" || !spec["externalIPs"].is_null();
    let defaults = json!({
        "allocateLoadBalancerNodePorts": (spec["type"] == "LoadBalancer").then_some(true),
        "externalTrafficPolicy": is_external.then_some("Cluster"),
        "internalTrafficPolicy": "Cluster",
    });
    fill(spec, defaults);
}

fn allocate_cluster_ip(spec: &mut Json) {
    let is_ipv6 = spec["ipFamilies"][0] == "IPv6" || text(&spec["clusterIP"]).contains(':');
    let [family, other_family, address] = if is_ipv6 {
        ["IPv6", "IPv4", CLUSTER_IPV6]
    } else {
        ["IPv4", "IPv6", CLUSTER_IPV4]
    };
    // A headless Service without a selector takes endpoints of any family.
    let takes_any = spec["clusterIP"] == "None" && spec["selector"].is_null();
    let policy = if takes_any {
        "RequireDualStack"
    } else {
        "SingleStack"
    };
    let defaults = json!({"clusterIP": address, "ipFamilies": [family], "ipFamilyPolicy": policy});
    fill(spec, defaults);
    let addresses = json!({"clusterIPs": [spec["clusterIP"]]});
    fill(spec, addresses);
    if takes_any && spec["ipFamilyPolicy"] != "SingleStack" {
        set(spec, "ipFamilies", json!([family, other_family]));
    }
}

fn allocate_node_ports(spec: &mut Json) {
    if spec["type"] == "NodePort" || spec["allocateLoadBalancerNodePorts"] == true {
        fill_at(spec, "ports", json!({"nodePort": NODE_PORT}));
    }
    if spec["type"] == "LoadBalancer" && spec["externalTrafficPolicy"] == "Local" {
        fill(spec, json!({"healthCheckNodePort": NODE_PORT}));
    }
}
