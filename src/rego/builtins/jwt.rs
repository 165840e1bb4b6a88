//! `io.jwt.decode` and `io.jwt.verify_*`. As in OPA, they do not look at a token's claims.

use data_encoding::HEXLOWER;

use super::answer::{Answer, OrUndefined, Stop, fatal, require, texts};
use super::bounds::measured;
use super::encoding::{base64url_bytes, first_pem_block};
use super::json;
use crate::jws::{Algorithm, Curve, Key, RSA_BITS, Token};
use crate::model::value::array;
use crate::model::{Fields, Value};
use crate::rego::budget;

/// `[header, payload, signature]`. A token that holds another gives the inner one.
pub fn decode(args: &[Value]) -> Answer {
    let mut text = measured(&args[0])?.str().to_owned();
    loop {
        let token = Token::split(&text).defined()?;
        let header = header(&token)?;
        let payload = base64url_bytes(token.payload)?;
        if header.field("cty").str() != "JWT" {
            let signature = HEXLOWER.encode(&base64url_bytes(token.signature)?);
            return Ok(array([header, json_object(&payload)?, signature.into()]));
        }
        budget::spend(payload.len())?;
        let inner = String::from_utf8(payload).defined()?;
        text = inner.trim_matches(['"', '\'']).to_owned();
    }
}

fn json_object(text: &[u8]) -> Answer {
    let value = json::read(text)?;
    require(value.is_object())?;
    Ok(value)
}

/// An encrypted token has none that can be used.
fn header(token: &Token) -> Answer {
    let header = json_object(&base64url_bytes(token.header)?)?;
    require(*header.field("enc") == Value::Undefined)?;
    Ok(header)
}

/// The string in a field that may be missing.
fn optional_text<'a>(object: &'a Value, key: &str) -> Answer<&'a str> {
    match object.field(key) {
        Value::Undefined => Ok(""),
        value => value.text().defined(),
    }
}

/// The second argument is a secret for HMAC, and otherwise PEM, a JWK or a set of them.
pub fn verify(name: &str, args: &[Value]) -> Answer {
    let algorithm = Algorithm::named(name).defined()?;
    let token = Token::split(measured(&args[0])?.str()).defined()?;
    let signature = base64url_bytes(token.signature)?;
    let source = measured(&args[1])?.str();
    let keys = match algorithm {
        Algorithm::Hmac(_) => vec![Key::Secret(source.into())],
        _ => candidates(&header(&token)?, named_keys(source)?)?,
    };
    for key in &keys {
        budget::check()?;
        if algorithm.verifies(key, token.signed, &signature) {
            return Ok(true.into());
        }
    }
    let mut sizes = keys.iter().filter_map(Key::rsa_bits);
    if matches!(algorithm, Algorithm::Rsa(_)) && sizes.any(|bits| !RSA_BITS.contains(&bits)) {
        let (least, most) = RSA_BITS.into_inner();
        return Err(fatal(format!(
            "an RSA key must have {least} to {most} bits"
        )));
    }
    Ok(false.into())
}

/// A key with what its JWK says of it. Both are empty if that says nothing.
struct NamedKey {
    key: Key,
    id: String,
    algorithm: String,
}

/// The key that the header names, or else all that are not meant for another algorithm.
fn candidates(header: &Value, mut keys: Vec<NamedKey>) -> Answer<Vec<Key>> {
    optional_text(header, "typ")?;
    optional_text(header, "cty")?;
    let critical = header.field("crit");
    require(*critical == Value::Undefined || !texts(critical)?.is_empty())?;
    let algorithm = optional_text(header, "alg")?;
    let id = optional_text(header, "kid")?;
    if let Some(index) = keys.iter().position(|key| !id.is_empty() && key.id == id) {
        return Ok(vec![keys.swap_remove(index).key]);
    }
    keys.retain(|key| key.algorithm.is_empty() || key.algorithm == algorithm);
    Ok(keys.into_iter().map(|named| named.key).collect())
}

fn named_keys(source: &str) -> Answer<Vec<NamedKey>> {
    if let Some((block, rest)) = first_pem_block(source) {
        require(rest.is_empty() && matches!(block.tag(), "CERTIFICATE" | "PUBLIC KEY"))?;
        return Ok(vec![NamedKey {
            key: Key::from_pem(&block).defined()?,
            id: String::new(),
            algorithm: String::new(),
        }]);
    }
    let document = json_object(source.as_bytes())?;
    let jwks = match document.field("keys") {
        Value::Undefined => std::slice::from_ref(&document),
        listed => listed.as_array().defined()?.as_slice(),
    };
    let mut keys: Vec<_> = jwks.iter().map(named_key).collect::<Answer<_>>()?;
    keys.retain(|key| key.algorithm.is_empty() || Algorithm::named(&key.algorithm).is_some());
    Ok(keys)
}

fn named_key(jwk: &Value) -> Answer<NamedKey> {
    let key = match (jwk.field("kty").str(), jwk.field("crv").str()) {
        // OPA does not take the public half of a private key.
        ("RSA" | "EC" | "OKP", _) if !jwk.field("d").is_absent() => Key::Other,
        ("RSA", _) => Key::rsa(&parameter(jwk, "n")?, &parameter(jwk, "e")?),
        ("EC", "P-256") => curve_key(jwk, Curve::P256)?,
        ("EC", "P-384") => curve_key(jwk, Curve::P384)?,
        ("EC", "P-521") => curve_key(jwk, Curve::P521)?,
        ("OKP", "Ed25519") => curve_key(jwk, Curve::Ed25519)?,
        ("OKP", "X25519") | ("oct", _) => Key::Other,
        _ => return Err(Stop::Undefined),
    };
    Ok(NamedKey {
        key,
        id: optional_text(jwk, "kid")?.to_owned(),
        algorithm: optional_text(jwk, "alg")?.to_owned(),
    })
}

/// OPA takes either alphabet of base64.
fn parameter(jwk: &Value, name: &str) -> Answer<Vec<u8>> {
    let text = jwk.field(name).text().defined()?;
    base64url_bytes(&text.replace('+', "-").replace('/', "_"))
}

fn curve_key(jwk: &Value, curve: Curve) -> Answer<Key> {
    const UNCOMPRESSED: u8 = 4;
    let mut point = parameter(jwk, "x")?;
    if curve != Curve::Ed25519 {
        point = [vec![UNCOMPRESSED], point, parameter(jwk, "y")?].concat();
    }
    Ok(Key::Curve { curve, point })
}
