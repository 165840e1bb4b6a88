//! The answer as JSON. Fields may be added to version 1, and are never changed or removed.

use std::io::{self, Write};

use serde::{Serialize, Serializer};

use super::{Group, Objection, Survey, Target};
use crate::model::{Identity, Problem};
use crate::report::Skipped;

#[derive(Serialize)]
struct Document<'a> {
    version: u32,
    #[serde(serialize_with = "one_by_one")]
    workloads: &'a Survey<'a>,
    skipped: Vec<Skipped>,
    errors: &'a [Problem],
}

#[derive(Serialize)]
struct Workload<'a> {
    object: Identity,
    file: Option<String>,
    nodes: Vec<&'a str>,
    refused: Vec<Refusal<'a>>,
    pending: Vec<Refusal<'a>>,
    evicted: Vec<Refusal<'a>>,
    unmodelled: Vec<&'static str>,
}

#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
struct Refusal<'a> {
    nodes: Vec<&'a str>,
    reason: String,
    remedy: String,
    by_choice: bool,
    causes: Vec<Objection>,
}

/// Every workload lists every node, so only one is held at a time.
fn one_by_one<S: Serializer>(survey: &&Survey, out: S) -> Result<S::Ok, S::Error> {
    out.collect_seq(survey.targets.iter().map(|target| survey.workload(target)))
}

impl Survey<'_> {
    pub fn write_json(&self, out: &mut dyn Write) -> io::Result<()> {
        let skipped = self.skipped.iter().cloned().map(Skipped::from).collect();
        let document = Document {
            version: 1,
            workloads: self,
            skipped,
            errors: &self.errors,
        };
        serde_json::to_writer_pretty(&mut *out, &document)?;
        writeln!(out)
    }

    fn workload(&self, target: &Target) -> Workload<'_> {
        let explanation = self.explain(target);
        let names = |nodes| self.index().names(nodes).collect();
        let refusal = |group: Group| {
            let joined = |part: fn(&Objection) -> &str| {
                group
                    .objections
                    .iter()
                    .map(part)
                    .collect::<Vec<_>>()
                    .join("; ")
            };
            Refusal {
                nodes: self.index().names(&group.nodes).collect(),
                reason: joined(|objection| &objection.reason),
                remedy: joined(|objection| &objection.remedy),
                by_choice: group.is_unselected(),
                causes: group.objections,
            }
        };
        Workload {
            object: Identity::of(&target.workload),
            file: target.file.as_ref().map(|file| file.display().to_string()),
            nodes: names(&explanation.nodes),
            refused: explanation.refused.into_iter().map(refusal).collect(),
            pending: explanation.pending.into_iter().map(refusal).collect(),
            evicted: explanation.evicted.into_iter().map(refusal).collect(),
            unmodelled: explanation.unmodelled,
        }
    }
}
