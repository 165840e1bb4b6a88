//! Puts users' text into Markdown so that it stays text, and is of a bounded length.
//!
//! Any word that could be markup goes in a code span. Backslash escapes would not do, because they
//! leave GitHub free to make links, mentions and emoji of the word.

use crate::model::text::{one_line, shorten};

/// Keeps one long message from taking the room of all the others.
const MAX_TEXT_BYTES: usize = 2_000;

/// Text for the middle of a line.
pub fn prose(text: &str) -> String {
    let text = one_line(text);
    let text = shorten(&text, MAX_TEXT_BYTES);
    with_own_code_spans(&text).unwrap_or_else(|| words(&text))
}

/// Keeps what a rule put in backticks as one code span. Returns `None` if the backticks do not pair
/// up, or if one span would touch another and run into it.
fn with_own_code_spans(text: &str) -> Option<String> {
    if !text.matches('`').count().is_multiple_of(2) || text.contains("``") {
        return None;
    }
    let mut written = Vec::new();
    for (position, part) in text.split('`').enumerate() {
        let is_in_backticks = position % 2 == 1;
        if is_in_backticks {
            written.push(code(part));
        } else {
            written.push(words(part));
        }
    }
    let spans_touch = written
        .windows(2)
        .any(|pair| pair[0].ends_with('`') && pair[1].starts_with('`'));
    (!spans_touch).then(|| written.concat())
}

fn words(text: &str) -> String {
    let words: Vec<_> = text.split(' ').map(word).collect();
    words.join(" ")
}

/// Punctuation that ends the word stays outside its code span.
fn word(word: &str) -> String {
    let stem = word.trim_end_matches(['.', ',', ';', ':']);
    if is_inert(stem) {
        word.to_owned()
    } else {
        code(stem) + &word[stem.len()..]
    }
}

fn is_inert(word: &str) -> bool {
    let mut characters = word.chars();
    characters.all(|c| c.is_alphanumeric() || ",.;'\"()/-=%+?".contains(c))
        && !word.to_lowercase().contains("www.")
}

/// A code span that the text cannot close.
pub fn code(text: &str) -> String {
    let text = one_line(text);
    let text = shorten(&text, MAX_TEXT_BYTES);
    let fence = "`".repeat(longest_backticks(&text) + 1);
    if fence.len() > 1 || text.is_empty() {
        format!("{fence} {text} {fence}")
    } else {
        format!("{fence}{text}{fence}")
    }
}

/// Markdown for a table's cell, which a pipe ends even inside a code span.
pub fn table_cell(markdown: &str) -> String {
    markdown.replace('|', r"\|")
}

/// A fenced block that the YAML cannot close, indented to sit in a list's item.
pub fn yaml_block(yaml: &str) -> String {
    let fence = "`".repeat(3.max(longest_backticks(yaml) + 1));
    let lines: String = shorten(yaml, MAX_TEXT_BYTES)
        .lines()
        .map(|line| format!("  {}\n", one_line(line)))
        .collect();
    format!("  {fence}yaml\n{lines}  {fence}\n")
}

fn longest_backticks(text: &str) -> usize {
    text.split(|c| c != '`').map(str::len).max().unwrap_or(0)
}

#[cfg(test)]
mod tests {
    use pulldown_cmark::{Event, Options, Parser, Tag};

    use super::*;

    /// Leaves out what a code span may add or take away.
    fn bare(text: &str) -> String {
        text.replace(['`', ' '], "")
    }

    #[test]
    fn no_mix_of_markup_becomes_more_than_text_and_code() {
        let pieces = [
            "`", "``", " ", "a", "*", "_", "<b>", "[", "](x)", "\\", "|", "\n", ".", ":", "~~",
            "$", "&lt;",
        ];
        let mut random = fastrand::Rng::with_seed(1);
        for _ in 0..5_000 {
            let text: String = (0..random.usize(1..12))
                .map(|_| pieces[random.usize(..pieces.len())])
                .collect();
            let markdown = format!("x {} x", prose(&text));
            let mut shown = String::new();
            for event in Parser::new_ext(
                &markdown,
                Options::all() - Options::ENABLE_SMART_PUNCTUATION,
            ) {
                match event {
                    Event::Text(part) | Event::Code(part) => shown += &part,
                    Event::Start(Tag::Paragraph) | Event::End(_) => {}
                    other => panic!("{text:?} as {markdown:?} gave {other:?}"),
                }
            }
            assert_eq!(
                bare(&shown),
                bare(&format!("x{}x", one_line(&text))),
                "{markdown:?}"
            );
        }
    }

    #[test]
    fn what_github_would_link_is_code() {
        assert_eq!(
            prose("ask @all, see #1 at www.example.com or https://example.com; set `a: b`."),
            "ask `@all`, see `#1` at `www.example.com` or `https://example.com`; set `a: b`."
        );
    }
}
