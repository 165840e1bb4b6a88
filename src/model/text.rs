//! Wording that several modules need.

use std::borrow::Cow;

/// Spells out the characters that would steer a terminal or break a line.
pub fn one_line(text: &str) -> Cow<'_, str> {
    if !text.contains(steers) {
        return text.into();
    }
    text.chars()
        .map(|c| {
            if steers(c) {
                c.escape_default().to_string()
            } else {
                c.to_string()
            }
        })
        .collect()
}

/// Controls, line separators, marks of direction, and what XML cannot hold.
fn steers(c: char) -> bool {
    c.is_control()
        || matches!(c, '\u{2028}'..='\u{202e}' | '\u{2066}'..='\u{2069}')
        || matches!(c, '\u{fffe}' | '\u{ffff}')
}

/// The first `limit` bytes or so, with a mark where the rest was cut.
pub fn shorten(text: &str, limit: usize) -> Cow<'_, str> {
    if text.len() <= limit {
        return text.into();
    }
    format!(
        "{}...",
        &text[..text.floor_char_boundary(limit.saturating_sub(3))]
    )
    .into()
}

/// `1 node`, `2 nodes`.
pub fn count(number: usize, noun: &str) -> String {
    format!("{number} {noun}{}", if number == 1 { "" } else { "s" })
}

/// `a, b, c and 4 more`.
pub fn some_of<T: AsRef<str>>(names: impl IntoIterator<Item = T>, total: usize) -> String {
    const SHOWN: usize = 3;
    let shown: Vec<String> = names
        .into_iter()
        .take(SHOWN)
        .map(|name| name.as_ref().to_owned())
        .collect();
    match total.saturating_sub(shown.len()) {
        0 => shown.join(", "),
        more => format!("{} and {more} more", shown.join(", ")),
    }
}

/// A hint at the known word that `word` is probably a slip for, or nothing.
pub fn did_you_mean<'a>(word: &str, known: impl IntoIterator<Item = &'a str>) -> String {
    let best = known
        .into_iter()
        .map(|other| (likeness(word, other), other))
        .max_by(|a, b| a.0.total_cmp(&b.0));
    best.filter(|(likeness, _)| *likeness >= 0.6)
        .map_or_else(String::new, |(_, other)| {
            format!("; did you mean `{other}`?")
        })
}

/// From 0 to 1, whatever the case of the letters.
fn likeness(one: &str, other: &str) -> f64 {
    strsim::normalized_damerau_levenshtein(&one.to_lowercase(), &other.to_lowercase())
}

/// Whether `text` fits a pattern in which `*` stands for any run of characters.
pub fn wildcard_matches(pattern: &str, text: &str) -> bool {
    let Some((head, rest)) = pattern.split_once('*') else {
        return pattern == text;
    };
    let (middle, tail) = rest.rsplit_once('*').unwrap_or(("", rest));
    let between = text
        .strip_prefix(head)
        .and_then(|text| text.strip_suffix(tail));
    between
        .and_then(|text| {
            middle
                .split('*')
                .try_fold(text, |text, part| Some(text.split_once(part)?.1))
        })
        .is_some()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn escapes_and_line_breaks_become_text() {
        assert_eq!(one_line("a\n\x1b[2J\u{202e}é"), "a\\n\\u{1b}[2J\\u{202e}é");
    }

    #[test]
    fn wildcards() {
        assert!(
            wildcard_matches("kube-*", "kube-system")
                && wildcard_matches("*a*b*", "xaxbx")
                && wildcard_matches("*", "")
        );
        assert!(!wildcard_matches("a*a", "a") && !wildcard_matches("kube", "kube-system"));
    }
}
