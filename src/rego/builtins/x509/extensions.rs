//! The fields that Go fills from a certificate's extensions.

use std::collections::{BTreeMap, BTreeSet};
use std::net::IpAddr;

use x509_parser::asn1_rs::{Any, Tag};
use x509_parser::extensions::X509Extension;

use super::der::{self, arcs, ascii, base64, dotted, elements, members, tagged};
use crate::model::Value;
use crate::model::value::object;
use crate::rego::builtins::answer::{Answer, OrUndefined, Stop, require};
use crate::rego::builtins::bounds::room_for_items;
use crate::rego::builtins::url::{self, Url};

const NULL_FIELDS: &str = "AuthorityKeyId CRLDistributionPoints DNSNames EmailAddresses \
    ExcludedDNSDomains ExcludedEmailAddresses ExcludedIPRanges ExcludedURIDomains ExtKeyUsage \
    Extensions ExtraExtensions IPAddresses IssuingCertificateURL OCSPServer PermittedDNSDomains \
    PermittedEmailAddresses PermittedIPRanges PermittedURIDomains Policies PolicyIdentifiers \
    PolicyMappings SubjectKeyId URIStrings URIs UnhandledCriticalExtensions UnknownExtKeyUsage";
const FALSE_FIELDS: &str = "BasicConstraintsValid IsCA PermittedDNSDomainsCritical";
/// Each has a companion whose name ends in `Zero`, which tells a stated 0 from none.
const LIMIT_FIELDS: &str = "InhibitAnyPolicy InhibitPolicyMapping MaxPathLen RequireExplicitPolicy";
/// The index is Go's number for the usage.
const KEY_USAGES: [&str; 14] = [
    "2.5.29.37.0",
    "1.3.6.1.5.5.7.3.1",
    "1.3.6.1.5.5.7.3.2",
    "1.3.6.1.5.5.7.3.3",
    "1.3.6.1.5.5.7.3.4",
    "1.3.6.1.5.5.7.3.5",
    "1.3.6.1.5.5.7.3.6",
    "1.3.6.1.5.5.7.3.7",
    "1.3.6.1.5.5.7.3.8",
    "1.3.6.1.5.5.7.3.9",
    "1.3.6.1.4.1.311.10.3.3",
    "2.16.840.1.113730.4.1",
    "1.3.6.1.4.1.311.2.1.22",
    "1.3.6.1.4.1.311.61.1.1",
];
// The tags of the kinds of name.
const EMAIL: u32 = 1;
const DNS: u32 = 2;
const URI: u32 = 6;
const IP: u32 = 7;

pub fn fields(extensions: &[X509Extension]) -> Answer<BTreeMap<String, Value>> {
    let mut fields = Fields::with_defaults();
    let mut seen = BTreeSet::new();
    for extension in extensions {
        require(seen.insert(extension.oid.as_bytes()))?;
        let id = arcs(&extension.oid)?;
        if !fields.read(extension)? && extension.critical {
            fields.push("UnhandledCriticalExtensions", id.clone())?;
        }
        let shown = object([
            ("Id", id),
            ("Critical", extension.critical.into()),
            ("Value", base64(extension.value)),
        ]);
        fields.push("Extensions", shown)?;
    }
    Ok(fields.0)
}

struct Fields(BTreeMap<String, Value>);

impl Fields {
    fn with_defaults() -> Self {
        let mut fields = Self(BTreeMap::new());
        for name in NULL_FIELDS.split(' ') {
            fields.set(name, Value::Null);
        }
        for name in FALSE_FIELDS.split(' ') {
            fields.set(name, false);
        }
        for name in LIMIT_FIELDS.split(' ') {
            fields.set(name, 0);
            fields.set(&format!("{name}Zero"), false);
        }
        fields.set("KeyUsage", 0);
        fields
    }

    fn set(&mut self, name: &str, value: impl Into<Value>) {
        self.0.insert(name.to_owned(), value.into());
    }

    fn push(&mut self, name: &str, item: impl Into<Value>) -> Answer<()> {
        let list = self.0.get_mut(name).defined()?;
        if *list == Value::Null {
            *list = Value::new_array();
        }
        let items = list.as_array_mut().defined()?;
        items.push(item.into());
        room_for_items(items.len())
    }

