//! Label selectors, from an object's fields or from kubectl's `-l` syntax.

use std::cmp::Ordering;
use std::fmt;

use super::{Fields, Value};

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Operator {
    In,
    NotIn,
    Exists,
    DoesNotExist,
    Gt,
    Lt,
    /// Refused by the API server, so it matches nothing.
    Invalid,
}

/// One expression of a label selector or of a node selector term.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Requirement {
    pub key: String,
    pub operator: Operator,
    pub values: Vec<String>,
}

impl Requirement {
    pub fn new<'a>(
        key: &str,
        operator: Operator,
        values: impl IntoIterator<Item = &'a str>,
    ) -> Self {
        Self {
            key: key.to_owned(),
            operator,
            values: values.into_iter().map(str::to_owned).collect(),
        }
    }

    pub fn equals(key: &str, value: String) -> Self {
        Self {
            key: key.to_owned(),
            operator: Operator::In,
            values: vec![value],
        }
    }

    pub fn from_value(expression: &Value) -> Self {
        let operator = match expression.field("operator").str() {
            "In" => Operator::In,
            "NotIn" => Operator::NotIn,
            "Exists" => Operator::Exists,
            "DoesNotExist" => Operator::DoesNotExist,
            "Gt" => Operator::Gt,
            "Lt" => Operator::Lt,
            _ => Operator::Invalid,
        };
        let values = expression
            .field("values")
            .items()
            .iter()
            .map(Fields::spelling)
            .collect();
        Self {
            key: expression.field("key").spelling(),
            operator,
            values,
        }
    }

    /// Whether a label with this value, or without any, satisfies the requirement.
    pub fn accepts(&self, label: Option<&str>) -> bool {
        match self.operator {
            Operator::In => self.lists(label),
            Operator::NotIn => !self.lists(label),
            Operator::Exists => label.is_some(),
            Operator::DoesNotExist => label.is_none(),
            Operator::Gt => self.compare(label) == Some(Ordering::Greater),
            Operator::Lt => self.compare(label) == Some(Ordering::Less),
            Operator::Invalid => false,
        }
    }

    fn lists(&self, label: Option<&str>) -> bool {
        label.is_some_and(|label| self.values.iter().any(|value| value == label))
    }

    /// How the label compares with the one value, if both are integers.
    fn compare(&self, label: Option<&str>) -> Option<Ordering> {
        let [bound] = &self.values[..] else {
            return None;
        };
        let label: i64 = label?.parse().ok()?;
        Some(label.cmp(&bound.parse().ok()?))
    }
}

/// In kubectl's selector syntax.
impl fmt::Display for Requirement {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        let key = &self.key;
        let values = self.values.join(",");
        match (self.operator, self.values.len()) {
            (Operator::In, 1) if values.is_empty() => write!(out, "{key}=\"\""),
            (Operator::In, 1) => write!(out, "{key}={values}"),
            (Operator::NotIn, 1) => write!(out, "{key}!={values}"),
            (Operator::In, _) => write!(out, "{key} in ({values})"),
            (Operator::NotIn, _) => write!(out, "{key} notin ({values})"),
            (Operator::Exists, _) => write!(out, "{key}"),
            (Operator::DoesNotExist, _) => write!(out, "!{key}"),
            (Operator::Gt, _) => write!(out, "{key}>{values}"),
            (Operator::Lt, _) => write!(out, "{key}<{values}"),
            (Operator::Invalid, _) => write!(out, "{key} (invalid operator)"),
        }
    }
}

#[derive(Clone, Debug, Default, PartialEq)]
pub struct LabelSelector(pub Vec<Requirement>);

impl LabelSelector {
    pub fn from_value(selector: &Value) -> Self {
        let labels = selector
            .field("matchLabels")
            .entries()
            .map(|(key, value)| Requirement::equals(key, value.spelling()));
        let expressions = selector.field("matchExpressions").items().iter();
        Self(
            labels
                .chain(expressions.map(Requirement::from_value))
                .collect(),
        )
    }

