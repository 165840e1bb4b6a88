//! The lines under the table, which name the workloads that need a look.

use crate::model::text::{count, some_of};
use crate::report::Style;
use crate::report::coverage::Row;
use crate::report::paint::{BAD, DOUBTFUL, FAINT};

/// `nodes` counts the cluster's nodes and pools in words. `refused` names the workloads whose pods
/// Pod Security refuses.
pub(super) fn lines(style: Style, rows: &[Row], nodes: &str, refused: &[String]) -> Vec<String> {
    let stranded: Vec<_> = rows.iter().filter(|row| row.eligible() == 0).collect();
    let with_gaps: Vec<_> = rows
        .iter()
        .filter(|row| row.eligible() > 0 && row.has_gap())
        .collect();

    let mut lines = vec![format!("{} on {nodes}.", count(rows.len(), "workload"))];
    if !refused.is_empty() {
        let line = format!(
            "Refused by Pod Security: {}",
            some_of(refused, refused.len())
        );
        lines.push(style.paint(BAD, &line));
    }
    if !stranded.is_empty() {
        let line = format!("Can run nowhere: {}", names(&stranded));
        lines.push(style.paint(BAD, &line));
    }
    if !with_gaps.is_empty() {
        let line = format!("Missing from selected nodes: {}", names(&with_gaps));
        lines.push(style.paint(DOUBTFUL, &line));
    }
    if let Some(example) = stranded.into_iter().chain(with_gaps).chain(rows).next() {
        let name = example.object.short();
        let hint = format!("For the reasons and fixes, add a name such as {name}.");
        lines.push(style.paint(FAINT, &hint));
    }
    lines
}

fn names(rows: &[&Row]) -> String {
    some_of(rows.iter().map(|row| row.object.short()), rows.len())
}
