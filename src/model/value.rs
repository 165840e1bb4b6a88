//! Objects are held as the interpreter's own values, so judging one copies nothing.

use serde::ser::{Serialize, SerializeMap, Serializer};

pub use regorus::Value;
pub use regorus::value::{Object, Set};

use super::{FieldPath, Step};

static UNDEFINED: Value = Value::Undefined;

/// Up to this many keys, a scan is cheaper than allocating a key to search with.
const SCANNED_KEYS: usize = 24;

/// Forgiving access: a missing or mistyped field reads as empty.
pub trait Fields {
    fn field(&self, key: &str) -> &Value;
    fn at(&self, keys: &[&str]) -> &Value;
    fn follow(&self, path: &FieldPath) -> &Value;
    fn text(&self) -> Option<&str>;
    fn str(&self) -> &str;
    fn items(&self) -> &[Value];
    /// The members of an array or a set.
    fn members(&self) -> impl Iterator<Item = &Value>;
    fn entries(&self) -> impl Iterator<Item = (&str, &Value)>;
    fn is_absent(&self) -> bool;
    fn is_true(&self) -> bool;
    fn is_object(&self) -> bool;
    /// A scalar as the user spelt it; null reads as the empty string, as it does for the API
    /// server.
    fn spelling(&self) -> String;
}

impl Fields for Value {
    fn field(&self, key: &str) -> &Value {
        match self {
            Value::Object(fields) if fields.len() <= SCANNED_KEYS => fields
                .iter()
                .find(|(name, _)| name.text() == Some(key))
                .map_or(&UNDEFINED, |(_, value)| value),
            Value::Object(fields) => fields.get(&key.into()).unwrap_or(&UNDEFINED),
            _ => &UNDEFINED,
        }
    }

    fn at(&self, keys: &[&str]) -> &Value {
        keys.iter().fold(self, |value, key| value.field(key))
    }

    fn follow(&self, path: &FieldPath) -> &Value {
        path.0.iter().fold(self, |value, step| match step {
            Step::Key(key) => value.field(key),
            Step::Index(index) => value.items().get(*index).unwrap_or(&UNDEFINED),
        })
    }

    fn text(&self) -> Option<&str> {
        match self {
            Value::String(text) => Some(text),
            _ => None,
        }
    }

    fn str(&self) -> &str {
        self.text().unwrap_or_default()
    }

    fn items(&self) -> &[Value] {
        match self {
            Value::Array(items) => items.as_slice(),
            _ => &[],
        }
    }

    fn members(&self) -> impl Iterator<Item = &Value> {
        let set = if let Value::Set(set) = self {
            Some(set.iter())
        } else {
            None
        };
        self.items().iter().chain(set.into_iter().flatten())
    }

    fn entries(&self) -> impl Iterator<Item = (&str, &Value)> {
        let fields = if let Value::Object(fields) = self {
            Some(fields.iter_sorted())
        } else {
            None
        };
        fields
            .into_iter()
            .flatten()
            .filter_map(|(key, value)| Some((key.text()?, value)))
    }

    fn is_absent(&self) -> bool {
        matches!(self, Value::Undefined | Value::Null)
    }

    fn is_true(&self) -> bool {
        matches!(self, Value::Bool(true))
    }

    fn is_object(&self) -> bool {
        matches!(self, Value::Object(_))
    }

    fn spelling(&self) -> String {
        match self {
            Value::String(text) => text.to_string(),
            Value::Undefined | Value::Null => String::new(),
            other => to_json(other).to_string(),
        }
    }
}

/// Rego writes a path as a list of keys and indexes.
impl FieldPath {
    pub fn from_value(value: &Value) -> Option<Self> {
        let steps = value.as_array().ok()?.iter().map(step);
        steps.collect::<Option<_>>().map(Self)
    }

    pub fn to_value(&self) -> Value {
        array(self.0.iter().map(|step| match step {
            Step::Key(key) => Value::from(key.as_str()),
            Step::Index(index) => Value::from(*index),
        }))
    }
}

fn step(value: &Value) -> Option<Step> {
    match value.text() {
        Some(key) => Some(Step::Key(key.to_owned())),
        None => Some(Step::Index(value.as_u32().ok()? as usize)),
    }
}

