//! Makes certificates, and reads what renewal needs to know of them.

use std::time::Duration;

use rcgen::{
    BasicConstraints, CertificateParams, CertifiedIssuer, DnType, ExtendedKeyUsagePurpose, IsCa,
    KeyPair, KeyUsagePurpose, PKCS_ECDSA_P256_SHA256,
};
use rustls::pki_types::pem::PemObject;
use rustls::pki_types::{CertificateDer, ServerName};
use rustls::server::ParsedCertificate;

/// The API server's clock may be behind ours.
const BACKDATING: Duration = Duration::from_secs(3600);
/// The newest, and those that a replica may still be serving under.
const AUTHORITIES_KEPT: usize = 3;

/// All in PEM form.
pub struct Issued {
    pub authority: String,
    pub certificate: String,
    pub key: String,
}

/// Each certificate has an authority of its own, whose key is dropped at once and so cannot leak.
pub fn issue(names: &[String], now: i64, lifetime: Duration) -> Result<Issued, rcgen::Error> {
    let common_name = format!("Moorline authority {now}");
    let mut authority = params(&[], &common_name, now, lifetime)?;
    authority.is_ca = IsCa::Ca(BasicConstraints::Constrained(0));
    authority.key_usages = vec![KeyUsagePurpose::KeyCertSign];
    let authority =
        CertifiedIssuer::self_signed(authority, KeyPair::generate_for(&PKCS_ECDSA_P256_SHA256)?)?;

    let mut server = params(names, "Moorline", now, lifetime)?;
    server.extended_key_usages = vec![ExtendedKeyUsagePurpose::ServerAuth];
    server.use_authority_key_identifier_extension = true;
    let key = KeyPair::generate_for(&PKCS_ECDSA_P256_SHA256)?;
    let certificate = server.signed_by(&key, &authority)?.pem();
    Ok(Issued {
        authority: authority.pem(),
        certificate,
        key: key.serialize_pem(),
    })
}

fn params(
    names: &[String],
    common_name: &str,
    now: i64,
    lifetime: Duration,
) -> Result<CertificateParams, rcgen::Error> {
    let start = rcgen::date_time_ymd(1970, 1, 1) + Duration::from_secs(now.unsigned_abs());
    let mut params = CertificateParams::new(names)?;
    params.not_before = start - BACKDATING;
    params.not_after = start + lifetime;
    let subject = &mut params.distinguished_name;
    subject.push(DnType::CommonName, common_name);
    Ok(params)
}

/// In seconds since 1970.
pub fn expiry(certificate: &CertificateDer) -> Option<i64> {
    let (_, parsed) = x509_parser::parse_x509_certificate(certificate).ok()?;
    Some(parsed.validity().not_after.timestamp())
}

pub fn covers(certificate: &CertificateDer, names: &[String]) -> bool {
    let Ok(parsed) = ParsedCertificate::try_from(certificate) else {
        return false;
    };
    names.iter().all(|name| {
        ServerName::try_from(name.as_str())
            .is_ok_and(|name| rustls::client::verify_server_name(&parsed, &name).is_ok())
    })
}

/// The first few authorities of these bundles that have not expired, each once.
pub fn bundle<'a>(bundles: impl IntoIterator<Item = &'a [u8]>, now: i64) -> Vec<u8> {
    let mut kept: Vec<CertificateDer> = Vec::new();
    let authorities = bundles.into_iter().flat_map(CertificateDer::pem_slice_iter);
    for authority in authorities.flatten() {
        if kept.len() < AUTHORITIES_KEPT
            && expiry(&authority).is_some_and(|end| end > now)
            && !kept.contains(&authority)
        {
            kept.push(authority);
        }
    }
    let blocks: Vec<pem::Pem> = kept
        .iter()
        .map(|authority| pem::Pem::new("CERTIFICATE", authority.to_vec()))
        .collect();
    let config = pem::EncodeConfig::new().set_line_ending(pem::LineEnding::LF);
    pem::encode_many_config(&blocks, config).into()
}

#[cfg(test)]
mod tests {
    use super::*;

    const NOW: i64 = 1_800_000_000;

    fn issued(now: i64) -> Issued {
        issue(
            &["moorline.moorline.svc".into(), "127.0.0.1".into()],
            now,
            Duration::from_secs(100),
        )
        .unwrap()
    }

    #[test]
    fn a_certificate_has_its_names_and_its_lifetime() {
        let certificate =
            CertificateDer::from_pem_slice(issued(NOW).certificate.as_bytes()).unwrap();
        assert_eq!(expiry(&certificate), Some(NOW + 100));
        assert!(covers(
            &certificate,
            &["127.0.0.1".into(), "moorline.moorline.svc".into()]
        ));
        assert!(!covers(
            &certificate,
            &["127.0.0.1".into(), "other.moorline.svc".into()]
        ));
    }

    #[test]
    fn a_bundle_drops_expired_and_repeated_authorities() {
        let [new, old, expired] = [NOW, NOW - 50, NOW - 100].map(|now| issued(now).authority);
        let kept = bundle([&new, &expired, &old, &old].map(String::as_bytes), NOW);
        assert_eq!(String::from_utf8(kept).unwrap(), format!("{new}\n{old}"));
    }
}
