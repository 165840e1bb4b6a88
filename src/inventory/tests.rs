//! Look-ups, snapshots, and what is kept of an object.

use super::*;
use crate::model::value::to_json;
use crate::model::{Fields, LabelSelector};

fn needs(kinds: &[&str], whole: bool) -> Needs {
    let mut needs = Needs::default();
    let fields = if whole {
        KeptFields::All
    } else {
        KeptFields::Placement
    };
    kinds
        .iter()
        .for_each(|kind| needs.add(Kind::parse(kind), fields));
    needs
}

fn object(text: &str) -> Value {
    crate::yaml::read_all(text).unwrap().remove(0)
}

fn deployment(name: &str, app: &str) -> Value {
    object(&format!(
        "{{apiVersion: apps/v1, kind: Deployment, metadata: {{name: {name}}},
          spec: {{template: {{metadata: {{labels: {{app: {app}}}}},
          spec: {{containers: [{{name: c, env: [{{name: TOKEN, value: hunter2}}]}}]}}}}}}}}"
    ))
}

fn node(rest: &str) -> Value {
    object(&format!(
        "{{apiVersion: v1, kind: Node, metadata: {{name: n1}}, {rest}}}"
    ))
}

fn kept(needs: Needs, object: &Value) -> String {
    to_json(&needs.trimmed(object).unwrap()).to_string()
}

fn selected(inventory: &Inventory, selector: &str, from: &str) -> Vec<String> {
    let pod_selector = LabelSelector::parse(selector).ok();
    let query = Query {
        pod_selector,
        from: Some(Path::new(from)),
        ..Query::default()
    };
    inventory
        .search(&Kind::parse("Workload"), &query)
        .map(|found| found.at(&["metadata", "name"]).spelling())
        .collect()
}

#[test]
fn the_nearest_file_wins_and_any_file_beats_the_cluster() {
    let needs = needs(&["Workload"], false);
    let mut inventory = Inventory::new(&needs);
    for (app, file) in [
        ("live", None),
        ("dev", Some("dev/web.yaml")),
        ("prod", Some("prod/web.yaml")),
    ] {
        inventory.extend(needs.entries(
            &deployment("web", app),
            file.map(|file| Path::new(file).into()).as_ref(),
        ));
    }
    assert_eq!(selected(&inventory, "app=prod", "prod/pdb.yaml"), ["web"]);
    assert!(selected(&inventory, "app=prod", "dev/pdb.yaml").is_empty());
    assert!(selected(&inventory, "app=live", "other/pdb.yaml").is_empty());
}

#[test]
fn a_change_leaves_earlier_snapshots_as_they_were() {
    let needs = needs(&["Workload"], false);
    let mut inventory = Inventory::new(&needs);
    inventory.extend(
        ["a", "b"]
            .iter()
            .flat_map(|name| needs.entries(&deployment(name, "x"), None)),
    );
    let before = inventory.clone();
    assert_eq!(selected(&before, "app=x", ""), ["a", "b"]);
    inventory.replace(&Key::of(&deployment("a", "x")), Vec::new());
    assert_eq!(selected(&inventory, "app=x", ""), ["b"]);
    inventory.replace_kind(
        &Kind::in_group("Deployment", "apps"),
        needs.entries(&deployment("c", "x"), None),
    );
    assert_eq!(selected(&inventory, "app=x", ""), ["c"]);
    assert_eq!(selected(&before, "app=x", ""), ["a", "b"]);
}

#[test]
fn a_heartbeat_keeps_the_node_index() {
    let needs = needs(&["Node"], false);
    let mut inventory = Inventory::new(&needs);
    inventory.extend(needs.entries(&node("status: {conditions: [1]}"), None));
    let index = inventory.nodes().clone();
    inventory.extend(needs.entries(&node("status: {conditions: [2]}"), None));
    assert!(Arc::ptr_eq(&index, inventory.nodes()));
    inventory.extend(needs.entries(&node("spec: {unschedulable: true}"), None));
    assert!(inventory.nodes().nodes()[0].cordoned);
}

