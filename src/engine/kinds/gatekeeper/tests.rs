//! Matching, parameters and actions, as Gatekeeper has them.

use std::sync::Arc;

use super::constraint::Constraint;
use super::matching::Matchable;
use super::objects::Objects;
use crate::config::Action;
use crate::model::value::to_json;
use crate::model::{Fields, Value};
use crate::policy::{Document, EnforcementPoint};

fn yaml(text: &str) -> Value {
    crate::yaml::read_all(text).unwrap().remove(0)
}

/// A constraint with this `spec`, on the second line of its file, for a template with this schema.
fn load(schema: &str, spec: &str) -> Result<Arc<Constraint>, String> {
    let template = format!(
        "apiVersion: templates.gatekeeper.sh/v1\nkind: ConstraintTemplate
metadata: {{name: k}}
spec:
  crd: {{spec: {{names: {{kind: K}}, validation: {{openAPIV3Schema: {schema}}}}}}}
  targets: [{{target: admission.k8s.gatekeeper.sh, rego: package k}}]"
    );
    let constraint = format!(
        "kind: K\nspec: {spec}\napiVersion: constraints.gatekeeper.sh/v1\nmetadata: {{name: c}}"
    );
    let documents = [
        Document::all("t.yaml", &template).unwrap(),
        Document::all("c.yaml", &constraint).unwrap(),
    ];
    let objects =
        Objects::read(&documents.concat(), false).map_err(|problems| problems[0].to_string())?;
    Ok(objects.constraints[0].clone())
}

fn includes(
    written: &str,
    object: &str,
    namespace_object: &Value,
    generated: bool,
) -> Result<bool, String> {
    let object = &yaml(object);
    let namespace = object.at(&["metadata", "namespace"]).str();
    let constraint = load("{}", &format!("{{match: {written}}}")).unwrap();
    constraint.matcher.includes(&Matchable {
        object,
        namespace,
        namespace_object,
        generated,
    })
}

const POD: &str =
    "{apiVersion: v1, kind: Pod, metadata: {name: web-1, namespace: team-a, labels: {app: web}}}";
const NAMESPACE: &str =
    "{apiVersion: v1, kind: Namespace, metadata: {name: team-a, labels: {tier: prod}}}";
const OBJECTS: [(char, &str); 5] = [
    ('P', POD),
    (
        'D',
        "{apiVersion: apps/v1, kind: Deployment,
          metadata: {name: db, namespace: kube-system, labels: {app: db}}}",
    ),
    (
        'J',
        "{apiVersion: batch/v1, kind: Job, metadata: {generateName: web-, namespace: team-a}}",
    ),
    ('N', NAMESPACE),
    (
        'C',
        "{apiVersion: rbac.authorization.k8s.io/v1, kind: ClusterRole, metadata: {name: reader}}",
    ),
];

/// Each `spec.match` with the letters of the objects that it includes.
#[track_caller]
fn assert_includes(cases: &[(&str, &str)]) {
    let team = yaml(NAMESPACE);
    let system = yaml("{apiVersion: v1, kind: Namespace, metadata: {name: kube-system}}");
    for (written, wanted) in cases {
        let mut found = String::new();
        for (letter, object) in OBJECTS {
            let namespace = if letter == 'D' { &system } else { &team };
            if includes(written, object, namespace, false).unwrap() {
                found.push(letter);
            }
        }
        assert_eq!(found, *wanted, "{written}");
    }
}

#[test]
fn what_is_left_out_or_empty_matches_everything() {
    let empty = "{kinds: [], namespaces: null, name: '', scope: '', \
        labelSelector: {}, namespaceSelector: {}}";
    assert_includes(&[("null", "PDJNC"), ("{}", "PDJNC"), (empty, "PDJNC")]);
}

