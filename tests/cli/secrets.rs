//! No value of a Secret reaches a report, a diff or a log.

use crate::fix::AGENT;
use crate::formats::FORMATS;
use crate::support::Project;

const MARKER: &str = "hunter2pass";

/// A DaemonSet with a finding and a fix, on one line.
const AGENT_JSON: &str = concat!(
    r#"{"apiVersion": "apps/v1", "kind": "DaemonSet", "metadata": {"name": "a"}, "spec": "#,
    r#"{"template": {"spec": {"priorityClassName": "system-node-critical"}}}}"#
);

/// All that `check` prints and writes for a file: each format, the diff, and the log of both runs.
fn all_output(project: &Project, arguments: &str) -> String {
    let to_files = FORMATS.map(|format| format!("-o {format}=out.{format}"));
    let mut output = String::new();
    for flags in [&to_files.join(" "), "--diff"] {
        let run = project.run(&format!("check -v {arguments} {flags}"));
        output += &run.stdout;
        output += &run.stderr;
    }
    for format in FORMATS {
        output += &std::fs::read_to_string(project.path(&format!("out.{format}"))).unwrap();
    }
    output
}

#[test]
fn no_line_of_a_secret_is_shown_beside_another_object() {
    let json = format!(r#"{{"apiVersion": "v1", "kind": "Secret", "data": {{"p": "{MARKER}"}}}}"#);
    let data = format!("data: {{p: {MARKER}}}");
    for text in [
        format!("{AGENT_JSON}{json}"),
        format!("{json} {AGENT_JSON}"),
        format!("{json}\n{AGENT_JSON}\n{json}\n"),
        format!("{AGENT_JSON}{}", json.trim_end_matches('}')),
        format!("---\r{AGENT_JSON}\r---\r{json}\r"),
        format!("{AGENT}---\n{data}\napiVersion: v1\nkind:\n  Secret\n"),
        format!("{AGENT}---\n{data}\napiVersion: v1\nk: &k Secret\nkind: *k\n"),
        format!("{AGENT}---\n{data}\nkind: \"\\x53ecret\"\n"),
        format!("{AGENT}---\nitems: [{{{data}}}]\napiVersion: v1\nkind: SecretList\n"),
        format!("{AGENT}---\n{data}\n\tkind: [\n"),
        format!("{AGENT}---\nsecretGenerator: [{{literals: [p={MARKER}]}}]\n"),
        format!("{AGENT}# ---\n# {data}\n# kind: Secret\n"),
        format!("{{apiVersion: v1, kind: List, items: [{AGENT_JSON}, {{kind: Secret, {data}}}]}}"),
        format!(
            "apiVersion: v1\nkind: List\nitems:\n- {AGENT_JSON}\nx: &p {MARKER}\n\
             y: {{kind: Secret, data: {{p: *p}}}}\n"
        ),
    ] {
        let output = all_output(&Project::new(&[("a.yaml", &text)]), "a.yaml");
        assert!(output.contains("daemonset-tolerations"), "{text}\n{output}");
        assert!(!output.contains(MARKER), "{text}\n{output}");
    }
}

#[test]
fn a_line_is_shown_where_the_secret_is_another_document() {
    let text = format!("{AGENT}---\n{{apiVersion: v1, kind: Secret, data: {{p: {MARKER}}}}}\n");
    let run = Project::new(&[("a.yaml", &text)]).run("check a.yaml");
    assert!(run.stdout.contains("7 |     spec:"), "{run:?}");
}

#[test]
fn a_syntax_error_quotes_nothing_of_a_secret() {
    for (value, quoted) in [("-.Inf", ".Inf"), ("@pass", "`@")] {
        let text = format!("apiVersion: v1\nkind: Secret\nstringData:\n  p: {value}\n");
        let output = all_output(&Project::new(&[("a.yaml", &text)]), "a.yaml");
        assert!(
            output.contains("a.yaml:4") && !output.contains(quoted),
            "{output}"
        );
    }
}
