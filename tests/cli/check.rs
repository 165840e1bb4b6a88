//! Reports, their destinations and the exit status.

use serde_json::{Value, json};

use crate::support::{Project, Run};

pub const CHECK: &str = "check --no-builtin -p policy";

const POLICY: &str = r#"# METADATA
# custom:
#   id: pinned
#   kinds: [Pod]
package pinned

deny contains {
	"msg": sprintf("%s is not pinned", [container.name]),
	"path": ["spec", "containers", index, "image"],
} if {
	some index, container in input.spec.containers
	endswith(container.image, ":latest")
}

warn contains "runs on the host network" if input.spec.hostNetwork
"#;

pub fn pod(name: &str, tag: &str) -> String {
    format!(
        "\
apiVersion: v1
kind: Pod
metadata:
  name: {name}
spec:
  containers:
  - name: app
    image: app:{tag}
"
    )
}

/// The files, beside a rule that refuses `:latest` and warns of the host network.
pub fn project(files: &[(&str, &str)]) -> Project {
    Project::new(&[&[("policy/pinned.rego", POLICY)], files].concat())
}

fn check_as_json(project: &Project, paths: &str) -> Run {
    project.run(&format!("{CHECK} -o json {paths}"))
}

#[test]
fn the_exit_status_follows_fail_on_and_errors_win() {
    let warned = pod("warned", "1") + "  hostNetwork: true\n";
    let project = project(&[
        ("good.yaml", &pod("a", "1")),
        ("warned.yaml", &warned),
        ("bad.yaml", &pod("b", "latest")),
    ]);
    for (arguments, status) in [
        ("good.yaml --fail-on warning", 0),
        ("warned.yaml", 0),
        ("warned.yaml --fail-on warning", 1),
        ("bad.yaml", 1),
        ("", 1),
        ("bad.yaml --fail-on never", 0),
        ("bad.yaml missing.yaml", 2),
        ("missing.yaml good.yaml --fail-on never", 2),
    ] {
        assert_eq!(
            project.run(&format!("{CHECK} {arguments}")).status,
            status,
            "{arguments}"
        );
    }
}

#[test]
fn json_keeps_its_contract() {
    let project = project(&[("a.yaml", &pod("web", "latest")), ("ci.yml", "jobs: {}\n")]);
    let mut report = project.run(&format!("{CHECK} -o json")).json();
    let fingerprint = report["findings"][0]["fingerprint"].take();
    assert_eq!(fingerprint.as_str().unwrap().len(), 32);
    let finding = json!({
        "rule": "pinned", "severity": "error", "message": "app is not pinned", "fingerprint": null,
        "object": {"apiVersion": "v1", "kind": "Pod", "namespace": null, "name": "web"},
        "path": ["spec", "containers", 0, "image"],
        "location": {"file": "a.yaml", "line": 8, "column": 5},
    });
    let summary = json!({
        "objects": 1, "files": 1, "rules": 1, "errors": 1, "warnings": 0,
        "suppressed": 0, "skipped": 1, "runErrors": 0,
    });
    let skipped = json!([{"file": "ci.yml", "reason": "not a Kubernetes manifest"}]);
    let expected = json!({
        "version": 1, "findings": [finding], "suppressed": [], "skipped": skipped,
        "errors": [], "notices": [], "summary": summary,
    });
    assert_eq!(report, expected);
}

#[test]
fn text_shows_the_line_the_remedies_and_what_was_skipped() {
    let policy = r#"package spot
deny contains {
	"msg": "cannot run on spot nodes",
	"path": ["spec", "tolerations"],
	"help": "Tolerate the taint.",
	"fix": [
		{"op": "append", "path": ["spec", "tolerations"], "value": spot},
		{"op": "append", "path": ["spec", "tolerations"], "value": {"key": "y"}},
	],
}
warn contains {"msg": "has no class", "path": ["metadata", "name"], "choices": [
	{"title": "give it one", "fix": [set_class]},
	{"title": "drop it", "fix": [{"op": "remove", "path": ["spec"]}]},
]}
spot := {"key": "spot", "operator": "Exists"}
set_class := {"op": "set", "path": ["spec", "priorityClassName"], "value": "low"}
"#;
    let files = [
        ("policy/p.rego", policy),
        ("a.yaml", &pod("web # ours", "1")),
        ("ci.yml", "jobs: {}\n"),
    ];
    let expected = "\
warning[spot]: has no class
 --> a.yaml:4:3
  |
4 |   name: web # ours
  |   ^^^^^^^^^ Pod web
  |
  = either: give it one
            set in spec:
              priorityClassName: low
  = or: drop it
        remove spec

error[spot]: cannot run on spot nodes
 --> a.yaml:5:1
  |
5 | spec:
  | ^^^^^ Pod web has no `tolerations` here
  |
  = help: Tolerate the taint.
  = fix: add to spec.tolerations:
           - key: spot
             operator: Exists
           - key: \"y\"

skipped 1 file (ci.yml): not a Kubernetes manifest
Checked 1 object in 1 file with 1 rule: 1 error, 1 warning.
";
    assert_eq!(Project::new(&files).run(CHECK).stdout, expected);
}

#[test]
fn the_order_of_arguments_changes_nothing() {
    let project = project(&[
        ("a.yaml", &pod("z", "latest")),
        ("b.yaml", &pod("m", "latest")),
    ]);

    assert_eq!(
        check_as_json(&project, "b.yaml a.yaml").findings(),
        ["a.yaml:8 pinned z", "b.yaml:8 pinned m"]
    );
    assert_eq!(
        check_as_json(&project, "b.yaml ./a.yaml .").stdout,
        check_as_json(&project, "a.yaml b.yaml").stdout
    );
}

