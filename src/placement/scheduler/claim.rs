//! A pod's PersistentVolumeClaims, each with what it is bound to or may be bound to.

use std::cmp::Reverse;

use crate::model::value::{object, with_field};
use crate::model::{Fields, LabelSelector, Quantity, Value, is_terminating};

const BIND_COMPLETED: &str = "pv.kubernetes.io/bind-completed";
const SELECTED_NODE: &str = "volume.kubernetes.io/selected-node";
const BETA_CLASS: &str = "volume.beta.kubernetes.io/storage-class";
const DEFAULT_CLASS: &str = "storageclass.kubernetes.io/is-default-class";
const NO_PROVISIONER: &str = "kubernetes.io/no-provisioner";

// What an answer says that it leaves out.
const NOT_IN_INVENTORY: &str = "volume topology";
const NOT_YET_PROVISIONED: &str = "where a new volume will be provisioned";

/// Where the objects about storage are looked up.
pub trait Storage: Sync {
    fn claim(&self, namespace: &str, name: &str) -> Option<Value>;
    fn volume(&self, name: &str) -> Option<Value>;
    fn volumes(&self) -> Vec<Value>;
    fn classes(&self) -> Vec<Value>;
    /// Whether a CSI driver tells the scheduler how much storage it has left.
    fn tracks_capacity(&self, driver: &str) -> bool;
    /// Whether an object that is not found does not exist.
    fn is_complete(&self) -> bool;
}

#[derive(Clone, Debug, PartialEq)]
pub struct Claim {
    pub name: String,
    /// `ReadWriteOncePod`, on a claim that the pod does not get all to itself anyway.
    pub(super) is_exclusive: bool,
    pub(super) binding: Binding,
    /// The volume that it names, and that the controller has yet to bind it to.
    pub(super) awaited_volume: Option<Value>,
    /// The CSI volume that takes one of the node's attachments.
    pub(super) attachment: Option<Attachment>,
}

#[derive(Clone, Debug, PartialEq)]
pub(super) enum Binding {
    Bound(Value),
    /// `WaitForFirstConsumer`: the scheduler picks the node, and with it the volume.
    Delayed(DelayedBinding),
    /// No node takes the pod until this changes.
    Blocked {
        reason: String,
        remedy: String,
    },
    /// Where the volume is, or will be, is not known. This says why.
    Unknown(&'static str),
}

#[derive(Clone, Debug, PartialEq)]
pub(super) struct DelayedBinding {
    pub class: Value,
    pub size: Quantity,
    /// The node for which provisioning has begun.
    pub selected_node: Option<String>,
    /// The volumes that the claim may be bound to, the smallest first.
    pub volumes: Vec<Value>,
    pub tracks_capacity: bool,
}

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub(super) struct Attachment {
    pub driver: String,
    pub handle: String,
}

impl Claim {
    /// The claims of a Pod that exists. Those of its ephemeral volumes are named after it.
    pub fn of_stored_pod(storage: &dyn Storage, namespace: &str, pod: &Value) -> Vec<Self> {
        let pod_name = pod.at(&["metadata", "name"]).str();
        let mut claims = Vec::new();
        for volume in pod.at(&["spec", "volumes"]).items() {
            if let Some(name) = volume.at(&["persistentVolumeClaim", "claimName"]).text() {
                claims.push(Self::resolve(storage, namespace, name, None));
            } else if volume.field("ephemeral").is_object() {
                let name = format!("{pod_name}-{}", volume.field("name").str());
                let template = volume.at(&["ephemeral", "volumeClaimTemplate"]);
                claims.push(Self::resolve(storage, namespace, &name, Some(template)));
            }
        }
        claims
    }

    /// The claims of a pod that will be made from this spec.
    pub fn of_new_pod(storage: &dyn Storage, namespace: &str, spec: &Value) -> Vec<Self> {
        let mut claims = Vec::new();
        for volume in spec.field("volumes").items() {
            if let Some(name) = volume.at(&["persistentVolumeClaim", "claimName"]).text() {
                claims.push(Self::resolve(storage, namespace, name, None));
            } else if volume.field("ephemeral").is_object() {
                let name = format!("of the volume {}", volume.field("name").str());
                let template = volume.at(&["ephemeral", "volumeClaimTemplate"]);
                claims.push(Self::from_template(storage, namespace, &name, template));
            }
        }
        claims
    }

    /// The claim that a pod names. A controller makes it from `template`, if there is one.
    pub fn resolve(
        storage: &dyn Storage,
        namespace: &str,
        name: &str,
        template: Option<&Value>,
    ) -> Self {
        match (storage.claim(namespace, name), template) {
            (Some(claim), _) => Self::of(storage, namespace, name, &claim),
            (None, Some(template)) => Self::from_template(storage, namespace, name, template),
            (None, None) if storage.is_complete() => Self::with(
                name,
                blocked(
                    format!("the claim {name} does not exist"),
                    "create the claim, or correct claimName",
                ),
            ),
            (None, None) => Self::with(name, Binding::Unknown(NOT_IN_INVENTORY)),
        }
    }

