//! The formats of `audit`, from a real API server.

use crate::harness::{Browser, Cluster};
use crate::support::{Project, Run};

#[test]
fn an_audit_writes_every_format_and_draws_only_its_scope() {
    let cluster = Cluster::start();
    let spec = serde_json::json!({"taints": [{"key": "gpu", "effect": "NoSchedule"}]});
    cluster
        .api
        .create_node(&serde_json::json!({"metadata": {"name": "n1"}, "spec": spec}))
        .unwrap();
    cluster.api.create_namespace("sdn");
    let plugin = include_str!("../../testdata/incidents/2-network-plugin.yaml");
    cluster.apply(plugin);
    cluster.apply(&plugin.replace("namespace: sdn", "namespace: default"));

    let project = Project::new(&[]);
    let formats = [
        "sarif",
        "github",
        "gitlab",
        "junit",
        "markdown",
        "policy-report",
        "html",
    ];
    let outputs = formats
        .map(|format| format!("-o {format}=report.{format}"))
        .join(" ");
    let run = Run::of(
        project
            .command(&format!("audit -n sdn {outputs} --kubeconfig"))
            .arg(cluster.kubeconfig()),
    );
    assert_eq!(run.status, 1, "{run:?}");
    for format in formats {
        let report = std::fs::read_to_string(project.path(&format!("report.{format}"))).unwrap();
        assert!(
            report.contains("it has the critical-pod annotation"),
            "{report}"
        );
    }
    let mut page = Browser::open(&project.path("report.html"));
    assert_eq!(page.texts(".workload button"), ["sdn/sdn"]);
    assert_eq!(page.texts(".workload .severe"), ["✕"]);
}
