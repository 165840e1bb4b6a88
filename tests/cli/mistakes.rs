//! What newcomers get wrong is named, where it would otherwise look like a pass.

use crate::support::Project;

const POD: &str = "apiVersion: v1
kind: Pod
metadata: {name: web}
spec:
  containers: [{name: app, image: 'app:1'}]
  nodeSelector: {pool: web}
";
const RULE: &str = "package main\ndeny contains \"no\" if input.kind == \"Job\"";

#[test]
fn each_likely_mistake_gets_a_notice() {
    let misspelt = "# METADATA\n# custom: {id: own}\npackage own\ndenny contains \"no\"";
    let for_opa = "package main\ndeny contains \"no\" if input.request.object.spec.hostPID";
    let node = "apiVersion: v1\nkind: Node\nmetadata: {name: n}";
    for (file, text, flags, notice) in [
        ("p.rego", misspelt, "-p p.rego", "package own is not run"),
        ("p.rego", for_opa, "-p p.rego", "reads input.request.object"),
        ("p.rego", RULE, "-p p.rego -n main", "use --package"),
        ("moorline.yml", "version: 1", "", "moorline.yml is not read"),
        (
            "vendor/node.yaml",
            node,
            "",
            "the Nodes in vendor/node.yaml",
        ),
    ] {
        let project = Project::new(&[("pod.yaml", POD), (file, text)]);
        let notices = project.run(&format!("check . -o json {flags}")).notices();
        assert!(notices.concat().contains(notice), "{notice}: {notices:?}");
    }
}

#[test]
fn a_misnamed_configuration_is_named_by_commands_without_a_report_too() {
    let project = Project::new(&[("moorline.yml", "version: 1")]);
    let run = project.run("rules");
    assert!(
        run.stderr.contains("moorline.yml is not read"),
        "{}",
        run.stderr
    );
}

#[test]
fn a_misspelt_expectation_is_an_error() {
    let cases = format!("# never: main Pod/web\n# wants: main Pod/web\n{POD}");
    let project = Project::new(&[("p/rule.rego", RULE), ("p/cases.yaml", &cases)]);
    let run = project.run("test p");
    assert_eq!(run.status, 2, "{run:?}");
    assert!(format!("{run:?}").contains("cases.yaml:2"), "{run:?}");
}

#[test]
fn an_empty_image_is_refused() {
    let run = Project::new(&[]).run("install --image=");
    assert_eq!((run.status, run.stdout.as_str()), (2, ""));
}
