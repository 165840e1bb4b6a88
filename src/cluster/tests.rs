//! The faults that the Kubernetes API's documentation tells clients to expect.

use std::fs;
use std::sync::atomic::{AtomicUsize, Ordering};
use std::sync::{Arc, Mutex};
use std::time::{Duration, Instant};

use serde_json::{Value, json};

use super::stand_in::{self, Reply, Request};
use super::{Connection, Target, Watcher};
use crate::inventory::{Inventory, Needs, Query};
use crate::model::kinds::Kind;
use crate::model::{Fields, Workloads};

const SERVED: &[(&str, &str, &str)] = &[
    ("v1", "Node", "nodes"),
    ("metrics.k8s.io/v1beta1", "PodMetrics", "pods"),
];
const METRICS: &str = "/apis/metrics.k8s.io/v1beta1";

/// A cluster whose metrics API is down, and whose Nodes come from `answer`. That function is also
/// given the number of earlier requests for Nodes.
async fn cluster(
    user: Value,
    answer: impl Fn(usize, &Request) -> Reply + Send + Sync + 'static,
) -> (Connection, tempfile::NamedTempFile) {
    let asked = AtomicUsize::new(0);
    let kubeconfig = stand_in::start(&user, move |request| {
        match Reply::discovery(&request.path, SERVED) {
            Some(_) if request.path == METRICS => {
                Reply::json(503, &json!({"message": "no endpoints"}))
            }
            Some(reply) => reply,
            None if request.path == "/version" => Reply::json(200, &json!({})),
            None => answer(asked.fetch_add(1, Ordering::Relaxed), request),
        }
    });
    let file = tempfile::NamedTempFile::new().unwrap();
    fs::write(&file, kubeconfig).unwrap();
    let target = Target {
        kubeconfig: Some(file.path().to_owned()),
        context: None,
    };
    (Connection::open(target).await.unwrap(), file)
}

fn needs(kinds: &[&str]) -> Needs {
    let mut needs = Needs::new(Workloads::default(), Vec::new());
    for kind in kinds {
        needs.add_for_placement([Kind::parse(kind)]);
    }
    needs
}

fn node(name: &str, version: &str) -> Value {
    let metadata = json!({"name": name, "resourceVersion": version});
    json!({"apiVersion": "v1", "kind": "Node", "metadata": metadata})
}

/// A Node that nests past the limit.
fn deep_node(name: &str, version: &str) -> Value {
    let mut node = node(name, version);
    for _ in 0..300 {
        node["spec"] = json!({"inner": node["spec"].take()});
    }
    node
}

fn events(events: &[(&str, Value)]) -> Reply {
    let lines = events
        .iter()
        .map(|(kind, object)| json!({"type": kind, "object": object}).to_string() + "\n");
    Reply {
        code: 200,
        headers: String::new(),
        body: lines.collect(),
        lingers: Duration::ZERO,
    }
}

/// Waits for a snapshot that holds exactly these Nodes.
async fn wait_for_nodes(watcher: &Watcher, expected: &[&str]) {
    let mut changes = watcher.changes();
    let deadline = tokio::time::Instant::now() + Duration::from_secs(120);
    while watcher
        .snapshot()
        .is_none_or(|inventory| names(&inventory) != expected)
    {
        let changed = tokio::time::timeout_at(deadline, changes.changed());
        changed.await.unwrap().unwrap();
    }
}

fn page(names: &[&str], next: &str) -> Reply {
    Reply::page(
        names.iter().map(|name| node(name, "1")).collect(),
        "1",
        next,
    )
}

fn names(inventory: &Inventory) -> Vec<String> {
    let kind = Kind::parse("Node");
    let all = Query::default();
    inventory
        .search(&kind, &all)
        .map(|node| node.at(&["metadata", "name"]).spelling())
        .collect()
}

fn parameter<'a>(request: &'a Request, name: &str) -> &'a str {
    request.query.get(name).map_or("", String::as_str)
}

async fn listed(
    user: Value,
    answer: impl Fn(usize, &Request) -> Reply + Send + Sync + 'static,
) -> Result<Vec<String>, String> {
    let (connection, _kubeconfig) = cluster(user, answer).await;
    let inventory = connection.inventory(&needs(&["Node."])).await;
    inventory
        .map(|inventory| names(&inventory))
        .map_err(|problems| problems[0].to_string())
}

#[tokio::test]
async fn an_empty_page_is_not_the_last() {
    let found = listed(json!({}), |_, request| {
        match parameter(request, "continue") {
            "" => page(&["a"], "after a+&="),
            "after a+&=" => page(&[], "still"),
            _ => page(&["b"], ""),
        }
    });
    assert_eq!(found.await.unwrap(), ["a", "b"]);
}

#[tokio::test]
async fn an_expired_token_gives_way_to_the_one_that_the_server_offers() {
    let found = listed(json!({}), |asked, request| {
        match (asked, parameter(request, "continue")) {
            (0, "") => page(&["a"], "old"),
            (1, "old") => Reply::json(410, &json!({"metadata": {"continue": "newer"}})),
            (2, "newer") => page(&["b"], ""),
            other => panic!("{other:?}"),
        }
    });
    assert_eq!(found.await.unwrap(), ["a", "b"]);
}

