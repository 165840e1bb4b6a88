//! Many workloads at a glance: a row for each, a column for each pool, and the reasons below.

use std::cmp::Reverse;
use std::collections::BTreeMap;
use std::io::{self, Write};

use super::{Survey, Target, tally};
use crate::model::Identity;
use crate::model::text::{count, one_line, some_of};
use crate::report::Style;
use crate::report::coverage::{Cell, Coverage, Pool, Row};
use crate::report::paint::{Ansi, BAD, BOLD, DOUBTFUL, FAINT, GOOD, PLAIN};

/// A name is cut rather than leave room for fewer pools than this.
const FEWEST_COLUMNS: usize = 5;
/// With more workloads than this, those whose rows look alike share one, unless all are asked for.
const MOST_ROWS: usize = 60;
const TOTAL: &str = "TOTAL";

impl Survey<'_> {
    /// With `style.verbose`, every workload has a row of its own.
    pub fn write_table(&self, style: Style, width: usize, out: &mut dyn Write) -> io::Result<()> {
        let labels: Vec<String> = self
            .targets
            .iter()
            .map(|target| label(self, target))
            .collect();
        // A count, a space and a letter, and two spaces before the next.
        let cell = self.index().nodes().len().to_string().len() + 4;
        let room = width.saturating_sub(TOTAL.len() + 4);
        let longest = labels
            .iter()
            .map(|label| label.chars().count())
            .max()
            .unwrap_or(0);
        let folded = !style.verbose && labels.len() > MOST_ROWS;
        let longest = longest
            + if folded {
                format!(" +{}", labels.len()).len()
            } else {
                0
            };
        let name = longest
            .min(room.saturating_sub(FEWEST_COLUMNS * cell).min(room * 2 / 3))
            .max(12);
        let workloads = self
            .targets
            .iter()
            .map(|target| (self.placer(target), &target.workload));
        let coverage = Coverage::of(self.index(), workloads, room.saturating_sub(name) / cell);

        let titled = |pool: &Pool| (one_line(&pool.name).chars().count() + 2).max(cell);
        let flat = name + coverage.pools.iter().map(titled).sum::<usize>() <= room;
        let columns = coverage
            .pools
            .iter()
            .map(|pool| if flat { titled(pool) } else { cell })
            .collect();
        let table = Table {
            style,
            width,
            name,
            columns,
            reasons: commonest_reasons(&coverage),
            coverage: &coverage,
        };

        let mut lines = table.head(flat);
        let mut rows: Vec<_> = coverage.rows.iter().zip(&labels).collect();
        rows.sort_by_key(|(row, _)| {
            (
                row.object.namespace_or_default(),
                &row.object.kind,
                &row.object.name,
            )
        });
        lines.extend(if folded {
            table.folded(&rows)
        } else {
            table.by_namespace(&rows)
        });
        lines.push(String::new());
        lines.extend(table.key(labels.iter().any(|label| label.ends_with(" *"))));
        lines.push(String::new());
        lines.extend(table.summary(&tally(self.index(), &self.index().all())));
        lines
            .iter()
            .try_for_each(|line| writeln!(out, "{}", line.trim_end()))
    }
}

fn label(survey: &Survey, target: &Target) -> String {
    let mark = if survey
        .placer(target)
        .unmodelled(&target.workload)
        .is_empty()
    {
        ""
    } else {
        " *"
    };
    format!(
        "  {}{mark}",
        one_line(&Identity::of(&target.workload).short())
    )
}

/// As many as there are letters. Those behind a gap or a workload with no node come first.
fn commonest_reasons(coverage: &Coverage) -> Vec<&str> {
    let mut uses = BTreeMap::<&str, (bool, usize)>::new();
    for row in &coverage.rows {
        for reason in row
            .cells
            .iter()
            .filter_map(|cell| reason_to_show(row, cell))
        {
            let (matters, times) = uses.entry(reason).or_default();
            (*matters, *times) = (*matters || row.daemon || total(row) == 0, *times + 1);
        }
    }
    let mut reasons: Vec<_> = uses.into_iter().collect();
    reasons.sort_by_key(|(_, uses)| Reverse(*uses));
    reasons
        .into_iter()
        .map(|(reason, _)| reason)
        .take(26)
        .collect()
}

