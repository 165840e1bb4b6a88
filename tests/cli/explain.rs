//! `moorline explain`.

use serde_json::{Value, json};

use crate::support::{Project, Run};

pub const CLUSTER: &str = include_str!("../../testdata/placement/cluster.yaml");

const HANDLER: &str = "
apiVersion: apps/v1
kind: DaemonSet
metadata: {name: handler}
spec:
  selector: {matchLabels: {app: handler}}
  template:
    spec:
      priorityClassName: system-node-critical
      nodeSelector: {machine.openshift.io/interruptible-instance: ''}
      containers: [{name: c, image: handler}]";

const SPOT_MACHINES: &str = "
apiVersion: machine.openshift.io/v1beta1
kind: MachineSet
metadata: {name: spot, namespace: openshift-machine-api}
spec:
  replicas: 0
  template:
    spec:
      taints: [{key: spot, effect: NoSchedule}]
      providerSpec: {value: {spotMarketOptions: {}}}";

fn cluster() -> Project {
    Project::new(&[("cluster.yaml", CLUSTER)])
}

fn workload(kind: &str, name: &str, pod: Value) -> Value {
    json!({
        "apiVersion": "apps/v1",
        "kind": kind,
        "metadata": {"name": name},
        "spec": {"template": {"spec": pod}},
    })
}

fn list(items: impl IntoIterator<Item = Value>) -> String {
    json!({"apiVersion": "v1", "kind": "List", "items": items.into_iter().collect::<Vec<_>>()})
        .to_string()
}

/// The page shows the command and all that it prints.
#[track_caller]
fn assert_documented(arguments: &str) {
    let run = cluster().run(arguments);
    let example = format!("$ moorline {arguments}\n{}```", run.stdout);
    assert!(
        include_str!("../../docs/placement.md").contains(&example),
        "{example}\n{}",
        run.stderr
    );
}

#[test]
fn the_manual_shows_what_is_printed() {
    assert_documented("explain --inventory cluster.yaml");
    assert_documented("explain --inventory cluster.yaml sts/db");
}

#[test]
fn json_follows_the_contract() {
    let run = cluster().run("explain --inventory cluster.yaml ds/cni -o json");
    let document = run.json();
    let reason = "taint gpu=true:NoSchedule is not tolerated";
    let cni = &document["workloads"][0];
    assert_eq!((run.status, &document["version"]), (0, &json!(1)));
    assert_eq!(
        cni["object"],
        json!({
            "apiVersion": "apps/v1", "kind": "DaemonSet", "namespace": "kube-system", "name": "cni",
        })
    );
    assert_eq!(cni["nodes"], json!(["db-1", "web-1", "web-2"]));
    assert_eq!(
        (&cni["refused"][0]["nodes"], &cni["refused"][0]["reason"]),
        (&json!(["gpu-1"]), &json!(reason))
    );
}

#[test]
fn a_daemonset_has_nodes_where_its_pod_stays_pending() {
    let greedy = workload(
        "DaemonSet",
        "greedy",
        json!({"containers": [{"resources": {"requests": {"cpu": 8}}}]}),
    )
    .to_string();
    let answer = &cluster()
        .pipe(&greedy, "explain - --inventory cluster.yaml -o json")
        .json()["workloads"][0];
    assert_eq!(answer["nodes"], json!(["db-1", "web-1", "web-2"]));
    assert_eq!(answer["pending"][0]["nodes"], json!(["web-1", "web-2"]));
    let text = cluster()
        .pipe(&greedy, "explain - --inventory cluster.yaml")
        .stdout;
    assert!(
        text.contains("can run on 1 of 4 nodes")
            && text.contains("Gets a pod that stays Pending on"),
        "{text}"
    );
}

