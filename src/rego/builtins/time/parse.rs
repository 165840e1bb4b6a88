//! Reads a time in one of Go's layouts, and accepts no more and no less than Go does.

use jiff::civil::{Date, DateTime};

use super::layout::{Element, Elements, Field, Fraction, MONTHS, Padding, WEEKDAYS};
use crate::rego::budget;
use crate::rego::builtins::answer::{Answer, OrUndefined, Stop, require};

const NANOSECOND_DIGITS: usize = 9;

/// The time as it is written, and its offset from UTC in seconds.
pub fn parse(layout: &str, text: &str) -> Answer<(DateTime, i64)> {
    let mut reader = Reader {
        rest: text,
        ..Reader::default()
    };
    let mut elements = Elements(layout);
    while let Some(element) = elements.next() {
        budget::spend(1)?;
        match element {
            // Any number of spaces matches any other, and the end of the text.
            Element::Literal(' ') => {
                require(reader.rest.is_empty() || reader.rest.starts_with(' '))?;
                reader.rest = reader.rest.trim_start_matches(' ');
                elements.0 = elements.0.trim_start_matches(' ');
            }
            // Seconds may have a fraction that the layout does not mention.
            Element::Number(Field::Second, _) if !comes_to_fraction(elements.clone()) => {
                reader.read(element)?;
                reader.optional_fraction()?;
            }
            _ => reader.read(element)?,
        }
    }
    require(reader.rest.is_empty())?;
    let offset = if reader.is_utc { 0 } else { reader.offset };
    Ok((reader.time()?, offset))
}

fn comes_to_fraction(mut elements: Elements) -> bool {
    let next = elements.find(|element| !matches!(element, Element::Literal(_)));
    matches!(next, Some(Element::Fraction(_)))
}

/// What is left of the text, and the fields that have been read from it.
#[derive(Default)]
struct Reader<'a> {
    rest: &'a str,
    year: i16,
    month: Option<i8>,
    day: Option<i8>,
    day_of_year: Option<i16>,
    hour: i8,
    minute: i8,
    second: i8,
    nanosecond: i32,
    says_am: bool,
    says_pm: bool,
    offset: i64,
    /// `Z` and `UTC` overrule an offset.
    is_utc: bool,
}

