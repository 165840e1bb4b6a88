//! ConstraintTemplates, Constraints and Suites.

use serde_json::json;

use crate::support::{Project, Run};

const OWNER: &str = include_str!("../../testdata/gatekeeper/owner.yaml");
const ALIAS: &str = include_str!("../../testdata/gatekeeper/alias.yaml");
const PROD: &str =
    "{apiVersion: v1, kind: Namespace, metadata: {name: default, labels: {tier: prod}}}";
const POD: &str = "{apiVersion: v1, kind: Pod, metadata: {name: p, namespace: team}}";
const ALWAYS: &str = r#"violation[{"msg": input.review.name}] { true }"#;
const EXPANSION: &str = "apiVersion: expansion.gatekeeper.sh/v1beta1
kind: ExpansionTemplate
metadata: {name: pods}
spec:
  applyTo: [{groups: [apps], versions: [v1], kinds: [Deployment]}]
  templateSource: spec.template
  generatedGVK: {version: v1, kind: Pod}
";

fn service(name: &str) -> String {
    format!(
        "apiVersion: v1\nkind: Service\nmetadata: {{name: {name}}}
spec: {{externalName: example.com}}\n"
    )
}

/// The Rego is on line 10.
fn template(rego: &str) -> String {
    format!(
        "apiVersion: templates.gatekeeper.sh/v1\nkind: ConstraintTemplate
metadata: {{name: k}}
spec:
  crd: {{spec: {{names: {{kind: K}}}}}}
  targets:
  - target: admission.k8s.gatekeeper.sh
    rego: |
      package k
      {rego}\n"
    )
}

fn constraint(spec: &str) -> String {
    format!(
        "apiVersion: constraints.gatekeeper.sh/v1beta1\nkind: K
metadata: {{name: c}}
spec: {spec}\n"
    )
}

fn check(policies: &[&str], manifests: &[&str]) -> Run {
    Project::new(&[
        ("p/all.yaml", &policies.join("---\n")),
        ("m.yaml", &manifests.join("\n---\n")),
    ])
    .run("check --no-builtin -p p -o json m.yaml")
}

fn messages(run: &Run) -> Vec<String> {
    assert_eq!(run.errors(), [""; 0]);
    let report = run.json();
    report["findings"]
        .as_array()
        .unwrap()
        .iter()
        .map(message)
        .collect()
}

fn message(finding: &serde_json::Value) -> String {
    let parts = ["severity", "rule", "message"].map(|key| finding[key].as_str().unwrap());
    parts.join(" ")
}

fn list_item(document: &str) -> String {
    format!("- {}\n", document.trim_end().replace('\n', "\n  "))
}

fn config(spec: &str) -> String {
    format!("apiVersion: config.gatekeeper.sh/v1alpha1\nkind: Config\nspec: {spec}\n")
}

#[test]
fn templates_keep_their_own_libs_and_see_defaults_and_the_inventory() {
    let run = check(
        &[OWNER, ALIAS],
        &[&service("a"), &service("b, labels: {owner: x}"), PROD],
    );
    let wanted = [
        "error has-owner default/a needs the label owner",
        "warning one-alias b is an alias of the same host",
        "warning one-alias a is an alias of the same host",
    ];
    assert_eq!(
        (run.status, messages(&run)),
        (1, wanted.map(String::from).into())
    );
    assert_eq!(
        run.json()["findings"][0]["metadata"],
        json!({"details": {"label": "owner"}})
    );
}

#[test]
fn a_file_with_crlf_or_exported_as_a_list_is_the_same_policy() {
    let list = format!(
        "apiVersion: v1\nkind: List\nitems:\n{}",
        OWNER.split("---\n").map(list_item).collect::<String>()
    );
    for policy in [list, format!("\u{feff}{}", OWNER.replace('\n', "\r\n"))] {
        let run = check(&[&policy], &[&service("a"), PROD]);
        assert_eq!(
            messages(&run),
            ["error has-owner default/a needs the label owner"]
        );
    }
}

#[test]
fn a_namespace_that_a_selector_needs_must_be_known() {
    let run = check(&[OWNER], &[&service("a")]);
    assert!(
        run.status == 2 && run.errors()[0].contains("Namespace default"),
        "{run:?}"
    );
}

