//! JSON, YAML, base64, query strings and hashes.

use std::collections::BTreeMap;
use std::path::Path;

use data_encoding::{BASE64, BASE64URL, Encoding, HEXLOWER, HEXLOWER_PERMISSIVE};
use hmac::digest::Digest;
use hmac::digest::block_api::BlockSizeUser;
use hmac::{KeyInit, Mac, SimpleHmac};

use super::{Answer, OrUndefined, Stop, measured, room_for_bytes, texts};
use crate::model::value::{Json, array, object, to_json};
use crate::model::{Fields, Value};
use crate::yaml::{self, SyntaxError};

fn read<T>(result: Result<T, SyntaxError>) -> Answer<T> {
    result.map_err(|error| {
        if error.past_limit {
            Stop::Fatal(error.message)
        } else {
            Stop::Undefined
        }
    })
}

pub fn is_readable(args: &[Value], reader: fn(&[Value]) -> Answer) -> Answer {
    match args[0].text().defined().and_then(|_| reader(args)) {
        Err(Stop::Fatal(reason)) => Err(Stop::Fatal(reason)),
        other => Ok(other.is_ok().into()),
    }
}

pub fn json_unmarshal(args: &[Value]) -> Answer {
    read(yaml::json::read(args[0].str().as_bytes()))
}

pub fn yaml_unmarshal(args: &[Value]) -> Answer {
    let text = args[0].str();
    let first = yaml::split(text).into_iter().next();
    first.map_or(Ok(Value::Null), |(range, syntax)| {
        read(yaml::read(text, range, syntax))
    })
}

pub fn yaml_marshal(args: &[Value]) -> Answer {
    Ok(yaml::write::sorted_block(measured(&args[0])?).into())
}

/// Go escapes what is special in HTML.
pub fn go_escaped(json: String) -> String {
    let special = ['<', '>', '&', '\u{2028}', '\u{2029}'];
    special
        .into_iter()
        .fold(json, |json, next| match json.contains(next) {
            true => json.replace(next, &format!("\\u{:04x}", next as u32)),
            false => json,
        })
}

pub fn json_marshal(args: &[Value]) -> Answer {
    Ok(go_escaped(serde_json::to_string(&Json(measured(&args[0])?)).defined()?).into())
}

pub fn json_marshal_with_options(args: &[Value]) -> Answer {
    let (mut is_pretty, mut indent, mut prefix) = (None, None, None);
    for (key, value) in args[1].as_object().defined()?.iter() {
        match key.str() {
            "pretty" => is_pretty = Some(*value.as_bool().defined()?),
            "indent" => indent = Some(value.text().defined()?),
            "prefix" => prefix = Some(value.text().defined()?),
            _ => return Err(Stop::Undefined),
        }
    }
    if !is_pretty.unwrap_or(indent.or(prefix).is_some()) {
        return json_marshal(args);
    }
    let (indent, prefix, mut out) = (
        indent.unwrap_or("\t"),
        prefix.unwrap_or_default(),
        String::new(),
    );
    for line in go_escaped(format!("{:#}", to_json(measured(&args[0])?))).lines() {
        let text = line.trim_start_matches(' ');
        let depth = (line.len() - text.len()) / 2;
        room_for_bytes(out.len() + depth * indent.len())?;
        out.extend([
            if out.is_empty() { "" } else { "\n" },
            prefix,
            &indent.repeat(depth),
            text,
        ]);
    }
    Ok(out.into())
}

fn lossy(bytes: &[u8]) -> Value {
    String::from_utf8_lossy(bytes).as_ref().into()
}

/// Go skips line breaks, and does not mind stray bits at the end.
fn decoded(encoding: &Encoding, text: &str) -> Answer {
    let mut lenient = encoding.specification();
    lenient.check_trailing_bits = false;
    let text = text.replace(['\r', '\n'], "");
    (!text.trim_end_matches('=').contains('='))
        .then_some(())
        .defined()?;
    Ok(lossy(
        &lenient
            .encoding()
            .defined()?
            .decode(text.as_bytes())
            .defined()?,
    ))
}

pub fn base64_decode(args: &[Value]) -> Answer {
    decoded(&BASE64, args[0].str())
}

pub fn base64url_decode(args: &[Value]) -> Answer {
    let text = args[0].str();
    let padding = if text.ends_with('=') {
        0
    } else {
        text.len().next_multiple_of(4) - text.len()
    };
    decoded(&BASE64URL, &format!("{text}{}", "=".repeat(padding)))
}

pub fn hex_decode(args: &[Value]) -> Answer {
    Ok(lossy(
        &HEXLOWER_PERMISSIVE
            .decode(args[0].str().as_bytes())
            .defined()?,
    ))
}

pub fn query_escape(text: &str) -> String {
    form_urlencoded::byte_serialize(text.as_bytes())
        .collect::<String>()
        .replace('*', "%2A")
        .replace("%7E", "~")
}

