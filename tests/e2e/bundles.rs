//! Bundles made by OPA, oras and conftest, in a real registry that wants a password.

use std::net::TcpStream;
use std::process::Command;

use serde_json::json;

use crate::harness::server::Server;
use crate::harness::{Process, eventually, free_ports, moorline, self_signed};
use crate::support::{Project, Run};
use crate::tool;

const LOGIN: &str = "pusher:open-sesame";
const HTPASSWD: &str = "pusher:$2b$04$abcdefghijklmnopqrstuuXcjcm5avyCiJoD2uS24xa2lb6fjMB3G\n";
const POLICY: &str = "package main\nimport rego.v1\n\
    deny contains data.words.refusal if input.kind == \"ConfigMap\"\n";

struct Registry {
    host: String,
    process: Option<Process>,
    project: Project,
}

impl Registry {
    fn start(with_tls: bool) -> Self {
        let [port] = free_ports();
        let (certificate, key) = self_signed();
        let host = format!("127.0.0.1:{port}");
        let tls = if with_tls {
            json!({"certificate": "tls.crt", "key": "tls.key"})
        } else {
            json!({})
        };
        let config = json!({
            "version": 0.1, "storage": {"inmemory": {}}, "http": {"addr": host, "tls": tls},
            "auth": {"htpasswd": {"realm": "test", "path": "htpasswd"}},
        });
        let logins =
            json!({"auths": {&host: {"auth": data_encoding::BASE64.encode(LOGIN.as_bytes())}}});
        let project = Project::new(&[
            ("registry.json", &config.to_string()),
            ("htpasswd", HTPASSWD),
            ("tls.crt", &certificate),
            ("tls.key", &key),
            ("home/.docker/config.json", &logins.to_string()),
            ("policy/main.rego", POLICY),
            (
                "m.yaml",
                "{apiVersion: v1, kind: ConfigMap, metadata: {name: c}}",
            ),
        ]);
        let mut registry = Self {
            host,
            process: None,
            project,
        };
        let mut server = registry.command(tool("docker-registry"), "serve registry.json");
        let mut process = Process::start(&mut server, registry.project.path("registry.log"));
        eventually("the registry listens", || {
            process.assert_running();
            TcpStream::connect(&registry.host).is_ok()
        });
        registry.process = Some(process);
        registry
    }

    /// Logged in, and trusting the registry's certificate. `HOST` stands for its address.
    fn command(&self, mut command: Command, arguments: &str) -> Command {
        command
            .args(arguments.replace("HOST", &self.host).split(' '))
            .current_dir(self.project.path(""))
            .env_clear();
        command
            .env("HOME", self.project.path("home"))
            .env("SSL_CERT_FILE", self.project.path("tls.crt"));
        command
    }

    #[track_caller]
    fn run(&self, program: &str, arguments: &str) -> String {
        let run = Run::of(&mut self.command(tool(program), arguments));
        assert_eq!(run.status, 0, "{run:?}");
        run.stdout
    }

    /// Builds `b.tar.gz`, whose revision is also its message.
    fn build(&self, refusal: &str) {
        self.project.write(
            "policy/words/data.json",
            json!({"refusal": refusal}).to_string(),
        );
        self.run(
            "opa",
            &format!("build -b policy --revision {refusal} -o b.tar.gz"),
        );
    }

    fn publish(&self, refusal: &str, reference: &str) {
        self.build(refusal);
        self.run("oras", &format!("push {reference} b.tar.gz"));
    }

    fn check(&self, bundle: &str) -> Command {
        self.command(
            moorline(),
            &format!("check --no-builtin -o json m.yaml -p {bundle}"),
        )
    }
}

/// The first finding's message, or the errors.
fn verdict(check: &mut Command) -> Result<String, String> {
    let run = Run::of(check);
    match run.status {
        1 => Ok(run.json()["findings"][0]["message"]
            .as_str()
            .unwrap()
            .to_owned()),
        2 => Err(run.errors().concat()),
        _ => panic!("{run:?}"),
    }
}

#[test]
fn every_way_to_pack_a_policy_gives_its_verdict() {
    // conftest speaks nothing but plain HTTP to loopback.
    let registry = Registry::start(false);
    registry.build("first");
    registry.run("oras", "push --plain-http HOST/archive:1 b.tar.gz");
    registry.run("oras", "push --plain-http HOST/folder:1 policy");
    registry.run("conftest", "push HOST/conftest:1 -p policy -d policy");
    for bundle in [
        "policy",
        "b.tar.gz",
        "oci://HOST/archive:1",
        "oci://HOST/folder:1",
        "oci://HOST/conftest:1",
    ] {
        assert_eq!(
            verdict(&mut registry.check(bundle)).as_deref(),
            Ok("first"),
            "{bundle}"
        );
    }
}

