//! A bounded queue in front of a fixed number of threads, so that evaluation never holds up I/O or the probes.

use std::collections::VecDeque;
use std::io;
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::sync::{Arc, Condvar, Mutex, MutexGuard, PoisonError};
use std::time::{Duration, Instant};

use tokio::sync::oneshot;

use crate::model::limits::STACK_BYTES;

#[derive(Debug, PartialEq)]
pub enum Refusal {
    /// The queue was full, or the job waited too long in it.
    Overloaded,
    Panicked,
}

struct Job<In, Out> {
    input: In,
    queued: Instant,
    reply: oneshot::Sender<Result<Out, Refusal>>,
}

struct Waiting<In, Out> {
    jobs: VecDeque<Job<In, Out>>,
    /// Waking a thread is a system call, which a busy queue can do without.
    sleepers: usize,
}

pub struct Queue<In, Out> {
    waiting: Mutex<Waiting<In, Out>>,
    arrived: Condvar,
    capacity: usize,
    patience: Duration,
}

impl<In: Send + 'static, Out: Send + 'static> Queue<In, Out> {
    /// The threads run for as long as the process does.
    pub fn start(
        threads: usize,
        capacity: usize,
        patience: Duration,
        work: impl Fn(In) -> Out + Clone + Send + 'static,
    ) -> io::Result<Arc<Self>> {
        let waiting = Mutex::new(Waiting {
            jobs: VecDeque::new(),
            sleepers: 0,
        });
        let queue = Arc::new(Self {
            waiting,
            arrived: Condvar::new(),
            capacity,
            patience,
        });
        for _ in 0..threads {
            let (queue, work) = (queue.clone(), work.clone());
            std::thread::Builder::new()
                .name("evaluate".into())
                .stack_size(STACK_BYTES)
                .spawn(move || queue.serve(work))?;
        }
        Ok(queue)
    }

    pub async fn run(&self, input: In) -> Result<Out, Refusal> {
        let (reply, answer) = oneshot::channel();
        let must_wake = {
            let mut waiting = self.lock();
            if waiting.jobs.len() >= self.capacity {
                waiting.jobs.retain(|job| !job.reply.is_closed());
            }
            if waiting.jobs.len() >= self.capacity {
                return Err(Refusal::Overloaded);
            }
            waiting.jobs.push_back(Job {
                input,
                queued: Instant::now(),
                reply,
            });
            waiting.sleepers > 0
        };
        if must_wake {
            self.arrived.notify_one();
        }
        answer.await.unwrap_or(Err(Refusal::Panicked))
    }

    pub fn length(&self) -> usize {
        self.lock().jobs.len()
    }

    fn serve(&self, work: impl Fn(In) -> Out) {
        loop {
            let Job {
                input,
                queued,
                reply,
            } = self.next();
            // Whoever asked has hung up, or is about to.
            let result = if reply.is_closed() || queued.elapsed() > self.patience {
                Err(Refusal::Overloaded)
            } else {
                catch_unwind(AssertUnwindSafe(|| work(input))).map_err(|_| Refusal::Panicked)
            };
            reply.send(result).ok();
        }
    }

    fn next(&self) -> Job<In, Out> {
        let mut waiting = self.lock();
        loop {
            if let Some(job) = waiting.jobs.pop_front() {
                return job;
            }
            waiting.sleepers += 1;
            waiting = self
                .arrived
                .wait(waiting)
                .unwrap_or_else(PoisonError::into_inner);
            waiting.sleepers -= 1;
        }
    }

    fn lock(&self) -> MutexGuard<'_, Waiting<In, Out>> {
        self.waiting.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

#[cfg(test)]
mod tests {
    use std::sync::mpsc;

    use futures_util::FutureExt;

    use super::*;

    const LONG: Duration = Duration::from_secs(60);

    #[tokio::test]
    async fn a_panic_costs_one_job_and_no_thread() {
        let queue = Queue::start(1, 1, LONG, |divisor: u32| 6 / divisor).unwrap();
        assert_eq!(queue.run(0).await, Err(Refusal::Panicked));
        assert_eq!(queue.run(2).await, Ok(3));
    }

    #[tokio::test]
    async fn a_full_queue_refuses_until_a_caller_hangs_up() {
        let queue =
            Queue::start(1, 1, LONG, |gate: mpsc::Receiver<()>| gate.recv().is_ok()).unwrap();
        let closed = || mpsc::channel().1;
        let (open, gate) = mpsc::channel();
        let mut running = Box::pin(queue.run(gate));
        assert_eq!(running.as_mut().now_or_never(), None);
        while queue.length() > 0 {
            std::thread::yield_now();
        }
        let mut waiting = Box::pin(queue.run(closed()));
        assert_eq!(waiting.as_mut().now_or_never(), None);
        assert_eq!(queue.run(closed()).await, Err(Refusal::Overloaded));

        drop(waiting);
        let mut next = Box::pin(queue.run(closed()));
        assert_eq!(next.as_mut().now_or_never(), None);
        open.send(()).unwrap();
        assert_eq!((running.await, next.await), (Ok(true), Ok(false)));
    }
}
