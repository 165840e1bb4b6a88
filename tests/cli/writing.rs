//! The files that a run writes: never one of its inputs, and never half of one.

use std::fs::{self, File, Permissions};
use std::os::unix::fs::{PermissionsExt, symlink};
use std::process::{Command, Stdio};

use crate::check::{CHECK, pod, project};
use crate::support::{Project, Run};

/// Runs with a limit of no bytes on the size of files, so that every write to one fails.
pub fn run_on_a_full_disk(project: &Project, arguments: &str) -> Run {
    let mut shell = Command::new("sh");
    shell
        .args(["-c", r#"trap '' XFSZ; ulimit -f 0; exec "$@""#, "sh"])
        .arg(env!("CARGO_BIN_EXE_moorline"))
        .args(arguments.split_whitespace())
        .current_dir(project.path(""))
        .stdin(Stdio::null());
    Run::of(&mut shell)
}

fn text(project: &Project, name: &str) -> String {
    fs::read_to_string(project.path(name)).unwrap()
}

fn mode(project: &Project, name: &str) -> u32 {
    let metadata = fs::metadata(project.path(name)).unwrap();
    metadata.permissions().mode() & 0o777
}

fn repository() -> Project {
    let kustomization = "patches: [{path: patch.json}]\nsecretGenerator: [{envs: [.env]}]\n";
    let project = project(&[
        ("deploy/web.yaml", &pod("web", "latest")),
        ("deploy/broken.yaml", "apiVersion: v1\nkind: [\n"),
        ("deploy/empty.yaml", ""),
        ("moorline.yaml", "version: 1\ndata: [data]\n"),
        ("data/teams.json", r#"{"teams": []}"#),
        ("policy/limits/data.yaml", "most: 3\n"),
        ("nodes/n1.yaml", "{apiVersion: v1, kind: Node}"),
        ("baseline.json", "{\n  \"version\": 1,\n  \"findings\": []}"),
        ("prod.yaml", "replicas: 3\n"),
        ("chart/Chart.yaml", "name: web\n"),
        (
            "chart/templates/_helpers.tpl",
            "{{ define \"a\" }}{{ end }}",
        ),
        ("app/kustomization.yaml", kustomization),
        ("app/patch.json", "[]"),
        ("app/.env", "a=b\n"),
        ("policy/other.rego", "package other\n"),
    ]);
    symlink("deploy/web.yaml", project.path("link.json")).unwrap();
    symlink("deploy", project.path("folder-link")).unwrap();
    fs::hard_link(project.path("deploy/web.yaml"), project.path("hard.txt")).unwrap();
    fs::hard_link(project.path("policy/other.rego"), project.path("rego.txt")).unwrap();
    project
}

#[test]
fn no_output_overwrites_an_input() {
    let project = repository();
    for (arguments, file) in [
        ("check deploy/web.yaml -o json=", "deploy/web.yaml"),
        (
            "check deploy/web.yaml -o json=",
            "./deploy/../deploy/web.yaml",
        ),
        ("check deploy/web.yaml --write-baseline=", "deploy/web.yaml"),
        (
            "check deploy/empty.yaml --write-baseline=",
            "deploy/empty.yaml",
        ),
        ("check deploy -o sarif=", "deploy/web.yaml"),
        ("check deploy -o html=", "deploy/broken.yaml"),
        ("check deploy -o json=", "link.json"),
        ("check deploy -o json=", "folder-link/web.yaml"),
        ("check deploy -o json=", "hard.txt"),
        ("check deploy -o json=", "moorline.yaml"),
        ("check deploy -o json=", "data/teams.json"),
        ("check deploy -p policy -o json=", "policy/other.rego"),
        ("check deploy -p policy -o json=", "policy/limits/data.yaml"),
        ("check deploy -p policy -o json=", "rego.txt"),
        ("check deploy -p gone -o json=", "deploy/web.yaml"),
        ("check deploy --inventory nodes -o json=", "nodes/n1.yaml"),
        (
            "check deploy --baseline baseline.json -o json=",
            "baseline.json",
        ),
        ("check chart --values prod.yaml -o json=", "prod.yaml"),
        ("check chart -o json=", "chart/templates/_helpers.tpl"),
        ("check app -o json=", "app/kustomization.yaml"),
        ("check app -o json=", "app/patch.json"),
        ("check app -o json=", "app/.env"),
        ("audit -o json=", "moorline.yaml"),
        (
            "whatif cordon n1 --inventory nodes -o json=",
            "nodes/n1.yaml",
        ),
        ("test policy -o junit=", "policy/other.rego"),
        ("snapshot ", "moorline.yaml"),
    ] {
        let before = text(&project, file);
        let run = project.run(&format!("{arguments}{file}"));
        let is_refused = run.status == 2 && run.stderr.contains("is not overwritten");
        assert!(is_refused, "{arguments}{file}: {run:?}");
        assert_eq!(text(&project, file), before, "{arguments}{file}");
    }
}

#[test]
fn a_file_that_is_no_input_is_overwritten() {
    let project = project(&[
        ("web.yaml", &pod("web", "latest")),
        ("report.json", r#"{"from": "another tool"}"#),
        ("report.txt", "apiVersion: [\n"),
    ]);
    let run = project.run(&format!("{CHECK} . -o json=report.json -o text=report.txt"));
    assert_eq!(run.status, 1, "{run:?}");
    assert!(text(&project, "report.json").contains("pinned"));
    assert!(text(&project, "report.txt").contains("pinned"));
}

#[test]
fn a_baseline_gives_way_only_to_another_baseline() {
    let project = project(&[("web.yaml", &pod("web", "latest"))]);
    let write = format!("{CHECK} web.yaml --write-baseline accepted.json");
    project.run(&write);
    let accepted = text(&project, "accepted.json");
    for saved in [accepted.replace('\n', "\r\n"), accepted.clone()] {
        project.write("accepted.json", &saved);
        let run = project.run(&format!("{CHECK} web.yaml -o json=accepted.json"));
        assert!(run.stderr.contains("this is a baseline"), "{run:?}");
        assert_eq!(text(&project, "accepted.json"), saved);
    }
    assert_eq!(project.run(&write).status, 0);
}

#[test]
fn two_outputs_never_share_a_file() {
    let project = project(&[("web.yaml", &pod("web", "latest")), ("old", "kept")]);
    symlink("new", project.path("dangling")).unwrap();
    fs::hard_link(project.path("old"), project.path("hard")).unwrap();
    for outputs in [
        "-o json=new -o sarif=policy/../new",
        "-o json=new -o sarif=dangling",
        "-o json=new --write-baseline ./new",
        "-o json=old -o sarif=hard",
    ] {
        let run = project.run(&format!("{CHECK} web.yaml {outputs}"));
        let is_refused = run.status == 2 && run.stderr.contains("two reports go to");
        assert!(is_refused, "{outputs}: {run:?}");
        assert!(!project.path("new").exists() && text(&project, "old") == "kept");
    }
    let mut command = project.command(&format!("{CHECK} web.yaml -o text -o json=log"));
    let run = Run::of(command.stdout(File::create(project.path("log")).unwrap()));
    assert!(run.stderr.contains("two reports go to"), "{run:?}");
}

#[test]
fn a_failed_write_leaves_the_old_report_and_no_draft() {
    let project = project(&[("web.yaml", &pod("web", "latest")), ("out/old", "kept")]);
    let arguments = format!("{CHECK} web.yaml -o json=out/old -o sarif=out/new -o text");
    let run = run_on_a_full_disk(&project, &arguments);
    assert!(run.status == 2 && run.stdout.contains("pinned"), "{run:?}");
    assert!(run.stderr.contains("cannot write the report to out/old"));
    assert_eq!(text(&project, "out/old"), "kept");
    assert_eq!(fs::read_dir(project.path("out")).unwrap().count(), 1);
}

#[test]
fn a_report_keeps_the_mode_and_the_links_of_its_file() {
    let project = project(&[
        ("web.yaml", &pod("web", "latest")),
        ("private", "old"),
        ("short", "old"),
        ("long", &"old".repeat(10_000)),
    ]);
    fs::set_permissions(project.path("private"), Permissions::from_mode(0o640)).unwrap();
    symlink("private", project.path("link")).unwrap();
    symlink("new", project.path("dangling")).unwrap();
    fs::hard_link(project.path("short"), project.path("short-too")).unwrap();
    fs::hard_link(project.path("long"), project.path("long-too")).unwrap();
    let outputs = "-o json -o json=link -o json=dangling -o json=short -o json=long";
    let run = project.run(&format!("{CHECK} web.yaml {outputs}"));
    for file in ["private", "new", "short-too", "long-too"] {
        assert_eq!(text(&project, file), run.stdout, "{file}");
    }
    assert!(project.path("link").is_symlink() && project.path("dangling").is_symlink());
    assert_eq!(mode(&project, "private"), 0o640);
    assert_eq!(mode(&project, "new"), mode(&project, "web.yaml"));
}

#[test]
fn a_device_or_a_pipe_is_written_to() {
    let project = project(&[("web.yaml", &pod("web", "latest")), ("log", "earlier\n")]);
    let arguments = format!("{CHECK} web.yaml -o json=/dev/stdout -o sarif=/dev/null");
    let piped = project.run(&arguments);
    assert_eq!(piped.findings(), ["web.yaml:8 pinned web"]);

    let log = File::options().append(true).open(project.path("log"));
    let run = Run::of(project.command(&arguments).stdout(log.unwrap()));
    assert_eq!(run.status, 1, "{run:?}");
    assert_eq!(text(&project, "log"), format!("earlier\n{}", piped.stdout));
}
