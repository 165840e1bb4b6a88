//! Gives each part of an expression its type, and refuses what the API server would not compile.

use super::expr::{Access, Call, Expr, Macro, MacroKind, Member, Program, Step};
use super::library;
use super::literals::{check_format, fold};
use super::types::{Type, listed};
use super::unify::Inference;
use super::value::Val;
use crate::model::limits::CEL_NESTING;

type Checked<T = Type> = Result<T, String>;

const TYPE_NAMES: [&str; 11] = [
    "bool",
    "bytes",
    "double",
    "int",
    "list",
    "map",
    "null_type",
    "optional_type",
    "string",
    "type",
    "uint",
];

/// The names that an expression may use.
pub struct Scope<'a> {
    pub inputs: &'a [(&'static str, Type)],
    /// The inputs that this expression may not name.
    pub hidden: &'a [&'a str],
    pub variables: &'a [(String, Program)],
}

pub fn check(mut root: Expr, scope: &Scope) -> Checked<Program> {
    let mut checker = Checker {
        scope,
        inference: Inference::default(),
        locals: Vec::new(),
        alike: Vec::new(),
        is_in_format: false,
        inputs: Vec::new(),
    };
    let result = checker.check(&mut root)?;
    for pair in checker.alike.iter().flat_map(|members| members.windows(2)) {
        let first = checker.inference.settled(&pair[0]);
        let second = checker.inference.settled(&pair[1]);
        if first != second {
            return Err(format!(
                "a list or map holds both {first} and {second}: wrap each member in dyn()"
            ));
        }
    }
    checker.inputs.sort_unstable();
    checker.inputs.dedup();
    Ok(Program {
        root: root.into(),
        result: checker.inference.settled(&result),
        inputs: checker.inputs,
    })
}

struct Checker<'a> {
    scope: &'a Scope<'a>,
    inference: Inference,
    locals: Vec<(String, Type)>,
    /// The members of each literal list or map, which must turn out to be of one type.
    alike: Vec<Vec<Type>>,
    /// The arguments of `format` are exempt from that.
    is_in_format: bool,
    inputs: Vec<&'static str>,
}

