//! The values of a schema's `format`, judged as OPA judges them.

use std::net::IpAddr;

use crate::model::Fields;
use crate::rego::budget;
use crate::rego::builtins::answer::{Answer, fatal, is_defined};
use crate::rego::builtins::url::Url;
use crate::rego::builtins::{regex, time};

const DATE: [&str; 1] = ["2006-01-02"];
const TIME: [&str; 2] = ["15:04:05", "15:04:05Z07:00"];
/// A date or a time alone passes too.
const DATE_TIME: [&str; 4] = [DATE[0], TIME[0], TIME[1], "RFC3339"];
const LONGEST_HOSTNAME: usize = 255;
const LONGEST_LABEL: usize = 63;
/// Reading a URL makes several copies, some of them with escapes.
const URL_BYTES_PER_BYTE: usize = 8;

/// Any text has a format that OPA does not know.
pub fn has_format(text: &str, name: &str) -> Answer<bool> {
    budget::spend(text.len())?;
    Ok(match name {
        "date" => fits_a_layout(text, &DATE)?,
        "time" => fits_a_layout(text, &TIME)?,
        "date-time" => fits_a_layout(text, &DATE_TIME)?,
        "hostname" => text.len() <= LONGEST_HOSTNAME && text.split('.').all(is_label),
        "email" | "idn-email" => is_email(text)?,
        "ipv4" => text.parse::<IpAddr>().is_ok() && text.contains('.'),
        "ipv6" => text.parse::<IpAddr>().is_ok() && text.contains(':'),
        "uri" | "iri" => url(text)?.is_some_and(|url| !url.scheme.is_empty()),
        "uri-reference" | "iri-reference" => url(text)?.is_some(),
        "uri-template" => url(text)?.is_some_and(|url| closes_its_braces(&url.path.decoded)),
        "uuid" => is_uuid(text),
        "regex" => is_defined(regex::compiled(text))?.is_true(),
        "json-pointer" => is_pointer(text),
        "relative-json-pointer" => is_relative_pointer(text),
        _ => true,
    })
}

fn fits_a_layout(text: &str, layouts: &[&str]) -> Answer<bool> {
    for layout in layouts {
        if time::fits(text, layout)? {
            return Ok(true);
        }
    }
    Ok(false)
}

fn is_label(label: &str) -> bool {
    (1..=LONGEST_LABEL).contains(&label.len())
        && label.trim_matches('-') == label
        && label.chars().all(|c| c.is_ascii_alphanumeric() || c == '-')
}

fn is_email(text: &str) -> Answer<bool> {
    if text.contains('@') && text.contains(['<', '"', '(', '[', ':']) {
        return Err(fatal("the format email is judged for plain addresses only"));
    }
    let blanks = [' ', '\t'];
    let Some((local, domain)) = text.trim_matches(blanks).split_once('@') else {
        return Ok(false);
    };
    let mut atoms = local
        .split('.')
        .chain(domain.trim_start_matches(blanks).split('.'));
    Ok(atoms.all(|atom| !atom.is_empty() && atom.chars().all(is_atom_character)))
}

fn is_atom_character(next: char) -> bool {
    !next.is_ascii() || (next.is_ascii_graphic() && !")>];@\\,".contains(next))
}

fn url(text: &str) -> Answer<Option<Url<'_>>> {
    budget::reserve(text.len() * URL_BYTES_PER_BYTE)?;
    Ok(Url::parse(text).filter(|_| !text.contains('\\')))
}

fn closes_its_braces(path: &str) -> bool {
    path.rfind('{') <= path.rfind('}')
}

fn is_uuid(text: &str) -> bool {
    text.split('-').map(str::len).eq([8, 4, 4, 4, 12])
        && text.chars().all(|c| c.is_ascii_hexdigit() || c == '-')
}

fn is_pointer(text: &str) -> bool {
    let mut escapes = text.split('~').skip(1);
    (text.is_empty() || text.starts_with('/')) && escapes.all(|rest| rest.starts_with(['0', '1']))
}

fn is_relative_pointer(text: &str) -> bool {
    let rest = text.trim_start_matches(|next: char| next.is_ascii_digit());
    let levels = &text[..text.len() - rest.len()];
    let is_number = levels == "0" || !(levels.is_empty() || levels.starts_with('0'));
    is_number && (rest == "#" || is_pointer(rest))
}
