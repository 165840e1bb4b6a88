//! A forecast for people: the pods that go and when, then the workloads that lose or gain nodes.
//! A forecast in which nothing happens says so.

use std::collections::{BTreeMap, BTreeSet};
use std::io::{self, Write};

use crate::model::Identity;
use crate::model::text::count;
use crate::report::forecast::{Forecast, Lost, PodFate, Replacement, WorkloadFate};
use crate::report::paint::{BAD, BOLD, DOUBTFUL, FAINT, GOOD, PLAIN, Painted, Style};

/// How many lines a heading has, unless all are asked for.
const LINES_SHOWN: usize = 15;
/// A longer text pushes the rest of its own line to the right, and no other line.
const MAX_COLUMN_WIDTH: usize = 56;

/// The words for one value of [`Lost::when`] and [`PodFate::when`].
struct Time {
    when: &'static str,
    pods_heading: &'static str,
    for_workload: &'static str,
}

const TIMES: [Time; 4] = [
    Time {
        when: "removed",
        pods_heading: "Deleted with their node",
        for_workload: "with the node",
    },
    Time {
        when: "now",
        pods_heading: "Evicted now",
        for_workload: "now",
    },
    Time {
        when: "later",
        pods_heading: "Evicted later",
        for_workload: "after a time",
    },
    Time {
        when: "next-rollout",
        pods_heading: "Stay for now, and leave at their next rollout",
        for_workload: "at the next rollout",
    },
];

struct Section {
    heading: String,
    lines: Vec<Line>,
}

/// A workload or a pod, what happens to it, and on which nodes.
struct Line {
    name: String,
    outcome: Painted,
    nodes: String,
}

/// What the pods of one line have in common. Lines are sorted by these fields.
#[derive(PartialEq, Eq, PartialOrd, Ord)]
struct PodGroup<'a> {
    replacement: Replacement,
    name: &'a Identity,
    seconds: Option<i64>,
}

pub fn write(forecast: &Forecast, style: Style, out: &mut dyn Write) -> io::Result<()> {
    writeln!(out, "{}\n", style.paint(BOLD, &title(forecast, style)))?;
    let mut sections = Vec::new();
    for time in &TIMES {
        sections.push(leaving_pods(forecast, time, style));
    }
    sections.push(losing_workloads(forecast, style));
    sections.push(gaining_workloads(forecast, style));
    sections.retain(|section| !section.lines.is_empty());
    if sections.is_empty() {
        writeln!(out, "{}\n", style.paint(GOOD, &all_clear(forecast)))?;
    }
    for section in sections {
        section.write(style, out)?;
    }
    Ok(())
}

fn title(forecast: &Forecast, style: Style) -> String {
    let Forecast { change, nodes, .. } = forecast;
    // It is `cordon 2 nodes`, but `taint x:NoSchedule on 2 nodes`.
    let on = if change.contains(' ') { " on" } else { "" };
    let number = count(nodes.len(), "node");
    format!("What if: {change}{on} {number} ({})", style.list(nodes))
}

fn all_clear(forecast: &Forecast) -> String {
    let workloads = "No DaemonSet loses a node, and no other workload loses its last.";
    if forecast.pods_known {
        format!("No pod has to go. {workloads}")
    } else {
        workloads.to_owned()
    }
}

/// The pods that leave at one time, with a line for each workload or, when verbose, for each pod.
fn leaving_pods(forecast: &Forecast, time: &Time, style: Style) -> Section {
    let mut groups = BTreeMap::<PodGroup, Vec<&PodFate>>::new();
    for pod in forecast.pods.iter().filter(|pod| pod.when == time.when) {
        let name = if style.verbose {
            &pod.object
        } else {
            pod.topmost()
        };
        let group = PodGroup {
            replacement: pod.replacement,
            name,
            seconds: pod.seconds,
        };
        groups.entry(group).or_default().push(pod);
    }
    let total = groups.values().map(Vec::len).sum();
    Section {
        heading: format!("{}: {}", time.pods_heading, count(total, "pod")),
        lines: groups
            .iter()
            .map(|(group, pods)| pods_line(group, pods, style))
            .collect(),
    }
}

