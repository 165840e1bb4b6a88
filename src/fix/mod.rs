//! `check --fix`: from findings to edited text. Writing it and showing it are `file`'s job.

mod changes;
pub mod document;
mod file;
mod page;
mod splices;

use std::collections::{BTreeMap, HashSet};
use std::path::Path;
use std::sync::Arc;

use rayon::prelude::*;

pub use file::EditedFile;

use crate::model::{Finding, Origin};
use crate::yaml;
use document::{Fate, Request};

/// The fixes of one run. It takes several rounds, since a fix may settle or reveal another finding.
#[derive(Default)]
pub struct Fixer {
    pub files: BTreeMap<Arc<Path>, EditedFile>,
    /// For each finding of the last round that keeps its fix unmade, where it is and why.
    pub refusals: Vec<String>,
    /// A fix that did not cure its finding is not made again.
    made: HashSet<(Arc<Path>, String)>,
}

fn signature(finding: &Finding) -> String {
    format!("{} {}", finding.fingerprint, description(finding))
}

fn description(finding: &Finding) -> String {
    finding
        .fix
        .iter()
        .map(ToString::to_string)
        .collect::<Vec<_>>()
        .join(", ")
}

impl Fixer {
    /// Makes what fixes it can, in memory, and says whether any text changed.
    pub fn round(&mut self, findings: &[Finding]) -> bool {
        self.refusals.clear();
        let mut by_file = BTreeMap::<&Arc<Path>, Vec<(&Finding, &Origin)>>::new();
        for finding in findings.iter().filter(|finding| !finding.fix.is_empty()) {
            match &finding.origin {
                Some(origin)
                    if self
                        .made
                        .contains(&(origin.file.clone(), signature(finding))) =>
                {
                    self.refuse(finding, "its fix did not cure it")
                }
                Some(origin) => by_file
                    .entry(&origin.file)
                    .or_default()
                    .push((finding, origin)),
                None => self.refuse(finding, "it was piped in or rendered; change its source"),
            }
        }
        let work: Vec<_> = by_file
            .into_iter()
            .map(|(path, findings)| (path, self.files.remove(path), findings))
            .collect();
        let done = work.into_par_iter().map(|(path, known, findings)| {
            let mut file = known.map_or_else(|| EditedFile::open(path), Ok);
            let fates = match &mut file {
                Ok(file) => fix_file(file, &findings),
                Err(reason) => findings
                    .iter()
                    .map(|(finding, _)| (*finding, Fate::Refused(reason.clone())))
                    .collect(),
            };
            (path, file, fates)
        });
        let mut changed = false;
        for (path, file, fates) in done.collect::<Vec<_>>() {
            for (finding, fate) in fates {
                match fate {
                    Fate::Made => changed |= self.made.insert((path.clone(), signature(finding))),
                    Fate::Refused(reason) => self.refuse(finding, &reason),
                    Fate::Deferred => {}
                }
            }
            self.files.extend(
                file.ok()
                    .filter(|file| !file.fixes.is_empty())
                    .map(|file| (path.clone(), file)),
            );
        }
        changed
    }

    fn refuse(&mut self, finding: &Finding, reason: &str) {
        let place = finding
            .location
            .as_ref()
            .map_or_else(String::new, |location| format!("{location}: "));
        self.refusals.push(format!(
            "{place}did not fix {} on {}: {reason}",
            finding.rule, finding.object
        ));
    }
}

fn fix_file<'a>(
    file: &mut EditedFile,
    findings: &[(&'a Finding, &Origin)],
) -> Vec<(&'a Finding, Fate)> {
    let mut by_document = BTreeMap::<usize, Vec<(&Finding, &Origin)>>::new();
    findings.iter().for_each(|(finding, origin)| {
        by_document
            .entry(origin.document)
            .or_default()
            .push((finding, origin))
    });
    let (mut text, mut copied, mut all) = (String::new(), 0, Vec::new());
    for (range, syntax) in yaml::split(&file.text) {
        let Some(mut findings) = by_document.remove(&range.start) else {
            continue;
        };
        // The fix of an error goes first, since it often cures a warning on the same field.
        findings.sort_by_key(|(finding, _)| std::cmp::Reverse(finding.severity));
        let requests: Vec<Request> = findings
            .iter()
            .map(|(finding, origin)| Request {
                object: &origin.object,
                edits: &finding.fix,
            })
            .collect();
        let (fixed, fates) = document::fix(&file.text[range.clone()], syntax, &requests);
        text.extend([&file.text[copied..range.start], &fixed]);
        copied = range.end;
        for ((finding, origin), fate) in findings.into_iter().zip(fates) {
            if fate == Fate::Made {
                file.fixes.push(format!(
                    "{} on {}: {}",
                    finding.rule,
                    finding.object,
                    description(finding)
                ));
                file.edits_secret |= origin.beside_secret;
            }
            all.push((finding, fate));
        }
    }
    file.text = text + &file.text[copied..];
    let moved = by_document.into_values().flatten().map(|(finding, _)| {
        (
            finding,
            Fate::Refused("the file changed while it was checked".into()),
        )
    });
    all.into_iter().chain(moved).collect()
}

#[cfg(test)]
mod tests;
