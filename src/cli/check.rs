//! `moorline check`.

use std::mem::ManuallyDrop;
use std::path::PathBuf;

use clap::Args;

use super::cluster_policies::ClusterPolicyArgs;
use super::fix::FixArgs;
use super::inventory_args::InventoryArgs;
use super::output::{BaselineArgs, OutputArgs};
use super::overwrite::Inputs;
use super::policy_args::PolicyArgs;
use super::render_args::{RenderArgs, Setting, paths_or_default};
use crate::bundle::Loaded;
use crate::check::Check;
use crate::engine::Engine;
use crate::manifest::Reader;
use crate::model::Problem;
use crate::report::Report;

const EXAMPLES: &str = "\
Examples:
  moorline check deploy/                            every manifest in a folder
  moorline check deploy/ --inventory nodes.yaml     against the nodes of a cluster
  moorline check . --live --cluster-policies        what a cluster's own policies will refuse
  moorline check charts/web --values prod.yaml      a Helm chart, rendered
  moorline check --render .                         with charts, overlays, Flux and Argo CD
  helm template web charts/web | moorline check -   from a pipe
  moorline check . -o text -o sarif=out.sarif       several reports from one run
  moorline check deploy/ --fix                      apply the fixes that have one right answer
  moorline check . --write-baseline baseline.json   accept today's findings, and then
  moorline check . --baseline baseline.json         fail only on new ones

Exit status: 0 passed, 1 findings at or above --fail-on, 2 could not check everything.";

#[derive(Args, Debug)]
#[command(after_help = EXAMPLES)]
#[command(mut_arg("cluster_policies", |flag| flag.requires("live")))]
pub struct CheckArgs {
    /// Files, folders, Helm charts and Kustomize overlays; `-` is standard input [default: what is
    /// piped in, or else .]
    #[arg(value_name = "PATH")]
    paths: Vec<PathBuf>,

    /// The namespace of objects that name none
    #[arg(short, long)]
    namespace: Option<String>,

    #[command(flatten)]
    inventory: InventoryArgs,

    #[command(flatten)]
    policies: PolicyArgs,

    #[command(flatten)]
    cluster_policies: ClusterPolicyArgs,

    #[command(flatten)]
    render: RenderArgs,

    #[command(flatten)]
    fixes: FixArgs,

    #[command(flatten)]
    output: OutputArgs,

    #[command(flatten)]
    baseline: BaselineArgs,
}

pub fn run(mut args: CheckArgs) -> anyhow::Result<u8> {
    if args.fixes.diff {
        args.output.leave_stdout();
    }
    let inputs = Inputs::of(&args.policies)
        .and(&args.paths)
        .and(&args.inventory.inventory)
        .and(args.render.values());
    args.output.protect(inputs, &args.baseline)?;
    let mut report = check(&args).unwrap_or_else(Report::failed);
    args.baseline.apply(&mut report);
    args.output.deliver(report)
}

fn check(args: &CheckArgs) -> Result<Report, Vec<Problem>> {
    let mut settled = args.policies.settle()?;
    settled.options.picture = args.output.shows_picture();
    let source = &args.inventory.cluster;
    let Loaded { engine, errors } = args.cluster_policies.load(settled, source)?;
    // The process ends after the report, and freeing the interpreters would only delay that.
    let engine = ManuallyDrop::new(engine);
    let cluster = args
        .inventory
        .load(&args.render.needs(engine.manifest_needs()))?;
    let inputs = engine.sources().iter().chain(&args.inventory.inventory);
    let own_files = inputs
        .chain(args.baseline.files())
        .chain(args.output.files())
        .cloned()
        .collect();
    let paths = &paths_or_default(&args.paths);
    let setting = Setting {
        config: engine.config(),
        cluster: &cluster,
        namespace: args.namespace.clone(),
        own_files,
    };
    let found = args.render.discover(paths, setting)?;
    let reader = Reader::new(args.namespace.clone());
    let check = Check {
        engine: &engine,
        paths,
        reader,
        cluster,
        now: jiff::Timestamp::now(),
        mutates: engine.mutates(),
    };
    let mut report = args.fixes.run(found, &check);
    report.errors.splice(..0, errors);
    report
        .notices
        .extend(args.policies.misnamed_config_notice());
    report.notices.extend(namespace_notice(args, &engine));
    Ok(report)
}

/// conftest's `-n` names a package.
fn namespace_notice(args: &CheckArgs, engine: &Engine) -> Option<String> {
    let name = args.namespace.as_ref()?;
    let mut own = engine.rules().iter().filter(|rule| !rule.builtin);
    let notice =
        format!("-n puts objects in the namespace `{name}`; use --package to pick a package");
    own.any(|rule| rule.answers_to(name)).then_some(notice)
}
