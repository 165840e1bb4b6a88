//! Which Rego rules give results, by conftest's convention.

use super::outline::{Package, RuleInfo};
use super::rules::Shape;
use crate::model::Severity;

const PREFIXES: [(&str, Severity); 3] = [
    ("deny", Severity::Error),
    ("violation", Severity::Error),
    ("warn", Severity::Warning),
];

/// The severity and the suffix: `deny_root` is an error with the suffix `root`.
pub fn result_rule(name: &str) -> Option<(Severity, &str)> {
    let (prefix, suffix) = name
        .split_once('_')
        .map_or((name, None), |(prefix, suffix)| (prefix, Some(suffix)));
    let (_, severity) = PREFIXES.iter().find(|(own, _)| *own == prefix)?;
    let well_formed = suffix.is_none_or(|suffix| suffix.split('_').all(|word| !word.is_empty()));
    well_formed.then_some((*severity, suffix.unwrap_or("")))
}

pub fn result_rules(package: &Package) -> impl Iterator<Item = &RuleInfo> {
    let rules = package.rules.iter();
    rules.filter(|info| info.shape != Shape::Function && result_rule(&info.name).is_some())
}

/// The result rule that a name such as `denyAll` or `violations` was probably meant to be.
pub fn is_near_miss(name: &str) -> Option<&'static str> {
    let mut prefixes = PREFIXES.iter().map(|(prefix, _)| *prefix);
    let meant = prefixes.find(|prefix| resembles(name, prefix))?;
    result_rule(name).is_none().then_some(meant)
}

fn resembles(name: &str, prefix: &str) -> bool {
    let lower = name.to_lowercase();
    let word = lower.split('_').next().unwrap_or_default();
    let rest = name.get(prefix.len()..).unwrap_or_default();
    let is_camel_case =
        lower.starts_with(prefix) && rest.starts_with(|c: char| !c.is_ascii_lowercase());
    let is_other_form = matches!(
        (prefix, word),
        ("deny", "denies" | "denied" | "denys") | ("warn", "warning" | "warnings" | "warns")
    );
    let is_slip = strsim::damerau_levenshtein(prefix, word) <= 1
        && (prefix.len() > 4 || is_anagram(prefix, word));
    is_camel_case || is_other_form || is_slip
}

fn is_anagram(one: &str, other: &str) -> bool {
    one.len() == other.len() && one.chars().all(|letter| other.contains(letter))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn suffixes() {
        assert_eq!(result_rule("deny"), Some((Severity::Error, "")));
        assert_eq!(
            result_rule("warn_no_limits"),
            Some((Severity::Warning, "no_limits"))
        );
        assert_eq!([result_rule("deny_"), result_rule("denyAll")], [None, None]);
    }

    #[test]
    fn near_misses() {
        for name in [
            "denyAll",
            "Deny",
            "deny_",
            "deny2",
            "violations",
            "voilation",
            "warning",
            "dney",
            "warnings_x",
        ] {
            assert!(is_near_miss(name).is_some(), "{name}");
        }
        for name in [
            "deny_all",
            "denylist",
            "want",
            "warm",
            "allow",
            "validation",
        ] {
            assert_eq!(is_near_miss(name), None, "{name}");
        }
    }
}
