use proptest::prelude::*;
use proptest::test_runner::RngSeed;
use serde_json::json;

use super::*;
use crate::model::limits::NESTING;
use crate::model::value::{from_json, to_json, with_field};
use crate::model::{FieldPath, Fields};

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
        let recorded = |object: &Value| with_field(object, &["metadata"], Value::Undefined);
        let ours = documents.map(|documents| documents.iter().map(recorded).collect::<Vec<_>>());
        let theirs =
            (!case.field("kubectl").is_absent()).then(|| case.field("kubectl").items().to_vec());
        let name = case.field("name").str();
        let as_expected = match () {
            () if ONLY_WE_READ.contains(&name) => ours.is_some() && theirs.is_none(),
            () if ONLY_KUBECTL_READS.contains(&name) => ours.is_none() && theirs.is_some(),
            () => ours == theirs,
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

#[test]
fn nesting_is_read_up_to_the_limit_and_refused_past_it() {
    let flow = |depth: usize| format!("a: {}{}", "[".repeat(depth - 1), "]".repeat(depth - 1));
    let json = |depth: usize| format!("{}1{}", "{\"a\":".repeat(depth), "}".repeat(depth));
    let block = |depth: usize| format!("{}a", "- ".repeat(depth));
    for nested in [&flow as &dyn Fn(usize) -> String, &json, &block] {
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

#[test]
fn aliases_cannot_get_round_the_limits() {
    let chain = |length: usize, copies: usize| -> String {
        let link = |n: usize| {
            format!(
                "a{n}: &a{n} [{}]\n",
                vec![format!("*a{}", n - 1); copies].join(",")
            )
        };
        format!("a0: &a0 x\n{}", (1..=length).map(link).collect::<String>())
    };
    assert!(read_all(&chain(5, 9)).is_ok());
    assert!(refusal(&chain(30, 9)).1.message.contains("aliases expand"));
    assert!(
        refusal(&chain(NESTING, 1))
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
    let text = "skipped: 1\n---\nbase: &base\n  kept: 1\nspec:\n  <<: *base\n  list:\n  - é\n  - name: b\n    twice: 1\n    twice: 2\n";
    let root = layout::parse(text, split(text)[1].0.clone()).unwrap();
    let line = |path: FieldPath| line_at(text, root.locate(&path.0));
    let list = || FieldPath::of(&["spec", "list"]);
    assert_eq!(line(FieldPath::default()), 3);
    assert_eq!(line(list().index(1).key("name")), 9);
    assert_eq!(line(list().index(1).key("twice")), 11);
    assert_eq!(line(list().index(7).key("name")), 7);
    assert_eq!(line(FieldPath::of(&["spec", "kept"])), 4);
    assert_eq!(line(FieldPath::of(&["spec", "missing"])), 5);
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

proptest! {
    #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..ProptestConfig::default() })]

    #[test]
    fn what_is_written_reads_back_the_same(inner in any_json()) {
        let value = from_json(&json!({"v": inner}));
        for text in [write::block(&value), write::block_with(&value, 4, 2), write::flow(&value)] {
            prop_assert_eq!(read_all(&text), Ok(vec![value.clone()]), "{}", text);
        }
    }

    #[test]
    fn any_text_gives_values_or_an_error_inside_it(text in "([-:?\\[\\]{},&*!|>'\"#% \n\r\taé\u{feff}\u{2028}]|---\n|<<: ){0,30}") {
        for (range, syntax) in split(&text) {
            match read(&text, range.clone(), syntax) {
                Err(error) => prop_assert!(range.start <= error.offset && error.offset <= range.end),
                Ok(_) => {
                    let start = layout::parse(&text, range.clone()).map_or(range.start, |root| root.locate(&[]));
                    prop_assert!(text.is_char_boundary(start));
                }
            }
        }
    }
}
