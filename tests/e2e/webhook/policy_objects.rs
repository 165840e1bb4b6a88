//! Policies and PolicyExceptions in a cluster, with two replicas under their own account.

use std::process::Command;

use serde_json::{Value, json};

use super::agent;
use crate::harness::server::Server;
use crate::harness::{Cluster, eventually, eventually_ok, install, moorline};

pub const POLICIES: &str = "/apis/policy.moorline/v1/policies";
const REGISTRATION: &str =
    "/apis/admissionregistration.k8s.io/v1/validatingwebhookconfigurations/moorline";
const FLAGS: [&str; 2] = ["--policy-objects", "--audit-interval=1h"];

/// It denies ConfigMaps of this name.
pub fn policy(name: &str, denied: &str) -> Value {
    let rego =
        format!("package main\ndeny contains \"taken\" if input.metadata.name == \"{denied}\"\n");
    json!({
        "apiVersion": "policy.moorline/v1", "kind": "Policy", "metadata": {"name": name},
        "spec": {"kinds": ["ConfigMap"], "rego": rego},
    })
}

pub fn with_spec(mut policy: Value, key: &str, value: Value) -> Value {
    policy["spec"][key] = value;
    policy
}

pub fn create_config_map(cluster: &Cluster, name: &str) -> Result<Value, String> {
    let path = "/api/v1/namespaces/default/configmaps?dryRun=All";
    cluster
        .api
        .create(path, &json!({"metadata": {"name": name}}))
}

#[track_caller]
pub fn wait_until_ready(cluster: &Cluster, object: &str) {
    cluster.kubectl(&["wait", "--for=condition=Ready", "--timeout=120s", object]);
}

/// Returns the message of the condition, once it has this reason.
#[track_caller]
pub fn wait_for_reason(cluster: &Cluster, name: &str, condition: usize, reason: &str) -> String {
    eventually_ok(reason, || {
        let policy = cluster.api.get(&format!("{POLICIES}/{name}"))?;
        let found = &policy["status"]["conditions"][condition];
        if found["reason"] == reason
            && found["observedGeneration"] == policy["metadata"]["generation"]
        {
            Ok(found["message"].as_str().unwrap().to_owned())
        } else {
            Err(policy["status"].to_string())
        }
    })
}

/// As if no replica had been there to refuse it.
pub fn apply_unchecked(cluster: &Cluster, object: &Value) {
    let selector = |labels: Value| {
        let webhook = json!({"name": "objects.moorline.webhook", "objectSelector": labels});
        let patch = json!({"webhooks": [webhook]}).to_string();
        cluster.kubectl(&[
            "patch",
            "validatingwebhookconfiguration",
            "moorline",
            "-p",
            &patch,
        ]);
    };
    selector(json!({"matchLabels": {"none": "none"}}));
    eventually_ok("it is not checked", || {
        cluster.try_apply(&object.to_string())
    });
    selector(Value::Null);
}

fn replica(cluster: &Cluster) -> Command {
    let mut command = moorline();
    command.arg("serve").args(FLAGS);
    command.args([
        "--lease-namespace=moorline",
        "--lease-duration=4s",
        "--kubeconfig",
    ]);
    command.arg(cluster.kubeconfig_of("moorline", "moorline"));
    command
}

/// The API server calls the second replica, and the first leads.
fn start(cluster: &Cluster) -> [Server; 2] {
    let mut objects = cluster.parse(&install(&FLAGS));
    objects.retain(|it| {
        !it["kind"]
            .as_str()
            .unwrap()
            .ends_with("WebhookConfiguration")
    });
    cluster.apply(&json!({"apiVersion": "v1", "kind": "List", "items": objects}).to_string());
    cluster.kubectl(&["wait", "--for=condition=Established", "crd", "--all"]);
    let replicas = [(); 2].map(|()| Server::start(&mut replica(cluster)));
    cluster.register(
        &FLAGS,
        &replicas[1].url("/validate"),
        &replicas[1].authority,
    );
    cluster.register_mutation(&FLAGS, &replicas[1]);
    replicas
}

fn grant(cluster: &Cluster, resource: &str) {
    let resource_flag = format!("--resource={resource}");
    cluster.kubectl(&[
        "create",
        "clusterrole",
        resource,
        "--verb=list,watch",
        &resource_flag,
    ]);
    let role = format!("--clusterrole={resource}");
    let account = "--serviceaccount=moorline:moorline";
    cluster.kubectl(&["create", "clusterrolebinding", resource, &role, account]);
}

