//! Sets regorus up for one unit of a linked program, and reads its errors.

use std::num::{NonZeroU32, NonZeroUsize};

use regorus::{Engine, PolicyLengthConfig};

use super::code::{self, Callable, Code, extension};
use super::session::{Evaluated, Session};
use crate::model::{Fields, Problem, Value};

const FILE: &str = "generated";
pub const ENTRY: &str = "data.m.r";

type Native = fn(&Session, Vec<Value>) -> Evaluated;

fn index(value: &Value) -> usize {
    value.as_u64().map_or(0, |index| index as usize)
}

const NATIVES: [(&str, u8, Native); 9] = [
    (extension::RULE, 1, |session, args| {
        session.rule(index(&args[0]))
    }),
    (extension::DOCUMENT, 1, |session, args| {
        session.document(index(&args[0]))
    }),
    (extension::CONSTANT, 1, |session, args| {
        Ok(session.code.tables.constants[index(&args[0])].clone())
    }),
    (extension::CALL, 2, |session, args| {
        session.call_or_mock(index(&args[0]), &args[1])
    }),
    (extension::ARGUMENT, 1, |session, args| {
        Ok(session.argument(index(&args[0])))
    }),
    (extension::ENTER, 2, |session, args| {
        Ok(session.enter(index(&args[0]), args[1].items()))
    }),
    (extension::LEAVE, 2, |session, mut args| {
        Ok(session.leave(args.swap_remove(1)))
    }),
    (extension::INPUT, 0, |session, _| Ok(session.input())),
    (extension::COVER, 1, |session, args| {
        Ok(session.cover(index(&args[0])))
    }),
];

/// An interpreter whose `ENTRY` is this unit's value. regorus prepares it when it is first used.
pub fn build(code: &Code, id: usize) -> Result<Box<Engine>, Problem> {
    let unit = &code.units[id];
    let mut module = "package m".to_owned();
    module.extend(code::texts(&code.units, id).map(|text| text.lines.as_str()));
    if unit.arity > 0 {
        let args: Vec<_> = (0..unit.arity)
            .map(|index| format!("{}({index})", extension::ARGUMENT))
            .collect();
        module += &format!("\nr := f{id}({})", args.join(", "));
    }
    let build = || {
        let mut engine = Box::new(Engine::new());
        let (max_col, max_file_bytes, max_lines) =
            (NonZeroU32::MAX, NonZeroUsize::MAX, NonZeroUsize::MAX);
        engine.set_policy_length_config(PolicyLengthConfig {
            max_col,
            max_file_bytes,
            max_lines,
        });
        engine.add_policy(FILE.to_owned(), module)?;
        for (name, arity, native) in NATIVES {
            let call = move |args| Session::serve(|session| native(session, args));
            engine.add_extension(name.to_owned(), arity, Box::new(call))?;
        }
        for index in &unit.callables {
            let callable = code.tables.callables[*index];
            let arity = match callable {
                Callable::Builtin(builtin) => builtin.arity() as u8,
                Callable::Host(_, arity) => arity,
                Callable::Function(_) => continue,
            };
            let call =
                move |args: Vec<Value>| Session::serve(|session| session.call(callable, &args));
            engine.add_extension(format!("x{index}"), arity, Box::new(call))?;
        }
        Ok(engine)
    };
    build().map_err(|error| refused(code, id, &error))
}

/// An interpreter that is prepared already.
pub fn prepared(code: &Code, id: usize) -> Result<Box<Engine>, Problem> {
    let mut engine = build(code, id)?;
    let prepared = engine.add_policy("ready".to_owned(), "package ready\nr := true".to_owned());
    prepared
        .and_then(|_| engine.eval_rule("data.ready.r".to_owned()))
        .map_err(|error| refused(code, id, &error))?;
    Ok(engine)
}

fn refused(code: &Code, id: usize, error: &anyhow::Error) -> Problem {
    locate(
        code,
        id,
        Some(error),
        format!("this cannot be evaluated: {}", cause(error)),
    )
}

/// The problem, at the user's line for the one that regorus names, or else at the start of the unit.
pub fn locate(code: &Code, id: usize, error: Option<&anyhow::Error>, message: String) -> Problem {
    let text = error.map(anyhow::Error::to_string).unwrap_or_default();
    let line = text
        .split_once(&format!("{FILE}:"))
        .and_then(|(_, rest)| rest.split(':').next()?.parse::<usize>().ok());
    let places = || code::texts(&code.units, id).flat_map(|text| &text.places);
    // The first line is the package's.
    match line
        .and_then(|line| places().nth(line.checked_sub(2)?))
        .or_else(|| places().next())
    {
        Some((module, line)) => code.rules.problem(*module, *line, message),
        None => Problem::new(message),
    }
}

/// regorus's reason in our words. Its own can quote values, which may be secret.
pub fn cause(error: &anyhow::Error) -> String {
    let text = error.to_string();
    let reason = text
        .split_once("\nerror: ")
        .map_or(&*text, |(_, reason)| reason)
        .lines()
        .next()
        .unwrap_or_default();
    if reason.starts_with("value for key") {
        KEY_CONFLICT
    } else if reason.starts_with("function") {
        "conflict: a function gives more than one value for the same arguments"
    } else if reason.contains("multiple outputs") || reason.starts_with("rule conflicts") {
        "conflict: this rule gives more than one value"
    } else {
        reason
    }
    .to_owned()
}

pub const KEY_CONFLICT: &str = "conflict: one key of an object is given more than one value";
