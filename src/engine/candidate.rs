//! A rule that was loaded, before the configuration and the flags have had their say.

use crate::model::Problem;
use crate::policy::Rule;

/// `Body` is whatever the rule's kind needs to evaluate it.
pub struct Candidate<Body> {
    pub rule: Rule,
    /// What `--package` knows it by.
    pub package: String,
    pub file: String,
    pub line: usize,
    /// Why it could not work. These refuse the load only if the rule is to run.
    pub defects: Vec<Problem>,
    pub body: Body,
}

impl<Body> Candidate<Body> {
    pub fn map<Other>(self, wrap: fn(Body) -> Other) -> Candidate<Other> {
        Candidate {
            rule: self.rule,
            package: self.package,
            file: self.file,
            line: self.line,
            defects: self.defects,
            body: wrap(self.body),
        }
    }

    pub fn problem(&self, message: String) -> Problem {
        Problem::at(&self.file, self.line, message)
    }
}
