//! The places in `data` that packages and rules take, as a tree.

use rustc_hash::FxHashMap;
use serde::{Deserialize, Serialize};

use super::ast::RuleId;

#[derive(Debug, Default, Serialize, Deserialize)]
pub struct Paths {
    pub rule: Option<RuleId>,
    /// It is an object even if it is empty: a package, or the `a.b` of a function `a.b.f`.
    pub is_object: bool,
    children: FxHashMap<String, Paths>,
}

impl Paths {
    pub fn entry(&mut self, path: &[String]) -> &mut Self {
        path.iter().fold(self, |node, key| {
            node.children.entry(key.clone()).or_default()
        })
    }

    pub fn get(&self, path: &[String]) -> Option<&Self> {
        path.iter()
            .try_fold(self, |node, key| node.children.get(key))
    }

    /// The rules at this path and above it, outermost first.
    pub fn along(&self, path: &[String]) -> impl Iterator<Item = RuleId> {
        let nodes = path.iter().scan(self, |node, key| {
            node.children.get(key).inspect(|child| *node = child)
        });
        nodes.filter_map(|node| node.rule)
    }

    /// Adds the rules that lead to the pattern or that it leads to, in the order of their paths.
    pub fn overlapping(&self, pattern: &[Option<String>], found: &mut Vec<RuleId>) {
        found.extend(self.rule);
        let rest = pattern.get(1..).unwrap_or_default();
        if let Some(Some(key)) = pattern.first() {
            if let Some(child) = self.children.get(key) {
                child.overlapping(rest, found);
            }
            return;
        }
        for (_, child) in self.children_in_order() {
            child.overlapping(rest, found);
        }
    }

    fn children_in_order(&self) -> Vec<(&String, &Self)> {
        let mut children = Vec::from_iter(&self.children);
        children.sort_unstable_by_key(|(key, _)| *key);
        children
    }

    /// From here to each object at or below.
    pub fn objects(&self) -> Vec<Vec<String>> {
        let mut objects = Vec::new();
        if self.is_object {
            objects.push(Vec::new());
        }
        for (key, child) in self.children_in_order() {
            for mut path in child.objects() {
                path.insert(0, key.clone());
                objects.push(path);
            }
        }
        objects
    }
}
