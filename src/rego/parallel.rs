//! Spreads the work of compiling over the cores.

use rayon::prelude::*;

/// Maps in order. It uses all cores only if the caller is on rayon's pool, whose threads have the
/// stack for deeply nested policies.
pub fn parallel_map<T: Send, R: Send>(
    items: impl Iterator<Item = T>,
    work: impl Fn(T) -> R + Send + Sync,
) -> Vec<R> {
    if rayon::current_thread_index().is_none() {
        return items.map(work).collect();
    }
    let items: Vec<_> = items.collect();
    items.into_par_iter().map(work).collect()
}
