//! The report for people, laid out like a compiler's.

use std::collections::{BTreeMap, BTreeSet};
use std::io::{self, Write};

use annotate_snippets::renderer::{AnsiColor, Style as Ansi};
use annotate_snippets::{AnnotationKind, Element, Level, Origin, Padding, Renderer, Snippet};
use rayon::prelude::*;

use super::remedy::instructions;
use super::{Report, Skipped, Style};
use crate::model::text::{count, one_line, some_of};
use crate::model::{Edit, Finding, Location, Problem, Severity, Step, Suppressed};

const BOLD: Ansi = Ansi::new().bold();
const ADDED: Ansi = AnsiColor::Green.on_default();
const GOOD: Ansi = AnsiColor::BrightGreen.on_default().bold();
const DOUBTFUL: Ansi = AnsiColor::Yellow.on_default().bold();
const BAD: Ansi = AnsiColor::BrightRed.on_default().bold();

/// Findings are laid out on all cores, this many at a time.
const BATCH: usize = 512;
const NOTICES_SHOWN: usize = 10;
/// One broken rule fails on every object, and a few of those say it all.
const ERRORS_SHOWN_PER_RULE: usize = 3;

pub fn write(report: &Report, style: Style, out: &mut dyn Write) -> io::Result<()> {
    let page = Page {
        style,
        renderer: if style.colour {
            Renderer::styled()
        } else {
            Renderer::plain()
        },
    };
    report
        .forecast
        .iter()
        .try_for_each(|forecast| forecast.write(style, out))?;
    for batch in report.findings.chunks(BATCH) {
        let blocks: Vec<String> = batch
            .par_iter()
            .map(|finding| page.finding(finding))
            .collect();
        blocks
            .iter()
            .try_for_each(|block| writeln!(out, "{block}\n"))?;
    }
    page.errors(&report.errors)
        .iter()
        .try_for_each(|block| writeln!(out, "{block}\n"))?;
    let notes = [
        page.skipped(report),
        page.suppressed(&report.suppressed),
        page.notices(report),
    ];
    notes
        .iter()
        .flatten()
        .try_for_each(|line| writeln!(out, "{line}"))?;
    writeln!(out, "{}", page.verdict(report))
}

/// The closing sentences, for other formats.
pub fn verdict(report: &Report) -> String {
    Page {
        style: Style::default(),
        renderer: Renderer::plain(),
    }
    .verdict(report)
}

struct Page {
    style: Style,
    renderer: Renderer,
}

impl Page {
    fn paint(&self, ansi: Ansi, text: &str) -> String {
        let text = one_line(text);
        if self.style.colour {
            format!("{ansi}{text}{ansi:#}")
        } else {
            text.into_owned()
        }
    }

    fn labelled(&self, label: &str, text: &str) -> String {
        format!("{}: {}", self.paint(BOLD, label), one_line(text))
    }

