//! Timestamps and durations. Without a zone, the parts of a timestamp are those in UTC.

use std::sync::LazyLock;

use jiff::SignedDuration;
use jiff::civil::DateTime;
use regex::Regex;

use super::overload::{Row, UNIT};
use crate::cel::stop::{Answer, Stop, error, no_overload, unsupported};
use crate::cel::value::{Timestamp, Val};
use crate::rego::{go_duration, go_zone};

pub const SECOND: i128 = 1_000_000_000;
const EPOCH: DateTime = DateTime::constant(1970, 1, 1, 0, 0, 0, 0);
/// The years 1 to 9999.
const SECONDS: std::ops::RangeInclusive<i128> = -62_135_596_800..=253_402_300_799;

/// The row of one part of a timestamp.
macro_rules! part {
    ($signature:literal, $read:expr) => {
        Row($signature, UNIT, |args| read_part(args, $read))
    };
}

#[rustfmt::skip]
pub const ROWS: &[Row] = &[
    Row("duration(string) -> duration", UNIT, |args| parse_duration(args[0].str()?)),
    Row("timestamp(string) -> timestamp", UNIT, |args| parse_timestamp(args[0].str()?)),
    Row(".getHours(duration) -> int", UNIT, |args| count(args, 3600 * SECOND)),
    Row(".getMinutes(duration) -> int", UNIT, |args| count(args, 60 * SECOND)),
    Row(".getSeconds(duration) -> int", UNIT, |args| count(args, SECOND)),
    Row(".getMilliseconds(duration) -> int", UNIT, |args| count(args, SECOND / 1000)),
    part!(".getFullYear(timestamp) -> int", DateTime::year),
    part!(".getFullYear(timestamp, string) -> int", DateTime::year),
    part!(".getMonth(timestamp) -> int", |time| time.month() - 1),
    part!(".getMonth(timestamp, string) -> int", |time| time.month() - 1),
    part!(".getDayOfYear(timestamp) -> int", |time| time.day_of_year() - 1),
    part!(".getDayOfYear(timestamp, string) -> int", |time| time.day_of_year() - 1),
    part!(".getDayOfMonth(timestamp) -> int", |time| time.day() - 1),
    part!(".getDayOfMonth(timestamp, string) -> int", |time| time.day() - 1),
    part!(".getDate(timestamp) -> int", DateTime::day),
    part!(".getDate(timestamp, string) -> int", DateTime::day),
    part!(".getDayOfWeek(timestamp) -> int", day_of_week),
    part!(".getDayOfWeek(timestamp, string) -> int", day_of_week),
    part!(".getHours(timestamp) -> int", DateTime::hour),
    part!(".getHours(timestamp, string) -> int", DateTime::hour),
    part!(".getMinutes(timestamp) -> int", DateTime::minute),
    part!(".getMinutes(timestamp, string) -> int", DateTime::minute),
    part!(".getSeconds(timestamp) -> int", DateTime::second),
    part!(".getSeconds(timestamp, string) -> int", DateTime::second),
    part!(".getMilliseconds(timestamp) -> int", DateTime::millisecond),
    part!(".getMilliseconds(timestamp, string) -> int", DateTime::millisecond),
];

pub fn timestamp(nanoseconds: i128, offset_seconds: i32) -> Answer<Val> {
    if !SECONDS.contains(&nanoseconds.div_euclid(SECOND)) {
        return Err(error("timestamp overflow"));
    }
    Ok(Val::Timestamp(Timestamp {
        nanoseconds,
        offset_seconds,
    }))
}

pub fn parse_duration(text: &str) -> Answer<Val> {
    const UNREADABLE: &str = "type conversion error from 'string' to 'google.protobuf.Duration'";
    // Days, weeks and years are OPA's additions.
    if text.contains(['d', 'w', 'y']) {
        return Err(error(UNREADABLE));
    }
    let nanoseconds = go_duration(text).map_err(|stop| Stop::from_builtin(stop, UNREADABLE));
    nanoseconds.map(Val::Duration)
}

