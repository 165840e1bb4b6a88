//! Orders the statements of each body. A statement keeps its place unless it needs a variable that
//! a later one binds.

use rustc_hash::FxHashSet;

use super::attempt;
use super::variables::Variables;
use crate::model::limits::BODY_STATEMENTS;
use crate::rego::ast::{
    Callee, Compiled, Definition, Expr, Node, Statement, Term, Var, compile_error,
};

/// Given a line, a term that records that it was reached.
pub type Marker<'a> = &'a dyn Fn(usize) -> Term;

/// Afterwards each parameter is a variable of its own, and the value of an object's definition is
/// the array of its keys and its value.
pub fn plan<'a>(definition: &'a mut Definition, marker: Option<Marker<'a>>) -> Compiled {
    let mut planner = Planner {
        variables: Variables::new(&mut definition.vars),
        marker,
    };
    let patterns = planner.bind_params(&mut definition.params, definition.line);
    for branch in &mut definition.branches {
        if !definition.keys.is_empty() {
            let mut path = std::mem::take(&mut definition.keys);
            path.push(branch.value.take());
            branch.value = Term::Array(path);
        }
        branch.body.splice(..0, patterns.clone());
        planner.scope(&mut branch.value, &mut branch.body, branch.line)?;
        branch.body.extend(planner.coverage_marker(branch.line));
    }
    Ok(())
}

struct Planner<'a> {
    variables: Variables<'a>,
    marker: Option<Marker<'a>>,
}

/// A statement that has no place yet.
struct Waiting {
    statement: Statement,
    counts_for_coverage: bool,
}

