//! Moorline gives the answers of the real `opa`, and refuses what it refuses.
//!
//! `SEED=7 cargo test --test e2e opa` tries other random cases.

mod calls;
mod policies;

use std::collections::BTreeMap;
use std::process::Command;

use regex::Regex;
use serde_json::Value;

use crate::support::{Project, Run};

const QUERY: &str = "{name: r | r := data.cases[name].r}";

const INPUT: &str = r#"{"apiVersion": "example.com/v1", "kind": "Sample", "metadata": {"name": "sample"},
  "n": 2, "s": "a", "t": true, "f": false, "z": null, "none": [], "xs": [1, 2, 3, 2], "ss": ["a", "b"],
  "o": {"a": 1, "b": 2, "c": false}, "pairs": [[1, "a"], [2, "b"], [2, 2], [3]],
  "os": [{"a": 1, "b": [1, 2]}, {"a": 2}, {"b": []}]}"#;

const DATA: &str = r#"{"base": {"a": 1, "list": [1, 2], "deep": {"b": {"c": 3}}}, "ports": {"80": 1, "2": {"name": "b"}}}"#;

/// `None` is undefined, and an error is the line that refused the case.
type Answer = Result<Option<Value>, String>;

/// Evaluates the rule `r` of all cases at once. Those that an error names are taken out, and the rest tried again.
fn answers(cases: &[String], command: impl Fn(&Project) -> Command) -> Vec<Answer> {
    let project = Project::new(&[
        ("input.json", INPUT),
        ("data.json", DATA),
        ("cases/none.rego", "package cases.none"),
    ]);
    for (index, case) in cases.iter().enumerate() {
        let text = format!(
            "package cases.c{index}\n{}\n",
            case.replace("SELF", &format!("cases.c{index}"))
        );
        project.write(&format!("cases/c{index}.rego"), text);
    }
    let (mut refused, file) = (BTreeMap::new(), Regex::new(r"cases/c(\d+)\.rego").unwrap());
    loop {
        let run = Run::of(&mut command(&project));
        if run.status == 0 {
            let all = run.json();
            let answer = |index| {
                refused
                    .remove(&index)
                    .map_or_else(|| Ok(all.get(format!("c{index}")).cloned()), Err)
            };
            return (0..cases.len()).map(answer).collect();
        }
        let before = refused.len();
        for line in run.stdout.lines().chain(run.stderr.lines()) {
            if let Some(found) = file.captures(line)
                && std::fs::remove_file(project.path(&found[0])).is_ok()
            {
                refused.insert(found[1].parse::<usize>().unwrap(), line.to_owned());
            }
        }
        assert!(refused.len() > before, "the error names no case: {run:?}");
    }
}

fn alike(ours: &Value, theirs: &Value) -> bool {
    match (ours, theirs) {
        // OPA keeps three more digits of a fraction.
        (Value::Number(a), Value::Number(b)) if a.is_f64() || b.is_f64() => a
            .as_f64()
            .zip(b.as_f64())
            .is_some_and(|(a, b)| (a - b).abs() <= 1e-14 * b.abs()),
        (Value::Array(a), Value::Array(b)) => {
            a.len() == b.len() && a.iter().zip(b).all(|(a, b)| alike(a, b))
        }
        (Value::Object(a), Value::Object(b)) => {
            a.len() == b.len()
                && a.iter()
                    .all(|(key, a)| b.get(key).is_some_and(|b| alike(a, b)))
        }
        _ => ours == theirs,
    }
}

/// Moorline's answer and OPA's to each case.
fn both(cases: &[String], opa_flags: &[&str]) -> Vec<(Answer, Answer)> {
    let ours = answers(cases, |project| {
        let mut command = project.command("eval -p cases -d data.json --eval-timeout 10m");
        command.args([QUERY, "input.json"]);
        command
    });
    let theirs = answers(cases, |project| {
        let mut command = crate::tool("opa");
        command.args([
            "eval",
            "-f",
            "raw",
            "-d",
            "cases",
            "-d",
            "data.json",
            "-i",
            "input.json",
            QUERY,
        ]);
        command.args(opa_flags).current_dir(project.path(""));
        command
    });
    ours.into_iter().zip(theirs).collect()
}

