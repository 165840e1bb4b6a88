//! base64, PEM, hexadecimal, query strings and hashes.

use std::collections::BTreeMap;
use std::sync::LazyLock;

use data_encoding::{BASE64, BASE64URL, Encoding, HEXLOWER, HEXLOWER_PERMISSIVE};
use hmac::digest::Digest;
use hmac::digest::block_api::BlockSizeUser;
use hmac::{KeyInit, Mac, SimpleHmac};

use super::answer::{Answer, OrUndefined, is_defined, require};
use super::bounds::{measured, room_for_bytes, room_for_items};
use super::json;
use super::kinds::TypeSet;
use super::strings::one_or_more;
use crate::model::value::object;
use crate::model::{Fields, Value};

static STANDARD: LazyLock<Encoding> = LazyLock::new(|| lenient(&BASE64));
static URL_SAFE: LazyLock<Encoding> = LazyLock::new(|| lenient(&BASE64URL));

/// Go does not mind stray bits at the end.
fn lenient(encoding: &Encoding) -> Encoding {
    let mut specification = encoding.specification();
    specification.check_trailing_bits = false;
    specification.encoding().expect("only a check is dropped")
}

fn lossy(bytes: &[u8]) -> Answer {
    room_for_bytes(bytes.len())?;
    Ok(String::from_utf8_lossy(bytes).as_ref().into())
}

/// Go skips line breaks, and takes padding at the end only.
fn decoded(encoding: &Encoding, text: &str) -> Answer<Vec<u8>> {
    room_for_bytes(text.len() / 4 * 3)?;
    let text = text.replace(['\r', '\n'], "");
    require(!text.trim_end_matches('=').contains('='))?;
    encoding.decode(text.as_bytes()).defined()
}

pub fn base64_bytes(text: &str) -> Answer<Vec<u8>> {
    decoded(&STANDARD, text)
}

/// The padding may be left out.
pub fn base64url_bytes(text: &str) -> Answer<Vec<u8>> {
    if text.ends_with('=') {
        return decoded(&URL_SAFE, text);
    }
    let padding = "=".repeat(text.len().next_multiple_of(4) - text.len());
    decoded(&URL_SAFE, &format!("{text}{padding}"))
}

pub fn base64_decode(args: &[Value]) -> Answer {
    lossy(&base64_bytes(args[0].str())?)
}

pub fn base64_is_valid(args: &[Value]) -> Answer {
    is_defined(args[0].text().defined().and_then(base64_bytes))
}

pub fn base64url_decode(args: &[Value]) -> Answer {
    lossy(&base64url_bytes(args[0].str())?)
}

/// The first block of PEM, and the lines after it. As in Go, any text may stand before it.
pub fn first_pem_block(text: &str) -> Option<(pem::Pem, &str)> {
    const BEGIN: &str = "-----BEGIN ";
    let mut starts = text.match_indices(BEGIN).map(|(start, _)| start);
    let text = &text[starts.find(|start| *start == 0 || text[..*start].ends_with('\n'))?..];
    let last_line = text.find("\n-----END ")? + 1;
    let line_length = text[last_line..].find('\n');
    let (block, rest) = text.split_at(line_length.map_or(text.len(), |own| last_line + own + 1));
    Some((pem::parse(block).ok()?, rest))
}

fn hex_bytes(digits: &[u8]) -> Answer<Vec<u8>> {
    HEXLOWER_PERMISSIVE.decode(digits).defined()
}

pub fn hex_decode(args: &[Value]) -> Answer {
    lossy(&hex_bytes(args[0].str().as_bytes())?)
}

fn write_query_escaped(out: &mut String, text: &str) -> Answer<()> {
    for piece in form_urlencoded::byte_serialize(text.as_bytes()) {
        *out += &piece.replace('*', "%2A").replace("%7E", "~");
        room_for_bytes(out.len())?;
    }
    Ok(())
}

fn query_unescaped(text: &str) -> Answer {
    room_for_bytes(text.len())?;
    let text = text.replace('+', " ");
    let mut pieces = text.split('%');
    let mut bytes = pieces.next().unwrap_or_default().as_bytes().to_vec();
    for piece in pieces {
        let (code, rest) = piece.as_bytes().split_at_checked(2).defined()?;
        bytes.extend(hex_bytes(code)?);
        bytes.extend(rest);
        room_for_bytes(bytes.len())?;
    }
    lossy(&bytes)
}

pub fn query_encode(args: &[Value]) -> Answer {
    let mut out = String::new();
    write_query_escaped(&mut out, args[0].str())?;
    Ok(out.into())
}

pub fn query_decode(args: &[Value]) -> Answer {
    query_unescaped(args[0].str())
}

pub fn query_encode_object(args: &[Value]) -> Answer {
    let mut out = String::new();
    for (key, values) in measured(&args[0])?.as_object().defined()?.iter_sorted() {
        require(TypeSet::of(values).overlaps(TypeSet::STRING.with(b'a').with(b't')))?;
        let mut escaped_key = String::new();
        write_query_escaped(&mut escaped_key, json::name(key)?.str())?;
        for value in one_or_more(values)? {
            out.extend([if out.is_empty() { "" } else { "&" }, &escaped_key, "="]);
            room_for_bytes(out.len())?;
            write_query_escaped(&mut out, value)?;
        }
    }
    Ok(out.into())
}

pub fn query_decode_object(args: &[Value]) -> Answer {
    let mut fields = BTreeMap::<Value, Vec<Value>>::new();
    let pairs = args[0].str().split('&').filter(|pair| !pair.is_empty());
    for (index, pair) in pairs.enumerate() {
        room_for_items(index + 1)?;
        require(!pair.contains(';'))?;
        let (key, value) = pair.split_once('=').unwrap_or((pair, ""));
        let values = fields.entry(query_unescaped(key)?).or_default();
        values.push(query_unescaped(value)?);
    }
    let fields = fields.into_iter().map(|(key, values)| (key, values.into()));
    Ok(object(fields))
}

pub fn digest<Hash: Digest>(args: &[Value]) -> Answer {
    let text = measured(&args[0])?.str();
    Ok(HEXLOWER.encode(&Hash::digest(text)).into())
}

pub fn hmac<Hash: Digest + BlockSizeUser>(args: &[Value]) -> Answer {
    let key = measured(&args[1])?.str().as_bytes();
    let mut mac = SimpleHmac::<Hash>::new_from_slice(key).defined()?;
    mac.update(measured(&args[0])?.str().as_bytes());
    Ok(HEXLOWER.encode(&mac.finalize().into_bytes()).into())
}
