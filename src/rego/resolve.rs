//! Decides what each name stands for: a variable, `input`, a path into `data`, a function or a
//! builtin. Afterwards no `Term::Name` is left, and a `Callee::Name` is an unknown function.

use rustc_hash::FxHashMap;

use super::ast::{
    Annotation, Callee, Compiled, Definition, Expr, Module, Replacement, Statement, Target, Term,
    Var, With, compile_error, exact_pattern,
};
use super::rules::Rules;
use super::{builtins, metadata};

pub fn resolve(rules: &Rules, definition: &mut Definition) -> Compiled {
    let mut resolver = Resolver {
        rules,
        module: &rules.modules[definition.module],
        rule_name: &definition.name,
        annotations: &definition.annotations,
        line: definition.line,
        vars: Vec::new(),
        scopes: vec![Scope::default()],
        undeclared: FxHashMap::default(),
    };
    for param in &mut definition.params {
        resolver.declare(param, Repeats::Allowed)?;
    }
    let params = resolver.scopes[0].clone();
    for branch in &mut definition.branches {
        resolver.scopes = vec![params.clone()];
        resolver.body(&mut branch.body)?;
        resolver.line = branch.line;
        resolver.terms(&mut definition.keys)?;
        resolver.term(&mut branch.value)?;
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

/// Whether a name may be declared twice, as it may among parameters: `f(x, x)`.
#[derive(Clone, Copy, PartialEq)]
enum Repeats {
    Allowed,
    Refused,
}

/// A path below one of the two root documents.
enum Global {
    Input(Vec<String>),
    Data(Vec<String>),
}

struct Resolver<'a> {
    rules: &'a Rules,
    module: &'a Module,
    rule_name: &'a [String],
    annotations: &'a [Annotation],
    line: usize,
    /// The name of each variable.
    vars: Vec<String>,
    /// Outermost first.
    scopes: Vec<Scope>,
    undeclared: FxHashMap<String, Var>,
}

impl Resolver<'_> {
    fn error<T>(&self, message: impl Into<String>) -> Compiled<T> {
        compile_error(self.line, message)
    }

    fn new_var(&mut self, name: &str) -> Var {
        self.vars.push(name.to_owned());
        self.vars.len() - 1
    }

    fn scope(&mut self) -> &mut Scope {
        let last = self.scopes.len() - 1;
        &mut self.scopes[last]
    }

    fn local(&self, name: &str) -> Option<Var> {
        let mut scopes = self.scopes.iter().rev();
        scopes.find_map(|scope| scope.declared.get(name).copied())
    }

    /// The path, starting with `data` or `input`, that a name stands for in this file.
    fn global_path(&self, name: &str) -> Option<Vec<String>> {
        let mut imports = self.module.imports.iter();
        if let Some(import) = imports.find(|import| import.alias == name) {
            return Some(import.path.clone());
        }
        if name == "data" || name == "input" {
            return Some(vec![name.to_owned()]);
        }
        let package = &self.module.package;
        let path = [&["data".to_owned()], &package[..], &[name.to_owned()]].concat();
        let is_rule = self
            .rules
            .at_or_below(&path[1..])
            .any(|id| self.rules.package_of(id) == package);
        is_rule.then_some(path)
    }

    fn global(&self, dotted: &[String]) -> Option<Global> {
        let start = self.global_path(&dotted[0])?;
        let path = [&start[1..], &dotted[1..]].concat();
        if start[0] == "data" {
            Some(Global::Data(self.in_namespace(path)))
        } else {
            Some(Global::Input(path))
        }
    }

    /// A path into `data`, moved if it leads to a package of this file's namespace.
    fn in_namespace(&self, mut path: Vec<String>) -> Vec<String> {
        if let Some(namespace) = &self.module.namespace
            && let Some(first) = path.first()
        {
            let mut packages = self.rules.modules.iter().map(|module| &module.package);
            if packages.any(|package| package[0] == *namespace && package.get(1) == Some(first)) {
                path.insert(0, namespace.clone());
            }
        }
        path
    }

    fn declare_name(&mut self, name: &str, repeats: Repeats) -> Compiled<Var> {
        if name == "_" {
            return Ok(self.new_var(name));
        }
        match self.scope().declared.get(name).copied() {
            Some(var) if repeats == Repeats::Allowed => return Ok(var),
            Some(_) => return self.error(format!("the variable {name} is already declared above")),
            None => {}
        }
        let undeclared = self.undeclared.get(name).copied();
        if undeclared.is_some_and(|var| self.scope().used.contains(&var)) {
            return self.error(format!("the variable {name} is used above its declaration"));
        }
        let var = self.new_var(name);
        self.scope().declared.insert(name.to_owned(), var);
        Ok(var)
    }

    fn declare(&mut self, pattern: &mut Term, repeats: Repeats) -> Compiled {
        match pattern {
            Term::Name(name) => *pattern = Term::Var(self.declare_name(name, repeats)?),
            Term::Array(items) => {
                for item in items {
                    self.declare(item, repeats)?;
                }
            }
            Term::Object(fields) => {
                for (key, value) in fields {
                    self.term(key)?;
                    self.declare(value, repeats)?;
                }
            }
            other => self.term(other)?,
        }
        Ok(())
    }

    fn body(&mut self, body: &mut [Statement]) -> Compiled {
        for statement in body {
            self.line = statement.line;
            for with in &mut statement.with {
                self.with(with)?;
            }
            self.expr(&mut statement.expr)?;
        }
        Ok(())
    }

    fn expr(&mut self, expr: &mut Expr) -> Compiled {
        match expr {
            Expr::Term(term) => self.term(term)?,
            Expr::Unify(left, right) => self.terms([left, right])?,
            Expr::CallWithOutput { call, output } => self.terms([call, output])?,
            Expr::Assign(left, _) if !is_assignable(left) => {
                return self.error("`:=` assigns only to variables: compare with `==`");
            }
            Expr::Assign(left, right) => {
                self.term(right)?;
                self.declare(left, Repeats::Refused)?;
            }
            Expr::SomeVars(names) => {
                for name in names {
                    self.declare_name(name, Repeats::Refused)?;
                }
            }
            Expr::SomeIn { key, value, domain } => {
                self.term(domain)?;
                self.declare(key, Repeats::Refused)?;
                self.declare(value, Repeats::Refused)?;
            }
            Expr::Every {
                key,
                value,
                domain,
                body,
            } => {
                self.term(domain)?;
                self.scopes.push(Scope::default());
                self.declare(key, Repeats::Refused)?;
                self.declare(value, Repeats::Refused)?;
                self.body(body)?;
                self.scopes.pop();
            }
        }
        Ok(())
    }

    /// A policy's function hides a builtin of the same name.
    fn function(&self, dotted: &[String]) -> Option<Callee> {
        if let Some(Global::Data(path)) = self.global(dotted)
            && let Some(id) = self.rules.function(&path)
        {
            return Some(Callee::Function(id));
        }
        let name = dotted.join(".");
        builtins::is_function(&name).then_some(Callee::Builtin(name))
    }

    /// The function that a name stands for where it is not called. There a rule or an import hides
    /// a builtin too.
    fn function_as_value(&self, dotted: &[String]) -> Option<Callee> {
        let callee = self.function(dotted)?;
        let is_hidden =
            matches!(callee, Callee::Builtin(_)) && self.global_path(&dotted[0]).is_some();
        (!is_hidden).then_some(callee)
    }

    fn with(&mut self, with: &mut With) -> Compiled {
        if let Target::Name(dotted) = &with.target {
            with.target = self.with_target(dotted)?;
        }
        let Replacement::Value(value) = &mut with.replacement else {
            return Ok(());
        };
        if let Target::Function(_) = with.target
            && let Some(dotted) = value.dotted()
            && self.local(&dotted[0]).is_none()
            && let Some(mock) = self.function_as_value(&dotted)
        {
            with.replacement = Replacement::Function(mock);
            return Ok(());
        }
        self.term(value)
    }

    fn with_target(&self, dotted: &[String]) -> Compiled<Target> {
        if let Some(callee) = self.function_as_value(dotted) {
            return Ok(Target::Function(callee));
        }
        match self.global(dotted) {
            Some(Global::Data(path)) => Ok(Target::Data(path)),
            Some(Global::Input(path)) => Ok(Target::Input(path)),
            None => {
                let name = dotted.join(".");
                self.error(format!(
                    "`with` replaces input, data or a function, and {name} is none"
                ))
            }
        }
    }

    fn terms<'t>(&mut self, terms: impl IntoIterator<Item = &'t mut Term>) -> Compiled {
        terms.into_iter().try_for_each(|term| self.term(term))
    }

    fn term(&mut self, term: &mut Term) -> Compiled {
        match term {
            Term::Name(name) => *term = self.reference(name, Vec::new())?,
            Term::Ref(base, keys) if matches!(**base, Term::Name(_)) => {
                self.terms(keys.iter_mut())?;
                if let Term::Name(name) = &**base {
                    *term = self.reference(name, std::mem::take(keys))?;
                }
            }
            Term::Comprehension(_, head, body) => {
                let line = self.line;
                self.scopes.push(Scope::default());
                self.body(body)?;
                self.line = line;
                self.term(head)?;
                self.scopes.pop();
            }
            Term::Call(Callee::Name(dotted), args) => {
                *term = self.call(dotted, std::mem::take(args))?;
            }
            _ => self.terms(term.parts_mut())?,
        }
        Ok(())
    }

    fn reference(&mut self, name: &str, mut keys: Vec<Term>) -> Compiled<Term> {
        if name == "_" {
            return Ok(Term::Var(self.new_var(name)).indexed(keys));
        }
        if let Some(var) = self.local(name) {
            return Ok(Term::Var(var).indexed(keys));
        }
        let mut dotted = vec![name.to_owned()];
        dotted.extend(keys.iter().map_while(Term::text).map(str::to_owned));
        let Some(global) = self.global(&dotted) else {
            return Ok(Term::Var(self.undeclared_var(name)).indexed(keys));
        };
        keys.drain(..dotted.len() - 1);
        match global {
            Global::Input(path) => {
                let path = path.into_iter().map(|key| Term::Const(key.into()));
                Ok(Term::Input.indexed(path.chain(keys)))
            }
            Global::Data(path) => self.data_reference(&path, keys),
        }
    }

    fn undeclared_var(&mut self, name: &str) -> Var {
        let known = self.undeclared.get(name).copied();
        let var = known.unwrap_or_else(|| self.new_var(name));
        self.undeclared.insert(name.to_owned(), var);
        self.scope().used.push(var);
        var
    }

    fn data_reference(&self, path: &[String], keys: Vec<Term>) -> Compiled<Term> {
        if let Some(id) = self.rules.function_along(path) {
            let name = self.rules.all[id].name();
            return self.error(format!("{name} is a function, and is not called here"));
        }
        let mut pattern = exact_pattern(path);
        pattern.extend(keys.iter().map(|key| key.text().map(str::to_owned)));
        Ok(Term::Data(pattern).indexed(keys))
    }

    fn call(&mut self, dotted: &[String], mut args: Vec<Term>) -> Compiled<Term> {
        let callee = self.function(dotted);
        if let Some(Callee::Builtin(name)) = callee {
            return self.builtin_call(name, args);
        }
        self.terms(&mut args)?;
        if let Some(callee) = callee {
            return Ok(Term::Call(callee, args));
        }
        match self.global(dotted) {
            // A function of no arguments is a rule.
            Some(Global::Data(path)) if args.is_empty() && self.rules.at(&path).is_some() => {
                Ok(Term::Data(exact_pattern(&path)))
            }
            Some(Global::Data(mut path)) => {
                path.insert(0, "data".to_owned());
                Ok(Term::Call(Callee::Name(path), args))
            }
            _ => Ok(Term::Call(Callee::Name(dotted.to_vec()), args)),
        }
    }

    /// Some builtins need to know where they are called from.
    fn builtin_call(&mut self, name: String, mut args: Vec<Term>) -> Compiled<Term> {
        match name.as_str() {
            "print" => return self.print_call(args),
            "rego.metadata.rule" if args.is_empty() => {
                return metadata::rule(self.module, self.annotations).map(Term::Const);
            }
            "rego.metadata.chain" if args.is_empty() => {
                return metadata::chain(self.rules, self.module, self.rule_name, self.annotations)
                    .map(Term::Const);
            }
            _ => self.terms(&mut args)?,
        }
        // These find their files beside the policy that calls them.
        if let "parse_config_file" | "parse_combined_config_files" = name.as_str()
            && let Some(paths) = args.first_mut()
        {
            let policy = Term::Const(self.module.file.as_str().into());
            *paths = Term::builtin("internal.beside", vec![policy, paths.take()]);
        }
        Ok(Term::Call(Callee::Builtin(name), args))
    }

    fn print_call(&mut self, args: Vec<Term>) -> Compiled<Term> {
        let location = Term::Const(format!("{}:{}", self.module.file, self.line).into());
        let parts = args
            .into_iter()
            .map(|arg| arg.every_value(Vec::new(), self.line));
        let mut call = Term::builtin(
            "internal.print",
            vec![location, Term::Array(parts.collect())],
        );
        self.term(&mut call)?;
        Ok(call)
    }
}

fn is_assignable(term: &Term) -> bool {
    match term {
        Term::Name(_) | Term::Array(_) | Term::Object(_) => true,
        Term::Const(value) => value.as_array().is_ok(),
        _ => false,
    }
}