    fn set_limit(&mut self, name: &str, bytes: &[u8]) -> Answer<()> {
        let limit = der::count(bytes)?;
        self.set(name, limit);
        self.set(&format!("{name}Zero"), limit == 0);
        Ok(())
    }

    /// Says whether Go understands all of the extension.
    fn read(&mut self, extension: &X509Extension) -> Answer<bool> {
        let value = extension.value;
        match extension.oid.to_id_string().as_str() {
            "2.5.29.14" => self.set("SubjectKeyId", base64(der::first(value)?.data)),
            "2.5.29.15" => self.key_usage(der::first(value)?.data),
            "2.5.29.17" => return self.alternative_names(&members(value)?),
            "2.5.29.19" => self.basic_constraints(&members(value)?)?,
            "2.5.29.30" => return self.name_constraints(&members(value)?, extension.critical),
            "2.5.29.31" => self.distribution_points(&members(value)?)?,
            "2.5.29.32" => self.policies(&members(value)?)?,
            "2.5.29.33" => self.policy_mappings(&members(value)?)?,
            "2.5.29.35" => {
                let id = tagged(&members(value)?, 0).pop();
                self.set("AuthorityKeyId", id.map_or(Value::Null, base64));
            }
            "2.5.29.36" => self.policy_constraints(&members(value)?)?,
            "2.5.29.37" => self.extended_key_usage(&members(value)?)?,
            "2.5.29.54" => self.set_limit("InhibitAnyPolicy", der::first(value)?.data)?,
            "1.3.6.1.5.5.7.1.1" => self.authority_access(&members(value)?)?,
            _ => return Ok(false),
        }
        Ok(true)
    }

    /// The first byte counts the unused bits. Go reads nine, from the highest of each byte down.
    fn key_usage(&mut self, bits: &[u8]) {
        let [low, high] = [1, 2].map(|index| bits.get(index).map_or(0, |own| own.reverse_bits()));
        self.set("KeyUsage", i64::from(u16::from_le_bytes([low, high & 1])));
    }

    fn extended_key_usage(&mut self, usages: &[Any]) -> Answer<()> {
        for usage in usages {
            let id = dotted(usage)?;
            match KEY_USAGES.iter().position(|known| *known == id) {
                Some(number) => self.push("ExtKeyUsage", number)?,
                None => self.push("UnknownExtKeyUsage", arcs(&usage.as_oid().defined()?)?)?,
            }
        }
        Ok(())
    }

    fn basic_constraints(&mut self, parts: &[Any]) -> Answer<()> {
        self.set("BasicConstraintsValid", true);
        self.set("MaxPathLen", -1);
        for part in parts {
            match part.tag() {
                Tag::Boolean => self.set("IsCA", part.data != [0]),
                _ => self.set_limit("MaxPathLen", part.data)?,
            }
        }
        Ok(())
    }

    fn alternative_names(&mut self, names: &[Any]) -> Answer<bool> {
        for name in tagged(names, EMAIL) {
            self.push("EmailAddresses", ascii(name)?)?;
        }
        for name in tagged(names, DNS) {
            self.push("DNSNames", ascii(name)?)?;
        }
        for name in tagged(names, URI) {
            let url = Url::parse(ascii(name)?).defined()?;
            self.push("URIs", url_fields(&url)?)?;
            self.push("URIStrings", url.to_text())?;
        }
        for name in tagged(names, IP) {
            self.push("IPAddresses", address(name)?)?;
        }
        Ok(names.iter().any(is_known_name))
    }

    fn name_constraints(&mut self, parts: &[Any], is_critical: bool) -> Answer<bool> {
        self.set("PermittedDNSDomainsCritical", is_critical);
        let mut is_understood = true;
        for (tag, side) in [(0, "Permitted"), (1, "Excluded")] {
            for subtree in elements(tagged(parts, tag).pop().unwrap_or_default())? {
                let name = der::first(subtree.data)?;
                is_understood &= is_known_name(&name);
                let (kind, shown) = match name.tag().0 {
                    EMAIL => ("EmailAddresses", ascii(name.data)?.into()),
                    DNS => ("DNSDomains", ascii(name.data)?.into()),
                    URI => ("URIDomains", ascii(name.data)?.into()),
                    IP => ("IPRanges", range(name.data)?),
                    _ => continue,
                };
                self.push(&format!("{side}{kind}"), shown)?;
            }
        }
        Ok(is_understood)
    }

