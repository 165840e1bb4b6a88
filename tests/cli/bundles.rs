//! Bundles as folders and archives, and a registry's faults. The end-to-end tests have a real
//! registry.

use std::io::{BufRead, BufReader, Write};
use std::net::TcpListener;

use flate2::Compression;
use flate2::write::GzEncoder;
use serde_json::json;
use sha2::{Digest, Sha256};
use tar::EntryType;

use crate::support::{Project, Run};

const POD: &str = "{apiVersion: v1, kind: Pod, metadata: {name: p}}";
const FILES: [(&str, &str); 4] = [
    (".manifest", r#"{"revision": "r7"}"#),
    (
        "main/main.rego",
        "package main\ndeny contains data.words.refusal",
    ),
    ("words/data.json", r#"{"refusal": "no"}"#),
    ("words/example.yaml", "refusal: [not data, and broken"),
];

/// Names are written as they are given, which the builder's own methods would refuse.
fn tar(entries: &[(&str, &str)], kind: EntryType) -> Vec<u8> {
    let mut builder = tar::Builder::new(Vec::new());
    for (name, content) in entries {
        let mut header = tar::Header::new_old();
        header.as_old_mut().name[..name.len()].copy_from_slice(name.as_bytes());
        header.set_entry_type(kind);
        header.set_size(content.len() as u64);
        header.set_cksum();
        builder.append(&header, content.as_bytes()).unwrap();
    }
    builder.into_inner().unwrap()
}

fn gzip(bytes: &[u8]) -> Vec<u8> {
    let mut encoder = GzEncoder::new(Vec::new(), Compression::fast());
    encoder.write_all(bytes).unwrap();
    encoder.finish().unwrap()
}

fn archive(entries: &[(&str, &str)]) -> Vec<u8> {
    gzip(&tar(entries, EntryType::Regular))
}

fn check(project: &Project, bundle: &str) -> Run {
    project.write("m.yaml", POD);
    let mut command = project.command(&format!("check --no-builtin -o json m.yaml -p {bundle}"));
    Run::of(command.env_clear().env("HOME", project.path("home")))
}

fn check_archive(bytes: &[u8]) -> Run {
    let project = Project::new(&[]);
    project.write("b.tar.gz", bytes);
    check(&project, "b.tar.gz")
}

#[track_caller]
fn assert_refused(run: &Run, cause: &str) {
    assert!(
        run.status == 2 && run.errors().concat().contains(cause),
        "{cause}: {run:?}"
    );
}

#[test]
fn a_folder_and_its_archive_give_one_verdict() {
    let folder = check(&Project::new(&FILES), ".");
    let packed = check_archive(&archive(&FILES));
    assert_eq!(
        (folder.status, &folder.json()["findings"][0]["message"]),
        (1, &json!("no"))
    );
    assert_eq!(folder.json(), packed.json());
}

#[test]
fn a_mistake_is_named_by_its_file_in_the_archive() {
    let run = check_archive(&archive(&[(
        "/a/p.rego",
        "package a\n\ndeny contains nope(1)",
    )]));
    assert_refused(&run, "b.tar.gz/a/p.rego:3 ");
}

#[test]
fn an_archive_that_is_not_a_sound_bundle_is_refused() {
    let whole = archive(&FILES);
    let plain = tar(&FILES, EntryType::Regular);
    let names: Vec<String> = (0..10_001).map(|number| number.to_string()).collect();
    let many: Vec<_> = names.iter().map(|name| (name.as_str(), "")).collect();
    for (bytes, cause) in [
        (
            archive(&[("a/../../p.rego", "package a")]),
            "leads out of the bundle",
        ),
        (
            gzip(&tar(&[("p.rego", "")], EntryType::Symlink)),
            "is a link",
        ),
        (
            archive(&[("p.rego", "package a"), ("./p.rego", "package b")]),
            "two different files",
        ),
        (archive(&[("README", "")]), "no policies here"),
        (archive(&many), "more than the limit"),
        (gzip(&vec![0; 1 << 20]).repeat(65), "larger than the limit"),
        (whole[..whole.len() - 9].to_vec(), "not a whole tar archive"),
        (gzip(&plain[..2048]), "its end is missing"),
        (b"<html>".to_vec(), "not a whole tar archive"),
    ] {
        assert_refused(&check_archive(&bytes), cause);
    }
}

fn digest(content: &[u8]) -> String {
    format!(
        "sha256:{}",
        data_encoding::HEXLOWER.encode(&Sha256::digest(content))
    )
}

/// A registry whose one manifest promises `layer`, and which sends `sent` in its place.
fn registry(layer: &[u8], size: usize, sent: Vec<u8>) -> String {
    let layers = [json!({"digest": digest(layer), "size": size})];
    let manifest = json!({"schemaVersion": 2, "layers": layers})
        .to_string()
        .into_bytes();
    let listener = TcpListener::bind("127.0.0.1:0").unwrap();
    let address = format!("oci+http://{}/rules", listener.local_addr().unwrap());
    std::thread::spawn(move || {
        for mut stream in listener.incoming().flatten() {
            let lines = BufReader::new(&stream).lines().map_while(Result::ok);
            let request: String = lines.take_while(|line| !line.is_empty()).collect();
            let body = if request.contains("/blobs/") {
                &sent
            } else {
                &manifest
            };
            let length = body.len();
            let digest = digest(body);
            let head = format!(
                "content-length: {length}\r\ndocker-content-digest: {digest}\r\nconnection: close"
            );
            write!(stream, "HTTP/1.1 200 OK\r\n{head}\r\n\r\n")
                .and_then(|()| stream.write_all(body))
                .ok();
        }
    });
    address
}

/// Pulls from a registry that promises the archive of `FILES` at this size.
fn pull(size: usize, sent: &[u8], version: &str) -> Run {
    let address = registry(&archive(&FILES), size, sent.to_vec());
    check(&Project::new(&[]), &format!("{address}{version}"))
}

#[test]
fn what_a_registry_sends_must_be_what_was_promised() {
    let layer = archive(&FILES);
    let other = archive(&FILES[..2]);
    assert_eq!(
        pull(layer.len(), &layer, ":1").findings(),
        ["m.yaml:1 main p"]
    );
    assert_refused(&pull(layer.len(), &other, ":1"), "digest");
    assert_refused(
        &pull(
            layer.len(),
            &layer,
            &format!("@{}", digest(b"another manifest")),
        ),
        "digest",
    );
    assert_refused(&pull(10, &layer, ":1"), "larger than its manifest says");
    assert_refused(&pull(1 << 30, &layer, ":1"), "larger than the limit");
}

#[test]
fn a_password_in_an_address_is_refused_and_not_repeated() {
    for address in [
        "oci://me:hunter2@localhost/rules:1",
        "https://me:a/b@hunter2@localhost/b.tar.gz",
    ] {
        let run = check(&Project::new(&[]), address);
        assert_refused(&run, "oci://REGISTRY/NAME:TAG");
        assert!(!format!("{run:?}").contains("hunter2"), "{run:?}");
    }
}
