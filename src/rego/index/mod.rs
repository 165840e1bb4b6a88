//! Finds the definitions that cannot hold for an input, so that regorus is not asked about them.
//!
//! Most definitions begin by reading a few fields and comparing them, and on most inputs end there.
//! The index has those first conditions (`conditions`), and looks them up in the order in which
//! regorus would (`lookup`). It builds only sets, their members and the arguments of calls: at the
//! first term that needs more, the definition goes to regorus. So does every definition that holds,
//! unless it only names an answer of the host.
//!
//! Unlike regorus, a lookup leaves a term at its first undefined part. So it does not meet an error
//! in a later part, whose value could not have made the condition hold.

mod conditions;
mod lookup;

pub use conditions::{IndexedRule, Indexer};
pub use lookup::{Lookup, Sources, Undecided};
