//! Gathers from the inventory what the placement model needs to know of a workload, and puts
//! questions to that model.

mod lookup;
mod new_pod;
mod now;
mod storage;

pub use lookup::{Placer, Question};
pub use new_pod::{Replica, ordinal_of, ordinals, replicas_of};
pub use now::{Now, is_unscheduled};
