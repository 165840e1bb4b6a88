//! From text to a tree of bounded depth, through the `cel` crate.
//!
//! Its Pratt parser is used because the default one overflows the stack on 60 parentheses. That
//! parser expands the standard macros, which are recognised again here, and leaves the others as
//! calls.

use cel::common::ast::{self, EntryExpr, IdedExpr, LiteralValue, operators};
use cel::parser::pratt_parser::{Lexer, TokenKind};
use cel::parser::{ParseErrors, PrattParser};

use super::expr::{Access, Call, Expr, Macro, MacroKind, Member, Step};
use super::library;
use super::value::Val;
use crate::model::limits::{CEL_CHARACTERS, CEL_NESTING, CEL_OPERATORS};

type Parsed<T = Expr> = Result<T, String>;

/// Those that can make a tree deeper. `&&` and `||` make a balanced one.
const OPERATORS: [&str; 18] = [
    "(", "[", "{", ".", "?", "!", "+", "-", "*", "/", "%", "<", "<=", ">", ">=", "==", "!=", "in",
];

pub fn parse(source: &str) -> Parsed {
    if source.chars().count() > CEL_CHARACTERS {
        return Err(format!("it has more than {CEL_CHARACTERS} characters"));
    }
    // The parser bounds brackets, but recurses and copies along a chain such as `a.f().f()`.
    if count_operators(source) > CEL_OPERATORS {
        return Err(format!("it has more than {CEL_OPERATORS} operators"));
    }
    let parser = PrattParser::new()
        .enable_optional_syntax(true)
        .max_recursion_depth(CEL_NESTING as u16);
    convert(&parser.parse(source).map_err(first_error)?, 0)
}

fn count_operators(source: &str) -> usize {
    let mut lexer = Lexer::new(source);
    let tokens = std::iter::repeat_with(|| lexer.lex()).take(source.len());
    let tokens = tokens.take_while(|token| token.kind != TokenKind::TokEnd);
    tokens
        .filter(|token| OPERATORS.contains(&token.kind.as_str()))
        .count()
}

fn too_deep() -> String {
    format!("it nests more than {CEL_NESTING} levels deep")
}

fn first_error(errors: ParseErrors) -> String {
    match errors.errors.first() {
        Some(error) if error.msg.contains("recursion limit") => too_deep(),
        Some(error) => format!("at {}:{}: {}", error.pos.0, error.pos.1, error.msg),
        None => "it is not CEL".to_owned(),
    }
}

fn convert(node: &IdedExpr, outer: usize) -> Parsed {
    if outer > CEL_NESTING {
        return Err(too_deep());
    }
    let depth = outer + 1;
    match &node.expr {
        ast::Expr::Literal(value) => Ok(Expr::Constant(literal(value))),
        ast::Expr::Ident(name) => Ok(Expr::Name(name.clone())),
        ast::Expr::Select(select) => select_field(select, depth),
        ast::Expr::Call(call) => convert_call(call, depth),
        ast::Expr::List(list) => convert_list(list, depth),
        ast::Expr::Map(map) => convert_map(map, depth),
        ast::Expr::Comprehension(expanded) => standard_macro(expanded, depth),
        ast::Expr::Struct(object) => Err(format!("there is no type {}", object.type_name)),
        ast::Expr::Unspecified => Err("it is not CEL".to_owned()),
    }
}

fn convert_all<'a>(nodes: impl Iterator<Item = &'a IdedExpr>, depth: usize) -> Parsed<Vec<Expr>> {
    nodes.map(|node| convert(node, depth)).collect()
}

fn literal(value: &LiteralValue) -> Val {
    match value {
        LiteralValue::Null => Val::Null,
        LiteralValue::Boolean(flag) => Val::Bool(*flag.inner()),
        LiteralValue::Int(number) => Val::Int(*number.inner()),
        LiteralValue::UInt(number) => Val::Uint(*number.inner()),
        LiteralValue::Double(number) => Val::Double(*number.inner()),
        LiteralValue::String(text) => text.inner().into(),
        LiteralValue::Bytes(bytes) => Val::Bytes(bytes.inner().into()),
    }
}

fn convert_list(list: &ast::ListExpr, depth: usize) -> Parsed {
    let mut members = Vec::new();
    for (index, element) in list.elements.iter().enumerate() {
        members.push(Member {
            value: convert(element, depth)?,
            is_optional: list.optional_indices.contains(&index),
        });
    }
    Ok(Expr::List(members))
}

fn convert_map(map: &ast::MapExpr, depth: usize) -> Parsed {
    let mut entries = Vec::new();
    for entry in &map.entries {
        let EntryExpr::MapEntry(entry) = &entry.expr else {
            return Err("a map has keys, not fields".to_owned());
        };
        let member = Member {
            value: convert(&entry.value, depth)?,
            is_optional: entry.optional,
        };
        entries.push((convert(&entry.key, depth)?, member));
    }
    Ok(Expr::Map(entries))
}

fn select_field(select: &ast::SelectExpr, depth: usize) -> Parsed {
    let step = Step {
        key: Expr::Constant(select.field.as_str().into()),
        access: if select.test {
            Access::Presence
        } else {
            Access::Field
        },
        is_optional: false,
    };
    Ok(extend(convert(&select.operand, depth)?, step))
}

