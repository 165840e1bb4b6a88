//! Keeps the objects to judge that go by while the inventory is listed, so that most kinds are
//! listed only once.

use std::collections::BTreeMap;

use crate::cluster::{Page, Resource};
use crate::model::Value;

/// As JSON. In memory they take several times as much.
const MOST_BYTES: usize = 16 << 20;

#[derive(Default)]
pub struct PageCache {
    /// Nothing for a resource that outgrew the room, and has to be listed again.
    resources: BTreeMap<Resource, Option<Pages>>,
}

#[derive(Default)]
struct Pages {
    objects: Vec<Vec<Value>>,
    bytes: usize,
}

impl PageCache {
    pub fn add(&mut self, resource: &Resource, page: Page) {
        let bytes = page.bytes_each * page.objects.len();
        let has_room = self.bytes() + bytes <= MOST_BYTES;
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

    fn bytes(&self) -> usize {
        let kept = self.resources.values().flatten();
        kept.map(|pages| pages.bytes).sum()
    }
}
