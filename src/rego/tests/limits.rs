//! Past a limit there is a refusal, and below it an answer.

use super::*;
use crate::model::limits::{BODY_STATEMENTS, BUILTIN_ITEMS, NESTING};

/// Each opens and closes one level around a term.
const NESTINGS: [(&str, &str); 12] = [
    ("(", ")"),
    ("[", "]"),
    ("{", "}"),
    ("{\"a\": ", "}"),
    ("abs(", ")"),
    ("input.xs[", "]"),
    ("", " + 0"),
    ("[1 | ", "]"),
    ("[", " | true]"),
    ("[1 | every _ in [1] { ", " }]"),
    ("[1 | true with input as ", "]"),
    ("$\"{", "}\""),
];

fn nested((open, close): (&str, &str), levels: usize) -> Result<Json, String> {
    evaluate(&format!(
        "package t\nr := [x | x := {}input.n{}]",
        open.repeat(levels),
        close.repeat(levels)
    ))
}

#[test]
fn source_that_is_nested_too_deeply_is_refused() {
    for nesting in NESTINGS {
        let problem = nested(nesting, 20_000).unwrap_err();
        assert!(
            problem.starts_with("t.rego:2: nested deeper than the limit"),
            "{nesting:?}: {problem}"
        );
    }
    assert_problem(
        &format!("r := input{}", ".a".repeat(20_000)),
        "nested deeper than the limit",
    );
    assert_problem(
        &format!(
            "r if {}true{}",
            "every _ in [1] {".repeat(20_000),
            "}".repeat(20_000)
        ),
        "nested deeper",
    );
}

fn is_read((open, close): (&str, &str), levels: usize) -> bool {
    let term = format!("{}1{}", open.repeat(levels), close.repeat(levels));
    let text = format!("package t\nr := [x | x := {term}]");
    on_a_worker_stack(|| parse(vec![source("t.rego", &text)]).is_ok())
}

#[test]
fn the_deepest_source_that_is_read_can_be_evaluated() {
    for nesting in NESTINGS {
        let levels: Vec<_> = (1..=NESTING).collect();
        let deepest = levels.partition_point(|levels| is_read(nesting, *levels));
        assert!(deepest > NESTING / 5, "{nesting:?}: {deepest}");
        nested(nesting, deepest).unwrap_or_else(|problem| panic!("{nesting:?}: {problem}"));
    }
}

fn chain_of_rules(length: usize) -> String {
    let links: String = (0..length)
        .map(|n| format!("p{n} := abs(abs(abs(abs(abs(abs(p{} + 1))))))\n", n + 1))
        .collect();
    format!("r := p0\n{links}p{length} := input.n")
}

#[test]
fn a_long_chain_of_rules() {
    assert_eq!(value(&chain_of_rules(NESTING - 5)), json!(NESTING - 4));
    assert_problem(
        &chain_of_rules(2 * NESTING),
        "rules depend on each other deeper than the limit",
    );
}

#[test]
fn a_long_chain_of_functions() {
    let links: String = (0..NESTING)
        .map(|n| format!("f{n}(x) := f{}(x + 1)\n", n + 1))
        .collect();
    assert_eq!(
        value(&format!("r := f0(0)\n{links}f{NESTING}(x) := x")),
        json!(NESTING)
    );
}

fn rule_of_length(statements: usize) -> String {
    format!("r if {{\n{}}}", "input.n\n".repeat(statements))
}

#[test]
fn a_long_body() {
    assert_eq!(value(&rule_of_length(BODY_STATEMENTS)), json!(true));
    assert_problem(
        &rule_of_length(BODY_STATEMENTS + 1),
        "t.rego:3: this body is longer than the limit",
    );
}

#[test]
fn a_long_list_of_else_branches() {
    let branches: String = (2..500)
        .map(|n| format!("else := {n} if input.n == {n}\n"))
        .collect();
    assert_eq!(
        value(&format!("r := 0 if false\n{branches}else := 1")),
        json!(1)
    );
}

