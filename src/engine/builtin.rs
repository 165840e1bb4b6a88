//! The policies that are compiled into the binary.

use std::collections::BTreeSet;

use include_dir::{Dir, File, include_dir};

use crate::rego::Source;

static POLICIES: Dir = include_dir!("$CARGO_MANIFEST_DIR/policies");

const CONFTEST: &str = "package conftest\n\nimport rego.v1\n\nfile := moorline.file(null)\n";

pub const RULES_PACKAGE: [&str; 2] = ["moorline", "rules"];

fn modules(folder: &'static Dir) -> Vec<&'static File<'static>> {
    let is_module = |file: &&File| {
        file.path()
            .to_str()
            .is_some_and(|path| path.ends_with(".rego") && !path.ends_with("_test.rego"))
    };
    folder
        .files()
        .filter(is_module)
        .chain(folder.dirs().flat_map(modules))
        .collect()
}

fn source(file: String, text: &str) -> Source {
    Source {
        file,
        text: text.to_owned(),
        lines_before: 0,
        namespace: None,
    }
}

fn package_of(text: &str) -> Option<&str> {
    text.lines()
        .find_map(|line| line.strip_prefix("package "))?
        .split_whitespace()
        .next()
}

/// The path and text of each module behind `data.moorline.lib`.
pub fn library() -> impl Iterator<Item = (&'static std::path::Path, &'static str)> {
    let files = modules(&POLICIES)
        .into_iter()
        .filter(|file| file.path().starts_with("lib"));
    files.map(|file| (file.path(), file.contents_utf8().unwrap_or_default()))
}

/// What to load beside the user's modules. A package that the user brings replaces ours, so a copied rule can be changed.
pub fn sources(own: &[Source], with_rules: bool) -> Vec<Source> {
    let mentions = |word: &str| own.iter().any(|source| source.text.contains(word));
    let replaced: BTreeSet<&str> = own
        .iter()
        .filter(|source| source.namespace.is_none())
        .filter_map(|source| package_of(&source.text))
        .collect();
    let with_library = with_rules || mentions("moorline");
    let wanted = modules(&POLICIES).into_iter().filter(|file| {
        if file.path().starts_with("rules") {
            with_rules
        } else {
            with_library
        }
    });
    let mut sources: Vec<Source> = wanted
        .map(|file| {
            source(
                format!("built-in:{}", file.path().display()),
                file.contents_utf8().unwrap_or_default(),
            )
        })
        .collect();
    sources.extend(
        mentions("data.conftest").then(|| source("built-in:conftest.rego".to_owned(), CONFTEST)),
    );
    sources.retain(|source| {
        package_of(&source.text).is_none_or(|package| !replaced.contains(package))
    });
    sources
}

pub fn page(id: &str) -> Option<String> {
    Some(
        POLICIES
            .get_file(format!("rules/{id}/README.md"))?
            .contents_utf8()?
            .to_owned(),
    )
}

/// Known even when the rules are not loaded, so that one configuration serves with and without `--no-builtin`.
pub fn is_builtin_id(id: &str) -> bool {
    POLICIES.contains(format!("rules/{id}/rule.rego"))
}
