//! What `opa check --capabilities`, Regal and editors need to know of the functions here.

use serde_json::{Value, json};

use super::builtins::{self, Builtin, TypeSet};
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

/// The document that `opa check --capabilities` reads.
pub fn capabilities(host_functions: &[HostFunction]) -> Value {
    let mut all: Vec<_> = builtins::all()
        .filter(|builtin| builtin.refusal(true).is_none())
        .map(describe_builtin)
        .collect();
    all.extend(syntax_functions());
    all.extend(host_functions.iter().map(describe_host_function));
    for function in &mut all {
        if let Some((_, infix)) = OPERATORS.iter().find(|(name, _)| function["name"] == *name) {
            function["infix"] = json!(infix);
        }
    }
    all.sort_by_key(|function| function["name"].as_str().map(str::to_owned));
    json!({
        "builtins": all,
        "features": ["keywords_in_refs", "rego_v1", "template_strings"],
        "allow_net": [],
    })
}

/// The functions that OPA's compiler makes of operators, template strings and `print`.
fn syntax_functions() -> Vec<Value> {
    const ANY: TypeSet = TypeSet::ANY;
    let any = declaration(ANY);
    vec![
        describe("eq", &[ANY, ANY], TypeSet::BOOLEAN),
        describe("assign", &[ANY, ANY], TypeSet::BOOLEAN),
        describe("internal.member_2", &[ANY, ANY], TypeSet::BOOLEAN),
        describe("internal.member_3", &[ANY, ANY, ANY], TypeSet::BOOLEAN),
        describe("internal.template_string", &[ANY], TypeSet::STRING),
        json!({"name": "print", "decl": {"type": "function", "variadic": any}}),
        json!({"name": "internal.print", "decl": {"type": "function", "args": [any]}}),
    ]
}

fn describe(name: &str, params: &[TypeSet], result: TypeSet) -> Value {
    let args: Vec<_> = params.iter().copied().map(declaration).collect();
    let decl = json!({"type": "function", "args": args, "result": declaration(result)});
    json!({"name": name, "decl": decl})
}

fn describe_builtin(builtin: &Builtin) -> Value {
    let mut described = describe(builtin.name, builtin.params(), builtin.result());
    if builtin.name == "walk" {
        described["relation"] = json!(true);
    }
    described
}

fn describe_host_function(function: &HostFunction) -> Value {
    let params: Vec<_> = function.parameters.iter().map(type_set).collect();
    describe(function.name, &params, type_set(&function.result))
}

fn type_set(declared: &Type) -> TypeSet {
    match declared {
        Type::Any => TypeSet::ANY,
        Type::Boolean => TypeSet::BOOLEAN,
        Type::Number => TypeSet::NUMBER,
        Type::String => TypeSet::STRING,
        Type::Array => TypeSet::ARRAY,
        Type::Object => TypeSet::OBJECT,
    }
}

fn declaration(types: TypeSet) -> Value {
    let any = json!({"type": "any"});
    let mut each: Vec<_> = types
        .names()
        .map(|name| match name {
            "array" => json!({"type": name, "dynamic": any}),
            "set" => json!({"type": name, "of": any}),
            "object" => json!({"type": name, "dynamic": {"key": any, "value": any}}),
            _ => json!({"type": name}),
        })
        .collect();
    match each.len() {
        _ if types == TypeSet::ANY => any,
        1 => each.remove(0),
        _ => json!({"type": "any", "of": each}),
    }
}
