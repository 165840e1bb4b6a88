//! Makes the fixes of many findings in memory, on all cores. Each fix is made at most once, so the
//! rounds end even if a fix does not cure its finding.

use std::cmp::Reverse;
use std::collections::{BTreeMap, HashSet};
use std::path::Path;
use std::sync::Arc;

use rayon::prelude::*;

use super::document::{self, FILE_CHANGED, Fate, Request};
use super::file::EditedFile;
use crate::model::{Finding, Origin};
use crate::yaml;

/// The fixes of one run. It takes several rounds, since a fix may settle or reveal another finding.
#[derive(Default)]
pub struct Fixer {
    /// The files in which some fix was made.
    pub files: BTreeMap<Arc<Path>, EditedFile>,
    /// A sentence for each fix that the last round refused, with the place and the reason.
    pub refusals: Vec<String>,
    made: HashSet<FixId>,
}

/// A finding with a fix, in a file that could be edited.
#[derive(Clone, Copy)]
struct Fixable<'a> {
    finding: &'a Finding,
    origin: &'a Origin,
}

/// Tells that a fix of one round is the same as a fix of another.
#[derive(PartialEq, Eq, Hash)]
struct FixId {
    file: Arc<Path>,
    fingerprint: String,
    edits: String,
}

/// One file's share of a round.
struct FileJob<'a> {
    path: Arc<Path>,
    /// Absent until the file is opened, and if it cannot be edited.
    file: Option<EditedFile>,
    fixables: Vec<Fixable<'a>>,
    fates: Vec<(Fixable<'a>, Fate)>,
}

impl Fixer {
    /// Makes what fixes it can, and says whether any text changed.
    pub fn round(&mut self, findings: &[Finding]) -> bool {
        self.refusals.clear();
        let made_before = self.made.len();
        let mut jobs = self.plan(findings);
        jobs.par_iter_mut().for_each(FileJob::run);
        for job in jobs {
            self.record(job);
        }
        self.made.len() > made_before
    }

    /// Sorts the findings that have fixes by file, and refuses those that no edit can help.
    fn plan<'a>(&mut self, findings: &'a [Finding]) -> Vec<FileJob<'a>> {
        let mut by_file = BTreeMap::<&Arc<Path>, Vec<Fixable>>::new();
        for finding in findings.iter().filter(|finding| !finding.fix.is_empty()) {
            let Some(origin) = &finding.origin else {
                self.refuse(finding, "it was piped in or rendered; change its source");
                continue;
            };
            let fixable = Fixable { finding, origin };
            if self.made.contains(&fixable.id()) {
                self.refuse(finding, "its fix did not cure it");
            } else {
                by_file.entry(&origin.file).or_default().push(fixable);
            }
        }
        by_file
            .into_iter()
            .map(|(path, fixables)| FileJob {
                path: path.clone(),
                file: self.files.remove(path),
                fixables,
                fates: Vec::new(),
            })
            .collect()
    }

    fn record(&mut self, job: FileJob) {
        for (fixable, fate) in job.fates {
            match fate {
                Fate::Made => {
                    self.made.insert(fixable.id());
                }
                Fate::Refused(reason) => self.refuse(fixable.finding, &reason),
                Fate::Deferred => {}
            }
        }
        if let Some(file) = job.file
            && !file.fixes.is_empty()
        {
            self.files.insert(job.path, file);
        }
    }

    fn refuse(&mut self, finding: &Finding, reason: &str) {
        let Finding { rule, object, .. } = finding;
        let refusal = format!("did not fix {rule} on {object}: {reason}");
        self.refusals.push(match &finding.location {
            Some(location) => format!("{location}: {refusal}"),
            None => refusal,
        });
    }
}

impl<'a> FileJob<'a> {
    fn run(&mut self) {
        let fixables = std::mem::take(&mut self.fixables);
        let opened = match self.file.take() {
            Some(file) => Ok(file),
            None => EditedFile::open(&self.path),
        };
        match opened {
            Ok(mut file) => {
                self.fix_documents(&mut file, fixables);
                self.file = Some(file);
            }
            Err(reason) => self.refuse_all(fixables, &reason),
        }
    }

    fn fix_documents(&mut self, file: &mut EditedFile, fixables: Vec<Fixable<'a>>) {
        let mut by_offset = BTreeMap::<usize, Vec<Fixable>>::new();
        for fixable in fixables {
            let in_document = by_offset.entry(fixable.origin.document).or_default();
            in_document.push(fixable);
        }

        let old = std::mem::take(&mut file.text);
        let mut copied = 0;
        for (range, syntax) in yaml::split(&old) {
            let Some(mut fixables) = by_offset.remove(&range.start) else {
                continue;
            };
            // The fix of an error goes first, since it often cures a warning on the same field.
            fixables.sort_by_key(|fixable| Reverse(fixable.finding.severity));
            let requests: Vec<_> = fixables.iter().map(Fixable::request).collect();
            let (fixed, fates) = document::fix(&old[range.clone()], syntax, &requests);
            file.text.extend([&old[copied..range.start], &fixed]);
            copied = range.end;
            for (fixable, fate) in fixables.into_iter().zip(fates) {
                if fate == Fate::Made {
                    file.fixes.push(fixable.description());
                }
                self.fates.push((fixable, fate));
            }
        }
        file.text += &old[copied..];

        // No document starts where these findings' documents did.
        self.refuse_all(by_offset.into_values().flatten(), FILE_CHANGED);
    }

    fn refuse_all(&mut self, fixables: impl IntoIterator<Item = Fixable<'a>>, reason: &str) {
        for fixable in fixables {
            self.fates.push((fixable, Fate::Refused(reason.to_owned())));
        }
    }
}

impl<'a> Fixable<'a> {
    fn id(&self) -> FixId {
        FixId {
            file: self.origin.file.clone(),
            fingerprint: self.finding.fingerprint.clone(),
            edits: self.edits_in_words(),
        }
    }

    fn request(&self) -> Request<'a> {
        Request {
            object: &self.origin.object,
            edits: &self.finding.fix,
        }
    }

    fn description(&self) -> String {
        let Finding { rule, object, .. } = self.finding;
        format!("{rule} on {object}: {}", self.edits_in_words())
    }

    fn edits_in_words(&self) -> String {
        let edits: Vec<_> = self.finding.fix.iter().map(ToString::to_string).collect();
        edits.join(", ")
    }
}
