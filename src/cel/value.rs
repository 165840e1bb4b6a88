//! The values of expressions. Cloning one copies no content.

use std::any::Any;
use std::collections::BTreeMap;
use std::fmt::Debug;
use std::sync::Arc;

use super::stop::{Answer, Stop, no_overload, unsupported};
use crate::model::{Fields, Value};

#[derive(Clone, Debug)]
pub enum Val {
    Null,
    Bool(bool),
    Int(i64),
    Uint(u64),
    Double(f64),
    String(Arc<str>),
    Bytes(Arc<[u8]>),
    /// In nanoseconds.
    Duration(i64),
    Timestamp(Timestamp),
    List(Arc<List>),
    Map(Arc<Map>),
    Optional(Option<Arc<Val>>),
    Type(&'static str),
    Opaque(Arc<dyn Opaque>),
    /// Stands in an input for something that only the API server knows, and names it.
    Unknown(&'static str),
}

#[derive(Clone, Copy, Debug)]
pub struct Timestamp {
    /// Since 1970.
    pub nanoseconds: i128,
    /// The zone that it was written in, which shows when it is written again.
    pub offset_seconds: i32,
}

#[derive(Debug)]
pub struct List {
    pub items: Vec<Val>,
    /// A schema calls it a set or a map, which changes what `==` and `+` do.
    pub is_unordered: bool,
    depth: usize,
}

#[derive(Debug)]
pub struct Map {
    pub entries: BTreeMap<Key, Val>,
    depth: usize,
}

#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Key {
    Bool(bool),
    Int(i64),
    Uint(u64),
    String(Arc<str>),
}

/// A value of one of Kubernetes' libraries, such as a quantity.
pub trait Opaque: Any + Debug + Send + Sync {
    fn type_name(&self) -> &'static str;
    /// `other` is of the same type.
    fn equals(&self, other: &Val) -> Answer<bool>;
}

fn depth_around<'a>(members: impl Iterator<Item = &'a Val>) -> usize {
    1 + members.map(Val::depth).max().unwrap_or(0)
}

impl Val {
    pub fn list(items: impl IntoIterator<Item = impl Into<Self>>) -> Self {
        Self::list_of_kind(items.into_iter().map(Into::into).collect(), false)
    }

    pub fn list_of_kind(items: Vec<Self>, is_unordered: bool) -> Self {
        Self::List(Arc::new(List {
            depth: depth_around(items.iter()),
            items,
            is_unordered,
        }))
    }

    pub fn map(entries: BTreeMap<Key, Self>) -> Self {
        Self::Map(Arc::new(Map {
            depth: depth_around(entries.values()),
            entries,
        }))
    }

