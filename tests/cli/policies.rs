//! Custom policies and the configuration.

use crate::support::{Project, Run};

const POD: &str = "\
apiVersion: v1
kind: Pod
metadata: {name: p, namespace: team}
spec:
  nodeSelector: {pool: spot}
";
const ALWAYS: &str = "package main\ndeny contains \"no\"\nwarn_soft contains \"hm\"\n";

fn check(policy: &str, manifest: &str) -> Run {
    Project::new(&[("p.rego", policy), ("m.yaml", manifest)])
        .run("check --no-builtin -p p.rego -o json m.yaml")
}

fn configured(config: &str, manifest: &str) -> Run {
    let config = format!("version: 1\nbuiltin: false\npolicies: [p.rego]\n{config}");
    Project::new(&[
        ("ci/moorline.yaml", &config),
        ("ci/p.rego", ALWAYS),
        ("m.yaml", manifest),
    ])
    .run("check --config ci/moorline.yaml -o json m.yaml")
}

fn with_metadata(custom: &str, body: &str) -> String {
    format!("# METADATA\n# custom: {custom}\npackage acme\nimport data.moorline.lib\n{body}\n")
}

#[test]
fn a_rule_uses_the_library_and_points_at_a_line() {
    let body = r#"deny contains {"msg": "untolerated", "path": lib.pod_path} if {
        lib.pod.nodeSelector.pool == "spot"
        not lib.tolerates({"key": "spot", "effect": "NoSchedule"})
    }"#;
    let run = check(&with_metadata("{id: spot, kinds: [Workload]}", body), POD);
    assert_eq!(
        (run.status, run.findings()),
        (1, vec!["m.yaml:4 spot p".to_owned()])
    );
}

#[test]
fn a_workload_rule_judges_the_topmost_workload_and_the_deployments_of_a_bundle() {
    let owned = POD.replace(
        "name: p,",
        "name: p, ownerReferences: [{apiVersion: apps/v1, kind: ReplicaSet, \
         name: r, controller: true}],",
    );
    let bundle = "\
apiVersion: operators.coreos.com/v1alpha1
kind: ClusterServiceVersion
metadata: {name: b}
spec:
  install:
    spec:
      deployments:
      - name: operator
        spec:
          template:
            spec: {}
";
    let policy = with_metadata(
        "{kinds: [Workload]}",
        r#"deny contains {"msg": "m", "path": lib.pod_path}"#,
    );
    let owner = "{apiVersion: apps/v1, kind: ReplicaSet, metadata: {name: r, namespace: team}, \
        spec: {template: {spec: {}}}}";
    assert_eq!(
        check(&policy, &format!("{bundle}---\n{owner}\n---\n{owned}")).findings(),
        ["m.yaml:11 acme b", "m.yaml:13 acme r"]
    );
}

#[test]
fn a_policy_that_would_pass_everything_is_refused_with_its_line() {
    for (policy, line, cause) in [
        (
            "package main\n\ndeny if input.kind == \"Job\"\n".to_owned(),
            3,
            "not a set",
        ),
        (
            "package main\ndeny[msg] if { msg := \"m\"; false }\n".to_owned(),
            2,
            "not a set",
        ),
        (
            "package main\ndenyAll contains \"m\"\ndeny contains \"m\" if false\n".to_owned(),
            2,
            "never evaluated",
        ),
        (
            "package main\ndeny contains {\"message\": \"m\"} if false\n".to_owned(),
            2,
            "`msg`",
        ),
        (
            "package main\ndeny contains \"m\" if startwith(input.kind, \"J\")\n".to_owned(),
            2,
            "startwith",
        ),
        (
            "package main\ndeny contains \"m\" if startswith(input.kind)\n".to_owned(),
            2,
            "argument",
        ),
        (
            "package main\ndeny contains \"m\" if input.kind in data.banned\n".to_owned(),
            2,
            "data.banned",
        ),
        (
            "package main\ndeny contains msg if input.kind == \"Job\"\n".to_owned(),
            2,
            "msg",
        ),
        (
            with_metadata("{kinds: [pods]}", "deny contains \"m\""),
            2,
            "write `Pod`",
        ),
        (
            with_metadata("{kind: [Pod]}", "deny contains \"m\""),
            2,
            "did you mean `kinds`",
        ),
        (
            with_metadata(
                "{}",
                "deny contains \"m\" if lib.find(\"Service\", \"a\", \"b\")",
            ),
            0,
            "inventory: [Service]",
        ),
        (
            with_metadata("{}", "deny contains \"m\" if lib.param(\"most\")"),
            0,
            "not declared",
        ),
    ] {
        let run = check(&policy, POD);
        let at = if line == 0 {
            String::new()
        } else {
            format!("p.rego:{line} ")
        };
        assert!(
            run.status == 2 && run.errors()[0].starts_with(&at) && run.errors()[0].contains(cause),
            "{policy}\n{run:?}"
        );
    }
}

#[test]
fn a_helper_may_have_a_name_like_a_result_rule() {
    let run = check(
        "package main\nviolations contains \"m\"\ndeny contains m if some m in violations\n",
        POD,
    );
    assert_eq!((run.status, run.findings().len()), (1, 1), "{run:?}");
}

