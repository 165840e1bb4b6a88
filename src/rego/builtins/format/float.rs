//! The digits of a float, as Go writes them for each verb.

use super::style::Style;

const DEFAULT_PRECISION: usize = 6;
/// No float has a digit other than 0 this far out, and Rust's formatter has a limit.
const MOST_DECIMALS: usize = 1100;
const FRACTION_BITS: u32 = 52;

/// A number up to its exponent, and the exponent with its letter.
struct Notation {
    mantissa: String,
    exponent: String,
}

/// `size` is not negative.
pub fn digits(style: Style, size: f64, verb: char) -> String {
    let decimals = style.precision.unwrap_or(DEFAULT_PRECISION);
    let mut notation = match verb {
        'b' => return binary(size),
        'f' | 'F' => fixed(size, decimals),
        'e' | 'E' => scientific(size, Some(decimals)).0,
        'x' | 'X' => hexadecimal(size, style.precision),
        _ => general(size, style.precision),
    };
    if style.sharp {
        let is_general = matches!(verb, 'v' | 'g' | 'G' | 'x');
        keep_point(
            &mut notation.mantissa,
            if is_general { decimals } else { 0 },
        );
    }
    in_case_of(verb, notation.mantissa + &notation.exponent)
}

pub fn in_case_of(verb: char, mut text: String) -> String {
    if verb.is_ascii_uppercase() {
        text.make_ascii_uppercase();
    }
    text
}

/// `#` asks for a decimal point, and for zeros up to this many significant digits.
fn keep_point(mantissa: &mut String, digits: usize) {
    let significant = match mantissa.as_str() {
        "0" => 1,
        own => own.trim_start_matches(['0', '.']).replace('.', "").len(),
    };
    if !mantissa.contains('.') {
        mantissa.push('.');
    }
    *mantissa += &"0".repeat(digits.saturating_sub(significant));
}

fn zeros_past_the_last_digit(decimals: usize) -> String {
    "0".repeat(decimals.saturating_sub(MOST_DECIMALS))
}

fn fixed(size: f64, decimals: usize) -> Notation {
    let digits = format!("{size:.*}", decimals.min(MOST_DECIMALS));
    Notation {
        mantissa: digits + &zeros_past_the_last_digit(decimals),
        exponent: String::new(),
    }
}

/// With the power of ten. Without a number of decimals, it has as few as tell the float apart.
fn scientific(size: f64, decimals: Option<usize>) -> (Notation, i64) {
    let text = match decimals {
        Some(decimals) => format!("{size:.*e}", decimals.min(MOST_DECIMALS)),
        None => shortest(size),
    };
    let (mantissa, power) = text.split_once('e').unwrap_or((&text, "0"));
    let power: i64 = power.parse().unwrap_or(0);
    let notation = Notation {
        mantissa: mantissa.to_owned() + &zeros_past_the_last_digit(decimals.unwrap_or(0)),
        exponent: format!("e{power:+03}"),
    };
    (notation, power)
}

/// Of two equally near spellings, Rust takes the greater and Go the even one.
fn shortest(size: f64) -> String {
    let text = format!("{size:e}");
    let decimals = text.find('e').unwrap_or(0).saturating_sub("0.".len());
    let even = format!("{size:.decimals$e}");
    if even.parse() == Ok(size) { even } else { text }
}

/// `%g`: scientific for a large or small exponent, and without trailing zeros.
fn general(size: f64, precision: Option<usize>) -> Notation {
    let precision = precision.map(|digits| digits.max(1));
    let (mut notation, power) = scientific(size, precision.map(|digits| digits - 1));
    if (-4..precision.unwrap_or(DEFAULT_PRECISION) as i64).contains(&power) {
        let digits = notation.mantissa.replace('.', "").len() as i64;
        notation = fixed(size, (digits - 1 - power).max(0) as usize);
    }
    if notation.mantissa.contains('.') {
        let short = notation
            .mantissa
            .trim_end_matches('0')
            .trim_end_matches('.');
        notation.mantissa = short.to_owned();
    }
    notation
}

/// The float as an integer and a power of two.
fn decomposed(size: f64) -> (u64, i64) {
    let fraction = size.to_bits() & ((1 << FRACTION_BITS) - 1);
    match size.to_bits() >> FRACTION_BITS {
        0 => (fraction, -1074),
        biased => (fraction | 1 << FRACTION_BITS, biased as i64 - 1075),
    }
}

fn binary(size: f64) -> String {
    let (whole, power) = decomposed(size);
    format!("{whole}p{power:+}")
}

fn hexadecimal(size: f64, precision: Option<usize>) -> Notation {
    let (mut bits, mut power) = decomposed(size);
    if bits == 0 {
        power = 0;
    } else {
        let shift = FRACTION_BITS - bits.ilog2();
        bits <<= shift;
        power += i64::from(FRACTION_BITS - shift);
    }
    if let Some(digits @ 0..13) = precision {
        let unit = 1u64 << (FRACTION_BITS - 4 * digits as u32);
        bits = (bits as f64 / unit as f64).round_ties_even() as u64 * unit;
        if bits >> FRACTION_BITS > 1 {
            bits >>= 1;
            power += 1;
        }
    }
    let all = format!("{bits:014x}");
    let (lead, fraction) = all.split_at(1);
    let fraction = fraction.trim_end_matches('0');
    let zeros = "0".repeat(precision.unwrap_or(0).saturating_sub(fraction.len()));
    let point = if fraction.is_empty() && zeros.is_empty() {
        ""
    } else {
        "."
    };
    Notation {
        mantissa: format!("0x{lead}{point}{fraction}{zeros}"),
        exponent: format!("p{power:+03}"),
    }
}
