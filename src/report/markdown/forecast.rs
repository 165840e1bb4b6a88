//! A forecast's tables in Markdown.

use super::escape::{prose, table_cell};
use crate::report::forecast::Section;
use crate::report::paint::{BAD, Painted};

/// The heading, and the head of the table.
pub fn head(section: &Section) -> String {
    let mut columns = section.columns.clone();
    if has_causes(section) {
        columns.push("Why");
    }
    let rule = "---|".repeat(columns.len());
    let heading = prose(&section.heading);
    format!("#### {heading}\n\n| {} |\n|{rule}\n", columns.join(" | "))
}

pub fn rows(section: &Section) -> impl ExactSizeIterator<Item = String> {
    let has_causes = has_causes(section);
    section.rows.iter().map(move |row| {
        let mut cells: Vec<_> = row.cells.iter().map(emphasised).collect();
        if has_causes {
            cells.push(prose(row.cause.as_deref().unwrap_or_default()));
        }
        let cells: Vec<_> = cells.iter().map(|cell| table_cell(cell)).collect();
        format!("| {} |\n", cells.join(" | "))
    })
}

/// Bad news is bold.
pub fn emphasised(text: &Painted) -> String {
    if text.colour == BAD {
        format!("**{}**", prose(&text.text))
    } else {
        prose(&text.text)
    }
}

fn has_causes(section: &Section) -> bool {
    section.rows.iter().any(|row| row.cause.is_some())
}
