//! What is refused at load, with its line.

use super::*;

#[test]
fn an_unknown_function_is_named_with_the_nearest_known_one() {
    assert_problem(
        "\nr if startwith(input.s, \"a\")",
        "t.rego:3: unknown function startwith; did you mean `startswith`?",
    );
    assert_problem(
        "is_big(x) if x > 1\nr if not is_bigg(1)",
        "t.rego:3: unknown function is_bigg; did you mean `is_big`?",
    );
    assert_problem("r := moorline.entri()", "did you mean `moorline.entry`?");
}

#[test]
fn a_rule_that_nothing_uses_is_checked_too() {
    assert_problem(
        "r := 1\nunused if nothing(1)",
        "t.rego:3: unknown function nothing",
    );
}

#[test]
fn a_wrong_number_of_arguments() {
    assert_problem(
        "r if startswith(input.s)",
        "t.rego:2: startswith takes 2 arguments, and is given 1",
    );
    assert_problem(
        "f(x) := x\nr := f(1, 2)",
        "t.rego:3: data.t.f takes 1 argument, and is given 2",
    );
    assert_problem(
        "f(x) := x\nr if f",
        "t.rego:3: data.t.f is a function, and is not called here",
    );
}

#[test]
fn an_argument_of_the_wrong_type() {
    assert_problem(
        "r := sprintf(\"%v\", \"a\")",
        "t.rego:2: argument 2 of sprintf must be an array, not a string",
    );
}

#[test]
fn recursion_is_shown_as_its_cycle() {
    assert_problem(
        "r if a\na if r",
        "t.rego:2: recursion is not allowed: data.t.r -> data.t.a -> data.t.r",
    );
    assert_problem(
        "r := f(1)\nf(x) := f(x)",
        "t.rego:3: recursion is not allowed",
    );
    assert_problem("r := data.t[input.s]", "recursion is not allowed");
}

#[test]
fn unsafe_variables() {
    assert_problem(
        "r contains msg if input.n",
        "t.rego:2: the variable msg is unsafe",
    );
    assert_problem(
        "r if {\n\tinput.n\n\tnot input.xs[i] == 1\n}",
        "t.rego:4: the variable i is unsafe",
    );
    assert_problem(
        "allowed := 1\nr if input.n == alowed",
        "t.rego:3: the variable alowed is unsafe",
    );
}

#[test]
fn data_that_nothing_provides() {
    assert_problem(
        "r if input.n in data.banned",
        "t.rego:2: no policy or data file provides data.banned",
    );
    assert_problem(
        "known := 1\nr if data.t.knwon",
        "provides data.t.knwon; did you mean `data.t.known`?",
    );
    assert_eq!(
        value("r := [data.config.size, [x | x := data.config.optional]]"),
        json!([2, []])
    );
}

#[test]
fn definitions_that_contradict_each_other() {
    assert_problem(
        "r := 1\nr contains 2",
        "t.rego:3: data.t.r is a set here but a single value at t.rego:2",
    );
    assert_problem(
        "r := 1\nr.a := 2",
        "t.rego:3: data.t.r.a lies inside data.t.r",
    );
    assert_problem(
        "default r := 1\ndefault r := 2",
        "t.rego:3: data.t.r has more than one default",
    );
}

#[test]
fn builtins_that_reach_outside_are_refused_by_name() {
    assert_problem(
        "r := http.send({})",
        "t.rego:2: http.send is not available: a policy cannot reach the network",
    );
    assert_problem(
        "r := opa.runtime()",
        "opa.runtime is not available: a policy cannot read the environment",
    );
    assert_problem(
        "r := parse_config_file(\"a.yaml\")",
        "parse_config_file is available only in tests",
    );
    assert_problem(
        "r := graphql.parse_query(\"a\")",
        "graphql.parse_query is not available",
    );
}

#[test]
fn a_mock_cannot_bring_in_a_refused_builtin() {
    assert_problem(
        "r := x if x := count([]) with count as http.send",
        "t.rego:2: http.send is not available",
    );
}

#[test]
fn a_syntax_error_in_embedded_rego_has_the_line_of_its_file() {
    let embedded = Source {
        lines_before: 10,
        ..source("t.yaml", "package t\nr := [1 2]")
    };
    assert_eq!(
        parse(vec![embedded]).err().unwrap()[0].to_string(),
        "t.yaml:12: expected `,` or `]`, found `2`"
    );
}

#[test]
fn results_that_are_visibly_wrong() {
    let modules = modules(
        "a if true\nb contains {\"message\": \"m\"}\n\
         c contains {\"msg\": input.s}\nd[k] := 1 if k := 1",
    );
    let seen = modules.packages()[0].rules.iter().map(|rule| {
        (
            rule.shape,
            rule.is_scalar,
            rule.result_without_msg.is_some(),
        )
    });
    assert_eq!(
        seen.collect::<Vec<_>>(),
        [
            (Shape::Complete, true, false),
            (Shape::Set, false, true),
            (Shape::Set, false, false),
            (Shape::Object, false, false)
        ]
    );
}
