//! What `whatif` foresees beside its findings: the pods that go, and the workloads that lose or gain nodes.

use std::collections::{BTreeMap, BTreeSet};
use std::io::{self, Write};

use serde::Serialize;

use super::Style;
use super::paint::{Ansi, BAD, BOLD, DOUBTFUL, FAINT, GOOD, PLAIN};
use crate::model::Identity;
use crate::model::text::{count, some_of};
use crate::placement::Names;

/// Under each heading, unless all are asked for.
const LINES_SHOWN: usize = 15;
const WIDEST_NAME: usize = 56;

/// By [`Lost::when`] and [`PodFate::when`]: the heading for pods, and the words for a workload.
const TIMES: [(&str, &str, &str); 4] = [
    ("removed", "Deleted with their node", "with the node"),
    ("now", "Evicted now", "now"),
    ("later", "Evicted later", "after a time"),
    (
        "next-rollout",
        "Stay for now, and leave at their next rollout",
        "at the next rollout",
    ),
];

#[derive(Clone, Debug, Serialize)]
#[serde(rename_all = "camelCase")]
pub struct Forecast {
    /// As it was asked, such as `taint x=y:NoSchedule`.
    pub change: String,
    pub nodes: Vec<String>,
    pub workloads: Vec<WorkloadFate>,
    /// Without this, `pods` lacks those of DaemonSets, Deployments and the like.
    pub pods_known: bool,
    pub pods: Vec<PodFate>,
}

#[derive(Clone, Debug, Serialize)]
pub struct WorkloadFate {
    pub object: Identity,
    pub stranded: bool,
    pub loses: Vec<Lost>,
    pub gains: Names,
}

#[derive(Clone, Debug, Serialize)]
pub struct Lost {
    pub nodes: Names,
    pub when: &'static str,
    pub reason: String,
}

#[derive(Clone, Debug, Serialize)]
pub struct PodFate {
    pub object: Identity,
    pub node: String,
    /// The topmost workload, if the inventory has it.
    pub workload: Option<Identity>,
    pub when: &'static str,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub seconds: Option<i64>,
    pub reason: String,
    pub replacement: Replacement,
}

/// Gravest first.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize)]
#[serde(rename_all = "kebab-case")]
pub enum Replacement {
    Pending,
    None,
    SameNode,
    Unknown,
    Schedulable,
}

impl Replacement {
    fn words(self) -> (Ansi, &'static str) {
        match self {
            Self::Pending => (BAD, "no node can take it"),
            Self::None => (DOUBTFUL, "not replaced"),
            Self::SameNode => (DOUBTFUL, "comes back, to be evicted again"),
            Self::Unknown => (PLAIN, "up to its controller"),
            Self::Schedulable => (GOOD, "can be rescheduled"),
        }
    }
}

/// A workload, some nodes, and what happens to it there.
struct Line {
    name: String,
    place: String,
    outcome: (Ansi, String),
}

impl Forecast {
    pub(super) fn write(&self, style: Style, out: &mut dyn Write) -> io::Result<()> {
        let nodes = self.listed(style, &self.nodes);
        let on = if self.change.contains(' ') { " on" } else { "" };
        let title = format!(
            "What if: {}{on} {} ({nodes})",
            self.change,
            count(self.nodes.len(), "node")
        );
        writeln!(out, "{}\n", style.paint(BOLD, &title))?;
        let mut sections: Vec<_> = TIMES
            .iter()
            .map(|(when, heading, _)| self.pods_at(style, when, heading))
            .collect();
        sections.extend([self.losers(style), self.gainers(style)]);
        sections.retain(|(_, lines)| !lines.is_empty());
        if sections.is_empty() {
            let pods = if self.pods_known {
                "No pod has to go. "
            } else {
                ""
            };
            let calm =
                format!("{pods}No DaemonSet loses a node, and no other workload loses its last.");
            writeln!(out, "{}\n", style.paint(GOOD, &calm))?;
        }
        sections
            .iter()
            .try_for_each(|(heading, lines)| section(style, heading, lines, out))
    }

    fn listed(&self, style: Style, nodes: &[impl AsRef<str>]) -> String {
        let names = nodes.iter().map(AsRef::as_ref);
        if style.verbose {
            names.collect::<Vec<_>>().join(", ")
        } else {
            some_of(names, nodes.len())
        }
    }