pub fn parse_timestamp(text: &str) -> Answer<Val> {
    /// What Go takes for RFC 3339, which is a little more than the RFC does.
    static SHAPE: LazyLock<Regex> = LazyLock::new(|| {
        let time = r"(\d{4}-\d\d-\d\d)T(\d\d?)(:\d\d:[0-5]\d(?:[.,]\d{1,9})?)(\d*)";
        Regex::new(&format!(r"(?-u)^{time}(Z|[+-]\d\d:\d\d)$")).expect("a valid pattern")
    });
    let unreadable = error("type conversion error from 'string' to 'google.protobuf.Timestamp'");
    let Some(parts) = SHAPE.captures(text) else {
        return Err(unreadable);
    };
    let [date, hour, rest, beyond_nanoseconds, zone] = parts.extract().1;
    let local = format!("{date}T{hour:0>2}{rest}").parse::<DateTime>();
    let is_well_formed = beyond_nanoseconds.is_empty() || rest.contains(['.', ',']);
    let local = local.ok().filter(|_| is_well_formed).ok_or(unreadable)?;
    let offset = if zone == "Z" { 0 } else { fixed_offset(zone)? };
    let nanoseconds = local.duration_since(EPOCH).as_nanos();
    timestamp(nanoseconds - i128::from(offset) * SECOND, offset)
}

/// Of a zone such as `-08:00`, in seconds.
fn fixed_offset(zone: &str) -> Answer<i32> {
    let (hours, minutes) = zone.split_once(':').unwrap_or_default();
    match (hours.parse::<i64>(), minutes.parse::<i64>()) {
        (Ok(hours @ -23..=23), Ok(minutes @ 0..60)) => {
            let sign = if zone.starts_with('-') { -1 } else { 1 };
            Ok(60 * (60 * hours + sign * minutes) as i32)
        }
        (Ok(_), Ok(_)) => Err(unsupported("a time zone with such an offset")),
        _ => Err(error("invalid time zone")),
    }
}

fn offset_in(zone: &str, time: Timestamp) -> Answer<i32> {
    if zone.contains(':') {
        return fixed_offset(zone);
    }
    if zone == "Local" {
        return Err(Stop::Unknown("the local time zone"));
    }
    let zone = go_zone(zone).map_err(|stop| Stop::from_builtin(stop, "unknown time zone"))?;
    let instant = jiff::Timestamp::from_second(time.nanoseconds.div_euclid(SECOND) as i64);
    Ok(zone.to_offset(instant.map_err(|_| too_late())?).seconds())
}

fn too_late() -> Stop {
    unsupported("the last days of the year 9999")
}

fn local(time: Timestamp, offset_seconds: i32) -> Answer<DateTime> {
    let seconds = time.nanoseconds.div_euclid(SECOND) as i64 + i64::from(offset_seconds);
    let since_epoch = SignedDuration::new(seconds, time.nanoseconds.rem_euclid(SECOND) as i32);
    EPOCH.checked_add(since_epoch).map_err(|_| too_late())
}

fn read_part<Part: Into<i64>>(args: &[Val], read: fn(DateTime) -> Part) -> Answer<Val> {
    let Val::Timestamp(time) = args[0] else {
        return Err(no_overload());
    };
    let offset = args
        .get(1)
        .map_or(Ok(0), |zone| offset_in(zone.str()?, time))?;
    Ok(Val::Int(read(local(time, offset)?).into()))
}

fn day_of_week(time: DateTime) -> i8 {
    time.weekday().to_sunday_zero_offset()
}

fn count(args: &[Val], unit: i128) -> Answer<Val> {
    match args[0] {
        Val::Duration(nanoseconds) => Ok(Val::Int(nanoseconds / unit as i64)),
        _ => Err(no_overload()),
    }
}

pub fn write_duration(nanoseconds: i64) -> String {
    let whole = (nanoseconds / SECOND as i64) as f64;
    format!("{}s", whole + (nanoseconds % SECOND as i64) as f64 / 1e9)
}

pub fn write_timestamp(time: Timestamp) -> Answer<String> {
    let local = local(time, time.offset_seconds)?;
    let minutes = time.offset_seconds.abs() / 60;
    let sign = if time.offset_seconds < 0 { '-' } else { '+' };
    Ok(match minutes {
        0 => format!("{local}Z"),
        _ => format!("{local}{sign}{:02}:{:02}", minutes / 60, minutes % 60),
    })
}
