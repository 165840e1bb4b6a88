//! Keeps imports running one way: between modules as the architecture's table has them, and between
//! files.

use std::collections::{BTreeMap, BTreeSet};
use std::path::Path;
use std::sync::LazyLock;

use regex::{Captures, Regex};

use crate::repository::{ROOT, files};

static COMMENT_OR_STRING: LazyLock<Regex> = LazyLock::new(|| {
    Regex::new(r##"//.*|(?s:r#".*?"#)|\br"[^"]*"|'\\?"'|(?s:"(?:[^"\\]|\\.)*")"##).unwrap()
});
static USE: LazyLock<Regex> =
    LazyLock::new(|| Regex::new(r"(\bpub(?:\([^)]*\))? )?\buse ([^;<]+);").unwrap());
static INNERMOST_GROUP: LazyLock<Regex> =
    LazyLock::new(|| Regex::new(r"([\w:]*)\{([^{}]*)\}").unwrap());
static PATH: LazyLock<Regex> = LazyLock::new(|| Regex::new(r"\w+(?:::\w+)+").unwrap());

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

#[test]
fn no_files_import_each_other() {
    let mut sources = BTreeMap::new();
    for (path, source) in files("src", "rs") {
        let inside = path.strip_prefix(Path::new(ROOT).join("src")).unwrap();
        let name = inside
            .with_extension("")
            .to_str()
            .unwrap()
            .replace('/', "::");
        if !name.contains("tests") {
            let module = format!("crate::{name}");
            let module = module.trim_end_matches("::mod").trim_end_matches("::lib");
            sources.insert(module.to_owned(), source);
        }
    }
    let imports = Imports::of(&sources);
    assert!(
        imports
            .of_module("crate::engine::pipeline")
            .contains("crate::model::identity")
    );
    assert_eq!(imports.modules_in_cycles(), [""; 0]);
}

#[test]
fn a_cycle_is_found_through_a_re_export_and_not_through_tests() {
    let sources = [
        (
            "crate::m",
            "mod a; mod b; mod c; pub use a::A; pub(crate) use b::{B as Bee, Other};",
        ),
        ("crate::m::a", "use super::{c::{self, C}, Bee};"),
        ("crate::m::b", "fn f() -> crate::m::A {}"),
        (
            "crate::m::c",
            "// crate::m::A\n#[cfg(test)]\nmod tests { use crate::m::A; }",
        ),
    ];
    let sources = sources.map(|(module, source)| (module.to_owned(), source.to_owned()));
    let imports = Imports::of(&sources.into());
    assert_eq!(imports.modules_in_cycles(), ["crate::m::a", "crate::m::b"]);
}

/// What each file's module uses. All paths start with `crate`.
#[derive(Default)]
struct Imports {
    used: BTreeMap<String, Vec<String>>,
    /// From the path that a `pub use` makes to the one that it stands for.
    re_exports: BTreeMap<String, String>,
}

impl Imports {
    fn of(sources: &BTreeMap<String, String>) -> Self {
        let mut imports = Self::default();
        for (module, source) in sources {
            let outside_tests = source.split("#[cfg(test)]\nmod tests {").next().unwrap();
            imports.add(module, &COMMENT_OR_STRING.replace_all(outside_tests, ""));
        }
        imports
    }

    fn add(&mut self, module: &str, code: &str) {
        let mut used = Vec::new();
        for statement in USE.captures_iter(code) {
            for item in without_groups(&statement[2]).split(',').map(str::trim) {
                let path = absolute(module, item.split(" as ").next().unwrap());
                if statement.get(1).is_some() {
                    let name = item.rsplit([' ', ':']).next().unwrap();
                    self.re_exports.insert(format!("{module}::{name}"), path);
                } else {
                    used.push(path);
                }
            }
        }
        for path in PATH.find_iter(&USE.replace_all(code, "")) {
            used.push(absolute(module, path.as_str()));
        }
        self.used.insert(module.to_owned(), used);
    }

    /// The module whose file defines what the path names.
    fn home(&self, path: &str) -> &str {
        if let Some((module, _)) = self.used.get_key_value(path) {
            return module;
        }
        match (self.re_exports.get(path), path.rsplit_once("::")) {
            (Some(original), _) => self.home(original),
            (None, Some((parent, _))) => self.home(parent),
            (None, None) => "crate",
        }
    }

    fn of_module(&self, module: &str) -> BTreeSet<&str> {
        let homes = self.used[module].iter().map(|path| self.home(path));
        homes.filter(|home| *home != module).collect()
    }

    fn modules_in_cycles(&self) -> Vec<&str> {
        let modules = self.used.keys().map(String::as_str);
        let graph: BTreeMap<_, _> = modules
            .clone()
            .map(|own| (own, self.of_module(own)))
            .collect();
        modules
            .filter(|module| leads_back(&graph, module))
            .collect()
    }
}

fn leads_back(graph: &BTreeMap<&str, BTreeSet<&str>>, start: &str) -> bool {
    let mut reached = BTreeSet::new();
    let mut pending = vec![start];
    while let Some(module) = pending.pop() {
        pending.extend(graph[module].iter().filter(|next| reached.insert(**next)));
    }
    reached.contains(start)
}

/// `a::{b, c}` becomes `a::b,a::c`.
fn without_groups(tree: &str) -> String {
    let mut tree = tree.to_owned();
    while tree.contains('{') {
        tree = INNERMOST_GROUP.replace_all(&tree, spell_out).into_owned();
    }
    tree
}

fn spell_out(group: &Captures) -> String {
    let items = group[2]
        .split(',')
        .map(str::trim)
        .filter(|item| !item.is_empty());
    let paths: Vec<String> = items.map(|item| format!("{}{item}", &group[1])).collect();
    paths.join(",")
}

/// Another crate's path ends up below the module, and so counts as the module's own.
fn absolute(module: &str, path: &str) -> String {
    let mut steps: Vec<&str> = module.split("::").collect();
    for step in path.split("::") {
        match step {
            "crate" => steps.truncate(1),
            "super" => steps.truncate(steps.len() - 1),
            "self" => {}
            name => steps.push(name),
        }
    }
    steps.join("::")
}
