//! A scratch folder to run the binary in.

use std::io::{Seek, Write};
use std::path::PathBuf;
use std::process::{Command, Stdio};

use serde_json::Value;
use tempfile::TempDir;

pub struct Project(TempDir);

#[derive(Debug)]
pub struct Run {
    pub status: i32,
    pub stdout: String,
    pub stderr: String,
}

impl Project {
    pub fn new(files: &[(&str, &str)]) -> Self {
        let project = Self(TempDir::new().unwrap());
        files
            .iter()
            .for_each(|(name, text)| project.write(name, text));
        project
    }

    pub fn path(&self, name: &str) -> PathBuf {
        self.0.path().join(name)
    }

    pub fn write(&self, name: &str, content: impl AsRef<[u8]>) {
        std::fs::create_dir_all(self.path(name).parent().unwrap()).unwrap();
        std::fs::write(self.path(name), content).unwrap();
    }

    /// `moorline` with these arguments, which are split at spaces. It can reach no cluster.
    pub fn command(&self, arguments: &str) -> Command {
        let mut command = Command::new(env!("CARGO_BIN_EXE_moorline"));
        command
            .args(arguments.split_whitespace())
            .current_dir(self.0.path())
            .stdin(Stdio::null());
        command
            .env("KUBECONFIG", self.path("no-kubeconfig"))
            .env_remove("KUBERNETES_SERVICE_HOST");
        command.env_remove("NO_COLOR").env_remove("CLICOLOR_FORCE");
        command
    }

    pub fn run(&self, arguments: &str) -> Run {
        Run::of(&mut self.command(arguments))
    }

    pub fn pipe(&self, input: &str, arguments: &str) -> Run {
        let mut file = tempfile::tempfile().unwrap();
        file.write_all(input.as_bytes())
            .and_then(|()| file.rewind())
            .unwrap();
        Run::of(self.command(arguments).stdin(file))
    }
}

impl Run {
    pub fn of(command: &mut Command) -> Self {
        let output = command.output().unwrap();
        let text = |bytes| String::from_utf8(bytes).unwrap();
        let status = output.status.code().expect("a signal ended the program");
        Self {
            status,
            stdout: text(output.stdout),
            stderr: text(output.stderr),
        }
    }

    pub fn json(&self) -> Value {
        serde_json::from_str(&self.stdout).unwrap_or_else(|error| panic!("{error}: {self:?}"))
    }

    /// Each finding of a JSON report as `file:line rule name`.
    pub fn findings(&self) -> Vec<String> {
        let line = |finding: &Value| {
            let (rule, name) = (plain(&finding["rule"]), plain(&finding["object"]["name"]));
            format!("{} {rule} {name}", place(&finding["location"]))
        };
        self.json()["findings"]
            .as_array()
            .unwrap()
            .iter()
            .map(line)
            .collect()
    }

    /// Each error of a JSON report as `file:line message`.
    pub fn errors(&self) -> Vec<String> {
        let line = |error: &Value| {
            format!("{} {}", place(error), plain(&error["message"]))
                .trim()
                .to_owned()
        };
        self.json()["errors"]
            .as_array()
            .unwrap()
            .iter()
            .map(line)
            .collect()
    }
}

fn plain(value: &Value) -> &str {
    value.as_str().unwrap_or_default()
}

fn place(at: &Value) -> String {
    format!(
        "{}{}",
        plain(&at["file"]),
        at["line"]
            .as_u64()
            .map(|line| format!(":{line}"))
            .unwrap_or_default()
    )
}
