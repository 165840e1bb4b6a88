//! Says which of the checked files gave the Nodes. A Node in a fixture or a vendored folder stands
//! for the whole cluster, and would otherwise be hard to find.

use std::collections::BTreeSet;
use std::path::Path;
use std::sync::Arc;

use crate::inventory::Entry;
use crate::model::Finding;
use crate::model::text::some_of;

pub struct NodeFiles(BTreeSet<Arc<Path>>);

impl NodeFiles {
    pub fn among(entries: &[Entry]) -> Self {
        let files = entries.iter().filter_map(|entry| entry.file_of("Node"));
        Self(files.cloned().collect())
    }

    /// Nothing if every finding is in a folder that has Nodes.
    pub fn notice(&self, findings: &[Finding]) -> Option<String> {
        let folders: BTreeSet<_> = self.0.iter().map(|file| file.parent()).collect();
        let mut locations = findings.iter().filter_map(|it| it.location.as_ref());
        if folders.is_empty()
            || locations.all(|it| folders.contains(&Path::new(&*it.file).parent()))
        {
            return None;
        }
        let files = self.0.iter().map(|file| file.display().to_string());
        Some(format!(
            "the Nodes in {} are taken to be the cluster's; list them in .moorlineignore if they \
             are not, or give them with --inventory",
            some_of(files, self.0.len())
        ))
    }
}
