//! Keeps imports running one way between modules, as the architecture's table has them.

use std::collections::BTreeMap;
use std::path::Path;

use regex::Regex;

use crate::repository::{ROOT, files};

/// Each module's row in the architecture's table, from 0 at the top.
fn module_depths() -> BTreeMap<&'static str, usize> {
    let page = include_str!("../../docs/architecture.md");
    let (_, table) = page.split_once("| modules | job |\n|---|---|\n").unwrap();
    let first_cells = table.lines().map_while(|row| row.split('|').nth(1));
    let mut depths = BTreeMap::new();
    for (depth, cell) in first_cells.enumerate() {
        for module in cell.split('`').skip(1).step_by(2) {
            depths.insert(module, depth);
        }
    }
    depths
}

#[test]
fn imports_run_one_way() {
    let depths = module_depths();
    let import = Regex::new(r"\bcrate::(\w+)").unwrap();
    for (path, source) in files("src", "rs") {
        let inside = path.strip_prefix(Path::new(ROOT).join("src")).unwrap();
        let Some((module, _)) = inside.to_str().unwrap().split_once('/') else {
            continue;
        };
        if path.ends_with("tests.rs") {
            continue;
        }
        for used in import.captures_iter(&source) {
            assert!(
                &used[1] == module || depths[&used[1]] > depths[module],
                "{inside:?} imports {}",
                &used[1]
            );
        }
        let may_see_regorus = module == "rego" || inside == Path::new("model/value.rs");
        assert!(
            may_see_regorus || !source.contains("regorus::"),
            "{inside:?} imports regorus"
        );
    }
}
