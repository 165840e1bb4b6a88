//! Which parts of `input` and of the host's answers a rule is known to read.

use super::{path, source};
use crate::rego::{Modules, Outline, Reach, Root, parse};

const LIBRARY: &str = "package lib
request := moorline.request(null)
object(x) := review(x).object
review(x) := y.review if y := x
get(object, key) := object[key]
lookup(key) := input[key]
has(object, key) if object[key]
has(object, key) if object[key] == false
is_update(review) if review.operation == \"UPDATE\"";

fn modules(rules: &str) -> Modules {
    let policy = source("t.rego", &format!("package t\nimport data.lib\n{rules}"));
    parse(vec![policy, source("lib.rego", LIBRARY)]).unwrap()
}

fn reads(reach: &Reach) -> String {
    let mut names = Vec::new();
    for read in &reach.reads {
        let root = match &read.root {
            Root::Input => "input",
            Root::Host(name) => name.trim_start_matches("moorline."),
        };
        names.push([&[root.to_owned()], &read.path[..]].concat().join("."));
    }
    names.join(" ")
}

#[track_caller]
fn assert_reads(cases: &[(&str, &str)]) {
    for (rules, wanted) in cases {
        assert_eq!(
            reads(&modules(rules).reach(&path("t.r"))),
            *wanted,
            "{rules}"
        );
    }
}

#[test]
fn direct_reads() {
    assert_reads(&[
        ("r := 1", ""),
        ("r := input", "input"),
        (
            "r := input.review.object.metadata",
            "input.review.object.metadata",
        ),
        ("r := [input.a, input.a.b]", "input.a input.a.b"),
        ("r := input.a[_].b", "input.a"),
        ("r := input.a[input.k].b", "input.a input.k"),
        ("r := object.get(input, [\"a\", \"b\"], 1).c", "input.a.b.c"),
        (
            "r := object.get(input.a, \"b\", input.d).c",
            "input.a.b.c input.d.c",
        ),
        (
            "r := object.get(input, [\"a\", input.k, \"b\"], 1)",
            "input.a input.k",
        ),
        ("import input.review as v\nr := v.kind", "input.review.kind"),
        (
            "r := lib.request.userInfo.username",
            "request.userInfo.username",
        ),
    ]);
}

#[test]
fn values_are_followed_through_variables_and_rules() {
    assert_reads(&[
        ("r if { x := input; y := x; y.review }", "input.review"),
        ("r if { input = x; y = x.a; y.b }", "input.a.b"),
        (
            "r if { [x, y] := [input.a, input.b]; x.c == y.d }",
            "input.a.c input.b.d",
        ),
        ("r if { {\"k\": x} := {\"k\": input.a}; x.c }", "input.a.c"),
        ("r if { k := \"a\"; input[k].b }", "input.a.b"),
        (
            "v := input.review\nw := v.object\nr := w.kind",
            "input.review.object.kind",
        ),
        (
            "v := input.a if input.c else := input.b\nr := v.x",
            "input.a.x input.b.x input.c",
        ),
        ("r := [1 | x := input.a; x.b]", "input.a.b"),
    ]);
}

#[test]
fn values_are_followed_through_functions() {
    assert_reads(&[
        ("r if lib.is_update(input.review)", "input.review.operation"),
        ("r if not lib.is_update(lib.request)", "request.operation"),
        ("r := lib.object(input).kind", "input.review.object.kind"),
        (
            "r if { lib.object(input, out); out.kind }",
            "input.review.object.kind",
        ),
        ("r := lib.object({})", ""),
        ("r := lib.get(input, \"a\").b", "input.a.b"),
        ("r := lib.get(input.a, input.k).b", "input.a input.k"),
        ("r := lib.lookup(\"a\")", "input.a"),
        ("f(k) := lib.get(input.a, k)\nr := f(\"b\")", "input.a.b"),
        (
            "f(x, p) := object.get(x, p, 0)\nr := f(input, [\"a\", \"b\"])",
            "input.a.b",
        ),
        (
            "r if { lib.has(input, \"a\"); lib.has(input.a, \"b\") }",
            "input.a.b",
        ),
        ("f(x) := f(x)\nr := f(input.a)", "input.a"),
    ]);
}

