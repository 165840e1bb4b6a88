//! The schemas of Kubernetes' own kinds, from `built_in.txt`. Its lines are indexed on first use,
//! and the fields of a type are read only when an object of that type is met.

use std::ops::RangeInclusive;
use std::sync::{LazyLock, OnceLock};

use crate::model::KubeVersion;

static SCHEMAS: LazyLock<Schemas> = LazyLock::new(|| Schemas::index(include_str!("built_in.txt")));

/// Both lists are sorted by name, as the file is.
struct Schemas {
    minors: Vec<u32>,
    kinds: Vec<BuiltInKind>,
    types: Vec<Type>,
}

pub struct BuiltInKind {
    pub api_version: &'static str,
    pub name: &'static str,
    pub is_namespaced: bool,
    type_name: &'static str,
    pub lifetime: Lifetime,
}

pub struct Type {
    full_name: &'static str,
    line: &'static str,
    properties: OnceLock<Vec<Property>>,
}

pub struct Property {
    pub name: &'static str,
    pub shape: Shape,
    pub lifetime: Lifetime,
}

pub enum Shape {
    Any,
    Boolean,
    Bytes,
    /// The values, with `|` between them.
    Enum(&'static str),
    Int32,
    Int64,
    IntOrString,
    List(Box<Shape>),
    Map(Box<Shape>),
    Number,
    Object(&'static Type),
    Quantity,
    String,
    /// A schema inside that of a CustomResourceDefinition, whose unknown fields are dropped.
    Subschema,
    Time,
}

/// The first and the last of the embedded versions that have a kind or a field.
pub struct Lifetime(RangeInclusive<u32>);

impl Schemas {
    fn index(text: &'static str) -> Self {
        let mut schemas = Self {
            minors: Vec::new(),
            kinds: Vec::new(),
            types: Vec::new(),
        };
        for line in text.lines() {
            match line.split_once(' ') {
                Some(("versions", minors)) => {
                    schemas.minors = minors.split(' ').flat_map(str::parse).collect();
                }
                Some(("kind", rest)) => schemas.kinds.extend(BuiltInKind::parse(rest)),
                Some(("type", rest)) => schemas.types.extend(Type::parse(rest)),
                _ => {}
            }
        }
        schemas.kinds.sort_by_key(BuiltInKind::order);
        schemas
    }
}

/// The newest version whose schemas are embedded.
pub fn newest() -> KubeVersion {
    KubeVersion::new(SCHEMAS.minors.last().copied().unwrap_or_default())
}

pub fn kinds() -> impl Iterator<Item = &'static BuiltInKind> + Clone {
    SCHEMAS.kinds.iter()
}

pub fn kind(api_version: &str, name: &str) -> Option<&'static BuiltInKind> {
    let kinds = &SCHEMAS.kinds;
    let found = kinds.binary_search_by(|kind| kind.order().cmp(&(name, api_version)));
    found.ok().map(|index| &kinds[index])
}

/// The shape of a type such as `meta.v1.ObjectMeta`.
pub fn shape_of(full_name: &str) -> Shape {
    let types = &SCHEMAS.types;
    let found = types.binary_search_by(|known| known.full_name.cmp(full_name));
    found.map_or(Shape::Any, |index| Shape::Object(&types[index]))
}

impl BuiltInKind {
    fn parse(line: &'static str) -> Option<Self> {
        let (name, rest) = line.split_once(' ')?;
        let (api_version, name) = name.rsplit_once('/')?;
        let (scope, rest) = rest.split_once(':')?;
        let (type_name, seen) = rest.split_once('@')?;
        Some(Self {
            api_version,
            name,
            is_namespaced: scope == "namespaced",
            type_name,
            lifetime: Lifetime::parse(seen)?,
        })
    }

    fn order(&self) -> (&'static str, &'static str) {
        (self.name, self.api_version)
    }

    pub fn group(&self) -> &'static str {
        let parts = self.api_version.split_once('/');
        parts.map_or("", |(group, _)| group)
    }

    pub fn is_stable(&self) -> bool {
        !self.api_version.contains("alpha") && !self.api_version.contains("beta")
    }

    pub fn shape(&self) -> Shape {
        shape_of(self.type_name)
    }
}

