//! The workload-by-pool picture as `page.js` reads it. Each reason and each distinct row of cells
//! is written once, so the file grows with the workloads and not with workloads times pools.

use std::collections::HashMap;
use std::hash::Hash;

use serde::Serialize;
use serde_json::{Value, json};

use crate::report::coverage::{Caption, Cell, Picture, Pool, Row};
use crate::report::plain::printable;

#[derive(Serialize)]
pub struct PictureData {
    /// The distinct rows of cells.
    patterns: Vec<Vec<CellData>>,
    pools: Vec<Value>,
    reasons: Vec<String>,
    rows: Vec<Value>,
}

/// The number of eligible nodes, the position in `reasons`, and whether that is by choice.
#[derive(PartialEq, Eq, Hash, Serialize)]
struct CellData(usize, usize, bool);

impl PictureData {
    pub fn of(Picture { coverage, captions }: &Picture) -> Self {
        let mut reasons = Distinct::default();
        let mut patterns = Distinct::default();
        // Rows with the same placement share their cells, so those are looked at only once.
        let mut patterns_by_address = HashMap::new();
        let mut rows = Vec::new();
        for (row, caption) in coverage.rows.iter().zip(captions) {
            let pattern = patterns_by_address
                .entry(row.cells.as_ptr())
                .or_insert_with(|| patterns.position(cells_data(&row.cells, &mut reasons)));
            rows.push(row_data(row, caption, *pattern));
        }
        Self {
            patterns: patterns.into_vec(),
            pools: coverage.pools.iter().map(pool_data).collect(),
            reasons: reasons.into_vec(),
            rows,
        }
    }
}

fn cells_data(cells: &[Cell], reasons: &mut Distinct<String>) -> Vec<CellData> {
    let mut data = Vec::new();
    for cell in cells {
        let reason = reasons.position(printable(cell.reason.as_deref().unwrap_or("")));
        data.push(CellData(cell.eligible, reason, cell.by_choice));
    }
    data
}

fn row_data(row: &Row, caption: &Caption, pattern: usize) -> Value {
    json!({
        "object": printable(&row.object),
        "namespace": row.object.namespace.as_ref().map(printable),
        "source": caption.source.as_ref().map(printable),
        "critical": caption.critical.as_ref().map(printable),
        "daemon": row.daemon,
        "pattern": pattern,
    })
}

fn pool_data(pool: &Pool) -> Value {
    json!({"name": printable(&pool.name), "nodes": pool.nodes, "declared": pool.declared})
}

/// Distinct values in the order that they were first met.
#[derive(Default)]
struct Distinct<T>(HashMap<T, usize>);

impl<T: Hash + Eq> Distinct<T> {
    /// Adds the value if it is new, and returns its position.
    fn position(&mut self, value: T) -> usize {
        let next = self.0.len();
        *self.0.entry(value).or_insert(next)
    }

    fn into_vec(self) -> Vec<T> {
        let mut values = Vec::from_iter(self.0);
        values.sort_unstable_by_key(|(_, position)| *position);
        values.into_iter().map(|(value, _)| value).collect()
    }
}
