//! Custom Rego, Gatekeeper constraints and admission policies, on creates and on updates.

use std::collections::BTreeSet;
use std::fs;

use reqwest::Method;
use serde_json::Value;

use super::modes::{self, Finding, Line};
use crate::harness::{Cluster, Webhook};

const FOLDER: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/testdata/three-modes");
const POLICY: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/testdata/three-modes/policy");
const FLAGS: [&str; 3] = ["--no-builtin", "-p", POLICY];
const RULES: [&str; 7] = [
    "pod-labels",
    "production-labels",
    "scaled",
    "short-history",
    "team/placement",
    "team/registry",
    "team/replicas",
];

fn objects(cluster: &Cluster, file: &str) -> Vec<Value> {
    cluster.parse(&fs::read_to_string(format!("{FOLDER}/{file}")).unwrap())
}

/// An error that `check` found in the old object too is only a warning, but for an admission
/// policy's.
fn lines_on_update(before: &[Finding], after: &[Finding], object: &Value) -> Vec<Line> {
    let own = after
        .iter()
        .filter(|finding| finding.object == modes::kind_and_name(object));
    own.map(|finding| {
        let is_excusable = finding.severity == "error" && finding.rule != "short-history";
        if is_excusable && before.contains(finding) {
            finding.line("warning", "already so before this change: ")
        } else {
            finding.line(&finding.severity, "")
        }
    })
    .collect()
}

#[test]
fn users_rules_give_one_verdict_on_creates_and_updates() {
    let cluster = Cluster::start();
    let old_objects = objects(&cluster, "before.yaml");
    let new_objects = objects(&cluster, "after.yaml");
    for object in objects(&cluster, "around.yaml").iter().chain(&old_objects) {
        assert!(modes::store(&cluster, object), "{object}");
    }
    modes::take_snapshot(&cluster, &FLAGS);
    let before = modes::check(&cluster, &old_objects, &FLAGS);
    let after = modes::check(&cluster, &new_objects, &FLAGS);
    for findings in [&before, &after] {
        let rules: BTreeSet<&str> = findings
            .iter()
            .map(|finding| finding.rule.as_str())
            .collect();
        assert_eq!(rules, RULES.into());
        // Its autoscaler is found, in the API version that the template names.
        let mut unscaled = findings.iter().filter(|finding| finding.rule == "scaled");
        assert!(unscaled.all(|finding| finding.object != "Deployment/worsens"));
    }
    assert_eq!(modes::audit(&cluster, &FLAGS), before);

    let _webhook = Webhook::start(&cluster, &FLAGS);
    for (old, new) in old_objects.iter().zip(&new_objects) {
        let name = modes::kind_and_name(old);
        let created = modes::admit_create(&cluster, old);
        modes::assert_start_with(created, modes::lines_on_create(&before, old), &name);
        let updated = modes::admit_update(&cluster, new);
        modes::assert_start_with(updated, lines_on_update(&before, &after, new), &name);
    }

    cluster.unregister();
    for object in &new_objects {
        cluster
            .api
            .send(Method::PUT, &modes::path(object), Some(object))
            .unwrap();
    }
    assert_eq!(modes::audit(&cluster, &FLAGS), after);
}