    /// A claim that will be made for one pod, as for an ephemeral volume.
    fn from_template(storage: &dyn Storage, namespace: &str, name: &str, from: &Value) -> Self {
        // A snapshot of an earlier release says only that there is a template.
        if from.field("spec").is_absent() {
            return Self::with(name, Binding::Unknown(NOT_IN_INVENTORY));
        }
        let claim = with_field(from, &["status"], Value::Undefined);
        Self {
            is_exclusive: false,
            ..Self::of(storage, namespace, name, &claim)
        }
    }

    /// What the answer leaves out about this claim.
    pub fn unmodelled(&self) -> Option<&'static str> {
        match &self.binding {
            Binding::Unknown(why) => Some(why),
            Binding::Delayed(delayed) if delayed.tracks_capacity => Some("storage capacity"),
            _ => None,
        }
    }

    /// Whether it keeps the pod off every node, until it is created or bound.
    pub fn is_blocked(&self) -> bool {
        matches!(self.binding, Binding::Blocked { .. })
    }

    /// Whether its volume exists, and so is somewhere in particular.
    pub fn is_bound(&self) -> bool {
        matches!(self.binding, Binding::Bound(_))
    }

    fn with(name: &str, binding: Binding) -> Self {
        Self {
            name: name.to_owned(),
            is_exclusive: false,
            binding,
            awaited_volume: None,
            attachment: None,
        }
    }

    fn of(storage: &dyn Storage, namespace: &str, name: &str, claim: &Value) -> Self {
        let reference = object([("namespace", namespace.into()), ("name", name.into())]);
        let binding = binding(storage, &reference, claim);
        let mut modes = claim.at(&["spec", "accessModes"]).items().iter();
        Self {
            is_exclusive: modes.any(|mode| mode.str() == "ReadWriteOncePod"),
            attachment: attachment(storage, &binding, claim, &format!("{namespace}/{name}")),
            awaited_volume: match claim.at(&["spec", "volumeName"]).text() {
                Some(volume) if matches!(binding, Binding::Blocked { .. }) => {
                    storage.volume(volume)
                }
                _ => None,
            },
            ..Self::with(name, binding)
        }
    }
}

impl DelayedBinding {
    pub fn can_provision(&self) -> bool {
        can_provision(&self.class)
    }
}

fn can_provision(class: &Value) -> bool {
    !matches!(class.field("provisioner").str(), "" | NO_PROVISIONER)
}

fn blocked(reason: String, remedy: &str) -> Binding {
    let remedy = remedy.to_owned();
    Binding::Blocked { reason, remedy }
}

/// `reference` has the claim's namespace and name. A claim without a phase is not stored yet, so
/// the volume controller has yet to do its work.
fn binding(storage: &dyn Storage, reference: &Value, claim: &Value) -> Binding {
    let name = reference.field("name").str();
    if is_terminating(claim) {
        let reason = format!("the claim {name} is being deleted");
        return blocked(reason, "let it go, and create it again");
    }
    let is_pending = claim.at(&["status", "phase"]).str() == "Pending"
        && annotation(claim, BIND_COMPLETED).is_absent();
    let volume_name = claim.at(&["spec", "volumeName"]).str();
    if !volume_name.is_empty() && !is_pending {
        return bound(storage, name, volume_name);
    }
    let class = class_of(storage, claim);
    if volume_name.is_empty() && class.field("volumeBindingMode").str() == "WaitForFirstConsumer" {
        return Binding::Delayed(delayed(storage, reference, claim, class));
    }
    if is_pending {
        let reason = format!("the claim {name} is not bound");
        return blocked(
            reason,
            "give it a volume, or a StorageClass that provisions one",
        );
    }
    if can_provision(&class) {
        return Binding::Unknown(NOT_YET_PROVISIONED);
    }
    let mut volumes = storage.volumes().into_iter();
    match volumes.find(|volume| is_reserved_for(volume, reference)) {
        Some(volume) => Binding::Bound(volume),
        None => Binding::Unknown(NOT_IN_INVENTORY),
    }
}

fn bound(storage: &dyn Storage, claim: &str, volume_name: &str) -> Binding {
    match storage.volume(volume_name) {
        Some(volume) => Binding::Bound(volume),
        None if storage.is_complete() => blocked(
            format!("the claim {claim} is bound to the volume {volume_name}, which does not exist"),
            "restore the volume, or create the claim again",
        ),
        None => Binding::Unknown(NOT_IN_INVENTORY),
    }
}

