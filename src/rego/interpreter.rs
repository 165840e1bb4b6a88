//! Sets regorus up for a linked program, and reads its errors.

use std::num::{NonZeroU32, NonZeroUsize};

use regorus::{Engine, PolicyLengthConfig};

use super::code::{Callable, Code, extension};
use super::session::{Evaluated, Session};
use crate::model::{Fields, Problem, Value};

const FILE: &str = "generated";

type Native = fn(&Session, Vec<Value>) -> Evaluated;

fn index(value: &Value) -> usize {
    value.as_u64().map_or(0, |index| index as usize)
}

const NATIVES: [(&str, u8, Native); 9] = [
    (extension::RULE, 1, |session, args| session.rule(index(&args[0]))),
    (extension::DOCUMENT, 1, |session, args| session.document(index(&args[0]))),
    (extension::CONSTANT, 1, |session, args| Ok(session.code.tables.constants[index(&args[0])].clone())),
    (extension::CALL, 2, |session, args| session.call_or_mock(index(&args[0]), &args[1])),
    (extension::ARGUMENT, 1, |session, args| Ok(session.argument(index(&args[0])))),
    (extension::ENTER, 2, |session, args| Ok(session.enter(index(&args[0]), args[1].items()))),
    (extension::LEAVE, 2, |session, mut args| Ok(session.leave(args.swap_remove(1)))),
    (extension::INPUT, 0, |session, _| Ok(session.input())),
    (extension::COVER, 1, |session, args| Ok(session.cover(index(&args[0])))),
];

pub fn build(code: &Code) -> Result<Engine, Problem> {
    let build = || {
        let mut engine = Engine::new();
        let (max_col, max_file_bytes, max_lines) = (NonZeroU32::MAX, NonZeroUsize::MAX, NonZeroUsize::MAX);
        engine.set_policy_length_config(PolicyLengthConfig { max_col, max_file_bytes, max_lines });
        engine.add_policy(FILE.to_owned(), format!("{}\nready := true", code.text))?;
        for (name, arity, native) in NATIVES {
            let call = move |args| Session::serve(|session| native(session, args));
            engine.add_extension(name.to_owned(), arity, Box::new(call))?;
        }
        for (index, callable) in code.tables.callables.iter().copied().enumerate() {
            let arity = match callable {
                Callable::Builtin(builtin) => builtin.arity() as u8,
                Callable::Host(_, arity) => arity,
                Callable::Function(..) => continue,
            };
            let call = move |args: Vec<Value>| Session::serve(|session| session.call(callable, &args));
            engine.add_extension(format!("x{index}"), arity, Box::new(call))?;
        }
        engine.eval_rule("data.m.ready".to_owned())?;
        Ok(engine)
    };
    build().map_err(|error| locate(code, &error, format!("this cannot be evaluated: {}", cause(&error))))
}

/// The problem, at the user's line for the one that regorus names.
pub fn locate(code: &Code, error: &anyhow::Error, message: String) -> Problem {
    let text = error.to_string();
    let line = text.split_once(&format!("{FILE}:")).and_then(|(_, rest)| rest.split(':').next()?.parse::<usize>().ok());
    match line.and_then(|line| code.places.get(line.checked_sub(1)?)).filter(|(_, line)| *line > 0) {
        Some((module, line)) => code.rules.problem(*module, *line, message),
        None => Problem::new(message),
    }
}

/// regorus's reason in our words. Its own can quote values, which may be secret.
pub fn cause(error: &anyhow::Error) -> String {
    let text = error.to_string();
    let reason = text.split_once("\nerror: ").map_or(&*text, |(_, reason)| reason).lines().next().unwrap_or_default();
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
