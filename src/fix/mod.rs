//! `check --fix`: from findings to edited text. A fix changes only what it announces, and keeps
//! comments, quoting and layout. One that cannot be proved to do so is refused, with the reason.
//!
//! The steps, from the outside in:
//!
//! 1. [`Fixer`] sorts findings by file and document.
//! 2. `document` applies their edits to the document's value.
//! 3. `changes` finds the nodes that differ, and `splices` rewrites just their text.
//! 4. `document` reads the new text back, and compares it with the intended value.
//! 5. `file` saves the result, or `diff` shows it.

mod changes;
mod diff;
pub mod document;
mod file;
mod fixer;
mod indentation;
mod notation;
mod source_text;
mod splices;

pub use fixer::Fixer;

#[cfg(test)]
mod tests;
