//! What a pod asks for once the API server and LimitRanges have filled in their defaults.

use std::collections::BTreeMap;

use crate::model::value::object;
use crate::model::{Fields, Quantity, Value};

#[derive(Clone, Debug, Default, PartialEq, Eq, Hash)]
pub struct Resources(pub BTreeMap<String, Quantity>);

impl Resources {
    /// Leaves out what is not a quantity; `invalid-placement` reports that.
    pub fn from_value(list: &Value) -> Self {
        Self(
            list.entries()
                .filter_map(|(name, amount)| Some((name.to_owned(), Quantity::from_value(amount)?)))
                .collect(),
        )
    }

    pub fn to_value(&self) -> Value {
        object(
            self.0
                .iter()
                .map(|(name, amount)| (name.as_str(), amount.to_value())),
        )
    }

    pub fn get(&self, name: &str) -> Quantity {
        self.0.get(name).copied().unwrap_or_default()
    }

    fn combine(&mut self, other: &Self, both: impl Fn(Quantity, Quantity) -> Quantity) {
        for (name, amount) in &other.0 {
            match self.0.get_mut(name) {
                Some(own) => *own = both(*own, *amount),
                None => drop(self.0.insert(name.clone(), *amount)),
            }
        }
    }

    fn add(&mut self, other: &Self) {
        self.combine(other, |own, other| own + other);
    }

    fn fill(&mut self, defaults: &Self) {
        self.combine(defaults, |own, _| own);
    }
}

#[derive(Clone, Debug, PartialEq)]
pub struct ContainerResources {
    pub name: String,
    pub requests: Resources,
    pub limits: Resources,
    role: Role,
}

#[derive(Clone, Copy, Debug, PartialEq)]
enum Role {
    Init,
    Sidecar,
    Main,
}

#[derive(Clone, Debug, Default, PartialEq)]
pub struct PodResources {
    pub requests: Resources,
    pub limits: Resources,
    pub containers: Vec<ContainerResources>,
    /// The pod has `spec.resources`, which lifts a quota's demand that each container has its own.
    pub pod_level: bool,
}

impl PodResources {
    pub fn of(pod: &Value, limit_ranges: &[Value], overhead: &Resources) -> Self {
        let container = |container: &Value, role| {
            let (mut requests, limits) = declared(container);
            requests.fill(&limits);
            ContainerResources {
                name: container.field("name").spelling(),
                requests,
                limits,
                role,
            }
        };
        let init = pod.field("initContainers").items().iter().map(|init| {
            container(
                init,
                if init.field("restartPolicy").str() == "Always" {
                    Role::Sidecar
                } else {
                    Role::Init
                },
            )
        });
        let mut containers: Vec<_> = init
            .chain(
                pod.field("containers")
                    .items()
                    .iter()
                    .map(|main| container(main, Role::Main)),
            )
            .collect();

        let (mut requests, mut limits) = declared(pod);
        let pod_level = !requests.0.is_empty() || !limits.0.is_empty();
        // Limits become requests, of containers and then of the pod, before any LimitRange is asked.
        let mut written = peak(&containers, |container| &container.requests);
        written
            .0
            .retain(|name, _| !limits.0.is_empty() && (name == "cpu" || name == "memory"));
        requests.fill(&written);
        requests.fill(&limits);
        let (default_requests, default_limits) = defaults(limit_ranges);
        for container in &mut containers {
            container.requests.fill(&default_requests);
            container.limits.fill(&default_limits);
        }
        requests.fill(&peak(&containers, |container| &container.requests));
        limits.fill(&peak(&containers, |container| &container.limits));
        requests.add(overhead);
        // Overhead adds only to the limits that exist: the others are unbounded.
        for (name, limit) in &mut limits.0 {
            *limit = *limit + overhead.get(name);
        }
        Self {
            requests,
            limits,
            containers,
            pod_level,
        }
    }

    pub(super) fn is_best_effort(&self) -> bool {
        let asks = |resources: &Resources| {
            ["cpu", "memory"]
                .iter()
                .any(|name| resources.get(name) > Quantity::ZERO)
        };
        !self.pod_level
            && !self
                .containers
                .iter()
                .any(|container| asks(&container.requests) || asks(&container.limits))
    }

    pub fn to_value(&self) -> Value {
        let container = |container: &ContainerResources| {
            object([
                ("name", container.name.as_str().into()),
                ("requests", container.requests.to_value()),
                ("limits", container.limits.to_value()),
            ])
        };
        object([
            ("requests", self.requests.to_value()),
            ("limits", self.limits.to_value()),
            (
                "containers",
                self.containers
                    .iter()
                    .map(container)
                    .collect::<Vec<_>>()
                    .into(),
            ),
            ("pod_level", self.pod_level.into()),
            ("best_effort", self.is_best_effort().into()),
        ])
    }
}

fn declared(holder: &Value) -> (Resources, Resources) {
    let resources = holder.field("resources");
    (
        Resources::from_value(resources.field("requests")),
        Resources::from_value(resources.field("limits")),
    )
}

/// The most that is in use at once. An init container runs beside the sidecars listed before it.
fn peak(
    containers: &[ContainerResources],
    amounts: impl Fn(&ContainerResources) -> &Resources,
) -> Resources {
    let (mut running, mut peak) = (Resources::default(), Resources::default());
    for container in containers {
        if container.role == Role::Init {
            let mut during = running.clone();
            during.add(amounts(container));
            peak.combine(&during, Quantity::max);
        } else {
            running.add(amounts(container));
        }
    }
    running.combine(&peak, Quantity::max);
    running
}

/// Default requests and limits. A LimitRange is itself defaulted: `max` stands in for both, `min` for the request.
fn defaults(limit_ranges: &[Value]) -> (Resources, Resources) {
    let (mut requests, mut limits) = (Resources::default(), Resources::default());
    for range in limit_ranges {
        // Within one LimitRange the last entry wins; across several, the first.
        for entry in range
            .at(&["spec", "limits"])
            .items()
            .iter()
            .rev()
            .filter(|entry| entry.field("type").str() == "Container")
        {
            ["default", "max"]
                .iter()
                .for_each(|key| limits.fill(&Resources::from_value(entry.field(key))));
            ["defaultRequest", "default", "max", "min"]
                .iter()
                .for_each(|key| requests.fill(&Resources::from_value(entry.field(key))));
        }
    }
    (requests, limits)
}
