//! What admission plugins, Namespaces and RuntimeClasses add to a pod.

use super::fixtures::{eligible, node, plain, pod, tainted, yaml};
use crate::placement::admission::Plugin;
use crate::placement::{Admission, Cluster, Node, Stay, stay};

const UPSTREAM: &str = "scheduler.alpha.kubernetes.io/node-selector";
const PROJECT: &str = "openshift.io/node-selector";

fn running(plugin: Plugin) -> Cluster {
    Cluster {
        admission_plugins: vec![plugin],
        ..Cluster::default()
    }
}

fn annotated<'a>(cluster: &'a Cluster, annotations: &str) -> Admission<'a> {
    Admission {
        namespace: yaml(&format!("{{metadata: {{annotations: {{{annotations}}}}}}}")),
        ..plain(cluster)
    }
}

fn zones() -> [Node; 3] {
    ["a", "b", "c"].map(|zone| node(zone, &format!("zone: {zone}"), ""))
}

#[test]
fn a_namespace_selector_needs_its_plugin() {
    let annotations = format!("{UPSTREAM}: zone=a, {PROJECT}: zone=b");
    let with_plugin = running(Plugin::PodNodeSelector);
    let without_plugin = Cluster::default();
    let on = annotated(&with_plugin, &annotations);
    let off = annotated(&without_plugin, &annotations);
    assert_eq!(eligible(&zones(), &on.for_scheduler(&pod(""), false)), "a");
    assert_eq!(
        eligible(
            &zones(),
            &on.for_scheduler(&pod("nodeSelector: {zone: b}"), false)
        ),
        ""
    );
    assert_eq!(
        eligible(&zones(), &on.for_daemon_controller(&pod(""))),
        "a b c"
    );
    assert_eq!(
        eligible(&zones(), &off.for_scheduler(&pod(""), false)),
        "a b c"
    );
    assert_eq!(on.unmodelled(&pod("")).len(), 0);
    assert_eq!(off.unmodelled(&pod("")).len(), 1);
}

/// From `nodeenv/admission.go` and `daemon/patch_nodeselector.go` in OpenShift's Kubernetes.
#[test]
fn openshift_applies_one_selector_at_admission_and_in_the_daemonset_controller() {
    let cluster: Cluster = serde_json::from_str(r#"{"defaultNodeSelector": "zone=c"}"#).unwrap();
    for (annotations, expected) in [
        (String::new(), "c"),
        (format!("{PROJECT}: ''"), "a b c"),
        (format!("{PROJECT}: zone=b"), "b"),
        (format!("{PROJECT}: zone=b, {UPSTREAM}: zone=a"), "a"),
        (format!("{UPSTREAM}: ''"), "a b c"),
    ] {
        let admission = Admission {
            openshift: true,
            ..annotated(&cluster, &annotations)
        };
        assert_eq!(
            eligible(&zones(), &admission.for_scheduler(&pod(""), false)),
            expected,
            "{annotations}"
        );
        assert_eq!(
            eligible(&zones(), &admission.for_daemon_controller(&pod(""))),
            expected,
            "{annotations}"
        );
    }
}

#[test]
fn malformed_annotations_are_named() {
    let cluster = Cluster::default();
    let annotations =
        format!("{PROJECT}: 'a b', scheduler.alpha.kubernetes.io/defaultTolerations: '{{}}'");
    assert_eq!(
        Admission {
            openshift: true,
            ..annotated(&cluster, &annotations)
        }
        .unmodelled(&pod("")),
        [
            "the namespace's node selector, which is malformed",
            "the namespace's tolerations, which are malformed"
        ]
    );
}

#[test]
fn the_toleration_plugin_adds_the_namespaces_and_one_for_memory_pressure() {
    let nodes = [
        tainted("own", "own:NoSchedule"),
        tainted("short", "~/memory-pressure:NoSchedule"),
        tainted("team", "k:NoSchedule"),
    ];
    let annotations = r#"scheduler.alpha.kubernetes.io/defaultTolerations: '[{"key": "k"}]'"#;
    let on = running(Plugin::PodTolerationRestriction);
    let off = Cluster::default();
    for (cluster, resources, expected) in [
        (&on, "", "own team"),
        (&on, "requests: {cpu: 1}", "own short team"),
        (&off, "requests: {cpu: 1}", "own"),
    ] {
        let fields =
            format!("tolerations: [{{key: own}}], containers: [{{resources: {{{resources}}}}}]");
        let admitted = annotated(cluster, annotations).for_scheduler(&pod(&fields), false);
        assert_eq!(eligible(&nodes, &admitted), expected, "{resources}");
    }
}

#[test]
fn an_extended_resource_brings_its_toleration() {
    let nodes = [tainted("gpu", "nvidia.com/gpu=present:NoSchedule")];
    let asking = pod("containers: [{resources: {limits: {nvidia.com/gpu: 1}}}]");
    for (cluster, expected) in [
        (running(Plugin::ExtendedResourceToleration), "gpu"),
        (Cluster::default(), ""),
    ] {
        let admitted = plain(&cluster).for_scheduler(&asking, false);
        assert_eq!(eligible(&nodes, &admitted), expected);
    }
}

#[test]
fn a_runtime_class_drops_the_tolerations_that_it_covers() {
    let cluster = Cluster::default();
    let runtime_class = yaml("{scheduling: {tolerations: [{key: k, operator: Exists}]}}");
    let timed = pod("tolerations: [{key: k, effect: NoExecute, tolerationSeconds: 3}]");
    let admitted = Admission {
        runtime_class,
        ..plain(&cluster)
    }
    .for_scheduler(&timed, false);
    assert_eq!(
        stay(
            &admitted.tolerations,
            &tainted("n1", "k:NoExecute").taints[0]
        ),
        Stay::ForGood
    );
}

#[test]
fn a_runtime_class_that_is_unknown_is_named() {
    let named = plain(&Cluster::default()).unmodelled(&pod("runtimeClassName: kata"));
    assert_eq!(named, ["a RuntimeClass that is not in the inventory"]);
}
