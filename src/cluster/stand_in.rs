//! A scripted API server on loopback, for faults and sizes that a real one cannot be made to show.

use std::collections::BTreeMap;
use std::io::{BufRead, BufReader, Write};
use std::net::{TcpListener, TcpStream};
use std::sync::Arc;

use serde_json::{Value, json};

pub struct Request {
    pub path: String,
    pub query: BTreeMap<String, String>,
    pub headers: BTreeMap<String, String>,
}

pub struct Reply {
    pub code: u16,
    /// Each line ends in CRLF.
    pub headers: String,
    pub body: String,
}

impl Reply {
    pub fn json(code: u16, body: &Value) -> Self {
        Self {
            code,
            headers: String::new(),
            body: body.to_string(),
        }
    }

    pub fn page(items: Vec<Value>, version: &str, next: &str) -> Self {
        Self::json(
            200,
            &json!({"metadata": {"resourceVersion": version, "continue": next}, "items": items}),
        )
    }

    /// The answer to a discovery request, for a cluster of these resources: group version, kind and plural.
    pub fn discovery(path: &str, resources: &[(&str, &str, &str)]) -> Option<Self> {
        if path == "/apis" {
            let group = |&(version, ..): &(&str, _, _)| {
                Some(
                    json!({"name": version.split_once('/')?.0, "versions": [{"groupVersion": version}]}),
                )
            };
            let mut groups: Vec<Value> = resources.iter().filter_map(group).collect();
            groups.dedup();
            return Some(Self::json(
                200,
                &json!({"kind": "APIGroupList", "groups": groups}),
            ));
        }
        let asked = path.strip_prefix("/apis/").or(path.strip_prefix("/api/"))?;
        let served = resources.iter().filter(|(version, ..)| *version == asked).map(|(_, kind, plural)| {
            json!({"name": plural, "kind": kind, "namespaced": *kind != "Node", "verbs": ["list", "watch"]})
        });
        let served: Vec<Value> = served.collect();
        (!served.is_empty()).then(|| Self::json(200, &json!({"resources": served})))
    }
}

/// Serves until the process ends, and returns a kubeconfig for it whose `user` entry is this.
pub fn start(user: &Value, answer: impl Fn(&Request) -> Reply + Send + Sync + 'static) -> String {
    let (listener, answer) = (TcpListener::bind("127.0.0.1:0").unwrap(), Arc::new(answer));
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
    let mut lines = BufReader::new(stream)
        .lines()
        .map_while(Result::ok)
        .take_while(|line| !line.is_empty());
    let first = lines.next()?;
    let target = first.split(' ').nth(1)?;
    let (path, query) = target.split_once('?').unwrap_or((target, ""));
    let header = |line: String| {
        line.split_once(": ")
            .map(|(name, value)| (name.to_lowercase(), value.to_owned()))
    };
    let query = form_urlencoded::parse(query.as_bytes())
        .into_owned()
        .collect();
    let Reply {
        code,
        headers,
        body,
    } = answer(&Request {
        path: path.to_owned(),
        query,
        headers: lines.filter_map(header).collect(),
    });
    let head = format!(
        "HTTP/1.1 {code} -\r\nconnection: close\r\ncontent-length: {}\r\n{headers}\r\n",
        body.len()
    );
    stream.write_all((head + &body).as_bytes()).ok()
}
