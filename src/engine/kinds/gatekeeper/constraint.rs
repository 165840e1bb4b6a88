//! A Constraint: a template's parameters, the objects that it judges, and what a violation does.

use serde::Deserialize;

use super::matching::Match;
use super::schema::Schema;
use super::template::Template;
use crate::config::Action;
use crate::model::{FieldPath, Fields, Problem, Value};
use crate::policy::{Document, EnforcementPoint};

const SPEC_KEYS: [&str; 4] = [
    "match",
    "parameters",
    "enforcementAction",
    "scopedEnforcementActions",
];
const EVERY_POINT: &str = "*";
/// Gatekeeper generates a ValidatingAdmissionPolicy for this point. Moorline has nothing like it.
const ADMISSION_POLICY_POINT: &str = "vap.k8s.io";

/// What Gatekeeper calls the point.
pub fn point_name(point: EnforcementPoint) -> &'static str {
    match point {
        EnforcementPoint::Check => "gator.gatekeeper.sh",
        EnforcementPoint::Audit => "audit.gatekeeper.sh",
        EnforcementPoint::Admission => "validation.gatekeeper.sh",
    }
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields, rename_all = "camelCase")]
struct ScopedAction {
    action: Action,
    enforcement_points: Vec<NamedPoint>,
}

#[derive(Deserialize)]
struct NamedPoint {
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
    /// Those of its template. Empty for all.
    operations: Vec<String>,
}

impl Constraint {
    pub fn read(document: &Document, template: &Template, as_gator: bool) -> Result<Self, Problem> {
        if document.name().is_empty() {
            return Err(document.refuse(&["metadata"], "metadata.name is missing"));
        }
        let spec = document.value().field("spec");
        if !spec.is_absent() && !spec.is_object() {
            return Err(document.refuse(&["spec"], "spec must be a mapping"));
        }
        if !as_gator {
            document.allow_only(&FieldPath::of(&["spec"]), &SPEC_KEYS)?;
        }
        Ok(Self {
            parameters: parameters(document, template, as_gator)?,
            matcher: Match::read(document)?,
            match_line: document.line_of(&FieldPath::of(&["spec", "match"])),
            actions: actions(document)?,
            operations: template.operations.clone(),
            document: document.clone(),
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
    pub fn action(&self, point: EnforcementPoint) -> Option<Action> {
        self.actions
            .iter()
            .filter(|(_, name)| name == EVERY_POINT || name == point_name(point))
            .map(|(action, _)| *action)
            .max()
    }
}

fn parameters(document: &Document, template: &Template, as_gator: bool) -> Result<Value, Problem> {
    let at = FieldPath::of(&["spec", "parameters"]);
    let schema = Schema {
        keeps_unknown: as_gator || template.keeps_unknown_parameters(),
    };
    match schema.apply(template.schema(), document.value().follow(&at), &at) {
        Ok(parameters) if parameters.is_absent() => Ok(Value::new_object()),
        Ok(parameters) => Ok(parameters),
        Err((path, cause)) => Err(document.problem(&path, format!("{path} {cause}"))),
    }
}

fn actions(document: &Document) -> Result<Vec<(Action, String)>, Problem> {
    let at = FieldPath::of(&["spec", "enforcementAction"]);
    let action = match document.parse::<String>(&at)?.as_str() {
        "" | "deny" => Action::Deny,
        "warn" => Action::Warn,
        "dryrun" => Action::Dryrun,
        "scoped" => return scoped_actions(document),
        other => {
            let cause = format!("enforcementAction is deny, warn, dryrun or scoped, not `{other}`");
            return Err(document.problem(&at, cause));
        }
    };
    Ok(vec![(action, EVERY_POINT.to_owned())])
}

fn scoped_actions(document: &Document) -> Result<Vec<(Action, String)>, Problem> {
    let at = FieldPath::of(&["spec", "scopedEnforcementActions"]);
    let mut actions = Vec::new();
    for (index, scoped) in document
        .parse::<Vec<ScopedAction>>(&at)?
        .into_iter()
        .enumerate()
    {
        let points = at.clone().index(index).key("enforcementPoints");
        for (index, point) in scoped.enforcement_points.into_iter().enumerate() {
            check_point(&point.name)
                .map_err(|cause| document.problem(&points.clone().index(index), cause))?;
            actions.push((scoped.action, point.name));
        }
    }
    if actions.is_empty() {
        let cause = "`scoped` needs scopedEnforcementActions with enforcementPoints";
        return Err(document.refuse(&["spec", "enforcementAction"], cause));
    }
    Ok(actions)
}

/// With a name that no point has, the action would never be taken.
fn check_point(name: &str) -> Result<(), String> {
    let mut known = EnforcementPoint::ALL.map(point_name).to_vec();
    known.extend([ADMISSION_POLICY_POINT, EVERY_POINT]);
    if known.contains(&name) {
        return Ok(());
    }
    Err(format!(
        "`{name}` is no enforcement point; they are {}",
        known.join(", ")
    ))
}
