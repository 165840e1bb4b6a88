//! A registry that challenges late or throttles. The end-to-end tests have a real registry.

use std::io::{BufRead, BufReader, Write};
use std::net::TcpListener;
use std::sync::Arc;
use std::sync::atomic::{AtomicUsize, Ordering};

use data_encoding::{BASE64, HEXLOWER};
use serde_json::json;
use sha2::{Digest, Sha256};

use crate::support::{Project, Run};

const POD: &str = "{apiVersion: v1, kind: Pod, metadata: {name: p}}";
const RULE: &str = "package main\ndeny contains \"no\"";
const FOUND: [&str; 1] = ["m.yaml:1 main p"];

/// The status with any headers, and the body.
type Reply = (String, String);

fn login() -> String {
    BASE64.encode(b"me:open-sesame")
}

/// Serves on loopback what `answer` makes of each request's head and the server's own address.
fn start(answer: impl Fn(&str, &str) -> Reply + Send + 'static) -> String {
    let listener = TcpListener::bind("127.0.0.1:0").unwrap();
    let host = listener.local_addr().unwrap().to_string();
    let own = host.clone();
    std::thread::spawn(move || {
        for mut stream in listener.incoming().flatten() {
            let lines = BufReader::new(&stream).lines().map_while(Result::ok);
            let head: String = lines.take_while(|line| !line.is_empty()).collect();
            let (status, body) = answer(&head, &own);
            let headers = format!("content-length: {}\r\nconnection: close", body.len());
            write!(stream, "HTTP/1.1 {status}\r\n{headers}\r\n\r\n{body}").ok();
        }
    });
    host
}

/// What a registry with one rule answers.
fn content(head: &str) -> Reply {
    let layer = json!({
        "digest": format!("sha256:{}", HEXLOWER.encode(&Sha256::digest(RULE))),
        "size": RULE.len(),
        "annotations": {"org.opencontainers.image.title": "main.rego"},
    });
    let body = if head.contains("/blobs/") {
        RULE.to_owned()
    } else {
        json!({"schemaVersion": 2, "layers": [layer]}).to_string()
    };
    ("200 OK".into(), body)
}

fn challenge(scheme: &str) -> Reply {
    let status = format!("401 Unauthorized\r\nwww-authenticate: {scheme}");
    (status, String::new())
}

fn throttled(retry_after: &str) -> Reply {
    let status = format!("429 Too Many Requests\r\nretry-after: {retry_after}");
    (status, String::new())
}

fn check(host: &str) -> Run {
    let logins = json!({"auths": {host: {"auth": login()}}}).to_string();
    let project = Project::new(&[("m.yaml", POD), ("home/.docker/config.json", &logins)]);
    let flags = format!("check --no-builtin -o json m.yaml -p oci+http://{host}/rules:1");
    let mut command = project.command(&flags);
    Run::of(command.env_clear().env("HOME", project.path("home")))
}

#[test]
fn a_repository_that_asks_for_a_password_gets_it_although_the_registry_did_not_ask() {
    let host = start(|head, _| {
        if head.contains("/v2/ ") || head.contains(&login()) {
            content(head)
        } else {
            challenge(r#"Basic realm="rules""#)
        }
    });
    assert_eq!(check(&host).findings(), FOUND);
}

#[test]
fn a_repository_that_asks_for_a_token_gets_one_for_the_login() {
    let host = start(|head, own| {
        let asks_for_token = head.contains("/token?scope=repository%3Arules%3Apull&service=a+b ");
        if asks_for_token && head.contains(&login()) {
            ("200 OK".into(), json!({"access_token": "t0"}).to_string())
        } else if head.contains("/v2/ ") || head.contains("Bearer t0") {
            content(head)
        } else {
            challenge(&format!(
                r#"Bearer realm="http://{own}/token",service="a b""#
            ))
        }
    });
    assert_eq!(check(&host).findings(), FOUND);
}

#[test]
fn the_login_does_not_follow_a_redirect_to_another_host() {
    let logins = Arc::new(AtomicUsize::new(0));
    let seen = logins.clone();
    let other = start(move |head, own| {
        seen.fetch_add(usize::from(head.contains(&login())), Ordering::SeqCst);
        challenge(&format!(r#"Bearer realm="http://{own}/token""#))
    });
    let host = start(move |head, _| {
        if !head.contains(&login()) {
            challenge("Basic")
        } else if head.contains("/blobs/") {
            (
                format!("307 Moved\r\nlocation: http://{other}/"),
                String::new(),
            )
        } else {
            content(head)
        }
    });
    assert!(check(&host).errors()[0].contains("refused access"));
    assert_eq!(logins.load(Ordering::SeqCst), 0);
}

#[test]
fn throttling_is_waited_out() {
    for retry_after in ["0", "Sun, 06 Nov 1994 08:49:37 GMT", "soon"] {
        let asked = AtomicUsize::new(0);
        let host = start(
            move |head, _| match asked.fetch_add(1, Ordering::SeqCst) % 2 {
                0 => throttled(retry_after),
                _ => content(head),
            },
        );
        assert_eq!(check(&host).findings(), FOUND, "{retry_after}");
    }
}

#[test]
fn throttling_that_lasts_is_an_error_after_a_bounded_number_of_requests() {
    for (retry_after, requests) in [("0", 6), ("3600", 1), ("Fri, 01 Jan 2100 00:00:00 GMT", 1)] {
        let asked = Arc::new(AtomicUsize::new(0));
        let counter = asked.clone();
        let host = start(move |_, _| {
            counter.fetch_add(1, Ordering::SeqCst);
            throttled(retry_after)
        });
        assert!(check(&host).errors()[0].contains("limiting requests (429)"));
        assert_eq!(asked.load(Ordering::SeqCst), requests, "{retry_after}");
    }
}
