//! The pre-commit hook and the GitHub Action's script, run as their hosts run them.

use std::path::Path;
use std::process::Command;

use crate::support::{Project, Run};
use crate::tool;

const PLUGIN: &str = include_str!("../../testdata/incidents/2-network-plugin.yaml");

/// With the binary under test on the PATH, and none of the user's settings.
fn in_project(project: &Project, program: &str) -> Command {
    let built = Path::new(env!("CARGO_BIN_EXE_moorline"))
        .parent()
        .unwrap()
        .to_owned();
    let inherited = std::env::var_os("PATH").unwrap();
    let path =
        std::env::join_paths([built].into_iter().chain(std::env::split_paths(&inherited))).unwrap();
    let mut command = tool(program);
    command
        .env_clear()
        .env("PATH", path)
        .env("HOME", project.path(".git"))
        .current_dir(project.path(""));
    command
}

fn git(project: &Project, arguments: &str) -> Run {
    let author = ["-c", "user.name=test", "-c", "user.email=test@example.com"];
    Run::of(
        in_project(project, "git")
            .args(author)
            .args(arguments.split(' ')),
    )
}

fn read(project: &Project, name: &str) -> String {
    std::fs::read_to_string(project.path(name)).unwrap()
}

fn commit(project: &Project) -> Run {
    git(project, "add .");
    git(project, "commit -m change")
}

#[test]
fn the_hook_refuses_a_commit_only_for_a_new_finding() {
    let hooks = Project::new(&[(
        ".pre-commit-hooks.yaml",
        include_str!("../../.pre-commit-hooks.yaml"),
    )]);
    git(&hooks, "init");
    commit(&hooks);
    let hook = serde_json::json!({"id": "moorline", "args": ["--baseline", "baseline.json", "."]});
    let revision = git(&hooks, "rev-parse HEAD").stdout;
    let repo = serde_json::json!({"repo": hooks.path(""), "rev": revision.trim(), "hooks": [hook]});
    let config = serde_json::json!({"repos": [repo]});
    let project = Project::new(&[
        ("old.yaml", PLUGIN),
        (".pre-commit-config.yaml", &config.to_string()),
    ]);
    git(&project, "init");
    project.run("check . --write-baseline baseline.json");
    assert_eq!(
        Run::of(in_project(&project, "pre-commit").arg("install")).status,
        0
    );
    let run = commit(&project);
    assert!(run.status == 0 && run.stderr.contains("Passed"), "{run:?}");

    project.write("new.yaml", PLUGIN.replace("sdn", "ovs"));
    let run = commit(&project);
    assert!(
        run.status == 1 && run.stderr.contains("new.yaml:") && !run.stderr.contains("old.yaml"),
        "{run:?}"
    );
}

#[test]
fn the_action_annotates_and_gives_no_input_to_a_shell() {
    let folder = "a b;$(touch ran)";
    let project = Project::new(&[(&format!("{folder}/sdn.yaml"), PLUGIN)]);
    let mut step = in_project(&project, "bash");
    step.arg(concat!(
        env!("CARGO_MANIFEST_DIR"),
        "/.github/action/check.sh"
    ))
    .envs([
        ("RUNNER_TEMP", "."),
        ("GITHUB_STEP_SUMMARY", "summary.md"),
        ("GITHUB_OUTPUT", "outputs"),
        ("MOORLINE_PATHS", &format!("{folder}\n")),
        ("MOORLINE_BASELINE", ""),
        ("MOORLINE_FAIL_ON", "error"),
        ("MOORLINE_SARIF", "`touch ran`.sarif"),
        (
            "MOORLINE_ARGS",
            "--rule daemonset-tolerations\n-o junit=*\n",
        ),
    ]);
    let run = Run::of(&mut step);
    let commands: Vec<&str> = run
        .stdout
        .lines()
        .filter(|line| line.starts_with("::"))
        .collect();
    let [stop, resume, annotation] = commands[..] else {
        panic!("{run:?}")
    };
    assert_eq!(stop.replace("stop-commands::", "") + "::", resume);
    assert!(
        annotation.starts_with(&format!("::error file={folder}/sdn.yaml,line=")),
        "{run:?}"
    );
    assert_eq!(run.status, 1);
    assert_eq!(read(&project, "outputs"), "status=1\n");
    for report in ["summary.md", "`touch ran`.sarif", "*"] {
        assert!(read(&project, report).contains("daemonset-tolerations"));
    }
    assert!(!project.path("ran").exists());
}
