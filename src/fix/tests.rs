//! Fixes of one document: chosen layouts, and then random ones.

use super::document::{Fate, Request, fix};
use crate::model::value::{array, object, to_json};
use crate::model::{Edit, FieldPath, Fields, Operation, Value};
use crate::yaml::{self, write};

fn read(text: &str) -> Value {
    yaml::read_all(text).unwrap().remove(0)
}

fn run(text: &str, edits: &[Edit]) -> Result<String, String> {
    let syntax = yaml::split(text)[0].1;
    let object = &FieldPath::default();
    let (fixed, fates) = fix(text, syntax, &[Request { object, edits }]);
    let [Fate::Refused(reason)] = &fates[..] else {
        return Ok(fixed);
    };
    assert_eq!(fixed, text);
    Err(reason.clone())
}

fn fixed(text: &str, edits: &str) -> Result<String, String> {
    let list = read(&format!("edits: [{edits}]"));
    let edits = list.field("edits").items().iter();
    let edits: Vec<_> = edits.map(|edit| Edit::from_value(edit).unwrap()).collect();
    run(text, &edits)
}

const TOLERATE: &str = "{op: append, path: [spec, t], value: {operator: Exists}}";

#[test]
fn an_addition_follows_the_layout_around_it() {
    for (before, after) in [
        (
            "spec:\n  a: 1 # one\nnext: 2\n",
            "spec:\n  a: 1 # one\n  t:\n  - operator: Exists\nnext: 2\n",
        ),
        (
            "spec:\r\n  a: 1",
            "spec:\r\n  a: 1\r\n  t:\r\n  - operator: Exists",
        ),
        (
            "spec:\n    l:\n        - 1\n",
            "spec:\n    l:\n        - 1\n    t:\n        - operator: Exists\n",
        ),
        (
            "spec:\n  t: [] # none\n",
            "spec:\n  t: # none\n  - operator: Exists\n",
        ),
        (
            "spec:\n  t:\n  u: 1\n",
            "spec:\n  t:\n  - operator: Exists\n  u: 1\n",
        ),
        (
            "spec:\n  t:\n  - {key: a}\n",
            "spec:\n  t:\n  - {key: a}\n  - {operator: Exists}\n",
        ),
        (
            "spec:\n  t:\n  - key: a\n    # value: b\n",
            "spec:\n  t:\n  - key: a\n    # value: b\n  - operator: Exists\n",
        ),
        (
            "spec:\n  s: |\n    a\n    # b\n\nz: 1\n",
            "spec:\n  s: |\n    a\n    # b\n  t:\n  - operator: Exists\n\nz: 1\n",
        ),
        (
            "spec: {t: [{key: a}]}\n",
            "spec: {t: [{key: a}, {operator: Exists}]}\n",
        ),
        (
            r#"{"spec":{"a":1}}"#,
            r#"{"spec":{"a":1, "t": [{"operator":"Exists"}]}}"#,
        ),
        (
            "{\n  \"spec\": {\n    \"a\": 1\n  }\n}",
            concat!(
                "{\n  \"spec\": {\n    \"a\": 1,\n    \"t\": [\n",
                "      {\n        \"operator\": \"Exists\"\n      }\n    ]\n  }\n}",
            ),
        ),
    ] {
        assert_eq!(fixed(before, TOLERATE).as_deref(), Ok(after));
    }
}

#[test]
fn quoting_stays() {
    let edits = "{op: rename, path: [old], value: new}, {op: set, path: [b], value: \"it's\"}";
    assert_eq!(
        fixed("\"old\": x # c\nb: 'z'\n", edits).as_deref(),
        Ok("\"new\": x # c\nb: 'it''s'\n")
    );
}

#[test]
fn a_moved_field_takes_its_text_along() {
    let before = "spec:\n  selector: # why\n    disk: 'ssd' # fast\n  pod:\n    a: 1\n";
    let edits = "{op: set, path: [spec, pod, selector], value: {disk: ssd}}, \
                 {op: remove, path: [spec, selector]}";
    assert_eq!(
        fixed(before, edits).as_deref(),
        Ok("spec:\n  pod:\n    a: 1\n    selector: # why\n      disk: 'ssd' # fast\n")
    );
}