#[test]
fn data_from_conftest_push_lies_where_conftest_test_has_it() {
    let registry = Registry::start(false);
    for (tag, policy, data, file, reference) in [
        (1, "a/b", "a/b", "words/any.json", "data.words.refusal"),
        (2, "c/d/e", "c/d/e", "any.yaml", "data.refusal"),
        (
            3,
            "ci/policy",
            "ci/data",
            "one/two/x.json",
            "data.one.two.refusal",
        ),
        (4, "f", "f", "one/two/x.json", "data.one.two.refusal"),
        (5, "g/h", "g/h", "words/x.json", r#"data["words"].refusal"#),
    ] {
        let rule = POLICY.replace("data.words.refusal", reference);
        let project = &registry.project;
        project.write(&format!("{policy}/rules/main.rego"), rule);
        project.write(&format!("{data}/{file}"), r#"{"refusal": "placed"}"#);
        let paths = format!("-p {policy} -d {data}");
        let local = registry.run("conftest", &format!("test m.yaml --no-fail {paths}"));
        assert!(local.contains("placed"), "{local}");
        registry.run("conftest", &format!("push HOST/rules:{tag} {paths}"));
        let pulled = verdict(&mut registry.check(&format!("oci://HOST/rules:{tag}")));
        assert_eq!(pulled.as_deref(), Ok("placed"), "{paths}");
    }
}

#[test]
fn a_bundle_that_opa_compiled_is_refused_unless_it_kept_the_rules() {
    let registry = Registry::start(false);
    registry.build("first");
    for target in ["plan", "wasm"] {
        let flags = format!("build -b policy -t {target} -e main/deny -o {target}.tar.gz");
        registry.run("opa", &flags);
    }
    let with_plan = verdict(&mut registry.check("plan.tar.gz"));
    assert_eq!(with_plan.as_deref(), Ok("first"));
    let refusal = verdict(&mut registry.check("wasm.tar.gz")).unwrap_err();
    assert!(refusal.contains("only in policy.wasm"), "{refusal}");
}

#[test]
fn with_a_key_only_what_was_signed_is_taken_from_a_registry() {
    let registry = Registry::start(false);
    registry.build("first");
    registry.run("oras", "push --plain-http HOST/rules:unsigned b.tar.gz");
    let signing = "--signing-alg HS256 --signing-key open-sesame";
    registry.run("opa", &format!("build -b policy -o b.tar.gz {signing}"));
    registry.project.write("more.rego", "package more");
    registry.run("oras", "push --plain-http HOST/rules:signed b.tar.gz");
    registry.run(
        "oras",
        "push --plain-http HOST/rules:more b.tar.gz more.rego",
    );
    let key = "--signing-alg HS256 --verification-key open-sesame";
    for (tag, expected) in [
        ("signed", "first"),
        ("unsigned", "it is not signed"),
        ("more", "more.rego is not among the signed files"),
    ] {
        let (Ok(said) | Err(said)) =
            verdict(&mut registry.check(&format!("oci://HOST/rules:{tag} {key}")));
        assert!(said.contains(expected), "{tag}: {said}");
    }
}

#[test]
fn a_pull_needs_the_password_a_trusted_certificate_and_a_tag_that_exists() {
    let registry = Registry::start(true);
    registry.build("first");
    registry.run("oras", "push HOST/rules:1 b.tar.gz");
    let bundle = "oci://HOST/rules:1";
    for (refusal, cause) in [
        (
            verdict(
                registry
                    .check(bundle)
                    .env("HOME", registry.project.path("nobody")),
            ),
            "log in",
        ),
        (
            verdict(registry.check(bundle).env_remove("SSL_CERT_FILE")),
            "certificate",
        ),
        (
            verdict(&mut registry.check("oci://HOST/rules:2")),
            "no such",
        ),
    ] {
        assert!(
            refusal.as_ref().is_err_and(|error| error.contains(cause)),
            "{cause}: {refusal:?}"
        );
    }
}

#[test]
fn a_tag_moves_and_a_digest_is_served_from_the_cache() {
    let mut registry = Registry::start(false);
    let mut digests = Vec::new();
    for refusal in ["first", "second"] {
        registry.build(refusal);
        registry.run("oras", "push --plain-http HOST/rules:1 b.tar.gz");
        digests.push(registry.run("oras", "resolve --plain-http HOST/rules:1"));
        assert_eq!(
            verdict(&mut registry.check("oci://HOST/rules:1")).as_deref(),
            Ok(refusal)
        );
    }
    registry.process = None;
    let mut pinned = registry.check(&format!("oci://HOST/rules@{}", digests[0].trim()));
    assert_eq!(verdict(&mut pinned).as_deref(), Ok("first"));
    verdict(&mut registry.check("oci://HOST/rules:1")).unwrap_err();

    for file in std::fs::read_dir(registry.project.path("home/.cache/moorline/blobs/v1")).unwrap() {
        std::fs::write(file.unwrap().path(), "damaged").unwrap();
    }
    verdict(&mut pinned).unwrap_err();
}

/// The one finding of a denial, without the line above it.
fn denial(server: &Server) -> Option<String> {
    let object = json!({"apiVersion": "v1", "kind": "ConfigMap", "metadata": {"name": "c"}});
    let denial = server.create(&object).denial?;
    let finding = denial.strip_prefix("ConfigMap c breaks 1 rule:\n");
    Some(finding.unwrap_or_else(|| panic!("{denial}")).to_owned())
}

#[test]
fn serve_follows_a_tag_and_outlasts_its_registry() {
    let mut registry = Registry::start(true);
    registry.publish("first", "HOST/policy:live");
    let flags = "serve --no-builtin -p oci://HOST/policy:live --poll 50ms --bundle-poll 200ms";
    let server = Server::start(&mut registry.command(moorline(), flags));
    assert_eq!(denial(&server).unwrap(), "[main] first");

    registry.publish("second", "HOST/policy:live");
    eventually("the new revision is in force", || {
        denial(&server).unwrap() == "[main] second"
    });
    assert_eq!(server.metric(r#"policy_info{revision="second""#), 1.0);

    registry
        .project
        .write("broken.rego", "package main\ndeny contains nope(1)");
    registry.run("oras", "push HOST/policy:live broken.rego");
    eventually("the broken revision is refused", || {
        server.log().contains("broken.rego:2")
    });
    assert_eq!(denial(&server).unwrap(), "[main] second");

    registry.process = None;
    eventually("the registry is missed", || {
        server.events("not reloaded").len() > 1
    });
    assert_eq!(server.metric("reload_failing"), 1.0);
    assert_eq!(denial(&server).unwrap(), "[main] second");
    assert_eq!(server.metric(r#"reloads_total{result="success"}"#), 1.0);
}
