//! `--server-defaults`: which rules get the object as admission would see it.

use crate::support::Project;

const POD: &str = "apiVersion: v1
kind: Pod
metadata: {name: web}
spec: {containers: [{name: c, image: web}]}
---
apiVersion: v1
kind: LimitRange
metadata: {name: range}
spec: {limits: [{type: Container, default: {cpu: 0.5}}]}
";
const PACKAGE: &str = "package main
deny contains input.spec.containers[0].resources.limits.cpu
";
const COMBINED: &str = "package main
deny contains input[_].contents.spec.containers[0].resources.limits.cpu
";
const TEMPLATE: &str = r#"apiVersion: templates.gatekeeper.sh/v1
kind: ConstraintTemplate
metadata: {name: limits}
spec:
  crd: {spec: {names: {kind: Limits}}}
  targets:
  - target: admission.k8s.gatekeeper.sh
    rego: |
      package limits
      violation[{"msg": msg}] { msg := input.review.object.spec.containers[0].resources.limits.cpu }
---
apiVersion: constraints.gatekeeper.sh/v1beta1
kind: Limits
metadata: {name: limits}
"#;

fn messages(project: &Project, flags: &str) -> Vec<serde_json::Value> {
    let run = project.run(&format!("check pod.yaml --no-builtin -o json {flags}"));
    assert_eq!(run.errors(), [""; 0]);
    let report = run.json();
    let findings = report["findings"].as_array().unwrap().iter();
    findings.map(|it| it["message"].clone()).collect()
}

#[test]
fn every_kind_of_rego_gets_the_defaults_only_when_asked() {
    let project = Project::new(&[
        ("pod.yaml", POD),
        ("package.rego", PACKAGE),
        ("combined.rego", COMBINED),
        ("template.yaml", TEMPLATE),
        ("asks.yaml", "version: 1\nserverDefaults: true\n"),
    ]);
    for policy in ["package.rego", "combined.rego --combine", "template.yaml"] {
        assert_eq!(messages(&project, &format!("-p {policy}")), [""; 0]);
        for asking in ["--server-defaults", "--config asks.yaml"] {
            let flags = format!("-p {policy} {asking}");
            assert_eq!(messages(&project, &flags), ["500m"], "{flags}");
        }
    }
}

#[test]
fn the_built_in_rules_still_judge_the_file() {
    let project = Project::new(&[("package.rego", PACKAGE)]);
    let cases = concat!(env!("CARGO_MANIFEST_DIR"), "/testdata/cases/rules");
    let bare = project.run(&format!("check {cases} -o json"));
    let with_flag = project.run(&format!("check {cases} -o json --server-defaults"));
    assert_eq!(bare.status, 1);
    assert_eq!(with_flag.stdout, bare.stdout);
}

#[test]
fn the_webhook_watches_nothing_more_for_it() {
    let project = Project::new(&[("package.rego", PACKAGE)]);
    let bare = project.run("install -p package.rego --no-builtin");
    let with_flag = project.run("install -p package.rego --no-builtin --server-defaults");
    assert_eq!(bare.status, 0, "{bare:?}");
    assert_eq!(with_flag.stdout, bare.stdout);
}