    fn distribution_points(&mut self, points: &[Any]) -> Answer<()> {
        for point in points {
            let name = tagged(&elements(point.data)?, 0).pop().unwrap_or_default();
            let full_name = tagged(&elements(name)?, 0).pop().unwrap_or_default();
            for uri in tagged(&elements(full_name)?, URI) {
                self.push("CRLDistributionPoints", ascii(uri)?)?;
            }
        }
        Ok(())
    }

    fn authority_access(&mut self, descriptions: &[Any]) -> Answer<()> {
        for description in descriptions {
            let field = match dotted(&der::first(description.data)?)?.as_str() {
                "1.3.6.1.5.5.7.48.1" => "OCSPServer",
                "1.3.6.1.5.5.7.48.2" => "IssuingCertificateURL",
                _ => continue,
            };
            for uri in tagged(&elements(description.data)?, URI) {
                self.push(field, ascii(uri)?)?;
            }
        }
        Ok(())
    }

    fn policies(&mut self, policies: &[Any]) -> Answer<()> {
        for policy in policies {
            let id = der::first(policy.data)?;
            self.push("Policies", dotted(&id)?)?;
            self.push("PolicyIdentifiers", arcs(&id.as_oid().defined()?)?)?;
        }
        Ok(())
    }

    fn policy_mappings(&mut self, mappings: &[Any]) -> Answer<()> {
        for mapping in mappings {
            let [issuer, subject] = &elements(mapping.data)?[..] else {
                return Err(Stop::Undefined);
            };
            let shown = object([
                ("IssuerDomainPolicy", dotted(issuer)?.into()),
                ("SubjectDomainPolicy", dotted(subject)?.into()),
            ]);
            self.push("PolicyMappings", shown)?;
        }
        Ok(())
    }

    fn policy_constraints(&mut self, parts: &[Any]) -> Answer<()> {
        for (tag, name) in [(0, "RequireExplicitPolicy"), (1, "InhibitPolicyMapping")] {
            for limit in tagged(parts, tag) {
                self.set_limit(name, limit)?;
            }
        }
        Ok(())
    }
}

fn is_known_name(name: &Any) -> bool {
    matches!(name.tag().0, EMAIL | DNS | URI | IP)
}

fn address(bytes: &[u8]) -> Answer<String> {
    let address = match <[u8; 4]>::try_from(bytes) {
        Ok(octets) => IpAddr::from(octets),
        Err(_) => IpAddr::from(<[u8; 16]>::try_from(bytes).defined()?),
    };
    Ok(address.to_canonical().to_string())
}

fn range(bytes: &[u8]) -> Answer {
    let (start, mask) = bytes.split_at(bytes.len() / 2);
    Ok(object([
        ("IP", address(start)?.into()),
        ("Mask", base64(mask)),
    ]))
}

fn url_fields(url: &Url) -> Answer {
    let host = url::decoded(url.host.unwrap_or_default()).defined()?;
    let omits_host = url.host.is_none() && !url.scheme.is_empty() && !url.path.decoded.is_empty();
    Ok(object([
        ("Scheme", url.scheme.as_str().into()),
        ("Opaque", url.opaque.into()),
        (
            "User",
            url.user.map_or(Value::Null, |_| Value::new_object()),
        ),
        ("Host", host.into()),
        ("OmitHost", omits_host.into()),
        ("Path", url.path.decoded.as_str().into()),
        ("RawPath", url.path.unusual.into()),
        ("ForceQuery", (url.query == Some("")).into()),
        ("RawQuery", url.query.unwrap_or_default().into()),
        ("Fragment", url.fragment.decoded.as_str().into()),
        ("RawFragment", url.fragment.unusual.into()),
    ]))
}
