//! Pools as possible nodes. A pool fixes some labels and leaves others to its provider.

use super::node::with_beta_labels;
use super::{Node, Resources, Taint};
use crate::model::value::with_field;
use crate::model::{Fields, Requirement, Value};

/// The last stands for a pool in the configuration.
pub const POOL_KINDS: [&str; 3] = [
    "MachineSet.machine.openshift.io",
    "NodePool.karpenter.sh",
    "Pool.moorline",
];

/// The kubelet and the provider set these, so a pool's manifest need not mention them.
const PROVIDED: [&str; 5] = [
    "kubernetes.io/",
    "beta.kubernetes.io/",
    "node.kubernetes.io/",
    "failure-domain.beta.kubernetes.io/",
    "topology.",
];
const BY_OPENSHIFT: &[&str] = &["node.openshift.io/"];
const BY_KARPENTER: &[&str] = &[
    "karpenter.sh/",
    "karpenter.k8s.aws/",
    "karpenter.azure.com/",
    "eks.amazonaws.com/instance-",
    "eks.amazonaws.com/compute-type",
];

/// No label has this value, so it stands for all those that nobody lists.
const STRANGER: &str = "?";

/// The labels that a pool does not fix.
#[derive(Clone, Debug, Default)]
pub struct OpenLabels {
    requirements: Vec<Requirement>,
    /// How the keys start that this kind of pool adds to those of every provider.
    provided: &'static [&'static str],
}

impl OpenLabels {
    pub fn may_satisfy(&self, key: &str, wanted: &[&Requirement]) -> bool {
        let own = || self.requirements.iter().filter(|own| own.key == key);
        let all = || own().chain(wanted.iter().copied());
        let fits = |label: Option<&str>| all().all(|requirement| requirement.accepts(label));
        // A pod that is pinned to a host gains nothing from a new one.
        if key == "kubernetes.io/hostname" {
            return fits(Some(STRANGER));
        }
        if own().next().is_none()
            && !PROVIDED
                .iter()
                .chain(self.provided)
                .any(|start| key.starts_with(start))
        {
            return fits(None);
        }
        // If any value meets them all, one of these does: a listed value, a neighbour of a bound, or a stranger.
        let listed = || all().flat_map(|requirement| &requirement.values);
        let numbers = listed().filter_map(|value| value.parse::<i64>().ok());
        let near = numbers
            .flat_map(|n| [n.saturating_sub(1), n.saturating_add(1)])
            .map(|n| n.to_string());
        fits(None)
            || fits(Some(STRANGER))
            || listed()
                .cloned()
                .chain(near)
                .any(|value| fits(Some(&value)))
    }
}

pub fn read(object: &Value) -> Node {
    let (kind, name) = (
        object.field("kind").str(),
        object.at(&["metadata", "name"]).spelling(),
    );
    let template = object.at(&["spec", "template"]);
    let spec = template.field("spec");
    let mut open = OpenLabels::default();
    let mut implied: Vec<(String, &str)> = Vec::new();
    let mut os = "linux";
    let (labels, taints) = match kind {
        "MachineSet" => {
            open.provided = BY_OPENSHIFT;
            let machine_labels = template.at(&["metadata", "labels"]);
            // Every machine of a set joins as a worker, whatever role it is given beside that.
            implied.push(("node-role.kubernetes.io/worker".into(), ""));
            if is_spot(spec.at(&["providerSpec", "value"])) {
                implied.push(("machine.openshift.io/interruptible-instance".into(), ""));
            }
            if machine_labels.field("machine.openshift.io/os-id").str() == "Windows" {
                os = "windows";
            }
            (spec.at(&["metadata", "labels"]), spec.field("taints"))
        }
        // Startup taints are left out: they are gone before ordinary pods arrive.
        "NodePool" => {
            open.provided = BY_KARPENTER;
            open.requirements.extend(
                spec.field("requirements")
                    .items()
                    .iter()
                    .map(Requirement::from_value),
            );
            implied.push(("karpenter.sh/nodepool".into(), &name));
            (template.at(&["metadata", "labels"]), spec.field("taints"))
        }
        _ => (object.field("labels"), object.field("taints")),
    };
    implied.push(("kubernetes.io/os".into(), os));
    let mut labels = labels.clone();
    for (key, value) in implied {
        if labels.field(&key).is_absent() && !open.requirements.iter().any(|own| own.key == key) {
            labels = with_field(&labels, &[&key], value.into());
        }
    }
    let size = Some(object.field("allocatable")).filter(|size| size.entries().next().is_some());
    Node {
        name: format!("{kind}/{name}"),
        labels: with_beta_labels(labels),
        taints: taints.items().iter().map(Taint::from_value).collect(),
        cordoned: false,
        allocatable: size.map(Resources::from_value),
        open_labels: Some(open),
    }
}

fn is_spot(provider: &Value) -> bool {
    provider.field("spotMarketOptions").is_object()
        || provider.field("spotVMOptions").is_object()
        || provider.field("preemptible").is_true()
        || ["provisioningModel", "marketType"]
            .iter()
            .any(|key| provider.field(key).str() == "Spot")
}
