//! Times and durations. regorus reads and writes Go's layouts, and what it gets wrong is mended around it.

use jiff::civil::Date;
use jiff::tz::{Offset, TimeZone};
use jiff::{Span, Timestamp};

use super::{Answer, Effects, OrUndefined, Stop, borrowed, integer, patterns};
use crate::model::value::array;
use crate::model::{Fields, Value};

/// In a layout, this stands for the zone's abbreviation.
const ZONE: &str = "MST";
const MARK: &str = "\u{1}";

pub fn now(_: &[Value], effects: &Effects) -> Answer {
    Ok((*effects
        .now
        .get_or_init(|| Timestamp::now().as_nanosecond() as i64))
    .into())
}

/// As in Go, a day past the end of a month runs over into the next.
pub fn add_date(args: &[Value]) -> Answer {
    let [nanoseconds, years, months, days] = [0, 1, 2, 3].map(|index| integer(&args[index]).ok());
    let add = || {
        let time = Offset::UTC.to_datetime(Timestamp::from_nanosecond(nanoseconds?.into()).ok()?);
        let months = Span::new()
            .try_months(years?.checked_mul(12)?.checked_add(months?)?)
            .ok()?;
        let days = Span::new()
            .try_days(days?.checked_add(i64::from(time.day()) - 1)?)
            .ok()?;
        let date: Date = time
            .date()
            .first_of_month()
            .checked_add(months)
            .ok()?
            .checked_add(days)
            .ok()?;
        i64::try_from(
            Offset::UTC
                .to_timestamp(date.to_datetime(time.time()))
                .ok()?
                .as_nanosecond(),
        )
        .ok()
    };
    add().map(Value::from).defined()
}

fn layout(name: &str) -> &str {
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

/// regorus would ignore text that is left over, so both sides get an end to match.
pub fn parse(args: &[Value]) -> Answer {
    let layout = layout(args[0].str());
    let end = if layout.ends_with(ZONE) { "" } else { MARK };
    borrowed(
        "time.parse_ns",
        &[layout, args[1].str()].map(|text| format!("{text}{end}").into()),
    )
}

/// Go takes no space or small letter for `T` and `Z`, and no leap second.
pub fn parse_rfc3339(args: &[Value]) -> Answer {
    let shape = patterns::compiled(r"^[-\d]{10}T\d\d:\d\d:[0-5]\d(\.\d+)?(Z|[-+]\d\d:\d\d)$")?;
    shape.is_match(args[0].str()).then_some(()).defined()?;
    borrowed("time.parse_rfc3339_ns", args)
}

/// regorus would write an offset for the zone's abbreviation.
pub fn format(args: &[Value]) -> Answer {
    let [instant, zone, Value::String(name)] = args[0].items() else {
        return borrowed("time.format", args);
    };
    let marked = layout(name).replace(ZONE, MARK);
    let text = borrowed(
        "time.format",
        &[array([instant.clone(), zone.clone(), marked.into()])],
    )?;
    if !text.str().contains(MARK) {
        return Ok(text);
    }
    let zone = match zone.str() {
        "" | "UTC" => TimeZone::UTC,
        "Local" => TimeZone::system(),
        name => TimeZone::get(name).map_err(|_| {
            Stop::Fatal("this machine's time zone database lacks the zone".to_owned())
        })?,
    };
    let instant = Timestamp::from_nanosecond(integer(instant)?.into()).defined()?;
    Ok(text
        .str()
        .replace(MARK, zone.to_offset_info(instant).abbreviation())
        .into())
}

/// Years down to seconds, between the two times as the first one's zone shows them.
pub fn diff(args: &[Value]) -> Answer {
    let instant = |time: &Value| time.items().first().unwrap_or(time).clone();
    let zone = args[0].items().get(1).cloned().unwrap_or("UTC".into());
    let parts = |time: &Value| {
        borrowed("time.date", std::slice::from_ref(time))?
            .as_array()
            .defined()?;
        let zoned = [array([instant(time), zone.clone()])];
        let (date, clock) = (
            borrowed("time.date", &zoned)?,
            borrowed("time.clock", &zoned)?,
        );
        let parts = date
            .items()
            .iter()
            .chain(clock.items())
            .map(integer)
            .collect::<Answer<Vec<_>>>()?;
        <[i64; 6]>::try_from(parts).defined()
    };
    let (mut from, mut to) = (parts(&args[0])?, parts(&args[1])?);
    if instant(&args[0]) > instant(&args[1]) {
        (from, to) = (to, from);
    }
    let days = Date::new(from[0] as i16, from[1] as i8, 1)
        .defined()?
        .days_in_month();
    let mut between: [i64; 6] = std::array::from_fn(|index| to[index] - from[index]);
    for (index, size) in [(5, 60), (4, 60), (3, 24), (2, days.into()), (1, 12)] {
        if between[index] < 0 {
            between[index] += size;
            between[index - 1] -= 1;
        }
    }
    Ok(array(between))
}

/// OPA adds days, weeks and years to Go's units.
pub fn parse_duration(args: &[Value]) -> Answer {
    let in_hours = |found: &regex::Captures| {
        let hours = match &found[2] {
            "d" => 24.0,
            "w" => 7.0 * 24.0,
            _ => 365.0 * 24.0,
        };
        found[1].parse::<f64>().map_or_else(
            |_| found[0].to_owned(),
            |amount| format!("{}h", amount * hours),
        )
    };
    let text = patterns::compiled(r"([\d.]+)([dwy])")?.replace_all(args[0].str(), in_hours);
    borrowed("time.parse_duration_ns", &[text.as_ref().into()])
}
