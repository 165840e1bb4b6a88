//! Targets that each run one parser.

use super::paths::paths_in;
use crate::model::{Fields, LabelSelector, Quantity, Value};
use crate::rego::{self, Link, Outline, Source};
use crate::yaml::{self, layout};

/// What is read can be written and read back, and each of its fields has a place in the text.
pub fn yaml(bytes: &[u8]) {
    let text = String::from_utf8_lossy(bytes);
    for (range, syntax) in yaml::split(&text) {
        let layout = layout::parse(&text, range.clone());
        let value = match yaml::read(&text, range.clone(), syntax) {
            Ok(value) => value,
            Err(error) => return assert!(yaml::line_at(&text, error.offset) > 0),
        };
        if syntax == yaml::Syntax::Yaml {
            let full = yaml::parse_fully(&text[range]).map(|parsed| parsed.value);
            assert_eq!(full.as_ref(), Ok(&value));
        }
        if value.is_object() {
            assert_eq!(
                yaml::read_all(&yaml::write::block(&value)),
                Ok(vec![value.clone()])
            );
        }
        if let Ok(root) = layout {
            for path in paths_in(&value) {
                assert!(text.is_char_boundary(root.locate(&path.0)));
            }
        }
    }
}

/// Our spelling of a quantity means what the user's did.
pub fn quantity(bytes: &[u8]) {
    if let Some(quantity) = Quantity::parse(&String::from_utf8_lossy(bytes)) {
        assert_eq!(Quantity::parse(&quantity.format("cpu")), Some(quantity));
        assert_eq!(
            Quantity::parse(&quantity.format("memory")),
            Some(quantity.whole_units())
        );
    }
}

/// Our spelling of a label selector means what the user's did.
pub fn selector(bytes: &[u8]) {
    if let Ok(selector) = LabelSelector::parse(&String::from_utf8_lossy(bytes)) {
        let requirements: Vec<String> = selector.0.iter().map(ToString::to_string).collect();
        // For a reader's sake an empty value is shown in quotes, which kubectl does not take.
        let spelling = requirements.join(",").replace('"', "");
        assert_eq!(LabelSelector::parse(&spelling), Ok(selector));
    }
}

/// A module is compiled, or refused with its file and a reason.
pub fn rego(bytes: &[u8]) {
    let problems = rego::parse(vec![source(bytes)]).and_then(|modules| {
        let mut entries = Vec::new();
        for package in modules.packages() {
            for rule in package
                .rules
                .iter()
                .filter(|rule| rule.shape != rego::Shape::Function)
            {
                entries.push([&package.path[..], std::slice::from_ref(&rule.name)].concat());
            }
        }
        modules.reach(&[]);
        modules.link(link(entries))
    });
    for problem in problems.err().unwrap_or_default() {
        assert!(
            problem.file.is_some() && !problem.message.is_empty(),
            "{problem:?}"
        );
    }
}

pub fn source(bytes: &[u8]) -> Source {
    Source {
        file: "p.rego".into(),
        text: String::from_utf8_lossy(bytes).into_owned(),
        lines_before: 0,
        namespace: None,
    }
}

pub fn link(entries: Vec<Vec<String>>) -> Link {
    Link {
        data: Value::new_object(),
        host_functions: Vec::new(),
        entries,
        coverage: false,
        tests: false,
    }
}
