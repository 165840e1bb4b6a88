//! Compiled regular expressions, and searches with them that keep to the limits.

use std::cell::RefCell;
use std::ops::Range;
use std::rc::Rc;

use regex_automata::util::captures::Captures;
use regex_automata::{Anchored, Input, meta};
use regex_syntax::ParserBuilder;
use regex_syntax::ast::ErrorKind;
use regex_syntax::hir::{Hir, HirKind};

use super::automaton::{Automaton, Extent};
use super::translate::{MOST_REPEATS, Translation, translate};
use crate::model::limits::{MIB, NESTING, PATTERN_BYTES};
use crate::rego::budget;
use crate::rego::builtins::answer::{Answer, Stop, fatal, require};
use crate::rego::builtins::bounds::time_for_steps;
use crate::rego::builtins::recent::Recent;

const COMPILED_BYTES: usize = 10 * MIB;
/// The slowest engine keeps the bounds of each group for each place in the pattern, several times.
const BYTES_PER_SLOT: usize = 64;
/// A search that could take more steps than this is made in a way that can be interrupted.
const MOST_DIRECT_STEPS: usize = 1 << 20;

thread_local! {
    /// By the pattern in Go's syntax.
    static COMPILED: RefCell<Recent<Pattern>> = RefCell::default();
}

pub struct Pattern {
    regex: meta::Regex,
    hir: Hir,
    /// How many places in the pattern a search can be at, at one time.
    width: usize,
    pub group_names: Vec<String>,
}

fn too_large() -> Stop {
    fatal("the pattern is too large to compile")
}

pub fn compiled(source: &str) -> Answer<Rc<Pattern>> {
    COMPILED.with_borrow_mut(|recent| recent.get_or_make(source, || Pattern::new(source)))
}

impl Pattern {
    fn new(source: &str) -> Answer<Self> {
        if source.len() > PATTERN_BYTES {
            return Err(too_large());
        }
        let translation = translate(source)?;
        let hir = parse(&translation)?;
        require(has_few_repeats(&hir, MOST_REPEATS))?;
        let regex = meta::Builder::new()
            .configure(meta::Config::new().nfa_size_limit(Some(COMPILED_BYTES)))
            .build_from_hir(&hir)
            .map_err(|_| too_large())?;
        budget::spend(regex.memory_usage())?;
        Ok(Self {
            regex,
            width: width(&hir),
            hir,
            group_names: translation.group_names,
        })
    }

    /// Whether this much text can be searched without a look at the clock.
    fn is_short(&self, bytes: usize) -> bool {
        bytes.saturating_mul(self.width) <= MOST_DIRECT_STEPS
    }

    pub fn is_match(&self, text: &str) -> Answer<bool> {
        if self.is_short(text.len()) {
            budget::spend(text.len() * self.width)?;
            return Ok(self.regex.is_match(text));
        }
        let mut forward = Automaton::forward(&self.hir, self.width)?;
        Ok(forward.end(text, 0, Extent::Earliest)?.is_some())
    }

    pub fn matches<'a>(&'a self, text: &'a str) -> Answer<Matches<'a>> {
        let mut automata = None;
        if !self.is_short(text.len()) {
            let forward = Automaton::forward(&self.hir, self.width)?;
            automata = Some((forward, Automaton::backward(&self.hir, self.width)?));
        }
        Ok(Matches {
            pattern: self,
            text,
            automata,
            from: 0,
            last_end: None,
        })
    }

    /// The text of each group of a match, starting with the whole.
    pub fn groups<'a>(&self, text: &'a str, found: Range<usize>) -> Answer<Vec<&'a str>> {
        let mut groups = vec![&text[found.clone()]];
        if !self.group_names.is_empty() {
            let captures = self.captures(text, found)?;
            let spans = (1..=self.group_names.len()).map(|index| captures.get_group(index));
            groups.extend(spans.map(|span| span.map_or("", |span| &text[span])));
        }
        Ok(groups)
    }

    fn captures(&self, text: &str, found: Range<usize>) -> Answer<Captures> {
        // Each place in the pattern carries the bounds of every group along, 32 groups to a step.
        let groups = self.group_names.len();
        let steps_per_byte = self.width * (1 + groups / 32);
        time_for_steps(steps_per_byte.saturating_mul(found.len() + 1))?;
        let input = Input::new(text).range(found).anchored(Anchored::Yes);
        let mut captures = self.regex.create_captures();
        self.regex.search_captures(&input, &mut captures);
        Ok(captures)
    }
}

