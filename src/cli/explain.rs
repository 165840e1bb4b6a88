//! `moorline explain`.

use std::collections::BTreeSet;
use std::io::{self, BufWriter, Write};
use std::path::PathBuf;

use anstream::{AutoStream, ColorChoice};
use anyhow::Context;
use clap::{Args, ValueEnum};

use super::failure::Problems;
use super::inventory_args::InventoryArgs;
use super::policy_args::{PolicyArgs, Settled};
use super::render_args::{RenderArgs, Setting, paths_or_default};
use crate::engine::Placer;
use crate::explain::{Name, Survey, needs_now};
use crate::inventory::KeptFields;
use crate::manifest::Reader;
use crate::model::Problem;
use crate::model::kinds::{Kind, WORKLOAD};
use crate::report::Style;

/// For output that goes to no terminal.
const USUAL_WIDTH: usize = 120;

const EXAMPLES: &str = "\
Examples:
  moorline explain --live                           every workload by every pool
  moorline explain --live ds/cni -n kube-system     one workload, with reasons and fixes
  moorline explain --live pod/web-7d4b9-x2x8q       why a pod is Pending
  moorline explain --live --now deploy/web          where one more replica can go
  moorline explain web.yaml --live                  a file, before it is applied
  moorline explain deploy/ --inventory nodes.yaml   with no cluster

Exit status: 0 answered, 2 could not answer everything.";

#[derive(Args, Debug)]
#[command(after_help = EXAMPLES)]
pub struct ExplainArgs {
    /// Manifests, as for check, and names such as ds/cni to pick from them or else from the
    /// inventory [default: the inventory's workloads, or else what is piped in, or else .]
    #[arg(value_name = "PATH|KIND/NAME")]
    subjects: Vec<PathBuf>,

    /// The namespace to look in, and that of files which name none
    #[arg(short, long)]
    namespace: Option<String>,

    /// Say where one more pod can go now, beside the Pods that are there [default: only for a
    /// Pending Pod]
    #[arg(long)]
    now: bool,

    #[command(flatten)]
    inventory: InventoryArgs,

    /// The configuration [default: the nearest moorline.yaml, up to the repository's root]
    #[arg(long, value_name = "FILE")]
    config: Option<PathBuf>,

    #[arg(short, long, value_enum, value_name = "FORMAT", default_value_t = Format::Text)]
    output: Format,

    #[command(flatten)]
    render: RenderArgs,
}

#[derive(Clone, Copy, Debug, PartialEq, ValueEnum)]
enum Format {
    /// One workload, or those named, in full; many as a table
    Text,
    /// Always the table, with a row for every workload
    Table,
    /// Every workload in full, with every node's name
    Wide,
    Json,
}

pub fn run(args: ExplainArgs) -> anyhow::Result<u8> {
    let policies = PolicyArgs {
        config: args.config.clone(),
        ..PolicyArgs::default()
    };
    policies.print_config_notice();
    let settled = policies.settle()?;
    let mut paths = Vec::new();
    let mut names = Vec::new();
    for subject in &args.subjects {
        // `deploy/web` may well be a folder.
        let text = subject.to_str().filter(|_| !subject.exists());
        match text.and_then(|text| Name::parse(text, &settled.config)) {
            Some(name) => names.push(name),
            None => paths.push(subject.clone()),
        }
    }
    let mut survey = survey(&args, &settled, paths, &names).map_err(Problems)?;
    survey
        .judge_pod_security(settled.config.clone(), args.inventory.live)
        .map_err(Problems)?;
    let is_table = match args.output {
        Format::Text => survey.workloads() != 1 && names.is_empty(),
        format => format == Format::Table,
    };
    if !is_table {
        survey
            .infer_roles(settled.config.clone())
            .map_err(Problems)?;
    }

    let colour = AutoStream::choice(&io::stdout()) != ColorChoice::Never;
    let style = Style {
        colour,
        verbose: args.output != Format::Text,
    };
    let stdout: Box<dyn Write> = if colour {
        Box::new(anstream::stdout())
    } else {
        Box::new(io::stdout())
    };
    let out = &mut BufWriter::with_capacity(1 << 16, stdout);
    let written = match args.output {
        Format::Json => survey.write_json(out),
        _ if survey.workloads() == 0 => Ok(()),
        Format::Text if !is_table => survey.write_each(style, out),
        Format::Wide => survey.write_each(style, out),
        Format::Text | Format::Table if args.now => survey.write_brief(style, out),
        Format::Text | Format::Table => survey.write_table(style, width(), out),
    };
    written
        .and_then(|()| out.flush())
        .context("cannot write the answer")?;
    if args.output != Format::Json {
        survey.write_skipped(&mut io::stderr())?;
    }
    if survey.errors.is_empty() {
        Ok(0)
    } else {
        Err(Problems(survey.errors).into())
    }
}

fn survey<'a>(
    args: &ExplainArgs,
    settled: &'a Settled,
    mut paths: Vec<PathBuf>,
    names: &[Name],
) -> Result<Survey<'a>, Vec<Problem>> {
    let config = &settled.config;
    // A Pod that is asked for by name is probably Pending, and one reading is then enough.
    let reads_pods = args.now || names.iter().any(|name| name.kind.name == "Pod");
    let needs_now = Placer::with_role_needs(needs_now(config), config);
    let mut needs = if reads_pods {
        needs_now.clone()
    } else {
        Placer::with_role_needs(Placer::needs(config), config)
    };
    if !args.inventory.is_given() {
        paths = paths_or_default(&paths);
    }
    let mut survey = if paths.is_empty() {
        let named: BTreeSet<Kind> = names.iter().map(|name| name.kind.clone()).collect();
        let kinds = if named.is_empty() {
            [Kind::parse(WORKLOAD)].into()
        } else {
            named
        };
        for kind in &kinds {
            // Pod Security reads more than a snapshot holds, and has admitted the cluster's Pods.
            let fields = if args.inventory.live && kind.name != "Pod" {
                KeptFields::All
            } else {
                KeptFields::Placement
            };
            needs.add(kind.clone(), fields);
        }
        let cluster = args.inventory.load_until_exit(&needs)?;
        let mut survey = Survey::of_cluster(config, cluster, &kinds);
        args.namespace
            .iter()
            .for_each(|namespace| survey.keep_namespace(namespace));
        survey
    } else {
        let cluster = args.inventory.load_until_exit(&args.render.needs(&needs))?;
        let own_files = settled
            .config_file
            .iter()
            .chain(&args.inventory.inventory)
            .cloned()
            .collect();
        let setting = Setting {
            config,
            cluster: &cluster,
            namespace: args.namespace.clone(),
            own_files,
        };
        let found = args.render.discover(&paths, setting)?;
        let reader = Reader::new(args.namespace.clone());
        Survey::of_files(config, cluster, &needs_now, found, &reader)
    };
    match names {
        [] => survey.keep_topmost(),
        names => survey.keep_named(names, args.namespace.as_deref().unwrap_or("default")),
    }
    if args.now || survey.has_pending_pods() {
        if !reads_pods {
            survey.replace_cluster(args.inventory.load_until_exit(&needs_now)?);
        }
        survey.look_at_now(args.now);
    }
    survey.require_substance();
    Ok(survey)
}

fn width() -> usize {
    let stated = std::env::var("COLUMNS")
        .ok()
        .and_then(|columns| columns.parse().ok());
    stated
        .or_else(|| terminal_size::terminal_size_of(io::stdout()).map(|(width, _)| width.0.into()))
        .unwrap_or(USUAL_WIDTH)
}
