//! How a function is declared: its signature, its cost and its code in one row.

use crate::cel::cost::Cost;
use crate::cel::stop::{Answer, Stop};
use crate::cel::types::Type;
use crate::cel::value::Val;

pub type Function = fn(&[Val]) -> Answer<Val>;

pub const UNIT: Cost = Cost::Fixed(1);
pub const PASS: Cost = Cost::Passes(1);

/// A signature reads `name(int, list(A)) -> A`. A dot in front makes it a method of its first
/// argument. It may give several names with spaces between them, and end in `for int uint` to stand
/// for one signature for each of those types in the place of `T`.
pub struct Row(pub &'static str, pub Cost, pub Function);

#[derive(Debug)]
pub struct Overload {
    pub name: &'static str,
    pub is_method: bool,
    parameters: Vec<Type>,
    result: Type,
    pub cost: Cost,
    pub run: Function,
}

impl Row {
    pub fn overloads(&self) -> Vec<Overload> {
        let Self(text, cost, run) = *self;
        let (signature, choices) = text.split_once(" for ").unwrap_or((text, "T"));
        let (call, result) = signature.split_once(") -> ").expect("a result");
        let (names, parameters) = call.split_once('(').expect("parameters");
        let mut overloads = Vec::new();
        for name in names.split(' ') {
            for choice in choices.split(' ') {
                let parameters = Type::parse_all(parameters);
                overloads.push(Overload {
                    name: name.trim_start_matches('.'),
                    is_method: name.starts_with('.'),
                    parameters: parameters
                        .iter()
                        .map(|it| with_choice(it, choice))
                        .collect(),
                    result: with_choice(&Type::parse(result), choice),
                    cost,
                    run,
                });
            }
        }
        overloads
    }
}

fn with_choice(declared: &Type, choice: &'static str) -> Type {
    declared.rewritten(&|part| (part.name() == "T").then_some(Type::named(choice)))
}

fn with_parameters(declared: &Type, fresh: &[Type]) -> Type {
    declared.rewritten(&|part| match part {
        Type::Parameter(index) => Some(fresh[*index].clone()),
        _ => None,
    })
}

impl Overload {
    /// The types of its arguments and of its result, with `fresh` in the places of `A` and `B`.
    pub fn instantiate(&self, fresh: &[Type]) -> (Vec<Type>, Type) {
        let parameters = self.parameters.iter().map(|it| with_parameters(it, fresh));
        (parameters.collect(), with_parameters(&self.result, fresh))
    }

    pub fn takes(&self, args: &[Val]) -> bool {
        let mut pairs = self.parameters.iter().zip(args);
        self.parameters.len() == args.len() && pairs.all(|(wanted, arg)| is_of(wanted, arg))
    }
}

/// Like the server, it judges a list by its first item.
fn is_of(wanted: &Type, value: &Val) -> bool {
    match (wanted, value) {
        (Type::Named("list", item), Val::List(list)) => {
            list.items.first().is_none_or(|it| is_of(&item[0], it))
        }
        (Type::Named(name, _), _) => *name == value.type_name(),
        _ => true,
    }
}

/// For a function such as `isIP`, which says whether another would give a value.
pub fn succeeds<T>(attempt: Answer<T>) -> Answer<Val> {
    match attempt {
        Ok(_) => Ok(true.into()),
        Err(Stop::Error(_)) => Ok(false.into()),
        Err(stop) => Err(stop),
    }
}
