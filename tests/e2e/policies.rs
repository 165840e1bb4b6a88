//! A custom rule and Gatekeeper's constraints in `check`, `audit` and behind the real API server.

use std::collections::BTreeSet;
use std::process::{Command, Output};

use crate::harness::{Cluster, Webhook, moorline};
use crate::support::{Project, Run};

const GATEKEEPER: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/testdata/gatekeeper");
const TRUSTED_REGISTRY: &str = concat!(
    env!("CARGO_MANIFEST_DIR"),
    "/examples/trusted-registry/rule.rego"
);
const RULE: &str = r#"# METADATA
# custom: {id: own-hosts, kinds: [Service]}
package hosts

deny contains sprintf("%s is not ours", [input.spec.externalName]) if {
	endswith(input.spec.externalName, ".org")
}
"#;

fn namespace(name: &str, tier: &str) -> String {
    format!(
        "apiVersion: v1\nkind: Namespace\nmetadata: {{name: {name}, labels: {{tier: {tier}}}}}\n"
    )
}

fn service(namespace: &str, name: &str, labels: &str, host: &str) -> String {
    format!(
        "apiVersion: v1\nkind: Service\n\
         metadata: {{name: {name}, namespace: {namespace}, labels: {{{labels}}}}}\n\
         spec: {{type: ExternalName, externalName: {host}}}\n"
    )
}

/// Each finding as `name severity [rule] message`.
fn reported(command: &mut Command) -> BTreeSet<String> {
    let run = Run::of(command.args(["-o", "json"]));
    assert_eq!(run.status, 1, "{run:?}");
    let report = run.json();
    let findings = report["findings"].as_array().unwrap();
    findings.iter().map(finding_line).collect()
}

fn finding_line(finding: &serde_json::Value) -> String {
    let [name, severity, rule, message] = ["/object/name", "/severity", "/rule", "/message"]
        .map(|at| finding.pointer(at).unwrap().as_str().unwrap());
    format!("{name} {severity} [{rule}] {message}")
}

/// The same, from what kubectl prints. Admission comes before the API server sees that the name is
/// taken.
fn admitted(cluster: &Cluster, name: &str, manifest: &str) -> Vec<String> {
    let output = cluster.try_kubectl(&["create", "--dry-run=server", "-f", "-"], manifest);
    let mut findings = Vec::new();
    for line in String::from_utf8_lossy(&output.stderr).lines() {
        if let Some(warning) = line.strip_prefix("Warning: ") {
            findings.push(format!("{name} warning {warning}"));
        } else if line.starts_with('[') {
            findings.push(format!("{name} error {line}"));
        }
    }
    findings
}

#[test]
fn a_custom_rule_and_constraints_give_one_verdict_in_all_three_modes() {
    let services = [
        ("prod", "unowned", "", "a.example.com"),
        ("dev", "twin", "", "a.example.com"),
        ("prod", "foreign", "owner: me", "example.org"),
        ("prod", "clean", "owner: me", "b.example.com"),
    ]
    .map(|(namespace, name, labels, host)| (name, service(namespace, name, labels, host)));
    let mut manifests = vec![namespace("prod", "prod"), namespace("dev", "dev")];
    manifests.extend(services.iter().map(|(_, manifest)| manifest.clone()));
    let project = Project::new(&[("rule.rego", RULE), ("all.yaml", &manifests.join("---\n"))]);
    let rule = project.path("rule.rego");
    let flags = [
        "--no-builtin",
        "-p",
        GATEKEEPER,
        "-p",
        rule.to_str().unwrap(),
    ];
    let wanted = BTreeSet::from(
        [
            "foreign error [own-hosts] example.org is not ours",
            "twin warning [one-alias] unowned is an alias of the same host",
            "unowned error [has-owner] prod/unowned needs the label owner",
            "unowned warning [one-alias] twin is an alias of the same host",
        ]
        .map(String::from),
    );

    assert_eq!(
        reported(
            moorline()
                .arg("check")
                .arg(project.path("all.yaml"))
                .args(flags)
        ),
        wanted
    );

    let cluster = Cluster::start();
    cluster.apply(&manifests.join("---\n"));
    assert_eq!(
        reported(
            moorline()
                .args(["audit", "--kubeconfig"])
                .arg(cluster.kubeconfig())
                .args(flags)
        ),
        wanted
    );

    let _webhook = Webhook::start(&cluster, &flags);
    let at_admission = services
        .iter()
        .flat_map(|(name, manifest)| admitted(&cluster, name, manifest));
    assert_eq!(at_admission.collect::<BTreeSet<_>>(), wanted);

    // A namespaceSelector must not trip over a Namespace that was made a moment ago.
    let mut pairs = Vec::new();
    for number in 0..20 {
        let name = format!("new-{number}");
        pairs.push(namespace(&name, "prod"));
        pairs.push(service(&name, "s", "owner: me", &name));
    }
    cluster.apply(&pairs.join("---\n"));
}

fn debug_web(cluster: &Cluster, image: &str) -> Output {
    cluster.try_kubectl(&["debug", "web", "--profile=general", "--image", image], "")
}

#[test]
fn an_image_rule_holds_for_the_container_that_kubectl_debug_adds() {
    let cluster = Cluster::start();
    let _webhook = Webhook::start(&cluster, &["--no-builtin", "-p", TRUSTED_REGISTRY]);
    cluster.kubectl(&["run", "web", "--image=registry.example.com/web"]);

    let refused = debug_web(&cluster, "busybox");
    let denial = String::from_utf8_lossy(&refused.stderr);
    assert!(!refused.status.success(), "{refused:?}");
    assert!(denial.contains("Pod web runs busybox"), "{denial}");

    let allowed = debug_web(&cluster, "registry.example.com/shell");
    assert!(allowed.status.success(), "{allowed:?}");
    let images = "jsonpath={.spec.ephemeralContainers[*].image}";
    let added = cluster.kubectl(&["get", "pod", "web", "-o", images]);
    assert_eq!(added, "registry.example.com/shell");
}
