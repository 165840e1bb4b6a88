//! `net.cidr_*`.

use std::collections::BTreeMap;
use std::net::IpAddr;

use ipnet::{IpAddrRange, IpNet, Ipv4AddrRange, Ipv6AddrRange};

use super::collections::entries;
use super::{Answer, OrUndefined, room_for_items, size};
use crate::model::value::{Set, array, set};
use crate::model::{Fields, Value};

fn network(value: &Value) -> Answer<IpNet> {
    let (address, length) = value
        .str()
        .split_once('/')
        .filter(|(_, length)| !length.starts_with('+'))
        .defined()?;
    Ok(
        IpNet::new(address.parse().defined()?, length.parse().defined()?)
            .defined()?
            .trunc(),
    )
}

fn network_or_address(value: &Value) -> Answer<IpNet> {
    value
        .str()
        .parse::<IpAddr>()
        .map(|address| address.to_canonical().into())
        .or_else(|_| network(value))
}

pub fn is_valid(args: &[Value]) -> Answer {
    Ok(network(&args[0]).is_ok().into())
}

pub fn contains(args: &[Value]) -> Answer {
    Ok(network(&args[0])?
        .contains(&network_or_address(&args[1])?)
        .into())
}

pub fn intersects(args: &[Value]) -> Answer {
    let (left, right) = (network(&args[0])?, network(&args[1])?);
    Ok((left.contains(&right) || right.contains(&left)).into())
}

/// Each member is an address, or an array that starts with one.
pub fn contains_matches(args: &[Value]) -> Answer {
    let [networks, candidates] = [&args[0], &args[1]].map(|arg| match arg {
        Value::String(_) => vec![(arg.clone(), arg)],
        _ => entries(arg)
            .into_iter()
            .map(|(key, member)| (key, member.items().first().unwrap_or(member)))
            .collect(),
    });
    room_for_items(size(&args[0]) * size(&args[1]) / 16)?;
    let mut pairs = Set::new();
    for (outer_key, outer) in &networks {
        for (inner_key, inner) in &candidates {
            if network(outer)?.contains(&network_or_address(inner)?) {
                pairs.insert(array([outer_key.clone(), inner_key.clone()]));
                room_for_items(pairs.len())?;
            }
        }
    }
    Ok(pairs.into_value())
}

pub fn expand(args: &[Value]) -> Answer {
    let network = network(&args[0])?;
    room_for_items(1 << (network.max_prefix_len() - network.prefix_len()).min(31))?;
    let addresses: IpAddrRange = match network {
        IpNet::V4(network) => Ipv4AddrRange::new(network.network(), network.broadcast()).into(),
        IpNet::V6(network) => Ipv6AddrRange::new(network.network(), network.broadcast()).into(),
    };
    Ok(set(addresses.map(|address| address.to_string())))
}

pub fn merge(args: &[Value]) -> Answer {
    let networks = args[0]
        .members()
        .map(|member| match member.str().parse::<IpAddr>() {
            // A bare address stands for its class's network, and keeps its host part unless it is merged.
            Ok(address @ IpAddr::V4(first)) => {
                IpNet::new(address, [8, 8, 16, 24][usize::from(first.octets()[0] >> 6)]).defined()
            }
            _ => network(member),
        });
    let given: BTreeMap<_, _> = networks
        .map(|next| next.map(|next| (next.trunc(), next)))
        .collect::<Answer<_>>()?;
    let merged = IpNet::aggregate(&given.keys().copied().collect());
    Ok(set(merged.iter().map(|network| {
        given.get(network).unwrap_or(network).to_string()
    })))
}
