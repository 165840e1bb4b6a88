//! Versions of charts, and the ranges that choose among them.

use std::sync::LazyLock;

use regex::Regex;
use semver::{Version, VersionReq};

pub fn parse_version(text: &str) -> Option<Version> {
    // A registry's tag has `_` for the `+` of a version.
    text.trim_start_matches('v').replace('_', "+").parse().ok()
}

/// Helm's ranges differ from Cargo's: a bare version is exact, a space means "and", and `||` "or".
/// They also have `!=` and `LOW - HIGH`.
pub fn allows(range: &str, version: &Version) -> bool {
    if range.trim().is_empty() {
        return version.pre.is_empty();
    }
    let mut alternatives = range.split("||");
    alternatives.any(|comparisons| meets_all(comparisons, version))
}

fn meets_all(comparisons: &str, version: &Version) -> bool {
    static SPAN: LazyLock<Regex> =
        LazyLock::new(|| Regex::new(r"([\w.*+-]+)\s+-\s+").expect("the pattern is valid"));
    static COMPARISON: LazyLock<Regex> = LazyLock::new(|| {
        Regex::new(r"([<>=~^!]*)\s*v?([\dxX*][\w.*+-]*)").expect("the pattern is valid")
    });
    let comparisons = SPAN.replace_all(comparisons, ">=${1} <=");
    let mut for_cargo = Vec::new();
    for found in COMPARISON.captures_iter(&comparisons) {
        let (_, [operator, bound]) = found.extract();
        for_cargo.push(match (operator, bound) {
            ("!=", _) if meets_all(bound, version) => return false,
            ("!=", _) => ">=0.0.0".to_owned(),
            ("", "*" | "x" | "X") => "*".to_owned(),
            ("", _) => format!("={}", bound.replace('_', "+")),
            _ => format!("{operator}{bound}"),
        });
    }
    VersionReq::parse(&for_cargo.join(",")).is_ok_and(|requirement| requirement.matches(version))
}

#[test]
fn ranges_are_read_as_helm_reads_them() {
    for (range, inside, outside) in [
        ("", "9.0.0", "9.0.0-rc.1"),
        ("*", "9.0.0", "9.0.0-rc.1"),
        ("1.2.3", "1.2.3", "1.2.4"),
        ("v1.2.3", "v1.2.3", "1.3.0"),
        ("1.x", "1.9.0", "2.0.0"),
        ("1.2.*", "1.2.9", "1.3.0"),
        (">=1.0.0 <2.0.0", "1.5.0", "2.0.0"),
        (">= 1.0.0, < 2", "1.5.0", "2.0.0"),
        ("~1.2.3 || ^3", "3.4.0", "1.3.0"),
        (">=1.0.0-0", "1.0.0-rc.1", "0.9.0"),
        ("!=1.2.3", "1.2.4", "1.2.3"),
        ("^1.2 != 1.2.3", "1.2.4", "1.2.3"),
        ("1.0.0 - 2.0.0", "2.0.0", "2.0.1"),
    ] {
        assert!(allows(range, &parse_version(inside).unwrap()), "{range}");
        assert!(!allows(range, &parse_version(outside).unwrap()), "{range}");
    }
}
