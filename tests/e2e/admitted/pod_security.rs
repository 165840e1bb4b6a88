//! `pod-security` names the checks that the API server names, and its fixes satisfy the server.

use std::collections::{BTreeMap, BTreeSet};
use std::fs;

use serde_json::{Value, json};

use super::grammar::Grammar;
use super::{collection, dry_run, run, save, text};
use crate::harness::{Cluster, setting};

/// The first and the last of each run of versions in which nothing changes.
const MINORS: [u8; 18] = [
    0, 7, 8, 18, 19, 21, 22, 23, 24, 25, 26, 27, 28, 29, 30, 31, 32, 33,
];
const SERVER_MINOR: u8 = 34;

/// Each check: a part of the path of our finding, and a part of the server's refusal.
const CHECKS: [(&str, &[&str]); 15] = [
    ("apparmor", &["forbidden AppArmor profile"]),
    ("capabilities", &["capabilities ("]),
    ("allowprivilegeescalation", &["allowPrivilegeEscalation !="]),
    ("hostport", &["hostPort ("]),
    ("hostprocess", &["hostProcess ("]),
    ("\"host\"", &["probe or lifecycle host ("]),
    ("host", &["host namespaces ("]),
    ("privileged", &["privileged ("]),
    ("procmount", &["procMount ("]),
    ("runasnonroot", &["runAsNonRoot !="]),
    ("runasuser", &["runAsUser=0 ("]),
    ("seccomp", &["seccompProfile ("]),
    ("selinux", &["seLinuxOptions ("]),
    ("sysctls", &["forbidden sysctls ("]),
    (
        "volumes",
        &["hostPath volumes (", "restricted volume types ("],
    ),
];

fn check_of(finding: &Value) -> &'static str {
    let path = finding["path"].to_string().replace("hostPath", "");
    let path = path.to_lowercase();
    let mut checks = CHECKS.iter().map(|(check, _)| *check);
    checks.find(|check| path.contains(check)).expect(&path)
}

fn checks_in(refusal: &str) -> BTreeSet<&'static str> {
    let named = CHECKS
        .iter()
        .filter(|(_, reasons)| reasons.iter().any(|reason| refusal.contains(reason)));
    named.map(|(check, _)| *check).collect()
}

fn create_namespace(cluster: &Cluster, level: &str, minor: u8) -> Value {
    let name = format!("{level}-{minor}");
    let labels = json!({
        "pod-security.kubernetes.io/enforce": level,
        "pod-security.kubernetes.io/enforce-version": format!("v1.{minor}"),
    });
    let metadata = json!({"name": name, "labels": labels});
    let namespace = json!({"apiVersion": "v1", "kind": "Namespace", "metadata": metadata});
    let created = cluster.api.create(&collection(&namespace), &namespace);
    created.unwrap();
    cluster.api.create_namespace(&name);
    namespace
}

/// The checks that each pod fails, by its name.
fn failed_checks(cluster: &Cluster) -> BTreeMap<String, BTreeSet<&'static str>> {
    let checked = run(cluster, "check objects.json --rule pod-security -o json");
    assert_eq!(checked.errors(), [""; 0]);
    let mut failed = BTreeMap::<_, BTreeSet<_>>::new();
    for finding in checked.json()["findings"].as_array().unwrap() {
        assert_eq!(finding["severity"], "error");
        let pod = text(&finding["object"]["name"]).to_owned();
        failed.entry(pod).or_default().insert(check_of(finding));
    }
    failed
}

#[test]
fn random_pods_fail_the_checks_that_the_server_names() {
    let cluster = Cluster::start();
    let mut namespaces = Vec::new();
    for level in ["baseline", "restricted"] {
        // The newest version has a check of its own, and so gets more pods.
        let newest = create_namespace(&cluster, level, SERVER_MINOR);
        namespaces.extend(std::iter::repeat_n(newest, 4));
        namespaces.extend(MINORS.map(|minor| create_namespace(&cluster, level, minor)));
    }
    let mut grammar = Grammar::read(&cluster, "pod-security.yaml", setting("MOORLINE_SEED", 1));
    let count = setting("MOORLINE_PODS", 3000) as usize;
    let mut pods = Vec::new();
    for (number, namespace) in namespaces.iter().cycle().take(count).enumerate() {
        let mut pod = grammar.make("pod");
        pod["metadata"]["name"] = json!(format!("pod-{number}"));
        pod["metadata"]["namespace"] = namespace["metadata"]["name"].clone();
        pods.push(pod);
    }
    namespaces.dedup();
    save(&cluster, "objects.json", &[&namespaces[..], &pods].concat());

    let mut ours = failed_checks(&cluster);
    let mut tally = BTreeMap::<&str, usize>::new();
    for (pod, answer) in pods.iter().zip(dry_run(&cluster, &pods)) {
        let refusal = answer.err().unwrap_or_default();
        // The pod is invalid, and Pod Security was never asked.
        if refusal.starts_with("422") {
            continue;
        }
        let theirs = checks_in(&refusal);
        assert_eq!(theirs.is_empty(), refusal.is_empty(), "{refusal}");
        let ours = ours.remove(text(&pod["metadata"]["name"]));
        assert_eq!(ours.unwrap_or_default(), theirs, "{refusal}\n{pod}");
        let verdict = if theirs.is_empty() {
            "admitted"
        } else {
            "refused"
        };
        for name in theirs.into_iter().chain([verdict]) {
            *tally.entry(name).or_default() += 1;
        }
    }
    println!("{tally:?}");
    assert_eq!(tally.len(), CHECKS.len() + 2);
    assert!(tally["admitted"] + tally["refused"] >= count * 2 / 3);
    assert!(tally["admitted"].min(tally["refused"]) >= count / 5);
}

const BARE_POD: &str = "apiVersion: v1
kind: Pod
metadata: {name: web, namespace: restricted-34}
spec:
  securityContext:
    runAsUser: 1000
  initContainers:
  - name: init
    image: web:1
    securityContext:
      capabilities:
        drop: [KILL]
  containers:
  - name: web
    image: web:1
";

#[test]
fn the_server_admits_a_pod_that_was_fixed() {
    let cluster = Cluster::start();
    let namespace = create_namespace(&cluster, "restricted", SERVER_MINOR);
    save(&cluster, "namespace.json", &[namespace]);
    let file = cluster.folder().join("pod.yaml");
    fs::write(&file, BARE_POD).unwrap();
    let refusal = cluster.try_apply(BARE_POD).unwrap_err();
    assert!(refusal.contains("violates PodSecurity"), "{refusal}");

    let fixed = run(&cluster, "check pod.yaml namespace.json --fix");
    assert_eq!(fixed.status, 0, "{fixed:?}");
    cluster.apply(&fs::read_to_string(file).unwrap());
}

#[test]
fn explain_reads_the_whole_workload_from_a_live_cluster() {
    let cluster = Cluster::start();
    cluster.apply(include_str!(
        "../../../testdata/cases/rules/pod-security-levels.yaml"
    ));
    let node = json!({"metadata": {"name": "worker"}});
    cluster.api.create_node(&node).unwrap();
    let explained = run(
        &cluster,
        "explain --live --kubeconfig admin.kubeconfig -o json",
    )
    .json();
    let workloads = explained["workloads"].as_array().unwrap().iter();
    let refused = workloads.filter(|workload| workload["notCreated"] != json!([]));
    let names: BTreeSet<&str> = refused.map(|it| text(&it["object"]["name"])).collect();
    assert_eq!(names, ["privileged", "reads-the-node"].into());
}
