//! Walks DER, and shows its parts as Go's JSON does. What is malformed is undefined.

use data_encoding::{BASE64, HEXLOWER};
use x509_parser::asn1_rs::{Any, Class, FromDer, Oid};

use crate::model::Value;
use crate::model::value::array;
use crate::rego::builtins::answer::{Answer, OrUndefined, require};
use crate::rego::builtins::bounds::{room_for_items, time_for_steps};

/// The elements that follow each other in these bytes.
pub fn elements(mut der: &[u8]) -> Answer<Vec<Any<'_>>> {
    let mut all = Vec::new();
    while !der.is_empty() {
        room_for_items(all.len())?;
        let (rest, element) = Any::from_der(der).defined()?;
        all.push(element);
        der = rest;
    }
    Ok(all)
}

pub fn first(der: &[u8]) -> Answer<Any<'_>> {
    Ok(Any::from_der(der).defined()?.1)
}

/// The members of the sequence at the start of these bytes.
pub fn members(der: &[u8]) -> Answer<Vec<Any<'_>>> {
    elements(first(der)?.data)
}

/// The contents of the elements that are marked `[number]`.
pub fn tagged<'a>(elements: &[Any<'a>], number: u32) -> Vec<&'a [u8]> {
    let marked = elements
        .iter()
        .filter(|own| own.class() == Class::ContextSpecific);
    let wanted = marked.filter(|own| own.tag().0 == number);
    wanted.map(|own| own.data).collect()
}

/// An identifier as `2.5.29.17`.
pub fn dotted(element: &Any) -> Answer<String> {
    Ok(element.as_oid().defined()?.to_id_string())
}

/// An identifier as `[2, 5, 29, 17]`.
pub fn arcs(oid: &Oid) -> Answer {
    Ok(array(oid.iter().defined()?))
}

pub fn ascii(bytes: &[u8]) -> Answer<&str> {
    require(bytes.is_ascii())?;
    str::from_utf8(bytes).defined()
}

pub fn base64(bytes: &[u8]) -> Value {
    BASE64.encode(bytes).into()
}

/// A small number that is not negative.
pub fn count(bytes: &[u8]) -> Answer<i64> {
    require(bytes.first().is_some_and(|first| *first < 0x80))?;
    i64::from_str_radix(&HEXLOWER.encode(bytes), 16).defined()
}

/// A big-endian number of any size.
pub fn unsigned(bytes: &[u8]) -> Answer {
    time_for_steps(bytes.len().saturating_mul(bytes.len()))?;
    let base = Value::from(256);
    let base = base.as_number().defined()?;
    let mut total = Value::from(0).as_number().defined()?.clone();
    for byte in bytes {
        total = total
            .mul(base)
            .defined()?
            .add(&u64::from(*byte).into())
            .defined()?;
    }
    Ok(total.into())
}

/// Go's lists are `null` until they have a member.
pub fn list(items: Vec<Value>) -> Value {
    if items.is_empty() {
        Value::Null
    } else {
        items.into()
    }
}
