//! Reads what a pool says of the nodes that it will create. A pool fixes some labels and leaves
//! others to its provider.

use super::open_labels::OpenLabels;
use super::resources::Resources;
use super::taint::Taint;
use crate::model::value::with_field;
use crate::model::{Fields, Operator, Requirement, Value};

/// The kinds that describe a pool. `Pool.moorline` stands for a pool in the configuration.
pub const POOL_KINDS: [&str; 3] = [
    "MachineSet.machine.openshift.io",
    "NodePool.karpenter.sh",
    "Pool.moorline",
];

const OPENSHIFT_LABEL_PREFIXES: &[&str] = &["node.openshift.io/"];
const KARPENTER_LABEL_PREFIXES: &[&str] = &[
    "karpenter.sh/",
    "karpenter.k8s.aws/",
    "karpenter.azure.com/",
    "eks.amazonaws.com/instance-",
    "eks.amazonaws.com/compute-type",
];
const OS_LABEL: &str = "kubernetes.io/os";

/// What every node of a pool will have.
pub(super) struct PoolTemplate {
    /// The pool's kind and name, as in `NodePool/spot`.
    pub name: String,
    pub labels: Value,
    pub open_labels: OpenLabels,
    pub taints: Vec<Taint>,
    pub allocatable: Option<Resources>,
}

impl PoolTemplate {
    /// Reads an object of one of the [`POOL_KINDS`].
    pub fn from_object(object: &Value) -> Self {
        let mut pool = match object.field("kind").str() {
            "MachineSet" => Self::from_machine_set(object),
            "NodePool" => Self::from_karpenter_node_pool(object),
            _ => Self::new(object, object.field("labels"), object.field("taints")),
        };
        pool.default_label(OS_LABEL, "linux");
        pool
    }

    fn new(object: &Value, labels: &Value, taints: &Value) -> Self {
        let kind = object.field("kind").str();
        let name = object.at(&["metadata", "name"]).spelling();
        Self {
            name: format!("{kind}/{name}"),
            labels: labels.clone(),
            open_labels: OpenLabels::default(),
            taints: Taint::list(taints),
            allocatable: Resources::if_listed(object.field("allocatable")),
        }
    }

    fn from_machine_set(object: &Value) -> Self {
        let machine = object.at(&["spec", "template"]);
        let spec = machine.field("spec");
        let node_labels = spec.at(&["metadata", "labels"]);
        let mut pool = Self::new(object, node_labels, spec.field("taints"));
        pool.open_labels.provider_prefixes = OPENSHIFT_LABEL_PREFIXES;

        // Every machine of a set joins as a worker, whatever role it is given beside that.
        pool.default_label("node-role.kubernetes.io/worker", "");
        if is_spot(spec.at(&["providerSpec", "value"])) {
            pool.default_label("machine.openshift.io/interruptible-instance", "");
        }
        let os_id = machine.at(&["metadata", "labels", "machine.openshift.io/os-id"]);
        if os_id.str() == "Windows" {
            pool.default_label(OS_LABEL, "windows");
        }
        pool
    }

    /// Startup taints are left out, because they are gone before ordinary pods arrive.
    fn from_karpenter_node_pool(object: &Value) -> Self {
        let template = object.at(&["spec", "template"]);
        let spec = template.field("spec");
        let node_labels = template.at(&["metadata", "labels"]);
        let mut pool = Self::new(object, node_labels, spec.field("taints"));

        let requirements = spec.field("requirements").items();
        pool.open_labels = OpenLabels {
            requirements: requirements.iter().map(karpenter_requirement).collect(),
            provider_prefixes: KARPENTER_LABEL_PREFIXES,
        };
        let name = object.at(&["metadata", "name"]).spelling();
        pool.default_label("karpenter.sh/nodepool", &name);
        pool
    }

    /// Sets a label, unless the pool already fixes or constrains it.
    fn default_label(&mut self, key: &str, value: &str) {
        if self.labels.field(key).is_absent() && !self.open_labels.constrains(key) {
            self.labels = with_field(&self.labels, &[key], value.into());
        }
    }
}

/// Whether a MachineSet's provider spec asks AWS, Azure or GCP for interruptible machines.
fn is_spot(provider: &Value) -> bool {
    provider.field("spotMarketOptions").is_object()
        || provider.field("spotVMOptions").is_object()
        || provider.field("preemptible").is_true()
        || provider.field("provisioningModel").str() == "Spot"
        || provider.field("marketType").str() == "Spot"
}

/// Karpenter also has `Gte` and `Lte`, which on integers are `Gt` and `Lt` with the next bound.
fn karpenter_requirement(expression: &Value) -> Requirement {
    let mut requirement = Requirement::from_value(expression);
    let (operator, step) = match expression.field("operator").str() {
        "Gte" => (Operator::Gt, -1),
        "Lte" => (Operator::Lt, 1),
        _ => return requirement,
    };
    if let [bound] = &mut requirement.values[..]
        && let Ok(number) = bound.parse::<i64>()
    {
        *bound = number.saturating_add(step).to_string();
        requirement.operator = operator;
    }
    requirement
}
