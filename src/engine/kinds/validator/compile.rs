//! From a document to compiled expressions. What the API server would not compile is refused, with
//! its line.

use serde::Deserialize;

use super::inputs::environment;
use crate::cel::{Environment, Program, Type};
use crate::model::{FieldPath, Problem};
use crate::policy::{Document, or_default};

/// The variables that Gatekeeper defines before a template's own.
const GATEKEEPER_VARIABLES: [(&str, &str); 2] = [
    ("anyObject", "object == null ? oldObject : object"),
    ("params", "params.?spec.?parameters.orValue(null)"),
];

#[derive(Clone, Copy, PartialEq)]
pub enum Dialect {
    Kubernetes { has_params: bool },
    Gatekeeper,
}

#[derive(Debug)]
pub struct Validator {
    pub(super) file: String,
    pub(super) environment: Environment,
    pub(super) conditions: Vec<Expression>,
    pub(super) validations: Vec<Validation>,
    /// Their values are for the audit log. Only their errors bear on the verdict.
    pub(super) annotations: Vec<Expression>,
    /// An error in an expression counts as a failed validation.
    pub fails_closed: bool,
}

#[derive(Debug)]
pub(super) struct Expression {
    pub program: Program,
    pub source: String,
    pub line: usize,
}

#[derive(Debug)]
pub(super) struct Validation {
    pub expression: Expression,
    pub message: String,
    pub message_expression: Option<Expression>,
}

#[derive(Default, Deserialize, PartialEq)]
enum FailurePolicy {
    #[default]
    Fail,
    Ignore,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct Named {
    name: String,
    expression: String,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields, rename_all = "camelCase")]
struct WrittenValidation {
    expression: String,
    #[serde(default, deserialize_with = "or_default")]
    message: String,
    #[serde(default, deserialize_with = "or_default")]
    message_expression: String,
    #[serde(rename = "reason")]
    _reason: Option<String>,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields, rename_all = "camelCase")]
struct WrittenAnnotation {
    #[serde(rename = "key")]
    _key: String,
    value_expression: String,
}

struct Compiler<'a> {
    document: &'a Document,
    /// The mapping that holds the lists.
    at: &'a FieldPath,
    environment: Environment,
    /// The inputs that no expression may name.
    hidden: Vec<&'static str>,
}

impl Validator {
    pub fn compile(document: &Document, at: &FieldPath, dialect: Dialect) -> Result<Self, Problem> {
        let hidden = match dialect {
            Dialect::Kubernetes { has_params: true } => Vec::new(),
            Dialect::Kubernetes { has_params: false } => vec!["params"],
            Dialect::Gatekeeper => vec!["authorizer"],
        };
        let mut compiler = Compiler {
            document,
            at,
            environment: environment(),
            hidden,
        };
        // Only Gatekeeper lets a match condition read variables.
        let conditions = if dialect == Dialect::Gatekeeper {
            compiler.define_gatekeepers_variables()?;
            compiler.define_variables()?;
            compiler.conditions("matchCondition")?
        } else {
            let conditions = compiler.conditions("matchConditions")?;
            compiler.define_variables()?;
            conditions
        };
        let validations = compiler.validations()?;
        let annotations = compiler.annotations()?;
        if validations.is_empty() && annotations.is_empty() {
            return Err(document.problem(at, "it has no `validations`"));
        }
        let failure_policy: FailurePolicy = document.parse(&at.clone().key("failurePolicy"))?;
        Ok(Self {
            file: document.file().to_owned(),
            environment: compiler.environment,
            fails_closed: failure_policy == FailurePolicy::Fail,
            conditions,
            validations,
            annotations,
        })
    }

    /// Whether some expression names this input, itself or through a variable.
    pub fn reads(&self, input: &str) -> bool {
        let validations = self.validations.iter();
        let messages = validations.clone().flat_map(|it| &it.message_expression);
        let checks = validations.map(|it| &it.expression);
        let others = self.conditions.iter().chain(&self.annotations);
        let mut all = checks.chain(messages).chain(others);
        all.any(|expression| expression.program.reads(input))
    }
}

impl Compiler<'_> {
    /// The items of one list, each with its path.
    fn list<T>(&self, key: &str) -> Result<Vec<(FieldPath, T)>, Problem>
    where
        T: serde::de::DeserializeOwned,
    {
        let path = self.at.clone().key(key);
        let items: Vec<T> = self.document.parse(&path)?;
        let paths = (0..).map(|index| path.clone().index(index));
        Ok(paths.zip(items).collect())
    }

    fn expression(
        &self,
        path: &FieldPath,
        source: &str,
        hidden: &[&str],
        results: &[Type],
    ) -> Result<Expression, Problem> {
        let hidden = [hidden, &self.hidden].concat();
        match self.environment.compile(source, &hidden, results) {
            Ok(program) => Ok(Expression {
                program,
                source: source.trim().to_owned(),
                line: self.document.line_of(path),
            }),
            Err(cause) => Err(self.document.problem(path, format!("{path}: {cause}"))),
        }
    }

    fn define_gatekeepers_variables(&mut self) -> Result<(), Problem> {
        for (name, source) in GATEKEEPER_VARIABLES {
            let variable = self.expression(self.at, source, &[], &[])?;
            self.environment.define(name, variable.program);
        }
        Ok(())
    }

    fn define_variables(&mut self) -> Result<(), Problem> {
        for (path, Named { name, expression }) in self.list("variables")? {
            let variable = self.expression(&path.key("expression"), &expression, &[], &[])?;
            self.environment.define(&name, variable.program);
        }
        Ok(())
    }

    fn conditions(&self, key: &str) -> Result<Vec<Expression>, Problem> {
        let mut conditions = Vec::new();
        for (path, Named { expression, .. }) in self.list(key)? {
            let path = path.key("expression");
            conditions.push(self.expression(&path, &expression, &[], &[Type::BOOL])?);
        }
        Ok(conditions)
    }

    fn validations(&self) -> Result<Vec<Validation>, Problem> {
        let written = self.list("validations")?.into_iter();
        written
            .map(|(path, validation)| self.validation(path, validation))
            .collect()
    }

    fn validation(
        &self,
        path: FieldPath,
        written: WrittenValidation,
    ) -> Result<Validation, Problem> {
        let at = path.clone().key("expression");
        let expression = self.expression(&at, &written.expression, &[], &[Type::BOOL])?;
        let at = path.key("messageExpression");
        let message_expression = match written.message_expression.trim() {
            "" => None,
            source => Some(self.expression(&at, source, &["authorizer"], &[Type::STRING])?),
        };
        let message = match written.message.trim() {
            "" => format!("failed expression: {}", expression.source),
            message => message.to_owned(),
        };
        Ok(Validation {
            expression,
            message,
            message_expression,
        })
    }

    fn annotations(&self) -> Result<Vec<Expression>, Problem> {
        let mut annotations = Vec::new();
        for (path, written) in self.list::<WrittenAnnotation>("auditAnnotations")? {
            let path = path.key("valueExpression");
            let results = [Type::STRING, Type::NULL];
            annotations.push(self.expression(&path, &written.value_expression, &[], &results)?);
        }
        Ok(annotations)
    }
}
