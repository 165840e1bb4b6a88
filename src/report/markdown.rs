//! Markdown for a job summary or a comment on a pull request.

use std::collections::BTreeMap;
use std::io::{self, Write};

use super::{Report, Style, plain, text};
use crate::model::text::{count, one_line, shorten};
use crate::model::{Finding, Problem, Severity, Suppressed};

/// GitHub refuses a comment of more than 65,536 characters.
const COMMENT_BYTES: usize = 60_000;
/// It drops the whole of a job summary that is over 1 MiB.
const SUMMARY_BYTES: usize = 1_000_000;
/// So that one long message does not take the room of all the others.
const LONGEST_TEXT: usize = 2_000;

struct Page {
    text: String,
    room: usize,
}

pub fn write(report: &Report, style: Style, out: &mut dyn Write) -> io::Result<()> {
    let summary = report.summary();
    let mark = match () {
        () if summary.run_errors + summary.errors > 0 => "❌",
        () if summary.warnings > 0 => "⚠️",
        () => "✅",
    };
    let text = format!("## {mark} Moorline\n\n{}\n", text::verdict(report));
    let mut page = Page {
        text,
        room: if style.verbose {
            SUMMARY_BYTES
        } else {
            COMMENT_BYTES
        },
    };
    // One broken rule fails on every object, and that must leave room for the findings.
    page.section(
        "### Could not check\n\n",
        report.errors.iter().map(error),
        "",
        page.room / 4,
    );
    if report.findings.len() > 1 {
        let head = "| rule | errors | warnings |\n|---|--:|--:|\n";
        page.section(head, tally(&report.findings).into_iter(), "", page.room / 8);
    }
    for (severity, heading) in [
        (Severity::Error, "### Errors\n\n"),
        (Severity::Warning, "### Warnings\n\n"),
    ] {
        let findings: Vec<_> = report
            .findings
            .iter()
            .filter(|finding| finding.severity == severity)
            .collect();
        page.section(heading, findings.into_iter().map(finding), "", page.room);
    }
    page.folded(
        "Notes",
        report
            .notices
            .iter()
            .map(|notice| format!("- {}\n", prose(&format!("Note: {notice}")))),
    );
    let skipped: Vec<_> = report.skipped().collect();
    page.folded(
        "Skipped",
        skipped
            .into_iter()
            .map(|(skipped, _)| format!("- {}\n", prose(&skipped.to_string()))),
    );
    page.folded("Suppressed", report.suppressed.iter().map(suppressed));
    out.write_all(page.text.as_bytes())
}

impl Page {
    /// Adds as many entries as fit in `most` bytes, and counts the rest.
    fn section(
        &mut self,
        head: &str,
        entries: impl ExactSizeIterator<Item = String>,
        foot: &str,
        most: usize,
    ) {
        let mut left = entries.len();
        if left == 0 {
            return;
        }
        self.text.extend(["\n", head]);
        let end = self.room.min(self.text.len() + most);
        for entry in entries {
            if self.text.len() + entry.len() > end {
                self.text += &format!(
                    "\n{} did not fit. The text report has all.\n",
                    count(left, "more item")
                );
                break;
            }
            self.text += &entry;
            left -= 1;
        }
        self.text += foot;
    }

    fn folded(&mut self, title: &str, entries: impl ExactSizeIterator<Item = String>) {
        let head = format!("<details><summary>{title}: {}</summary>\n\n", entries.len());
        self.section(&head, entries, "\n</details>\n", self.room / 8);
    }
}

fn tally(findings: &[Finding]) -> Vec<String> {
    let mut rules: BTreeMap<&str, [usize; 2]> = BTreeMap::new();
    for finding in findings {
        rules.entry(&finding.rule).or_default()
            [usize::from(finding.severity == Severity::Warning)] += 1;
    }
    let mut rules: Vec<_> = rules.into_iter().collect();
    rules.sort_by_key(|(_, counts)| std::cmp::Reverse(*counts));
    // A pipe ends a cell even inside a code span.
    let row = |(rule, [errors, warnings]): (&str, [usize; 2])| {
        format!(
            "| {} | {errors} | {warnings} |\n",
            code(rule).replace('|', r"\|")
        )
    };
    rules.into_iter().map(row).collect()
}

fn subject(finding: &Finding) -> String {
    let file = finding
        .location
        .as_ref()
        .map(|at| format!(" in {}", code(&at.to_string())))
        .unwrap_or_default();
    format!(
        "{} on {}{file}",
        code(&finding.rule),
        code(&finding.object.to_string())
    )
}