#[test]
fn a_policy_is_enforced_from_its_apply_to_its_deletion_and_a_bad_edit_changes_nothing() {
    let cluster = Cluster::start();
    cluster.kubectl(&["create", "configmap", "one"]);
    let [leader, _called] = start(&cluster);

    cluster.apply(&policy("names", "one").to_string());
    wait_until_ready(&cluster, "policy/names");
    assert!(
        create_config_map(&cluster, "one")
            .unwrap_err()
            .contains("[names]")
    );
    let message = wait_for_reason(&cluster, "names", 1, "MissingRight");
    assert!(message.ends_with("may not list configmaps"), "{message}");
    grant(&cluster, "configmaps");
    wait_for_reason(&cluster, "names", 1, "Complete");
    let table = cluster.kubectl(&["get", "policies"]);
    let row: Vec<&str> = table.lines().nth(1).unwrap().split_whitespace().collect();
    assert_eq!(row[..4], ["names", "True", "deny", "1"], "{table}");
    cluster.kubectl(&["delete", "configmap", "one"]);

    let broken = with_spec(
        policy("names", "one"),
        "rego",
        "package main\n\ndeny contains x".into(),
    );
    let refusal = cluster.try_apply(&broken.to_string()).unwrap_err();
    assert!(refusal.contains("spec.rego, line 3: "), "{refusal}");
    apply_unchecked(&cluster, &broken);
    let message = wait_for_reason(&cluster, "names", 0, "Invalid");
    assert!(
        message.ends_with("generation 1 stays in force"),
        "{message}"
    );
    assert!(create_config_map(&cluster, "one").is_err());

    // A replica that has never seen the good form takes it from the status.
    drop(leader);
    let late = Server::start(&mut replica(&cluster));
    cluster.register(&FLAGS, &late.url("/validate"), &late.authority);
    eventually("it is registered again", || {
        create_config_map(&cluster, "one").is_err()
    });

    cluster.apply(&policy("names", "two").to_string());
    wait_until_ready(&cluster, "policy/names");
    assert!(create_config_map(&cluster, "one").is_ok());
    assert!(create_config_map(&cluster, "two").is_err());

    let exception = json!({
        "apiVersion": "policy.moorline/v1", "kind": "PolicyException", "metadata": {"name": "old"},
        "spec": {"rule": ["names", "daemonset-tolerations"], "reason": "a", "objects": {"name": "two"}},
    });
    for (key, value) in [
        ("namespaceSelecter", json!("a=b")),
        ("namespaceSelector", Value::Null),
    ] {
        let wider = with_spec(exception.clone(), key, value);
        let refusal = cluster
            .api
            .create("/apis/policy.moorline/v1/policyexceptions", &wider);
        assert!(refusal.unwrap_err().contains("denied the request"), "{key}");
    }
    let expired = with_spec(exception.clone(), "expires", json!("2020-01-01"));
    let useless = with_spec(expired, "rule", json!("Assign/names"));
    let dry_run = ["create", "--dry-run=server", "-f", "-"];
    let answer = cluster.try_kubectl(&dry_run, &useless.to_string());
    let warnings = String::from_utf8_lossy(&answer.stderr);
    for wanted in ["expired on 2020-01-01", "did you mean `names`?"] {
        assert!(warnings.contains(wanted), "{warnings}");
    }
    cluster.apply(&exception.to_string());
    wait_until_ready(&cluster, "policyexception/old");
    assert!(create_config_map(&cluster, "two").is_ok());
    cluster.apply(&agent("default", "two", false).to_string());

    cluster.kubectl(&["delete", "moorline", "--all"]);
    eventually("its kinds are no longer sent", || {
        !cluster
            .api
            .get(REGISTRATION)
            .unwrap()
            .to_string()
            .contains("configmaps")
    });
}

#[test]
fn no_policy_holds_up_another_or_its_own_repair() {
    let cluster = Cluster::start();
    let _replicas = start(&cluster);

    let reader = with_spec(policy("reader", "one"), "inventory", json!(["Secret"]));
    cluster.apply(&reader.to_string());
    let message = wait_for_reason(&cluster, "reader", 0, "MissingRight");
    assert!(
        message.ends_with("may not list and watch secrets"),
        "{message}"
    );
    cluster.apply(&policy("other", "two").to_string());
    wait_until_ready(&cluster, "policy/other");
    grant(&cluster, "secrets");
    wait_until_ready(&cluster, "policy/reader");
    assert!(create_config_map(&cluster, "one").is_err());

    let refusal = cluster.try_apply(&policy("unschedulable", "a").to_string());
    assert!(refusal.unwrap_err().contains("a built-in rule has this id"));

    let mut all = with_spec(
        policy("all", ""),
        "rego",
        "package a\ndeny contains \"no\"".into(),
    );
    all["spec"].as_object_mut().unwrap().remove("kinds");
    cluster.apply(&all.to_string());
    wait_until_ready(&cluster, "policy/all");
    let accounts = "/api/v1/namespaces/default/serviceaccounts";
    let account = json!({"metadata": {"name": "a"}});
    assert!(
        cluster
            .api
            .create(accounts, &account)
            .unwrap_err()
            .contains("[all]")
    );
    let leases = "/apis/coordination.k8s.io/v1/namespaces/default/leases";
    cluster.api.create(leases, &account).unwrap();
    cluster.apply(&with_spec(all, "action", "dryrun".into()).to_string());
    wait_until_ready(&cluster, "policy/all");
    cluster.api.create(accounts, &account).unwrap();

    // Without the registration nothing is enforced, and the status must not say otherwise.
    cluster.unregister();
    wait_for_reason(&cluster, "other", 0, "NotRegistered");
}

#[test]
fn a_policy_mutates_once_it_is_ready_and_not_where_it_is_a_dry_run() {
    let cluster = Cluster::start();
    let _replicas = start(&cluster);
    let rego = r#"package main
deny contains {"msg": "no team", "fix": [edit]} if {
    not input.metadata.labels.team
    edit := {"op": "set", "path": ["metadata", "labels", "team"], "value": "shop"}
}"#;
    let labelling = with_spec(policy("team", ""), "rego", rego.into());
    let labelling = with_spec(labelling, "mutate", true.into());
    let team = || create_config_map(&cluster, "one").unwrap()["metadata"]["labels"]["team"].take();

    cluster.apply(&labelling.to_string());
    wait_until_ready(&cluster, "policy/team");
    assert_eq!(team(), "shop");

    cluster.apply(&with_spec(labelling, "action", "dryrun".into()).to_string());
    wait_until_ready(&cluster, "policy/team");
    assert_eq!(team(), Value::Null);
}
