//! How output for people looks: its colours, and how much of a long list it shows. Painting also
//! spells out control characters, so the only escape codes in the output are ours.

use annotate_snippets::renderer::AnsiColor;
pub use annotate_snippets::renderer::Style as Ansi;

use crate::model::text::{one_line, some_of};

pub const PLAIN: Ansi = Ansi::new();
pub const BOLD: Ansi = Ansi::new().bold();
pub const FAINT: Ansi = Ansi::new().dimmed();
pub const GOOD: Ansi = AnsiColor::Green.on_default();
pub const DOUBTFUL: Ansi = AnsiColor::Yellow.on_default();
pub const BAD: Ansi = AnsiColor::BrightRed.on_default().bold();
pub const ADVICE: Ansi = AnsiColor::Cyan.on_default();

/// What the user and the terminal ask of the output.
#[derive(Clone, Copy, Debug, Default)]
pub struct Style {
    pub colour: bool,
    /// Lists are shown in full, and not only their first few items.
    pub verbose: bool,
}

impl Style {
    /// Puts `text` on one line, in this colour if colours are on.
    pub fn paint(self, colour: Ansi, text: &str) -> String {
        let text = one_line(text);
        if self.colour {
            format!("{colour}{text}{colour:#}")
        } else {
            text.into_owned()
        }
    }

    /// Splits items into those to show and the rest. Unless verbose, at most `limit` are shown.
    pub fn split_shown<T>(self, items: &[T], limit: usize) -> (&[T], &[T]) {
        let limit = if self.verbose { usize::MAX } else { limit };
        items.split_at(items.len().min(limit))
    }

    /// Joins names with commas. Unless verbose, all but the first few are only counted.
    pub fn list(self, names: &[impl AsRef<str>]) -> String {
        if self.verbose {
            let names: Vec<_> = names.iter().map(AsRef::as_ref).collect();
            names.join(", ")
        } else {
            some_of(names, names.len())
        }
    }
}

/// Text with the colour that it will get. Keeping them apart lets a table measure the text.
#[derive(Clone)]
pub struct Painted {
    pub colour: Ansi,
    pub text: String,
}

impl Painted {
    pub fn new(colour: Ansi, text: impl Into<String>) -> Self {
        Self {
            colour,
            text: text.into(),
        }
    }
}
