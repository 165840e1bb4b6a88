//! Reduces one statement to simple steps, if the variables that it needs are bound.
//!
//! A term is ground when all its variables are bound, so that it can be evaluated.

use rustc_hash::FxHashSet;

use super::variables::Variables;
use crate::model::Value;
use crate::rego::ast::{Callee, Collection, Expr, Node, Replacement, Statement, Term, Var, field};

/// The steps of a statement, or nothing if it has to wait. It leaves no variable bound. `shared`
/// has the variables of the statement's body, which an inner body sees and cannot bind.
pub fn steps(
    variables: &mut Variables,
    shared: &FxHashSet<Var>,
    statement: &Statement,
) -> Option<Vec<Statement>> {
    let mark = variables.mark();
    let mut attempt = Attempt {
        variables,
        shared,
        line: statement.line,
        steps: Vec::new(),
    };
    let outcome = attempt.statement(statement.clone());
    attempt.variables.unbind_since(mark);
    outcome.map(|()| attempt.steps)
}

/// Every method that gives an `Option` gives `None` if the statement has to wait.
struct Attempt<'a, 'b> {
    variables: &'a mut Variables<'b>,
    shared: &'a FxHashSet<Var>,
    line: usize,
    steps: Vec<Statement>,
}

impl Attempt<'_, '_> {
    fn statement(&mut self, statement: Statement) -> Option<()> {
        if !statement.with.is_empty() {
            self.modified(statement)
        } else if statement.negated {
            self.negation(statement.expr)
        } else {
            self.expr(statement.expr)
        }
    }

    /// A statement under `with` becomes a loop over its solutions, which one call works out.
    fn modified(&mut self, mut statement: Statement) -> Option<()> {
        let mut targets = Vec::new();
        let mut args = Vec::new();
        for with in std::mem::take(&mut statement.with) {
            match with.replacement {
                Replacement::Function(mock) => targets.push((with.target, Some(mock))),
                Replacement::Value(mut value) => {
                    self.make_ground(&mut value)?;
                    args.push(self.evaluated(value));
                    targets.push((with.target, None));
                }
            }
        }
        let outer = std::mem::take(&mut self.steps);
        let mark = self.variables.mark();
        self.statement(statement)?;
        let inner = std::mem::replace(&mut self.steps, outer);
        let mut outputs = self.variables.bound_since(mark).to_vec();
        outputs
            .retain(|var| !self.variables.is_temporary(*var) && !self.variables.is_wildcard(*var));
        self.variables.unbind_since(mark);

        let head = Term::Array(outputs.iter().copied().map(Term::Var).collect());
        args.push(Term::Comprehension(
            Collection::Array,
            Box::new(head),
            inner,
        ));
        let solution = self.iterate(None, None, Term::Call(Callee::With(targets), args))?;
        for (index, var) in outputs.into_iter().enumerate() {
            let value = solution.clone().indexed([Term::Const(index.into())]);
            self.match_pattern(Term::Var(var), value)?;
        }
        Some(())
    }

    fn expr(&mut self, expr: Expr) -> Option<()> {
        match expr {
            Expr::SomeVars(_) => {}
            Expr::Term(mut term) => {
                self.make_ground(&mut term)?;
                self.push(Expr::Term(term));
            }
            Expr::Unify(mut left, mut right)
            | Expr::Assign(mut left, mut right)
            | Expr::CallWithOutput {
                output: mut left,
                call: mut right,
            } => {
                self.extract_loops(&mut [&mut left, &mut right]);
                self.unify(left, right)?;
            }
            Expr::SomeIn {
                key,
                value,
                mut domain,
            } => {
                self.make_ground(&mut domain)?;
                self.iterate(Some(key), Some(value), domain)?;
            }
            Expr::Every {
                key,
                value,
                mut domain,
                body,
            } => {
                self.make_ground(&mut domain)?;
                if self.body_waits(&body) {
                    return None;
                }
                self.push(Expr::Every {
                    key,
                    value,
                    domain,
                    body,
                });
            }
        }
        Some(())
    }

    /// OPA evaluates calls and most references before the `not`. Where one of them is undefined,
    /// the statement fails.
    fn negation(&mut self, expr: Expr) -> Option<()> {
        let test = match expr {
            Expr::Term(term) => self.negated_term(term)?,
            Expr::Unify(left, right) => {
                self.negated_term(Term::builtin("equal", vec![left, right]))?
            }
            Expr::CallWithOutput { call, output } => self.negated_call(call, output)?,
            _ => return None,
        };
        let mut step = Statement::new(self.line, Expr::Term(test));
        step.negated = true;
        self.steps.push(step);
        Some(())
    }

