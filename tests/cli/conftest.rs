//! Policies written for conftest. The end-to-end tests compare the same ones with conftest itself.

use serde_json::{Value, json};

use crate::support::{Project, Run};

fn run(arguments: &str) -> Run {
    Run::of(
        Project::new(&[])
            .command(arguments)
            .current_dir(concat!(env!("CARGO_MANIFEST_DIR"), "/testdata/conftest")),
    )
}

fn check(flags: &str) -> Value {
    run(&format!(
        "check --no-builtin -p policy -d data -o json manifests {flags}"
    ))
    .json()
}

fn each(list: &Value, key: &str) -> Vec<Value> {
    let mut values: Vec<Value> = list
        .as_array()
        .unwrap()
        .iter()
        .map(|item| item[key].clone())
        .collect();
    values.sort_by_key(Value::to_string);
    values
}

fn finding_with<'a>(report: &'a Value, key: &str, value: &str) -> &'a Value {
    let findings = report["findings"].as_array().unwrap();
    findings
        .iter()
        .find(|finding| finding[key] == value)
        .unwrap()
}

#[test]
fn packages_for_one_object_and_for_all_run_together() {
    let report = check("");
    let rules = [
        "main",
        "main",
        "main/replicas",
        "main/root",
        "team.scalars",
        "together",
    ];
    assert_eq!(each(&report["findings"], "rule"), rules);
    assert_eq!(
        each(&report["suppressed"], "message"),
        ["legacy may run as root"]
    );
    assert_eq!(
        each(&check("--package together,team.*")["findings"], "rule"),
        ["team.scalars", "together"]
    );
}

#[test]
fn a_result_keeps_its_other_keys_and_may_name_its_place() {
    let report = check("--package main");

    let metadata = json!({"details": {"most": 5}, "path": "spec.replicas", "ticket": 7});
    assert_eq!(
        finding_with(&report, "rule", "main/replicas")["metadata"],
        metadata
    );
    let placed = finding_with(&report, "severity", "warning");
    assert_eq!(
        placed["location"],
        json!({"file": "ports.md", "line": 3, "column": null})
    );
    assert_eq!(placed.get("metadata"), None);
}

#[test]
fn a_secret_stays_out_of_the_other_keys() {
    let policy = r#"package main
deny contains {"msg": "m", "details": input.stringData, "_loc": {"file": input.stringData.a}}"#;
    let secret = "{apiVersion: v1, kind: Secret, metadata: {name: s}, stringData: {a: hunter2}}";
    let run =
        Project::new(&[("p.rego", policy)]).pipe(secret, "check --no-builtin -p p.rego -o json -");
    assert_eq!(
        run.json()["findings"][0]["metadata"],
        json!({"details": {"a": "[redacted]"}})
    );
    assert!(!run.stdout.contains("hunter2"), "{run:?}");
}

#[test]
fn a_forgotten_data_folder_or_a_mistyped_package_is_an_error() {
    for (flags, cause) in [
        ("", "data.limits"),
        ("-d data --package mian", "did you mean `main`"),
    ] {
        let run = run(&format!(
            "check --no-builtin -p policy -o json manifests {flags}"
        ));
        assert!(
            run.status == 2 && run.errors().concat().contains(cause),
            "{run:?}"
        );
    }
}

#[test]
fn tests_parse_their_own_fixtures() {
    let run = run("test policy -d data");
    assert_eq!(
        (run.status, run.stdout.as_str()),
        (0, "3 passed, 0 failed\n")
    );
}

/// Checks a Pod and the Namespace `real` with a rule that reports each `name` that `body` binds.
fn check_names(body: &str, flags: &str) -> Run {
    let manifests = "{apiVersion: v1, kind: Pod, metadata: {name: p}}\n---\n\
                     {apiVersion: v1, kind: Namespace, metadata: {name: real}}";
    let policy = format!("package main\ndeny contains name if {{ input.kind == \"Pod\"; {body} }}");
    let mock = "package inventory\nnamespace := {\"mocked\": {}}";
    let data = "inventory: {cluster: {v1: {Namespace: {given: {}}}}}";
    let project = Project::new(&[
        ("p.rego", &policy),
        ("mock.rego", mock),
        ("data.yaml", data),
    ]);
    let arguments = format!("check --no-builtin -p p.rego -o json - {flags}");
    project.pipe(manifests, &arguments)
}

#[test]
fn a_policy_that_is_also_for_gatekeeper_finds_the_inventory_unless_it_brings_one() {
    let by_kind = "data.inventory.cluster.v1.Namespace[name]";
    let any_kind = "data.inventory.namespace[name]";
    for (body, flags, wanted) in [
        (by_kind, "", "real"),
        (by_kind, "-p mock.rego", "real"),
        (by_kind, "-d data.yaml", "given"),
        (any_kind, "-p mock.rego", "mocked"),
    ] {
        let run = check_names(body, flags);
        assert_eq!(
            each(&run.json()["findings"], "message"),
            [wanted],
            "{run:?}"
        );
    }
    let errors = check_names(any_kind, "").errors();
    assert!(errors[0].starts_with("p.rego:2 it does not say which kinds"));

    let tested = format!(
        "package main\ndeny contains name if {any_kind}\n\
         test_it if deny == {{\"a\"}} with data.inventory as {{\"namespace\": {{\"a\": 1}}}}"
    );
    assert_eq!(
        Project::new(&[("p.rego", &tested)]).run("test .").stdout,
        "1 passed, 0 failed\n"
    );
}
