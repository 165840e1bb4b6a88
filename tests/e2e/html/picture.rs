//! The table of workloads by pools tells the truth, in a window of any width.

use serde_json::{Value, json};

use super::{critical, node, open_objects, workload};

/// A node in each of so many pools, of which the last two are tainted.
fn pools(number: usize, prefix: &str) -> Vec<Value> {
    let mut nodes = Vec::new();
    for index in 0..number {
        let taint = (index + 2 >= number).then_some("gpu");
        let pool = format!("{prefix}{index:02}");
        nodes.push(node(&format!("n{index}"), &pool, taint));
    }
    nodes
}

#[test]
fn each_reason_has_its_own_nodes() {
    let mut windows = node("w", "web", None);
    windows["metadata"]["labels"]["os"] = json!("windows");
    let mut agent = critical("agent");
    let term = json!({"matchExpressions": [{"key": "os", "operator": "DoesNotExist"}]});
    agent["spec"]["template"]["spec"]["affinity"] = json!({"nodeAffinity": {
        "requiredDuringSchedulingIgnoredDuringExecution": {"nodeSelectorTerms": [term]},
    }});
    let (_project, mut page) = open_objects([
        node("a", "web", None),
        node("b", "web", Some("repair")),
        node("c", "web", Some("repair")),
        node("d", "web", Some("spot")),
        windows,
        agent,
    ]);
    let why = "2 of 5 in web: taint repair:NoSchedule is not tolerated\n\
               1 of 5 in web: taint spot:NoSchedule is not tolerated";
    assert_eq!(page.texts(".workload .why"), [why]);
    page.click(".workload button");
    assert_eq!(
        page.texts(".detail .group > :first-child"),
        [
            "2 of 5 in web (b, c)",
            "1 of 5 in web (d)",
            "1 of 5 in web (w)"
        ]
    );
    assert_eq!(
        page.texts(".detail h3"),
        [
            "Can run on",
            "Gets no pod, and still looks healthy, on",
            "Does not select"
        ]
    );
    assert!(page.texts(".detail .group")[2].contains("fix: tolerate {key: spot,"));
}

#[test]
fn a_taint_for_each_node_leaves_no_node_uncounted() {
    let names = (0..130).map(|index| format!("n{index}"));
    let nodes = names.map(|name| node(&name, "web", Some(&name)));
    let (_project, mut page) = open_objects(nodes.chain([critical("cni")]));
    page.click(".workload button");
    let groups = page.texts(".detail .group");
    assert_eq!(groups.len(), 101);
    assert!(groups[100].starts_with("30 of 130 in web"), "{groups:?}");
}

#[test]
fn a_workload_that_selects_no_node_has_a_gap() {
    let typo = json!({"nodeSelector": {"pool": "wbe"}});
    let mut cni = critical("cni");
    cni["spec"]["template"]["spec"]["nodeSelector"] = json!({"pool": "wbe"});
    let (_project, mut page) = open_objects([
        node("a", "web", None),
        cni,
        workload("Deployment", "shop", "cart", typo.clone()),
        workload("DaemonSet", "tools", "debug", typo),
    ]);
    page.fill("#rows", "gaps");
    assert_eq!(
        page.texts(".workload:has(.severe) button"),
        ["kube-system/cni", "shop/cart"]
    );
    assert_eq!(
        page.texts(".workload:has(.doubtful) button"),
        ["tools/debug"]
    );
    assert_eq!(
        page.texts(".workload .why")[0],
        "It can run nowhere.\nweb: nodeSelector needs pool=wbe"
    );
}

#[test]
fn gaps_and_their_reasons_are_in_view_at_any_width() {
    for number in [3, 8, 14, 40] {
        let objects = pools(number, "pool-").into_iter().chain([critical("cni")]);
        let (_project, mut page) = open_objects(objects);
        for width in [390, 768, 1024, 1440] {
            page.resize(width);
            let case = format!("{number} pools at {width} px");
            assert_eq!(page.texts(".workload .severe").len(), 2, "{case}");
            assert!(
                page.shows_whole(".workload .severe, .workload .why"),
                "{case}"
            );
            assert!(page.shows_whole("#pictures"), "{case}");
        }
        assert_eq!(page.complaints, [""; 0]);
    }
}

#[test]
fn eight_pools_have_columns_on_a_tablet_and_chips_on_a_phone() {
    let (_project, mut page) = open_objects(pools(8, "p").into_iter().chain([critical("cni")]));
    page.resize(1024);
    assert_eq!(page.texts(".pool").len(), 8);
    page.resize(390);
    assert_eq!(
        page.texts(".workload .cell"),
        ["✕ p06", "✕ p07", "✓ 6 pools"]
    );
}

#[test]
fn a_chip_does_not_count_part_of_a_pool_as_all_of_it() {
    let tainted = (0..4).map(|index| node(&format!("t{index}"), &format!("p0{index}"), Some("x")));
    let cart = workload("Deployment", "shop", "cart", json!({}));
    let (_project, mut page) = open_objects(tainted.chain(pools(10, "p")).chain([cart]));
    page.resize(390);
    assert_eq!(
        page.texts(".workload .cell"),
        ["✓ 4 pools", "part of 4 pools", "– 2 pools"]
    );
}

#[test]
fn a_long_pool_name_is_shown_to_its_end() {
    let prefix = "production-europe-west4-general-purpose-on-demand-";
    let objects = pools(10, prefix).into_iter().chain([critical("cni")]);
    let (_project, mut page) = open_objects(objects);
    for width in [1024, 1440] {
        page.resize(width);
        assert_eq!(page.texts(".pool b")[9], format!("{prefix}09"));
        assert!(page.shows_whole(".pool b"), "{width}");
    }
    page.resize(390);
    assert_eq!(page.texts(".workload .severe")[1], format!("✕ {prefix}09"));
    assert!(page.shows_whole(".workload .severe"));
}
