//! Arguments, wiring and exit codes.

mod admission_args;
mod audit;
mod check;
mod cluster_args;
mod cluster_policies;
mod eval;
mod explain;
mod failure;
mod fix;
mod install;
mod inventory_args;
mod logging;
mod mutate;
mod new;
mod output;
mod overwrite;
mod policy_args;
mod render_args;
mod report_args;
mod rules;
mod serve;
mod signature_args;
mod snapshot;
mod test;
mod tls_args;
mod whatif;

use std::io::{self, Write};
use std::process::ExitCode;

use clap::{CommandFactory, Parser, Subcommand};

use crate::model::limits;
use logging::LogFormat;

const EXAMPLES: &str = "\
Examples:
  moorline check deploy/                            judge the manifests in a folder
  moorline audit                                    judge the cluster of your kubeconfig
  moorline explain --live ds/cni -n kube-system     where it can run, and why not elsewhere
  moorline new spot-toleration && moorline test     start a rule of your own

Exit status: 0 passed, 1 findings at or above --fail-on, 2 could not check everything.";

/// A Kubernetes policy engine that knows where pods can run
#[derive(Parser)]
#[command(name = "moorline", version, after_help = EXAMPLES, max_term_width = 120)]
struct Cli {
    #[command(subcommand)]
    command: Command,

    /// Log which rules are loaded, and which are chosen for each object and why
    #[arg(long, global = true, display_order = 900)]
    debug: bool,
}

#[derive(Subcommand)]
enum Command {
    /// Judge manifests in files, folders, Helm charts and Kustomize overlays
    Check(Box<check::CheckArgs>),
    /// Judge the objects of a live cluster
    Audit(Box<audit::AuditArgs>),
    /// Print manifests as the mutating webhook will change them
    Mutate(Box<mutate::MutateArgs>),
    /// Say where each workload can run, and why not elsewhere
    Explain(Box<explain::ExplainArgs>),
    /// Say what a taint, a label or the loss of a node would do, without doing it
    Whatif(Box<whatif::WhatifArgs>),
    /// Run the admission webhook
    Serve(Box<serve::ServeArgs>),
    /// Print the manifests that run the webhook in a cluster
    Install(Box<install::InstallArgs>),
    /// Write what rules look up in a cluster to a file, for use with --inventory
    Snapshot(Box<snapshot::SnapshotArgs>),
    /// List the rules, or print the page of one
    Rules(rules::RulesArgs),
    /// Start a rule of your own, with its tests
    New(new::NewArgs),
    /// Run policy tests
    Test(test::TestArgs),
    /// Run a Rego query on manifests
    Eval(eval::EvalArgs),
    /// Write the Rego library and the capabilities file, for opa check, Regal and editors
    Library(new::LibraryArgs),
    /// Print the JSON Schema of moorline.yaml, for editors
    #[command(after_help = "Example:\n  moorline schema > moorline.schema.json")]
    Schema,
    /// Print the completion script for a shell
    #[command(after_help = "Example:\n  source <(moorline completions bash)")]
    Completions { shell: clap_complete::Shell },
}

impl Command {
    fn run(self) -> anyhow::Result<u8> {
        match self {
            Self::Check(args) => check::run(*args),
            Self::Audit(args) => audit::run(*args),
            Self::Mutate(args) => mutate::run(*args),
            Self::Explain(args) => explain::run(*args),
            Self::Whatif(args) => whatif::run(*args),
            Self::Serve(args) => serve::run(*args),
            Self::Install(args) => install::run(*args),
            Self::Snapshot(args) => snapshot::run(*args),
            Self::Rules(args) => rules::run(args),
            Self::New(args) => new::run(args),
            Self::Test(args) => test::run(args),
            Self::Eval(args) => eval::run(args),
            Self::Library(args) => new::write_library(args),
            Self::Schema => Ok(io::stdout()
                .write_all(crate::config::SCHEMA.as_bytes())
                .map(|()| 0)?),
            Self::Completions { shell } => {
                let mut script = Vec::new();
                clap_complete::generate(shell, &mut Cli::command(), "moorline", &mut script);
                io::stdout().write_all(&script)?;
                Ok(0)
            }
        }
    }
}

impl Cli {
    fn run(self) -> anyhow::Result<u8> {
        match &self.command {
            Command::Serve(args) => logging::start(args.log_format(), self.debug),
            _ if self.debug => logging::start(LogFormat::Text, true),
            _ => {}
        }
        rayon::ThreadPoolBuilder::new()
            .stack_size(limits::STACK_BYTES)
            .build_global()?;
        // The main thread's own stack is too small for the deepest object that we accept.
        rayon::scope(|_| self.command.run())
    }
}

/// Runs the `moorline` command with this process's arguments.
pub fn main() -> ExitCode {
    ExitCode::from(Cli::parse().run().unwrap_or_else(failure::report))
}
