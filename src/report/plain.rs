//! Wording and places that the formats for other programs share. No text from here holds a control character.

use std::collections::HashMap;
use std::hash::Hash;
use std::path::{MAIN_SEPARATOR, Path};

use super::remedy::{Instruction, instructions};
use crate::model::text::one_line;
use crate::model::{Finding, Identity};

/// What to do about a finding, under a heading.
pub struct Remedy {
    pub title: String,
    pub steps: Vec<Instruction>,
}

/// The fix, and then each choice.
pub fn remedies(finding: &Finding) -> Vec<Remedy> {
    let fix = (!finding.fix.is_empty()).then(|| ("Fix".to_owned(), &finding.fix));
    let choices = finding.choices.iter().enumerate().map(|(index, choice)| {
        let label = match (index, finding.fix.is_empty(), finding.choices.len()) {
            (0, true, 1) => "Try",
            (0, true, _) => "Either",
            _ => "Or",
        };
        (format!("{label}: {}", one_line(&choice.title)), &choice.fix)
    });
    let step = |Instruction { action, yaml }| Instruction {
        action: one_line(&action).into_owned(),
        yaml,
    };
    let remedy = |(title, edits): (_, &Vec<_>)| Remedy {
        title,
        steps: instructions(edits).into_iter().map(step).collect(),
    };
    fix.into_iter().chain(choices).map(remedy).collect()
}

/// The object and what is wrong with it, on one line.
pub fn headline(finding: &Finding) -> String {
    one_line(&format!("{}: {}", finding.object, finding.message)).into_owned()
}

/// The field, where no line points at it.
pub fn field(finding: &Finding) -> Option<String> {
    let has_line = finding
        .location
        .as_ref()
        .is_some_and(|location| location.line.is_some());
    (!has_line && !finding.path.0.is_empty())
        .then(|| one_line(&finding.path.to_string()).into_owned())
}

/// The headline, the advice and the remedies, joined by line feeds.
pub fn in_full(finding: &Finding) -> String {
    let mut lines = vec![headline(finding)];
    lines.extend(field(finding).map(|field| format!("Field: {field}")));
    lines.extend(
        finding
            .help
            .as_deref()
            .map(|help| one_line(help).into_owned()),
    );
    for remedy in remedies(finding) {
        lines.push(remedy.title);
        for step in remedy.steps {
            lines.push(format!("  {}", step.action));
            lines.extend(
                step.yaml
                    .lines()
                    .map(|line| format!("    {}", one_line(line))),
            );
        }
    }
    lines.join("\n")
}

/// Code hosts match paths from the top of the repository, which is where a CI job runs.
pub fn repository_path(file: &str) -> String {
    let path = Path::new(file);
    let inside = path
        .is_absolute()
        .then(|| path.strip_prefix(std::env::current_dir().ok()?).ok())
        .flatten();
    inside
        .unwrap_or(path)
        .to_string_lossy()
        .replace(MAIN_SEPARATOR, "/")
}

/// For consumers that refuse a finding without a file: a live object gets a path made from its identity.
pub fn path_of(finding: &Finding) -> String {
    let Identity { namespace, .. } = &finding.object;
    match (&finding.location, namespace) {
        (Some(location), _) => repository_path(&location.file),
        (None, Some(namespace)) => format!("cluster/{namespace}/{}", finding.object.short()),
        (None, None) => format!("cluster/{}", finding.object.short()),
    }
}

/// Tells apart entries that a consumer would fold into one.
pub struct Occurrences<K>(HashMap<K, usize>);

impl<K: Hash + Eq> Occurrences<K> {
    pub fn new() -> Self {
        Self(HashMap::new())
    }

    /// 1 the first time that `key` is given, 2 the second.
    pub fn number(&mut self, key: K) -> usize {
        *self.0.entry(key).and_modify(|seen| *seen += 1).or_insert(1)
    }
}
