//! Pools as possible nodes. A pool fixes some labels and leaves others to its provider.

use super::{Node, Resources, Taint};
use crate::model::value::with_field;
use crate::model::{Fields, Operator, Requirement, Value};

/// The last stands for a pool in the configuration.
pub const POOL_KINDS: [&str; 3] = ["MachineSet.machine.openshift.io", "NodePool.karpenter.sh", "Pool.moorline"];

/// The kubelet and the provider set these, so a pool's manifest need not mention them.
const PROVIDED: [&str; 9] = [
    "kubernetes.io/",
    "beta.kubernetes.io/",
    "node.kubernetes.io/",
    "failure-domain.beta.kubernetes.io/",
    "topology.",
    "node.openshift.io/",
    "karpenter.sh/",
    "karpenter.k8s.aws/",
    "karpenter.azure.com/",
];

/// The labels that a pool does not fix, within its own requirements.
#[derive(Clone, Debug, Default)]
pub struct OpenLabels(Vec<Requirement>);

impl OpenLabels {
    pub fn may_satisfy(&self, wanted: &Requirement) -> bool {
        let own: Vec<_> = self.0.iter().filter(|own| own.key == wanted.key).collect();
        if !self.may_have(&wanted.key) {
            return wanted.accepts(None);
        }
        // If any value meets them all, one of these does: a listed value, a neighbour of a bound, or a stranger.
        let listed = own.iter().chain([&wanted]).flat_map(|requirement| &requirement.values);
        let near =
            |value: &String| value.parse::<i64>().into_iter().flat_map(|n| [n.saturating_sub(1), n.saturating_add(1)]);
        let mut candidates =
            listed.clone().cloned().chain(listed.flat_map(near).map(|n| n.to_string())).chain(["?".to_owned()]);
        let fits = |label: Option<&str>| wanted.accepts(label) && own.iter().all(|own| own.accepts(label));
        fits(None) || candidates.any(|value| fits(Some(&value)))
    }

    fn may_have(&self, key: &str) -> bool {
        PROVIDED.iter().any(|prefix| key.starts_with(prefix))
            || self.0.iter().any(|own| own.key == key && own.operator != Operator::DoesNotExist)
    }
}

pub fn read(object: &Value) -> Node {
    let (kind, name) = (object.field("kind").str(), object.at(&["metadata", "name"]).spelling());
    let template = object.at(&["spec", "template"]);
    let spec = template.field("spec");
    let mut open = OpenLabels::default();
    let mut implied: Vec<(String, &str)> = Vec::new();
    let mut os = "linux";
    let (labels, taints) = match kind {
        "MachineSet" => {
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
            open.0.extend(spec.field("requirements").items().iter().map(Requirement::from_value));
            implied.push(("karpenter.sh/nodepool".into(), &name));
            (template.at(&["metadata", "labels"]), spec.field("taints"))
        }
        _ => (object.field("labels"), object.field("taints")),
    };
    implied.push(("kubernetes.io/os".into(), os));
    let mut labels = labels.clone();
    for (key, value) in implied {
        if labels.field(&key).is_absent() && !open.0.iter().any(|own| own.key == key) {
            labels = with_field(&labels, &[&key], value.into());
        }
    }
    let size = Some(object.field("allocatable")).filter(|size| size.entries().next().is_some());
    Node {
        name: format!("{kind}/{name}"),
        labels,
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
        || ["provisioningModel", "marketType"].iter().any(|key| provider.field(key).str() == "Spot")
}
