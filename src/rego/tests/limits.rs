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
fn work_that_cannot_be_interrupted_is_counted_first() {
    for call in [
        "regex.replace(mib, `^( *)(.{0,900})$`, \"$1\")",
        "regex.is_valid(concat(\"\", [`(?i)[\\D]` | some _ in numbers.range(1, 100)]))",
    ] {
        assert_capped(call, "more than the limit");
    }
}

#[test]
fn numbers_and_patterns_that_would_be_too_large() {
    assert_capped("bits.lsh(1, 1000000000)", "larger than the limit");
    assert_capped("product(numbers.range(1, 1000))", "larger than the limit");
    for call in [
        "regex.match(`\\pL{1000}`, \"a\")",
        "regex.match(mib, \"a\")",
        "glob.match(mib, [], \"a\")",
    ] {
        assert_capped(call, "too large to compile");
    }
    let stars = "glob.match(replace(kib, \" \", \"*a\"), [], \"a\")";
    assert_capped(stars, "nested deeper than the limit");
}

#[test]
fn what_an_evaluation_holds_is_limited() {
    let row = ["a"; 200].join(", ");
    for call in [
        "[concat(\"\", [mib, mib]) | some _ in many]",
        "[t | some _ in many; t := concat(\"\", [kib, kib, kib, kib, kib, kib, kib, kib])]",
        "json.unmarshal(replace(mib, \" \", \"[[],\"))",
        "[1 | some _ in many; print(mib)]",
        // No builtin is called here.
        &format!("[[{row}] | xs := many; some a in xs; some _ in xs]"),
    ] {
        assert_capped(call, "needs more than the memory limit of 256 MiB");
    }
}

#[test]
fn what_an_evaluation_has_freed_does_not_count() {
    let rules = "wide := sprintf(\"%1000000s\", [\"\"])\n\
                 r := count([n | some n in numbers.range(1, 300); concat(\"\", [wide, \"a\"])])";
    assert_eq!(value(rules), json!(300));
}

/// The call would take hours. Its arguments are constant rules, which a first entry works out, so
/// that the time runs out inside the call. `vast` and `twin` are equal, and share no part.
fn assert_cut_off(call: &str) {
    let doublings = (0..60).map(|n| {
        let next = n + 1;
        format!("d{next} := [d{n}, d{n}]\ne{next} := [e{n}, e{n}]\n")
    });
    let rules = format!(
        r#"r := [{call}] == 0
        given := count([text, many, vast, twin])
        text := concat("", [part | some _ in numbers.range(1, 2000)])
        part := concat("", [crypto.sha256(format_int(n, 10)) | some n in numbers.range(1, 200)])
        many := numbers.range(1, 500000)
        vast := d60
        twin := e60
        d0 := [1]
        e0 := [0 + 1]
        {}"#,
        String::from_iter(doublings)
    );
    let program = modules(&rules).link(settings(&["t.r", "t.given"])).unwrap();
    let results = on_a_worker_stack(|| {
        assert_eq!(run(&program, &[1], LONG), [Ok(json!(4))]);
        run(&program, &[0], Duration::from_millis(300))
    });
    let wanted = "t.rego:2: evaluation took longer than the time limit of 300ms";
    assert_eq!(results, [Err(wanted.to_owned())], "{call}");
}

#[test]
fn a_search_is_cut_off_at_the_time_limit() {
    for call in [
        "regex.match(`[a-f].{900}[0-9].{900}z`, text)",
        "regex.find_n(`.*z|.`, text, -1)",
        "regex.split(`.*z|.`, text)",
        "regex.replace(text, `.*z|.`, \"\")",
        "glob.match(\"*z*a*b*c*\", [], text)",
        "strings.replace_n({concat(\"\", [text, \"z\"]): \"\"}, text)",
    ] {
        assert_cut_off(call);
    }
}

#[test]
fn a_comparison_is_cut_off_at_the_time_limit() {
    for call in [
        "sort([vast, twin])",
        "max([vast, twin])",
        "vast < twin",
        "vast in [twin]",
    ] {
        assert_cut_off(call);
    }
}

#[test]
fn a_schema_that_doubles_its_work_is_cut_off_at_the_time_limit() {
    let twice = r##"{"allOf": [next, next]} | some n in numbers.range(0, 59)
        next := {"$ref": sprintf("#/levels/%d", [n + 1])}"##;
    let levels = format!("array.concat([{}], [true])", twice.replace('\n', ";"));
    assert_cut_off(&format!(
        r##"json.match_schema({{}}, {{"$ref": "#/levels/0", "levels": {levels}}})"##
    ));
}

#[test]
fn a_key_that_stands_for_a_vast_value_is_refused() {
    for call in [
        "({vast} | {1})",
        "{vast} & {1, 2}",
        "{vast} - {1}",
        "union({{vast}})",
        "cast_set([vast])",
        "object.get({}, [vast], 1)",
        "object.remove({}, [vast])",
        "object.union({}, {vast: 1})",
        "object.subset([1], [vast])",
        "graph.reachable({}, [vast])",
    ] {
        assert_capped(call, "larger than the limit");
    }
}

#[test]
fn a_result_that_comes_after_the_time_limit_is_an_error() {
    let program = modules("r := 1").link(settings(&["t.r"])).unwrap();
    assert_eq!(run(&program, &[0], LONG), [Ok(json!(1))]);
    // The value is cached now, so nothing is evaluated that would look at the clock.
    let late = "t.rego:2: evaluation took longer than the time limit of 1ns";
    let results = run(&program, &[0], Duration::from_nanos(1));
    assert_eq!(results, [Err(late.to_owned())]);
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