impl<'a> Reader<'a> {
    fn take(&mut self, bytes: usize) -> Answer<&'a str> {
        let (taken, rest) = self.rest.split_at_checked(bytes).defined()?;
        self.rest = rest;
        Ok(taken)
    }

    fn eat(&mut self, prefix: &str) -> bool {
        self.rest.starts_with(prefix) && self.take(prefix.len()).is_ok()
    }

    fn digits(&mut self, least: usize, most: usize) -> Answer<i16> {
        let count = leading_digits(self.rest, most);
        require(count >= least)?;
        self.take(count)?.parse().defined()
    }

    fn read(&mut self, element: Element) -> Answer<()> {
        match element {
            Element::Literal(next) => self.rest = self.rest.strip_prefix(next).defined()?,
            Element::Number(field, padding) => self.field(field, padding)?,
            Element::MonthName(length) => self.month = Some(self.name(&MONTHS, length)? as i8 + 1),
            Element::WeekdayName(length) => _ = self.name(&WEEKDAYS, length)?,
            Element::Meridiem([am, _]) if self.eat(am) => self.says_am = true,
            Element::Meridiem([_, pm]) if self.eat(pm) => self.says_pm = true,
            Element::Meridiem(_) => return Err(Stop::Undefined),
            Element::ZoneName if self.eat("UTC") => self.is_utc = true,
            // An abbreviation does not say what its offset is, so Go takes it for UTC.
            Element::ZoneName => _ = self.take(abbreviation_length(self.rest).defined()?)?,
            Element::Offset(spelling) => self.offset(spelling)?,
            Element::Fraction(Fraction {
                drops_zeros: true, ..
            }) => self.optional_fraction()?,
            Element::Fraction(Fraction { digits, .. }) => self.fraction(digits)?,
        }
        Ok(())
    }

    fn field(&mut self, field: Field, padding: Padding) -> Answer<()> {
        let number = self.number(field, padding)?;
        match (field, number) {
            (Field::Year, _) => self.year = number,
            (Field::ShortYear, 69..) => self.year = 1900 + number,
            (Field::ShortYear, _) => self.year = 2000 + number,
            (Field::Month, 1..=12) => self.month = Some(number as i8),
            (Field::Day, _) => self.day = Some(number as i8),
            (Field::DayOfYear, _) => self.day_of_year = Some(number),
            (Field::Hour, ..24) | (Field::Hour12, ..=12) => self.hour = number as i8,
            (Field::Minute, ..60) => self.minute = number as i8,
            (Field::Second, ..60) => self.second = number as i8,
            _ => return Err(Stop::Undefined),
        }
        Ok(())
    }

    fn number(&mut self, field: Field, padding: Padding) -> Answer<i16> {
        let width = field.width();
        if padding == Padding::Spaces {
            for _ in 1..width {
                self.eat(" ");
            }
        }
        match field {
            // Go lets a sign pass for the first digit.
            Field::ShortYear => self.take(width)?.parse().defined(),
            _ if padding == Padding::Zeros && field != Field::Hour => self.digits(width, width),
            _ => self.digits(1, width),
        }
    }

    /// The index of the name that comes next, in any case.
    fn name(&mut self, names: &[&str], length: usize) -> Answer<usize> {
        for (index, name) in names.iter().enumerate() {
            let name = name.get(..length).unwrap_or(name);
            let start = self.rest.get(..name.len());
            if start.is_some_and(|start| start.eq_ignore_ascii_case(name)) {
                self.take(name.len())?;
                return Ok(index);
            }
        }
        Err(Stop::Undefined)
    }

    fn offset(&mut self, spelling: &str) -> Answer<()> {
        if spelling.starts_with('Z') && self.eat("Z") {
            self.is_utc = true;
            return Ok(());
        }
        let sign = match self.take(1)? {
            "+" => 1,
            "-" => -1,
            _ => return Err(Stop::Undefined),
        };
        let count = spelling.bytes().filter(u8::is_ascii_digit).count() / 2;
        self.offset = 0;
        for (index, (most, seconds)) in [(24, 3600), (60, 60), (60, 1)][..count].iter().enumerate()
        {
            require(index == 0 || !spelling.contains(':') || self.eat(":"))?;
            let number = self.digits(2, 2)?;
            require(number <= *most)?;
            self.offset += sign * seconds * i64::from(number);
        }
        Ok(())
    }

    fn optional_fraction(&mut self) -> Answer<()> {
        let after = self.rest.strip_prefix(['.', ',']).unwrap_or_default();
        match leading_digits(after, usize::MAX) {
            0 => Ok(()),
            digits => self.fraction(digits),
        }
    }

    /// Either separator will do, whichever the layout has.
    fn fraction(&mut self, digits: usize) -> Answer<()> {
        require(self.eat(".") || self.eat(","))?;
        let kept = digits.min(NANOSECOND_DIGITS);
        let number: i32 = self
            .take(digits)?
            .get(..kept)
            .defined()?
            .parse()
            .defined()?;
        require(number >= 0)?;
        self.nanosecond = number * 10_i32.pow((NANOSECOND_DIGITS - kept) as u32);
        Ok(())
    }

    fn date(&self) -> Answer<Date> {
        let Some(day_of_year) = self.day_of_year else {
            return Date::new(self.year, self.month.unwrap_or(1), self.day.unwrap_or(1)).defined();
        };
        let new_year = Date::new(self.year, 1, 1).defined()?;
        let date = new_year.with().day_of_year(day_of_year).build().defined()?;
        require(self.month.is_none_or(|month| month == date.month()))?;
        require(self.day.is_none_or(|day| day == date.day()))?;
        Ok(date)
    }

    fn time(&self) -> Answer<DateTime> {
        let hour = match self.hour {
            ..12 if self.says_pm => self.hour + 12,
            12 if self.says_am => 0,
            hour => hour,
        };
        let date = self.date()?;
        Ok(date.at(hour, self.minute, self.second, self.nanosecond))
    }
}

fn leading_digits(text: &str, most: usize) -> usize {
    text.bytes()
        .take(most)
        .take_while(u8::is_ascii_digit)
        .count()
}

/// Go goes by what abbreviations look like: `CET`, `AEST`, `GMT+3` or `-03`.
fn abbreviation_length(text: &str) -> Option<usize> {
    let capitals = text.bytes().take(6).take_while(u8::is_ascii_uppercase);
    match capitals.count() {
        _ if text.len() < 3 => None,
        _ if text.starts_with("ChST") || text.starts_with("MeST") => Some(4),
        _ if text.starts_with("GMT") => Some(3 + signed_hours_length(&text[3..]).unwrap_or(0)),
        0 => signed_hours_length(text),
        3 => Some(3),
        4 if text.starts_with("WITA") => Some(4),
        count @ (4 | 5) if text[..count].ends_with('T') => Some(count),
        _ => None,
    }
}

fn signed_hours_length(text: &str) -> Option<usize> {
    let after = text.strip_prefix(['+', '-'])?;
    let digits = &after[..leading_digits(after, usize::MAX)];
    (digits.parse::<u8>().ok()? <= 23).then_some(1 + digits.len())
}
