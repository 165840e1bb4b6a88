//! `moorline test`.

use std::io::{self, Write};
use std::path::PathBuf;

use anyhow::Context;
use clap::Args;
use regex::Regex;

use super::overwrite::Inputs;
use super::policy_args::PolicyArgs;
use crate::author::{Results, TestFiles};
use crate::bundle;
use crate::manifest::save;
use crate::model::Problem;

const EXAMPLES: &str = "\
Examples:
  moorline test policy/                      `test_` rules, and case files with `# want:` comments
  moorline test gatekeeper-library/library   gator's Suites
  moorline test policy/ --run spot --coverage
  moorline test policy/ -o text -o junit=tests.xml

Exit status: 0 all passed, 1 some failed, 2 none was found or some could not run.";

#[derive(Args, Debug)]
#[command(after_help = EXAMPLES)]
pub struct TestArgs {
    /// Policies with their tests, and case files [default: the configured policies, or else .]
    #[arg(value_name = "PATH")]
    paths: Vec<String>,

    /// Run only the tests whose names match
    #[arg(short, long, value_name = "REGEX", alias = "filter")]
    run: Option<Regex>,

    /// Say which lines of each policy no test ran
    #[arg(long)]
    coverage: bool,

    /// Write the results as text or junit, to standard output or to FILE; repeat for several
    #[arg(short, long, value_name = "FORMAT[=FILE]", value_parser = output, default_value = "text")]
    output: Vec<Output>,

    /// List the tests that passed too
    #[arg(short, long)]
    verbose: bool,

    #[command(flatten)]
    policies: PolicyArgs,
}

#[derive(Clone, Debug)]
struct Output {
    junit: bool,
    file: Option<PathBuf>,
}

fn output(argument: &str) -> Result<Output, &'static str> {
    let (format, file) = argument.split_once('=').unwrap_or((argument, "-"));
    let file = (file != "-").then(|| file.into());
    matches!(format, "text" | "junit")
        .then_some(Output {
            junit: format == "junit",
            file,
        })
        .ok_or("the formats are text and junit")
}

pub fn run(args: TestArgs) -> anyhow::Result<u8> {
    args.policies.print_config_notice();
    let files = args.output.iter().filter_map(|output| output.file.as_ref());
    let inputs = Inputs::of(&args.policies).and_policies(&args.paths);
    inputs.protect_from(files)?;
    let results = test(&args).unwrap_or_else(|errors| Results {
        errors,
        ..Results::default()
    });
    for Output { junit, file } in &args.output {
        match file {
            Some(file) => save(file, |out| write(&results, *junit, args.verbose, out))
                .with_context(|| format!("cannot write {}", file.display()))?,
            None => write(&results, *junit, args.verbose, &mut io::stdout())?,
        }
    }
    Ok(if results.errors.is_empty() {
        u8::from(results.failed() > 0)
    } else {
        super::failure::COULD_NOT_CHECK
    })
}

fn write(results: &Results, junit: bool, verbose: bool, out: &mut dyn Write) -> io::Result<()> {
    if junit {
        results.write_junit(out)
    } else {
        results.write_text(verbose, out)
    }
}

fn test(args: &TestArgs) -> Result<Results, Vec<Problem>> {
    let mut settled = args.policies.settle()?;
    settled.options.coverage = args.coverage;
    let paths = [&args.paths, &settled.policies]
        .into_iter()
        .find(|paths| !paths.is_empty())
        .cloned()
        .unwrap_or(vec![".".to_owned()]);
    let policies = bundle::read_with_tests(
        &paths,
        &settled.policies,
        &settled.data,
        settled.verification.as_ref(),
    )?;
    let files = TestFiles::find(&paths);
    let harness = files.harness(policies, &settled.config, &settled.options)?;
    let mut results = files.run(&harness, &settled.options, args.run.as_ref());
    if results.errors.is_empty() && results.passed() + results.failed() == 0 {
        let sought = if args.run.is_some() {
            "no test matches --run"
        } else {
            "no `test_` rule, no `# want:` comment and no Suite"
        };
        results.errors.push(Problem::new(format!(
            "no tests found in {}: {sought}",
            paths.join(", ")
        )));
    }
    if args.coverage {
        results.coverage = harness.coverage();
    }
    Ok(results)
}
