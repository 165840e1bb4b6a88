//! Go's layouts, which spell a format as the time `Mon Jan 2 15:04:05 MST 2006` would look in it.

pub const MONTHS: [&str; 12] = [
    "January",
    "February",
    "March",
    "April",
    "May",
    "June",
    "July",
    "August",
    "September",
    "October",
    "November",
    "December",
];
pub const WEEKDAYS: [&str; 7] = [
    "Sunday",
    "Monday",
    "Tuesday",
    "Wednesday",
    "Thursday",
    "Friday",
    "Saturday",
];
/// The length of a name such as `Jan` or `Mon`.
pub const SHORT_NAME: usize = 3;

#[derive(Clone, Copy)]
pub enum Element {
    Literal(char),
    Number(Field, Padding),
    /// A name is cut to this length.
    MonthName(usize),
    WeekdayName(usize),
    /// The words for before and after noon.
    Meridiem([&'static str; 2]),
    ZoneName,
    /// As it is spelt in the layout, such as `Z07:00` or `-0700`.
    Offset(&'static str),
    Fraction(Fraction),
}

#[derive(Clone, Copy, PartialEq)]
pub enum Field {
    Year,
    ShortYear,
    Month,
    Day,
    DayOfYear,
    Hour,
    Hour12,
    Minute,
    Second,
}

#[derive(Clone, Copy, PartialEq)]
pub enum Padding {
    None,
    Zeros,
    Spaces,
}

/// `.000` or `,999`
#[derive(Clone, Copy)]
pub struct Fraction {
    pub separator: char,
    pub digits: usize,
    pub drops_zeros: bool,
}

impl Field {
    pub fn width(self) -> usize {
        match self {
            Self::Year => 4,
            Self::DayOfYear => 3,
            _ => 2,
        }
    }
}

/// A spelling stands before the shorter ones that it starts with.
const NUMBERS: [(&str, Field, Padding); 16] = [
    ("2006", Field::Year, Padding::Zeros),
    ("002", Field::DayOfYear, Padding::Zeros),
    ("__2", Field::DayOfYear, Padding::Spaces),
    ("_2", Field::Day, Padding::Spaces),
    ("01", Field::Month, Padding::Zeros),
    ("02", Field::Day, Padding::Zeros),
    ("03", Field::Hour12, Padding::Zeros),
    ("04", Field::Minute, Padding::Zeros),
    ("05", Field::Second, Padding::Zeros),
    ("06", Field::ShortYear, Padding::Zeros),
    ("15", Field::Hour, Padding::Zeros),
    ("1", Field::Month, Padding::None),
    ("2", Field::Day, Padding::None),
    ("3", Field::Hour12, Padding::None),
    ("4", Field::Minute, Padding::None),
    ("5", Field::Second, Padding::None),
];
const OFFSETS: [&str; 10] = [
    "-070000",
    "-07:00:00",
    "-0700",
    "-07:00",
    "-07",
    "Z070000",
    "Z07:00:00",
    "Z0700",
    "Z07:00",
    "Z07",
];
const WORDS: [(&str, Element); 7] = [
    ("January", Element::MonthName(usize::MAX)),
    ("Jan", Element::MonthName(SHORT_NAME)),
    ("Monday", Element::WeekdayName(usize::MAX)),
    ("Mon", Element::WeekdayName(SHORT_NAME)),
    ("MST", Element::ZoneName),
    ("PM", Element::Meridiem(["AM", "PM"])),
    ("pm", Element::Meridiem(["am", "pm"])),
];

/// The layout that one of Go's constants stands for. Any other text is a layout itself.
pub fn named(name: &str) -> &str {
    match name {
        "ANSIC" => "Mon Jan _2 15:04:05 2006",
        "UnixDate" => "Mon Jan _2 15:04:05 MST 2006",
        "RubyDate" => "Mon Jan 02 15:04:05 -0700 2006",
        "RFC822" => "02 Jan 06 15:04 MST",
        "RFC822Z" => "02 Jan 06 15:04 -0700",
        "RFC850" => "Monday, 02-Jan-06 15:04:05 MST",
        "RFC1123" => "Mon, 02 Jan 2006 15:04:05 MST",
        "RFC1123Z" => "Mon, 02 Jan 2006 15:04:05 -0700",
        "RFC3339" => "2006-01-02T15:04:05Z07:00",
        "RFC3339Nano" => "2006-01-02T15:04:05.999999999Z07:00",
        own => own,
    }
}

/// The elements of the rest of a layout.
#[derive(Clone)]
pub struct Elements<'a>(pub &'a str);

impl Iterator for Elements<'_> {
    type Item = Element;

    fn next(&mut self) -> Option<Element> {
        let first = self.0.chars().next()?;
        let (length, element) = number(self.0)
            .or_else(|| word(self.0))
            .or_else(|| offset(self.0))
            .or_else(|| fraction(self.0))
            .unwrap_or((first.len_utf8(), Element::Literal(first)));
        self.0 = &self.0[length..];
        Some(element)
    }
}

fn number(layout: &str) -> Option<(usize, Element)> {
    // That is an underscore and a year, and not a day.
    if layout.starts_with("_2006") {
        return None;
    }
    let (spelling, field, padding) = NUMBERS.iter().find(|(own, ..)| layout.starts_with(own))?;
    Some((spelling.len(), Element::Number(*field, *padding)))
}

fn word(layout: &str) -> Option<(usize, Element)> {
    let (spelling, element) = WORDS.iter().find(|(own, _)| layout.starts_with(own))?;
    // `Month` and `Janet` are words of their own.
    let goes_on = layout[spelling.len()..].starts_with(|next: char| next.is_ascii_lowercase());
    if goes_on && matches!(*spelling, "Jan" | "Mon") {
        return None;
    }
    Some((spelling.len(), *element))
}

fn offset(layout: &str) -> Option<(usize, Element)> {
    let spelling = OFFSETS.iter().find(|own| layout.starts_with(**own))?;
    Some((spelling.len(), Element::Offset(spelling)))
}

fn fraction(layout: &str) -> Option<(usize, Element)> {
    let &[separator @ (b'.' | b','), digit @ (b'0' | b'9'), ..] = layout.as_bytes() else {
        return None;
    };
    let after = layout[1..].trim_start_matches(char::from(digit));
    if after.starts_with(|next: char| next.is_ascii_digit()) {
        return None;
    }
    let length = layout.len() - after.len();
    let fraction = Fraction {
        separator: separator.into(),
        digits: length - 1,
        drops_zeros: digit == b'9',
    };
    Some((length, Element::Fraction(fraction)))
}