impl Planner<'_> {
    /// Makes each parameter a new variable, and gives the statements that match the others.
    fn bind_params(&mut self, params: &mut [Term], line: usize) -> Vec<Statement> {
        let mut patterns = Vec::new();
        for param in params {
            if let Some(var) = param.var().filter(|var| !self.variables.is_bound(*var)) {
                self.variables.bind(var);
                continue;
            }
            let var = self.variables.temporary();
            self.variables.bind(var);
            let pattern = std::mem::replace(param, Term::Var(var));
            patterns.push(Statement::new(line, Expr::Unify(pattern, Term::Var(var))));
        }
        patterns
    }

    fn coverage_marker(&self, line: usize) -> Option<Statement> {
        let marker = self.marker?;
        Some(Statement::new(line, Expr::Term(marker(line))))
    }

    /// Plans a body and the head that it gives a value to. What it binds is not seen outside.
    fn scope(&mut self, head: &mut Term, body: &mut Vec<Statement>, line: usize) -> Compiled {
        let written = body.drain(..).map(|statement| Waiting {
            statement,
            counts_for_coverage: true,
        });
        let mut waiting: Vec<_> = written.collect();
        if head.constant().is_none() {
            let result = Term::Var(self.variables.temporary());
            let value = std::mem::replace(head, result.clone());
            waiting.push(Waiting {
                statement: Statement::new(line, Expr::Assign(result, value)),
                counts_for_coverage: false,
            });
        }
        let mark = self.variables.mark();
        *body = self.order(waiting)?;
        self.variables.unbind_since(mark);
        move_result_to_head(head, body, line);
        Ok(())
    }

    fn order(&mut self, mut waiting: Vec<Waiting>) -> Compiled<Vec<Statement>> {
        if waiting.len() > BODY_STATEMENTS {
            return compile_error(
                waiting[0].statement.line,
                format!("this body is longer than the limit of {BODY_STATEMENTS} expressions"),
            );
        }
        let mut shared = FxHashSet::default();
        for next in &waiting {
            add_own_vars(&next.statement, &mut shared);
        }
        let mut planned = Vec::with_capacity(waiting.len());
        while !waiting.is_empty() {
            let count = waiting.len();
            let mut later = Vec::new();
            for next in waiting {
                let Some(mut steps) = attempt::steps(&mut self.variables, &shared, &next.statement)
                else {
                    later.push(next);
                    continue;
                };
                if next.counts_for_coverage {
                    planned.extend(self.coverage_marker(next.statement.line));
                }
                self.accept(&mut steps)?;
                planned.append(&mut steps);
            }
            if later.len() == count {
                return self.unsafe_variable(&later[0].statement, &shared);
            }
            waiting = later;
        }
        Ok(planned)
    }

    /// Plans the bodies inside these steps, and binds what the steps bind.
    fn accept(&mut self, steps: &mut [Statement]) -> Compiled {
        for Statement { expr, line, .. } in steps {
            match expr {
                Expr::Term(term) => self.inner_bodies(term, *line)?,
                Expr::Assign(target, term) => {
                    self.inner_bodies(term, *line)?;
                    self.bind_all([target]);
                }
                Expr::SomeIn { key, value, domain } => {
                    self.inner_bodies(domain, *line)?;
                    self.bind_all([key, value]);
                }
                Expr::Every {
                    key,
                    value,
                    domain,
                    body,
                } => {
                    self.inner_bodies(domain, *line)?;
                    let mark = self.variables.mark();
                    self.bind_all([key, value]);
                    self.scope(&mut Term::Const(true.into()), body, *line)?;
                    self.variables.unbind_since(mark);
                }
                _ => {}
            }
        }
        Ok(())
    }

    fn bind_all<const N: usize>(&mut self, terms: [&Term; N]) {
        for var in terms.into_iter().filter_map(Term::var) {
            self.variables.bind(var);
        }
    }

    fn inner_bodies(&mut self, term: &mut Term, line: usize) -> Compiled {
        match term {
            Term::Comprehension(_, head, body) => self.scope(head, body, line)?,
            // The statement under a `with` has been reduced to steps already.
            Term::Call(Callee::With(_), args) => {
                let mark = self.variables.mark();
                if let Some(Term::Comprehension(_, _, steps)) = args.last_mut() {
                    self.accept(steps)?;
                }
                self.variables.unbind_since(mark);
            }
            _ => {
                for part in term.parts_mut() {
                    self.inner_bodies(part, line)?;
                }
            }
        }
        Ok(())
    }

    /// The error for a statement that waits for ever. It names the likeliest cause.
    fn unsafe_variable<T>(&self, statement: &Statement, shared: &FxHashSet<Var>) -> Compiled<T> {
        let variables = &self.variables;
        let mut unbound = Vec::new();
        statement.walk(&mut |node, _| {
            if let Node::Term(Term::Var(var)) = node {
                unbound.push(*var);
            }
        });
        unbound.retain(|var| shared.contains(var) && !variables.is_bound(*var));
        let assigned = match &statement.expr {
            Expr::Assign(target, _) => target.var(),
            _ => None,
        };
        let cause = unbound.into_iter().min_by_key(|var| {
            let is_result = assigned == Some(*var) || variables.is_temporary(*var);
            (is_result, variables.is_wildcard(*var))
        });
        let name = cause.map_or("_", |var| variables.name(var));
        let why = if statement.negated {
            "a variable gets no value under `not`"
        } else {
            "nothing gives it a value"
        };
        compile_error(
            statement.line,
            format!("the variable {name} is unsafe: it is no rule or import, and {why}"),
        )
    }
}

/// A last step that only names the result is not worth taking.
fn move_result_to_head(head: &mut Term, body: &mut Vec<Statement>, line: usize) {
    while let Some(last) = body.last_mut()
        && let Expr::Assign(Term::Var(var), term) = &mut last.expr
        && head.var() == Some(*var)
        && (last.line == line || !can_fail(term))
    {
        *head = term.take();
        body.pop();
    }
}

/// It calls something whose failure should be reported at its own line.
fn can_fail(term: &Term) -> bool {
    match term {
        Term::Call(Callee::Builtin(name), args) if name == "sprintf" => args.iter().any(can_fail),
        Term::Call(..) => true,
        _ => term.parts().any(can_fail),
    }
}

/// Adds the variables of a statement, without those that are only in its inner bodies.
fn add_own_vars(statement: &Statement, vars: &mut FxHashSet<Var>) {
    // The key and the value of an `every` belong to its body.
    let skipped = if let Expr::Every { .. } = statement.expr {
        2
    } else {
        0
    };
    for term in statement.terms().skip(skipped) {
        add_vars(term, vars);
    }
}

fn add_vars(term: &Term, vars: &mut FxHashSet<Var>) {
    vars.extend(term.var());
    for part in term.parts() {
        add_vars(part, vars);
    }
}
