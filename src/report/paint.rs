//! Colour for the pages about placement.

use annotate_snippets::renderer::AnsiColor;
pub use annotate_snippets::renderer::Style as Ansi;

use super::Style;
use crate::model::text::one_line;

pub const PLAIN: Ansi = Ansi::new();
pub const BOLD: Ansi = Ansi::new().bold();
pub const FAINT: Ansi = Ansi::new().dimmed();
pub const GOOD: Ansi = AnsiColor::Green.on_default();
pub const DOUBTFUL: Ansi = AnsiColor::Yellow.on_default();
pub const BAD: Ansi = AnsiColor::BrightRed.on_default().bold();
pub const ADVICE: Ansi = AnsiColor::Cyan.on_default();

impl Style {
    /// Whatever `text` holds stays text.
    pub fn paint(self, ansi: Ansi, text: &str) -> String {
        let text = one_line(text);
        if self.colour {
            format!("{ansi}{text}{ansi:#}")
        } else {
            text.into_owned()
        }
    }
}
