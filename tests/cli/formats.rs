//! Each format, read back as its consumer reads it.

use std::collections::HashSet;

use pulldown_cmark::{Event, Options, Parser, Tag};
use serde_json::{Value, json};

use crate::support::{Project, Run};

pub const FORMATS: [&str; 9] = [
    "text",
    "json",
    "sarif",
    "github",
    "gitlab",
    "junit",
    "markdown",
    "policy-report",
    "html",
];

const CNI: &str = "\
apiVersion: apps/v1
kind: DaemonSet
metadata: {name: cni, namespace: kube-system}
spec:
  template:
    spec:
      priorityClassName: system-node-critical
      tolerations: []
      containers: [{name: cni, image: cni}]
";
const CLEAN: &str = "apiVersion: v1\nkind: ConfigMap\nmetadata: {name: settings}\n";

/// Quotes each object's name, and has no metadata.
const ECHO: &str = r#"package echo

deny contains sprintf("saw %s", [input.metadata.name]) if input.kind == "ConfigMap"
"#;
const HOSTILE: &str = concat!(
    "a\n::error::x\r%0A<script>alert(1)</script>]]>|",
    "\x1b[2J[l](https://example.com)`{0}&amp;\u{202e}\0"
);
const HOSTILE_SHOWN: &str = concat!(
    r"a\n::error::x\r%0A<script>alert(1)</script>]]>|",
    r"\u{1b}[2J[l](https://example.com)`{0}&amp;\u{202e}\u{0}"
);

fn check(files: &[(&str, &str)], arguments: &str) -> Run {
    Project::new(files).run(&format!("check . {arguments}"))
}

fn hostile(format: &str) -> String {
    let metadata = json!({"name": HOSTILE, "namespace": "<b>"});
    let object = json!({"apiVersion": "v1", "kind": "ConfigMap", "metadata": metadata}).to_string();
    let run = check(
        &[("a b,c:%.json", &object), ("p/echo.rego", ECHO)],
        &format!("-p p -o {format}"),
    );
    assert_eq!(run.status, 1, "{run:?}");
    assert!(
        !run.stdout
            .contains(|c: char| c.is_control() && c != '\n' || c == '\u{202e}'),
        "{run:?}"
    );
    run.stdout
}

fn config_maps(number: usize) -> String {
    (0..number)
        .map(|index| {
            format!(
                "---\n{}",
                CLEAN.replace("settings", &format!("c{index:0>200}"))
            )
        })
        .collect()
}

/// Moorline reads YAML as kubectl does, and this rule prints what it read.
fn objects(yaml: &str) -> Vec<Value> {
    let rule = "package dump\n\nwarn contains json.marshal(input) if true\n";
    let report = check(
        &[("in.yaml", yaml), ("p/dump.rego", rule)],
        "--no-builtin -p p -o json",
    )
    .json();
    let findings = report["findings"].as_array().unwrap().iter();
    findings
        .map(|finding| serde_json::from_str(finding["message"].as_str().unwrap()).unwrap())
        .collect()
}

#[test]
fn a_run_error_is_in_every_format() {
    for format in FORMATS {
        let run = check(
            &[("cni.yaml", CNI), ("bad.yaml", "apiVersion: v1\nkind: [\n")],
            &format!("-o {format}"),
        );
        assert!(
            run.status == 2 && run.stdout.contains("bad.yaml") && run.stdout.contains("cni.yaml"),
            "{run:?}"
        );
        let run = check(&[], &format!("-o {format}"));
        assert!(
            run.status == 2 && run.stdout.contains("no Kubernetes objects were found"),
            "{run:?}"
        );
    }
}

#[test]
fn a_rendered_finding_names_its_template_and_field() {
    let rendered = format!("---\n# Source: net/templates/cni.yaml\n{CNI}");
    for format in FORMATS.into_iter().filter(|format| *format != "json") {
        let run = Project::new(&[]).pipe(&rendered, &format!("check - -o {format}"));
        assert!(run.stdout.contains("net/templates/cni.yaml"), "{run:?}");
        assert!(
            run.stdout.contains("spec.template.spec.tolerations"),
            "{run:?}"
        );
        assert!(
            !run.stdout.contains("line=") && !run.stdout.contains("cni.yaml:"),
            "{run:?}"
        );
    }
}

