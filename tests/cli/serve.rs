//! `moorline serve` with no cluster.

use serde_json::{Value, json};

use crate::server::{
    Answer, Authority, Server, certificate, client_builder, creation, mount, wait,
};
use crate::support::Project;

const NODE: &str = "{apiVersion: v1, kind: Node, metadata: {name: n1, labels: {pool: a}}}";
const SLOW: &str = "package main\ndeny contains \"never\" if {
    some a in numbers.range(1, 30000)\n some b in numbers.range(1, 30000)\n a + b == 0\n}";

fn forbid(name: &str) -> String {
    format!("package main\ndeny contains \"bad name\" if input.metadata.name == \"{name}\"\n")
}

fn config_map(name: &str) -> Value {
    let metadata = json!({"name": name, "namespace": "team"});
    json!({"apiVersion": "v1", "kind": "ConfigMap", "metadata": metadata})
}

fn serve(project: &Project, flags: &str) -> Server {
    Server::start(&mut project.command(&format!("serve --poll 50ms {flags}")))
}

fn serve_policy(policy: &str, flags: &str) -> (Project, Server) {
    let project = Project::new(&[("p.rego", policy)]);
    let server = serve(&project, &format!("--no-builtin -p p.rego {flags}"));
    (project, server)
}

#[test]
fn a_denial_is_answered_counted_and_logged_without_the_object() {
    let (_project, server) = serve_policy(&forbid("bad"), "");
    assert_eq!(server.create(&config_map("good")), Answer::default());
    let mut object = config_map("bad");
    object["data"] = json!({"password": "hunter2"});
    assert_eq!(
        server.create(&object).denial.unwrap(),
        "ConfigMap team/bad breaks 1 rule:\n[main] bad name"
    );

    assert_eq!(server.metric(r#"requests_total{verdict="allowed"}"#), 1.0);
    assert_eq!(server.metric(r#"requests_total{verdict="denied"}"#), 1.0);
    assert_eq!(
        server.metric(r#"findings_total{rule="main",severity="error"}"#),
        1.0
    );
    assert_eq!(server.metric("request_duration_seconds_count"), 2.0);
    let [line] = &server.events("denied")[..] else {
        panic!("{}", server.log())
    };
    assert_eq!(
        ["user", "namespace", "name", "rules"].map(|key| &line[key]),
        ["someone", "team", "bad", "main"]
    );
    assert!(!server.log().contains("hunter2"));
    assert_eq!(server.events("rules for every kind")[0]["rules"], "main");
}

#[test]
fn warn_mode_never_denies() {
    let (_project, server) = serve_policy(&forbid("bad"), "--mode warn");
    let warnings = vec!["[main] would be denied: bad name".to_owned()];
    assert_eq!(
        server.create(&config_map("bad")),
        Answer {
            denial: None,
            warnings
        }
    );
    assert_eq!(
        server.metric(r#"requests_total{verdict="would_deny"}"#),
        1.0
    );
}

#[test]
fn a_time_out_denies_every_time_unless_a_setting_makes_it_a_warning() {
    let (_project, server) = serve_policy(SLOW, "--eval-timeout 50ms");
    for _ in 0..4 {
        let denial = server.create(&config_map("any")).denial.unwrap();
        assert!(
            denial.contains("\n[main] could not be evaluated:") && denial.contains("50ms"),
            "{denial}"
        );
    }
    assert_eq!(
        server.metric(r#"evaluation_errors_total{rule="main"}"#),
        4.0
    );
    let (_project, server) = serve_policy(SLOW, "--eval-timeout 50ms --on-error warn");
    let Answer { denial, warnings } = server.create(&config_map("any"));
    assert!(denial.is_none() && warnings[0].contains("could not be evaluated"));
}

fn nested(levels: usize) -> Vec<u8> {
    let deep = format!("{}{}", "[".repeat(levels), "]".repeat(levels));
    let review = creation(&json!({"kind": "Deep", "spec": "HERE"}));
    review.to_string().replace("\"HERE\"", &deep).into_bytes()
}

#[test]
fn what_is_no_review_gets_no_verdict() {
    let (_project, server) = serve_policy(&forbid("bad"), "");
    for body in [
        b"".to_vec(),
        b"{}".to_vec(),
        b"[1".to_vec(),
        b"\xff\xfe".to_vec(),
        nested(200),
        nested(100_000),
    ] {
        assert_eq!(server.post(body).unwrap().0, 400);
    }
    assert_eq!(server.post(nested(199)).unwrap().0, 200);
    assert_eq!(server.get("/validate").unwrap().0, 405);
    assert_eq!(server.get("/").unwrap().0, 404);
}

#[test]
fn a_body_just_below_the_limit_is_judged_and_one_above_is_refused() {
    let (_project, server) = serve_policy(&forbid("bad"), "");
    let mut body = creation(&config_map("bad")).to_string().into_bytes();
    body.resize(8 << 20, b' ');
    for _ in 0..6 {
        assert!(server.post(body.clone()).unwrap().1.contains("bad name"));
    }
    body.push(b' ');
    let (status, text) = server.post(body).unwrap();
    assert_eq!(
        (status, text.trim()),
        (413, "the body is larger than the limit of 8 MiB")
    );
}

fn mount_policy(project: &Project, policy: &str) {
    let files = [("a.rego", &*forbid("always")), ("b.rego", policy)];
    mount(&project.path("volume"), &files);
}

fn denies(server: &Server, name: &str) -> bool {
    server.create(&config_map(name)).denial.is_some()
}

fn change_break_and_mend(project: &Project, server: &Server) {
    let reloads = r#"reloads_total{result="success"}"#;
    mount_policy(project, &forbid("second"));
    server.wait_for_metric(reloads, |count| count == 1.0);
    assert!(denies(server, "second") && !denies(server, "first"));

    mount_policy(project, "package main\n\ndeny contains if {");
    server.wait_for_metric("reload_failing", |failing| failing == 1.0);
    assert!(denies(server, "second"));
    let [line] = &server.events("not reloaded")[..] else {
        panic!("{}", server.log())
    };
    let error = line["error"].as_str().unwrap();
    assert!(error.starts_with("volume/b.rego:3:"), "{line}");

    mount_policy(project, &forbid("second"));
    server.wait_for_metric("reload_failing", |failing| failing == 0.0);
    mount_policy(project, &forbid("third"));
    server.wait_for_metric(reloads, |count| count == 2.0);
    assert!(denies(server, "third"));
}

#[test]
fn policies_reload_through_a_symlink_swap_without_a_wrong_verdict() {
    let project = Project::new(&[]);
    mount_policy(&project, &forbid("first"));
    let server = serve(&project, "--no-builtin -p volume");
    std::thread::scope(|scope| {
        let changes = scope.spawn(|| change_break_and_mend(&project, &server));
        while !changes.is_finished() {
            assert!(denies(&server, "always") && !denies(&server, "good"));
        }
    });
}

#[test]
fn the_configuration_and_an_inventory_file_reload() {
    let config = "version: 1\nrules: {unschedulable: {severity: error}}";
    let project = Project::new(&[("nodes.yaml", NODE), ("moorline.yaml", config)]);
    let server = serve(&project, "--inventory nodes.yaml --rule unschedulable");
    let spec =
        json!({"nodeSelector": {"pool": "a"}, "containers": [{"name": "c", "image": "i:1"}]});
    let pod = json!({"apiVersion": "v1", "kind": "Pod", "metadata": {"name": "p"}, "spec": spec});
    assert_eq!(server.create(&pod), Answer::default());
    assert_eq!(server.metric(r#"inventory_objects{kind="Node"}"#), 1.0);

    project.write(
        "nodes.yaml",
        NODE.replace("}}}", "}}, spec: {taints: [{key: k, effect: NoSchedule}]}}"),
    );
    server.wait_for_metric("reloads_total", |count| count == 1.0);
    assert!(
        server
            .create(&pod)
            .denial
            .unwrap()
            .contains("\n[unschedulable]")
    );
    project.write("moorline.yaml", "version: 1");
    server.wait_for_metric("reloads_total", |count| count == 2.0);
    let Answer { denial, warnings } = server.create(&pod);
    assert!(denial.is_none() && warnings[0].starts_with("[unschedulable]"));
}

#[test]
fn a_certificate_reloads_once_its_key_is_there() {
    let (_project, mut server) = serve_policy(&forbid("bad"), "");
    let old = server.authority.clone();
    let (new, key) = certificate();
    std::fs::write(server.file("tls-cert"), &new).unwrap();
    server.wait_for_metric("certificate_failing", |failing| failing == 1.0);
    server.trust(&old);
    assert_eq!(server.get("/healthz").unwrap().0, 200);

    std::fs::write(server.file("tls-key"), &key).unwrap();
    server.wait_for_metric("certificate_failing", |failing| failing == 0.0);
    server.trust(&new);
    assert_eq!(server.get("/healthz").unwrap().0, 200);
}

/// The status that a client with this certificate gets. Nothing if its handshake is refused.
fn status_for(server: &Server, identity: &str) -> Option<u16> {
    let identity = reqwest::Identity::from_pem(identity.as_bytes()).unwrap();
    let client = client_builder(&server.authority).identity(identity);
    let request = client.build().unwrap().post(server.url("/validate"));
    let response = request.json(&creation(&config_map("any"))).send().ok()?;
    Some(response.status().as_u16())
}

#[test]
fn only_the_named_client_of_the_authority_gets_a_verdict() {
    let authority = Authority::generate();
    let as_saved = format!("\u{feff}{}", authority.pem().replace('\n', "\r\n"));
    let project = Project::new(&[("p.rego", &forbid("bad")), ("ca", &as_saved)]);
    let flags = "--no-builtin -p p.rego --client-ca ca --client-name api --client-name other";
    let server = serve(&project, flags);
    assert_eq!(status_for(&server, &authority.issue("api")), Some(200));
    assert_eq!(status_for(&server, &authority.issue("kubelet")), Some(403));
    let stranger = Authority::generate().issue("api");
    assert_eq!(status_for(&server, &stranger), None);

    let review = creation(&config_map("bad")).to_string();
    let (status, text) = server.post(review).unwrap();
    assert_eq!(status, 403);
    assert!(text.contains("demands a client certificate"), "{text}");
    let unauthorized = r#"requests_total{verdict="unauthorized"}"#;
    server.wait_for_metric(unauthorized, |count| count == 3.0);
}

#[test]
fn the_authorities_of_clients_reload_and_the_last_good_ones_stay() {
    let old = Authority::generate();
    let project = Project::new(&[("p.rego", &forbid("bad")), ("ca", &old.pem())]);
    let server = serve(&project, "--no-builtin -p p.rego --client-ca ca");
    project.write("ca", "");
    server.wait_for_metric("client_ca_failing", |failing| failing == 1.0);
    assert_eq!(status_for(&server, &old.issue("any")), Some(200));

    let new = Authority::generate();
    project.write("ca", new.pem());
    server.wait_for_metric("client_ca_failing", |failing| failing == 0.0);
    assert_eq!(status_for(&server, &new.issue("any")), Some(200));
    assert_eq!(status_for(&server, &old.issue("any")), None);
}

#[test]
fn sigterm_fails_readiness_and_answers_what_is_in_hand() {
    let (_project, mut server) = serve_policy(SLOW, "--eval-timeout 2s --drain-delay 1s");
    std::thread::scope(|scope| {
        server.terminate();
        wait("the drain", || {
            server
                .get("/readyz")
                .filter(|(status, _)| *status == 503)
                .ok_or(())
        });
        let slow = scope.spawn(|| server.create(&config_map("any")));
        wait("the listener to close", || {
            server.get("/healthz").map_or(Ok(()), Err)
        });
        assert!(slow.join().unwrap().denial.is_some());
    });
    assert!(server.child.wait().unwrap().success());
}

#[test]
fn a_rule_for_all_objects_at_once_is_named_in_the_log() {
    let (_project, server) = serve_policy(
        "package main\ndeny contains \"no\" if input[_].contents",
        "--combine",
    );
    assert_eq!(server.create(&config_map("any")), Answer::default());
    assert_eq!(server.events("rules that take all objects").len(), 1);
}

#[test]
fn it_does_not_start_on_what_it_cannot_serve() {
    let (cert, key) = certificate();
    let (_, other) = certificate();
    let files = [
        ("c", &*cert),
        ("k", &key),
        ("other", &other),
        ("nodes.yaml", NODE),
        ("bad.rego", "package"),
    ];
    let project = Project::new(&files);
    for (flags, cause) in [
        (
            "--tls-cert c --tls-key k",
            "serve needs a cluster, or --inventory",
        ),
        (
            "--tls-cert c --tls-key k --inventory nodes.yaml -p bad.rego",
            "bad.rego:1",
        ),
        (
            "--tls-cert c --tls-key other --inventory nodes.yaml",
            "the key does not belong to the certificate",
        ),
        (
            "--tls-cert k --tls-key k --inventory nodes.yaml",
            "the certificate is not in PEM form",
        ),
        (
            "--tls-cert c --tls-key absent --inventory nodes.yaml",
            "absent cannot be read",
        ),
        ("--inventory nodes.yaml", "--tls-cert"),
        (
            "--tls-cert c --tls-key k --inventory nodes.yaml --client-ca k",
            "k: it holds no certificate",
        ),
        ("--tls-cert c --tls-key k --client-name api", "--client-ca"),
    ] {
        let run = project.run(&format!("serve --listen 127.0.0.1:0 {flags}"));
        assert!(
            run.status == 2 && run.stderr.contains(cause),
            "{flags}: {run:?}"
        );
    }
}

/// A certificate that is marked as an authority, and its key.
fn authority(name: &str, last_year: i32) -> (String, String) {
    let key = rcgen::KeyPair::generate().unwrap();
    let mut params = rcgen::CertificateParams::new([name.to_owned()]).unwrap();
    params.is_ca = rcgen::IsCa::Ca(rcgen::BasicConstraints::Unconstrained);
    params.not_after = rcgen::date_time_ymd(last_year, 1, 1);
    (params.self_signed(&key).unwrap().pem(), key.serialize_pem())
}

/// The webhook stands in for an API server here: its 404 shows that the handshake passed.
#[test]
fn a_cluster_whose_certificate_is_its_own_authority_is_trusted_as_kubectl_trusts_it() {
    let [good, stranger, expired, misnamed] = [
        ("127.0.0.1", 4000),
        ("127.0.0.1", 4000),
        ("127.0.0.1", 2000),
        ("other", 4000),
    ]
    .map(|(name, last_year)| authority(name, last_year));
    let trusted = format!("{}{}{}", good.0, expired.0, misnamed.0);
    let refused = "invalid peer certificate";
    for ((cert, key), outcome) in [
        (good, "(404)"),
        (stranger, refused),
        (expired, refused),
        (misnamed, refused),
    ] {
        let project = Project::new(&[
            ("c", &cert),
            ("k", &key),
            ("ca", &trusted),
            ("p.rego", &forbid("bad")),
        ]);
        let mut command = project.command("serve --no-builtin -p p.rego --tls-cert c --tls-key k");
        let server = Server::start_with_own_certificate(&mut command);
        let ca = project.path("ca");
        let cluster = json!({"server": server.url(""), "certificate-authority": ca});
        let config = json!({
            "current-context": "c",
            "contexts": [{"name": "c", "context": {"cluster": "c", "user": "u"}}],
            "clusters": [{"name": "c", "cluster": cluster}],
            "users": [{"name": "u", "user": {"token": "t"}}],
        });
        project.write("kubeconfig", config.to_string());
        let run = project.run("audit --kubeconfig kubeconfig -o json");
        assert!(
            run.errors().concat().contains(outcome),
            "{outcome}: {run:?}"
        );
    }
}
