//! Probes and lifecycle hooks.

use crate::engine::kinds::schema::field::Field;
use crate::engine::kinds::schema::formats::{HEADER_NAME, PORT_NAME};

const TIMINGS: [&str; 5] = [
    "failureThreshold",
    "initialDelaySeconds",
    "periodSeconds",
    "successThreshold",
    "timeoutSeconds",
];

pub fn of_container(container: Field) {
    for key in ["livenessProbe", "startupProbe"] {
        if let Some(own) = container.find(key) {
            probe(own);
            let threshold = own.get("successThreshold");
            if threshold.int().is_some_and(|count| count > 1) {
                threshold.invalid("must be 1, except in a readiness probe", "Remove it.");
            }
            own.get("terminationGracePeriodSeconds").at_least(1);
        }
    }
    if let Some(own) = container.find("readinessProbe") {
        probe(own);
        own.get("terminationGracePeriodSeconds")
            .forbidden("in a readiness probe");
    }
    let lifecycle = container.get("lifecycle");
    for key in ["postStart", "preStop"] {
        if let Some(hook) = lifecycle.find(key) {
            hook.exactly_one_of(&["exec", "httpGet", "sleep", "tcpSocket"]);
            hook.get("sleep").get("seconds").at_least(0);
            action(hook);
        }
    }
}

fn probe(probe: Field) {
    probe.exactly_one_of(&["exec", "grpc", "httpGet", "tcpSocket"]);
    action(probe);
    for key in TIMINGS {
        probe.get(key).at_least(0);
    }
}

fn action(handler: Field) {
    if let Some(exec) = handler.find("exec") {
        exec.get("command").required();
    }
    for key in ["grpc", "httpGet", "tcpSocket"] {
        if let Some(request) = handler.find(key) {
            let port = request.get("port").required();
            port.within(1, 65535).is(&PORT_NAME);
        }
    }
    for header in handler.get("httpGet").get("httpHeaders").items() {
        header.get("name").required().is(&HEADER_NAME);
    }
}
