//! A scripted API server on loopback, for faults and sizes that a real one cannot be made to show.

use std::collections::BTreeMap;
use std::io::{BufRead, BufReader, Write};
use std::net::{TcpListener, TcpStream};
use std::sync::Arc;
use std::time::Duration;

use serde_json::{Value, json};

/// A request, with its header names in lower case.
pub struct Request {
    pub path: String,
    pub query: BTreeMap<String, String>,
    pub headers: BTreeMap<String, String>,
}

/// What the script answers.
pub struct Reply {
    pub code: u16,
    /// Each line ends in CRLF.
    pub headers: String,
    pub body: String,
    /// How long the answer stays open before its last byte.
    pub lingers: Duration,
}

impl Reply {
    pub fn json(code: u16, body: &Value) -> Self {
        Self {
            code,
            headers: String::new(),
            body: body.to_string(),
            lingers: Duration::ZERO,
        }
    }

    /// One page of a list, with `next` as its continue token.
    pub fn page(items: Vec<Value>, version: &str, next: &str) -> Self {
        Self::json(
            200,
            &json!({"metadata": {"resourceVersion": version, "continue": next}, "items": items}),
        )
    }

    /// The answer if `path` is a discovery request, for a cluster of these resources. Each is a
    /// group version, a kind and a plural.
    pub fn discovery(path: &str, resources: &[(&str, &str, &str)]) -> Option<Self> {
        if path == "/apis" {
            return Some(Self::api_groups(resources));
        }
        let asked = path.strip_prefix("/apis/").or(path.strip_prefix("/api/"))?;
        let mut served = Vec::new();
        for &(version, kind, plural) in resources {
            if version == asked {
                served.push(json!({
                    "name": plural,
                    "kind": kind,
                    "namespaced": kind != "Node",
                    "verbs": ["list", "watch"],
                }));
            }
        }
        (!served.is_empty()).then(|| Self::json(200, &json!({"resources": served})))
    }

    fn api_groups(resources: &[(&str, &str, &str)]) -> Self {
        let mut groups = Vec::new();
        for (version, ..) in resources {
            if let Some((name, _)) = version.split_once('/') {
                groups.push(json!({"name": name, "versions": [{"groupVersion": version}]}));
            }
        }
        groups.dedup();
        Self::json(200, &json!({"kind": "APIGroupList", "groups": groups}))
    }
}

/// Serves until the process ends. Returns a kubeconfig for the server, with this `user` entry.
pub fn start(user: &Value, answer: impl Fn(&Request) -> Reply + Send + Sync + 'static) -> String {
    let listener = TcpListener::bind("127.0.0.1:0").unwrap();
    let answer = Arc::new(answer);
    let server = format!("http://{}", listener.local_addr().unwrap());
    std::thread::spawn(move || {
        for stream in listener.incoming().flatten() {
            let answer = answer.clone();
            std::thread::spawn(move || serve(&stream, &*answer));
        }
    });
    json!({
        "apiVersion": "v1", "kind": "Config", "current-context": "test",
        "clusters": [{"name": "test", "cluster": {"server": server}}],
        "users": [{"name": "test", "user": user}],
        "contexts": [{"name": "test", "context": {"cluster": "test", "user": "test"}}],
    })
    .to_string()
}

fn serve(mut stream: &TcpStream, answer: &dyn Fn(&Request) -> Reply) -> Option<()> {
    let reply = answer(&read_request(stream)?);
    let head = format!(
        "HTTP/1.1 {} -\r\nconnection: close\r\ncontent-length: {}\r\n{}\r\n",
        reply.code,
        reply.body.len() + 1,
        reply.headers
    );
    stream.write_all((head + &reply.body).as_bytes()).ok()?;
    std::thread::sleep(reply.lingers);
    stream.write_all(b"\n").ok()
}

fn read_request(stream: &TcpStream) -> Option<Request> {
    let mut lines = BufReader::new(stream)
        .lines()
        .map_while(Result::ok)
        .take_while(|line| !line.is_empty());
    let first = lines.next()?;
    let target = first.split(' ').nth(1)?;
    let (path, query) = target.split_once('?').unwrap_or((target, ""));
    let mut headers = BTreeMap::new();
    for line in lines {
        if let Some((name, value)) = line.split_once(": ") {
            headers.insert(name.to_lowercase(), value.to_owned());
        }
    }
    Some(Request {
        path: path.to_owned(),
        query: form_urlencoded::parse(query.as_bytes())
            .into_owned()
            .collect(),
        headers,
    })
}
