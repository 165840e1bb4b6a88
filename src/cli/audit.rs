//! `moorline audit`.

use clap::Args;

use super::cluster_args::ClusterArgs;
use super::cluster_policies::ClusterPolicyArgs;
use super::output::{BaselineArgs, OutputArgs};
use super::overwrite::Inputs;
use super::policy_args::PolicyArgs;
use super::report_args::ReportArgs;
use crate::audit::{self, Scope};
use crate::bundle::Loaded;
use crate::model::{LabelSelector, Problem};
use crate::report::Report;

const EXAMPLES: &str = "\
Examples:
  moorline audit                                    every namespace of the current context
  moorline audit -n shop -l app=web                 some of its objects
  moorline audit --context prod -o json=prod.json   another cluster, into a file
  moorline audit --kube-version 1.37                what an upgrade would break
  moorline audit --cluster-policies                 also with the policies that it holds
  moorline audit -o html=report.html                with the picture of workloads by pools

Exit status: 0 passed, 1 findings at or above --fail-on, 2 could not check everything.";

#[derive(Args, Debug)]
#[command(after_help = EXAMPLES)]
pub struct AuditArgs {
    /// Judge only this namespace [default: all]
    #[arg(short, long, value_parser = namespace)]
    namespace: Option<String>,

    /// Judge every namespace, as is the default
    #[arg(short = 'A', long, conflicts_with = "namespace")]
    all_namespaces: bool,

    /// Judge only objects with these labels, such as `app=web,tier!=cache`
    #[arg(short = 'l', long, value_parser = selector)]
    selector: Option<String>,

    #[command(flatten)]
    cluster: ClusterArgs,

    #[command(flatten)]
    policies: PolicyArgs,

    #[command(flatten)]
    cluster_policies: ClusterPolicyArgs,

    #[command(flatten)]
    output: OutputArgs,

    #[command(flatten)]
    baseline: BaselineArgs,

    #[command(flatten)]
    reports: ReportArgs,
}

pub fn namespace(name: &str) -> Result<String, &'static str> {
    let is_name = !name.is_empty()
        && name
            .bytes()
            .all(|byte| matches!(byte, b'a'..=b'z' | b'0'..=b'9' | b'-'));
    is_name
        .then(|| name.to_owned())
        .ok_or("a namespace's name has only lower-case letters, digits and `-`")
}

fn selector(text: &str) -> Result<String, String> {
    LabelSelector::parse(text).map(|_| text.to_owned())
}

pub fn run(args: AuditArgs) -> anyhow::Result<u8> {
    let inputs = Inputs::of(&args.policies).and(&args.cluster.kubeconfig);
    args.output.protect(inputs, &args.baseline)?;
    let mut report = audit(&args).unwrap_or_else(Report::failed);
    args.baseline.apply(&mut report);
    let namespace = args.namespace.as_deref();
    args.reports.publish(&args.cluster, namespace, &mut report);
    args.output.deliver(report)
}

fn audit(args: &AuditArgs) -> Result<Report, Vec<Problem>> {
    let mut settled = args.policies.settle_for_cluster()?;
    settled.options.picture = args.output.shows_picture();
    let Loaded { engine, errors } = args.cluster_policies.load(settled, &args.cluster)?;
    let scope = Scope {
        namespace: args.namespace.clone(),
        selector: args.selector.clone(),
        with_audited_kinds: true,
    };
    let mut report = args
        .cluster
        .ask(async |connection| audit::run(connection, &engine, &scope).await)?;
    report.gaps.lacks_rules = !errors.is_empty();
    report.errors.splice(..0, errors);
    report
        .notices
        .extend(args.policies.misnamed_config_notice());
    Ok(report)
}