    /// Reads kubectl's `-l` syntax.
    pub fn parse(text: &str) -> Result<Self, String> {
        let mut in_list = false;
        let parts = text.split(|c| {
            in_list = (in_list || c == '(') && c != ')';
            c == ',' && !in_list
        });
        let requirements = parts.map(|part| {
            parse_requirement(part.trim()).ok_or(format!("`{part}` is not a label selector"))
        });
        requirements.collect::<Result<_, _>>().map(Self)
    }

    pub fn matches(&self, labels: &Value) -> bool {
        self.0
            .iter()
            .all(|requirement| match labels.field(&requirement.key) {
                Value::Undefined => requirement.accepts(None),
                Value::String(label) => requirement.accepts(Some(label)),
                other => requirement.accepts(Some(&other.spelling())),
            })
    }
}

fn parse_requirement(text: &str) -> Option<Requirement> {
    let bare = text.strip_prefix('!').unwrap_or(text);
    let rest = bare.trim_start_matches(is_in_name);
    let key = bare.strip_suffix(rest)?;
    let (operator, values) = match (text.starts_with('!'), rest.trim_start()) {
        (true, "") => (Operator::DoesNotExist, vec![]),
        (true, _) => return None,
        (false, "") => (Operator::Exists, vec![]),
        (false, rest) => parse_comparison(rest).or_else(|| parse_list(rest))?,
    };
    if key.is_empty() || !values.iter().all(|value| value.chars().all(is_in_name)) {
        return None;
    }
    Some(Requirement {
        key: key.to_owned(),
        operator,
        values: values.into_iter().map(str::to_owned).collect(),
    })
}

/// `!= a`.
fn parse_comparison(text: &str) -> Option<(Operator, Vec<&str>)> {
    let signs = [
        ("==", Operator::In),
        ("=", Operator::In),
        ("!=", Operator::NotIn),
        (">", Operator::Gt),
        ("<", Operator::Lt),
    ];
    let (sign, operator) = signs.into_iter().find(|(sign, _)| text.starts_with(sign))?;
    Some((operator, vec![text[sign.len()..].trim()]))
}

/// `notin (a, b)`.
fn parse_list(text: &str) -> Option<(Operator, Vec<&str>)> {
    let (word, list) = text.strip_suffix(')')?.split_once('(')?;
    let operator = match word.trim() {
        "in" => Operator::In,
        "notin" => Operator::NotIn,
        _ => return None,
    };
    Some((operator, list.split(',').map(str::trim).collect()))
}

fn is_in_name(c: char) -> bool {
    c.is_ascii_alphanumeric() || "-_./".contains(c)
}

#[cfg(test)]
mod tests {
    use super::*;

    fn accepts(selector: &str, label: Option<&str>) -> bool {
        LabelSelector::parse(selector).unwrap().0[0].accepts(label)
    }

    #[test]
    fn kubectl_syntax_survives_a_round_trip() {
        let parsed = LabelSelector::parse("a==1, b!=2,c in (x, y),d notin (x,y),e,!f,g>3").unwrap();
        let spelt: Vec<_> = parsed.0.iter().map(ToString::to_string).collect();
        assert_eq!(
            spelt,
            [
                "a=1",
                "b!=2",
                "c in (x,y)",
                "d notin (x,y)",
                "e",
                "!f",
                "g>3"
            ]
        );
        for broken in ["", "=a", "a in x", "!a=b", "a=b c", "a,,b"] {
            assert!(LabelSelector::parse(broken).is_err(), "{broken}");
        }
    }

    #[test]
    fn a_missing_label_is_not_an_empty_one() {
        assert!(accepts("a=", Some("")) && !accepts("a=", None));
        assert!(accepts("a!=x", None) && accepts("a", Some("")));
        assert!(
            accepts("a<08", Some("007"))
                && !accepts("a>1.5", Some("2"))
                && !accepts("a>1", Some("x"))
        );
    }
}
