//! `net.cidr_*`. As in Go, an IPv4 address in IPv6's notation is an IPv4 address.

use std::net::{IpAddr, Ipv4Addr, Ipv6Addr};

use ipnet::{IpAddrRange, IpNet, Ipv4AddrRange, Ipv6AddrRange, Ipv6Subnets};

use super::answer::{Answer, OrUndefined, Stop, fatal, require};
use super::bounds::{measured, room_for_items};
use super::objects::entries;
use super::sets::insert;
use crate::model::value::{Set, array};
use crate::model::{Fields, Value};
use crate::rego::budget;

/// The bits that come before an IPv4 address in IPv6's notation.
const MAPPED_PREFIX: u8 = 96;

fn network_as_written(text: &str) -> Answer<IpNet> {
    let (address, length) = text.split_once('/').defined()?;
    require(!length.starts_with('+'))?;
    let network = IpNet::new(address.parse().defined()?, length.parse().defined()?);
    Ok(network.defined()?.trunc())
}

fn canonical(network: IpNet) -> IpNet {
    let address = network.addr().to_canonical();
    if address == network.addr() {
        return network;
    }
    IpNet::new_assert(address, network.prefix_len() - MAPPED_PREFIX)
}

fn network(value: &Value) -> Answer<IpNet> {
    network_as_written(measured(value)?.str()).map(canonical)
}

fn network_or_address(value: &Value) -> Answer<IpNet> {
    match value.str().parse::<IpAddr>() {
        Ok(address) => Ok(address.to_canonical().into()),
        Err(_) => network(value),
    }
}

fn covers(outer: &Value, inner: &Value) -> Answer<bool> {
    let outer = network(outer)?;
    let inner = network_or_address(inner)?;
    Ok(outer.contains(&inner.network()) && outer.contains(&inner.broadcast().to_canonical()))
}

pub fn is_valid(args: &[Value]) -> Answer {
    Ok(network_as_written(args[0].str()).is_ok().into())
}

pub fn contains(args: &[Value]) -> Answer {
    Ok(covers(&args[0], &args[1])?.into())
}

pub fn intersects(args: &[Value]) -> Answer {
    let left = network(&args[0])?;
    let right = network(&args[1])?;
    Ok((left.contains(&right) || right.contains(&left)).into())
}

pub fn contains_matches(args: &[Value]) -> Answer {
    let candidates = keyed_addresses(&args[1]);
    let mut pairs = Set::new();
    for (outer_key, outer) in keyed_addresses(&args[0]) {
        require(outer.text().is_some())?;
        for (inner_key, inner) in &candidates {
            if covers(outer, inner)? {
                insert(&mut pairs, &array([outer_key.clone(), inner_key.clone()]))?;
            }
        }
    }
    Ok(pairs.into_value())
}

/// Each member is an address, or an array that starts with one. A string is its own key.
fn keyed_addresses(operand: &Value) -> Vec<(Value, &Value)> {
    if operand.text().is_some() {
        return vec![(operand.clone(), operand)];
    }
    let each = entries(operand).into_iter();
    each.map(|(key, member)| (key, member.items().first().unwrap_or(member)))
        .collect()
}

pub fn expand(args: &[Value]) -> Answer {
    let network = network(&args[0])?;
    room_for_items(1 << (network.max_prefix_len() - network.prefix_len()).min(31))?;
    let addresses: IpAddrRange = match network {
        IpNet::V4(network) => Ipv4AddrRange::new(network.network(), network.broadcast()).into(),
        IpNet::V6(network) => Ipv6AddrRange::new(network.network(), network.broadcast()).into(),
    };
    let mut all = Set::new();
    for address in addresses {
        insert(&mut all, &address.to_string().into())?;
    }
    Ok(all.into_value())
}

/// Consecutive addresses. OPA merges both families in IPv6's space, so `::/0` takes in IPv4 too.
struct Block {
    first: u128,
    last: u128,
    /// The network, as long as nothing has been merged with it.
    given: Option<IpNet>,
}

impl Block {
    fn parse(member: &Value) -> Answer<Self> {
        let text = measured(member)?.str();
        let network = match text.parse().map(|own: IpAddr| own.to_canonical()) {
            Ok(IpAddr::V4(address)) => IpNet::new_assert(address.into(), class_prefix(address)),
            Ok(IpAddr::V6(_)) => return Err(Stop::Undefined),
            Err(_) => match network_as_written(text)? {
                mapped if canonical(mapped) != mapped => {
                    return Err(fatal("an IPv4 network in IPv6's notation cannot be merged"));
                }
                network => network,
            },
        };
        Ok(Self {
            first: position(network.network()),
            last: position(network.broadcast()),
            given: Some(network),
        })
    }

    fn networks(&self) -> Vec<IpNet> {
        if let Some(network) = self.given {
            return vec![network];
        }
        let subnets = Ipv6Subnets::new(self.first.into(), self.last.into(), 0);
        subnets.map(|subnet| canonical(subnet.into())).collect()
    }
}

/// A bare address stands for the network of its class, and keeps its host part unless it is merged.
fn class_prefix(address: Ipv4Addr) -> u8 {
    match address.octets()[0] {
        0..128 => 8,
        128..192 => 16,
        _ => 24,
    }
}

fn position(address: IpAddr) -> u128 {
    Ipv6Addr::to_bits(match address {
        IpAddr::V4(address) => address.to_ipv6_mapped(),
        IpAddr::V6(address) => address,
    })
}

pub fn merge(args: &[Value]) -> Answer {
    let members = measured(&args[0])?.members();
    let mut blocks: Vec<_> = members.map(Block::parse).collect::<Answer<_>>()?;
    blocks.sort_by_key(|block| block.first);
    blocks.dedup_by(|next, earlier| {
        // No address counts as the one before 0.0.0.0.
        let gap = u128::from(next.first != position(Ipv4Addr::UNSPECIFIED.into()));
        let touches = next.first <= earlier.last.saturating_add(gap);
        if touches {
            earlier.last = earlier.last.max(next.last);
            earlier.given = None;
        }
        touches
    });
    budget::spend(blocks.len())?;
    let mut merged = Set::new();
    for network in blocks.iter().flat_map(Block::networks) {
        insert(&mut merged, &network.to_string().into())?;
    }
    Ok(merged.into_value())
}
