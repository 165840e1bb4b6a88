//! What the webhook excuses in an update, how it shares a request's time, and what templates see.

use serde_json::{Value, json};

use crate::pipeline::FAULTS;
use crate::server::{Answer, Server, creation, wait};
use crate::support::Project;

const ENDLESS: &str = "deny contains \"never\" if {
    some a in numbers.range(1, 30000)
    some b in numbers.range(1, 30000)
    a + b == 0
}";
const ALREADY_SO: &str = "already so before this change";

/// It stops when dropped.
struct Webhook {
    server: Server,
    project: Project,
}

fn serve(files: &[(&str, &str)], flags: &str) -> Webhook {
    let project = Project::new(files);
    let command = format!("serve --no-builtin --poll 50ms {flags}");
    let server = Server::start(&mut project.command(&command));
    Webhook { server, project }
}

fn serve_rego(rego: &str) -> Webhook {
    let policy = format!("package r\nimport data.moorline.lib\n{rego}\n");
    serve(&[("p.rego", &policy)], "-p p.rego")
}

fn serve_fault(file: &str) -> Webhook {
    serve(&[], &format!("-p {FAULTS}/{file}"))
}

/// `target` is what the template's target holds beside its Rego.
fn serve_template(rego: &str, target: Value) -> Webhook {
    let mut target = target;
    target["target"] = "admission.k8s.gatekeeper.sh".into();
    target["rego"] = format!("package k\n{rego}").into();
    let template = json!({
        "apiVersion": "templates.gatekeeper.sh/v1", "kind": "ConstraintTemplate",
        "metadata": {"name": "k"},
        "spec": {"crd": {"spec": {"names": {"kind": "K"}}}, "targets": [target]},
    });
    let constraint =
        "{apiVersion: constraints.gatekeeper.sh/v1beta1, kind: K, metadata: {name: c}}";
    let namespace = "{apiVersion: v1, kind: Namespace, metadata: {name: team}}";
    let policies = format!("{template}\n---\n{constraint}");
    serve(
        &[("p.yaml", &policies), ("i.yaml", namespace)],
        "-p p.yaml --inventory i.yaml",
    )
}

fn deployment(labels: Value) -> Value {
    json!({
        "apiVersion": "apps/v1", "kind": "Deployment",
        "metadata": {"name": "web", "namespace": "team", "labels": labels},
        "spec": {"template": {"spec": {"hostNetwork": true, "containers": []}}},
    })
}

fn update(old: &Value, new: &Value, user: &str) -> Value {
    let mut review = creation(new);
    review["request"]["operation"] = "UPDATE".into();
    review["request"]["oldObject"] = old.clone();
    review["request"]["userInfo"]["username"] = user.into();
    review
}

impl Webhook {
    /// An update that adds one harmless label.
    fn touch(&self, user: &str) -> Answer {
        let old = deployment(json!({}));
        self.server
            .review(&update(&old, &deployment(json!({"touched": "yes"})), user))
    }
}

#[track_caller]
fn assert_excused(answer: &Answer) {
    assert!(
        answer.denial.is_none() && answer.warnings[0].contains(ALREADY_SO),
        "{answer:?}"
    );
}

#[test]
fn an_allow_list_stops_an_update() {
    let template = r#"allowed { input.review.userInfo.username == "deployer" }
        violation[{"msg": "only the deployer"}] { not allowed }"#;
    let by_exception = r#"deny contains "only the deployer"
        exception contains [""] if lib.request.userInfo.username == "deployer""#;
    for webhook in [
        serve_fault("rules/allow-list.rego"),
        serve_template(template, json!({})),
        serve_rego(by_exception),
    ] {
        assert_eq!(webhook.touch("deployer"), Answer::default());
        assert!(
            webhook
                .touch("someone")
                .denial
                .unwrap()
                .contains("only the deployer")
        );
    }
}

