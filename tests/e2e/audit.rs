//! `audit`, `snapshot` and `--live` against a real API server.

use crate::harness::{Cluster, Options, moorline};

#[test]
fn finds_an_incident_and_needs_the_right_to_list() {
    let mut cluster = Cluster::with(Options { controllers: true, scheduler: true, ..Options::default() });
    cluster.api.create_node(&serde_json::json!({"metadata": {"name": "n1"}})).unwrap();
    cluster.api.create_namespace("sdn");
    cluster.apply(include_str!("../../testdata/incidents/2-network-plugin.yaml"));
    cluster.restart_api_server();
    let audit = |kubeconfig| moorline().arg("audit").arg("--kubeconfig").arg(kubeconfig).status().unwrap().code();
    assert_eq!(audit(cluster.kubeconfig()), Some(1));
    assert_eq!(audit(cluster.kubeconfig_of("default", "default")), Some(2));
}
