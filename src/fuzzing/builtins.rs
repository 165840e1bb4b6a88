//! Targets for the small languages of Rego's builtins. The bytes are a line in that language, and
//! then a text to use it on. A call may fail, but it must not panic or hang.

use std::rc::Rc;
use std::sync::LazyLock;

use super::parsers::{link, source};
use crate::model::Value;
use crate::model::limits::EVALUATION_TIME;
use crate::model::value::array;
use crate::rego::{self, Host, Program};

const ENTRIES: [&str; 4] = ["regexes", "globs", "formats", "layouts"];

const MODULE: &str = r#"package fuzz

regexes contains regex.match(input[0], input[1])
regexes contains regex.replace(input[1], input[0], input[1])
regexes contains regex.find_all_string_submatch_n(input[0], input[1], 3)
regexes contains regex.template_match(input[0], input[1], "{", "}")

globs contains glob.match(input[0], [], input[1])
globs contains glob.match(input[0], ["/", ":"], input[1])
globs contains glob.match(input[0], null, input[1])

formats contains sprintf(input[0], [input[1], -12, 0.125, 1e30, [true, null]])
formats contains sprintf(input[0], [to_number(input[1])])

layouts contains time.parse_ns(input[0], input[1])
layouts contains time.format([1700000000123456789, "UTC", input[0]])
layouts contains time.parse_duration_ns(input[1])
layouts contains time.parse_rfc3339_ns(input[1])
"#;

static PROGRAM: LazyLock<Program> = LazyLock::new(|| {
    let entries = ENTRIES.map(|name| vec!["fuzz".to_owned(), name.to_owned()]);
    let modules = rego::parse(vec![source(MODULE.as_bytes())]).unwrap();
    modules.link(link(entries.into())).unwrap()
});

struct NoHost;

impl Host for NoHost {
    fn call(&self, function: &str, _: usize, _: &[Value]) -> Result<Value, String> {
        Err(format!("there is no {function}"))
    }
}

pub fn regex(bytes: &[u8]) {
    evaluate("regexes", bytes);
}

pub fn glob(bytes: &[u8]) {
    evaluate("globs", bytes);
}

pub fn sprintf(bytes: &[u8]) {
    evaluate("formats", bytes);
}

pub fn time(bytes: &[u8]) {
    evaluate("layouts", bytes);
}

fn evaluate(name: &str, bytes: &[u8]) {
    let text = String::from_utf8_lossy(bytes);
    let (first, rest) = text.split_once('\n').unwrap_or((&text, ""));
    let entry = ENTRIES.iter().position(|own| *own == name).unwrap();
    let mut session = PROGRAM.session(&array([first, rest]), Rc::new(NoHost));
    if let Err(failure) = session.evaluate(entry, EVALUATION_TIME).value {
        assert!(!failure.problem.message.is_empty());
    }
}
