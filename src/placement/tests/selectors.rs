//! Node selectors and required node affinity.

use super::fixtures::{eligible, node, refusals, requiring, scheduled};
use crate::placement::Node;

fn nodes() -> [Node; 5] {
    [
        node("empty", "k: ''", ""),
        node("none", "kubernetes.io/hostname: seven", ""),
        node("seven", "k: '007', z: a", ""),
        node("ten", "k: '10'", ""),
        node("word", "k: 'true', z: a", ""),
    ]
}

fn expression(operator: &str, values: &str) -> String {
    format!("{{matchExpressions: [{{key: k, operator: {operator}, values: [{values}]}}]}}")
}

/// The part of a term that compares a node's name with `seven`.
fn named(operator: &str) -> String {
    format!("matchFields: [{{key: metadata.name, operator: {operator}, values: [seven]}}]")
}

/// A term that needs all these labels.
fn term(keys: &[&str]) -> String {
    let each: Vec<_> = keys
        .iter()
        .map(|key| format!("{{key: {key}, operator: Exists}}"))
        .collect();
    format!("{{matchExpressions: [{}]}}", each.join(","))
}

#[test]
fn each_operator() {
    for (operator, values, expected) in [
        ("In", "''", "empty"),
        ("In", "'7', '10'", "ten"),
        ("NotIn", "'10', ''", "none seven word"),
        ("Exists", "", "empty seven ten word"),
        ("DoesNotExist", "", "none"),
        ("Gt", "'7'", "ten"),
        ("Lt", "'08'", "seven"),
        ("Gt", "'1.5'", ""),
        ("in", "''", ""),
    ] {
        let pod = scheduled(&requiring(&expression(operator, values)));
        assert_eq!(eligible(&nodes(), &pod), expected, "{operator} {values}");
    }
}

#[test]
fn terms_are_alternatives_and_all_else_must_hold() {
    let ten = expression("In", "'10'");
    let broken = expression("Gt", "abc");
    let in_zone = "matchExpressions: [{key: z, operator: Exists}]";
    for (fields, expected) in [
        (requiring("{}"), ""),
        (requiring("{matchExpressions: []}"), ""),
        (requiring(&format!("{{}}, {broken}, {ten}")), "ten"),
        (
            requiring(&format!("{ten}, {{{}}}", named("In"))),
            "seven ten",
        ),
        (
            requiring(&format!("{{{in_zone}, {}}}", named("NotIn"))),
            "word",
        ),
        (
            format!(
                "nodeSelector: {{z: a}}, {}",
                requiring(&expression("Lt", "'99'"))
            ),
            "seven",
        ),
    ] {
        assert_eq!(
            eligible(&nodes(), &scheduled(&fields)),
            expected,
            "{fields}"
        );
    }
}

#[test]
fn some_fields_exclude_nothing() {
    for fields in [
        "affinity: {nodeAffinity: {}}",
        "affinity: {nodeAffinity: {requiredDuringSchedulingIgnoredDuringExecution: null}}",
        "affinity: {nodeAffinity: {preferredDuringSchedulingIgnoredDuringExecution: \
         [{weight: 1, preference: {}}]}}",
        "nodeSelector: {}, nodeName: ''",
        "os: {name: windows}",
    ] {
        assert_eq!(
            eligible(&nodes(), &scheduled(fields)),
            "empty none seven ten word",
            "{fields}"
        );
    }
}

#[test]
fn an_empty_or_null_value_needs_the_label_empty() {
    assert_eq!(
        eligible(&nodes(), &scheduled("nodeSelector: {k: ''}")),
        "empty"
    );
    assert_eq!(
        eligible(&nodes(), &scheduled("nodeSelector: {k: null}")),
        "empty"
    );
}

#[test]
fn a_node_gains_the_beta_labels() {
    let nodes = [
        node("linux", "kubernetes.io/os: linux", ""),
        node("windows", "kubernetes.io/os: windows", ""),
    ];
    assert_eq!(
        eligible(
            &nodes,
            &scheduled("nodeSelector: {beta.kubernetes.io/os: linux}")
        ),
        "linux"
    );
}

#[test]
fn a_refusal_names_what_the_nearest_term_lacks() {
    let nodes = [
        node("first", "a: '1', b: '1'", ""),
        node("second", "d: '1'", ""),
    ];
    let terms = format!("{}, {}", term(&["a", "b", "c"]), term(&["d", "e"]));
    assert_eq!(
        refusals(&nodes, &scheduled(&requiring(&terms))),
        [
            "first: node affinity needs c => widen c in the node affinity",
            "second: node affinity needs e => widen e in the node affinity"
        ]
    );
}
