//! A pod's effective requests, and the nodes that they fit.

use super::fixtures::{eligible, node, plain, pod, refusals, scheduled, yaml};
use crate::placement::resources::Resources;
use crate::placement::{Admission, Cluster, Node, PodResources};

fn sized(name: &str, memory: &str, spec: &str) -> Node {
    let status = format!("status: {{allocatable: {{memory: {memory}, pods: 1}}}}");
    node(name, "", &format!("{status}, {spec}"))
}

fn asks(cpu: &str) -> String {
    format!("resources: {{requests: {{cpu: {cpu}}}}}")
}

/// The pod's cpu request, under a LimitRange with these fields for containers.
fn cpu(fields: &str, range: &str) -> String {
    let range = yaml(&format!(
        "{{spec: {{limits: [{{type: Container, {range}}}]}}}}"
    ));
    PodResources::of(&pod(fields), &[range], &Resources::default())
        .requests
        .get("cpu")
        .format("cpu")
}

#[test]
fn an_init_container_runs_beside_the_sidecars_before_it() {
    let sidecar = format!("{{restartPolicy: Always, {}}}", asks("60"));
    let init = format!("{{{}}}", asks("41"));
    let main = format!("containers: [{{{0}}}, {{{0}}}]", asks("1"));
    assert_eq!(
        cpu(&format!("initContainers: [{sidecar}, {init}], {main}"), ""),
        "101"
    );
    assert_eq!(
        cpu(&format!("initContainers: [{init}, {sidecar}], {main}"), ""),
        "62"
    );
    assert_eq!(
        cpu(&format!("initContainers: [{init}, {init}], {main}"), ""),
        "41"
    );
}

#[test]
fn limits_and_limit_ranges_fill_in_requests() {
    for (resources, range, expected) in [
        ("limits: {cpu: 2}", "", "2"),
        (
            "limits: {cpu: 2}, requests: {cpu: 0}",
            "defaultRequest: {cpu: 1}",
            "0",
        ),
        ("limits: {cpu: 2}", "defaultRequest: {cpu: 1}", "2"),
        ("", "defaultRequest: {cpu: 1}, default: {cpu: 2}", "1"),
        ("", "default: {cpu: 2}, max: {cpu: 3}", "2"),
        ("", "max: {cpu: 3}, min: {cpu: 100m}", "3"),
        ("", "min: {cpu: 100m}", "100m"),
    ] {
        assert_eq!(
            cpu(
                &format!("containers: [{{resources: {{{resources}}}}}]"),
                range
            ),
            expected,
            "{resources} {range}"
        );
    }
}

#[test]
fn pod_level_resources_override_the_containers() {
    let one = asks("1");
    for (own, container, range, expected) in [
        ("requests: {cpu: 3}", one.as_str(), "", "3"),
        ("requests: {memory: 1Gi}", &one, "", "1"),
        ("limits: {cpu: 3}", &one, "", "1"),
        ("limits: {cpu: 3}", "", "", "3"),
        ("limits: {cpu: 3}", "", "defaultRequest: {cpu: 1}", "3"),
    ] {
        let fields = format!("resources: {{{own}}}, containers: [{{{container}}}]");
        assert_eq!(cpu(&fields, range), expected, "{fields} {range}");
    }
}

#[test]
fn overhead_counts_and_an_exact_fit_fits() {
    let cluster = Cluster::default();
    let nodes = [node("n1", "", "status: {allocatable: {cpu: 8, pods: 1}}")];
    let admission = Admission {
        runtime_class: yaml("{overhead: {podFixed: {cpu: 1}}}"),
        ..plain(&cluster)
    };
    for (cpu, more, expected) in [
        ("7", "", "n1"),
        ("7.1", "", ""),
        // A stored Pod has its class's overhead already.
        ("7", "overhead: {cpu: 1}", "n1"),
    ] {
        let fields = format!("containers: [{{{}}}], {more}", asks(cpu));
        let admitted = admission.for_scheduler(&pod(&fields), false);
        assert_eq!(eligible(&nodes, &admitted), expected, "{fields}");
    }
}

#[test]
fn what_a_node_leaves_out_is_zero_unless_it_states_no_size() {
    let nodes = [
        node(
            "capacity",
            "",
            "status: {capacity: {ephemeral-storage: 1Gi, pods: 1}}",
        ),
        node(
            "diskless",
            "",
            "status: {capacity: {ephemeral-storage: 1Gi}, allocatable: {pods: 1}}",
        ),
        node(
            "podless",
            "",
            "status: {allocatable: {ephemeral-storage: 1Gi}}",
        ),
        node("unknown", "", ""),
    ];
    for (amount, expected) in [
        ("0", "capacity diskless unknown"),
        ("1Gi", "capacity unknown"),
    ] {
        let fields =
            format!("containers: [{{resources: {{requests: {{ephemeral-storage: {amount}}}}}}}]");
        assert_eq!(eligible(&nodes, &scheduled(&fields)), expected, "{amount}");
    }
}

#[test]
fn the_remedy_is_the_most_that_the_group_has() {
    let nodes = [
        sized("a", "1Gi", ""),
        sized("b", "2Gi", ""),
        sized("c", "3Gi", "spec: {unschedulable: true}"),
    ];
    let groups = refusals(
        &nodes,
        &scheduled("containers: [{resources: {limits: {memory: 4Gi}}}]"),
    );
    assert_eq!(
        groups[0],
        "a, b: requests 4Gi memory, and at most 2Gi is allocatable => request at most 2Gi memory"
    );
    assert!(
        groups[1].starts_with("c: cordoned") && groups[1].ends_with("request at most 3Gi memory"),
        "{groups:?}"
    );
}
