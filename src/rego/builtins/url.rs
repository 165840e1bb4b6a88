//! URLs as Go's `net/url` reads them, which is not as browsers do.

use std::net::Ipv6Addr;

use percent_encoding::{AsciiSet, NON_ALPHANUMERIC, percent_decode_str, utf8_percent_encode};

/// The characters that are escaped in a path.
const PATH: &AsciiSet = &all_but(b"-_.~$&+,/:;=@");
const FRAGMENT: &AsciiSet = &all_but(b"-_.~$&+,/:;=@?!()*");
/// These are left as they are written in a path or fragment, though they would be escaped.
const TOLERATED: &str = "!'()*[]%";
const HOST_PUNCTUATION: &str = "-_.~!$&'()*+,;=:[]<>\"%";
const USER_PUNCTUATION: &str = "-_.~!$&'()*+,;=:%@";

const fn all_but(mut kept: &[u8]) -> AsciiSet {
    let mut set = NON_ALPHANUMERIC.add(b' ');
    while let [first, rest @ ..] = kept {
        set = set.remove(*first);
        kept = rest;
    }
    set
}

#[derive(Default)]
pub struct Url<'a> {
    pub scheme: String,
    /// What follows the scheme if that is no path, as in `urn:a:b`.
    pub opaque: &'a str,
    pub user: Option<&'a str>,
    /// With the port. `None` if there is no `//`.
    pub host: Option<&'a str>,
    pub path: Escaped<'a>,
    pub query: Option<&'a str>,
    pub fragment: Escaped<'a>,
}

/// A part that may have `%` escapes.
#[derive(Default)]
pub struct Escaped<'a> {
    pub decoded: String,
    /// The part as it is written, unless that is how Go would write it.
    pub unusual: &'a str,
    /// The part as Go writes it back.
    encoded: String,
}

impl<'a> Escaped<'a> {
    fn parse(written: &'a str, set: &'static AsciiSet) -> Option<Self> {
        let decoded = decoded(written)?;
        let usual = utf8_percent_encode(&decoded, set).to_string();
        let plain = written.replace(|next| TOLERATED.contains(next), "");
        let is_kept = utf8_percent_encode(&plain, set).to_string() == plain;
        Some(Self {
            decoded,
            unusual: if usual == written { "" } else { written },
            encoded: if is_kept { written.to_owned() } else { usual },
        })
    }
}

pub fn decoded(text: &str) -> Option<String> {
    let mut codes = text.split('%').skip(1).map(str::as_bytes);
    let is_valid = codes.all(|code| code.len() >= 2 && code[..2].iter().all(u8::is_ascii_hexdigit));
    is_valid.then(|| percent_decode_str(text).decode_utf8_lossy().into_owned())
}

impl<'a> Url<'a> {
    pub fn parse(text: &'a str) -> Option<Self> {
        let (text, fragment) = text.split_once('#').unwrap_or((text, ""));
        if text.starts_with(':') || text.contains(|next: char| next.is_ascii_control()) {
            return None;
        }
        let with_scheme = text.split_once(':').filter(|(name, _)| is_scheme(name));
        let (scheme, mut rest) = with_scheme.unwrap_or(("", text));
        let mut url = Self {
            scheme: scheme.to_ascii_lowercase(),
            fragment: Escaped::parse(fragment, FRAGMENT)?,
            ..Self::default()
        };
        if let Some((before, query)) = rest.split_once('?') {
            rest = before;
            url.query = Some(query);
        }
        if !scheme.is_empty() && !rest.starts_with('/') {
            url.opaque = rest;
            return Some(url);
        }
        if rest.split('/').next()?.contains(':') {
            return None;
        }
        if let Some(after) = rest.strip_prefix("//")
            && !(scheme.is_empty() && after.starts_with('/'))
        {
            let (authority, path) = after.split_at(after.find('/').unwrap_or(after.len()));
            url.read_authority(authority)?;
            rest = path;
        }
        url.path = Escaped::parse(rest, PATH)?;
        Some(url)
    }

    fn read_authority(&mut self, mut host: &'a str) -> Option<()> {
        if let Some((user, after)) = host.rsplit_once('@') {
            decoded(user).filter(|_| is_made_of(user, USER_PUNCTUATION))?;
            self.user = Some(user);
            host = after;
        }
        self.host = Some(host);
        let port = if let Some(after) = host.strip_prefix('[') {
            let (address, port) = after.rsplit_once(']')?;
            address.split("%25").next()?.parse::<Ipv6Addr>().ok()?;
            port.strip_prefix(':').or(port.is_empty().then_some(""))?
        } else if host.contains('[') {
            return None;
        } else if matches!(self.scheme.as_str(), "http" | "https") {
            host.split_once(':').map_or("", |(_, port)| port)
        } else {
            host.rsplit_once(':').map_or("", |(_, port)| port)
        };
        decoded(host)?;
        // Only what is not ASCII may be escaped.
        let mut codes = host.split('%').skip(1);
        let has_valid_codes = codes.all(|code| code.starts_with("25") || code >= "8");
        let ascii = host.replace(|next: char| !next.is_ascii(), "");
        let is_valid = has_valid_codes && is_made_of(&ascii, HOST_PUNCTUATION);
        (is_valid && port.bytes().all(|byte| byte.is_ascii_digit())).then_some(())
    }

    /// The URL as Go writes it back.
    pub fn to_text(&self) -> String {
        let mut out = String::new();
        if !self.scheme.is_empty() {
            out.extend([&self.scheme, ":", self.opaque]);
        }
        if let Some(host) = self.host {
            out += "//";
            out.extend(self.user.map(|user| format!("{user}@")));
            out += host;
        }
        out += &self.path.encoded;
        out.extend(self.query.map(|query| format!("?{query}")));
        if !self.fragment.encoded.is_empty() {
            out.extend(["#", &self.fragment.encoded]);
        }
        out
    }
}

fn is_scheme(name: &str) -> bool {
    name.starts_with(|first: char| first.is_ascii_alphabetic()) && is_made_of(name, "+-.")
}

/// Whether the text has only ASCII letters, digits and this punctuation.
fn is_made_of(text: &str, punctuation: &str) -> bool {
    text.chars()
        .all(|next| next.is_ascii_alphanumeric() || punctuation.contains(next))
}
