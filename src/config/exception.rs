//! An entry of `exceptions`: one rule does not count for some objects, for a stated reason.

use jiff::Timestamp;
use jiff::civil::Date;
use jiff::tz::TimeZone;
use serde::de::Error;
use serde::{Deserialize, Deserializer};

use super::Objects;

#[derive(Debug, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Exception {
    pub rule: String,
    pub objects: Objects,
    #[serde(deserialize_with = "reason")]
    pub reason: String,
    /// The last day on which it holds, in UTC so that CI and the cluster agree.
    #[serde(default, deserialize_with = "date")]
    pub expires: Option<Date>,
}

fn reason<'de, D: Deserializer<'de>>(input: D) -> Result<String, D::Error> {
    let reason = String::deserialize(input)?;
    if reason.trim().is_empty() {
        Err(D::Error::custom("an exception needs a reason"))
    } else {
        Ok(reason)
    }
}

fn date<'de, D: Deserializer<'de>>(input: D) -> Result<Option<Date>, D::Error> {
    let Some(text) = Option::<String>::deserialize(input)? else {
        return Ok(None);
    };
    text.parse()
        .map(Some)
        .map_err(|_| D::Error::custom(format!("`{text}` is not a date; write it as YYYY-MM-DD")))
}

impl Exception {
    pub fn has_expired(&self, now: Timestamp) -> bool {
        self.expires
            .is_some_and(|last| last < TimeZone::UTC.to_datetime(now).date())
    }
}
