//! Uses the built-in rules as build.rs compiled them, wherever that gives the same results as
//! compiling them with the user's modules.

use std::sync::LazyLock;

use super::inventory::parse;
use super::probe::Probes;
use crate::engine::builtin::{self, Chosen};
use crate::engine::options::Options;
use crate::model::{Fields, Problem, Value};
use crate::rego::{Modules, Outline, Precompiled, Source};

const ROOT: &str = "moorline";

/// Every engine of a process shares it, so a reload keeps its interpreters.
static BUILT_IN: LazyLock<Result<Precompiled, Vec<Problem>>> =
    LazyLock::new(|| Precompiled::decode(include_bytes!(concat!(env!("OUT_DIR"), "/rules.bin"))));

/// The user's modules, and the built-in rules unless those are among the modules.
pub fn parse_with_built_in(
    mut own: Vec<Source>,
    data: &Value,
    chosen: &Chosen,
    options: &Options,
    probes: Probes,
) -> Result<(Modules, Option<&'static Precompiled>), Vec<Problem>> {
    let is_plain_run = probes == Probes::None && !options.coverage;
    if is_plain_run
        && !chosen.is_empty()
        && let Some(modules) = parse_apart(&own, data)
    {
        return Ok((modules, Some(BUILT_IN.as_ref().map_err(Clone::clone)?)));
    }
    own.extend(chosen.sources(&own));
    Ok((parse(own, data)?, None))
}

/// Nothing if the modules or the data may change a built-in rule, or read one.
fn parse_apart(own: &[Source], data: &Value) -> Option<Modules> {
    let mut packages = builtin::plain_packages(own);
    if packages.any(|name| name.starts_with(ROOT)) || *data.field(ROOT) != Value::Undefined {
        return None;
    }
    let library = builtin::without_replaced(builtin::library_for(own), own);
    // A mistake is reported when they are parsed again.
    let modules = parse([own, &library].concat(), data).ok()?;
    let is_whole = modules.data_refs().all(|it| is_answered(it, &modules));
    (is_whole && !modules.call_unknown_function()).then_some(modules)
}

/// Whether a reference reads the same in these modules as it would beside the built-in rules.
fn is_answered(reference: &[Option<String>], modules: &Modules) -> bool {
    match reference {
        [Some(root), ..] if root != ROOT => true,
        [Some(_), Some(part), ..] => {
            let mut packages = modules.packages().iter();
            packages.any(|it| it.path[0] == ROOT && it.path.get(1) == Some(part))
        }
        _ => false,
    }
}
