//! Reduces one statement to simple steps, if the variables that it needs are bound.

use rustc_hash::FxHashSet;

use super::{Planner, TEMPORARY};
use crate::model::Value;
use crate::rego::tree::*;

/// Every method gives `None` if the statement has to wait.
pub struct Attempt<'a, 'b> {
    pub planner: &'a mut Planner<'b>,
    /// The variables of the body, which an inner body shares and cannot bind.
    pub shared: &'a FxHashSet<Var>,
    pub line: usize,
    pub steps: Vec<Statement>,
}

impl Attempt<'_, '_> {
    pub fn statement(
        &mut self,
        Statement {
            claim,
            negated,
            with,
            ..
        }: Statement,
    ) -> Option<()> {
        if with.is_empty() {
            return if negated {
                self.negation(claim)
            } else {
                self.claim(claim)
            };
        }
        let (mut targets, mut args) = (Vec::new(), Vec::new());
        for With {
            target,
            replacement,
        } in with
        {
            match replacement {
                Replacement::Function(mock) => targets.push((target, Some(mock))),
                Replacement::Value(mut value) => {
                    self.ground([&mut value])?;
                    args.push(self.named(value));
                    targets.push((target, None));
                }
            }
        }
        let (outer, mark) = (std::mem::take(&mut self.steps), self.planner.trail.len());
        self.statement(Statement {
            line: self.line,
            claim,
            negated,
            with: Vec::new(),
        })?;
        let inner = std::mem::replace(&mut self.steps, outer);
        let mut outputs = self.planner.trail[mark..].to_vec();
        outputs.retain(|var| !matches!(self.planner.vars[*var].as_str(), TEMPORARY | "_"));
        self.planner.unbind_from(mark);
        let outputs = Term::Array(outputs.into_iter().map(Term::Var).collect());
        args.push(Term::Collect(
            Collection::Array,
            Box::new(outputs.clone()),
            inner,
        ));
        let solution = self.each(None, None, Term::Call(Callee::With(targets), args))?;
        outputs
            .parts()
            .enumerate()
            .try_for_each(|(index, var)| self.matches(var.clone(), at(&solution, index)))
    }

    fn claim(&mut self, claim: Claim) -> Option<()> {
        match claim {
            Claim::Declare(_) => {}
            Claim::Holds(mut term) => {
                self.ground([&mut term])?;
                self.push(Claim::Holds(term));
            }
            Claim::Unify(mut left, mut right)
            | Claim::Assign(mut left, mut right)
            | Claim::Gives {
                output: mut left,
                call: mut right,
            } => {
                self.loops(&mut [&mut left, &mut right]);
                self.unify(left, right)?;
            }
            Claim::Member {
                key,
                value,
                mut domain,
            } => {
                self.ground([&mut domain])?;
                self.each(Some(key), Some(value), domain)?;
            }
            Claim::Every {
                key,
                value,
                mut domain,
                body,
            } => {
                self.ground([&mut domain])?;
                self.shares_only_bound(&body).then(|| {
                    self.push(Claim::Every {
                        key,
                        value,
                        domain,
                        body,
                    })
                })?;
            }
        }
        Some(())
    }

    /// OPA evaluates calls and most references before the `not`, so where one is undefined the statement fails.
    fn negation(&mut self, claim: Claim) -> Option<()> {
        let mut term = match claim {
            Claim::Holds(term) => term,
            Claim::Unify(left, right) => Term::builtin("equal", vec![left, right]),
            Claim::Gives {
                mut call,
                mut output,
            } => {
                call.parts_mut()
                    .chain([&mut output])
                    .try_for_each(|part| self.lift_calls(part))?;
                (self.is_ground(&call) && self.is_ground(&output)).then_some(())?;
                self.lift_parts(&mut call);
                let test = if is_walk(&call) {
                    "internal.member_2"
                } else {
                    "equal"
                };
                let term = Term::builtin(test, vec![self.named(output), listed(call)]);
                self.deny(term);
                return Some(());
            }
            _ => return None,
        };
        term.parts_mut()
            .try_for_each(|part| self.lift_calls(part))?;
        self.is_ground(&term).then_some(())?;
        match &mut term {
            Term::Call(Callee::Builtin(name), operands) if name == "equal" => operands
                .iter_mut()
                .for_each(|operand| self.lift_parts(operand)),
            other => self.lift_parts(other),
        }
        self.deny(term);
        Some(())
    }