#[test]
fn a_format_mistake_keeps_its_violation() {
    let run = check(
        "package main\ndeny contains sprintf(\"%s and %s\", [input.kind])\n",
        POD,
    );
    assert_eq!(run.json()["findings"][0]["message"], "Pod and %!s(MISSING)");
}

#[test]
fn an_endless_rule_is_cut_off_and_the_others_still_run() {
    let policy = "package main\nwarn_quick contains \"m\"\nr := numbers.range(1, 1000)
deny contains \"m\" if { some a in r; some b in r; some c in r; a + b + c == input.spec.x }\n";
    let pods = vec![format!("{POD}  x: -1\n"); 50].join("---\n");
    let project = Project::new(&[("p.rego", policy), ("m.yaml", &pods)]);
    let run = project.run("check --no-builtin -p p.rego --eval-timeout 500ms -o json m.yaml");
    assert!(
        run.status == 2 && run.errors()[0].starts_with("p.rego:4"),
        "{run:?}"
    );
    assert_eq!(run.findings().len(), 50);
}

#[test]
fn a_secret_stays_out_of_the_report() {
    let policy = r#"package main
deny contains m if { print(input); m := sprintf("%v %v", [input, base64.decode(input.data.a)]) }
"#;
    let run = check(
        policy,
        "{apiVersion: v1, kind: Secret, data: {a: aHVudGVyMg==}}",
    );
    let all = format!("{}{}", run.stdout, run.stderr);
    assert!(
        run.status == 1
            && all.contains("[redacted]")
            && !all.contains("hunter2")
            && !all.contains("aHVu"),
        "{all}"
    );
}

#[test]
fn the_configuration_changes_severities_and_turns_rules_off() {
    let run = configured("rules: {main: warning, main/soft: off}", POD);
    assert_eq!(
        (run.status, run.findings()),
        (0, vec!["m.yaml:1 main p".to_owned()])
    );
    assert_eq!(
        configured("rules:\n  mian: off", POD).errors(),
        ["ci/moorline.yaml:5 no rule is called `mian`; did you mean `main`?"]
    );
    assert!(configured("rules: {main: off}", POD).errors()[0].contains("no rules to run"));
}

/// Runs a rule that denies the pool in its parameter, with these `params` configured.
fn with_params(params: &str) -> Run {
    let policy = with_metadata(
        "{params: {pool: main}}",
        "deny contains \"m\" if lib.pod.nodeSelector.pool == lib.param(\"pool\")",
    );
    let config = format!("version: 1\nrules: {{acme: {{params: {params}}}}}");
    Project::new(&[
        ("moorline.yaml", &config),
        ("p.rego", &policy),
        ("m.yaml", POD),
    ])
    .run("check -p p.rego -o json --no-builtin .")
}

#[test]
fn parameters_are_checked_against_their_defaults() {
    assert_eq!(with_params("{}").status, 0);
    assert_eq!(with_params("{pool: spot}").status, 1);
    assert!(with_params("{pol: spot}").errors()[0].contains("did you mean `pool`"));
    assert!(with_params("{pool: [spot]}").errors()[0].contains("same type"));
}

fn with_exception(objects: &str, expires: &str) -> Run {
    let exception = format!("rule: main, objects: {objects}, reason: legacy, expires: {expires}");
    configured(&format!("exceptions: [{{{exception}}}]"), POD)
}

#[test]
fn exceptions_silence_until_they_expire_and_unused_ones_are_named() {
    let run = with_exception("{namespace: 'te*'}", "2999-01-01");
    assert_eq!(
        (run.status, &run.json()["suppressed"][0]["reason"]),
        (0, &"legacy".into())
    );
    for (run, notice) in [
        (with_exception("{}", "2001-01-01"), "expired on 2001-01-01"),
        (
            with_exception("{kind: Job}", "2999-01-01"),
            "matched no finding",
        ),
    ] {
        assert!(run.status == 1 && run.stdout.contains(notice), "{run:?}");
    }
}

#[test]
fn the_annotation_silences_errors_only_by_leave() {
    let pod = POD.replace(
        "name: p,",
        "name: p, annotations: {moorline/ignore.main: known},",
    );
    assert_eq!(configured("", &pod).findings(), ["m.yaml:1 main p"]);
    assert!(
        configured("rules: {main: {ignorable: true}}", &pod)
            .findings()
            .is_empty()
    );
}

#[test]
fn the_configuration_names_critical_daemonsets_operators_and_workload_kinds() {
    let config = "\
version: 1
critical: [{name: agent}]
workloads: [{kind: Cache.example.com, template: spec.pod}]
operators: [{operator: boss, operands: [{kind: Cache}]}]
";
    let manifests = "\
{apiVersion: apps/v1, kind: DaemonSet, metadata: {name: agent}, \
    spec: {selector: {}, template: {spec: {}}}}
---
{apiVersion: apps/v1, kind: Deployment, metadata: {name: boss}, \
    spec: {template: {spec: {nodeSelector: {a: b}}}}}
---
{apiVersion: example.com/v1, kind: Cache, metadata: {name: cache}, spec: {pod: {spec: {}}}}
";
    let project = Project::new(&[("moorline.yaml", config), ("m.yaml", manifests)]);
    let run = project.run("check . -o json --rule daemonset-tolerations --rule operand-parity");
    assert_eq!(
        run.findings(),
        [
            "m.yaml:1 daemonset-tolerations agent",
            "m.yaml:5 operand-parity cache"
        ]
    );
}
