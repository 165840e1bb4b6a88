//! `crypto.x509.parse_certificates`: each certificate with the fields of Go's `x509.Certificate`.

mod der;
mod extensions;

use jiff::Timestamp;
use x509_parser::asn1_rs::{Any, Tag};
use x509_parser::prelude::{ASN1Time, AlgorithmIdentifier, X509Certificate, X509Name};

use super::answer::{Answer, OrUndefined, Stop, fatal, require};
use super::bounds::{measured, room_for_items};
use super::encoding::{base64_bytes, first_pem_block};
use crate::jws::{Curve, Key};
use crate::model::value::object;
use crate::model::{Fields, Value};
use crate::rego::budget;
use der::{arcs, base64, list, unsigned};

const PEM_START: &str = "-----BEGIN";
/// What the parser may build for each byte, in a certificate made of the smallest elements.
const PARSED_BYTES_PER_BYTE: usize = 32;
/// With Go's numbers for them.
const SIGNATURE_ALGORITHMS: [(&str, i64); 13] = [
    ("1.2.840.113549.1.1.4", 2),
    ("1.2.840.113549.1.1.5", 3),
    ("1.3.14.3.2.29", 3),
    ("1.2.840.113549.1.1.11", 4),
    ("1.2.840.113549.1.1.12", 5),
    ("1.2.840.113549.1.1.13", 6),
    ("1.2.840.10040.4.3", 7),
    ("2.16.840.1.101.3.4.3.2", 8),
    ("1.2.840.10045.4.1", 9),
    ("1.2.840.10045.4.3.2", 10),
    ("1.2.840.10045.4.3.3", 11),
    ("1.2.840.10045.4.3.4", 12),
    ("1.3.101.112", 16),
];
const RSA_PSS: &str = "1.2.840.113549.1.1.10";
const NAME_LISTS: [(&str, &str); 7] = [
    ("Country", "2.5.4.6"),
    ("Locality", "2.5.4.7"),
    ("Province", "2.5.4.8"),
    ("StreetAddress", "2.5.4.9"),
    ("Organization", "2.5.4.10"),
    ("OrganizationalUnit", "2.5.4.11"),
    ("PostalCode", "2.5.4.17"),
];
const NAME_STRINGS: [(&str, &str); 2] = [("CommonName", "2.5.4.3"), ("SerialNumber", "2.5.4.5")];

/// The argument is PEM, or base64 of PEM or of DER.
pub fn parse_certificates(args: &[Value]) -> Answer {
    let text = measured(&args[0])?.str();
    let mut bytes = text.as_bytes().to_vec();
    if !text.starts_with(PEM_START) {
        bytes = base64_bytes(text)?;
    }
    if bytes.starts_with(PEM_START.as_bytes()) {
        bytes = pem_contents(&String::from_utf8_lossy(&bytes))?;
    }
    budget::reserve(bytes.len() * PARSED_BYTES_PER_BYTE)?;
    let mut rest = &bytes[..];
    let mut all = Vec::new();
    while !rest.is_empty() {
        room_for_items(all.len())?;
        let (after, parsed) = x509_parser::parse_x509_certificate(rest).defined()?;
        all.push(certificate(&parsed, &rest[..rest.len() - after.len()])?);
        rest = after;
    }
    Ok(all.into())
}

fn pem_contents(mut text: &str) -> Answer<Vec<u8>> {
    let mut contents = Vec::new();
    while let Some((block, rest)) = first_pem_block(text) {
        require(block.tag() == "CERTIFICATE")?;
        contents.extend(block.contents());
        text = rest;
    }
    Ok(contents)
}

fn certificate(parsed: &X509Certificate, raw: &[u8]) -> Answer {
    require(parsed.signature == parsed.signature_algorithm)?;
    let serial = parsed.raw_serial();
    require(serial.first().is_some_and(|first| *first < 0x80))?;
    let (key_algorithm, key) = public_key(parsed)?;
    let own = [
        ("Raw", base64(raw)),
        ("RawTBSCertificate", base64(parsed.tbs_certificate.as_ref())),
        ("RawSubjectPublicKeyInfo", base64(parsed.public_key().raw)),
        ("RawSubject", base64(parsed.subject().as_raw())),
        ("RawIssuer", base64(parsed.issuer().as_raw())),
        ("Signature", base64(&parsed.signature_value.data)),
        (
            "SignatureAlgorithm",
            signature_algorithm(&parsed.signature)?.into(),
        ),
        ("PublicKeyAlgorithm", key_algorithm.into()),
        ("PublicKey", key),
        ("Version", (i64::from(parsed.version().0) + 1).into()),
        ("SerialNumber", unsigned(serial)?),
        ("Issuer", name(parsed.issuer())?),
        ("Subject", name(parsed.subject())?),
        ("NotBefore", time(parsed.validity().not_before)?),
        ("NotAfter", time(parsed.validity().not_after)?),
    ];
    let mut fields = extensions::fields(parsed.extensions())?;
    fields.extend(own.map(|(name, value)| (name.to_owned(), value)));
    Ok(object(fields))
}

