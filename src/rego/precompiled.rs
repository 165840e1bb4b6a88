//! Modules that were compiled when Moorline was built, and are only decoded when it runs.
//!
//! The bytes are written and read by the same build, so their format has no version.

use std::collections::BTreeMap;
use std::sync::Arc;

use serde::{Deserialize, Serialize};

use super::code::Code;
use super::lazy::Lazy;
use super::modules::{Outline, parse};
use super::names::result_rule;
use super::options::{Link, Source};
use super::outline::Package;
use super::program::Program;
use super::reach::Reach;
use super::reads::Root;
use crate::model::{Problem, Value};

/// A linked program, with what its modules would have told of its entries.
pub struct Precompiled {
    pub program: Arc<Program>,
    packages: Vec<Package>,
    entries: BTreeMap<Vec<String>, Entry>,
}

#[derive(Serialize, Deserialize)]
struct Stored {
    code: Code,
    packages: Vec<Package>,
    entries: BTreeMap<Vec<String>, Entry>,
}

#[derive(Serialize, Deserialize)]
struct Entry {
    index: usize,
    reach: Reach,
    reach_by_definition: Lazy<Vec<Reach>>,
}

/// Links the modules with no data. The host's table is not known at build time, so each host
/// function is declared from its calls.
#[allow(dead_code, reason = "build.rs calls it")]
pub fn precompile(sources: Vec<Source>) -> Result<Vec<u8>, Vec<Problem>> {
    let modules = parse(sources)?;
    let mut packages = modules.packages().to_vec();
    let mut paths = Vec::new();
    for package in &mut packages {
        let rules = &mut package.rules;
        rules.retain(|rule| rule.name == "skip" || result_rule(&rule.name).is_some());
        for rule in rules {
            paths.push([&package.path[..], std::slice::from_ref(&rule.name)].concat());
        }
    }
    let mut entries = BTreeMap::new();
    for (index, path) in paths.iter().enumerate() {
        let by_definition = modules.reach_by_definition(path).into_iter();
        let entry = Entry {
            index,
            reach: without_references(modules.reach(path)),
            reach_by_definition: Vec::from_iter(by_definition.map(without_references)).into(),
        };
        entries.insert(path.clone(), entry);
    }
    let link = Link {
        data: Value::new_object(),
        host_functions: modules.called_host_functions(),
        entries: paths,
        coverage: false,
        tests: false,
    };
    let stored = Stored {
        code: modules.code(link)?,
        packages,
        entries,
    };
    Ok(postcard::to_allocvec(&stored).map_err(Problem::new)?)
}

/// Drops the references into `input` and `data`. They would take longer to decode than the program,
/// and serve only to find mistakes in users' packages.
fn without_references(mut reach: Reach) -> Reach {
    reach.data_refs.clear();
    reach.reads.retain(|read| read.root != Root::Input);
    reach
}

impl Precompiled {
    pub fn decode(bytes: &[u8]) -> Result<Self, Vec<Problem>> {
        let stored: Stored = postcard::from_bytes(bytes).map_err(Problem::new)?;
        Ok(Self {
            program: Arc::new(Program::new(stored.code)?),
            packages: stored.packages,
            entries: stored.entries,
        })
    }

    /// The number by which a session evaluates the rule at this path.
    pub fn entry(&self, rule_path: &[String]) -> usize {
        self.entries[rule_path].index
    }
}

/// Only the paths of entries may be asked about. Its packages list no other rules.
impl Outline for Precompiled {
    fn packages(&self) -> &[Package] {
        &self.packages
    }

    fn reach(&self, rule_path: &[String]) -> Reach {
        self.entries[rule_path].reach.clone()
    }

    fn reach_by_definition(&self, rule_path: &[String]) -> Vec<Reach> {
        self.entries[rule_path].reach_by_definition.to_vec()
    }
}
