//! Workloads by pools: how much of each pool each workload can use. `explain` and the HTML report both show it.

use std::cmp::Reverse;
use std::collections::{BTreeMap, HashMap};
use std::sync::Arc;

use serde::Serialize;

use crate::engine::{Placer, Question};
use crate::model::{Identity, Value};
use crate::placement::{Answer, Cause, Constraints, NodeIndex, NodeSet};

#[derive(Clone, Debug, Default, Serialize)]
pub struct Coverage {
    pub pools: Vec<Pool>,
    pub rows: Vec<Row>,
}

/// A column: one pool or, where there are too many, several.
#[derive(Clone, Debug, PartialEq, Serialize)]
pub struct Pool {
    pub name: String,
    /// A MachineSet, a NodePool or a pool in the configuration counts as one.
    pub nodes: usize,
    /// The column holds only such declared pools, and no Node.
    pub declared: bool,
}

#[derive(Clone, Debug, Serialize)]
pub struct Row {
    pub object: Identity,
    pub daemon: bool,
    /// One for each pool. Rows of the same placement share them.
    pub cells: Arc<[Cell]>,
}

#[derive(Clone, Debug, PartialEq, Serialize)]
#[serde(rename_all = "camelCase")]
pub struct Cell {
    /// For a DaemonSet, the nodes where its controller creates a pod and the scheduler lets that in.
    pub eligible: usize,
    /// What refuses most of the others; absent if there are none.
    pub reason: Option<String>,
    /// The workload selects none of the nodes that it cannot use, so nothing turns it away.
    pub by_choice: bool,
}

/// What decides where a workload has pods and, for a DaemonSet, what the scheduler asks of them afterwards.
#[derive(Clone, PartialEq, Eq, Hash)]
struct Placement(Constraints, Option<Constraints>);

impl Coverage {
    /// A row for each workload, in the order given, in at most `columns` columns.
    pub fn of<'a>(
        index: &NodeIndex,
        workloads: impl IntoIterator<Item = (Placer<'a>, &'a Value)>,
        columns: usize,
    ) -> Self {
        let mut distinct = HashMap::<Placement, usize>::new();
        let mut rows = Vec::new();
        for (placer, workload) in workloads {
            let question = Question::about(workload);
            let daemon = question == Question::Controller;
            let afterwards = daemon.then(|| placer.constraints(workload, Question::Scheduler));
            let next = distinct.len();
            let number = *distinct
                .entry(Placement(
                    placer.constraints(workload, question),
                    afterwards,
                ))
                .or_insert(next);
            rows.push((Identity::of(workload), daemon, number));
        }
        let columns = columns_of(index, distinct.keys(), columns.max(1));
        let cells: HashMap<usize, _> = distinct
            .iter()
            .map(|(placement, number)| (*number, placement.cells(index, &columns)))
            .collect();
        let pool = |(name, nodes): (String, NodeSet)| Pool {
            name,
            nodes: nodes.count_ones(..),
            declared: nodes.ones().all(|node| index.nodes()[node].is_pool()),
        };
        let row = |(object, daemon, number)| Row {
            object,
            daemon,
            cells: cells[&number].clone(),
        };
        Self {
            pools: columns.into_iter().map(pool).collect(),
            rows: rows.into_iter().map(row).collect(),
        }
    }
}

impl Placement {
    fn eligible(&self, index: &NodeIndex) -> NodeSet {
        let mut eligible = index.answer(&self.0).eligible.clone();
        self.1
            .iter()
            .for_each(|afterwards| eligible.intersect_with(&index.answer(afterwards).eligible));
        eligible
    }

    fn cells(&self, index: &NodeIndex, columns: &[(String, NodeSet)]) -> Arc<[Cell]> {
        let (answer, eligible) = (index.answer(&self.0), self.eligible(index));
        let selected = answer.passing(index, Cause::is_choice);
        let chief = |answer: &Answer, nodes: &NodeSet, picked: fn(&Cause) -> bool| {
            let causes = answer.refusals.iter().filter(|(cause, _)| picked(cause));
            let counted =
                causes.map(|(cause, refused)| (refused.intersection_count(nodes), cause, refused));
            let (_, cause, refused) = counted
                .filter(|(count, ..)| *count > 0)
                .min_by_key(|it| Reverse(it.0))?;
            Some(cause.among(index, &(nodes & refused)).reason())
        };
        let cell = |(_, nodes): &(String, NodeSet)| {
            let pending = || {
                chief(
                    &index.answer(self.1.as_ref()?),
                    &(nodes & &answer.eligible),
                    |_| true,
                )
            };
            let turned_away = chief(&answer, &(nodes & &selected), |_| true)
                .or_else(|| pending().map(|reason| format!("its pod stays Pending: {reason}")));
            let chosen = turned_away
                .is_none()
                .then(|| chief(&answer, nodes, Cause::is_choice))
                .flatten();
            Cell {
                eligible: eligible.intersection_count(nodes),
                by_choice: chosen.is_some(),
                reason: turned_away.or(chosen),
            }
        };
        columns.iter().map(cell).collect()
    }
}

/// Where pools outnumber columns, those that every workload treats alike share one, and then the smallest do.
fn columns_of<'a>(
    index: &NodeIndex,
    placements: impl Iterator<Item = &'a Placement>,
    most: usize,
) -> Vec<(String, NodeSet)> {
    let mut pools = BTreeMap::<(bool, String), Vec<usize>>::new();
    for (position, node) in index.nodes().iter().enumerate() {
        pools
            .entry((node.is_pool(), node.group()))
            .or_default()
            .push(position);
    }
    let pools: Vec<_> = pools.into_iter().collect();
    let mut columns: Vec<Vec<usize>> = (0..pools.len()).map(|pool| vec![pool]).collect();
    if columns.len() > most {
        let mut classes: Vec<usize> = pools
            .iter()
            .map(|((declared, _), _)| usize::from(*declared))
            .collect();
        for eligible in placements.map(|placement| placement.eligible(index)) {
            let mut refined = rustc_hash::FxHashMap::default();
            for (class, (_, nodes)) in classes.iter_mut().zip(&pools) {
                let (usable, next) = (
                    nodes
                        .iter()
                        .filter(|node| eligible.contains(**node))
                        .count(),
                    refined.len(),
                );
                *class = *refined
                    .entry((*class, usable > 0, usable == nodes.len()))
                    .or_insert(next);
            }
        }
        let mut alike = BTreeMap::<usize, Vec<usize>>::new();
        classes
            .iter()
            .enumerate()
            .for_each(|(pool, class)| alike.entry(*class).or_default().push(pool));
        columns = alike.into_values().collect();
    }
    let mut rest = Vec::new();
    if columns.len() > most {
        columns.sort_by_cached_key(|column| {
            Reverse(
                column
                    .iter()
                    .map(|pool| pools[*pool].1.len())
                    .sum::<usize>(),
            )
        });
        rest = columns.split_off(most - 1).concat();
        columns.sort();
    }
    let name = |column: &[usize]| match (&pools[column[0]].0.1, column.len() - 1) {
        (name, 0) => name.clone(),
        (name, more) => format!("{name} +{more}"),
    };
    let nodes = |column: &[usize]| {
        let mut nodes = index.none();
        nodes.extend(
            column
                .iter()
                .flat_map(|pool| pools[*pool].1.iter().copied()),
        );
        nodes
    };
    let others = (!rest.is_empty()).then(|| (format!("{} others", rest.len()), nodes(&rest)));
    columns
        .iter()
        .map(|column| (name(column), nodes(column)))
        .chain(others)
        .collect()
}
