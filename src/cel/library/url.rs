//! Kubernetes' URL library, which reads as Go's `net/url` does and not as a browser would.

use std::collections::BTreeMap;
use std::net::Ipv6Addr;

use percent_encoding::{AsciiSet, NON_ALPHANUMERIC, percent_decode_str, percent_encode};

use super::overload::{PASS, Row, UNIT, succeeds};
use crate::cel::stop::{Answer, error, unsupported};
use crate::cel::value::{Key, Opaque, Val};

#[rustfmt::skip]
const ESCAPED_IN_PATHS: &AsciiSet = &NON_ALPHANUMERIC
    .remove(b'-').remove(b'_').remove(b'.').remove(b'~').remove(b'$').remove(b'&').remove(b'+')
    .remove(b',').remove(b'/').remove(b':').remove(b';').remove(b'=').remove(b'@');

#[rustfmt::skip]
pub const ROWS: &[Row] = &[
    Row("url(string) -> URL", PASS, url),
    Row("isURL(string) -> bool", PASS, |args| is_request_uri(args[0].str()?)),
    Row(".getScheme(URL) -> string", UNIT, |args| part(args, |url| &url.scheme)),
    Row(".getHost(URL) -> string", UNIT, |args| part(args, |url| &url.host)),
    Row(".getHostname(URL) -> string", UNIT, |args| part(args, |url| host_and_port(&url.host).0)),
    Row(".getPort(URL) -> string", UNIT, |args| part(args, |url| host_and_port(&url.host).1)),
    Row(".getEscapedPath(URL) -> string", UNIT, escaped_path),
    Row(".getQuery(URL) -> map(string, list(string))", UNIT, query),
];

#[derive(Debug, Default)]
struct Url {
    source: String,
    scheme: String,
    host: String,
    path: String,
    query: String,
}

impl Opaque for Url {
    fn type_name(&self) -> &'static str {
        "URL"
    }

    fn equals(&self, other: &Val) -> Answer<bool> {
        let other: &Self = other.downcast()?;
        if self.source != other.source && self.host == other.host && self.query == other.query {
            return Err(unsupported("whether two such similar URLs are equal"));
        }
        Ok(self.source == other.source)
    }
}

fn require(holds: bool) -> Answer<()> {
    holds.then_some(()).ok_or_else(|| error("URL parse error"))
}

fn is_made_of(text: &str, punctuation: &str) -> bool {
    text.chars()
        .all(|next| next.is_ascii_alphanumeric() || punctuation.contains(next))
}

fn has_valid_escapes(text: &str) -> bool {
    let mut escapes = text.split('%').skip(1).map(|rest| rest.as_bytes().get(..2));
    escapes.all(|digits| digits.is_some_and(|it| it.iter().all(u8::is_ascii_hexdigit)))
}

/// In the URI of a request, a `#` is nothing special, and `//a` is a path.
fn parse(text: &str, is_request: bool) -> Answer<Url> {
    require(!text.contains(|next: char| next.is_ascii_control()))?;
    let (scheme, rest) = match text.split_once(':') {
        Some((scheme, rest))
            if scheme.starts_with(|it: char| it.is_ascii_alphabetic())
                && is_made_of(scheme, "+-.") =>
        {
            (scheme, rest)
        }
        _ => ("", text),
    };
    let (mut path, query) = rest.split_once('?').unwrap_or((rest, ""));
    if !path.starts_with('/') && text != "*" {
        require(!scheme.is_empty())?;
        path = "";
    }
    let mut host = "";
    if let Some(after) = path.strip_prefix("//")
        && (!scheme.is_empty() || !is_request && !after.starts_with('/'))
    {
        let (authority, after) = after.split_at(after.find('/').unwrap_or(after.len()));
        host = host_of(authority)?;
        path = after;
    }
    require(has_valid_escapes(path))?;
    Ok(Url {
        scheme: scheme.to_ascii_lowercase(),
        host: host.to_owned(),
        path: path.to_owned(),
        query: query.to_owned(),
        ..Url::default()
    })
}

fn host_of(authority: &str) -> Answer<&str> {
    let (user, host) = authority.rsplit_once('@').unwrap_or(("", authority));
    require(is_made_of(user, "-._:~!$&'()*+,;=%@") && has_valid_escapes(user))?;
    let (name, port) = host_and_port(host);
    let address = name
        .parse::<Ipv6Addr>()
        .ok()
        .filter(|_| host.starts_with('['));
    let is_ipv6 = address.is_some_and(|it| it.to_ipv4_mapped().is_none());
    // Go's releases differ on these.
    if !is_ipv6 && (name.contains(['%', ':']) || host.contains(['[', ']']) || !host.is_ascii()) {
        return Err(unsupported("a URL with such a host"));
    }
    require(port.bytes().all(|digit| digit.is_ascii_digit()))?;
    require(is_ipv6 || is_made_of(name, "-_.~!$&'()*+,;=<>\""))?;
    Ok(host)
}

fn host_and_port(host: &str) -> (&str, &str) {
    let split = host
        .rsplit_once(':')
        .filter(|(_, port)| !port.ends_with(']'));
    let (name, port) = split.unwrap_or((host, ""));
    let inside = name.strip_prefix('[').and_then(|it| it.strip_suffix(']'));
    (inside.unwrap_or(name), port)
}

pub fn is_request_uri(text: &str) -> Answer<Val> {
    succeeds(parse(text, true))
}

fn url(args: &[Val]) -> Answer<Val> {
    let text = args[0].str()?;
    parse(text, true)?;
    let (located, fragment) = text.split_once('#').unwrap_or((text, ""));
    require(has_valid_escapes(fragment))?;
    Ok(Val::opaque(Url {
        source: text.to_owned(),
        ..parse(located, false)?
    }))
}

fn part(args: &[Val], read: fn(&Url) -> &str) -> Answer<Val> {
    Ok(read(args[0].downcast()?).into())
}

/// A path that is already fit to send stays as it was written.
fn escaped_path(args: &[Val]) -> Answer<Val> {
    let path = &args[0].downcast::<Url>()?.path;
    if is_made_of(path, "-_.~$&+,/:;=@!'()*[]%") {
        return Ok(path.as_str().into());
    }
    let bytes: Vec<u8> = percent_decode_str(path).collect();
    Ok(percent_encode(&bytes, ESCAPED_IN_PATHS).to_string().into())
}

fn query(args: &[Val]) -> Answer<Val> {
    let pairs = args[0].downcast::<Url>()?.query.split('&');
    let mut values = BTreeMap::<Key, Vec<String>>::new();
    for pair in pairs.filter(|pair| !pair.contains(';') && has_valid_escapes(pair)) {
        if percent_decode_str(pair).decode_utf8().is_err() {
            return Err(unsupported("a query that is not UTF-8"));
        }
        for (key, value) in form_urlencoded::parse(pair.as_bytes()) {
            values.entry((*key).into()).or_default().push(value.into());
        }
    }
    let entries = values.into_iter().map(|(key, all)| (key, Val::list(all)));
    Ok(Val::map(entries.collect()))
}