#[test]
fn sarif_has_rules_regions_and_fingerprints() {
    let project = Project::new(&[("deploy/cni.yaml", CNI)]);
    let absolute = project.path("deploy").canonicalize().unwrap();
    let run = &Run::of(project.command("check -o sarif").arg(absolute)).json()["runs"][0];
    let result = &run["results"][0];
    let region = json!({"startLine": 8, "startColumn": 7, "endLine": 8, "endColumn": 22});
    let place = json!({"artifactLocation": {"uri": "deploy/cni.yaml"}, "region": region});
    assert_eq!(result["locations"][0]["physicalLocation"], place);
    let fingerprint = &project.run("check . -o json").json()["findings"][0]["fingerprint"];
    assert_eq!(&result["partialFingerprints"]["moorline/v1"], fingerprint);
    let rule = &run["tool"]["driver"]["rules"][result["ruleIndex"].as_u64().unwrap() as usize];
    assert_eq!(
        (&rule["id"], &result["level"]),
        (&json!("daemonset-tolerations"), &json!("error"))
    );
    assert!(
        rule["help"]["markdown"]
            .as_str()
            .unwrap()
            .contains("## Prefer")
    );
}

#[test]
fn sarif_gives_a_finding_without_a_line_the_start_of_its_file() {
    let rendered = format!("---\n# Source: net/templates/cni.yaml\n{CNI}");
    let log = Project::new(&[]).pipe(&rendered, "check - -o sarif").json();
    assert_eq!(
        log["runs"][0]["results"][0]["locations"][0]["physicalLocation"]["region"],
        json!({"startLine": 1, "startColumn": 1, "endLine": 1, "endColumn": 2})
    );
}

#[test]
fn sarif_keeps_the_most_severe_results_that_github_takes() {
    let policy = r#"package many
warn contains sprintf("w%d", [n]) if some n in numbers.range(1, 25000)
deny contains sprintf("z%d", [n]) if some n in numbers.range(1, 7)
"#;
    let run = check(
        &[("a.yaml", CLEAN), ("p/many.rego", policy)],
        "--no-builtin -p p --eval-timeout 5m -o sarif",
    );
    let log = run.json();
    let results = log["runs"][0]["results"].as_array().unwrap();
    let errors = results.iter().filter(|result| result["level"] == "error");
    assert_eq!((run.status, results.len(), errors.count()), (1, 25_000, 7));

    let note = "leaves out the 7 least severe of 25007 results";
    let notification = &log["runs"][0]["invocations"][0]["toolExecutionNotifications"][0];
    assert!(notification.to_string().contains(note), "{notification}");
    assert!(run.stderr.contains(note), "{}", run.stderr);
}

#[test]
fn sarif_tells_clean_from_suppressed_from_broken() {
    let run = &check(&[("a.yaml", CLEAN)], "-o sarif").json()["runs"][0];
    assert_eq!(
        (
            &run["results"],
            &run["invocations"][0]["executionSuccessful"]
        ),
        (&json!([]), &json!(true))
    );
    let run = &check(&[("a.yaml", CNI)], "--write-baseline b.json -o sarif").json()["runs"][0];
    assert_eq!(
        run["results"][0]["suppressions"][0]["justification"],
        "baseline: accepted in b.json"
    );
    assert_eq!(
        check(&[], "-o sarif").json()["runs"][0]["invocations"][0]["executionSuccessful"],
        false
    );
}

#[test]
fn sarif_keeps_hostile_text_out_of_links_and_placeholders() {
    let run = &serde_json::from_str::<Value>(&hostile("sarif")).unwrap()["runs"][0];
    let result = &run["results"][0];
    assert_eq!(
        result["locations"][0]["physicalLocation"]["artifactLocation"]["uri"],
        "a%20b%2Cc%3A%25.json"
    );
    assert!(
        result["message"]["text"]
            .as_str()
            .unwrap()
            .contains(r"\[l\](https://example.com)`{{0}}")
    );
    let rule = &run["tool"]["driver"]["rules"][result["ruleIndex"].as_u64().unwrap() as usize];
    assert_eq!(
        (&rule["shortDescription"]["text"], &rule["help"]["text"]),
        (&json!("echo"), &json!("echo"))
    );
}

#[test]
fn github_annotates_the_line_with_the_remedy() {
    let run = check(&[("cni.yaml", CNI)], "-o github");
    let line = run.stdout.lines().next().unwrap();
    assert!(
        line.starts_with(
            "::error file=cni.yaml,line=8,col=7,title=daemonset-tolerations::DaemonSet"
        ),
        "{line}"
    );
    assert!(line.ends_with("%0A    - operator: Exists"), "{line}");
}

#[test]
fn github_gets_one_command_for_a_hostile_finding() {
    let output = hostile("github");
    let [command, verdict] = output.lines().collect::<Vec<_>>()[..] else {
        panic!("{output}")
    };
    let (properties, data) = command[2..].split_once("::").unwrap();
    assert_eq!(
        properties,
        "error file=a b%2Cc%3A%25.json,line=1,col=1,title=echo"
    );
    assert!(
        data.replace("%0A", "\n")
            .replace("%25", "%")
            .ends_with(&format!("saw {HOSTILE_SHOWN}")),
        "{data}"
    );
    assert!(verdict.starts_with("Checked 1 object"));
}

