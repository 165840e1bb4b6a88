//! The flags that say where a report goes and what fails a run.

use std::fs::File;
use std::io::{self, BufWriter, Write};
use std::path::PathBuf;

use anstream::{AutoStream, ColorChoice};
use anyhow::Context;
use clap::{Args, ValueEnum};

use crate::model::text::{count, one_line};
use crate::model::{Problem, Severity};
use crate::report::baseline::Baseline;
use crate::report::{Format, Report, Style};

#[derive(Args, Debug)]
#[command(next_help_heading = "Report")]
pub struct OutputArgs {
    #[arg(short, long, value_name = "FORMAT[=FILE]", value_parser = output, default_value = "text", help = output_help())]
    output: Vec<Output>,

    /// Exit with status 1 on findings of this severity or above
    #[arg(long, value_enum, value_name = "SEVERITY", default_value_t = FailOn::Error)]
    fail_on: FailOn,

    /// List everything that was skipped or suppressed
    #[arg(short, long)]
    verbose: bool,
}

#[derive(Clone, Debug)]
struct Output {
    format: Format,
    /// Absent for standard output.
    file: Option<PathBuf>,
}

#[derive(Clone, Copy, Debug, ValueEnum)]
enum FailOn {
    Error,
    Warning,
    Never,
}

fn format_names() -> String {
    let values = Format::value_variants()
        .iter()
        .filter_map(ValueEnum::to_possible_value);
    values
        .map(|value| value.get_name().to_owned())
        .collect::<Vec<_>>()
        .join(", ")
}

fn output_help() -> String {
    format!(
        "Write the report as one of {}, to standard output or to FILE; repeat for several",
        format_names()
    )
}

fn output(argument: &str) -> Result<Output, String> {
    let (name, file) = argument
        .split_once('=')
        .map_or((argument, None), |(name, file)| (name, Some(file)));
    let format =
        Format::from_str(name, true).map_err(|_| format!("the formats are {}", format_names()))?;
    match file {
        Some("") => Err("a file name must follow `=`".into()),
        _ => Ok(Output {
            format,
            file: file.filter(|file| *file != "-").map(PathBuf::from),
        }),
    }
}

impl OutputArgs {
    /// The files that the report will be written to.
    pub fn files(&self) -> impl Iterator<Item = &PathBuf> {
        self.output.iter().filter_map(|output| output.file.as_ref())
    }

    pub fn shows_picture(&self) -> bool {
        self.output
            .iter()
            .any(|output| output.format == Format::Html)
    }

    /// Keeps only the outputs that go to files, so that something else can use standard output.
    pub fn leave_stdout(&mut self) {
        self.output.retain(|output| output.file.is_some());
    }

    /// Sorts the report, writes it in every format that was asked for, and returns the exit status.
    pub fn deliver(&self, mut report: Report) -> anyhow::Result<u8> {
        report.errors.extend(self.clash());
        report.sort();
        // One destination that fails does not cost the others their report.
        let written: Vec<_> = self
            .output
            .iter()
            .map(|output| self.write(output, &report))
            .collect();
        // A log should say why the run failed, even when the report went to a file or to another program.
        if !self
            .output
            .iter()
            .any(|output| output.format == Format::Text && output.file.is_none())
        {
            for error in &report.errors {
                writeln!(io::stderr(), "error: {}", one_line(&error.to_string()))?;
            }
        }
        written.into_iter().collect::<anyhow::Result<()>>()?;
        Ok(report.exit_status(match self.fail_on {
            FailOn::Error => Some(Severity::Error),
            FailOn::Warning => Some(Severity::Warning),
            FailOn::Never => None,
        }))
    }

    /// Two reports in one place spoil each other, unless both are for a log.
    fn clash(&self) -> Option<Problem> {
        let for_log =
            |it: &Output| it.file.is_none() && matches!(it.format, Format::Text | Format::Github);
        let clash = |a: &Output, b: &Output| a.file == b.file && !(for_log(a) && for_log(b));
        let mut outputs = self.output.iter().enumerate();
        let (_, second) =
            outputs.find(|(index, b)| self.output[..*index].iter().any(|a| clash(a, b)))?;
        let place = second
            .file
            .as_ref()
            .map_or("standard output".into(), |file| file.to_string_lossy());
        Some(Problem::new(format!(
            "two reports go to {place}; give each its own file, as in `-o json=report.json`"
        )))
    }

    fn write(&self, output: &Output, report: &Report) -> anyhow::Result<()> {
        let write_to = |out: &mut dyn Write, colour| {
            let mut out = BufWriter::with_capacity(1 << 16, out);
            output
                .format
                .write(
                    report,
                    Style {
                        colour,
                        verbose: self.verbose,
                    },
                    &mut out,
                )
                .and_then(|()| out.flush())
        };
        match &output.file {
            Some(path) => File::create(path)
                .and_then(|mut file| write_to(&mut file, false))
                .with_context(|| format!("cannot write the report to {}", path.display())),
            None => match AutoStream::choice(&io::stdout()) {
                ColorChoice::Never => write_to(&mut io::stdout(), false),
                _ => write_to(&mut anstream::stdout(), true),
            }
            .context("cannot write the report"),
        }
    }
}

#[derive(Args, Debug)]
#[command(next_help_heading = "Report")]
pub struct BaselineArgs {
    /// Accept the findings in this file, so that only new ones fail
    #[arg(long, value_name = "FILE")]
    baseline: Option<PathBuf>,

    /// Accept every present finding, and record them in this file
    #[arg(long, value_name = "FILE", conflicts_with = "baseline")]
    write_baseline: Option<PathBuf>,
}

impl BaselineArgs {
    pub fn files(&self) -> impl Iterator<Item = &PathBuf> {
        self.baseline.iter().chain(&self.write_baseline)
    }

    /// Call this on the finished report, before it is delivered.
    pub fn apply(&self, report: &mut Report) {
        let baseline = match (&self.baseline, &self.write_baseline) {
            (Some(path), _) => Baseline::read(path),
            (_, Some(path)) => Baseline::write(path, report).inspect(|_| {
                let findings = count(report.findings.len(), "finding");
                report.notices.push(format!(
                    "wrote {findings} to {0}; pass `--baseline {0}` from now on",
                    path.display()
                ));
            }),
            (None, None) => return,
        };
        match baseline {
            Ok(baseline) => baseline.apply(report),
            Err(problem) => report.errors.push(problem),
        }
    }
}
