//! The policies that are compiled into the binary.

use std::collections::{BTreeMap, BTreeSet};
use std::path::{Path, PathBuf};
use std::sync::LazyLock;

use include_dir::{Dir, File, include_dir};

use super::options::Options;
use crate::config::Config;
use crate::rego::{BUILT_IN, Source};

static POLICIES: Dir = include_dir!("$CARGO_MANIFEST_DIR/policies");

/// The page of each built-in rule, by its id.
static PAGES: LazyLock<BTreeMap<&str, &File>> = LazyLock::new(|| {
    let packs = POLICIES.get_dir("packs").into_iter().flat_map(Dir::dirs);
    let parents = POLICIES.get_dir("rules").into_iter().chain(packs);
    let pages = parents.flat_map(Dir::dirs).filter_map(|folder| {
        let page = folder.get_file(folder.path().join("README.md"))?;
        Some((folder.path().file_name()?.to_str()?, page))
    });
    pages.collect()
});

const RULES_PACKAGE: [&str; 2] = ["moorline", "rules"];
pub const CRITICALITY_PACKAGE: [&str; 2] = ["moorline", "criticality"];

const CONFTEST: &str = "package conftest

import rego.v1

file := moorline.file(null)
";

const CRITICALITY: &str = "package moorline.criticality

import rego.v1

import data.moorline.shared.critical

reason := critical.declared(input)
";

/// Which built-in rules a run has.
pub struct Chosen {
    with_rules: bool,
    pack_folders: Vec<PathBuf>,
}

impl Chosen {
    pub fn new(options: &Options, config: &Config) -> Self {
        Self {
            with_rules: options.builtin,
            pack_folders: pack_folders(options, config),
        }
    }

    pub fn is_empty(&self) -> bool {
        !self.with_rules && self.pack_folders.is_empty()
    }

    /// Whether the module of this file name is one of those rules.
    pub fn includes(&self, file: &str) -> bool {
        let path = Path::new(file.trim_start_matches(BUILT_IN));
        let mut folders = self.pack_folders.iter();
        self.with_rules && path.starts_with("rules") || folders.any(|it| path.starts_with(it))
    }

    /// What to compile beside the user's modules.
    pub fn sources(&self, own: &[Source]) -> Vec<Source> {
        let with_library = !self.is_empty() || mentions(own, "moorline");
        let mut sources = Vec::new();
        for (path, text) in modules(&POLICIES) {
            let is_rule = path.starts_with("rules") || path.starts_with("packs");
            let path = path.to_string_lossy();
            if self.includes(&path) || with_library && !is_rule {
                sources.push(Source::built_in(&path, text));
            }
        }
        sources.extend(conftest_source(own));
        without_replaced(sources, own)
    }
}

/// A package that the user brings replaces ours, so that a copied rule can be changed.
pub fn without_replaced(mut sources: Vec<Source>, own: &[Source]) -> Vec<Source> {
    let replaced: BTreeSet<&str> = plain_packages(own).collect();
    sources.retain(|source| package_of(source).is_none_or(|package| !replaced.contains(package)));
    sources
}

/// The packages of the user's modules, without those of templates.
pub fn plain_packages(own: &[Source]) -> impl Iterator<Item = &str> {
    let is_plain = |it: &&Source| it.namespace.is_none() && !it.file.starts_with(BUILT_IN);
    own.iter().filter(is_plain).filter_map(package_of)
}

fn conftest_source(own: &[Source]) -> Option<Source> {
    mentions(own, "data.conftest").then(|| Source::built_in("conftest.rego", CONFTEST))
}

/// The parts of the library that these modules may import.
pub fn library_for(own: &[Source]) -> Vec<Source> {
    let mut folders = Vec::new();
    folders.extend(mentions(own, "moorline").then_some("lib"));
    folders.extend(mentions(own, "moorline.shared").then_some("shared"));
    let folders = folders.into_iter().filter_map(|it| POLICIES.get_dir(it));
    let mut sources = Vec::new();
    for (path, text) in folders.flat_map(modules) {
        sources.push(Source::built_in(&path.to_string_lossy(), text));
    }
    sources.extend(conftest_source(own));
    sources
}

