//! The variables of the definition that is being planned, and which of them are bound.

use crate::rego::ast::Var;

/// The name of a variable that planning adds.
const TEMPORARY: &str = "";

pub struct Variables<'a> {
    names: &'a mut Vec<String>,
    is_bound: Vec<bool>,
    /// The bound variables, oldest first.
    trail: Vec<Var>,
}

/// A point to go back to.
#[derive(Clone, Copy)]
pub struct Mark(usize);

impl<'a> Variables<'a> {
    pub fn new(names: &'a mut Vec<String>) -> Self {
        Self {
            is_bound: vec![false; names.len()],
            names,
            trail: Vec::new(),
        }
    }

    pub fn name(&self, var: Var) -> &str {
        &self.names[var]
    }

    /// Adds a variable, which is not bound.
    pub fn temporary(&mut self) -> Var {
        self.names.push(TEMPORARY.to_owned());
        self.is_bound.push(false);
        self.names.len() - 1
    }

    pub fn is_temporary(&self, var: Var) -> bool {
        self.name(var) == TEMPORARY
    }

    pub fn is_wildcard(&self, var: Var) -> bool {
        self.name(var) == "_"
    }

    pub fn is_bound(&self, var: Var) -> bool {
        self.is_bound[var]
    }

    pub fn bind(&mut self, var: Var) {
        self.is_bound[var] = true;
        self.trail.push(var);
    }

    pub fn mark(&self) -> Mark {
        Mark(self.trail.len())
    }

    pub fn bound_since(&self, mark: Mark) -> &[Var] {
        &self.trail[mark.0..]
    }

    pub fn unbind_since(&mut self, mark: Mark) {
        for var in self.trail.drain(mark.0..) {
            self.is_bound[var] = false;
        }
    }
}
