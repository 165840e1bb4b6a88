//! Turns changes into the least text that makes them, in the style of the text around.

use std::ops::Range;

use serde::Serialize;
use serde_json::ser::{PrettyFormatter, Serializer};

use super::changes::Change;
use super::page::Page;
use crate::model::value::{Json, array, object, to_json};
use crate::model::{Fields, Value};
use crate::yaml::layout::{Entry, Node, Shape, Style};
use crate::yaml::{Syntax, write};

/// An entry that is removed from one mapping, and whose own text may serve where it is added to another.
struct Taken<'a> {
    key: &'a str,
    value: &'a Value,
    lines: Range<usize>,
    moved: bool,
}

struct Splicer<'a> {
    page: &'a Page<'a>,
    syntax: Syntax,
    taken: Vec<Taken<'a>>,
    splices: Vec<(Range<usize>, String)>,
}

/// The text after the changes, or nothing if two of them claim the same text.
pub fn apply<'a>(page: &'a Page, syntax: Syntax, changes: &'a [Change]) -> Option<String> {
    let mut splicer = Splicer {
        page,
        syntax,
        taken: Vec::new(),
        splices: Vec::new(),
    };
    let removals = || {
        changes.iter().filter_map(|change| {
            if let Change::Remove {
                parent,
                positions,
                old,
            } = change
            {
                Some((parent, positions, old))
            } else {
                None
            }
        })
    };
    removals().for_each(|(parent, positions, old)| splicer.take(parent, positions, old));
    for change in changes {
        match *change {
            Change::Replace {
                parent,
                entry,
                node,
                new,
            } => splicer.replace(parent, entry, node, new),
            Change::Rename { key, new } => splicer
                .splices
                .push((key.range.clone(), splicer.in_place_of(key, &new.into()))),
            Change::Add { parent, key, new } if parent.flow => {
                splicer.add_to_flow(parent, key, new)
            }
            Change::Add { parent, key, new } => splicer.add_to_block(parent, key, new),
            Change::Remove { .. } => {}
        }
    }
    removals().for_each(|(parent, positions, _)| splicer.remove(parent, positions));

    // The sort is stable, and inner additions come first among those at one place.
    splicer
        .splices
        .sort_by_key(|(range, _)| (range.start, range.end));
    let (mut text, mut copied) = (String::new(), 0);
    for (range, new) in &splicer.splices {
        text.extend([page.text.get(copied..range.start)?, new]);
        copied = range.end;
    }
    Some(text + &page.text[copied..])
}

impl<'a> Splicer<'a> {
    fn take(&mut self, parent: &'a Node, positions: &[usize], old: &'a Value) {
        let (Shape::Mapping(entries), false) = (&parent.shape, parent.flow) else {
            return;
        };
        let parts = self.page.parts(parent);
        self.taken.extend(positions.iter().map(|position| {
            let (key, part) = (entries[*position].name.as_str(), &parts[*position]);
            Taken {
                key,
                value: old.field(key),
                lines: part.start..self.page.line_end(part.end),
                moved: false,
            }
        }));
    }

    fn block(&self, value: &Value) -> String {
        write::block_with(value, self.page.step, self.page.list_step)
    }

    fn inline(&self, value: &Value) -> String {
        if self.syntax == Syntax::Json {
            to_json(value).to_string()
        } else {
            write::flow(value)
        }
    }

    /// A string keeps the quotes of the one that it replaces.
    fn in_place_of(&self, old: &Node, new: &Value) -> String {
        match (&old.shape, new.text()) {
            (Shape::Scalar(Style::Double), Some(text)) => write::quoted(text),
            (Shape::Scalar(Style::Single), Some(text))
                if text.chars().all(|c| c.is_ascii_graphic() || c == ' ') =>
            {
                format!("'{}'", text.replace('\'', "''"))
            }
            _ => self.inline(new),
        }
    }

    fn replace(&mut self, parent: &Node, entry: Option<&Entry>, node: &Node, new: &Value) {
        let is_simple =
            node.flow || (matches!(node.shape, Shape::Scalar(_)) && !node.range.is_empty());
        let as_block = write::is_nested(new) && !parent.flow;
        let Some(entry) = entry.filter(|_| as_block || !is_simple) else {
            return self
                .splices
                .push((node.range.clone(), self.in_place_of(node, new)));
        };
        let (page, column) = (self.page, self.page.column(entry.key.range.start));
        let start = page.after_colon(&entry.key);
        let old = start..if node.range.is_empty() {
            start
        } else {
            node.range.end
        };
        let kept = page.on_new_lines(
            &page.comments_in(&old).collect::<Vec<_>>().join("\n"),
            column,
        );
        let (inline, lines) = match as_block {
            true => (
                String::new(),
                page.on_new_lines(
                    &self.block(new),
                    column
                        + if new.is_object() {
                            page.step
                        } else {
                            page.list_step
                        },
                ),
            ),
            false => (format!(" {}", self.inline(new)), String::new()),
        };
        let end = page.line_end(old.end);
        self.splices
            .extend([(old, inline), (end..end, kept + &lines)]);
    }

