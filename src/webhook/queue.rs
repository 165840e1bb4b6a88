//! A bounded channel in front of a fixed number of threads, so that evaluation never holds up I/O
//! or the probes.

use std::io;
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::sync::Arc;
use std::sync::atomic::AtomicBool;
use std::sync::atomic::Ordering::Relaxed;
use std::time::Instant;

use crossbeam_channel::{Receiver, Sender};
use tokio::sync::oneshot;
use tokio::time::timeout_at;

use super::refusal::Refusal;
use crate::model::limits::STACK_BYTES;

pub struct Queue<In, Out> {
    jobs: Sender<Job<In, Out>>,
}

struct Job<In, Out> {
    input: In,
    /// Set by whichever comes first: a thread that starts the job, or the caller that gives it up.
    is_claimed: Arc<AtomicBool>,
    reply: oneshot::Sender<Out>,
}

impl<In: Send + 'static, Out: Send + 'static> Queue<In, Out> {
    /// The threads run until the queue is dropped.
    pub fn start(
        threads: usize,
        capacity: usize,
        work: impl Fn(In) -> Out + Clone + Send + 'static,
    ) -> io::Result<Self> {
        let (jobs, receiver) = crossbeam_channel::bounded(capacity);
        for _ in 0..threads {
            let receiver = receiver.clone();
            let work = work.clone();
            std::thread::Builder::new()
                .name("evaluate".into())
                .stack_size(STACK_BYTES)
                .spawn(move || serve(receiver, work))?;
        }
        Ok(Self { jobs })
    }

    /// Refuses at once if the queue is full, and at `start_by` if no thread has started the job.
    pub async fn run(&self, input: In, start_by: Instant) -> Result<Out, Refusal> {
        let (reply, mut answer) = oneshot::channel();
        let is_claimed = Arc::<AtomicBool>::default();
        let job = Job {
            input,
            is_claimed: is_claimed.clone(),
            reply,
        };
        self.jobs.try_send(job).map_err(|_| Refusal::Overloaded)?;
        let answer = match timeout_at(start_by.into(), &mut answer).await {
            Ok(answer) => answer,
            Err(_) if is_claimed.swap(true, Relaxed) => answer.await,
            Err(_) => return Err(Refusal::Overloaded),
        };
        answer.map_err(|_| Refusal::Panicked)
    }

    pub fn length(&self) -> usize {
        self.jobs.len()
    }
}

fn serve<In, Out>(jobs: Receiver<Job<In, Out>>, work: impl Fn(In) -> Out) {
    for Job {
        input,
        is_claimed,
        reply,
    } in jobs
    {
        if reply.is_closed() || is_claimed.swap(true, Relaxed) {
            continue;
        }
        // After a panic the reply is dropped unsent, which tells the caller.
        if let Ok(output) = catch_unwind(AssertUnwindSafe(|| work(input))) {
            reply.send(output).ok();
        }
    }
}

#[cfg(test)]
mod tests {
    use std::sync::mpsc;
    use std::time::Duration;

    use futures_util::FutureExt;

    use super::*;

    fn much_later() -> Instant {
        Instant::now() + Duration::from_secs(60)
    }

    /// A queue whose one thread is held until the sender is dropped. Jobs wait for their receiver.
    fn blocked_queue(capacity: usize) -> (Queue<mpsc::Receiver<()>, ()>, mpsc::Sender<()>) {
        let queue = Queue::start(
            1,
            capacity,
            |latch: mpsc::Receiver<()>| while latch.recv().is_ok() {},
        );
        let queue = queue.unwrap();
        let (release, latch) = mpsc::channel();
        let mut running = Box::pin(queue.run(latch, much_later()));
        assert_eq!(running.as_mut().now_or_never(), None);
        while queue.length() > 0 {
            std::thread::yield_now();
        }
        // Dropping it could cancel the job before the thread has started it.
        std::mem::forget(running);
        (queue, release)
    }

    fn quick_job() -> mpsc::Receiver<()> {
        mpsc::channel().1
    }

    #[tokio::test]
    async fn a_panic_costs_one_job_and_no_thread() {
        let queue = Queue::start(1, 1, |divisor: u32| 6 / divisor).unwrap();
        assert_eq!(queue.run(0, much_later()).await, Err(Refusal::Panicked));
        assert_eq!(queue.run(2, much_later()).await, Ok(3));
    }

    #[tokio::test]
    async fn a_full_queue_refuses_at_once() {
        let (queue, release) = blocked_queue(1);
        let mut waiting = Box::pin(queue.run(quick_job(), much_later()));
        assert_eq!(waiting.as_mut().now_or_never(), None);
        assert_eq!(
            queue.run(quick_job(), much_later()).await,
            Err(Refusal::Overloaded)
        );
        drop(release);
        assert_eq!(waiting.await, Ok(()));
    }

    #[tokio::test]
    async fn a_job_that_no_thread_starts_in_time_is_given_up() {
        let (queue, release) = blocked_queue(2);
        let (_never_released, latch) = mpsc::channel();
        assert_eq!(
            queue.run(latch, Instant::now()).await,
            Err(Refusal::Overloaded)
        );
        drop(release);
        assert_eq!(queue.run(quick_job(), much_later()).await, Ok(()));
    }
}
