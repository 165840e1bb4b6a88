//! One finding or error as a compiler would show it: a title, the place, and what to do.

use std::ops::Range;

use annotate_snippets::{AnnotationKind, Element, Level, Origin, Padding, Renderer, Snippet};

use crate::model::text::one_line;
use crate::model::{Finding, Location, Problem, Severity};
use crate::report::paint::{GOOD, Style};
use crate::report::plain;
use crate::report::remedy::{Remedy, remedies};

pub fn of_finding(finding: &Finding, style: Style) -> String {
    let level = match finding.severity {
        Severity::Error => Level::ERROR,
        Severity::Warning => Level::WARNING,
    };
    let title = level
        .primary_title(one_line(&finding.message))
        .id(one_line(&finding.rule));
    let mut elements = match source_line(finding) {
        Some(snippet) => vec![snippet],
        None => place_in_words(finding),
    };
    if let Some(help) = &finding.help {
        elements.push(Level::HELP.message(one_line(help)).into());
    }
    for remedy in remedies(finding) {
        elements.push(advice(remedy, style));
    }
    renderer(style).render(&[title.elements(elements)])
}

pub fn of_error(error: &Problem, style: Style) -> String {
    let title = Level::ERROR.primary_title(one_line(&error.cause()).into_owned());
    let place = error.location().as_ref().map(origin);
    renderer(style).render(&[title.elements(place)])
}

fn renderer(style: Style) -> Renderer {
    if style.colour {
        Renderer::styled()
    } else {
        Renderer::plain()
    }
}

fn advice(remedy: Remedy, style: Style) -> Element<'static> {
    let mut lines = Vec::from_iter(remedy.title);
    for step in remedy.steps {
        lines.push(one_line(&step.action).into_owned());
        for line in step.yaml.lines() {
            lines.push(format!("  {}", style.paint(GOOD, line)));
        }
    }
    let level = Level::HELP.with_name(remedy.label.to_lowercase());
    level.message(lines.join("\n")).into()
}

/// The finding's line of source with the object's name under it, if there is a line to show.
fn source_line(finding: &Finding) -> Option<Element<'static>> {
    let location = finding.location.as_ref()?;
    let excerpt = finding.excerpt.as_ref()?;
    // Spelling out a control character would move the underline off its field.
    if excerpt.split('\t').any(|part| one_line(part) != part) {
        return None;
    }
    let underline = AnnotationKind::Primary
        .span(underlined(excerpt, location.column?)?)
        .label(underline_label(finding));
    let snippet = Snippet::source(excerpt.clone())
        .path(one_line(&location.file).into_owned())
        .line_start(location.line?)
        .annotation(underline);
    Some(snippet.into())
}

/// The bytes from a column to the end of the line, without a trailing comment.
fn underlined(line: &str, column: usize) -> Option<Range<usize>> {
    let (start, _) = line.char_indices().nth(column.saturating_sub(1))?;
    let rest = &line[start..];
    let code = rest.split_once(" #").map_or(rest, |(code, _)| code);
    Some(start..start + code.trim_end().len())
}

fn underline_label(finding: &Finding) -> String {
    plain::missing_field(finding).unwrap_or_else(|| plain::printable(&finding.object))
}

/// Names the file, the object and the field, for a finding that has no line to show.
fn place_in_words(finding: &Finding) -> Vec<Element<'static>> {
    let mut place = finding.object.to_string();
    if !finding.path.0.is_empty() {
        place += &format!(", at {}", finding.path);
    }
    let place = one_line(&place).into_owned();
    let note = Level::NOTE.with_name("object").message(place).into();
    match &finding.location {
        Some(location) => vec![origin(location).into(), Padding.into(), note],
        None => vec![note],
    }
}

fn origin(location: &Location) -> Origin<'static> {
    Origin::path(one_line(&location.to_string()).into_owned())
}
