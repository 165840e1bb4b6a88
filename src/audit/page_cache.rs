//! Keeps the pages to judge that go by while the inventory is listed, so that the API server is
//! asked for them only once. They are kept compressed: the Pods of a cluster are many, and alike.

use std::collections::BTreeMap;
use std::io::{self, Read};

use flate2::Compression;
use flate2::bufread::{DeflateDecoder, DeflateEncoder};
use tokio::sync::mpsc;

use crate::cluster::{Error, Page, Resource};
use crate::model::Value;
use crate::model::limits::MIB;

const MOST_BYTES: usize = 64 * MIB;

#[derive(Default)]
pub struct PageCache {
    /// Nothing for a resource of which a page was not kept, and that has to be listed again.
    resources: BTreeMap<Resource, Option<Vec<Box<[u8]>>>>,
}

impl PageCache {
    pub fn add(&mut self, resource: &Resource, page: Page) {
        let room = MOST_BYTES - self.bytes();
        let entry = self.resources.entry(resource.clone());
        let kept = entry.or_insert_with(|| Some(Vec::new()));
        let Some(pages) = kept else {
            return;
        };
        match page.json.and_then(|json| compress(&json).ok()) {
            Some(page) if page.len() <= room => pages.push(page),
            _ => *kept = None,
        }
    }

    pub fn forget(&mut self, resource: &Resource) {
        self.resources.remove(resource);
    }

    /// The objects of each page. The next page is decoded while the caller works on the last.
    pub fn take(&mut self, resource: &Resource) -> Option<mpsc::Receiver<Decoded>> {
        let (resource, pages) = self.resources.remove_entry(resource)?;
        let pages = pages?;
        let (sender, receiver) = mpsc::channel(1);
        tokio::task::spawn_blocking(move || {
            let mut decoded = pages.into_iter().map(|page| decode(&page, &resource));
            decoded.try_for_each(|objects| sender.blocking_send(objects).ok())
        });
        Some(receiver)
    }

    fn bytes(&self) -> usize {
        let pages = self.resources.values().flatten().flatten();
        pages.map(|page| page.len()).sum()
    }
}

type Decoded = Result<Vec<Value>, Error>;

fn compress(json: &[u8]) -> io::Result<Box<[u8]>> {
    let mut page = Vec::new();
    DeflateEncoder::new(json, Compression::fast()).read_to_end(&mut page)?;
    Ok(page.into())
}

fn decode(page: &[u8], resource: &Resource) -> Decoded {
    let mut json = Vec::new();
    DeflateDecoder::new(page)
        .read_to_end(&mut json)
        .map_err(|error| Error::Unusable(error.to_string()))?;
    Page::objects_in(&json, resource)
}
