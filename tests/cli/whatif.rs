//! `moorline whatif`.

use serde_json::{Value, json};

use crate::explain::CLUSTER;
use crate::support::{Project, Run};

fn whatif(words: &str) -> Run {
    Project::new(&[("cluster.yaml", CLUSTER)])
        .run(&format!("whatif {words} --inventory cluster.yaml"))
}

/// Each pod as `name when replacement`.
fn fates(words: &str) -> Vec<String> {
    let report = whatif(&format!("{words} -o json")).json();
    let pods = report["forecast"]["pods"].as_array().unwrap();
    pods.iter().map(fate).collect()
}

fn fate(pod: &Value) -> String {
    [&pod["object"]["name"], &pod["when"], &pod["replacement"]]
        .map(|part| part.as_str().unwrap())
        .join(" ")
}

#[test]
fn each_change_has_its_own_effect_on_pods() {
    for (words, expected) in [
        (
            "taint node db-1 x=y:NoSchedule",
            &["cni-x7k2p next-rollout none", "db-0 next-rollout pending"][..],
        ),
        (
            "taint nodes -l pool=db x:NoExecute",
            &["cni-x7k2p now none", "db-0 now pending"],
        ),
        (
            "taint node/web-1 repair:NoExecute",
            &["web-5d9c8-q4m7z later schedulable"],
        ),
        ("taint --all x:PreferNoSchedule", &[]),
        (
            "label web-1 pool=db --overwrite",
            &["web-5d9c8-q4m7z next-rollout schedulable"],
        ),
        (
            "label nodes web-1 web-2 pool-",
            &["web-5d9c8-q4m7z next-rollout pending"],
        ),
        ("cordon db-1", &["db-0 next-rollout pending"]),
        (
            "delete node db-1",
            &["cni-x7k2p removed none", "db-0 removed pending"],
        ),
    ] {
        assert_eq!(fates(words), expected, "{words}");
    }
}

#[test]
fn a_change_can_give_nodes() {
    let workloads =
        &whatif("taint node gpu-1 gpu:NoSchedule- -o json").json()["forecast"]["workloads"];
    assert_eq!(workloads.as_array().unwrap().len(), 1);
    assert_eq!(
        (&workloads[0]["object"]["name"], &workloads[0]["gains"]),
        (&json!("cni"), &json!(["gpu-1"]))
    );
}

#[test]
fn the_exit_status_is_that_of_check() {
    let harmful = "taint node db-1 x:NoSchedule";
    assert_eq!(whatif(harmful).status, 0);
    assert_eq!(whatif(&format!("{harmful} --fail-on warning")).status, 1);
    assert_eq!(whatif("label node db-1 rack=7 --fail-on warning").status, 0);
    let strict = Project::new(&[
        ("cluster.yaml", CLUSTER),
        (
            "moorline.yaml",
            "version: 1\nrules: {node-change-impact: error}",
        ),
    ]);
    assert_eq!(
        strict
            .run(&format!("whatif {harmful} --inventory cluster.yaml"))
            .status,
        1
    );
}

#[test]
fn without_pods_it_says_so_and_speaks_of_workloads() {
    let (no_pods, _) = CLUSTER
        .split_once("- apiVersion: v1\n  kind: Pod\n")
        .unwrap();
    let run = Project::new(&[("cluster.yaml", no_pods)])
        .run("whatif taint db-1 x:NoExecute --inventory cluster.yaml");
    assert!(
        run.stdout.contains("the inventory has no running Pods"),
        "{run:?}"
    );
    assert!(
        run.stdout
            .contains("StatefulSet shop/db        now; no node is left  db-1"),
        "{run:?}"
    );
}

#[test]
fn a_slip_is_refused() {
    for (words, cause) in [
        (
            "taint node db-2 x:NoSchedule",
            "no node is called `db-2`; did you mean `db-1`?",
        ),
        ("taint node db-1 x:Noschedule", "did you mean `NoSchedule`?"),
        ("taint node db-1 x=y", "a taint needs an effect"),
        ("taint node db-1", "give a taint"),
        ("taint node db-1 gpu-", "none of the chosen nodes has that"),
        ("taint nodes x:NoSchedule", "choose the nodes in one way"),
        (
            "taint db-1 -l pool=db x:NoSchedule",
            "choose the nodes in one way",
        ),
        ("label db-1 a=b*", "does not accept the value `b*`"),
        ("delete nodes -l pool=none", "no node matches `pool=none`"),
        ("delete nodes --each pol", "did you mean `pool`?"),
        ("cordon --each pool", "only `delete` takes --each"),
        ("cordon db-1 --force", "only `drain` takes"),
        ("cordon db-1 -f cluster.yaml", "only `apply` takes"),
        ("apply", "takes manifests with -f"),
        ("apply -f absent.yaml", "absent.yaml"),
        ("delete nodes pool=db", "choose nodes by label with -l"),
    ] {
        let run = whatif(words);
        assert!(
            run.status == 2 && run.stdout.contains(cause),
            "{words}: {run:?}"
        );
    }
    let run = Project::new(&[]).run("whatif cordon n1");
    assert!(
        run.status == 2 && run.stdout.contains("say which cluster"),
        "{run:?}"
    );
}
