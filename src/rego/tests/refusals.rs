//! A call that cannot be given OPA's answer is an error that says why.

use super::*;

#[test]
fn a_schema_that_leads_elsewhere_or_nowhere() {
    for (schema, reason) in [
        (
            r#"{"$ref": "other.json"}"#,
            "a $ref must be # or start with #/",
        ),
        (
            r##"{"not": {"$id": "a", "$ref": "#"}}"##,
            "an id at its root only",
        ),
        (r##"{"$ref": "#"}"##, "nested deeper than the limit"),
        (
            r##"{"allOf": [{"$ref": "#"}]}"##,
            "nested deeper than the limit",
        ),
        (r#"{"format": "email"}"#, "for plain addresses only"),
    ] {
        assert_problem(
            &format!(r#"r := json.match_schema(`"A <a@b>"`, {schema})"#),
            reason,
        );
    }
}

#[test]
fn an_rsa_key_that_is_too_short() {
    // The header is `{}`, and the key has 1026 bits.
    let key = format!(
        r#"{{"kty": "RSA", "e": "AQAB", "n": "A_{}"}}"#,
        "_".repeat(170)
    );
    let rule = format!(r#"r := io.jwt.verify_rs256("e30.e30.AA", `{key}`)"#);
    assert_problem(&rule, "an RSA key must have 2048 to 8192 bits");
}

#[test]
fn corners_of_globs_formats_and_networks() {
    assert_problem(r#"r := glob.match("a\u0000", [], "a")"#, "U+0000");
    assert_problem(
        r#"r := sprintf("%p", [bits.lsh(1, 70)])"#,
        "Go's own memory",
    );
    assert_problem(
        r#"r := net.cidr_merge(["::ffff:10.0.0.0/104"])"#,
        "cannot be merged",
    );
}
