//! Mistakes that are refused at load, because at run time they would read as "no violation".

use super::builtins::{self, Builtin, Kinds};
use super::outline::Uses;
use super::rules::{Rules, constant_start, overlaps};
use super::tree::*;
use super::{Link, Shape};
use crate::model::text::{count, did_you_mean};
use crate::model::{Fields, Problem, Value};

type Checked<T = ()> = Result<T, Mistake>;

/// Checks each call. One whose result is an extra argument, `split(s, ",", parts)`, is marked as such.
pub struct Calls<'a> {
    pub rules: &'a Rules,
    pub link: &'a Link,
    pub module: usize,
}

impl Calls<'_> {
    pub fn check(&self, definition: &mut Definition) -> Checked {
        for term in definition.keys.iter_mut().chain(&mut definition.params) {
            self.term(term, definition.line)?;
        }
        definition.branches.iter_mut().try_for_each(|branch| {
            self.body(&mut branch.body)?;
            self.term(&mut branch.value, branch.line)
        })
    }

    fn name(&self, callee: &Callee) -> String {
        match callee {
            Callee::Name(dotted) => dotted.join("."),
            Callee::Builtin(name) => name.clone(),
            Callee::Function(id) => self.rules.all[*id].name(),
            Callee::With(_) => "with".to_owned(),
        }
    }

    fn arity(&self, callee: &Callee, line: usize) -> Checked<usize> {
        let hosted = &self.link.host_functions;
        let arity = match callee {
            Callee::Function(id) => Some(self.rules.all[*id].arity),
            Callee::Builtin(name) => builtins::find(name).map(Builtin::arity).or_else(|| {
                hosted
                    .iter()
                    .find(|function| function.name == name)
                    .map(|function| function.parameters.len())
            }),
            _ => None,
        };
        arity.ok_or_else(|| {
            let (name, package) = (self.name(callee), &self.rules.modules[self.module].package);
            let functions = self
                .rules
                .all
                .iter()
                .filter(|rule| rule.shape == Shape::Function);
            let own = functions.map(|rule| match rule.path.strip_prefix(&package[..]) {
                Some(rest) if !name.starts_with("data.") => rest.join("."),
                _ => rule.name(),
            });
            let own: Vec<_> = own.collect();
            let known = builtins::all()
                .map(|builtin| builtin.name)
                .chain(hosted.iter().map(|function| function.name));
            let hint = did_you_mean(
                &name,
                own.iter()
                    .map(String::as_str)
                    .chain(known.map(|name| name as &str)),
            );
            Mistake {
                line,
                message: format!("unknown function {name}{hint}"),
            }
        })
    }

    fn body(&self, body: &mut [Statement]) -> Checked {
        body.iter_mut()
            .try_for_each(|statement| self.statement(statement))
    }

    fn statement(
        &self,
        Statement {
            line, claim, with, ..
        }: &mut Statement,
    ) -> Checked {
        let line = *line;
        for With {
            target,
            replacement,
        } in with
        {
            let arity = if let Target::Function(real) = target {
                self.arity(real, line)?
            } else {
                0
            };
            match replacement {
                Replacement::Value(term) => self.term(term, line)?,
                Replacement::Function(mock) if self.arity(mock, line)? == arity => {}
                Replacement::Function(mock) => {
                    let (name, arguments) = (self.name(mock), count(arity, "argument"));
                    return mistake(
                        line,
                        format!(
                            "{name} must take {arguments}, as the function that it replaces does"
                        ),
                    );
                }
            }
        }
        if let Claim::Holds(Term::Call(callee, args)) = claim
            && args.len() == self.arity(callee, line)? + 1
            && let Some(mut output) = args.pop()
        {
            let mut call = Term::Call(callee.clone(), std::mem::take(args));
            self.term(&mut call, line)
                .and_then(|()| self.term(&mut output, line))?;
            *claim = Claim::Gives { call, output };
            return Ok(());
        }
        match claim {
            Claim::Declare(_) | Claim::Gives { .. } => Ok(()),
            Claim::Holds(term) => self.term(term, line),
            Claim::Unify(left, right) | Claim::Assign(left, right) => {
                self.term(left, line).and_then(|()| self.term(right, line))
            }
            Claim::Member { key, value, domain } => [key, value, domain]
                .into_iter()
                .try_for_each(|term| self.term(term, line)),
            Claim::Every { domain, body, .. } => {
                self.term(domain, line).and_then(|()| self.body(body))
            }
        }
    }

    fn term(&self, term: &mut Term, line: usize) -> Checked {
        match term {
            Term::Collect(_, head, body) => {
                return self.body(body).and_then(|()| self.term(head, line));
            }
            Term::Call(callee, args) => {
                let arity = self.arity(callee, line)?;
                if args.len() != arity {
                    let (name, arguments) = (self.name(callee), count(arity, "argument"));
                    return mistake(
                        line,
                        format!("{name} takes {arguments}, and is given {}", args.len()),
                    );
                }
                if let Callee::Builtin(name) = callee {
                    builtins::find(name)
                        .map_or(Ok(()), |builtin| argument_types(builtin, args, line))?;
                }
            }
            _ => {}
        }
        term.parts_mut().try_for_each(|part| self.term(part, line))
    }
}

