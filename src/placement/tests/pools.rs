//! Which pods a pool's future nodes could take.

use super::fixtures::{daemon, eligible, refusals, requiring, scheduled, yaml};
use crate::placement::{Constraints, Node};

fn pool(kind: &str, spec: &str) -> [Node; 1] {
    [Node::from_object(&yaml(&format!(
        "{{kind: {kind}, metadata: {{name: p}}, {spec}}}"
    )))]
}

fn spot_tainted_set(provider: &str) -> [Node; 1] {
    let spec = format!(
        "taints: [{{key: spot, effect: NoSchedule}}], providerSpec: {{value: {{{provider}}}}}"
    );
    pool(
        "MachineSet",
        &format!("spec: {{replicas: 0, template: {{spec: {{{spec}}}}}}}"),
    )
}

/// A pod whose node selector asks for zone `a`, and whose affinity asks for one of `zones`.
fn in_zone_a_and(zones: &str) -> Constraints {
    let term = format!(
        "{{matchExpressions: [{{key: topology.k/zone, operator: In, values: [{zones}]}}]}}"
    );
    let affinity = requiring(&term);
    scheduled(&format!("nodeSelector: {{topology.k/zone: a}}, {affinity}"))
}

#[track_caller]
fn assert_takes(pool: &[Node], cases: &[(&str, bool)]) {
    for (selector, expected) in cases {
        let pod = scheduled(&format!("nodeSelector: {{{selector}}}"));
        assert_eq!(!eligible(pool, &pod).is_empty(), *expected, "{selector}");
    }
}

#[test]
fn a_spot_machine_set_has_the_label_that_its_nodes_will_get() {
    let handler = daemon("nodeSelector: {machine.openshift.io/interruptible-instance: ''}");
    for provider in [
        "spotMarketOptions: {}",
        "spotVMOptions: {}",
        "preemptible: true",
    ] {
        assert!(
            refusals(&spot_tainted_set(provider), &handler)[0]
                .starts_with("MachineSet/p: taint spot:NoSchedule"),
            "{provider}"
        );
    }
    assert!(
        refusals(&spot_tainted_set(""), &handler)[0]
            .starts_with("MachineSet/p: nodeSelector needs")
    );
}

#[test]
fn a_pool_fixes_some_labels_and_leaves_its_providers_open() {
    let set = pool(
        "MachineSet",
        "spec: {template: {metadata: {labels: {of: machine}}, \
         spec: {metadata: {labels: {team: a}}}}}",
    );
    assert_takes(
        &set,
        &[
            ("team: a, node-role.kubernetes.io/worker: ''", true),
            ("team: b", false),
            ("of: machine", false),
            (
                "topology.kubernetes.io/zone: b, kubernetes.io/arch: arm64",
                true,
            ),
            ("kubernetes.io/os: windows", false),
            ("beta.kubernetes.io/os: windows", false),
            ("kubernetes.io/hostname: n1", false),
            ("karpenter.sh/nodepool: other", false),
        ],
    );
    assert_eq!(eligible(&set, &scheduled("nodeName: n1")), "");
}

#[test]
fn a_karpenter_pool_offers_what_its_requirements_allow() {
    let spec = "startupTaints: [{key: cni, effect: NoSchedule}], requirements: [
        {key: karpenter.sh/capacity-type, operator: In, values: [spot]},
        {key: karpenter.k8s.aws/instance-cpu, operator: Gt, values: ['4']},
        {key: team, operator: Exists}]";
    let pool = pool(
        "NodePool",
        &format!("spec: {{template: {{spec: {{{spec}}}}}}}"),
    );
    assert_takes(
        &pool,
        &[
            (
                "karpenter.sh/nodepool: p, karpenter.sh/capacity-type: spot, team: any",
                true,
            ),
            ("karpenter.sh/nodepool: other", false),
            ("karpenter.sh/capacity-type: on-demand", false),
            ("karpenter.k8s.aws/instance-cpu: '4'", false),
            ("tier: gold", false),
        ],
    );
    for (cpus, expected) in [(5, ""), (6, "NodePool/p")] {
        let below =
            format!("key: karpenter.k8s.aws/instance-cpu, operator: Lt, values: ['{cpus}']");
        let pod = scheduled(&requiring(&format!("{{matchExpressions: [{{{below}}}]}}")));
        assert_eq!(eligible(&pool, &pod), expected, "{cpus}");
    }
}

#[test]
fn one_node_of_a_pool_must_meet_every_demand() {
    assert_eq!(
        eligible(&pool("Pool", ""), &in_zone_a_and("a, b")),
        "Pool/p"
    );
    assert_eq!(
        refusals(&pool("Pool", ""), &in_zone_a_and("b")),
        [
            "Pool/p: no node can have both topology.k/zone=a and topology.k/zone=b \
             => drop one of them"
        ]
    );
}

#[test]
fn only_the_sizes_that_a_pool_states_are_judged() {
    let pool = pool("Pool", "allocatable: {cpu: 4}");
    for (requests, expected) in [("cpu: 4, memory: 1Ti", "Pool/p"), ("cpu: 5", "")] {
        let fields = format!("containers: [{{resources: {{requests: {{{requests}}}}}}}]");
        assert_eq!(eligible(&pool, &scheduled(&fields)), expected, "{requests}");
    }
}
