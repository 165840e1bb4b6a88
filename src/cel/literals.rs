//! What the API server does with literals while it compiles: it works out conversions and
//! collections of them, and refuses a pattern or a format that could never work.

use super::expr::{Call, Expr, Member};
use super::library;
use super::stop::Stop;
use super::types::Type;
use super::value::Val;

const CONVERSIONS: [&str; 10] = [
    "bool",
    "bytes",
    "double",
    "duration",
    "dyn",
    "int",
    "string",
    "timestamp",
    "type",
    "uint",
];

/// The value of a checked expression, if the server knows it before it runs.
pub fn fold(expr: &Expr) -> Result<Option<Val>, String> {
    match expr {
        Expr::List(members) => {
            let items: Option<Vec<Val>> = members.iter().map(plain_constant).collect();
            Ok(items.map(Val::list))
        }
        Expr::Map(entries) => {
            let entries = entries.iter().map(|(key, member)| {
                Some((key.constant()?.to_key().ok()?, plain_constant(member)?))
            });
            Ok(entries.collect::<Option<_>>().map(Val::map))
        }
        Expr::Call(call) => fold_call(call),
        _ => Ok(None),
    }
}

fn plain_constant(member: &Member) -> Option<Val> {
    let constant = member.value.constant();
    constant.filter(|_| !member.is_optional).cloned()
}

fn fold_call(call: &Call) -> Result<Option<Val>, String> {
    match (call.name.as_str(), call.args.as_slice()) {
        (name, [Expr::Constant(value)]) if CONVERSIONS.contains(&name) => {
            let args = std::slice::from_ref(value);
            let overload = library::choose(name, &call.overloads, args);
            match overload.and_then(|overload| (overload.run)(args)) {
                Err(Stop::Error(cause)) => Err(format!("{name}() of a literal fails: {cause}")),
                converted => Ok(converted.ok()),
            }
        }
        ("matches" | "find" | "findAll", [_, Expr::Constant(Val::String(pattern)), ..]) => {
            library::check_pattern(pattern).map_err(|stop| stop.to_string())?;
            Ok(None)
        }
        // The server does not look at the left side, so an error there is none.
        ("@in", [_, Expr::Constant(Val::List(list))])
            if list.items.is_empty() && call.overloads.len() == 1 =>
        {
            Ok(Some(Val::Bool(false)))
        }
        _ => Ok(None),
    }
}

/// For a literal format string with a literal list of arguments.
pub fn check_format(format: &str, arguments: &[Type]) -> Result<(), String> {
    let verbs = library::format_verbs(format).map_err(|stop| stop.to_string())?;
    if verbs.len() != arguments.len() {
        let counts = format!("{} arguments and is given {}", verbs.len(), arguments.len());
        return Err(format!("the format string takes {counts}"));
    }
    for (verb, argument) in verbs.into_iter().zip(arguments) {
        let takes = match verb {
            's' => "bool bytes double duration int list map null_type string timestamp type uint",
            'd' | 'o' => "int uint",
            'f' | 'e' => "double string",
            'b' => "bool int uint",
            _ => "bytes int string uint",
        };
        if argument.name() != "dyn" && !takes.split(' ').any(|name| name == argument.name()) {
            return Err(format!("%{verb} cannot format a {argument}"));
        }
    }
    Ok(())
}
