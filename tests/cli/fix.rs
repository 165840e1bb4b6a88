//! `--fix` and `--diff`.

use std::fs;
use std::os::unix::fs::{PermissionsExt, symlink};
use std::process::Command;

use crate::support::{Project, Run};
use crate::writing::run_on_a_full_disk;

pub const AGENT: &str = "\
# The agent.
apiVersion: apps/v1
kind: DaemonSet
metadata: {name: agent}
spec:
  template:
    spec:
      priorityClassName: 'system-node-critical' # keep
      containers:
        - {name: agent, image: agent}
";
const BLANKET: &str = "      tolerations:\n        - operator: Exists\n";

fn text(project: &Project, name: &str) -> String {
    fs::read_to_string(project.path(name)).unwrap()
}

fn utf16(text: &str) -> Vec<u8> {
    let marked = format!("\u{feff}{text}");
    marked.encode_utf16().flat_map(u16::to_le_bytes).collect()
}

#[test]
fn a_fix_only_adds_lines_and_is_made_once() {
    let forms: [fn(&str) -> Vec<u8>; 4] = [
        |text| text.into(),
        |text| text.replace('\n', "\r\n").into(),
        |text| format!("\u{feff}{text}").into(),
        utf16,
    ];
    for saved in forms {
        let project = Project::new(&[]);
        project.write("agent.yaml", saved(AGENT));
        for announces in [true, false] {
            let run = project.run("check --fix agent.yaml");
            assert_eq!(
                (
                    run.status,
                    run.stdout.contains("fixed daemonset-tolerations")
                ),
                (0, announces),
                "{run:?}"
            );
            assert_eq!(
                fs::read(project.path("agent.yaml")).unwrap(),
                saved(&format!("{AGENT}{BLANKET}"))
            );
        }
    }
}

#[test]
fn the_mode_and_a_link_survive() {
    let project = Project::new(&[("real/agent.yaml", AGENT)]);
    fs::set_permissions(
        project.path("real/agent.yaml"),
        fs::Permissions::from_mode(0o750),
    )
    .unwrap();
    symlink("real/agent.yaml", project.path("link.yaml")).unwrap();
    assert_eq!(project.run("check --fix link.yaml").status, 0);
    assert!(
        project.path("link.yaml").is_symlink()
            && text(&project, "real/agent.yaml").ends_with(BLANKET)
    );
    assert_eq!(
        fs::metadata(project.path("real/agent.yaml"))
            .unwrap()
            .permissions()
            .mode()
            & 0o777,
        0o750
    );
}

const SECRET: &str = "{apiVersion: v1, kind: Secret, stringData: {a: hunter2}}\n";

#[test]
fn a_diff_changes_nothing_and_shows_no_secret() {
    let with_secret = format!("{AGENT}---\n{SECRET}");
    let project = Project::new(&[("agent.yaml", &with_secret)]);
    let run = project.run("check --diff agent.yaml");
    let diff = "\
--- a/agent.yaml
+++ b/agent.yaml
@@ -10,2 +10,4 @@
         - {name: agent, image: agent}
+      tolerations:
+        - operator: Exists
 ---
";
    assert_eq!((run.status, run.stdout.as_str()), (1, diff));
    assert_eq!(text(&project, "agent.yaml"), with_secret);
}

#[test]
fn a_diff_that_cannot_keep_clear_of_a_secret_is_left_out_and_named() {
    let project = Project::new(&[("agent.yaml", &format!("{AGENT}--- {SECRET}"))]);
    let run = project.run("check --diff agent.yaml");
    assert_eq!((run.status, run.stdout.as_str()), (1, ""));
    let note = "agent.yaml: its fixes are left out of the diff";
    assert!(run.stderr.contains(note), "{run:?}");
}

