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
        let listed = || label.is_some_and(|label| self.values.iter().any(|value| value == label));
        let numbers = || match &self.values[..] {
            [bound] => Some((label?.parse::<i64>().ok()?, bound.parse::<i64>().ok()?)),
            _ => None,
        };
        match self.operator {
            Operator::In => listed(),
            Operator::NotIn => !listed(),
            Operator::Exists => label.is_some(),
            Operator::DoesNotExist => label.is_none(),
            Operator::Gt => numbers().is_some_and(|(label, bound)| label > bound),
            Operator::Lt => numbers().is_some_and(|(label, bound)| label < bound),
            Operator::Invalid => false,
        }
    }
}

/// In kubectl's selector syntax.
impl fmt::Display for Requirement {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        let (key, values) = (&self.key, self.values.join(","));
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
        Self(
            labels
                .chain(
                    selector
                        .field("matchExpressions")
                        .items()
                        .iter()
                        .map(Requirement::from_value),
                )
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
        let requirement = |part: &str| {
            parse_requirement(part.trim()).ok_or(format!("`{part}` is not a label selector"))
        };
        parts.map(requirement).collect::<Result<_, _>>().map(Self)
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
    let is_name = |c: char| c.is_ascii_alphanumeric() || "-_./".contains(c);
    let bare = text.strip_prefix('!').unwrap_or(text);
    let (key, rest) = bare.split_at(bare.find(|c| !is_name(c)).unwrap_or(bare.len()));
    let rest = rest.trim_start();
    let signs = [
        ("==", Operator::In),
        ("=", Operator::In),
        ("!=", Operator::NotIn),
        (">", Operator::Gt),
        ("<", Operator::Lt),
    ];
    let (operator, values) = match (text.starts_with('!'), rest) {
        (true, "") => (Operator::DoesNotExist, vec![]),
        (true, _) => return None,
        (false, "") => (Operator::Exists, vec![]),
        _ => match signs
            .iter()
            .find_map(|(sign, operator)| Some((*operator, rest.strip_prefix(sign)?)))
        {
            Some((operator, value)) => (operator, vec![value.trim()]),
            None => {
                let (word, list) = rest.strip_suffix(')')?.split_once('(')?;
                let operator = [("in", Operator::In), ("notin", Operator::NotIn)]
                    .iter()
                    .find(|(name, _)| *name == word.trim())?
                    .1;
                (operator, list.split(',').map(str::trim).collect())
            }
        },
    };
    (!key.is_empty() && values.iter().all(|value| value.chars().all(is_name))).then(|| {
        Requirement {
            key: key.to_owned(),
            operator,
            values: values.into_iter().map(str::to_owned).collect(),
        }
    })
}

#[cfg(test)]
mod tests {
    use super::*;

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
        let accepts = |text: &str, label| LabelSelector::parse(text).unwrap().0[0].accepts(label);
        assert!(accepts("a=", Some("")) && !accepts("a=", None));
        assert!(accepts("a!=x", None) && accepts("a", Some("")));
        assert!(
            accepts("a<08", Some("007"))
                && !accepts("a>1.5", Some("2"))
                && !accepts("a>1", Some("x"))
        );
    }
}