/// The module that says why a DaemonSet is critical.
pub fn criticality_source() -> Source {
    Source::built_in("criticality.rego", CRITICALITY)
}

/// The path and text of each module behind `data.moorline.lib`.
pub fn library() -> impl Iterator<Item = (&'static Path, &'static str)> {
    let modules = modules(&POLICIES).into_iter();
    modules.filter(|(path, _)| path.starts_with("lib"))
}

/// The packs that are on, and the rules of others that `--rule` or the configuration names.
fn pack_folders(options: &Options, config: &Config) -> Vec<PathBuf> {
    let named = options.rules.iter().chain(config.rules.keys());
    let mut folders: Vec<PathBuf> = named.filter_map(|id| Some(folder_of(id)?.into())).collect();
    folders.retain(|folder| options.builtin && folder.starts_with("packs"));
    let packs = config.packs.iter();
    folders.extend(packs.map(|pack| Path::new("packs").join(pack.name())));
    folders
}

/// The folder of a built-in rule, in a pack or not.
fn folder_of(id: &str) -> Option<&'static Path> {
    PAGES.get(id)?.path().parent()
}

pub fn page(id: &str) -> Option<String> {
    PAGES.get(id)?.contents_utf8().map(str::to_owned)
}

/// Whether a built-in rule has this id, even if it is not loaded.
pub fn is_builtin_id(id: &str) -> bool {
    folder_of(id).is_some()
}

/// Whether no rule of a user's can have this id. One that a later built-in rule took stays theirs.
pub fn is_reserved_id(id: &str) -> bool {
    is_builtin_id(id) && !is_later_builtin(id)
}

/// Whether a built-in rule came after the first release. A `never: *` in a case file takes in such
/// a rule only if the file names it, so that an upgrade fails no test that passed.
pub fn is_later_builtin(id: &str) -> bool {
    const FIRST_RELEASE: [&str; 25] = [
        "critical-priority",
        "daemonset-noexecute",
        "daemonset-tolerations",
        "deprecated-label",
        "ephemeral-storage-unaccounted",
        "ephemeral-storage-unavailable",
        "hook-placement",
        "invalid-placement",
        "kubelet-capacity-mismatch",
        "misplaced-field",
        "missing-class",
        "node-change-impact",
        "operand-parity",
        "ored-terms",
        "os-selector",
        "over-toleration",
        "pdb-blocks-drain",
        "quota-exceeded",
        "role-key-migration",
        "role-selected-not-tolerated",
        "role-tolerated-not-selected",
        "role-value-mismatch",
        "rollout-deadlock",
        "selects-nothing",
        "unschedulable",
    ];
    is_builtin_id(id) && !FIRST_RELEASE.contains(&id)
}

/// Whether a built-in rule reports objects that are absent. At admission each may be the next of
/// the same apply, so no configuration makes such a rule deny.
pub fn reports_absence(id: &str) -> bool {
    id.starts_with("dangling-") || id == "missing-budget"
}

/// Whether a package stands where the built-in rules do, as a user's copy of one does too.
pub fn is_rules_package(path: &[String]) -> bool {
    path.len() > RULES_PACKAGE.len() && path[..RULES_PACKAGE.len()] == RULES_PACKAGE
}

fn modules(folder: &'static Dir) -> Vec<(&'static Path, &'static str)> {
    let own = folder.files().filter(|file| is_module(file));
    let own = own.map(|file| (file.path(), file.contents_utf8().unwrap_or_default()));
    own.chain(folder.dirs().flat_map(modules)).collect()
}

fn is_module(file: &File) -> bool {
    let path = file.path().to_string_lossy();
    path.ends_with(".rego") && !path.ends_with("_test.rego")
}

fn mentions(sources: &[Source], word: &str) -> bool {
    sources.iter().any(|source| source.text.contains(word))
}

pub fn package_of(source: &Source) -> Option<&str> {
    let mut lines = source.text.lines();
    let rest = lines.find_map(|line| line.trim_start().strip_prefix("package "))?;
    rest.split_whitespace().next()
}
