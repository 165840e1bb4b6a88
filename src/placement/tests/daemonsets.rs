//! Where the DaemonSet controller creates pods, and how that differs from the scheduler's answer.

use super::fixtures::{daemon, eligible, node, plain, pod, tainted, yaml};
use crate::placement::{Admission, Cluster, Stay, stay};

/// Whether a template with these fields gets a pod on a node with these taints.
fn admits(fields: &str, taints: &str) -> bool {
    !eligible(&[tainted("n1", taints)], &daemon(fields)).is_empty()
}

#[test]
fn the_controller_adds_tolerations_for_conditions() {
    let added = "~/not-ready:NoExecute ~/unreachable:NoExecute ~/disk-pressure:NoSchedule
                 ~/memory-pressure:NoSchedule ~/pid-pressure:NoSchedule ~/unschedulable:NoSchedule";
    assert!(admits("", added));
    assert!(!admits("hostNetwork: true", "~/not-ready:NoSchedule"));
    assert!(!admits("", "~/network-unavailable:NoSchedule"));
    assert!(admits(
        "hostNetwork: true",
        "~/network-unavailable:NoSchedule"
    ));
}

#[test]
fn its_tolerations_replace_the_templates_timed_twins() {
    let taint = &tainted("n1", "~/not-ready:NoExecute").taints[0];
    for (key, expected) in [
        ("key: ~/not-ready,", Stay::ForGood),
        ("", Stay::Seconds(30)),
    ] {
        let fields = format!(
            "tolerations: [{{{key} operator: Exists, effect: NoExecute, tolerationSeconds: 30}}]"
        );
        assert_eq!(stay(&daemon(&fields).tolerations, taint), expected, "{key}");
    }
}

#[test]
fn it_ignores_resources_and_the_scheduler_does_not() {
    let nodes = [node(
        "small",
        "",
        "status: {allocatable: {cpu: 8, pods: 110}}",
    )];
    let fields = "containers: [{resources: {requests: {cpu: 999}}}]";
    assert_eq!(eligible(&nodes, &daemon(fields)), "small");
    assert_eq!(
        eligible(
            &nodes,
            &plain(&Cluster::default()).for_scheduler(&pod(fields), true)
        ),
        ""
    );
}

#[test]
fn a_node_name_restricts_it_and_lifts_no_taint() {
    let nodes = [
        tainted("a", ""),
        tainted("b", "k:NoSchedule"),
        tainted("c", ""),
    ];
    assert_eq!(eligible(&nodes, &daemon("nodeName: a")), "a");
    assert_eq!(eligible(&nodes, &daemon("nodeName: b")), "");
}

#[test]
fn it_judges_the_template_before_admission() {
    let cluster = Cluster::default();
    let runtime_class = yaml("{scheduling: {nodeSelector: {vm: ok}, tolerations: [{key: k}]}}");
    let admission = Admission {
        runtime_class,
        ..plain(&cluster)
    };
    let nodes = [
        node("plain", "", ""),
        node(
            "vm",
            "vm: ok",
            "spec: {taints: [{key: k, effect: NoSchedule}]}",
        ),
    ];
    assert_eq!(
        eligible(&nodes, &admission.for_daemon_controller(&pod(""))),
        "plain"
    );
    assert_eq!(
        eligible(&nodes, &admission.for_scheduler(&pod(""), true)),
        "vm"
    );
}