pub fn query_unescape(text: &str) -> Answer {
    let text = text.replace('+', " ");
    let mut pieces = text.split('%');
    let mut bytes = pieces.next().unwrap_or_default().as_bytes().to_vec();
    for piece in pieces {
        let (code, rest) = piece.as_bytes().split_at_checked(2).defined()?;
        bytes.extend(
            HEXLOWER_PERMISSIVE
                .decode(code)
                .defined()?
                .iter()
                .chain(rest),
        );
    }
    Ok(lossy(&bytes))
}

pub fn query_encode_object(args: &[Value]) -> Answer {
    let mut pairs = Vec::new();
    for (key, value) in measured(&args[0])?.as_object().defined()?.iter_sorted() {
        let values = match value {
            Value::String(only) => vec![&**only],
            Value::Array(_) | Value::Set(_) => texts(value)?,
            _ => return Err(Stop::Undefined),
        };
        let key = query_escape(
            &key.text()
                .map_or_else(|| to_json(key).to_string(), str::to_owned),
        );
        room_for_bytes(key.len() * values.len())?;
        pairs.extend(
            values
                .into_iter()
                .map(|value| format!("{key}={}", query_escape(value))),
        );
    }
    Ok(pairs.join("&").into())
}

pub fn query_decode_object(args: &[Value]) -> Answer {
    let mut fields = BTreeMap::<Value, Vec<Value>>::new();
    for pair in args[0].str().split('&').filter(|pair| !pair.is_empty()) {
        let (key, value) = (!pair.contains(';'))
            .then(|| pair.split_once('=').unwrap_or((pair, "")))
            .defined()?;
        fields
            .entry(query_unescape(key)?)
            .or_default()
            .push(query_unescape(value)?);
    }
    Ok(object(
        fields.into_iter().map(|(key, values)| (key, values.into())),
    ))
}

pub fn digest<Hash: Digest>(args: &[Value]) -> Answer {
    Ok(HEXLOWER.encode(&Hash::digest(args[0].str())).into())
}

pub fn hmac<Hash: Digest + BlockSizeUser>(args: &[Value]) -> Answer {
    let mac = SimpleHmac::<Hash>::new_from_slice(args[1].str().as_bytes())
        .defined()?
        .chain_update(args[0].str());
    Ok(HEXLOWER.encode(&mac.finalize().into_bytes()).into())
}

/// A path, or an array of paths, as seen from a policy's file.
pub fn beside(args: &[Value]) -> Answer {
    let folder = Path::new(args[0].str()).parent().unwrap_or(Path::new(""));
    let join = |path: &str| folder.join(path).to_string_lossy().into_owned();
    args[1].text().map_or_else(
        || Ok(array(texts(&args[1])?.into_iter().map(join))),
        |path| Ok(join(path).into()),
    )
}

/// As in conftest, several documents are an array. A test's own fixture that cannot be read is an error.
pub fn parse_config(args: &[Value]) -> Answer {
    let text = args[1].str().trim_start_matches('\u{feff}');
    if !matches!(args[0].str(), "yaml" | "yml" | "json") {
        return Err(Stop::Fatal(format!(
            "only YAML and JSON can be read, not {:?}",
            args[0].str()
        )));
    }
    let located = |error: SyntaxError| {
        Stop::Fatal(format!(
            "line {}: {}",
            yaml::line_at(text, error.offset),
            error.message
        ))
    };
    let mut documents = yaml::read_all(text).map_err(located)?;
    Ok(if documents.len() > 1 {
        documents.into()
    } else {
        documents.pop().unwrap_or(Value::Null)
    })
}

pub fn parse_config_file(args: &[Value]) -> Answer {
    let path = Path::new(args[0].str());
    let failed =
        |reason: &dyn std::fmt::Display| Stop::Fatal(format!("{}: {reason}", path.display()));
    let length = std::fs::metadata(path)
        .map_err(|error| failed(&error))?
        .len();
    room_for_bytes(length.try_into().unwrap_or(usize::MAX))?;
    let text = std::fs::read_to_string(path).map_err(|error| failed(&error))?;
    let syntax = path.extension().map_or("yaml".into(), |extension| {
        extension.to_string_lossy().to_lowercase()
    });
    parse_config(&[syntax.into(), text.into()]).map_err(|stop| match stop {
        Stop::Fatal(reason) => failed(&reason),
        other => other,
    })
}

pub fn parse_combined_config_files(args: &[Value]) -> Answer {
    let mut all = Vec::new();
    for path in super::collections::sorted(&args[0]) {
        let contents = parse_config_file(std::slice::from_ref(path))?;
        let documents = contents
            .as_array()
            .map_or(std::slice::from_ref(&contents), |each| each.as_slice());
        all.extend(
            documents
                .iter()
                .map(|document| object([("path", path.clone()), ("contents", document.clone())])),
        );
    }
    Ok(all.into())
}
