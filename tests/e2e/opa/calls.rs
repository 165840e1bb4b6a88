//! Calls of each builtin, with arguments mostly of the kind that it wants, and sometimes of any.

use std::collections::BTreeMap;

use fastrand::Rng;

use super::oracle::{Calls, assert_same_results, call_count, quoted, random};

const TABLE: &str = include_str!("../../../testdata/opa/calls.txt");

struct Pool<'a> {
    /// The members are strings, of which several are joined.
    is_joined: bool,
    members: Vec<&'a str>,
}

impl Pool<'_> {
    fn draw(&self, random: &mut Rng) -> String {
        if !self.is_joined {
            return random.choice(&self.members).unwrap().to_string();
        }
        let mut text = String::new();
        for _ in 0..random.choice([0, 1, 2, 2, 3, 3, 4, 5]).unwrap() {
            let piece = random.choice(&self.members).unwrap();
            text += &serde_json::from_str::<String>(piece).unwrap();
        }
        quoted(&text)
    }
}

fn arguments(names: &[&str], pools: &BTreeMap<&str, Pool>, random: &mut Rng) -> String {
    let each = names.iter().map(|name| {
        // OPA caches a template without its delimiters, and among the regular expressions.
        let is_replaced = random.u8(..16) == 0 && !names.contains(&"template");
        let name = if is_replaced { "any" } else { name };
        pools[name].draw(random)
    });
    each.collect::<Vec<_>>().join(", ")
}

#[test]
fn random_calls_of_builtins() {
    let mut random = random();
    let table = TABLE.replace("\n  ", " ");
    let mut pools = BTreeMap::new();
    let mut all = Vec::new();
    for (head, rest) in table.lines().filter_map(|line| line.split_once(": ")) {
        match head.split_once(' ').unwrap() {
            ("#", _) => {}
            ("call", builtins) => {
                let names: Vec<_> = rest.split(' ').collect();
                for builtin in builtins.split(' ') {
                    let count = call_count() / 30;
                    let lists = (0..count).map(|_| arguments(&names, &pools, &mut random));
                    all.push(Calls::of(builtin, names.len(), lists));
                }
            }
            (kind, name) => {
                let is_joined = kind == "pieces";
                let members = rest.split(" ; ").collect();
                pools.insert(name, Pool { is_joined, members });
            }
        }
    }
    assert_same_results(&all);
}