/// jiff's instants end a day before 9999-12-31, which stands for "never". A date does reach it.
fn time(time: ASN1Time) -> Answer {
    let epoch = jiff::tz::Offset::UTC.to_datetime(Timestamp::UNIX_EPOCH);
    let time = epoch.checked_add(jiff::SignedDuration::from_secs(time.timestamp()));
    Ok(format!("{}Z", time.defined()?).into())
}

/// 0 is one that Go does not know.
fn signature_algorithm(algorithm: &AlgorithmIdentifier) -> Answer<i64> {
    let id = algorithm.algorithm.to_id_string();
    if id == RSA_PSS
        && let Some(parameters) = &algorithm.parameters
    {
        return pss_algorithm(&der::elements(parameters.data)?);
    }
    let known = SIGNATURE_ALGORITHMS.iter().find(|(own, _)| *own == id);
    Ok(known.map_or(0, |(_, number)| *number))
}

/// Go knows PSS only with a salt as long as the hash.
fn pss_algorithm(parameters: &[Any]) -> Answer<i64> {
    let [Some(hash), Some(salt)] = [0, 2].map(|tag| der::tagged(parameters, tag).pop()) else {
        return Ok(0);
    };
    let hash = der::dotted(&der::first(der::first(hash)?.data)?)?;
    Ok(match (hash.as_str(), der::count(der::first(salt)?.data)?) {
        ("2.16.840.1.101.3.4.2.1", 32) => 13,
        ("2.16.840.1.101.3.4.2.2", 48) => 14,
        ("2.16.840.1.101.3.4.2.3", 64) => 15,
        _ => 0,
    })
}

/// With Go's number for its algorithm.
fn public_key(parsed: &X509Certificate) -> Answer<(i64, Value)> {
    let info = parsed.public_key();
    Ok(match Key::from_info(info).defined()? {
        Key::Rsa { modulus, exponent } => (
            1,
            object([("N", unsigned(&modulus)?), ("E", unsigned(&exponent)?)]),
        ),
        Key::Curve {
            curve: Curve::Ed25519,
            point,
        } => (4, base64(&point)),
        Key::Curve { point, .. } => (3, curve_point(&point)?),
        _ => match info.algorithm.algorithm.to_id_string().as_str() {
            "1.2.840.10040.4.1" | "1.2.840.10045.2.1" => {
                return Err(fatal("a key for DSA or on an unusual curve cannot be read"));
            }
            _ => (0, Value::Null),
        },
    })
}

fn curve_point(point: &[u8]) -> Answer {
    let coordinates = point.strip_prefix(&[4]).defined()?;
    let (x, y) = coordinates.split_at(coordinates.len() / 2);
    Ok(object([
        ("Curve", Value::new_object()),
        ("X", unsigned(x)?),
        ("Y", unsigned(y)?),
    ]))
}

fn name(name: &X509Name) -> Answer {
    let mut attributes = Vec::new();
    let mut shown = Vec::new();
    for attribute in name.iter_attributes() {
        room_for_items(shown.len())?;
        let text = Value::from(attribute_text(attribute.attr_value())?);
        let id = attribute.attr_type();
        shown.push(object([("Type", arcs(id)?), ("Value", text.clone())]));
        attributes.push((id.to_id_string(), text));
    }
    let mut fields = vec![("Names", list(shown)), ("ExtraNames", Value::Null)];
    for (field, id) in NAME_LISTS {
        fields.push((field, list(values_of(&attributes, id))));
    }
    for (field, id) in NAME_STRINGS {
        fields.push((field, values_of(&attributes, id).pop().unwrap_or("".into())));
    }
    Ok(object(fields))
}

fn values_of(attributes: &[(String, Value)], id: &str) -> Vec<Value> {
    let wanted = attributes.iter().filter(|(own, _)| own == id);
    wanted.map(|(_, text)| text.clone()).collect()
}

fn attribute_text(value: &Any) -> Answer<String> {
    let bytes = value.data;
    match value.tag() {
        Tag::Utf8String => String::from_utf8(bytes.to_vec()).defined(),
        Tag::PrintableString | Tag::Ia5String | Tag::NumericString => Ok(der::ascii(bytes)?.into()),
        Tag::TeletexString => Ok(bytes.iter().copied().map(char::from).collect()),
        Tag::BmpString => {
            let (pairs, odd) = bytes.as_chunks();
            require(odd.is_empty())?;
            let units: Vec<_> = pairs.iter().copied().map(u16::from_be_bytes).collect();
            String::from_utf16(&units).defined()
        }
        _ => Err(Stop::Undefined),
    }
}