#[test]
fn presence_is_a_read() {
    assert_reads(&[
        ("r if { _ := input.old; input.new }", "input.new input.old"),
        (
            "f(_) := 1\nr := f(lib.request.oldObject)",
            "request.oldObject",
        ),
        ("r if not lib.request", "request"),
        ("r if is_object(input.a)", "input.a"),
    ]);
}

#[test]
fn a_value_that_escapes_is_read_whole() {
    for escape in [
        "sprintf(\"%v\", [x])",
        "json.marshal(x)",
        "walk(x, [_, _])",
        "x[_]",
        "some _ in x",
        "every y in x { y }",
        "x == {}",
        "x = data.other",
        "{\"b\": _} = x",
        "same(x, data.other)",
        "members[_].c",
        "data.u[_].c",
        "{x | true}",
        "lib.lookup(\"a\") with input as x",
        "moorline.find(x)",
        "moorline.request(null, out); out.c",
    ] {
        let rules = format!(
            "same(a, a) := true\nmembers contains lib.request\n\
             r if {{ x := lib.request; x.b; {escape} }}"
        );
        let policy = source("t.rego", &format!("package t\nimport data.lib\n{rules}"));
        let alias = source("u.rego", "package u\nv := data.lib.request");
        let modules = parse(vec![policy, alias, source("lib.rego", LIBRARY)]).unwrap();
        let reads = reads(&modules.reach(&path("t.r")));
        assert!(reads.ends_with("request request.b"), "{escape}: {reads}");
    }
    assert_reads(&[
        ("r := [[1 | k = \"b\"], [1 | input.a[k]]]", "input.a"),
        ("r if { not k = \"b\"; input.a[k] }", "input.a"),
        ("r if { x.c; x = input.a; input.a.b }", "input.a input.a.b"),
        (
            "f(x) := x.b\ng(x) := x.c\nr if f(input.a) with f as g",
            "input input.a.b",
        ),
    ]);
}

#[test]
fn functions_that_double_the_paths_are_cut_short() {
    let mut rules = "f0(x) := x\nr := f200(input.start)".to_owned();
    for level in 0..200 {
        let next = level + 1;
        rules += &format!("\nf{next}(x) := f{level}(x.a)\nf{next}(x) := f{level}(x.b)");
    }
    let reach = modules(&rules).reach(&path("t.r"));
    assert!((1..1000).contains(&reach.reads.len()));
    assert!(reach.reads.iter().all(|read| read.path[0] == "start"));
}

#[test]
fn each_definition_of_a_set_has_its_own_reach() {
    let modules = modules(
        "s contains input.a\ns contains 1 if lib.is_update(lib.request)\n\
         one := input.a\none := input.b",
    );
    let set = modules.reach_by_definition(&path("t.s"));
    assert_eq!(
        set.iter().map(reads).collect::<Vec<_>>(),
        ["input.a", "request.operation"]
    );
    assert!(set[0].host_functions.is_empty());
    assert!(set[1].host_functions.contains("moorline.request"));
    let one = modules.reach_by_definition(&path("t.one"));
    assert_eq!(
        one.iter().map(reads).collect::<Vec<_>>(),
        ["input.a input.b"]
    );
}

#[test]
fn a_template_is_told_by_the_fields_that_it_reads() {
    for (rules, wanted) in [
        ("r := lib.object(input)", [true, false]),
        ("r := lib.get(input, \"parameters\")", [false, false]),
        ("r := [input.review, input.kind]", [true, true]),
        ("r := input", [false, true]),
    ] {
        let reach = modules(rules).reach(&path("t.r"));
        let found = [reach.review_input, reach.other_input];
        assert_eq!(found, wanted, "{rules}");
    }
}
