//! What is judged, and what is known while it is.

use std::path::Path;
use std::sync::Arc;
use std::time::Instant;

use jiff::Timestamp;

use crate::inventory::Inventory;
use crate::model::value::{array, object};
use crate::model::{Environment, Fields, Value, Writing};
use crate::policy::EnforcementPoint;

#[derive(Clone, Copy)]
pub struct Subject<'a> {
    /// The object that findings name and exceptions match.
    pub object: &'a Value,
    pub input: Input<'a>,
    /// Decides which of several objects of one identity a rule finds.
    pub file: Option<&'a Arc<Path>>,
    /// Where it is to be deployed, if a file tells more of that than `--environment` does.
    pub environment: Option<&'a Arc<Environment>>,
    /// How that file spells the object.
    pub writing: Option<&'a Writing>,
    /// The resource under which a cluster listed it, such as `pods`.
    pub resource: Option<&'a str>,
    /// The AdmissionRequest, or undefined.
    pub request: &'a Value,
    /// A controller made the object from a workload that is judged in its place. The caller decides
    /// this, since anyone can write an owner reference.
    pub has_judged_owner: bool,
    /// Rules for every kind leave it out, as it is no manifest that a user wrote.
    pub only_named_kinds: bool,
    /// It is a custom resource that was listed for its pods. A rule for Services, say, did not ask
    /// for Knative's.
    pub only_its_pods: bool,
}

/// What rules are asked about. It decides which rules run.
#[derive(Clone, Copy)]
pub enum Input<'a> {
    Object,
    /// What a change to nodes takes from each workload. The object is a Node that stands for those
    /// which change.
    NodeChange(&'a Value),
    /// What `whatif` foresees for the object.
    Forecast(&'a Value),
    /// Every object of the run, as `[{path, contents}]`. The object is a stand-in.
    Combined(&'a Value),
}

pub struct Context<'a> {
    pub inventory: &'a Arc<Inventory>,
    pub point: EnforcementPoint,
    /// Decides which exceptions have expired.
    pub now: Timestamp,
    /// When all rules must have finished. Each also has a time limit of its own.
    pub deadline: Option<Instant>,
}

impl<'a> Subject<'a> {
    /// An object that comes from no file and no request.
    pub fn new(object: &'a Value) -> Self {
        Self {
            object,
            input: Input::Object,
            file: None,
            environment: None,
            writing: None,
            resource: None,
            request: &Value::Undefined,
            has_judged_owner: false,
            only_named_kinds: false,
            only_its_pods: false,
        }
    }

    pub fn in_file(object: &'a Value, file: &'a Arc<Path>) -> Self {
        Self {
            file: Some(file),
            ..Self::new(object)
        }
    }

    /// The path of its file.
    pub fn path(&self) -> Option<&'a Path> {
        self.file.map(|file| &**file)
    }

    /// The object that the request would replace.
    pub fn old_object(&self) -> Option<&'a Value> {
        Some(self.request.field("oldObject")).filter(|old| old.is_object())
    }
}

impl<'a> Context<'a> {
    /// At the present time, with no deadline.
    pub fn new(inventory: &'a Arc<Inventory>, point: EnforcementPoint) -> Self {
        Self {
            inventory,
            point,
            now: Timestamp::now(),
            deadline: None,
        }
    }
}

/// The objects as `conftest --combine` gives them, in the order of their files.
pub fn combine(subjects: &[Subject]) -> Value {
    let mut sorted: Vec<&Subject> = subjects.iter().collect();
    sorted.sort_by_key(|subject| subject.file.map(|file| file.as_os_str()));
    array(sorted.into_iter().map(combined_item))
}

fn combined_item(subject: &Subject) -> Value {
    let path = subject.file.map(|file| file.to_string_lossy());
    object([
        ("path", Value::from(&*path.unwrap_or_default())),
        ("contents", subject.object.clone()),
    ])
}

/// What a finding about all objects names.
pub fn combined_stand_in() -> Value {
    object([
        ("kind", "Combined".into()),
        ("metadata", object([("name", "all".into())])),
    ])
}