    /// Evaluates what comes before the `not`, and gives the test that is left.
    fn negated_term(&mut self, mut term: Term) -> Option<Term> {
        for part in term.parts_mut() {
            self.evaluate_calls(part)?;
        }
        if !self.is_ground(&term) {
            return None;
        }
        match &mut term {
            Term::Call(Callee::Builtin(name), operands) if name == "equal" => {
                for operand in operands {
                    self.evaluate_parts(operand);
                }
            }
            other => self.evaluate_parts(other),
        }
        Some(term)
    }

    fn negated_call(&mut self, mut call: Term, mut output: Term) -> Option<Term> {
        for part in call.parts_mut().chain([&mut output]) {
            self.evaluate_calls(part)?;
        }
        if !self.is_ground(&call) || !self.is_ground(&output) {
            return None;
        }
        self.evaluate_parts(&mut call);
        let test = if is_walk(&call) {
            "internal.member_2"
        } else {
            "equal"
        };
        Some(Term::builtin(
            test,
            vec![self.evaluated(output), all_results(call)],
        ))
    }

    /// Moves each outermost call in the term into a step of its own.
    fn evaluate_calls(&mut self, term: &mut Term) -> Option<()> {
        if !matches!(term, Term::Call(..)) {
            return term
                .parts_mut()
                .try_for_each(|part| self.evaluate_calls(part));
        }
        self.make_ground(term)?;
        *term = self.evaluated(term.take());
        Some(())
    }

    /// Moves each direct part of the term into a step of its own, except a root document.
    fn evaluate_parts(&mut self, term: &mut Term) {
        let starts_at_root =
            matches!(term, Term::Ref(base, _) if matches!(**base, Term::Input | Term::Data(_)));
        for part in term.parts_mut().skip(starts_at_root.into()) {
            *part = self.evaluated(part.take());
        }
    }

    fn push(&mut self, expr: Expr) {
        self.steps.push(Statement::new(self.line, expr));
    }

    /// A variable or a constant with the value of this term.
    fn evaluated(&mut self, term: Term) -> Term {
        if matches!(term, Term::Var(_) | Term::Const(_)) {
            return term;
        }
        let var = self.variables.temporary();
        self.variables.bind(var);
        self.push(Expr::Assign(Term::Var(var), term));
        Term::Var(var)
    }

    fn body_waits(&self, body: &[Statement]) -> bool {
        let mut waits = false;
        for statement in body {
            statement.walk(&mut |node, _| waits |= self.is_unbound_outer_var(node));
        }
        waits
    }

    fn is_unbound_outer_var(&self, node: Node) -> bool {
        let Node::Term(Term::Var(var)) = node else {
            return false;
        };
        !self.variables.is_bound(*var) && self.shared.contains(var)
    }

    fn is_ground(&self, term: &Term) -> bool {
        match term {
            Term::Var(var) => self.variables.is_bound(*var),
            Term::Comprehension(..) => {
                let mut waits = false;
                term.walk(self.line, &mut |node, _| {
                    waits |= self.is_unbound_outer_var(node)
                });
                !waits
            }
            _ => term.parts().all(|part| self.is_ground(part)),
        }
    }

    /// Matching it against a value would bind all its variables.
    fn is_pattern(&self, term: &Term) -> bool {
        match term {
            Term::Var(_) => true,
            Term::Array(items) => items.iter().all(|item| self.is_pattern(item)),
            Term::Object(fields) => fields
                .iter()
                .all(|(key, value)| self.is_ground(key) && self.is_pattern(value)),
            _ => self.is_ground(term),
        }
    }

    fn make_ground(&mut self, term: &mut Term) -> Option<()> {
        self.extract_loops(&mut [term]);
        self.is_ground(term).then_some(())
    }

    /// Turns each reference with an unbound key into a loop. As in OPA, those in calls come first.
    fn extract_loops(&mut self, terms: &mut [&mut Term]) {
        loop {
            let before = self.steps.len();
            for term in terms.iter_mut() {
                self.extract_loops_in_calls(term);
            }
            for term in terms.iter_mut() {
                self.extract_loops_in(term);
            }
            if self.steps.len() == before {
                return;
            }
        }
    }

    fn extract_loops_in_calls(&mut self, term: &mut Term) {
        for part in term.parts_mut() {
            self.extract_loops_in_calls(part);
        }
        if matches!(term, Term::Call(..)) {
            self.extract_loops_in(term);
        }
    }

    fn extract_loops_in(&mut self, term: &mut Term) {
        for part in term.parts_mut() {
            self.extract_loops_in(part);
        }
        if is_walk(term) && self.is_ground(term) {
            *term = self.element(None, all_results(term.take()));
        }
        while let Term::Ref(base, keys) = term
            && let Some(index) = keys.iter().position(|key| !self.is_ground(key))
            && self.is_ground(base)
            && self.is_pattern(&keys[index])
        {
            let rest = keys.split_off(index + 1);
            let key = keys.pop();
            let domain = base.take().indexed(keys.drain(..));
            *term = self.element(key, domain).indexed(rest);
        }
    }

