//! The snapshot format: a header that says which kinds were asked for, then one YAML document for each object.

use std::ops::Range;
use std::path::Path;
use std::sync::Arc;

use crate::inventory::{Inventory, Key, Needs, Query};
use crate::model::kinds::Kind;
use crate::model::value::{array, object};
use crate::model::{Fields, Problem, Value, limits};
use crate::yaml::{self, Syntax};

const VERSION: &str = "moorline/v1";
const KIND: &str = "Snapshot";

pub struct Header {
    file: Arc<Path>,
    version: String,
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
                .enumerate()
                .take(2)
                .find_map(|(index, (range, syntax))| {
                    let may_be =
                        range.len() <= limits::MIB && text[range.clone()].contains("moorline/");
                    let header =
                        may_be.then(|| yaml::read(text, range.clone(), *syntax).ok())??;
                    let is_ours = header.field("kind").str() == KIND
                        && header.field("apiVersion").str().starts_with("moorline/");
                    is_ours.then_some((index, header))
                })?;
        parts.remove(index);
        let kinds = |key| {
            header
                .field(key)
                .items()
                .iter()
                .map(|kind| Kind::parse(kind.str()))
                .collect()
        };
        let version = header.field("apiVersion").spelling();
        Some(Self {
            file: file.clone(),
            version,
            kinds: kinds("kinds"),
            whole: kinds("whole"),
        })
    }

    pub(super) fn check_version(&self) -> Result<(), Problem> {
        let message = || {
            format!(
                "this snapshot is {}, and this Moorline reads only {VERSION}",
                self.version
            )
        };
        if self.version == VERSION {
            Ok(())
        } else {
            Err(Problem::in_file(self.file.display(), message()))
        }
    }

    /// A kind that nobody asked the cluster for would read as "there are none", unless another file supplies it.
    pub(super) fn check_covers(&self, needs: &Needs, inventory: &Inventory) -> Result<(), Problem> {
        let among = |held: &[Kind], kind: &Kind| {
            held.iter()
                .any(|held| held.is(&kind.name, &kind.usual_group().unwrap_or_default()))
        };
        let is_supplied = |kind: &Kind| inventory.search(kind, &Query::default()).next().is_some();
        let absent = needs
            .kinds()
            .into_iter()
            .filter(|kind| !among(&self.kinds, kind) && !is_supplied(kind));
        let is_cut = |kind: &&Kind| {
            !among(&self.whole, kind) && (kind.is_workload() || among(&self.kinds, kind))
        };
        let lacking: Vec<String> = absent
            .chain(needs.whole().filter(is_cut).cloned())
            .map(|it| it.to_string())
            .collect();
        if lacking.is_empty() {
            return Ok(());
        }
        let message = format!(
            "the rules look up {}, which this snapshot does not hold in full; take it again with these policies",
            lacking.join(", ")
        );
        Err(Problem::in_file(self.file.display(), message))
    }
}

/// The same cluster always gives the same text. `objects` are already trimmed.
pub fn write(needs: &Needs, mut objects: Vec<Value>) -> String {
    let names = |mut kinds: Vec<String>| {
        kinds.sort();
        kinds.dedup();
        array(kinds.into_iter().map(Value::from))
    };
    let header = object([
        ("apiVersion", VERSION.into()),
        ("kind", KIND.into()),
        (
            "kinds",
            names(needs.kinds().iter().map(Kind::to_string).collect()),
        ),
        ("whole", names(needs.whole().map(Kind::to_string).collect())),
    ]);
    objects.sort_by_cached_key(Key::of);
    let opening = format!(
        "# Written by `moorline snapshot`, for use with --inventory.\n{}",
        yaml::write::block(&header)
    );
    objects.iter().fold(opening, |text, object| {
        text + "---\n" + &yaml::write::block(object)
    })
}
