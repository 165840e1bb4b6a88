//! A rule's findings do not depend on the other rules that are loaded.

use std::sync::Arc;
use std::time::{Duration, Instant};

use proptest::prelude::*;
use proptest::sample::subsequence;
use proptest::test_runner::RngSeed;

use super::synced::Selection;
use super::{Context, EnforcementPoint, Engine, Options, Outcome, Policies, Subject};
use crate::config::Config;
use crate::inventory::Inventory;
use crate::model::value::{object, with_field};
use crate::model::{Problem, Value};
use crate::policy::Document;
use crate::rego::Source;

/// What the rules below share, and so what one could leave behind for another.
const HELPER: &str = r#"package helper
import data.moorline.lib
most := lib.param("most")
settings := lib.find("ConfigMap", "team", "settings")
pods := lib.objects("Pod", {})
workloads := lib.objects("Workload", {})
conflict := 1 if input.kind
conflict := 2 if input.kind
endless := {a | some a in numbers.range(1, 30000); some b in numbers.range(1, 30000); a + b == 0}"#;

const TRIMMED: &str = "inventory: [Workload], inventory_fields: placement";
const SHOW_SETTINGS: &str =
    r#"deny contains sprintf("%v", [data.inventory.namespace.team.v1.ConfigMap.settings])"#;
const SHOW_HELPER: &str = r#"deny contains sprintf("%v", [data.helper.NAME])"#;

/// The keys of METADATA's `custom`, and the value of the helper that the rule shows.
const PACKAGES: [(&str, &str); 11] = [
    ("params: {most: 1}", "most"),
    ("params: {most: 9}", "most"),
    ("", "most"),
    ("inventory: [ConfigMap]", "settings"),
    ("", "settings"),
    ("inventory: [Pod]", "pods"),
    ("inventory: [Workload]", "pods"),
    ("inventory: [Workload]", "workloads"),
    (TRIMMED, "workloads"),
    ("", "conflict"),
    ("", "endless"),
];