impl Checker<'_> {
    fn check(&mut self, expr: &mut Expr) -> Checked {
        let found = match expr {
            Expr::Constant(value) => Type::named(value.type_name()),
            Expr::Name(name) => {
                let (meaning, found) = self.look_up(name)?;
                *expr = meaning;
                found
            }
            Expr::Input(_) | Expr::Local(_) | Expr::Variables => Type::Dyn,
            Expr::Path(root, steps) => match well_known_type(root, steps) {
                Some(name) => {
                    *expr = Expr::Constant(Val::Type(name));
                    Type::named("type")
                }
                None => self.path(root, steps)?,
            },
            Expr::Logic { terms, .. } => {
                terms.iter_mut().try_for_each(|term| self.condition(term))?;
                Type::BOOL
            }
            Expr::Conditional(parts) => self.operator("_?_:_", &mut **parts)?,
            Expr::Call(call) => self.call(call)?,
            Expr::List(members) => {
                let types = self.members(members.iter_mut())?;
                Type::list(self.common_type(types))
            }
            Expr::Map(entries) => self.map(entries)?,
            Expr::Macro(expansion) => self.expansion(expansion)?,
        };
        if let Some(value) = fold(expr)? {
            *expr = Expr::Constant(value);
        }
        // Each link of a chain such as `.map(x, {x: x})` doubles the type.
        if self.inference.resolved(&found).size() > 2 * CEL_NESTING {
            return Err("the type of a value in it nests too deeply".to_owned());
        }
        Ok(found)
    }

    fn check_all(&mut self, exprs: &mut [Expr]) -> Checked<Vec<Type>> {
        exprs.iter_mut().map(|expr| self.check(expr)).collect()
    }

    fn expect(&mut self, found: &Type, wanted: &Type) -> Checked<()> {
        if self.inference.fit_one(found, wanted) {
            return Ok(());
        }
        let found = self.inference.settled(found);
        Err(format!("expected {wanted} but found {found}"))
    }

    fn condition(&mut self, expr: &mut Expr) -> Checked<()> {
        let found = self.check(expr)?;
        self.expect(&found, &Type::BOOL)
    }

    fn look_up(&mut self, name: &str) -> Checked<(Expr, Type)> {
        if let Some(index) = self.locals.iter().rposition(|(local, _)| local == name) {
            return Ok((Expr::Local(index), self.locals[index].1.clone()));
        }
        let inputs = self.scope.inputs;
        let input = inputs.iter().position(|(input, _)| *input == name);
        match input {
            _ if self.scope.hidden.contains(&name) => Err(format!("{name} is not available here")),
            Some(index) => {
                self.inputs.push(inputs[index].0);
                Ok((Expr::Input(index), inputs[index].1.clone()))
            }
            None if name == "variables" => Ok((Expr::Variables, Type::named("variables"))),
            None => match TYPE_NAMES.iter().find(|known| **known == name) {
                Some(name) => Ok((Expr::Constant(Val::Type(name)), Type::named("type"))),
                None => Err(format!("undeclared reference to '{name}'")),
            },
        }
    }

    fn path(&mut self, root: &mut Expr, steps: &mut [Step]) -> Checked {
        let mut current = self.check(root)?;
        for step in steps {
            current = match (step.access, step.key.constant()) {
                (Access::Field | Access::Presence, Some(Val::String(name))) => {
                    self.field(&current, name, step.is_optional)?
                }
                _ => self.index(current, step)?,
            };
            if step.access == Access::Presence {
                current = Type::BOOL;
            }
        }
        Ok(current)
    }

    fn index(&mut self, operand: Type, step: &mut Step) -> Checked {
        let key = self.check(&mut step.key)?;
        if step
            .key
            .constant()
            .is_some_and(|key| !library::is_index(key))
        {
            return Err(format!("a {key} cannot be an index"));
        }
        let name = if step.is_optional { "_[?_]" } else { "_[_]" };
        Ok(self.resolve(name, false, &[operand, key])?.0)
    }

    fn field(&mut self, operand: &Type, name: &str, is_optional: bool) -> Checked {
        let operand = self.inference.resolved(operand);
        let found = match operand.held().unwrap_or(&operand) {
            Type::Named("map", parameters) => parameters[1].clone(),
            Type::Named("variables", _) => self.variable(name)?,
            Type::Named("Authorizer", _) if name == "requestResource" => {
                Type::named("ResourceCheck")
            }
            Type::Object(fields) => {
                let field = fields.get(name).cloned();
                field.ok_or_else(|| format!("undefined field '{name}'"))?
            }
            open @ (Type::Dyn | Type::Parameter(_)) => {
                self.inference.fit_one(&Type::Dyn, open);
                Type::Dyn
            }
            other => return Err(format!("a {other} has no field '{name}'")),
        };
        if is_optional || operand.held().is_some() {
            return Ok(Type::optional(found));
        }
        Ok(found)
    }

    fn variable(&mut self, name: &str) -> Checked {
        let mut variables = self.scope.variables.iter();
        let Some((_, program)) = variables.rfind(|(variable, _)| variable == name) else {
            return Err(format!("variables.{name} is not defined before this"));
        };
        self.inputs.extend(&program.inputs);
        Ok(program.result.rewritten(&|part| {
            let kept = "bool bytes double duration int list map null_type string timestamp uint";
            (!kept.split(' ').any(|name| name == part.name())).then_some(Type::Dyn)
        }))
    }

    fn operator(&mut self, name: &str, args: &mut [Expr]) -> Checked {
        let types = self.check_all(args)?;
        Ok(self.resolve(name, false, &types)?.0)
    }

    fn call(&mut self, call: &mut Call) -> Checked {
        let was_in_format = self.is_in_format;
        self.is_in_format |= call.name == "format";
        let types = match call.args.as_mut_slice() {
            [Expr::Constant(Val::String(format)), Expr::List(members)] if call.name == "format" => {
                let members = self.members(members.iter_mut())?;
                let settled = members.iter().map(|member| self.inference.settled(member));
                check_format(format, &settled.collect::<Vec<_>>())?;
                vec![Type::STRING, Type::list(Type::Dyn)]
            }
            args => self.check_all(args)?,
        };
        self.is_in_format = was_in_format;
        let (result, overloads) = self.resolve(&call.name, call.is_method, &types)?;
        call.overloads = overloads;
        Ok(result)
    }

    /// The overloads that fit, and their result if they agree on it.
    fn resolve(
        &mut self,
        name: &str,
        is_method: bool,
        args: &[Type],
    ) -> Checked<(Type, Vec<&'static library::Overload>)> {
        let candidates = library::overloads(name);
        if candidates.is_empty() {
            return Err(format!("undeclared reference to '{name}'"));
        }
        let mut result = None;
        let mut fitting = Vec::new();
        for overload in candidates.iter().filter(|it| it.is_method == is_method) {
            let fresh = [self.inference.fresh(), self.inference.fresh()];
            let (wanted, gives) = overload.instantiate(&fresh);
            if self.inference.fit(args, &wanted) {
                fitting.push(overload);
                let gives = self.inference.resolved(&gives);
                let agrees = result.as_ref().is_none_or(|earlier| *earlier == gives);
                result = Some(if agrees { gives } else { Type::Dyn });
            }
        }
        let Some(result) = result else {
            let args: Vec<Type> = args.iter().map(|it| self.inference.settled(it)).collect();
            return Err(format!("no overload of '{name}' takes ({})", listed(&args)));
        };
        Ok((result, fitting))
    }

    fn members<'m>(&mut self, members: impl Iterator<Item = &'m mut Member>) -> Checked<Vec<Type>> {
        let mut types = Vec::new();
        for member in members {
            let found = self.check(&mut member.value)?;
            types.push(match found.held() {
                _ if !member.is_optional => found,
                Some(held) => held.clone(),
                None => return Err(format!("expected an optional but found {found}")),
            });
        }
        Ok(types)
    }

    fn common_type(&mut self, members: Vec<Type>) -> Type {
        let types = members.iter().cloned();
        let common = types.reduce(|common, next| self.inference.join(&common, &next));
        if !self.is_in_format {
            self.alike.push(members);
        }
        common.unwrap_or_else(|| self.inference.fresh())
    }

    fn map(&mut self, entries: &mut [(Expr, Member)]) -> Checked {
        let keys = entries.iter_mut().map(|(key, _)| self.check(key));
        let keys = keys.collect::<Checked<_>>()?;
        let values = self.members(entries.iter_mut().map(|(_, member)| member))?;
        Ok(Type::map(self.common_type(keys), self.common_type(values)))
    }

    /// The types of the variables of a macro.
    fn bound_by(&mut self, expansion: &Macro, range: &Type) -> Checked<Vec<Type>> {
        if matches!(expansion.kind, MacroKind::OptMap | MacroKind::OptFlatMap) {
            let (held, _) = self.resolve("value", true, std::slice::from_ref(range))?;
            return Ok(vec![held]);
        }
        match self.inference.resolved(range) {
            Type::Named("list", item) if expansion.names.len() == 1 => Ok(item),
            Type::Named("list", item) => Ok(vec![Type::INT, item[0].clone()]),
            Type::Named("map", key_and_value) => Ok(key_and_value),
            open @ (Type::Dyn | Type::Parameter(_)) => {
                self.inference.fit_one(&Type::Dyn, &open);
                Ok(vec![Type::Dyn, Type::Dyn])
            }
            other => Err(format!("a macro cannot range over a {other}")),
        }
    }

    fn expansion(&mut self, expansion: &mut Macro) -> Checked {
        let range = self.check(&mut expansion.range)?;
        let bound = self.bound_by(expansion, &range)?;
        let first = bound[0].clone();
        let outer = self.locals.len();
        self.locals
            .extend(expansion.names.iter().cloned().zip(bound));
        if let Some(filter) = &mut expansion.filter {
            self.condition(filter)?;
        }
        let body = self.check(&mut expansion.body)?;
        self.locals.truncate(outer);
        match expansion.kind {
            MacroKind::All | MacroKind::Exists | MacroKind::ExistsOne => {
                self.expect(&body, &Type::BOOL)?;
                Ok(Type::BOOL)
            }
            MacroKind::List => Ok(Type::list(body)),
            MacroKind::Map => Ok(Type::map(first, body)),
            MacroKind::MapEntry => {
                let entries = Type::map(self.inference.fresh(), self.inference.fresh());
                self.expect(&body, &entries)?;
                Ok(self.inference.resolved(&entries))
            }
            MacroKind::SortBy => {
                self.resolve("sort", true, &[Type::list(body)])?;
                let sorted = Type::list(first);
                self.expect(&range, &sorted)?;
                Ok(sorted)
            }
            MacroKind::OptMap => Ok(Type::optional(body)),
            MacroKind::OptFlatMap => {
                let none = Type::optional(self.inference.fresh());
                Ok(self.resolve("_?_:_", false, &[Type::BOOL, body, none])?.0)
            }
        }
    }
}

/// The two types whose names have dots.
fn well_known_type(root: &Expr, steps: &[Step]) -> Option<&'static str> {
    let (Expr::Name(root), [package, name]) = (root, steps) else {
        return None;
    };
    let package = package.key.constant()?.str().ok()?;
    match (root.as_str(), package, name.key.constant()?.str().ok()?) {
        ("google", "protobuf", "Duration") => Some("duration"),
        ("google", "protobuf", "Timestamp") => Some("timestamp"),
        _ => None,
    }
}
