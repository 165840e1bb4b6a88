//! Decides what each name stands for: a variable, `input`, a path into `data`, a function or a builtin.

use rustc_hash::FxHashMap;

use super::rules::Rules;
use super::syntax::every_value;
use super::tree::*;
use super::{builtins, metadata};

type Resolved<T = ()> = Result<T, Mistake>;

pub fn resolve(rules: &Rules, definition: &mut Definition) -> Resolved {
    let mut resolver = Resolver {
        rules,
        module: &rules.modules[definition.module],
        head: (&definition.name, &definition.annotations),
        line: definition.line,
        vars: Vec::new(),
        scopes: vec![Scope::default()],
        undeclared: FxHashMap::default(),
    };
    for param in &mut definition.params {
        resolver.declare(param, true)?;
    }
    let params = resolver.scopes[0].clone();
    for branch in &mut definition.branches {
        resolver.scopes = vec![params.clone()];
        resolver.body(&mut branch.body)?;
        resolver.line = branch.line;
        definition
            .keys
            .iter_mut()
            .chain([&mut branch.value])
            .try_for_each(|term| resolver.term(term))?;
    }
    definition.vars = resolver.vars;
    Ok(())
}

#[derive(Clone, Default)]
struct Scope {
    declared: FxHashMap<String, Var>,
    /// Names that were used here with no declaration, and so can no longer get one.
    used: Vec<Var>,
}

struct Resolver<'a> {
    rules: &'a Rules,
    module: &'a Module,
    head: (&'a [String], &'a [Annotation]),
    line: usize,
    vars: Vec<String>,
    scopes: Vec<Scope>,
    undeclared: FxHashMap<String, Var>,
}

