//! The page of `whatif`.

use crate::harness::Browser;
use crate::support::Project;

const CLUSTER: &str = include_str!("../../../testdata/placement/cluster.yaml");

fn open_forecast(change: &str) -> (Project, Browser) {
    let project = Project::new(&[("cluster.yaml", CLUSTER)]);
    project.run(&format!(
        "whatif {change} --inventory cluster.yaml -o html=report.html"
    ));
    let page = Browser::open(&project.path("report.html"));
    (project, page)
}

#[test]
fn the_forecast_is_shown_and_can_be_searched() {
    let (_project, mut page) = open_forecast("taint node db-1 x:NoExecute");
    assert_eq!(
        page.texts("#forecast h2"),
        ["What if: taint x:NoExecute on 1 node (db-1)"]
    );
    assert_eq!(page.texts("#forecast h3"), ["Evicted now: 2 pods"]);
    assert_eq!(page.texts("#forecast .bad"), ["no node can take it"]);
    assert!(page.texts("#no-picture").is_empty());
    for width in [390, 1024] {
        page.resize(width);
        assert!(page.shows_whole("#forecast td"), "{width}");
    }
    page.fill("#words", "cni");
    assert_eq!(
        page.texts("#forecast h3"),
        ["Evicted now: 2 pods (1 of 2 match the search)"]
    );
    assert_eq!(page.texts("#forecast td")[0], "DaemonSet kube-system/cni");
    assert_eq!(page.complaints, [""; 0]);
}

#[test]
fn a_forecast_in_which_nothing_happens_says_so() {
    let (_project, mut page) = open_forecast("taint --all x:PreferNoSchedule");
    assert!(page.texts(".remark")[0].starts_with("No pod has to go."));
}

#[test]
fn each_pool_has_a_row_with_the_worst_first() {
    let (_project, mut page) = open_forecast("delete nodes --each pool");
    let pools = page.texts("#forecast tr:first-child td:first-child");
    assert_eq!(pools.len(), 3);
    assert_eq!(pools[2], "gpu");
    assert!(
        page.texts("#forecast .cause")
            .concat()
            .contains("StatefulSet shop/db")
    );
    page.resize(390);
    assert!(page.shows_whole("#forecast td"));
}