/// A workload's own selector needs no comment, unless it selects nothing at all.
fn reason_to_show<'a>(row: &Row, cell: &'a Cell) -> Option<&'a str> {
    let selects_nothing = || total(row) == 0 && row.cells.iter().all(|cell| cell.by_choice);
    cell.reason
        .as_deref()
        .filter(|_| !cell.by_choice || selects_nothing())
}

fn total(row: &Row) -> usize {
    row.cells.iter().map(|cell| cell.eligible).sum()
}

fn has_gap(row: &Row) -> bool {
    row.daemon
        && row
            .cells
            .iter()
            .any(|cell| cell.reason.is_some() && !cell.by_choice)
}

/// At most `width` characters. The middle goes, since names differ most at their ends.
fn cut(text: &str, width: usize) -> String {
    let characters: Vec<char> = one_line(text).chars().collect();
    if characters.len() <= width {
        return characters.into_iter().collect();
    }
    let (head, tail) = (width / 2, width.saturating_sub(width / 2 + 1));
    characters[..head]
        .iter()
        .chain(&['…'])
        .chain(&characters[characters.len() - tail..])
        .collect()
}

struct Table<'a> {
    coverage: &'a Coverage,
    style: Style,
    width: usize,
    /// The widths of the first column and of the pools'.
    name: usize,
    columns: Vec<usize>,
    reasons: Vec<&'a str>,
}

