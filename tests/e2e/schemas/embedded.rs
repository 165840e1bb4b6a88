//! Makes the embedded schemas from the OpenAPI documents of a running API server. `make schemas`
//! adds one version after another to the file, whose header gives its format.

use std::collections::{BTreeMap, BTreeSet};
use std::fs;

use serde_json::Value;

use crate::harness::{Api, Cluster, Options};

const FILE: &str = concat!(
    env!("CARGO_MANIFEST_DIR"),
    "/src/engine/kinds/schema/built_in.txt"
);

const HEADER: &str = "\
# The fields of Kubernetes' own kinds. Written by `make schemas`, from what kube-apiserver serves at
# /openapi/v3 with every API turned on. Kubernetes is by the Kubernetes Authors, under Apache-2.0.
#
#   versions MINOR...                          the versions that were asked
#   kind API-VERSION/KIND SCOPE:TYPE@SEEN      SEEN is the first and the last minor that had it
#   type TYPE FIELD:SHAPE@SEEN...
#
# A SHAPE is a scalar's name, a TYPE, [SHAPE for a list, {SHAPE for a map or =A|B for an enum.
";

/// A field's shape, or a kind's scope and type, with the versions that have it.
struct Seen {
    shape: String,
    first: u32,
    last: u32,
}

impl Seen {
    fn parse(text: &str) -> Self {
        let (shape, range) = text.rsplit_once('@').unwrap();
        let (first, last) = range.split_once('-').unwrap();
        Self {
            shape: shape.to_owned(),
            first: first.parse().unwrap(),
            last: last.parse().unwrap(),
        }
    }

    fn text(&self) -> String {
        format!("{}@{}-{}", self.shape, self.first, self.last)
    }
}

/// The newest version's shape wins, and an enum keeps the values of every version.
fn record(all: &mut BTreeMap<String, Seen>, name: &str, shape: String, minor: u32) {
    let seen = all.entry(name.to_owned()).or_insert(Seen {
        shape: shape.clone(),
        first: minor,
        last: minor,
    });
    if let Some((outer, new)) = shape.split_once('=')
        && let Some((_, old)) = seen.shape.split_once('=')
    {
        let values: BTreeSet<&str> = old.split('|').chain(new.split('|')).collect();
        seen.shape = format!("{outer}={}", Vec::from_iter(values).join("|"));
    } else if minor >= seen.last {
        seen.shape = shape;
    }
    seen.first = seen.first.min(minor);
    seen.last = seen.last.max(minor);
}

#[derive(Default)]
struct Schemas {
    versions: BTreeSet<u32>,
    kinds: BTreeMap<String, Seen>,
    types: BTreeMap<String, BTreeMap<String, Seen>>,
}

impl Schemas {
    fn parse(text: &str) -> Self {
        let mut schemas = Self::default();
        for line in text.lines() {
            match line.split(' ').collect::<Vec<_>>()[..] {
                ["versions", ref minors @ ..] => {
                    schemas.versions = minors.iter().map(|minor| minor.parse().unwrap()).collect();
                }
                ["kind", name, seen] => drop(schemas.kinds.insert(name.into(), Seen::parse(seen))),
                ["type", name, ref fields @ ..] => {
                    let fields = fields.iter().map(|field| field.split_once(':').unwrap());
                    let fields = fields.map(|(name, seen)| (name.to_owned(), Seen::parse(seen)));
                    schemas.types.insert(name.into(), fields.collect());
                }
                _ => {}
            }
        }
        schemas
    }

    fn text(&self) -> String {
        let versions: Vec<String> = self.versions.iter().map(u32::to_string).collect();
        let mut text = format!("{HEADER}versions {}\n", versions.join(" "));
        for (name, seen) in &self.kinds {
            text += &format!("kind {name} {}\n", seen.text());
        }
        for (name, fields) in &self.types {
            text += &format!("type {name}");
            for (field, seen) in fields {
                text += &format!(" {field}:{}", seen.text());
            }
            text.push('\n');
        }
        text
    }

    fn add_server(&mut self, api: &Api) {
        let version = api.get("/version").unwrap();
        let minor = version["gitVersion"].as_str().unwrap().split('.').nth(1);
        let minor = minor.unwrap().parse().unwrap();
        self.versions.insert(minor);
        let mut paths = vec!["/api/v1".to_owned()];
        for group in api.get("/apis").unwrap()["groups"].as_array().unwrap() {
            for version in group["versions"].as_array().unwrap() {
                paths.push(format!("/apis/{}", word(&version["groupVersion"])));
            }
        }
        for path in paths {
            self.add_group_version(api, &path, minor);
        }
    }

