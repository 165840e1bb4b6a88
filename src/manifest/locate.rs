//! Turns offsets into lines and columns.

use std::sync::OnceLock;

const STRIDE: usize = 1024;
const LONGEST_EXCERPT: usize = 400;

/// A line and a column in characters, both from 1.
pub(super) type Position = (usize, usize);

pub(super) struct Lines<'a> {
    pub text: &'a str,
    /// The position at every `STRIDE` bytes, so that a look-up is quick even in a file of one line.
    marks: OnceLock<Vec<Position>>,
}

impl<'a> Lines<'a> {
    pub fn new(text: &'a str) -> Self {
        Self {
            text,
            marks: OnceLock::new(),
        }
    }

    pub fn position(&self, offset: usize) -> Position {
        let (bytes, offset) = (self.text.as_bytes(), offset.min(self.text.len()));
        let marks = self.marks.get_or_init(|| {
            let later = bytes.chunks(STRIDE).scan((1, 1), |position, chunk| {
                *position = advance(*position, chunk);
                Some(*position)
            });
            [(1, 1)].into_iter().chain(later).collect()
        });
        advance(
            marks[offset / STRIDE],
            &bytes[offset - offset % STRIDE..offset],
        )
    }

    /// The line that holds this offset, unless it is too long to show.
    pub fn excerpt(&self, offset: usize) -> Option<&'a str> {
        let (before, after) = self.text.as_bytes().split_at_checked(offset)?;
        let to_break = |bytes: &mut dyn Iterator<Item = &u8>| {
            bytes
                .take(LONGEST_EXCERPT)
                .take_while(|byte| **byte != b'\n')
                .count()
        };
        let (back, forward) = (
            to_break(&mut before.iter().rev()),
            to_break(&mut after.iter()),
        );
        let line = self
            .text
            .get(offset - back..offset + forward)
            .filter(|line| line.len() < LONGEST_EXCERPT)?;
        Some(line.trim_end())
    }
}

fn advance((line, column): Position, bytes: &[u8]) -> Position {
    let characters = |bytes: &[u8]| bytes.iter().filter(|byte| **byte & 0xc0 != 0x80).count();
    match bytes.iter().rposition(|byte| *byte == b'\n') {
        Some(last) => (
            line + bytes.iter().filter(|byte| **byte == b'\n').count(),
            characters(&bytes[last..]),
        ),
        None => (line, column + characters(bytes)),
    }
}