impl Type {
    fn parse(line: &'static str) -> Option<Self> {
        let (full_name, line) = line.split_once(' ')?;
        Some(Self {
            full_name,
            line,
            properties: OnceLock::new(),
        })
    }

    /// As Kubernetes' reference has it, such as `PodSpec`.
    pub fn name(&self) -> &'static str {
        self.full_name.rsplit('.').next().unwrap_or_default()
    }

    pub fn properties(&self) -> &[Property] {
        let words = self.line.split(' ');
        self.properties
            .get_or_init(|| words.filter_map(Property::parse).collect())
    }

    pub fn property(&self, name: &str) -> Option<&Property> {
        let properties = self.properties();
        let found = properties.binary_search_by(|property| property.name.cmp(name));
        found.ok().map(|index| &properties[index])
    }
}

impl Property {
    fn parse(word: &'static str) -> Option<Self> {
        let (name, rest) = word.split_once(':')?;
        let (shape, seen) = rest.rsplit_once('@')?;
        Some(Self {
            name,
            shape: Shape::parse(shape),
            lifetime: Lifetime::parse(seen)?,
        })
    }
}

impl Shape {
    fn parse(text: &'static str) -> Self {
        match text.split_at_checked(1) {
            Some(("[", item)) => return Self::List(Box::new(Self::parse(item))),
            Some(("{", value)) => return Self::Map(Box::new(Self::parse(value))),
            Some(("=", values)) => return Self::Enum(values),
            _ => {}
        }
        match text {
            "boolean" => Self::Boolean,
            "bytes" => Self::Bytes,
            "int32" => Self::Int32,
            "int64" => Self::Int64,
            "int-or-string" => Self::IntOrString,
            "number" => Self::Number,
            "quantity" => Self::Quantity,
            "string" => Self::String,
            "subschema" => Self::Subschema,
            "time" => Self::Time,
            name => shape_of(name),
        }
    }

    /// The type of an object, or of the items of a list.
    pub fn element_type(&self) -> Option<&'static Type> {
        match self {
            Self::Object(own) => Some(own),
            Self::List(item) => item.element_type(),
            _ => None,
        }
    }
}

impl Lifetime {
    fn parse(text: &str) -> Option<Self> {
        let (first, last) = text.split_once('-')?;
        Some(Self(first.parse().ok()?..=last.parse().ok()?))
    }

    /// The version that is first known to have it, if `version` is known to be too early. Of the
    /// versions between and before the embedded ones, nothing is known.
    pub fn starts_after(&self, version: KubeVersion) -> Option<KubeVersion> {
        let first = *self.0.start();
        let mut minors = SCHEMAS.minors.iter();
        let is_too_early = minors.any(|minor| (version.minor()..first).contains(minor));
        is_too_early.then(|| KubeVersion::new(first))
    }

    /// The version that is first known to lack it again.
    pub fn end(&self) -> Option<KubeVersion> {
        let later = SCHEMAS.minors.iter().find(|minor| *minor > self.0.end());
        later.copied().map(KubeVersion::new)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn every_line_is_read_and_in_order() {
        let lines = include_str!("built_in.txt").lines();
        let entries = lines.filter(|line| line.starts_with("kind ") || line.starts_with("type "));
        assert_eq!(entries.count(), SCHEMAS.kinds.len() + SCHEMAS.types.len());
        assert!(SCHEMAS.types.is_sorted_by_key(|known| known.full_name));
        assert!(kinds().all(|kind| matches!(kind.shape(), Shape::Object(_))));
        for known in &SCHEMAS.types {
            assert_eq!(known.properties().len(), known.line.split(' ').count());
            assert!(known.properties().is_sorted_by_key(|own| own.name));
        }
    }

    #[test]
    fn nothing_is_claimed_of_a_version_between_the_embedded_ones() {
        let lifetime = Lifetime(29..=30);
        let too_early = |minor| lifetime.starts_after(KubeVersion::new(minor)).is_some();
        assert_eq!([20, 25, 26, 29].map(too_early), [true, true, false, false]);
        assert_eq!(lifetime.end(), Some(KubeVersion::new(31)));
    }
}
