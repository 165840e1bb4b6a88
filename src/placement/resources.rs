//! What a pod requests once the API server and LimitRanges have filled in their defaults.

use std::collections::BTreeMap;

use crate::model::value::{array, object};
use crate::model::{Fields, Quantity, Value};

/// Amounts by the name of their resource, as in Kubernetes' `ResourceList`.
#[derive(Clone, Debug, Default, PartialEq, Eq, Hash)]
pub struct Resources(pub BTreeMap<String, Quantity>);

impl Resources {
    /// Leaves out each amount that is not a quantity, which the rule `invalid-placement` reports.
    pub fn from_value(list: &Value) -> Self {
        let mut resources = BTreeMap::new();
        for (name, amount) in list.entries() {
            if let Some(amount) = Quantity::from_value(amount) {
                resources.insert(name.to_owned(), amount);
            }
        }
        Self(resources)
    }

    /// Reads a list only if it has entries. An empty `allocatable` says nothing of a node's size.
    pub(super) fn if_listed(list: &Value) -> Option<Self> {
        let has_entries = list.entries().next().is_some();
        has_entries.then(|| Self::from_value(list))
    }

    /// The amounts as an object for policies.
    pub fn to_value(&self) -> Value {
        let amounts = self.0.iter();
        object(amounts.map(|(name, amount)| (name.as_str(), amount.to_value())))
    }

    /// The amount of a resource, which is zero if it is not listed.
    pub fn get(&self, name: &str) -> Quantity {
        self.0.get(name).copied().unwrap_or_default()
    }

    fn is_empty(&self) -> bool {
        self.0.is_empty()
    }

    fn has_cpu_or_memory(&self) -> bool {
        self.get("cpu") > Quantity::ZERO || self.get("memory") > Quantity::ZERO
    }

    /// Takes in the amounts of `other`. `combine` decides for a resource that both have.
    fn merge(&mut self, other: &Self, combine: impl Fn(Quantity, Quantity) -> Quantity) {
        for (name, amount) in &other.0 {
            if let Some(own) = self.0.get_mut(name) {
                *own = combine(*own, *amount);
            } else {
                self.0.insert(name.clone(), *amount);
            }
        }
    }

    fn add(&mut self, other: &Self) {
        self.merge(other, |own, other| own + other);
    }

    fn raise_to(&mut self, other: &Self) {
        self.merge(other, Quantity::max);
    }

    fn default_to(&mut self, defaults: &Self) {
        self.merge(defaults, |own, _| own);
    }
}

/// The `resources` field of a container or a pod.
#[derive(Default)]
struct ResourceRequirements {
    requests: Resources,
    limits: Resources,
}

impl ResourceRequirements {
    fn declared_by(container_or_pod: &Value) -> Self {
        let resources = container_or_pod.field("resources");
        Self {
            requests: Resources::from_value(resources.field("requests")),
            limits: Resources::from_value(resources.field("limits")),
        }
    }
}

/// One container's requests and limits, with defaults filled in.
#[derive(Clone, Debug, PartialEq)]
pub struct ContainerResources {
    pub name: String,
    pub requests: Resources,
    pub limits: Resources,
    kind: ContainerKind,
}

#[derive(Clone, Copy, Debug, PartialEq)]
enum ContainerKind {
    Init,
    /// An init container with `restartPolicy: Always`, which keeps running.
    Sidecar,
    Regular,
}

impl ContainerResources {
    /// The API server defaults a container's requests to its limits.
    fn new(container: &Value, kind: ContainerKind) -> Self {
        let mut declared = ResourceRequirements::declared_by(container);
        declared.requests.default_to(&declared.limits);
        Self {
            name: container.field("name").spelling(),
            requests: declared.requests,
            limits: declared.limits,
            kind,
        }
    }

    fn to_value(&self) -> Value {
        object([
            ("name", self.name.as_str().into()),
            ("requests", self.requests.to_value()),
            ("limits", self.limits.to_value()),
        ])
    }
}

/// A pod's effective requests and limits, as the scheduler and quotas count them.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct PodResources {
    pub requests: Resources,
    pub limits: Resources,
    /// The init containers, and then the regular ones.
    pub containers: Vec<ContainerResources>,
    /// The pod has `spec.resources`, which lifts a quota's demand that each container has its own.
    pub pod_level: bool,
}

impl PodResources {
    /// Applies defaults to a pod spec in the order that the API server does, then adds `overhead`.
    pub fn of(pod: &Value, limit_ranges: &[Value], overhead: &Resources) -> Self {
        let mut resources = Self::before_admission(pod);
        resources.apply_limit_ranges(limit_ranges);
        resources.default_to_containers();
        resources.add_overhead(overhead);
        resources
    }

    /// What a stored Pod has in `spec.resources.requests`.
    pub fn pod_level_requests(pod: &Value) -> Resources {
        Self::before_admission(pod).requests
    }

