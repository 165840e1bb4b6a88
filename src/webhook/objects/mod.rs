//! Policies and PolicyExceptions as objects of the cluster.
//!
//! Every replica watches them and loads each alone (`follower`), and says in its Lease what it has
//! in force. The leader has the API server send their kinds (`registration`), and then reports on
//! each object (`status`). `admission` refuses one that would not load.

mod admission;
mod follower;
mod leader;
mod permissions;
mod registration;
mod standing;
mod status;

pub use admission::review;
pub use follower::Follower;
pub use leader::Leader;
pub use registration::WEBHOOK_PREFIX;
pub use standing::{ANNOUNCEMENT, Standings};