fn difference(case: &str, (ours, theirs): &(Answer, Answer)) -> Option<String> {
    let show = |answer: &Answer| match answer {
        Ok(value) => value
            .as_ref()
            .map_or("undefined".to_owned(), Value::to_string),
        Err(line) => line.clone(),
    };
    match (ours, theirs) {
        (Err(_), Err(_)) | (Ok(None), Ok(None)) => None,
        (Ok(Some(ours)), Ok(Some(theirs))) if alike(ours, theirs) => None,
        _ => Some(format!(
            "{case}\n  moorline: {}\n  opa:      {}\n",
            show(ours),
            show(theirs)
        )),
    }
}

fn assert_none(differences: Vec<String>) {
    assert!(
        differences.is_empty(),
        "{} differences:\n{}",
        differences.len(),
        differences.join("\n")
    );
}

/// Cases are separated by empty lines.
fn assert_agreement(text: &str, opa_flags: &[&str], is_refused: bool) {
    let cases: Vec<_> = text.split("\n\n").map(str::to_owned).collect();
    let differences = cases
        .iter()
        .zip(both(&cases, opa_flags))
        .filter_map(|(case, answers)| {
            let is_misplaced = answers.1.is_err() != is_refused;
            difference(case, &answers).or_else(|| {
                is_misplaced.then(|| format!("{case}\n  is in the wrong file: {answers:?}"))
            })
        });
    assert_none(differences.collect());
}

fn random() -> fastrand::Rng {
    fastrand::Rng::with_seed(std::env::var("SEED").map_or(1, |seed| seed.parse().unwrap()))
}

#[test]
fn the_language() {
    assert_agreement(include_str!("../../testdata/opa/v1.txt"), &[], false);
}

#[test]
fn the_old_language() {
    assert_agreement(
        include_str!("../../testdata/opa/v0.txt"),
        &["--v0-compatible"],
        false,
    );
}

#[test]
fn mistakes() {
    assert_agreement(include_str!("../../testdata/opa/refused.txt"), &[], true);
}

#[test]
fn random_policies() {
    let mut random = random();
    let cases: Vec<_> = (0..200).map(|_| policies::policy(&mut random)).collect();
    let mut answers: Vec<_> = cases.iter().zip(both(&cases, &[])).collect();
    // Moorline infers no types and finds more orders for a body, so it runs some that OPA's compiler refuses.
    let is_stricter =
        |line: &String| line.contains("rego_type_error") || line.contains("rego_unsafe_var_error");
    answers.retain(|(_, (_, theirs))| !theirs.as_ref().is_err_and(is_stricter));
    assert!(
        answers
            .iter()
            .filter(|(_, (_, theirs))| theirs.is_ok())
            .count()
            > cases.len() / 2
    );
    assert_none(
        answers
            .iter()
            .filter_map(|(case, answers)| difference(case, answers))
            .collect(),
    );
}

#[test]
fn random_calls_of_builtins() {
    let (mut random, mut differences) = (random(), Vec::new());
    let calls: Vec<_> = calls::BUILTINS
        .iter()
        .flat_map(|(names, pools)| names.split(' ').map(move |name| (name, *pools)))
        .collect();
    let arguments: Vec<_> = calls
        .iter()
        .map(|(_, pools)| calls::arguments(pools, &mut random))
        .collect();
    let cases: Vec<_> = calls
        .iter()
        .zip(&arguments)
        .map(|((name, pools), all)| calls::case(name, pools.len(), all))
        .collect();
    for (((name, _), arguments), answers) in calls
        .iter()
        .zip(&arguments)
        .zip(both(&cases, &["--v0-compatible"]))
    {
        let (Ok(Some(Value::Array(ours))), Ok(Some(Value::Array(theirs)))) = &answers else {
            panic!("{name}: {answers:?}");
        };
        assert!(
            theirs.iter().any(|results| results[0] != Value::Null) || *name == "cast_null",
            "{name} is never defined"
        );
        let each = arguments
            .iter()
            .zip(ours.iter().zip(theirs))
            .filter(|(_, (ours, theirs))| !alike(ours, theirs));
        let each = each.filter(|(args, (ours, theirs))| {
            !calls::is_known_difference(name, &ours.to_string(), &theirs.to_string(), args)
        });
        differences.extend(each.map(|(args, (ours, theirs))| {
            format!("{name}({args}): moorline {ours}, opa {theirs}")
        }));
    }
    assert_none(differences);
}
