//! Resource quantities such as `500m` and `1.5Gi`, read and rounded as the API server does it.

use std::ops::{Add, Sub};

use super::value::number;
use super::{Fields, Value};

/// A resource quantity in thousandths, rounded up as the API server rounds those of a pod.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Quantity(i128);

const LARGEST: i128 = i64::MAX as i128 * 1000;
const BINARY: [&str; 6] = ["Ki", "Mi", "Gi", "Ti", "Pi", "Ei"];
const DECIMAL: [&str; 6] = ["k", "M", "G", "T", "P", "E"];

impl Quantity {
    pub const ZERO: Self = Self(0);
    pub const ONE: Self = Self(1000);

    pub fn parse(text: &str) -> Option<Self> {
        let text = text.trim();
        let Parts {
            whole,
            fraction,
            suffix,
        } = split(text);
        if fraction.contains('.') || whole.len() + fraction.len() == 0 {
            return None;
        }
        let (twos, tens) = powers_of(suffix)?;
        let tens = tens + 3 - fraction.len() as i64;
        let size = scale(&[whole, fraction].concat(), twos, tens).min(LARGEST);
        Some(Self(if text.starts_with('-') { -size } else { size }))
    }

    pub fn from_value(value: &Value) -> Option<Self> {
        match value {
            Value::String(text) => Self::parse(text),
            Value::Number(_) => Self::parse(&value.spelling()),
            _ => None,
        }
    }

    pub fn to_value(self) -> Value {
        match i64::try_from(self.0 / 1000) {
            Ok(whole) if self.0 % 1000 == 0 => whole.into(),
            _ => number(self.0 as f64 / 1000.0),
        }
    }

    pub fn from_thousandths(thousandths: i128) -> Self {
        Self(thousandths)
    }

    pub fn thousandths(self) -> i128 {
        self.0
    }

    /// The scheduler counts everything but cpu in whole units.
    pub fn whole_units(self) -> Self {
        Self((self.0 + 999).div_euclid(1000) * 1000)
    }

    /// A quantity as the API server writes it back, such as `500m` for `0.5`.
    pub fn respell(written: &str) -> Option<String> {
        let written = written.trim();
        let quantity = Self::parse(written)?;
        Some(if keeps_spelling(written) {
            written.to_owned()
        } else {
            quantity.spell_like(written)
        })
    }

    /// The canonical spelling in the notation of another quantity: binary, decimal or exponent.
    pub fn spell_like(self, other: &str) -> String {
        let suffix = split(other).suffix;
        if self.0 == 0 {
            return "0".to_owned();
        }
        if BINARY.contains(&suffix) && self.0 % 1000 == 0 && self.0.abs() >= 1024 * 1000 {
            let (mantissa, rank) = without_factors(self.0 / 1000, 1024, BINARY.len());
            let unit = rank.checked_sub(1).map_or("", |index| BINARY[index]);
            return format!("{mantissa}{unit}");
        }
        let is_exponent = suffix.len() > 1 && suffix != "Ei" && suffix.starts_with(['e', 'E']);
        match without_factors(self.0, 1000, DECIMAL.len() + 1) {
            (mantissa, 1) => mantissa.to_string(),
            (mantissa, rank) if is_exponent => format!("{mantissa}e{}", 3 * rank as i64 - 3),
            (mantissa, 0) => format!("{mantissa}m"),
            (mantissa, rank) => format!("{mantissa}{}", DECIMAL[rank - 2]),
        }
    }

    /// The shortest exact spelling, in binary units where the resource is counted in bytes.
    pub fn format(self, resource: &str) -> String {
        let in_bytes = ["memory", "storage", "hugepages"]
            .iter()
            .any(|name| resource.contains(name));
        if in_bytes {
            format_bytes(self.whole_units().0 / 1000)
        } else if self.0 % 1000 == 0 {
            (self.0 / 1000).to_string()
        } else {
            format!("{}m", self.0)
        }
    }
}

/// The text of a quantity, without its sign.
struct Parts<'a> {
    whole: &'a str,
    fraction: &'a str,
    suffix: &'a str,
}

fn split(text: &str) -> Parts<'_> {
    let unsigned = text.strip_prefix(['+', '-']).unwrap_or(text);
    let suffix = unsigned.trim_start_matches(|c: char| c.is_ascii_digit() || c == '.');
    let digits = &unsigned[..unsigned.len() - suffix.len()];
    let (whole, fraction) = digits.split_once('.').unwrap_or((digits, ""));
    Parts {
        whole,
        fraction,
        suffix,
    }
}

/// The API server leaves a decimal spelling alone if it looks canonical, as `1.250` and `+1` do.
fn keeps_spelling(text: &str) -> bool {
    let Parts {
        whole,
        fraction,
        suffix,
    } = split(text);
    let Some((0, tens)) = powers_of(suffix) else {
        return false;
    };
    let scale = tens - fraction.len() as i64;
    let whole = whole.trim_start_matches('0');
    let digits = [whole, fraction].concat();
    let is_exact = scale >= -3 && digits.len() <= 18;
    is_exact && scale % 3 == 0 && !whole.is_empty() && !digits.ends_with("000")
}

