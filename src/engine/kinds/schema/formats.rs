//! The syntax that Kubernetes demands of names, keys, paths and addresses.

use crate::model::names::{
    is_dns_label, is_dns_subdomain, is_key_byte, is_label_value, is_qualified_name,
};

use std::net::IpAddr;

pub struct Format {
    /// As in "which is not ...".
    pub name: &'static str,
    pub help: &'static str,
    pub accepts: fn(&str) -> bool,
}

const SUBDOMAIN_HELP: &str =
    "Use up to 253 lower-case letters, digits, '-' or '.', with a letter or digit at each end.";
const KEY_HELP: &str =
    "A key is an optional DNS name and a slash, then up to 63 letters, digits, '-', '_' or '.'.";

pub const DNS_LABEL: Format = Format {
    name: "a DNS label",
    help: "Use up to 63 lower-case letters, digits or '-', with a letter or digit at each end.",
    accepts: is_dns_label,
};

pub const SERVICE_NAME: Format = Format {
    name: "a Service's name",
    help: "Use up to 63 lower-case letters, digits or '-', and start with a letter.",
    accepts: |text| is_dns_label(text) && text.starts_with(|c: char| c.is_ascii_lowercase()),
};

pub const DNS_SUBDOMAIN: Format = Format {
    name: "a DNS name",
    help: SUBDOMAIN_HELP,
    accepts: is_dns_subdomain,
};

pub const ABSOLUTE_DNS_NAME: Format = Format {
    name: "a DNS name",
    help: SUBDOMAIN_HELP,
    accepts: |text| is_dns_subdomain(text.strip_suffix('.').unwrap_or(text)),
};

pub const HOST: Format = Format {
    name: "a host name",
    help: "Use a DNS name in lower case, with no port. It may start with `*.`.",
    accepts: |text| is_dns_subdomain(text.strip_prefix("*.").unwrap_or(text)),
};

pub const DRIVER_NAME: Format = Format {
    name: "a driver's name",
    help: "Use a DNS name of up to 63 characters.",
    accepts: |text| text.len() <= 63 && is_dns_subdomain(&text.to_ascii_lowercase()),
};

pub const PATH_SEGMENT: Format = Format {
    name: "a name",
    help: "A name cannot be `.` or `..`, nor hold '/' or '%'.",
    accepts: |text| !matches!(text, "." | "..") && !text.contains(['/', '%']),
};

pub const QUALIFIED_NAME: Format = Format {
    name: "a qualified name",
    help: KEY_HELP,
    accepts: is_qualified_name,
};

pub const ANY_CASE_QUALIFIED_NAME: Format = Format {
    name: "a qualified name",
    help: KEY_HELP,
    accepts: |text| is_qualified_name(text) || is_qualified_name(&text.to_ascii_lowercase()),
};

pub const LABEL_VALUE: Format = Format {
    name: "a label's value",
    help: "Use up to 63 letters, digits, '-', '_' or '.', with a letter or digit at each end.",
    accepts: is_label_value,
};

pub const PORT_NAME: Format = Format {
    name: "a port's name",
    help: "Use up to 15 lower-case letters, digits or single '-', with at least one letter. \
           Write a number without quotes.",
    accepts: |text| {
        text.len() <= 15
            && is_dns_label(text)
            && !text.contains("--")
            && text.contains(|c: char| c.is_ascii_lowercase())
    },
};

pub const DATA_KEY: Format = Format {
    name: "a file's name",
    help: "Use up to 253 letters, digits, '-', '_' or '.'.",
    accepts: |text| {
        (1..=253).contains(&text.len())
            && text.bytes().all(is_key_byte)
            && text != "."
            && !text.starts_with("..")
    },
};

pub const VARIABLE_NAME: Format = Format {
    name: "a variable's name",
    help: "Use printable ASCII characters other than '='.",
    accepts: |text| {
        text.bytes()
            .all(|byte| matches!(byte, b' '..=b'~') && byte != b'=')
    },
};

pub const HEADER_NAME: Format = Format {
    name: "an HTTP header's name",
    help: "Use letters, digits or '-'.",
    accepts: |text| {
        text.bytes()
            .all(|byte| byte.is_ascii_alphanumeric() || byte == b'-')
    },
};

pub const RELATIVE_PATH: Format = Format {
    name: "a relative path",
    help: "Do not start with '/', and leave out `..`.",
    accepts: |text| !text.starts_with('/') && stays_below(text),
};

pub const DESCENDING_PATH: Format = Format {
    name: "a path without `..`",
    help: "Leave out `..`.",
    accepts: stays_below,
};

pub const ABSOLUTE_PATH: Format = Format {
    name: "an absolute path",
    help: "Start with '/'.",
    accepts: |text| text.starts_with('/'),
};

pub const IP_ADDRESS: Format = Format {
    name: "an IP address",
    help: "Write it as 10.9.8.7 or 2001:db8::1.",
    accepts: is_ip_address,
};

pub const CIDR: Format = Format {
    name: "a range of addresses",
    help: "Write it as 10.9.8.0/24 or 2001:db8::/64.",
    accepts: |text| {
        let (address, bits) = text.trim().split_once('/').unwrap_or_default();
        let most = if address.contains(':') { 128 } else { 32 };
        is_ip_address(address) && bits.parse::<u8>().is_ok_and(|bits| bits <= most)
    },
};

pub const PERCENTAGE: Format = Format {
    name: "a percentage",
    help: "Write a number without quotes, or a percentage such as 25%.",
    accepts: |text| percentage(text).is_some(),
};

pub fn percentage(text: &str) -> Option<u64> {
    let digits = text.strip_suffix('%')?;
    digits.parse().ok().filter(|_| !digits.starts_with('+'))
}

fn stays_below(path: &str) -> bool {
    path.split('/').all(|step| step != "..")
}

/// Kubernetes still takes leading zeros, which Rust's parser does not.
fn is_ip_address(text: &str) -> bool {
    let mut octets = text.split('.');
    text.parse::<IpAddr>().is_ok()
        || (octets.clone().count() == 4 && octets.all(|octet| octet.parse::<u8>().is_ok()))
}