/// `mib` is a string of 1 MiB, `many` has 50,000 strings, and `vast` stands for 2^40 values.
fn assert_capped(call: &str, wanted: &str) {
    let doublings: String = (0..40)
        .map(|n| format!("d{} := [d{n}, d{n}]\n", n + 1))
        .collect();
    let given = "kib := sprintf(\"%1024s\", [\"\"])\nmib := replace(kib, \" \", kib)\n\
                 many := split(sprintf(\"%50000s\", [\"\"]), \"\")";
    let problem = evaluate(&format!(
        "package t\nr := [{call}] == 0\n{given}\nd0 := 1\n{doublings}vast := {{\"a\": d40}}"
    ));
    let problem = problem.expect_err(call);
    assert!(
        problem.starts_with("t.rego:2: ") && problem.contains(wanted),
        "{call}: {problem}"
    );
}

#[test]
fn a_string_that_would_be_too_long() {
    for call in [
        "concat(mib, many)",
        "replace(kib, \" \", mib)",
        "regex.replace(kib, \" \", mib)",
        "strings.replace_n({\" \": mib}, kib)",
        "sprintf(replace(kib, \" \", \"%[1]s\"), [mib])",
        "json.marshal([mib | some _ in numbers.range(1, 100)])",
        "json.marshal_with_options(numbers.range(1, 100), {\"indent\": mib})",
        "urlquery.encode_object({mib: many})",
    ] {
        assert_capped(call, "longer than the limit");
    }
}

#[test]
fn a_collection_that_would_be_too_large() {
    for call in [
        "numbers.range(1, 1000000000)",
        "numbers.range_step(1, 1000000000000, 2)",
        "net.cidr_expand(\"10.0.0.0/8\")",
        "net.cidr_expand(\"::/0\")",
        "net.cidr_contains_matches(many, many)",
        "split(mib, \" \")",
        "array.flatten([many | some _ in numbers.range(1, 100)])",
        "graph.reachable_paths({n: numbers.range(1, 20) | some n in numbers.range(1, 20)}, [1])",
    ] {
        assert_capped(call, "larger than the limit");
    }
    assert_eq!(
        value(&format!("r := count(numbers.range(1, {BUILTIN_ITEMS}))")),
        json!(BUILTIN_ITEMS)
    );
}

#[test]
fn a_small_value_that_stands_for_a_vast_one() {
    for call in [
        "json.marshal(vast)",
        "yaml.marshal(vast)",
        "sprintf(\"%v\", [vast])",
        "$\"{vast}\"",
        "[p | walk(vast, [p, _])]",
    ] {
        assert_capped(call, "larger than the limit");
    }
    assert_capped(
        "json.patch(vast, [{\"op\": \"remove\", \"path\": \"a\"}])",
        "larger than the limit",
    );
    assert_capped("print(vast)", "larger than the limit");
}

#[test]
fn a_call_that_would_take_too_many_steps() {
    for call in [
        "strings.any_prefix_match(many, [\"a\" | some _ in many])",
        "strings.replace_n({sprintf(\"k%d\", [n]): \"\" | some n in numbers.range(1, 5000)}, mib)",
        "indexof_n(mib, substring(mib, 0, 500000))",
        "object.subset(array.concat(many, many), array.concat(many, [1]))",
    ] {
        assert_capped(call, "more than the limit");
    }
}

#[test]
fn numbers_and_patterns_that_would_be_too_large() {
    assert_capped("bits.lsh(1, 1000000000)", "larger than the limit");
    assert_capped("product(numbers.range(1, 1000))", "larger than the limit");
    assert_capped(
        "regex.match(`((\\pL{1000}){1000}){1000}`, \"a\")",
        "too large to compile",
    );
}

#[test]
fn many_large_results_add_up() {
    assert_capped(
        "[concat(\"\", [mib, mib]) | some _ in many]",
        "the evaluation has built more than the limit",
    );
}

#[test]
fn a_loop_is_cut_off_at_the_time_limit() {
    let endless = "xs := numbers.range(1, 1000)\n\
                   r if { some a in xs; some b in xs; some c in xs; a + b == -1 * c }\nq := 1";
    let program = modules(endless).link(settings(&["t.r", "t.q"])).unwrap();
    let results = run(&program, &[0, 1], Duration::from_millis(200));
    assert_eq!(
        results,
        [
            Err("t.rego:3: evaluation took longer than the time limit of 200ms".to_owned()),
            Ok(json!(1))
        ]
    );
    assert_eq!(run(&program, &[1], LONG), [Ok(json!(1))]);
}
