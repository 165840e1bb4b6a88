//! Which parts of `input` a rule is known to read.

use super::{path, source};
use crate::rego::parse;

const LIBRARY: &str = "package lib
object(x) := review(x).object
review(x) := y.review if y := x
get(object, key) := object[key]
ignore(_) := true";

#[track_caller]
fn assert_reads(rules: &str, wanted: &[&str]) {
    let policy = source("t.rego", &format!("package t\nimport data.lib\n{rules}"));
    let modules = parse(vec![policy, source("lib.rego", LIBRARY)]).unwrap();
    let reach = modules.reach(&path("t.r"));
    let parts = [
        ("review", reach.review_input),
        ("parameters", reach.parameters_input),
        ("other", reach.other_input),
    ];
    let read: Vec<_> = parts
        .into_iter()
        .filter_map(|(name, is_read)| is_read.then_some(name))
        .collect();
    assert_eq!(read, wanted, "{rules}");
}

#[test]
fn direct_reads() {
    assert_reads("r := input.review.object", &["review"]);
    assert_reads(
        "r := object.get(input, [\"parameters\", \"a\"], 1)",
        &["parameters"],
    );
    assert_reads("r := [input.review, input.kind]", &["review", "other"]);
    assert_reads("r := input", &["other"]);
    assert_reads("r := 1", &[]);
}

#[test]
fn input_is_followed_through_variables() {
    assert_reads("r if { x := input; y := x; y.review }", &["review"]);
    assert_reads("r if { y.parameters; y = x; input = x }", &["parameters"]);
    assert_reads(
        "r if { x := input; x.review; x.kind }",
        &["review", "other"],
    );
    assert_reads("r := x if x := input", &["other"]);
}

#[test]
fn input_is_followed_through_functions() {
    assert_reads("r := lib.object(input)", &["review"]);
    assert_reads("r := lib.get(input, \"parameters\")", &["parameters"]);
    assert_reads("r := lib.get(input, \"kind\")", &["other"]);
    assert_reads("r := lib.object(input.spec)", &["other"]);
    assert_reads("r := lib.object({})", &[]);
    assert_reads("r := lib.ignore(input)", &[]);
    assert_reads(
        "f(a, b) := [a.kind, b.review]\nr := f({}, input)",
        &["review"],
    );
    assert_reads("f(x) := x\nr := f(input)", &["other"]);
    assert_reads("f({\"kind\": kind}) := kind\nr := f(input)", &["other"]);
    assert_reads("f(x) := f(x)\nr := f(input)", &[]);
}
