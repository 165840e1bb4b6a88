//! Keeps the objects to judge that go by while the inventory is listed, so that most kinds are
//! listed only once.

use std::collections::BTreeMap;

use crate::cluster::{Page, Resource};
use crate::model::Value;

/// As JSON. In memory they take several times as much.
const HELD_BYTES: usize = 16 << 20;

#[derive(Default)]
pub struct Held {
    /// Nothing for a resource that outgrew the room, and has to be listed again.
    resources: BTreeMap<Resource, Option<Pages>>,
}

#[derive(Default)]
struct Pages {
    objects: Vec<Vec<Value>>,
    bytes: usize,
}

impl Held {
    pub fn add(&mut self, resource: &Resource, page: Page) {
        let bytes = page.bytes_each * page.objects.len();
        let has_room = self
            .resources
            .values()
            .flatten()
            .map(|pages| pages.bytes)
            .sum::<usize>()
            + bytes
            <= HELD_BYTES;
        match self
            .resources
            .entry(resource.clone())
            .or_insert_with(|| Some(Pages::default()))
        {
            Some(pages) if has_room => {
                pages.objects.push(page.objects);
                pages.bytes += bytes;
            }
            pages => *pages = None,
        }
    }

    pub fn take(&mut self, resource: &Resource) -> Option<Vec<Vec<Value>>> {
        Some(self.resources.remove(resource)??.objects)
    }
}
