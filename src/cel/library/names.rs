//! Kubernetes' format library: whether a string is a DNS label, a UUID and so on.
//!
//! The words in which the server says what is wrong change between releases, so they are unknown.

use std::sync::LazyLock;

use regex::Regex;

use super::overload::{Row, UNIT};
use super::time::parse_timestamp;
use super::url::is_request_uri;
use crate::cel::cost::Cost;
use crate::cel::stop::{Answer, unsupported};
use crate::cel::value::{Opaque, Val};
use crate::model::names::{is_dns_label, is_dns_subdomain, is_label_value, is_qualified_name};

const NAMES: &str = "dns1123Label dns1123Subdomain dns1035Label qualifiedName dns1123LabelPrefix \
                     dns1123SubdomainPrefix dns1035LabelPrefix labelValue uri uuid byte date \
                     datetime";

macro_rules! format_row {
    ($name:literal) => {
        Row(concat!("format.", $name, "() -> Format"), UNIT, |_| {
            Ok(Val::opaque(Format($name)))
        })
    };
}

#[rustfmt::skip]
pub const ROWS: &[Row] = &[
    Row("format.named(string) -> optional_type(Format)", UNIT, named),
    Row(".validate(Format, string) -> optional_type(list(string))", Cost::Format, validate),
    format_row!("dns1123Label"),
    format_row!("dns1123Subdomain"),
    format_row!("dns1035Label"),
    format_row!("qualifiedName"),
    format_row!("dns1123LabelPrefix"),
    format_row!("dns1123SubdomainPrefix"),
    format_row!("dns1035LabelPrefix"),
    format_row!("labelValue"),
    format_row!("uri"),
    format_row!("uuid"),
    format_row!("byte"),
    format_row!("date"),
    format_row!("datetime"),
];

#[derive(Debug)]
struct Format(&'static str);

impl Opaque for Format {
    fn type_name(&self) -> &'static str {
        "Format"
    }

    fn equals(&self, other: &Val) -> Answer<bool> {
        Ok(self.0 == other.downcast::<Self>()?.0)
    }
}

fn named(args: &[Val]) -> Answer<Val> {
    let wanted = args[0].str()?;
    let name = NAMES.split(' ').find(|name| *name == wanted);
    Ok(Val::optional(name.map(|name| Val::opaque(Format(name)))))
}

fn validate(args: &[Val]) -> Answer<Val> {
    let is_valid = is_valid(args[0].downcast::<Format>()?.0, args[1].str()?)?;
    let faults = Val::Unknown("the wording of a format's faults");
    Ok(Val::optional((!is_valid).then_some(faults)))
}

fn is_valid(format: &str, text: &str) -> Answer<bool> {
    static UUID: LazyLock<Regex> = LazyLock::new(|| {
        let pattern = "(?i-u)^[0-9a-f]{8}(-?[0-9a-f]{4}){3}-?[0-9a-f]{12}$";
        Regex::new(pattern).expect("a valid pattern")
    });
    if let Some(format) = format.strip_suffix("Prefix") {
        return is_valid(format, &completed(text));
    }
    Ok(match format {
        "dns1123Label" => is_dns_label(text),
        "dns1035Label" => {
            is_valid("dns1123Label", text)? && text.starts_with(|it: char| it.is_ascii_lowercase())
        }
        "dns1123Subdomain" => is_dns_subdomain(text),
        "qualifiedName" => is_qualified_name(text),
        "labelValue" => text.is_empty() || is_label_value(text),
        "uri" => is_request_uri(text)?.bool()?,
        "uuid" => UUID.is_match(text),
        "date" if !text.starts_with("0000") => {
            parse_timestamp(&format!("{text}T00:00:00Z")).is_ok()
        }
        "datetime" if !text.contains(['t', 'T']) => false,
        "datetime" if text.get(13..14) == Some(":") && parse_timestamp(text).is_ok() => true,
        "byte" if !text.is_empty() && !text.contains(['\r', '\n']) => is_base64(text),
        _ => {
            return Err(unsupported(&format!(
                "the format {format} on such a string"
            )));
        }
    })
}

/// The server judges a prefix that ends in a dash with a letter in the place of its last two bytes.
fn completed(prefix: &str) -> String {
    match prefix.as_bytes() {
        [start @ .., _, b'-'] => String::from_utf8_lossy(start).into_owned() + "a",
        _ => prefix.to_owned(),
    }
}

fn is_base64(text: &str) -> bool {
    let digits = text.trim_end_matches('=');
    let is_padded = text.len().is_multiple_of(4) && text.len() - digits.len() <= 2;
    is_padded
        && digits
            .chars()
            .all(|it| it.is_ascii_alphanumeric() || "+/".contains(it))
}
