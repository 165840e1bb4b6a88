//! What `whatif` calls sure, against what the real controllers, scheduler and `kubectl drain` do.

mod on_call;
mod pods;
mod site;

use std::collections::BTreeMap;
use std::time::Duration;

use serde_json::{Value, json};

use crate::harness::{
    Cluster, Kubelets, Options, Process, eventually, eventually_ok, moorline, setting,
};
use crate::support::Run;
use pods::{Pod, Pods, settle};
use site::{Site, ZONE};

/// Longer than the scheduler's backoff.
const QUIET: Duration = Duration::from_secs(4);
/// Longer than that, and than kubectl's wait between two tries at an eviction.
const QUIET_IN_A_DRAIN: Duration = Duration::from_secs(9);

/// How often each verdict was given.
type Tally = BTreeMap<String, usize>;

#[test]
fn nothing_that_is_called_sure_is_wrong() {
    let first = setting("MOORLINE_SEED", 1) * 1000;
    let seeds = first..first + setting("MOORLINE_CLUSTERS", 30);
    let sites: Vec<_> = seeds.map(Site::new).collect();
    let cluster = control_plane();
    let _kubelets = Kubelets::start(&cluster.api);
    for site in &sites {
        cluster.api.create_namespace(&site.name);
        for node in &site.nodes {
            cluster.api.create_node(node).unwrap();
        }
    }
    let objects: Vec<_> = sites.iter().flat_map(|site| &site.objects).collect();
    cluster.apply(&json!({"apiVersion": "v1", "kind": "List", "items": objects}).to_string());

    let (drains, evicted) = drain(&cluster, &sites);
    let lost = lose_zones(&cluster, &sites);
    println!("drains: {drains:?}\nevicted pods: {evicted:?}\npods of a lost zone: {lost:?}");
    for (tally, sure, unsure) in [
        (drains, ["ends", "hangs"], "unsure"),
        (evicted, ["schedulable", "pending"], "unknown"),
        (lost, ["schedulable", "pending"], "unknown"),
    ] {
        assert!(sure.iter().all(|verdict| tally.contains_key(*verdict)));
        let unsure = tally.get(unsure).unwrap_or(&0);
        assert!(
            unsure * 3 < tally.values().sum(),
            "too seldom sure: {tally:?}"
        );
    }
}

fn control_plane() -> Cluster {
    let folder = tempfile::tempdir().unwrap();
    let configuration = json!({
        "apiVersion": "kubescheduler.config.k8s.io/v1", "kind": "KubeSchedulerConfiguration",
        "clientConnection": {"kubeconfig": "admin.kubeconfig", "qps": 2000, "burst": 4000},
        "leaderElection": {"leaderElect": false},
        "percentageOfNodesToScore": 100,
        "podMaxBackoffSeconds": 1,
    });
    let file = folder.path().join("scheduler.json");
    std::fs::write(&file, configuration.to_string()).unwrap();
    // The scheduler has read the file long before the controllers are up.
    Cluster::with(Options {
        controllers: true,
        scheduler: true,
        flags: vec![
            ("kube-scheduler", format!("--config={}", file.display())),
            (
                "kube-scheduler",
                "--pod-max-in-unschedulable-pods-duration=1s".to_owned(),
            ),
            (
                "kube-controller-manager",
                "--pvclaimbinder-sync-period=1s".to_owned(),
            ),
        ],
    })
}

fn whatif(cluster: &Cluster, args: &[&str]) -> Value {
    let mut command = moorline();
    command
        .arg("whatif")
        .args(args)
        .args(["-o", "json", "--live", "--kubeconfig"]);
    let run = Run::of(command.arg(cluster.kubeconfig()));
    assert!(run.status < 2, "{}{}", run.stdout, run.stderr);
    serde_json::from_str(&run.stdout).unwrap()
}

/// A report for each site, and the pods, which did not change while the reports were made.
fn foretell(cluster: &Cluster, sites: &[Site], ask: impl Fn(&Site) -> Value) -> (Vec<Value>, Pods) {
    loop {
        let before = settle(&cluster.api, QUIET);
        let reports = sites.iter().map(&ask).collect();
        if Pods::list(&cluster.api) == before {
            return (reports, before);
        }
    }
}

