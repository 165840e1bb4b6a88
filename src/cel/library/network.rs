//! Kubernetes' IP and CIDR libraries. They take no zones, and no IPv4 address inside an IPv6 one.

use std::net::IpAddr;

use ipnet::IpNet;

use super::overload::{PASS, Row, UNIT, succeeds};
use crate::cel::cost::Cost::{Fixed, Passes};
use crate::cel::stop::{Answer, error};
use crate::cel::value::{Opaque, Val};

#[rustfmt::skip]
pub const ROWS: &[Row] = &[
    Row("ip(string) -> IP", PASS, |args| address(&args[0]).map(Val::opaque)),
    Row("isIP(string) -> bool", PASS, |args| succeeds(address(&args[0]))),
    Row("ip.isCanonical(string) -> bool", Passes(2),
        |args| Ok(Val::Bool(address(&args[0])?.to_string() == args[0].str()?))),
    Row("string(IP) -> string", UNIT, |args| Ok(address(&args[0])?.to_string().into())),
    Row(".family(IP) -> int", UNIT,
        |args| Ok(Val::Int(if address(&args[0])?.is_ipv4() { 4 } else { 6 }))),
    Row(".isUnspecified(IP) -> bool", UNIT, |args| test(args, |ip| ip.is_unspecified())),
    Row(".isLoopback(IP) -> bool", UNIT, |args| test(args, |ip| ip.is_loopback())),
    Row(".isLinkLocalMulticast(IP) -> bool", UNIT, |args| test(args, is_link_local_multicast)),
    Row(".isLinkLocalUnicast(IP) -> bool", UNIT, |args| test(args, is_link_local_unicast)),
    Row(".isGlobalUnicast(IP) -> bool", UNIT, |args| test(args, is_global_unicast)),
    Row("cidr(string) -> CIDR", PASS, |args| network(&args[0]).map(Val::opaque)),
    Row("isCIDR(string) -> bool", PASS, |args| succeeds(network(&args[0]))),
    Row("string(CIDR) -> string", UNIT, |args| Ok(network(&args[0])?.to_string().into())),
    Row(".containsIP(CIDR, T) -> bool for IP string", Fixed(9),
        |args| Ok(network(&args[0])?.contains(&address(&args[1])?).into())),
    Row(".containsCIDR(CIDR, T) -> bool for CIDR string", Fixed(12),
        |args| Ok(network(&args[0])?.contains(&network(&args[1])?).into())),
    Row(".ip(CIDR) -> IP", UNIT, |args| Ok(Val::opaque(network(&args[0])?.addr()))),
    Row(".masked(CIDR) -> CIDR", UNIT, |args| Ok(Val::opaque(network(&args[0])?.trunc()))),
    Row(".prefixLength(CIDR) -> int", UNIT,
        |args| Ok(Val::Int(network(&args[0])?.prefix_len().into()))),
];

impl Opaque for IpAddr {
    fn type_name(&self) -> &'static str {
        "IP"
    }

    fn equals(&self, other: &Val) -> Answer<bool> {
        Ok(self == other.downcast::<Self>()?)
    }
}

impl Opaque for IpNet {
    fn type_name(&self) -> &'static str {
        "CIDR"
    }

    fn equals(&self, other: &Val) -> Answer<bool> {
        Ok(self == other.downcast::<Self>()?)
    }
}

fn parse_address(text: &str) -> Option<IpAddr> {
    let address: IpAddr = text.parse().ok()?;
    (address == address.to_canonical()).then_some(address)
}

fn parse_network(text: &str) -> Option<IpNet> {
    let (address, length) = text.split_once('/')?;
    let bits = length
        .parse::<u8>()
        .ok()
        .filter(|bits| bits.to_string() == length);
    IpNet::new(parse_address(address)?, bits?).ok()
}

/// Of an IP, or of a string that spells one.
fn address(value: &Val) -> Answer<IpAddr> {
    match value {
        Val::String(text) => parse_address(text).ok_or_else(|| error("IP address parse error")),
        other => other.downcast().copied(),
    }
}

fn network(value: &Val) -> Answer<IpNet> {
    match value {
        Val::String(text) => {
            parse_network(text).ok_or_else(|| error("network address parse error"))
        }
        other => other.downcast().copied(),
    }
}

fn test(args: &[Val], holds: fn(IpAddr) -> bool) -> Answer<Val> {
    Ok(holds(address(&args[0])?).into())
}

fn is_link_local_multicast(address: IpAddr) -> bool {
    match address {
        IpAddr::V4(address) => address.octets().starts_with(&[224, 0, 0]),
        IpAddr::V6(address) => address.segments()[0] & 0xff0f == 0xff02,
    }
}

fn is_link_local_unicast(address: IpAddr) -> bool {
    match address {
        IpAddr::V4(address) => address.is_link_local(),
        IpAddr::V6(address) => address.is_unicast_link_local(),
    }
}

fn is_global_unicast(address: IpAddr) -> bool {
    let is_broadcast = matches!(address, IpAddr::V4(address) if address.is_broadcast());
    let is_local = address.is_loopback() || is_link_local_unicast(address);
    !(is_broadcast || is_local || address.is_unspecified() || address.is_multicast())
}
