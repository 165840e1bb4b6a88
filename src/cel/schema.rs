//! What a definition's schema makes of a value: its type, and the value as rules see it.

use data_encoding::BASE64;

use super::library;
use super::stop::{Answer, error};
use super::types::Type;
use super::value::Val;
use crate::model::value::object;
use crate::model::{Fields, Value};

const RESERVED: &str = "as break const continue else false for function if import in let loop \
                        namespace null package return true var void while";

/// The schema of a whole resource, with the fields that rules can always read.
pub fn with_object_meta(schema: &Value) -> Value {
    let string = object([("type", "string".into())]);
    let names = object([("name", string.clone()), ("generateName", string.clone())]);
    let metadata = object([("type", "object".into()), ("properties", names)]);
    let always = [
        ("apiVersion", string.clone()),
        ("kind", string),
        ("metadata", metadata),
    ];
    let declared = schema.field("properties").entries();
    let properties = declared
        .map(|(name, field)| (name, field.clone()))
        .chain(always);
    object([
        ("type", "object".into()),
        ("properties", object(properties)),
    ])
}

fn completed(schema: &Value) -> Value {
    if schema.field("x-kubernetes-embedded-resource").is_true() {
        return with_object_meta(schema);
    }
    schema.clone()
}

/// The names by which an expression selects a property.
fn spellings(name: &str) -> Vec<String> {
    if RESERVED.split(' ').any(|word| word == name) {
        return vec![format!("__{name}__"), name.to_owned()];
    }
    let escaped = name
        .replace("__", "__underscores__")
        .replace('.', "__dot__")
        .replace('-', "__dash__")
        .replace('/', "__slash__");
    vec![escaped]
}

/// None where the schema gives no type, so that rules cannot read the value.
pub fn type_of(schema: &Value) -> Option<Type> {
    if schema.field("x-kubernetes-int-or-string").is_true() {
        return Some(Type::Dyn);
    }
    let schema = completed(schema);
    let values = schema.field("additionalProperties");
    Some(
        match (schema.field("type").str(), schema.field("format").str()) {
            ("array", _) => Type::list(type_of(schema.field("items"))?),
            ("object", _) if values.is_object() => Type::map(Type::STRING, type_of(values)?),
            ("object", _) => {
                let mut fields = Vec::new();
                for (name, field) in schema.field("properties").entries() {
                    if let Some(field) = type_of(field) {
                        fields.extend(spellings(name).into_iter().map(|it| (it, field.clone())));
                    }
                }
                Type::object(fields)
            }
            ("string", "byte") => Type::named("bytes"),
            ("string", "duration") => Type::named("duration"),
            ("string", "date" | "date-time") => Type::named("timestamp"),
            ("string", _) => Type::STRING,
            ("boolean", _) => Type::BOOL,
            ("integer", _) => Type::INT,
            ("number", _) => Type::named("double"),
            _ => return None,
        },
    )
}

pub fn typed(value: &Value, schema: &Value) -> Val {
    let schema = completed(schema);
    match (value, schema.field("type").str()) {
        (Value::Object(_), "object") => typed_object(value, &schema),
        (Value::Array(_), "array") => {
            let items = value.members().map(|it| typed(it, schema.field("items")));
            let list_type = schema.field("x-kubernetes-list-type").str();
            Val::list_of_kind(items.collect(), matches!(list_type, "set" | "map"))
        }
        (Value::String(text), "string") => {
            let value = formatted(text, schema.field("format").str());
            value.unwrap_or(Val::Unknown("the reading of a string in an unusual format"))
        }
        (Value::Number(_), "number") => match Val::from(value) {
            Val::Int(whole) => Val::Double(whole as f64),
            double => double,
        },
        _ => value.into(),
    }
}

/// A property that is null counts as absent, and an entry of a map does not.
fn typed_object(value: &Value, schema: &Value) -> Val {
    let values = schema.field("additionalProperties");
    if values.is_object() {
        return Val::object(value.entries().map(|(key, it)| (key, typed(it, values))));
    }
    let mut fields = Vec::new();
    for (name, field) in value.entries().filter(|(_, field)| !field.is_absent()) {
        let field = typed(field, schema.at(&["properties", name]));
        let names = spellings(name).into_iter();
        fields.extend(names.map(|name| (name.as_str().into(), field.clone())));
    }
    Val::map(fields.into_iter().collect())
}

fn formatted(text: &str, format: &str) -> Answer<Val> {
    match format {
        "byte" if !text.contains(['+', '/']) => {
            let bytes = BASE64.decode(text.as_bytes());
            Ok(Val::Bytes(bytes.map_err(|_| error("not base64"))?.into()))
        }
        "byte" => Err(error("base64 has two alphabets")),
        "duration" => library::parse_duration(text),
        "date" => library::parse_timestamp(&format!("{text}T00:00:00Z")),
        "date-time" => library::parse_timestamp(text),
        _ => Ok(text.into()),
    }
}
