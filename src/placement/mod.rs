//! Where pods can run, as the scheduler and the DaemonSet controller decide it. Pure functions: no Rego, no client.

mod admission;
mod answer;
mod constraints;
mod impact;
mod index;
mod node;
mod pool;
mod resources;
mod size;
mod taint;

pub use admission::{Admission, Cluster};
pub use answer::{Answer, Cause};
pub use constraints::{Constraints, unmodelled};
pub use impact::{Loss, Names, NodeChange};
pub use index::{NodeIndex, NodeSet};
pub use node::Node;
pub use pool::POOL_KINDS;
pub use resources::{PodResources, Resources};
pub use taint::{Effect, Stay, Taint, Toleration, stay};

#[cfg(test)]
mod tests;
