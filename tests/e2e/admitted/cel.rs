//! Admission policies get the API server's verdict or a refusal, and never another verdict.
//!
//! `MOORLINE_SEED` picks other expressions and policies, and `MOORLINE_CASES` how many there are.

use std::collections::BTreeMap;
use std::fs;

use reqwest::Method;
use serde_json::{Value, json};

use super::grammar::Grammar;
use super::{collection, run, save, text};
use crate::harness::{Cluster, eventually, eventually_ok, setting};

const GROUP: &str = "admissionregistration.k8s.io/v1";
const SAMPLE: &str = include_str!("../../../testdata/cel/object.yaml");
const EXPRESSIONS: &str = include_str!("../../../testdata/cel/expressions.txt");
const ERROR: &str = "resulted in error";

/// A policy, its binding and the one object that they judge.
struct Case {
    name: String,
    policy: Value,
    binding: Value,
    object: Value,
}

#[derive(Clone, Debug, Default, PartialEq)]
struct Answer {
    /// The policy or its binding is not taken.
    is_invalid: bool,
    /// Moorline gives no verdict.
    is_refused: bool,
    denials: Vec<String>,
    warnings: Vec<String>,
}

impl Case {
    /// `parts` has the two specs and the object.
    fn new(name: String, mut parts: Value) -> Self {
        let mut binding = parts["binding"].take();
        binding["policyName"] = json!(name);
        binding["matchResources"]["objectSelector"] = json!({"matchLabels": {"case": name}});
        let mut object = parts["object"].take();
        object["metadata"]["labels"]["case"] = json!(name);
        Self {
            policy: resource("ValidatingAdmissionPolicy", &name, parts["policy"].take()),
            binding: resource("ValidatingAdmissionPolicyBinding", &name, binding),
            object,
            name,
        }
    }

    fn of_expression(name: String, expression: &str, object: &Value) -> Self {
        let any = json!(["*"]);
        let rule =
            json!({"apiGroups": any, "apiVersions": any, "operations": any, "resources": any});
        let parts = json!({
            "policy": {
                "matchConstraints": {"resourceRules": [rule]},
                "validations": [{"expression": expression, "message": "false"}],
            },
            "binding": {"validationActions": ["Deny"]},
            "object": object,
        });
        Self::new(name, parts)
    }

    /// Whether the API server takes both.
    fn store(&self, cluster: &Cluster) -> bool {
        let policies = format!("/apis/{GROUP}/validatingadmissionpolicies");
        let bindings = format!("/apis/{GROUP}/validatingadmissionpolicybindings");
        let stored = cluster.api.create(&policies, &self.policy);
        match stored.and_then(|_| cluster.api.create(&bindings, &self.binding)) {
            Ok(_) => true,
            Err(refusal) if refusal.starts_with("422") => false,
            Err(refusal) => panic!("{refusal}"),
        }
    }

    fn ask(&self, cluster: &Cluster) -> Answer {
        let path = collection(&self.object).replace("samples", "specimens") + "?dryRun=All";
        let request = cluster.api.request(Method::POST, &path);
        let response = request.json(&self.object).send().unwrap();
        let mut answer = Answer::default();
        for header in response.headers().get_all("warning") {
            let warning = String::from_utf8_lossy(header.as_bytes());
            if warning.contains("ValidatingAdmissionPolicy") {
                answer.warnings.push(warning.into_owned());
            }
        }
        if !response.status().is_success() {
            let status: Value = response.json().unwrap();
            let (_, denial) = text(&status["message"])
                .split_once("denied request: ")
                .unwrap_or_else(|| panic!("{status}"));
            answer.denials.push(denial.to_owned());
        }
        answer
    }
}

fn resource(kind: &str, name: &str, spec: Value) -> Value {
    json!({"apiVersion": GROUP, "kind": kind, "metadata": {"name": name}, "spec": spec})
}

fn start() -> (Cluster, Grammar) {
    let cluster = Cluster::start();
    let mut grammar = Grammar::read(&cluster, "cel.yaml", setting("MOORLINE_SEED", 1));
    let surroundings =
        json!({"apiVersion": "v1", "kind": "List", "items": grammar.make("surroundings")});
    cluster.apply(&surroundings.to_string());
    eventually_ok("the definition is served", || {
        cluster.api.get("/apis/example.com/v1/specimens")
    });
    (cluster, grammar)
}

fn servers_answers(cluster: &Cluster, cases: &[Case]) -> Vec<Answer> {
    let stored: Vec<bool> = cases.iter().map(|case| case.store(cluster)).collect();
    // Policies come into force in their order, and this one needs the cache of parameters too.
    let mut last = Case::of_expression("last".into(), "false", &cluster.parse(SAMPLE)[0]);
    last.policy["spec"]["paramKind"] = json!({"apiVersion": "v1", "kind": "ConfigMap"});
    last.binding["spec"]["paramRef"] = json!({"name": "limits", "parameterNotFoundAction": "Deny"});
    assert!(last.store(cluster));
    eventually("the policies are in force", || {
        last.ask(cluster).denials == ["false"]
    });
    let answers = cases.iter().zip(stored).map(|(case, is_stored)| {
        if is_stored {
            case.ask(cluster)
        } else {
            Answer {
                is_invalid: true,
                ..Answer::default()
            }
        }
    });
    answers.collect()
}

