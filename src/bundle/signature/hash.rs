//! Hashes a file as OPA does for a signature.
//!
//! `data.json`, `data.yaml` and `.manifest` are hashed as the compact JSON that Go writes for them,
//! with sorted keys. Every other file is hashed as it is.

use std::collections::BTreeMap;

use data_encoding::HEXLOWER;
use serde_json::value::RawValue;
use sha2::{Digest, Sha224, Sha256, Sha384, Sha512, Sha512_224, Sha512_256};

use crate::manifest::text_of;
use crate::model::value::to_json;
use crate::yaml::Settings;

/// The hash in hex.
pub fn of_file(file_name: &str, content: &[u8], algorithm: &str) -> Result<String, String> {
    if matches!(file_name, "data.json" | "data.yaml" | ".manifest") {
        hash(canonical_json(file_name, content)?.as_bytes(), algorithm)
    } else {
        hash(content, algorithm)
    }
}

fn hash(bytes: &[u8], algorithm: &str) -> Result<String, String> {
    Ok(match algorithm {
        "SHA-224" => HEXLOWER.encode(&Sha224::digest(bytes)),
        "SHA-256" => HEXLOWER.encode(&Sha256::digest(bytes)),
        "SHA-384" => HEXLOWER.encode(&Sha384::digest(bytes)),
        "SHA-512" => HEXLOWER.encode(&Sha512::digest(bytes)),
        "SHA-512-224" => HEXLOWER.encode(&Sha512_224::digest(bytes)),
        "SHA-512-256" => HEXLOWER.encode(&Sha512_256::digest(bytes)),
        other => return Err(format!("its hash is {other}, and only SHA-2 is accepted")),
    })
}

/// The file is read by the parser that will load it. That bounds its nesting, and finds a second
/// document, which would be loaded although OPA does not sign it.
fn canonical_json(file_name: &str, content: &[u8]) -> Result<String, String> {
    let text = text_of(file_name, content).map_err(|problem| problem.message)?;
    let documents = Settings::all(file_name, 0, &text).map_err(|problem| problem.message)?;
    let value = match &documents[..] {
        [] => serde_json::Value::Null,
        [only] => to_json(&only.value),
        _ => return Err("OPA signs only the first of its documents".into()),
    };
    let mut out = String::new();
    let written = match serde_json::from_str(&text) {
        Ok(json) => write_value(json, keep_number, &mut out),
        Err(_) => serde_json::value::to_raw_value(&value)
            .and_then(|json| write_value(&json, go_number, &mut out)),
    };
    written.map_err(|error| error.to_string())?;
    Ok(out)
}

type SpellNumber = fn(&str) -> String;

/// A number in JSON keeps its spelling.
fn keep_number(number: &str) -> String {
    number.to_owned()
}

/// A number from YAML is spelt as Go spells its value.
fn go_number(number: &str) -> String {
    let float = match number.parse::<f64>() {
        Ok(float) if number.contains(['.', 'e', 'E']) => float,
        _ => return number.to_owned(),
    };
    match float.abs() {
        1e21.. => format!("{float:e}").replace('e', "e+"),
        size if size != 0.0 && size < 1e-6 => format!("{float:e}"),
        _ => float.to_string(),
    }
}

fn write_value(json: &RawValue, spell: SpellNumber, out: &mut String) -> serde_json::Result<()> {
    let text = json.get();
    match text.as_bytes().first() {
        Some(b'{') => write_object(serde_json::from_str(text)?, spell, out)?,
        Some(b'[') => write_array(serde_json::from_str(text)?, spell, out)?,
        Some(b'"') => write_string(&serde_json::from_str::<String>(text)?, out)?,
        Some(b'-' | b'0'..=b'9') => out.push_str(&spell(text)),
        _ => out.push_str(text),
    }
    Ok(())
}

fn write_object(
    fields: BTreeMap<String, &RawValue>,
    spell: SpellNumber,
    out: &mut String,
) -> serde_json::Result<()> {
    out.push('{');
    for (index, (key, value)) in fields.into_iter().enumerate() {
        if index > 0 {
            out.push(',');
        }
        write_string(&key, out)?;
        out.push(':');
        write_value(value, spell, out)?;
    }
    out.push('}');
    Ok(())
}

fn write_array(
    items: Vec<&RawValue>,
    spell: SpellNumber,
    out: &mut String,
) -> serde_json::Result<()> {
    out.push('[');
    for (index, item) in items.into_iter().enumerate() {
        if index > 0 {
            out.push(',');
        }
        write_value(item, spell, out)?;
    }
    out.push(']');
    Ok(())
}

/// Go also escapes the two line separators of Unicode.
fn write_string(text: &str, out: &mut String) -> serde_json::Result<()> {
    let quoted = serde_json::to_string(text)?
        .replace('\u{2028}', "\\u2028")
        .replace('\u{2029}', "\\u2029");
    out.push_str(&quoted);
    Ok(())
}
