//! One self-contained page. The report travels in it as JSON, and its script puts that on the page only as text.

use std::collections::HashMap;
use std::hash::Hash;
use std::io::{self, Write};

use serde::Serialize;
use serde_json::{Value, json};
use sha2::{Digest, Sha256};

use super::coverage::{Cell, Pool, Row};
use super::picture::{Caption, Picture};
use super::{Report, plain, text};
use crate::model::text::one_line;
use crate::model::{Finding, Suppressed};

const STYLE: &str = include_str!("html/page.css");
const BODY: &str = include_str!("html/body.html");
const SCRIPT: &str = include_str!("html/page.js");

pub fn write(report: &Report, out: &mut dyn Write) -> io::Result<()> {
    // A browser hashes what it has parsed, and a checkout may have changed the line ends.
    let hash =
        |text: &str| data_encoding::BASE64.encode(&Sha256::digest(text.replace("\r\n", "\n")));
    let (style_hash, script_hash) = (hash(STYLE), hash(SCRIPT));
    write!(
        out,
        r#"<!doctype html>
<html lang="en">
<meta charset="utf-8">
<meta http-equiv="Content-Security-Policy" content="default-src 'none'; style-src 'sha256-{style_hash}'; script-src 'sha256-{script_hash}'">
<meta name="viewport" content="width=device-width, initial-scale=1">
<title>Moorline report</title>
<style>{STYLE}</style>
<header><h1>Moorline</h1><p id="verdict">{}</p></header>
{BODY}<script type="application/json" id="data">"#,
        text::verdict(report)
    )?;
    let data = serde_json::to_string(&data(report))?;
    writeln!(
        out,
        "{}</script>\n<script type=\"module\">{SCRIPT}</script>\n</html>",
        data.replace('<', r"\u003c")
    )
}

#[derive(Serialize)]
struct Data {
    findings: Vec<Entry>,
    pictures: Vec<Value>,
    errors: Vec<String>,
    notices: Vec<String>,
    skipped: Vec<String>,
}

#[derive(Serialize)]
struct Entry {
    /// The severity, or `suppressed`.
    level: &'static str,
    rule: String,
    /// What the rule demands.
    title: Option<String>,
    object: String,
    namespace: Option<String>,
    message: String,
    place: Option<String>,
    field: Option<String>,
    excerpt: Option<String>,
    help: Option<String>,
    remedies: Vec<(String, String)>,
    suppressed: Option<String>,
}

fn shown(text: impl ToString) -> String {
    one_line(&text.to_string()).into_owned()
}

fn data(report: &Report) -> Data {
    let titles: HashMap<&str, &str> = report
        .rules
        .iter()
        .map(|rule| (&*rule.id, &*rule.title))
        .collect();
    let titled = |finding: &Finding| Entry {
        title: titles.get(&*finding.rule).map(shown),
        ..entry(finding)
    };
    let suppressed = report.suppressed.iter().map(
        |Suppressed {
             finding,
             by,
             reason,
         }| Entry {
            level: "suppressed",
            suppressed: Some(shown(format!("Suppressed by {by}: {reason}"))),
            ..titled(finding)
        },
    );
    Data {
        findings: report
            .findings
            .iter()
            .map(titled)
            .chain(suppressed)
            .collect(),
        pictures: report.pictures.iter().map(picture).collect(),
        errors: report.errors.iter().map(shown).collect(),
        notices: report.notices.iter().map(shown).collect(),
        skipped: report
            .skipped()
            .map(|(skipped, _)| shown(skipped))
            .collect(),
    }
}

fn entry(finding: &Finding) -> Entry {
    let remedy = |plain::Remedy { title, steps }| {
        let yaml: String = steps
            .iter()
            .map(|step| format!("# {}\n{}", step.action, step.yaml))
            .collect();
        (
            title,
            yaml.lines().map(shown).collect::<Vec<_>>().join("\n"),
        )
    };
    Entry {
        level: finding.severity.name(),
        rule: shown(&finding.rule),
        title: None,
        object: shown(&finding.object),
        namespace: finding.object.namespace.as_ref().map(shown),
        message: shown(&finding.message),
        place: finding.location.as_ref().map(shown),
        field: (!finding.path.0.is_empty()).then(|| shown(&finding.path)),
        excerpt: finding.excerpt.as_deref().map(|line| shown(line.trim())),
        help: finding.help.as_ref().map(shown),
        remedies: plain::remedies(finding).into_iter().map(remedy).collect(),
        suppressed: None,
    }
}

/// Each reason and each distinct row of cells is written once, so the file grows with the workloads alone.
fn picture(Picture { coverage, captions }: &Picture) -> Value {
    let (mut reasons, mut patterns) = (Distinct::default(), Distinct::default());
    let mut by_address = HashMap::new();
    let row = |(
        Row {
            object,
            daemon,
            cells,
        },
        Caption { source, critical },
    ): (&Row, &Caption)| {
        let cell = |Cell {
                        eligible,
                        reason,
                        by_choice,
                    }: &Cell| {
            (
                *eligible,
                reasons.number(reason.as_ref().map(shown).unwrap_or_default()),
                *by_choice,
            )
        };
        let pattern = by_address.entry(cells.as_ptr());
        let pattern =
            *pattern.or_insert_with(|| patterns.number(cells.iter().map(cell).collect::<Vec<_>>()));
        json!({
            "object": shown(object),
            "namespace": object.namespace.as_ref().map(shown),
            "source": source.as_ref().map(shown),
            "critical": critical.as_ref().map(shown),
            "daemon": daemon,
            "pattern": pattern,
        })
    };
    let rows: Value = coverage.rows.iter().zip(captions).map(row).collect();
    let pools: Vec<_> = coverage
        .pools
        .iter()
        .map(|pool| Pool {
            name: shown(&pool.name),
            ..*pool
        })
        .collect();
    let mut picture =
        json!({"pools": pools, "reasons": reasons.in_order(), "patterns": patterns.in_order()});
    picture["rows"] = rows;
    picture
}

/// Numbers values in the order that they are first met.
#[derive(Default)]
struct Distinct<T>(HashMap<T, usize>);

impl<T: Hash + Eq> Distinct<T> {
    fn number(&mut self, value: T) -> usize {
        let next = self.0.len();
        *self.0.entry(value).or_insert(next)
    }

    fn in_order(&self) -> Vec<&T> {
        let mut values: Vec<_> = self.0.iter().collect();
        values.sort_unstable_by_key(|(_, number)| **number);
        values.into_iter().map(|(value, _)| value).collect()
    }
}
