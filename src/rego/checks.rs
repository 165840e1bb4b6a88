//! Refuses wrong calls at load, because at run time they would read as "no violation".

use super::ast::{
    Callee, Collection, Compiled, Definition, Expr, Replacement, Statement, Target, Term, With,
    compile_error,
};
use super::builtins::{self, Builtin, TypeSet};
use super::options::Link;
use super::rules::{Rules, Shape};
use crate::model::text::{count, did_you_mean};

/// Checks that each function exists and is given the right arguments. A call whose result is an
/// extra argument, as in `split(s, ",", parts)`, becomes an `Expr::CallWithOutput`.
pub fn check_calls(rules: &Rules, link: &Link, definition: &mut Definition) -> Compiled {
    let checker = CallChecker {
        rules,
        link,
        module: definition.module,
    };
    for term in definition.keys.iter_mut().chain(&mut definition.params) {
        checker.term(term, definition.line)?;
    }
    for branch in &mut definition.branches {
        checker.body(&mut branch.body)?;
        checker.term(&mut branch.value, branch.line)?;
    }
    Ok(())
}

struct CallChecker<'a> {
    rules: &'a Rules,
    link: &'a Link,
    module: usize,
}

impl CallChecker<'_> {
    fn name(&self, callee: &Callee) -> String {
        match callee {
            Callee::Name(dotted) => dotted.join("."),
            Callee::Builtin(name) => name.clone(),
            Callee::Function(id) => self.rules.all[*id].name(),
            Callee::With(_) => "with".to_owned(),
        }
    }

    fn arity(&self, callee: &Callee, line: usize) -> Compiled<usize> {
        match callee {
            Callee::Function(id) => Ok(self.rules.all[*id].arity),
            Callee::Builtin(name) if let Some(builtin) = builtins::find(name) => {
                Ok(builtin.arity())
            }
            Callee::Builtin(name) if let Some(function) = self.link.host_function(name) => {
                Ok(function.parameters.len())
            }
            _ => compile_error(line, self.unknown_function(&self.name(callee))),
        }
    }

    fn unknown_function(&self, name: &str) -> String {
        let package = &self.rules.modules[self.module].package;
        let mut known = Vec::new();
        for rule in self
            .rules
            .all
            .iter()
            .filter(|rule| rule.shape == Shape::Function)
        {
            known.push(match rule.path.strip_prefix(&package[..]) {
                Some(rest) if !name.starts_with("data.") => rest.join("."),
                _ => rule.name(),
            });
        }
        known.extend(builtins::all().map(|builtin| builtin.name.to_owned()));
        for function in &self.link.host_functions {
            known.push(function.name.to_owned());
        }
        let hint = did_you_mean(name, known.iter().map(String::as_str));
        format!("unknown function {name}{hint}")
    }

    fn body(&self, body: &mut [Statement]) -> Compiled {
        for statement in body {
            for with in &mut statement.with {
                self.with(with, statement.line)?;
            }
            self.expr(&mut statement.expr, statement.line)?;
        }
        Ok(())
    }

    fn with(&self, with: &mut With, line: usize) -> Compiled {
        let arity = match &with.target {
            Target::Function(real) => self.arity(real, line)?,
            _ => 0,
        };
        match &mut with.replacement {
            Replacement::Value(term) => self.term(term, line),
            Replacement::Function(mock) if self.arity(mock, line)? == arity => Ok(()),
            Replacement::Function(mock) => {
                let name = self.name(mock);
                let arguments = count(arity, "argument");
                let message =
                    format!("{name} must take {arguments}, as the function that it replaces does");
                compile_error(line, message)
            }
        }
    }

    fn expr(&self, expr: &mut Expr, line: usize) -> Compiled {
        if let Expr::Term(Term::Call(callee, args)) = expr
            && args.len() == self.arity(callee, line)? + 1
            && let Some(output) = args.pop()
        {
            let call = Term::Call(callee.clone(), std::mem::take(args));
            *expr = Expr::CallWithOutput { call, output };
        }
        match expr {
            Expr::SomeVars(_) => Ok(()),
            Expr::Term(term) => self.term(term, line),
            Expr::Unify(left, right) | Expr::Assign(left, right) => self.terms([left, right], line),
            Expr::CallWithOutput { call, output } => self.terms([call, output], line),
            Expr::SomeIn { key, value, domain } => self.terms([key, value, domain], line),
            Expr::Every { domain, body, .. } => {
                self.term(domain, line)?;
                self.body(body)
            }
        }
    }

    fn terms<'t>(&self, terms: impl IntoIterator<Item = &'t mut Term>, line: usize) -> Compiled {
        terms.into_iter().try_for_each(|term| self.term(term, line))
    }

    fn term(&self, term: &mut Term, line: usize) -> Compiled {
        match term {
            Term::Comprehension(_, head, body) => {
                self.body(body)?;
                self.term(head, line)?;
            }
            Term::Call(callee, args) => self.call(callee, args, line)?,
            _ => {}
        }
        self.terms(term.parts_mut(), line)
    }

    fn call(&self, callee: &Callee, args: &[Term], line: usize) -> Compiled {
        let arity = self.arity(callee, line)?;
        if args.len() != arity {
            let name = self.name(callee);
            let arguments = count(arity, "argument");
            let given = args.len();
            return compile_error(
                line,
                format!("{name} takes {arguments}, and is given {given}"),
            );
        }
        if let Callee::Builtin(name) = callee
            && let Some(builtin) = builtins::find(name)
        {
            return check_argument_types(builtin, args, line);
        }
        Ok(())
    }
}

fn check_argument_types(builtin: &Builtin, args: &[Term], line: usize) -> Compiled {
    for (index, (arg, wanted)) in args.iter().zip(builtin.params()).enumerate() {
        let given = possible_types(arg);
        if !given.overlaps(*wanted) {
            let position = index + 1;
            let name = builtin.name;
            let message = format!("argument {position} of {name} must be {wanted}, not {given}");
            return compile_error(line, message);
        }
    }
    Ok(())
}

fn possible_types(term: &Term) -> TypeSet {
    match term {
        Term::Const(value) => TypeSet::of(value),
        Term::Array(_) | Term::Comprehension(Collection::Array, ..) => TypeSet::ARRAY,
        Term::Set(_) | Term::Comprehension(Collection::Set, ..) => TypeSet::SET,
        Term::Object(_) | Term::Comprehension(Collection::Object, ..) => TypeSet::OBJECT,
        Term::Call(Callee::Builtin(name), _) => {
            builtins::find(name).map_or(TypeSet::ANY, Builtin::result)
        }
        _ => TypeSet::ANY,
    }
}