impl Table<'_> {
    fn line(
        &self,
        (ansi, name): (Ansi, &str),
        total: (Ansi, &str),
        cells: impl Iterator<Item = (Ansi, String)>,
    ) -> String {
        let pad = |ansi, text: &str, width: usize| {
            format!(
                "{}{}",
                self.style.paint(ansi, text),
                " ".repeat(width.saturating_sub(text.chars().count()))
            )
        };
        let cells: String = cells
            .zip(&self.columns)
            .map(|((ansi, text), width)| pad(ansi, &text, *width))
            .collect();
        let total = self
            .style
            .paint(total.0, &format!("{:>1$}", total.1, TOTAL.len()));
        format!(
            "{}  {total}  {cells}",
            pad(ansi, &cut(name, self.name), self.name)
        )
    }

    /// Names that do not fit side by side go down in steps.
    fn head(&self, flat: bool) -> Vec<String> {
        let pools = &self.coverage.pools;
        let step = |(column, pool): (usize, &Pool)| {
            let taken = self.name + TOTAL.len() + 4 + self.columns[..column].iter().sum::<usize>();
            let title = (
                BOLD,
                cut(
                    &pool.name,
                    self.width.saturating_sub(taken).max(self.columns[column]),
                ),
            );
            self.line(
                (PLAIN, ""),
                (PLAIN, ""),
                std::iter::repeat_n((FAINT, "│".to_owned()), column).chain([title]),
            )
        };
        let mut lines: Vec<String> = pools
            .iter()
            .enumerate()
            .filter(|_| !flat)
            .map(step)
            .collect();
        let title = |pool: &Pool| {
            if flat {
                (BOLD, one_line(&pool.name).into_owned())
            } else {
                (FAINT, "│".to_owned())
            }
        };
        lines.push(self.line((PLAIN, ""), (BOLD, TOTAL), pools.iter().map(title)));
        let all = pools
            .iter()
            .map(|pool| pool.nodes)
            .sum::<usize>()
            .to_string();
        lines.push(self.line(
            (FAINT, "nodes"),
            (FAINT, &all),
            pools.iter().map(|pool| (FAINT, pool.nodes.to_string())),
        ));
        lines
    }

    fn by_namespace(&self, rows: &[(&Row, &String)]) -> Vec<String> {
        let mut lines = Vec::new();
        for rows in rows
            .chunk_by(|a, b| a.0.object.namespace_or_default() == b.0.object.namespace_or_default())
        {
            lines.push(
                self.style
                    .paint(BOLD, rows[0].0.object.namespace_or_default()),
            );
            lines.extend(rows.iter().map(|(row, label)| self.row(row, label)));
        }
        lines
    }

    /// Those that can run nowhere come first, then DaemonSets with gaps, then the commonest.
    fn folded(&self, rows: &[(&Row, &String)]) -> Vec<String> {
        let mut alike = BTreeMap::<_, (&Row, &String, usize)>::new();
        for (row, label) in rows {
            alike
                .entry((row.daemon, label.ends_with(" *"), self.row(row, "")))
                .or_insert((row, label, 0))
                .2 += 1;
        }
        let mut alike: Vec<_> = alike.into_values().collect();
        alike.sort_by_key(|(row, _, workloads)| {
            (total(row) > 0, !has_gap(row), Reverse(*workloads))
        });
        let (shown, rest) = alike.split_at(alike.len().min(MOST_ROWS));
        let line = |(row, label, workloads): &(&Row, &String, usize)| match workloads - 1 {
            0 => self.row(row, label),
            more => self.row(row, &format!("{label} +{more}")),
        };
        let left_out = match rest.iter().map(|(.., workloads)| workloads).sum() {
            0 => String::new(),
            workloads => format!(" {} did not fit.", count(workloads, "workload")),
        };
        let note = format!("Workloads that look alike share a row; -o table lists each.{left_out}");
        shown
            .iter()
            .map(line)
            .chain([self.style.paint(FAINT, &note)])
            .collect()
    }

    fn row(&self, row: &Row, label: &str) -> String {
        let total = total(row);
        let cell = |cell: &Cell| match (reason_to_show(row, cell), cell.eligible) {
            (Some(reason), eligible) => {
                let letter = self
                    .letters()
                    .find(|(_, known)| *known == reason)
                    .map_or('?', |(letter, _)| letter);
                (
                    if row.daemon || total == 0 { BAD } else { PLAIN },
                    format!("{eligible} {letter}"),
                )
            }
            (None, 0) => (FAINT, "-".to_owned()),
            (None, eligible) if cell.by_choice => (GOOD, eligible.to_string()),
            (None, _) => (GOOD, "all".to_owned()),
        };
        let mood = match total {
            0 => BAD,
            _ if has_gap(row) => DOUBTFUL,
            _ => PLAIN,
        };
        self.line(
            (mood, label),
            (mood, &total.to_string()),
            row.cells.iter().map(cell),
        )
    }

    fn letters(&self) -> impl Iterator<Item = (char, &str)> {
        ('a'..='z').zip(self.reasons.iter().copied())
    }

    fn key(&self, unmodelled: bool) -> Vec<String> {
        let mut cells = self
            .coverage
            .rows
            .iter()
            .flat_map(|row| row.cells.iter().map(move |cell| (row, cell)));
        let unlettered = |(row, cell)| {
            reason_to_show(row, cell).is_some_and(|reason| !self.reasons.contains(&reason))
        };
        let marks = [
            ('?', "a rarer reason", cells.any(unlettered)),
            ('-', "not selected", true),
            (
                '*',
                "also depends on something that is not modelled",
                unmodelled,
            ),
        ];
        let marks = marks
            .into_iter()
            .filter(|(.., used)| *used)
            .map(|(mark, meaning, _)| (mark, meaning));
        self.letters()
            .chain(marks)
            .map(|(mark, meaning)| format!("  {mark}  {}", one_line(meaning)))
            .collect()
    }

    fn summary(&self, nodes: &str) -> Vec<String> {
        let rows = &self.coverage.rows;
        let stranded: Vec<&Row> = rows.iter().filter(|row| total(row) == 0).collect();
        let with_gaps: Vec<&Row> = rows
            .iter()
            .filter(|row| total(row) > 0 && has_gap(row))
            .collect();
        let mut lines = vec![format!("{} on {nodes}.", count(rows.len(), "workload"))];
        for (ansi, heading, rows) in [
            (BAD, "Can run nowhere", &stranded),
            (DOUBTFUL, "Missing from selected nodes", &with_gaps),
        ] {
            let names = some_of(rows.iter().map(|row| row.object.short()), rows.len());
            lines.extend(
                (!rows.is_empty()).then(|| self.style.paint(ansi, &format!("{heading}: {names}"))),
            );
        }
        let example = stranded
            .first()
            .or(with_gaps.first())
            .copied()
            .or(rows.first());
        lines.extend(example.map(|row| {
            self.style.paint(
                FAINT,
                &format!(
                    "For the reasons and fixes, add a name such as {}.",
                    row.object.short()
                ),
            )
        }));
        lines
    }
}