fn argument_types(builtin: &Builtin, args: &[Term], line: usize) -> Checked {
    for (index, (arg, wanted)) in args.iter().zip(builtin.params()).enumerate() {
        let given = match arg {
            Term::Const(value) => Kinds::of(value),
            Term::Array(_) | Term::Collect(Collection::Array, ..) => Kinds::ARRAY,
            Term::Set(_) | Term::Collect(Collection::Set, ..) => Kinds::SET,
            Term::Object(_) | Term::Collect(Collection::Object, ..) => Kinds::OBJECT,
            Term::Call(Callee::Builtin(name), _) => {
                builtins::find(name).map_or(Kinds::ANY, Builtin::result)
            }
            _ => Kinds::ANY,
        };
        if !given.overlaps(*wanted) {
            return mistake(
                line,
                format!(
                    "argument {} of {} must be {wanted}, not {given}",
                    index + 1,
                    builtin.name
                ),
            );
        }
    }
    Ok(())
}

/// The rules, each after all that it uses.
pub fn without_recursion(rules: &Rules, uses: &[Uses]) -> Result<Vec<RuleId>, Problem> {
    let (mut order, mut is_seen, mut is_done) =
        (Vec::new(), vec![false; uses.len()], vec![false; uses.len()]);
    for root in 0..uses.len() {
        let mut path = Vec::new();
        if !std::mem::replace(&mut is_seen[root], true) {
            path.push((root, uses[root].rules.iter()));
        }
        while let Some((id, rest)) = path.last_mut() {
            match rest.next().copied() {
                None => {
                    is_done[*id] = true;
                    order.push(*id);
                    path.pop();
                }
                Some(next) if is_done[next] => {}
                Some(next) if is_seen[next] => {
                    let cycle = path
                        .iter()
                        .map(|(id, _)| *id)
                        .skip_while(|id| *id != next)
                        .chain([next]);
                    let names: Vec<_> = cycle.map(|id| rules.all[id].name()).collect();
                    return Err(rules.problem_in(
                        next,
                        format!("recursion is not allowed: {}", names.join(" -> ")),
                    ));
                }
                Some(next) => {
                    is_seen[next] = true;
                    path.push((next, uses[next].rules.iter()));
                }
            }
        }
    }
    Ok(order)
}

/// What a rule that will run must not need: a builtin that is refused, or data that is not there.
pub fn needs(
    rules: &Rules,
    link: &Link,
    replaced: &[Target],
    definition: &Definition,
) -> Vec<Problem> {
    let mut problems = Vec::new();
    let refusal = |callee: &Callee| {
        let Callee::Builtin(name) = callee else {
            return None;
        };
        let refusal = builtins::find(name)?.refusal(link.tests)?;
        (!link.tests || !replaced.contains(&Target::Function(callee.clone()))).then_some(refusal)
    };
    definition.walk(&mut |node, line| {
        let message = match node {
            Node::Term(Term::Call(callee, _)) => refusal(callee),
            Node::Statement(statement) => {
                statement
                    .with
                    .iter()
                    .find_map(|with| match &with.replacement {
                        Replacement::Function(mock) => refusal(mock),
                        Replacement::Value(_) => None,
                    })
            }
            Node::Term(Term::Data(pattern))
                if !is_provided(rules, &link.data, replaced, pattern) =>
            {
                let name = format!("data.{}", constant_start(pattern).join("."));
                let known: Vec<_> = rules.all.iter().map(|rule| rule.name()).collect();
                let hint = did_you_mean(&name, known.iter().map(String::as_str));
                Some(format!("no policy or data file provides {name}{hint}"))
            }
            _ => None,
        };
        problems.extend(message.map(|message| rules.problem(definition.module, line, message)));
    });
    problems
}

/// A key that is missing from a data file is not a mistake: such keys are often optional.
fn is_provided(
    rules: &Rules,
    data: &Value,
    replaced: &[Target],
    pattern: &[Option<String>],
) -> bool {
    if !rules.matching(pattern).is_empty() {
        return true;
    }
    let start = constant_start(pattern);
    let is_in_package =
        |module: &Module| start.len() > module.package.len() && start.starts_with(&module.package);
    let depth = rules
        .modules
        .iter()
        .filter(|module| is_in_package(module))
        .map(|module| module.package.len())
        .max();
    let provider: Vec<_> = start
        .iter()
        .take(depth.unwrap_or(0) + 1)
        .map(String::as_str)
        .collect();
    *data.at(&provider) != Value::Undefined
        || rules
            .modules
            .iter()
            .any(|module| module.package.starts_with(&start))
        || replaced
            .iter()
            .any(|target| matches!(target, Target::Data(path) if overlaps(pattern, path)))
}
