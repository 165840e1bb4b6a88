//! Shares time among rules, so that a slow rule costs no other rule its turn.
//!
//! Each rule has the time limit to itself. If a deadline leaves too little for that, all rules
//! first get an equal share of half of the time. The rules that needed more then share what is
//! left.

use std::sync::atomic::AtomicU8;
use std::sync::atomic::Ordering::Relaxed;
use std::time::{Duration, Instant};

use super::options::Options;
use super::raw::RawResults;

/// One time-out may be the object's doing. After this many, it is the rule's.
const TIME_OUTS_TO_SUSPEND: u8 = 2;

pub struct TimeBudget {
    time_limit: Duration,
    /// How often each rule has timed out. Absent in a webhook, where one request must not affect
    /// the next.
    time_outs: Option<Vec<AtomicU8>>,
}

/// One evaluation of a rule.
struct Turn {
    rule: usize,
    share: Duration,
    raw: RawResults,
}

impl TimeBudget {
    pub fn new(rules: usize, options: &Options) -> Self {
        let counters = (0..rules).map(|_| AtomicU8::new(0));
        Self {
            time_limit: options.time_limit,
            time_outs: options.suspend_slow_rules.then(|| counters.collect()),
        }
    }

    pub fn time_limit(&self) -> Duration {
        self.time_limit
    }

    pub fn is_suspended(&self, rule: usize) -> bool {
        let time_outs = self.time_outs.as_ref();
        time_outs.is_some_and(|counts| counts[rule].load(Relaxed) >= TIME_OUTS_TO_SUSPEND)
    }

    /// Calls `evaluate` with each rule and the time by which it must end. A rule may be called
    /// twice, and then its second answer counts.
    pub fn run(
        &self,
        rules: &[usize],
        deadline: Option<Instant>,
        mut evaluate: impl FnMut(usize, Instant) -> RawResults,
    ) -> impl Iterator<Item = (usize, RawResults)> {
        let first_share = self.first_share(rules.len(), deadline);
        let mut turns = Vec::with_capacity(rules.len());
        for rule in rules {
            turns.push(Turn::take(*rule, first_share, deadline, &mut evaluate));
        }

        let mut unfinished: Vec<&mut Turn> =
            turns.iter_mut().filter(|turn| turn.raw.timed_out).collect();
        while let Some(turn) = unfinished.pop() {
            let share = self.share_of_rest(unfinished.len() + 1, deadline);
            if share > turn.share {
                *turn = Turn::take(turn.rule, share, deadline, &mut evaluate);
            }
        }
        turns.into_iter().map(|turn| self.finish(turn))
    }

    fn first_share(&self, rules: usize, deadline: Option<Instant>) -> Duration {
        match self.share_of_rest(rules, deadline) {
            enough if enough == self.time_limit => enough,
            share => share / 2,
        }
    }

    fn share_of_rest(&self, rules: usize, deadline: Option<Instant>) -> Duration {
        let Some(deadline) = deadline else {
            return self.time_limit;
        };
        let rest = deadline.saturating_duration_since(Instant::now());
        let rules = u32::try_from(rules.max(1)).unwrap_or(u32::MAX);
        self.time_limit.min(rest / rules)
    }

    fn finish(&self, mut turn: Turn) -> (usize, RawResults) {
        if !turn.raw.timed_out {
            return (turn.rule, turn.raw);
        }
        if let Some(time_outs) = &self.time_outs {
            let counter = &time_outs[turn.rule];
            counter
                .fetch_update(Relaxed, Relaxed, |count| count.checked_add(1))
                .ok();
        }
        for failure in turn
            .raw
            .failures
            .iter_mut()
            .filter(|failure| failure.timed_out)
        {
            failure.problem.message = self.time_out_message(turn.share);
        }
        (turn.rule, turn.raw)
    }

    fn time_out_message(&self, share: Duration) -> String {
        if share == self.time_limit {
            return format!("evaluation took longer than the time limit of {share:?}");
        }
        let millis = share.as_millis();
        format!("evaluation took longer than its {millis}ms of the request's timeout")
    }
}

impl Turn {
    fn take(
        rule: usize,
        share: Duration,
        deadline: Option<Instant>,
        evaluate: &mut impl FnMut(usize, Instant) -> RawResults,
    ) -> Self {
        let end = Instant::now() + share;
        let raw = evaluate(rule, deadline.map_or(end, |deadline| deadline.min(end)));
        Self { rule, share, raw }
    }
}
