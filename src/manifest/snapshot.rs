//! The snapshot format: a header that says which kinds were asked for, then one YAML document for
//! each object. A snapshot that lacks what the rules look up is refused.

use std::collections::BTreeSet;
use std::ops::Range;
use std::path::Path;
use std::sync::Arc;

use crate::inventory::{Inventory, Key, Needs, Query};
use crate::model::kinds::Kind;
use crate::model::value::{array, object, or_undefined};
use crate::model::{Fields, KubeVersion, Problem, Value, limits};
use crate::yaml::{self, Syntax};

const GROUP_PREFIX: &str = "moorline/";
const VERSION: &str = "moorline/v1";
const KIND: &str = "Snapshot";

pub struct Header {
    file: Arc<Path>,
    version: String,
    /// Absent in older snapshots, and if the version is not known.
    pub(super) kube_version: Option<KubeVersion>,
    kinds: Vec<Kind>,
    /// The kinds of which every field was kept.
    whole: Vec<Kind>,
}

impl Header {
    /// If the text is a snapshot, takes its header out of `parts`.
    pub(super) fn take(
        file: &Arc<Path>,
        text: &str,
        parts: &mut Vec<(Range<usize>, Syntax)>,
    ) -> Option<Self> {
        // A comment and `---` may come first.
        let (index, header) =
            parts
                .iter()
                .take(2)
                .enumerate()
                .find_map(|(index, (range, syntax))| {
                    Some((index, read_header(&text[range.clone()], *syntax)?))
                })?;
        parts.remove(index);
        Some(Self {
            file: file.clone(),
            version: header.field("apiVersion").spelling(),
            kube_version: header.field("kubeVersion").str().parse().ok(),
            kinds: parse_kinds(header.field("kinds")),
            whole: parse_kinds(header.field("whole")),
        })
    }

    pub(super) fn check_version(&self) -> Result<(), Problem> {
        let version = &self.version;
        if version == VERSION {
            return Ok(());
        }
        let message = format!("this snapshot is {version}, and this Moorline reads only {VERSION}");
        Err(Problem::in_file(self.file.display(), message))
    }

    /// Fails if the rules need a kind that was not asked for, which they would take to have no
    /// objects, or need all fields of a kind that was trimmed. Another file may supply a kind.
    pub(super) fn check_covers(&self, needs: &Needs, inventory: &Inventory) -> Result<(), Problem> {
        let absent = self.absent(needs, inventory).into_iter();
        let absent = absent.filter(|kind| !needs.is_optional(kind));
        let trimmed = needs.whole().filter(|kind| self.is_trimmed(kind)).cloned();
        let lacking: Vec<String> = absent.chain(trimmed).map(|kind| kind.to_string()).collect();
        if lacking.is_empty() {
            return Ok(());
        }
        let message = format!(
            "the rules look up {}, which this snapshot does not hold in full; \
             take it again with these policies",
            lacking.join(", ")
        );
        Err(Problem::in_file(self.file.display(), message))
    }

    /// The needed kinds that neither this snapshot nor another file has.
    pub(super) fn absent(&self, needs: &Needs, inventory: &Inventory) -> Vec<Kind> {
        let mut kinds = needs.kinds();
        kinds.retain(|kind| !includes(&self.kinds, kind) && !has_objects_of(inventory, kind));
        kinds
    }

    fn is_trimmed(&self, kind: &Kind) -> bool {
        !includes(&self.whole, kind) && (kind.is_workload() || includes(&self.kinds, kind))
    }
}

/// The document's value, if it is a snapshot's header.
fn read_header(document: &str, syntax: Syntax) -> Option<Value> {
    // Every file is asked, so most must be ruled out without a parse.
    if document.len() > limits::MIB || !document.contains(GROUP_PREFIX) {
        return None;
    }
    let value = yaml::read(document, 0..document.len(), syntax).ok()?;
    let is_header = value.field("kind").str() == KIND
        && value.field("apiVersion").str().starts_with(GROUP_PREFIX);
    is_header.then_some(value)
}

fn parse_kinds(names: &Value) -> Vec<Kind> {
    names
        .items()
        .iter()
        .map(|name| Kind::parse(name.str()))
        .collect()
}

fn includes(kinds: &[Kind], wanted: &Kind) -> bool {
    kinds
        .iter()
        .any(|kind| kind.is(&wanted.name, &wanted.usual_group().unwrap_or_default()))
}

fn has_objects_of(inventory: &Inventory, kind: &Kind) -> bool {
    inventory.search(kind, &Query::default()).next().is_some()
}

/// The same cluster always gives the same text. `objects` are already trimmed.
pub fn write(inventory: &Inventory, mut objects: Vec<Value>) -> String {
    let needs = inventory.needs();
    let mut kinds = needs.kinds();
    kinds.retain(|kind| !inventory.lacks(kind));
    let version = inventory.version().map(|version| format!("v{version}"));
    let header = object([
        ("apiVersion", VERSION.into()),
        ("kind", KIND.into()),
        ("kubeVersion", or_undefined(version)),
        ("kinds", sorted_names(kinds.iter())),
        ("whole", sorted_names(needs.whole())),
    ]);
    let mut text = String::from("# Written by `moorline snapshot`, for use with --inventory.\n");
    text.push_str(&yaml::write::block(&header));
    objects.sort_by_cached_key(Key::of);
    for object in &objects {
        text.push_str("---\n");
        text.push_str(&yaml::write::block(object));
    }
    text
}

fn sorted_names<'a>(kinds: impl Iterator<Item = &'a Kind>) -> Value {
    let names: BTreeSet<String> = kinds.map(Kind::to_string).collect();
    array(names)
}