fn our_answers(cluster: &Cluster, cases: &[Case]) -> BTreeMap<String, Answer> {
    fs::create_dir(cluster.folder().join("policy")).unwrap();
    fs::create_dir(cluster.folder().join("objects")).unwrap();
    let mut answers = BTreeMap::<String, Answer>::new();
    for case in cases {
        let documents = [case.policy.clone(), case.binding.clone()];
        save(cluster, &format!("policy/{}.json", case.name), &documents);
        let object = std::slice::from_ref(&case.object);
        save(cluster, &format!("objects/{}.json", case.name), object);
    }
    let check = "check objects -p policy --no-builtin -o json --eval-timeout 1m \
                 --live --kubeconfig admin.kubeconfig";
    // A policy that does not compile stops the whole run, so those are taken out first.
    for error in items(&run(cluster, check).json()["errors"]) {
        if error["object"].is_null() {
            let file = text(&error["file"]);
            assert!(file.starts_with("policy/"), "{error}");
            fs::remove_file(cluster.folder().join(file)).unwrap();
            let name = &file["policy/".len()..file.len() - ".json".len()];
            answers.entry(name.to_owned()).or_default().is_invalid = true;
        }
    }
    let report = run(cluster, check).json();
    for finding in items(&report["findings"]) {
        let answer = answers.entry(text(&finding["rule"]).into()).or_default();
        let message = text(&finding["message"]).to_owned();
        match text(&finding["severity"]) {
            "error" => answer.denials.push(message),
            _ => answer.warnings.push(message),
        }
    }
    for refusal in items(&report["errors"]).chain(items(&report["skipped"])) {
        let rule = refusal["rule"]
            .as_str()
            .unwrap_or_else(|| panic!("{refusal}"));
        answers.entry(rule.into()).or_default().is_refused = true;
    }
    answers
}

fn items(list: &Value) -> impl Iterator<Item = &Value> {
    list.as_array().unwrap().iter()
}

/// The server gives only its first denial, and words an error in its own way.
fn agree(server: &Answer, ours: &Answer) -> bool {
    if server.is_invalid || ours.is_invalid {
        return server.is_invalid == ours.is_invalid;
    }
    let denies_alike = match server.denials.first() {
        None => ours.denials.is_empty(),
        Some(denial) if denial.contains(ERROR) => ours.denials.iter().any(|it| it.contains(ERROR)),
        Some(denial) => ours.denials.contains(denial),
    };
    let warns_alike = server.warnings.is_empty() == ours.warnings.is_empty();
    if ours.is_refused {
        // What it does report must still be true.
        return (ours.denials.is_empty() || !server.denials.is_empty())
            && (ours.warnings.is_empty() || !server.warnings.is_empty());
    }
    denies_alike && warns_alike
}

fn word_for(answer: &Answer) -> &'static str {
    match answer.denials.first() {
        _ if answer.is_invalid => "invalid",
        _ if answer.is_refused => "refused",
        Some(denial) if denial.contains(ERROR) => "error",
        Some(_) => "false",
        None if answer.warnings.is_empty() => "true",
        None => "warned",
    }
}

/// Returns the server's answers, and how often Moorline gave each.
fn compare(cluster: &Cluster, cases: &[Case]) -> (Vec<Answer>, BTreeMap<&'static str, usize>) {
    let servers = servers_answers(cluster, cases);
    let mut all_ours = our_answers(cluster, cases);
    let mut counts = BTreeMap::new();
    let mut wrong = Vec::new();
    for (case, server) in cases.iter().zip(&servers) {
        let ours = all_ours.remove(&case.name).unwrap_or_default();
        *counts.entry(word_for(&ours)).or_default() += 1;
        if !agree(server, &ours) {
            let parts = json!([case.object, case.binding["spec"], case.policy["spec"]]);
            wrong.push(format!("{parts}\n  server: {server:?}\n  ours: {ours:?}"));
        }
    }
    println!("{counts:?}");
    wrong.sort_by_key(String::len);
    let shortest = &wrong[..wrong.len().min(15)];
    assert!(
        wrong.is_empty(),
        "{} differ:\n{}",
        wrong.len(),
        shortest.join("\n")
    );
    (servers, counts)
}

#[test]
fn expressions_get_the_servers_answer() {
    let (cluster, mut grammar) = start();
    let lines = EXPRESSIONS.lines();
    let listed = lines.filter(|line| !line.is_empty() && !line.starts_with('#'));
    let listed: Vec<_> = listed.map(|line| line.split_once(' ').unwrap()).collect();
    let mut sources: Vec<String> = listed.iter().map(|it| it.1.to_owned()).collect();
    let count = setting("MOORLINE_CASES", 1000) as usize;
    sources.extend((0..count).map(|_| text(&grammar.make("bool")).to_owned()));

    let object = cluster.parse(SAMPLE).remove(0);
    let numbered = sources.iter().enumerate();
    let cases: Vec<Case> = numbered
        .map(|(number, source)| Case::of_expression(format!("c{number}"), source, &object))
        .collect();
    let (servers, counts) = compare(&cluster, &cases);
    for ((word, source), server) in listed.into_iter().zip(&servers) {
        if !matches!(word, "refused" | "unknown") {
            assert_eq!(word_for(server), word, "{source}: {server:?}");
        }
    }
    assert!(counts["refused"] < count / 20);
    for word in ["true", "false", "error"] {
        assert!(counts[word] > count / 10, "{word}");
    }
}

#[test]
fn policies_get_the_servers_verdict() {
    let (cluster, mut grammar) = start();
    let count = setting("MOORLINE_CASES", 1000) as usize;
    let cases: Vec<Case> = (0..count)
        .map(|number| Case::new(format!("c{number}"), grammar.make("case")))
        .collect();
    let (_, counts) = compare(&cluster, &cases);
    assert!(counts["refused"] < count / 4);
    for word in ["true", "false", "error", "warned"] {
        assert!(counts[word] > count / 40, "{word}");
    }
}