    fn add_group_version(&mut self, api: &Api, path: &str, minor: u32) {
        let list = api.get(path).unwrap();
        let Ok(document) = api.get(&format!("/openapi/v3{path}")) else {
            assert_eq!(path, "/apis/apiregistration.k8s.io/v1");
            return self.add_aggregator(minor);
        };
        let mut reader = Reader {
            definitions: &document["components"]["schemas"],
            minor,
            types: &mut self.types,
            visited: BTreeSet::new(),
        };
        let api_version = word(&list["groupVersion"]);
        for resource in list["resources"].as_array().unwrap() {
            if word(&resource["name"]).contains('/') {
                continue;
            }
            let kind = word(&resource["kind"]);
            let scope = match resource["namespaced"].as_bool() {
                Some(true) => "namespaced",
                _ => "cluster",
            };
            let shape = format!("{scope}:{}", reader.kind(api_version, kind));
            let name = format!("{api_version}/{kind}");
            record(&mut self.kinds, &name, shape, minor);
        }
    }

    /// Older servers have no document for this one API, so they get the fields of the later ones.
    fn add_aggregator(&mut self, minor: u32) {
        const GROUP: &str = "apiregistration.";
        let kinds = self.kinds.iter_mut();
        let kinds = kinds.filter_map(|(name, seen)| name.starts_with(GROUP).then_some(seen));
        let types = self.types.iter_mut();
        let types = types.filter(|(name, _)| name.starts_with(GROUP));
        for seen in types.flat_map(|(_, own)| own.values_mut()).chain(kinds) {
            seen.first = seen.first.min(minor);
        }
    }
}

fn word(value: &Value) -> &str {
    value.as_str().unwrap_or_default()
}

/// Takes the types that kinds reach out of one OpenAPI document.
struct Reader<'a> {
    definitions: &'a Value,
    minor: u32,
    types: &'a mut BTreeMap<String, BTreeMap<String, Seen>>,
    visited: BTreeSet<String>,
}

impl Reader<'_> {
    fn kind(&mut self, api_version: &str, kind: &str) -> String {
        let (group, version) = api_version.split_once('/').unwrap_or(("", api_version));
        let wanted = serde_json::json!({"group": group, "version": version, "kind": kind});
        let mut definitions = self.definitions.as_object().unwrap().iter();
        let found = definitions.find(|(_, definition)| {
            let kinds = definition["x-kubernetes-group-version-kind"].as_array();
            kinds.is_some_and(|kinds| kinds.contains(&wanted))
        });
        self.reference(found.unwrap().0)
    }

    fn reference(&mut self, full_name: &str) -> String {
        let words: Vec<&str> = full_name.split('.').collect();
        let name = words[words.len() - 3..].join(".");
        let definition = &self.definitions[full_name];
        match words[words.len() - 1] {
            "Quantity" => return "quantity".into(),
            "IntOrString" => return "int-or-string".into(),
            "Time" | "MicroTime" => return "time".into(),
            "JSONSchemaPropsOrArray" | "JSONSchemaPropsOrBool" => return "subschema".into(),
            _ => {}
        }
        let Some(properties) = definition["properties"].as_object() else {
            return "any".into();
        };
        if self.visited.insert(name.clone()) {
            for (field, schema) in properties {
                let shape = self.shape(schema);
                let fields = self.types.entry(name.clone()).or_default();
                record(fields, field, shape, self.minor);
            }
        }
        name
    }

    fn shape(&mut self, schema: &Value) -> String {
        let reference = schema["$ref"].as_str();
        if let Some(reference) = reference.or(schema["allOf"][0]["$ref"].as_str()) {
            return self.reference(reference.rsplit('/').next().unwrap());
        }
        // The format has no room for a value with a space, so that enum is left as a string.
        if let Some(values) = schema["enum"].as_array()
            && !values.iter().any(|value| word(value).contains(' '))
        {
            let values = values.iter().map(word).filter(|value| !value.is_empty());
            return format!("={}", Vec::from_iter(BTreeSet::from_iter(values)).join("|"));
        }
        match (word(&schema["type"]), word(&schema["format"])) {
            ("array", _) => format!("[{}", self.shape(&schema["items"])),
            ("object", _) => format!("{{{}", self.shape(&schema["additionalProperties"])),
            ("string", "byte") => "bytes".into(),
            ("integer", "int32") => "int32".into(),
            ("integer", _) => "int64".into(),
            (name @ ("string" | "boolean" | "number"), _) => name.into(),
            _ => "any".into(),
        }
    }
}

#[test]
fn the_embedded_schemas_hold_all_that_this_server_serves() {
    let flags = [
        "--runtime-config=api/all=true",
        "--feature-gates=AllAlpha=true,AllBeta=true",
    ];
    let cluster = Cluster::with(Options {
        flags: flags.map(|flag| ("kube-apiserver", flag.to_owned())).into(),
        ..Options::default()
    });
    let embedded = fs::read_to_string(FILE).unwrap();
    let mut schemas = Schemas::parse(&embedded);
    schemas.add_server(&cluster.api);
    if std::env::var_os("MOORLINE_WRITE_SCHEMAS").is_some() {
        fs::write(FILE, schemas.text()).unwrap();
    } else {
        let is_current = schemas.text() == embedded;
        assert!(is_current, "add this server's version to `make schemas`");
    }
}