fn pods_line(group: &PodGroup, pods: &[&PodFate], style: Style) -> Line {
    let nodes: BTreeSet<_> = pods.iter().map(|pod| &pod.node).collect();
    let nodes = style.list(&Vec::from_iter(nodes));
    let mut outcome = describe_replacement(group.replacement);
    if let Some(seconds) = group.seconds {
        outcome.text = format!("after {seconds} s; {}", outcome.text);
    }
    Line {
        name: group.name.to_string(),
        outcome,
        nodes: format!("{} on {nodes}", count(pods.len(), "pod")),
    }
}

fn describe_replacement(replacement: Replacement) -> Painted {
    match replacement {
        Replacement::Pending => Painted::new(BAD, "no node can take it"),
        Replacement::None => Painted::new(DOUBTFUL, "not replaced"),
        Replacement::SameNode => Painted::new(DOUBTFUL, "comes back, to be evicted again"),
        Replacement::Unknown => Painted::new(PLAIN, "up to its controller"),
        Replacement::Schedulable => Painted::new(GOOD, "can be rescheduled"),
    }
}

/// Leaves out the workloads that the lists of pods have shown already.
fn losing_workloads(forecast: &Forecast, style: Style) -> Section {
    let shown: BTreeSet<_> = forecast.pods.iter().map(PodFate::topmost).collect();
    let mut lines = Vec::new();
    for workload in &forecast.workloads {
        if !shown.contains(&workload.object) {
            let losses = workload.loses.iter();
            lines.extend(losses.map(|lost| loss_line(workload, lost, style)));
        }
    }
    let heading = "Lose nodes".to_owned();
    Section { heading, lines }
}

fn loss_line(workload: &WorkloadFate, lost: &Lost, style: Style) -> Line {
    let time = TIMES.iter().find(|time| time.when == lost.when);
    let when = time.map_or("", |time| time.for_workload);
    let outcome = if workload.stranded {
        Painted::new(BAD, format!("{when}; no node is left"))
    } else {
        Painted::new(DOUBTFUL, when)
    };
    Line {
        name: workload.object.to_string(),
        outcome,
        nodes: style.list(&lost.nodes),
    }
}

fn gaining_workloads(forecast: &Forecast, style: Style) -> Section {
    let mut lines = Vec::new();
    for workload in &forecast.workloads {
        if workload.gains.is_empty() {
            continue;
        }
        let outcome = match workload.object.kind.as_str() {
            "DaemonSet" => "gets a pod",
            _ => "had no node",
        };
        lines.push(Line {
            name: workload.object.to_string(),
            outcome: Painted::new(GOOD, outcome),
            nodes: style.list(&workload.gains),
        });
    }
    let heading = "Gain nodes".to_owned();
    Section { heading, lines }
}

impl Section {
    fn write(&self, style: Style, out: &mut dyn Write) -> io::Result<()> {
        let (shown, rest) = style.split_shown(&self.lines, LINES_SHOWN);
        let name_width = column_width(shown.iter().map(|line| &line.name));
        let outcome_width = column_width(shown.iter().map(|line| &line.outcome.text));
        writeln!(out, "{}", style.paint(BOLD, &self.heading))?;
        for line in shown {
            let name = style.paint(PLAIN, &format!("{:name_width$}", line.name));
            let outcome = format!("{:outcome_width$}", line.outcome.text);
            let outcome = style.paint(line.outcome.colour, &outcome);
            let nodes = style.paint(FAINT, &line.nodes);
            writeln!(out, "  {name}  {outcome}  {nodes}")?;
        }
        if !rest.is_empty() {
            let more = format!("and {} more; --verbose lists them", rest.len());
            writeln!(out, "  {}", style.paint(FAINT, &more))?;
        }
        writeln!(out)
    }
}

fn column_width<'a>(texts: impl Iterator<Item = &'a String>) -> usize {
    let longest = texts.map(|text| text.chars().count()).max();
    longest.unwrap_or(0).min(MAX_COLUMN_WIDTH)
}
