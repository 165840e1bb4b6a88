//! Puts bodies in an order that binds each variable before its use, and reduces them to four kinds of statement:
//! a test of a term, the assignment of one variable, a loop over a collection, and `every`.

mod attempt;

use rustc_hash::FxHashSet;

use super::tree::*;
use crate::model::limits::BODY_STATEMENTS;
use attempt::Attempt;

/// The name of a variable that planning adds.
const TEMPORARY: &str = "";

/// Given a line, a term that records that it was reached.
pub type Marker<'a> = &'a mut dyn FnMut(usize) -> Term;

/// Afterwards each parameter is a variable of its own, and an object's value is the array of its keys and value.
pub fn plan<'a>(definition: &'a mut Definition, marker: Option<Marker<'a>>) -> Result<(), Mistake> {
    let vars = &mut definition.vars;
    let mut planner = Planner {
        is_bound: vec![false; vars.len()],
        vars,
        trail: Vec::new(),
        marker,
    };
    let mut patterns = Vec::new();
    for param in &mut definition.params {
        if !matches!(param, Term::Var(var) if !planner.is_bound[*var]) {
            let var = Term::Var(planner.fresh());
            patterns.push(Statement::new(
                definition.line,
                Claim::Unify(std::mem::replace(param, var.clone()), var),
            ));
        }
        if let Term::Var(var) = param {
            planner.bind(*var);
        }
    }
    for branch in &mut definition.branches {
        if !definition.keys.is_empty() {
            branch.value = Term::Array(
                definition
                    .keys
                    .drain(..)
                    .chain([branch.value.take()])
                    .collect(),
            );
        }
        branch.body.splice(..0, patterns.clone());
        planner.closure(&mut branch.value, &mut branch.body, branch.line)?;
        if let Some(marker) = &mut planner.marker {
            branch.body.push(Statement::new(
                branch.line,
                Claim::Holds(marker(branch.line)),
            ));
        }
    }
    Ok(())
}

struct Planner<'a> {
    vars: &'a mut Vec<String>,
    is_bound: Vec<bool>,
    /// The bound variables, oldest first.
    trail: Vec<Var>,
    marker: Option<Marker<'a>>,
}

