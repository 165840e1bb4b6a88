//! Sets regorus up for one unit of a linked program, and reads its errors.
//!
//! An error is given the user's file and line, and never quotes a value.

use std::num::{NonZeroU32, NonZeroUsize};

use regorus::{Engine, PolicyLengthConfig};

use super::code::{self, Callable, Code, extension};
use crate::model::{Problem, Value};

/// The file name that regorus knows a unit's text by.
const FILE: &str = "generated";
/// The rule that holds a unit's value. With a number after it, that of one definition.
const ENTRY: &str = "data.m.r";
pub const KEY_CONFLICT: &str = "conflict: one key of an object is given more than one value";

/// What regorus calls back for. `code::extension` describes each.
#[derive(Clone, Copy)]
pub enum Extension {
    Rule,
    Document,
    Constant,
    Call,
    Argument,
    Enter,
    Leave,
    Input,
    Cover,
    /// A builtin or host function that no `with` replaces.
    Callable(Callable),
}

/// The function that answers every extension.
pub type ExtensionHandler = fn(Extension, Vec<Value>) -> anyhow::Result<Value>;

/// The name and number of arguments of each extension that any unit may call.
const COMMON_EXTENSIONS: [(&str, u8, Extension); 9] = [
    (extension::RULE, 1, Extension::Rule),
    (extension::DOCUMENT, 1, Extension::Document),
    (extension::CONSTANT, 1, Extension::Constant),
    (extension::CALL, 2, Extension::Call),
    (extension::ARGUMENT, 1, Extension::Argument),
    (extension::ENTER, 2, Extension::Enter),
    (extension::LEAVE, 2, Extension::Leave),
    (extension::INPUT, 0, Extension::Input),
    (extension::COVER, 1, Extension::Cover),
];

/// The name of the rule that holds a unit's value, or that of one of its parts.
pub fn entry(part: Option<usize>) -> String {
    match part {
        Some(part) => format!("{ENTRY}{part}"),
        None => ENTRY.to_owned(),
    }
}

/// An interpreter whose `ENTRY` is this unit's value. regorus prepares it when it is first used.
pub fn build(code: &Code, unit: usize, handler: ExtensionHandler) -> Result<Box<Engine>, Problem> {
    new_engine(code, unit, handler).map_err(|error| refused(code, unit, &error))
}

/// An interpreter that is prepared already.
pub fn prepared(
    code: &Code,
    unit: usize,
    handler: ExtensionHandler,
) -> Result<Box<Engine>, Problem> {
    let mut engine = build(code, unit, handler)?;
    prepare(&mut engine).map_err(|error| refused(code, unit, &error))?;
    Ok(engine)
}

/// Evaluating any rule makes regorus prepare them all.
fn prepare(engine: &mut Engine) -> anyhow::Result<()> {
    engine.add_policy("ready".to_owned(), "package ready\nr := true".to_owned())?;
    engine.eval_rule("data.ready.r".to_owned())?;
    Ok(())
}

fn new_engine(code: &Code, unit: usize, handler: ExtensionHandler) -> anyhow::Result<Box<Engine>> {
    let mut engine = Box::new(Engine::new());
    engine.set_policy_length_config(PolicyLengthConfig {
        max_col: NonZeroU32::MAX,
        max_file_bytes: NonZeroUsize::MAX,
        max_lines: NonZeroUsize::MAX,
    });
    engine.add_policy(FILE.to_owned(), module_text(code, unit))?;
    for (name, arity, extension) in COMMON_EXTENSIONS {
        let call = Box::new(move |args| handler(extension, args));
        engine.add_extension(name.to_owned(), arity, call)?;
    }
    for index in &code.units[unit].callables {
        let callable = code.tables.callables[*index];
        let arity = match callable {
            Callable::Builtin(builtin) => builtin.arity() as u8,
            Callable::Host(_, arity) => arity,
            Callable::Function(_) => continue,
        };
        let call = Box::new(move |args| handler(Extension::Callable(callable), args));
        engine.add_extension(format!("x{index}"), arity, call)?;
    }
    Ok(engine)
}

/// The unit and the functions that it calls directly. A function's `ENTRY` is a call of it.
fn module_text(code: &Code, unit: usize) -> String {
    let mut module = "package m".to_owned();
    module.extend(code::texts(&code.units, unit).map(|text| text.lines.as_str()));
    let arity = code.units[unit].arity;
    if arity > 0 {
        let args: Vec<_> = (0..arity)
            .map(|index| format!("{}({index})", extension::ARGUMENT))
            .collect();
        module += &format!("\nr := f{unit}({})", args.join(", "));
    }
    module
}

fn refused(code: &Code, unit: usize, error: &anyhow::Error) -> Problem {
    let message = format!("this cannot be evaluated: {}", cause(error));
    locate(code, unit, Some(error), message)
}

/// The problem, at the user's line for the one that regorus names, or else at the unit's start.
pub fn locate(code: &Code, unit: usize, error: Option<&anyhow::Error>, message: String) -> Problem {
    let sources: Vec<_> = code::texts(&code.units, unit)
        .flat_map(|text| &text.sources)
        .collect();
    let named = error
        .and_then(line_index)
        .and_then(|index| sources.get(index));
    match named.or(sources.first()) {
        Some(source) => code.rules.problem(source.module, source.line, message),
        None => Problem::new(message),
    }
}

/// The line that an error names, counted from 0 after the line that holds the package.
fn line_index(error: &anyhow::Error) -> Option<usize> {
    let text = error.to_string();
    let (_, position) = text.split_once(&format!("{FILE}:"))?;
    let line: usize = position.split(':').next()?.parse().ok()?;
    line.checked_sub(2)
}

/// regorus's reason in our words. Its own words can quote values, which may be secret.
pub fn cause(error: &anyhow::Error) -> String {
    let text = error.to_string();
    let reason = text
        .split_once("\nerror: ")
        .map_or(&*text, |(_, reason)| reason)
        .lines()
        .next()
        .unwrap_or_default();
    let cause = if reason.starts_with("value for key") {
        KEY_CONFLICT
    } else if reason.starts_with("function") {
        "conflict: a function gives more than one value for the same arguments"
    } else if reason.contains("multiple outputs") || reason.starts_with("rule conflicts") {
        "conflict: this rule gives more than one value"
    } else {
        reason
    };
    cause.to_owned()
}
