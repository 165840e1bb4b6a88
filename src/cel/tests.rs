//! `testdata/cel/expressions.txt` holds expressions with their answers. The end-to-end tests put
//! the same ones to a real API server.

use std::time::{Duration, Instant};

use super::stop::Answer;
use super::*;
use crate::model::Value;
use crate::model::limits::STACK_BYTES;
use crate::yaml;

fn read(text: &str) -> Value {
    yaml::read_all(text).unwrap().remove(0)
}

fn in_a_minute() -> Instant {
    Instant::now() + Duration::from_secs(60)
}

fn evaluate_until(source: &str, until: Instant) -> Result<Answer<Val>, String> {
    let object = read(include_str!("../../testdata/cel/object.yaml"));
    let environment = Environment::new(vec![
        ("object", Type::Dyn),
        ("authorizer", Type::named("Authorizer")),
    ]);
    let inputs = [Val::from(&object), Val::Unknown("the authorizer")];
    let program = environment.compile(source, &[], &[Type::BOOL])?;
    let mut activation = Activation::new(&environment, &inputs, VALIDATIONS_COST);
    Ok(within(until, || activation.evaluate(&program)))
}

/// The kind of the outcome, and its words.
fn outcome(source: &str) -> (String, String) {
    let (kind, words) = match evaluate_until(source, in_a_minute()) {
        Err(cause) => ("invalid", cause),
        Ok(Ok(Val::Bool(true))) => ("true", String::new()),
        Ok(Ok(_)) => ("false", String::new()),
        Ok(Err(Stop::Error(cause))) => ("error", cause),
        Ok(Err(stop @ Stop::Unknown(_))) => ("unknown", stop.to_string()),
        Ok(Err(stop)) => ("refused", stop.to_string()),
    };
    (kind.to_owned(), words)
}

#[test]
fn expressions_have_the_servers_answers() {
    let lines = include_str!("../../testdata/cel/expressions.txt").lines();
    let mut wrong = Vec::new();
    for line in lines.filter(|line| !line.is_empty() && !line.starts_with('#')) {
        let (wanted, source) = line.split_once(' ').unwrap();
        let (kind, words) = outcome(source);
        if kind != wanted {
            wrong.push(format!("{line}\n  is {kind} {words}"));
        }
    }
    assert!(wrong.is_empty(), "{}", wrong.join("\n"));
}

/// Kubernetes 1.34 runs these in stored policies, and takes them in new ones from 1.35.
#[test]
fn the_list_extensions_work() {
    for source in [
        "[3, 1, 2].sort() == [1, 2, 3] && ['b', 'a'].sort() == ['a', 'b']",
        "['bb', 'a', 'cc'].sortBy(it, size(it)) == ['a', 'bb', 'cc']",
        "lists.range(3).reverse() == [2, 1, 0] && [1, 2, 1].distinct() == [1, 2]",
        "[[1], [2, 3]].flatten() == [1, 2, 3] && [1, 2, 3].slice(1, 3) == [2, 3]",
    ] {
        assert_eq!(outcome(source).0, "true", "{source}");
    }
}

#[test]
fn what_nests_or_grows_without_end_is_refused() {
    let doubled = ".map(x, x + x)".repeat(60);
    let cases = [
        (
            format!("{}true{}", "(".repeat(3000), ")".repeat(3000)),
            "operators",
        ),
        (
            format!("{}true{}", "(1 == 1 && ".repeat(500), ")".repeat(500)),
            "nests",
        ),
        (
            format!("{}1{} == []", "[".repeat(500), "]".repeat(500)),
            "nests",
        ),
        (format!("{}true", "true ? true : ".repeat(1900)), "nests"),
        (format!("1{} == 1", " + 1".repeat(1900)), "nests"),
        (format!("''{} == ''", ".trim()".repeat(900)), "nests"),
        (format!("'{}' == ''", "a".repeat(100_000)), "characters"),
        (format!("[1]{} == []", ".map(x, {x: x})".repeat(60)), "type"),
        (format!("['ab']{doubled} == []"), "cost limit"),
        (format!("[[1]]{doubled} == []"), "memory limit"),
        ("lists.range(99999999999) == []".to_owned(), "memory limit"),
    ];
    let thread = std::thread::Builder::new().stack_size(STACK_BYTES);
    let thread = thread.spawn(move || {
        for (source, cause) in cases {
            let (_, words) = outcome(&source);
            assert!(words.contains(cause), "{source:.60}: {words}");
        }
    });
    thread.unwrap().join().unwrap();
}

#[test]
fn work_that_costs_the_server_little_ends_at_the_deadline() {
    let tree = ".map(x, dyn([x, x]))".repeat(45);
    let source = format!("[1]{tree}.all(x, x == x)");
    let until = Instant::now() + Duration::from_millis(50);
    let answer = evaluate_until(&source, until).unwrap();
    assert!(answer.is_err_and(|stop| stop.is_timeout()));
}

const SCHEMA: &str = "
type: object
properties:
  ratio: {type: number}
  max-size: {type: integer}
  namespace: {type: string, nullable: true}
  since: {type: string, format: date-time}
  tags: {type: array, items: {type: string}, x-kubernetes-list-type: set}
x-kubernetes-validations:
- {rule: 'self.ratio / 2.0 == 0.5', fieldPath: .ratio}
- {rule: 'self.max__dash__size < 10', messageExpression: \"self.kind + ' is too large'\"}
- {rule: '!has(self.namespace)', message: no namespace}
- {rule: 'self.since.getFullYear() == 2024'}
- {rule: \"self.tags == ['a', 'b']\"}
- {rule: 'self.ratio > oldSelf.ratio'}
- {rule: '!oldSelf.hasValue()', optionalOldSelf: true}
";

fn verdicts(schema: &str, value: &str) -> Vec<String> {
    let validations = Validations::compile(&read(schema), true).unwrap();
    let verdicts = validations.evaluate(&read(value), in_a_minute());
    let lines = verdicts.into_iter().map(|verdict| match verdict {
        Verdict::Invalid {
            message,
            field_path,
        } => format!("{field_path}: {message}"),
        Verdict::Unanswered { reason, .. } => reason,
    });
    lines.collect()
}

#[test]
fn a_definitions_rules_see_values_as_its_schema_types_them() {
    let valid = "{ratio: 1, max-size: 3, namespace: null, since: '2024-05-01T00:00:00Z', \
                 tags: [b, a]}";
    assert_eq!(verdicts(SCHEMA, valid), [""; 0]);
    let invalid = "{kind: Box, ratio: 3, max-size: 30, namespace: a, tags: [a, b]}";
    assert_eq!(
        verdicts(SCHEMA, invalid),
        [
            ".ratio: failed rule: self.ratio / 2.0 == 0.5",
            ": Box is too large",
            ": no namespace",
            ": no such key: since evaluating rule: self.since.getFullYear() == 2024",
        ]
    );
}

#[test]
fn a_definitions_rule_that_does_not_compile_has_no_answer() {
    let schema = "{type: object, x-kubernetes-validations: [{rule: self.size > 1}]}";
    assert_eq!(
        verdicts(schema, "{}"),
        ["the rule `self.size > 1` has no answer: undefined field 'size'"]
    );
}
