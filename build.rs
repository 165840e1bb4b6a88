//! Compiles the built-in rules, so that no run has to. A mistake in them fails the build.

// These modules are the product's own, and only their compiler is used here.
#![allow(dead_code, unused_imports)]

#[path = "src/allocator.rs"]
mod allocator;
#[path = "src/jws.rs"]
mod jws;
#[path = "src/model/mod.rs"]
mod model;
#[path = "src/rego/mod.rs"]
mod rego;
#[path = "src/yaml/mod.rs"]
mod yaml;

use std::path::Path;
use std::{env, fs};

use anyhow::Result;
use walkdir::WalkDir;

const POLICIES: &str = "policies";

fn main() -> Result<()> {
    println!("cargo::rerun-if-changed={POLICIES}");
    match rego::precompile(sources()?) {
        Ok(bytes) => fs::write(Path::new(&env::var("OUT_DIR")?).join("rules.bin"), bytes)?,
        Err(problems) => problems.iter().for_each(|it| println!("cargo::error={it}")),
    }
    Ok(())
}

fn sources() -> Result<Vec<rego::Source>> {
    let mut sources = Vec::new();
    for entry in WalkDir::new(POLICIES).sort_by_file_name() {
        let file = entry?.into_path();
        let path = file.strip_prefix(POLICIES)?.to_string_lossy();
        if path.ends_with(".rego") && !path.ends_with("_test.rego") {
            sources.push(rego::Source::built_in(&path, &fs::read_to_string(&file)?));
        }
    }
    Ok(sources)
}
