//! The `# METADATA` block of a package.

use serde::Deserialize;

use crate::model::kinds::Kind;
use crate::model::text::did_you_mean;
use crate::model::{FieldPath, Fields, Problem};
use crate::yaml::Settings;

const KEYS: [&str; 8] = [
    "id",
    "severity",
    "kinds",
    "inventory",
    "requires",
    "owned",
    "combined",
    "params",
];

/// Without this, a rule is skipped and says so.
#[derive(Clone, Copy, Debug, PartialEq, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Requires {
    Nodes,
    CompleteInventory,
}

#[derive(Debug, Default)]
pub struct Metadata {
    pub id: Option<String>,
    pub title: String,
    pub description: String,
    pub severity: Option<String>,
    pub kinds: Vec<Kind>,
    pub inventory: Vec<Kind>,
    pub requires: Option<Requires>,
    pub owned: bool,
    pub combined: Option<bool>,
    pub params: serde_json::Map<String, serde_json::Value>,
}

impl Metadata {
    /// Keys under `custom` that are not ours are left alone: other tools keep theirs there.
    pub fn read(block: &Settings) -> Result<Self, Problem> {
        let at = |key| FieldPath::of(&["custom", key]);
        let custom = block.value.field("custom");
        for (key, _) in custom.entries().filter(|(key, _)| !KEYS.contains(key)) {
            if KEYS.iter().any(|own| {
                own.len() > 2 && strsim::damerau_levenshtein(own, &key.to_lowercase()) <= 1
            }) && key != "owner"
            {
                return Err(block.problem(
                    &at(key),
                    format!("`custom.{key}` does nothing{}", did_you_mean(key, KEYS)),
                ));
            }
        }
        let kinds = |key| -> Result<Vec<Kind>, Problem> {
            let names: Option<Vec<String>> = block.parse(&at(key))?;
            if key == "kinds" && names.as_ref().is_some_and(Vec::is_empty) {
                return Err(block.problem(
                    &at(key),
                    "an empty `kinds` can never match; leave it out to judge every kind",
                ));
            }
            let checked = |(index, name): (usize, &String)| {
                Kind::checked(name).map_err(|cause| block.problem(&at(key).index(index), cause))
            };
            names.iter().flatten().enumerate().map(checked).collect()
        };
        let id = Some(custom.field("id").spelling()).filter(|id| !id.is_empty());
        if id
            .as_ref()
            .is_some_and(|id| id.contains(|c: char| c.is_whitespace() || c.is_control()))
        {
            return Err(block.problem(
                &at("id"),
                "a rule id is one word, such as `spot-toleration`",
            ));
        }
        Ok(Self {
            id,
            title: block.value.field("title").spelling(),
            description: block
                .value
                .field("description")
                .spelling()
                .trim()
                .to_owned(),
            severity: custom.field("severity").text().map(str::to_owned),
            kinds: kinds("kinds")?,
            inventory: kinds("inventory")?,
            requires: block.parse(&at("requires"))?,
            owned: block
                .parse::<Option<bool>>(&at("owned"))?
                .unwrap_or_default(),
            combined: block.parse(&at("combined"))?,
            params: block.parse::<Option<_>>(&at("params"))?.unwrap_or_default(),
        })
    }
}
