//! Keeps the README and the docs true.

use std::fs;
use std::path::{Path, PathBuf};
use std::process::Command;

use regex::Regex;

use crate::repository::{ROOT, files};
use crate::support::{Project, Run};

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
            .env("IMAGE", "moorline:1")
            .env("KUBECONFIG", project.path("no-kubeconfig")),
    )
    .stdout
}

/// A folder with the test data that the page refers to.
#[cfg(unix)]
fn project_for(path: &Path, page: &str) -> Project {
    let project = Project::new(&[]);
    if path.ends_with("README.md") {
        let testdata = Path::new(ROOT).join("testdata");
        std::os::unix::fs::symlink(testdata, project.path("testdata")).unwrap();
    }
    let data_link = Regex::new(r"\]\((\.\./testdata/[^)]+\.yaml)\)").unwrap();
    for link in data_link.captures_iter(page) {
        let source = path.with_file_name(&link[1]);
        let name = source.file_name().unwrap().to_str().unwrap();
        project.write(name, fs::read(&source).unwrap());
    }
    project
}

/// Matches the output that a `console` block shows, in which a line `...` stands for any lines.
fn output_pattern(shown: &str) -> Regex {
    let mut pattern = String::new();
    for line in shown.lines() {
        match line {
            "..." => pattern += r"(.*\n)*",
            _ => pattern += &format!(r"{} *\n", regex::escape(line)),
        }
    }
    Regex::new(&format!("^{pattern}$")).unwrap()
}

/// A block after "Save as `name`:" is written to that file first.
#[cfg(unix)]
#[test]
fn each_console_block_gives_the_output_that_is_shown() {
    let save_as = Regex::new(r"(?i)save (?:this )?as\s`([^`]+)`:$").unwrap();
    let mut commands = 0;
    for (path, page) in pages() {
        let project = project_for(&path, &page);
        for (before, language, content) in blocks(&page) {
            if let Some(name) = save_as.captures(before) {
                project.write(&name[1], content);
            }
            if language != "console" {
                continue;
            }
            for step in format!("\n{content}").split("\n$ ").skip(1) {
                let (command, shown) = step.split_once('\n').unwrap_or((step, ""));
                let output = shell(&project, command);
                assert!(
                    output_pattern(shown).is_match(&output),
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
    let call = Regex::new(r"(?m)(?:^|\| )(moorline [^|>#&\n]*)").unwrap();
    let project = Project::new(&[]);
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
    let link = Regex::new(r"\]\(([^):#]+)(#[^)]*)?\)").unwrap();
    let readme = include_str!("../../README.md");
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
    let listing = Project::new(&[]).run("rules -o json").json();
    let mut rows = String::new();
    for rule in listing["rules"].as_array().unwrap() {
        let [id, severity, title] =
            ["id", "severity", "title"].map(|key| rule[key].as_str().unwrap());
        rows += &format!("| [`{id}`](../policies/rules/{id}/README.md) | {severity} | {title} |\n");
    }
    assert!(
        include_str!("../../docs/rules.md").contains(&format!("---|\n{rows}\n")),
        "{rows}"
    );
}
