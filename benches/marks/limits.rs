//! Just below each limit the work is done, and just past it the refusal is quick and small.

use std::fs;
use std::path::Path;

use crate::measure::{Marks, Observed, moorline, watch};

const MIB: usize = 1 << 20;
const REFUSAL_SECONDS: f64 = 5.0;
const REFUSAL_MIB: f64 = 600.0;
const HEAD: &str = "apiVersion: v1\nkind: ConfigMap\nmetadata: {name: a}\n";
const RULE: &str = "package p\ndeny contains \"judged\" if {\n";

struct Limit {
    name: &'static str,
    /// One size below the limit, and one past it.
    sizes: [usize; 2],
    /// Words of the error.
    refusal: &'static str,
    /// Writes input of a size into a folder.
    write: fn(&Path, usize),
}

const LIMITS: &[Limit] = &[
    Limit {
        name: "file",
        sizes: [255, 257],
        refusal: "limit of 256 MiB",
        write: large_file,
    },
    Limit {
        name: "nesting",
        sizes: [198, 201],
        refusal: "nested deeper",
        write: nested_yaml,
    },
    Limit {
        name: "nesting in Rego",
        sizes: [60, 201],
        refusal: "nested",
        write: nested_rego,
    },
    Limit {
        name: "aliased values",
        sizes: [990, 1010],
        refusal: "aliases expand",
        write: aliased_values,
    },
    Limit {
        name: "aliased bytes",
        sizes: [63, 65],
        refusal: "aliases expand",
        write: aliased_bytes,
    },
    Limit {
        name: "Rego file",
        sizes: [3900, 4200],
        refusal: "limit of 4 MiB",
        write: large_module,
    },
    Limit {
        name: "Rego body",
        sizes: [1990, 2010],
        refusal: "limit",
        write: long_body,
    },
    Limit {
        name: "bundle bytes",
        sizes: [63, 65],
        refusal: "limit of 64 MiB",
        write: large_bundle,
    },
    Limit {
        name: "bundle files",
        sizes: [9990, 10_010],
        refusal: "files",
        write: bundle_of_many_files,
    },
    Limit {
        name: "builtin items",
        sizes: [990_000, 1_010_000],
        refusal: "limit",
        write: long_range,
    },
    Limit {
        name: "builtin bytes",
        sizes: [31, 33],
        refusal: "limit of 32 MiB",
        write: one_large_string,
    },
    Limit {
        name: "evaluation bytes",
        // A string is held twice while it is made.
        sizes: [14, 17],
        refusal: "limit of 256 MiB",
        write: many_large_strings,
    },
    Limit {
        name: "evaluation time",
        sizes: [300, 100_000],
        refusal: "time",
        write: quadratic_rule,
    },
];

fn large_file(folder: &Path, mib: usize) {
    let document = format!("---\n{HEAD}data:\n  a: {}\n", "x".repeat(MIB / 16 - 100));
    manifest(folder, &document.repeat(16 * mib));
}

fn nested_yaml(folder: &Path, depth: usize) {
    let field = format!("a: {}{}", "[".repeat(depth), "]".repeat(depth));
    manifest(folder, &field);
}

fn nested_rego(folder: &Path, depth: usize) {
    let body = format!("count({}1{}) == 1", "[".repeat(depth), "]".repeat(depth));
    policy(folder, &body);
}

fn aliased_values(folder: &Path, copies: usize) {
    let items = "1,".repeat(999);
    let aliases = "*a,".repeat(copies);
    manifest(folder, &format!("a: &a [{items}]\nb: [{aliases}]"));
}

fn aliased_bytes(folder: &Path, copies: usize) {
    let fields = format!("a: &a {}\nb: [{}]", "x".repeat(MIB), "*a,".repeat(copies));
    manifest(folder, &fields);
}

fn large_module(folder: &Path, kib: usize) {
    let rules: String = (0..kib * 16)
        .map(|n| format!("r{n:07} if input.metadata.name == \"{n:27}\"\n"))
        .collect();
    policy(folder, &format!("true\n}}\n{rules}\nlast if {{ true"));
}

