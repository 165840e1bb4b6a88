//! What a replica writes, beside the server-side applies of Helm 4.

use super::{CHART, MANAGED, managed};
use crate::harness::server::certificate;
use crate::harness::{Cluster, serve};
use crate::support::Run;
use crate::tool;

fn upgrade(cluster: &Cluster, flags: &str) -> Run {
    let mut helm = tool("helm");
    helm.env_clear()
        .env("HOME", cluster.folder())
        .env("KUBECONFIG", cluster.kubeconfig())
        .current_dir(cluster.folder())
        .args(["upgrade", "--install", "moorline", CHART])
        .args(["--namespace=moorline", "--server-side=true"])
        .args(flags.split_whitespace());
    Run::of(&mut helm)
}

fn managers(cluster: &Cluster, object: &str) -> String {
    let path = "-o=jsonpath={.metadata.managedFields[*].manager}";
    cluster.kubectl(&["get", "--namespace=moorline", object, path])
}

#[test]
fn a_replica_writes_under_its_own_name_and_helm_upgrades_around_it() {
    let cluster = Cluster::start();
    cluster.api.create_namespace("moorline");
    assert_eq!(upgrade(&cluster, "").stderr, "");
    drop(managed(&cluster, &mut serve(&cluster, &MANAGED)));
    for object in [
        "secret/moorline-tls",
        "validatingwebhookconfiguration/moorline",
    ] {
        assert_eq!(managers(&cluster, object), "helm moorline", "{object}");
    }
    for values in [
        "mode=warn",
        "policies.judgesNodes=false",
        "policies.judgesNodes=true",
    ] {
        assert_eq!(upgrade(&cluster, &format!("--set {values}")).stderr, "");
    }

    // Only a change of issuer takes a field from Moorline, and Helm then says whose it is.
    std::fs::write(cluster.folder().join("ca.pem"), certificate().0).unwrap();
    let own_issuer = "--set-file certificate.caBundle=ca.pem";
    let conflict = upgrade(&cluster, own_issuer).stderr;
    assert!(
        conflict.contains(r#"conflicts with "moorline""#),
        "{conflict}"
    );
    let forced = upgrade(&cluster, &format!("{own_issuer} --force-conflicts"));
    assert_eq!(forced.status, 0, "{forced:?}");
}
