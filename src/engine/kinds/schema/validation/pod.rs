//! A pod spec, apart from what its containers and volumes each hold.

use std::collections::HashSet;

use super::container::{self, Surroundings};
use super::{metadata, security, volume};
use crate::engine::kinds::schema::field::{Field, unique};
use crate::engine::kinds::schema::formats::{DNS_LABEL, DNS_SUBDOMAIN, IP_ADDRESS, QUALIFIED_NAME};
use crate::engine::kinds::schema::placeholder::is_placeholder;
use crate::model::Fields;

const REQUIRED: &str = "requiredDuringSchedulingIgnoredDuringExecution";
const PREFERRED: &str = "preferredDuringSchedulingIgnoredDuringExecution";

/// `claims` are the names of a StatefulSet's claim templates, which become volumes.
pub fn spec(spec: Field, claims: &[&str]) {
    containers(spec, claims);
    for key in ["nodeName", "priorityClassName", "runtimeClassName"] {
        spec.get(key).is(&DNS_SUBDOMAIN);
    }
    let account = spec.find("serviceAccountName").filter(|own| own.is_set());
    account
        .unwrap_or(spec.get("serviceAccount"))
        .is(&DNS_SUBDOMAIN);
    spec.get("activeDeadlineSeconds").within(1, i32::MAX.into());
    spec.get("ephemeralContainers")
        .forbidden("when a pod is created");
    if spec.get("hostPID").is_true() && spec.get("shareProcessNamespace").is_true() {
        spec.get("shareProcessNamespace").forbidden("with hostPID");
    }
    if let Some(os) = spec.find("os") {
        os.get("name").required().one_of(&["linux", "windows"]);
    }
    for gate in spec.get("readinessGates").items() {
        gate.get("conditionType").required().is(&QUALIFIED_NAME);
    }
    for gate in spec.get("schedulingGates").items() {
        gate.get("name").required().is(&QUALIFIED_NAME);
    }
    for claim in spec.get("resourceClaims").items() {
        claim.get("name").required().is(&DNS_LABEL);
    }
    names_and_addresses(spec);
    terms(spec);
    security::of_pod(spec.get("securityContext"));
}

fn containers(spec: Field, claims: &[&str]) {
    let volumes = spec.get("volumes");
    let mut names: HashSet<&str> = claims.iter().copied().collect();
    for own in volumes.items() {
        // A claim template replaces the volume of its name.
        if !claims.contains(&own.value.field("name").str()) {
            volume::volume(own);
        }
        names.insert(own.value.field("name").str());
    }
    unique(volumes.items().map(|own| own.get("name")));
    let are_names_known = !volumes.is_placeholder()
        && !volumes.items().any(Field::is_placeholder)
        && !names.iter().any(|name| is_placeholder(name));
    let surroundings = Surroundings {
        volumes: are_names_known.then_some(names),
        has_host_network: spec.get("hostNetwork").is_true(),
    };

    let main = spec.get("containers").required();
    let init = spec.get("initContainers");
    for own in main.items() {
        container::container(own, &surroundings);
    }
    for own in init.items() {
        container::container(own, &surroundings);
        container::init_container(own);
    }
    unique(main.items().chain(init.items()).map(|own| own.get("name")));
    container::host_ports(main);
}

fn names_and_addresses(spec: Field) {
    spec.get("hostname").is(&DNS_LABEL);
    spec.get("subdomain").is(&DNS_LABEL);
    for alias in spec.get("hostAliases").items() {
        alias.get("ip").required().is(&IP_ADDRESS);
        for name in alias.get("hostnames").items() {
            name.required().is(&DNS_SUBDOMAIN);
        }
    }
    let dns = spec.get("dnsConfig");
    let servers = dns.get("nameservers");
    if spec.get("dnsPolicy").str() == "None" && !servers.is_set() {
        servers.missing("is required with dnsPolicy None", "Name a server.");
    }
    if servers.items().count() > 3 {
        servers.invalid("has more than 3 servers", "Keep 3.");
    }
    for server in servers.items() {
        server.required().is(&IP_ADDRESS);
    }
    for domain in dns.get("searches").items() {
        if domain.required().str().contains(char::is_uppercase) && !domain.is_placeholder() {
            domain.invalid("has capital letters", "Write it in lower case.");
        }
    }
    for option in dns.get("options").items() {
        option.get("name").required();
    }
}

/// What `invalid-placement` does not look at in pod affinity and spread constraints.
fn terms(spec: Field) {
    for (_, affinity) in spec.get("affinity").entries().filter(is_about_pods) {
        let preferred = affinity.get(PREFERRED).items();
        let preferred = preferred.map(|own| own.get("podAffinityTerm"));
        for term in affinity.get(REQUIRED).items().chain(preferred) {
            selected_pods(term.get("labelSelector"));
            metadata::selector(term.get("namespaceSelector"));
            for namespace in term.get("namespaces").items() {
                namespace.required().is(&DNS_LABEL);
            }
        }
    }
    for constraint in spec.get("topologySpreadConstraints").items() {
        selected_pods(constraint.get("labelSelector"));
        let least = constraint.get("minDomains").at_least(1);
        if constraint.get("whenUnsatisfiable").str() == "ScheduleAnyway" {
            least.forbidden("with ScheduleAnyway");
        }
    }
}

fn is_about_pods((key, _): &(&str, Field)) -> bool {
    matches!(*key, "podAffinity" | "podAntiAffinity")
}

fn selected_pods(selector: Field) {
    for expression in selector.get("matchExpressions").items() {
        metadata::requirement(expression);
    }
}
