//! A function that only makes a few tests is written where it is used, since calling it costs more than they do.

use super::Emitter;
use crate::model::Fields;
use crate::rego::code::Place;
use crate::rego::tree::*;

const MOST_TESTS: usize = 4;

pub fn is_predicate(definitions: &[Definition]) -> bool {
    let is_test = |statement: &Statement| {
        let mut binds = false;
        statement.walk(&mut |node, _| binds |= matches!(node, Node::Term(Term::Collect(..))));
        matches!(statement.claim, Claim::Holds(_)) && !binds
    };
    let tests = definitions
        .iter()
        .map(|definition| match &definition.branches[..] {
            [
                Branch {
                    value: Term::Const(value),
                    body,
                    ..
                },
            ] if value.is_true() && !body.is_empty() => {
                body.iter().all(is_test).then_some(body.len())
            }
            _ => None,
        });
    tests
        .sum::<Option<usize>>()
        .is_some_and(|tests| tests <= MOST_TESTS)
}

impl Emitter<'_> {
    /// The tests that come to the same as this call of a predicate, each with whether it is negated.
    pub(super) fn inlined(&self, statement: &Statement) -> Option<Vec<(Place, bool, Term)>> {
        let Claim::Holds(Term::Call(callee @ Callee::Function(id), args)) = &statement.claim else {
            return None;
        };
        let definitions = self.predicates.get(id)?;
        // A body needs all of its tests and a call any of its bodies, so only these cases need no "or".
        let is_conjunction = match statement.negated {
            true => definitions
                .iter()
                .all(|definition| definition.branches[0].body.len() == 1),
            false => definitions.len() == 1,
        };
        let are_defined = args
            .iter()
            .all(|arg| matches!(arg, Term::Var(_) | Term::Const(_)));
        if !is_conjunction || !are_defined || self.is_mocked(callee) {
            return None;
        }
        let mut tests = Vec::new();
        for Definition {
            module,
            params,
            branches,
            ..
        } in definitions.iter()
        {
            for test in &branches[0].body {
                let mut term = test.terms().next()?.clone();
                substitute(&mut term, params, args)?;
                tests.push((
                    (*module, test.line),
                    test.negated != statement.negated,
                    term,
                ));
            }
        }
        Some(tests)
    }
}

fn substitute(term: &mut Term, params: &[Term], args: &[Term]) -> Option<()> {
    if let Term::Var(var) = term {
        *term = args[params
            .iter()
            .position(|param| matches!(param, Term::Var(own) if own == var))?]
        .clone();
        return Some(());
    }
    term.parts_mut()
        .try_for_each(|part| substitute(part, params, args))
}
