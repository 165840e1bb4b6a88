//! Helm and Kustomize, as far as they can be tested without the programs. The rest is in
//! `tests/e2e`.

use crate::check::{CHECK, pod, project};
use crate::support::{Project, Run};

#[test]
fn piped_helm_output_names_the_template_and_no_line() {
    let output = format!(
        "---\n# Source: web/templates/pod.yaml\n{}",
        pod("web", "latest")
    );
    let project = project(&[("saved.yaml", &output)]);
    let piped = project.pipe(&output, &format!("{CHECK} -o json -"));
    assert_eq!(piped.findings(), ["web/templates/pod.yaml pinned web"]);
    assert_eq!(
        project
            .run(&format!("{CHECK} -o json saved.yaml"))
            .findings(),
        ["saved.yaml:10 pinned web"]
    );
    let text = project.pipe(&output, &format!("{CHECK} -")).stdout;
    assert!(
        text.contains("--> web/templates/pod.yaml\n")
            && text.contains("Pod web, at spec.containers[0].image"),
        "{text}"
    );
}

fn check_without_programs(project: &Project, arguments: &str) -> Run {
    let mut command = project.command(&format!("{CHECK} -o json {arguments}"));
    Run::of(command.env("PATH", project.path("bin")))
}

#[test]
fn a_missing_program_is_an_error() {
    let files = [
        ("chart/Chart.yaml", "name: web\n"),
        ("app/kustomization.yaml", "resources: [a.yaml]\n"),
        ("app/a.yaml", &pod("a", "latest")),
    ];
    let project = project(&files);

    for (path, cause) in [
        ("chart", "`helm` is not on the PATH"),
        ("app", "neither `kustomize` nor `kubectl`"),
    ] {
        let run = check_without_programs(&project, path);
        assert!(
            run.status == 2 && run.errors()[0].contains(cause),
            "{run:?}"
        );
    }
    let run = check_without_programs(&project, "app --no-render");
    assert_eq!(run.findings(), ["app/a.yaml:8 pinned a"]);
}

#[test]
fn values_without_a_chart_are_an_error() {
    let run = project(&[("a.yaml", &pod("a", "1"))]).run(&format!("{CHECK} -o json --set a=b"));
    assert_eq!(
        run.errors(),
        ["--values and --set need a Helm chart, and no path is one"]
    );
}