#[test]
fn colour_is_for_terminals() {
    let project = project(&[("a.yaml", &pod("web", "latest"))]);
    for (variables, is_coloured) in [
        (vec![], false),
        (vec!["CLICOLOR_FORCE"], true),
        (vec!["CLICOLOR_FORCE", "NO_COLOR"], false),
    ] {
        let mut command = project.command(CHECK);
        command.envs(variables.iter().map(|name| (name, "1")));
        let run = Run::of(&mut command);
        assert_eq!(run.stdout.contains('\u{1b}'), is_coloured, "{variables:?}");
    }
}

#[test]
fn users_text_cannot_steer_the_terminal() {
    let hostile = r#""x\n::error::\e[2J\u202e""#;
    let manifest =
        pod(hostile, "latest # \u{202e}").replace("name: app", &format!("name: {hostile}"));
    let run = project(&[("a.yaml", &manifest)]).run(CHECK);
    assert!(
        run.stdout
            .contains(r"x\n::error::\u{1b}[2J\u{202e} is not pinned"),
        "{run:?}"
    );
    assert!(
        !run.stdout.contains(['\u{1b}', '\u{202e}']) && !run.stdout.contains("\n::"),
        "{run:?}"
    );
}

#[test]
fn no_line_of_a_secret_is_shown() {
    let secret =
        "{apiVersion: v1, kind: Secret, metadata: {name: db}, stringData: {password: hunter2}}";
    let list =
        format!("{{apiVersion: v1, kind: List, items: [{{apiVersion: v1, kind: Pod}}, {secret}]}}");
    let files = [
        ("policy/p.rego", "package p\ndeny contains \"no\"\n"),
        ("a.yaml", secret),
        ("b.yaml", &list),
    ];
    let run = Project::new(&files).run(CHECK);
    assert_eq!(run.stdout.matches("error[p]").count(), 3, "{run:?}");
    assert!(
        run.stdout.contains("a.yaml:1:1") && !run.stdout.contains("hunter2"),
        "{run:?}"
    );
}

#[test]
fn one_run_writes_several_reports_and_load_errors_reach_them_all() {
    let project = project(&[
        ("a.yaml", &pod("web", "1")),
        ("policy/broken.rego", "package broken\n\ndeny contains if {"),
    ]);
    let run = project.run(&format!("{CHECK} -o text -o json=report.json"));
    let saved: Value =
        serde_json::from_slice(&std::fs::read(project.path("report.json")).unwrap()).unwrap();
    assert_eq!(
        (run.status, &saved["errors"][0]["file"]),
        (2, &json!("policy/broken.rego"))
    );
    assert!(
        run.stdout.contains("policy/broken.rego") && run.stderr.is_empty(),
        "{run:?}"
    );
    assert!(
        project
            .run(&format!("{CHECK} -o json"))
            .stderr
            .contains("policy/broken.rego")
    );
}

#[test]
fn a_report_that_cannot_be_written_is_no_pass() {
    let project = project(&[("a.yaml", &pod("web", "1"))]);
    let run = project.run(&format!("{CHECK} -o json=nowhere/report.json -o text"));
    assert!(
        run.status == 2
            && run.stderr.contains("nowhere/report.json")
            && run.stdout.contains("Checked"),
        "{run:?}"
    );
    let (reader, writer) = std::io::pipe().unwrap();
    drop(reader);
    assert_eq!(Run::of(project.command(CHECK).stdout(writer)).status, 2);
}

fn pod_on_pool_b(name: &str) -> String {
    pod(name, "1") + "  nodeSelector: {pool: b}\n"
}

#[test]
fn inventory_is_consulted_and_not_judged() {
    let node = "apiVersion: v1\nkind: Node\nmetadata: {name: n1, labels: {pool: a}}\n";

    let project = Project::new(&[
        (
            "cluster/all.yaml",
            &format!("{node}---\n{}", pod_on_pool_b("live")),
        ),
        ("a.yaml", &pod_on_pool_b("web")),
    ]);
    let run = project.run("check --rule unschedulable -o json a.yaml");
    assert_eq!(run.findings(), [""; 0]);
    let run = project.run("check --rule unschedulable -o json . --inventory cluster");
    assert_eq!(run.findings(), ["a.yaml:9 unschedulable web"]);
    project.write("empty.yaml", "");
    let run = project.run("check a.yaml --inventory empty.yaml -o json");
    assert_eq!(
        run.errors(),
        ["empty.yaml this inventory holds no Kubernetes objects"]
    );
}

#[test]
fn a_definitions_rule_that_runs_out_of_time_is_an_error() {
    let definition = "apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata: {name: tables.example.com}
spec:
  group: example.com
  names: {kind: Table, plural: tables}
  scope: Namespaced
  versions:
  - name: v1
    served: true
    storage: true
    schema:
      openAPIV3Schema:
        type: object
        properties:
          rows:
            type: array
            items: {type: integer}
            x-kubernetes-validations: [{rule: 'self.all(a, self.all(b, a + b >= 0))'}]
";
    let rows = Vec::from_iter(0..300);
    let table =
        format!("apiVersion: example.com/v1\nkind: Table\nmetadata: {{name: t}}\nrows: {rows:?}");
    let project = Project::new(&[("crd.yaml", definition), ("table.yaml", &table)]);
    let run = project.run(
        "check table.yaml --inventory crd.yaml --rule invalid-object --eval-timeout 1ms -o json",
    );
    assert_eq!(run.status, 2, "{run:?}");
    assert!(run.errors()[0].contains("time limit"), "{run:?}");
}
