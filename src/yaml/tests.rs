//! Reading agrees with kubectl, limits hold, and what is written reads back the same.

use proptest::prelude::*;
use proptest::test_runner::RngSeed;
use serde_json::json;

use super::*;
use crate::model::limits::NESTING;
use crate::model::value::{from_json, to_json, with_field};
use crate::model::{FieldPath, Fields, Value};

/// Valid YAML that kubectl refuses. Reading it hides nothing from a rule.
const ONLY_WE_READ: [&str; 2] = ["escape slash", "sep inline"];
/// kubectl reads these, and we refuse them with a message.
const ONLY_KUBECTL_READS: [&str; 2] = ["doc end", "escape quote"];

fn values(text: &str) -> serde_json::Value {
    read_all(text).unwrap().iter().map(to_json).collect()
}

fn refusal(text: &str) -> (usize, SyntaxError) {
    let error = read_all(text).unwrap_err();
    (line_at(text, error.offset), error)
}

/// The recording leaves `metadata` out.
fn without_metadata(object: &Value) -> Value {
    with_field(object, &["metadata"], Value::Undefined)
}

#[test]
fn agrees_with_kubectl_on_the_recorded_cases() {
    let cases = json::read(include_bytes!("../../testdata/cases/yaml.json")).unwrap();
    let mut differences = Vec::new();
    for case in cases.items() {
        let bytes = match case.field("base64").text() {
            Some(encoded) => data_encoding::BASE64.decode(encoded.as_bytes()).unwrap(),
            None => case.field("text").str().into(),
        };
        let documents = read_all(&encoding_rs::UTF_8.decode(&bytes).0).ok();
        let ours: Option<Vec<Value>> =
            documents.map(|documents| documents.iter().map(without_metadata).collect());
        let recorded = case.field("kubectl");
        let theirs = (!recorded.is_absent()).then(|| recorded.items().to_vec());
        let name = case.field("name").str();
        let as_expected = if ONLY_WE_READ.contains(&name) {
            ours.is_some() && theirs.is_none()
        } else if ONLY_KUBECTL_READS.contains(&name) {
            ours.is_none() && theirs.is_some()
        } else {
            ours == theirs
        };
        if !as_expected {
            differences.push(format!("{name}: {ours:?}"));
        }
    }
    assert!(cases.items().len() > 90);
    assert_eq!(differences, Vec::<String>::new());
}

#[test]
fn no_document_hides_behind_an_unusual_separator() {
    for separator in [
        "---\n",
        "--- \n",
        "---\t\n",
        "--- # next\n",
        "---# next\n",
        "---\r\n",
        "...\n---\n",
        "---\n---\n",
    ] {
        assert_eq!(
            values(&format!("a: 1\n{separator}b: 2\n")),
            json!([{"a": 1}, {"b": 2}]),
            "{separator:?}"
        );
    }
}

#[test]
fn what_pasting_leaves_is_named_with_its_line() {
    for (text, line, cause) in [
        ("a: 1\nb:\u{a0}2\nc: 3\n", 2, "no-break space"),
        ("a:\u{a0}1\nb: 2\n", 1, "no-break space"),
        ("a: 1\n```\n", 2, "Markdown code fence"),
        ("{\n  // note\n  \"a\": 1\n}\n", 2, "`//` comments"),
    ] {
        let error = read_all(text).unwrap_err();
        assert!(
            line_at(text, error.offset) == line && error.message.contains(cause),
            "{text:?}: {error:?}"
        );
    }
}

#[test]
fn dashes_inside_a_value_separate_nothing() {
    let text = "key: |\n  -----BEGIN-----\n  ---\nother: a --- b\n";
    assert_eq!(
        values(text),
        json!([{"key": "-----BEGIN-----\n---\n", "other": "a --- b"}])
    );
}

#[test]
fn what_kubectl_takes_beyond_the_specification_is_read() {
    let text = "a: [x, -f, -, '-', -]#one\nb: 'x'#two\nc: |#three\n  x\n";
    assert_eq!(
        values(text),
        json!([{"a": ["x", "-f", "-", "-", "-"], "b": "x", "c": "x\n"}])
    );
    assert!(
        refusal(&"- [-]\n".repeat(100_000))
            .1
            .message
            .contains("'-'")
    );
}

#[test]
fn no_field_hides_behind_a_unicode_line_break() {
    for hider in [
        "a: 1 # note\u{2028}",
        "a: |\n  text\u{2029}",
        "a: text\u{85}",
    ] {
        assert_eq!(
            values(&format!("{hider}hostNetwork: true\n"))[0]["hostNetwork"],
            true,
            "{hider:?}"
        );
    }
    assert_eq!(
        values("a: \"b\u{2028}c\u{85}d\""),
        json!([{"a": "b\u{2028}c d"}])
    );
}

#[test]
fn json_may_be_a_stream_or_be_followed_by_yaml() {
    assert_eq!(
        values("{\"a\": 1}{\"b\": 2}\n {\"c\": 3}"),
        json!([{"a": 1}, {"b": 2}, {"c": 3}])
    );
    assert_eq!(
        values("{\"a\": 1}\n---\nb: 2\n"),
        json!([{"a": 1}, {"b": 2}])
    );
    assert_eq!(values("{a: yes}\n"), json!([{"a": true}]));
    assert_eq!(refusal("{\"a\": 1}\n{\"b\": 2,\n\"c\" 3}").0, 3);
}