    /// Each element of the domain whose key matches the pattern.
    fn element(&mut self, key: Option<Term>, domain: Term) -> Term {
        self.iterate(key, None, domain)
            .unwrap_or(Term::Const(Value::Undefined))
    }

    /// A loop whose keys and values have to match the patterns. Gives the variable of the value.
    fn iterate(&mut self, key: Option<Term>, value: Option<Term>, domain: Term) -> Option<Term> {
        let mut unmatched = Vec::new();
        let key = self.loop_variable(key, &mut unmatched);
        let value = self.loop_variable(value, &mut unmatched);
        self.push(Expr::SomeIn {
            key: Term::Var(key),
            value: Term::Var(value),
            domain,
        });
        for (mut pattern, var) in unmatched {
            self.extract_loops(&mut [&mut pattern]);
            self.match_pattern(pattern, Term::Var(var))?;
        }
        Some(Term::Var(value))
    }

    /// The pattern itself if it is an unbound variable. Otherwise a new variable, which is added to
    /// `unmatched` with the pattern that it has to match.
    fn loop_variable(&mut self, pattern: Option<Term>, unmatched: &mut Vec<(Term, Var)>) -> Var {
        let var = match pattern {
            Some(Term::Var(var)) if !self.variables.is_bound(var) => var,
            other => {
                let var = self.variables.temporary();
                unmatched.extend(other.map(|pattern| (pattern, var)));
                var
            }
        };
        self.variables.bind(var);
        var
    }

    fn unify(&mut self, left: Term, right: Term) -> Option<()> {
        let mut pairs = vec![(left, right)];
        while !pairs.is_empty() {
            let ready = pairs
                .iter()
                .position(|(left, right)| self.can_unify(left, right))?;
            match pairs.remove(ready) {
                (left, right) if self.is_ground(&right) => self.match_pattern(left, right)?,
                (left, right) if self.is_ground(&left) => self.match_pattern(right, left)?,
                (Term::Array(left), Term::Array(right)) if left.len() == right.len() => {
                    pairs.extend(left.into_iter().zip(right));
                }
                (Term::Object(left), Term::Object(right)) if left.len() == right.len() => {
                    for (key, value) in left {
                        pairs.push((value, field(&right, key.constant()?)?.clone()));
                    }
                }
                _ => return None,
            }
        }
        Some(())
    }

    fn can_unify(&self, left: &Term, right: &Term) -> bool {
        match (left, right) {
            (Term::Array(_), Term::Array(_)) | (Term::Object(_), Term::Object(_)) => true,
            _ => {
                (self.is_ground(right) && self.is_pattern(left))
                    || (self.is_ground(left) && self.is_pattern(right))
            }
        }
    }

    fn match_pattern(&mut self, pattern: Term, value: Term) -> Option<()> {
        match pattern {
            _ if self.is_ground(&pattern) => {
                self.push(Expr::Term(Term::builtin("equal", vec![pattern, value])));
            }
            Term::Var(var) => {
                self.variables.bind(var);
                self.push(Expr::Assign(pattern, value));
            }
            Term::Array(items) => {
                let indexes = (0..items.len()).map(|index| Term::Const(index.into()));
                self.match_parts("internal.is_array_of", indexes.zip(items).collect(), value)?;
            }
            Term::Object(fields) if fields.iter().all(|(key, _)| self.is_ground(key)) => {
                self.match_parts("internal.is_object_of", fields, value)?;
            }
            _ => return None,
        }
        Some(())
    }

    /// `size_test` is the builtin that tests the value's type and number of parts.
    fn match_parts(
        &mut self,
        size_test: &str,
        parts: Vec<(Term, Term)>,
        value: Term,
    ) -> Option<()> {
        let value = self.evaluated(value);
        let size = Term::Const(parts.len().into());
        self.push(Expr::Term(Term::builtin(
            size_test,
            vec![value.clone(), size],
        )));
        for (key, pattern) in parts {
            self.match_pattern(pattern, value.clone().indexed([key]))?;
        }
        Some(())
    }
}

/// `walk` is the one builtin that has many results.
fn is_walk(term: &Term) -> bool {
    matches!(term, Term::Call(Callee::Builtin(name), _) if name == "walk")
}

/// For `walk`, the array of its results. Any other call stays as it is.
fn all_results(call: Term) -> Term {
    match call {
        Term::Call(_, args) if is_walk(&call) => Term::builtin("internal.walk", args),
        other => other,
    }
}
