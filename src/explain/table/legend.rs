//! The letters that stand for reasons in the table's cells, and the key that spells them out.

use std::cmp::Reverse;
use std::collections::BTreeMap;

use crate::model::text::one_line;
use crate::report::coverage::{Cell, Row};

/// Marks a reason that is too rare to have a letter.
const RARE: char = '?';
const LETTERS: usize = 26;

/// The reasons of one table, in the order of their letters. The first 26 have one.
pub(super) struct Legend<'a> {
    reasons: Vec<&'a str>,
}

/// How much a reason deserves a letter. The fields compare in this order.
#[derive(Clone, Copy, Default, PartialEq, Eq, PartialOrd, Ord)]
struct Importance {
    /// It leaves a DaemonSet with a gap, or a workload with no node.
    is_a_fault: bool,
    cells: usize,
}

impl<'a> Legend<'a> {
    pub fn new(rows: &'a [Row]) -> Self {
        let mut importances = BTreeMap::<&str, Importance>::new();
        for row in rows {
            for reason in row.cells.iter().filter_map(|cell| shown_reason(row, cell)) {
                let importance = importances.entry(reason).or_default();
                importance.is_a_fault |= row.daemon || row.eligible() == 0;
                importance.cells += 1;
            }
        }
        let mut reasons: Vec<_> = importances.keys().copied().collect();
        reasons.sort_by_key(|reason| Reverse(importances[reason]));
        Self { reasons }
    }

    pub fn letter(&self, reason: &str) -> char {
        self.lettered()
            .find(|(_, known)| *known == reason)
            .map_or(RARE, |(letter, _)| letter)
    }

    /// A line for each letter, and for each other mark that the table has.
    pub fn lines(&self, has_unmodelled: bool) -> Vec<String> {
        let mut marks: Vec<_> = self.lettered().collect();
        if self.reasons.len() > LETTERS {
            marks.push((RARE, "a rarer reason"));
        }
        marks.push(('-', "not selected"));
        if has_unmodelled {
            marks.push(('*', "also depends on something that is not modelled"));
        }
        marks
            .into_iter()
            .map(|(mark, meaning)| format!("  {mark}  {}", one_line(meaning)))
            .collect()
    }

    fn lettered(&self) -> impl Iterator<Item = (char, &str)> {
        ('a'..='z').zip(self.reasons.iter().copied())
    }
}

/// A cell's reason, if it is worth a letter. A workload's own selector needs no comment, unless it
/// selects nothing at all.
pub(super) fn shown_reason<'a>(row: &Row, cell: &'a Cell) -> Option<&'a str> {
    if cell.by_choice && !selects_nothing(row) {
        return None;
    }
    cell.reason.as_deref()
}

fn selects_nothing(row: &Row) -> bool {
    row.eligible() == 0 && row.cells.iter().all(|cell| cell.by_choice)
}
