//! A forecast's outline for a terminal, with its tables in aligned columns.

use std::io::{self, Write};

use super::notes::and_more;
use crate::report::forecast::{Outline, Section};
use crate::report::paint::{BOLD, FAINT, Painted, Style};

/// How many rows a heading has, unless all are asked for.
const ROWS_SHOWN: usize = 15;
/// A longer text pushes the rest of its own line to the right, and no other line.
const MAX_COLUMN_WIDTH: usize = 56;

pub fn write(outline: &Outline, style: Style, out: &mut dyn Write) -> io::Result<()> {
    writeln!(out, "{}\n", style.paint(BOLD, &outline.title))?;
    for section in &outline.sections {
        write_section(section, style, out)?;
    }
    for remark in &outline.remarks {
        writeln!(out, "{}\n", style.paint(remark.colour, &remark.text))?;
    }
    Ok(())
}

fn write_section(section: &Section, style: Style, out: &mut dyn Write) -> io::Result<()> {
    let (shown, rest) = style.split_shown(&section.rows, ROWS_SHOWN);
    let mut head = Vec::new();
    if !section.is_self_evident {
        head.extend(section.columns.iter().map(|it| Painted::new(FAINT, *it)));
    }
    let mut widths = vec![0; section.columns.len()];
    for cells in shown.iter().map(|row| &row.cells).chain([&head]) {
        for (width, cell) in widths.iter_mut().zip(cells) {
            *width = cell.text.chars().count().clamp(*width, MAX_COLUMN_WIDTH);
        }
    }

    writeln!(out, "{}", style.paint(BOLD, &section.heading))?;
    if !head.is_empty() {
        writeln!(out, "{}", line(&head, &widths, style))?;
    }
    for row in shown {
        writeln!(out, "{}", line(&row.cells, &widths, style))?;
        if let Some(cause) = &row.cause {
            writeln!(out, "    {}", style.paint(FAINT, cause))?;
        }
    }
    if !rest.is_empty() {
        writeln!(out, "  {}", style.paint(FAINT, &and_more(rest.len())))?;
    }
    writeln!(out)
}

/// The last cell is not padded.
fn line(cells: &[Painted], widths: &[usize], style: Style) -> String {
    let mut line = String::new();
    for (position, (cell, width)) in cells.iter().zip(widths).enumerate() {
        let width = if position + 1 < cells.len() {
            *width
        } else {
            0
        };
        line += "  ";
        line += &style.paint(cell.colour, &format!("{:width$}", cell.text));
    }
    line
}
