//! Just below each limit the work is done, and just past it the refusal is quick and small.

use std::fs;
use std::path::Path;

use crate::measure::{Marks, moorline, watch};

const MIB: usize = 1 << 20;
const REFUSAL_SECONDS: f64 = 5.0;
const REFUSAL_MIB: f64 = 600.0;
const HEAD: &str = "apiVersion: v1\nkind: ConfigMap\nmetadata: {name: a}\n";
const RULE: &str = "package p\ndeny contains \"judged\" if {\n";

/// What is limited, a size below and one past the limit, the words of the refusal, and how to write such input.
type Case = (&'static str, [usize; 2], &'static str, fn(&Path, usize));

const CASES: &[Case] = &[
    ("file", [255, 257], "limit of 256 MiB", |folder, mib| {
        manifest(
            folder,
            &format!("---\n{HEAD}data:\n  a: {}\n", "x".repeat(MIB / 16 - 100)).repeat(16 * mib),
        )
    }),
    ("nesting", [198, 201], "nested deeper", |folder, depth| {
        manifest(
            folder,
            &format!("a: {}{}", "[".repeat(depth), "]".repeat(depth)),
        )
    }),
    ("nesting in Rego", [60, 201], "nested", |folder, depth| {
        policy(
            folder,
            &format!("count({}1{}) == 1", "[".repeat(depth), "]".repeat(depth)),
        )
    }),
    (
        "aliased values",
        [990, 1010],
        "aliases expand",
        |folder, copies| {
            manifest(
                folder,
                &format!(
                    "a: &a [{}]\nb: [{}]",
                    "1,".repeat(999),
                    "*a,".repeat(copies)
                ),
            )
        },
    ),
    (
        "aliased bytes",
        [63, 65],
        "aliases expand",
        |folder, copies| {
            manifest(
                folder,
                &format!("a: &a {}\nb: [{}]", "x".repeat(MIB), "*a,".repeat(copies)),
            )
        },
    ),
    (
        "Rego file",
        [3900, 4200],
        "limit of 4 MiB",
        |folder, kib| {
            let rules: String = (0..kib * 16)
                .map(|n| format!("r{n:07} if input.metadata.name == \"{:27}\"\n", n))
                .collect();
            policy(folder, &format!("true\n}}\n{rules}\nlast if {{ true"))
        },
    ),
    ("Rego body", [1990, 2010], "limit", |folder, count| {
        policy(folder, &"input.kind\n".repeat(count))
    }),
    (
        "bundle bytes",
        [63, 65],
        "limit of 64 MiB",
        |folder, mib| {
            bundle(
                folder,
                (0..mib).map(|n| {
                    (
                        format!("d{n}/data.json"),
                        format!("{{\"a\": \"{}\"}}", "x".repeat(MIB - 9)),
                    )
                }),
            )
        },
    ),
    ("bundle files", [9990, 10_010], "files", |folder, count| {
        bundle(
            folder,
            (0..count).map(|n| (format!("d{n}/data.json"), "{}".to_owned())),
        )
    }),
    (
        "builtin items",
        [990_000, 1_010_000],
        "limit",
        |folder, count| policy(folder, &format!("count(numbers.range(1, {count})) > 0")),
    ),
    (
        "builtin bytes",
        [31, 33],
        "limit of 32 MiB",
        |folder, mib| policy(folder, &strings(1, mib)),
    ),
    (
        "evaluation bytes",
        [15, 17],
        "limit of 256 MiB",
        |folder, count| policy(folder, &strings(count, 16)),
    ),
    (
        "evaluation time",
        [300, 100_000],
        "time",
        |folder, count| {
            policy(
                folder,
                &format!(
                    "r := numbers.range(1, {count})\nevery a in r {{ every b in r {{ a + b > 0 }} }}"
                ),
            )
        },
    ),
];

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

fn bundle(folder: &Path, files: impl Iterator<Item = (String, String)>) {
    let file = fs::File::create(folder.join("bundle.tar.gz")).unwrap();
    let mut archive = tar::Builder::new(flate2::write::GzEncoder::new(
        file,
        flate2::Compression::fast(),
    ));
    for (name, text) in files.chain([("p.rego".to_owned(), format!("{RULE}true\n}}\n"))]) {
        let mut header = tar::Header::new_gnu();
        header.set_size(text.len() as u64);
        archive
            .append_data(&mut header, name, text.as_bytes())
            .unwrap();
    }
    archive.into_inner().unwrap().finish().unwrap();
}

pub fn run(marks: &mut Marks) {
    for (name, sizes, refusal, write) in CASES {
        let [below, past] = sizes.map(|size| {
            let folder = tempfile::tempdir().unwrap();
            fs::create_dir(folder.path().join("policy")).unwrap();
            manifest(folder.path(), "");
            policy(folder.path(), "true");
            write(folder.path(), size);
            let policies = if folder.path().join("bundle.tar.gz").exists() {
                "bundle.tar.gz"
            } else {
                "policy"
            };
            let mut command = moorline();
            command
                .args([
                    "check",
                    "a.yaml",
                    "--no-builtin",
                    "-o",
                    "json",
                    "-p",
                    policies,
                ])
                .current_dir(&folder);
            watch(command.stderr(std::process::Stdio::null()))
        });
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
            past.status == 2 && cause.contains(refusal),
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