fn long_body(folder: &Path, expressions: usize) {
    policy(folder, &"input.kind\n".repeat(expressions));
}

fn large_bundle(folder: &Path, mib: usize) {
    let data = format!("{{\"a\": \"{}\"}}", "x".repeat(MIB - 9));
    bundle(folder, mib, &data);
}

fn bundle_of_many_files(folder: &Path, count: usize) {
    bundle(folder, count, "{}");
}

fn long_range(folder: &Path, count: usize) {
    policy(folder, &format!("count(numbers.range(1, {count})) > 0"));
}

fn one_large_string(folder: &Path, mib: usize) {
    policy(folder, &strings(1, mib));
}

fn many_large_strings(folder: &Path, count: usize) {
    policy(folder, &strings(count, 16));
}

fn quadratic_rule(folder: &Path, count: usize) {
    let loops = "every a in r { every b in r { a + b > 0 } }";
    policy(folder, &format!("r := numbers.range(1, {count})\n{loops}"));
}

fn manifest(folder: &Path, rest: &str) {
    fs::write(folder.join("a.yaml"), format!("{HEAD}{rest}\n")).unwrap();
}

fn policy(folder: &Path, body: &str) {
    fs::write(folder.join("policy/p.rego"), format!("{RULE}{body}\n}}\n")).unwrap();
}

/// A body that builds this many strings of this many MiB.
fn strings(count: usize, mib: usize) -> String {
    let piece = "x".repeat(1024);
    format!(
        "pieces := [\"{piece}\" | some _ in numbers.range(1, {})]\n\
         count([concat(format_int(n % 1, 10), pieces) | some n in numbers.range(1, {count})]) > 0",
        mib * 1024
    )
}

/// A bundle of the rule and `count` files that each hold `data`.
fn bundle(folder: &Path, count: usize, data: &str) {
    let file = fs::File::create(folder.join("bundle.tar.gz")).unwrap();
    let mut archive = tar::Builder::new(flate2::write::GzEncoder::new(
        file,
        flate2::Compression::fast(),
    ));
    let rule = format!("{RULE}true\n}}\n");
    let files = (0..count).map(|n| (format!("d{n}/data.json"), data));
    for (name, text) in files.chain([("p.rego".to_owned(), rule.as_str())]) {
        let mut header = tar::Header::new_gnu();
        header.set_size(text.len() as u64);
        archive
            .append_data(&mut header, name, text.as_bytes())
            .unwrap();
    }
    archive.into_inner().unwrap().finish().unwrap();
}

fn check(limit: &Limit, size: usize) -> Observed {
    let folder = tempfile::tempdir().unwrap();
    fs::create_dir(folder.path().join("policy")).unwrap();
    manifest(folder.path(), "");
    policy(folder.path(), "true");
    (limit.write)(folder.path(), size);
    let has_bundle = folder.path().join("bundle.tar.gz").exists();
    let policies = if has_bundle {
        "bundle.tar.gz"
    } else {
        "policy"
    };
    let mut command = moorline();
    command
        .args(["check", "a.yaml", "--no-builtin", "-o", "json"])
        .args(["-p", policies])
        .current_dir(&folder)
        .stderr(std::process::Stdio::null());
    watch(&mut command)
}

pub fn run(marks: &mut Marks) {
    for limit in LIMITS {
        let name = limit.name;
        let [below, past] = limit.sizes.map(|size| check(limit, size));
        assert_eq!(
            (below.status, &below.report["findings"][0]["message"]),
            (1, &"judged".into()),
            "{name}: {}",
            below.report["errors"]
        );
        let cause = past.report["errors"][0]["message"]
            .as_str()
            .unwrap_or_default();
        assert!(
            past.status == 2 && cause.contains(limit.refusal),
            "{name}: {cause}"
        );
        println!(
            "  {name}: below it {:.2} s, {:.0} MiB; past it: {cause}",
            below.seconds, below.peak_mib
        );
        marks.at_most("seconds to refuse", past.seconds, REFUSAL_SECONDS);
        marks.at_most("MiB to refuse", past.peak_mib, REFUSAL_MIB);
    }
}
