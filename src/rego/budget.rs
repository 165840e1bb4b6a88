//! The time and the memory that the evaluation on this thread may still use.
//!
//! regorus looks at the clock between its own steps only. Builtins report their work here, so that
//! they stop at the same deadline. Memory is what the allocator says that the thread has gained
//! since the evaluation began. All evaluations of a process can also be given one joint limit, so
//! that the total does not grow with the number of threads.

use std::cell::Cell;
use std::fmt;
use std::sync::atomic::{AtomicBool, AtomicUsize, Ordering};
use std::time::{Duration, Instant};

use crate::allocator::thread_balance;
use crate::model::limits::{EVALUATION_BYTES, EVALUATIONS_BYTES, MIB};

/// A step is about the work of looking at one byte or one item.
const STEPS_BETWEEN_CLOCK_READS: usize = 16_384;
/// Memory is reserved in pieces of this size. The first is free, so most evaluations reserve none.
const PIECE_BYTES: usize = 2 * MIB;

static RESERVED_BYTES: AtomicUsize = AtomicUsize::new(0);
static HAS_JOINT_LIMIT: AtomicBool = AtomicBool::new(false);

thread_local! {
    static CURRENT: Cell<Option<Budget>> = const { Cell::new(None) };
    static STEPS: Cell<usize> = const { Cell::new(0) };
}

#[derive(Clone, Copy)]
struct Budget {
    started: Instant,
    time_limit: Duration,
    balance_at_start: isize,
    reserved_bytes: usize,
}

/// The limit that an evaluation has reached.
#[derive(Clone, Copy, Debug)]
pub enum Exceeded {
    Time(Duration),
    Memory,
    SharedMemory,
}

/// A share of the memory of all evaluations, which is given back when this is dropped.
#[derive(Default)]
pub struct Reservation {
    bytes: usize,
}

/// Turns the joint limit on. It lets one evaluation fail because of others, so it is only for a
/// process that must not be killed for its memory.
pub fn limit_joint_memory() {
    HAS_JOINT_LIMIT.store(true, Ordering::Relaxed);
}

/// Runs one evaluation. What it has built and not freed is added to `kept`.
pub fn with_limits<T>(
    time_limit: Duration,
    kept: &mut Reservation,
    evaluate: impl FnOnce() -> T,
) -> T {
    let outer = CURRENT.replace(Some(Budget {
        started: Instant::now(),
        time_limit,
        balance_at_start: thread_balance(),
        reserved_bytes: 0,
    }));
    let _end = End { outer, kept };
    evaluate()
}

/// Ends a budget, even if the evaluation panics.
struct End<'a> {
    outer: Option<Budget>,
    kept: &'a mut Reservation,
}

impl Drop for End<'_> {
    fn drop(&mut self) {
        if let Some(budget) = CURRENT.replace(self.outer) {
            let kept = budget.held_bytes().min(budget.reserved_bytes);
            release(budget.reserved_bytes - kept);
            self.kept.bytes += kept;
        }
    }
}

impl Drop for Reservation {
    fn drop(&mut self) {
        release(self.bytes);
    }
}

fn release(bytes: usize) {
    // Threads would contend for the counter even to subtract nothing.
    if bytes > 0 {
        RESERVED_BYTES.fetch_sub(bytes, Ordering::Relaxed);
    }
}

impl Budget {
    fn held_bytes(&self) -> usize {
        let gained = thread_balance().wrapping_sub(self.balance_at_start);
        usize::try_from(gained).unwrap_or(0)
    }
}

pub fn time_left() -> Result<Duration, Exceeded> {
    let Some(budget) = CURRENT.get() else {
        return Ok(Duration::MAX);
    };
    let left = budget.time_limit.checked_sub(budget.started.elapsed());
    left.ok_or(Exceeded::Time(budget.time_limit))
}

/// Counts work, and looks at the clock and the memory once enough of it has been done.
#[inline]
pub fn spend(steps: usize) -> Result<(), Exceeded> {
    let total = STEPS.get().saturating_add(steps);
    if total < STEPS_BETWEEN_CLOCK_READS {
        STEPS.set(total);
        return Ok(());
    }
    check()
}

/// Looks at the clock and the memory now.
pub fn check() -> Result<(), Exceeded> {
    STEPS.set(0);
    time_left()?;
    reserve(0)
}

/// Makes sure that the evaluation may hold this many bytes more than it does.
#[inline]
pub fn reserve(more_bytes: usize) -> Result<(), Exceeded> {
    let Some(mut budget) = CURRENT.get() else {
        return Ok(());
    };
    let needed = budget.held_bytes().saturating_add(more_bytes);
    let allowed = PIECE_BYTES + budget.reserved_bytes;
    if needed <= allowed {
        return Ok(());
    }
    if needed > EVALUATION_BYTES {
        return Err(Exceeded::Memory);
    }
    let wanted = (needed - allowed).next_multiple_of(PIECE_BYTES);
    let total = RESERVED_BYTES.fetch_add(wanted, Ordering::Relaxed) + wanted;
    if total > EVALUATIONS_BYTES && HAS_JOINT_LIMIT.load(Ordering::Relaxed) {
        release(wanted);
        return Err(Exceeded::SharedMemory);
    }
    budget.reserved_bytes += wanted;
    CURRENT.set(Some(budget));
    Ok(())
}

impl fmt::Display for Exceeded {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        match self {
            Self::Time(limit) => {
                write!(
                    out,
                    "evaluation took longer than the time limit of {limit:?}"
                )
            }
            Self::Memory => {
                let limit = EVALUATION_BYTES / MIB;
                write!(
                    out,
                    "evaluation needs more than the memory limit of {limit} MiB"
                )
            }
            Self::SharedMemory => write!(
                out,
                "the evaluations under way need more than their joint memory limit of {} MiB",
                EVALUATIONS_BYTES / MIB
            ),
        }
    }
}