    fn add_to_block(&mut self, parent: &Node, key: Option<&str>, new: &Value) {
        let (page, parts) = (self.page, self.page.parts(parent));
        let (Some(first), Some(last)) = (parts.first(), parts.last()) else {
            return;
        };
        let taken = self
            .taken
            .iter_mut()
            .find(|taken| !taken.moved && Some(taken.key) == key && taken.value == new);
        let block = match (taken, key) {
            (Some(taken), _) => {
                taken.moved = true;
                let column = page.column(taken.lines.start);
                let outdent = |line: &'a str| {
                    &line[(line.len() - line.trim_start_matches(' ').len()).min(column)..]
                };
                page.text[taken.lines.clone()]
                    .lines()
                    .map(outdent)
                    .collect::<Vec<_>>()
                    .join("\n")
            }
            (None, Some(key)) => self.block(&object([(key, new.clone())])),
            (None, None)
                if page.text[last.clone()]
                    .trim_start_matches(['-', ' '])
                    .starts_with('{') =>
            {
                format!("- {}", self.inline(new))
            }
            (None, None) => self.block(&array([new.clone()])),
        };
        let column = page.column(first.start);
        let end = page.block_end(last.end, column);
        self.splices
            .push((end..end, page.on_new_lines(&block, column)));
    }

    fn add_to_flow(&mut self, parent: &Node, key: Option<&str>, new: &Value) {
        let Some(last) = self.page.parts(parent).pop() else {
            return;
        };
        let key = key.map_or_else(String::new, |key| format!("{}: ", self.inline(&key.into())));
        let text = if self.page.leads_line(last.start) {
            let value = if self.syntax == Syntax::Json {
                self.pretty_json(new)
            } else {
                self.inline(new)
            };
            self.page
                .on_new_lines(&format!("{key}{value}"), self.page.column(last.start))
        } else {
            format!(" {key}{}", self.inline(new))
        };
        self.splices.push((last.end..last.end, format!(",{text}")));
    }

    fn pretty_json(&self, value: &Value) -> String {
        let (indent, mut bytes) = (vec![b' '; self.page.step], Vec::new());
        let written = Json(value).serialize(&mut Serializer::with_formatter(
            &mut bytes,
            PrettyFormatter::with_indent(&indent),
        ));
        written.map_or_else(
            |_| self.inline(value),
            |()| String::from_utf8_lossy(&bytes).into_owned(),
        )
    }

    fn remove(&mut self, parent: &Node, positions: &[usize]) {
        let (page, parts) = (self.page, self.page.parts(parent));
        for run in positions.chunk_by(|position, next| position + 1 == *next) {
            let (first, last) = (run[0], run[run.len() - 1]);
            if !parent.flow && page.leads_line(parts[first].start) {
                run.iter()
                    .for_each(|position| self.remove_lines(&parts[*position]));
            } else if first == 0 {
                let range = parts[0].start..parts[last + 1].start;
                let column = page.column(range.start);
                let kept = self
                    .comments_left(&range)
                    .map(|comment| format!("{comment}{}{:column$}", page.newline, ""))
                    .collect();
                self.splices.push((range, kept));
            } else {
                self.splices
                    .push((parts[first - 1].end..parts[last].end, String::new()));
            }
        }
    }

    /// Comments on the removed lines stay, each on a line of its own.
    fn remove_lines(&mut self, part: &Range<usize>) {
        let page = self.page;
        let before = &page.text[..page.line_start(part.start) - 1];
        let range = before.strip_suffix('\r').unwrap_or(before).len()..page.line_end(part.end);
        let kept = page.on_new_lines(
            &self.comments_left(&range).collect::<Vec<_>>().join("\n"),
            page.column(part.start),
        );
        self.splices.push((range, kept));
    }

    /// The comments here that do not travel with a moved entry.
    fn comments_left(&self, range: &Range<usize>) -> impl Iterator<Item = &'a str> {
        let travels = |comment: &&Range<usize>| {
            self.taken
                .iter()
                .any(|taken| taken.moved && taken.lines.contains(&comment.start))
        };
        self.page
            .comment_ranges(range)
            .iter()
            .filter(move |comment| !travels(comment))
            .map(|comment| self.page.text[comment.clone()].trim_end())
    }
}