#[test]
fn a_dry_run_and_an_action_for_another_mode_fail_nothing_and_are_counted() {
    let run = check(
        &[
            &template(ALWAYS),
            &constraint("{enforcementAction: dryrun}"),
        ],
        &[POD],
    );
    assert_eq!(
        (run.status, &run.json()["suppressed"][0]["by"]),
        (0, &json!("dryrun"))
    );
    let scoped = "{enforcementAction: scoped, scopedEnforcementActions: \
        [{action: deny, enforcementPoints: [{name: audit.gatekeeper.sh}]}]}";
    let run = check(&[&template(ALWAYS), &constraint(scoped)], &[POD]);
    assert_eq!(
        (run.status, &run.json()["skipped"][0]["rule"]),
        (0, &json!("c"))
    );
}

#[test]
fn a_config_excludes_namespaces_and_says_what_is_synced() {
    let excluding = config("{match: [{excludedNamespaces: ['te*'], processes: ['*']}]}");
    let run = check(
        &[&template(ALWAYS), &constraint("{}"), &excluding],
        &[POD, &service("a")],
    );
    assert_eq!(messages(&run), ["error c a"]);

    let any_kind = template(r#"violation[{"msg": kind}] { data.inventory.namespace[_][_][kind] }"#);
    let pods = constraint("{match: {kinds: [{kinds: [Pod]}]}}");
    assert!(check(&[&any_kind, &pods], &[POD]).errors()[0].contains("does not say which kinds"));
    let syncing = config("{sync: {syncOnly: [{group: '', version: v1, kind: Service}]}}");
    assert_eq!(
        messages(&check(&[&any_kind, &pods, &syncing], &[POD, &service("a")])),
        ["error c Service"]
    );
}

#[test]
fn a_kind_that_is_synced_by_version_is_listed_once() {
    let rego = r#"violation[{"msg": "m"}] { data.inventory.namespace[_][_].Ingress[_] }"#;
    let sync = "{sync: {syncOnly: [{group: networking.k8s.io, version: v1, kind: Ingress}]}}";
    let policies = [template(rego), constraint("{}"), config(sync)].join("---\n");
    let run = Project::new(&[("p.yaml", &policies)]).run("rules --no-builtin -p p.yaml -o json");
    assert_eq!(run.json()["rules"][0]["inventory"], json!(["Ingress"]));
}

#[test]
fn a_pod_constraint_reaches_a_deployment_only_through_an_expansion() {
    let deployment = "apiVersion: apps/v1\nkind: Deployment\nmetadata: {name: web}
spec:
  template: {spec: {}}";
    let template = template(ALWAYS);
    let pods = constraint("{match: {kinds: [{kinds: [Pod]}]}}");
    assert_eq!(
        messages(&check(&[&template, &pods], &[deployment])),
        [""; 0]
    );
    let run = check(&[&template, &pods, EXPANSION], &[deployment]);
    assert_eq!(messages(&run), ["error c [Implied by pods] web-pod"]);
    assert_eq!(run.findings(), ["m.yaml:5 c web"]);
}

#[test]
fn a_broken_template_is_refused_at_its_line_in_the_yaml() {
    let cel = template("").replace(
        "rego: |\n      package k",
        "code: [{engine: K8sNativeValidation, source: {}}]",
    );
    for (template, line, cause) in [
        (cel, 8, "ConstraintTemplate k: it has no `validations`"),
        (
            template(r#"violation[{"msg": "m"}] { startwith("a", "b") }"#),
            10,
            "startwith",
        ),
        (
            template(r#"violation[{"msg": "m"}] { http.send({}) }"#),
            10,
            "http.send",
        ),
        (
            template(r#"violation[{"msg": "m"}] { external_data({}) }"#),
            10,
            "external_data",
        ),
        (
            template(r#"violation[{"message": "m"}] { true }"#),
            10,
            "`msg`",
        ),
        (
            template(r#"deny[{"msg": "m"}] { true }"#),
            9,
            "no `violation` rule",
        ),
        (
            template(ALWAYS).replace("kind: K}", "kind: Other}"),
            13,
            "no ConstraintTemplate defines its kind",
        ),
    ] {
        let run = check(&[&template, &constraint("{}")], &[POD]);
        let error = &run.errors()[0];
        assert!(
            run.status == 2
                && error.starts_with(&format!("p/all.yaml:{line} "))
                && error.contains(cause),
            "{error}"
        );
    }
}

#[test]
fn templates_without_constraints_check_nothing_and_say_so() {
    let run = check(&[&template(ALWAYS)], &[POD]);
    assert!(
        run.status == 2 && run.errors()[0].contains("Constraint"),
        "{run:?}"
    );
}

#[test]
fn the_configuration_knows_a_constraint_by_its_name() {
    let config = "version: 1\nbuiltin: false\npolicies: [p.yaml]
rules: {has-owner: {params: {label: team}}}";
    let run = Project::new(&[("moorline.yaml", config), ("p.yaml", OWNER)])
        .pipe(&format!("{}---\n{PROD}", service("a")), "check -o json -");
    assert_eq!(
        messages(&run),
        ["error has-owner default/a needs the label team"]
    );
}

#[test]
fn a_suite_runs_each_case_against_its_own_constraint() {
    let suite = "apiVersion: test.gatekeeper.sh/v1alpha1
kind: Suite
tests:
- name: users
  template: template.yaml
  constraint: constraint.yaml
  cases:
  - {name: plain, object: pod.yaml, assertions: [{violations: no}]}
  - {name: review, object: review.yaml,
     assertions: [{violations: 1, message: '^eve$'}, {violations: 'no', message: x}]}
  - {name: wrong, object: review.yaml, assertions: [{violations: 2}]}
  - {name: lost, object: missing.yaml, assertions: [{violations: no}]}
  - {name: later, object: pod.yaml, skip: true}
- {name: invalid, template: template.yaml, constraint: invalid.yaml, invalid: true}
";
    let review = format!(
        "{{apiVersion: admission.k8s.io/v1, kind: AdmissionReview, \
         request: {{operation: DELETE, userInfo: {{username: eve}}, oldObject: {POD}}}}}"
    );
    let run = Project::new(&[
        ("suite.yaml", suite),
        (
            "template.yaml",
            &template(
                r#"violation[{"msg": input.review.userInfo.username}] { input.review.object }"#,
            ),
        ),
        ("constraint.yaml", &constraint("{}")),
        ("invalid.yaml", &constraint("{match: {scope: 1}}")),
        ("pod.yaml", POD),
        ("review.yaml", &review),
    ])
    .run("test .");
    let heads: Vec<&str> = run
        .stdout
        .lines()
        .filter(|line| !line.starts_with(' '))
        .collect();
    let wanted = [
        "FAIL suite.yaml:11: users/wrong",
        "FAIL suite.yaml:12: users/lost",
        "SKIP suite.yaml:13: users/later",
        "3 passed, 2 failed",
    ];
    assert_eq!((run.status, heads), (1, wanted.into()), "{run:?}");
    assert!(
        run.stdout
            .contains("wanted 2 violations, and got 1\n     found: eve"),
        "{run:?}"
    );
}

#[test]
fn the_source_of_a_template_judges_nothing_by_itself() {
    let source = r#"package k
violation[{"msg": "m"}] { not input.review.object.spec
  object.get(input, ["parameters", "on"], true) }"#;
    let for_both = r#"package both
resource = input.review.object { input.review } else = input { true }
violation[{"msg": resource.kind}] { true }"#;
    let templated = format!("{}---\n{}", template(ALWAYS), constraint("{}"));
    let project = Project::new(&[
        ("src.rego", source),
        ("both.rego", for_both),
        ("k.yaml", &templated),
    ]);
    let alone = project.pipe(POD, "check --no-builtin -o json -p src.rego -");
    assert!(
        alone.status == 2 && alone.errors()[0].starts_with("src.rego:2 k reads only input.review"),
        "{alone:?}"
    );
    let beside = project.pipe(POD, "check --no-builtin -o json -p . -");
    assert_eq!(messages(&beside), ["error both Pod", "error c p"]);
    assert!(
        beside.json()["notices"][0]
            .as_str()
            .unwrap()
            .starts_with("k is not run"),
        "{beside:?}"
    );
}
