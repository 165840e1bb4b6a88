//! A search that stops at the time limit.
//!
//! The regex crate's searches take up to the text's length times the pattern's width, and cannot be
//! interrupted. For a long text, its lazy automata are fed here one byte at a time.

use std::ops::Range;

use regex_automata::hybrid::LazyStateID;
use regex_automata::hybrid::dfa::{Cache, DFA};
use regex_automata::nfa::thompson::{self, WhichCaptures};
use regex_automata::{Anchored, Input, MatchKind};
use regex_syntax::hir::Hir;

use crate::rego::budget;
use crate::rego::builtins::answer::{Answer, Stop, fatal};

pub struct Automaton {
    dfa: DFA,
    cache: Cache,
    /// The steps that one byte can take.
    width: usize,
}

/// Where a search may stop.
#[derive(Clone, Copy, PartialEq)]
pub enum Extent {
    /// As soon as it is clear that there is a match.
    Earliest,
    Whole,
}

/// Nothing is configured that would make an automaton give up.
fn failed<E>(_: E) -> Stop {
    fatal("the pattern is too large to search with")
}

impl Automaton {
    pub fn forward(hir: &Hir, width: usize) -> Answer<Self> {
        Self::new(hir, width, false, MatchKind::LeftmostFirst)
    }

    pub fn backward(hir: &Hir, width: usize) -> Answer<Self> {
        Self::new(hir, width, true, MatchKind::All)
    }

    fn new(hir: &Hir, width: usize, is_backward: bool, kind: MatchKind) -> Answer<Self> {
        let direction = thompson::Config::new()
            .reverse(is_backward)
            .which_captures(WhichCaptures::None);
        let nfa = thompson::Compiler::new()
            .configure(direction)
            .build_from_hir(hir)
            .map_err(failed)?;
        let config = DFA::config()
            .match_kind(kind)
            .skip_cache_capacity_check(true);
        let dfa = DFA::builder()
            .configure(config)
            .build_from_nfa(nfa)
            .map_err(failed)?;
        let cache = dfa.create_cache();
        Ok(Self { dfa, cache, width })
    }

    /// The state after a byte, or after the end of the text. It says whether a match ended before.
    fn step(&mut self, state: LazyStateID, byte: Option<&u8>) -> Answer<LazyStateID> {
        budget::spend(self.width)?;
        let next = match byte {
            Some(byte) => self.dfa.next_state(&mut self.cache, state, *byte),
            None => self.dfa.next_eoi_state(&mut self.cache, state),
        };
        next.map_err(failed)
    }

    /// Where the first match at or after `from` ends.
    pub fn end(&mut self, text: &str, mut from: usize, extent: Extent) -> Answer<Option<usize>> {
        loop {
            match self.end_at_any_byte(text, from, extent)? {
                // An empty match may not split a character.
                Some(end) if !text.is_char_boundary(end) => from = end + 1,
                end => return Ok(end),
            }
        }
    }

    fn end_at_any_byte(
        &mut self,
        text: &str,
        from: usize,
        extent: Extent,
    ) -> Answer<Option<usize>> {
        let input = Input::new(text).range(from..);
        let start = self.dfa.start_state_forward(&mut self.cache, &input);
        let mut state = start.map_err(failed)?;
        let mut end = None;
        for offset in from..=text.len() {
            state = self.step(state, text.as_bytes().get(offset))?;
            if state.is_match() {
                end = Some(offset);
                if extent == Extent::Earliest && text.is_char_boundary(offset) {
                    break;
                }
            } else if state.is_dead() {
                break;
            }
        }
        Ok(end)
    }

    /// Where the match starts that ends at the end of this range.
    pub fn start(&mut self, text: &str, within: Range<usize>) -> Answer<usize> {
        let input = Input::new(text)
            .range(within.clone())
            .anchored(Anchored::Yes);
        let first = self.dfa.start_state_reverse(&mut self.cache, &input);
        let mut state = first.map_err(failed)?;
        let mut start = within.end;
        for offset in (within.start..=within.end).rev() {
            state = self.step(state, text.as_bytes()[..offset].last())?;
            if state.is_match() {
                start = offset;
            } else if state.is_dead() {
                break;
            }
        }
        Ok(start)
    }
}
