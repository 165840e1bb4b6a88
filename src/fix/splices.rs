//! Turns changes into the least text that makes them, in the style of the text around. Comments on
//! the lines that go are kept, and a field that moves takes its own text along.

use std::ops::Range;

use super::changes::{Addition, Change, Removal, Replacement};
use super::notation::Notation;
use super::source_text::SourceText;
use crate::model::value::{array, object};
use crate::model::{Fields, Value};
use crate::yaml::layout::{Node, Shape};
use crate::yaml::write;

/// New text for a range of the old. An empty range inserts, and an empty text deletes.
struct Splice {
    range: Range<usize>,
    text: String,
}

/// An entry that leaves a block mapping. If it is added to another, its own text is moved there.
struct RemovedEntry<'a> {
    key: &'a str,
    value: &'a Value,
    /// From its key to the end of its last line.
    range: Range<usize>,
    is_moved: bool,
}

struct Splicer<'a> {
    source: &'a SourceText<'a>,
    notation: Notation,
    removed_entries: Vec<RemovedEntry<'a>>,
    splices: Vec<Splice>,
}

/// Returns the text after the changes, or `None` if two of them overlap.
pub fn apply(source: &SourceText, notation: Notation, changes: &[Change]) -> Option<String> {
    let mut splicer = Splicer {
        source,
        notation,
        removed_entries: Vec::new(),
        splices: Vec::new(),
    };
    // An addition must know what is removed, and a removal must know which comments have moved.
    for removal in removals(changes) {
        splicer.note_removed_entries(removal);
    }
    for change in changes {
        match change {
            Change::Replace(replacement) => splicer.replace(replacement),
            Change::Rename { key, new } => splicer.replace_in_line(key, &(*new).into()),
            Change::Add(addition) if addition.parent.flow => splicer.add_to_flow(addition),
            Change::Add(addition) => splicer.add_to_block(addition),
            Change::Remove(_) => {}
        }
    }
    for removal in removals(changes) {
        splicer.remove(removal);
    }
    splicer.finish()
}

fn removals<'a>(changes: &'a [Change]) -> impl Iterator<Item = &'a Removal<'a>> {
    changes.iter().filter_map(|change| match change {
        Change::Remove(removal) => Some(removal),
        _ => None,
    })
}

impl<'a> Splicer<'a> {
    fn splice(&mut self, range: Range<usize>, text: String) {
        self.splices.push(Splice { range, text });
    }

    fn insert(&mut self, offset: usize, text: String) {
        self.splice(offset..offset, text);
    }

    fn finish(mut self) -> Option<String> {
        // The sort is stable, so of several additions at one offset the innermost stays first.
        self.splices
            .sort_by_key(|splice| (splice.range.start, splice.range.end));
        let mut text = String::new();
        let mut copied = 0;
        for splice in &self.splices {
            text += self.source.text.get(copied..splice.range.start)?;
            text += &splice.text;
            copied = splice.range.end;
        }
        Some(text + &self.source.text[copied..])
    }

    fn note_removed_entries(&mut self, removal: &Removal<'a>) {
        let Shape::Mapping(entries) = &removal.parent.shape else {
            return;
        };
        if removal.parent.flow {
            return;
        }
        let parts = self.source.parts(removal.parent);
        for &position in &removal.positions {
            let key = entries[position].name.as_str();
            self.removed_entries.push(RemovedEntry {
                key,
                value: removal.old.field(key),
                range: parts[position].start..self.source.line_end(parts[position].end),
                is_moved: false,
            });
        }
    }

    fn replace(&mut self, replacement: &Replacement) {
        let Replacement { node, new, .. } = *replacement;
        let is_written_scalar = matches!(node.shape, Shape::Scalar(_)) && !node.range.is_empty();
        let was_in_line = node.flow || is_written_scalar;
        let as_block = write::is_nested(new) && !replacement.parent.flow;
        match replacement.key {
            Some(key) if as_block || !was_in_line => self.replace_value(key, node, new, as_block),
            _ => self.replace_in_line(node, new),
        }
    }

    fn replace_in_line(&mut self, node: &Node, new: &Value) {
        self.splice(node.range.clone(), self.notation.in_place_of(node, new));
    }

    /// Replaces all that follows a key's colon. The comments in it go on lines of their own.
    fn replace_value(&mut self, key: &Node, value: &Node, new: &Value, as_block: bool) {
        let source = self.source;
        let column = source.column(key.range.start);
        let start = source.after_colon(key);
        let old = if value.range.is_empty() {
            start..start
        } else {
            start..value.range.end
        };
        let line_end = source.line_end(old.end);
        let mut lines_below = source.on_new_lines(source.comments_in(&old), column);
        if as_block {
            let column = column + self.notation.indentation.under_key(new);
            lines_below += &source.on_new_lines(self.notation.block(new).lines(), column);
            self.splice(old, String::new());
        } else {
            self.splice(old, format!(" {}", self.notation.inline(new)));
        }
        self.insert(line_end, lines_below);
    }