    fn before_admission(pod: &Value) -> Self {
        let ResourceRequirements { requests, limits } = ResourceRequirements::declared_by(pod);
        let mut resources = Self {
            pod_level: !requests.is_empty() || !limits.is_empty(),
            requests,
            limits,
            containers: containers_of(pod),
        };
        resources.default_pod_level_requests();
        resources
    }

    /// Whether a pod spec, as it is written, requests no resource at all.
    pub fn requests_nothing(pod: &Value) -> bool {
        Self::of(pod, &[], &Resources::default())
            .requests
            .is_empty()
    }

    /// A pod with limits of its own requests the CPU and memory that its containers do, or else
    /// its limits. This happens before any LimitRange is applied.
    fn default_pod_level_requests(&mut self) {
        if self.limits.is_empty() {
            return;
        }
        let mut written = peak(&self.containers, |container| &container.requests);
        written
            .0
            .retain(|name, _| name == "cpu" || name == "memory");
        self.requests.default_to(&written);
        self.requests.default_to(&self.limits);
    }

    fn apply_limit_ranges(&mut self, limit_ranges: &[Value]) {
        let defaults = container_defaults(limit_ranges);
        for container in &mut self.containers {
            container.requests.default_to(&defaults.requests);
            container.limits.default_to(&defaults.limits);
        }
    }

    /// Each resource that is not set for the whole pod is the most that its containers use at once.
    fn default_to_containers(&mut self) {
        let requests = peak(&self.containers, |container| &container.requests);
        let limits = peak(&self.containers, |container| &container.limits);
        self.requests.default_to(&requests);
        self.limits.default_to(&limits);
    }

    fn add_overhead(&mut self, overhead: &Resources) {
        self.requests.add(overhead);
        // Overhead adds only to the limits that exist, because the others are unbounded.
        for (name, limit) in &mut self.limits.0 {
            *limit = *limit + overhead.get(name);
        }
    }

    /// Whether the pod's QoS class is BestEffort.
    pub(super) fn is_best_effort(&self) -> bool {
        let any_container_asks = self.containers.iter().any(|container| {
            container.requests.has_cpu_or_memory() || container.limits.has_cpu_or_memory()
        });
        !self.pod_level && !any_container_asks
    }

    /// The resources as an object for policies.
    pub fn to_value(&self) -> Value {
        let containers = self.containers.iter().map(ContainerResources::to_value);
        object([
            ("requests", self.requests.to_value()),
            ("limits", self.limits.to_value()),
            ("containers", array(containers)),
            ("pod_level", self.pod_level.into()),
            ("best_effort", self.is_best_effort().into()),
        ])
    }
}

fn containers_of(pod: &Value) -> Vec<ContainerResources> {
    let mut containers = Vec::new();
    for container in pod.field("initContainers").items() {
        let kind = match container.field("restartPolicy").str() {
            "Always" => ContainerKind::Sidecar,
            _ => ContainerKind::Init,
        };
        containers.push(ContainerResources::new(container, kind));
    }
    for container in pod.field("containers").items() {
        containers.push(ContainerResources::new(container, ContainerKind::Regular));
    }
    containers
}

/// The most that is in use at once. An init container runs beside the sidecars listed before it.
fn peak(
    containers: &[ContainerResources],
    amounts: impl Fn(&ContainerResources) -> &Resources,
) -> Resources {
    let mut running = Resources::default();
    let mut init_peak = Resources::default();
    for container in containers {
        if container.kind == ContainerKind::Init {
            let mut during = running.clone();
            during.add(amounts(container));
            init_peak.raise_to(&during);
        } else {
            running.add(amounts(container));
        }
    }
    running.raise_to(&init_peak);
    running
}

/// The requests and limits that LimitRanges give a container which sets none. Across several, the
/// first LimitRange wins.
fn container_defaults(limit_ranges: &[Value]) -> ResourceRequirements {
    let mut defaults = ResourceRequirements::default();
    for range in limit_ranges {
        for list in container_default_lists(range, "limits") {
            defaults.limits.default_to(&Resources::from_value(list));
        }
        for list in container_default_lists(range, "requests") {
            defaults.requests.default_to(&Resources::from_value(list));
        }
    }
    defaults
}

/// The lists of a LimitRange that fill a container's `limits` or `requests`. The first list that
/// has a resource wins, so the LimitRange's last item comes first.
///
/// The API server fills in a LimitRange too: `max` stands in for both defaults, and `min` for the
/// default request.
pub fn container_default_lists<'a>(
    range: &'a Value,
    side: &str,
) -> impl Iterator<Item = &'a Value> + use<'a> {
    let keys: &[&str] = match side {
        "limits" => &["default", "max"],
        _ => &["defaultRequest", "default", "max", "min"],
    };
    let items = range.at(&["spec", "limits"]).items().iter().rev();
    items
        .filter(|item| item.field("type").str() == "Container")
        .flat_map(move |item| keys.iter().map(|key| item.field(key)))
}
