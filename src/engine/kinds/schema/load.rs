//! What the three rules declare.

use super::custom::definition_kind;
use super::evaluate::SchemaRule;
use super::removals;
use crate::config::Config;
use crate::engine::builtin;
use crate::engine::candidate::Candidate;
use crate::engine::options::Options;
use crate::policy::{Judges, Rule};
use crate::rego::BUILT_IN;

pub fn candidates(config: &Config, options: &Options) -> Vec<Candidate<SchemaRule>> {
    if !options.builtin {
        return Vec::new();
    }
    let invalid_object = Rule {
        title: "The API server accepts the object".into(),
        description: "Unknown fields and kinds, wrong types, and values that validation refuses."
            .into(),
        severity: "error or warning".into(),
        manifest_inventory: vec![definition_kind()],
        ..rule("invalid-object")
    };
    let duplicate_key = Rule {
        title: "No key is given twice".into(),
        description: "Of two equal keys in one mapping, the last silently wins.".into(),
        severity: "warning".into(),
        ..rule("duplicate-key")
    };
    let mut removed_api = Rule {
        title: "The API version is still served".into(),
        description: "An API version that is gone or going, with its replacement.".into(),
        severity: "error or warning".into(),
        ..rule("removed-api")
    };
    // These take more rights to list, so an audit does that only when it is asked to.
    if config.cluster.version.is_some() || options.rules.contains(&removed_api.id) {
        removed_api.audited_kinds = removals::stored_kinds();
    }
    vec![
        candidate(invalid_object, SchemaRule::InvalidObject),
        candidate(duplicate_key, SchemaRule::DuplicateKey),
        candidate(removed_api, SchemaRule::RemovedApi),
    ]
}

fn rule(id: &str) -> Rule {
    Rule {
        page: builtin::page(id),
        builtin: true,
        judges: Judges::Manifests,
        ..Rule::new(id.to_owned())
    }
}

fn candidate(rule: Rule, body: SchemaRule) -> Candidate<SchemaRule> {
    Candidate {
        package: format!("moorline.rules.{}", rule.id.replace('-', "_")),
        file: format!("{BUILT_IN}rules/{}", rule.id),
        line: 1,
        defects: Vec::new(),
        rule,
        body,
    }
}