#[test]
fn kinds_are_alternatives_and_each_pairs_its_own_groups() {
    assert_includes(&[
        ("{kinds: [{apiGroups: [''], kinds: [Pod]}]}", "P"),
        ("{kinds: [{apiGroups: [''], kinds: ['*']}]}", "PN"),
        ("{kinds: [{apiGroups: [apps, batch]}]}", "DJ"),
        ("{kinds: [{kinds: [Job, Pod]}]}", "PJ"),
        ("{kinds: [{apiGroups: ['*'], kinds: ['*']}]}", "PDJNC"),
        (
            "{kinds: [{apiGroups: ['', apps], kinds: [Pod, Deployment, Job]}]}",
            "PD",
        ),
        (
            "{kinds: [{apiGroups: [''], kinds: [Pod]}, {apiGroups: [batch], kinds: [Job]}]}",
            "PJ",
        ),
        ("{kinds: [{apiGroups: [example.com], kinds: [Pod]}]}", ""),
        (
            "{kinds: [{apiGroups: [example.com], kinds: [Workload]}]}",
            "",
        ),
    ]);
}

#[test]
fn a_namespace_is_cluster_scoped() {
    assert_includes(&[
        ("{scope: Cluster}", "NC"),
        ("{scope: Namespaced}", "PDJ"),
        ("{scope: '*'}", "PDJNC"),
    ]);
}

#[test]
fn a_namespace_is_in_itself_and_other_cluster_scoped_objects_pass() {
    assert_includes(&[
        ("{namespaces: [team-a]}", "PJNC"),
        ("{namespaces: [team]}", "C"),
        ("{namespaces: ['kube-*']}", "DC"),
        ("{namespaces: ['*-a', other]}", "PJNC"),
        ("{namespaces: ['*e-s*']}", "DC"),
        ("{excludedNamespaces: ['team-*']}", "DC"),
        ("{excludedNamespaces: ['*']}", "C"),
        (
            "{namespaces: ['*'], excludedNamespaces: [kube-system]}",
            "PJNC",
        ),
    ]);
}

#[test]
fn only_a_glob_with_an_open_end_tries_the_generated_name() {
    assert_includes(&[
        ("{name: web-1}", "P"),
        ("{name: web-}", ""),
        ("{name: 'web*'}", "PJ"),
        ("{name: '*eb*'}", "PJ"),
        ("{name: '*-'}", ""),
        ("{name: '*er'}", "C"),
    ]);
}

#[test]
fn selectors_read_the_object_and_its_namespace() {
    assert_includes(&[
        ("{labelSelector: {matchLabels: {app: web}}}", "P"),
        (
            "{labelSelector: {matchExpressions: [{key: app, operator: Exists}]}}",
            "PD",
        ),
        (
            "{labelSelector: {matchExpressions: [{key: app, operator: NotIn, values: [web]}]}}",
            "DJNC",
        ),
        ("{namespaceSelector: {matchLabels: {tier: prod}}}", "PJNC"),
        (
            "{namespaceSelector: {matchExpressions: [{key: tier, operator: DoesNotExist}]}}",
            "DC",
        ),
        (
            "{namespaceSelector: {matchLabels: {kubernetes.io/metadata.name: kube-system}}}",
            "DC",
        ),
    ]);
}

#[test]
fn every_field_must_hold() {
    assert_includes(&[
        (
            "{scope: Namespaced, namespaces: [team-a], name: 'web*', \
             labelSelector: {matchLabels: {app: web}}}",
            "P",
        ),
        (
            "{scope: Cluster, labelSelector: {matchLabels: {app: web}}}",
            "",
        ),
    ]);
}

#[test]
fn an_unknown_namespace_is_an_error_only_where_it_decides() {
    fn unknown(written: &str) -> Result<bool, String> {
        includes(written, POD, &Value::Undefined, false)
    }

    assert!(
        unknown("{namespaceSelector: {matchLabels: {tier: prod}}}")
            .unwrap_err()
            .contains("Namespace team-a")
    );
    assert_eq!(
        unknown("{name: other, namespaceSelector: {matchLabels: {tier: prod}}}"),
        Ok(false)
    );
    assert_eq!(
        unknown("{namespaceSelector: {matchLabels: {kubernetes.io/metadata.name: team-a}}}"),
        Ok(true)
    );
}

#[test]
fn the_source_tells_written_objects_from_expanded_ones() {
    for (source, wanted) in [
        ("All", [true, true]),
        ("Original", [true, false]),
        ("Generated", [false, true]),
    ] {
        let written = format!("{{source: {source}}}");
        let found =
            [false, true].map(|generated| includes(&written, POD, &Value::Undefined, generated));
        assert_eq!(found, wanted.map(Ok), "{source}");
    }
}

