//! Each rule is enforced as it is written, whatever else is loaded, and nothing passes in silence.

use serde_json::{Value, json};

use crate::support::{Project, Run};

pub const FAULTS: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/testdata/faults");

const POD: &str = "apiVersion: v1
kind: Pod
metadata: {name: p}
spec: {containers: [{name: c, image: 'web:latest'}]}
";
const DEPLOYMENT: &str = "apiVersion: apps/v1
kind: Deployment
metadata: {name: web}
spec: {template: {spec: {containers: [{name: c, image: web}]}}}
";

fn rule(package: &str, custom: &str, rego: &str) -> String {
    format!("# METADATA\n# custom: {custom}\npackage {package}\nimport data.moorline.lib\n{rego}\n")
}

fn check(policies: &[&str], manifest: &str) -> Run {
    let project = Project::new(&[("m.yaml", manifest)]);
    for (index, policy) in policies.iter().enumerate() {
        project.write(&format!("p/{index}.rego"), policy);
    }
    project.run("check --no-builtin -p p -o json m.yaml")
}

fn check_fault(flags: &str) -> Run {
    let project = Project::new(&[("m.yaml", POD)]);
    project.run(&format!(
        "check m.yaml --no-builtin -o json -p {FAULTS}/{flags}"
    ))
}

/// One field of each item of a list in a JSON report.
fn column(run: &Run, list: &str, field: &str) -> Vec<Value> {
    let report = run.json();
    let items = report[list].as_array().unwrap().iter();
    items.map(|item| item[field].clone()).collect()
}

fn messages(run: &Run) -> Vec<Value> {
    column(run, "findings", "message")
}

fn notices(run: &Run) -> String {
    run.json()["notices"].to_string()
}

fn owned(kind: &str, name: &str, owner_kind: &str, owner: &str) -> Value {
    let pod = json!({"containers": [{"name": "c", "image": "web"}]});
    let is_pod = kind == "Pod";
    json!({
        "apiVersion": if is_pod { "v1" } else { "apps/v1" },
        "kind": kind,
        "metadata": {"name": name, "ownerReferences": [
            {"apiVersion": "apps/v1", "kind": owner_kind, "name": owner, "controller": true},
        ]},
        "spec": if is_pod { pod } else { json!({"template": {"spec": pod}}) },
    })
}

#[test]
fn a_parameter_in_a_shared_helper_is_that_of_the_rule_which_asks() {
    let run = check_fault("rules/shared-parameter");
    assert_eq!(column(&run, "findings", "rule"), ["large", "small"]);
    assert_eq!(messages(&run), ["at most 9", "at most 1"]);
}

#[test]
fn a_rule_sees_the_fields_that_it_declares_whatever_its_package_is_called() {
    let shows_image = r#"deny contains image if {
        some workload in lib.objects("Workload", {})
        image := object.get(workload.spec.template.spec.containers[0], "image", "trimmed")
    }"#;
    let whole = rule(
        "moorline.rules.mine",
        "{id: a, inventory: [Workload]}",
        shows_image,
    );
    let trimmed = rule(
        "b",
        "{inventory: [Workload], inventory_fields: placement}",
        shows_image,
    );
    assert_eq!(messages(&check(&[&whole], DEPLOYMENT)), ["web"]);
    assert_eq!(
        messages(&check(&[&whole, &trimmed], DEPLOYMENT)),
        ["web", "trimmed"]
    );
}

#[test]
fn a_boolean_deny_that_is_not_run_does_not_stop_the_load() {
    for flags in ["--package main", ""] {
        let run = check_fault(&format!("rules/boolean-helper {flags}"));
        assert_eq!(messages(&run), ["floating tag"], "{run:?}");
    }
    let project = Project::new(&[
        ("m.yaml", POD),
        (
            "p/main.rego",
            "package main\ndeny contains \"no\" if input.kind",
        ),
        (
            "p/other.rego",
            "package other\ndeny if input.kind\ndenyAll contains 1",
        ),
    ]);
    assert_eq!(project.run("check m.yaml -p p --package main").status, 1);
    assert_eq!(project.run("check m.yaml -p p").status, 2);
}

#[test]
fn a_misspelt_kind_is_named() {
    let certificate = "{apiVersion: cert-manager.io/v1, kind: Certificate, metadata: {name: c}}";
    for (custom, manifest, hint) in [
        ("{kinds: [Deploymnet]}", POD, "`Deployment`"),
        ("{kinds: [Deployment.app]}", POD, "`Deployment.apps`"),
        ("{inventory: [ConfigMpa]}", POD, "`ConfigMap`"),
        ("{kinds: [Certifcate]}", certificate, "`Certificate`"),
    ] {
        let run = check(
            &[&rule("r", custom, "deny contains \"no\" if false")],
            manifest,
        );
        assert!(
            notices(&run).contains(&format!("did you mean {hint}")),
            "{run:?}"
        );
        assert_eq!(run.status, 0);
    }
    let right = rule(
        "r",
        "{kinds: [Certificate, Pod]}",
        "deny contains \"no\" if false",
    );
    assert_eq!(notices(&check(&[&right], certificate)), "[]");
}

#[test]
fn a_misspelt_enforcement_point_is_refused_at_its_line() {
    let errors = check_fault("gatekeeper/mistyped-point.yaml").errors();
    let cause = "mistyped-point.yaml:32 Owner owner: `validation.gatekeeper.io` is no enforcement";
    assert!(errors.len() == 1 && errors[0].contains(cause), "{errors:?}");
}