/// Two pages, whose token is refused as expired during the first `until` requests.
fn expiring(until: usize) -> impl Fn(usize, &Request) -> Reply {
    move |asked, request| match parameter(request, "continue") {
        "" => page(&["a"], "token"),
        _ if asked < until => Reply::json(410, &json!({"message": "too old"})),
        _ => page(&["b"], ""),
    }
}

#[tokio::test]
async fn a_list_starts_again_if_no_token_is_offered_but_not_for_ever() {
    assert_eq!(listed(json!({}), expiring(2)).await.unwrap(), ["a", "b"]);
    assert_eq!(
        listed(json!({}), expiring(usize::MAX)).await.unwrap_err(),
        "cannot list nodes across the cluster: too old (410)"
    );
}

#[tokio::test]
async fn throttling_is_waited_out_for_as_long_as_the_server_asks() {
    let began = Instant::now();
    let found = listed(json!({}), move |_, _| {
        match began.elapsed() < Duration::from_secs(1) {
            true => Reply {
                code: 429,
                headers: "retry-after: 1\r\n".into(),
                body: "Too many requests".into(),
                lingers: Duration::ZERO,
            },
            false => page(&["a"], ""),
        }
    });
    assert_eq!(found.await.unwrap(), ["a"]);
}

#[tokio::test]
async fn an_answer_that_is_cut_short_is_never_a_short_list() {
    let found = listed(json!({}), |_, _| Reply {
        code: 200,
        headers: String::new(),
        body: r#"{"items": [{"meta"#.into(),
        lingers: Duration::ZERO,
    });
    assert!(found.await.unwrap_err().contains("cannot read the answer"));
}

#[tokio::test]
async fn a_broken_api_group_matters_only_if_it_may_serve_a_needed_kind() {
    let (connection, _kubeconfig) = cluster(json!({}), |_, _| page(&["a"], "")).await;
    let found = needs(&["Node", "Widget.example.com"]);
    let open = needs(&["Node", "Widget"]);
    let (found, open) = tokio::join!(connection.inventory(&found), connection.inventory(&open));
    assert_eq!(names(&found.unwrap()), ["a"]);
    assert_eq!(
        open.unwrap_err()[0].to_string(),
        "cannot tell which kinds metrics.k8s.io/v1beta1 serves: no endpoints (503)"
    );
}

/// Takes the token `first` for one page, and then only `second`, which it puts into `file`.
fn rotating(file: std::path::PathBuf) -> impl Fn(usize, &Request) -> Reply {
    fs::write(&file, "first").unwrap();
    move |asked, request| match (asked, request.headers["authorization"].as_str()) {
        (0, "Bearer first") => {
            fs::write(&file, "second").unwrap();
            page(&["a"], "token")
        }
        (1.., "Bearer second") => page(&["b"], ""),
        _ => Reply::json(401, &json!({})),
    }
}

#[tokio::test]
async fn a_rotated_token_file_is_read_again() {
    let file = tempfile::NamedTempFile::new().unwrap();
    let answer = rotating(file.path().to_owned());
    assert_eq!(
        listed(json!({"tokenFile": file.path()}), answer)
            .await
            .unwrap(),
        ["a", "b"]
    );
}

#[cfg(unix)]
#[tokio::test]
async fn a_credential_plugin_runs_again_when_its_token_is_refused() {
    let file = tempfile::NamedTempFile::new().unwrap();
    let version = "client.authentication.k8s.io/v1";
    let credential =
        json!({"apiVersion": version, "kind": "ExecCredential", "status": {"token": "%s"}});
    let arguments = json!([
        "-c",
        r#"printf "$0" "$(cat "$1")""#,
        credential.to_string(),
        file.path()
    ]);
    let plugin = json!({
        "apiVersion": version,
        "command": "sh",
        "args": arguments,
        "interactiveMode": "Never",
    });
    assert_eq!(
        listed(json!({"exec": plugin}), rotating(file.path().to_owned()))
            .await
            .unwrap(),
        ["a", "b"]
    );
}

#[tokio::test]
async fn a_refused_token_is_not_repeated_in_the_error() {
    let found = listed(json!({"token": "hunter2"}), |_, request| {
        Reply::json(401, &json!({"message": request.headers["authorization"]}))
    });
    assert_eq!(
        found.await.unwrap_err(),
        "cannot list nodes across the cluster: the API server refused the credentials (401)"
    );
}