fn delayed(
    storage: &dyn Storage,
    reference: &Value,
    claim: &Value,
    class: Value,
) -> DelayedBinding {
    let selected_node = annotation(claim, SELECTED_NODE).text();
    let provisions_anywhere =
        can_provision(&class) && class.field("allowedTopologies").items().is_empty();
    let volumes = if provisions_anywhere || selected_node.is_some() {
        Vec::new()
    } else {
        matching_volumes(storage, reference, claim, &class)
    };
    DelayedBinding {
        size: requested_size(claim),
        selected_node: selected_node.map(str::to_owned),
        tracks_capacity: storage.tracks_capacity(class.field("provisioner").str()),
        volumes,
        class,
    }
}

/// A volume that is reserved for the claim is the only one that it can get.
fn matching_volumes(
    storage: &dyn Storage,
    reference: &Value,
    claim: &Value,
    class: &Value,
) -> Vec<Value> {
    let mut volumes = storage.volumes();
    volumes.retain(|volume| {
        class_name(volume) == class.at(&["metadata", "name"]).text()
            && capacity(volume) >= requested_size(claim)
            && volume_mode(volume) == volume_mode(claim)
            && !is_terminating(volume)
    });
    if let Some(reserved) = volumes.iter().find(|it| is_reserved_for(it, reference)) {
        return vec![reserved.clone()];
    }
    volumes.retain(|volume| is_available_to(volume, claim));
    volumes.sort_by_cached_key(capacity);
    volumes
}

fn is_reserved_for(volume: &Value, claim: &Value) -> bool {
    let reference = volume.at(&["spec", "claimRef"]);
    ["namespace", "name"]
        .iter()
        .all(|key| reference.field(key) == claim.field(key))
}

fn is_available_to(volume: &Value, claim: &Value) -> bool {
    let offered = volume.at(&["spec", "accessModes"]).items();
    let mut wanted = claim.at(&["spec", "accessModes"]).items().iter();
    let selector = LabelSelector::from_value(claim.at(&["spec", "selector"]));
    volume.at(&["spec", "claimRef"]).is_absent()
        && matches!(volume.at(&["status", "phase"]).str(), "" | "Available")
        && wanted.all(|mode| offered.contains(mode))
        && selector.matches(volume.at(&["metadata", "labels"]))
}

/// Undefined if the claim has none, or the inventory lacks it. Admission gives the default class to
/// a claim that names none: the newest, if there are several.
fn class_of(storage: &dyn Storage, claim: &Value) -> Value {
    let mut classes = storage.classes().into_iter();
    let class = match class_name(claim) {
        Some(name) => classes.find(|class| class.at(&["metadata", "name"]).str() == name),
        None if claim.field("status").is_absent() => {
            let defaults = classes.filter(|it| annotation(it, DEFAULT_CLASS).str() == "true");
            defaults.min_by_key(|class| {
                let metadata = class.field("metadata");
                let created = metadata.field("creationTimestamp").spelling();
                (Reverse(created), metadata.field("name").spelling())
            })
        }
        None => None,
    };
    class.unwrap_or(Value::Undefined)
}

fn class_name(claim_or_volume: &Value) -> Option<&str> {
    let stated = claim_or_volume.at(&["spec", "storageClassName"]);
    annotation(claim_or_volume, BETA_CLASS)
        .text()
        .or(stated.text())
}

/// A volume that does not exist yet counts for its class's provisioner, under its claim's name.
fn attachment(
    storage: &dyn Storage,
    of: &Binding,
    claim: &Value,
    name: &str,
) -> Option<Attachment> {
    if let Binding::Bound(volume) = of {
        return Some(Attachment {
            driver: volume.at(&["spec", "csi", "driver"]).text()?.to_owned(),
            handle: volume.at(&["spec", "csi", "volumeHandle"]).spelling(),
        });
    }
    Some(Attachment {
        driver: class_of(storage, claim)
            .field("provisioner")
            .text()?
            .to_owned(),
        handle: format!("claim {name}"),
    })
}

fn requested_size(claim: &Value) -> Quantity {
    let size = claim.at(&["spec", "resources", "requests", "storage"]);
    Quantity::from_value(size).unwrap_or_default()
}

fn capacity(volume: &Value) -> Quantity {
    Quantity::from_value(volume.at(&["spec", "capacity", "storage"])).unwrap_or_default()
}

fn volume_mode(claim_or_volume: &Value) -> &str {
    let mode = claim_or_volume.at(&["spec", "volumeMode"]);
    mode.text().unwrap_or("Filesystem")
}

fn annotation<'a>(object: &'a Value, key: &str) -> &'a Value {
    object.at(&["metadata", "annotations", key])
}
