//! The built-in rules are compiled with the binary, and still meet the user's Rego as if they were
//! compiled with it.

use crate::repository::ROOT;
use crate::support::Project;

const DAEMON_SET: &str = "apiVersion: apps/v1
kind: DaemonSet
metadata: {name: agent}
spec:
  selector: {matchLabels: {app: agent}}
  template:
    metadata: {labels: {app: agent}}
    spec:
      priorityClassName: system-node-critical
      containers: [{name: c, image: agent}]
";

fn rules_that_report(policy: &str) -> Vec<String> {
    let project = Project::new(&[("m.yaml", DAEMON_SET), ("p/own.rego", policy)]);
    let run = project.run("check m.yaml -p p -o json");
    assert_eq!(run.errors(), [""; 0]);
    let report = run.json();
    let findings = report["findings"].as_array().unwrap().iter();
    let mut rules = Vec::from_iter(findings.map(|it| it["rule"].as_str().unwrap().to_owned()));
    rules.sort();
    rules.dedup();
    rules
}

#[test]
fn they_find_the_same_when_a_package_of_the_users_has_them_compiled_again() {
    let project = Project::new(&[
        ("apart/own.rego", "package own\nunused := 1"),
        ("joint/own.rego", "package moorline.own\nunused := 1"),
    ]);
    let [apart, joint] = ["apart", "joint"].map(|policies| {
        let flags = "--pack hygiene --platform eks,windows -o json";
        let report = project.run(&format!(
            "check {ROOT}/testdata/cases -p {policies} {flags}"
        ));
        report.json()
    });
    assert!(apart["findings"].as_array().unwrap().len() > 100);
    for list in ["findings", "skipped", "errors"] {
        assert_eq!(apart[list], joint[list], "{list}");
    }
}

#[test]
fn a_users_rule_can_read_them_however_it_names_them() {
    for results in [
        "data.moorline.rules.daemonset_tolerations.deny",
        r#"data["moorline"]["rules"]["daemonset_tolerations"].deny"#,
        "data.moorline[_].daemonset_tolerations.deny",
        r#"data.moorline[concat("", ["ru", "les"])].daemonset_tolerations.deny"#,
        r#"[data.moorline["shared"].critical.declared(input)]"#,
    ] {
        let policy = format!("package own\ndeny contains \"too\" if count({results}) > 0");
        let rules = rules_that_report(&policy);
        assert_eq!(rules, ["daemonset-tolerations", "own"], "{results}");
    }
}

#[test]
fn a_users_package_replaces_the_one_of_its_name() {
    let silent = "package moorline.rules.daemonset_tolerations\ndeny := set()";
    assert_eq!(rules_that_report(silent), [""; 0]);
}
