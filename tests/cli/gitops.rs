//! Objects that deploy others, as far as that needs no `helm` or `kustomize`.

use crate::support::Project;

const DEPLOYERS: &str = "\
apiVersion: helm.toolkit.fluxcd.io/v2
kind: HelmRelease
metadata: {name: flux}
spec: {chart: {spec: {chart: web, sourceRef: {kind: HelmRepository, name: public}}}}
---
apiVersion: argoproj.io/v1alpha1
kind: Application
metadata: {name: argo}
spec:
  source: {repoURL: ., path: app}
  destination: {namespace: shop}
---
apiVersion: helm.cattle.io/v1
kind: HelmChart
metadata: {name: k3s}
";

const POD: &str = "\
apiVersion: v1
kind: Pod
metadata: {name: web}
spec:
  containers: [{name: app, image: 'app:1'}]
  nodeSelector: {beta.kubernetes.io/os: linux}
";

fn named(project: &Project, arguments: &str) -> Vec<String> {
    let report = project.run(&format!("check -o json {arguments}")).json();
    let skipped = report["skipped"].as_array().unwrap().iter();
    let objects = skipped.filter(|it| it["object"].is_object());
    let lines = objects.map(|it| format!("{} {}", it["line"], it["object"]["name"]));
    let mut lines: Vec<String> = lines.collect();
    lines.sort();
    lines
}

#[test]
fn what_is_not_rendered_is_named_with_or_without_render() {
    let project = Project::new(&[("all.yaml", DEPLOYERS), ("app/pod.yaml", POD)]);
    assert_eq!(
        named(&project, "."),
        [r#"14 "k3s""#, r#"2 "flux""#, r#"7 "argo""#]
    );
    assert_eq!(
        named(&project, "--render ."),
        [r#"14 "k3s""#, r#"2 "flux""#]
    );
    assert!(project.run("check .").stdout.contains("HelmRelease"));
}

#[test]
fn a_deployed_file_is_judged_once_in_its_namespace_and_never_edited() {
    let project = Project::new(&[("all.yaml", DEPLOYERS), ("app/pod.yaml", POD)]);
    let run = project.run("check --render --fix -o json .");
    assert_eq!(run.findings(), ["app/pod.yaml:6 deprecated-label web"]);
    assert_eq!(run.json()["findings"][0]["object"]["namespace"], "shop");
    assert_eq!(project.run("check --fix -o json .").findings(), [""; 0]);
}

#[test]
fn a_deployer_with_any_field_of_the_wrong_type_is_named_or_followed() {
    for spec in [
        "null",
        "[]",
        "{source: 1, sources: a, chart: [], chartRef: 2, generators: [3]}",
    ] {
        let mut text = String::new();
        for (api_version, kind) in [
            ("kustomize.toolkit.fluxcd.io/v1", "Kustomization"),
            ("helm.toolkit.fluxcd.io/v2", "HelmRelease"),
            ("argoproj.io/v1alpha1", "Application"),
            ("argoproj.io/v1alpha1", "ApplicationSet"),
        ] {
            text += &format!("---\n{{apiVersion: {api_version}, kind: {kind}, spec: {spec}}}\n");
        }
        let project = Project::new(&[("all.yaml", &text)]);
        assert_eq!(named(&project, "--render .").len(), 4, "{spec}");
    }
}

#[test]
fn an_application_with_the_name_of_its_ancestor_is_followed_if_it_deploys_another_path() {
    let application = |path: &str| {
        format!(
            "apiVersion: argoproj.io/v1alpha1\nkind: Application\nmetadata: {{name: root}}\n\
             spec: {{source: {{repoURL: ., path: {path}}}, destination: {{name: {path}}}}}\n"
        )
    };
    let project = Project::new(&[
        ("root.yaml", &application("hub")),
        ("hub/itself.yaml", &application("./hub")),
        ("hub/edge.yaml", &application("edge")),
        ("edge/pod.yaml", POD),
    ]);
    let run = project.run("check root.yaml --render -o json");
    assert_eq!(run.findings(), ["edge/pod.yaml:6 deprecated-label web"]);
}

#[test]
fn a_policy_report_names_what_was_not_rendered() {
    let project = Project::new(&[("all.yaml", DEPLOYERS)]);
    let report = project.run("check all.yaml -o policy-report").stdout;
    assert!(report.contains("kind: HelmRelease"), "{report}");
}
