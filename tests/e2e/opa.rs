//! Moorline gives the answers of the real `opa`, and refuses what it refuses.
//!
//! `SEED=7 CALLS=30000 cargo test --test e2e opa` tries other random cases, and more of them.

mod calls;
mod formats;
mod globs;
mod keys;
mod networks;
mod oracle;
mod policies;
mod schemas;
mod times;

use oracle::{Answers, assert_none, both, random};

/// Cases are separated by empty lines.
fn assert_agreement(text: &str, opa_flags: &[&str], is_refused: bool) {
    let cases: Vec<_> = text.split("\n\n").map(str::to_owned).collect();
    let mut differences = Vec::new();
    for (case, answers) in cases.iter().zip(both(&cases, opa_flags)) {
        differences.extend(answers.difference(case));
        if answers.theirs.is_err() != is_refused {
            differences.push(format!("{case}\n  is in the wrong file: {answers:?}"));
        }
    }
    assert_none(differences);
}

#[test]
fn the_language() {
    assert_agreement(include_str!("../../testdata/opa/v1.txt"), &[], false);
}

#[test]
fn the_old_language() {
    let cases = include_str!("../../testdata/opa/v0.txt");
    assert_agreement(cases, &["--v0-compatible"], false);
}

#[test]
fn mistakes() {
    assert_agreement(include_str!("../../testdata/opa/refused.txt"), &[], true);
}

/// Moorline infers no types and finds more orders for a body, so it runs some that OPA refuses.
fn is_opa_stricter(answers: &Answers) -> bool {
    let refusal = answers.theirs.as_ref().err();
    refusal.is_some_and(|line| {
        let reasons = ["rego_type_error", "rego_unsafe_var_error", "is undeclared"];
        reasons.iter().any(|reason| line.contains(reason))
    })
}

#[test]
fn random_policies() {
    let mut random = random();
    let cases: Vec<_> = (0..200).map(|_| policies::policy(&mut random)).collect();
    let mut all: Vec<_> = cases.iter().zip(both(&cases, &[])).collect();
    all.retain(|(_, answers)| !is_opa_stricter(answers));
    let evaluated = all.iter().filter(|(_, answers)| answers.theirs.is_ok());
    assert!(evaluated.count() > cases.len() / 2);
    let differences = all.iter().filter_map(|(case, own)| own.difference(case));
    assert_none(differences.collect());
}
