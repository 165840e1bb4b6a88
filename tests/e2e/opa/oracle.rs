//! Asks Moorline and the real `opa` the same questions, and compares their answers.

use std::collections::{BTreeMap, BTreeSet};
use std::process::Command;

use fastrand::Rng;
use regex::Regex;
use serde_json::Value;

use crate::support::{Project, Run};

const QUERY: &str = "{name: r | r := data.cases[name].r}";

const INPUT: &str = r#"{"apiVersion": "example.com/v1", "kind": "Sample",
  "metadata": {"name": "sample"},
  "n": 2, "s": "a", "t": true, "f": false, "z": null,
  "none": [], "xs": [1, 2, 3, 2], "ss": ["a", "b"],
  "o": {"a": 1, "b": 2, "c": false}, "pairs": [[1, "a"], [2, "b"], [2, 2], [3]],
  "os": [{"a": 1, "b": [1, 2]}, {"a": 2}, {"b": []}]}"#;

const DATA: &str = r#"{"base": {"a": 1, "list": [1, 2], "deep": {"b": {"c": 3}}},
  "ports": {"80": 1, "2": {"name": "b"}}}"#;

/// `None` is undefined, and an error is the line that refused the case.
pub type Answer = Result<Option<Value>, String>;

#[derive(Debug)]
pub struct Answers {
    pub ours: Answer,
    pub theirs: Answer,
}

fn setting(name: &str, default: u64) -> u64 {
    std::env::var(name).map_or(default, |number| number.parse().unwrap())
}

pub fn random() -> Rng {
    Rng::with_seed(setting("SEED", 1))
}

/// How many random calls each family of builtins gets.
pub fn call_count() -> usize {
    setting("CALLS", 3000) as usize
}

/// Evaluates the rule `r` of all cases at once. Those that an error names are taken out, and the
/// rest are tried again.
fn answers(cases: &[String], command: impl Fn(&Project) -> Command) -> Vec<Answer> {
    let project = Project::new(&[
        ("input.json", INPUT),
        ("data.json", DATA),
        ("cases/none.rego", "package cases.none"),
    ]);
    for (index, case) in cases.iter().enumerate() {
        let rules = case.replace("SELF", &format!("cases.c{index}"));
        let text = format!("package cases.c{index}\n{rules}\n");
        project.write(&format!("cases/c{index}.rego"), text);
    }
    let mut refused = BTreeMap::new();
    let file = Regex::new(r"cases/c(\d+)\.rego").unwrap();
    let all = loop {
        let run = Run::of(&mut command(&project));
        if run.status == 0 {
            break run.json();
        }
        let before = refused.len();
        for line in run.stdout.lines().chain(run.stderr.lines()) {
            if let Some(found) = file.captures(line)
                && std::fs::remove_file(project.path(&found[0])).is_ok()
            {
                refused.insert(found[1].parse::<usize>().unwrap(), line.to_owned());
            }
        }
        assert!(refused.len() > before, "the error names no case: {run:?}");
    };
    let each = (0..cases.len()).map(|index| match refused.remove(&index) {
        Some(line) => Err(line),
        None => Ok(all.get(format!("c{index}")).cloned()),
    });
    each.collect()
}

pub fn both(cases: &[String], opa_flags: &[&str]) -> Vec<Answers> {
    let ours = answers(cases, |project| {
        let mut command = project.command("eval -p cases -d data.json --eval-timeout 10m");
        command.args([QUERY, "input.json"]);
        command
    });
    let theirs = answers(cases, |project| {
        let mut command = crate::tool("opa");
        command.args("eval -f raw -d cases -d data.json -i input.json".split(' '));
        command.arg(QUERY).args(opa_flags);
        command.current_dir(project.path(""));
        command
    });
    let pairs = ours.into_iter().zip(theirs);
    pairs
        .map(|(ours, theirs)| Answers { ours, theirs })
        .collect()
}

fn alike(ours: &Value, theirs: &Value) -> bool {
    match (ours, theirs) {
        // OPA keeps three more digits of a fraction.
        (Value::Number(a), Value::Number(b)) if a.is_f64() || b.is_f64() => a
            .as_f64()
            .zip(b.as_f64())
            .is_some_and(|(a, b)| (a - b).abs() <= 1e-14 * b.abs()),
        (Value::Array(a), Value::Array(b)) => {
            a.len() == b.len() && a.iter().zip(b).all(|(a, b)| alike(a, b))
        }
        (Value::Object(a), Value::Object(b)) => {
            a.keys().eq(b.keys()) && a.iter().all(|(key, a)| alike(a, &b[key]))
        }
        _ => ours == theirs,
    }
}

