//! `install --client-ca`, behind an API server that is set up as the manual says.

use serde_json::json;

use super::node::{IMAGE, Node, on_a_node};
use super::{ready_pods, wait_for_refusal};
use crate::harness::server::Authority;
use crate::support::Project;

const DENY_ALL: &str = "package main\ndeny contains \"never\" if input.kind";

/// Has the API server show the certificate in `client.pem` to the webhook. Returns its flag.
fn admission_configuration(project: &Project) -> String {
    let pem = project.path("client.pem");
    let user = json!({"client-certificate": pem, "client-key": pem});
    let users = json!([{"name": "moorline.moorline.svc", "user": user}]);
    let kubeconfig = json!({"apiVersion": "v1", "kind": "Config", "users": users});
    project.write("webhooks.kubeconfig", kubeconfig.to_string());

    let version = "apiserver.config.k8s.io/v1";
    let plugin = json!({"name": "ValidatingAdmissionWebhook", "configuration": {
        "apiVersion": version, "kind": "WebhookAdmissionConfiguration",
        "kubeConfigFile": project.path("webhooks.kubeconfig"),
    }});
    let config =
        json!({"apiVersion": version, "kind": "AdmissionConfiguration", "plugins": [plugin]});
    project.write("admission.json", config.to_string());
    let file = project.path("admission.json");
    format!("--admission-control-config-file={}", file.display())
}

fn install(node: &Node, project: &Project, flags: &str) {
    let run = project.run(&format!("install --image {IMAGE} -p p.rego {flags}"));
    assert_eq!(run.status, 0, "{run:?}");
    node.apply(&run.stdout);
}

#[test]
fn the_api_server_gets_verdicts_only_by_its_client_certificate() {
    on_a_node(|| {
        let authority = Authority::generate();
        let project = Project::new(&[
            ("p.rego", DENY_ALL),
            ("client.pem", &authority.issue("kube-apiserver")),
            ("ca.pem", &authority.pem()),
            ("other.pem", &Authority::generate().pem()),
        ]);
        let node = Node::start(&[admission_configuration(&project)]);

        install(
            &node,
            &project,
            "--client-ca other.pem --client-name kube-apiserver",
        );
        let first = ready_pods(&node, "moorline", 2, &[]);
        wait_for_refusal(&node, "tls: unknown certificate authority");

        // Only the ConfigMap changes, so the same pods take up the new authority.
        install(
            &node,
            &project,
            "--client-ca ca.pem --client-name kube-apiserver",
        );
        wait_for_refusal(&node, "[main] never");

        install(&node, &project, "--client-ca ca.pem --client-name another");
        ready_pods(&node, "moorline", 2, &first);
        wait_for_refusal(&node, "which is no --client-name");
    });
}