    fn finding(&self, finding: &Finding) -> String {
        let level = if finding.severity == Severity::Error {
            Level::ERROR
        } else {
            Level::WARNING
        };
        let title = level
            .primary_title(one_line(&finding.message))
            .id(one_line(&finding.rule));
        let mut parts = place(finding);
        parts.extend(
            finding
                .help
                .as_deref()
                .map(|help| Level::HELP.message(one_line(help)).into()),
        );
        let remedy = |label: &'static str, lines: Vec<String>| {
            Level::HELP.with_name(label).message(lines.join("\n"))
        };
        if !finding.fix.is_empty() {
            parts.push(remedy("fix", self.steps(&finding.fix)).into());
        }
        for (index, choice) in finding.choices.iter().enumerate() {
            let label = if index == 0 && finding.fix.is_empty() && finding.choices.len() > 1 {
                "either"
            } else {
                "or"
            };
            let label = if finding.fix.is_empty() && finding.choices.len() == 1 {
                "try"
            } else {
                label
            };
            let lines = [one_line(&choice.title).into_owned()]
                .into_iter()
                .chain(self.steps(&choice.fix));
            parts.push(remedy(label, lines.collect()).into());
        }
        self.renderer.render(&[title.elements(parts)])
    }

    fn steps(&self, edits: &[Edit]) -> Vec<String> {
        let mut lines = Vec::new();
        for instruction in instructions(edits) {
            lines.push(one_line(&instruction.action).into_owned());
            lines.extend(
                instruction
                    .yaml
                    .lines()
                    .map(|line| format!("  {}", self.paint(ADDED, line))),
            );
        }
        lines
    }

    fn errors(&self, errors: &[Problem]) -> Vec<String> {
        let mut per_rule: BTreeMap<&str, usize> = BTreeMap::new();
        let mut blocks = Vec::new();
        for error in errors {
            if let (Some(rule), Some(_), false) = (&error.rule, &error.object, self.style.verbose) {
                let seen = per_rule.entry(rule).or_default();
                *seen += 1;
                if *seen > ERRORS_SHOWN_PER_RULE {
                    continue;
                }
            }
            let title = Level::ERROR.primary_title(one_line(&error.cause()).into_owned());
            blocks.push(
                self.renderer
                    .render(&[title.elements(error.location().as_ref().map(origin))]),
            );
        }
        for (rule, seen) in per_rule
            .into_iter()
            .filter(|(_, seen)| *seen > ERRORS_SHOWN_PER_RULE)
        {
            let more = count(seen - ERRORS_SHOWN_PER_RULE, "more object");
            blocks.push(self.labelled(
                "note",
                &format!("rule {rule} failed on {more}; --verbose lists them"),
            ));
        }
        blocks
    }

    /// One line for each reason.
    fn skipped(&self, report: &Report) -> Vec<String> {
        let mut groups: BTreeMap<(&str, &str), Vec<String>> = BTreeMap::new();
        for (skipped, _) in report.skipped() {
            let (noun, reason, name) = match skipped {
                Skipped::File {
                    reason,
                    file,
                    line: None,
                } => ("file", reason, file.clone()),
                Skipped::File {
                    reason,
                    file,
                    line: Some(line),
                } => ("document", reason, format!("{file}:{line}")),
                Skipped::Rule { reason, rule } => ("rule", reason, rule.clone()),
            };
            groups.entry((noun, reason)).or_default().push(name);
        }
        let mut lines = Vec::new();
        for ((noun, reason), names) in groups {
            let heading = format!(
                "{} {}",
                self.paint(BOLD, "skipped"),
                count(names.len(), noun)
            );
            if self.style.verbose {
                lines.push(format!("{heading}: {}", one_line(reason)));
                lines.extend(names.iter().map(|name| format!("  {}", one_line(name))));
            } else {
                lines.push(format!(
                    "{heading} ({}): {}",
                    one_line(&some_of(&names, names.len())),
                    one_line(reason)
                ));
            }
        }
        lines
    }

    fn suppressed(&self, suppressed: &[Suppressed]) -> Vec<String> {
        let line = |Suppressed {
                        finding,
                        by,
                        reason,
                    }: &Suppressed| {
            let place = finding
                .location
                .as_ref()
                .map(|location| format!(" at {location}"))
                .unwrap_or_default();
            self.labelled(
                "suppressed",
                &format!(
                    "{} on {}{place}, by {by}: {reason}",
                    finding.rule, finding.object
                ),
            )
        };
        suppressed
            .iter()
            .filter(|_| self.style.verbose)
            .map(line)
            .collect()
    }

    fn notices(&self, report: &Report) -> Vec<String> {
        let shown = if self.style.verbose {
            usize::MAX
        } else {
            NOTICES_SHOWN
        };
        let mut lines: Vec<_> = report
            .notices
            .iter()
            .take(shown)
            .map(|note| self.labelled("note", note))
            .collect();
        if report.notices.len() > shown {
            lines.push(self.labelled(
                "note",
                &format!(
                    "and {} more; --verbose lists them",
                    report.notices.len() - shown
                ),
            ));
        }
        let has_page = |id: &&str| {
            report
                .rules
                .iter()
                .any(|rule| rule.id == *id && rule.page.is_some())
        };
        let broken: BTreeSet<&str> = report
            .findings
            .iter()
            .map(|finding| finding.rule.as_str())
            .collect();
        if let Some(id) = broken.into_iter().find(has_page) {
            lines.push(self.labelled(
                "help",
                &format!("to read why a rule matters, run `moorline rules {id}`"),
            ));
        }
        lines
    }

    fn verdict(&self, report: &Report) -> String {
        let summary = report.summary();
        let incomplete = format!(
            "Could not check everything: {}.",
            count(summary.run_errors, "problem")
        );
        let incomplete = (summary.run_errors > 0).then(|| self.paint(BAD, &incomplete));
        if let (0, Some(_)) = (summary.objects, &incomplete) {
            return self.paint(BAD, "Nothing was checked.");
        }
        let counts = [
            (summary.errors, "error", BAD),
            (summary.warnings, "warning", DOUBTFUL),
        ];
        let counts = counts.into_iter().filter(|(number, ..)| *number > 0);
        let mut found: Vec<String> = counts
            .map(|(number, noun, ansi)| self.paint(ansi, &count(number, noun)))
            .collect();
        if found.is_empty() {
            found.push(self.paint(
                if incomplete.is_some() { BOLD } else { GOOD },
                "no findings",
            ));
        }
        found
            .extend((summary.suppressed > 0).then(|| format!("{} suppressed", summary.suppressed)));
        let files = if summary.files > 0 {
            format!(" in {}", count(summary.files, "file"))
        } else {
            String::new()
        };
        let (objects, rules) = (
            count(summary.objects, "object"),
            count(summary.rules, "rule"),
        );
        let checked = format!(
            "Checked {objects}{files} with {rules}: {}.",
            found.join(", ")
        );
        incomplete.map_or(checked.clone(), |incomplete| {
            format!("{checked}\n{incomplete}")
        })
    }
}