#[test]
fn a_constraint_that_cannot_mean_what_it_says_is_refused_at_its_line() {
    for (spec, cause) in [
        ("{match: {kinds: [{kinds: [pods]}]}}", "write `Pod`"),
        (
            "{match: {kinds: [{apiGroups: [''], kinds: [Deployment]}]}}",
            "Deployment is in apiGroups [\"apps\"]",
        ),
        (
            "{match: {kinds: [{apiGroups: [apps/v1], kinds: [Deployment]}]}}",
            "write `apps`",
        ),
        (
            "{match: {kinds: [{apiGroups: [v1], kinds: [Pod]}]}}",
            "write `\"\"`",
        ),
        (
            "{match: {kinds: [{apiGroups: [core], kinds: [Pod]}]}}",
            "write `\"\"`",
        ),
        ("{match: {kinds: [Pod]}}", "spec.match.kinds[0]"),
        ("{match: {namespace: [a]}}", "unknown field `namespace`"),
        ("{match: {namespaces: ['a*b']}}", "either end"),
        ("{match: {scope: cluster}}", "`Cluster`"),
        (
            "{match: {labelSelector: {app: web}}}",
            "unknown field `app`",
        ),
        (
            "{match: {labelSelector: {matchExpressions: [{key: a, operator: In}]}}}",
            "need `values`",
        ),
        (
            "{match: {namespaceSelector: {matchExpressions: [{key: a, operator: Is}]}}}",
            "the operators are",
        ),
        ("{paramters: {}}", "did you mean `parameters`"),
        ("{enforcementAction: block}", "not `block`"),
        (
            "{enforcementAction: scoped}",
            "needs scopedEnforcementActions",
        ),
    ] {
        let refusal = load("{}", spec).unwrap_err();
        assert!(
            refusal.starts_with("c.yaml:2: K c: ") && refusal.contains(cause),
            "{spec}: {refusal}"
        );
    }
}

const SCHEMA: &str = "{type: object, properties: {most: {type: integer, default: 3, minimum: 1}, \
    mode: {type: string, enum: [lax, strict]}, \
    extra: {type: object, x-kubernetes-preserve-unknown-fields: true}, \
    labels: {type: array, items: {type: object, required: [key], \
    properties: {key: {type: string}, hard: {default: true}}}}}}";

#[test]
fn parameters_get_their_defaults_as_in_a_custom_resource() {
    for (spec, wanted) in [
        ("{}", "{}"),
        ("{parameters: {}}", "{most: 3}"),
        (
            "{parameters: {most: null, extra: {a: 1}}}",
            "{most: 3, extra: {a: 1}}",
        ),
        (
            "{parameters: {most: 9, labels: [{key: a}]}}",
            "{most: 9, labels: [{key: a, hard: true}]}",
        ),
    ] {
        assert_eq!(
            to_json(&load(SCHEMA, spec).unwrap().parameters),
            to_json(&yaml(wanted)),
            "{spec}"
        );
    }
}

#[test]
fn parameters_must_fit_the_schema() {
    for (parameters, cause) in [
        ("{most: '3'}", "spec.parameters.most must be an integer"),
        ("{most: 0}", "minimum of 1"),
        ("{mode: hard}", "must be one of"),
        (
            "{labels: [{}]}",
            "spec.parameters.labels[0].key is required",
        ),
        ("{lables: []}", "did you mean `labels`"),
    ] {
        let refusal = load(SCHEMA, &format!("{{parameters: {parameters}}}")).unwrap_err();
        assert!(refusal.contains(cause), "{refusal}");
    }
}

#[test]
fn scoped_actions_differ_by_mode() {
    let spec = "{enforcementAction: scoped, scopedEnforcementActions: [\
        {action: warn, enforcementPoints: [{name: audit.gatekeeper.sh}, \
        {name: validation.gatekeeper.sh}]}, \
        {action: deny, enforcementPoints: [{name: validation.gatekeeper.sh}]}]}";
    let constraint = load("{}", spec).unwrap();
    let actions = EnforcementPoint::ALL.map(|point| constraint.action(point));
    assert_eq!(actions, [None, Some(Action::Warn), Some(Action::Deny)]);
}
