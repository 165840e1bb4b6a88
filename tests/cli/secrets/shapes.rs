//! Random Secrets whose values hold a marker, and the ways that people write them in files.

use data_encoding::BASE64;
use fastrand::Rng;
use serde_json::{Value, json};

pub const MARKER: &str = "hunter2pass";

/// A DaemonSet with a finding and a fix, on one line.
pub const AGENT_JSON: &str = concat!(
    r#"{"apiVersion": "apps/v1", "kind": "DaemonSet", "metadata": {"name": "a"}, "spec": "#,
    r#"{"template": {"spec": {"priorityClassName": "system-node-critical", "#,
    r#""containers": [{"name": "a", "image": "a"}]}}}}"#
);

/// What stands around the marker in a value. Most of these are escaped in some notation.
const FILLERS: [&str; 16] = [
    "",
    "a",
    " ",
    "\n",
    "\r\n",
    "\t",
    "\"",
    "'",
    "\\",
    "<&>",
    "é",
    "\u{1}",
    "\u{200b}",
    ": #",
    "😀",
    " words that make a line long enough for a writer of YAML to think of folding it at a space ",
];

/// The first line that holds the marker, as it is or anywhere in base64.
pub fn marker_in(text: &str) -> Option<String> {
    let mut spellings = vec![MARKER.to_owned()];
    for offset in 0..3 {
        let whole_groups = (MARKER.len() - offset) / 3 * 3;
        spellings.push(BASE64.encode(&MARKER.as_bytes()[offset..offset + whole_groups]));
    }
    let line = text
        .lines()
        .find(|line| spellings.iter().any(|spelling| line.contains(spelling)));
    line.map(str::to_owned)
}

pub struct Shapes(Rng);

impl Shapes {
    pub fn new(seed: u64) -> Self {
        Self(Rng::with_seed(seed))
    }

    fn filler(&mut self) -> String {
        let pieces = 0..self.0.usize(..4);
        pieces.map(|_| self.0.choice(FILLERS).unwrap()).collect()
    }

    /// Text, or a file of JSON such as a registry's login.
    fn value(&mut self) -> String {
        let text = format!("{}{MARKER}{}", self.filler(), self.filler());
        match self.0.u8(..6) {
            0 => json!({"auths": {"example.com": {"password": text}}}).to_string(),
            _ => text,
        }
    }

    /// A Secret that the API server would take.
    pub fn secret(&mut self, name: &str) -> Value {
        let mut secret = json!({"apiVersion": "v1", "kind": "Secret", "metadata": {"name": name}});
        let mut bytes = self.value().into_bytes();
        match self.0.u8(..4) {
            0 => bytes.insert(0, 0xff),
            1 => secret["stringData"] = json!({"q": self.value()}),
            2 => {
                let old = json!({"kind": "Secret", "stringData": {"p": self.value()}});
                let key = "kubectl.kubernetes.io/last-applied-configuration";
                secret["metadata"]["annotations"] = json!({key: format!("{old}\n")});
            }
            _ => {}
        }
        secret["data"] = json!({"p": BASE64.encode(&bytes)});
        secret
    }

    /// Also a Secret with a common slip, and an object that holds one or makes one.
    fn object(&mut self, name: &str) -> Value {
        let mut object = self.secret(name);
        let value = self.value();
        match self.0.u8(..12) {
            0 => object["data"] = json!({"p": value}),
            1 => object["stringData"] = json!([{"p": value}]),
            2 => object["stringData"] = json!({"p": {"nested": value}}),
            3 => object["stringData"] = json!(value),
            4 => {
                let spec = json!({"manifests": [object]});
                object = json!({"apiVersion": "example.com/v1", "kind": "Work", "spec": spec});
            }
            5 => {
                object = json!({
                    "apiVersion": "kustomize.config.k8s.io/v1beta1",
                    "kind": "Kustomization",
                    "secretGenerator": [{"name": name, "literals": [format!("p={value}")]}],
                });
            }
            _ => {}
        }
        object
    }

    /// The text of a file with such an object in it, most often beside a DaemonSet.
    pub fn file(&mut self, name: &str) -> String {
        let object = self.object(name);
        let block = self.block(&object);
        let value = json!(self.value());
        let text = match self.0.u8(..10) {
            0 => format!("{AGENT_JSON}{object}"),
            1 => format!("{object:#}\n{AGENT_JSON}\n"),
            2 => format!("{block}---\n{AGENT_JSON}\n"),
            3 => format!("---\n{AGENT_JSON}\n--- {object}\n"),
            4 => format!("{{apiVersion: v1, kind: List, items: [{AGENT_JSON}, {object}]}}"),
            5 => format!(
                "{{apiVersion: v1, kind: SecretList, items: [{{stringData: {{p: {value}}}}}]}}"
            ),
            6 => format!(
                "apiVersion: v1\nkind: Template\nparameters: [{{name: P, value: {value}}}]\n\
                 objects:\n- {AGENT_JSON}\n\
                 - {{apiVersion: v1, kind: Secret, stringData: {{p: '${{P}}'}}}}\n"
            ),
            7 => format!(
                "apiVersion: v1\nkind: List\nshared: &shared {{p: {value}}}\nitems:\n\
                 - {AGENT_JSON}\n- {{apiVersion: v1, kind: Secret, stringData: {{<<: *shared}}}}\n"
            ),
            8 => format!("---\n{AGENT_JSON}\n---\n{block}stringData: {{p: *{MARKER}\n"),
            _ => format!("---\n{AGENT_JSON}\n---\n{block}"),
        };
        match self.0.u8(..6) {
            0 => text.replace('\n', "\r\n"),
            1 => format!("\u{feff}{text}"),
            _ => text,
        }
    }

    /// YAML with the fields in any order, each on the line of its key or on the next.
    fn block(&mut self, object: &Value) -> String {
        let mut fields = Vec::from_iter(object.as_object().unwrap());
        self.0.shuffle(&mut fields);
        let mut text = String::new();
        for (key, value) in fields {
            let gap = if self.0.bool() { " " } else { "\n  " };
            text += &format!("{key}:{gap}{value}\n");
        }
        text
    }
}
