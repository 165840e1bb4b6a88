//! A Constraint: a template's parameters, the objects that it judges, and what a violation does.

use serde::Deserialize;

use super::matching::Match;
use super::schema::Schema;
use super::{Document, Template};
use crate::model::text::did_you_mean;
use crate::model::{FieldPath, Fields, Problem, Value};

const SPEC_KEYS: [&str; 4] = [
    "match",
    "parameters",
    "enforcementAction",
    "scopedEnforcementActions",
];

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Action {
    Dryrun,
    Warn,
    Deny,
}

/// Where a constraint is enforced.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Point {
    Files,
    Audit,
    Admission,
}

impl Point {
    pub fn name(self) -> &'static str {
        match self {
            Self::Files => "gator.gatekeeper.sh",
            Self::Audit => "audit.gatekeeper.sh",
            Self::Admission => "validation.gatekeeper.sh",
        }
    }
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields, rename_all = "camelCase")]
struct Scoped {
    action: Action,
    enforcement_points: Vec<Named>,
}

#[derive(Deserialize)]
struct Named {
    name: String,
}

#[derive(Debug)]
pub struct Constraint {
    pub document: Document,
    pub matcher: Match,
    pub match_line: usize,
    /// With the schema's defaults.
    pub parameters: Value,
    /// Each with the name of a point, or `*`.
    actions: Vec<(Action, String)>,
    /// Empty for all.
    operations: Vec<String>,
}

impl Constraint {
    pub(super) fn read(
        document: &Document,
        template: &Template,
        as_gator: bool,
    ) -> Result<Self, Problem> {
        if document.name().is_empty() {
            return Err(document.refuse(&["metadata"], "metadata.name is missing"));
        }
        let spec = document.value().field("spec");
        if !spec.is_absent() && !spec.is_object() {
            return Err(document.refuse(&["spec"], "spec must be a mapping"));
        }
        if let Some((key, _)) = spec
            .entries()
            .find(|(key, _)| !as_gator && !SPEC_KEYS.contains(key))
        {
            return Err(document.refuse(
                &["spec", key],
                format!("spec.{key} does nothing{}", did_you_mean(key, SPEC_KEYS)),
            ));
        }
        let schema = Schema {
            keeps_unknown: as_gator || template.keeps_unknown_parameters(),
        };
        let parameters = schema
            .apply(
                template.schema(),
                spec.field("parameters"),
                &FieldPath::of(&["spec", "parameters"]),
            )
            .map_err(|(path, cause)| document.problem(&path, format!("{path} {cause}")))?;
        Ok(Self {
            document: document.clone(),
            matcher: Match::read(document)?,
            match_line: document.line_of(&FieldPath::of(&["spec", "match"])),
            operations: template.operations.clone(),
            parameters: if parameters.is_absent() {
                Value::new_object()
            } else {
                parameters
            },
            actions: actions(document)?,
        })
    }

    /// Whether its template asks for admission requests of this operation.
    pub fn covers(&self, operation: &str) -> bool {
        self.operations.is_empty()
            || self
                .operations
                .iter()
                .any(|own| own == "*" || own == operation)
    }

    /// The strongest, or none if it is not enforced there.
    pub fn action(&self, point: Point) -> Option<Action> {
        self.actions
            .iter()
            .filter(|(_, name)| name == "*" || name == point.name())
            .map(|(action, _)| *action)
            .max()
    }
}

fn actions(document: &Document) -> Result<Vec<(Action, String)>, Problem> {
    let (at, scoped_at) = (
        FieldPath::of(&["spec", "enforcementAction"]),
        FieldPath::of(&["spec", "scopedEnforcementActions"]),
    );
    let action = match document.parse::<String>(&at)?.as_str() {
        "" | "deny" => Action::Deny,
        "warn" => Action::Warn,
        "dryrun" => Action::Dryrun,
        "scoped" => {
            let each = |Scoped {
                            action,
                            enforcement_points,
                        }| {
                enforcement_points
                    .into_iter()
                    .map(move |point| (action, point.name))
            };
            let actions: Vec<_> = document
                .parse::<Vec<Scoped>>(&scoped_at)?
                .into_iter()
                .flat_map(each)
                .collect();
            if actions.is_empty() {
                return Err(document.problem(
                    &at,
                    "`scoped` needs scopedEnforcementActions with enforcementPoints",
                ));
            }
            return Ok(actions);
        }
        other => {
            return Err(document.problem(
                &at,
                format!("enforcementAction is deny, warn, dryrun or scoped, not `{other}`"),
            ));
        }
    };
    Ok(vec![(action, "*".to_owned())])
}