fn drain(cluster: &Cluster, sites: &[Site]) -> (Tally, Tally) {
    let (reports, before) = foretell(cluster, sites, |site| whatif(cluster, &drain_words(site)));
    let verdicts: Vec<_> = reports.iter().map(drain_verdict).collect();
    let each = sites.iter();
    let mut drains: Vec<_> = each
        .map(|it| cluster.start_kubectl(&drain_words(it)))
        .collect();
    for (drain, verdict) in drains.iter_mut().zip(&verdicts) {
        if *verdict == "ends" {
            eventually("a drain ends", || drain.child.try_wait().unwrap().is_some());
            assert!(has_succeeded(drain), "{}", drain.log());
        }
    }
    let evicted = compare(cluster, &reports, &before, QUIET_IN_A_DRAIN);
    let mut tally = Tally::new();
    for ((drain, verdict), report) in drains.iter_mut().zip(verdicts).zip(&reports) {
        assert!(
            verdict != "hangs" || !has_succeeded(drain),
            "{}",
            report["forecast"]
        );
        *tally.entry(verdict.to_owned()).or_default() += 1;
    }
    drop(drains);
    for node in sites.iter().flat_map(|site| &site.nodes_to_drain) {
        let uncordon = json!({"spec": {"unschedulable": false}});
        cluster
            .api
            .patch(&format!("/api/v1/nodes/{node}"), &uncordon)
            .unwrap();
    }
    (tally, evicted)
}

fn drain_words(site: &Site) -> Vec<&str> {
    let nodes = site.nodes_to_drain.iter().map(String::as_str);
    ["drain"].into_iter().chain(nodes).collect()
}

fn drain_verdict(report: &Value) -> &'static str {
    let findings = report["findings"].as_array().unwrap().iter();
    let about_the_drain = findings.filter(|finding| finding["rule"] == "drain-blocked");
    match about_the_drain.map(|it| it["severity"] == "error").max() {
        Some(true) => "hangs",
        Some(false) => "unsure",
        None => "ends",
    }
}

fn has_succeeded(drain: &mut Process) -> bool {
    drain
        .child
        .try_wait()
        .unwrap()
        .is_some_and(|status| status.success())
}

fn lose_zones(cluster: &Cluster, sites: &[Site]) -> Tally {
    let (reports, before) = foretell(cluster, sites, |site| {
        whatif(
            cluster,
            &[
                "delete",
                "nodes",
                "-l",
                &format!("{ZONE}={}", site.zone_to_lose),
            ],
        )
    });
    let forecasts = reports.iter().map(|report| &report["forecast"]);
    let nodes: Vec<_> = forecasts
        .flat_map(|it| it["nodes"].as_array().unwrap())
        .collect();
    for node in &nodes {
        let path = format!("/api/v1/nodes/{}", node.as_str().unwrap());
        cluster.api.delete(&path).unwrap();
    }
    // The garbage collector does this, a minute later.
    std::thread::sleep(QUIET);
    let orphans: Vec<_> = before
        .iter()
        .filter(|pod| nodes.contains(&&pod.node))
        .collect();
    cluster
        .api
        .in_parallel(&orphans, |api, pod| drop(api.delete(&pod.path())));
    compare(cluster, &reports, &before, QUIET)
}

/// Waits for what was called sure to fit. Then no more may have been placed than was possible.
fn compare(cluster: &Cluster, reports: &[Value], before: &Pods, quiet: Duration) -> Tally {
    let mut tally = Tally::new();
    let mut groups = BTreeMap::<String, Vec<(&Pod, &Value)>>::new();
    for fate in reports
        .iter()
        .flat_map(|it| it["forecast"]["pods"].as_array().unwrap())
    {
        let pod = before.find(&fate["object"]);
        groups
            .entry(pod.group.clone())
            .or_default()
            .push((pod, fate));
        *tally
            .entry(fate["replacement"].as_str().unwrap().to_owned())
            .or_default() += 1;
    }
    eventually_ok("what is sure to fit has a node", || {
        let after = settle(&cluster.api, quiet);
        for (group, fates) in &groups {
            let placed = after.placed_since(before, group);
            let pending = count(fates, "pending");
            assert!(
                placed + pending <= fates.len(),
                "{placed} of {group} fit: {fates:?}"
            );
            let gone = fates.iter().filter(|(pod, _)| !after.has(pod)).count();
            // A StatefulSet's later replica may wait for an earlier one that is yet to go.
            let is_comparable =
                gone == fates.len() || fates[0].1["workload"]["kind"] != "StatefulSet";
            if is_comparable && placed < count(fates, "schedulable").min(gone) {
                return Err(format!("only {placed} of {group} fit: {fates:?}"));
            }
        }
        Ok(())
    });
    tally
}

fn count(fates: &[(&Pod, &Value)], replacement: &str) -> usize {
    let fates = fates.iter();
    fates
        .filter(|(_, fate)| fate["replacement"] == replacement)
        .count()
}
