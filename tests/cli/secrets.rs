//! No value of a Secret reaches a report, a diff or a log.

mod rules;
mod shapes;

use serde_json::json;

use crate::fix::AGENT;
use crate::formats::FORMATS;
use crate::server::{Server, creation};
use crate::support::Project;
use shapes::{AGENT_JSON, MARKER, Shapes, marker_in};

/// What `check` prints and logs.
fn printed(project: &Project, arguments: &str) -> String {
    let run = project.run(&format!("check -v --debug {arguments}"));
    run.stdout + &run.stderr
}

/// The report in each format, and the log.
fn reports(project: &Project, arguments: &str) -> String {
    let to_files = FORMATS.map(|format| format!("-o {format}=out.{format}"));
    let mut output = printed(project, &format!("{arguments} {}", to_files.join(" ")));
    for format in FORMATS {
        output += &std::fs::read_to_string(project.path(&format!("out.{format}"))).unwrap();
    }
    output
}

fn all_output(project: &Project, arguments: &str) -> String {
    reports(project, arguments) + &printed(project, &format!("{arguments} --diff"))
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
        assert!(
            output.contains("error[daemonset-tolerations]"),
            "{text}\n{output}"
        );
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

#[test]
fn check_shows_no_value_of_a_random_secret_whatever_rules_say() {
    let project = rules::project();
    for seed in 0..120 {
        let name = format!("seed-{seed}");
        project.write(&format!("in/{name}.yaml"), Shapes::new(seed).file(&name));
    }
    let mut output = reports(&project, "in -p policy -p combined --eval-timeout 5m");
    // A file in which a rule edits the Secret gets no diff, so the first run has no such rule.
    output += &printed(&project, "in --diff");
    for flag in ["--diff", "--fix"] {
        let rules = "-p policy --rule r4 --rule daemonset-tolerations --eval-timeout 5m";
        output += &printed(&project, &format!("in {rules} {flag}"));
    }
    for said in [
        "error[daemonset-tolerations]",
        "[r0]",
        "[r3]",
        "[constraint]",
        "[combined]",
        "rule r6",
        "saw ",
        "+++ b/",
        "did not fix r4",
    ] {
        assert!(output.contains(said), "nothing has {said}");
    }
    assert_eq!(marker_in(&output), None);
}

#[test]
fn serve_shows_no_value_of_a_random_secret_whatever_rules_say() {
    let project = rules::project();
    let server = Server::start(&mut project.command("serve --debug --no-builtin -p policy"));
    let mut answers = String::new();
    for seed in 0..40 {
        let mut shapes = Shapes::new(seed);
        let name = format!("seed-{seed}");
        let mut review = creation(&shapes.secret(&name));
        if seed % 2 == 1 {
            review["request"]["operation"] = json!("UPDATE");
            review["request"]["oldObject"] = shapes.secret(&name);
        }
        let text = review.to_string();
        answers += &server.post(text.as_str()).unwrap().1;
        // So too in what is said of a request that is cut short, or has a field of the wrong type.
        answers += &server.post(text.trim_end_matches('}')).unwrap().1;
        review["request"]["object"] = review["request"]["object"].to_string().into();
        answers += &server.post(review.to_string()).unwrap().1;
        answers.push('\n');
    }
    assert!(answers.contains("[redacted]"), "{answers}");
    assert_eq!(marker_in(&answers), None);
    assert_eq!(marker_in(&server.log()), None);
}