#[test]
fn what_depends_on_the_operation_or_the_old_object_is_never_excused() {
    let always = r#"violation[{"msg": "frozen"}] { true }"#;
    for webhook in [
        serve_rego(r#"deny contains "frozen" if not lib.request.operation == "CREATE""#),
        serve_rego(r#"deny contains "frozen" if not lib.request.oldObject.metadata.labels.open"#),
        serve_template(
            r#"violation[{"msg": "frozen"}] { input.review.operation != "CREATE" }"#,
            json!({}),
        ),
        serve_template(always, json!({"operations": ["UPDATE"]})),
    ] {
        assert!(webhook.touch("someone").denial.unwrap().contains("frozen"));
    }
}

#[test]
fn one_rule_may_have_results_that_are_excused_and_results_that_are_not() {
    let rego = r#"deny contains "not you" if lib.request.userInfo.username != "deployer"
        deny contains "no owner" if not lib.request.object.metadata.labels.owner"#;
    let template = r#"violation[{"msg": "not you"}] { input.review.userInfo.username != "deployer" }
        violation[{"msg": "no owner"}] { lacks_owner(input.review) }
        lacks_owner(review) { not review.object.metadata.labels.owner }"#;
    for webhook in [serve_rego(rego), serve_template(template, json!({}))] {
        assert_excused(&webhook.touch("deployer"));
        let denial = webhook.touch("someone").denial.unwrap();
        assert!(
            denial.contains("not you") && !denial.contains("no owner"),
            "{denial}"
        );
    }
}

#[test]
fn the_old_object_is_judged_at_admission_too() {
    assert_excused(&serve_fault("gatekeeper/scoped.yaml").touch("someone"));
}

#[test]
fn a_strict_rule_excuses_nothing() {
    let policy = ("p.rego", "package r\ndeny contains \"no owner\"");
    assert_excused(&serve(&[policy], "-p p.rego").touch("someone"));
    let config = ("moorline.yaml", "version: 1\nrules: {r: {strict: true}}");
    let denial = serve(&[policy, config], "-p p.rego")
        .touch("someone")
        .denial;
    assert_eq!(
        denial.unwrap(),
        "Deployment team/web breaks 1 rule:\n[r] no owner"
    );
}

#[test]
fn results_are_compared_before_they_are_redacted() {
    let webhook = serve_fault("rules/secret-labels.rego");
    // One value is large, and in the other case the values are the names that the messages quote.
    for values in [
        json!({"a": "x".repeat(300_000)}),
        json!({"a": "team", "b": "owner"}),
    ] {
        let [old, new] = ["owner", "team"].map(|label| {
            let metadata = json!({"name": "s", "namespace": "team", "labels": {label: "a"}});
            json!({
                "apiVersion": "v1", "kind": "Secret", "metadata": metadata, "stringData": values,
            })
        });
        let answer = webhook.server.review(&update(&old, &new, "someone"));
        assert!(answer.denial.unwrap().contains("is required"));
    }
}

#[test]
fn a_slow_rule_does_not_cancel_the_denial_of_the_rule_after_it() {
    let slow = format!("package a\n{ENDLESS}");
    let files = [
        ("p/a.rego", &*slow),
        ("p/b.rego", "package b\ndeny contains \"no\""),
    ];
    let webhook = serve(&files, "-p p --on-error warn --eval-timeout 500ms");
    let Answer { denial, warnings } = webhook.server.create(&deployment(json!({})));
    assert!(denial.unwrap().ends_with("[b] no"));
    assert!(
        warnings[0].starts_with("[a] could not be evaluated"),
        "{warnings:?}"
    );
}

/// With a limit of an hour for each rule, only the request's timeout can end them.
#[test]
fn the_timeout_of_the_api_server_ends_every_rule_and_the_answer_names_them() {
    let packages = ["a", "b", "c", "d"];
    let project = Project::new(&[]);
    for name in packages {
        project.write(
            &format!("p/{name}.rego"),
            format!("package {name}\n{ENDLESS}"),
        );
    }
    let server = Server::start(&mut project.command("serve --no-builtin -p p --eval-timeout 1h"));
    let request = server.client.post(server.url("/validate?timeout=1s"));
    let answer = request
        .json(&creation(&deployment(json!({}))))
        .send()
        .unwrap();
    let answer: Value = answer.json().unwrap();
    let denial = answer["response"]["status"]["message"].as_str().unwrap();
    let lines: Vec<&str> = denial.lines().collect();
    assert_eq!(lines[0], "Deployment team/web could not be judged:");
    assert_eq!(lines.len(), 1 + packages.len(), "{denial}");
    for (line, name) in lines[1..].iter().zip(packages) {
        assert!(
            line.starts_with(&format!("[{name}] ")) && line.ends_with("of the request's timeout")
        );
    }
}

#[test]
fn an_expanded_object_keeps_the_operation() {
    let webhook = serve_fault("gatekeeper/expanded-operation.yaml");
    let denial = webhook
        .server
        .create(&deployment(json!({})))
        .denial
        .unwrap();
    assert!(
        denial.ends_with("[Implied by e] hostNetwork on create"),
        "{denial}"
    );
}

#[test]
fn a_namespace_is_in_no_namespace_as_in_gatekeeper() {
    let shows = r#"violation[{"msg": msg}] {
        namespace := object.get(input.review, "namespace", "none")
        msg := sprintf("%v %v", [namespace, input.review.namespaceObject])
    }"#;
    let webhook = serve_template(shows, json!({}));
    let mut review =
        creation(&json!({"apiVersion": "v1", "kind": "Namespace", "metadata": {"name": "team"}}));
    // So the API server sends it.
    review["request"]["namespace"] = "team".into();
    assert!(
        webhook
            .server
            .review(&review)
            .denial
            .unwrap()
            .ends_with("[c] none null")
    );
    let denial = webhook
        .server
        .create(&deployment(json!({})))
        .denial
        .unwrap();
    assert!(denial.contains("[c] team {\"apiVersion\""), "{denial}");
}

fn rule_for(kinds: &str) -> String {
    format!("# METADATA\n# custom: {{kinds: [{kinds}]}}\npackage r\ndeny contains \"no\"")
}

#[test]
fn a_reloaded_rule_whose_kinds_were_not_registered_is_named_in_the_log() {
    let Webhook { server, project } = serve(&[("p.rego", &rule_for("Pod"))], "-p p.rego");
    project.write("p.rego", rule_for("Pod, Service"));
    server.wait_for_metric("unregistered_kinds", |count| count == 1.0);
    let event = wait("it is logged", || {
        server
            .events("the webhook is not registered")
            .pop()
            .ok_or(())
    });
    assert_eq!([&event["kind"], &event["rules"]], ["Service", "r"]);
    project.write("p.rego", rule_for("Pod"));
    server.wait_for_metric("unregistered_kinds", |count| count == 0.0);
}

#[test]
fn what_a_report_would_give_as_a_notice_is_logged_once() {
    let config = "version: 1\nworkloads: [{kind: App, template: spec.pod}]";
    let webhook = serve(
        &[
            ("p.rego", &rule_for("Deploymnet")),
            ("moorline.yaml", config),
        ],
        "-p p.rego",
    );
    let app = json!({"apiVersion": "a.example/v1", "kind": "App", "metadata": {"name": "a"}});
    for _ in 0..2 {
        assert_eq!(webhook.server.create(&app), Answer::default());
    }
    let events = webhook.server.events("a policy may not work as meant");
    let notices: Vec<&str> = events
        .iter()
        .map(|event| event["notice"].as_str().unwrap())
        .collect();
    assert_eq!(notices.len(), 2, "{notices:?}");
    assert!(notices[0].contains("`Deploymnet`") && notices[1].contains("`spec.pod`"));
}
