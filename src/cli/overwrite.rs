//! Refuses a run that would write over one of its inputs, or write two things to one file. The
//! refusal comes before anything is judged or written, and sees through links and other spellings.

use std::fs::{self, File};
use std::io::Read;
use std::path::{Path, PathBuf};

use walkdir::WalkDir;

use super::output::{BaselineArgs, OutputArgs};
use super::policy_args::PolicyArgs;
use crate::config::DEFAULT_FILE;
use crate::manifest::{resolve, role_of};
use crate::model::Problem;
use crate::report::{self, Format};

/// So much of a file's start tells whether it is a report.
const HEAD_BYTES: u64 = 512;

/// The files and folders that a run reads.
pub struct Inputs {
    /// Each is an input, whatever it holds.
    named: Vec<PathBuf>,
    policies: Vec<PathBuf>,
    data: Vec<PathBuf>,
}

impl Inputs {
    /// The configuration, and the policies and data that it or the flags name.
    pub fn of(args: &PolicyArgs) -> Self {
        let config = args.config_file().unwrap_or(DEFAULT_FILE.into());
        let mut inputs = Self {
            named: Vec::new(),
            policies: args.policy.iter().map(PathBuf::from).collect(),
            data: args.data.iter().map(PathBuf::from).collect(),
        };
        // A pipe can be read only once. A broken configuration is reported by the run itself.
        if config.is_file()
            && let Ok(settled) = args.settle()
        {
            inputs.policies = settled.policies.iter().map(PathBuf::from).collect();
            inputs.data = settled.data.iter().map(PathBuf::from).collect();
        }
        inputs.named = [&inputs.policies[..], &inputs.data, &[config]].concat();
        inputs
    }

    /// Adds paths from the command line.
    pub fn and(mut self, paths: impl IntoIterator<Item = impl Into<PathBuf>>) -> Self {
        self.named.extend(paths.into_iter().map(Into::into));
        self
    }

    /// Adds paths from the command line that may be folders of policies.
    pub fn and_policies(mut self, paths: &[String]) -> Self {
        self.policies.extend(paths.iter().map(PathBuf::from));
        self.and(paths)
    }

    /// Checks the files that reports or a baseline will be written to.
    pub fn protect_from<'a>(
        &self,
        outputs: impl IntoIterator<Item = &'a PathBuf>,
    ) -> Result<(), Problem> {
        let mut earlier = Vec::<&Path>::new();
        for output in outputs {
            if earlier.iter().any(|other| is_same_file(other, output)) {
                return Err(two_reports(&output.to_string_lossy()));
            }
            earlier.push(output);
            self.protect_named_from(output)?;
            if let Some(role) = self.role_of_content(output) {
                return Err(refusal(output, role));
            }
        }
        Ok(())
    }

    /// Checks only against the files that were named, for an output that is a manifest itself.
    pub fn protect_named_from(&self, output: &Path) -> Result<(), Problem> {
        if self.named.iter().any(|input| is_same_file(input, output)) {
            return Err(refusal(output, "an input of this run"));
        }
        Ok(())
    }

    /// What an existing file is, if a run would read it without its being named.
    fn role_of_content(&self, file: &Path) -> Option<&'static str> {
        let has_content = fs::metadata(file).is_ok_and(|it| it.is_file() && it.len() > 0);
        if !has_content || report::is_start_of_report(&head_of(file)) {
            None
        } else if has_extension(file, &["rego"]) || is_below(file, &self.policies, is_policy_file) {
            Some("a policy")
        } else if is_below(file, &self.data, is_document) {
            Some("data for the policies")
        } else {
            role_of(file)
        }
    }
}

impl OutputArgs {
    /// Refuses outputs that would spoil an input or each other. Call this before the run.
    pub fn protect(&self, inputs: Inputs, baseline: &BaselineArgs) -> Result<(), Problem> {
        check_stdout(self)?;
        let mut files = self.files();
        if let Some(file) = files.find(|file| report::is_start_of_baseline(&head_of(file))) {
            return Err(refusal(file, "a baseline"));
        }
        let inputs = inputs.and(&baseline.baseline);
        inputs.protect_from(self.files().chain(&baseline.write_baseline))
    }
}

/// Two reports on standard output spoil each other, unless both are for a log.
fn check_stdout(outputs: &OutputArgs) -> Result<(), Problem> {
    let formats = outputs.formats_on_stdout();
    let is_log = formats
        .iter()
        .all(|format| matches!(format, Format::Text | Format::Github));
    // The shell may have sent standard output to the file of another report.
    let mut files = outputs.files();
    let is_shared = files.any(|file| is_same_file(Path::new("/dev/stdout"), file));
    if (formats.len() > 1 && !is_log) || (!formats.is_empty() && is_shared) {
        return Err(two_reports("standard output"));
    }
    Ok(())
}

fn two_reports(place: &str) -> Problem {
    Problem::new(format!(
        "two reports go to {place}; give each its own file, as in `-o json=report.json`"
    ))
}

fn refusal(output: &Path, role: &str) -> Problem {
    let message = format!("this is {role}, and is not overwritten; name another file to write to");
    Problem::in_file(output.display(), message)
}

/// Whether two paths lead to one regular file, or to one place where a file would be created. A
/// device or a pipe loses nothing by being shared.
fn is_same_file(first: &Path, second: &Path) -> bool {
    if first.exists() {
        first.is_file()
            && second.is_file()
            && same_file::is_same_file(first, second).unwrap_or(false)
    } else {
        resolve(first) == resolve(second)
    }
}

/// Empty for what is no regular file, or cannot be read. Git may have given a baseline CRLF.
fn head_of(file: &Path) -> String {
    let mut head = Vec::new();
    if file.is_file() {
        let read = File::open(file).and_then(|file| file.take(HEAD_BYTES).read_to_end(&mut head));
        read.ok();
    }
    String::from_utf8_lossy(&head).replace("\r\n", "\n")
}

/// Whether one of the folders holds the file, under a name that `is_read` accepts.
fn is_below(file: &Path, folders: &[PathBuf], is_read: fn(&Path) -> bool) -> bool {
    folders
        .iter()
        .flat_map(|folder| WalkDir::new(folder).follow_links(true))
        .filter_map(Result::ok)
        .any(|entry| is_read(entry.path()) && is_same_file(entry.path(), file))
}

/// Rego, or a bundle's data. Gatekeeper's policies are manifests, and are known by their content.
fn is_policy_file(path: &Path) -> bool {
    let is_bundle_data = is_document(path) && path.file_stem().is_some_and(|stem| stem == "data");
    is_bundle_data || has_extension(path, &["rego"])
}

fn is_document(path: &Path) -> bool {
    has_extension(path, &["json", "yaml", "yml"])
}

fn has_extension(path: &Path, known: &[&str]) -> bool {
    let extension = path.extension().unwrap_or_default();
    known.iter().any(|it| extension.eq_ignore_ascii_case(it))
}