#[test]
fn a_removal_leaves_its_comments() {
    assert_eq!(
        fixed(
            "l:\n- a: 1 # why\n  b: 2\n",
            "{op: remove, path: [l, 0, a]}"
        )
        .as_deref(),
        Ok("l:\n- # why\n  b: 2\n")
    );
    assert_eq!(
        fixed("l:\n- a # why\n- b\n", "{op: remove, path: [l, 0]}").as_deref(),
        Ok("l:\n# why\n- b\n")
    );
    assert_eq!(
        fixed("l:\n- a\nz: 1\n", "{op: remove, path: [l, 0]}").as_deref(),
        Ok("l: []\nz: 1\n")
    );
}

#[test]
fn what_cannot_be_proved_is_left_alone() {
    for text in [
        "spec: &s\n  a: 1\nother: *s\n",
        "base: &s\n  a: 1\nspec: *s\n",
        "base: &s {t: [1]}\nspec:\n  <<: *s\n",
    ] {
        assert_eq!(
            fixed(text, TOLERATE),
            Err("the field is shared through a YAML anchor".into())
        );
    }
    let parameter = fixed("kind: Template\na: ${A}\nb: 1\n", "{op: remove, path: [a]}");
    assert_eq!(parameter, Err("a holds a Template parameter".into()));
}

#[test]
fn a_template_in_a_list_keeps_its_parameters() {
    let text = "kind: List\nitems:\n- kind: Template\n  objects:\n  - a: ${A}\n";
    let template = FieldPath::of(&["items"]).index(0);
    let request = Request {
        object: &template.key("objects").index(0),
        edits: &[Edit::from_value(&read("op: set\npath: [a]\nvalue: b")).unwrap()],
    };
    assert_eq!(
        fix(text, yaml::Syntax::Yaml, &[request]).1,
        [Fate::Refused("a holds a Template parameter".into())]
    );
}

#[test]
fn a_second_fix_of_one_field_waits() {
    let edits = [Edit::from_value(&read(TOLERATE)).unwrap()];
    let object = FieldPath::default();
    let requests = [(); 2].map(|()| Request {
        object: &object,
        edits: &edits,
    });
    assert_eq!(
        fix("spec: {a: 1}", yaml::Syntax::Yaml, &requests).1,
        [Fate::Made, Fate::Deferred]
    );
}

struct Random(fastrand::Rng);

impl Random {
    fn value(&mut self, depth: usize) -> Value {
        const WORDS: [&str; 9] = [
            "a",
            "yes",
            "1.0",
            "x: y",
            "a # b",
            "",
            "- z",
            "two\nlines\n",
            "é",
        ];
        let size = self.0.usize(0..4);
        match self.0.u8(..if depth == 0 { 2 } else { 6 }) {
            0 => WORDS[self.0.usize(..WORDS.len())].into(),
            1 => [Value::Null, true.into(), 7i64.into()][self.0.usize(..3)].clone(),
            2 | 3 => array((0..size).map(|_| self.value(depth - 1)).collect::<Vec<_>>()),
            _ => self.mapping(size, depth),
        }
    }

    fn mapping(&mut self, size: usize, depth: usize) -> Value {
        object(
            (0..size)
                .map(|_| (format!("k{}", self.0.u8(..9)), self.value(depth - 1)))
                .collect::<Vec<_>>(),
        )
    }

    fn comment(&mut self) -> String {
        if self.0.u8(..4) == 0 {
            format!(" # c{}", self.0.u32(..))
        } else {
            String::new()
        }
    }

    /// What follows a key's colon or an item's dash, to the end of its last line.
    fn layout(&mut self, value: &Value, column: usize, after_dash: bool) -> String {
        if value.text() == Some("two\nlines\n") && self.0.bool() {
            return format!(
                " |\n{0:width$}two\n{0:width$}lines\n",
                "",
                width = column + 2
            );
        }
        if !write::is_nested(value) || self.0.u8(..5) == 0 {
            return format!(" {}{}\n", write::flow(value), self.comment());
        }
        let least = usize::from(value.is_object() || after_dash);
        let inner = if after_dash {
            column + 2
        } else {
            column + 2 * self.0.usize(least..3)
        };
        let body = self.block(value, inner);
        if after_dash && self.0.u8(..4) > 0 {
            format!(" {}", body.trim_start_matches(' '))
        } else {
            format!("{}\n{body}", self.comment())
        }
    }

