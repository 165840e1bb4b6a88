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

const IS_SHOWN_WHOLE: &str = "element => {
    scrollBy(0, element.getBoundingClientRect().top - 100);
    const { left, right, top, bottom } = element.getBoundingClientRect();
    const ends = [left + 2, right - 2].map(x => document.elementFromPoint(x, (top + bottom) / 2));
    return ends.every(end => element.contains(end))
        && element.scrollWidth <= element.clientWidth + 2
        && element.scrollHeight <= element.clientHeight + 2;
}";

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
        browser.resize(1280);
        browser.load(&format!("file://{}", page.display()));
        browser
    }

    /// Loads an address afresh, as someone does who was sent the link.
    pub fn load(&mut self, address: &str) {
        for url in ["about:blank", address] {
            self.call("Page.navigate", json!({"url": url}));
            self.wait_for(url);
        }
    }

    pub fn address(&mut self) -> String {
        self.evaluate("location.href").as_str().unwrap().to_owned()
    }

    /// Presses the Back button.
    pub fn back(&mut self) {
        let history = self.call("Page.getNavigationHistory", json!({}));
        let previous = history["currentIndex"].as_u64().unwrap() as usize - 1;
        let entry = &history["entries"][previous];
        self.call(
            "Page.navigateToHistoryEntry",
            json!({"entryId": entry["id"]}),
        );
        self.wait_for(entry["url"].as_str().unwrap());
    }

    pub fn resize(&mut self, width: u32) {
        let size = json!({"width": width, "height": 800, "deviceScaleFactor": 1, "mobile": false});
        self.call("Emulation.setDeviceMetricsOverride", size);
        self.settle();
    }

    /// Whether there are elements that match, and a user sees all of each without scrolling
    /// sideways: nothing cuts it off or lies over it.
    pub fn shows_whole(&mut self, selector: &str) -> bool {
        let all = format!("[...document.querySelectorAll({})]", json!(selector));
        let script = format!("{all}.length > 0 && {all}.every({IS_SHOWN_WHOLE})");
        self.evaluate(&script) == true
    }

    /// Presses Enter on an element, as one does who has come to it with the Tab key.
    pub fn press_enter(&mut self, selector: &str) {
        self.evaluate(&format!("{}.focus()", first(selector)));
        for kind in ["keyDown", "keyUp"] {
            let key =
                json!({"type": kind, "key": "Enter", "text": "\r", "windowsVirtualKeyCode": 13});
            self.call("Input.dispatchKeyEvent", key);
        }
        self.settle();
    }

    pub fn has_focus(&mut self, selector: &str) -> bool {
        self.evaluate(&format!("document.activeElement == {}", first(selector))) == true
    }

    /// What a field holds, or the option that is picked.
    pub fn value(&mut self, selector: &str) -> Value {
        self.evaluate(&format!("{}.value", first(selector)))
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
        self.evaluate(&format!("{}.click()", first(selector)));
        self.settle();
    }

    /// Types into a field, or picks an option.
    pub fn fill(&mut self, selector: &str, value: &str) {
        let value = json!({"value": value});
        let field = format!("Object.assign({}, {value})", first(selector));
        self.evaluate(&format!("{field}.dispatchEvent(new Event('input'))"));
    }

    pub fn evaluate(&mut self, expression: &str) -> Value {
        let mut answer = self.call(
            "Runtime.evaluate",
            json!({"expression": expression, "returnByValue": true, "awaitPromise": true}),
        );
        assert!(
            answer["exceptionDetails"].is_null(),
            "{expression}: {answer}"
        );
        answer["result"]["value"].take()
    }

    fn wait_for(&mut self, address: &str) {
        let address = json!(address);
        let is_loaded = format!("location.href == {address} && document.readyState == 'complete'");
        super::eventually("the page has loaded", || self.evaluate(&is_loaded) == true);
        self.settle();
    }

    /// Lets the page react, and draw the result.
    fn settle(&mut self) {
        for _ in 0..3 {
            self.evaluate("new Promise(requestAnimationFrame)");
        }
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

/// The script that gives the first element that matches.
fn first(selector: &str) -> String {
    format!("document.querySelector({})", json!(selector))
}

impl Drop for Browser {
    /// Chromium shuts down, with all its processes, when the pipe closes.
    fn drop(&mut self) {
        drop(self.child.stdin.take());
        self.child.wait().ok();
    }
}
