//! The labels that a pool does not fix. Each new node gets a value from the kubelet or the
//! provider, so the question is whether some value would suit a pod.

use crate::model::Requirement;

/// The kubelet and every provider set labels with these prefixes, so a pool need not mention them.
const WELL_KNOWN_PREFIXES: [&str; 5] = [
    "kubernetes.io/",
    "beta.kubernetes.io/",
    "node.kubernetes.io/",
    "failure-domain.beta.kubernetes.io/",
    "topology.",
];

/// No label can have this value, so it stands for every value that no requirement lists.
const UNLISTED_VALUE: &str = "?";

/// Which labels a pool's nodes may have beyond the fixed ones, and with which values.
#[derive(Clone, Debug, Default, PartialEq)]
pub(super) struct OpenLabels {
    /// What the pool itself requires of its nodes' labels.
    pub requirements: Vec<Requirement>,
    /// The prefixes of the labels that this kind of pool sets, beside the well-known ones.
    pub provider_prefixes: &'static [&'static str],
}

impl OpenLabels {
    /// Whether the pool has a requirement of its own on this label.
    pub fn constrains(&self, key: &str) -> bool {
        self.requirements.iter().any(|own| own.key == key)
    }

    /// Whether some node of the pool could meet all the `wanted` requirements on one label.
    pub fn may_satisfy(&self, key: &str, wanted: &[&Requirement]) -> bool {
        let own = self.requirements.iter().filter(|own| own.key == key);
        let requirements = own.chain(wanted.iter().copied());
        // A pod that is pinned to a host gains nothing from a new host.
        if key == "kubernetes.io/hostname" {
            return all_accept(requirements, Some(UNLISTED_VALUE));
        }
        if !self.constrains(key) && !self.is_set_by_provider(key) {
            return all_accept(requirements, None);
        }
        is_satisfiable(requirements)
    }

    fn is_set_by_provider(&self, key: &str) -> bool {
        WELL_KNOWN_PREFIXES
            .iter()
            .chain(self.provider_prefixes)
            .any(|prefix| key.starts_with(prefix))
    }
}

/// Whether any state of a label meets all the requirements. It is enough to try no label, an
/// unlisted value, each listed value, and the neighbours of each number for `Gt` and `Lt`.
fn is_satisfiable<'a>(requirements: impl Iterator<Item = &'a Requirement> + Clone) -> bool {
    if all_accept(requirements.clone(), None)
        || all_accept(requirements.clone(), Some(UNLISTED_VALUE))
    {
        return true;
    }
    let listed = requirements.clone().flat_map(|one| &one.values);
    let neighbours = listed
        .clone()
        .filter_map(|value| value.parse::<i64>().ok())
        .flat_map(|number| [number.saturating_sub(1), number.saturating_add(1)])
        .map(|number| number.to_string());
    let mut candidates = listed.cloned().chain(neighbours);
    candidates.any(|value| all_accept(requirements.clone(), Some(&value)))
}

fn all_accept<'a>(
    mut requirements: impl Iterator<Item = &'a Requirement>,
    label: Option<&str>,
) -> bool {
    requirements.all(|requirement| requirement.accepts(label))
}
