//! Files as people save them, and input that must be refused.

use serde_json::json;

use crate::check::{CHECK, pod, project};
use crate::support::{Project, Run};

fn check(content: impl AsRef<[u8]>) -> Run {
    let project = project(&[]);
    project.write("deploy/a.yaml", content);
    project.run(&format!("{CHECK} -o json deploy"))
}

#[test]
fn the_way_a_file_is_saved_changes_nothing() {
    let clean = format!("{}---\n{}", pod("a", "1"), pod("café", "latest"));
    let expected = check(&clean);
    assert_eq!(expected.findings(), ["deploy/a.yaml:17 pinned café"]);
    let windows = format!("\u{feff}{}", clean.replace('\n', "\r\n"));
    let variants = [
        windows.clone().into_bytes(),
        windows.encode_utf16().flat_map(u16::to_le_bytes).collect(),
        windows.encode_utf16().flat_map(u16::to_be_bytes).collect(),
        clean.trim_end().into(),
        clean.replace("---", "--- # next").into(),
        format!("{clean}---\n---\n# the end\n").into(),
    ];
    for variant in variants {
        assert_eq!(
            check(&variant).stdout,
            expected.stdout,
            "{}",
            String::from_utf8_lossy(&variant)
        );
    }
}

#[test]
fn an_item_of_a_list_is_located_inside_it() {
    let item = json!({
        "metadata": {"name": "é"},
        "spec": {"containers": [{"image": "a:latest", "name": "a"}]},
    });
    let list = json!({"apiVersion": "v1", "kind": "PodList", "items": [{}, item]}).to_string();
    let finding = check(&list).json()["findings"][0].take();
    let column = list[..list.find("\"image\"").unwrap()].chars().count() + 1;
    assert_eq!(
        finding["location"],
        json!({"file": "deploy/a.yaml", "line": 1, "column": column})
    );
    assert_eq!(finding["path"], json!(["spec", "containers", 0, "image"]));
}

#[test]
fn a_broken_document_is_an_error_and_the_rest_is_checked() {
    let run = check(format!(
        "apiVersion: v1\nkind: Pod\n\tspec: {{}}\n---\n{}",
        pod("web", "latest")
    ));
    assert_eq!(
        (run.status, run.findings()),
        (2, vec!["deploy/a.yaml:12 pinned web".to_owned()])
    );
    assert!(run.errors()[0].starts_with("deploy/a.yaml:3 "), "{run:?}");
}

#[test]
fn nothing_to_check_is_no_pass() {
    let project = project(&[
        ("docs/mkdocs.yml", "site_name: a\n"),
        ("empty.yaml", ""),
        ("a.yaml", &pod("a", "1")),
    ]);
    for (paths, cause) in [
        ("docs", "no Kubernetes objects were found"),
        ("empty.yaml", "no Kubernetes objects were found"),
        ("a.yaml -", "<stdin> the input is empty"),
        ("a.yaml gone", "gone cannot be read"),
        (
            "a.yaml docs/mkdocs.yml",
            "docs/mkdocs.yml:1 not a Kubernetes manifest",
        ),
    ] {
        let run = project.run(&format!("{CHECK} -o json {paths}"));
        assert!(
            run.status == 2 && run.errors()[0].starts_with(cause),
            "{run:?}"
        );
    }
}

#[test]
fn input_past_a_limit_is_refused_with_the_cause() {
    let mut bomb = String::from("a0: &a0 x\n");
    for level in 1..30 {
        let aliases = vec![format!("*a{}", level - 1); 9].join(",");
        bomb += &format!("a{level}: &a{level} [{aliases}]\n");
    }
    for (content, cause) in [
        (bomb.into_bytes(), "aliases expand past the limit"),
        (
            format!("a: {}", "[".repeat(100_000)).into(),
            "nested deeper than the limit",
        ),
        (
            format!("{}1{}", "{\"a\":".repeat(100_000), "}".repeat(100_000)).into(),
            "nested deeper than the limit",
        ),
        (b"\x89PNG\r\n\x1a\n\0\0\0\rIHDR".into(), "binary file"),
    ] {
        let run = check(content);
        assert!(
            run.status == 2 && run.errors()[0].contains(cause),
            "{run:?}"
        );
    }
}

#[test]
fn a_huge_file_is_refused_unread() {
    let project = project(&[]);
    std::fs::File::create(project.path("a.yaml"))
        .unwrap()
        .set_len((256 << 20) + 1)
        .unwrap();
    assert_eq!(
        project.run(&format!("{CHECK} -o json")).errors(),
        ["a.yaml larger than the limit of 256 MiB"]
    );
}

#[test]
fn a_crd_nested_sixty_levels_deep_is_read() {
    let keys: String = (0..60)
        .map(|level| format!("{}properties:\n", "  ".repeat(level + 1)))
        .collect();
    let run = check(format!(
        "apiVersion: apiextensions.k8s.io/v1\nkind: CustomResourceDefinition\nspec:\n{keys}"
    ));
    assert_eq!(
        (run.status, run.json()["summary"]["objects"].take()),
        (0, json!(1))
    );
}

#[test]
fn a_namespace_fills_only_the_gaps() {
    let placed = pod("a\n  namespace: own", "latest");
    let run = project(&[]).pipe(
        &format!("{placed}---\n{}", pod("b", "latest")),
        &format!("{CHECK} -o json -n team -"),
    );
    assert_eq!(
        run.findings(),
        ["<stdin>:9 pinned a", "<stdin>:18 pinned b"]
    );
    assert_eq!(
        [0, 1].map(|index| run.json()["findings"][index]["object"]["namespace"].take()),
        ["own", "team"]
    );
}

#[test]
fn without_a_path_a_pipe_is_read_and_not_the_folder() {
    let project = project(&[("a.yaml", &pod("file", "1"))]);
    let check = format!("{CHECK} -o json");
    assert_eq!(
        project.pipe(&pod("piped", "latest"), &check).findings(),
        ["<stdin>:8 pinned piped"]
    );
    assert_eq!(
        [project.pipe("", &check).status, project.run(&check).status],
        [2, 0]
    );
}

#[test]
fn policies_and_data_are_found_whatever_the_case_of_their_extension() {
    let rule = "package named\n\ndeny contains data.verdict if true\n";
    let object = "apiVersion: v1\nkind: ConfigMap\nmetadata: {name: a}\n";
    let project = Project::new(&[
        ("p/RULE.REGO", rule),
        ("d/DATA.YAML", "verdict: refused"),
        ("a.yaml", object),
    ]);
    assert_eq!(
        project.run("check a.yaml -p p -d d -o json").json()["findings"][0]["message"],
        "refused"
    );
}
