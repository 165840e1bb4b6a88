//! ExpansionTemplates, by which constraints on Pods judge the workloads that will make them.

use serde::Deserialize;

use super::{Action, Document};
use crate::model::kinds::{Kind, group_of};
use crate::model::value::{array, object, with_field};
use crate::model::{FieldPath, Fields, Problem, Value};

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

#[derive(Debug, Default)]
pub struct Expansions(Vec<Expansion>);

impl Expansions {
    pub(super) fn add(&mut self, document: &Document) -> Result<(), Problem> {
        let spec: Spec = document.parse(&FieldPath::of(&["spec"]))?;
        if spec.template_source.is_empty() || spec.generated.kind.is_empty() {
            return Err(document.refuse(
                &["spec"],
                "it needs applyTo, templateSource and generatedGVK",
            ));
        }
        let source = FieldPath::of(&spec.template_source.split('.').collect::<Vec<_>>());
        let made = Kind::in_group(&spec.generated.kind, &spec.generated.group);
        self.0.push(Expansion {
            name: document.name(),
            source,
            spec,
        });
        if self
            .ancestors(|name, group| made.is(name, group))
            .contains(&made)
        {
            self.0.pop();
            return Err(document.refuse(
                &["spec", "generatedGVK"],
                format!("{made} would expand into itself"),
            ));
        }
        Ok(())
    }

    /// The kinds that expand, in one step or more, into a wanted one.
    pub fn ancestors(&self, wanted: impl Fn(&str, &str) -> bool) -> Vec<Kind> {
        let (mut kinds, mut pending) = (Vec::<Kind>::new(), Vec::from_iter(&self.0));
        while let Some(position) = pending.iter().position(|expansion| {
            let Generated { group, kind, .. } = &expansion.spec.generated;
            wanted(kind, group) || kinds.iter().any(|known| known.is(kind, group))
        }) {
            for ApplyTo {
                groups,
                kinds: names,
                ..
            } in &pending.swap_remove(position).spec.apply_to
            {
                kinds.extend(
                    groups
                        .iter()
                        .flat_map(|group| names.iter().map(|name| Kind::in_group(name, group))),
                );
            }
        }
        kinds
    }

    pub fn of<'a>(&'a self, parent: &'a Value) -> impl Iterator<Item = &'a Expansion> {
        let version = parent
            .field("apiVersion")
            .str()
            .rsplit('/')
            .next()
            .unwrap_or_default();
        let applies = move |to: &ApplyTo| {
            let lists = [
                (&to.groups, group_of(parent)),
                (&to.versions, version),
                (&to.kinds, parent.field("kind").str()),
            ];
            lists
                .iter()
                .all(|(list, own)| list.iter().any(|item| item == own))
        };
        self.0
            .iter()
            .filter(move |expansion| expansion.spec.apply_to.iter().any(applies))
    }
}

impl Expansion {
    /// What it makes of every violation in the child, if anything.
    pub fn action(&self) -> Option<Action> {
        self.spec.enforcement_action
    }

    pub fn child(&self, parent: &Value) -> Result<Value, String> {
        let (
            template,
            Generated {
                group,
                version,
                kind,
            },
        ) = (parent.follow(&self.source), &self.spec.generated);
        if !template.is_object() {
            return Err(format!(
                "ExpansionTemplate {} needs {}, which is missing",
                self.name, self.source
            ));
        }
        let (name, namespace) = (
            parent.at(&["metadata", "name"]),
            parent.at(&["metadata", "namespace"]),
        );
        let owner = object([
            ("apiVersion", parent.field("apiVersion").clone()),
            ("kind", parent.field("kind").clone()),
            ("name", name.clone()),
        ]);
        let fields: [(&[&str], Value); 5] = [
            (
                &["apiVersion"],
                format!("{group}/{version}").trim_start_matches('/').into(),
            ),
            (&["kind"], kind.as_str().into()),
            (
                &["metadata", "name"],
                format!("{}-{kind}", name.spelling()).to_lowercase().into(),
            ),
            (&["metadata", "namespace"], namespace.clone()),
            (&["metadata", "ownerReferences"], array([owner])),
        ];
        Ok(fields
            .into_iter()
            .fold(template.clone(), |child, (keys, value)| {
                with_field(&child, keys, value)
            }))
    }
}
