//! Rules that are the bindings of ValidatingAdmissionPolicies. Each gives the verdict that the API
//! server would, or says why it cannot. A file or a stored object is judged as if it were created.

mod attributes;
mod binding;
mod evaluate;
mod load;
mod matching;
mod params;
mod policy;
mod resources;

pub use binding::Binding;
pub use evaluate::Evaluator;
pub use load::candidates;
