//! The forecasts of `--each` side by side: a row for each zone, pool or node, the worst first.

use std::cmp::Reverse;
use std::collections::BTreeSet;

use super::facts::{Forecast, Replacement};
use super::outline::{Outline, Row, Section, left_out};
use crate::model::Identity;
use crate::report::paint::{Ansi, BAD, DOUBTFUL, FAINT, GOOD, PLAIN, Painted, Style};

const COLUMNS: [&str; 7] = [
    "Lost",
    "Nodes",
    "Pods",
    "Fit",
    "Unsure",
    "Pending",
    "Not replaced",
];

impl Outline {
    /// Takes at least one forecast.
    pub fn comparing(forecasts: &[Forecast], style: Style) -> Self {
        let mut worst_first = Vec::from_iter(forecasts);
        worst_first.sort_by_cached_key(|forecast| {
            let doubts = [Replacement::Pending, Replacement::Unknown];
            let stranded = forecast.workloads.iter().filter(|it| it.stranded);
            Reverse((doubts.map(|it| pods(forecast, it)), stranded.count()))
        });
        let label = forecasts.iter().find_map(|it| it.domain.as_ref());
        let label = label.map_or("", |domain| &domain.label);
        let unmodelled = forecasts
            .iter()
            .flat_map(|it| it.unmodelled.iter().copied());
        Self {
            title: format!("What if: delete the nodes of each {label} in turn"),
            sections: vec![Section {
                heading: "What is lost".to_owned(),
                columns: COLUMNS.into(),
                is_self_evident: false,
                rows: worst_first.into_iter().map(|it| row(it, style)).collect(),
            }],
            remarks: left_out(unmodelled).into_iter().collect(),
        }
    }
}

fn pods(forecast: &Forecast, replacement: Replacement) -> usize {
    let pods = forecast.pods.iter();
    pods.filter(|pod| pod.replacement == replacement).count()
}

fn row(forecast: &Forecast, style: Style) -> Row {
    let value = forecast.domain.as_ref().map_or("", |domain| &domain.value);
    Row {
        cells: vec![
            Painted::new(PLAIN, value),
            number(forecast.nodes.len(), PLAIN),
            number(forecast.pods.len(), PLAIN),
            number(pods(forecast, Replacement::Schedulable), GOOD),
            number(pods(forecast, Replacement::Unknown), DOUBTFUL),
            number(pods(forecast, Replacement::Pending), BAD),
            number(pods(forecast, Replacement::None), PLAIN),
        ],
        cause: victims(forecast, style),
    }
}

fn number(number: usize, colour: Ansi) -> Painted {
    Painted::new(if number == 0 { FAINT } else { colour }, number.to_string())
}

fn victims(forecast: &Forecast, style: Style) -> Option<String> {
    let pods = forecast.pods.iter();
    let pending = pods.filter(|pod| pod.replacement == Replacement::Pending);
    let stranded = forecast.workloads.iter().filter(|it| it.stranded);
    let lists: [(&str, BTreeSet<&Identity>); 3] = [
        ("no node left", stranded.map(|it| &it.object).collect()),
        ("Pending", pending.map(|pod| pod.topmost()).collect()),
        ("all pods lost at once", forecast.outages.iter().collect()),
    ];
    let mut parts = Vec::from_iter(forecast.shortfall.clone());
    for (what, workloads) in lists {
        let names: Vec<_> = workloads.iter().map(ToString::to_string).collect();
        if !names.is_empty() {
            parts.push(format!("{what}: {}", style.list(&names)));
        }
    }
    (!parts.is_empty()).then(|| parts.join("; "))
}
