//! How policies call functions of the program that embeds them.

use crate::model::Value;

/// Answers the calls of `moorline.*` functions. Within one session, the same call must get the same
/// answer for every entry, unless [`Host::depends_on_entry`] says otherwise.
pub trait Host {
    /// An error fails the entry that is being evaluated; it never reads as undefined.
    fn call(&self, function: &str, entry: usize, args: &[Value]) -> Result<Value, String>;

    /// Whether the function may answer differently for each entry, as `lib.param` does.
    fn depends_on_entry(&self, _function: &str) -> bool {
        false
    }

    /// Whether `Evaluation::watched` should tell that this function's answer went into the value.
    fn is_watched(&self, _function: &str) -> bool {
        false
    }
}