    fn block(&mut self, value: &Value, column: usize) -> String {
        let items = value.items().iter().map(|item| ("-".to_owned(), item));
        let mut text = String::new();
        for (head, child) in items.chain(
            value
                .entries()
                .map(|(key, child)| (format!("{key}:"), child)),
        ) {
            if !text.is_empty() && self.0.u8(..6) == 0 {
                text += &format!("{:column$}{}\n", "", self.comment().trim_start());
            }
            text += &format!(
                "{:column$}{head}{}",
                "",
                self.layout(child, column, head == "-")
            );
        }
        text
    }

    fn edit(&mut self, root: &Value) -> Edit {
        let mut path = FieldPath::default();
        let mut value = root;
        while write::is_nested(value) && (path.0.is_empty() || self.0.u8(..4) > 0) {
            let keys: Vec<&str> = value.entries().map(|(key, _)| key).collect();
            path = if keys.is_empty() {
                path.index(self.0.usize(..value.items().len()))
            } else {
                path.key(keys[self.0.usize(..keys.len())])
            };
            value = root.follow(&path);
        }
        match self.0.u8(..5) {
            0 => Edit {
                op: Operation::Remove,
                path,
                value: Value::Undefined,
            },
            1 => Edit {
                op: Operation::Rename,
                path,
                value: "renamed".into(),
            },
            2 => Edit {
                op: Operation::Append,
                path,
                value: self.value(2),
            },
            3 => Edit {
                op: Operation::Set,
                path: path.key("added"),
                value: self.value(2),
            },
            _ => Edit {
                op: Operation::Set,
                path,
                value: self.value(2),
            },
        }
    }

    /// The document as JSON, or as YAML with either kind of line break.
    fn text(&mut self, document: &Value) -> String {
        match self.0.u8(..8) {
            0 => format!("{:#}", to_json(document)),
            1 | 2 => self.block(document, 0).replace('\n', "\r\n"),
            _ => self.block(document, 0),
        }
    }

    /// Makes up to two edits to the document, and returns them.
    fn apply_edits(&mut self, document: &mut Value) -> Vec<Edit> {
        let mut edits = Vec::new();
        for _ in 0..self.0.u8(1..3) {
            let edit = self.edit(document);
            let repeats = edit.op == Operation::Append
                && document.follow(&edit.path).items().contains(&edit.value);
            if let Ok(edited) = edit.apply(document)
                && write::is_nested(&edited)
                && !repeats
            {
                *document = edited;
                edits.push(edit);
            }
        }
        edits
    }
}

fn keeps_comments(text: &str, fixed: &str) -> bool {
    let mut comments = text.split("# c").skip(1);
    comments.all(|rest| fixed.contains(rest.lines().next().unwrap()))
}

fn keeps_line_breaks(text: &str, fixed: &str) -> bool {
    !text.contains('\r') || fixed.matches('\n').count() == fixed.matches("\r\n").count()
}

#[test]
fn over_random_layouts_a_fix_changes_only_what_it_announces() {
    let mut tried = 0;
    let mut refused = Vec::new();
    for seed in 0..4000 {
        let mut random = Random(fastrand::Rng::with_seed(seed));
        let document = object([("apiVersion", "v1".into()), ("spec", random.mapping(3, 4))]);
        let text = random.text(&document);
        assert_eq!(read(&text), document, "the generator, seed {seed}:\n{text}");
        let mut intended = document.clone();
        let edits = random.apply_edits(&mut intended);
        if intended == document {
            continue;
        }
        tried += 1;
        match run(&text, &edits) {
            Ok(fixed) => {
                assert_eq!(read(&fixed), intended, "seed {seed}:\n{text}\n{fixed}");
                assert!(keeps_comments(&text, &fixed), "seed {seed}");
                assert!(keeps_line_breaks(&text, &fixed), "seed {seed}");
            }
            Err(reason) => {
                let edits: Vec<_> = edits.iter().map(Edit::to_string).collect();
                let edits = edits.join("; ");
                refused.push(format!("seed {seed}: {reason}\n{edits}\n{text}"));
            }
        }
    }
    refused.sort_by_key(String::len);
    assert!(
        tried > 2000 && refused.len() * 100 < tried,
        "{} of {tried} refused:\n{}",
        refused.len(),
        refused[..refused.len().min(8)].join("\n")
    );
}
