//! `moorline mutate`. The objects go to standard output, and all that is said of them to standard
//! error.

use std::io::{self, BufWriter, Write};
use std::path::PathBuf;

use anyhow::ensure;
use clap::{Args, ValueEnum};
use serde_json::json;

use super::failure::Problems;
use super::inventory_args::InventoryArgs;
use super::policy_args::PolicyArgs;
use super::render_args::{RenderArgs, Setting, paths_or_default};
use crate::check::{Check, Printed};
use crate::engine::holds_secret_values;
use crate::manifest::Reader;
use crate::model::text::one_line;
use crate::model::value::Json;
use crate::model::{Identity, Problem};
use crate::report::{Report, mutations};
use crate::yaml::write::block;

const EXAMPLES: &str = "\
Examples:
  moorline mutate deploy/ -p policy/                   the manifests, with the changes
  moorline mutate deploy/ --live --server-defaults     all that the cluster would store
  moorline mutate charts/web | moorline explain -      where the mutated pods can run

No file is changed. Exit status: 0, or 2 if something could not be read or a rule could not mutate.";

#[derive(Args, Debug)]
#[command(after_help = EXAMPLES)]
pub struct MutateArgs {
    /// Files, folders, Helm charts and Kustomize overlays; `-` is standard input [default: what is
    /// piped in, or else .]
    #[arg(value_name = "PATH")]
    paths: Vec<PathBuf>,

    /// The namespace of objects that name none
    #[arg(short, long)]
    namespace: Option<String>,

    /// The form of the objects
    #[arg(short, long, value_enum, value_name = "FORMAT", default_value_t = Format::Yaml)]
    output: Format,

    /// Also print the objects that hold a Secret's values, which are otherwise left out
    #[arg(long)]
    show_secrets: bool,

    #[command(flatten)]
    inventory: InventoryArgs,

    #[command(flatten)]
    policies: PolicyArgs,

    #[command(flatten)]
    render: RenderArgs,
}

#[derive(Clone, Copy, Debug, ValueEnum)]
enum Format {
    /// One document for each object
    Yaml,
    /// One List
    Json,
}

pub fn run(args: MutateArgs) -> anyhow::Result<u8> {
    let (mut printed, mut report) = mutate(&args).map_err(Problems)?;
    // The output may be on its way to a cluster, so it is whole or there is none.
    let is_whole = report.errors.iter().all(|error| error.rule.is_some());
    ensure!(is_whole, Problems(report.errors));

    // A Secret with its values blanked would empty the real one if it were applied.
    let secrets = printed.extract_if(.., |it| {
        !args.show_secrets && holds_secret_values(&it.object)
    });
    report.notices.extend(secrets.map(|secret| {
        let object = Identity::of(&secret.object);
        format!("{object} is left out, since it holds a Secret's values; see --show-secrets")
    }));
    print_objects(&printed, args.output)?;
    print_notes(&report)?;
    ensure!(report.errors.is_empty(), Problems(report.errors));
    Ok(0)
}

fn mutate(args: &MutateArgs) -> Result<(Vec<Printed>, Report), Vec<Problem>> {
    let engine = args.policies.load()?;
    let needs = args.render.needs(engine.manifest_needs());
    let cluster = args.inventory.load(&needs)?;
    let own_files = engine.sources().iter().chain(&args.inventory.inventory);
    let paths = &paths_or_default(&args.paths);
    let setting = Setting {
        config: engine.config(),
        cluster: &cluster,
        namespace: args.namespace.clone(),
        own_files: own_files.cloned().collect(),
    };
    let found = args.render.discover(paths, setting)?;
    let check = Check {
        engine: &engine,
        paths,
        reader: Reader::new(args.namespace.clone()),
        cluster,
        now: jiff::Timestamp::now(),
        mutates: engine.mutates(),
    };
    let (printed, mut report) = check.mutate(&found);
    if !engine.mutates() {
        let notice = "nothing mutates: no rule has `mutate: true`, and no mutator is loaded";
        report.notices.push(notice.to_owned());
    }
    Ok((printed, report))
}

fn print_objects(printed: &[Printed], format: Format) -> io::Result<()> {
    let mut out = BufWriter::new(io::stdout().lock());
    match format {
        Format::Yaml => {
            for Printed { object, package } in printed {
                writeln!(out, "---")?;
                if let Some(package) = package {
                    writeln!(out, "# From {}", one_line(package))?;
                }
                out.write_all(block(object).as_bytes())?;
            }
        }
        Format::Json => {
            let items: Vec<Json> = printed.iter().map(|it| Json(&it.object)).collect();
            let list = json!({"apiVersion": "v1", "kind": "List", "items": items});
            writeln!(out, "{list:#}")?;
        }
    }
    out.flush()
}

fn print_notes(report: &Report) -> io::Result<()> {
    let changes = report.mutations.iter().map(mutations::sentence);
    let changes = changes.map(|change| format!("mutated: {change}"));
    let skipped = report.skipped().map(|(skipped, _)| skipped.to_string());
    let notices = report.notices.iter().map(|it| format!("note: {it}"));
    let mut lines = changes.chain(skipped).chain(notices);
    lines.try_for_each(|line| writeln!(io::stderr(), "{}", one_line(&line)))
}
