//! Bundles that the real `opa` has signed, and each way to tamper with one.

use std::fs;

use data_encoding::BASE64URL_NOPAD;
use serde_json::{Value, json};

use crate::harness::server::{Server, mount};
use crate::harness::{Cluster, eventually};
use crate::support::{Project, Run};
use crate::tool;

const OBJECT: &str = r#"{"apiVersion": "v1", "kind": "ConfigMap", "metadata": {"name": "c"}}"#;
const RULE: &str =
    "package main\ndeny contains data.words.refusal if input.kind == \"ConfigMap\"\n";
const KEY: &str = "--verification-key rsa.pub";
const CHART: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/deploy/chart");

/// A folder `policy`, and the key pair `rsa`.
fn project() -> Project {
    let project = Project::new(&[
        ("m.yaml", OBJECT),
        ("policy/main.rego", RULE),
        ("policy/main_test.rego", "package main\n"),
        ("policy/words/data.json", r#"{"refusal": "no", "n": 1.50}"#),
        ("policy/more/data.yaml", "a: 1\n"),
        ("policy/.manifest", r#"{"revision": "r1"}"#),
        ("policy/.gitignore", "*.tar.gz\n"),
    ]);
    make_key(&project, "rsa", "RSA -pkeyopt rsa_keygen_bits:2048");
    project
}

#[track_caller]
fn run(project: &Project, folder: &str, line: &str) -> String {
    let (program, arguments) = line.split_once(' ').unwrap();
    let mut command = tool(program);
    command
        .args(arguments.split_whitespace())
        .env("KUBECONFIG", project.path("no-kubeconfig"))
        .current_dir(project.path(folder));
    let run = Run::of(&mut command);
    assert_eq!(run.status, 0, "{line}: {run:?}");
    run.stdout
}

fn make_key(project: &Project, name: &str, algorithm: &str) {
    run(
        project,
        "",
        &format!("openssl genpkey -out {name}.key -algorithm {algorithm}"),
    );
    run(
        project,
        "",
        &format!("openssl pkey -in {name}.key -pubout -out {name}.pub"),
    );
}

fn sign_folder(project: &Project) {
    run(
        project,
        "",
        "opa sign --signing-key rsa.key -b policy -o policy",
    );
}

/// The one error, or `verified` if the rule ran.
fn verdict(project: &Project, flags: &str) -> String {
    let run = project.run(&format!("check --no-builtin -o json m.yaml {flags}"));
    match run.status {
        1 => "verified".to_owned(),
        2 => run.errors().concat(),
        _ => panic!("{run:?}"),
    }
}

#[track_caller]
fn assert_verdict(project: &Project, flags: &str, expected: &str) {
    let verdict = verdict(project, flags);
    assert!(verdict.contains(expected), "{flags}: {verdict}");
    assert_eq!(verdict == "verified", expected == "verified", "{verdict}");
}

#[test]
fn every_algorithm_of_opa_verifies_with_its_own_key_only() {
    let project = project();
    for (name, algorithm) in [
        ("other-rsa", "RSA -pkeyopt rsa_keygen_bits:2048"),
        ("p256", "EC -pkeyopt ec_paramgen_curve:P-256"),
        ("p384", "EC -pkeyopt ec_paramgen_curve:P-384"),
        ("p521", "EC -pkeyopt ec_paramgen_curve:P-521"),
        ("ed", "ed25519"),
    ] {
        make_key(&project, name, algorithm);
    }
    project.write("secret.key", "open sesame\n");
    project.write("secret.pub", "open sesame\n");
    for (key, algorithms) in [
        ("rsa", "RS256 RS384 RS512 PS256 PS384 PS512"),
        ("p256", "ES256"),
        ("p384", "ES384"),
        ("p521", "ES512"),
        ("ed", "EdDSA Ed25519"),
        ("secret", "HS256 HS384 HS512"),
    ] {
        for algorithm in algorithms.split(' ') {
            let choice = format!("--signing-alg {algorithm}");
            run(
                &project,
                "",
                &format!("opa build -b policy --signing-key {key}.key {choice}"),
            );
            let flags = format!("-p bundle.tar.gz {choice} --verification-key");
            let own = format!("{flags} {key}.pub");
            assert_verdict(&project, &own, "verified");
            assert_verdict(&project, &format!("{flags} other-rsa.pub"), "its signature");
        }
    }
}

#[test]
fn a_key_is_taken_in_each_form_and_a_wrong_one_is_explained_but_not_repeated() {
    let project = project();
    sign_folder(&project);
    make_key(&project, "short", "RSA -pkeyopt rsa_keygen_bits:1024");
    run(
        &project,
        "",
        "openssl req -x509 -key rsa.key -subj /CN=signer -out rsa.crt",
    );
    run(
        &project,
        "",
        "openssl rsa -in rsa.key -RSAPublicKey_out -out rsa.pkcs1",
    );
    let public = fs::read_to_string(project.path("rsa.pub")).unwrap();
    project.write(
        "windows.pub",
        format!("\u{feff}{}", public.replace('\n', "\r\n")),
    );
    for (key, expected) in [
        ("rsa.crt", "verified"),
        ("rsa.pkcs1", "verified"),
        ("windows.pub", "verified"),
        ("rsa.key", "is a private key"),
        ("short.pub", "under 2048 bits"),
        ("hunter2", "an HMAC secret needs --signing-alg"),
        ("hunter2 --signing-alg HS256", "claims to be RS256"),
    ] {
        let flags = format!("-p policy --verification-key {key}");
        assert_verdict(&project, &flags, expected);
        assert!(!verdict(&project, &flags).contains("hunter2"));
    }
}

#[test]
fn data_is_hashed_as_opa_hashes_it() {
    let project = project();
    project.write(
        "policy/odd/data.json",
        "{\"z\": [1.50, 1e3, -0, 123456789012345678901234567890, null, true, {}, []],\r\n \
         \"é\": \"<&>\u{2028}\\u2029\\u00e9\\/\\b\\f\\u0001\u{7f}\\ud83d\\ude00\", \
         \"B\": 1, \"a\": 2}",
    );
    project.write(
        "policy/more/data.yaml",
        "# a comment\n---\nz: [1.50, 1e3, 1.0, 0x10, 0o17, 1_000, 1e21, 1e20, 1.5e-7]\n\
         small: [0.00001, -2.5]\n\
         big: [9007199254740993, 18446744073709551615]\nwords: [yes, No, ~, '1', 2020-01-01]\n\
         1: one\ntext: |\n  two\n  lines\nbase: &base {k: v}\ncopy: {<<: *base, l: w}\n",
    );
    project.write("policy/plain/data.yml", "b: 1\n");
    sign_folder(&project);
    assert_verdict(&project, &format!("-p policy {KEY}"), "verified");
    run(
        &project,
        "",
        "opa build -b policy --verification-key rsa.pub --signing-key rsa.key",
    );
    assert_verdict(&project, &format!("-p bundle.tar.gz {KEY}"), "verified");

    project.write(
        "policy/words/data.json",
        "{\n\"n\":1.50 , \"refusal\":\"no\"}\n",
    );
    assert_verdict(&project, &format!("-p policy {KEY}"), "verified");
}

#[test]
fn a_folder_verifies_wherever_it_was_signed_from() {
    let project = project();
    let absolute = project.path("policy").display().to_string();
    for (folder, path) in [("policy", "."), ("", "./policy/"), ("", &absolute)] {
        let key = project.path("rsa.key").display().to_string();
        run(
            &project,
            folder,
            &format!("opa sign --signing-key {key} -b {path} -o {path}"),
        );
        for named in ["policy", "./policy/", &absolute] {
            assert_verdict(&project, &format!("-p {named} {KEY}"), "verified");
        }
    }
    fs::rename(project.path("policy"), project.path("renamed")).unwrap();
    assert_verdict(&project, &format!("-p renamed {KEY}"), "must keep its name");
}

/// The token of `policy`, as its three parts.
fn token(project: &Project) -> Vec<String> {
    let file = fs::read(project.path("policy/.signatures.json")).unwrap();
    let file: Value = serde_json::from_slice(&file).unwrap();
    let parts = file["signatures"][0].as_str().unwrap().split('.');
    parts.map(str::to_owned).collect()
}

fn signatures(tokens: &[&[&str]]) -> String {
    let tokens: Vec<String> = tokens.iter().map(|parts| parts.join(".")).collect();
    json!({"signatures": tokens}).to_string()
}

#[test]
fn each_kind_of_tampering_is_refused_in_a_folder_and_in_an_archive() {
    let project = project();
    let flags = "--signing-key ../rsa.pub --signing-alg HS256";
    run(&project, "policy", &format!("opa sign {flags} -b ."));
    let keyed_by_public_key = fs::read_to_string(project.path("policy/.signatures.json")).unwrap();
    fs::remove_file(project.path("policy/.signatures.json")).unwrap();
    run(&project, "policy", "opa sign --signing-key ../rsa.key -b .");
    let parts = token(&project);
    let [header, claims, signature] = [&*parts[0], &*parts[1], &*parts[2]];
    let none = BASE64URL_NOPAD.encode(br#"{"alg":"none"}"#);
    let no_files = BASE64URL_NOPAD.encode(br#"{"files":[]}"#);
    let unsigned = signatures(&[&[&none, claims, ""]]);
    let other_claims = signatures(&[&[header, &no_files, signature]]);
    let twice = signatures(&[&[header, claims, signature], &[header, claims, signature]]);
    let file = ".signatures.json";
    for (removed, name, text, expected) in [
        ("", "main.rego", RULE, "verified"),
        ("", "main.rego", "package main", "main.rego has changed"),
        (
            "",
            "words/data.json",
            r#"{"refusal": "no", "n": 1.5}"#,
            "data.json has changed",
        ),
        (
            "",
            "more/data.yaml",
            "a: 1\n---\nb: 2",
            "only the first of its documents",
        ),
        (
            "",
            ".manifest",
            r#"{"revision": "r2"}"#,
            ".manifest has changed",
        ),
        ("", "extra.rego", "package extra", "extra.rego is not among"),
        ("", ".hidden/x", "", ".hidden/x is not among"),
        ("main.rego", "", "", "main.rego was signed, and is missing"),
        ("main.rego", ".main.rego", RULE, "without its leading dot"),
        ("main.rego", "main.txt", RULE, "main.txt is not among"),
        (
            "more/data.yaml",
            "data.yaml",
            "a: 1\n",
            "under another path",
        ),
        (file, "", "", "it is not signed"),
        ("", file, "{", "cannot be read"),
        ("", file, &signatures(&[]), "exactly one"),
        ("", file, &twice, "exactly one"),
        ("", file, &signatures(&[&["a"]]), "not a JWT"),
        ("", file, &unsigned, "claims to be none"),
        ("", file, &keyed_by_public_key, "claims to be HS256"),
        ("", file, &other_claims, "was not made with the key"),
    ] {
        run(&project, "", "cp -R policy copy");
        if !removed.is_empty() {
            fs::remove_file(project.path(&format!("copy/{removed}"))).unwrap();
        }
        if !name.is_empty() {
            project.write(&format!("copy/{name}"), text);
        }
        run(&project, "", "tar -cf copy.tar -C copy .");
        for bundle in ["-p copy", "-p copy.tar", "-p policy -d copy.tar"] {
            assert_verdict(&project, &format!("{bundle} {KEY}"), expected);
        }
        fs::remove_dir_all(project.path("copy")).unwrap();
    }
    assert_verdict(
        &project,
        &format!("-p policy/main.rego {KEY}"),
        "not signed",
    );
}

#[test]
fn the_scope_must_agree_and_excluded_files_need_no_signature() {
    let project = project();
    project.write("claims.json", r#"{"scope": "prod"}"#);
    let claims = "--claims-file claims.json";
    run(
        &project,
        "",
        &format!("opa sign --signing-key rsa.key {claims} -b policy -o policy"),
    );
    let flags = format!("-p policy {KEY}");
    assert_verdict(&project, &flags, "for the scope `prod`");
    assert_verdict(
        &project,
        &format!("{flags} --scope dev"),
        "for the scope `prod`",
    );
    let flags = format!("{flags} --scope prod");
    assert_verdict(&project, &flags, "verified");

    project.write("policy/more/data.yaml", "a: 2\n");
    project.write("policy/NOTES.md", "");
    let excluding = format!("{flags} --exclude-files-verify");
    assert_verdict(&project, &format!("{excluding} *.md,more/*"), "verified");
    assert_verdict(&project, &format!("{excluding} *.md,*.yaml"), "has changed");
}

fn denial(server: &Server) -> String {
    let object = serde_json::from_str(OBJECT).unwrap();
    server.create(&object).denial.unwrap()
}

#[test]
fn serve_keeps_the_last_good_set_until_a_change_is_signed() {
    let project = project();
    sign_folder(&project);
    let flags = format!("serve --no-builtin --poll 50ms -p policy {KEY}");
    let server = Server::start(&mut project.command(&flags));
    project.write("policy/words/data.json", r#"{"refusal": "never"}"#);
    eventually("the change is refused", || {
        server.log().contains("has changed since it was signed")
    });
    assert!(denial(&server).ends_with(" no"));
    assert_eq!(server.metric("reload_failing"), 1.0);

    sign_folder(&project);
    eventually("the change is in force", || {
        denial(&server).ends_with(" never")
    });
}

fn find<'a>(objects: &'a [Value], kind: &str) -> &'a Value {
    objects.iter().find(|it| it["kind"] == kind).unwrap()
}

#[test]
fn the_pod_of_install_and_of_the_chart_verifies_what_it_mounts() {
    let cluster = Cluster::start();
    let project = project();
    sign_folder(&project);
    let install = format!("install --no-builtin -p policy {KEY}");
    project.write(
        "values.yaml",
        project.run(&format!("{install} --helm-values")).stdout,
    );
    let rendered = run(
        &project,
        "",
        &format!("helm template moorline {CHART} -f values.yaml"),
    );
    for manifests in [project.run(&install).stdout, rendered] {
        let objects = cluster.parse(&manifests);
        let pod = &find(&objects, "Deployment")["spec"]["template"]["spec"];
        let data = &find(&objects, "ConfigMap")["data"];
        let mut files = Vec::new();
        for item in pod["volumes"][0]["configMap"]["items"].as_array().unwrap() {
            let text = &data[item["key"].as_str().unwrap()];
            files.push((item["path"].as_str().unwrap(), text.as_str().unwrap()));
        }
        let volume = project.path("volume");
        mount(&volume, &files);
        let mut check = project.command("check -o json m.yaml");
        let arguments = pod["containers"][0]["args"].as_array().unwrap().iter();
        for argument in arguments
            .filter_map(Value::as_str)
            .skip_while(|it| !it.contains("--policy"))
        {
            check.arg(argument.replace("/etc/moorline", volume.to_str().unwrap()));
        }
        assert_eq!(Run::of(&mut check).findings(), ["m.yaml:1 main c"]);

        files.retain(|(path, _)| *path != "policy/main_test.rego");
        mount(&volume, &files);
        assert!(Run::of(&mut check).errors()[0].contains("is missing"));
    }

    run(
        &project,
        "",
        "opa sign --signing-key hunter2 --signing-alg HS256 -b policy -o policy",
    );
    let secret = "--verification-key hunter2 --signing-alg HS256";
    let refusal = project.run(&format!("install -p policy {secret}"));
    assert!(refusal.stderr.contains("HMAC secret"), "{refusal:?}");
    assert!(refusal.stdout.is_empty() && !refusal.stderr.contains("hunter2"));
}
