//! The scheduler's filters that read other pods and volumes, and what they mean for several pods
//! that are placed together.
//!
//! - [`Occupancy`] indexes the pods that are bound. It is built once, and a forecast lays its
//!   changes over it.
//! - [`Scheduler::answer`] says where one more [`Pod`] can go now, and
//!   [`Scheduler::structural_answer`] where it could go if the nodes were empty.
//! - [`Scheduler::forecast`] says how many pods of each [`Batch`] are sure to fit, and how many
//!   cannot, whatever the scheduler's order and scores.

mod claim;
mod explain;
mod filters;
mod forecast;
mod host_port;
mod occupancy;
mod pod;
mod pod_index;
mod state;
mod term;
mod usage;

pub use claim::{Claim, Storage};
pub use forecast::{Batch, HangsOn, Outlook, Shortfall, Verdict};
pub use host_port::HostPort;
pub use occupancy::Occupancy;
pub use pod::Pod;
pub use pod_index::PodId;
pub use state::Scheduler;
pub use term::PodLabels;