impl Planner<'_> {
    fn fresh(&mut self) -> Var {
        self.vars.push(TEMPORARY.to_owned());
        self.is_bound.push(false);
        self.vars.len() - 1
    }

    fn bind(&mut self, var: Var) {
        self.is_bound[var] = true;
        self.trail.push(var);
    }

    fn unbind_from(&mut self, mark: usize) {
        self.trail
            .drain(mark..)
            .for_each(|var| self.is_bound[var] = false);
    }

    fn closure(
        &mut self,
        head: &mut Term,
        body: &mut Vec<Statement>,
        line: usize,
    ) -> Result<(), Mistake> {
        let mut written: Vec<_> = body.drain(..).map(|statement| (statement, true)).collect();
        if head.constant().is_none() {
            let result = Term::Var(self.fresh());
            written.push((
                Statement::new(
                    line,
                    Claim::Assign(result.clone(), std::mem::replace(head, result)),
                ),
                false,
            ));
        }
        let mark = self.trail.len();
        *body = self.order(written)?;
        self.unbind_from(mark);
        // A last step that only names the result is not worth taking.
        while let Some(Statement {
            claim: Claim::Assign(Term::Var(var), term),
            line: at,
            ..
        }) = body.last_mut()
        {
            if !matches!(head, Term::Var(result) if result == var)
                || (*at != line && can_fail(term))
            {
                break;
            }
            *head = term.take();
            body.pop();
        }
        Ok(())
    }

    /// Each statement comes with whether its line counts for coverage.
    fn order(&mut self, mut waiting: Vec<(Statement, bool)>) -> Result<Vec<Statement>, Mistake> {
        if waiting.len() > BODY_STATEMENTS {
            return mistake(
                waiting[0].0.line,
                format!("this body is longer than the limit of {BODY_STATEMENTS} expressions"),
            );
        }
        let mut shared = FxHashSet::default();
        waiting
            .iter()
            .for_each(|(statement, _)| own_vars(statement, &mut |var| _ = shared.insert(var)));
        let mut planned = Vec::with_capacity(waiting.len());
        while !waiting.is_empty() {
            let (count, mut later) = (waiting.len(), Vec::new());
            for (statement, is_counted) in waiting {
                let mark = self.trail.len();
                let mut attempt = Attempt {
                    planner: self,
                    shared: &shared,
                    line: statement.line,
                    steps: Vec::new(),
                };
                let steps = attempt.statement(statement.clone()).map(|()| attempt.steps);
                self.unbind_from(mark);
                let Some(mut steps) = steps else {
                    later.push((statement, is_counted));
                    continue;
                };
                if let Some(marker) = self.marker.as_mut().filter(|_| is_counted) {
                    planned.push(Statement::new(
                        statement.line,
                        Claim::Holds(marker(statement.line)),
                    ));
                }
                self.descend(&mut steps)?;
                planned.append(&mut steps);
            }
            if later.len() == count {
                return self.unsafe_variable(&later[0].0, &shared);
            }
            waiting = later;
        }
        Ok(planned)
    }

    /// Plans the bodies inside these steps, and binds what the steps bind.
    fn descend(&mut self, steps: &mut [Statement]) -> Result<(), Mistake> {
        for Statement { claim, line, .. } in steps {
            match claim {
                Claim::Holds(term) => self.descend_into(term, *line)?,
                Claim::Assign(Term::Var(var), term) => {
                    self.descend_into(term, *line).map(|()| self.bind(*var))?
                }
                Claim::Member {
                    key: Term::Var(key),
                    value: Term::Var(value),
                    domain,
                } => {
                    self.descend_into(domain, *line)?;
                    [*key, *value].into_iter().for_each(|var| self.bind(var));
                }
                Claim::Every {
                    key: Term::Var(key),
                    value: Term::Var(value),
                    domain,
                    body,
                } => {
                    self.descend_into(domain, *line)?;
                    let mark = self.trail.len();
                    [*key, *value].into_iter().for_each(|var| self.bind(var));
                    self.closure(&mut Term::Const(true.into()), body, *line)?;
                    self.unbind_from(mark);
                }
                _ => {}
            }
        }
        Ok(())
    }

    fn descend_into(&mut self, term: &mut Term, line: usize) -> Result<(), Mistake> {
        match term {
            Term::Collect(_, head, body) => self.closure(head, body, line),
            Term::Call(Callee::With(_), args) => {
                let mark = self.trail.len();
                if let Some(Term::Collect(_, _, steps)) = args.last_mut() {
                    self.descend(steps)?;
                }
                self.unbind_from(mark);
                Ok(())
            }
            _ => term
                .parts_mut()
                .try_for_each(|part| self.descend_into(part, line)),
        }
    }

    fn unsafe_variable<T>(
        &self,
        statement: &Statement,
        shared: &FxHashSet<Var>,
    ) -> Result<T, Mistake> {
        let mut found = None;
        statement.walk(&mut |node, _| match node {
            Node::Term(Term::Var(var)) if shared.contains(var) && !self.is_bound[*var] => {
                let is_assigned = matches!(&statement.claim, Claim::Assign(Term::Var(target), _) if target == var);
                let name = self.vars[*var].as_str();
                let rank = (is_assigned || name == TEMPORARY, name == "_");
                found = found.into_iter().chain([(rank, name)]).min_by_key(|(rank, _)| *rank);
            }
            _ => {}
        });
        let why = if statement.negated {
            "a variable gets no value under `not`"
        } else {
            "nothing gives it a value"
        };
        let name = found.map_or("_", |(_, name)| name);
        mistake(
            statement.line,
            format!("the variable {name} is unsafe: it is no rule or import, and {why}"),
        )
    }
}

/// It calls something whose failure should be reported at its own line.
fn can_fail(term: &Term) -> bool {
    let is_plain = |name: &str| name == "sprintf";
    matches!(term, Term::Call(callee, _) if !matches!(callee, Callee::Builtin(name) if is_plain(name)))
        || term.parts().any(can_fail)
}

/// The variables of a statement, without those that are only in its inner bodies.
fn own_vars(statement: &Statement, visit: &mut impl FnMut(Var)) {
    fn of_term(term: &Term, visit: &mut impl FnMut(Var)) {
        match term {
            Term::Var(var) => visit(*var),
            _ => term.parts().for_each(|part| of_term(part, visit)),
        }
    }
    let quantified = if matches!(statement.claim, Claim::Every { .. }) {
        2
    } else {
        0
    };
    statement
        .terms()
        .skip(quantified)
        .for_each(|term| of_term(term, visit));
}