#[test]
fn a_timed_toleration_lets_in_and_evicts() {
    let node = "{apiVersion: v1, kind: Node, metadata: {name: n1},
                 spec: {taints: [{key: k, effect: NoExecute}]}}";
    let pod =
        json!({"tolerations": [{"key": "k", "effect": "NoExecute", "tolerationSeconds": 30}]});
    let project = Project::new(&[
        ("node.yaml", node),
        ("app.json", &workload("Deployment", "app", pod).to_string()),
    ]);
    let answer = &project.run("explain -o json").json()["workloads"][0];
    assert_eq!(answer["nodes"], json!(["n1"]));
    assert_eq!(
        answer["evicted"][0]["reason"],
        "taint k:NoExecute is tolerated for only 30 s"
    );
}

#[test]
fn a_machine_set_shows_the_gap_before_any_machine_exists() {
    let project = Project::new(&[("handler.yaml", HANDLER), ("machines.yaml", SPOT_MACHINES)]);
    let text = project.run("explain").stdout;
    assert!(
        text.contains("can run on 0 of 1 pool") && text.contains("MachineSet/spot"),
        "{text}"
    );
    assert!(
        text.contains("fix: tolerate {key: spot, operator: Exists, effect: NoSchedule}"),
        "{text}"
    );
    assert!(
        project
            .run("check -o json")
            .findings()
            .iter()
            .any(|finding| finding.contains("daemonset-tolerations"))
    );
}

#[test]
fn a_pool_at_zero_makes_a_workload_schedulable() {
    let karpenter = "{apiVersion: karpenter.sh/v1, kind: NodePool, metadata: {name: batch},
                      spec: {template: {metadata: {labels: {pool: batch}}}}}";
    let configured = "version: 1\npools: [{name: batch, labels: {pool: batch}}]";
    let pod =
        json!({"nodeSelector": {"pool": "batch"}, "containers": [{"name": "c", "image": "job"}]});
    let job = workload("Deployment", "job", pod).to_string();
    for (pool, nodes) in [
        (("unused.txt", ""), json!([])),
        (("job/pool.yaml", karpenter), json!(["NodePool/batch"])),
        (("moorline.yaml", configured), json!(["Pool/batch"])),
    ] {
        let project = Project::new(&[("cluster.yaml", CLUSTER), ("job/job.json", &job), pool]);
        assert_eq!(
            project
                .run("explain job --inventory cluster.yaml -o json")
                .json()["workloads"][0]["nodes"],
            nodes
        );
        let findings = project
            .run("check job --inventory cluster.yaml --rule unschedulable -o json")
            .findings();
        assert_eq!(
            findings.len(),
            usize::from(nodes == json!([])),
            "{findings:?}"
        );
    }
}

#[test]
fn a_question_without_an_answer_is_an_error() {
    let project = cluster();
    project.write("handler.yaml", HANDLER);
    project.write("broken.yaml", "a: [");
    for (arguments, cause) in [
        ("handler.yaml", "no nodes are known"),
        (
            "--inventory cluster.yaml ds/cnj",
            "no DaemonSet called `cnj` was found; did you mean `cni`?",
        ),
        (
            "--inventory cluster.yaml -n shop ds/cni",
            "no DaemonSet called `cni`",
        ),
        (
            "--inventory cluster.yaml -n empty",
            "no workloads were found",
        ),
        (
            "--inventory cluster.yaml handler.yaml broken.yaml",
            "broken.yaml:1",
        ),
    ] {
        let run = project.run(&format!("explain {arguments}"));
        assert!(
            run.status == 2 && run.stderr.contains(cause),
            "{arguments}: {run:?}"
        );
    }
}

#[test]
fn names_stay_text() {
    let hostile = workload(
        "Deployment",
        "a\u{1b}[2J\nb",
        json!({"nodeSelector": {"k\u{1b}": "v\u{7}"}}),
    )
    .to_string();
    for format in ["text", "table", "wide"] {
        let run = cluster().pipe(
            &hostile,
            &format!("explain - --inventory cluster.yaml -o {format}"),
        );
        assert!(
            run.stdout.contains("a\\u{1b}[2J\\nb") && !run.stdout.contains(['\u{1b}', '\u{7}']),
            "{run:?}"
        );
    }
}