/// The matches in a text that do not overlap. An empty one right after another does not count.
pub struct Matches<'a> {
    pattern: &'a Pattern,
    text: &'a str,
    /// The one that finds ends and the one that finds starts, if the text is long.
    automata: Option<(Automaton, Automaton)>,
    from: usize,
    last_end: Option<usize>,
}

impl Matches<'_> {
    pub fn next_range(&mut self) -> Answer<Option<Range<usize>>> {
        while self.from <= self.text.len()
            && let Some(found) = self.search()?
        {
            let is_new = self.last_end != Some(found.end);
            self.last_end = Some(found.end);
            self.from = found.end;
            if found.is_empty() {
                let next = self.text[found.end..].chars().next();
                self.from += next.map_or(1, char::len_utf8);
            }
            if is_new {
                return Ok(Some(found));
            }
        }
        Ok(None)
    }

    fn search(&mut self) -> Answer<Option<Range<usize>>> {
        let Some((forward, backward)) = &mut self.automata else {
            budget::spend(1 + (self.text.len() - self.from) * self.pattern.width)?;
            let input = Input::new(self.text).range(self.from..);
            return Ok(self.pattern.regex.find(input).map(|found| found.range()));
        };
        let Some(end) = forward.end(self.text, self.from, Extent::Whole)? else {
            return Ok(None);
        };
        Ok(Some(backward.start(self.text, self.from..end)?..end))
    }
}

fn parse(translation: &Translation) -> Answer<Hir> {
    time_for_steps(translation.steps_to_parse())?;
    budget::reserve(translation.bytes_to_parse())?;
    let mut parser = ParserBuilder::new().nest_limit(2 * NESTING as u32).build();
    let hir = parser.parse(&translation.pattern).map_err(stop)?;
    let slots = 2 * (translation.group_names.len() + 1);
    budget::reserve((BYTES_PER_SLOT * slots).saturating_mul(width(&hir)))?;
    Ok(hir)
}

fn stop(error: regex_syntax::Error) -> Stop {
    match error {
        regex_syntax::Error::Parse(error)
            if matches!(error.kind(), ErrorKind::NestLimitExceeded(_)) =>
        {
            too_large()
        }
        _ => Stop::Undefined,
    }
}

/// How often a part is written out in the compiled pattern.
fn copies(hir: &Hir) -> u32 {
    match hir.kind() {
        HirKind::Repetition(repetition) => repetition.max.unwrap_or(repetition.min).max(1),
        _ => 1,
    }
}

/// Go's limit on a count holds for the product of nested counts too.
fn has_few_repeats(hir: &Hir, most: u32) -> bool {
    let mut parts = hir.kind().subs().iter();
    copies(hir) <= most && parts.all(|part| has_few_repeats(part, most / copies(hir)))
}

fn width(hir: &Hir) -> usize {
    if let HirKind::Literal(literal) = hir.kind() {
        return literal.0.len();
    }
    let parts = hir.kind().subs().iter().map(width);
    let inside = parts.fold(0, usize::saturating_add);
    inside
        .saturating_mul(copies(hir) as usize)
        .saturating_add(1)
}

#[cfg(test)]
mod tests {
    use super::*;

    fn all(mut matches: Matches) -> Vec<Range<usize>> {
        std::iter::from_fn(|| matches.next_range().ok().unwrap()).collect()
    }

    fn joined(pieces: &str, random: &mut fastrand::Rng) -> String {
        let pieces: Vec<_> = pieces.split(' ').collect();
        let count = random.usize(..7);
        (0..count)
            .map(|_| *random.choice(&pieces).unwrap())
            .collect()
    }

    #[test]
    fn a_search_that_can_be_interrupted_finds_the_same() {
        let mut random = fastrand::Rng::with_seed(1);
        for _ in 0..1000 {
            let source = joined(
                r"a b é . a* .*? (a|ab) b? | ^ $ (?m) \b \B [^a]+",
                &mut random,
            );
            let text = joined("a a b é - \n 日", &mut random);
            let mut pattern = Pattern::new(&source).ok().unwrap();
            let direct = all(pattern.matches(&text).ok().unwrap());
            pattern.width = MOST_DIRECT_STEPS + 1;
            let stepped = all(pattern.matches(&text).ok().unwrap());
            assert_eq!(stepped, direct, "{source:?} in {text:?}");
            let is_match = pattern.is_match(&text).ok();
            assert_eq!(is_match, Some(!direct.is_empty()), "{source:?} in {text:?}");
        }
    }
}