#[tokio::test(flavor = "multi_thread")]
async fn a_watch_resumes_from_a_bookmark_and_lists_again_when_it_has_expired() {
    let versions = Arc::new(Mutex::new(Vec::new()));
    let asked_for = versions.clone();
    let (connection, _kubeconfig) = cluster(json!({}), move |asked, request| {
        asked_for
            .lock()
            .unwrap()
            .push(parameter(request, "resourceVersion").to_owned());
        match asked {
            0 => page(&["a"], ""),
            1 => events(&[
                ("ADDED", node("deleted-unseen", "2")),
                ("BOOKMARK", node("", "7")),
            ]),
            2 => Reply::json(429, &json!({})),
            3 => events(&[("ERROR", json!({"kind": "Status", "code": 410}))]),
            4 => Reply::page(vec![node("a", "1"), node("b", "8")], "9", ""),
            5 => events(&[("DELETED", node("a", "10")), ("ADDED", node("c", "11"))]),
            _ => events(&[]),
        }
    })
    .await;
    let watcher = Watcher::start(connection, needs(&["Node"]));
    wait_for_nodes(&watcher, &["b", "c"]).await;
    assert_eq!(versions.lock().unwrap()[..6], ["", "1", "7", "7", "", "9"]);
}

#[tokio::test]
async fn a_list_names_an_unreadable_object_and_still_gives_the_others() {
    let (connection, _kubeconfig) = cluster(json!({}), |asked, _| match asked {
        0 => Reply::page(vec![deep_node("deep", "1"), node("a", "1")], "1", "token"),
        _ => page(&["b"], ""),
    })
    .await;
    let needs = needs(&["Node."]);
    let survey = connection.survey(&needs, None, |_, _| {}).await.unwrap();
    assert_eq!(names(&survey.inventory), ["a", "b"]);
    assert_eq!(
        survey.errors[0].to_string(),
        "cannot read Node deep: nested deeper than the limit of 200 levels"
    );
}

#[tokio::test(flavor = "multi_thread")]
async fn a_watcher_leaves_out_unreadable_objects_and_resumes_after_them() {
    let (connection, _kubeconfig) = cluster(json!({}), |_, request| {
        match parameter(request, "resourceVersion") {
            "" => Reply::page(
                vec![node("a", "1"), deep_node("b", "1"), node("c", "1")],
                "1",
                "",
            ),
            "1" => events(&[("MODIFIED", deep_node("a", "2"))]),
            "2" => events(&[("ADDED", node("d", "3"))]),
            _ => events(&[]),
        }
    })
    .await;
    let watcher = Watcher::start(connection, needs(&["Node"]));
    wait_for_nodes(&watcher, &["c", "d"]).await;
}

/// Panics on the first inventory that has the Node `poison`.
fn panicking_indexer(inventory: &Arc<Inventory>) {
    static POISONED: AtomicUsize = AtomicUsize::new(0);
    if names(inventory).contains(&"poison".to_owned()) {
        assert_ne!(
            POISONED.fetch_add(1, Ordering::Relaxed),
            0,
            "a planted fault"
        );
    }
}

#[tokio::test(flavor = "multi_thread")]
async fn after_a_panic_the_last_snapshot_ages_until_everything_is_listed_again() {
    let stage = Arc::new(AtomicUsize::new(0));
    let seen_stage = stage.clone();
    let (connection, _kubeconfig) = cluster(json!({}), move |asked, request| {
        let is_watch = parameter(request, "watch") == "true";
        match (seen_stage.load(Ordering::Relaxed), is_watch) {
            (0, false) if asked == 0 => page(&["a"], ""),
            (2, false) => page(&["b", "poison"], ""),
            (_, false) => Reply::json(403, &json!({})),
            (stage, true) => {
                // A watch that ends at once would count as an outage of its own.
                let reply = events(&[("ADDED", node(["a", "poison", "b"][stage], "2"))]);
                Reply {
                    lingers: Duration::from_millis(1500),
                    ..reply
                }
            }
        }
    })
    .await;
    let watcher = Watcher::start(connection, needs(&["Node"]));
    watcher.index_with(Box::new(panicking_indexer));
    wait_for_nodes(&watcher, &["a"]).await;

    stage.store(1, Ordering::Relaxed);
    wait_for_age(&watcher, |age| !age.is_zero()).await;
    assert_eq!(names(&watcher.snapshot().unwrap()), ["a"]);

    stage.store(2, Ordering::Relaxed);
    wait_for_age(&watcher, |age| age.is_zero()).await;
    assert_eq!(names(&watcher.snapshot().unwrap()), ["b", "poison"]);
}

async fn wait_for_age(watcher: &Watcher, is_wanted: fn(Duration) -> bool) {
    let began = Instant::now();
    while !is_wanted(watcher.age()) {
        assert!(began.elapsed() < Duration::from_secs(120));
        tokio::time::sleep(Duration::from_millis(10)).await;
    }
}

#[tokio::test]
async fn a_malformed_kubeconfig_is_not_quoted() {
    let file = tempfile::NamedTempFile::new().unwrap();
    fs::write(&file, "users:\n- user:\n    token: hunter2\n    exec: 5\n").unwrap();
    let target = Target {
        kubeconfig: Some(file.path().to_owned()),
        context: None,
    };
    let error = Connection::open(target).await.err().unwrap().to_string();
    assert!(
        error.contains("line 4") && !error.contains("hunter2"),
        "{error}"
    );
}
