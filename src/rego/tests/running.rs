//! What callers rely on between one entry, or one run, and the next.

use super::*;

#[test]
fn a_failure_in_the_host_is_never_read_as_undefined() {
    for rules in [
        "r if not moorline.fail(1)",
        "f(x) if moorline.fail(x)\nf(_) := true if false\nr if not f(1)",
        "r := [1 | moorline.fail(1)]",
    ] {
        assert_problem(rules, "t.rego:2: the host failed");
    }
}

#[test]
fn a_conflict_has_its_line_and_quotes_no_value() {
    assert_problem(
        "\nr := x if some x in input.xs",
        "t.rego:3: conflict: this rule gives more than one value",
    );
    assert_problem(
        "f(_) := x if some x in input.xs\nr := f(1)",
        "t.rego:3: conflict: a function gives more than one value",
    );
    assert_problem(
        "r[\"a\"][k] := x if { some x in input.xs; k := 1 }",
        "t.rego:2: conflict: one key of an object",
    );
}

#[test]
fn one_entry_that_fails_leaves_the_others_and_the_next_run_alone() {
    let rules = "shared := input.n\nbad if moorline.fail(shared) with input.n as 5\ngood := shared";
    let program = modules(rules).link(settings(&["t.bad", "t.good"])).unwrap();
    for _ in 0..2 {
        assert_eq!(
            run(&program, &[0, 1], LONG),
            [Err("t.rego:3: the host failed".to_owned()), Ok(json!(1))]
        );
    }
}

#[test]
fn no_value_is_kept_from_one_input_to_the_next() {
    let program = modules("f(x) := x + input.n\np := f(1)\nr := p")
        .link(settings(&["t.r"]))
        .unwrap();
    for n in [1, 2] {
        let mut session = program.session(&from_json(&json!({"n": n})), Rc::new(TestHost));
        assert_eq!(
            to_json(&session.evaluate(0, LONG).value.unwrap()),
            json!(n + 1)
        );
    }
}

#[test]
fn the_host_is_told_which_entry_calls_it() {
    let program = modules("f() := moorline.entry()\na := f()\nb := f()")
        .link(settings(&["t.a", "t.b"]))
        .unwrap();
    assert_eq!(run(&program, &[0, 1], LONG), [Ok(json!(0)), Ok(json!(1))]);
}

#[test]
fn threads_share_a_program() {
    let program = modules("f(x) := x * 2\nr := [f(x) | some x in input.xs]")
        .link(settings(&["t.r"]))
        .unwrap();
    program.warm(2);
    std::thread::scope(|scope| {
        for _ in 0..4 {
            scope.spawn(|| assert_eq!(run(&program, &[0], LONG), [Ok(json!([2, 4]))]));
        }
    });
}

#[test]
fn coverage_is_by_the_lines_of_the_source() {
    let rules = "r if {\n\tinput.n == 1\n\tinput.n == 2\n\tinput.n == 3\n}";
    let program = modules(rules)
        .link(Link {
            coverage: true,
            ..settings(&["t.r"])
        })
        .unwrap();
    run(&program, &[0], LONG);
    assert_eq!(
        program.coverage(),
        [FileCoverage {
            file: "t.rego".to_owned(),
            covered: vec![3, 4],
            missed: vec![2, 5]
        }]
    );
}

#[test]
fn the_two_versions_of_rego_mix() {
    let old = source("old.rego", "package old\nnames[x] { x := input.xs[_] }");
    let new = source(
        "t.rego",
        "package t\nr contains x if some x in data.old.names",
    );
    let program = parse(vec![old, new])
        .unwrap()
        .link(settings(&["t.r"]))
        .unwrap();
    assert_eq!(run(&program, &[0], LONG), [Ok(json!([1, 2]))]);
}
