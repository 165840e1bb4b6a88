//! ExpansionTemplates, by which constraints on Pods judge the workloads that will make them.

use serde::Deserialize;

use crate::config::Action;
use crate::model::kinds::{Kind, group_of, version_of};
use crate::model::value::{array, object, with_field};
use crate::model::{FieldPath, Fields, Problem, Value};
use crate::policy::Document;

#[derive(Debug, Default, Deserialize)]
#[serde(deny_unknown_fields, rename_all = "camelCase")]
struct Spec {
    apply_to: Vec<ApplyTo>,
    template_source: String,
    #[serde(rename = "generatedGVK")]
    generated: Generated,
    enforcement_action: Option<Action>,
}

#[derive(Debug, Deserialize)]
struct ApplyTo {
    groups: Vec<String>,
    versions: Vec<String>,
    kinds: Vec<String>,
}

#[derive(Debug, Default, Deserialize)]
struct Generated {
    #[serde(default)]
    group: String,
    version: String,
    kind: String,
}

#[derive(Debug)]
pub struct Expansion {
    pub name: String,
    /// Where the parent holds the child.
    pub source: FieldPath,
    spec: Spec,
}

/// No kind expands into itself, so expanding always ends.
#[derive(Debug, Default)]
pub struct Expansions(Vec<Expansion>);

impl Expansions {
    pub fn add(&mut self, document: &Document) -> Result<(), Problem> {
        let spec: Spec = document.parse(&FieldPath::of(&["spec"]))?;
        if spec.template_source.is_empty() || spec.generated.kind.is_empty() {
            let cause = "it needs applyTo, templateSource and generatedGVK";
            return Err(document.refuse(&["spec"], cause));
        }
        let keys: Vec<&str> = spec.template_source.split('.').collect();
        let made = Kind::in_group(&spec.generated.kind, &spec.generated.group);
        self.0.push(Expansion {
            name: document.name(),
            source: FieldPath::of(&keys),
            spec,
        });
        if self
            .ancestors(|name, group| made.is(name, group))
            .contains(&made)
        {
            self.0.pop();
            let cause = format!("{made} would expand into itself");
            return Err(document.refuse(&["spec", "generatedGVK"], cause));
        }
        Ok(())
    }

    /// The kinds that expand, in one step or more, into one whose name and group are wanted.
    pub fn ancestors(&self, is_wanted: impl Fn(&str, &str) -> bool) -> Vec<Kind> {
        let mut kinds = Vec::<Kind>::new();
        let mut pending = Vec::from_iter(&self.0);
        while let Some(position) = pending.iter().position(|expansion| {
            let Generated { group, kind, .. } = &expansion.spec.generated;
            is_wanted(kind, group) || kinds.iter().any(|known| known.is(kind, group))
        }) {
            let parents = &pending.swap_remove(position).spec.apply_to;
            kinds.extend(parents.iter().flat_map(ApplyTo::kinds));
        }
        kinds
    }

    /// Those that apply to this object.
    pub fn of(&self, parent: &Value) -> Vec<&Expansion> {
        let expansions = self.0.iter();
        expansions
            .filter(|expansion| expansion.spec.apply_to.iter().any(|to| to.includes(parent)))
            .collect()
    }
}

impl ApplyTo {
    fn kinds(&self) -> impl Iterator<Item = Kind> {
        let groups = self.groups.iter();
        groups.flat_map(|group| self.kinds.iter().map(|name| Kind::in_group(name, group)))
    }

    fn includes(&self, object: &Value) -> bool {
        self.kinds
            .iter()
            .any(|kind| kind == object.field("kind").str())
            && self.groups.iter().any(|group| group == group_of(object))
            && self
                .versions
                .iter()
                .any(|version| version == version_of(object))
    }
}

impl Expansion {
    /// What it makes of every violation in the child, if anything.
    pub fn action(&self) -> Option<Action> {
        self.spec.enforcement_action
    }

    pub fn child(&self, parent: &Value) -> Result<Value, String> {
        let mut child = parent.follow(&self.source).clone();
        if !child.is_object() {
            let Self { name, source, .. } = self;
            return Err(format!(
                "ExpansionTemplate {name} needs {source}, which is missing"
            ));
        }
        let Generated {
            group,
            version,
            kind,
        } = &self.spec.generated;
        let parent_name = parent.at(&["metadata", "name"]);
        let name = format!("{}-{kind}", parent_name.spelling()).to_lowercase();
        let owner = object([
            ("apiVersion", parent.field("apiVersion").clone()),
            ("kind", parent.field("kind").clone()),
            ("name", parent_name.clone()),
        ]);
        let fields: [(&[&str], Value); 5] = [
            (
                &["apiVersion"],
                format!("{group}/{version}").trim_start_matches('/').into(),
            ),
            (&["kind"], kind.as_str().into()),
            (&["metadata", "name"], name.into()),
            (
                &["metadata", "namespace"],
                parent.at(&["metadata", "namespace"]).clone(),
            ),
            (&["metadata", "ownerReferences"], array([owner])),
        ];
        for (keys, value) in fields {
            child = with_field(&child, keys, value);
        }
        Ok(child)
    }
}