/// One of 40 pools.
fn pool(number: usize) -> String {
    format!("pool-{}", number % 40)
}

fn pool_taints(number: usize) -> Value {
    json!([{"key": "pool", "value": pool(number), "effect": "NoSchedule"}])
}

fn pooled_node(number: usize) -> Value {
    json!({
        "apiVersion": "v1",
        "kind": "Node",
        "metadata": {"name": format!("node-{number}"), "labels": {"pool": pool(number)}},
        "spec": {"taints": pool_taints(number)},
    })
}

/// Selects a pool and tolerates its taint, except that `app-299` forgets the toleration.
fn pooled_deployment(number: usize) -> Value {
    let tolerations = match number {
        299 => json!([]),
        _ => pool_taints(number),
    };
    let pod = json!({"nodeSelector": {"pool": pool(number)}, "tolerations": tolerations});
    workload("Deployment", &format!("app-{number}"), pod)
}

fn explain_in_80_columns(project: &Project, arguments: &str) -> String {
    let mut command = project.command(&format!("explain all.json {arguments}"));
    Run::of(command.env("COLUMNS", "80")).stdout
}

#[test]
fn a_large_cluster_fits_a_terminal() {
    let nodes = (0..1000).map(pooled_node);
    let deployments = (0..300).map(pooled_deployment);
    let project = Project::new(&[("all.json", &list(nodes.chain(deployments)))]);

    let table = explain_in_80_columns(&project, "");
    assert!(
        table.lines().count() < 40 && table.lines().all(|line| line.chars().count() <= 80),
        "{table}"
    );
    assert!(
        table
            .lines()
            .find(|line| line.contains("Deployment/"))
            .unwrap()
            .contains("app-299"),
        "{table}"
    );
    assert_eq!(
        explain_in_80_columns(&project, "-o table")
            .lines()
            .filter(|line| line.starts_with("  Deployment/"))
            .count(),
        300
    );
    let one = explain_in_80_columns(&project, "deploy/app-299");
    assert!(
        one.lines().count() < 15
            && one.contains("975  pool-0")
            && one.contains("pool=pool-19:NoSchedule"),
        "{one}"
    );
}

#[test]
fn it_says_when_pod_security_would_create_no_pod() {
    let project = cluster();
    let levels = include_str!("../../testdata/cases/rules/pod-security-levels.yaml");
    project.write("apps.yaml", levels);
    let refusal = "Deployment privileged will get no pods, since namespace locked enforces Pod \
                   Security baseline: container main is privileged";
    let explain = "explain apps.yaml --inventory cluster.yaml";

    let page = project.run(&format!("{explain} deploy/privileged")).stdout;
    assert!(
        page.contains(" is refused by Pod Security, and otherwise can run on "),
        "{page}"
    );
    assert!(
        page.contains(&format!("No pod would be created\n  {refusal}\n")),
        "{page}"
    );
    let table = project.run(explain).stdout;
    assert!(table.contains("\nRefused by Pod Security: "), "{table}");

    // A floor is the user's own, and the level `audit` refuses nothing.
    let floor = "version: 1\nrules: {pod-security: {params: {level: restricted}}}";
    project.write("moorline.yaml", floor);
    let names = "deploy/privileged deploy/says-nothing -o json";
    let answer = project.run(&format!("{explain} {names}")).json();
    assert_eq!(answer["workloads"][0]["notCreated"], json!([refusal]));
    assert_eq!(answer["workloads"][1]["notCreated"], json!([]));

    let trimmed = format!("explain --inventory cluster.yaml --inventory apps.yaml {names}");
    let answer = project.run(&trimmed).json();
    let unmodelled = json!(["the namespace's Pod Security level"]);
    assert_eq!(answer["workloads"][0]["unmodelled"], unmodelled);
}
