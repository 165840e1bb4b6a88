//! Far more than a replica can take, on loopback and for a few seconds.

use std::collections::BTreeMap;
use std::io::{Read, Write};
use std::net::TcpStream;
use std::process::Command;
use std::time::{Duration, Instant};

use futures_util::future::join_all;
use rustls::{ClientConnection, StreamOwned};
use serde_json::{Value, json};

use crate::harness::eventually;
use crate::harness::server::{Answer, Server, creation, raw_client};
use crate::support::Project;

/// On a heavy object it runs until the time limit, which fixes the capacity whatever the machine.
const POLICY: &str = "package main\ndeny contains \"never\" if {
    input.metadata.name == \"heavy\"
    some a in numbers.range(1, 30000)
    some b in numbers.range(1, 30000)
    a + b == 0
}";
const FLAGS: &str = "serve --no-builtin -p p.rego --threads 1 --eval-timeout 100ms";
/// More than the queue holds, and forty times what the one thread answers in a second.
const CLIENTS: usize = 400;
const FLOOD: Duration = Duration::from_secs(8);
/// In place of a status. On a busy machine the clients may be too slow with so many handshakes.
const BROKEN: u16 = 0;

type Tls = StreamOwned<ClientConnection, TcpStream>;

fn object(name: &str) -> Value {
    let metadata = json!({"name": name, "namespace": "team"});
    json!({"apiVersion": "v1", "kind": "ConfigMap", "metadata": metadata})
}

fn connect(server: &Server) -> TcpStream {
    let stream = TcpStream::connect(&server.address).unwrap();
    stream
        .set_read_timeout(Some(Duration::from_secs(60)))
        .unwrap();
    stream
}

/// Sends the head of a request whose body has this length, and this much of the body.
fn begin(server: &Server, length: usize, sent: &[u8]) -> Tls {
    let mut stream = raw_client(&server.authority, connect(server));
    let head = format!("POST /validate HTTP/1.1\r\nhost: test\r\ncontent-length: {length}\r\n\r\n");
    stream
        .write_all(head.as_bytes())
        .and_then(|()| stream.flush())
        .unwrap();
    // The server may refuse, and hang up, before all is sent.
    stream.write_all(sent).and_then(|()| stream.flush()).ok();
    stream
}

fn status(mut stream: Tls) -> String {
    let mut line = [0; 12];
    stream.read_exact(&mut line).unwrap();
    String::from_utf8_lossy(&line[9..]).into_owned()
}

/// The statuses that one client got. Every verdict must be a denial.
async fn keep_asking(client: &reqwest::Client, server: &Server, end: Instant) -> Vec<u16> {
    let review = creation(&object("heavy"));
    let mut statuses = Vec::new();
    while Instant::now() < end {
        let request = client.post(server.url("/validate")).json(&review);
        let Ok(response) = request.send().await else {
            statuses.push(BROKEN);
            continue;
        };
        let status = response.status().as_u16();
        let text = response.text().await.unwrap();
        let is_denial = text.contains(r#""allowed":false"#);
        assert_eq!(is_denial, status == 200, "{status}: {text}");
        assert!(!text.contains(r#""allowed":true"#), "{text}");
        statuses.push(status);
        tokio::time::sleep(Duration::from_millis(250)).await;
    }
    statuses
}

/// How often each status came.
fn flood(server: &Server) -> BTreeMap<u16, usize> {
    let roots = reqwest::Certificate::from_pem_bundle(server.authority.as_bytes()).unwrap();
    let client = reqwest::Client::builder()
        .no_proxy()
        .tls_certs_only(roots)
        .build()
        .unwrap();
    let end = Instant::now() + FLOOD;
    let clients = (0..CLIENTS).map(|_| keep_asking(&client, server, end));
    let runtime = tokio::runtime::Builder::new_current_thread()
        .enable_all()
        .build()
        .unwrap();
    let mut counts = BTreeMap::new();
    for status in runtime.block_on(join_all(clients)).concat() {
        *counts.entry(status).or_default() += 1;
    }
    counts
}

#[test]
fn it_sheds_load_answers_probes_admits_nothing_by_accident_and_recovers() {
    let project = Project::new(&[("p.rego", POLICY)]);
    let server = Server::start(&mut project.command(FLAGS));
    let half_open: Vec<TcpStream> = (0..100).map(|_| connect(&server)).collect();
    let slow: Vec<Tls> = (0..50).map(|_| begin(&server, 1000, b"{")).collect();
    let mut statuses = std::thread::scope(|scope| {
        let flood = scope.spawn(|| flood(&server));
        // Together far past the budget for bodies, and never finished.
        let hoarders = scope.spawn(|| {
            (0..8)
                .map(|_| begin(&server, 8 << 20, &vec![b' '; 7 << 20]))
                .collect::<Vec<_>>()
        });
        while !flood.is_finished() {
            assert_eq!(
                ["/healthz", "/readyz"].map(|path| server.get(path).unwrap().0),
                [200, 200]
            );
            assert!(server.metric("queued_requests") <= 256.0);
            assert_eq!(status(begin(&server, 1 << 30, b"")), "413");
            std::thread::sleep(Duration::from_millis(200));
        }
        drop(hoarders.join().unwrap());
        flood.join().unwrap()
    });
    assert!(
        statuses.remove(&BROKEN).unwrap_or_default() <= CLIENTS,
        "{statuses:?}"
    );
    assert_eq!(
        Vec::from_iter(statuses.keys().copied()),
        [200, 429],
        "{statuses:?}"
    );
    assert!(statuses[&429] > 3 * statuses[&200], "{statuses:?}");
    assert_eq!(server.metric(r#"requests_total{verdict="allowed"}"#), 0.0);

    slow.into_iter()
        .for_each(|client| assert_eq!(status(client), "408"));
    half_open
        .into_iter()
        .for_each(|mut client| assert_eq!(client.read(&mut [0]).unwrap(), 0));
    server.wait_for_metric("connections", |open| open < 3.0);
    eventually("it admits again", || {
        server.create(&object("light")) == Answer::default()
    });
    let mut large = creation(&object("light")).to_string().into_bytes();
    large.resize(8 << 20, b' ');
    assert_eq!(server.post(large).unwrap().0, 200);
}

#[test]
fn idle_clients_cannot_use_up_its_file_descriptors() {
    let project = Project::new(&[("p.rego", POLICY)]);
    let mut command = Command::new("/bin/sh");
    command
        .args([
            "-c",
            "ulimit -n 64 && exec \"$0\" \"$@\"",
            env!("CARGO_BIN_EXE_moorline"),
        ])
        .args(FLAGS.split(' '));
    let mut server = Server::start(
        command
            .env_clear()
            .env("HOME", project.path(""))
            .current_dir(project.path("")),
    );
    let _idle: Vec<Tls> = (0..200).map(|_| begin(&server, 1000, b"")).collect();
    server.trust(&server.authority.clone());
    assert_eq!(server.get("/readyz").unwrap().0, 200);
    assert!(server.create(&object("heavy")).denial.is_some());
}