/// Divides by `factor` while that is exact, at most `most` times, and says how often.
fn without_factors(mut number: i128, factor: i128, most: usize) -> (i128, usize) {
    let mut times = 0;
    while times < most && number % factor == 0 {
        number /= factor;
        times += 1;
    }
    (number, times)
}

/// The powers of two and of ten that a suffix stands for.
fn powers_of(suffix: &str) -> Option<(u32, i64)> {
    if let Some(index) = BINARY.iter().position(|name| *name == suffix) {
        return Some((10 * (index as u32 + 1), 0));
    }
    if let Some(index) = DECIMAL.iter().position(|name| *name == suffix) {
        return Some((0, 3 * (index as i64 + 1)));
    }
    let tens: i32 = match suffix {
        "" => 0,
        "n" => -9,
        "u" => -6,
        "m" => -3,
        _ => suffix.strip_prefix(['e', 'E'])?.parse().ok()?,
    };
    Some((0, tens.into()))
}

/// `digits * 2^twos * 10^tens`, rounded up. It saturates.
fn scale(digits: &str, twos: u32, tens: i64) -> i128 {
    let significant = digits.trim_start_matches('0');
    // As many digits as still fit an i128 after the shift.
    let most_digits = (i128::MAX >> twos).ilog10() as usize;
    let (kept, dropped) = significant.split_at(significant.len().min(most_digits));
    let rounds_up = dropped.bytes().any(|digit| digit != b'0');
    let mantissa = (kept.parse::<i128>().unwrap_or(0) + i128::from(rounds_up)) << twos;
    let exponent = tens + dropped.len() as i64;
    let factor = 10i128.saturating_pow(exponent.unsigned_abs().min(40) as u32);
    match exponent {
        0.. => mantissa.saturating_mul(factor),
        _ => mantissa / factor + i128::from(mantissa % factor != 0),
    }
}

/// In the largest unit that divides it.
fn format_bytes(bytes: i128) -> String {
    let binary = (1..).map(|rank| 1024i128.pow(rank));
    let decimal = (1..).map(|rank| 1000i128.pow(rank));
    let units = BINARY
        .into_iter()
        .zip(binary)
        .chain(DECIMAL.into_iter().zip(decimal));
    let exact = units.filter(|(_, unit)| bytes != 0 && bytes % unit == 0);
    match exact.max_by_key(|(_, unit)| *unit) {
        Some((name, unit)) => format!("{}{name}", bytes / unit),
        None => bytes.to_string(),
    }
}

impl Add for Quantity {
    type Output = Self;

    fn add(self, other: Self) -> Self {
        Self(self.0.saturating_add(other.0))
    }
}

impl Sub for Quantity {
    type Output = Self;

    fn sub(self, other: Self) -> Self {
        Self(self.0.saturating_sub(other.0))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn format(text: &str, resource: &str) -> String {
        Quantity::parse(text).unwrap().format(resource)
    }

    #[test]
    fn reads_what_the_api_server_reads() {
        let cases = [
            ("0.5", 500),
            ("500m", 500),
            ("1.5Gi", 1_610_612_736_000),
            ("0.1Gi", 107_374_182_400),
            ("1e3", 1_000_000),
            ("1E", 10i128.pow(21)),
            ("0.0001", 1),
            ("1n", 1),
            (".5", 500),
            ("+1.", 1000),
            ("-2k", -2_000_000),
            ("1793432811098703847752m", 1_793_432_811_098_703_847_752),
            ("0e999999", 0),
            ("1e999999", LARGEST),
            ("99999999999999999999999999999999999999999Ei", LARGEST),
        ];
        for (text, thousandths) in cases {
            assert_eq!(Quantity::parse(text), Some(Quantity(thousandths)), "{text}");
        }
    }

    #[test]
    fn refuses_what_the_api_server_refuses() {
        for text in [
            "", "1K", "1GB", "1gi", "1 Gi", "1.2.3", "1e", "1e1.5", "--1", "1mi",
        ] {
            assert_eq!(Quantity::parse(text), None, "{text}");
        }
    }

    #[test]
    fn respells_as_the_api_server_does() {
        for (written, stored) in [
            ("0.5", "500m"),
            ("1024Mi", "1Gi"),
            ("0.1Gi", "107374182400m"),
            ("1000M", "1G"),
            ("0.0001", "1m"),
            ("12e7", "120e6"),
            ("1.250", "1.250"),
            ("0Gi", "0"),
        ] {
            assert_eq!(Quantity::respell(written).as_deref(), Some(stored));
        }
    }

    #[test]
    fn formats_in_the_largest_exact_unit() {
        assert_eq!(format("1024Mi", "memory"), "1Gi");
        assert_eq!(format("1.5Gi", "limits.ephemeral-storage"), "1536Mi");
        assert_eq!(format("1000M", "memory"), "1G");
        assert_eq!(format("0.5", "cpu"), "500m");
        assert_eq!(format("0", "memory"), "0");
    }
}