#[test]
fn github_says_when_annotations_will_be_dropped() {
    let run = check(
        &[("a.yaml", &config_maps(11)), ("p/echo.rego", ECHO)],
        "-p p -o github",
    );
    assert!(
        run.stdout
            .contains("::notice title=Moorline::GitHub annotates 10 of 11 errors."),
        "{run:?}"
    );
}

/// The issues of two files with a finding each, where `first` comes before that in one of them.
fn gitlab_issues(first: &str) -> Value {
    let a = format!("{first}---\n{CNI}");
    check(&[("a.yaml", &a), ("b.yaml", CNI)], "-o gitlab").json()
}

fn fingerprints(issues: &Value) -> HashSet<&Value> {
    let issues = issues.as_array().unwrap().iter();
    issues.map(|issue| &issue["fingerprint"]).collect()
}

#[test]
fn gitlab_fingerprints_are_distinct_and_outlast_a_moved_line() {
    let before = gitlab_issues(CNI);
    assert_eq!(
        before[0]["location"],
        json!({"path": "a.yaml", "lines": {"begin": 8}})
    );
    assert_eq!(
        (&before[0]["check_name"], &before[0]["severity"]),
        (&json!("daemonset-tolerations"), &json!("major"))
    );
    assert_eq!(fingerprints(&before).len(), 3);
    let after = gitlab_issues(&format!("# moved\n{CNI}"));
    assert_eq!(fingerprints(&before), fingerprints(&after));
    assert_eq!(check(&[("a.yaml", CLEAN)], "-o gitlab").json(), json!([]));
    let issues: Value = serde_json::from_str(&hostile("gitlab")).unwrap();
    assert!(
        issues[0]["description"]
            .as_str()
            .unwrap()
            .ends_with(HOSTILE_SHOWN)
    );
}

/// The names of a rule's test cases.
fn cases<'a>(xml: &'a roxmltree::Document, rule: &str) -> Vec<&'a str> {
    xml.descendants()
        .filter(|node| node.attribute("classname") == Some(&format!("moorline.{rule}")))
        .map(|case| case.attribute("name").unwrap())
        .collect()
}

#[test]
fn junit_has_a_case_for_each_finding_error_and_quiet_rule() {
    let run = check(
        &[
            ("cni.yaml", &format!("{CNI}---\n{CNI}")),
            ("bad.yaml", "apiVersion: [\n"),
        ],
        "-o junit",
    );
    let xml = roxmltree::Document::parse(&run.stdout).unwrap();
    assert_eq!(
        ["failures", "errors"].map(|name| xml.root_element().attribute(name)),
        [Some("2"), Some("1")]
    );
    let name = "DaemonSet kube-system/cni in cni.yaml";
    assert_eq!(
        cases(&xml, "daemonset-tolerations"),
        [name, &format!("{name} (2)")]
    );
    assert_eq!(
        (cases(&xml, "misplaced-field"), cases(&xml, "unschedulable")),
        (vec!["no findings"], vec!["not run"])
    );
}

#[test]
fn junit_keeps_hostile_text() {
    let output = hostile("junit");
    let xml = roxmltree::Document::parse(&output).unwrap();
    let failure = xml
        .descendants()
        .find(|node| node.has_tag_name("failure"))
        .unwrap();
    assert_eq!(
        failure.attribute("message").unwrap(),
        format!("saw {HOSTILE_SHOWN}")
    );
    assert!(
        failure.text().unwrap().ends_with(HOSTILE_SHOWN) && failure.first_element_child().is_none()
    );
}

#[test]
fn markdown_keeps_hostile_text_in_code() {
    let output = hostile("markdown");
    let mut code = Vec::new();
    for event in Parser::new_ext(&output, Options::all()) {
        match event {
            Event::Code(text) => code.push(text.to_string()),
            Event::InlineHtml(tag) => assert_eq!(&*tag, "<br>"),
            Event::Start(Tag::Link { .. } | Tag::Image { .. } | Tag::Table(_)) => {
                panic!("{output}")
            }
            _ => {}
        }
    }
    assert!(code.iter().any(|text| text == HOSTILE_SHOWN), "{output}");
}

#[test]
fn markdown_fits_a_comment_or_a_job_summary_and_counts_the_rest() {
    let project = Project::new(&[("a.yaml", &config_maps(2_500)), ("p/echo.rego", ECHO)]);
    for (flag, limit) in [("", 65_536), ("--verbose", 1 << 20)] {
        let text = project
            .run(&format!("check . -p p --no-builtin -o markdown {flag}"))
            .stdout;
        let shown = text.matches("\n- `echo`").count();
        assert!(
            (limit * 9 / 10..limit).contains(&text.len()),
            "{}",
            text.len()
        );
        assert!(text.contains(&format!("\n{} more items did not fit", 2_500 - shown)));
    }
}

