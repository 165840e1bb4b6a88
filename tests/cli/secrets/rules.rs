//! Rules that quote a Secret in every way that a rule can say anything.

use crate::support::Project;

/// `quotes` holds each value of the input and of the old object, as rules commonly write them.
const LIBRARY: &str = r#"package quoting

objects contains input
objects contains data.moorline.lib.request.oldObject

stored contains value if {
	some object in objects
	walk(object, [path, value])
	is_string(value)
	some step in path
	step in {"data", "stringData", "literals"}
}

plain contains value if some value in stored

plain contains base64.decode(value) if {
	some value in stored
	base64.is_valid(value)
}

plain contains login.password if {
	some value in stored
	base64.is_valid(value)
	json.is_valid(base64.decode(value))
	some login in json.unmarshal(base64.decode(value)).auths
}

quotes contains sprintf(verb, [value]) if {
	some verb in ["%s", "got %q!"]
	some value in plain
}

quotes contains sprintf("%v", [value]) if some value in (objects | {plain})
quotes contains json.marshal(value) if some value in (objects | {plain})
quotes contains yaml.marshal(value) if some value in (objects | {plain})
quotes contains sprintf("%q", [json.marshal(value)]) if some value in objects
quotes contains trim_space(value) if some value in plain
"#;

/// The body of each rule. They are separate packages, so that one that fails hides no other.
const RULES: [&str; 10] = [
    "deny contains quote if some quote in quotes",
    "warn contains quote if some quote in quotes",
    r#"deny contains {
        "msg": "fields", "key": quote, "help": quote, "path": ["data", quote],
        "details": {quote: [quote]}, "_loc": {"file": quote, "line": 1},
    } if some quote in plain"#,
    r#"deny contains {
        "msg": "choices", "path": ["stringData", "p"],
        "choices": [{"title": quote, "fix": [{"op": "set", "path": ["a"], "value": quote}]}],
    } if some quote in plain"#,
    r#"deny contains {"msg": "fixes", "fix": [edit]} if {
        some quote in plain
        some edit in [
            {"op": "append", "path": ["list"], "value": {"copy": quote}},
            {"op": "set", "path": ["metadata", quote], "value": 1},
            {"op": "rename", "path": ["data", "p"], "value": quote},
            {"op": "append", "path": ["data", "p"], "value": "not to a list"},
        ]
    }"#,
    r#"deny contains {"msg": "bad fix", "fix": [{"op": quote}]} if some quote in plain"#,
    r#"deny contains result if some result in {{"no message": quote} | some quote in plain}"#,
    r#"one := quote if some quote in quotes
    deny contains "conflict" if one"#,
    r#"deny contains "builtin" if {
        some quote in plain
        time.parse_duration_ns(quote) > to_number(quote)
    }"#,
    r#"deny contains "never" if {
        some quote in quotes
        print("saw", quote, input)
        false
    }"#,
];

const COMBINED: &str = r#"# METADATA
# custom: {combined: true}
package combined

deny contains sprintf("%v", [item]) if some item in input
"#;

const GATEKEEPER: &str = r#"apiVersion: templates.gatekeeper.sh/v1
kind: ConstraintTemplate
metadata: {name: quote}
spec:
  crd: {spec: {names: {kind: Quote}}}
  targets:
  - target: admission.k8s.gatekeeper.sh
    rego: |
      package quote
      violation[{"msg": sprintf("%v", [input.review]), "details": input.review}] { true }
---
apiVersion: constraints.gatekeeper.sh/v1beta1
kind: Quote
metadata: {name: constraint}
"#;

/// A project with the rules in `policy`, but for the one in `combined` that takes all objects.
pub fn project() -> Project {
    let project = Project::new(&[
        ("policy/quoting.rego", LIBRARY),
        ("policy/gatekeeper.yaml", GATEKEEPER),
        ("combined/combined.rego", COMBINED),
    ]);
    for (number, body) in RULES.iter().enumerate() {
        let imports = "import data.quoting.plain\nimport data.quoting.quotes";
        let text = format!("package r{number}\n{imports}\n{body}\n");
        project.write(&format!("policy/r{number}.rego"), text);
    }
    project
}