#[test]
fn an_error_has_its_line_in_the_whole_text() {
    assert_eq!(refusal("a: é\n---\nb: 1\n c: 2\n").0, 4);
    assert_eq!(refusal("a: 1\n---\nb: *nowhere\n").0, 3);
    assert_eq!(refusal("a: 1\nb: \u{1}\n").0, 2);
}

fn nested_flow(depth: usize) -> String {
    format!("a: {}{}", "[".repeat(depth - 1), "]".repeat(depth - 1))
}

fn nested_json(depth: usize) -> String {
    format!("{}1{}", "{\"a\":".repeat(depth), "}".repeat(depth))
}

fn nested_block(depth: usize) -> String {
    format!("{}a", "- ".repeat(depth))
}

#[test]
fn nesting_is_read_up_to_the_limit_and_refused_past_it() {
    for nested in [nested_flow, nested_json, nested_block] {
        assert_eq!(read_all(&nested(NESTING)).unwrap().len(), 1);
        for depth in [NESTING + 1, 100_000] {
            assert!(
                refusal(&nested(depth)).1.past_limit,
                "{}",
                &nested(depth)[..20]
            );
        }
    }
}

/// `length` anchors, each a list of `copies` aliases of the one before.
fn alias_chain(length: usize, copies: usize) -> String {
    let mut text = String::from("a0: &a0 x\n");
    for link in 1..=length {
        let aliases = vec![format!("*a{}", link - 1); copies].join(",");
        text += &format!("a{link}: &a{link} [{aliases}]\n");
    }
    text
}

#[test]
fn aliases_cannot_get_round_the_limits() {
    assert!(read_all(&alias_chain(5, 9)).is_ok());
    assert!(
        refusal(&alias_chain(30, 9))
            .1
            .message
            .contains("aliases expand")
    );
    assert!(
        refusal(&alias_chain(NESTING, 1))
            .1
            .message
            .contains("nested deeper")
    );
    let long = format!(
        "a: &a {}\nb: [{}]",
        "x".repeat(1 << 20),
        vec!["*a"; 100].join(",")
    );
    assert!(refusal(&long).1.past_limit);
}

#[test]
fn a_path_leads_to_its_line_or_to_its_nearest_ancestor() {
    let text = "\
skipped: 1
---
base: &base
  kept: 1
spec:
  <<: *base
  list:
  - é
  - name: b
    twice: 1
    twice: 2
";
    let root = layout::parse(text, split(text)[1].0.clone()).unwrap();
    let list = FieldPath::of(&["spec", "list"]);
    for (path, line) in [
        (FieldPath::default(), 3),
        (list.clone().index(1).key("name"), 9),
        (list.clone().index(1).key("twice"), 11),
        (list.index(7).key("name"), 7),
        (FieldPath::of(&["spec", "kept"]), 4),
        (FieldPath::of(&["spec", "missing"]), 5),
    ] {
        assert_eq!(line_at(text, root.locate(&path.0)), line, "{path}");
    }
}

#[test]
fn settings_name_the_line_of_a_wrong_value() {
    let settings = Settings::single("a.yaml", 10, "# note\n---\nports:\n- 1\n- two\n").unwrap();
    let problem = settings
        .parse::<Vec<u16>>(&FieldPath::of(&["ports"]))
        .unwrap_err();
    assert!(
        problem.to_string().starts_with("a.yaml:15: ports[1]: "),
        "{problem}"
    );
}

fn any_json() -> impl Strategy<Value = serde_json::Value> {
    let tricky = [
        "", "y", "no", "~", "010", "1_0", "1e3", "<<", "a: b", "- a", " a", "#", "---", "\u{85}",
        "\u{2028}",
    ];
    let text = prop_oneof![
        proptest::sample::select(tricky.to_vec()).prop_map(str::to_owned),
        "\\PC{0,6}",
        "[ -~\n\t]{0,6}"
    ];
    let leaf = prop_oneof![
        Just(json!(null)),
        any::<bool>().prop_map(Into::into),
        any::<i64>().prop_map(Into::into),
        text.clone().prop_map(Into::into)
    ];
    leaf.prop_recursive(4, 24, 4, move |inner| {
        prop_oneof![
            proptest::collection::vec(inner.clone(), 0..4).prop_map(Into::into),
            proptest::collection::vec((text.clone(), inner), 0..4)
                .prop_map(|fields| fields.into_iter().collect()),
        ]
    })
}

/// Short texts made of the characters that mean something in YAML.
const YAML_NOISE: &str = "([-:?\\[\\]{},&*!|>'\"#% \n\r\taé\u{feff}\u{2028}]|---\n|<<: ){0,30}";

proptest! {
    #![proptest_config(ProptestConfig {
        rng_seed: RngSeed::Fixed(1),
        failure_persistence: None,
        ..ProptestConfig::default()
    })]

    #[test]
    fn what_is_written_reads_back_the_same(inner in any_json()) {
        let value = from_json(&json!({"v": inner}));
        for text in [write::block(&value), write::block_with(&value, 4, 2), write::flow(&value)] {
            prop_assert_eq!(read_all(&text), Ok(vec![value.clone()]), "{}", text);
        }
    }

    #[test]
    fn any_text_gives_values_or_an_error_inside_it(text in YAML_NOISE) {
        for (range, syntax) in split(&text) {
            match read(&text, range.clone(), syntax) {
                Err(error) => prop_assert!((range.start..=range.end).contains(&error.offset)),
                Ok(_) => {
                    let root = layout::parse(&text, range.clone());
                    let start = root.map_or(range.start, |root| root.locate(&[]));
                    prop_assert!(text.is_char_boundary(start));
                }
            }
        }
    }
}
