//! The same policies and manifests, given to conftest and to Moorline.

use std::process::Command;

use serde_json::{Value, json};

use crate::harness::moorline;
use crate::support::Run;
use crate::tool;

fn report(mut command: Command, arguments: &str) -> Value {
    command
        .current_dir(concat!(env!("CARGO_MANIFEST_DIR"), "/testdata/conftest"))
        .args(arguments.split(' '));
    let run = Run::of(command.args(["-p", "policy", "-d", "data", "-o", "json", "manifests"]));
    assert_eq!(run.status, 1, "{run:?}");
    run.json()
}

fn items(list: &Value) -> impl Iterator<Item = &Value> {
    list.as_array().into_iter().flatten()
}

fn line(severity: &str, message: &Value, metadata: &Value) -> String {
    let mut metadata = metadata.as_object().cloned().unwrap_or_default();
    metadata.remove("query");
    json!([severity, message, metadata]).to_string()
}

#[test]
fn gives_the_messages_of_conftest() {
    let mut theirs = Vec::new();
    // conftest needs one run for the packages that take one object, and another for those that
    // take all.
    for arguments in ["test -n main -n team.scalars", "test -n together --combine"] {
        for file in items(&report(tool("conftest"), arguments)) {
            for (key, severity) in [("failures", "error"), ("warnings", "warning")] {
                theirs.extend(
                    items(&file[key])
                        .map(|result| line(severity, &result["msg"], &result["metadata"])),
                );
            }
        }
    }
    let mut ours: Vec<String> = items(&report(moorline(), "check --no-builtin")["findings"])
        .map(|finding| {
            line(
                finding["severity"].as_str().unwrap(),
                &finding["message"],
                &finding["metadata"],
            )
        })
        .collect();
    theirs.sort();
    ours.sort();
    assert_eq!((ours.len(), &ours), (6, &theirs));
}
