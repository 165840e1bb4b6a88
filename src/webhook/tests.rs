//! Decisions on requests that a real API server sent.

use std::sync::Arc;

use serde_json::{Value as Json, json};

use super::review::Request;
use super::{Admission, Mode, OnError, wording};
use crate::config::Config;
use crate::engine::{Context, EnforcementPoint, Engine, Options, Policies};
use crate::inventory::Inventory;
use crate::rego::Source;

const ALWAYS: &str = r#"deny contains "no" if input.kind"#;
const BROKEN: &str = "x := 1 if input.kind\nx := 2 if input.kind\ndeny contains \"no\" if x == 3";
const PER_LABEL: &str =
    "deny contains key if { some key, _ in input.metadata.labels; startswith(key, \"bad\") }";

fn recorded(name: &str) -> Json {
    let file = format!(
        "{}/testdata/reviews/{name}.json",
        env!("CARGO_MANIFEST_DIR")
    );
    serde_json::from_slice(&std::fs::read(file).unwrap()).unwrap()
}

fn by(user: &str, mut review: Json) -> Json {
    review["request"]["userInfo"]["username"] = user.into();
    review
}

/// The denial without its first line, and the warnings.
type Answer = (Option<String>, Vec<String>);

/// The first rule's id is `r`, the second's `rr`, and so on.
fn source(index: usize, kinds: &str, rules: &str) -> Source {
    let id = "r".repeat(index + 1);
    let mut text = format!("# METADATA\n# custom:\n#   id: {id}\n");
    if !kinds.is_empty() {
        text += &format!("#   kinds: [{kinds}]\n");
    }
    text += &format!("package {id}\nimport data.moorline.lib\n{rules}\n");
    Source {
        file: format!("{id}.rego").as_str().into(),
        text,
        lines_before: 0,
        namespace: None,
    }
}

/// Each rule is its kinds and its Rego.
fn load(rules: &[(&str, &str)]) -> Engine {
    let sources = rules.iter().enumerate();
    let policies = Policies {
        modules: sources
            .map(|(index, (kinds, rego))| source(index, kinds, rego))
            .collect(),
        ..Policies::default()
    };
    let options = Options {
        builtin: false,
        suspend_slow_rules: false,
        ..Options::default()
    };
    Engine::load(policies, Config::default(), &options).unwrap()
}

fn answer(admission: &Admission, kinds: &str, rules: &str, review: &Json) -> Answer {
    answer_of(admission, &load(&[(kinds, rules)]), review)
}

fn answer_of(admission: &Admission, engine: &Engine, review: &Json) -> Answer {
    let inventory = Arc::new(Inventory::new(engine.needs()));
    let context = Context::new(&inventory, EnforcementPoint::Admission);
    let request = Request::read(review.to_string().as_bytes()).unwrap();
    let decision = admission.decide(&request, engine, &context);
    let denial = wording::denial(request.object(), &decision);
    let after_headline = denial.map(|denial| denial[denial.find('\n').unwrap()..].to_owned());
    (after_headline, wording::warnings(&decision))
}

fn denies(kinds: &str, rules: &str, review: &Json) -> bool {
    answer(&Admission::default(), kinds, rules, review)
        .0
        .is_some()
}

#[test]
fn deletes_status_and_subresources_that_carry_no_manifest_pass() {
    let passing = [
        "deployment-delete",
        "deployment-deletecollection",
        "deployment-scale",
        "node-status",
        "pod-binding",
    ];
    for name in passing {
        assert_eq!(
            answer(&Admission::default(), "", ALWAYS, &recorded(name)),
            (None, vec![]),
            "{name}"
        );
    }
    assert!(denies("", ALWAYS, &recorded("deployment-create-dryrun")));
}

#[test]
fn a_rule_that_names_scale_judges_it() {
    let rule = r#"deny contains "to zero" if not input.spec.replicas"#;
    assert!(denies("Scale", rule, &recorded("deployment-scale-to-zero")));
    assert!(!denies("Scale", rule, &recorded("deployment-scale")));
}

#[test]
fn a_rule_for_every_kind_sees_no_scale_that_another_rule_names() {
    let engine = load(&[("Scale", "warn contains \"seen\""), ("", ALWAYS)]);
    let answer = answer_of(
        &Admission::default(),
        &engine,
        &recorded("deployment-scale"),
    );
    assert_eq!(answer, (None, vec!["[r] seen".to_owned()]));
}

#[test]
fn no_rule_judges_what_the_control_plane_writes_for_itself() {
    let publisher = "system:serviceaccount:kube-system:root-ca-cert-publisher";
    for (user, kind) in [
        ("system:apiserver", "IPAddress"),
        ("system:apiserver", "FlowSchema"),
        ("system:kube-controller-manager", "ControllerRevision"),
        ("system:node:n1", "CSINode"),
        ("system:bootstrap:abcdef", "CertificateSigningRequest"),
        (publisher, "ConfigMap"),
    ] {
        let mut review = recorded("deployment-create");
        review["request"]["object"] = json!({"apiVersion": "v1", "kind": kind});
        for kinds in ["", kind] {
            assert!(!denies(kinds, ALWAYS, &by(user, review.clone())), "{kind}");
        }
        for other in [
            "system:serviceaccount:kube-system:helm-controller",
            "system:serviceaccount:team:root-ca-cert-publisher",
            "system:apiserver-2",
            "root-ca-cert-publisher",
        ] {
            assert!(denies("", ALWAYS, &by(other, review.clone())), "{other}");
        }
    }
}

