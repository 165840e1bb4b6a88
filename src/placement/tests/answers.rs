//! What holds for every answer: it is cached, and it names what it leaves out.

use std::sync::Arc;

use super::fixtures::{node, pod, scheduled};
use crate::model::Value;
use crate::placement::{NodeIndex, unmodelled};

#[test]
fn a_placement_is_worked_out_once() {
    let index = NodeIndex::new(vec![node("n1", "", "")]);
    let first = scheduled("nodeSelector: {a: b}, containers: [{name: one}]");
    let alike = scheduled("nodeSelector: {a: b}, containers: [{name: other}]");
    let different = scheduled("nodeSelector: {a: c}");
    let answer = index.answer(&first);
    assert!(Arc::ptr_eq(&answer, &index.answer(&alike)));
    assert!(!Arc::ptr_eq(&answer, &index.answer(&different)));
}

#[test]
fn what_is_not_modelled_is_named() {
    for (fields, named) in [
        (
            "affinity: {podAffinity: {requiredDuringSchedulingIgnoredDuringExecution: [{}]}}",
            "inter-pod affinity",
        ),
        (
            "affinity: {podAntiAffinity: {preferredDuringSchedulingIgnoredDuringExecution: [{}]}}",
            "",
        ),
        (
            "topologySpreadConstraints: [{whenUnsatisfiable: DoNotSchedule}]",
            "topology spread",
        ),
        (
            "topologySpreadConstraints: [{whenUnsatisfiable: ScheduleAnyway}]",
            "",
        ),
        (
            "volumes: [{persistentVolumeClaim: {claimName: c}}]",
            "volume topology",
        ),
        ("containers: [{ports: [{containerPort: 80}]}]", ""),
        (
            "hostNetwork: true, containers: [{ports: [{containerPort: 80}]}]",
            "free host ports",
        ),
        (
            "initContainers: [{restartPolicy: Always, ports: [{hostPort: 80}]}]",
            "free host ports",
        ),
        ("schedulingGates: [{name: g}]", "scheduling gates"),
        ("schedulerName: default-scheduler", ""),
        ("schedulerName: volcano", "another scheduler"),
    ] {
        assert_eq!(
            unmodelled(&Value::Undefined, &pod(fields)).concat(),
            named,
            "{fields}"
        );
    }
}
