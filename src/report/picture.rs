//! The workload-by-pool picture of a run: its coverage, and which of its rows are critical.

use std::path::Path;
use std::sync::Arc;

use super::Report;
use super::coverage::{Caption, Coverage, Picture};
use crate::engine::{Context, Engine, Placer, Subject};
use crate::inventory::Inventory;
use crate::model::{Fields, Value, Workloads};

/// The page scrolls sideways, and puts the pools with gaps first.
const COLUMNS: usize = 100;

/// Workloads that were judged against one inventory.
pub struct Scene {
    pub inventory: Arc<Inventory>,
    /// The chart or overlay that they were rendered from.
    pub package: Option<String>,
    /// Each with its file.
    pub workloads: Vec<(Option<Arc<Path>>, Value)>,
}

/// The topmost workloads that an object is or holds, cut down to what places them.
pub fn workloads_in(object: &Value, engine: &Engine) -> Vec<Value> {
    let (Some(kept), workloads) = (engine.needs().trimmed(object), &engine.config().workloads)
    else {
        return vec![];
    };
    let is_topmost =
        workloads.template(object).field("spec").is_object() && !workloads.is_generated(object);
    let embedded = Workloads::embedded(&kept)
        .into_iter()
        .map(|(_, deployment)| deployment);
    embedded.chain(is_topmost.then_some(kept)).collect()
}

impl Report {
    /// Adds a picture for each set of nodes. There is only one, unless a chart or an overlay brings pools of its own.
    pub fn draw(&mut self, engine: &Engine, mut scenes: Vec<Scene>, now: jiff::Timestamp) {
        scenes.retain(|scene| {
            !scene.workloads.is_empty() && !scene.inventory.nodes().nodes().is_empty()
        });
        while let Some(nodes) = scenes.first().map(|scene| scene.inventory.nodes().clone()) {
            let alike: Vec<_> = scenes
                .extract_if(.., |scene| Arc::ptr_eq(scene.inventory.nodes(), &nodes))
                .collect();
            let (mut captions, mut rows) = (Vec::new(), Vec::new());
            for Scene {
                inventory,
                package,
                workloads,
            } in &alike
            {
                for (file, object) in workloads {
                    let subject = Subject {
                        object,
                        file: file.as_ref(),
                        request: None,
                    };
                    let is_daemon = object.field("kind").str() == "DaemonSet";
                    let critical = is_daemon
                        .then(|| engine.why_critical(&subject, &Context { inventory, now }));
                    captions.push(Caption {
                        source: package
                            .clone()
                            .or_else(|| file.as_ref().map(|file| file.display().to_string())),
                        critical: critical.and_then(|answer| {
                            answer.map_err(|error| self.errors.push(error)).ok()?
                        }),
                    });
                    rows.push((
                        Placer {
                            config: engine.config(),
                            inventory,
                            from: file.as_deref(),
                        },
                        object,
                    ));
                }
            }
            self.pictures.push(Picture {
                coverage: Coverage::of(&nodes, rows, COLUMNS),
                captions,
            });
        }
    }
}