#[test]
fn policy_reports_go_by_namespace() {
    let reports = objects(
        &check(
            &[("cni.yaml", CNI), ("bad.yaml", "apiVersion: [\n")],
            "-o policy-report",
        )
        .stdout,
    );
    let [cluster, namespaced] = &reports[..] else {
        panic!("{reports:?}")
    };
    assert_eq!(
        (&cluster["kind"], &cluster["summary"]["error"]),
        (&json!("ClusterPolicyReport"), &json!(1))
    );
    assert_eq!(namespaced["metadata"]["namespace"], "kube-system");
    assert_eq!(
        namespaced["summary"],
        json!({"pass": 0, "fail": 1, "warn": 0, "error": 0, "skip": 0})
    );
    assert_eq!(namespaced["results"][0]["resources"][0]["name"], "cni");

    let [cluster] = &objects(&hostile("policy-report"))[..] else {
        panic!("a report in a namespace that cannot be")
    };
    assert_eq!(cluster["results"][0]["resources"][0]["name"], HOSTILE_SHOWN);
}

#[test]
fn a_long_policy_report_is_split_and_loses_nothing() {
    let run = check(
        &[("a.yaml", &config_maps(700)), ("p/echo.rego", ECHO)],
        "-p p --no-builtin -o policy-report",
    );
    let mut names = HashSet::new();
    for document in run.stdout.split("---\n").skip(2) {
        assert!(document.len() < 256 << 10 && document.contains("  namespace: default\n"));
        assert!(
            names.insert(
                document
                    .lines()
                    .find(|line| line.starts_with("  name: "))
                    .unwrap()
            )
        );
    }
    assert_eq!(
        (names.len(), run.stdout.matches("result: fail").count()),
        (3, 700)
    );
}

#[test]
fn one_run_writes_several_formats_but_never_two_to_one_place() {
    let project = Project::new(&[("cni.yaml", CNI)]);
    let to_files = FORMATS
        .map(|format| format!("-o {format}=report-{format}.yaml"))
        .join(" ");
    // The second run meets the reports of the first, and must not judge them.
    for _ in 0..2 {
        let run = project.run(&format!("check . -o text -o github {to_files}"));
        assert!(
            run.status == 1
                && run.stdout.contains("::error ")
                && run.stdout.contains("1 object in"),
            "{run:?}"
        );
    }
    for format in FORMATS {
        let report =
            std::fs::read_to_string(project.path(&format!("report-{format}.yaml"))).unwrap();
        assert!(report.contains("daemonset-tolerations"), "{report}");
    }
    for outputs in ["-o json -o sarif", "-o json=a -o sarif=a"] {
        let run = project.run(&format!("check cni.yaml {outputs}"));
        assert!(
            run.status == 2 && run.stderr.contains("two reports go to"),
            "{run:?}"
        );
    }
}

#[test]
fn hostile_text_cannot_steer_a_terminal_or_end_a_script() {
    assert!(hostile("text").contains(HOSTILE_SHOWN));
    let page = hostile("html");
    assert_eq!(
        (
            page.matches("<script").count(),
            page.matches("</script").count()
        ),
        (2, 2)
    );
    assert_eq!(
        page_data(&page)["findings"][0]["message"],
        format!("saw {HOSTILE_SHOWN}")
    );
}

fn page_data(page: &str) -> Value {
    let (_, rest) = page.split_once(r#"id="data">"#).unwrap();
    serde_json::from_str(rest.split_once("</script>").unwrap().0).unwrap()
}

#[test]
fn the_picture_is_drawn_whichever_rules_run() {
    let config = "\
version: 1
pools:
- name: gpu
  taints: [{key: gpu, effect: NoSchedule}]
- name: web
";
    let plain = CNI
        .replace("cni,", "plain,")
        .replace("system-node-critical", "low");
    let files = [
        ("moorline.yaml", config),
        ("cni.yaml", CNI),
        ("plain.yaml", &plain),
        ("p/echo.rego", ECHO),
    ];
    for rules in ["", "--no-builtin -p p"] {
        let picture = &page_data(&check(&files, &format!("-o html {rules}")).stdout)["pictures"][0];
        assert_eq!(
            picture["rows"][0]["critical"],
            "it has priority class system-node-critical"
        );
        assert_eq!(
            (
                &picture["rows"][1]["source"],
                &picture["rows"][1]["critical"]
            ),
            (&json!("plain.yaml"), &json!(null))
        );
        let pattern = json!({"eligible": [0, 1], "groups": [0]});
        assert_eq!(picture["patterns"], json!([pattern]));
        assert_eq!(
            picture["groups"][0]["reasons"],
            json!(["taint gpu:NoSchedule is not tolerated"])
        );
    }
}