    fn deny(&mut self, term: Term) {
        self.steps.push(Statement {
            negated: true,
            ..Statement::new(self.line, Claim::Holds(term))
        });
    }

    fn lift_calls(&mut self, term: &mut Term) -> Option<()> {
        if !matches!(term, Term::Call(..)) {
            return term.parts_mut().try_for_each(|part| self.lift_calls(part));
        }
        self.ground([&mut *term])?;
        *term = self.named(term.take());
        Some(())
    }

    fn lift_parts(&mut self, term: &mut Term) {
        let is_ref = matches!(term, Term::Ref(..));
        for (index, part) in term.parts_mut().enumerate() {
            if !(is_ref && index == 0 && matches!(part, Term::Input | Term::Data(_))) {
                *part = self.named(part.take());
            }
        }
    }

    fn push(&mut self, claim: Claim) {
        self.steps.push(Statement::new(self.line, claim));
    }

    fn named(&mut self, term: Term) -> Term {
        if matches!(term, Term::Var(_) | Term::Const(_)) {
            return term;
        }
        let var = self.planner.fresh();
        self.planner.bind(var);
        self.push(Claim::Assign(Term::Var(var), term));
        Term::Var(var)
    }

    fn shares_only_bound(&self, body: &[Statement]) -> bool {
        let mut all = true;
        body.iter()
            .for_each(|statement| statement.walk(&mut |node, _| all &= !self.is_awaited(node)));
        all
    }

    fn is_awaited(&self, node: Node) -> bool {
        matches!(node, Node::Term(Term::Var(var)) if !self.planner.is_bound[*var] && self.shared.contains(var))
    }

