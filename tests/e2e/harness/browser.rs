//! Headless Chromium, driven through the DevTools protocol on a pipe.

use std::io::{BufRead, BufReader, Read, Write};
use std::os::unix::fs::MetadataExt;
use std::path::Path;
use std::process::{Child, ChildStdout, Command, Stdio};

use serde_json::{Value, json};
use tempfile::TempDir;

const FLAGS: &str = "--headless --remote-debugging-pipe --disable-gpu --disable-dev-shm-usage \
    --disable-quic --no-first-run --disable-background-networking --disable-component-update \
    --disable-sync";

pub struct Browser {
    child: Child,
    answers: BufReader<ChildStdout>,
    session: Option<Value>,
    calls: u64,
    /// Exceptions, refusals by the page's security policy, and requests beyond the page itself.
    pub complaints: Vec<String>,
    _profile: TempDir,
}

impl Browser {
    pub fn open(page: &Path) -> Self {
        let profile = TempDir::new().unwrap();
        let mut command = Command::new("sh");
        // Chromium reads descriptor 3 and writes 4.
        command.args([
            "-c",
            r#"exec "$@" 3<&0 4>&1 </dev/null >/dev/null 2>&1"#,
            "sh",
        ]);
        command
            .arg(crate::tool("chromium").get_program())
            .args(FLAGS.split_whitespace());
        command.arg(format!("--user-data-dir={}", profile.path().display()));
        // It will not start as root otherwise.
        command.args((profile.path().metadata().unwrap().uid() == 0).then_some("--no-sandbox"));
        let mut child = command
            .stdin(Stdio::piped())
            .stdout(Stdio::piped())
            .spawn()
            .unwrap();
        let answers = BufReader::new(child.stdout.take().unwrap());
        let mut browser = Self {
            child,
            answers,
            session: None,
            calls: 0,
            complaints: vec![],
            _profile: profile,
        };
        let target =
            browser.call("Target.createTarget", json!({"url": "about:blank"}))["targetId"].take();
        let mut attached = browser.call(
            "Target.attachToTarget",
            json!({"targetId": target, "flatten": true}),
        );
        browser.session = Some(attached["sessionId"].take());
        for domain in ["Runtime", "Log", "Network", "Page"] {
            browser.call(&format!("{domain}.enable"), json!({}));
        }
        browser.call(
            "Page.navigate",
            json!({"url": format!("file://{}", page.display())}),
        );
        let is_loaded = "location.protocol == 'file:' && document.readyState == 'complete'";
        super::eventually("the page has loaded", || {
            browser.evaluate(is_loaded) == true
        });
        browser
    }

    /// The visible text of each element that matches.
    pub fn texts(&mut self, selector: &str) -> Vec<String> {
        let all = format!("[...document.querySelectorAll({})]", json!(selector));
        let texts = self.evaluate(&format!(
            "{all}.filter(it => it.checkVisibility()).map(it => it.innerText)"
        ));
        serde_json::from_value(texts).unwrap()
    }

    pub fn click(&mut self, selector: &str) {
        self.evaluate(&format!(
            "document.querySelector({}).click()",
            json!(selector)
        ));
    }

    /// Types into a field, or picks an option.
    pub fn fill(&mut self, selector: &str, value: &str) {
        let field = format!(
            "Object.assign(document.querySelector({}), {})",
            json!(selector),
            json!({"value": value})
        );
        self.evaluate(&format!("{field}.dispatchEvent(new Event('input'))"));
    }

    pub fn evaluate(&mut self, expression: &str) -> Value {
        let mut answer = self.call(
            "Runtime.evaluate",
            json!({"expression": expression, "returnByValue": true}),
        );
        assert!(
            answer["exceptionDetails"].is_null(),
            "{expression}: {answer}"
        );
        answer["result"]["value"].take()
    }

    fn call(&mut self, method: &str, params: Value) -> Value {
        self.calls += 1;
        let mut call = json!({"id": self.calls, "method": method, "params": params});
        if let Some(session) = &self.session {
            call["sessionId"] = session.clone();
        }
        write!(self.child.stdin.as_ref().unwrap(), "{call}\0").unwrap();
        loop {
            let bytes = self
                .answers
                .by_ref()
                .split(0)
                .next()
                .expect("Chromium has ended")
                .unwrap();
            let mut message: Value = serde_json::from_slice(&bytes).unwrap();
            match message["method"].as_str() {
                Some("Page.javascriptDialogOpening") => panic!("{message}"),
                Some("Network.requestWillBeSent") if message["params"]["type"] == "Document" => {}
                Some(
                    "Network.requestWillBeSent" | "Runtime.exceptionThrown" | "Log.entryAdded",
                ) => {
                    self.complaints.push(message.to_string());
                }
                None if message["id"] == self.calls => {
                    assert!(message["error"].is_null(), "{call}: {message}");
                    return message["result"].take();
                }
                _ => {}
            }
        }
    }
}

impl Drop for Browser {
    /// Chromium shuts down, with all its processes, when the pipe closes.
    fn drop(&mut self) {
        drop(self.child.stdin.take());
        self.child.wait().ok();
    }
}