impl Resolver<'_> {
    fn fresh(&mut self, name: &str) -> Var {
        self.vars.push(name.to_owned());
        self.vars.len() - 1
    }

    fn scope(&mut self) -> &mut Scope {
        let last = self.scopes.len() - 1;
        &mut self.scopes[last]
    }

    fn local(&self, name: &str) -> Option<Var> {
        self.scopes
            .iter()
            .rev()
            .find_map(|scope| scope.declared.get(name).copied())
    }

    /// The path, from `data` or `input`, that a name stands for in this file.
    fn global(&self, name: &str) -> Option<Vec<String>> {
        if let Some(import) = self
            .module
            .imports
            .iter()
            .find(|import| import.alias == name)
        {
            return Some(import.path.clone());
        }
        if name == "data" || name == "input" {
            return Some(vec![name.to_owned()]);
        }
        let package = &self.module.package;
        let path = [&["data".to_owned()], &package[..], &[name.to_owned()]].concat();
        let in_package =
            |id: RuleId| self.rules.modules[self.rules.all[id].module].package == *package;
        let is_rule = self.rules.at_or_below(&path[1..]).any(in_package);
        is_rule.then_some(path)
    }

    /// A path into `data`, moved if it leads to a package of this file's namespace.
    fn in_namespace(&self, mut path: Vec<String>) -> Vec<String> {
        if let (Some(namespace), Some(first)) = (&self.module.namespace, path.first()) {
            let moved = |module: &Module| {
                module.package[0] == *namespace && module.package.get(1) == Some(first)
            };
            if self.rules.modules.iter().any(moved) {
                path.insert(0, namespace.clone());
            }
        }
        path
    }

    /// Whether the dotted name is under `data` (or else `input`), and its path from there.
    fn expand(&self, dotted: &[String]) -> Option<(bool, Vec<String>)> {
        let start = self.global(&dotted[0])?;
        let path = [&start[1..], &dotted[1..]].concat();
        Some(if start[0] == "data" {
            (true, self.in_namespace(path))
        } else {
            (false, path)
        })
    }

    fn declare_name(&mut self, name: &str, may_repeat: bool) -> Resolved<Var> {
        if name == "_" {
            return Ok(self.fresh(name));
        }
        let undeclared = self.undeclared.get(name).copied();
        match self.scope().declared.get(name).copied() {
            Some(var) if may_repeat => return Ok(var),
            Some(_) => {
                return mistake(
                    self.line,
                    format!("the variable {name} is already declared above"),
                );
            }
            None if undeclared.is_some_and(|var| self.scope().used.contains(&var)) => {
                return mistake(
                    self.line,
                    format!("the variable {name} is used above its declaration"),
                );
            }
            None => {}
        }
        let var = self.fresh(name);
        self.scope().declared.insert(name.to_owned(), var);
        Ok(var)
    }

    fn declare(&mut self, pattern: &mut Term, may_repeat: bool) -> Resolved {
        match pattern {
            Term::Name(name) => *pattern = Term::Var(self.declare_name(name, may_repeat)?),
            Term::Array(items) => items
                .iter_mut()
                .try_for_each(|item| self.declare(item, may_repeat))?,
            Term::Object(fields) => {
                for (key, value) in fields {
                    self.term(key)?;
                    self.declare(value, may_repeat)?;
                }
            }
            other => self.term(other)?,
        }
        Ok(())
    }

    fn body(&mut self, body: &mut [Statement]) -> Resolved {
        body.iter_mut()
            .try_for_each(|statement| self.statement(statement))
    }

    fn statement(&mut self, statement: &mut Statement) -> Resolved {
        self.line = statement.line;
        statement
            .with
            .iter_mut()
            .try_for_each(|with| self.with(with))?;
        match &mut statement.claim {
            Claim::Holds(term) => self.term(term),
            Claim::Unify(left, right)
            | Claim::Gives {
                call: left,
                output: right,
            } => self.term(left).and_then(|()| self.term(right)),
            Claim::Assign(left, right) => {
                let is_collection =
                    matches!(left.constant(), Some(value) if value.as_array().is_ok());
                if !is_collection
                    && !matches!(left, Term::Name(_) | Term::Array(_) | Term::Object(_))
                {
                    return mistake(
                        self.line,
                        "`:=` assigns only to variables: compare with `==`",
                    );
                }
                self.term(right).and_then(|()| self.declare(left, false))
            }
            Claim::Declare(names) => names
                .iter()
                .try_for_each(|name| self.declare_name(name, false).map(drop)),
            Claim::Member { key, value, domain } => {
                self.term(domain)?;
                self.declare(key, false)
                    .and_then(|()| self.declare(value, false))
            }
            Claim::Every {
                key,
                value,
                domain,
                body,
            } => {
                self.term(domain)?;
                self.scopes.push(Scope::default());
                self.declare(key, false)?;
                self.declare(value, false)?;
                self.body(body)?;
                self.scopes.pop();
                Ok(())
            }
        }
    }

    fn function(&self, dotted: &[String]) -> Option<Callee> {
        let own = self
            .expand(dotted)
            .and_then(|(in_data, path)| self.rules.function(&path).filter(|_| in_data));
        let name = dotted.join(".");
        own.map(Callee::Function)
            .or_else(|| builtins::is_function(&name).then_some(Callee::Builtin(name)))
    }

    fn with(&mut self, with: &mut With) -> Resolved {
        let (Target::Name(dotted), Replacement::Value(value)) =
            (&with.target, &mut with.replacement)
        else {
            return Ok(());
        };
        with.target = match (self.function(dotted), self.expand(dotted)) {
            (Some(callee @ Callee::Function(_)), _) | (Some(callee), None) => {
                Target::Function(callee)
            }
            (_, Some((true, path))) => Target::Data(path),
            (_, Some((false, path))) => Target::Input(path),
            (None, None) => {
                let name = dotted.join(".");
                return mistake(
                    self.line,
                    format!("`with` replaces input, data or a function, and {name} is none"),
                );
            }
        };
        let name = value.dotted().filter(|name| self.local(&name[0]).is_none());
        let mock = name.and_then(|name| {
            self.function(&name).filter(|callee| {
                matches!(callee, Callee::Function(_)) || self.global(&name[0]).is_none()
            })
        });
        match (&with.target, mock) {
            (Target::Function(_), Some(mock)) => with.replacement = Replacement::Function(mock),
            _ => self.term(value)?,
        }
        Ok(())
    }

    fn term(&mut self, term: &mut Term) -> Resolved {
        match term {
            Term::Name(name) => *term = self.reference(name, Vec::new())?,
            Term::Ref(base, keys) if matches!(**base, Term::Name(_)) => {
                keys.iter_mut().try_for_each(|key| self.term(key))?;
                if let Term::Name(name) = &**base {
                    *term = self.reference(name, std::mem::take(keys))?;
                }
            }
            Term::Collect(_, head, body) => {
                let line = self.line;
                self.scopes.push(Scope::default());
                self.body(body)?;
                self.line = line;
                self.term(head)?;
                self.scopes.pop();
            }
            Term::Call(Callee::Name(dotted), args) => {
                *term = self.call(dotted, std::mem::take(args))?
            }
            _ => term.parts_mut().try_for_each(|part| self.term(part))?,
        }
        Ok(())
    }

    fn reference(&mut self, name: &str, mut keys: Vec<Term>) -> Resolved<Term> {
        if let Some(var) = if name == "_" {
            Some(self.fresh(name))
        } else {
            self.local(name)
        } {
            return Ok(Term::Var(var).indexed(keys));
        }
        let constant = keys.iter().map_while(Term::text);
        let dotted: Vec<_> = std::iter::once(name)
            .chain(constant)
            .map(str::to_owned)
            .collect();
        let Some((in_data, path)) = self.expand(&dotted) else {
            let var = self
                .undeclared
                .get(name)
                .copied()
                .unwrap_or_else(|| self.fresh(name));
            self.undeclared.insert(name.to_owned(), var);
            self.scope().used.push(var);
            return Ok(Term::Var(var).indexed(keys));
        };
        keys.drain(..dotted.len() - 1);
        if !in_data {
            return Ok(Term::Input.indexed(
                path.into_iter()
                    .map(|key| Term::Const(key.into()))
                    .chain(keys),
            ));
        }
        if let Some(id) = self.rules.function_along(&path) {
            return mistake(
                self.line,
                format!(
                    "{} is a function, and is not called here",
                    self.rules.all[id].name()
                ),
            );
        }
        let rest = keys.iter().map(|key| key.text().map(str::to_owned));
        Ok(Term::Data(path.into_iter().map(Some).chain(rest).collect()).indexed(keys))
    }

    fn call(&mut self, dotted: &[String], mut args: Vec<Term>) -> Resolved<Term> {
        let callee = self.function(dotted);
        match &callee {
            Some(Callee::Builtin(name)) if name == "print" => {
                let place = Term::Const(format!("{}:{}", self.module.file, self.line).into());
                let parts = args
                    .into_iter()
                    .map(|arg| every_value(arg, Vec::new(), self.line))
                    .collect();
                let mut call = Term::builtin("internal.print", vec![place, Term::Array(parts)]);
                return self.term(&mut call).map(|()| call);
            }
            Some(Callee::Builtin(name))
                if name.starts_with("rego.metadata.") && args.is_empty() =>
            {
                let of = if name.ends_with("chain") {
                    metadata::chain
                } else {
                    metadata::rule
                };
                return of(self.rules, self.module, self.head.0, self.head.1).map(Term::Const);
            }
            _ => args.iter_mut().try_for_each(|arg| self.term(arg))?,
        }
        // These find their files beside the policy that calls them.
        if let (Some(Callee::Builtin(name)), Some(paths)) = (&callee, args.first_mut())
            && matches!(
                name.as_str(),
                "parse_config_file" | "parse_combined_config_files"
            )
        {
            let beside = Term::Const(self.module.file.as_str().into());
            *paths = Term::builtin("internal.beside", vec![beside, paths.take()]);
        }
        if let Some(callee) = callee {
            return Ok(Term::Call(callee, args));
        }
        // A function of no arguments is a rule.
        match self.expand(dotted).filter(|(in_data, _)| *in_data) {
            Some((_, path)) if args.is_empty() && self.rules.at(&path).is_some() => {
                Ok(Term::Data(path.into_iter().map(Some).collect()))
            }
            Some((_, path)) => Ok(Term::Call(
                Callee::Name([&["data".to_owned()], &path[..]].concat()),
                args,
            )),
            None => Ok(Term::Call(Callee::Name(dotted.to_vec()), args)),
        }
    }
}
