//! Workloads by pools: how much of each pool each workload can use. `explain` and the HTML report
//! both show it. Workloads with the same constraints are worked out once, and share their cells.

mod cell;
mod columns;
mod layout;
mod picture;
mod placement;

use std::sync::Arc;

use serde::Serialize;

pub use cell::Cell;
pub use layout::Pool;
pub use picture::{Caption, Picture, PictureRow};

use crate::engine::Placer;
use crate::model::{Identity, Value};
use crate::placement::NodeIndex;
use layout::Layout;

/// A table with a row for each workload and a column for each pool.
#[derive(Clone, Debug, Default, Serialize)]
pub struct Coverage {
    pub pools: Vec<Pool>,
    pub rows: Vec<Row>,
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

impl Coverage {
    /// Makes a row for each workload, in the order given, with at most `max_columns` columns.
    pub fn of<'a>(
        index: &NodeIndex,
        workloads: impl IntoIterator<Item = (Placer<'a>, &'a Value)>,
        max_columns: usize,
    ) -> Self {
        let layout = Layout::of(index, workloads, max_columns);
        let pools = layout.pools(index);
        let mut cells = Vec::<Arc<[Cell]>>::new();
        for placement in &layout.placements {
            let answers = placement.answers(index);
            let columns = layout.columns.iter();
            cells.push(columns.map(|column| answers.cell(&column.nodes)).collect());
        }
        let mut rows = Vec::new();
        for (object, placement) in layout.workloads {
            rows.push(Row {
                object,
                daemon: layout.placements[placement].is_daemon(),
                cells: cells[placement].clone(),
            });
        }
        Self { pools, rows }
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
