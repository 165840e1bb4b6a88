//! `moorline rules`.

use std::io::{self, Write};

use anyhow::anyhow;
use clap::{Args, ValueEnum};
use serde_json::json;

use super::failure::Problems;
use super::policy_args::PolicyArgs;
use crate::config::Pack;
use crate::model::Fields;
use crate::model::kinds::Kind;
use crate::model::text::{did_you_mean, one_line};
use crate::model::value::to_json;
use crate::policy::{Judges, Rule};

#[derive(Args, Debug)]
#[command(
    after_help = "Examples:\n  moorline rules -p policy/\n  moorline rules daemonset-tolerations"
)]
pub struct RulesArgs {
    /// The rule whose page to print
    id: Option<String>,

    #[arg(short, long, value_enum, value_name = "FORMAT", default_value_t = Format::Text)]
    output: Format,

    #[command(flatten)]
    policies: PolicyArgs,
}

#[derive(Clone, Copy, Debug, ValueEnum)]
enum Format {
    Text,
    Json,
}

pub fn run(mut args: RulesArgs) -> anyhow::Result<u8> {
    args.policies.print_config_notice();
    let mut engine = args.policies.load().map_err(Problems)?;
    if let Some(id) = &args.id {
        // A rule that the configuration turns off has a page too.
        args.policies.rule = vec![id.clone()];
        let hint = did_you_mean(id, engine.rules().iter().map(|rule| rule.id.as_str()));
        let hint = match Pack::from_str(id, false) {
            Ok(_) => format!("; `moorline rules --pack {id}` lists the rules of that pack"),
            Err(_) => hint,
        };
        engine = args
            .policies
            .load()
            .map_err(|_| anyhow!("no rule is called `{id}`{hint}"))?;
    }
    let rules = engine.rules();
    let out = &mut io::stdout().lock();
    match (args.output, args.id) {
        (Format::Json, _) => writeln!(
            out,
            "{:#}",
            json!({"version": 1, "rules": rules.iter().map(as_json).collect::<Vec<_>>()})
        )?,
        (Format::Text, Some(_)) => rules.iter().try_for_each(|rule| page(rule, out))?,
        (Format::Text, None) => table(rules, out)?,
    }
    Ok(0)
}

fn names(kinds: &[Kind]) -> Vec<String> {
    kinds.iter().map(Kind::to_string).collect()
}

fn as_json(rule: &Rule) -> serde_json::Value {
    json!({
        "id": rule.id,
        "title": rule.title,
        "description": rule.description,
        "severity": rule.severity,
        "builtin": rule.builtin,
        "kinds": names(&rule.kinds),
        "inventory": names(&rule.inventory),
        "params": to_json(&rule.params),
    })
}

fn table(rules: &[Rule], out: &mut impl Write) -> io::Result<()> {
    let id = column_width(rules, |rule| &rule.id);
    let severity = column_width(rules, |rule| &rule.severity);
    writeln!(out, "{:id$}  {:severity$}  TITLE", "RULE", "SEVERITY")?;
    for rule in rules {
        let row = format!(
            "{:id$}  {:severity$}  {}",
            rule.id, rule.severity, rule.title
        );
        writeln!(out, "{}", one_line(row.trim_end()))?;
    }
    Ok(())
}

fn column_width(rules: &[Rule], cell: fn(&Rule) -> &str) -> usize {
    let widths = rules.iter().map(|rule| cell(rule).len());
    widths.fold("SEVERITY".len(), usize::max)
}

fn page(rule: &Rule, out: &mut impl Write) -> io::Result<()> {
    let kinds = if rule.judges == Judges::Forecasts {
        "the forecasts of `whatif`".to_owned()
    } else if rule.kinds.is_empty() {
        "every kind".to_owned()
    } else {
        names(&rule.kinds).join(", ")
    };
    let text = match &rule.page {
        Some(page) => page.clone(),
        None => format!("# {}\n\n{}\n\n{}", rule.id, rule.title, rule.description),
    };
    let mut text = format!(
        "{}\n\nSeverity: {}\nJudges: {kinds}",
        text.trim_end(),
        rule.severity
    );
    for (name, value) in rule.params.entries() {
        text += &format!("\nParameter {name}: {}", to_json(value));
    }
    text.lines()
        .try_for_each(|line| writeln!(out, "{}", one_line(line)))
}