/// The source line with the object's name under it or, without a line to show, the object and its field in words.
fn place(finding: &Finding) -> Vec<Element<'static>> {
    let object = one_line(&finding.object.to_string()).into_owned();
    if let (Some(Location { file, line: Some(line), column: Some(column) }), Some(excerpt)) =
        (&finding.location, &finding.excerpt)
        && let Some((start, _)) = excerpt.char_indices().nth(column.saturating_sub(1))
        // Spelling a control character out would move the column.
        && !excerpt.split('\t').any(|part| one_line(part) != part)
    {
        let end = excerpt[start..]
            .find(" #")
            .map_or(excerpt.len(), |comment| start + comment);
        let span = start..excerpt[..end].trim_end().len().max(start);
        // The location of a missing field is its nearest ancestor.
        let label = match finding.path.0.last() {
            Some(Step::Key(key)) if !excerpt.contains(key) => {
                format!("{object} has no `{}` here", one_line(key))
            }
            _ => object,
        };
        let snippet = Snippet::source(excerpt.clone())
            .path(one_line(file).into_owned())
            .line_start(*line);
        return vec![
            snippet
                .annotation(AnnotationKind::Primary.span(span).label(label))
                .into(),
        ];
    }
    let field = if finding.path.0.is_empty() {
        String::new()
    } else {
        format!(", at {}", finding.path)
    };
    let in_words = Level::NOTE
        .with_name("object")
        .message(format!("{object}{}", one_line(&field)))
        .into();
    match &finding.location {
        Some(location) => vec![origin(location).into(), Padding.into(), in_words],
        None => vec![in_words],
    }
}

fn origin(location: &Location) -> Origin<'static> {
    Origin::path(one_line(&location.to_string()).into_owned())
}
