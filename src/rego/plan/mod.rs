//! Puts bodies in an order that binds each variable before its use.
//!
//! A planned body has four kinds of statement: a test of a term, the assignment of one variable, a
//! loop over a collection, and `every`.

mod attempt;
mod order;
mod variables;

pub use order::plan;
