//! Reads a live cluster: which kinds it serves, their objects page by page, and an inventory that follows it.

mod connection;
mod discovery;
mod error;
mod follow;
mod inventory;
mod list;
mod trust;
mod watcher;

pub use connection::{Connection, Target};
pub use discovery::Resource;
pub use inventory::Survey;
pub use list::{Filter, Page};
pub use watcher::Watcher;

#[cfg(test)]
mod stand_in;
#[cfg(test)]
mod tests;
