//! What `opa check --capabilities`, Regal and editors need to know of the functions here.

use serde_json::{Value, json};

use super::builtins::{self, Builtin, Kinds};
use super::host::{HostFunction, Type};

const OPERATORS: [(&str, &str); 17] = [
    ("eq", "="),
    ("assign", ":="),
    ("equal", "=="),
    ("neq", "!="),
    ("lt", "<"),
    ("lte", "<="),
    ("gt", ">"),
    ("gte", ">="),
    ("plus", "+"),
    ("minus", "-"),
    ("mul", "*"),
    ("div", "/"),
    ("rem", "%"),
    ("and", "&"),
    ("or", "|"),
    ("internal.member_2", "in"),
    ("internal.member_3", "in"),
];

pub fn capabilities(host_functions: &[HostFunction]) -> Value {
    let any = declaration(Kinds::ANY);
    let function = |name: &str, arity: usize, result: Kinds| json!({"name": name, "decl": {"type": "function", "args": vec![&any; arity], "result": declaration(result)}});
    let mut all: Vec<_> = builtins::all()
        .filter(|builtin| builtin.refusal(true).is_none())
        .map(describe)
        .collect();
    all.extend(["eq", "assign"].map(|name| function(name, 2, Kinds::BOOLEAN)));
    all.extend(
        ["internal.member_2", "internal.member_3"]
            .into_iter()
            .filter_map(builtins::find)
            .map(describe),
    );
    all.push(function("internal.template_string", 1, Kinds::STRING));
    all.push(json!({"name": "print", "decl": {"type": "function", "variadic": any}}));
    all.push(json!({"name": "internal.print", "decl": {"type": "function", "args": [any]}}));
    all.extend(host_functions.iter().map(describe_host_function));
    for builtin in &mut all {
        if let Some((_, infix)) = OPERATORS.iter().find(|(name, _)| builtin["name"] == *name) {
            builtin["infix"] = json!(infix);
        }
    }
    all.sort_by_key(|builtin| builtin["name"].as_str().map(str::to_owned));
    json!({"builtins": all, "features": ["keywords_in_refs", "rego_v1", "template_strings"], "allow_net": []})
}

fn describe(builtin: &Builtin) -> Value {
    let args: Vec<_> = builtin.params().iter().copied().map(declaration).collect();
    let decl = json!({"type": "function", "args": args, "result": declaration(builtin.result())});
    let mut described = json!({"name": builtin.name, "decl": decl});
    if builtin.name == "walk" {
        described["relation"] = json!(true);
    }
    described
}

fn describe_host_function(function: &HostFunction) -> Value {
    let args: Vec<_> = function.parameters.iter().map(host_type).collect();
    let decl = json!({"type": "function", "args": args, "result": host_type(&function.result)});
    json!({"name": function.name, "decl": decl})
}

fn host_type(declared: &Type) -> Value {
    declaration(match declared {
        Type::Any => Kinds::ANY,
        Type::Boolean => Kinds::BOOLEAN,
        Type::Number => Kinds::NUMBER,
        Type::String => Kinds::STRING,
        Type::Array => Kinds::ARRAY,
        Type::Object => Kinds::OBJECT,
        Type::Set => Kinds::SET,
    })
}

fn declaration(kinds: Kinds) -> Value {
    let any = json!({"type": "any"});
    let mut each: Vec<_> = (kinds.names())
        .map(|name| match name {
            "array" => json!({"type": name, "dynamic": any}),
            "set" => json!({"type": name, "of": any}),
            "object" => json!({"type": name, "dynamic": {"key": any, "value": any}}),
            _ => json!({"type": name}),
        })
        .collect();
    match each.len() {
        _ if kinds == Kinds::ANY => any,
        1 => each.remove(0),
        _ => json!({"type": "any", "of": each}),
    }
}