fn extend(operand: Expr, step: Step) -> Expr {
    match operand {
        Expr::Path(root, mut steps) if steps.iter().all(|it| it.access != Access::Presence) => {
            steps.push(step);
            Expr::Path(root, steps)
        }
        other => Expr::Path(Box::new(other), vec![step]),
    }
}

fn convert_call(call: &ast::CallExpr, depth: usize) -> Parsed {
    let name = call.func_name.as_str();
    let access = match (name, call.args.as_slice()) {
        (operators::LOGICAL_AND | operators::LOGICAL_OR, terms) => {
            return Ok(Expr::Logic {
                decisive: name == operators::LOGICAL_OR,
                terms: convert_all(terms.iter(), depth)?,
            });
        }
        (operators::CONDITIONAL, [condition, then, otherwise]) => {
            return Ok(Expr::Conditional(Box::new([
                convert(condition, depth)?,
                convert(then, depth)?,
                convert(otherwise, depth)?,
            ])));
        }
        (operators::INDEX | operators::OPT_INDEX, [_, _]) => Access::Index,
        (operators::OPT_SELECT, [_, _]) => Access::Field,
        _ => return function_or_macro(call, depth),
    };
    let step = Step {
        key: convert(&call.args[1], depth)?,
        access,
        is_optional: name != operators::INDEX,
    };
    Ok(extend(convert(&call.args[0], depth)?, step))
}

fn function_or_macro(call: &ast::CallExpr, depth: usize) -> Parsed {
    let mut name = call.func_name.clone();
    let mut target = call.target.as_deref();
    if let Some(range) = target
        && let Some((kind, variables)) = macro_named(&name, call.args.len())
    {
        return library_macro(kind, range, call.args.split_at(variables), depth);
    }
    if let Some(ast::Expr::Ident(prefix)) = target.map(|target| &target.expr)
        && !library::overloads(&format!("{prefix}.{name}")).is_empty()
    {
        name = format!("{prefix}.{name}");
        target = None;
    }
    Ok(Expr::Call(Call {
        name,
        is_method: target.is_some(),
        args: convert_all(target.into_iter().chain(&call.args), depth)?,
        overloads: Vec::new(),
    }))
}

/// With the number of its variables.
fn macro_named(name: &str, arguments: usize) -> Option<(MacroKind, usize)> {
    Some(match (name, arguments) {
        ("all", 3) => (MacroKind::All, 2),
        ("exists", 3) => (MacroKind::Exists, 2),
        ("exists_one" | "existsOne", 3) => (MacroKind::ExistsOne, 2),
        ("transformList", 3 | 4) => (MacroKind::List, 2),
        ("transformMap", 3 | 4) => (MacroKind::Map, 2),
        ("transformMapEntry", 3 | 4) => (MacroKind::MapEntry, 2),
        ("sortBy", 2) => (MacroKind::SortBy, 1),
        ("optMap", 2) => (MacroKind::OptMap, 1),
        ("optFlatMap", 2) => (MacroKind::OptFlatMap, 1),
        _ => return None,
    })
}

fn library_macro(
    kind: MacroKind,
    range: &IdedExpr,
    (variables, rest): (&[IdedExpr], &[IdedExpr]),
    depth: usize,
) -> Parsed {
    let mut names = Vec::new();
    for variable in variables {
        match &variable.expr {
            ast::Expr::Ident(name) if !names.contains(name) => names.push(name.clone()),
            _ => return Err("the variables of a macro must be distinct names".to_owned()),
        }
    }
    let mut parts = convert_all(rest.iter(), depth)?;
    let body = parts.pop().ok_or("a macro needs a body")?;
    Ok(Expr::Macro(Box::new(Macro {
        kind,
        range: convert(range, depth)?,
        names,
        filter: parts.pop(),
        body,
    })))
}

/// The step of the expansion says which macro it was.
fn standard_macro(expanded: &ast::ComprehensionExpr, depth: usize) -> Parsed {
    let (filter, step) = match operands(&expanded.loop_step) {
        (operators::CONDITIONAL, [filter, step, _]) => (Some(filter), step),
        _ => (None, &expanded.loop_step),
    };
    let (kind, filter, body) = match (operands(step), filter) {
        ((operators::LOGICAL_AND, [_, body]), _) => (MacroKind::All, None, body),
        ((operators::LOGICAL_OR, [_, body]), _) => (MacroKind::Exists, None, body),
        ((operators::ADD, [_, added]), _) if let ast::Expr::List(list) = &added.expr => {
            (MacroKind::List, filter, &list.elements[0])
        }
        (_, Some(body)) => (MacroKind::ExistsOne, None, body),
        _ => return Err("it uses an unknown macro".to_owned()),
    };
    Ok(Expr::Macro(Box::new(Macro {
        kind,
        range: convert(&expanded.iter_range, depth)?,
        names: vec![expanded.iter_var.clone()],
        filter: filter.map(|node| convert(node, depth)).transpose()?,
        body: convert(body, depth)?,
    })))
}

fn operands(node: &IdedExpr) -> (&str, &[IdedExpr]) {
    match &node.expr {
        ast::Expr::Call(call) => (&call.func_name, &call.args),
        _ => ("", &[]),
    }
}