/// Rules that need no helper.
const PLAIN: [(&str, &str); 5] = [
    ("", SHOW_SETTINGS),
    ("inventory_fields: placement", SHOW_SETTINGS),
    ("requires: nodes", r#"deny contains "there are nodes""#),
    (
        "",
        r#"deny contains key if some key, _ in input.metadata.labels"#,
    ),
    (
        "",
        r#"deny contains "not you" if not data.moorline.lib.request.userInfo.username == "x""#,
    ),
];

/// The bodies of templates' `violation`.
const TEMPLATES: [&str; 4] = [
    r#"msg := sprintf("%v", [data.inventory.namespace.team.v1.ConfigMap])"#,
    r#"msg := sprintf("%v", [data.inventory.namespace.team])"#,
    r#"input.review.object.metadata.labels[msg]"#,
    r#"a := numbers.range(1, 30000); a[_] + a[_] == 0; msg := "never""#,
];
const RULES: usize = PACKAGES.len() + PLAIN.len() + TEMPLATES.len();

const OBJECTS: &str = "
apiVersion: apps/v1
kind: Deployment
metadata: {name: web, namespace: team, labels: {old: a, new: b}}
spec: {template: {spec: {containers: [{name: c, image: web}]}}}
---
apiVersion: v1
kind: Pod
metadata:
  name: web-1
  namespace: team
  ownerReferences: [{apiVersion: apps/v1, kind: Deployment, name: web, controller: true}]
spec: {containers: [{name: c, image: web}]}
---
{apiVersion: v1, kind: ConfigMap, metadata: {name: settings, namespace: team}, data: {a: b}}
---
{apiVersion: v1, kind: Service, metadata: {name: web, namespace: team}}
---
{apiVersion: v1, kind: Node, metadata: {name: n1}}";

fn source(file: &str, text: String) -> Source {
    Source {
        file: file.to_owned(),
        text,
        lines_before: 0,
        namespace: None,
    }
}

fn package(id: &str, custom: &str, rego: &str) -> Source {
    source(
        id,
        format!("# METADATA\n# custom: {{{custom}}}\npackage {id}\n{rego}\n"),
    )
}

fn constraint(id: &str, body: &str) -> Vec<Document> {
    let kind = id.to_uppercase();
    let text = format!(
        r#"apiVersion: templates.gatekeeper.sh/v1
kind: ConstraintTemplate
metadata:
  name: {id}
  annotations:
    metadata.gatekeeper.sh/requires-sync-data: '[[{{"groups": [""], "kinds": ["Service"]}}]]'
spec:
  crd: {{spec: {{names: {{kind: {kind}}}}}}}
  targets:
  - target: admission.k8s.gatekeeper.sh
    rego: |
      package p
      violation[{{"msg": msg}}] {{ {body} }}
---
{{apiVersion: constraints.gatekeeper.sh/v1beta1, kind: {kind}, metadata: {{name: {id}}}}}"#
    );
    Document::all(id, &text).unwrap()
}

/// Each rule is a number below [`RULES`] and an id, which decides its place in the order.
fn load(rules: &[(usize, String)]) -> Engine {
    let mut policies = Policies::default();
    policies.modules.push(source("helper", HELPER.to_owned()));
    for (number, id) in rules {
        if let Some((custom, shown)) = PACKAGES.get(*number) {
            policies
                .modules
                .push(package(id, custom, &SHOW_HELPER.replace("NAME", shown)));
        } else if let Some((custom, rego)) = PLAIN.get(number - PACKAGES.len()) {
            policies.modules.push(package(id, custom, rego));
        } else {
            let body = TEMPLATES[number - PACKAGES.len() - PLAIN.len()];
            policies.gatekeeper.extend(constraint(id, body));
        }
    }
    let options = Options {
        builtin: false,
        time_limit: Duration::from_millis(400),
        ..Options::default()
    };
    Engine::load(policies, Config::default(), &options).unwrap()
}

fn inventory_for(engine: &Engine) -> Arc<Inventory> {
    let mut inventory = Inventory::new(engine.needs());
    for object in crate::yaml::read_all(OBJECTS).unwrap() {
        inventory.extend(engine.needs().entries(&object, None));
    }
    Arc::new(inventory)
}

/// At admission, the Deployment is an update that adds a label.
fn judge(engine: &Engine, point: EnforcementPoint) -> Outcome {
    let objects = crate::yaml::read_all(OBJECTS).unwrap();
    let inventory = inventory_for(engine);
    let mut context = Context::new(&inventory, point);
    let mut request = Value::Undefined;
    if point == EnforcementPoint::Admission {
        let old = with_field(
            &objects[0],
            &["metadata", "labels", "new"],
            Value::Undefined,
        );
        request = object([("operation", "UPDATE".into()), ("oldObject", old)]);
        // Too little for every rule to have its full time limit.
        context.deadline = Some(Instant::now() + Duration::from_secs(2));
    }
    let subject = Subject {
        request: &request,
        ..Subject::new(&objects[0])
    };
    engine.evaluate(&subject, &context)
}

/// All that the outcome says of one rule.
fn verdict(outcome: &Outcome, id: &str) -> Vec<String> {
    let findings = outcome.findings.iter().filter(|finding| finding.rule == id);
    let already_so = outcome
        .already_so
        .iter()
        .filter(|finding| finding.rule == id);
    let skipped = outcome.skipped.iter().filter(|skipped| skipped.rule == id);
    let errors = outcome
        .errors
        .iter()
        .filter(|error| error.rule.as_deref() == Some(id));
    let mut lines: Vec<String> = findings.map(|finding| format!("{finding:?}")).collect();
    lines.extend(already_so.map(|finding| format!("already so: {finding:?}")));
    lines.extend(skipped.map(|skipped| skipped.reason.clone()));
    lines.extend(errors.map(without_time));
    lines
}

/// How much time a rule had, and where it was when that ran out, may differ.
fn without_time(error: &Problem) -> String {
    if error.message.contains("took longer") {
        "timed out".to_owned()
    } else {
        error.to_string()
    }
}

#[test]
fn data_inventory_has_only_the_declared_fields_beside_a_rule_that_reads_all() {
    let whole = (PACKAGES.len(), "whole".to_owned());
    let trimmed = (PACKAGES.len() + 1, "trimmed".to_owned());
    let outcome = judge(&load(&[whole, trimmed]), EnforcementPoint::Admission);
    let sees_data = |id| verdict(&outcome, id)[0].contains(r#"\"data\""#);
    assert!(sees_data("whole"));
    assert!(!sees_data("trimmed"));
}

#[test]
fn data_inventory_is_laid_out_ahead_for_just_the_rules_that_read_it() {
    let finds = (3, "finds".to_owned());
    let plain = (PACKAGES.len() + 1, "plain".to_owned());
    let template = (PACKAGES.len() + PLAIN.len() + 1, "template".to_owned());
    let engine = load(&[finds, plain, template]);
    let inventory = inventory_for(&engine);
    engine.lay_out(&inventory);
    let synced = &engine.pipeline.catalog.synced;
    let rules = engine.rules().iter();
    let ready = rules.filter(|rule| synced.is_built(&inventory, &Selection::of(Some(rule))));
    assert_eq!(
        Vec::from_iter(ready.map(|rule| &rule.id)),
        ["plain", "template"]
    );
}

proptest! {
    #![proptest_config(ProptestConfig {
        cases: 12,
        rng_seed: RngSeed::Fixed(1),
        failure_persistence: None,
        max_shrink_iters: 0,
        ..ProptestConfig::default()
    })]

    #[test]
    fn a_rule_finds_the_same_alone_as_among_others(
        numbers in subsequence(Vec::from_iter(0..RULES), 6..=RULES).prop_shuffle(),
        point in proptest::sample::select(&EnforcementPoint::ALL[..]),
    ) {
        let ids = (0..).map(|position| format!("r{position:02}"));
        let rules: Vec<(usize, String)> = numbers.into_iter().zip(ids).collect();
        let together = judge(&load(&rules), point);
        for rule in &rules {
            let alone = judge(&load(std::slice::from_ref(rule)), point);
            let wanted = verdict(&alone, &rule.1);
            prop_assert!(!wanted.is_empty(), "rule {rule:?} says nothing");
            prop_assert_eq!(verdict(&together, &rule.1), wanted, "rule {:?}", rule);
        }
    }
}
