//! A document's text, with the habits that new lines should follow.

use std::ops::Range;

use crate::yaml::layout::{Node, Shape};

const HABITS_WITHIN: usize = 16 << 10;

pub struct Page<'a> {
    pub text: &'a str,
    pub newline: &'static str,
    /// Spaces for each nested mapping, and before the dashes under a key.
    pub step: usize,
    pub list_step: usize,
    pub has_aliases: bool,
    comments: Vec<Range<usize>>,
}

impl<'a> Page<'a> {
    pub fn new(text: &'a str, root: &Node) -> Self {
        let newline = if text.matches("\r\n").count() * 2 > text.matches('\n').count() {
            "\r\n"
        } else {
            "\n"
        };
        let mut page = Self {
            text,
            newline,
            step: 2,
            list_step: 0,
            has_aliases: false,
            comments: Vec::new(),
        };
        let (mut scalars, mut step, mut list_step) = (Vec::new(), None, None);
        let mut unvisited = vec![root];
        while let Some(node) = unvisited.pop() {
            match &node.shape {
                Shape::Scalar(_) => scalars.push(node.range.clone()),
                Shape::Alias(_) => page.has_aliases = true,
                Shape::Sequence(items) => unvisited.extend(items.iter().rev().map(|item| &**item)),
                Shape::Mapping(entries) => {
                    // The first mappings show the habits; in a file of one line, each look costs its whole length.
                    for entry in entries
                        .iter()
                        .filter(|entry| entry.key.range.start < HABITS_WITHIN)
                    {
                        let inset = || {
                            page.column(page.parts(&entry.value).first()?.start)
                                .checked_sub(page.column(entry.key.range.start))
                        };
                        match &entry.value.shape {
                            Shape::Mapping(_)
                                if step.is_none() && entry.value.flow == root.flow =>
                            {
                                step = inset().filter(|step| (1..=8).contains(step))
                            }
                            Shape::Sequence(_) if list_step.is_none() && !entry.value.flow => {
                                list_step = inset()
                            }
                            _ => {}
                        }
                    }
                    unvisited.extend(
                        entries
                            .iter()
                            .rev()
                            .flat_map(|entry| [&*entry.value, &*entry.key]),
                    );
                }
            }
        }
        (page.step, page.list_step) = (step.unwrap_or(2), list_step.unwrap_or(0));
        let mut from = 0;
        for scalar in scalars
            .into_iter()
            .filter(|range| !range.is_empty())
            .chain(std::iter::once(text.len()..text.len()))
        {
            while let Some(mark) = text.get(from..scalar.start).and_then(|gap| gap.find('#')) {
                let start = from + mark;
                from = page.line_end(start);
                page.comments.push(start..from);
            }
            from = from.max(scalar.end);
        }
        page
    }

    pub fn line_start(&self, offset: usize) -> usize {
        self.text[..offset].rfind('\n').map_or(0, |end| end + 1)
    }

    /// Before the line break.
    pub fn line_end(&self, offset: usize) -> usize {
        self.text[offset..]
            .find(['\r', '\n'])
            .map_or(self.text.len(), |length| offset + length)
    }

    pub fn column(&self, offset: usize) -> usize {
        offset - self.line_start(offset)
    }

    /// Whether only spaces come before it on its line.
    pub fn leads_line(&self, offset: usize) -> bool {
        self.text[..offset]
            .trim_end_matches([' ', '\t'])
            .ends_with('\n')
    }

    /// The entries of a mapping from key to value, or the items of a list with their dashes.
    pub fn parts(&self, parent: &Node) -> Vec<Range<usize>> {
        match &parent.shape {
            Shape::Mapping(entries) => {
                let end = |key: &Node, value: &Node| {
                    if value.range.is_empty() {
                        self.after_colon(key)
                    } else {
                        value.range.end
                    }
                };
                entries
                    .iter()
                    .map(|entry| entry.key.range.start..end(&entry.key, &entry.value))
                    .collect()
            }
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

    pub fn after_colon(&self, key: &Node) -> usize {
        let rest = self.text[key.range.end..].trim_start_matches([' ', '\t']);
        if rest.starts_with(':') {
            self.text.len() - rest.len() + 1
        } else {
            key.range.end
        }
    }

    fn dash_before(&self, item: usize) -> usize {
        let is_dash = |at: &usize| {
            self.text[at + 1..]
                .chars()
                .next()
                .is_none_or(char::is_whitespace)
                && self.text[self.line_start(*at)..*at]
                    .trim_matches([' ', '-'])
                    .is_empty()
        };
        self.text[..item]
            .rmatch_indices('-')
            .map(|(at, _)| at)
            .find(is_dash)
            .unwrap_or(item)
    }

    /// The end of this line, or of the comments after it that are indented as part of it.
    pub fn block_end(&self, offset: usize, column: usize) -> usize {
        let mut end = self.line_end(offset);
        while let Some(next) = self.text[end..].find('\n').map(|at| end + at + 1) {
            let line = &self.text[next..self.line_end(next)];
            if !line.trim_start().starts_with('#') || line.len() - line.trim_start().len() <= column
            {
                break;
            }
            end = next + line.len();
        }
        end
    }

    /// Each line of `block` after a line break of its own, indented.
    pub fn on_new_lines(&self, block: &str, column: usize) -> String {
        let indent = |line: &str| if line.is_empty() { 0 } else { column };
        block
            .lines()
            .map(|line| format!("{}{:width$}{line}", self.newline, "", width = indent(line)))
            .collect()
    }

    pub fn comment_ranges(&self, range: &Range<usize>) -> &[Range<usize>] {
        let before = |offset| {
            self.comments
                .partition_point(|comment| comment.start < offset)
        };
        &self.comments[before(range.start)..before(range.end)]
    }

    pub fn comments_in(&self, range: &Range<usize>) -> impl Iterator<Item = &'a str> {
        self.comment_ranges(range)
            .iter()
            .map(|comment| self.text[comment.clone()].trim_end())
    }
}