    fn add_to_block(&mut self, addition: &Addition) {
        let source = self.source;
        let parts = source.parts(addition.parent);
        let Some((first, last)) = parts.first().zip(parts.last()) else {
            return;
        };
        let text = match addition.key {
            Some(key) => self.entry_text(key, addition.new),
            None => self.item_text(&source.text[last.clone()], addition.new),
        };
        let column = source.column(first.start);
        let end = source.block_end(last.end, column);
        self.insert(end, source.on_new_lines(text.lines(), column));
    }

    /// The text of an equal entry that is removed elsewhere, or else new text.
    fn entry_text(&mut self, key: &str, value: &Value) -> String {
        let mut removed = self.removed_entries.iter_mut();
        let Some(moved) = removed.find(|it| !it.is_moved && it.key == key && it.value == value)
        else {
            return self.notation.block(&object([(key, value.clone())]));
        };
        moved.is_moved = true;
        let column = self.source.column(moved.range.start);
        let lines = self.source.text[moved.range.clone()].lines();
        let lines: Vec<_> = lines.map(|line| outdent(line, column)).collect();
        lines.join("\n")
    }

    /// An item goes on one line if the item before it is a flow mapping.
    fn item_text(&self, previous: &str, value: &Value) -> String {
        if previous.trim_start_matches(['-', ' ']).starts_with('{') {
            format!("- {}", self.notation.inline(value))
        } else {
            self.notation.block(&array([value.clone()]))
        }
    }

    /// The addition gets a line of its own if the last member has one.
    fn add_to_flow(&mut self, Addition { parent, key, new }: &Addition) {
        let Some(last) = self.source.parts(parent).pop() else {
            return;
        };
        let key = match *key {
            Some(key) => format!("{}: ", self.notation.inline(&key.into())),
            None => String::new(),
        };
        let text = if self.source.leads_line(last.start) {
            let member = key + &self.notation.spread_out(new);
            let column = self.source.column(last.start);
            self.source.on_new_lines(member.lines(), column)
        } else {
            format!(" {key}{}", self.notation.inline(new))
        };
        self.insert(last.end, format!(",{text}"));
    }

    fn remove(&mut self, removal: &Removal) {
        let parts = self.source.parts(removal.parent);
        for run in removal.positions.chunk_by(|a, b| a + 1 == *b) {
            let first = run[0];
            let last = run[run.len() - 1];
            if !removal.parent.flow && self.source.leads_line(parts[first].start) {
                for part in &parts[first..=last] {
                    self.remove_lines(part);
                }
            } else if first == 0 {
                self.remove_leading(parts[0].start..parts[last + 1].start);
            } else {
                // This takes the comma before the run too.
                self.splice(parts[first - 1].end..parts[last].end, String::new());
            }
        }
    }

    /// Removes a part with the line break before it. Its comments stay, each on a line of its own.
    fn remove_lines(&mut self, part: &Range<usize>) {
        let source = self.source;
        let before = &source.text[..source.line_start(part.start) - 1];
        let start = before.strip_suffix('\r').unwrap_or(before).len();
        let range = start..source.line_end(part.end);
        let column = source.column(part.start);
        let kept = source.on_new_lines(self.comments_left(&range), column);
        self.splice(range, kept);
    }

    /// Removes the first parts, which follow a dash or a bracket. The next part takes their place.
    fn remove_leading(&mut self, range: Range<usize>) {
        let indentation = " ".repeat(self.source.column(range.start));
        let mut kept = String::new();
        for comment in self.comments_left(&range) {
            kept.extend([comment, self.source.newline, &indentation]);
        }
        self.splice(range, kept);
    }

    /// The comments in this range that do not travel with a moved entry.
    fn comments_left(&self, range: &Range<usize>) -> impl Iterator<Item = &'a str> {
        self.source
            .comment_ranges(range)
            .iter()
            .filter(|comment| !self.is_moved(comment.start))
            .map(|comment| self.source.text[comment.clone()].trim_end())
    }

    fn is_moved(&self, offset: usize) -> bool {
        let mut removed = self.removed_entries.iter();
        removed.any(|entry| entry.is_moved && entry.range.contains(&offset))
    }
}

/// Takes up to `spaces` spaces off the start of a line.
fn outdent(line: &str, spaces: usize) -> &str {
    let indentation = line.len() - line.trim_start_matches(' ').len();
    &line[indentation.min(spaces)..]
}
