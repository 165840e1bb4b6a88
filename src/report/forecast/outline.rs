//! A forecast for people, in no particular format: a title and some tables. Text, Markdown and
//! HTML all show this. A forecast in which nothing happens says so.

use std::collections::{BTreeMap, BTreeSet};

use super::facts::{Budget, Forecast, Lost, PodFate, Replacement, Replicas, WorkloadFate};
use crate::model::Identity;
use crate::model::text::count;
use crate::placement::scheduler::HangsOn;
use crate::report::paint::{BAD, DOUBTFUL, FAINT, GOOD, PLAIN, Painted, Style};

pub struct Outline {
    pub title: String,
    pub sections: Vec<Section>,
    /// Sentences that follow the tables.
    pub remarks: Vec<Painted>,
}

/// A heading and a table.
pub struct Section {
    pub heading: String,
    /// The name of each column.
    pub columns: Vec<&'static str>,
    /// The cells speak for themselves, so a terminal need not show the columns' names.
    pub is_self_evident: bool,
    pub rows: Vec<Row>,
}

pub struct Row {
    pub cells: Vec<Painted>,
    /// Why it is so. This may be long.
    pub cause: Option<String>,
}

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

/// What the pods of one row have in common. Rows are sorted by these fields.
#[derive(PartialEq, Eq, PartialOrd, Ord)]
struct PodGroup<'a> {
    replacement: Replacement,
    name: &'a Identity,
    hangs_on: Option<HangsOn>,
    seconds: Option<i64>,
}

impl Outline {
    /// With `style.verbose`, every pod has a row and every node is named.
    pub fn of(forecast: &Forecast, style: Style) -> Self {
        let mut sections = vec![budgets(forecast, style)];
        sections.extend(TIMES.iter().map(|it| leaving_pods(forecast, it, style)));
        sections.push(replicas(forecast));
        sections.push(losing_workloads(forecast, style));
        sections.push(gaining_workloads(forecast, style));
        sections.retain(|section| !section.rows.is_empty());

        let mut remarks = Vec::new();
        if sections.is_empty() {
            remarks.push(Painted::new(GOOD, all_clear(forecast)));
        }
        if let Some(shortfall) = &forecast.shortfall {
            remarks.push(Painted::new(BAD, format!("Not all will fit: {shortfall}.")));
        }
        remarks.extend(left_out(forecast.unmodelled.iter().copied()));
        Self {
            title: title(forecast, style),
            sections,
            remarks,
        }
    }
}

impl Section {
    fn new(heading: impl Into<String>, columns: [&'static str; 3], rows: Vec<Row>) -> Self {
        Self {
            heading: heading.into(),
            columns: columns.into(),
            is_self_evident: true,
            rows,
        }
    }
}

impl Row {
    fn new(object: &Identity, outcome: Painted, detail: String) -> Self {
        let name = Painted::new(PLAIN, object.to_string());
        Self {
            cells: vec![name, outcome, Painted::new(FAINT, detail)],
            cause: None,
        }
    }

    fn because(self, cause: Option<&String>) -> Self {
        let cause = cause.cloned();
        Self { cause, ..self }
    }
}

pub(super) fn left_out<'a>(features: impl IntoIterator<Item = &'a str>) -> Option<Painted> {
    let features = Vec::from_iter(BTreeSet::from_iter(features)).join(", ");
    let remark = format!("It also depends on what this forecast leaves out: {features}.");
    (!features.is_empty()).then(|| Painted::new(DOUBTFUL, remark))
}

fn title(forecast: &Forecast, style: Style) -> String {
    let Forecast { change, nodes, .. } = forecast;
    if forecast.is_of_manifests {
        return format!("What if: {change}");
    }
    // It is `cordon 2 nodes`, but `taint x:NoSchedule on 2 nodes`.
    let on = if change.contains(' ') { " on" } else { "" };
    let number = count(nodes.len(), "node");
    format!("What if: {change}{on} {number} ({})", style.list(nodes))
}

fn all_clear(forecast: &Forecast) -> String {
    let workloads = "No DaemonSet loses a node, and no other workload loses its last.";
    if forecast.is_of_manifests {
        "No workload gains or loses a node, and none needs more room.".to_owned()
    } else if forecast.pods_known {
        format!("No pod has to go. {workloads}")
    } else {
        workloads.to_owned()
    }
}

fn budgets(forecast: &Forecast, style: Style) -> Section {
    let rows = forecast.budgets.iter().map(|it| budget_row(it, style));
    let columns = ["Budget", "The drain", "Pods"];
    Section::new("Held up by budgets", columns, rows.collect())
}

fn budget_row(budget: &Budget, style: Style) -> Row {
    let (colour, outcome) = match budget.blocks {
        "at-once" => (BAD, "hangs at once"),
        "later" => (BAD, "hangs later"),
        "overlap" => (BAD, "fails"),
        _ => (DOUBTFUL, "may hang"),
    };
    let pods = style.list(&budget.pods);
    Row::new(&budget.object, Painted::new(colour, outcome), pods).because(Some(&budget.reason))
}

