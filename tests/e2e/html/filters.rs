//! The filters: in the address, in the controls and in the lists alike.

use serde_json::{Value, json};

use super::{critical, node, open, open_objects, stream, workload};
use crate::harness::Browser;
use crate::support::Project;

const SUBJECTS: &str = ".finding .subject b";

fn objects() -> [Value; 5] {
    let lost = json!({"nodeSelector": {"pool": "gpu"}});
    [
        node("a", "gpu", Some("gpu")),
        node("b", "web", None),
        critical("cni"),
        workload("Deployment", "shop", "lost", lost),
        workload("Deployment", "shop", "cart", json!({})),
    ]
}

/// What the controls and the lists show.
fn view(page: &mut Browser) -> Value {
    json!({
        "fields": (["#words", "#namespace", "#rule", "#rows"].map(|field| page.value(field))),
        "levels": page.texts("label:has(:checked)"),
        "workloads": page.texts(".workload button"),
        "findings": page.texts(SUBJECTS),
    })
}

#[test]
fn a_view_can_be_shared_and_back_retraces_it() {
    let (_project, mut page) = open_objects(objects());
    let mut views = vec![view(&mut page)];
    for (field, value) in [
        ("#rows", "all"),
        ("#namespace", "shop"),
        ("#rule", "unschedulable"),
    ] {
        page.fill(field, value);
        views.push(view(&mut page));
    }
    page.click("#error");
    views.push(view(&mut page));
    for typed in ["l", "lo", "lost shop/"] {
        page.fill("#words", typed);
    }
    let last = view(&mut page);
    assert_eq!(last["workloads"], json!(["shop/lost"]));
    assert_eq!(last["findings"], json!(["Deployment shop/lost"]));

    let address = page.address();
    for earlier in views.iter().rev() {
        page.back();
        assert_eq!(view(&mut page), *earlier);
    }
    page.load(&address);
    assert_eq!(view(&mut page), last);
    assert_eq!(page.complaints, [""; 0]);
}

#[test]
fn back_from_another_page_finds_the_view_as_it_was() {
    let (_project, mut page) = open_objects(objects());
    page.fill("#namespace", "shop");
    page.click("#error");
    let before = view(&mut page);
    page.load("about:blank");
    while page.address() == "about:blank" {
        page.back();
    }
    assert_eq!(view(&mut page), before);
}

#[test]
fn a_link_to_what_the_report_lacks_shows_its_filter() {
    let (_project, mut page) = open_objects(objects());
    let address = page.address() + "#namespace=gone&rows=some&at=data";
    page.load(&address);
    assert_eq!(
        view(&mut page)["fields"],
        json!(["", "gone", "", "notable"])
    );
    assert_eq!(
        page.texts(".empty"),
        [
            "No workload matches the filters.",
            "No finding matches the filters."
        ]
    );
    assert_eq!(page.complaints, [""; 0]);
}

#[test]
fn default_has_the_objects_that_name_no_namespace() {
    let mut bare = critical("bare");
    bare["metadata"] = json!({"name": "bare"});
    let objects = stream([node("a", "gpu", Some("gpu")), bare, critical("cni")]);
    let rule = "package main\ndeny contains \"is here\" if true\n";
    let project = Project::new(&[("all.json", &objects), ("policy/all.rego", rule)]);
    let mut page = open(&project, "all.json -p policy --no-builtin");
    assert_eq!(page.texts(SUBJECTS).len(), 3);
    page.fill("#namespace", "default");
    assert_eq!(page.texts(SUBJECTS), ["DaemonSet bare"]);
    assert_eq!(page.texts(".workload button"), ["bare"]);
}

#[test]
fn a_search_owns_up_to_hidden_matches() {
    let (_project, mut page) = open_objects(objects());
    page.fill("#words", "cart");
    assert_eq!(
        page.texts("#grids"),
        ["1 matching workload is hidden. Show all"]
    );
    page.click("#grids a");
    assert_eq!(page.texts(".workload button"), ["shop/cart"]);
    assert_eq!(page.value("#rows"), "all");

    page.click("#warning");
    page.fill("#words", "lost");
    assert_eq!(
        page.texts("#finding-list"),
        ["1 matching finding is hidden. Show all"]
    );
    page.click("#finding-list a");
    assert_eq!(page.texts(SUBJECTS), ["Deployment shop/lost"]);
}
