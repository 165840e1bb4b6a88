//! Random JSON schemas, a few of them not valid, on random documents.

use fastrand::Rng;
use serde_json::{Map, Value, json};

use super::oracle::{Calls, assert_same_results, call_count, quoted, random, word, words};

const SCALARS: &str = r#"null true 0 1 2 7 -3 0.3 1.5 2000000 "" "a" "ab" "é<" "10.0.0.1""#;
/// Keywords with no schema inside, and values for them.
const PLAIN: [(&str, &str); 10] = [
    (
        "type",
        r#""object" "array" "string" "number" "integer" ["null","boolean"] ["string"]"#,
    ),
    ("minimum maximum", "0 1 1.5 1000000 0.00001"),
    ("exclusiveMinimum exclusiveMaximum", "1 1.5 2 7 true false"),
    ("multipleOf", "2 0.1 0.5 7"),
    (
        "minLength maxLength minItems maxItems minProperties maxProperties",
        "0 1 2 2 3",
    ),
    ("pattern", r#""^a" "b$" "\\d" "^.$""#),
    ("required", r#"["a"] ["a","b"] ["c"] []"#),
    ("enum const", r#"[1,"a"] [null,{"a":1},[]] ["é<",1.5] []"#),
    (
        "uniqueItems additionalProperties additionalItems",
        "true false false",
    ),
    (
        "dependencies",
        r#"{"a":["b"]} {"b":["a","c"]} {"a":{"required":["c"]}}"#,
    ),
];
const DRAFTS: &str = "http://json-schema.org/draft-04/schema# \
    http://json-schema.org/draft-06/schema http://json-schema.org/draft-07/schema# \
    https://json-schema.org/draft/2020-12/schema";
/// Formats, and pieces of texts that are nearly of them.
const FORMATS: [(&str, &str); 8] = [
    (
        "date time date-time",
        "2024-02-29 2023-02-29 T 12:00:00 12:00:00 .5 Z +02:00",
    ),
    ("hostname", "a a b1 . . - _ é"),
    ("email idn-email", "a a b.c a@b a@b @ . ␣ é + , >"),
    ("ipv4 ipv6", "10.0.0.1 10.0.0.1 :: ::1 1 fe80 0 %a"),
    (
        "uri uri-reference iri uri-template",
        "http:// a:// // a: a b.c / / : :80 @ ? # %41 %c3%a9 %4 [::1] [a] ␣ é { } \\ \n",
    ),
    ("uuid unknown", "123e4567-e89b-42d3-A456- 426614174000 - g"),
    ("regex", r"a ( ) * \d [ ]"),
    ("json-pointer relative-json-pointer", "/ / a ~ ~0 ~1 0 1 #"),
];

fn pick(values: &str, random: &mut Rng) -> Value {
    serde_json::from_str(&word(values, random)).unwrap()
}

fn document(depth: u8, random: &mut Rng) -> Value {
    match random.u8(..if depth == 0 { 1 } else { 4 }) {
        0 | 1 => pick(SCALARS, random),
        2 => (0..random.u8(..4))
            .map(|_| document(depth - 1, random))
            .collect(),
        _ => fields(depth, random),
    }
}

fn fields(depth: u8, random: &mut Rng) -> Value {
    let count = random.u8(..4);
    (0..count)
        .map(|_| (word("a b c ab", random), document(depth - 1, random)))
        .collect()
}

fn schema(depth: u8, random: &mut Rng) -> Value {
    match random.u8(..24) {
        0 => random.bool().into(),
        1 if depth < 2 => json!({"$ref": "#/definitions/a~1b"}),
        _ => keywords(depth, random).into(),
    }
}

fn keywords(depth: u8, random: &mut Rng) -> Map<String, Value> {
    (0..random.u8(1..4))
        .map(|_| keyword(depth, random))
        .collect()
}

fn keyword(depth: u8, random: &mut Rng) -> (String, Value) {
    let (names, value) = match random.u8(..if depth == 0 { 4 } else { 8 }) {
        4 => {
            let names = "items items contains not if if then then else additionalProperties \
                additionalItems propertyNames";
            (names, schema(depth - 1, random))
        }
        5 => {
            let options = (0..random.u8(1..4)).map(|_| schema(depth - 1, random));
            ("allOf anyOf oneOf items", options.collect())
        }
        6 | 7 => {
            let inner = json!({"a": schema(depth - 1, random), "b": schema(depth - 1, random)});
            ("properties properties patternProperties", inner)
        }
        _ => {
            let (names, values) = random.choice(PLAIN).unwrap();
            let is_mistaken = random.u8(..64) == 0;
            (
                names,
                pick(if is_mistaken { SCALARS } else { values }, random),
            )
        }
    };
    (word(names, random), value)
}

fn arguments(random: &mut Rng) -> String {
    let mut root = keywords(2, random);
    let shared =
        json!({"type": "object", "required": ["a"], "additionalProperties": {"$ref": "#"}});
    root.insert("definitions".into(), json!({"a/b": shared}));
    if random.u8(..4) == 0 {
        root.insert("$schema".into(), word(DRAFTS, random).into());
    }
    let document = match random.bool() {
        true => fields(3, random).to_string(),
        false => quoted(&document(2, random).to_string()),
    };
    format!("{document}, {}", Value::from(root))
}

fn format_arguments(random: &mut Rng) -> String {
    let (names, pieces) = random.choice(FORMATS).unwrap();
    let text = quoted(&quoted(&words(pieces, 4, random)));
    format!("{text}, {}", json!({"format": word(names, random)}))
}

#[test]
fn random_schemas() {
    let random = &mut random();
    // OPA gives the errors in an order that changes from run to run.
    let sorted = "[[m[0], sort(m[1])] | m := json.match_schema(args[0], args[1])][0]";
    let schemas = Calls {
        expression: sorted.to_owned(),
        arguments: (0..call_count() / 2).map(|_| arguments(random)).collect(),
    };
    let formats = (0..call_count() / 2).map(|_| format_arguments(random));
    let results = assert_same_results(&[schemas, Calls::of("json.match_schema", 2, formats)]);
    let matches = results.iter().filter(|result| result[0] == true).count();
    assert!(matches > results.len() / 5 && matches < results.len() * 4 / 5);
}
