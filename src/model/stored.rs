//! Values in a binary format, for `#[serde(with)]`. Unlike JSON, it keeps sets, keys that are no
//! strings, and what is undefined.

use serde::de::Error;
use serde::{Deserialize, Deserializer, Serialize, Serializer};

use super::value::{array, object, set};
use super::{Fields, Value};

#[derive(Serialize, Deserialize)]
enum Stored {
    Undefined,
    Null,
    Bool(bool),
    Integer(i64),
    /// As JSON, which has numbers of any size.
    Number(String),
    String(std::sync::Arc<str>),
    Array(Vec<Item>),
    Set(Vec<Item>),
    Object(Vec<(Item, Item)>),
}

#[derive(Serialize, Deserialize)]
struct Item(#[serde(with = "self")] Value);

pub fn serialize<S: Serializer>(value: &Value, serializer: S) -> Result<S::Ok, S::Error> {
    let members = || value.members().cloned().map(Item).collect();
    let stored = match value {
        Value::Undefined => Stored::Undefined,
        Value::Null => Stored::Null,
        Value::Bool(truth) => Stored::Bool(*truth),
        Value::Number(_) => {
            let json = value.to_string();
            json.parse().map_or(Stored::Number(json), Stored::Integer)
        }
        Value::String(text) => Stored::String(text.clone()),
        Value::Array(_) => Stored::Array(members()),
        Value::Set(_) => Stored::Set(members()),
        Value::Object(fields) => {
            let fields = fields.iter();
            let fields = fields.map(|(key, value)| (Item(key.clone()), Item(value.clone())));
            Stored::Object(fields.collect())
        }
    };
    stored.serialize(serializer)
}

pub fn deserialize<'de, D: Deserializer<'de>>(deserializer: D) -> Result<Value, D::Error> {
    Ok(match Stored::deserialize(deserializer)? {
        Stored::Undefined => Value::Undefined,
        Stored::Null => Value::Null,
        Stored::Bool(truth) => truth.into(),
        Stored::Integer(integer) => integer.into(),
        Stored::Number(json) => Value::from_json_str(&json).map_err(D::Error::custom)?,
        Stored::String(text) => Value::String(text),
        Stored::Array(items) => array(items.into_iter().map(|item| item.0)),
        Stored::Set(items) => set(items.into_iter().map(|item| item.0)),
        Stored::Object(fields) => object(fields.into_iter().map(|(key, value)| (key.0, value.0))),
    })
}

/// The same for a `Vec<Value>`.
pub mod list {
    use super::*;

    pub fn serialize<S: Serializer>(values: &[Value], serializer: S) -> Result<S::Ok, S::Error> {
        serializer.collect_seq(values.iter().cloned().map(Item))
    }

    pub fn deserialize<'de, D: Deserializer<'de>>(deserializer: D) -> Result<Vec<Value>, D::Error> {
        let items = Vec::<Item>::deserialize(deserializer)?;
        Ok(items.into_iter().map(|item| item.0).collect())
    }
}

#[test]
fn a_value_comes_back_as_it_was() {
    let numbers = r#"[0, -1, 0.25, 1e300, 18446744073709551615]"#;
    let value = object([
        (
            Value::from("numbers"),
            Value::from_json_str(numbers).unwrap(),
        ),
        (Value::from(1), set([Value::Null, true.into(), "é".into()])),
        (Value::new_array(), Value::new_object()),
    ]);
    for value in [value, Value::Undefined] {
        let bytes = postcard::to_allocvec(&Item(value.clone())).unwrap();
        assert_eq!(postcard::from_bytes::<Item>(&bytes).unwrap().0, value);
    }
}