#[test]
fn secrets_and_environment_values_are_not_kept() {
    let secret = object("{apiVersion: v1, kind: Secret, stringData: {password: hunter2}}");
    assert!(kept(needs(&["Secret"], true), &secret).contains(r#""password":"""#));
    assert!(!kept(needs(&["Workload"], false), &deployment("a", "x")).contains("hunter2"));
}

#[test]
fn trimming_twice_changes_nothing() {
    let needs = needs(&["Workload"], false);
    let once = needs.trimmed(&deployment("a", "x")).unwrap();
    assert_eq!(needs.trimmed(&once), Some(once));
}

#[test]
fn generated_objects_are_not_workloads_and_bundled_deployments_are() {
    let needs = needs(&["Workload"], false);
    let pod = "{apiVersion: v1, kind: Pod, metadata: {name: p,
        ownerReferences: [{apiVersion: apps/v1, kind: ReplicaSet, controller: true}]}}";
    assert!(needs.entries(&object(pod), None).is_empty());
    let bundle = object(
        "{apiVersion: operators.coreos.com/v1alpha1, kind: ClusterServiceVersion,
          metadata: {name: b},
          spec: {install: {spec: {deployments: [{name: operator, spec: {replicas: 1}}]}}}}",
    );
    let mut inventory = Inventory::new(&needs);
    inventory.extend(needs.entries(&bundle, None));
    assert!(
        inventory
            .find(&Kind::parse("Workload"), "", "operator", None)
            .is_some()
    );
    inventory.replace(&Key::of(&bundle), Vec::new());
    assert_eq!(inventory.sizes().map(|(_, size)| size).sum::<usize>(), 0);
}

fn holding(kinds: &[&str], objects: &[Value]) -> Inventory {
    let needs = needs(kinds, false);
    let mut inventory = Inventory::new(&needs);
    inventory.extend(objects.iter().flat_map(|it| needs.entries(it, None)));
    inventory
}

#[test]
fn every_selector_that_matches_some_labels_is_found() {
    let budgets = [
        "{matchLabels: {env: prod, app: web}}",
        "{matchLabels: {env: prod, app: db}}",
        "{matchLabels: {env: prod}}",
        "{matchExpressions: [{key: app, operator: In, values: [web, db]}]}",
        "{}",
        "null",
    ];
    let budgets = budgets.iter().enumerate().map(|(name, selector)| {
        object(&format!(
            "{{apiVersion: policy/v1, kind: PodDisruptionBudget, metadata: {{name: b{name}}},
              spec: {{selector: {selector}}}}}"
        ))
    });
    let inventory = holding(&["PodDisruptionBudget"], &Vec::from_iter(budgets));
    let labels = object("{env: prod, app: web}");
    let query = Query {
        selects: Some(&labels),
        ..Query::default()
    };
    let kind = Kind::parse("PodDisruptionBudget");
    let found = inventory.search(&kind, &query);
    let names = found.map(|budget| budget.at(&["metadata", "name"]).str());
    assert_eq!(Vec::from_iter(names), ["b0", "b2", "b3", "b4"]);
}

#[test]
fn workloads_choose_nodes_alike_whatever_the_size_of_their_requests() {
    let pods = [
        "containers: [{resources: {requests: {cpu: 1}}}]",
        "containers: [{resources: {requests: {cpu: 2}}}]",
        "containers: [{resources: {requests: {cpu: 0}}}]",
        "containers: [{resources: {requests: {cpu: 1, example.com/gpu: 1}}}]",
        "containers: [{resources: {requests: {cpu: 1}}}], nodeSelector: {a: b}",
    ];
    let pods = pods.iter().enumerate().map(|(name, spec)| {
        object(&format!(
            "{{apiVersion: v1, kind: Pod, metadata: {{name: p{name}}}, spec: {{{spec}}}}}"
        ))
    });
    let inventory = holding(&["Workload"], &Vec::from_iter(pods));
    let mut sizes = Vec::from_iter(inventory.workloads_by_choice_of_nodes().map(<[_]>::len));
    sizes.sort();
    assert_eq!(sizes, [1, 1, 1, 2]);
}

#[test]
fn replicas_share_equal_fields_and_keep_their_own() {
    let replica = |name: &str, cpu: &str| {
        object(&format!(
            "{{apiVersion: v1, kind: Pod,
              metadata: {{name: {name}, ownerReferences: [{{kind: Job, name: j, controller: true}}]}},
              spec: {{nodeName: {name}, containers: [{{name: c, resources: {{requests: {{cpu: {cpu}}}}}}}]}}}}"
        ))
    };
    let needs = needs(&["Pod"], false);
    let pods = [replica("a", "1"), replica("b", "1"), replica("c", "2")];
    let kept = pods.each_ref().map(|pod| needs.trimmed(pod).unwrap());
    assert_eq!(kept, pods);
    let [a, b, c] = kept
        .each_ref()
        .map(|pod| pod.at(&["spec", "containers"]).items().as_ptr());
    assert_eq!(a, b);
    assert_ne!(b, c);
}

#[test]
fn extending_on_all_cores_keeps_the_last_of_each_identity() {
    let needs = needs(&["Workload"], false);
    let all = (0..2000).map(|i| deployment(&format!("d{}", i % 50), &format!("a{}", i / 50)));
    let entries: Vec<Entry> = all.flat_map(|it| needs.entries(&it, None)).collect();
    let mut inventory = Inventory::new(&needs);
    inventory.extend(needs.entries(&deployment("earlier", "a39"), None));
    inventory.extend_from_cluster(entries);
    assert_eq!(selected(&inventory, "app=a39", "").len(), 51);
}