fn finding(finding: &Finding) -> String {
    let field = plain::field(finding)
        .map(|field| format!(", at {}", code(&field)))
        .unwrap_or_default();
    let mut entry = format!(
        "- {}{field}<br>{}\n",
        subject(finding),
        prose(&finding.message_with_help())
    );
    for remedy in plain::remedies(finding) {
        entry += &format!("\n  **{}**\n", prose(remedy.title.trim_end()));
        if remedy.steps.is_empty() {
            continue;
        }
        let steps: String = remedy
            .steps
            .iter()
            .map(|step| format!("# {}\n{}", step.action, step.yaml))
            .collect();
        let fence = "`".repeat(3.max(longest_backticks(&steps) + 1));
        let lines: String = shorten(&steps, LONGEST_TEXT)
            .lines()
            .map(|line| format!("  {}\n", one_line(line)))
            .collect();
        entry += &format!("  {fence}yaml\n{lines}  {fence}\n");
    }
    entry
}

fn error(error: &Problem) -> String {
    let place = error
        .location()
        .map_or_else(|| "The run".to_owned(), |at| code(&at.to_string()));
    format!("- {place}: {}\n", prose(&error.cause()))
}

fn suppressed(
    Suppressed {
        finding,
        by,
        reason,
    }: &Suppressed,
) -> String {
    format!("- {}, by {by}: {}\n", subject(finding), prose(reason))
}

/// For the middle of a line. Any word that could be markup goes in a code span: escapes would still leave GitHub
/// free to make links, mentions and emoji of it.
fn prose(text: &str) -> String {
    let text = one_line(text);
    let text = shorten(&text, LONGEST_TEXT);
    let word = |word: &str| {
        let bare = word.trim_end_matches(['.', ',', ';', ':']);
        let is_inert = bare
            .chars()
            .all(|c| c.is_alphanumeric() || ",.;'\"()/-=%+?".contains(c));
        if is_inert && !bare.to_lowercase().contains("www.") {
            word.to_owned()
        } else {
            code(bare) + &word[bare.len()..]
        }
    };
    let words = |text: &str| text.split(' ').map(word).collect::<Vec<_>>().join(" ");
    // What a rule put in backticks stays one span, unless it would touch another and run into it.
    let parts: Vec<&str> = text.split('`').collect();
    let written = parts.iter().enumerate().map(|(index, part)| {
        if index % 2 == 1 {
            code(part)
        } else {
            words(part)
        }
    });
    let written: Vec<String> = written.collect();
    let touches = written
        .windows(2)
        .any(|pair| pair[0].ends_with('`') && pair[1].starts_with('`'));
    if parts.len().is_multiple_of(2) || touches || text.contains("``") {
        words(&text)
    } else {
        written.concat()
    }
}

fn code(text: &str) -> String {
    let text = one_line(text);
    let text = shorten(&text, LONGEST_TEXT);
    let fence = "`".repeat(longest_backticks(&text) + 1);
    let padding = if fence.len() > 1 || text.is_empty() {
        " "
    } else {
        ""
    };
    format!("{fence}{padding}{text}{padding}{fence}")
}

fn longest_backticks(text: &str) -> usize {
    text.split(|c| c != '`').map(str::len).max().unwrap_or(0)
}

#[cfg(test)]
mod tests {
    use pulldown_cmark::{Event, Options, Parser, Tag};

    use super::*;

    #[test]
    fn no_mix_of_markup_becomes_more_than_text_and_code() {
        let pieces = [
            "`", "``", " ", "a", "*", "_", "<b>", "[", "](x)", "\\", "|", "\n", ".", ":", "~~",
            "$", "&lt;",
        ];
        let mut random = fastrand::Rng::with_seed(1);
        for _ in 0..5_000 {
            let text: String = (0..random.usize(1..12))
                .map(|_| pieces[random.usize(..pieces.len())])
                .collect();
            let (markdown, mut shown) = (format!("x {} x", prose(&text)), String::new());
            for event in Parser::new_ext(
                &markdown,
                Options::all() - Options::ENABLE_SMART_PUNCTUATION,
            ) {
                match event {
                    Event::Text(part) | Event::Code(part) => shown += &part,
                    Event::Start(Tag::Paragraph) | Event::End(_) => {}
                    other => panic!("{text:?} as {markdown:?} gave {other:?}"),
                }
            }
            let bare = |text: &str| text.replace(['`', ' '], "");
            assert_eq!(
                bare(&shown),
                bare(&format!("x{}x", one_line(&text))),
                "{markdown:?}"
            );
        }
    }

    #[test]
    fn what_github_would_link_is_code() {
        assert_eq!(
            prose("ask @all, see #1 at www.example.com or https://example.com; set `a: b`."),
            "ask `@all`, see `#1` at `www.example.com` or `https://example.com`; set `a: b`."
        );
    }
}
