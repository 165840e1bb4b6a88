//! A rule that runs away with time or memory is an error in `check`, and a denial in `serve`.

use serde_json::{Value, json};

use crate::pipeline::FAULTS;
use crate::server::Server;
use crate::support::{Project, Run};

/// Each policy with its time limit, and the limit that stops it.
const RUNAWAYS: [(&str, &str, &str); 3] = [
    ("regex", "500ms", "the time limit"),
    ("sort", "500ms", "the time limit"),
    ("many-strings", "60s", "the memory limit of 256 MiB"),
];

fn config_map() -> Value {
    json!({"apiVersion": "v1", "kind": "ConfigMap", "metadata": {"name": "c", "namespace": "a"}})
}

#[test]
fn check_exits_with_the_limit() {
    let project = Project::new(&[("m.json", &config_map().to_string())]);
    for (policy, time, limit) in RUNAWAYS {
        let policy = format!("-p {FAULTS}/runaway/{policy}.rego --eval-timeout {time}");
        let run = Run::of(&mut project.command(&format!("check m.json --no-builtin {policy}")));
        assert_eq!(run.status, 2, "{run:?}");
        assert!(format!("{run:?}").contains(limit), "{run:?}");
    }
}

#[test]
fn the_webhook_does_not_admit() {
    let project = Project::new(&[]);
    for (policy, time, limit) in RUNAWAYS {
        let policy = format!("-p {FAULTS}/runaway/{policy}.rego --eval-timeout {time}");
        let server = Server::start(&mut project.command(&format!("serve --no-builtin {policy}")));
        let denial = server.create(&config_map()).denial.expect(&policy);
        assert!(denial.contains(limit), "{denial}");
    }
}

/// Each rule leaves 200 MB in the request's cache, which is within its own limit.
#[test]
fn the_webhook_limits_what_all_evaluations_hold() {
    let rules = r#"wide := sprintf("%1000000s", [input.kind])
        held := [concat("", [wide, ""]) | some _ in numbers.range(1, 200)]
        deny contains "never" if count(held) < 0"#;
    let project = Project::new(&[("m.json", &config_map().to_string())]);
    for name in ["a", "b", "c"] {
        project.write(
            &format!("p/{name}.rego"),
            format!("package {name}\n{rules}"),
        );
    }
    let flags = "--no-builtin -p p --eval-timeout 60s";
    let run = Run::of(&mut project.command(&format!("check m.json {flags}")));
    assert_eq!(run.status, 0, "{run:?}");

    let server = Server::start(&mut project.command(&format!("serve {flags}")));
    // The second request finds the memory of the first given back.
    for _ in 0..2 {
        let denial = server.create(&config_map()).denial.unwrap();
        let failures = denial.matches("joint memory limit of 512 MiB").count();
        assert_eq!(failures, 1, "{denial}");
    }
}
