//! Workloads by pools: how much of each pool each workload can use. `explain` and the HTML report
//! both show it. Workloads with the same constraints are worked out once, and share their cells.

mod cell;
mod columns;

use std::collections::HashMap;
use std::sync::Arc;

use serde::Serialize;

pub use cell::Cell;

use crate::engine::Placer;
use crate::model::{Identity, Value};
use crate::placement::NodeIndex;
use cell::Placement;
use columns::Column;

/// A table with a row for each workload and a column for each pool.
#[derive(Clone, Debug, Default, Serialize)]
pub struct Coverage {
    pub pools: Vec<Pool>,
    pub rows: Vec<Row>,
}

/// A column, which is one pool or, where there are too many, several.
#[derive(Clone, Debug, PartialEq, Serialize)]
pub struct Pool {
    pub name: String,
    /// A MachineSet, a NodePool or a pool in the configuration counts as one node.
    pub nodes: usize,
    /// The column holds only such declared pools, and no Node.
    pub declared: bool,
}

/// What one workload can use.
#[derive(Clone, Debug, Serialize)]
pub struct Row {
    pub object: Identity,
    /// The workload is a DaemonSet.
    pub daemon: bool,
    /// One for each pool.
    pub cells: Arc<[Cell]>,
}

/// A coverage as the HTML report draws it.
#[derive(Clone, Debug)]
pub struct Picture {
    pub coverage: Coverage,
    /// One for each row.
    pub captions: Vec<Caption>,
}

/// What a picture says of a workload beside its name.
#[derive(Clone, Debug)]
pub struct Caption {
    /// The file, chart or overlay, which tells apart variants of one object.
    pub source: Option<String>,
    /// Why the workload is a critical DaemonSet, if it is one.
    pub critical: Option<String>,
}

impl Coverage {
    /// Makes a row for each workload, in the order given, with at most `max_columns` columns.
    pub fn of<'a>(
        index: &NodeIndex,
        workloads: impl IntoIterator<Item = (Placer<'a>, &'a Value)>,
        max_columns: usize,
    ) -> Self {
        let mut rows = Vec::new();
        let mut rows_by_placement = HashMap::<Placement, Vec<usize>>::new();
        for (position, (placer, workload)) in workloads.into_iter().enumerate() {
            let placement = Placement::of(&placer, workload);
            rows.push(Row {
                object: Identity::of(workload),
                daemon: placement.is_daemon(),
                cells: Arc::default(),
            });
            let positions = rows_by_placement.entry(placement).or_default();
            positions.push(position);
        }

        // The columns depend on all the placements, so the cells can only be filled in now.
        let placements = rows_by_placement.keys();
        let eligible_sets = placements.map(|placement| placement.eligible(index));
        let columns = columns::choose(index, eligible_sets, max_columns.max(1));
        for (placement, positions) in rows_by_placement {
            let cells = placement.cells(index, &columns);
            for position in positions {
                rows[position].cells = cells.clone();
            }
        }
        let columns = columns.into_iter();
        let pools = columns.map(|column| Pool::of(index, column)).collect();
        Self { pools, rows }
    }
}

impl Pool {
    fn of(index: &NodeIndex, column: Column) -> Self {
        Self {
            name: column.name,
            nodes: column.nodes.count_ones(..),
            declared: index.count_nodes(&column.nodes) == 0,
        }
    }
}

impl Row {
    /// How many nodes the workload can use, in all pools together.
    pub fn eligible(&self) -> usize {
        self.cells.iter().map(|cell| cell.eligible).sum()
    }

    /// Whether this is a DaemonSet that has no running pod on some node that it selects.
    pub fn has_gap(&self) -> bool {
        let mut cells = self.cells.iter();
        self.daemon && cells.any(|cell| cell.reason.is_some() && !cell.by_choice)
    }
}
