//! The body of the table: a row for each workload or, in a large cluster, for each set of workloads
//! that look alike. Rows that do not fit are counted.

use std::cmp::Reverse;
use std::collections::BTreeMap;

use super::grid::Grid;
use super::legend::{Legend, shown_reason};
use crate::model::Identity;
use crate::model::text::{count, one_line};
use crate::report::coverage::{Cell, Row};
use crate::report::paint::{BAD, BOLD, DOUBTFUL, FAINT, GOOD, PLAIN, Painted};

/// With more workloads than this, those that look alike share a row.
pub(super) const MAX_ROWS: usize = 60;

/// What the first column says of a workload.
pub(super) struct Label {
    text: String,
    /// The workload depends on something that the placement model leaves out.
    pub is_unmodelled: bool,
}

impl Label {
    pub fn new(workload: &Identity, is_unmodelled: bool) -> Self {
        let mark = if is_unmodelled { " *" } else { "" };
        Self {
            text: format!("  {}{mark}", one_line(&workload.short())),
            is_unmodelled,
        }
    }
}

/// The width that the first column needs. A shared row adds a count to its label, as in ` +12`.
pub(super) fn longest_label(labels: &[Label], is_folded: bool) -> usize {
    let lengths = labels.iter().map(|label| label.text.chars().count());
    let longest = lengths.max().unwrap_or(0);
    if is_folded {
        longest + format!(" +{}", labels.len()).len()
    } else {
        longest
    }
}

#[derive(Clone, Copy)]
struct LabelledRow<'a> {
    row: &'a Row,
    label: &'a Label,
}

impl<'a> LabelledRow<'a> {
    fn namespace(&self) -> &'a str {
        self.row.object.namespace_or_default()
    }
}

/// Workloads whose rows look alike. The first stands for them all.
struct SharedRow<'a> {
    first: LabelledRow<'a>,
    workloads: usize,
}

pub(super) struct Body<'a> {
    grid: &'a Grid<'a>,
    legend: &'a Legend<'a>,
    /// By namespace, kind and name.
    rows: Vec<LabelledRow<'a>>,
}

impl<'a> Body<'a> {
    /// `labels` has one for each row.
    pub fn new(grid: &'a Grid, legend: &'a Legend, rows: &'a [Row], labels: &'a [Label]) -> Self {
        let mut rows: Vec<_> = std::iter::zip(rows, labels)
            .map(|(row, label)| LabelledRow { row, label })
            .collect();
        rows.sort_by_key(|it| (it.namespace(), &it.row.object.kind, &it.row.object.name));
        Self { grid, legend, rows }
    }

    /// Every workload's row, under the name of its namespace.
    pub fn by_namespace(&self) -> Vec<String> {
        let mut lines = Vec::new();
        for rows in self.rows.chunk_by(|a, b| a.namespace() == b.namespace()) {
            lines.push(self.grid.style.paint(BOLD, rows[0].namespace()));
            for LabelledRow { row, label } in rows {
                lines.push(self.line(row, &label.text));
            }
        }
        lines
    }

    /// One row for workloads that look alike, and a note that says so.
    pub fn folded(&self) -> Vec<String> {
        let shared = self.shared_rows();
        let (shown, rest) = shared.split_at(shared.len().min(MAX_ROWS));
        let mut lines = Vec::new();
        for SharedRow { first, workloads } in shown {
            let label = match workloads - 1 {
                0 => first.label.text.clone(),
                more => format!("{} +{more}", first.label.text),
            };
            lines.push(self.line(first.row, &label));
        }
        let mut note = "Workloads that look alike share a row; -o table lists each.".to_owned();
        if !rest.is_empty() {
            let left_out = rest.iter().map(|shared| shared.workloads).sum();
            note += &format!(" {} did not fit.", count(left_out, "workload"));
        }
        lines.push(self.grid.style.paint(FAINT, &note));
        lines
    }

    /// Workloads that can run nowhere come first, then DaemonSets with gaps, then the commonest.
    fn shared_rows(&self) -> Vec<SharedRow<'a>> {
        let mut by_look = BTreeMap::new();
        for labelled in &self.rows {
            let LabelledRow { row, label } = labelled;
            let cells = self.line(row, "");
            let entry = by_look.entry((row.daemon, label.is_unmodelled, cells));
            let shared = entry.or_insert(SharedRow {
                first: *labelled,
                workloads: 0,
            });
            shared.workloads += 1;
        }
        let mut shared: Vec<_> = by_look.into_values().collect();
        shared.sort_by_key(|shared| {
            let row = shared.first.row;
            let can_run = row.eligible() > 0;
            (can_run, !row.has_gap(), Reverse(shared.workloads))
        });
        shared
    }

    fn line(&self, row: &Row, label: &str) -> String {
        let total = row.eligible();
        let colour = if total == 0 {
            BAD
        } else if row.has_gap() {
            DOUBTFUL
        } else {
            PLAIN
        };
        self.grid.line(
            Painted::new(colour, label),
            Painted::new(colour, total.to_string()),
            row.cells.iter().map(|cell| self.cell(row, cell)),
        )
    }

    fn cell(&self, row: &Row, cell: &Cell) -> Painted {
        if let Some(reason) = shown_reason(row, cell) {
            let is_a_fault = row.daemon || row.eligible() == 0;
            let colour = if is_a_fault { BAD } else { PLAIN };
            let letter = self.legend.letter(reason);
            Painted::new(colour, format!("{} {letter}", cell.eligible))
        } else if cell.eligible == 0 {
            Painted::new(FAINT, "-")
        } else if cell.by_choice {
            Painted::new(GOOD, cell.eligible.to_string())
        } else {
            Painted::new(GOOD, "all")
        }
    }
}
