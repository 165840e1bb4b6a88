//! The index changes no answer. The end-to-end tests also hold random policies to OPA's answers.

use serde_json::json;

use super::{assert_problem, value};

#[test]
fn a_definition_is_left_out_only_where_it_cannot_hold() {
    let helpers = "is_small(n) if n < 2\nfirst := input.xs[0]\nnone := input.none\n\
                   part[\"a\"] := 1 if input.n == 1\npart[key] := 2 if some key in input.none\n\
                   plain contains x if some x in input.xs\nplain contains input.none\n\
                   each contains x if some x in plain\neach contains [{\"n\": input.n}]\n\
                   each contains [input.none]";
    for (body, holds) in [
        ("input.n == 1", true),
        ("input.n == 1.0", true),
        ("input.none.deep", false),
        ("not input.none", true),
        ("not none", true),
        ("not is_small(input.none)", false),
        ("some x in input.xs; not is_small(x)", true),
        ("some x in input.n; x", false),
        ("every x in input.xs { is_small(x) }", false),
        ("every x in input.none { x }", false),
        ("first == min(input.xs)", true),
        ("count([x | some x in input.xs; x > 2]) == 0", true),
        ("count([x | some x in input.xs; x > 1]) == 0", false),
        ("count({x | some x in input.xs} - {1}) == 1", true),
        ("{x | some x in input.xs} == {1}", false),
        ("{x.none | some x in input.xs} == set()", true),
        ("2 in each", true),
        ("each == {1, 2, [{\"n\": 1}]}", true),
        ("count(plain) == 2", true),
        ("some x in plain; x == 3", false),
        ("plain == {7} with input.xs as [7]", true),
        ("object.get(input, [\"xs\", first], 0) == 2", true),
        ("object.get({\"a\": none}, \"b\", true)", false),
        ("some key, _ in part; key == \"a\"", true),
        ("first == 7 with input.xs as [7]", true),
        ("is_small(5) with is_small as true", true),
        ("moorline.entry() == 0", true),
        ("moorline.entry() == 1", false),
    ] {
        let wanted = if holds { json!([1]) } else { json!([]) };
        let rules = format!("{helpers}\nr contains 1 if {{ {body} }}");
        assert_eq!(value(&rules), wanted, "{body}");
    }
}

#[test]
fn an_error_in_a_condition_is_reported_and_not_taken_for_false() {
    assert_problem("r contains 1 if moorline.fail(1)", "the host failed");
    assert_problem(
        "a := moorline.fail(1)\nr contains 1 if a",
        "the host failed",
    );
    assert_problem(
        "a := x if some x in input.xs\nr contains 1 if a == 3",
        "conflict",
    );
    assert_problem(
        "f(_) := 1\nf(_) := 2\nr contains 1 if f(0) == 3",
        "conflict",
    );
}

#[test]
fn the_depth_of_a_lookup_does_not_count_against_regorus() {
    let mut rules = "r contains 1 if p0\np110 := input.n\n".to_owned();
    for link in 0..110 {
        rules += &format!("p{link} := f{link}(1)\nf{link}(_) := p{}\n", link + 1);
    }
    assert_eq!(value(&rules), json!([1]));
}