fn shown(answer: &Answer) -> String {
    match answer {
        Ok(Some(value)) => value.to_string(),
        Ok(None) => "undefined".to_owned(),
        Err(line) => line.clone(),
    }
}

impl Answers {
    pub fn difference(&self, case: &str) -> Option<String> {
        match (&self.ours, &self.theirs) {
            (Err(_), Err(_)) | (Ok(None), Ok(None)) => None,
            (Ok(Some(ours)), Ok(Some(theirs))) if alike(ours, theirs) => None,
            (ours, theirs) => Some(format!(
                "{case}\n  moorline: {}\n  opa:      {}\n",
                shown(ours),
                shown(theirs)
            )),
        }
    }
}

#[track_caller]
pub fn assert_none(differences: Vec<String>) {
    let count = differences.len();
    let first = differences[..count.min(40)].join("\n");
    assert!(count == 0, "{count} differences:\n{first}");
}

/// One expression, to be evaluated for many lists of arguments.
pub struct Calls {
    /// It names the arguments `args[0]`, `args[1]` and so on.
    pub expression: String,
    /// Each is Rego terms with commas between them.
    pub arguments: BTreeSet<String>,
}

impl Calls {
    pub fn of(builtin: &str, arity: usize, arguments: impl IntoIterator<Item = String>) -> Self {
        let params: Vec<_> = (0..arity).map(|index| format!("args[{index}]")).collect();
        Self {
            expression: format!("{builtin}({})", params.join(", ")),
            arguments: arguments.into_iter().collect(),
        }
    }

    /// `r` has `[result, type]` or `[]` for each list. `opaque` hides types from the compilers.
    fn case(&self) -> String {
        let lists: Vec<_> = self
            .arguments
            .iter()
            .map(|list| format!("[{list}]"))
            .collect();
        format!(
            "opaque(x) = x\n\
             r = [results | args := opaque([{}])[_]\n\
             results := [part | v := {}; part := opaque([v, type_name(v)])[_]]]",
            lists.join(",\n"),
            self.expression
        )
    }
}

/// `docs/opa-differences.md` lists this: OPA replaces the empty string between bytes.
fn is_known_difference(expression: &str, theirs: &Value) -> bool {
    expression.contains("replace") && theirs.to_string().contains('\u{fffd}')
}

/// Gives OPA's results of all the calls that are defined.
#[track_caller]
pub fn assert_same_results(all: &[Calls]) -> Vec<Value> {
    let cases: Vec<_> = all.iter().map(Calls::case).collect();
    let mut differences = Vec::new();
    let mut results = Vec::new();
    for (calls, answers) in all.iter().zip(both(&cases, &["--v0-compatible"])) {
        let expression = &calls.expression;
        let ours = answers.ours.expect(expression).unwrap();
        let theirs = answers.theirs.expect(expression).unwrap();
        let known = results.len();
        for (index, args) in calls.arguments.iter().enumerate() {
            let [ours, theirs] = [&ours[index], &theirs[index]];
            results.extend(theirs.get(0).cloned());
            if !alike(ours, theirs) && !is_known_difference(expression, theirs) {
                let call = format!("{expression} of {args}");
                differences.push(format!("{call}\n  moorline: {ours}\n  opa:      {theirs}"));
            }
        }
        assert!(results.len() > known, "{expression} is never defined");
    }
    assert_none(differences);
    results
}

/// One of these words, which have spaces between them. `␣` in a word is a space, and `∅` nothing.
pub fn word(words: &str, random: &mut Rng) -> String {
    let all: Vec<_> = words.split(' ').collect();
    random
        .choice(all)
        .unwrap()
        .replace('␣', " ")
        .replace('∅', "")
}

/// Up to this many of the words, joined.
pub fn words(words: &str, most: usize, random: &mut Rng) -> String {
    let count = random.usize(..=most);
    (0..count).map(|_| word(words, random)).collect()
}

/// The text as a Rego string.
pub fn quoted(text: &str) -> String {
    serde_json::to_string(text).unwrap()
}