#[test]
fn a_workloads_path_that_leads_to_no_template_is_named_once() {
    let app = "{apiVersion: a.example/v1, kind: App, metadata: {name: a}, spec: {pod: {spec: {}}}}";
    let project = Project::new(&[("m.yaml", &format!("{app}\n---\n{app}"))]);
    for (path, count) in [("spec.template", 1), ("spec.pod", 0)] {
        let config = format!("version: 1\nworkloads:\n- {{kind: App, template: {path}}}\n");
        project.write("moorline.yaml", config);
        let notices = notices(&project.run("check m.yaml -o json"));
        let named = notices.matches("moorline.yaml:3: an object of kind App has no pod template");
        assert_eq!(named.count(), count, "{notices}");
    }
}

#[test]
fn a_bare_gatekeeper_source_is_refused_even_if_it_hands_input_to_a_function() {
    let source = r#"package k8slabels
violation[{"msg": "no owner"}] { lacks(input, input.parameters.label) }
lacks(request, label) { request.review.object; not request.review.object.metadata.labels[label] }"#;
    let errors = check(&[source], POD).errors();
    assert!(
        errors.len() == 1 && errors[0].contains("load its template"),
        "{errors:?}"
    );
}

#[test]
fn an_owned_object_is_judged_unless_its_owner_is() {
    let policy = rule(
        "r",
        "{kinds: [Workload]}",
        "deny contains input.metadata.name",
    );
    let pod = owned("Pod", "pod", "ReplicaSet", "set");
    let set = owned("ReplicaSet", "set", "Deployment", "web");
    let own_owner = owned("ReplicaSet", "set", "ReplicaSet", "set");
    for (manifest, judged) in [
        (format!("{pod}"), "pod"),
        (format!("{pod}\n---\n{set}"), "set"),
        (format!("{pod}\n---\n{set}\n---\n{DEPLOYMENT}"), "web"),
        (format!("{pod}\n---\n{own_owner}"), "set"),
    ] {
        assert_eq!(
            messages(&check(&[&policy], &manifest)),
            [judged],
            "{manifest}"
        );
    }
}

#[test]
fn an_object_that_is_taken_for_a_patch_is_named_as_skipped() {
    let patch = "apiVersion: apps/v1
kind: DaemonSet
metadata: {name: cni}
spec: {template: {spec: {priorityClassName: system-node-critical}}}";
    let run = Project::new(&[("m.yaml", patch)]).run("check m.yaml -o json");
    let reasons = Value::from(column(&run, "skipped", "reason")).to_string();
    assert!(
        reasons.contains("DaemonSet cni is taken for a patch"),
        "{run:?}"
    );
}

#[test]
fn a_rule_that_requires_nodes_gets_them_with_no_other_rule_loaded() {
    let policy = rule(
        "r",
        "{requires: nodes, kinds: [Pod]}",
        "deny contains \"ran\"",
    );
    let manifest = format!("{POD}---\n{{apiVersion: v1, kind: Node, metadata: {{name: n1}}}}");
    assert_eq!(messages(&check(&[&policy], &manifest)), ["ran"]);
}

#[test]
fn a_baseline_of_a_large_secret_from_an_earlier_release_still_holds() {
    // That release gave every finding on such a Secret this one fingerprint.
    let baseline = r#"{"version": 1, "findings": [{"object": "Secret s", "rule": "sec",
        "severity": "error", "fingerprint": "7bf2c41ed751e17e909bde1a3021f556"}]}"#;
    let secret = json!({
        "apiVersion": "v1", "kind": "Secret", "metadata": {"name": "s"},
        "stringData": {"key": "x".repeat(300_000)},
    });
    let project = Project::new(&[("m.yaml", &secret.to_string()), ("b.json", baseline)]);
    let command = format!("check m.yaml -o json -p {FAULTS}/rules/secret-labels.rego");
    let wanted = ["label owner is required", "label team is required"];
    assert_eq!(messages(&project.run(&command)), wanted);
    let run = project.run(&format!("{command} --baseline b.json"));
    assert_eq!(column(&run, "suppressed", "message"), wanted);
    assert!(!notices(&run).contains("stale"), "{run:?}");
}

#[test]
fn debug_says_which_rules_were_chosen_and_why() {
    let project = Project::new(&[
        ("m.yaml", POD),
        (
            "p/a.rego",
            &rule("a", "{kinds: [Pod]}", "deny contains \"no\""),
        ),
        (
            "p/b.rego",
            &rule("b", "{kinds: [Job]}", "deny contains \"no\""),
        ),
        ("p/c.rego", &rule("c", "{}", "deny contains \"no\"")),
        ("moorline.yaml", "version: 1\nrules: {c: off}"),
    ]);
    assert_eq!(project.run("check m.yaml -p p --no-builtin").stderr, "");
    let log = project.run("check m.yaml -p p --no-builtin --debug").stderr;
    for line in [
        r#"object="Pod p" point=Check}: rule chosen rule="a""#,
        r#"rule not chosen rule="b" reason="it is for other kinds""#,
        r#"rule left out rule="c" reason="the configuration turns it off""#,
    ] {
        assert!(log.contains(line), "{line}\n{log}");
    }
}
