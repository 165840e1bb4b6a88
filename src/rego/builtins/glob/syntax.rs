//! Reads a glob into its parts. One that OPA cannot read is undefined.

use std::iter::Peekable;
use std::ops::RangeInclusive;
use std::str::Chars;

use crate::rego::builtins::answer::{Answer, OrUndefined, fatal, require};
use crate::rego::builtins::bounds::room_for_depth;

#[derive(Clone, PartialEq, Eq, Hash)]
pub enum Part {
    Text(String),
    /// `*`
    Star,
    /// `**`
    DoubleStar,
    /// `?`
    Question,
    /// `[abc]` or `[!abc]`
    List {
        members: String,
        is_negated: bool,
    },
    /// `[a-c]` or `[!a-c]`
    Range {
        members: RangeInclusive<char>,
        is_negated: bool,
    },
    /// `{a,b}`
    Choice(Vec<Vec<Part>>),
}

pub fn parse(pattern: &str) -> Answer<Vec<Part>> {
    if pattern.contains('\0') {
        return Err(fatal("a pattern cannot hold the character U+0000"));
    }
    require(!pattern.contains(char::REPLACEMENT_CHARACTER))?;
    Parser(pattern.chars().peekable()).sequence(0)
}

struct Parser<'a>(Peekable<Chars<'a>>);

impl Parser<'_> {
    fn eat(&mut self, wanted: char) -> bool {
        self.0.next_if_eq(&wanted).is_some()
    }

    /// Outside braces, a comma and a closing brace are text.
    fn sequence(&mut self, depth: usize) -> Answer<Vec<Part>> {
        let (ends, specials) = match depth {
            0 => ("", "*?[{"),
            _ => (",}", "*?[{,}"),
        };
        let mut parts = Vec::new();
        while self.0.peek().is_some_and(|next| !ends.contains(*next)) {
            room_for_depth(depth)?;
            match self.0.next_if(|next| specials.contains(*next)) {
                Some('*') if self.eat('*') => parts.push(Part::DoubleStar),
                Some('*') => parts.push(Part::Star),
                Some('?') => parts.push(Part::Question),
                Some('[') => parts.push(self.class()?),
                Some(_) => parts.push(self.choice(depth + 1)?),
                None => parts.extend(self.text(specials).map(Part::Text)),
            }
        }
        Ok(parts)
    }

    /// The closing brace may be missing at the end of the pattern.
    fn choice(&mut self, depth: usize) -> Answer<Part> {
        let mut options = vec![self.sequence(depth)?];
        while self.eat(',') {
            options.push(self.sequence(depth)?);
        }
        self.eat('}');
        Ok(Part::Choice(options))
    }

    /// The text up to the first of these characters that has no backslash, unless it is empty.
    fn text(&mut self, ends: &str) -> Option<String> {
        let mut text = String::new();
        while let Some(next) = self.0.next_if(|next| !ends.contains(*next)) {
            text.extend(if next == '\\' {
                self.0.next()
            } else {
                Some(next)
            });
        }
        (!text.is_empty()).then_some(text)
    }

    /// A class is one range or one list, and never a mixture.
    fn class(&mut self) -> Answer<Part> {
        let is_negated = self.eat('!');
        let class = if self.0.clone().nth(1) == Some('-') {
            let members = self.0.next().defined()?..=self.0.nth(1).defined()?;
            require(!members.is_empty())?;
            Part::Range {
                members,
                is_negated,
            }
        } else {
            let members = self.text("]").defined()?;
            Part::List {
                members,
                is_negated,
            }
        };
        require(self.eat(']'))?;
        Ok(class)
    }
}
