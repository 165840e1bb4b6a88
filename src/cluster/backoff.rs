//! Decides how long to wait before a failed request is sent again. Every wait is bounded.

use std::hash::{BuildHasher, RandomState};
use std::time::Duration;

const FIRST_DELAY: Duration = Duration::from_millis(200);
const LONGEST_DELAY: Duration = Duration::from_secs(5);
const LONGEST_RETRY_AFTER: Duration = Duration::from_secs(60);

/// The wait after this many earlier failures in a row, unless the server sent a `Retry-After`.
pub fn delay(failures: u32, retry_after: Option<Duration>) -> Duration {
    match retry_after {
        Some(asked) => asked.clamp(FIRST_DELAY, LONGEST_RETRY_AFTER),
        None => FIRST_DELAY
            .saturating_mul(2u32.saturating_pow(failures))
            .min(LONGEST_DELAY),
    }
}

/// Lengthens `duration` by a random share of itself, up to `factor`, so that replicas and kinds do
/// not all come back at once.
pub fn jitter(duration: Duration, factor: f64) -> Duration {
    let random = RandomState::new().hash_one(()) as f64 / u64::MAX as f64;
    duration.mul_f64(1.0 + random * factor)
}