/// The pods that leave at one time, with a row for each workload or, when verbose, for each pod.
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
            hangs_on: pod.hangs_on,
            seconds: pod.seconds,
        };
        groups.entry(group).or_default().push(pod);
    }
    let total = groups.values().map(Vec::len).sum();
    let rows = groups
        .iter()
        .map(|(group, pods)| pods_row(group, pods, style));
    let heading = format!("{}: {}", time.pods_heading, count(total, "pod"));
    Section::new(heading, ["Workload", "Replacement", "Pods"], rows.collect())
}

fn pods_row(group: &PodGroup, pods: &[&PodFate], style: Style) -> Row {
    let nodes: BTreeSet<_> = pods.iter().map(|pod| &pod.node).collect();
    let nodes = style.list(&Vec::from_iter(nodes));
    let mut outcome = describe_replacement(group.replacement, group.hangs_on);
    if let Some(seconds) = group.seconds {
        outcome.text = format!("after {seconds} s; {}", outcome.text);
    }
    let detail = format!("{} on {nodes}", count(pods.len(), "pod"));
    Row::new(group.name, outcome, detail).because(pods[0].cause.as_ref())
}

fn describe_replacement(replacement: Replacement, hangs_on: Option<HangsOn>) -> Painted {
    match replacement {
        Replacement::Pending => Painted::new(BAD, "no node can take it"),
        Replacement::None => Painted::new(DOUBTFUL, "not replaced"),
        Replacement::SameNode => Painted::new(DOUBTFUL, "comes back, to be evicted again"),
        Replacement::Schedulable => Painted::new(GOOD, "can be rescheduled"),
        Replacement::Unknown => Painted::new(DOUBTFUL, describe_doubt(hangs_on)),
    }
}

fn describe_doubt(hangs_on: Option<HangsOn>) -> &'static str {
    match hangs_on {
        Some(HangsOn::Order) => "hangs on the scheduler's order",
        Some(HangsOn::Preemption) => "fits only by preempting",
        Some(HangsOn::Pool) => "waits for a pool to grow",
        Some(HangsOn::Unmodelled) => "hangs on what is left out",
        Some(HangsOn::Controller) | None => "up to its controller",
    }
}

fn replicas(forecast: &Forecast) -> Section {
    let mut rows = Vec::new();
    for workload in &forecast.workloads {
        if let Some(replicas) = &workload.replicas {
            rows.push(replicas_row(&workload.object, replicas));
        }
        if let Some(cause) = &workload.stalls {
            let outcome = Painted::new(BAD, "its rollout stalls");
            let detail = "no old pod may stop first".to_owned();
            rows.push(Row::new(&workload.object, outcome, detail).because(Some(cause)));
        }
    }
    rows.sort_by_key(|row| row.cells[1].colour != BAD);
    Section::new("Need room", ["Workload", "New pods", "Detail"], rows)
}

fn replicas_row(workload: &Identity, replicas: &Replicas) -> Row {
    let Replicas {
        new, sure, pending, ..
    } = replicas;
    let outcome = if *pending > 0 {
        Painted::new(BAD, format!("{pending} cannot fit"))
    } else if sure < new {
        Painted::new(DOUBTFUL, describe_doubt(replicas.hangs_on))
    } else {
        Painted::new(GOOD, "all fit")
    };
    let detail = format!("{sure} of {} sure to fit", count(*new, "new pod"));
    Row::new(workload, outcome, detail).because(replicas.cause.as_ref())
}

/// Leaves out the workloads that the lists of pods have shown already.
fn losing_workloads(forecast: &Forecast, style: Style) -> Section {
    let shown: BTreeSet<_> = forecast.pods.iter().map(PodFate::topmost).collect();
    let mut rows = Vec::new();
    for workload in &forecast.workloads {
        if shown.contains(&workload.object) {
            continue;
        }
        for lost in &workload.loses {
            // For a change to nodes, the reason is that change.
            let cause = Some(&lost.reason).filter(|_| forecast.is_of_manifests);
            rows.push(loss_row(workload, lost, style).because(cause));
        }
    }
    Section::new("Lose nodes", ["Workload", "When", "Nodes"], rows)
}

fn loss_row(workload: &WorkloadFate, lost: &Lost, style: Style) -> Row {
    let time = TIMES.iter().find(|time| time.when == lost.when);
    let when = time.map_or("", |time| time.for_workload);
    let outcome = if workload.stranded {
        Painted::new(BAD, format!("{when}; no node is left"))
    } else {
        Painted::new(DOUBTFUL, when)
    };
    Row::new(&workload.object, outcome, style.list(&lost.nodes))
}

fn gaining_workloads(forecast: &Forecast, style: Style) -> Section {
    let mut rows = Vec::new();
    for workload in forecast.workloads.iter().filter(|it| !it.gains.is_empty()) {
        let outcome = match workload.object.kind.as_str() {
            "DaemonSet" => "gets a pod",
            _ if forecast.is_of_manifests => "may run there",
            _ => "had no node",
        };
        let nodes = style.list(&workload.gains);
        rows.push(Row::new(
            &workload.object,
            Painted::new(GOOD, outcome),
            nodes,
        ));
    }
    Section::new("Gain nodes", ["Workload", "Effect", "Nodes"], rows)
}
