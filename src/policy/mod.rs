//! What a rule is, whatever its language: which objects it judges, what it looks up, where it is
//! enforced and who may silence it.

mod document;
mod point;
mod rule;
mod suppression;

pub use document::{Document, or_default};
pub use point::EnforcementPoint;
pub use rule::{Judges, Requires, Rule};
pub use suppression::{Suppression, exception_notices, suppression};

/// How to tell Gatekeeper's objects among the files of a policy folder.
pub mod gatekeeper {
    pub use super::document::{Document, Role, is_mentioned_in};
}
