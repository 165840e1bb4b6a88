//! A forecast's outline as `forecast.js` reads it.

use serde_json::{Value, json};

use crate::report::forecast::{Outline, Section};
use crate::report::paint::{BAD, DOUBTFUL, FAINT, GOOD, Painted};
use crate::report::plain::printable;

pub fn outline_data(outline: &Outline) -> Value {
    json!({
        "title": printable(&outline.title),
        "sections": Vec::from_iter(outline.sections.iter().map(section_data)),
        "remarks": Vec::from_iter(outline.remarks.iter().map(painted_data)),
    })
}

fn section_data(section: &Section) -> Value {
    let mut rows = Vec::new();
    for row in &section.rows {
        rows.push(json!({
            "cells": Vec::from_iter(row.cells.iter().map(painted_data)),
            "cause": row.cause.as_ref().map(printable),
        }));
    }
    json!({"heading": printable(&section.heading), "columns": section.columns, "rows": rows})
}

/// The tone is a class of the page's style.
fn painted_data(painted: &Painted) -> Value {
    let tones = [
        (BAD, "bad"),
        (DOUBTFUL, "unsure"),
        (GOOD, "good"),
        (FAINT, "faint"),
    ];
    let tone = tones.iter().find(|(colour, _)| *colour == painted.colour);
    json!({"tone": tone.map_or("", |(_, tone)| tone), "text": printable(&painted.text)})
}
