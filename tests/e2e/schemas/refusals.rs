//! Sends damaged objects to the API server as strict dry runs, and compares `check` with it.
//!
//! `MOORLINE_SEED` picks other damage, and `MOORLINE_DAMAGED` how many objects there are.
//! `MOORLINE_SAMPLES` names a JSON file with other objects to damage, one after the other.

use std::collections::BTreeMap;
use std::fs;
use std::sync::Mutex;

use fastrand::Rng;
use serde_json::Value;

use super::damage::{damage, places};
use crate::harness::{Api, Cluster, Options, moorline, setting};
use crate::support::Run;

const SAMPLES: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/testdata/schemas");
const RULES: &str = "invalid-object,invalid-placement,misplaced-field";

struct Case {
    file: String,
    object: Value,
    /// Where the object is created.
    collection: String,
    damage: String,
}

/// These plugins refuse an object for what the cluster lacks, and not for what the object is.
fn cluster() -> Cluster {
    let flag = "--disable-admission-plugins=ServiceAccount,Priority";
    let cluster = Cluster::with(Options {
        flags: vec![("kube-apiserver", flag.into())],
        ..Options::default()
    });
    cluster.kubectl(&["apply", "-f", &format!("{SAMPLES}/definition.yaml")]);
    cluster.kubectl(&["wait", "--for=condition=Established", "crd", "--all"]);
    cluster
}

fn samples(cluster: &Cluster) -> Vec<Value> {
    if let Some(file) = std::env::var_os("MOORLINE_SAMPLES") {
        let text = fs::read(file).unwrap();
        let stream = serde_json::Deserializer::from_slice(&text).into_iter();
        return stream.map(Result::unwrap).collect();
    }
    let files = ["workloads", "others"].map(|name| format!("{SAMPLES}/{name}.yaml"));
    let texts = files.map(|file| fs::read_to_string(file).unwrap());
    texts.iter().flat_map(|text| cluster.parse(text)).collect()
}

fn collection(api: &Api, object: &Value) -> String {
    let base = match object["apiVersion"].as_str().unwrap() {
        "v1" => "/api/v1".to_owned(),
        other => format!("/apis/{other}"),
    };
    let list = api.get(&base).unwrap();
    let mut resources = list["resources"].as_array().unwrap().iter();
    let resource = resources.find(|own| own["kind"] == object["kind"]).unwrap();
    let plural = resource["name"].as_str().unwrap();
    match resource["namespaced"].as_bool() {
        Some(true) => format!("{base}/namespaces/default/{plural}"),
        _ => format!("{base}/{plural}"),
    }
}

fn dry_run(api: &Api, collection: &str, object: &Value) -> Result<Value, String> {
    let path = format!("{collection}?dryRun=All&fieldValidation=Strict");
    api.create(&path, object)
}

/// Every place of every sample is as likely as any other.
fn cases(cluster: &Cluster, random: &mut Rng, count: u64) -> Vec<Case> {
    let samples = samples(cluster);
    let mut targets = Vec::new();
    for sample in &samples {
        let collection = collection(&cluster.api, sample);
        dry_run(&cluster.api, &collection, sample).unwrap();
        let places = places(sample).into_iter();
        targets.extend(places.map(|place| (sample, collection.clone(), place)));
    }
    let mut cases = Vec::new();
    for number in 0..count {
        let (sample, collection, place) = random.choice(&targets).unwrap();
        let mut object = (*sample).clone();
        let done = damage(&mut object, place, random);
        cases.push(Case {
            file: format!("{number}.json"),
            damage: format!("{} {place} {done}", sample["kind"]),
            collection: collection.clone(),
            object,
        });
    }
    cases
}

/// One error for each file that has any.
fn errors_of_check(cluster: &Cluster, cases: &[Case]) -> BTreeMap<String, String> {
    let folder = cluster.folder().join("damaged");
    fs::create_dir(&folder).unwrap();
    for case in cases {
        fs::write(folder.join(&case.file), case.object.to_string()).unwrap();
    }
    let mut command = moorline();
    command
        .current_dir(folder)
        .args(["check", ".", "-ojson", "--eval-timeout=1m", "--rule", RULES])
        .args(["--inventory", &format!("{SAMPLES}/definition.yaml")]);
    let report = Run::of(&mut command).json();
    let mut errors = BTreeMap::new();
    let findings = report["findings"].as_array().unwrap().iter();
    for finding in findings.filter(|finding| finding["severity"] == "error") {
        let file = finding["location"]["file"].as_str().unwrap();
        errors.insert(file.to_owned(), finding["message"].to_string());
    }
    for error in report["errors"].as_array().unwrap() {
        assert!(error["rule"].is_null(), "{error}");
        let file = error["file"].as_str().unwrap();
        errors.insert(file.to_owned(), error["message"].to_string());
    }
    errors
}

#[test]
fn check_fails_what_the_server_refuses_and_nothing_that_it_accepts() {
    let seed = setting("MOORLINE_SEED", 1);
    let cluster = cluster();
    let count = setting("MOORLINE_DAMAGED", 3000);
    let cases = cases(&cluster, &mut Rng::with_seed(seed), count);
    let refusals = Mutex::new(BTreeMap::new());
    cluster.api.in_parallel(&cases, |api, case| {
        if let Err(refusal) = dry_run(api, &case.collection, &case.object) {
            refusals.lock().unwrap().insert(case.file.clone(), refusal);
        }
    });
    let refusals = refusals.into_inner().unwrap();
    let errors = errors_of_check(&cluster, &cases);

    let mut missed = Vec::new();
    let mut false_errors = Vec::new();
    for Case { file, damage, .. } in &cases {
        match (refusals.get(file), errors.get(file)) {
            (Some(refusal), None) => missed.push(format!("{damage}: {refusal}")),
            (None, Some(error)) => false_errors.push(format!("{damage}: {error}")),
            _ => {}
        }
    }
    let refused = refusals.len();
    println!("seed {seed}: {refused} of {count} refused, and missed: {missed:#?}");
    assert!(false_errors.is_empty(), "seed {seed}: {false_errors:#?}");
    assert!(missed.len() * 100 <= refused * 3, "seed {seed}");
    assert!((cases.len() / 2..cases.len() * 19 / 20).contains(&refused));
}
