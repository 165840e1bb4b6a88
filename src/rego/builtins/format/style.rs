//! The flags, width and precision of one verb, and the padding that they ask for.

use std::iter::repeat_n;

#[derive(Clone, Copy, Default)]
pub struct Style {
    pub left: bool,
    pub plus: bool,
    pub space: bool,
    pub zero: bool,
    pub sharp: bool,
    pub width: usize,
    pub precision: Option<usize>,
}

impl Style {
    pub fn pads_with_zeros(self) -> bool {
        self.zero && !self.left
    }

    /// The precision is the most characters that a text may have.
    pub fn cut(self, text: &str) -> &str {
        let end = self
            .precision
            .and_then(|most| text.char_indices().nth(most));
        end.map_or(text, |(end, _)| &text[..end])
    }

    pub fn pad(self, out: &mut String, text: &str) {
        let filler = if self.pads_with_zeros() { '0' } else { ' ' };
        self.pad_with(out, text, filler);
    }

    pub fn pad_with(self, out: &mut String, text: &str, filler: char) {
        let missing = self.width - text.chars().take(self.width).count();
        if self.left {
            *out += text;
            out.extend(repeat_n(filler, missing));
        } else {
            out.extend(repeat_n(filler, missing));
            *out += text;
        }
    }

    pub fn sign(self, is_negative: bool) -> &'static str {
        match self {
            _ if is_negative => "-",
            Self { plus: true, .. } => "+",
            Self { space: true, .. } => " ",
            _ => "",
        }
    }

    /// Pads a number. Zeros go between its sign and its digits.
    pub fn pad_number(mut self, out: &mut String, sign: &str, digits: &str) {
        if self.pads_with_zeros() {
            *out += sign;
            self.width = self.width.saturating_sub(sign.len());
            self.pad(out, digits);
        } else {
            self.pad(out, &[sign, digits].concat());
        }
    }
}