#[test]
fn only_a_rule_that_names_the_kind_judges_what_controllers_make_for_a_workload() {
    let trusting = Admission {
        controllers: vec!["rollouts".into()],
        ..Admission::default()
    };
    for (kind, review) in [
        ("Pod", recorded("pod-create-by-replicaset")),
        ("ReplicaSet", recorded("replicaset-create-by-deployment")),
        (
            "Binding",
            by("system:kube-scheduler", recorded("pod-binding")),
        ),
        ("Deployment", by("rollouts", recorded("deployment-create"))),
    ] {
        for every_kind in ["", "'*'", "'*.apps'", "'*', Service"] {
            let answer = answer(&trusting, every_kind, ALWAYS, &review);
            assert_eq!(answer, (None, vec![]), "{kind} under {every_kind}");
        }
        assert!(
            answer(&trusting, kind, ALWAYS, &review).0.is_some(),
            "{kind}"
        );
    }
}

#[test]
fn a_rule_that_fails_stops_a_pod_but_not_the_scheduler() {
    assert!(denies("Pod", BROKEN, &recorded("pod-create-by-replicaset")));
    let binding = recorded("pod-binding");
    assert!(denies("Binding", BROKEN, &by("someone", binding.clone())));
    assert!(!denies(
        "Binding",
        BROKEN,
        &by("system:kube-scheduler", binding)
    ));
}

#[test]
fn only_a_controller_can_vouch_for_an_owned_object() {
    for name in [
        "pod-create-by-daemonset",
        "pod-create-by-replicaset",
        "replicaset-create-by-deployment",
    ] {
        assert!(!denies("Workload", ALWAYS, &recorded(name)), "{name}");
        assert!(
            !denies(
                "Workload",
                ALWAYS,
                &by("system:kube-controller-manager", recorded(name))
            ),
            "{name}"
        );
        for user in [
            "mallory",
            "system:serviceaccount:team:replicaset-controller",
            "system:node:n1",
        ] {
            assert!(
                denies("Workload", ALWAYS, &by(user, recorded(name))),
                "{name} by {user}"
            );
        }
    }
    let mut pod = recorded("pod-create-by-replicaset");
    assert!(denies("Pod", ALWAYS, &pod));
    let trusting = Admission {
        controllers: vec!["rollouts".into()],
        ..Admission::default()
    };
    assert_eq!(
        answer(&trusting, "Workload", ALWAYS, &by("rollouts", pod.clone())).0,
        None
    );

    let owners = "/request/object/metadata/ownerReferences";
    *pod.pointer_mut(owners).unwrap() = json!([]);
    assert!(denies("Workload", ALWAYS, &pod));
    *pod.pointer_mut(owners).unwrap() =
        json!([{"apiVersion": "v1", "kind": "Node", "name": "n1", "controller": true}]);
    assert!(!denies(
        "Workload",
        ALWAYS,
        &by("system:node:n1", pod.clone())
    ));
    assert!(denies("Workload", ALWAYS, &by("system:node:n2", pod)));
}

#[test]
fn an_object_with_only_generate_name_is_judged() {
    let mut review = recorded("deployment-create");
    review["request"]["name"] = Json::Null;
    review["request"]["object"]["metadata"] =
        json!({"generateName": "web-", "namespace": "default"});
    assert!(denies("Workload", ALWAYS, &review));
}

#[test]
fn an_update_is_denied_only_for_what_is_new() {
    let mut review = recorded("deployment-update");
    review["request"]["oldObject"]["metadata"]["labels"] = json!({"bad-old": ""});
    review["request"]["object"]["metadata"]["labels"] = json!({"bad-old": "", "good": ""});
    let existing = vec!["[r] already so before this change: bad-old".to_owned()];
    assert_eq!(
        answer(&Admission::default(), "", PER_LABEL, &review),
        (None, existing.clone())
    );
    review["request"]["object"]["metadata"]["labels"]["bad-new"] = "".into();
    assert_eq!(
        answer(&Admission::default(), "", PER_LABEL, &review),
        (Some("\n[r] bad-new".into()), existing)
    );
}

#[test]
fn a_warning_that_grows_into_an_error_is_new() {
    let rules = r#"warn contains "m" if not input.metadata.labels.worse
deny contains "m" if input.metadata.labels.worse"#;
    let mut review = recorded("deployment-update");
    review["request"]["object"]["metadata"]["labels"] = json!({"worse": "yes"});
    assert!(denies("", rules, &review));
}

