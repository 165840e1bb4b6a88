//! A document's text, with its lines, columns and comments. All offsets are in bytes.

use std::ops::Range;

use crate::yaml::layout::{Entry, Node, Shape};

/// The text of one document that is to be edited.
pub struct SourceText<'a> {
    pub text: &'a str,
    /// The line break that most of its lines have.
    pub newline: &'static str,
    pub has_aliases: bool,
    /// In the order of the text. Each runs from its `#` to the end of its line.
    comments: Vec<Range<usize>>,
}

impl<'a> SourceText<'a> {
    /// `root` is the layout of `text`.
    pub fn new(text: &'a str, root: &Node) -> Self {
        let is_crlf = text.matches("\r\n").count() * 2 > text.matches('\n').count();
        let mut source = Self {
            text,
            newline: if is_crlf { "\r\n" } else { "\n" },
            has_aliases: false,
            comments: Vec::new(),
        };
        // A `#` starts a comment anywhere but inside a scalar.
        let mut searched = 0;
        for node in descendants(root) {
            match node.shape {
                Shape::Alias(_) => source.has_aliases = true,
                Shape::Scalar(_) if !node.range.is_empty() => {
                    searched = source.find_comments(searched..node.range.start);
                    searched = searched.max(node.range.end);
                }
                _ => {}
            }
        }
        source.find_comments(searched..text.len());
        source
    }

    /// Records the comments that start between two scalars. Returns the end of the last of them,
    /// or the start of the gap if there is none.
    fn find_comments(&mut self, mut gap: Range<usize>) -> usize {
        while let Some(mark) = self.text.get(gap.clone()).and_then(|gap| gap.find('#')) {
            let start = gap.start + mark;
            gap.start = self.line_end(start);
            self.comments.push(start..gap.start);
        }
        gap.start
    }

    pub fn line_start(&self, offset: usize) -> usize {
        self.text[..offset].rfind('\n').map_or(0, |end| end + 1)
    }

    /// The offset of the line break, or of the end of the text.
    pub fn line_end(&self, offset: usize) -> usize {
        self.text[offset..]
            .find(['\r', '\n'])
            .map_or(self.text.len(), |length| offset + length)
    }

    pub fn column(&self, offset: usize) -> usize {
        offset - self.line_start(offset)
    }

    /// Whether only indentation comes between the previous line break and this offset.
    pub fn leads_line(&self, offset: usize) -> bool {
        self.text[..offset]
            .trim_end_matches([' ', '\t'])
            .ends_with('\n')
    }

    /// The entries of a mapping from key to value, or the items of a list with their dashes.
    pub fn parts(&self, parent: &Node) -> Vec<Range<usize>> {
        match &parent.shape {
            Shape::Mapping(entries) => entries.iter().map(|it| self.entry_range(it)).collect(),
            Shape::Sequence(items) if parent.flow => {
                items.iter().map(|item| item.range.clone()).collect()
            }
            Shape::Sequence(items) => items
                .iter()
                .map(|item| self.dash_before(item.range.start)..item.range.end)
                .collect(),
            _ => Vec::new(),
        }
    }

    fn entry_range(&self, Entry { key, value, .. }: &Entry) -> Range<usize> {
        if value.range.is_empty() {
            key.range.start..self.after_colon(key)
        } else {
            key.range.start..value.range.end
        }
    }

    /// The offset after a key's colon, or after the key if it has none.
    pub fn after_colon(&self, key: &Node) -> usize {
        let rest = self.text[key.range.end..].trim_start_matches([' ', '\t']);
        match rest.strip_prefix(':') {
            Some(after) => self.text.len() - after.len(),
            None => key.range.end,
        }
    }

    fn dash_before(&self, item: usize) -> usize {
        self.text[..item]
            .rmatch_indices('-')
            .map(|(offset, _)| offset)
            .find(|offset| self.is_item_dash(*offset))
            .unwrap_or(item)
    }

    /// Whether the `-` at this offset starts an item, and is not part of a word or a comment.
    fn is_item_dash(&self, offset: usize) -> bool {
        let next = self.text[offset + 1..].chars().next();
        if next.is_some_and(|next| !next.is_whitespace()) {
            return false;
        }
        let before = &self.text[self.line_start(offset)..offset];
        before.trim_matches([' ', '-']).is_empty()
    }

    /// The end of this line, or of the comment lines after it that are indented beyond `column`.
    pub fn block_end(&self, offset: usize, column: usize) -> usize {
        let mut end = self.line_end(offset);
        while let Some(line_break) = self.text[end..].find('\n') {
            let start = end + line_break + 1;
            let line = &self.text[start..self.line_end(start)];
            let indentation = line.len() - line.trim_start().len();
            if !line.trim_start().starts_with('#') || indentation <= column {
                break;
            }
            end = start + line.len();
        }
        end
    }

    /// Puts a line break before each line, and indents to `column` those that are not empty.
    pub fn on_new_lines<'l>(
        &self,
        lines: impl IntoIterator<Item = &'l str>,
        column: usize,
    ) -> String {
        let indentation = " ".repeat(column);
        let mut text = String::new();
        for line in lines {
            text += self.newline;
            if !line.is_empty() {
                text.extend([&indentation, line]);
            }
        }
        text
    }

    /// Where the comments are that start in this range.
    pub fn comment_ranges(&self, range: &Range<usize>) -> &[Range<usize>] {
        let first = self.comments.partition_point(|it| it.start < range.start);
        let end = self.comments.partition_point(|it| it.start < range.end);
        &self.comments[first..end]
    }

    /// The comments that start in this range.
    pub fn comments_in(&self, range: &Range<usize>) -> impl Iterator<Item = &'a str> {
        self.comment_ranges(range)
            .iter()
            .map(|comment| self.text[comment.clone()].trim_end())
    }
}

/// A node and all the nodes in it, in the order of the text. Aliases are not followed.
pub fn descendants(root: &Node) -> impl Iterator<Item = &Node> {
    let mut unvisited = vec![root];
    std::iter::from_fn(move || {
        let node = unvisited.pop()?;
        match &node.shape {
            Shape::Sequence(items) => unvisited.extend(items.iter().rev().map(|item| &**item)),
            Shape::Mapping(entries) => {
                for entry in entries.iter().rev() {
                    unvisited.extend([&*entry.value, &*entry.key]);
                }
            }
            Shape::Scalar(_) | Shape::Alias(_) => {}
        }
        Some(node)
    })
}
