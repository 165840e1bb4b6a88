//! OPA's grammar.
//!
//! One parser reads Rego v0 and v1: `if`, `contains`, `in` and `every` are keywords only where a
//! name could not stand, and a head means the same in both. Nesting is limited, so that no later
//! stage can run out of stack.

mod parser;
mod rules;
mod statements;
mod terms;
mod tokens;

pub use rules::parse_module;