    pub fn object<'a>(fields: impl IntoIterator<Item = (&'a str, Self)>) -> Self {
        let entries = fields.into_iter().map(|(name, field)| (name.into(), field));
        Self::map(entries.collect())
    }

    pub fn optional(value: Option<Self>) -> Self {
        Self::Optional(value.map(Arc::new))
    }

    pub fn opaque(value: impl Opaque) -> Self {
        Self::Opaque(Arc::new(value))
    }

    /// A copy of a map with the field at `keys` set. Any other value stays as it is.
    pub fn with_field(&self, keys: &[&str], value: Self) -> Self {
        match (self, keys) {
            (_, []) => value,
            (Self::Map(map), [key, rest @ ..]) => {
                let mut entries = map.entries.clone();
                let field = entries.entry((*key).into()).or_insert(Self::object([]));
                *field = field.with_field(rest, value);
                Self::map(entries)
            }
            _ => self.clone(),
        }
    }

    /// The value, unless it stands for one that is not known.
    pub fn known(self) -> Answer<Self> {
        match self {
            Self::Unknown(what) => Err(Stop::Unknown(what)),
            value => Ok(value),
        }
    }

    pub fn depth(&self) -> usize {
        match self {
            Self::List(list) => list.depth,
            Self::Map(map) => map.depth,
            Self::Optional(Some(value)) => 1 + value.depth(),
            _ => 0,
        }
    }

    pub fn type_name(&self) -> &'static str {
        match self {
            Self::Null => "null_type",
            Self::Bool(_) => "bool",
            Self::Int(_) => "int",
            Self::Uint(_) => "uint",
            Self::Double(_) => "double",
            Self::String(_) => "string",
            Self::Bytes(_) => "bytes",
            Self::Duration(_) => "duration",
            Self::Timestamp(_) => "timestamp",
            Self::List(_) => "list",
            Self::Map(_) => "map",
            Self::Optional(_) => "optional_type",
            Self::Type(_) => "type",
            Self::Opaque(value) => value.type_name(),
            Self::Unknown(_) => "dyn",
        }
    }

    /// In bytes or members, and 1 for what has neither.
    pub fn length(&self) -> usize {
        match self {
            Self::String(text) => text.len(),
            Self::Bytes(bytes) => bytes.len(),
            Self::List(list) => list.items.len(),
            Self::Map(map) => map.entries.len(),
            Self::Optional(Some(value)) => value.length(),
            _ => 1,
        }
    }

    pub fn bool(&self) -> Answer<bool> {
        match self {
            Self::Bool(flag) => Ok(*flag),
            _ => Err(no_overload()),
        }
    }

    pub fn int(&self) -> Answer<i64> {
        match self {
            Self::Int(number) => Ok(*number),
            _ => Err(no_overload()),
        }
    }

    pub fn str(&self) -> Answer<&str> {
        match self {
            Self::String(text) => Ok(text),
            _ => Err(no_overload()),
        }
    }

    pub fn items(&self) -> Answer<&[Self]> {
        match self {
            Self::List(list) => Ok(&list.items),
            _ => Err(no_overload()),
        }
    }

    /// What an optional holds.
    pub fn held(&self) -> Answer<Option<&Self>> {
        match self {
            Self::Optional(value) => Ok(value.as_deref()),
            _ => Err(no_overload()),
        }
    }

    pub fn downcast<T: Opaque>(&self) -> Answer<&T> {
        let Self::Opaque(value) = self else {
            return Err(no_overload());
        };
        let any: &dyn Any = &**value;
        any.downcast_ref().ok_or_else(no_overload)
    }

    /// The value of a number of any type, if it is whole.
    pub fn whole(&self) -> Option<i128> {
        match *self {
            Self::Int(number) => Some(number.into()),
            Self::Uint(number) => Some(number.into()),
            Self::Double(number) if number.fract() == 0.0 => Some(number as i128),
            _ => None,
        }
    }

    pub fn to_key(&self) -> Answer<Key> {
        match self {
            Self::Bool(flag) => Ok(Key::Bool(*flag)),
            Self::Int(number) => Ok(Key::Int(*number)),
            Self::Uint(number) => Ok(Key::Uint(*number)),
            Self::String(text) => Ok(Key::String(text.clone())),
            other => Err(unsupported(&format!("a {} as a key", other.type_name()))),
        }
    }
}

impl Map {
    /// A number finds an equal key of another type too.
    pub fn get(&self, key: &Val) -> Option<&Val> {
        if let Val::Bool(_) | Val::Int(_) | Val::Uint(_) | Val::String(_) = key
            && let Some(value) = self.entries.get(&key.to_key().ok()?)
        {
            return Some(value);
        }
        let whole = key.whole()?;
        let keys = [
            whole.try_into().map(Key::Int),
            whole.try_into().map(Key::Uint),
        ];
        keys.iter().flatten().find_map(|key| self.entries.get(key))
    }
}

/// As the API server reads JSON that has no schema.
impl From<&Value> for Val {
    fn from(value: &Value) -> Self {
        match value {
            Value::Null | Value::Undefined => Self::Null,
            Value::Bool(flag) => Self::Bool(*flag),
            Value::String(text) => Self::String(text.clone()),
            Value::Number(number) => match number.as_i64() {
                Some(whole) => Self::Int(whole),
                None => Self::Double(value.spelling().parse().unwrap_or(f64::NAN)),
            },
            Value::Array(_) | Value::Set(_) => Self::list(value.members()),
            Value::Object(_) => {
                Self::object(value.entries().map(|(key, field)| (key, field.into())))
            }
        }
    }
}

impl From<&Key> for Val {
    fn from(key: &Key) -> Self {
        match key {
            Key::Bool(flag) => Self::Bool(*flag),
            Key::Int(number) => Self::Int(*number),
            Key::Uint(number) => Self::Uint(*number),
            Key::String(text) => Self::String(text.clone()),
        }
    }
}

impl From<&str> for Key {
    fn from(text: &str) -> Self {
        Self::String(text.into())
    }
}

impl From<&str> for Val {
    fn from(text: &str) -> Self {
        Self::String(text.into())
    }
}

impl From<String> for Val {
    fn from(text: String) -> Self {
        Self::String(text.into())
    }
}

impl From<bool> for Val {
    fn from(flag: bool) -> Self {
        Self::Bool(flag)
    }
}

impl From<i64> for Val {
    fn from(number: i64) -> Self {
        Self::Int(number)
    }
}