#[test]
fn a_rule_on_the_requesting_user_denies_updates_too() {
    let rule = r#"deny contains "not you" if lib.request.userInfo.username == "admin""#;
    assert!(denies("", rule, &recorded("deployment-update")));
}

#[test]
fn removing_a_finalizer_passes_but_carries_nothing_else_through() {
    let mut review = recorded("deployment-update");
    review["request"]["object"] = review["request"]["oldObject"].clone();
    review["request"]["oldObject"]["metadata"]["finalizers"] = json!(["example.com/hold"]);
    assert!(!denies("", BROKEN, &review));
    assert!(!denies(
        "",
        r#"deny contains "frozen" if lib.request.operation == "UPDATE""#,
        &review
    ));
    review["request"]["oldObject"]["metadata"]["deletionTimestamp"] = "2026-01-01T00:00:00Z".into();
    review["request"]["object"]["metadata"]["labels"] = json!({"bad": ""});
    assert!(denies("", PER_LABEL, &review));
    assert!(!denies("", BROKEN, &review));
}

#[test]
fn node_changes_by_the_cluster_itself_pass() {
    let rule = r#"deny contains "no" if lib.request.operation == "UPDATE""#;
    assert!(denies("Node", rule, &recorded("node-taint")));
    assert!(!denies(
        "Node",
        rule,
        &recorded("node-taint-by-node-controller")
    ));
    assert!(!denies(
        "Node",
        rule,
        &by("system:node:n1", recorded("node-label"))
    ));
}

#[test]
fn an_evaluation_error_denies_unless_something_says_otherwise() {
    let mut review = recorded("deployment-create");
    let denial = answer(&Admission::default(), "", BROKEN, &review)
        .0
        .unwrap();
    assert!(
        denial.starts_with("\n[r] could not be evaluated: r.rego:"),
        "{denial}"
    );
    let warned = (None, vec![denial.trim_start().to_owned()]);
    assert_eq!(
        answer(
            &Admission {
                on_error: OnError::Warn,
                ..Admission::default()
            },
            "",
            BROKEN,
            &review
        ),
        warned
    );
    assert_eq!(
        answer(
            &Admission {
                mode: Mode::Warn,
                ..Admission::default()
            },
            "",
            BROKEN,
            &review
        ),
        warned
    );
    review["request"]["namespace"] = "kube-system".into();
    assert_eq!(answer(&Admission::default(), "", BROKEN, &review), warned);
    assert!(denies("", ALWAYS, &review));
    assert!(!denies("", BROKEN, &recorded("node-taint")));
}

#[test]
fn warnings_fit_what_the_api_server_passes_on() {
    let rule = r#"long := concat("", ["é" | some _ in numbers.range(1, 150)])
    warn contains sprintf("%03d\n\t\u001b %s", [n, long]) if {
        some n in numbers.range(1, 100)
    }"#;
    let (_, warnings) = answer(
        &Admission::default(),
        "",
        rule,
        &recorded("deployment-create"),
    );
    assert!(warnings.concat().len() <= 4096 && !warnings.concat().contains(char::is_control));
    assert!(
        warnings[0].starts_with("[r] 001") && warnings[0].ends_with('é'),
        "{warnings:?}"
    );
    let rest = 100 - (warnings.len() - 1);
    assert_eq!(
        warnings.last().unwrap(),
        &format!("and {rest} more findings, which `moorline check` lists: r")
    );
}

#[test]
fn a_fix_is_spelt_out() {
    let rule = r#"edit := {"op": "set", "path": ["spec", "replicas"], "value": 2}
    deny contains {"msg": "one replica", "fix": [edit]} if input.kind"#;
    let review = recorded("deployment-create");
    assert_eq!(
        answer(&Admission::default(), "", rule, &review).0.unwrap(),
        "\n[r] one replica\n  set in spec:\n    replicas: 2"
    );
    let warning = Admission {
        mode: Mode::Warn,
        ..Admission::default()
    };
    let expected = "[r] would be denied: one replica. To fix it, set spec.replicas to 2.";
    assert_eq!(
        answer(&warning, "", rule, &review),
        (None, vec![expected.to_owned()])
    );
}

#[test]
fn a_request_that_lacks_what_its_operation_needs_is_malformed() {
    for (pointer, value, cause) in [
        (
            "/apiVersion",
            json!("admission.k8s.io/v1beta1"),
            "not an AdmissionReview",
        ),
        ("/request", json!([]), "request.uid"),
        ("/request/uid", json!(""), "request.uid"),
        ("/request/operation", json!("update"), "request.operation"),
        ("/request/object", json!(null), "request.object"),
        ("/request/object/kind", json!(7), "request.object"),
        ("/request/oldObject", json!("x"), "request.oldObject"),
    ] {
        let mut review = recorded("deployment-update");
        *review.pointer_mut(pointer).unwrap() = value;
        assert!(
            Request::read(review.to_string().as_bytes())
                .unwrap_err()
                .contains(cause),
            "{pointer}"
        );
    }
}