    /// A line for each workload or, in full, for each pod.
    fn pods_at(&self, style: Style, when: &str, heading: &str) -> (String, Vec<Line>) {
        let mut groups = BTreeMap::<_, Vec<&PodFate>>::new();
        for pod in self.pods.iter().filter(|pod| pod.when == when) {
            let name = pod
                .workload
                .as_ref()
                .filter(|_| !style.verbose)
                .unwrap_or(&pod.object);
            groups
                .entry((pod.replacement, name, pod.seconds))
                .or_default()
                .push(pod);
        }
        let total = groups.values().map(Vec::len).sum();
        let line = |((replacement, name, seconds), pods): (
            (Replacement, &Identity, Option<i64>),
            Vec<&PodFate>,
        )| {
            let nodes: Vec<_> = pods
                .iter()
                .map(|pod| &pod.node)
                .collect::<BTreeSet<_>>()
                .into_iter()
                .collect();
            let (ansi, words) = replacement.words();
            let delay = seconds
                .map(|seconds| format!("after {seconds} s; "))
                .unwrap_or_default();
            Line {
                name: name.to_string(),
                place: format!(
                    "{} on {}",
                    count(pods.len(), "pod"),
                    self.listed(style, &nodes)
                ),
                outcome: (ansi, format!("{delay}{words}")),
            }
        };
        (
            format!("{heading}: {}", count(total, "pod")),
            groups.into_iter().map(line).collect(),
        )
    }

    /// Those that the lists of pods have not shown already.
    fn losers(&self, style: Style) -> (String, Vec<Line>) {
        let shown: BTreeSet<_> = self
            .pods
            .iter()
            .map(|pod| pod.workload.as_ref().unwrap_or(&pod.object))
            .collect();
        let mut lines = Vec::new();
        for workload in self
            .workloads
            .iter()
            .filter(|workload| !shown.contains(&workload.object))
        {
            for lost in &workload.loses {
                let when = TIMES
                    .iter()
                    .find(|(when, ..)| *when == lost.when)
                    .map_or("", |(.., words)| words);
                let (ansi, last) = if workload.stranded {
                    (BAD, "; no node is left")
                } else {
                    (DOUBTFUL, "")
                };
                let (name, place) = (
                    workload.object.to_string(),
                    self.listed(style, &lost.nodes[..]),
                );
                lines.push(Line {
                    name,
                    place,
                    outcome: (ansi, format!("{when}{last}")),
                });
            }
        }
        ("Lose nodes".to_owned(), lines)
    }

    fn gainers(&self, style: Style) -> (String, Vec<Line>) {
        let line = |workload: &WorkloadFate| Line {
            name: workload.object.to_string(),
            place: self.listed(style, &workload.gains[..]),
            outcome: (
                GOOD,
                if workload.object.kind == "DaemonSet" {
                    "gets a pod"
                } else {
                    "had no node"
                }
                .to_owned(),
            ),
        };
        (
            "Gain nodes".to_owned(),
            self.workloads
                .iter()
                .filter(|it| !it.gains.is_empty())
                .map(line)
                .collect(),
        )
    }
}

fn section(style: Style, heading: &str, lines: &[Line], out: &mut dyn Write) -> io::Result<()> {
    let (shown, rest) = lines.split_at(if style.verbose {
        lines.len()
    } else {
        lines.len().min(LINES_SHOWN)
    });
    let width =
        |part: fn(&Line) -> usize| shown.iter().map(part).max().unwrap_or(0).min(WIDEST_NAME);
    let (name, outcome) = (
        width(|line| line.name.chars().count()),
        width(|line| line.outcome.1.len()),
    );
    writeln!(out, "{}", style.paint(BOLD, heading))?;
    for line in shown {
        let name = style.paint(PLAIN, &format!("{:name$}", line.name));
        let outcome = style.paint(line.outcome.0, &format!("{:outcome$}", line.outcome.1));
        writeln!(
            out,
            "  {name}  {outcome}  {}",
            style.paint(FAINT, &line.place)
        )?;
    }
    if !rest.is_empty() {
        writeln!(
            out,
            "  {}",
            style.paint(
                FAINT,
                &format!("and {} more; --verbose lists them", rest.len())
            )
        )?;
    }
    writeln!(out)
}
