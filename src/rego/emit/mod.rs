//! Writes each planned rule as a unit of text for regorus.
//!
//! A rule is called `r`, and function 7 is `f7`. A set or an object is written as `r0`, `r1` and so
//! on, one for each definition, which the evaluator puts together. Every statement has a line of
//! its own, so that an error leads back to the user's line.
//!
//! Throughout, `depth` is how deep regorus's parser and interpreter are nested when they come to
//! what is being written.

mod calls;
mod emitter;
mod inline;
mod literals;
mod rules;
mod statements;
mod terms;

pub use emitter::Emitter;
