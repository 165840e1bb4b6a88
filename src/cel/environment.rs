//! The inputs and variables that a group of expressions shares.

use super::checker::{Scope, check};
use super::expr::Program;
use super::syntax::parse;
use super::types::Type;

#[derive(Clone, Debug)]
pub struct Environment {
    inputs: Vec<(&'static str, Type)>,
    pub(super) variables: Vec<(String, Program)>,
}

impl Environment {
    /// An activation gives the values of the inputs in this order.
    pub fn new(inputs: Vec<(&'static str, Type)>) -> Self {
        Self {
            inputs,
            variables: Vec::new(),
        }
    }

    /// Later expressions know it as `variables.NAME`. It is evaluated when one first needs it.
    pub fn define(&mut self, name: &str, variable: Program) {
        self.variables.push((name.to_owned(), variable));
    }

    /// The expression may not name the `hidden` inputs. It must be of one of the `results`, if any
    /// are given, and `dyn` is none of them.
    pub fn compile(
        &self,
        source: &str,
        hidden: &[&str],
        results: &[Type],
    ) -> Result<Program, String> {
        let scope = Scope {
            inputs: &self.inputs,
            hidden,
            variables: &self.variables,
        };
        let program = check(parse(source)?, &scope)?;
        match results.first() {
            Some(wanted) if !results.contains(&program.result) => Err(format!(
                "it must evaluate to {wanted}, and its type is {}",
                program.result
            )),
            _ => Ok(program),
        }
    }
}
