//! Random networks that lie close together, so that they touch and overlap.

use fastrand::Rng;

use super::oracle::{Calls, assert_same_results, call_count, quoted, random, word};

const UNUSUAL: &str = "0.0.0.0/0 ::/0 128.0.0.0/1 255.255.255.255/32 ::1 ::ffff:10.0.0.1 \
    10.0.0.0/08 fc00::/7 fd00::/8 fe80::1%a/64 10.0.0.0/+8";
/// IPv6 networks that start with a zero byte. When OPA merges those, it may crash or lose them.
const LOWEST: &str = "::ffff:10.0.0.0/104 ::ffff:0:0/96 ::/80 ::fffe:0:0/96 ::1.2.3.4/127";

fn network(random: &mut Rng) -> String {
    let start = word(
        "10.0.0 10.0.0 10.0.0 10.0.1 11.0.0 172.16.0 192.168.0",
        random,
    );
    let last = random.u8(..32);
    quoted(&match random.u8(..16) {
        0 => word(UNUSUAL, random),
        1 | 2 => format!("{start}.{last}"),
        3..6 => format!("2001:db8::{last:x}/{}", random.u8(123..=128)),
        6 => format!("{start}.{last}/{}", word("8 16 23 24", random)),
        _ => format!("{start}.{last}/{}", random.u8(27..=32)),
    })
}

fn list(random: &mut Rng) -> String {
    let members: Vec<_> = (0..random.u8(..7)).map(|_| network(random)).collect();
    format!("[{}]", members.join(", "))
}

fn pair(random: &mut Rng) -> String {
    let mut both = [network(random), network(random)];
    if random.u8(..8) == 0 {
        both[random.usize(..2)] = quoted(&word(LOWEST, random));
    }
    both.join(", ")
}

#[test]
fn random_networks() {
    let random = &mut random();
    let count = call_count() / 3;
    assert_same_results(&[
        Calls::of("net.cidr_merge", 1, (0..count).map(|_| list(random))),
        Calls::of("net.cidr_contains", 2, (0..count).map(|_| pair(random))),
        Calls::of("net.cidr_intersects", 2, (0..count).map(|_| pair(random))),
    ]);
}