/// An object of the given fields, without those that are undefined.
pub fn object<K: Into<Value>>(fields: impl IntoIterator<Item = (K, Value)>) -> Value {
    let defined = fields
        .into_iter()
        .filter(|(_, value)| !matches!(value, Value::Undefined));
    defined
        .map(|(key, value)| (key.into(), value))
        .collect::<Object>()
        .into_value()
}

pub fn array<T: Into<Value>>(items: impl IntoIterator<Item = T>) -> Value {
    items
        .into_iter()
        .map(Into::into)
        .collect::<Vec<Value>>()
        .into()
}

pub fn set<T: Into<Value>>(items: impl IntoIterator<Item = T>) -> Value {
    items
        .into_iter()
        .map(Into::into)
        .collect::<Set>()
        .into_value()
}

pub fn or_undefined<T: Into<Value>>(value: Option<T>) -> Value {
    value.map_or(Value::Undefined, Into::into)
}

/// Whole floats become integers, as they do when Go writes JSON.
pub fn number(float: f64) -> Value {
    if float.fract() == 0.0 && float.abs() < i64::MAX as f64 {
        (float as i64).into()
    } else {
        float.into()
    }
}

/// A copy of `value` with the field at `keys` replaced, or removed if `new` is undefined.
pub fn with_field(value: &Value, keys: &[&str], new: Value) -> Value {
    let Some((key, rest)) = keys.split_first() else {
        return new;
    };
    let old = value.field(key);
    if matches!((old, &new), (Value::Undefined, Value::Undefined)) {
        return value.clone();
    }
    let mut fields = if let Value::Object(fields) = value {
        Object::clone(fields)
    } else {
        Object::new()
    };
    match with_field(old, rest, new) {
        Value::Undefined => fields.remove(&(*key).into()),
        child => fields.insert((*key).into(), child),
    };
    fields.into_value()
}

/// Serialises at any depth; the interpreter's own writer stops at 32 levels, which real CRDs pass.
pub struct Json<'a>(pub &'a Value);

impl Serialize for Json<'_> {
    fn serialize<S: Serializer>(&self, out: S) -> Result<S::Ok, S::Error> {
        match self.0 {
            Value::Null | Value::Undefined => out.serialize_unit(),
            Value::Bool(flag) => out.serialize_bool(*flag),
            Value::String(text) => out.serialize_str(text),
            Value::Number(number) => match (number.as_i64(), number.as_u64(), number.as_f64()) {
                (Some(whole), ..) => out.serialize_i64(whole),
                (_, Some(whole), _) => out.serialize_u64(whole),
                (.., float) => out.serialize_f64(
                    float
                        .or_else(|| number.format_decimal().parse().ok())
                        .unwrap_or(0.0),
                ),
            },
            Value::Array(_) | Value::Set(_) => out.collect_seq(self.0.members().map(Json)),
            Value::Object(fields) => {
                let mut map = out.serialize_map(Some(fields.len()))?;
                for (key, value) in fields.iter_sorted() {
                    match key {
                        Value::String(key) => map.serialize_entry(&**key, &Json(value))?,
                        other => map.serialize_entry(&to_json(other).to_string(), &Json(value))?,
                    }
                }
                map.end()
            }
        }
    }
}

pub fn to_json(value: &Value) -> serde_json::Value {
    serde_json::to_value(Json(value)).unwrap_or_default()
}

pub fn from_json(json: &serde_json::Value) -> Value {
    use serde_json::Value as J;
    match json {
        J::Null => Value::Null,
        J::Bool(flag) => (*flag).into(),
        J::Number(n) => match (n.as_i64(), n.as_u64()) {
            (Some(whole), _) => whole.into(),
            (_, Some(whole)) => whole.into(),
            _ => number(n.as_f64().unwrap_or_default()),
        },
        J::String(text) => text.as_str().into(),
        J::Array(items) => array(items.iter().map(from_json)),
        J::Object(fields) => object(
            fields
                .iter()
                .map(|(key, value)| (key.as_str(), from_json(value))),
        ),
    }
}
