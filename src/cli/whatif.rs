//! `moorline whatif`.

use std::path::PathBuf;
use std::sync::Arc;

use clap::Args;

use super::inventory_args::InventoryArgs;
use super::output::{BaselineArgs, OutputArgs};
use super::overwrite::Inputs;
use super::policy_args::PolicyArgs;
use super::render_args::{RenderArgs, Setting};
use crate::engine::Engine;
use crate::inventory::Inventory;
use crate::manifest::Reader;
use crate::model::{Problem, limits};
use crate::report::Report;
use crate::whatif::{self, Change, DrainFlags, Manifests, Verb};

const EXAMPLES: &str = "\
Examples:
  moorline whatif taint node n1 dedicated=db:NoSchedule --live
  moorline whatif taint nodes -l pool=spot spot:NoExecute --live --fail-on warning
  moorline whatif label node n1 pool- --inventory snapshot.yaml
  moorline whatif delete nodes -l topology.kubernetes.io/zone=b --live
  moorline whatif delete nodes --each topology.kubernetes.io/zone --live
  moorline whatif drain n1 --delete-emptydir-data --live
  moorline whatif apply -f deploy/ --inventory snapshot.yaml -o markdown

The words after `whatif` are kubectl's. Nothing is changed.

Exit status: 0 passed, 1 findings at or above --fail-on, 2 could not check everything.";

#[derive(Args, Debug)]
#[command(after_help = EXAMPLES)]
pub struct WhatifArgs {
    #[arg(value_enum)]
    verb: Verb,

    /// Perhaps `node`, then the nodes' names, then the taints or labels
    #[arg(value_name = "NODE|TAINT|LABEL")]
    words: Vec<String>,

    /// Choose the nodes by label
    #[arg(short = 'l', long)]
    selector: Option<String>,

    /// Choose every node
    #[arg(long, conflicts_with = "selector")]
    all: bool,

    /// With delete: one forecast for each value of this label, such as every zone in turn
    #[arg(long, value_name = "LABEL")]
    each: Option<String>,

    /// With drain: delete the Pods that have no controller too
    #[arg(long)]
    force: bool,

    /// With drain: evict the Pods that have an emptyDir volume too
    #[arg(long)]
    delete_emptydir_data: bool,

    /// With apply: a file, folder, chart or overlay, as for check
    #[arg(short, long, value_name = "PATH")]
    filename: Vec<PathBuf>,

    /// With apply: the namespace of the objects that name none
    #[arg(short, long)]
    namespace: Option<String>,

    /// Always so; it is here for commands that were written for kubectl
    #[arg(long, hide = true)]
    overwrite: bool,

    /// Always so, for the same reason
    #[arg(long, hide = true)]
    ignore_daemonsets: bool,

    #[command(flatten)]
    inventory: InventoryArgs,

    #[command(flatten)]
    policies: PolicyArgs,

    #[command(flatten)]
    output: OutputArgs,

    #[command(flatten)]
    render: RenderArgs,
}

pub fn run(mut args: WhatifArgs) -> anyhow::Result<u8> {
    args.policies
        .eval_timeout
        .get_or_insert(limits::FORECAST_TIME);
    let inputs = Inputs::of(&args.policies)
        .and(&args.inventory.inventory)
        .and(&args.filename)
        .and(args.render.values());
    args.output.protect(inputs, &BaselineArgs::default())?;
    let mut report = foresee(&args).unwrap_or_else(Report::failed);
    report
        .notices
        .extend(args.policies.misnamed_config_notice());
    args.output.deliver(report)
}

fn foresee(args: &WhatifArgs) -> Result<Report, Vec<Problem>> {
    if args.verb == Verb::Apply {
        return foresee_apply(args);
    }
    if !args.filename.is_empty() || args.namespace.is_some() {
        return Err(Problem::new("only `apply` takes -f and -n").into());
    }
    if (args.force || args.delete_emptydir_data) && args.verb != Verb::Drain {
        return Err(Problem::new("only `drain` takes --force and --delete-emptydir-data").into());
    }
    let selector = args.selector.as_deref();
    let mut change = Change::parse(
        args.verb,
        &args.words,
        selector,
        args.all,
        args.each.as_deref(),
    )
    .map_err(Problem::new)?;
    change.drain = DrainFlags {
        force: args.force,
        delete_emptydir_data: args.delete_emptydir_data,
    };
    let (engine, inventory) = load(args)?;
    Ok(whatif::foresee(&engine, inventory, &change)?)
}

fn foresee_apply(args: &WhatifArgs) -> Result<Report, Vec<Problem>> {
    let chooses_nodes =
        !args.words.is_empty() || args.selector.is_some() || args.all || args.each.is_some();
    if args.filename.is_empty() || chooses_nodes {
        return Err(Problem::new("`apply` takes manifests with -f, and no nodes").into());
    }
    let (engine, inventory) = load(args)?;
    let own_files = [engine.sources(), &args.inventory.inventory].concat();
    let setting = Setting {
        config: engine.config(),
        cluster: &inventory,
        namespace: args.namespace.clone(),
        own_files,
    };
    let found = args.render.discover(&args.filename, setting)?;
    let manifests = Manifests {
        reader: Reader::new(args.namespace.clone()),
        found,
    };
    whatif::foresee_apply(&engine, inventory, manifests)
}

fn load(args: &WhatifArgs) -> Result<(Arc<Engine>, Inventory), Vec<Problem>> {
    if !args.inventory.is_given() {
        return Err(Problem::new(
            "say which cluster: --live, or --inventory with the output of `moorline snapshot`",
        )
        .into());
    }
    let engine = args.policies.load()?;
    let needs = args.render.needs(&whatif::needs(&engine));
    let inventory = args.inventory.load_until_exit(&needs)?;
    Ok((engine, inventory))
}
