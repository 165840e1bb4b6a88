//! `check --fix` and `check --diff`.

use std::io::{self, IsTerminal, Write};

use clap::Args;

use crate::fix::Fixer;
use crate::manifest::Found;
use crate::model::Problem;
use crate::model::text::{count, one_line};
use crate::report::Report;

/// Fixes that touch one field take a round each.
const MOST_ROUNDS: usize = 20;

#[derive(Args, Debug)]
#[command(next_help_heading = "Fixes")]
pub struct FixArgs {
    /// Apply the fixes that have one right answer, and report what is left
    #[arg(long)]
    fix: bool,

    /// Print what --fix would change, in place of the report, and change nothing
    #[arg(long)]
    pub diff: bool,
}

impl FixArgs {
    /// The report on the files as they stand afterwards.
    pub fn run(&self, mut found: Found, check: impl Fn(&Found) -> Report) -> Report {
        let before = check(&found);
        if !self.fix && !self.diff {
            return before;
        }
        let (mut fixer, mut after) = (Fixer::default(), None);
        for _ in 0..MOST_ROUNDS {
            if !fixer.round(&after.as_ref().unwrap_or(&before).findings) {
                break;
            }
            for source in &mut found.sources {
                if let Some(file) = fixer.files.get(&source.path) {
                    source.read_as(file.text.clone());
                }
            }
            after = Some(check(&found));
        }
        let mut report = after.filter(|_| !self.diff).unwrap_or(before);
        if self.diff {
            report.errors.extend(
                show(&fixer)
                    .err()
                    .map(|error| Problem::new(format!("cannot write the diff: {error}"))),
            );
            return report;
        }
        for (path, file) in &fixer.files {
            match file.write() {
                Ok(()) => report.notices.extend(
                    file.fixes
                        .iter()
                        .map(|fix| format!("{}: fixed {fix}", path.display())),
                ),
                Err(error) => report.errors.push(Problem::in_file(
                    path.display(),
                    format!("cannot be fixed: {error}"),
                )),
            }
        }
        report.notices.extend(fixer.refusals);
        report
    }
}

fn show(fixer: &Fixer) -> io::Result<()> {
    let mut out = io::stdout().lock();
    for diff in fixer.files.values().map(|file| file.diff()) {
        // A pipe gets the bytes that `git apply` needs.
        match out.is_terminal() {
            true => diff
                .lines()
                .try_for_each(|line| writeln!(out, "{}", one_line(line)))?,
            false => out.write_all(diff.as_bytes())?,
        }
    }
    let fixes = fixer.files.values().map(|file| file.fixes.len()).sum();
    let summary = format!(
        "--fix would mend {} in {}.",
        count(fixes, "finding"),
        count(fixer.files.len(), "file")
    );
    fixer
        .refusals
        .iter()
        .chain([&summary])
        .try_for_each(|line| writeln!(io::stderr(), "{}", one_line(line)))
}