#[test]
fn git_applies_a_diff_and_gets_what_fix_writes() {
    let marked = "\u{feff}apiVersion: v1\nkind: Pod\n\
                  spec: {nodeSelector: {beta.kubernetes.io/os: linux}}\n";
    let files = [
        ("\x1b[2J\n\u{202e}.yaml", AGENT),
        ("a \"b\\.yaml", AGENT),
        ("é.yaml", AGENT.trim_end()),
        ("crlf.yaml", &AGENT.replace('\n', "\r\n")),
        ("marked.yaml", marked),
        ("secret.yaml", &format!("{AGENT}---\n{SECRET}")),
    ];
    let patched = Project::new(&files);
    let run = patched.run("check --diff .");
    let printed = format!("{}{}", run.stdout, run.stderr);
    assert!(!printed.contains(['\x1b', '\u{202e}']), "{run:?}");
    patched.write("fixes.patch", &run.stdout);
    let mut git = Command::new("git");
    git.args(["apply", "fixes.patch"]);
    let applied = Run::of(git.current_dir(patched.path("")));
    assert_eq!(applied.status, 0, "{applied:?}\n{}", run.stdout);

    let fixed = Project::new(&files);
    fixed.run("check --fix .");
    for (name, before) in files {
        assert_ne!(text(&fixed, name), before, "{name:?}");
        assert_eq!(text(&patched, name), text(&fixed, name), "{name:?}");
    }
}

#[test]
fn a_fix_that_cannot_be_saved_leaves_the_file_and_its_finding() {
    let project = Project::new(&[("agent.yaml", AGENT)]);
    let run = run_on_a_full_disk(&project, "check --fix agent.yaml -o json");
    assert_eq!(run.status, 2);
    assert_eq!(run.findings(), ["agent.yaml:7 daemonset-tolerations agent"]);
    assert!(run.errors()[0].starts_with("agent.yaml cannot be fixed"));
    assert!(!run.stdout.contains(": fixed"), "{run:?}");
    assert_eq!(text(&project, "agent.yaml"), AGENT);
}

#[test]
fn one_fix_can_lead_to_the_next() {
    let misplaced = "  nodeSelector:\n    beta.kubernetes.io/os: linux # only\n";
    let deployment = "apiVersion: apps/v1\nkind: Deployment\nmetadata: {name: web}\nspec:\n";
    let template = "  template:\n    spec:\n      containers: [{name: web}]\n";
    let project = Project::new(&[("web.yaml", &format!("{deployment}{misplaced}{template}"))]);
    assert!(
        project
            .run("check --fix web.yaml -o json")
            .findings()
            .is_empty()
    );
    let moved = "      nodeSelector:\n        kubernetes.io/os: linux # only\n";
    assert_eq!(
        text(&project, "web.yaml"),
        format!("{deployment}{template}{moved}")
    );
}

#[test]
fn a_choice_is_not_made_for_the_user() {
    let pod = "{apiVersion: v1, kind: Pod, \
               spec: {tolerations: [{key: node-role.kubernetes.io/infra, operator: Exists}]}}";
    let project = Project::new(&[("pod.yaml", pod)]);
    let run = project.run("check --fix pod.yaml -o json --rule role-tolerated-not-selected");
    assert_eq!(
        run.json()["findings"][0]["choices"]
            .as_array()
            .map(Vec::len),
        Some(2),
        "{run:?}"
    );
    assert_eq!(text(&project, "pod.yaml"), pod);
}

#[test]
fn what_is_left_alone_says_why() {
    let shared = format!(
        "{}  other: *pod\n",
        AGENT.replace("    spec:\n", "    spec: &pod\n")
    );
    for (content, reason) in [
        (shared, "YAML anchor"),
        (
            format!("# Code generated by make. DO NOT EDIT.\n{AGENT}"),
            "generated",
        ),
    ] {
        let project = Project::new(&[("agent.yaml", &content)]);
        let run = project.run("check --fix agent.yaml");
        assert!(
            run.status == 1 && run.stdout.contains("did not fix") && run.stdout.contains(reason),
            "{run:?}"
        );
        assert_eq!(text(&project, "agent.yaml"), content);
    }
    assert!(
        Project::new(&[])
            .pipe(AGENT, "check --fix -")
            .stdout
            .contains("piped in or rendered")
    );
}

#[test]
fn a_custom_fix_that_cures_nothing_is_made_once() {
    let policy = r#"package main
deny contains {"msg": "m", "fix": [{"op": "append", "path": ["list"], "value": "x"}]}
"#;
    let project = Project::new(&[
        ("p.rego", policy),
        ("c.yaml", "apiVersion: v1\nkind: ConfigMap\n"),
    ]);
    for _ in 0..2 {
        assert_eq!(project.run("check --fix -p p.rego c.yaml").status, 1);
        assert_eq!(
            text(&project, "c.yaml"),
            "apiVersion: v1\nkind: ConfigMap\nlist:\n- x\n"
        );
    }
}
