//! One verdict: each scenario gives the same findings in `check`, `audit` and the webhook.

use std::collections::BTreeSet;
use std::fs;
use std::path::Path;

use reqwest::Method;
use serde_json::{Value, json};

use crate::harness::{Cluster, Webhook, moorline};
use crate::support::Run;

/// The API server refuses what the first two report. The third judges changes, and the tests of `whatif` have it.
const NOT_STORED: [&str; 3] = ["invalid-placement", "misplaced-field", "node-change-impact"];

fn text(value: &Value) -> &str {
    value.as_str().unwrap_or_default()
}

fn collection(object: &Value) -> String {
    let (version, kind) = (
        text(&object["apiVersion"]),
        text(&object["kind"]).to_lowercase(),
    );
    let namespace = object["metadata"]["namespace"]
        .as_str()
        .unwrap_or("default");
    let is_global = ["node", "namespace", "priorityclass", "runtimeclass"].contains(&kind.as_str());
    format!(
        "/{}/{version}{}/{kind}{}",
        if version.contains('/') { "apis" } else { "api" },
        if is_global {
            String::new()
        } else {
            format!("/namespaces/{namespace}")
        },
        if kind.ends_with('s') { "es" } else { "s" }
    )
}

fn path(object: &Value) -> String {
    format!(
        "{}/{}",
        collection(object),
        text(&object["metadata"]["name"])
    )
}

fn define_hosted_control_planes(cluster: &Cluster) {
    let schema = json!({"openAPIV3Schema": {"type": "object", "x-kubernetes-preserve-unknown-fields": true}});
    let definition = json!({
        "apiVersion": "apiextensions.k8s.io/v1", "kind": "CustomResourceDefinition",
        "metadata": {"name": "hostedcontrolplanes.hypershift.openshift.io"},
        "spec": {
            "group": "hypershift.openshift.io", "scope": "Namespaced",
            "names": {"kind": "HostedControlPlane", "plural": "hostedcontrolplanes"},
            "versions": [{"name": "v1beta1", "served": true, "storage": true, "schema": schema}],
        },
    });
    cluster.apply(&definition.to_string());
    cluster.kubectl(&["wait", "--for=condition=Established", "crd", "--all"]);
}

/// Whether the API server takes it.
fn store(cluster: &Cluster, object: &Value) -> bool {
    object["metadata"]["namespace"]
        .as_str()
        .inspect(|namespace| cluster.api.create_namespace(namespace));
    let stored = match text(&object["kind"]) {
        "Node" => cluster.api.create_node(object),
        _ => cluster.api.create(
            &format!("{}?fieldValidation=Strict", collection(object)),
            object,
        ),
    };
    if let Err(refusal) = &stored {
        assert!(
            refusal.starts_with("400") || refusal.starts_with("422"),
            "{refusal}"
        );
    } else if object["kind"] == "Pod" && object["status"].is_object() {
        cluster
            .api
            .patch(
                &format!("{}/status", path(object)),
                &json!({"status": object["status"]}),
            )
            .unwrap();
    }
    stored.is_ok()
}

/// Each finding as the object, the severity, and the words that start its line at admission.
fn reported(run: &Run) -> Vec<[String; 4]> {
    assert_eq!(run.errors(), [""; 0]);
    let entry = |finding: &Value| {
        let object = format!(
            "{}/{}",
            text(&finding["object"]["kind"]),
            text(&finding["object"]["name"])
        );
        let words = format!("[{}] {}", text(&finding["rule"]), text(&finding["message"]));
        [
            object,
            text(&finding["severity"]).into(),
            words,
            text(&finding["fingerprint"]).into(),
        ]
    };
    let mut findings: Vec<_> = run.json()["findings"]
        .as_array()
        .unwrap()
        .iter()
        .map(entry)
        .collect();
    findings.sort();
    findings
}

/// The severity and the line of each finding. Admission comes before the API server sees that the object exists.
fn admitted(cluster: &Cluster, object: &Value) -> Vec<(&'static str, String)> {
    // A create carries no status.
    let request = match object["status"].is_object() {
        true => {
            let stored = cluster.api.get(&path(object)).unwrap();
            cluster
                .api
                .request(Method::PUT, &format!("{}?dryRun=All", path(object)))
                .json(&stored)
        }
        false => cluster
            .api
            .request(Method::POST, &format!("{}?dryRun=All", collection(object)))
            .json(object),
    };
    let response = request.send().unwrap();
    let headers = response
        .headers()
        .get_all("warning")
        .iter()
        .map(|header| header.to_str().unwrap());
    let warnings =
        headers.map(|header| serde_json::from_str(header.strip_prefix("299 - ").unwrap()).unwrap());
    let mut lines: Vec<(_, String)> = warnings.map(|warning| ("warning", warning)).collect();
    let answer: Value = response.json().unwrap();
    lines.extend(
        text(&answer["message"])
            .lines()
            .map(|line| ("error", line.to_owned())),
    );
    lines.retain(|(_, line)| line.starts_with('['));
    lines.sort();
    lines
}

/// Returns the rules that reported something.
fn compare(scenario: &Path) -> Vec<String> {
    let cluster = Cluster::start();
    define_hosted_control_planes(&cluster);
    let run = |arguments: &str| {
        Run::of(
            moorline()
                .args(arguments.split(' '))
                .current_dir(cluster.folder()),
        )
    };
    // With this, `check` too knows that the files are all there is.
    assert_eq!(
        run("snapshot empty.yaml --kubeconfig admin.kubeconfig").status,
        0
    );
    let mut objects = cluster.parse(&fs::read_to_string(scenario).unwrap());
    objects.retain(|object| store(&cluster, object));
    let written = json!({"apiVersion": "v1", "kind": "List", "items": objects});
    fs::write(cluster.folder().join("written.json"), written.to_string()).unwrap();

    let checked = run("check -o json written.json --inventory empty.yaml");
    let expected = reported(&checked);
    assert_eq!(
        reported(&run("audit -o json --kubeconfig admin.kubeconfig")),
        expected,
        "{scenario:?}"
    );

    let _webhook = Webhook::start(&cluster, &[]);
    for object in &objects {
        let name = format!(
            "{}/{}",
            text(&object["kind"]),
            text(&object["metadata"]["name"])
        );
        let (lines, own) = (
            admitted(&cluster, object),
            Vec::from_iter(expected.iter().filter(|it| it[0] == name)),
        );
        let agree = lines
            .iter()
            .zip(&own)
            .all(|((severity, line), it)| it[1] == *severity && line.starts_with(&it[2]));
        assert!(
            agree && lines.len() == own.len(),
            "{scenario:?}: {name}: {lines:#?} against {own:#?}"
        );
    }
    checked.json()["findings"]
        .as_array()
        .unwrap()
        .iter()
        .map(|finding| text(&finding["rule"]).to_owned())
        .collect()
}

#[test]
fn every_scenario_gives_one_verdict_and_every_rule_has_a_scenario() {
    let entries = |folder| {
        Path::new(env!("CARGO_MANIFEST_DIR"))
            .join(folder)
            .read_dir()
            .unwrap()
            .map(Result::unwrap)
    };
    let mut seen: BTreeSet<String> = entries("testdata/cases/rules")
        .flat_map(|file| compare(&file.path()))
        .collect();
    seen.extend(NOT_STORED.map(String::from));
    assert_eq!(
        seen,
        entries("policies/rules")
            .map(|rule| rule.file_name().into_string().unwrap())
            .collect()
    );
}
