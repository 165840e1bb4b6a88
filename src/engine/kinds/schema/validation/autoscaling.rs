//! A HorizontalPodAutoscaler.

use crate::engine::kinds::schema::field::Field;
use crate::engine::kinds::schema::formats::PATH_SEGMENT;

/// Each type of metric, and the field that describes it.
const METRICS: [(&str, &str); 5] = [
    ("ContainerResource", "containerResource"),
    ("External", "external"),
    ("Object", "object"),
    ("Pods", "pods"),
    ("Resource", "resource"),
];

pub fn autoscaler(object: Field) {
    let Some(spec) = object.expect("spec") else {
        return;
    };
    if let Some(target) = spec.expect("scaleTargetRef") {
        reference(target);
    }
    // A feature gate allows a minimum of 0.
    let least = spec.get("minReplicas").at_least(0).int().unwrap_or(1);
    spec.get("maxReplicas").required().at_least(least.max(1));
    spec.get("targetCPUUtilizationPercentage").at_least(1);
    spec.get("metrics").items().for_each(metric);
    for (_, rules) in spec.get("behavior").entries() {
        rules.get("stabilizationWindowSeconds").within(0, 3600);
        rules
            .get("selectPolicy")
            .one_of(&["Disabled", "Max", "Min"]);
        for policy in rules.get("policies").items() {
            policy.get("type").required().one_of(&["Percent", "Pods"]);
            policy.get("value").required().at_least(1);
            policy.get("periodSeconds").required().within(1, 1800);
        }
    }
}

fn reference(reference: Field) {
    reference.get("kind").required().is(&PATH_SEGMENT);
    reference.get("name").required().is(&PATH_SEGMENT);
}

fn metric(metric: Field) {
    let kind = metric.get("type").required();
    kind.one_of(&METRICS.map(|(name, _)| name));
    metric.at_most_one_of(&METRICS.map(|(_, key)| key));
    let named = METRICS.iter().find(|(name, _)| *name == kind.str());
    let Some(source) = named.and_then(|(_, key)| metric.expect(key)) else {
        return;
    };
    match kind.str() {
        "Resource" | "ContainerResource" => source.get("name").required(),
        _ => source.get("metric").get("name").required(),
    };
    match kind.str() {
        "ContainerResource" => drop(source.get("container").required()),
        "Object" => reference(source.get("describedObject")),
        _ => {}
    }
    let Some(target) = source.expect("target") else {
        return;
    };
    let measure = target.get("type").required();
    measure.one_of(&["AverageValue", "Utilization", "Value"]);
    target.get("averageUtilization").at_least(1);
    match kind.str() {
        "External" => target.exactly_one_of(&["averageValue", "value"]),
        "Pods" => drop(target.get("averageValue").required()),
        "Object" if target.has("value") => {}
        "Object" => target.exactly_one_of(&["averageValue", "value"]),
        _ => target.exactly_one_of(&["averageUtilization", "averageValue"]),
    }
}
