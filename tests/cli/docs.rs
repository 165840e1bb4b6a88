//! Keeps the README and the docs true.

use std::collections::BTreeMap;
use std::fs;
use std::path::{Path, PathBuf};
use std::process::Command;

use regex::Regex;

use crate::support::{Project, Run};

const ROOT: &str = env!("CARGO_MANIFEST_DIR");

fn files(folder: &str, extension: &str) -> Vec<(PathBuf, String)> {
    let found = walkdir::WalkDir::new(Path::new(ROOT).join(folder))
        .into_iter()
        .map(|entry| entry.unwrap().into_path());
    let wanted = found.filter(|path| path.extension().is_some_and(|own| own == extension));
    wanted
        .map(|path| (path.clone(), fs::read_to_string(path).unwrap()))
        .collect()
}

fn pages() -> Vec<(PathBuf, String)> {
    [files("README.md", "md"), files("docs", "md")].concat()
}

/// Each fenced block: the text before it, its language and its content.
fn blocks(page: &str) -> Vec<(&str, &str, &str)> {
    let parts: Vec<&str> = page.split("```").collect();
    let split = parts
        .chunks_exact(2)
        .map(|pair| (pair[0].trim_end(), pair[1].split_once('\n').unwrap()));
    split
        .map(|(before, (language, content))| (before, language, content))
        .collect()
}

/// Runs a shell command with `moorline` on the PATH, and returns both of its streams as one.
fn shell(project: &Project, script: &str) -> String {
    let binary = Path::new(env!("CARGO_BIN_EXE_moorline")).parent().unwrap();
    let path = format!("{}:{}", binary.display(), std::env::var("PATH").unwrap());
    let mut command = Command::new("sh");
    command
        .args(["-c", &format!("exec 2>&1 </dev/null\n{script}")])
        .current_dir(project.path(""));
    Run::of(
        command
            .env_clear()
            .env("PATH", path)
            .env("KUBECONFIG", project.path("no-kubeconfig")),
    )
    .stdout
}

/// A block after "Save as `name`:" is a file, as is test data that the page links to. In a `console` block, a line `...` stands for any lines.
#[cfg(unix)]
#[test]
fn each_console_block_gives_the_output_that_is_shown() {
    let (file_name, mut commands) = (
        Regex::new(r"(?i)save (?:this )?as\s`([^`]+)`:$").unwrap(),
        0,
    );
    let data_file = Regex::new(r"\]\((\.\./testdata/[^)]+\.yaml)\)").unwrap();
    for (path, page) in pages() {
        let project = Project::new(&[]);
        if path.ends_with("README.md") {
            std::os::unix::fs::symlink(Path::new(ROOT).join("testdata"), project.path("testdata"))
                .unwrap();
        }
        for name in data_file.captures_iter(&page) {
            let source = path.with_file_name(&name[1]);
            project.write(
                source.file_name().unwrap().to_str().unwrap(),
                fs::read(&source).unwrap(),
            );
        }
        for (before, language, content) in blocks(&page) {
            if let Some(name) = file_name.captures(before) {
                project.write(&name[1], content);
            }
            for step in format!("\n{content}")
                .split("\n$ ")
                .skip(1)
                .filter(|_| language == "console")
            {
                let (command, shown) = step.split_once('\n').unwrap_or((step, ""));
                let line = |line| {
                    if line == "..." {
                        r"(.*\n)*".to_owned()
                    } else {
                        regex::escape(line) + r" *\n"
                    }
                };
                let expected = Regex::new(&format!(
                    "^{}$",
                    shown.lines().map(line).collect::<String>()
                ))
                .unwrap();
                let output = shell(&project, command);
                assert!(
                    expected.is_match(&output),
                    "{}: $ {command}\n{output}",
                    path.display()
                );
                commands += 1;
            }
        }
    }
    assert!(commands > 0);
}

/// Most of these need a cluster or the reader's own files, so only their arguments are tried.
#[cfg(unix)]
#[test]
fn each_other_command_is_one_that_moorline_takes() {
    let (call, project) = (
        Regex::new(r"(?m)(?:^|\| )(moorline [^|>#&\n]*)").unwrap(),
        Project::new(&[]),
    );
    let mut commands = 0;
    for (path, page) in pages() {
        for (_, _, script) in blocks(&page)
            .into_iter()
            .filter(|(_, language, _)| *language == "sh")
        {
            for command in call.captures_iter(&script.replace("\\\n", " ")) {
                let output = shell(&project, &format!("{} --help", &command[1]));
                assert!(
                    !output.starts_with("error"),
                    "{}: {}\n{output}",
                    path.display(),
                    &command[1]
                );
                commands += 1;
            }
        }
    }
    assert!(commands > 0);
}

#[test]
fn links_lead_somewhere_and_the_readme_lists_every_page() {
    let (link, readme) = (
        Regex::new(r"\]\(([^):#]+)(#[^)]*)?\)").unwrap(),
        include_str!("../../README.md"),
    );
    for (path, page) in pages() {
        for target in link.captures_iter(&page) {
            assert!(
                path.with_file_name(&target[1]).exists(),
                "{}: {}",
                path.display(),
                &target[1]
            );
        }
        let name = path.strip_prefix(ROOT).unwrap().to_str().unwrap();
        assert!(
            name == "README.md" || readme.contains(&format!("({name})")),
            "the README lacks {name}"
        );
    }
}

#[test]
fn the_table_of_rules_is_the_binarys() {
    let row = |rule: &serde_json::Value| {
        let [id, severity, title] =
            ["id", "severity", "title"].map(|key| rule[key].as_str().unwrap());
        format!("| [`{id}`](../policies/rules/{id}/README.md) | {severity} | {title} |\n")
    };
    let rows: String = Project::new(&[]).run("rules -o json").json()["rules"]
        .as_array()
        .unwrap()
        .iter()
        .map(row)
        .collect();
    assert!(
        include_str!("../../docs/rules.md").contains(&format!("---|\n{rows}\n")),
        "{rows}"
    );
}

#[test]
fn imports_run_one_way() {
    let rows = include_str!("../../docs/architecture.md")
        .split("| modules | job |\n|---|---|\n")
        .nth(1)
        .unwrap();
    let rows = rows
        .lines()
        .map_while(|row| row.split('|').nth(1))
        .enumerate();
    let depths: BTreeMap<&str, usize> = rows
        .flat_map(|(depth, row)| {
            row.split('`')
                .skip(1)
                .step_by(2)
                .map(move |name| (name, depth))
        })
        .collect();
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
