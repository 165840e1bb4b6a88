//! Calls regorus's own builtins, outside its interpreter.

use regorus::unstable::{BUILTINS, Expr, Ref, Source, Span};

use super::answer::{Answer, Stop, fatal};
use super::bounds::{measured, room_for_bytes};
use crate::model::{Fields, Value};

const MOST_ARGUMENTS: usize = 2;

/// regorus wants places to point at in its errors.
struct Places {
    call: Span,
    arguments: Vec<Ref<Expr>>,
}

impl Places {
    fn new() -> Option<Self> {
        let call = Span {
            source: Source::from_contents(String::new(), "_".to_owned()).ok()?,
            line: 1,
            col: 1,
            start: 0,
            end: 1,
        };
        let argument = Ref::new(Expr::Null {
            span: call.clone(),
            value: Value::Null,
            eidx: 0,
        });
        let arguments = vec![argument; MOST_ARGUMENTS];
        Some(Self { call, arguments })
    }
}

thread_local! {
    static PLACES: Option<Places> = Places::new();
}

/// It cannot be interrupted, so it has to be one whose work and result are linear in its arguments.
pub fn borrowed(name: &str, args: &[Value]) -> Answer {
    for arg in args {
        room_for_bytes(measured(arg)?.str().len())?;
    }
    PLACES.with(|places| {
        let found = places.as_ref().zip(BUILTINS.get(name));
        let (places, (call, _)) = found.ok_or_else(|| fatal("regorus lacks it"))?;
        call(&places.call, &places.arguments[..args.len()], args, false).map_err(stop)
    })
}

fn stop(error: anyhow::Error) -> Stop {
    if error.root_cause().to_string().contains("nesting limit") {
        fatal("its argument is nested too deeply")
    } else {
        Stop::Undefined
    }
}