    fn is_ground(&self, term: &Term) -> bool {
        match term {
            Term::Var(var) => self.planner.is_bound[*var],
            Term::Collect(..) => {
                let mut all = true;
                term.walk(self.line, &mut |node, _| all &= !self.is_awaited(node));
                all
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

    fn ground<const N: usize>(&mut self, mut terms: [&mut Term; N]) -> Option<()> {
        self.loops(&mut terms);
        terms.iter().all(|term| self.is_ground(term)).then_some(())
    }

    /// Turns each reference with an unbound key into a loop. Those in calls are the outer ones, as in OPA.
    fn loops(&mut self, terms: &mut [&mut Term]) {
        loop {
            let before = self.steps.len();
            terms.iter_mut().for_each(|term| self.loops_in_calls(term));
            terms.iter_mut().for_each(|term| self.loops_in(term));
            if self.steps.len() == before {
                return;
            }
        }
    }

    fn loops_in_calls(&mut self, term: &mut Term) {
        term.parts_mut().for_each(|part| self.loops_in_calls(part));
        if matches!(term, Term::Call(..)) {
            self.loops_in(term);
        }
    }

    fn loops_in(&mut self, term: &mut Term) {
        term.parts_mut().for_each(|part| self.loops_in(part));
        if is_walk(term) && self.is_ground(term) {
            *term = self
                .each(None, None, listed(term.take()))
                .unwrap_or(Term::Const(Value::Undefined));
        }
        while let Term::Ref(base, keys) = term {
            let Some(index) = keys.iter().position(|key| !self.is_ground(key)) else {
                return;
            };
            if !self.is_ground(base) || !self.is_pattern(&keys[index]) {
                return;
            }
            let rest = keys.split_off(index + 1);
            let key = keys.pop();
            let domain = base.take().indexed(keys.drain(..));
            *term = self
                .each(key, None, domain)
                .unwrap_or(Term::Const(Value::Undefined))
                .indexed(rest);
        }
    }

    /// A loop whose keys and values have to match the patterns. Gives the variable that holds the value.
    fn each(&mut self, key: Option<Term>, value: Option<Term>, domain: Term) -> Option<Term> {
        let mut checks = Vec::new();
        let [key, value] = [key, value].map(|pattern| {
            let var = match pattern {
                Some(Term::Var(var)) if !self.planner.is_bound[var] => var,
                other => {
                    let var = self.planner.fresh();
                    checks.extend(other.map(|pattern| (pattern, Term::Var(var))));
                    var
                }
            };
            self.planner.bind(var);
            Term::Var(var)
        });
        self.push(Claim::Member {
            key,
            value: value.clone(),
            domain,
        });
        for (mut pattern, var) in checks {
            self.loops(&mut [&mut pattern]);
            self.matches(pattern, var)?;
        }
        Some(value)
    }

    fn unify(&mut self, left: Term, right: Term) -> Option<()> {
        let mut pairs = vec![(left, right)];
        while !pairs.is_empty() {
            let is_ready = |(left, right): &(Term, Term)| {
                (self.is_ground(right) && self.is_pattern(left))
                    || (self.is_ground(left) && self.is_pattern(right))
                    || matches!(
                        (left, right),
                        (Term::Array(_), Term::Array(_)) | (Term::Object(_), Term::Object(_))
                    )
            };
            match pairs.remove(pairs.iter().position(is_ready)?) {
                (left, right) if self.is_ground(&right) => self.matches(left, right)?,
                (left, right) if self.is_ground(&left) => self.matches(right, left)?,
                (Term::Array(left), Term::Array(right)) if left.len() == right.len() => {
                    pairs.extend(left.into_iter().zip(right))
                }
                (Term::Object(left), Term::Object(right)) if left.len() == right.len() => {
                    for (key, value) in left {
                        let key = key.constant()?;
                        pairs.push((
                            value,
                            right
                                .iter()
                                .find(|(other, _)| other.constant() == Some(key))?
                                .1
                                .clone(),
                        ));
                    }
                }
                _ => return None,
            }
        }
        Some(())
    }

    fn matches(&mut self, pattern: Term, value: Term) -> Option<()> {
        let (check, parts): (_, Vec<_>) = match pattern {
            pattern if self.is_ground(&pattern) => {
                self.push(Claim::Holds(Term::builtin("equal", vec![pattern, value])));
                return Some(());
            }
            Term::Var(var) => {
                self.planner.bind(var);
                self.push(Claim::Assign(pattern, value));
                return Some(());
            }
            Term::Array(items) => (
                "internal.is_array_of",
                (0usize..)
                    .map(|index| Term::Const(index.into()))
                    .zip(items)
                    .collect(),
            ),
            Term::Object(fields) if fields.iter().all(|(key, _)| self.is_ground(key)) => {
                ("internal.is_object_of", fields)
            }
            _ => return None,
        };
        let value = self.named(value);
        self.push(Claim::Holds(Term::builtin(
            check,
            vec![value.clone(), Term::Const(parts.len().into())],
        )));
        parts
            .into_iter()
            .try_for_each(|(key, part)| self.matches(part, value.clone().indexed([key])))
    }
}

fn at(array: &Term, index: usize) -> Term {
    array.clone().indexed([Term::Const(index.into())])
}

/// `walk` is the one builtin that has many results.
fn is_walk(term: &Term) -> bool {
    matches!(term, Term::Call(Callee::Builtin(name), _) if name == "walk")
}

/// For `walk`, the array of its results. Any other call stays as it is.
fn listed(call: Term) -> Term {
    match (is_walk(&call), call) {
        (true, Term::Call(_, args)) => Term::builtin("internal.walk", args),
        (_, other) => other,
    }
}
