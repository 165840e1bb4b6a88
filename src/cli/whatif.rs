//! `moorline whatif`.

use clap::Args;

use super::inventory_args::InventoryArgs;
use super::output::{BaselineArgs, OutputArgs};
use super::overwrite::Inputs;
use super::policy_args::PolicyArgs;
use crate::model::{Problem, limits};
use crate::report::Report;
use crate::whatif::{self, Change, Verb};

const EXAMPLES: &str = "\
Examples:
  moorline whatif taint node n1 dedicated=db:NoSchedule --live
  moorline whatif taint nodes -l pool=spot spot:NoExecute --live --fail-on warning
  moorline whatif label node n1 pool- --inventory snapshot.yaml
  moorline whatif delete nodes -l topology.kubernetes.io/zone=b --live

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

    /// Always so; it is here for commands that were written for kubectl
    #[arg(long, hide = true)]
    overwrite: bool,

    #[command(flatten)]
    inventory: InventoryArgs,

    #[command(flatten)]
    policies: PolicyArgs,

    #[command(flatten)]
    output: OutputArgs,
}

pub fn run(mut args: WhatifArgs) -> anyhow::Result<u8> {
    args.policies
        .eval_timeout
        .get_or_insert(limits::FORECAST_TIME);
    let inputs = Inputs::of(&args.policies).and(&args.inventory.inventory);
    args.output.protect(inputs, &BaselineArgs::default())?;
    args.output
        .deliver(foresee(&args).unwrap_or_else(Report::failed))
}

fn foresee(args: &WhatifArgs) -> Result<Report, Vec<Problem>> {
    let change = Change::parse(args.verb, &args.words, args.selector.as_deref(), args.all)
        .map_err(Problem::new)?;
    if !args.inventory.is_given() {
        return Err(Problem::new(
            "say which cluster: --live, or --inventory with the output of `moorline snapshot`",
        )
        .into());
    }
    let engine = args.policies.load()?;
    let inventory = args.inventory.load(&whatif::needs(&engine))?;
    Ok(whatif::foresee(
        &engine,
        inventory,
        args.inventory.live,
        &change,
    )?)
}
